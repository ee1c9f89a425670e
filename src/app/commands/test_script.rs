//! Recording a game as a test, and running a program's tests.

use anyhow::{Context, Result};

use super::state::find_current_program;
use super::{RunCommand, format_file_name};
use crate::app::scheduler::{Prerequisite, TaskKind};
use crate::app::{App, panels};
use crate::debug::{DebugError, Debugger, Expectation, TaskProgress, try_on_every_model};
use crate::workspace::emulator::EmulatorSnapshot;
use crate::workspace::{LaunchMode, run_test_scripts, write_test_script};

pub enum TestCommand {
    /// Restarts the program. Every run is recorded, so expectations can be added to any.
    Record,
    /// Expects the current value of this expression.
    ExpectValue(String),
    ExpectScreenText(String),
    AddExpectation {
        run_id: u64,
        expectation: Expectation,
    },
    Save {
        name: String,
        expectations: Vec<Expectation>,
    },
    FinishSave {
        file_name: String,
        is_timing_independent: bool,
    },
    RunAll,
    /// Plays the game that is running, or else no input, on every model of the program's family.
    TryModels,
}

impl TestCommand {
    /// The variable `name` is one of [`EmulatorSnapshot::variables`].
    pub fn expect_variable(snapshot: &EmulatorSnapshot, name: &str) -> TestCommand {
        TestCommand::ExpectValue(snapshot.format_element_target(name, 0).unwrap_or_else(|| name.to_owned()))
    }

    pub(super) fn prerequisite(&self) -> Prerequisite {
        if matches!(self, TestCommand::RunAll | TestCommand::TryModels) {
            Prerequisite::Files
        } else {
            Prerequisite::None
        }
    }
}

impl App {
    pub(super) fn execute_test_command(&mut self, command: TestCommand) -> Result<()> {
        match command {
            TestCommand::Record => {
                self.show_panel(&panels::test_scripts::SPEC);
                self.execute(RunCommand::launch(self.require_active()?.id, LaunchMode::NewSeed));
            }
            TestCommand::ExpectValue(operand) => {
                self.add_expectation(move |debugger| debugger.expect_value(&operand))?
            }
            TestCommand::ExpectScreenText(text) => {
                self.add_expectation(move |debugger| debugger.expect_screen_text(&text))?;
            }
            TestCommand::AddExpectation { run_id, expectation } => {
                self.panels.tests.add_expectation(run_id, expectation);
                self.show_panel(&panels::test_scripts::SPEC);
            }
            TestCommand::Save { name, expectations } => {
                let task = self.require_emulator()?.spawn_query(move |debugger, progress| {
                    let test = debugger.record_test(&expectations, progress)?;
                    anyhow::ensure!(!progress.is_cancelled(), "saving the test was cancelled");
                    let file_name = format_file_name(&write_test_script(debugger.program(), &name, &test.script)?);
                    Ok(TestCommand::FinishSave { file_name, is_timing_independent: test.is_timing_independent })
                });
                self.panels.tests.track_save(task);
            }
            TestCommand::FinishSave { file_name, is_timing_independent } => {
                self.show_info(match is_timing_independent {
                    true => format!("Wrote {file_name}"),
                    false => format!("Wrote {file_name}. It uses fixed times, so a change of speed can make it fail"),
                });
                self.execute(TestCommand::RunAll);
            }
            TestCommand::RunAll => {
                let id = self.active_document_id().or(find_current_program(&self.workspace).map(|(id, _)| id));
                let id = id.context("no program is open")?;
                let (source, firmware) = (self.workspace.create_build_request(id)?, self.workspace.firmware());
                let task = self.workspace.tasks.spawn(move |progress| {
                    let program = source.build()?;
                    run_test_scripts(&program, &firmware.create_boot_options(&program, 0)?, progress)
                });
                self.panels.tests.track_run(id, task);
                self.show_panel(&panels::test_scripts::SPEC);
            }
            TestCommand::TryModels => {
                let id = self.require_active()?.id;
                let (source, firmware) = (self.workspace.create_build_request(id)?, self.workspace.firmware());
                let project_id = source.revisions.project_id;
                let run_trials = move |script: Option<&str>, progress: &TaskProgress| {
                    let program = source.build()?;
                    Ok(try_on_every_model(&program, &firmware.create_boot_options(&program, 0)?, script, progress)?)
                };
                let task = match self.workspace.emulator.as_ref().filter(|emulator| emulator.document_id == project_id)
                {
                    Some(emulator) => emulator.spawn_query(move |debugger, progress| {
                        let history = debugger.history();
                        let script = (history.frame() > 0).then(|| history.export_script()).transpose()?;
                        run_trials(script.as_deref(), progress)
                    }),
                    None => self.workspace.tasks.spawn(move |progress| run_trials(None, progress)),
                };
                self.panels.tests.track_trials(task);
                self.show_panel(&panels::test_scripts::SPEC);
            }
        }
        Ok(())
    }

    fn add_expectation(
        &mut self,
        create: impl FnOnce(&Debugger) -> Result<Expectation, DebugError> + Send + 'static,
    ) -> Result<()> {
        let emulator = self.require_emulator()?;
        let run_id = emulator.run_id;
        let task = emulator
            .query(move |debugger| Ok(TestCommand::AddExpectation { run_id, expectation: create(debugger)? }.into()));
        self.scheduler.add_task(TaskKind::Independent, task);
        Ok(())
    }
}
