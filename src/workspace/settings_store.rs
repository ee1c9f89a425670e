//! Reads and writes `settings.json`, which several windows can share.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Map, Value};

use super::preferences::{MAX_RECENT_FILE_COUNT, Preferences, SETTINGS_VERSION};
use crate::host::{BackgroundWriter, WakeCallback, write_atomically};

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error(
        "Your settings are in format {0}, and this release reads format {SETTINGS_VERSION}. The defaults apply, and the \
         file is left unchanged."
    )]
    NewerVersion(u64),
    #[error("Your settings could not be read ({0}), so the defaults apply.")]
    Io(#[from] io::Error),
    #[error("Your settings could not be read ({0}), so the defaults apply.")]
    Syntax(#[from] serde_json::Error),
}

/// Reads `file` without changing it. A missing file gives the defaults.
pub fn read_preferences(file: &Path) -> Result<Preferences, SettingsError> {
    let json: Value = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Preferences::default()),
        bytes => serde_json::from_slice(&bytes?)?,
    };
    match json["version"].as_u64() {
        Some(version) if version > SETTINGS_VERSION.into() => Err(SettingsError::NewerVersion(version)),
        _ => Ok(serde_json::from_value::<Preferences>(json)?.clamp_to_limits()),
    }
}

/// Writes the settings that this window changes, and keeps those that other windows have changed.
pub struct SettingsStore {
    file: PathBuf,
    /// The preferences that were last queued for writing.
    queued: Preferences,
    /// This window's preferences as of its last successful write: the base of the next merge.
    merge_base: Arc<Mutex<Value>>,
    writer: BackgroundWriter,
}

impl SettingsStore {
    /// Returns the store, the stored preferences and a message if they could not be read. An unreadable file is
    /// renamed. A file from a newer release gives no store, so that it is never written.
    pub fn open(file: PathBuf, wake: WakeCallback) -> (Option<SettingsStore>, Preferences, Option<String>) {
        let (preferences, message) = match read_preferences(&file) {
            Ok(preferences) => (preferences, None),
            Err(error @ SettingsError::NewerVersion(_)) => {
                return (None, Preferences::default(), Some(error.to_string()));
            }
            Err(error) => {
                let backup = move_aside(&file);
                (Preferences::default(), Some(format!("{error} They are kept in {}.", backup.display())))
            }
        };
        let merge_base = Arc::new(Mutex::new(to_json(&preferences)));
        let store =
            SettingsStore { file, queued: preferences.clone(), merge_base, writer: BackgroundWriter::new(wake, None) };
        (Some(store), preferences, message)
    }

    /// Queues a write if `preferences` have changed since the last call.
    pub fn save(&mut self, preferences: &Preferences) {
        if self.queued == *preferences {
            return;
        }
        self.queued.clone_from(preferences);
        let (ours, merge_base) = (to_json(preferences), self.merge_base.clone());
        self.writer.update(self.file.clone(), move |file| {
            let mut base = merge_base.lock().unwrap_or_else(PoisonError::into_inner);
            merge_into_file(file, &base, &ours)?;
            base.clone_from(&ours);
            Ok(())
        });
    }

    pub fn take_error(&self) -> Option<io::Error> {
        self.writer.take_error()
    }
}

fn to_json(preferences: &Preferences) -> Value {
    serde_json::to_value(preferences).expect("every key is a string")
}

/// Returns the path that the file has afterwards.
pub(super) fn move_aside(file: &Path) -> PathBuf {
    let mut names = (1..).map(|number| file.with_extension(format!("unreadable-{number}.json")));
    match names.find(|name| !name.exists()) {
        Some(backup) if fs::rename(file, &backup).is_ok() => backup,
        _ => file.to_owned(),
    }
}

fn merge_into_file(file: &Path, base: &Value, ours: &Value) -> io::Result<()> {
    // The settings file is replaced on every write, so it cannot hold the lock itself.
    let lock = File::create(file.with_extension("lock"))?;
    lock.lock()?;
    let mut merged = match read_preferences(file) {
        Ok(theirs) if file.exists() => to_json(&theirs),
        Ok(_) => base.clone(),
        Err(error) => return Err(io::Error::other(error)),
    };
    for (key, value) in list_changed_entries(base, ours) {
        match (key.as_str(), &mut merged[key]) {
            ("arrows" | "labels", values_by_program) => {
                for (program, choice) in list_changed_entries(&base[key], value) {
                    values_by_program[program] = choice.clone();
                }
            }
            ("recent", Value::Array(theirs)) => merge_recent_files(theirs, &base[key], value),
            (_, theirs) => theirs.clone_from(value),
        }
    }
    write_atomically(file, &serde_json::to_vec_pretty(&merged)?)
}

fn list_changed_entries<'a>(base: &'a Value, ours: &'a Value) -> impl Iterator<Item = (&'a String, &'a Value)> {
    ours.as_object().into_iter().flat_map(Map::iter).filter(move |(key, value)| base[key] != **value)
}

/// Moves the paths that this window has opened since `base` to the front of `theirs`.
fn merge_recent_files(theirs: &mut Vec<Value>, base: &Value, ours: &Value) {
    let (Some(base), Some(ours)) = (base.as_array(), ours.as_array()) else { return };
    // Opening a file moves it to the front and leaves the other paths in their order.
    let is_unmoved_suffix = |start: usize| {
        let mut remaining = base.iter();
        ours[start..].iter().all(|path| remaining.any(|old| old == path))
    };
    let opened = &ours[..(0..ours.len()).find(|&start| is_unmoved_suffix(start)).unwrap_or(ours.len())];
    theirs.retain(|path| !opened.contains(path));
    theirs.splice(..0, opened.iter().cloned());
    theirs.truncate(MAX_RECENT_FILE_COUNT);
}
