//! Loads the files that a program imports, and finds the program that imports a file.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{BackingFile, LoadedFile, StorageFormat};
use crate::common::{MAIN_FILE, TaskProgress};
use crate::formats::{Format, hex_dump, text};
use crate::host::{self, ImporterSearch};
use crate::project::{Program, ProgramOptions};
use crate::workspace::project::has_entry_point;

/// The number of candidates that are built to find the program of a file.
const MAX_CANDIDATE_COUNT: usize = 12;

/// The text of a file that is not built by itself.
pub struct ImportedFile {
    pub(in crate::workspace) import_path: PathBuf,
    pub(in crate::workspace) text: String,
    pub(in crate::workspace) is_hex_dump: bool,
    /// `None` for a member of a ZIP.
    pub(in crate::workspace) backing_file: Option<BackingFile>,
}

impl ImportedFile {
    pub(super) fn from_bytes(bytes: &[u8], path: &Path, is_hex_dump: bool) -> ImportedFile {
        let (text, format) = if is_hex_dump {
            (hex_dump::encode(bytes), StorageFormat::HexDump)
        } else {
            let (text, style) = text::decode(bytes);
            (text, StorageFormat::Text(style))
        };
        let backing_file = Some(BackingFile::new(path, None, format, bytes));
        ImportedFile { import_path: path.to_owned(), text, is_hex_dump, backing_file }
    }

    /// Reads the files that `program` imports, except those for which `is_loaded` returns true.
    pub(in crate::workspace) fn read_all(
        program: &Program,
        is_loaded: impl Fn(&Path, bool) -> bool,
    ) -> Vec<ImportedFile> {
        let mut files = Vec::new();
        for file in program.list_files().filter(|&file| file != MAIN_FILE) {
            let ((path, text), is_hex_dump) = (program.source_file(file), program.is_binary_file(file));
            if !is_loaded(path, is_hex_dump) {
                files.push(match host::read_file(path) {
                    Ok(bytes) => ImportedFile::from_bytes(&bytes, path, is_hex_dump),
                    Err(_) => ImportedFile {
                        import_path: path.to_owned(),
                        text: text.to_owned(),
                        is_hex_dump,
                        backing_file: None,
                    },
                });
            }
        }
        files
    }
}

/// What is known about the program that a file belongs to.
#[derive(Clone, Debug, Default)]
pub struct OwnerHint {
    /// The main file that it belonged to when it was last open.
    pub previous_owner: Option<PathBuf>,
    /// Whether the user has chosen to build it on its own.
    pub is_standalone: bool,
    /// Whether to look for a program that imports it even if it is an image.
    pub is_hex_dump: bool,
}

impl LoadedFile {
    /// Reads the file at `path` with all files of its project. If a program nearby imports it, that is the project. This
    /// can take seconds.
    pub fn open(
        path: &Path,
        options: &ProgramOptions,
        hint: &OwnerHint,
        progress: &TaskProgress,
    ) -> Result<LoadedFile> {
        let own_result = LoadedFile::read(path, options);
        let is_program = Format::from_path(path).is_some()
            || own_result.as_ref().is_ok_and(|file| {
                !matches!(file.backing_file.format, StorageFormat::Text(_)) || has_entry_point(&file.program)
            });
        let may_be_imported = hint.is_hex_dump || !(is_program || hint.is_standalone);
        let owner = may_be_imported.then(|| find_owner(path, options, hint, progress)).flatten();
        let mut file = owner.map_or(own_result, Ok)?;
        file.imports = ImportedFile::read_all(&file.program, |_, _| false);
        Ok(file)
    }
}

/// Prefers the previous owner, then the nearest program that builds without errors, then the one with the fewest.
fn find_owner(path: &Path, options: &ProgramOptions, hint: &OwnerHint, progress: &TaskProgress) -> Option<LoadedFile> {
    let path = host::canonicalize(path).ok()?;
    let family_hint = options.family_hint.or(options.model.map(|model| model.family()));
    let read_owner = |candidate: &PathBuf| {
        let file = LoadedFile::read(candidate, &ProgramOptions { family_hint, ..ProgramOptions::default() }).ok()?;
        file.program.find_imported_file(&path)?;
        Some(LoadedFile { requested_import: Some(path.clone()), ..file })
    };
    if let Some(owner) = hint.previous_owner.as_ref().and_then(read_owner) {
        return Some(owner);
    }
    let mut fallbacks = Vec::new();
    let candidates = ImporterSearch::new(&path, progress).flatten().take(MAX_CANDIDATE_COUNT);
    for owner in candidates.take_while(|_| !progress.is_cancelled()).filter_map(|candidate| read_owner(&candidate)) {
        if has_entry_point(&owner.program) {
            return Some(owner);
        }
        fallbacks.push(owner);
    }
    // A file that only passes the import on is itself imported by a better candidate.
    let is_imported = |file: &LoadedFile| {
        fallbacks.iter().any(|other| other.program.find_imported_file(file.program.path()).is_some())
    };
    let rank = |&index: &usize| (is_imported(&fallbacks[index]), fallbacks[index].program.fatal_diagnostics().count());
    let index = (0..fallbacks.len()).min_by_key(rank)?;
    Some(fallbacks.swap_remove(index))
}
