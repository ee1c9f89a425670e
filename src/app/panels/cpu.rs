//! The CPU panel: registers, flags, stack, raster position and disassembly.

use egui::{RichText, Ui};

use super::disassembly_table::DisassemblyTable;
use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::{Prompt, PromptCommand, PromptTarget, ViewCommand};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext, actions, table};
use crate::debug::disassembly::{Disassembler, DisassemblyRow};
use crate::machine::{CpuRegister, Machine};
use crate::workspace::emulator::{CoverageQuery, EmulatorHandle};

pub const SPEC: PanelSpec =
    PanelSpec::new("CPU", "CPU", Icon::Cpu, DockRegion::BelowGame, |panels| &mut panels.cpu).open_by_default().tall();

const STACK_DEPTH: u16 = 8;

#[derive(Default)]
pub struct CpuPanel {
    address_text: String,
    /// The PC or the typed address, as it was in the previous frame.
    followed_address: Option<u16>,
    /// Whether the list keeps `followed_address` in view. Scrolling ends that until the address changes.
    is_following: bool,
    top_address: u16,
    /// The part of the mouse wheel's movement that is less than a row.
    scroll_remainder: f32,
    coverage: CoverageQuery,
}

impl Panel for CpuPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(snapshot) = super::find_snapshot_or_show_placeholder(ui, context, Icon::Cpu, "registers and code")
        else {
            return;
        };
        let side = egui::Panel::right("registers").resizable(false).exact_size(216.0).frame(egui::Frame::NONE);
        side.show(ui, |ui| widgets::scroll_area(ui, |ui| show_registers(ui, commands, &*snapshot.machine)));
        widgets::toolbar(ui, "code", Edge::Top, |ui| {
            for action in [actions::debug::STEP_BACK_INSTRUCTION, actions::debug::STEP_INSTRUCTION] {
                action.show_icon_button(ui, context, commands);
            }
            widgets::text_field(ui, &mut self.address_text, "Address or label", 150.0);
            if widgets::icon_button(ui, Icon::LocateFixed, "Go to the current instruction").clicked() {
                self.address_text.clear();
                self.followed_address = None;
            }
            actions::inspect::LOAD_SYMBOL_FILE.show_icon_button(ui, context, commands);
        });
        if let Some(emulator) = context.emulator() {
            self.show_disassembly(ui, emulator, commands);
        }
    }
}

impl CpuPanel {
    /// The list has no scroll bar, because the rows of an address depend on where decoding starts.
    fn show_disassembly(&mut self, ui: &mut Ui, emulator: &EmulatorHandle, commands: &mut Vec<AppCommand>) {
        let (machine, coverage) = (&*emulator.snapshot.machine, self.coverage.poll(emulator));
        let disassembler = Disassembler::new(emulator.snapshot.address_names(), &coverage);
        let listing = DisassemblyTable::begin(ui, machine.model().spec().cpu, emulator.document_id, Some(emulator));
        let line_count = ((ui.available_height() / table::ROW_HEIGHT) as usize).max(1);

        let typed_address = emulator.parse_address(&self.address_text).map(|typed| typed.address);
        let followed_address = typed_address.unwrap_or(machine.pc());
        self.is_following |= self.followed_address.replace(followed_address) != Some(followed_address);
        if ui.rect_contains_pointer(ui.available_rect_before_wrap()) {
            self.scroll_remainder -= ui.input(|input| input.smooth_scroll_delta.y) / table::ROW_HEIGHT;
            let row_offset = self.scroll_remainder.trunc();
            if row_offset != 0.0 {
                self.scroll_remainder -= row_offset;
                self.top_address = disassembler.find_row_address(self.top_address, row_offset as isize);
                self.is_following = false;
            }
        }
        let mut rows = list_visible_rows(&disassembler, self.top_address, line_count);
        if self.is_following {
            // The last visible row does not count, so that the next instruction is always shown too.
            let is_shown =
                |rows: &[DisassemblyRow]| rows.iter().rev().skip(1).any(|row| row.address == followed_address);
            for row_offset in [-(line_count as isize) / 3, 0] {
                if !is_shown(&rows) {
                    self.top_address = disassembler.find_row_address(followed_address, row_offset);
                    rows = list_visible_rows(&disassembler, self.top_address, line_count);
                }
            }
        }
        for row in &rows {
            if row.label.is_some() {
                listing.show_label(ui, commands, row);
            }
            if let Some(target) = listing.show_row(ui, commands, row) {
                self.address_text = format!("${target:04X}");
                ui.request_repaint();
            }
        }
    }
}

/// Lists the rows from `top_address` that fit in `line_count` lines. A label takes a line of its own.
fn list_visible_rows(disassembler: &Disassembler, top_address: u16, line_count: usize) -> Vec<DisassemblyRow> {
    let mut used_line_count = 0;
    let fits = |row: &DisassemblyRow| {
        used_line_count += 1 + usize::from(row.label.is_some());
        used_line_count <= line_count.max(2)
    };
    disassembler.iter_rows(top_address).take_while(fits).collect()
}

fn show_registers(ui: &mut Ui, commands: &mut Vec<AppCommand>, machine: &dyn Machine) {
    let palette = Palette::of(ui);
    let (all, cpu) = (machine.list_registers(), machine.model().spec().cpu);
    ui.spacing_mut().item_spacing = egui::vec2(4.0, 2.0);
    ui.spacing_mut().interact_size.y = 17.0;
    widgets::heading(ui, "Registers, in hex");
    ui.horizontal_wrapped(|ui| {
        for &CpuRegister { name, value, bit_count: bits } in &all {
            let digits = usize::from(bits).div_ceil(4);
            let parts = (
                widgets::code(format!("{name:>3}")).color(palette.faint),
                widgets::code(format!("{:<4}", format!("{value:0digits$X}"))),
            );
            let button = egui::Button::new(parts).frame(false).gap(5.0).min_size(egui::vec2(61.0, 17.0));
            if ui.add(button).on_hover_text(format!("{value}. Click to change it")).clicked() {
                let prompt = Prompt::new(format!("Set {name}"), "Set", PromptTarget::Register(name));
                commands.push(PromptCommand::Open(prompt.with_field("Value", format!("${value:X}"))).into());
            }
        }
    });
    let flags = machine.read_register(cpu.flags_register).unwrap_or_default();
    ui.horizontal(|ui| {
        for (index, name) in cpu.flag_names.chars().enumerate() {
            ui.label(widgets::code(name).color(if flags & 0x80 >> index != 0 {
                palette.green
            } else {
                palette.faint.gamma_multiply(0.6)
            }));
        }
    });
    let (line, cycle) = machine.raster_position();
    ui.label(
        RichText::new(format!("Raster line {line}, cycle {cycle}\n{} cycles since power-on", machine.cycle()))
            .size(12.0)
            .color(palette.dim),
    );
    ui.add_space(6.0);
    widgets::heading(ui, "Stack");
    let top = machine.stack_top();
    let addresses = (0..STACK_DEPTH).map(|depth| top.wrapping_add(2 * depth));
    for address in addresses.take_while(|&address| cpu.stack.end_address.is_none_or(|end| address < end)) {
        let text = widgets::code(format!("${address:04X} holds ${:04X}", machine.peek_word(address))).size(12.0);
        if ui.add(egui::Button::new(text.color(palette.dim)).frame(false)).clicked() {
            commands.push(ViewCommand::ShowMemory(address.into()).into());
        }
    }
}
