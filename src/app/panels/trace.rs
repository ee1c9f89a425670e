//! The Trace panel: the latest statements or instructions with the values that they changed, newest first.

use egui::{RichText, Ui};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::{EmulatorCommand, InspectCommand};
use crate::app::table::{Column, Table};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::debug::{CodeLocation, StepUnit};
use crate::workspace::emulator::TraceQuery;

pub const SPEC: PanelSpec =
    PanelSpec::new("Trace", "Trace", Icon::ListOrdered, DockRegion::BelowDocuments, |panels| &mut panels.trace).tall();

const UNITS: [(&str, Option<StepUnit>); 3] =
    [("Automatic", None), ("Statements", Some(StepUnit::Statement)), ("Instructions", Some(StepUnit::Instruction))];

#[derive(Default)]
pub struct TracePanel {
    unit_index: usize,
    query: TraceQuery,
}

impl Panel for TracePanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let content = "latest statements or instructions";
        let Some(snapshot) = super::find_snapshot_or_show_placeholder(ui, context, Icon::ListOrdered, content) else {
            return;
        };
        let (palette, Some(emulator)) = (Palette::of(ui), context.emulator()) else { return };
        widgets::toolbar(ui, "trace", Edge::Top, |ui| {
            if snapshot.program.debug_info().has_statements() {
                widgets::tab_strip(ui, &UNITS.map(|(title, _)| title), &mut self.unit_index);
            }
            ui.add_space(8.0);
            ui.label(RichText::new("Newest first. Click a row to go back to it.").size(12.0).color(palette.faint));
        });
        let entries = match self.query.poll(emulator, UNITS[self.unit_index].1) {
            Some(Ok(entries)) if !entries.is_empty() => entries,
            Some(Ok(_)) => return widgets::placeholder(ui, Icon::ListOrdered, "Nothing has run yet."),
            Some(Err(message)) => return widgets::placeholder(ui, Icon::CircleX, &widgets::capitalize(&message)),
            None => return widgets::placeholder(ui, Icon::ListOrdered, "Replaying…"),
        };
        let is_instruction = matches!(entries[0].location, CodeLocation::Instruction(_));
        let location_width = entries.iter().map(|entry| entry.columns.location.len()).fold(7, usize::max).min(20);
        let columns = [
            Column::number("Frame", 5),
            Column::text("Location", location_width),
            Column::flexible(if is_instruction { "Instruction" } else { "Statement" }, 2),
            Column::flexible("Changes", if is_instruction { 3 } else { 2 }),
        ];
        let table = Table::begin(ui, &columns);
        table.show_rows(ui, entries.len(), |ui, index| {
            let entry = &entries[entries.len() - 1 - index];
            let (columns, changes) = (&entry.columns, entry.columns.changes.replace(" -> ", " → "));
            let cells = [
                (&*columns.frame.to_string(), palette.faint),
                (&columns.location, palette.yellow),
                (&columns.code, palette.text),
                (&changes, palette.orange),
            ];
            let is_current = entry.start_cycle == snapshot.machine.cycle();
            if table.show_row(ui, &columns.to_string(), is_current, &cells).clicked() {
                self.query.pin_entries(emulator, entry.start_cycle);
                commands.push(match entry.location {
                    CodeLocation::Statement(_) => EmulatorCommand::Seek(entry.start_cycle).into(),
                    CodeLocation::Instruction(address) => {
                        InspectCommand::GoToInstruction(entry.start_cycle, address).into()
                    }
                });
            }
        });
    }
}
