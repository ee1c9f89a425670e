//! Saves a document, and protects its inputs from exports.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{BackingFile, LoadedFile, StorageFormat};
use crate::formats::text::TextStyle;
use crate::formats::{Format, hex_dump};
use crate::host::{self, WriteGuard};
use crate::project::{Program, ProgramOptions};
use crate::workspace::{BuildRequest, DocumentId, FirmwareSelection, Workspace};

/// Writes the text that a document had when the job was prepared.
pub struct SaveJob {
    document_id: DocumentId,
    text: String,
    is_hex_dump: bool,
    /// The document's project.
    source: BuildRequest,
    path: PathBuf,
    previous_file: Option<BackingFile>,
    firmware: FirmwareSelection,
}

/// The result of a [`SaveJob`], for [`Workspace::finish_save`].
pub struct SavedFile {
    pub document_id: DocumentId,
    text: String,
    backing_file: BackingFile,
    /// The program at the new path, if the path has changed. Imports are resolved relative to it.
    moved_program: Option<Box<Program>>,
}

impl SaveJob {
    /// The document's own file keeps its format. Another path gets the image that its extension names, or the text in
    /// its original encoding and line endings.
    pub fn run(self) -> Result<SavedFile> {
        let SaveJob { document_id, text, is_hex_dump, source, path, previous_file, firmware } = self;
        let is_main = document_id == source.document_id;
        let is_own_file = previous_file.as_ref().is_some_and(|file| file.is_at(&path));
        let format = match (previous_file.as_ref().map(|file| file.format), Format::from_path(&path)) {
            (Some(format), _) if is_own_file => format,
            _ if is_hex_dump => StorageFormat::HexDump,
            _ if crate::formats::state::has_state_extension(&path) => {
                bail!("a source cannot be saved as a state: run it, and save the state to a file")
            }
            (_, Some(_)) if !is_main => bail!("an imported file cannot be saved as an image: build an image instead"),
            (_, Some(format)) => StorageFormat::Image(format),
            (Some(StorageFormat::Text(style)), None) => StorageFormat::Text(style),
            (_, None) => StorageFormat::Text(TextStyle::default()),
        };
        let mut member = None;
        let bytes = match format {
            StorageFormat::Text(style) => style.encode(&text),
            StorageFormat::HexDump => {
                hex_dump::decode(&text).with_context(|| format!("cannot save {}", path.display()))?
            }
            StorageFormat::Image(format) => {
                let mut program = Arc::unwrap_or_clone(source.build()?);
                // Another tab or process may have changed other files of the image since it was opened.
                if is_own_file && let Ok(current_bytes) = host::read_file(&path) {
                    program = program.rebase_onto(&current_bytes, &path)?;
                }
                member = program.compute_selector(format);
                program.encode_image(format)?
            }
            StorageFormat::ReadOnly => {
                bail!("saving into {} would lose its other content: choose another name", path.display())
            }
        };
        // A source may import itself, which does not make its own file read-only.
        let mut guard = if is_own_file { WriteGuard::default() } else { create_write_guard(&source, &firmware) };
        guard.add_inputs((!is_main).then(|| source.last_program.path()));
        guard.write_file(&path, &bytes)?;

        let mut moved_program = None;
        if !is_hex_dump && (is_main || !is_own_file) && previous_file.is_none_or(|file| file.path != path) {
            let family_hint = Some(source.last_program.model().family());
            match LoadedFile::read(&path, &ProgramOptions { model: None, selector: member.clone(), family_hint }) {
                Ok(file) => moved_program = Some(file.program),
                Err(error) => log::warn!("cannot reopen {} after saving it: {error:#}", path.display()),
            }
        }
        let backing_file =
            BackingFile { is_overwrite_confirmed: true, ..BackingFile::new(&path, member, format, &bytes) };
        Ok(SavedFile { document_id, text, backing_file, moved_program })
    }
}

/// Protects the files that the build of `source` reads, and the ROMs. Neither a failed build nor unreadable ROMs may
/// prevent a save.
fn create_write_guard(source: &BuildRequest, firmware: &FirmwareSelection) -> WriteGuard {
    let program = source.build().unwrap_or_else(|error| {
        log::warn!("protecting the inputs of the previous build: {error:#}");
        source.last_program.clone()
    });
    let chosen_firmware = firmware.read().inspect_err(|error| log::warn!("{error:#}")).unwrap_or_default();
    WriteGuard::for_program(&program, &host::create_boot_options(chosen_firmware))
}

/// Creates the [`WriteGuard`] for an export from the active document.
pub struct ExportGuardJob {
    source: Option<BuildRequest>,
    source_path: Option<PathBuf>,
    firmware: FirmwareSelection,
}

impl ExportGuardJob {
    /// The guard protects the document's file, every file that its build reads, and the ROMs.
    pub fn run(self) -> WriteGuard {
        let Some(source) = &self.source else { return WriteGuard::default() };
        let mut guard = create_write_guard(source, &self.firmware);
        guard.add_inputs(self.source_path.as_deref());
        guard
    }
}

impl Workspace {
    pub fn prepare_save(&self, id: DocumentId, path: &Path) -> Result<SaveJob> {
        let document = self.require_document(id)?;
        Ok(SaveJob {
            document_id: id,
            text: document.buffer.text().to_owned(),
            is_hex_dump: document.is_hex_dump,
            source: self.create_build_request(id)?,
            path: path.to_owned(),
            previous_file: document.backing_file.clone(),
            firmware: self.firmware(),
        })
    }

    /// If the text was edited during the save, the document stays modified.
    pub fn finish_save(&mut self, saved: SavedFile) {
        let path = saved.backing_file.path.clone();
        if let Some(document) = self.document_mut(saved.document_id) {
            document.name = saved.backing_file.format_name();
            let import_path = saved.backing_file.find_import_path();
            if std::mem::replace(&mut document.import_path, import_path) != document.import_path {
                // The projects that imported the previous path must read that file again.
                document.buffer.advance_revision();
            }
            document.backing_file = Some(saved.backing_file);
            document.saved_text = saved.text;
            document.is_file_missing = false;
            document.has_conflict = false;
            if let Some(program) = saved.moved_program {
                document.replace_program(*program);
            }
        }
        self.track_file(saved.document_id);
        self.invalidate_dependents(&path);
    }

    pub fn prepare_export_guard(&self) -> ExportGuardJob {
        ExportGuardJob {
            source: self.active.and_then(|id| self.create_build_request(id).ok()),
            source_path: self.active_main_document().and_then(|document| Some(document.path()?.to_owned())),
            firmware: self.firmware(),
        }
    }
}
