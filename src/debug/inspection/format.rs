//! Formats the debugger's values as text, for the console and the window.

use super::Inspector;
use crate::basic::interpreter::{BasicValue, StackFrame, Termination};
use crate::debug::{Breakpoint, CodeLocation, StopReason, Trigger, ValueChange, WriteRecord, Writer};
use crate::machine::BusAccessKind;

/// Longer values are cut off in a message.
const MAX_BRIEF_VALUE_LENGTH: usize = 200;

#[derive(Clone, Copy)]
pub struct Formatter<'a> {
    pub(super) inspector: Inspector<'a>,
}

impl<'a> Formatter<'a> {
    pub(in crate::debug) fn new(inspector: Inspector<'a>) -> Self {
        Formatter { inspector }
    }

    /// Strings use the same escapes as the program's source.
    pub fn format_value(self, value: &BasicValue) -> String {
        value.format(&|bytes| self.inspector.program().basic().escape_string(bytes))
    }

    pub(super) fn format_value_briefly(self, value: &BasicValue) -> String {
        let text = self.format_value(value);
        match text.char_indices().nth(MAX_BRIEF_VALUE_LENGTH) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }

    /// For example `$0810 loop+3`.
    pub fn format_address(self, address: u16) -> String {
        let user_label = self.inspector.history.labels.find_name(address).map(str::to_owned);
        match user_label.or_else(|| self.inspector.program().debug_info().format_symbolic_address(address)) {
            Some(label) => format!("${address:04X} {label}"),
            None => format!("${address:04X}"),
        }
    }

    pub fn format_location(self, location: CodeLocation) -> String {
        match location {
            CodeLocation::Statement(_) => self.inspector.program().format_location(location),
            CodeLocation::Instruction(address) => self.format_address(address),
        }
    }

    pub fn format_termination(self, termination: &Termination) -> String {
        self.inspector.program().basic().to_source_termination(termination).to_string()
    }

    /// A loop is shown as its FOR statement, followed by the current value of its variable.
    pub fn format_stack_frame(self, frame: &StackFrame) -> String {
        match *frame {
            StackFrame::Call { from } => format!("called from {}", self.format_location(CodeLocation::Statement(from))),
            StackFrame::Loop { ref variable, value, limit, from, .. } => {
                let [value, limit] = [value, limit].map(|number| self.format_value(&BasicValue::Number(number)));
                let code = self.inspector.program().basic();
                let variable = code.format_variable(variable);
                let statement = match code.find_statement(from) {
                    Some(statement) if statement.keyword == "FOR" => code.format_statement(from),
                    _ => format!("FOR {variable}"),
                };
                let location = self.format_location(CodeLocation::Statement(from));
                format!("in {} from {location}: {variable} is {value}, limit {limit}", statement.trim())
            }
        }
    }

    /// Disassembles the instruction at `address`, with the user's or the program's label for its operand.
    pub fn format_instruction(self, address: u16) -> String {
        let instruction = self.inspector.machine().disassemble(address);
        let label = instruction.target.and_then(|target| self.inspector.address_names().find_own_name(target));
        instruction.format_with_label(label.as_deref())
    }

    /// The current location, followed by its statement or instruction.
    pub fn format_position(self) -> String {
        let pc = self.inspector.machine().pc();
        match self.inspector.current_statement() {
            Some(location) if !self.inspector.is_low_level() => format!(
                "{} {}",
                self.format_location(CodeLocation::Statement(location)),
                self.inspector.program().basic().format_statement(location)
            )
            .trim_end()
            .to_owned(),
            _ => format!("{}  {}", self.format_address(pc), self.format_instruction(pc)),
        }
    }

    /// The writer, the frame, and the old and new values.
    pub fn format_write(self, write: &WriteRecord) -> String {
        let frame = self.inspector.history.cycle_to_frame(write.end_cycle);
        let change = self.format_change(&write.change);
        match &write.writer {
            Writer::Code(location) => format!("{} frame {frame}: {change}", self.format_location(*location)),
            Writer::Debugger(command) => format!("debugger frame {frame}: {change}, by {command}"),
        }
    }

    fn format_change(self, change: &ValueChange) -> String {
        match *change {
            ValueChange::Variable { ref old, ref new } => {
                let [old, new] = [old, new]
                    .map(|value| value.as_ref().map_or("unset".to_owned(), |value| self.format_value_briefly(value)));
                format!("{old} -> {new}")
            }
            ValueChange::Character { old, new } => format!("\"{old}\" -> \"{new}\""),
            ValueChange::Byte { kind, address, old, new } => match kind {
                BusAccessKind::Write => format!("{old} -> {new} at {}", self.format_address(address)),
                BusAccessKind::Read => format!("read {new} at {}", self.format_address(address)),
                BusAccessKind::PortIn => format!("read {new} from port ${address:04X}"),
                BusAccessKind::PortOut => format!("wrote {new} to port ${address:04X}"),
            },
        }
    }

    /// The console command that creates `trigger`.
    pub(in crate::debug) fn format_trigger(self, trigger: &Trigger) -> String {
        match trigger {
            Trigger::Statement(location) => {
                format!("break {}", self.format_location(CodeLocation::Statement(*location)))
            }
            Trigger::Address(address) => format!("break {}", self.format_address(*address)),
            Trigger::Variable { key, subscripts } if subscripts.is_empty() => {
                format!("watch {}", self.inspector.program().basic().format_variable(key))
            }
            Trigger::Variable { key, subscripts } => {
                let subscripts: Vec<String> = subscripts.iter().map(u16::to_string).collect();
                let name = self.inspector.program().basic().format_variable(key);
                format!("watch {}({})", name.trim_end_matches("()"), subscripts.join(","))
            }
            Trigger::Access(kind, range) => {
                let banks = self.inspector.history.model().spec().memory_map.banks;
                let is_paged = banks.iter().any(|bank| bank.window.contains(range.end()));
                let modifier = if *kind == BusAccessKind::Read {
                    "read "
                } else if is_paged {
                    "any:"
                } else {
                    ""
                };
                let end = if range.len() > 1 { format!("..${:04X}", range.end()) } else { String::new() };
                format!("watch {modifier}{}{end}", self.format_address(*range.start()))
            }
            Trigger::Port(port) => format!("watch port {port}"),
            Trigger::NewStatement => "catch new".to_owned(),
            Trigger::UnwrittenRead => "catch unwritten".to_owned(),
            Trigger::CodeWrite => "catch code".to_owned(),
            Trigger::StorageWrite(range) => {
                let (bank, range) = (range.bank.map_or_default(|bank| format!("{}:", bank.number)), &range.addresses);
                let end = if range.len() > 1 { format!("..${:04X}", range.end()) } else { String::new() };
                format!("watch {bank}{}{end}", self.format_address(*range.start()))
            }
            Trigger::AnyStatement { .. }
            | Trigger::AnyInstruction
            | Trigger::AnyProgramCode
            | Trigger::AfterCall { .. }
            | Trigger::Return { .. } => "step".to_owned(),
        }
    }

    pub fn format_breakpoint(self, breakpoint: &Breakpoint) -> String {
        format!("{}: {}{}", breakpoint.id, self.format_trigger(&breakpoint.trigger), breakpoint.to_options())
    }

    /// Returns `: x is 3, y is 4` for the variables of the BASIC expression `text`, or an empty string.
    pub(super) fn format_operands(self, text: &str) -> String {
        let fragment = match self.inspector.program().basic().parse_expression(text) {
            Ok(fragment) if !self.inspector.is_low_level() => fragment,
            _ => return String::new(),
        };
        let mut names: Vec<&str> = Vec::new();
        fragment.syntax.walk(&mut |node| {
            if node.variable_name().is_some() {
                names.extend(text.get(fragment.span(&node.range)));
            }
        });
        names.dedup();
        let describe =
            |name: &str| Some(format!("{name} is {}", self.format_value_briefly(&self.inspector.evaluate(name).ok()?)));
        let values: Vec<String> = names.into_iter().filter_map(describe).collect();
        if values.is_empty() { String::new() } else { format!(": {}", values.join(", ")) }
    }

    /// Describes a stop at the current position.
    pub fn format_stop(self, stop: &StopReason) -> String {
        let history = self.inspector.history;
        let (frame, position) = (history.frame(), self.format_position());
        match stop {
            StopReason::StepComplete => position,
            StopReason::Breakpoint(breakpoint) => {
                format!("{}, frame {frame}: {position}", self.format_trigger(&breakpoint.trigger))
            }
            StopReason::Watchpoint(breakpoint, write) => {
                format!("{}: {}", self.format_trigger(&breakpoint.trigger), self.format_write(write))
            }
            StopReason::ConditionError(breakpoint, message) => {
                format!("{}, frame {frame}: {message}", self.format_trigger(&breakpoint.trigger))
            }
            StopReason::Termination(report) => self.format_termination(report),
            StopReason::CpuFault(fault) => fault.clone(),
            StopReason::WaitingForInput if history.termination().is_some() => "the program has ended".to_owned(),
            StopReason::WaitingForInput => format!("waiting for a key at {position}"),
            StopReason::TimeElapsed | StopReason::FrameLimit => format!("frame {frame}: {position}"),
            StopReason::StartOfHistory => format!("at the start: {position}"),
            StopReason::Cancelled => format!("cancelled at frame {frame}: {position}"),
        }
    }
}
