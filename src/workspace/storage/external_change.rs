//! Detects changes that other programs make to a document's file, and resolves conflicts with them.

use std::path::PathBuf;

use anyhow::Result;

use super::{ImportedFile, LoadedFile, compute_digest};
use crate::host;
use crate::project::ProgramOptions;
use crate::workspace::Document;

/// Reads a document's file in a background task.
pub struct FileCheckJob {
    path: PathBuf,
    /// `None` for an imported file, which is not built by itself.
    options: Option<ProgramOptions>,
    is_hex_dump: bool,
    expected_digest: String,
}

pub enum FileContent {
    Main(LoadedFile),
    Imported(ImportedFile),
}

pub enum FileStatus {
    /// The file was deleted, or cannot be read.
    Missing,
    Unchanged,
    /// `content` is an error if the new bytes cannot be opened.
    Changed {
        digest: String,
        content: Result<Box<FileContent>>,
    },
}

impl FileCheckJob {
    /// Compares the file with its state at the last open, reload or save.
    pub fn check(self) -> FileStatus {
        let Ok(bytes) = host::read_file(&self.path) else { return FileStatus::Missing };
        let digest = compute_digest(&bytes);
        if digest == self.expected_digest {
            return FileStatus::Unchanged;
        }
        FileStatus::Changed { digest, content: self.parse_content(&bytes) }
    }

    pub fn load(self) -> Result<Box<FileContent>> {
        self.parse_content(&host::read_file(&self.path)?)
    }

    fn parse_content(&self, bytes: &[u8]) -> Result<Box<FileContent>> {
        Ok(Box::new(match &self.options {
            Some(options) => FileContent::Main(LoadedFile::from_bytes(bytes, &self.path, options)?),
            None => FileContent::Imported(ImportedFile::from_bytes(bytes, &self.path, self.is_hex_dump)),
        }))
    }
}

impl Document {
    /// Returns `None` if the document has no file.
    pub fn prepare_file_check(&self) -> Option<FileCheckJob> {
        let file = self.backing_file.as_ref()?;
        let family_hint = Some(self.program().model().family());
        Some(FileCheckJob {
            path: file.path.clone(),
            options: self.is_main().then(|| ProgramOptions { model: None, selector: file.member.clone(), family_hint }),
            is_hex_dump: self.is_hex_dump,
            expected_digest: file.digest.clone(),
        })
    }

    /// Reloads a changed file if the text is unmodified, and otherwise flags a conflict. Returns whether it reloaded.
    pub fn apply_file_status(&mut self, status: FileStatus) -> bool {
        self.is_file_missing = matches!(status, FileStatus::Missing);
        match status {
            FileStatus::Missing => {}
            FileStatus::Unchanged => self.has_conflict = false,
            FileStatus::Changed { content: Ok(file), .. } if !self.is_modified() => {
                self.reload(*file);
                return true;
            }
            FileStatus::Changed { .. } => self.has_conflict = true,
        }
        false
    }

    /// Replaces the text with `content`, as one undo step.
    pub fn reload(&mut self, content: FileContent) {
        let program;
        (self.saved_text, self.backing_file, program) = match content {
            FileContent::Main(file) => (file.program.text().to_owned(), Some(file.backing_file), Some(file.program)),
            FileContent::Imported(file) => (file.text, file.backing_file, None),
        };
        self.buffer.set_text(&self.saved_text);
        self.has_conflict = false;
        if let Some(program) = program.filter(|_| self.is_main()) {
            self.replace_program(*program);
        }
    }

    /// Gives up the unsaved changes. If there is a file, its next check reloads it.
    pub(in crate::workspace) fn discard_changes(&mut self) {
        match &mut self.backing_file {
            _ if self.buffer.text() == self.saved_text => {}
            Some(file) => {
                file.digest.clear();
                self.saved_text = self.buffer.text().to_owned();
            }
            None => self.buffer.set_text(&self.saved_text),
        }
    }

    /// Resolves a conflict in favour of the document's text. The file is not written until the next save.
    pub fn ignore_external_change(&mut self, status: FileStatus) {
        self.has_conflict = false;
        if let FileStatus::Changed { digest, .. } = status
            && let Some(file) = &mut self.backing_file
        {
            file.digest = digest;
            self.saved_text.clear();
        }
    }
}
