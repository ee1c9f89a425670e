//! Debugging commands. Those that need an emulator start the active program if none is running. Steps also start it
//! if another one is.

use anyhow::Result;

use super::{EmulatorCommand, RunCommand};
use crate::app::panels::console::ConsoleLineKind;
use crate::app::{App, game_keys, panels};
use crate::debug::{Request, StepTarget};
use crate::ide;
use crate::workspace::LaunchMode;
use crate::workspace::emulator::{Motion, WriteTarget};

pub enum DebugCommand {
    /// If the active program is not running, the step only starts it, paused before its first statement.
    Step(StepTarget),
    AutoStep,
    RunToCaret,
    Send(Request),
    /// Sends a request that adds a watchpoint, and shows the Breakpoints panel.
    AddWatchpoint(Request),
    FinishRequest(Result<(), String>),
    RunConsoleLine(String),
    PrintConsoleOutput(Result<String, String>),
    WatchExpressionAtCaret,
    FindWritesAtCaret,
    StartPlaytest,
}

impl App {
    pub(super) fn execute_debug_command(&mut self, command: DebugCommand) -> Result<()> {
        match command {
            DebugCommand::Step(target) => {
                if target == StepTarget::Out || !self.launch_for_step() {
                    self.execute(EmulatorCommand::Move(Motion::Step(target)));
                }
            }
            DebugCommand::AutoStep => {
                self.launch_for_step();
                self.execute(EmulatorCommand::Move(Motion::AutoStep));
            }
            DebugCommand::RunToCaret => {
                self.launch_for_step();
                self.execute(EmulatorCommand::RunToCaret);
            }
            DebugCommand::Send(request) => self.execute_after_launch(EmulatorCommand::Send(request)),
            DebugCommand::AddWatchpoint(request) => {
                self.execute_after_launch(EmulatorCommand::Send(request));
                self.show_panel(&panels::breakpoints::SPEC);
            }
            DebugCommand::FinishRequest(Ok(())) => {}
            DebugCommand::FinishRequest(Err(message)) => self.show_warning(message),
            DebugCommand::RunConsoleLine(line) => match self.run_breakpoint_console_line(&line) {
                Some(result) => self.execute(DebugCommand::PrintConsoleOutput(result)),
                None => self.execute_after_launch(EmulatorCommand::RunConsoleLine(line)),
            },
            DebugCommand::PrintConsoleOutput(result) => {
                self.show_panel(&panels::console::SPEC);
                match result {
                    Ok(output) => self.panels.console.append(ConsoleLineKind::Output, &output),
                    Err(message) => self.panels.console.append(ConsoleLineKind::Error, &message),
                }
            }
            DebugCommand::WatchExpressionAtCaret => self.watch_expression_at_caret()?,
            DebugCommand::FindWritesAtCaret => {
                let document = self.require_active()?;
                match ide::find_symbol_name(document.as_analyzed_file(), document.buffer.selection().span().start) {
                    Some(name) => self.execute(EmulatorCommand::FindWrites(WriteTarget::Variable(name))),
                    None => self.show_warning("Put the cursor on a variable first."),
                }
            }
            DebugCommand::StartPlaytest => {
                self.show_panel(&panels::playtest::SPEC);
                let source = self.create_active_build_request()?;
                self.panels.playtest.start(source, &self.workspace);
            }
        }
        Ok(())
    }

    /// Launches the active program unless it is running, or the running game has the keyboard focus. Returns whether it
    /// did.
    fn launch_for_step(&mut self) -> bool {
        let running = self.workspace.emulator.as_ref().zip(self.workspace.active());
        let is_addressed =
            running.is_some_and(|(emulator, active)| emulator.runs(active) || self.has_focus(game_keys::focus_id()));
        !is_addressed && self.launch_paused()
    }

    /// Launches the active program, paused, unless a program is booting. Returns whether it did.
    fn launch_paused(&mut self) -> bool {
        if !self.scheduler.is_launch_pending()
            && let Some(id) = self.active_document_id()
        {
            self.execute(RunCommand::launch(id, LaunchMode::Paused));
            return true;
        }
        false
    }

    fn execute_after_launch(&mut self, command: EmulatorCommand) {
        if self.workspace.emulator.is_none() {
            self.launch_paused();
        }
        self.execute(command);
    }

    fn watch_expression_at_caret(&mut self) -> Result<()> {
        let document = self.require_active()?;
        let selection = document.buffer.selection();
        let span = if selection.is_empty() {
            ide::find_expression(document.as_analyzed_file(), selection.caret)
        } else {
            Some(selection.span())
        };
        match span.map(|span| document.buffer.text()[span].to_owned()) {
            Some(expression) => {
                self.panels.variables.add_watch(expression);
                self.show_panel(&panels::variables::SPEC);
            }
            None => self.show_warning("Select an expression first."),
        }
        Ok(())
    }
}
