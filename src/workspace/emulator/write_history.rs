//! Searches the history for writes, and formats them for the Writes panel.

use std::fmt;

use anyhow::{Result, bail};

use super::EmulatorHandle;
use super::memory::find_memory_variable;
use crate::asm::MemoryVariable;
use crate::basic::interpreter::BasicValue;
use crate::debug::CodeLocation;
use crate::debug::{Debugger, Request, Response, TaskProgress, ValueChange, WatchTarget, WriteRecord, Writer};
use crate::host::TaskHandle;
use crate::ide::is_private_use_character;
use crate::machine::{Cycle, Machine, MemoryAddress};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WriteTarget {
    Variable(String),
    Address(u16),
    /// A byte that may be in a bank that is paged out.
    Storage(MemoryAddress),
    /// Row and column.
    Cell(u8, u8),
    Sprite(u8),
}

impl fmt::Display for WriteTarget {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            WriteTarget::Variable(name) => out.write_str(name),
            WriteTarget::Address(address) => write!(out, "${address:04X}"),
            WriteTarget::Storage(address) => address.fmt(out),
            WriteTarget::Cell(row, column) => write!(out, "cell {row},{column}"),
            WriteTarget::Sprite(number) => write!(out, "sprite {number}'s position"),
        }
    }
}

pub struct WriteSummary {
    pub writer: Writer,
    pub cycle: Cycle,
    /// The address that was written, if the target has several.
    pub address: Option<u16>,
    pub old: String,
    pub new: String,
    /// The number of earlier consecutive writes by the same statement that also left the value unchanged.
    pub repeat_count: usize,
}

pub(super) fn find_writes(
    debugger: &mut Debugger,
    target: &WriteTarget,
    limit: usize,
    progress: &TaskProgress,
) -> Result<Vec<WriteRecord>> {
    let program = debugger.program().clone();
    let variable = if let WriteTarget::Variable(name) = target { find_memory_variable(&program, name) } else { None };
    let watch_target = match *target {
        _ if let Some(variable) = variable => {
            WatchTarget::Memory(variable.address..=variable.address.saturating_add((variable.byte_count() - 1) as u16))
        }
        WriteTarget::Variable(ref name) => debugger.inspect().resolve_watch_target(name)?,
        WriteTarget::Storage(address) => debugger.inspect().resolve_watch_target(&address.to_string())?,
        WriteTarget::Address(address) => WatchTarget::Memory(address..=address),
        WriteTarget::Cell(row, column) => WatchTarget::Cell { row, column },
        WriteTarget::Sprite(number) => {
            let x_register =
                debugger.machine().model().spec().memory_map.sprite_position_registers.start + 2 * u16::from(number);
            WatchTarget::Memory(x_register..=x_register + 1)
        }
    };
    match debugger.handle_request(Request::FindWrites { target: watch_target, limit }, progress)? {
        Response::Writes(mut writes) => {
            if let Some(variable) = variable.filter(|variable| variable.element_count == 1) {
                combine_byte_writes(&mut writes, variable, debugger.machine());
            }
            Ok(writes)
        }
        _ => bail!("the search for writes to {target} was cancelled"),
    }
}

/// Turns `writes` to the bytes of `variable`, latest first, into changes of its whole value. `machine` is the state
/// after all of them.
fn combine_byte_writes(writes: &mut [WriteRecord], variable: &MemoryVariable, machine: &dyn Machine) {
    let mut bytes = [0; 4];
    bytes[..variable.byte_count()].copy_from_slice(&machine.peek_bytes(variable.address, variable.byte_count()));
    for write in writes {
        if let ValueChange::Byte { address, old, new, .. } = write.change {
            let [new, old] = [new, old].map(|byte| {
                bytes[usize::from(address - variable.address)] = byte;
                Some(BasicValue::Number(u32::from_le_bytes(bytes).into()))
            });
            write.change = ValueChange::Variable { old, new };
        }
    }
}

impl EmulatorHandle {
    /// Returns the source text of `location`. A statement with characters that no font has is shown with escapes, and
    /// an instruction without a source is disassembled.
    pub fn format_code(&self, location: CodeLocation) -> String {
        match (location, self.find_source_text(location)) {
            (CodeLocation::Statement(statement), text) if text.contains(is_private_use_character) => {
                self.program.basic().format_statement(statement)
            }
            (CodeLocation::Instruction(address), "") => crate::debug::disassembly::format_instruction(
                &self.snapshot.machine.disassemble(address),
                self.snapshot.address_names(),
            ),
            (_, text) => text.to_owned(),
        }
    }

    /// Finds up to `limit` writes to `target`, newest first.
    pub fn search_writes(&self, target: &WriteTarget, limit: usize) -> TaskHandle<Vec<WriteSummary>> {
        let target = target.clone();
        self.spawn_query(move |debugger, progress| {
            let changes = find_writes(debugger, &target, limit, progress)?;
            let value = |value: Option<BasicValue>| {
                value.map_or("unset".to_owned(), |value| debugger.formatter().format_value(&value))
            };
            let write = |record: WriteRecord| {
                let address = match (&record.change, &target) {
                    (&ValueChange::Byte { address, .. }, WriteTarget::Sprite(_) | WriteTarget::Variable(_)) => {
                        Some(address)
                    }
                    _ => None,
                };
                let [old, new] = match record.change {
                    ValueChange::Variable { old, new } => [old, new].map(value),
                    ValueChange::Byte { old, new, .. } => [old, new].map(|byte| byte.to_string()),
                    ValueChange::Character { old, new } => [old, new].map(|character| format!("\"{character}\"")),
                };
                WriteSummary { writer: record.writer, cycle: record.start_cycle, address, old, new, repeat_count: 0 }
            };
            let mut writes: Vec<WriteSummary> = changes.into_iter().map(write).collect();
            writes.dedup_by(|earlier, later| {
                let is_repeat = earlier.writer == later.writer && earlier.old == earlier.new && later.old == later.new;
                later.repeat_count += usize::from(is_repeat);
                is_repeat
            });
            Ok(writes)
        })
    }
}
