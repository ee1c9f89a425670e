//! The Profile panel: time and hits per statement. While it is visible, the editor shows a heat map.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{RichText, Ui, vec2};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::{EditCommand, EmulatorCommand};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::basic::interpreter::StatementLocation;
use crate::debug::{MainLoop, Profile, ProfileRow, SpeedUp, find_speed_ups};
use crate::host::TaskHandle;
use crate::project::Program;
use crate::workspace::Document;

pub const SPEC: PanelSpec =
    PanelSpec::new("Profile", "Profile", Icon::Flame, DockRegion::BelowDocuments, |panels| &mut panels.profile)
        .open_by_default();

const SORT_ORDERS: [&str; 4] = ["Time", "Hits", "Cycles each", "Location"];

#[derive(Default)]
pub struct ProfilePanel {
    sort_order_index: usize,
    loop_rate: Option<LoopRate>,
    loop_rate_before_edit: Option<f64>,
    speed_up_search: Option<SpeedUpSearch>,
}

struct LoopRate {
    program: Arc<Program>,
    /// The statements that ran in the loop.
    statements: BTreeSet<StatementLocation>,
    iterations_per_second: f64,
}

/// Dropping it cancels the search.
struct SpeedUpSearch {
    program: Arc<Program>,
    task: TaskHandle<Vec<SpeedUp>>,
    result: Option<anyhow::Result<Vec<SpeedUp>>>,
}

impl LoopRate {
    /// Whether `edited` lacks the code of a statement of the loop, or has new code in `main_loop`.
    fn is_changed_in(&self, edited: &Program, main_loop: &MainLoop) -> bool {
        let has_code_of = |program: &Program, other: &Program, statements: &BTreeSet<StatementLocation>| {
            let (basic, other) = (program.basic(), other.basic());
            let codes: BTreeSet<_> =
                basic.iter_statements().map(|(_, statement)| basic.find_code(&statement.range)).collect();
            statements
                .iter()
                .filter_map(|&location| other.find_statement(location))
                .all(|statement| codes.contains(&other.find_code(&statement.range)))
        };
        !has_code_of(edited, &self.program, &self.statements)
            || !has_code_of(&self.program, edited, &main_loop.statements)
    }
}

impl SpeedUpSearch {
    fn show(&mut self, ui: &mut Ui, document: Option<&Document>, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        self.result = self.result.take().or_else(|| self.task.poll());
        widgets::card(ui, palette.accent, |ui| match &self.result {
            None => _ = ui.weak("Replaying your game with each possible edit…"),
            Some(Err(error)) => _ = ui.colored_label(palette.red, widgets::capitalize(&format!("{error:#}"))),
            Some(Ok(speed_ups)) if speed_ups.is_empty() => {
                ui.weak("No known edit makes the loop faster. Move work out of the slowest statements below.");
            }
            Some(Ok(speed_ups)) => {
                let document = document.filter(|document| document.buffer.text() == self.program.text());
                for SpeedUp { title, edits, gain } in speed_ups {
                    ui.horizontal_wrapped(|ui| {
                        ui.label(widgets::code(format!("{:>+4.0}%", gain * 100.0)).color(palette.green));
                        ui.label(title);
                        if let Some(document) = document
                            && widgets::link(ui, Icon::Wand, "Apply").clicked()
                        {
                            let (id, revision) = (document.id, document.buffer.revision());
                            commands.push(EditCommand::Apply { id, revision, edits: edits.clone() }.into());
                        }
                    });
                }
            }
        });
    }
}

fn compute_cycles_per_hit(row: &ProfileRow) -> u64 {
    row.cycles.checked_div(row.hits).unwrap_or_default()
}

impl ProfilePanel {
    fn format_summary(&mut self, profile: &Profile, program: &Arc<Program>) -> String {
        let line_count = program.model().spec().timing.line_count;
        let Some(main_loop) = &profile.main_loop else {
            return profile
                .raster_lines
                .map(|lines| format!("{lines:.1} of {line_count} raster lines"))
                .unwrap_or_default();
        };
        let rate = main_loop.iterations_per_second;
        if !main_loop.is_game_loop {
            return format!("Busiest loop: {rate:.1} iterations per second");
        }
        let current = LoopRate {
            program: program.clone(),
            statements: main_loop.statements.clone(),
            iterations_per_second: rate,
        };
        if let Some(last) = self.loop_rate.replace(current)
            && last.program.text() != program.text()
        {
            let is_comparable = last.program.path() == program.path() && last.is_changed_in(program, main_loop);
            self.loop_rate_before_edit = is_comparable.then_some(last.iterations_per_second);
        }
        let change =
            self.loop_rate_before_edit.map(|before| format!(", {:+.0}% since the edit", (rate / before - 1.0) * 100.0));
        format!("Main loop: {rate:.1} iterations per second{}", change.unwrap_or_default())
    }
}

impl Panel for ProfilePanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        let Some(emulator) = context.emulator() else {
            return widgets::placeholder(ui, Icon::Flame, "Run a program to see where its time goes.");
        };
        let Some(profile) = emulator.profile.clone() else { return };
        widgets::toolbar(ui, "profile", Edge::Top, |ui| {
            widgets::dropdown(ui, "Sort by", SORT_ORDERS[self.sort_order_index], |ui| {
                for (index, title) in SORT_ORDERS.into_iter().enumerate() {
                    if widgets::choice_item(ui, index == self.sort_order_index, title, "") {
                        self.sort_order_index = index;
                    }
                }
            });
            if emulator.profile_range.is_some() && widgets::link(ui, Icon::X, "Profile the whole run").clicked() {
                commands.push(EmulatorCommand::SetProfileRange(None).into());
            }
            ui.label(RichText::new(self.format_summary(&profile, &emulator.program)).size(12.0).color(palette.dim));
            if let Some(main_loop) = profile.main_loop.clone()
                && widgets::link(ui, Icon::Zap, "Find speed-ups").clicked()
            {
                let task =
                    emulator.spawn_query(move |debugger, progress| Ok(find_speed_ups(debugger, &main_loop, progress)?));
                self.speed_up_search = Some(SpeedUpSearch { program: emulator.program.clone(), task, result: None });
            }
        });
        self.speed_up_search.take_if(|search| !Arc::ptr_eq(&search.program, &emulator.program));
        if let Some(search) = &mut self.speed_up_search {
            search.show(ui, context.workspace.document(emulator.document_id), commands);
        }
        let mut rows: Vec<&ProfileRow> = profile.rows.iter().collect();
        rows.sort_by_key(|row| Reverse([row.cycles, row.hits, compute_cycles_per_hit(row), 0][self.sort_order_index]));
        let max_cycles = rows.iter().map(|row| row.cycles).fold(1, u64::max);
        widgets::virtual_list(ui, rows.len(), |ui, index| {
            let (row, name) = (rows[index], emulator.program.format_location(rows[index].location));
            let share = 100.0 * row.cycles as f64 / profile.cycles.max(1) as f64;
            let shown = widgets::list_row(ui, &format!("{name}: {} hits", row.hits), false, |ui| {
                widgets::list_cell(ui, 48.0, widgets::code(&name).color(palette.yellow));
                widgets::progress_bar(ui, vec2(48.0, 6.0), row.cycles as f32 / max_cycles as f32, palette.orange);
                widgets::list_cell(ui, 46.0, widgets::code(format!("{share:>5.1}%")));
                let hits = if row.hits == 0 {
                    "never ran".to_owned()
                } else {
                    format!("{:>6} × {}", row.hits, compute_cycles_per_hit(row))
                };
                widgets::list_cell(ui, 124.0, widgets::code(hits).size(11.5).color(palette.faint));
                ui.label(widgets::code(emulator.format_code(row.location)).color(palette.dim));
            });
            if shown.on_hover_text("Share of the time, then hits × cycles each").clicked() {
                commands.push(EmulatorCommand::RevealSource(row.location).into());
            }
        });
    }
}
