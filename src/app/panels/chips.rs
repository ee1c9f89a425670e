//! The Chips panel: the decoded state of the video, sound and I/O chips, and their registers.

use egui::{Color32, Rect, RichText, Role, Sense, Shape, Ui, vec2};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::ViewCommand;
use crate::app::table::{self, Column, Table};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::machine::Machine;
use crate::machine::chips::{ChipField, ChipSection, FieldDecoration};

pub const SPEC: PanelSpec =
    PanelSpec::new("Chips", "Chips", Icon::Microchip, DockRegion::BelowGame, |panels| &mut panels.chips).tall();

const MIN_SECTION_WIDTH: f32 = 330.0;
const LABEL_WIDTH: f32 = 104.0;
const REGISTER_COLUMNS: [Column; 5] = [
    Column::text("Register", 7),
    Column::number("Hex", 4),
    Column::number("Decimal", 7),
    Column::text("Binary", 8),
    Column::flexible("Name", 1),
];

#[derive(Default)]
pub struct ChipsPanel {
    chip_index: usize,
    shows_registers: bool,
}

impl Panel for ChipsPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(snapshot) = super::find_snapshot_or_show_placeholder(ui, context, Icon::Microchip, "chips") else {
            return;
        };
        let machine = &*snapshot.machine;
        let chips = machine.model().spec().chips.decode_chips(machine);
        let names: Vec<&str> = chips.iter().map(|chip| chip.name).collect();
        widgets::toolbar(ui, "chips", widgets::Edge::Top, |ui| {
            widgets::tab_strip(ui, &names, &mut self.chip_index);
            widgets::layout_right_to_left(ui, |ui| {
                ui.toggle_value(&mut self.shows_registers, RichText::new("Registers").size(12.5));
            });
        });
        let chip = &chips[self.chip_index];
        if self.shows_registers {
            return show_registers(ui, machine, chip.name);
        }
        widgets::scroll_area(ui, |ui| {
            let column_count = ((ui.available_width() / MIN_SECTION_WIDTH) as usize).max(1);
            for sections in chip.sections.chunks(column_count) {
                ui.columns(column_count, |columns| {
                    for (ui, section) in columns.iter_mut().zip(sections) {
                        show_section(ui, commands, machine, section);
                    }
                });
                ui.add_space(6.0);
            }
        });
    }
}

fn show_registers(ui: &mut Ui, machine: &dyn Machine, chip_name: &str) {
    let (palette, mut registers) = (Palette::of(ui), machine.list_device_registers());
    registers.retain(|register| register.device == chip_name);
    let table = Table::begin(ui, &REGISTER_COLUMNS);
    table.show_rows(ui, registers.len(), |ui, index| {
        let (register, value) = (&registers[index], registers[index].value);
        let cells = [
            (&*format!("${:02X}", register.address), palette.dim),
            (&format!("${value:02X}"), palette.orange),
            (&value.to_string(), palette.text),
            (&format!("{value:08b}"), palette.dim),
            (register.name, palette.text),
        ];
        table.show_row(ui, &format!("{} = {value}", register.name), false, &cells);
    });
}

fn show_section(ui: &mut Ui, commands: &mut Vec<AppCommand>, machine: &dyn Machine, section: &ChipSection) {
    ui.spacing_mut().item_spacing.y = 0.0;
    widgets::heading(ui, &section.title);
    ui.add_space(3.0);
    for field in &section.fields {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), table::ROW_HEIGHT), Sense::CLICK);
        let response =
            widgets::set_accessible_name(response, Role::ListItem, &format!("{}: {}", field.label, field.text));
        if ui.is_rect_visible(rect) {
            widgets::layout_in_rect(ui, rect, |ui| show_field(ui, machine, field));
        }
        if let FieldDecoration::Address(address) = field.decoration
            && response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text("Show in Memory").clicked()
        {
            commands.push(ViewCommand::ShowMemory(address).into());
        }
    }
}

fn show_field(ui: &mut Ui, machine: &dyn Machine, field: &ChipField) {
    let palette = Palette::of(ui);
    ui.spacing_mut().item_spacing.x = 6.0;
    widgets::list_cell(ui, LABEL_WIDTH, RichText::new(&field.label).size(12.0).color(palette.dim));
    let mut text_colour = palette.text;
    match &field.decoration {
        FieldDecoration::None => {}
        FieldDecoration::Address(_) => text_colour = palette.accent,
        &FieldDecoration::Colour(index) => {
            let [red, green, blue] = machine.model().spec().video.palette()[usize::from(index)];
            let swatch = ui.allocate_space(vec2(22.0, 13.0)).1;
            ui.painter().rect_filled(swatch, 3, Color32::from_rgb(red, green, blue));
            widgets::paint_outline(ui, swatch, 3, 1.0, palette.faint.gamma_multiply(0.6));
        }
        FieldDecoration::Curve(vertices) => {
            let graph: Rect = ui.allocate_space(vec2(44.0, 11.0)).1;
            let points = vertices.iter().map(|&[x, y]| graph.lerp_inside(vec2(x, 1.0 - y)));
            let points: Vec<_> = points.collect();
            ui.painter().extend(points.array_windows().map(|&ends| Shape::line_segment(ends, (1.3, palette.green))));
        }
        &FieldDecoration::Level(level) => widgets::progress_bar(ui, vec2(44.0, 6.0), level, palette.green),
    }
    ui.label(widgets::code(&field.text).size(12.0).color(text_colour));
}
