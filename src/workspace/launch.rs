//! Starts a document's program in the emulator, by booting it or by a live edit.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::emulator::{ArrowKeyMapping, EmulatorHandle};
use super::saved_files::SavedFilesReader;
use super::test_scripts::allow_file_output;
use super::{BuildRequest, Document, DocumentId, FirmwareSelection, SourceRevisions, Workspace};
use crate::common::MAIN_FILE;

use crate::debug::Debugger;
use crate::debug::live_edit::{self, Divergence};
use crate::project::{BootOptions, Program};

#[derive(Clone)]
pub enum LaunchMode {
    /// Plays from a random value of the machine's clock, from which RANDOMIZE takes its seed.
    NewSeed,
    /// Plays from the same clock value as the previous run.
    SameSeed,
    /// Pauses before the first statement.
    Paused,
    Script(String),
}

impl LaunchMode {
    /// Whether the program starts to play with the user's input.
    pub fn is_interactive(&self) -> bool {
        matches!(self, LaunchMode::NewSeed | LaunchMode::SameSeed)
    }
}

/// Builds and boots a program in a background task.
pub struct BootJob {
    source: BuildRequest,
    firmware: FirmwareSelection,
    clock: u32,
    saved_files: SavedFilesReader,
    mode: LaunchMode,
}

impl BootJob {
    pub fn run(self) -> Result<PreparedRun> {
        let program = self.source.build()?;
        let boot_options = self.create_boot_options(&program)?;
        Ok(PreparedRun::new(&self.source, Debugger::new(program, boot_options)?, self.mode))
    }

    /// Resumes the state that `saved` was opened from. Returns `None` if the document's code has changed since.
    pub fn resume(self, saved: &Program) -> Result<Option<PreparedRun>> {
        let (program, state) = (self.source.build()?, saved.resumable_state().context("the file is not a state")?);
        if !program.has_same_code(saved) {
            return Ok(None);
        }
        let boot_options = self.create_boot_options(&program)?;
        Ok(Some(PreparedRun::new(&self.source, Debugger::resume(program, boot_options, state)?, self.mode)))
    }

    /// A script runs as on the command line, without the saved files.
    fn create_boot_options(&self, program: &Program) -> Result<BootOptions> {
        let mut boot_options = self.firmware.create_boot_options(program, self.clock)?;
        if !matches!(self.mode, LaunchMode::Script(_)) {
            boot_options.saved_files = self.saved_files.read()?;
        }
        Ok(boot_options)
    }
}

#[derive(Clone, Copy)]
pub enum LiveEditMode {
    /// Replays the recorded input with the new code.
    Replay,
    /// Replaces the code, and keeps the variables and the screen.
    HotReload,
}

/// Brings the edited program to the position of the running one, in a background task.
pub struct LiveEditJob {
    source: BuildRequest,
    mode: LiveEditMode,
    /// The imported file of the current statement, unless that is in the main file, and its offset in the edited text.
    statement: Option<(Option<PathBuf>, usize)>,
    should_play: bool,
}

impl LiveEditJob {
    /// `debugger` is a clone of the running debugger.
    pub fn run(self, debugger: &mut Debugger) -> Result<PreparedRun> {
        let program = self.source.build()?;
        // The new run gets the project's breakpoints, resolved in the new program.
        debugger.reset_breakpoints();
        let (debugger, divergence) = match self.mode {
            LiveEditMode::Replay => live_edit::replay(debugger, program)?,
            LiveEditMode::HotReload => {
                anyhow::ensure!(
                    program.assembly().is_none(),
                    "a hot reload keeps BASIC's variables; for machine code, use the replay"
                );
                let location = self.statement.and_then(|(path, offset)| {
                    let file = path.map_or(Some(MAIN_FILE), |path| program.find_imported_file(&path))?;
                    program.debug_info().find_statement_at(file, offset)
                });
                let location = location.context("no BASIC statement is running")?;
                (live_edit::hot_reload(debugger, program, location)?, None)
            }
        };
        let should_play = self.should_play && !debugger.history().has_ended();
        let mode = if should_play { LaunchMode::SameSeed } else { LaunchMode::Paused };
        Ok(PreparedRun { divergence, ..PreparedRun::new(&self.source, debugger, mode) })
    }
}

/// A debugger that is ready for [`Workspace::start_emulator`].
pub struct PreparedRun {
    /// Where the replay of a live edit first differed from the original run.
    pub divergence: Option<Divergence>,
    pub mode: LaunchMode,
    pub warnings: Vec<String>,
    debugger: Box<Debugger>,
    revisions: SourceRevisions,
}

impl PreparedRun {
    fn new(source: &BuildRequest, debugger: Debugger, mode: LaunchMode) -> PreparedRun {
        let debugger = Box::new(allow_file_output(debugger));
        PreparedRun {
            divergence: None,
            mode,
            warnings: debugger.program().list_boot_warnings(),
            debugger,
            revisions: source.revisions.clone(),
        }
    }
}

/// The key of `document` in the stored arrow key mappings and labels.
pub(super) fn format_preference_key(document: &Document) -> String {
    document.path().map_or(document.name().to_owned(), |path| path.display().to_string())
}

impl Workspace {
    pub fn prepare_boot(&self, id: DocumentId, mode: LaunchMode) -> Result<BootJob> {
        let clock = match (&mode, &self.emulator) {
            (LaunchMode::Script(_), _) => 0,
            (LaunchMode::SameSeed, Some(emulator)) => emulator.boot_options.clock,
            _ => fastrand::u32(1..60_000),
        };
        Ok(BootJob {
            source: self.create_build_request(id)?,
            firmware: self.firmware(),
            clock,
            saved_files: self.create_saved_files_reader(self.require_document(id)?.program()),
            mode,
        })
    }

    pub fn prepare_live_edit(&mut self, mode: LiveEditMode) -> Result<LiveEditJob> {
        self.map_spans_through_edits();
        let emulator = self.emulator.as_ref().context("no program is running")?;
        let has_failed = emulator.snapshot.stop_status.as_ref().is_some_and(|status| status.is_error);
        let statement = emulator.snapshot.location.and_then(|location| self.find_location_source(location));
        Ok(LiveEditJob {
            source: self.create_build_request(emulator.document_id)?,
            mode,
            statement: statement.map(|(document, span)| {
                (document.import_path.clone().filter(|_| document.id != emulator.document_id), span.start)
            }),
            should_play: emulator.snapshot.is_playing || has_failed,
        })
    }

    /// Replaces the running emulator, if there is one.
    pub fn start_emulator(&mut self, run: PreparedRun) -> Result<()> {
        let PreparedRun { revisions, mut debugger, mode, .. } = run;
        self.restore_labels(revisions.project_id, &mut debugger)?;
        self.last_run_id += 1;
        self.map_spans_through_edits();
        let document_id = revisions.project_id;
        let document = self.require_document(document_id)?;
        let mut emulator = EmulatorHandle::new(revisions, *debugger, self.last_run_id, self.uses_devices, &self.tasks);
        let available_mappings = emulator.program.model().spec().input.arrow_key_mappings;
        emulator.set_arrow_mapping(match self.preferences.arrow_mappings.get(&format_preference_key(document)) {
            Some(stored) if available_mappings.contains(stored) => *stored,
            _ => ArrowKeyMapping::infer(&emulator.program),
        });
        if let Some(previous) = &self.emulator
            && previous.document_id == document_id
        {
            emulator.set_speed(previous.speed());
        }
        if let Some(tracker) = self.saved_files.as_mut().filter(|_| !matches!(mode, LaunchMode::Script(_))) {
            tracker.track_run(&emulator);
        }
        self.emulator = Some(emulator);
        self.synchronize_emulator();
        if let Some(emulator) = &mut self.emulator {
            match mode {
                LaunchMode::NewSeed | LaunchMode::SameSeed => emulator.play_from_entry(),
                LaunchMode::Paused => {}
                LaunchMode::Script(script) => emulator.replay_script(script),
            }
        }
        Ok(())
    }

    /// Sets the mapping of the running program, and stores it in the preferences.
    pub fn set_arrow_mapping(&mut self, mapping: ArrowKeyMapping) {
        let Some(emulator) = &mut self.emulator else { return };
        emulator.set_arrow_mapping(mapping);
        if let Some(document) = self.documents.iter().find(|document| document.id == emulator.document_id) {
            self.preferences.arrow_mappings.insert(format_preference_key(document), mapping);
        }
    }

    pub fn swap_joystick_ports(&mut self) {
        if let Some(emulator) = &self.emulator
            && emulator.program.model().spec().input.arrow_key_mappings.contains(&ArrowKeyMapping::Port1)
        {
            self.set_arrow_mapping(if emulator.arrow_mapping() == ArrowKeyMapping::Port1 {
                ArrowKeyMapping::Port2
            } else {
                ArrowKeyMapping::Port1
            });
        }
    }

    /// Adopts the breakpoints that commands have added, and sends changed breakpoints and settings to the emulator thread.
    pub fn synchronize_emulator(&mut self) {
        self.map_spans_through_edits();
        self.adopt_added_breakpoints();
        self.assign_breakpoint_ids();
        if let Some(emulator) = &mut self.emulator {
            emulator.send_breakpoints(&self.documents, self.last_breakpoint_id);
            emulator.set_muted(self.preferences.is_muted);
        }
    }
}
