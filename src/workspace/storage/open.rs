//! Opens files as documents.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{BackingFile, ImportedFile, StorageFormat};
use crate::formats::{Format, archive, state, text};
use crate::host::{self, catch_panic};
use crate::project::{Program, ProgramOptions};
use crate::workspace::{Document, DocumentId, Workspace};

/// A file that has been read and built.
pub struct LoadedFile {
    pub(super) program: Box<Program>,
    pub(super) backing_file: BackingFile,
    pub(super) imports: Vec<ImportedFile>,
    /// The path of the one of `imports` that was asked for, if that was not the main file.
    pub(super) requested_import: Option<PathBuf>,
}

impl LoadedFile {
    /// Reads and builds the file at `path` as a main file. This can take seconds.
    pub fn read(path: &Path, options: &ProgramOptions) -> Result<LoadedFile> {
        let path = std::path::absolute(path)?;
        LoadedFile::from_bytes(&host::read_file(&path)?, &path, options)
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub(super) fn from_bytes(bytes: &[u8], path: &Path, options: &ProgramOptions) -> Result<LoadedFile> {
        let program = catch_panic(|| Program::from_bytes(bytes, path, options, &host::create_source_files()))??;
        let backing_file =
            BackingFile::new(path, options.selector.clone(), detect_format(bytes, path, &program), bytes);
        Ok(LoadedFile { program: Box::new(program), backing_file, imports: Vec::new(), requested_import: None })
    }
}

/// `program` was opened from `bytes`, which are the content of `path`.
fn detect_format(bytes: &[u8], path: &Path, program: &Program) -> StorageFormat {
    if archive::is_zip(bytes) || state::is_state(bytes, path) {
        return StorageFormat::ReadOnly;
    }
    match Format::detect(bytes, &path.to_string_lossy()) {
        None => StorageFormat::Text(text::decode(bytes).1),
        Some(format) if Format::WRITABLE.contains(&format) && program.require_source().is_ok() => {
            StorageFormat::Image(format)
        }
        Some(_) => StorageFormat::ReadOnly,
    }
}

impl Workspace {
    /// `member` selects a program inside an image. The document need not have a tab.
    pub fn find_open_document(&self, path: &Path, member: Option<&str>) -> Option<DocumentId> {
        let is_image = Format::from_path(path).is_some();
        let mut documents = self.documents.iter().filter(|document| !(document.is_hex_dump && is_image));
        Some(documents.find(|document| document.member() == member && document.is_at(path))?.id)
    }

    /// Adds the documents of `file` that are not open yet. Returns the one that was asked for, which gets a tab.
    pub fn add_loaded_file(&mut self, file: LoadedFile) -> DocumentId {
        let LoadedFile { program, backing_file, imports, requested_import } = file;
        let open_id = self.find_open_document(&backing_file.path, backing_file.member.as_deref());
        let main_id = open_id.unwrap_or_else(|| {
            let name = backing_file.format_name();
            let document = Document::new(self.allocate_document_id(), name, *program, Some(backing_file));
            self.add_document(document)
        });
        self.add_imported_files(main_id, imports);
        if open_id.is_none() {
            self.accept_initial_build(main_id);
        }
        let mut documents = self.documents.iter();
        let import =
            requested_import.and_then(|path| documents.rfind(|found| found.import_path.as_ref() == Some(&path)));
        let id = import.map_or(main_id, |document| document.id);
        self.open_tab(id);
        self.track_file(id);
        *self.active.insert(id)
    }
}
