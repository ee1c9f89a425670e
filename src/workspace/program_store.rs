//! The directory that holds one program's state slots and saved files. Its methods do I/O.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::formats::media::{self, RgbaImage};
use crate::formats::state::{self, SaveState};
use crate::host;
use crate::project::Program;

pub const SLOT_COUNT: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProgramStore {
    /// The parent of every program's directory.
    root: PathBuf,
    /// The main file. It is relative for an untitled program.
    main_path: PathBuf,
    /// Distinguishes the programs of one image, and untitled programs of different families.
    qualifier: String,
}

/// What the States panel shows of a used slot.
pub struct SlotPreview {
    pub screenshot: RgbaImage,
    pub modification_time: SystemTime,
}

impl ProgramStore {
    pub(super) fn new(root: &Path, program: &Program) -> ProgramStore {
        let family = program.model().spec().family_label;
        let qualifier = format!("{family}:{}", program.find_own_selector().unwrap_or_default());
        ProgramStore { root: root.to_owned(), main_path: program.path().to_owned(), qualifier }
    }

    /// A slot that is open as a document belongs to the program that it was saved from.
    fn find_directory(&self) -> PathBuf {
        if let Some(directory) = self.main_path.parent().filter(|directory| directory.parent() == Some(&self.root)) {
            return directory.to_owned();
        }
        let canonical_path = self.main_path.is_absolute().then(|| host::canonicalize(&self.main_path).ok()).flatten();
        let path = canonical_path.as_ref().unwrap_or(&self.main_path).as_os_str();
        let key = [path.as_encoded_bytes(), b"\0", self.qualifier.as_bytes()].concat();
        self.root.join(sha1_smol::Sha1::from(key).digest().to_string())
    }

    pub(super) fn find_saved_files_path(&self) -> PathBuf {
        self.find_directory().join("saved-files")
    }

    /// `slot_index` counts from 0.
    pub fn find_slot_path(&self, slot_index: usize) -> PathBuf {
        self.find_directory().join(format!("slot-{}.{}", slot_index + 1, state::EXTENSION))
    }

    /// A slot that a newer release has written is left unchanged.
    pub fn write_slot(&self, slot_index: usize, state: &SaveState) -> Result<()> {
        let path = self.find_slot_path(slot_index);
        let write = || -> Result<()> {
            if let Ok(old_bytes) = host::read_file(&path) {
                state::reject_newer_version(&old_bytes)?;
            }
            fs::create_dir_all(self.find_directory())?;
            Ok(host::write_atomically(&path, &state.encode()?)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Returns `None` for an empty slot.
    pub fn read_slot_preview(&self, slot_index: usize) -> Option<Result<SlotPreview>> {
        let path = self.find_slot_path(slot_index);
        let read = || -> Result<SlotPreview> {
            let screenshot = media::read_png(&SaveState::decode(&host::read_file(&path)?)?.screenshot)?;
            Ok(SlotPreview { screenshot, modification_time: path.metadata()?.modified()? })
        };
        path.exists().then(read)
    }
}
