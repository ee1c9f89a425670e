//! Reads and writes `session.json`, which several windows can share.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::format::{SESSION_VERSION, SessionRecord};
use crate::host::{BackgroundWriter, WakeCallback, write_atomically};
use crate::workspace::settings_store::move_aside;

#[derive(Debug, thiserror::Error)]
enum SessionError {
    #[error("they are in format {0}, and this release reads format {SESSION_VERSION}")]
    NewerVersion(u64),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Syntax(#[from] serde_json::Error),
}

fn read_session(file: &Path) -> Result<SessionRecord, SessionError> {
    let json: serde_json::Value = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(SessionRecord::default()),
        bytes => serde_json::from_slice(&bytes?)?,
    };
    match json["version"].as_u64() {
        Some(version) if version > SESSION_VERSION => Err(SessionError::NewerVersion(version)),
        _ => Ok(serde_json::from_value(json)?),
    }
}

/// Writes what this window changes, and keeps what other windows have changed.
pub(super) struct SessionStore {
    file: PathBuf,
    /// This window's record as of its last successful write: the base of the next merge.
    merge_base: Arc<Mutex<SessionRecord>>,
    writer: BackgroundWriter,
}

impl SessionStore {
    /// Returns the store, the stored record and a message if that could not be read. An unreadable file is renamed. A
    /// file from a newer release gives no store, so that it is never written.
    pub fn open(file: PathBuf, wake: WakeCallback) -> (Option<SessionStore>, SessionRecord, Option<String>) {
        let describe = |error| format!("Your open files and breakpoints cannot be restored: {error}.");
        let (record, message) = match read_session(&file) {
            Ok(record) => (record, None),
            Err(error @ SessionError::NewerVersion(_)) => {
                return (None, SessionRecord::default(), Some(describe(error)));
            }
            Err(error) => {
                let message = format!("{} They are kept in {}.", describe(error), move_aside(&file).display());
                (SessionRecord::default(), Some(message))
            }
        };
        let merge_base = Arc::new(Mutex::new(record.clone()));
        (Some(SessionStore { file, merge_base, writer: BackgroundWriter::new(wake, None) }), record, message)
    }

    pub fn save(&self, record: SessionRecord) {
        let merge_base = self.merge_base.clone();
        self.writer.update(self.file.clone(), move |file| {
            let mut base = merge_base.lock().unwrap_or_else(PoisonError::into_inner);
            // The file is replaced on every write, so it cannot hold the lock itself.
            let lock = File::create(file.with_extension("lock"))?;
            lock.lock()?;
            let merged = merge_records(read_session(file).map_err(io::Error::other)?, &base, &record);
            write_atomically(file, &serde_json::to_vec_pretty(&merged)?)?;
            base.clone_from(&record);
            Ok(())
        });
    }

    pub fn take_error(&self) -> Option<io::Error> {
        self.writer.take_error()
    }
}

/// Applies the differences between `base` and `ours` to `theirs`.
fn merge_records(mut theirs: SessionRecord, base: &SessionRecord, ours: &SessionRecord) -> SessionRecord {
    theirs.version = SESSION_VERSION;
    if ours.tabs != base.tabs {
        theirs.tabs.clone_from(&ours.tabs);
    }
    if ours.watch_expressions != base.watch_expressions {
        theirs.watch_expressions.clone_from(&ours.watch_expressions);
    }
    theirs.files.retain(|key, _| ours.files.contains_key(key) || !base.files.contains_key(key));
    let changed_files = ours.files.iter().filter(|&(key, file)| base.files.get(key) != Some(file));
    theirs.files.extend(changed_files.map(|(key, file)| (key.clone(), file.clone())));
    theirs
}
