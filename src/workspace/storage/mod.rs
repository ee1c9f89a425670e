//! The file behind a document.
//!
//! Each operation has three steps: the UI thread prepares a job, a background task runs it, and the UI thread applies
//! its result. Saves and checks of one document must not overlap, or a check would take a save for an external change.

mod external_change;
mod imported_file;
mod open;
mod save;

pub use external_change::{FileCheckJob, FileContent, FileStatus};
pub use imported_file::{ImportedFile, OwnerHint};
pub use open::LoadedFile;
pub use save::{ExportGuardJob, SaveJob, SavedFile};

use std::path::{Path, PathBuf};

use super::Document;
use super::recovery::RecoveryRecord;
use crate::formats::Format;
use crate::formats::text::TextStyle;
use crate::host;

/// How a document's text is stored in its file.
#[derive(Clone, Copy)]
enum StorageFormat {
    Text(TextStyle),
    /// The bytes that the text spells.
    HexDump,
    /// The format of the file's content, whatever its extension is.
    Image(Format),
    /// A ZIP, a format that is not written, or an image that has no program to replace.
    ReadOnly,
}

/// The file that a document was opened from or last saved to.
#[derive(Clone)]
pub struct BackingFile {
    path: PathBuf,
    canonical_path: PathBuf,
    /// Selects the program, if the file is an image with several.
    member: Option<String>,
    format: StorageFormat,
    /// The hash of the file's bytes at the last open, reload or save.
    digest: String,
    /// Whether the user has confirmed saving into this image.
    is_overwrite_confirmed: bool,
}

impl BackingFile {
    /// `bytes` are the content of `path`.
    fn new(path: &Path, member: Option<String>, format: StorageFormat, bytes: &[u8]) -> BackingFile {
        let canonical_path = host::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let digest = compute_digest(bytes);
        BackingFile { path: path.to_owned(), canonical_path, member, format, digest, is_overwrite_confirmed: false }
    }

    /// Returns the path under which a build reads the file, unless the file is an image.
    pub(super) fn find_import_path(&self) -> Option<PathBuf> {
        matches!(self.format, StorageFormat::Text(_) | StorageFormat::HexDump).then(|| self.canonical_path.clone())
    }

    fn is_at(&self, path: &Path) -> bool {
        self.path == path || host::is_same_file(&self.path, path)
    }

    fn format_name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().display();
        self.member.as_ref().map_or_else(|| name.to_string(), |member| format!("{name}: {member}"))
    }
}

fn compute_digest(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()
}

impl Document {
    pub fn path(&self) -> Option<&Path> {
        Some(&self.backing_file.as_ref()?.path)
    }

    pub(super) fn member(&self) -> Option<&str> {
        self.backing_file.as_ref()?.member.as_deref()
    }

    pub(super) fn is_at(&self, path: &Path) -> bool {
        self.backing_file.as_ref().is_some_and(|file| file.is_at(path))
    }

    /// The path that Save writes to. `None` if there is no file, or if writing it would lose part of its content.
    pub fn save_path(&self) -> Option<&Path> {
        match self.backing_file.as_ref()? {
            BackingFile { format: StorageFormat::ReadOnly, .. } => None,
            file => Some(&file.path),
        }
    }

    /// Whether saving would write into an image without the user's confirmation.
    pub fn would_overwrite_image(&self) -> bool {
        matches!(
            self.backing_file,
            Some(BackingFile { format: StorageFormat::Image(_), is_overwrite_confirmed: false, .. })
        )
    }

    /// Returns the file name to suggest for saving the text.
    pub fn suggest_source_name(&self) -> String {
        match &self.backing_file {
            Some(BackingFile { format: StorageFormat::Image(_) | StorageFormat::ReadOnly, path, .. }) => {
                let source_path = path.with_extension(self.program().language().extension());
                source_path.file_name().unwrap_or_default().display().to_string()
            }
            _ => self.name.clone(),
        }
    }

    pub(super) fn create_recovery_record(&self) -> RecoveryRecord {
        RecoveryRecord {
            name: self.suggest_source_name(),
            path: self.path().and_then(Path::to_str).map(str::to_owned),
            member: self.member().map(str::to_owned),
            machine: self.program().model().to_string(),
            base_digest: self.backing_file.as_ref().map(|file| file.digest.clone()),
            is_hex_dump: self.is_hex_dump,
            text: self.buffer.text().to_owned(),
            ..RecoveryRecord::default()
        }
    }

    /// Replaces the text as one undo step. It is a conflict if the file has changed since `record` was written.
    pub(super) fn apply_recovery_record(&mut self, record: &RecoveryRecord) {
        self.buffer.set_text(&record.text);
        if self.saved_text != record.text
            && let Some(file) = &mut self.backing_file
            && let Some(base_digest) = &record.base_digest
        {
            self.has_conflict = file.digest != *base_digest;
            file.digest.clone_from(base_digest);
        }
    }
}
