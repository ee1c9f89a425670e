//! Starting and stopping the emulator, and choosing its firmware.

use std::path::PathBuf;

use anyhow::Result;
use egui::ViewportCommand;

use super::FileDialogCommand;
use crate::app::panels::console::ConsoleLineKind;
use crate::app::scheduler::TaskKind;
use crate::app::{App, game_keys, panels};
use crate::project::{Program, Sample};
use crate::workspace::{DocumentId, LaunchMode, LiveEditMode, PreparedRun};

pub enum RunCommand {
    RunActive,
    /// Launches the document of the running program again.
    Restart(LaunchMode),
    /// Restarts the program of this document if it is running and the preferences ask for that.
    RestartAfterChange(DocumentId),
    /// An automatic launch does not change the layout or the keyboard focus.
    Launch {
        id: DocumentId,
        mode: LaunchMode,
        is_automatic: bool,
    },
    FinishLaunch {
        result: Result<Box<PreparedRun>>,
        is_automatic: bool,
    },
    PlaySample(Sample),
    /// Opens a program as an untitled document with this name, and plays it.
    OpenAndPlay(String, Box<Program>),
    LiveEdit(LiveEditMode),
    FinishLiveEdit(Box<PreparedRun>),
    Stop,
    FocusGame,
    SwitchFocus,
    ToggleFullScreen,
    LeaveFullScreen,
    ToggleBuiltinFirmware,
    /// Selects the built-in firmware or Commodore's ROMs, and restarts.
    SwitchFirmware {
        uses_builtin: bool,
    },
    FinishFirmwareCheck {
        is_available: bool,
        should_restart: bool,
    },
    CheckRomDirectory(PathBuf),
    UseRomDirectory {
        /// The directory, if it has the ROMs of a model with a choice of firmware.
        firmware_directory: Option<PathBuf>,
        /// The models without built-in ROMs whose ROMs it has.
        models: Vec<crate::common::Model>,
    },
}

impl RunCommand {
    pub fn launch(id: DocumentId, mode: LaunchMode) -> RunCommand {
        RunCommand::Launch { id, mode, is_automatic: false }
    }
}

impl App {
    pub(super) fn execute_run_command(&mut self, command: RunCommand) -> Result<()> {
        let running_id = self.workspace.emulator.as_ref().map(|emulator| emulator.document_id);
        match command {
            RunCommand::RunActive => self.execute(RunCommand::launch(self.require_active()?.id, LaunchMode::NewSeed)),
            RunCommand::Restart(mode) => {
                if let Some(id) = running_id {
                    self.execute(RunCommand::launch(id, mode));
                }
            }
            RunCommand::RestartAfterChange(id) => {
                if self.workspace.preferences.rerun_on_change
                    && let Some((emulator, document)) =
                        self.workspace.emulator.as_ref().zip(self.workspace.document(id))
                    && emulator.runs(document)
                {
                    let id = emulator.document_id;
                    self.execute(RunCommand::Launch { id, mode: LaunchMode::NewSeed, is_automatic: true });
                }
            }
            RunCommand::Launch { id, mode, is_automatic } => self.start_launch(id, mode, is_automatic)?,
            RunCommand::FinishLaunch { result, is_automatic: true } => self.workspace.start_emulator(*result?)?,
            RunCommand::FinishLaunch { result: Ok(run), .. } => {
                let is_playing = run.mode.is_interactive();
                for warning in &run.warnings {
                    self.show_warning(warning.clone());
                }
                self.workspace.start_emulator(*run)?;
                self.show_panel(&panels::game::SPEC);
                if is_playing {
                    self.focus_game();
                }
            }
            RunCommand::FinishLaunch { result: Err(error), .. } => {
                self.show_warning(format!("{error:#}"));
                self.show_panel(&panels::problems::SPEC);
                if self.focus_to_restore.is_none() {
                    self.focus_active_document_if_unfocused();
                }
            }
            RunCommand::PlaySample(sample) => self.spawn_task(TaskKind::Open, move |_| {
                Ok(RunCommand::OpenAndPlay(sample.name.to_owned(), Box::new(sample.build_program()?)))
            }),
            RunCommand::OpenAndPlay(name, program) => {
                let id = self.workspace.open_generated_program(name, *program);
                self.focus_document(id);
                self.execute(RunCommand::launch(id, LaunchMode::NewSeed));
            }
            RunCommand::LiveEdit(mode) => {
                let job = self.workspace.prepare_live_edit(mode)?;
                let task = self
                    .require_emulator()?
                    .spawn_query(|debugger, _| Ok(RunCommand::FinishLiveEdit(Box::new(job.run(debugger)?)).into()));
                self.scheduler.cancel_launch();
                self.scheduler.add_task(TaskKind::LiveEdit, task);
            }
            RunCommand::FinishLiveEdit(mut run) => {
                if let Some(divergence) = run.divergence.take() {
                    self.show_info(format!("Edit applied, but {}", divergence.message));
                }
                self.workspace.start_emulator(*run)?;
                self.focus_game();
            }
            RunCommand::Stop => {
                self.stop_emulator();
                self.leave_full_screen();
                self.focus_active_document();
            }
            RunCommand::SwitchFocus if self.has_focus(game_keys::focus_id()) => self.focus_active_document(),
            RunCommand::FocusGame | RunCommand::SwitchFocus => self.focus_game(),
            RunCommand::ToggleFullScreen => {
                if self.egui_context.input(|input| input.viewport().fullscreen == Some(true)) {
                    self.leave_full_screen();
                } else {
                    self.is_game_only = true;
                    self.egui_context.send_viewport_cmd(ViewportCommand::Fullscreen(true));
                }
                self.focus_game();
            }
            RunCommand::LeaveFullScreen => self.leave_full_screen(),
            RunCommand::ToggleBuiltinFirmware => {
                self.set_firmware(!self.workspace.preferences.uses_builtin_firmware, false)
            }
            RunCommand::SwitchFirmware { uses_builtin } => self.set_firmware(uses_builtin, true),
            RunCommand::FinishFirmwareCheck { is_available: false, .. } => {
                self.execute(FileDialogCommand::ChooseRomDirectory)
            }
            RunCommand::FinishFirmwareCheck { should_restart, .. } => {
                if should_restart {
                    self.execute(RunCommand::Restart(LaunchMode::SameSeed));
                }
            }
            RunCommand::CheckRomDirectory(directory) => {
                let store = self.workspace.rom_store().map(PathBuf::from);
                self.spawn_task(TaskKind::Open, move |_| {
                    let models = crate::host::load_rom_directory(&directory);
                    if let Some(store) = store {
                        crate::host::store_required_roms(&models, &store)?;
                    }
                    let firmware_directory = match crate::host::read_rom_directory(&directory) {
                        Ok(_) => Some(directory),
                        Err(_) if !models.is_empty() => None,
                        Err(error) => anyhow::bail!("{error}. Nor does it have the ROMs of any other model"),
                    };
                    Ok(RunCommand::UseRomDirectory { firmware_directory, models })
                })
            }
            RunCommand::UseRomDirectory { firmware_directory, models } => {
                if let Some(directory) = firmware_directory {
                    self.workspace.set_rom_directory(&directory);
                    self.show_info("The C64 now uses these ROMs");
                }
                if !models.is_empty() {
                    let names: Vec<&str> = models.iter().map(|model| model.spec().short_name).collect();
                    self.show_info(format!("Stored the ROMs for: {}", names.join(", ")));
                }
                self.execute(RunCommand::Restart(LaunchMode::SameSeed));
            }
        }
        Ok(())
    }

    fn start_launch(&mut self, id: DocumentId, mode: LaunchMode, is_automatic: bool) -> Result<()> {
        // Keys that are meant for the game must not reach the editor during the boot.
        if mode.is_interactive() && !is_automatic && !self.has_focus(game_keys::focus_id()) {
            self.cancel_editor_focus_requests();
            self.save_focus();
            self.egui_context.memory_mut(|memory| memory.stop_text_input());
        }
        let job = self.workspace.prepare_boot(id, mode)?;
        self.scheduler.cancel_launch();
        self.spawn_task(TaskKind::Boot, move |_| {
            Ok(RunCommand::FinishLaunch { result: job.run().map(Box::new), is_automatic })
        });
        Ok(())
    }

    fn focus_active_document_if_unfocused(&mut self) {
        if self.egui_context.memory(|memory| memory.focused().is_none()) {
            self.focus_active_document();
        }
    }

    pub(super) fn stop_emulator(&mut self) {
        self.scheduler.cancel_launch();
        self.workspace.emulator = None;
    }

    fn set_firmware(&mut self, uses_builtin: bool, should_restart: bool) {
        self.workspace.set_builtin_firmware(uses_builtin);
        let firmware = self.workspace.firmware();
        self.spawn_task(TaskKind::Open, move |_| {
            Ok(RunCommand::FinishFirmwareCheck { is_available: firmware.is_available(), should_restart })
        });
    }

    fn cancel_editor_focus_requests(&mut self) {
        for editor in self.editors.values_mut() {
            editor.should_focus = false;
        }
    }

    pub(in crate::app) fn focus_game(&mut self) {
        self.cancel_editor_focus_requests();
        self.show_panel(&panels::game::SPEC);
        self.panels.game.should_focus = true;
    }

    fn leave_full_screen(&mut self) {
        if std::mem::take(&mut self.is_game_only) {
            self.egui_context.send_viewport_cmd(ViewportCommand::Fullscreen(false));
        }
    }

    /// Fetches the latest snapshot, and scrolls the editor to a new stop. An error also moves the caret, but not the
    /// keyboard focus, because the player may still be pressing keys.
    pub(in crate::app) fn poll_emulator(&mut self) {
        let is_code_block_visible = self.is_panel_visible(&panels::code_block::SPEC);
        let is_profile_visible = self.is_panel_visible(&panels::profile::SPEC);
        let Some(emulator) = &mut self.workspace.emulator else { return };
        let has_stopped = emulator.poll_snapshot();
        emulator.update_profile(is_profile_visible);
        let log_lines = emulator.take_log_lines();
        self.panels.console.append(ConsoleLineKind::Output, &log_lines.join("\n"));
        let has_failed = emulator.snapshot.stop_status.as_ref().is_some_and(|status| status.is_error);
        // The statement that called the machine code must not replace the listing of that code.
        let is_in_code_block = is_code_block_visible && self.panels.code_block.reveal_stop(emulator, has_stopped);
        if has_stopped
            && !is_in_code_block
            && let Some(location) = emulator.snapshot.location
            && let Some((document, span)) = self.workspace.find_location_source(location)
        {
            let id = document.id;
            if has_failed {
                if !self.is_panel_visible(&panels::console::SPEC) {
                    self.show_panel(&panels::explain::SPEC);
                }
                self.leave_full_screen();
                if let Some(document) = self.workspace.document_mut(id) {
                    document.buffer.select(span.start..span.start);
                }
            }
            self.scroll_editor(id, span.start);
        }
    }
}
