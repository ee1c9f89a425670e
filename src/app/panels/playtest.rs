//! The Playtest panel: the fuzzer's progress, its findings and the statements that it did not reach.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use egui::{RichText, Ui, vec2};

use super::{DockRegion, Panel, PanelSpec, timeline};
use crate::app::commands::{DebugCommand, RunCommand, ViewCommand};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::debug::playtest::{PlaytestOptions, PlaytestProgress, PlaytestReport, run_playtest};
use crate::host::TaskHandle;
use crate::project::Program;
use crate::workspace::{BuildRequest, DocumentId, LaunchMode, SourceRevisions, Workspace};

pub const SPEC: PanelSpec =
    PanelSpec::new("Playtest", "Playtest", Icon::Bot, DockRegion::BelowDocuments, |panels| &mut panels.playtest);

const DURATIONS_SECONDS: [u64; 3] = [10, 60, 600];

struct PlaytestRun {
    document_id: DocumentId,
    revisions: SourceRevisions,
    /// The tested program once there is a `result`. Until then, the document's previous build.
    program: Arc<Program>,
    start_time: Instant,
    duration: Duration,
    progress: Arc<PlaytestProgress>,
    task: TaskHandle<(PlaytestReport, Arc<Program>)>,
    result: Option<anyhow::Result<PlaytestReport>>,
    /// Whether the user cancelled the task before it had a `result`.
    is_stopped_early: bool,
}

#[derive(Default)]
pub struct PlaytestPanel {
    /// An index into [`DURATIONS_SECONDS`].
    duration_index: usize,
    run: Option<PlaytestRun>,
}

impl PlaytestPanel {
    /// Cancels the running playtest, if there is one.
    pub fn start(&mut self, source: BuildRequest, workspace: &Workspace) {
        let duration = Duration::from_secs(DURATIONS_SECONDS[self.duration_index]);
        let (task, completer) = workspace.tasks.create_task();
        let progress = Arc::new(PlaytestProgress { task: task.progress().clone(), ..PlaytestProgress::default() });
        let (task_source, task_progress, firmware) = (source.clone(), progress.clone(), workspace.firmware());
        workspace.tasks.execute(completer, move |_| {
            let program = task_source.build()?;
            let boot_options = firmware.create_boot_options(&program, 0)?;
            let options =
                PlaytestOptions { duration, boot_options, seed: fastrand::u64(..), ..PlaytestOptions::default() };
            Ok((run_playtest(&program, &options, &task_progress)?, program))
        });
        self.run = Some(PlaytestRun {
            document_id: source.document_id,
            revisions: source.revisions,
            program: source.last_program,
            start_time: Instant::now(),
            duration,
            progress,
            task,
            result: None,
            is_stopped_early: false,
        });
    }
}

impl PlaytestRun {
    fn poll(&mut self) {
        if self.result.is_none()
            && let Some(result) = self.task.poll()
        {
            self.is_stopped_early = self.task.progress().is_cancelled();
            self.result = Some(result.map(|(report, program)| {
                self.program = program;
                report
            }));
        }
    }

    fn format_play_time(&self, frames: u64) -> String {
        let minute_count = (frames as f64 / self.program.model().frames_per_second() / 60.0).round() as usize;
        format!("{} of play", widgets::format_count(minute_count, "minute"))
    }

    fn show_status(&self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        let text = match &self.result {
            Some(Ok(report)) => {
                let reached = report.location_count - report.unreached.len();
                format!(
                    "{}, {reached} of {} reached",
                    self.format_play_time(report.frame_count),
                    widgets::format_count(report.location_count, "statement")
                )
            }
            Some(Err(_)) => return,
            None => {
                ui.request_repaint_after_secs(0.1);
                if widgets::link(ui, Icon::Square, "Stop playtest").clicked() {
                    self.task.progress().cancel();
                }
                widgets::progress_bar(
                    ui,
                    vec2(90.0, 6.0),
                    self.start_time.elapsed().div_duration_f32(self.duration),
                    palette.accent,
                );
                let faults = widgets::format_count(self.progress.finding_count.load(Relaxed), "fault");
                format!("{}, {faults}", self.format_play_time(self.progress.frame_count.load(Relaxed)))
            }
        };
        ui.label(RichText::new(text).size(12.0).color(palette.dim));
    }

    fn show_report(&self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>, report: &PlaytestReport) {
        let (palette, id, finding_row_count) = (Palette::of(ui), self.document_id, report.findings.len().max(1));
        widgets::virtual_list(ui, finding_row_count + report.unreached.len(), |ui, index| {
            if let Some(finding) = report.findings.get(index) {
                let title = finding.fault.to_string();
                let row = widgets::list_row(ui, &title, false, |ui| {
                    ui.label(widgets::icon(Icon::Bug).color(palette.red));
                    ui.label(&title);
                    let time = timeline::format_time(finding.frame as f64 / self.program.model().frames_per_second());
                    ui.label(RichText::new(format!("at {time}. Click to replay it")).size(12.0).color(palette.faint));
                });
                if row.clicked() {
                    commands.push(RunCommand::launch(id, LaunchMode::Script(finding.script.clone())).into());
                }
            } else if index < finding_row_count && self.is_stopped_early {
                let message = "The playtest was stopped early, before it had found a fault.";
                widgets::list_row(ui, message, false, |ui| {
                    ui.label(widgets::icon(Icon::Square).color(palette.yellow));
                    ui.label(message);
                });
            } else if index < finding_row_count {
                widgets::list_row(ui, "No faults were found", false, |ui| {
                    ui.label(widgets::icon(Icon::CircleCheck).color(palette.green));
                    ui.label("No faults were found.");
                });
            } else {
                let location = report.unreached[index - finding_row_count];
                let span = self.program.find_source_span(location);
                let row = widgets::list_row(
                    ui,
                    &format!("Never reached {}", self.program.format_location(location)),
                    false,
                    |ui| {
                        ui.label(RichText::new("Never reached").size(12.0).color(palette.faint));
                        widgets::list_cell(
                            ui,
                            48.0,
                            widgets::code(self.program.format_location(location)).color(palette.yellow),
                        );
                        ui.label(
                            widgets::code(span.as_ref().map_or("", |span| self.program.source_text(span)))
                                .color(palette.dim),
                        );
                    },
                );
                if row.clicked()
                    && let Some(span) = span
                    && let Some((document, span)) =
                        self.revisions.find_source(&self.program, context.workspace.documents(), span)
                {
                    commands.push(ViewCommand::SelectSpan(document.id, span).into());
                }
            }
        });
    }
}

impl Panel for PlaytestPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        if let Some(run) = &mut self.run {
            run.poll();
        }
        widgets::toolbar(ui, "playtest", Edge::Top, |ui| {
            if widgets::link(ui, Icon::Bot, "Start playtest").clicked() {
                commands.push(DebugCommand::StartPlaytest.into());
            }
            let title = |index: usize| format!("{} seconds", DURATIONS_SECONDS[index]);
            widgets::dropdown(ui, "Duration", &title(self.duration_index), |ui| {
                for index in 0..DURATIONS_SECONDS.len() {
                    if widgets::choice_item(ui, index == self.duration_index, &title(index), "") {
                        self.duration_index = index;
                    }
                }
            });
            if let Some(run) = &self.run {
                run.show_status(ui);
            }
        });
        match self.run.as_ref().and_then(|run| Some((run, run.result.as_ref()?))) {
            Some((run, Ok(report))) => run.show_report(ui, context, commands, report),
            Some((_, Err(error))) => {
                widgets::placeholder(ui, Icon::CircleX, &widgets::capitalize(&format!("{error:#}")))
            }
            None => widgets::placeholder(
                ui,
                Icon::Bot,
                "The playtest plays your game with random input at full speed, to find errors, crashes and hangs.",
            ),
        }
    }
}
