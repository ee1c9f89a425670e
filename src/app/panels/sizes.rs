//! The Sizes panel: the number of bytes under each label of an assembly program.

use egui::{RichText, Ui, vec2};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::ProgramCommand;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::machine::CpuRegister;
use crate::workspace::SizeReport;

pub const SPEC: PanelSpec =
    PanelSpec::new("Bytes", "Sizes", Icon::ChartBar, DockRegion::BelowDocuments, |panels| &mut panels.sizes);

#[derive(Default)]
pub struct LabelSizesPanel;

fn show_report(ui: &mut Ui, report: &SizeReport) {
    let palette = Palette::of(ui);
    let format_register = |register: &CpuRegister| {
        let digit_count = usize::from(register.bit_count.div_ceil(4));
        format!("{}=${:0digit_count$X}", register.name.to_uppercase(), register.value)
    };
    ui.vertical(|ui| {
        let packed = match &report.packed_length {
            Ok(length) => format!("Packed, with the depacker: {length} bytes"),
            Err(reason) => widgets::capitalize(reason),
        };
        ui.label(RichText::new(packed).size(12.0).color(palette.dim));
        let registers: Vec<String> = report.entry_registers.iter().map(format_register).collect();
        let text = widgets::code(format!("At entry: {}", registers.join(" "))).size(11.5).color(palette.dim);
        ui.add(egui::Label::new(text).wrap());
    });
}

impl Panel for LabelSizesPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        let active = context.active_document().and_then(|document| {
            let program = document.program();
            let own_unit = document.file_index().and_then(|file| program.find_assembly_unit(file));
            Some((document.id, own_unit.or(program.iter_assembly_units().next())?))
        });
        let Some((id, unit)) = active else {
            return widgets::placeholder(ui, Icon::ChartBar, "Open an assembly source to see where its bytes went.");
        };
        if let Some(report) = context.workspace.main_document(id).and_then(|main| main.size.report.as_ref()) {
            widgets::toolbar(ui, "size report", Edge::Top, |ui| show_report(ui, report));
        }
        let mut sizes = unit.assembly.compute_label_sizes();
        sizes.sort_by_key(|size| std::cmp::Reverse(size.bytes));
        widgets::virtual_list(ui, sizes.len(), |ui, index| {
            let size = &sizes[index];
            let row = widgets::list_row(ui, &size.name, false, |ui| {
                widgets::list_cell(ui, 150.0, widgets::code(&size.name));
                let address = size.address.map(|address| format!("${address:04X}")).unwrap_or_default();
                widgets::list_cell(ui, 46.0, widgets::code(address).color(palette.faint));
                widgets::list_cell(
                    ui,
                    70.0,
                    RichText::new(widgets::format_count(size.bytes, "byte")).color(palette.dim),
                );
                widgets::progress_bar(
                    ui,
                    vec2(ui.available_width(), 6.0),
                    size.bytes as f32 / sizes[0].bytes as f32,
                    palette.accent,
                );
            });
            if row.clicked()
                && let Some(span) = size.span
            {
                commands.push(ProgramCommand::Reveal(id, unit.resolve_span(span)).into());
            }
        });
    }
}
