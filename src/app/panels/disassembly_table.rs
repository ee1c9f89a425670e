//! The rows of a disassembly, as the CPU and Code block panels show them.

use egui::{Popup, Response, Ui};

use crate::app::AppCommand;
use crate::app::commands::{EmulatorCommand, InspectCommand};
use crate::app::table::{self, Column, Table};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Icon};
use crate::cpu::CpuArchitecture;
use crate::debug::disassembly::{ByteKind, DisassemblyRow};
use crate::debug::{CodeLocation, StepTarget};
use crate::workspace::DocumentId;
use crate::workspace::emulator::{EmulatorHandle, Motion};

pub struct DisassemblyTable<'a> {
    table: Table,
    /// The document whose labels are shown.
    document_id: DocumentId,
    /// The run of that document's program, if there is one.
    emulator: Option<&'a EmulatorHandle>,
}

impl<'a> DisassemblyTable<'a> {
    pub fn begin(
        ui: &mut Ui,
        cpu: &CpuArchitecture,
        document_id: DocumentId,
        emulator: Option<&'a EmulatorHandle>,
    ) -> DisassemblyTable<'a> {
        let has_source = emulator.is_some_and(|emulator| emulator.program.debug_info().has_instructions());
        let columns = [
            Column::text("Address", 6),
            Column::text("Bytes", 11),
            Column::number(cpu.cycle_heading, 6),
            Column::flexible("Instruction", 3),
            Column::flexible("Source", if has_source { 3 } else { 0 }),
        ];
        DisassemblyTable { table: Table::begin(ui, &columns), document_id, emulator }
    }

    pub fn show_label(&self, ui: &mut Ui, commands: &mut Vec<AppCommand>, row: &DisassemblyRow) {
        let text = format!("{}:", row.label.as_deref().unwrap_or_default());
        if self.table.show_spanning_row(ui, &text, Palette::of(ui).yellow).on_hover_text("Click to rename").clicked() {
            commands.push(InspectCommand::EditLabel(self.document_id, row.address).into());
        }
    }

    /// A click toggles a breakpoint. Returns the operand address, if the user has asked to go to it.
    pub fn show_row(&self, ui: &mut Ui, commands: &mut Vec<AppCommand>, row: &DisassemblyRow) -> Option<u16> {
        let (palette, address) = (Palette::of(ui), row.address);
        let source = self.emulator.map_or("", |emulator| emulator.find_source_text(CodeLocation::Instruction(address)));
        let is_source_shown = row.kind != ByteKind::Data && !source.eq_ignore_ascii_case(&row.text);
        let text_colour = match row.kind {
            ByteKind::InstructionStart => palette.text,
            ByteKind::Data => palette.cyan,
            ByteKind::Unknown => palette.faint,
        };
        let cells = [
            (&*format!("${address:04X}"), palette.dim),
            (&row.format_bytes(), palette.faint),
            (&row.cycles.map_or_default(|cycles| cycles.to_string()), palette.faint),
            (&row.text, text_colour),
            (if is_source_shown { source } else { "" }, palette.faint),
        ];
        let is_current = self.emulator.is_some_and(|emulator| emulator.snapshot.machine.pc() == address);
        let response = self.table.show_row(ui, &format!("${address:04X} {}", row.text), is_current, &cells);
        if self.emulator.is_some_and(|emulator| emulator.has_breakpoint_at(address)) {
            table::paint_marker(ui, &response, palette.red);
        }
        if response.clicked() && self.emulator.is_some() {
            commands.push(EmulatorCommand::ToggleAddressBreakpoint(address).into());
        }
        self.show_context_menu(&response, commands, row)
    }

    fn show_context_menu(
        &self,
        response: &Response,
        commands: &mut Vec<AppCommand>,
        row: &DisassemblyRow,
    ) -> Option<u16> {
        let menu = Popup::context_menu(response).show(|ui| {
            widgets::menu_spacing(ui);
            for address in std::iter::once(row.address).chain(row.target) {
                if widgets::menu_item(ui, Some(Icon::Tag), &format!("Label ${address:04X}…"), "").clicked() {
                    commands.push(InspectCommand::EditLabel(self.document_id, address).into());
                }
            }
            if self.emulator.is_some() && widgets::menu_item(ui, Some(Icon::TextCursor), "Run to here", "").clicked() {
                let target = StepTarget::Location(CodeLocation::Instruction(row.address));
                commands.push(EmulatorCommand::Move(Motion::Step(target)).into());
            }
            row.target.filter(|target| {
                widgets::menu_item(ui, Some(Icon::CornerDownRight), &format!("Go to ${target:04X}"), "").clicked()
            })
        });
        menu?.inner
    }
}
