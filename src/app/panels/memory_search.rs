//! The Memory search panel: finds a value in RAM by how it changes.

use egui::{RichText, Ui};

use super::address_menu::show_address_menu;
use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::ViewCommand;
use crate::app::table::{Column, Table};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::common::Model;
use crate::debug::{MemorySearch, SearchCandidate, SearchFilter, ValueSize};
use crate::machine::Machine;

pub const SPEC: PanelSpec =
    PanelSpec::new("Memory search", "Memory search", Icon::ScanSearch, DockRegion::BelowDocuments, |panels| {
        &mut panels.memory_search
    })
    .tall();

const FILTERS: [(&str, SearchFilter); 4] = [
    ("Changed", SearchFilter::Changed),
    ("Unchanged", SearchFilter::Unchanged),
    ("Went up", SearchFilter::Increased),
    ("Went down", SearchFilter::Decreased),
];
const SIZES: [(&str, ValueSize); 2] = [("Bytes", ValueSize::Byte), ("Words", ValueSize::Word)];
const COLUMNS: [Column; 4] =
    [Column::text("Address", 7), Column::number("Previous", 8), Column::number("Now", 6), Column::flexible("Name", 1)];

#[derive(Default)]
pub struct MemorySearchPanel {
    /// A search continues in a later run on the same model.
    search: Option<(Model, MemorySearch)>,
    size: ValueSize,
    value_text: String,
    error: Option<String>,
}

impl Panel for MemorySearchPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(snapshot) = super::find_snapshot_or_show_placeholder(ui, context, Icon::ScanSearch, "memory") else {
            return;
        };
        let (palette, machine, Some(emulator)) = (Palette::of(ui), &*snapshot.machine, context.emulator()) else {
            return;
        };
        self.search.take_if(|(model, _)| *model != machine.model());
        widgets::toolbar(ui, "search filters", Edge::Top, |ui| self.show_filters(ui, machine));
        widgets::toolbar(ui, "search status", Edge::Bottom, |ui| self.show_status(ui, machine));
        let Some((_, search)) = &self.search else { return };
        let table = Table::begin(ui, &COLUMNS);
        table.show_rows(ui, search.candidate_count(), |ui, index| {
            let SearchCandidate { address, previous_value, value } = search.read_candidate(machine, index);
            let cells = [
                (&*address.to_string(), palette.dim),
                (&previous_value.to_string(), palette.faint),
                (&value.to_string(), if value == previous_value { palette.text } else { palette.orange }),
                (&snapshot.find_memory_name(address).unwrap_or_default(), palette.yellow),
            ];
            let row = table.show_row(ui, &format!("{address}: {previous_value} to {value}"), false, &cells);
            if row.clicked() {
                commands.push(ViewCommand::ShowMemory(address).into());
            }
            show_address_menu(&row, emulator, commands, address, self.size.byte_count());
        });
    }
}

impl MemorySearchPanel {
    fn show_filters(&mut self, ui: &mut Ui, machine: &dyn Machine) {
        let (_, search) = self.search.get_or_insert_with(|| (machine.model(), MemorySearch::new(machine, self.size)));
        for (title, filter) in FILTERS {
            let button = ui.button(RichText::new(title).size(12.5));
            if button.on_hover_text("Keeps the values that did so since the previous filter").clicked() {
                search.apply_filter(machine, filter);
            }
        }
        let field = widgets::text_field(ui, &mut self.value_text, "Value, +N or -N", 130.0);
        self.error.take_if(|_| field.changed());
        if widgets::was_submitted(&field) {
            let filter = SearchFilter::parse(&self.value_text, self.size);
            self.error = filter.map(|filter| search.apply_filter(machine, filter)).err();
        }
    }

    fn show_status(&mut self, ui: &mut Ui, machine: &dyn Machine) {
        let (palette, Some((_, search))) = (Palette::of(ui), &mut self.search) else { return };
        let mut should_restart = widgets::link(ui, Icon::RotateCcw, "New search").clicked();
        if ui.add_enabled_ui(search.can_undo(), |ui| widgets::link(ui, Icon::Undo2, "Undo filter")).inner.clicked() {
            search.undo_filter();
        }
        widgets::dropdown(ui, "Value size", SIZES[self.size as usize].0, |ui| {
            for (title, size) in SIZES {
                if widgets::choice_item(ui, size == self.size, title, "") {
                    self.size = size;
                    should_restart = true;
                }
            }
        });
        if should_restart {
            *search = MemorySearch::new(machine, self.size);
        }
        ui.label(match &self.error {
            Some(error) => RichText::new(error).size(12.0).color(palette.red),
            None => RichText::new(widgets::format_count(search.candidate_count(), "candidate"))
                .size(12.0)
                .color(palette.dim),
        });
    }
}
