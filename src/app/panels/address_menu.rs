//! The commands for a byte or a word of memory, as a context menu.

use egui::{Popup, Response};

use crate::app::AppCommand;
use crate::app::commands::{DebugCommand, EmulatorCommand, InspectCommand};
use crate::app::widgets::{self, Icon};
use crate::debug::Request;
use crate::machine::MemoryAddress;
use crate::workspace::emulator::{EmulatorHandle, WriteTarget};

/// Returns the command that stops the program after a write to one of `byte_count` bytes from `address`.
pub fn create_watchpoint_command(address: MemoryAddress, byte_count: usize) -> AppCommand {
    let last_address = address.address.saturating_add(byte_count as u16 - 1);
    let end = if last_address > address.address { format!("..${last_address:04X}") } else { String::new() };
    DebugCommand::AddWatchpoint(Request::AddWatchpoint(format!("{address}{end}"))).into()
}

pub fn show_address_menu(
    response: &Response,
    emulator: &EmulatorHandle,
    commands: &mut Vec<AppCommand>,
    address: MemoryAddress,
    byte_count: usize,
) {
    Popup::context_menu(response).show(|ui| {
        widgets::menu_spacing(ui);
        if widgets::menu_item(ui, Some(Icon::Footprints), "Find writes", "").clicked() {
            commands.push(EmulatorCommand::FindWrites(WriteTarget::Storage(address)).into());
        }
        if widgets::menu_item(ui, Some(Icon::Eye), "Break on write", "").clicked() {
            commands.push(create_watchpoint_command(address, byte_count));
        }
        if widgets::menu_item(ui, Some(Icon::Variable), "Watch the value", "").clicked() {
            let expression = if byte_count > 1 { format!("word {address}") } else { format!("[{address}]") };
            commands.push(InspectCommand::AddWatch(expression).into());
        }
        if widgets::menu_item(ui, Some(Icon::Tag), "Label…", "").clicked() {
            commands.push(InspectCommand::EditLabel(emulator.document_id, address.address).into());
        }
    });
}
