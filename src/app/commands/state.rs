//! Saving and loading the states of the running program.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Export, ExportCommand, RunCommand};
use crate::app::scheduler::{Prerequisite, TaskKind};
use crate::app::{App, ViewContext};
use crate::debug::export;
use crate::project::{Program, ProgramOptions};
use crate::workspace::{DocumentId, LaunchMode, LoadedFile, PreparedRun, ProgramStore, SLOT_COUNT, Workspace};

/// A slot index counts from 0, and `None` means the selected slot.
pub enum StateCommand {
    SaveSlot(Option<usize>),
    FinishSave(usize),
    LoadSlot(Option<usize>),
    FinishLoad(Box<PreparedRun>),
    /// Runs a slot of other code as a document of its own, so that its source is shown.
    OpenSlot(LoadedFile, LaunchMode),
    SelectNextSlot,
    /// Writes the machine to a file that the user chooses.
    Export,
}

impl StateCommand {
    pub(super) fn prerequisite(&self) -> Prerequisite {
        match self {
            StateCommand::SaveSlot(_) | StateCommand::LoadSlot(_) => Prerequisite::Storage,
            StateCommand::Export => Prerequisite::Launch,
            _ => Prerequisite::None,
        }
    }
}

/// Returns the running program and its document, or else those of the editor.
pub(in crate::app) fn find_current_program(workspace: &Workspace) -> Option<(DocumentId, &Arc<Program>)> {
    match &workspace.emulator {
        Some(emulator) => Some((emulator.document_id, &emulator.program)),
        None => workspace.active_main_document().map(|document| (document.id, document.program())),
    }
}

pub(in crate::app) fn has_current_program(context: &ViewContext) -> bool {
    find_current_program(context.workspace).is_some()
}

impl App {
    pub(super) fn execute_state_command(&mut self, command: StateCommand) -> Result<()> {
        match command {
            StateCommand::SaveSlot(slot_index) => {
                let (slot_index, (_, store)) = (self.select_slot(slot_index), self.require_program_store()?);
                let task = self.require_emulator()?.spawn_query(move |debugger, _| {
                    store.write_slot(slot_index, &export::capture_state(debugger)?)?;
                    Ok(StateCommand::FinishSave(slot_index).into())
                });
                self.scheduler.add_task(TaskKind::Storage, task);
            }
            StateCommand::FinishSave(slot_index) => {
                self.panels.states.reload_slots();
                self.show_info(format!("Saved the state in slot {}", slot_index + 1));
            }
            StateCommand::LoadSlot(slot_index) => {
                let slot_index = self.select_slot(slot_index);
                self.load_slot(slot_index)?;
            }
            StateCommand::FinishLoad(run) => {
                let is_paused = !run.mode.is_interactive();
                self.execute(RunCommand::FinishLaunch { result: Ok(run), is_automatic: false });
                // A stop shows the current line and the status.
                if is_paused && let Some(emulator) = &mut self.workspace.emulator {
                    emulator.seek(emulator.snapshot.machine.cycle());
                }
            }
            StateCommand::OpenSlot(file, mode) => {
                let id = self.workspace.add_loaded_file(file);
                self.focus_document(id);
                self.show_info(
                    "The code or the model has changed since this state was saved, so it opens with its own source",
                );
                self.execute(RunCommand::launch(id, mode));
            }
            StateCommand::SelectNextSlot => {
                let slot_index = self.select_slot(Some((self.panels.states.selected_index + 1) % SLOT_COUNT));
                self.show_info(format!("Slot {} is selected", slot_index + 1));
            }
            StateCommand::Export => {
                let task = self.require_emulator()?.query(|debugger| {
                    Ok(ExportCommand::ChoosePath(Box::new(Export::Machine(Box::new(debugger.clone())))).into())
                });
                self.scheduler.add_task(TaskKind::Independent, task);
            }
        }
        Ok(())
    }

    fn select_slot(&mut self, slot_index: Option<usize>) -> usize {
        let selected_index = &mut self.panels.states.selected_index;
        *selected_index = slot_index.unwrap_or(*selected_index);
        *selected_index
    }

    fn require_program_store(&self) -> Result<(DocumentId, ProgramStore)> {
        let (id, program) = find_current_program(&self.workspace).context("no program is open")?;
        Ok((id, self.workspace.find_program_store(program).context("there is no home directory for the slots")?))
    }

    /// A paused program stays paused.
    fn load_slot(&mut self, slot_index: usize) -> Result<()> {
        let (id, store) = self.require_program_store()?;
        let is_paused = self.workspace.emulator.as_ref().is_some_and(|emulator| !emulator.snapshot.is_playing);
        let mode = if is_paused { LaunchMode::Paused } else { LaunchMode::SameSeed };
        let job = self.workspace.prepare_boot(id, mode.clone())?;
        self.scheduler.cancel_launch();
        self.spawn_task(TaskKind::Boot, move |_| {
            let path = store.find_slot_path(slot_index);
            ensure!(path.exists(), "slot {} is empty", slot_index + 1);
            let file = LoadedFile::read(&path, &ProgramOptions::default())?;
            Ok(match job.resume(file.program())? {
                Some(run) => StateCommand::FinishLoad(Box::new(run)),
                None => StateCommand::OpenSlot(file, mode),
            })
        });
        Ok(())
    }
}
