//! The Writes panel: the writes to a cell, sprite, variable or address, newest first.

use egui::{RichText, Ui};

use super::{DockRegion, Panel, PanelSpec, timeline};
use crate::app::commands::EmulatorCommand;
use crate::app::table::{Column, Table};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::debug::Writer;
use crate::host::TaskHandle;
use crate::workspace::emulator::{EmulatorHandle, WriteSummary, WriteTarget};

pub const SPEC: PanelSpec =
    PanelSpec::new("Who", "Writes", Icon::Footprints, DockRegion::BelowDocuments, |panels| &mut panels.write_history)
        .open_by_default();

const MAX_WRITE_COUNT: usize = 300;

#[derive(Default)]
pub struct WriteHistoryPanel {
    /// The run id and the target of the search.
    search_key: Option<(u64, WriteTarget)>,
    /// The unfinished searches. The last one is the shortest, and is polled first.
    search_tasks: Vec<TaskHandle<Vec<WriteSummary>>>,
    writes: Option<anyhow::Result<Vec<WriteSummary>>>,
    selected_index: usize,
}

impl WriteHistoryPanel {
    /// Starts two searches: a short one that seeks to the last write, and a long one that lists the earlier writes.
    pub fn start_search(&mut self, emulator: &EmulatorHandle, target: WriteTarget) {
        let search_tasks = vec![emulator.search_writes(&target, MAX_WRITE_COUNT), emulator.search_writes(&target, 1)];
        *self = WriteHistoryPanel {
            search_key: Some((emulator.run_id, target)),
            search_tasks,
            ..WriteHistoryPanel::default()
        };
    }

    fn poll_searches(&mut self, commands: &mut Vec<AppCommand>) {
        while let Some(result) = self.search_tasks.last().and_then(TaskHandle::poll) {
            self.search_tasks.pop();
            if self.writes.is_none()
                && let Ok([last, ..]) = result.as_deref()
            {
                commands.push(EmulatorCommand::Seek(last.cycle).into());
            }
            self.writes = Some(result);
        }
    }
}

impl Panel for WriteHistoryPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        let search =
            context.emulator().zip(self.search_key.clone()).filter(|(emulator, (run, _))| emulator.run_id == *run);
        let Some((emulator, (_, target))) = search else {
            let text = "Pause a game and click its screen to see which statement drew there. You can also search for writes to a variable or an address.";
            return widgets::placeholder(ui, Icon::Footprints, text);
        };
        self.poll_searches(commands);
        let writes = match &self.writes {
            Some(Ok(writes)) => writes,
            Some(Err(error)) => {
                return widgets::placeholder(ui, Icon::CircleX, &widgets::capitalize(&format!("{error:#}")));
            }
            None => return widgets::placeholder(ui, Icon::Footprints, &format!("Searching for writes to {target}…")),
        };
        if writes.is_empty() {
            return widgets::placeholder(
                ui,
                Icon::Footprints,
                &format!("Nothing has written {target} since the program started."),
            );
        }
        widgets::toolbar(ui, "question", Edge::Top, |ui| {
            ui.add_space(4.0);
            ui.label(widgets::strong(format!("Writes to {target}")));
            ui.label(
                RichText::new(if self.search_tasks.is_empty() {
                    "Newest first. Click one to go back to it."
                } else {
                    "Searching for earlier writes…"
                })
                .size(12.0)
                .color(palette.faint),
            );
        });
        let columns = [
            Column::number("Time", 8),
            Column::text("Location", 8),
            Column::flexible("Change", 2),
            Column::flexible("Code", 3),
        ];
        let table = Table::begin(ui, &columns);
        table.show_rows(ui, writes.len(), |ui, index| {
            let WriteSummary { writer, cycle, address, old, new, repeat_count } = &writes[index];
            let (name, text) = match writer {
                Writer::Code(location) => {
                    (emulator.program.format_location(*location), emulator.format_code(*location))
                }
                Writer::Debugger(command) => ("you".to_owned(), command.clone()),
            };
            let prefix = address.map_or_default(|address| format!("${address:04X}: "));
            let (change, change_colour) = match repeat_count {
                _ if old != new => (format!("{prefix}{old} → {new}"), palette.text),
                0 => (format!("{prefix}still {new}"), palette.faint),
                _ => (format!("{prefix}still {new}, {}×", repeat_count + 1), palette.faint),
            };
            let time = timeline::format_time(emulator.snapshot.compute_elapsed_seconds(*cycle));
            let cells =
                [(&*time, palette.faint), (&name, palette.yellow), (&change, change_colour), (&text, palette.dim)];
            let row = table.show_row(ui, &format!("{name}: {old} to {new}"), index == self.selected_index, &cells);
            if row.clicked() {
                self.selected_index = index;
                commands.push(EmulatorCommand::Seek(*cycle).into());
            }
        });
    }
}
