//! Crash recovery: stores a copy of each unsaved document.
//!
//! Each window has a directory, and locks a file in it. The operating system releases the lock however the process
//! ends, so a directory that can be locked contains abandoned records.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::{Document, DocumentId, LoadedFile, Revision, Workspace};
use crate::common::Severity;
use crate::host::{BackgroundWriter, WakeCallback};
use crate::project::ProgramOptions;

const RECORD_VERSION: u32 = 1;
const LOCK_FILE_NAME: &str = "lock";
const RESERVE_FILE_NAME: &str = "reserve";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecoveryRecord {
    #[serde(rename = "version")]
    pub version: u32,
    #[serde(rename = "name")]
    pub name: String,
    /// `None` also if the path is not valid Unicode. The document is then recovered as untitled.
    #[serde(rename = "path")]
    pub path: Option<String>,
    /// Selects a file inside an image.
    #[serde(rename = "member")]
    pub member: Option<String>,
    #[serde(rename = "machine")]
    pub machine: String,
    /// The SHA-1 of the file that the text was edited from.
    #[serde(rename = "based_on")]
    pub base_digest: Option<String>,
    /// Whether `text` spells the bytes of a binary file.
    #[serde(rename = "hex", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_hex_dump: bool,
    #[serde(rename = "text")]
    pub text: String,
}

/// A record from a window that has exited.
pub struct RecoveredFile {
    pub record: RecoveryRecord,
    pub modified_time: SystemTime,
    record_path: PathBuf,
}

impl RecoveredFile {
    /// Returns the options with which the original file was opened.
    fn create_program_options(&self) -> ProgramOptions {
        ProgramOptions {
            model: self.record.machine.parse().ok(),
            selector: self.record.member.clone(),
            family_hint: None,
        }
    }

    /// Reads the file that the recovered text was edited from, if it can still be opened. This can take seconds.
    pub fn load_original(&self) -> Option<LoadedFile> {
        let (path, is_hex_dump) = (Path::new(self.record.path.as_ref()?), self.record.is_hex_dump);
        let hint = super::OwnerHint { is_hex_dump, ..Default::default() };
        let result = LoadedFile::open(path, &self.create_program_options(), &hint, &Default::default());
        result.inspect_err(|error| log::info!("recovering {} as untitled: {error:#}", self.record.name)).ok()
    }
}

impl Workspace {
    /// Lists the abandoned records, newest first. An unreadable record stays on disk, and adds a notification.
    pub fn list_recovered_files(&mut self) -> Vec<RecoveredFile> {
        let mut files = Vec::new();
        for result in self.recovery.iter().flat_map(RecoveryStore::read_recovered_files) {
            match result {
                Ok(file) => files.push(file),
                Err(error) => self.notifications.push((Severity::Warning, format!("{error:#}"))),
            }
        }
        files.sort_by_key(|file| std::cmp::Reverse(file.modified_time));
        files
    }

    /// Applies the recovered text to `original` as one undo step. If there is no original, or it is open and modified, the
    /// text goes into an untitled document.
    pub fn restore_recovered_file(
        &mut self,
        file: RecoveredFile,
        original: Option<LoadedFile>,
    ) -> anyhow::Result<DocumentId> {
        let id = match original.map(|original| self.add_loaded_file(original)) {
            Some(id)
                if let Some(document) = self.document(id)
                    && !document.is_modified()
                    && document.is_hex_dump == file.record.is_hex_dump =>
            {
                id
            }
            _ => {
                let options = ProgramOptions { selector: None, ..file.create_program_options() };
                self.create_document(&file.record.name, String::new(), &options)?
            }
        };
        self.require_document_mut(id)?.apply_recovery_record(&file.record);
        self.write_recovery_records();
        self.discard_recovered_file(file);
        Ok(id)
    }

    pub fn discard_recovered_file(&self, file: RecoveredFile) {
        if let Some(recovery) = &self.recovery {
            recovery.delete_record(file);
        }
    }

    /// Queues a recovery record for each document whose revision has changed.
    pub fn write_recovery_records(&mut self) {
        if let Some(recovery) = &mut self.recovery {
            recovery.record_documents(&self.documents);
        }
    }
}

/// Exclusive access to a recovery directory. Dropping the lock deletes the directory if it has no records.
struct DirectoryLock {
    directory: PathBuf,
    _lock: File,
}

impl DirectoryLock {
    fn new(directory: PathBuf, lock: File) -> io::Result<DirectoryLock> {
        lock.try_lock()?;
        Ok(DirectoryLock { directory, _lock: lock })
    }

    fn create(root: &Path) -> io::Result<DirectoryLock> {
        fs::create_dir_all(root)?;
        let directory = tempfile::Builder::new().prefix("window-").tempdir_in(root)?.keep();
        // Rename the lock file only after locking it. Otherwise another window that is starting could acquire it.
        let unnamed = directory.join("locking");
        let directory_lock = DirectoryLock::new(directory, File::create(&unnamed)?)?;
        fs::rename(unnamed, directory_lock.directory.join(LOCK_FILE_NAME))?;
        Ok(directory_lock)
    }

    fn acquire_abandoned(directory: PathBuf) -> io::Result<DirectoryLock> {
        let lock = File::options().write(true).open(directory.join(LOCK_FILE_NAME))?;
        DirectoryLock::new(directory, lock)
    }

    fn list_record_paths(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let files = self.directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|file| file.extension().is_some_and(|extension| extension == "json"))
    }
}

impl Drop for DirectoryLock {
    fn drop(&mut self) {
        let result = if self.list_record_paths().next().is_none() {
            fs::remove_dir_all(&self.directory)
        } else {
            fs::remove_file(self.directory.join(RESERVE_FILE_NAME))
        };
        if let Err(error) = result
            && error.kind() != io::ErrorKind::NotFound
        {
            log::warn!("cannot clean up {}: {error}", self.directory.display());
        }
    }
}

fn read_recovered_file(file: &Path) -> anyhow::Result<RecoveredFile> {
    let json: serde_json::Value = serde_json::from_slice(&fs::read(file)?)?;
    let version = &json["version"];
    ensure!(*version == RECORD_VERSION, "it is in format {version}, and this release reads format {RECORD_VERSION}");
    Ok(RecoveredFile {
        record: serde_json::from_value(json)?,
        modified_time: file.metadata()?.modified()?,
        record_path: file.to_owned(),
    })
}

pub struct RecoveryStore {
    /// Declared first, so that its writes finish before the locks are dropped.
    writer: BackgroundWriter,
    own_lock: DirectoryLock,
    abandoned_locks: Vec<DirectoryLock>,
    recorded_states: HashMap<DocumentId, (Revision, Option<PathBuf>)>,
    drawing_records: Vec<RecoveryRecord>,
}

impl RecoveryStore {
    pub fn open(root: &Path, wake: WakeCallback) -> io::Result<RecoveryStore> {
        let own = DirectoryLock::create(root)?;
        let abandoned = root
            .read_dir()?
            .flatten()
            .filter_map(|entry| DirectoryLock::acquire_abandoned(entry.path()).ok())
            .collect();
        let writer = BackgroundWriter::new(wake, Some(own.directory.join(RESERVE_FILE_NAME)));
        Ok(RecoveryStore {
            writer,
            own_lock: own,
            abandoned_locks: abandoned,
            recorded_states: HashMap::new(),
            drawing_records: Vec::new(),
        })
    }

    /// Reads the abandoned records. They stay on disk until [`RecoveryStore::delete_record`] is called.
    fn read_recovered_files(&self) -> impl Iterator<Item = anyhow::Result<RecoveredFile>> {
        self.abandoned_locks.iter().flat_map(DirectoryLock::list_record_paths).map(|file| {
            read_recovered_file(&file)
                .with_context(|| format!("Unsaved work in {} cannot be recovered", file.display()))
        })
    }

    /// The deletion is queued after all earlier writes.
    fn delete_record(&self, recovered_file: RecoveredFile) {
        self.writer.remove(recovered_file.record_path);
    }

    /// Queues a write for each modified document whose revision has changed, and deletes the records of the others.
    fn record_documents(&mut self, documents: &[Document]) {
        let file = |id: DocumentId| self.own_lock.directory.join(format!("{}.json", id.0));
        let unsaved = || documents.iter().filter(|document| document.is_modified());
        for document in unsaved() {
            let state = (document.buffer.revision(), document.path().map(Path::to_owned));
            if self.recorded_states.get(&document.id) != Some(&state) {
                self.write_record(file(document.id), document.create_recovery_record());
                self.recorded_states.insert(document.id, state);
            }
        }
        for (id, _) in self.recorded_states.extract_if(|&id, _| unsaved().all(|document| document.id != id)) {
            self.writer.remove(file(id));
        }
    }

    /// Like [`RecoveryStore::record_documents`], for draft graphics.
    pub fn record_drawings(&mut self, drawings: Vec<RecoveryRecord>) {
        let file = |index: usize| self.own_lock.directory.join(format!("drawing-{index}.json"));
        for (index, drawing) in drawings.iter().enumerate() {
            if self.drawing_records.get(index) != Some(drawing) {
                self.write_record(file(index), drawing.clone());
            }
        }
        for index in drawings.len()..self.drawing_records.len() {
            self.writer.remove(file(index));
        }
        self.drawing_records = drawings;
    }

    fn write_record(&self, file: PathBuf, record: RecoveryRecord) {
        let record = RecoveryRecord { version: RECORD_VERSION, ..record };
        self.writer.write(file, serde_json::to_vec(&record).expect("a draft is plain text"));
    }

    pub fn take_error(&self) -> Option<io::Error> {
        self.writer.take_error()
    }
}
