//! Formats the rows of an execution trace.

use super::Formatter;
use crate::basic::interpreter::BasicValue;
use crate::debug::disassembly::format_instruction;
use crate::debug::{CodeLocation, TraceRow, TracedChange};
use crate::machine::{BusAccess, BusAccessKind};

/// The columns of one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceColumns {
    pub frame: u64,
    pub location: String,
    pub code: String,
    pub changes: String,
}

impl std::fmt::Display for TraceColumns {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} frame {}: {}", self.location, self.frame, self.code)?;
        if self.changes.is_empty() { Ok(()) } else { write!(out, "  ; {}", self.changes) }
    }
}

impl Formatter<'_> {
    pub fn format_trace_row(self, row: &TraceRow) -> TraceColumns {
        let code = match (&row.instruction, row.location) {
            (Some(instruction), _) => format_instruction(instruction, self.inspector.address_names()),
            (None, CodeLocation::Statement(location)) => {
                self.inspector.program().basic().format_statement(location).trim().to_owned()
            }
            (None, CodeLocation::Instruction(_)) => String::new(),
        };
        let changes: Vec<String> = row.changes.iter().map(|change| self.format_traced_change(change)).collect();
        TraceColumns {
            frame: self.inspector.history.cycle_to_frame(row.start_cycle),
            location: match row.location {
                CodeLocation::Instruction(address) => self.inspector.address_names().format_code_address(address),
                location => self.format_location(location),
            },
            code,
            changes: changes.join(", "),
        }
    }

    fn format_traced_change(self, change: &TracedChange) -> String {
        let cpu = self.inspector.history.model().spec().cpu;
        match *change {
            TracedChange::Variable { ref name, ref old, new: BasicValue::Array(_) } => {
                format!("{name} {}", if old.is_some() { "changed" } else { "created" })
            }
            TracedChange::Variable { ref name, ref old, ref new } => {
                let old = old.as_ref().map_or("unset".to_owned(), |old| self.format_value_briefly(old));
                format!("{name}: {old} -> {}", self.format_value_briefly(new))
            }
            TracedChange::Register { name, old, new } if name == cpu.flags_register => {
                let flags = cpu.flag_names.chars().zip((0..8).rev()).filter(|(_, bit)| (old ^ new) >> bit & 1 != 0);
                let flags: Vec<String> = flags.map(|(flag, bit)| format!("{flag}={}", new >> bit & 1)).collect();
                format!("flags: {}", flags.join(" "))
            }
            TracedChange::Register { name, old, new } if cpu.is_word_register(name) => {
                format!("{name}: ${old:04X} -> ${new:04X}")
            }
            TracedChange::Register { name, old, new } => format!("{name}: {old} -> {new}"),
            TracedChange::Access(BusAccess { kind: BusAccessKind::PortOut, address, value, .. }) => {
                format!("port ${address:04X}: {value}")
            }
            TracedChange::Access(BusAccess { address, value, old_value, .. }) => {
                let names = self.inspector.address_names();
                let name = names.find_own_name(address).map(|name| names.shorten_name(&name));
                format!("[{}]: {old_value} -> {value}", name.unwrap_or_else(|| format!("${address:04X}")))
            }
            TracedChange::Interrupt(source) => format!("then {source}"),
        }
    }
}
