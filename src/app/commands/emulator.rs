//! Commands for the running emulator. They wait for a pending launch, and do nothing if there is no emulator.

use std::ops::Range;

use anyhow::{Context, Result};

use super::{DebugCommand, ViewCommand};
use crate::app::scheduler::TaskKind;
use crate::app::{App, panels};
use crate::debug::{CodeLocation, Request, StepTarget};
use crate::machine::{Cycle, InputState};
use crate::workspace::emulator::{ArrowKeyMapping, EmulationSpeed, EmulatorHandle, HostInputId, Motion, WriteTarget};

pub enum EmulatorCommand {
    Pause,
    TogglePause,
    Move(Motion),
    RunToCaret,
    JumpToCaret,
    Seek(Cycle),
    Send(Request),
    RunConsoleLine(String),
    ToggleAddressBreakpoint(u16),
    FindWrites(WriteTarget),
    /// Selects the source of a code location in the editor.
    RevealSource(CodeLocation),
    SetProfileRange(Option<Range<Cycle>>),
    SetSpeed(EmulationSpeed),
    /// Moves by this many entries in [`EmulationSpeed::ALL`].
    StepSpeed(isize),
    SetArrowMapping(ArrowKeyMapping),
    SwapJoystickPorts,
    PressInput(HostInputId, InputState),
    ReleaseInput(HostInputId),
    CancelInput(HostInputId),
    ToggleLatchedInput(InputState),
}

impl App {
    pub(super) fn execute_emulator_command(&mut self, command: EmulatorCommand) -> Result<()> {
        let Some(emulator) = &mut self.workspace.emulator else {
            match command {
                EmulatorCommand::Send(_) => self.show_warning("There is no program to debug."),
                EmulatorCommand::RunConsoleLine(_) => {
                    self.execute(DebugCommand::PrintConsoleOutput(Err("there is no program to debug".to_owned())));
                }
                _ => {}
            }
            return Ok(());
        };
        match command {
            EmulatorCommand::TogglePause if !emulator.snapshot.is_playing && emulator.progress_percent().is_none() => {
                emulator.play();
                self.focus_game();
            }
            EmulatorCommand::Pause | EmulatorCommand::TogglePause => emulator.pause(),
            EmulatorCommand::Move(motion) => emulator.start_motion(motion),
            EmulatorCommand::RunToCaret => {
                if let Some(location) = self.find_caret_location_or_warn() {
                    self.execute(EmulatorCommand::Move(Motion::Step(StepTarget::Location(location))));
                    self.focus_game();
                }
            }
            EmulatorCommand::JumpToCaret => {
                if let Some(location) = self.find_caret_location_or_warn() {
                    self.execute(EmulatorCommand::Send(Request::Jump(location)));
                }
            }
            EmulatorCommand::Seek(cycle) => emulator.seek(cycle),
            EmulatorCommand::Send(request) => {
                let task = emulator.send_request(request, |result| {
                    DebugCommand::FinishRequest(result.map(drop).map_err(|error| error.to_string())).into()
                });
                self.scheduler.add_task(TaskKind::Independent, task);
            }
            EmulatorCommand::RunConsoleLine(line) => {
                let task = emulator.run_console_line(line, |result| {
                    DebugCommand::PrintConsoleOutput(result.map_err(|error| error.to_string())).into()
                });
                self.scheduler.add_task(TaskKind::Independent, task);
            }
            EmulatorCommand::ToggleAddressBreakpoint(address) => self.workspace.toggle_address_breakpoint(address),
            EmulatorCommand::FindWrites(target) => {
                self.panels.write_history.start_search(emulator, target);
                self.show_panel(&panels::write_history::SPEC);
            }
            EmulatorCommand::RevealSource(location) => {
                if let Some((document, span)) = self.workspace.find_location_source(location) {
                    self.execute(ViewCommand::SelectSpan(document.id, span));
                }
            }
            EmulatorCommand::SetProfileRange(range) => emulator.profile_range = range,
            EmulatorCommand::SetSpeed(speed) => emulator.set_speed(speed),
            EmulatorCommand::StepSpeed(offset) => emulator.set_speed(emulator.speed().step_by(offset)),
            EmulatorCommand::SetArrowMapping(mapping) => {
                self.workspace.set_arrow_mapping(mapping);
                self.focus_game();
            }
            EmulatorCommand::SwapJoystickPorts => self.workspace.swap_joystick_ports(),
            EmulatorCommand::PressInput(host_input, input) => emulator.press_input(host_input, input),
            EmulatorCommand::ReleaseInput(host_input) => emulator.release_input(host_input),
            EmulatorCommand::CancelInput(host_input) => emulator.cancel_input(host_input),
            EmulatorCommand::ToggleLatchedInput(input) => emulator.toggle_latched_input(input),
        }
        Ok(())
    }

    pub(super) fn require_emulator(&self) -> Result<&EmulatorHandle> {
        self.workspace.emulator.as_ref().context("no program is running")
    }

    fn find_caret_location_or_warn(&mut self) -> Option<CodeLocation> {
        let location =
            self.workspace.emulator.as_ref().zip(self.workspace.active()).and_then(|(emulator, document)| {
                emulator.find_code_locations(document, &document.find_statement_at_caret()?).first().copied()
            });
        if location.is_none() {
            self.show_warning("The cursor is not in a statement of the running program.");
        }
        location
    }
}
