//! The Tests panel: the results of a program's scripts, and the expectations of the game that is being recorded.

use egui::{RichText, Ui};

use super::{DockRegion, Panel, PanelSpec, timeline};
use crate::app::actions::debug;
use crate::app::commands::{RunCommand, TestCommand};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::basic::interpreter::BasicValue;
use crate::debug::{Expectation, ModelTrial};
use crate::host::TaskHandle;
use crate::workspace::emulator::EmulatorSnapshot;
use crate::workspace::{DocumentId, LaunchMode, TestFailure, TestResult};

pub const SPEC: PanelSpec =
    PanelSpec::new("Tests", "Tests", Icon::FlaskConical, DockRegion::BelowDocuments, |panels| &mut panels.tests);

/// The Variables panel offers the rest.
const MAX_OFFERED_VARIABLE_COUNT: usize = 60;

#[derive(Default)]
pub struct TestsPanel {
    /// The run of the emulator that `expectations` belong to.
    run_id: u64,
    expectations: Vec<Expectation>,
    test_name: String,
    save_task: Option<TaskHandle<TestCommand>>,
    save_error: Option<String>,
    /// The document whose tests are running or have run.
    document_id: Option<DocumentId>,
    run_task: Option<TaskHandle<Vec<TestResult>>>,
    results: Option<anyhow::Result<Vec<TestResult>>>,
    trial_task: Option<TaskHandle<Vec<ModelTrial>>>,
    trials: Option<anyhow::Result<Vec<ModelTrial>>>,
}

impl TestsPanel {
    pub fn add_expectation(&mut self, run_id: u64, expectation: Expectation) {
        if std::mem::replace(&mut self.run_id, run_id) != run_id {
            self.expectations.clear();
        }
        if !self.expectations.contains(&expectation) {
            self.expectations.push(expectation);
            self.expectations.sort_by_key(|expectation| expectation.cycle);
        }
    }

    pub fn track_save(&mut self, task: TaskHandle<TestCommand>) {
        self.save_task = Some(task);
        self.save_error = None;
    }

    /// Cancels the running tests, if there are any.
    pub fn track_run(&mut self, document_id: DocumentId, task: TaskHandle<Vec<TestResult>>) {
        self.document_id = Some(document_id);
        self.run_task = Some(task);
        (self.results, self.trials) = (None, None);
    }

    pub fn track_trials(&mut self, task: TaskHandle<Vec<ModelTrial>>) {
        self.trial_task = Some(task);
        (self.results, self.trials) = (None, None);
    }

    fn poll_tasks(&mut self, commands: &mut Vec<AppCommand>) {
        if let Some(result) = self.trial_task.as_ref().and_then(TaskHandle::poll) {
            self.trial_task = None;
            self.trials = Some(result);
        }
        if let Some(result) = self.run_task.as_ref().and_then(TaskHandle::poll) {
            self.run_task = None;
            self.results = Some(result);
        }
        if let Some(result) = self.save_task.as_ref().and_then(TaskHandle::poll) {
            self.save_task = None;
            match result {
                Ok(command) => {
                    self.expectations.clear();
                    self.test_name.clear();
                    commands.push(command.into());
                }
                Err(error) => self.save_error = Some(format!("{error:#}")),
            }
        }
    }

    /// Whether `expectations` has any for the current run.
    fn has_expectations(&self, context: &ViewContext) -> bool {
        !self.expectations.is_empty() && context.emulator().is_some_and(|emulator| emulator.run_id == self.run_id)
    }

    fn show_toolbar(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        debug::RUN_TESTS.show_widget(ui, context, commands, |ui| widgets::link(ui, Icon::Play, "Run tests"));
        debug::RECORD_TEST.show_widget(ui, context, commands, |ui| widgets::link(ui, Icon::Circle, "Record"));
        debug::TRY_MODELS.show_widget(ui, context, commands, |ui| widgets::link(ui, Icon::Microchip, "Every model"));
        if self.run_task.is_some() || self.save_task.is_some() || self.trial_task.is_some() {
            ui.weak(if self.save_task.is_some() { "Checking the recording…" } else { "Running…" });
            if widgets::link(ui, Icon::Square, "Cancel").clicked() {
                (self.run_task, self.save_task, self.trial_task) = (None, None, None);
            }
        } else if self.has_expectations(context) {
            let field = widgets::text_field(ui, &mut self.test_name, "Test name", 140.0);
            if widgets::link(ui, Icon::Save, "Save the test").clicked() || widgets::was_submitted(&field) {
                let (name, expectations) = (self.test_name.clone(), self.expectations.clone());
                commands.push(TestCommand::Save { name, expectations }.into());
            }
            ui.weak(widgets::format_count(self.expectations.len(), "expectation"));
        } else if let Some(Ok(results)) = &self.results {
            let passed_count = results.iter().filter(|result| result.failure.is_none()).count();
            ui.weak(format!("{passed_count} of {} passed", widgets::format_count(results.len(), "test")));
        }
    }

    fn show_results(&self, ui: &mut Ui, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        let (results, id) = match (&self.results, self.document_id) {
            (Some(Ok(results)), _) if results.is_empty() => {
                ui.weak("The tests of NAME.bas are the files NAME.play and NAME.TEST.play beside it.");
                return;
            }
            (Some(Ok(results)), Some(id)) => (results, id),
            (Some(Err(error)), _) => {
                ui.colored_label(palette.red, widgets::capitalize(&format!("{error:#}")));
                return;
            }
            _ => return,
        };
        for TestResult { file_name, script, failure } in results {
            let (icon, colour, title) = match failure {
                None => (Icon::CircleCheck, palette.green, format!("{file_name} passed")),
                Some(TestFailure { row: Some(row), .. }) => {
                    (Icon::CircleX, palette.red, format!("{file_name} failed at row {row}"))
                }
                Some(_) => (Icon::CircleX, palette.red, format!("{file_name} failed")),
            };
            let response = widgets::list_row(ui, &title, false, |ui| {
                ui.label(widgets::icon(icon).color(colour));
                ui.label(&title);
                let row_text = failure.as_ref().and_then(|failure| script.lines().nth(failure.row? - 1));
                ui.label(widgets::code(row_text.unwrap_or_default()).color(palette.dim));
            });
            if response.on_hover_text("Click to replay it, up to any failure").clicked() {
                commands.push(RunCommand::launch(id, LaunchMode::Script(script.clone())).into());
            }
            if let Some(failure) = failure {
                ui.label(widgets::layout_message(ui, &failure.message));
            }
        }
    }

    fn show_expectations(&mut self, ui: &mut Ui, snapshot: &EmulatorSnapshot) {
        let palette = Palette::of(ui);
        self.expectations.retain(|Expectation { cycle, line }| {
            let mut is_kept = true;
            widgets::list_row(ui, line, false, |ui| {
                is_kept = !widgets::link(ui, Icon::X, "").accessible_name("Remove the expectation").clicked();
                let time = timeline::format_time(snapshot.compute_elapsed_seconds(*cycle));
                widgets::list_cell(ui, 56.0, RichText::new(time).size(12.0).color(palette.faint));
                ui.label(widgets::code(line));
            });
            is_kept
        });
    }
}

fn show_trial(ui: &mut Ui, trial: &ModelTrial) {
    let palette = Palette::of(ui);
    let (icon, colour) = match trial {
        ModelTrial { skip_reason: Some(_), .. } => (Icon::CircleMinus, palette.dim),
        _ if trial.problems.is_empty() => (Icon::CircleCheck, palette.green),
        _ => (Icon::CircleX, palette.red),
    };
    ui.horizontal_wrapped(|ui| {
        ui.label(widgets::icon(icon).color(colour));
        ui.label(trial.to_string());
    });
    for problem in &trial.problems {
        ui.label(widgets::layout_message(ui, problem));
    }
}

/// Shows a button for each phrase on the screen and each variable.
fn show_candidates(ui: &mut Ui, snapshot: &EmulatorSnapshot, commands: &mut Vec<AppCommand>) {
    if snapshot.is_playing && snapshot.stop_status.is_none() && !snapshot.is_waiting_for_key {
        ui.weak("Play, pause with F6, and then click a text or a variable here to expect it.");
        return;
    }
    ui.weak("Click what the test should expect at this point:");
    ui.horizontal_wrapped(|ui| {
        let mut show_button = |label: String, command: TestCommand| {
            let button = egui::Button::new(widgets::code(widgets::truncate(&label, 44))).small();
            if ui.add(button.wrap_mode(egui::TextWrapMode::Extend)).accessible_name(format!("Expect {label}")).clicked()
            {
                commands.push(command.into());
            }
        };
        for phrase in snapshot.list_screen_phrases() {
            show_button(format!("\"{phrase}\""), TestCommand::ExpectScreenText(phrase));
        }
        let scalars = snapshot.variables.iter().filter(|(_, value)| !matches!(value, BasicValue::Array(_)));
        for (name, value) in scalars.take(MAX_OFFERED_VARIABLE_COUNT) {
            let command = TestCommand::expect_variable(snapshot, name);
            show_button(format!("{name}={}", snapshot.format_value(value)), command);
        }
    });
}

impl Panel for TestsPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        self.poll_tasks(commands);
        widgets::toolbar(ui, "tests", Edge::Top, |ui| self.show_toolbar(ui, context, commands));
        if self.results.is_none() && self.trials.is_none() && context.emulator().is_none() {
            let text = "Record a game and say what to expect in it, or run the program's scripts.";
            return widgets::placeholder(ui, Icon::ListChecks, text);
        }
        widgets::scroll_area(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            if let Some(error) = self.save_error.as_ref().filter(|_| self.has_expectations(context)) {
                ui.colored_label(Palette::of(ui).red, widgets::capitalize(error));
            }
            self.show_results(ui, commands);
            match &self.trials {
                Some(Ok(trials)) => trials.iter().for_each(|trial| show_trial(ui, trial)),
                Some(Err(error)) => {
                    drop(ui.colored_label(Palette::of(ui).red, widgets::capitalize(&format!("{error:#}"))))
                }
                None => {}
            }
            if let Some(emulator) = context.emulator() {
                show_candidates(ui, &emulator.snapshot, commands);
                if self.has_expectations(context) {
                    self.show_expectations(ui, &emulator.snapshot);
                }
            }
        });
    }
}
