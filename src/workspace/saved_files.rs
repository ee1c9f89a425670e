//! Keeps the files that a running program saves, for its later runs.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::emulator::EmulatorHandle;
use super::{AppDirectories, ProgramStore, Workspace};
use crate::common::Severity;
use crate::formats::medium::{FileChanges, Medium};
use crate::formats::{Format, Image};
use crate::host::{self, BackgroundWriter, WakeCallback, WriteGuard};
use crate::project::{BootOptions, Program};

pub(super) struct SavedFileTracker {
    /// The parent of each [`ProgramStore`].
    root: PathBuf,
    writer: BackgroundWriter,
    /// The latest content of each store that this window has written, since its write may still be queued.
    written: Vec<(ProgramStore, Arc<FileChanges>)>,
    run: Option<TrackedRun>,
}

struct TrackedRun {
    run_id: u64,
    store: ProgramStore,
    medium_at_start: Medium,
    last_medium: Medium,
    /// The content of the store before this run first changed it.
    earlier_files: Option<Arc<FileChanges>>,
}

/// Reads the saved files of one program. The default has none.
#[derive(Clone, Default)]
pub struct SavedFilesReader(Option<(ProgramStore, Option<Arc<FileChanges>>)>);

impl SavedFilesReader {
    pub fn read(&self) -> Result<Arc<FileChanges>> {
        let path = match &self.0 {
            None => return Ok(Arc::default()),
            Some((_, Some(cached))) => return Ok(cached.clone()),
            Some((store, None)) => store.find_saved_files_path(),
        };
        let result = match host::read_file(&path) {
            Err(error) if matches!(error.source.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Arc::default());
            }
            result => result.map_err(anyhow::Error::from).and_then(|bytes| Ok(FileChanges::decode(&bytes)?)),
        };
        result
            .map(Arc::new)
            .with_context(|| format!("cannot use the saved files in {}; the Run menu can discard them", path.display()))
    }

    /// Adds the saved files to the tape or disk image that `program` was opened from.
    pub fn write_into_image(&self, program: &Program, boot_options: &BootOptions) -> Result<()> {
        let path = program.path();
        let (bytes, name) = (host::read_file(path)?, path.to_string_lossy());
        let mut image = Image::read(&bytes, &name)?;
        let format = Format::detect(&bytes, &name).unwrap_or(image.native_format());
        ensure!(
            matches!(format, Format::Tap | Format::Tzx | Format::Dsk | Format::D64),
            "{name} cannot hold further files"
        );
        self.read()?.apply_to_image(&mut image)?;
        Ok(WriteGuard::for_program(program, boot_options).write_file(path, &image.write(format)?)?)
    }
}

impl SavedFileTracker {
    pub fn new(directories: &AppDirectories, wake: WakeCallback) -> SavedFileTracker {
        let root = directories.recovery.with_file_name("programs");
        SavedFileTracker { root, writer: BackgroundWriter::new(wake, None), written: Vec::new(), run: None }
    }

    /// Keeps what the run of `emulator` saves from now on.
    pub fn track_run(&mut self, emulator: &EmulatorHandle) {
        let medium = emulator.snapshot.machine.read_medium();
        self.run = Some(TrackedRun {
            run_id: emulator.run_id,
            store: ProgramStore::new(&self.root, &emulator.program),
            medium_at_start: medium.clone(),
            last_medium: medium,
            earlier_files: None,
        });
    }

    fn find_written(&self, store: &ProgramStore) -> Option<&Arc<FileChanges>> {
        Some(&self.written.iter().find(|(known, _)| known == store)?.1)
    }

    fn create_reader(&self, store: ProgramStore) -> SavedFilesReader {
        let cached = self.find_written(&store).cloned();
        SavedFilesReader(Some((store, cached)))
    }

    fn write(&mut self, store: ProgramStore, files: Arc<FileChanges>) {
        let content = files.clone();
        let write = move |path: &Path| host::write_atomically(path, &content.encode().map_err(io::Error::other)?);
        self.writer.update(store.find_saved_files_path(), write);
        self.written.retain(|(known, _)| *known != store);
        self.written.push((store, files));
    }

    /// Looking at the past changes nothing, but playing on from there discards what was saved after it.
    fn update(&mut self, emulator: &EmulatorHandle) -> Result<()> {
        let (snapshot, medium) = (&emulator.snapshot, emulator.snapshot.machine.read_medium());
        let is_at_end = snapshot.machine.cycle() >= *snapshot.history_range.end();
        let has_changed =
            |run: &mut TrackedRun| run.run_id == emulator.run_id && is_at_end && run.last_medium != medium;
        let Some(mut run) = self.run.take_if(has_changed) else { return Ok(()) };
        let earlier_files = match run.earlier_files.take() {
            Some(files) => files,
            None => self.create_reader(run.store.clone()).read()?,
        };
        let files = earlier_files.merge(FileChanges::compute(&run.medium_at_start, &medium));
        self.write(run.store.clone(), Arc::new(files));
        self.run = Some(TrackedRun { last_medium: medium, earlier_files: Some(earlier_files), ..run });
        Ok(())
    }
}

impl Workspace {
    /// Returns `None` if there is no data directory.
    pub fn find_program_store(&self, program: &Program) -> Option<ProgramStore> {
        Some(ProgramStore::new(&self.saved_files.as_ref()?.root, program))
    }

    pub fn create_saved_files_reader(&self, program: &Program) -> SavedFilesReader {
        let tracker_and_store = self.saved_files.as_ref().zip(self.find_program_store(program));
        tracker_and_store.map_or_default(|(tracker, store)| tracker.create_reader(store))
    }

    /// The files on the running program's tape or disk that its build did not put there.
    pub fn find_saved_files(&self) -> Option<&FileChanges> {
        let emulator = self.emulator.as_ref()?;
        let written = self.saved_files.as_ref().and_then(|tracker| {
            tracker.find_written(&tracker.run.as_ref().filter(|run| run.run_id == emulator.run_id)?.store)
        });
        Some(written.unwrap_or(&emulator.boot_options.saved_files))
    }

    /// The running program keeps its files until it is restarted.
    pub fn discard_saved_files(&mut self, program: &Program) {
        if let Some(store) = self.find_program_store(program)
            && let Some(tracker) = &mut self.saved_files
        {
            tracker.run.take_if(|run| run.store == store);
            tracker.write(store, Arc::default());
        }
    }

    /// Stores the files that the running program has saved since the last call.
    pub fn store_saved_files(&mut self) {
        let Some(tracker) = &mut self.saved_files else { return };
        let result = self.emulator.as_ref().map_or(Ok(()), |emulator| tracker.update(emulator));
        if let Some(error) = result.err().or_else(|| Some(tracker.writer.take_error()?.into())) {
            let message =
                format!("The files that the program saves cannot be kept: {error:#}. Export its tape or disk.");
            self.notifications.push((Severity::Warning, message));
        }
    }
}
