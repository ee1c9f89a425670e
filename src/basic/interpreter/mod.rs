//! Observes and drives a ROM interpreter through the machine's program counter and memory.

mod effect;
mod error;
mod evaluator;
mod value;

pub use effect::{InputSource, IoEffect, ProgramOutput};
pub use error::InterpreterError;
pub use evaluator::RomEvaluator;
pub use value::{ArrayLayout, BasicValue, ValueEncoding, VariableSlot};

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::machine::{Instrumentation, Machine};

/// A line number and a 1-based statement number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StatementLocation {
    pub line: u16,
    pub statement: u16,
}

impl StatementLocation {
    pub fn new(line: u16, statement: usize) -> StatementLocation {
        StatementLocation { line, statement: statement as u16 }
    }
}

impl fmt::Display for StatementLocation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{}:{}", self.line, self.statement))
    }
}

impl FromStr for StatementLocation {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<StatementLocation, Self::Err> {
        let (line, statement) = text.split_once(':').unwrap_or((text, "1"));
        Ok(StatementLocation { line: line.trim().parse()?, statement: statement.trim().parse()? })
    }
}

/// How a program terminated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Termination {
    /// False for a normal end, STOP and BREAK.
    pub is_error: bool,
    /// The digit or letter that the Spectrum prints first.
    pub code: Option<char>,
    pub message: String,
    pub location: StatementLocation,
}

impl fmt::Display for Termination {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) => write!(out, "{code} {}, {}", self.message, self.location),
            // The +3's reports about disks have no code.
            None if self.message.contains(char::is_lowercase) => write!(out, "{}, {}", self.message, self.location),
            None if self.is_error => write!(out, "?{} ERROR IN {}", self.message, self.location),
            None => write!(out, "{} AT {}", self.message, self.location),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InterpreterEvent {
    /// A statement of the program is about to run.
    Statement(StatementLocation),
    /// The program has terminated, and the ROM is about to print its report.
    Terminated(Termination),
}

#[derive(Clone, Debug, PartialEq)]
pub enum StackFrame {
    /// `from` is the location of the FOR statement.
    Loop { variable: String, value: f64, limit: f64, step: f64, from: StatementLocation },
    /// `from` is the location of the GO SUB statement.
    Call { from: StatementLocation },
}

/// The position of the program after a direct command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandOutcome {
    /// The position is unchanged.
    Returned,
    /// The command jumped, and the target statement is about to start.
    Jumped,
}

/// Reads and drives one ROM interpreter. A *boundary* is a machine state in which [`InterpreterAdapter::detect_event`] returns an event.
pub trait InterpreterAdapter: Sync {
    /// The addresses to trap for [`InterpreterAdapter::detect_event`].
    fn event_addresses(&self) -> &'static [u16];
    /// Returns the event at the current PC, if any. `last` is the most recently started statement.
    fn detect_event(&self, machine: &dyn Machine, last: Option<StatementLocation>) -> Option<InterpreterEvent>;
    /// Whether the interpreter is blocked until a key is pressed.
    fn is_waiting_for_key(&self, machine: &dyn Machine) -> bool;
    /// Whether `address` is in the ROM, or in one of the routines that the ROM installs in RAM.
    fn is_firmware(&self, machine: &dyn Machine, address: u16) -> bool;
    /// The safepoints: addresses at which no variable is partly written or moved, such as the read of the next
    /// character.
    fn safepoint_addresses(&self) -> &'static [u16];

    /// Lists all variables in storage order, or only the one whose `variable_key` is `key`.
    fn find_slots(&self, machine: &dyn Machine, key: Option<&str>) -> Vec<(String, VariableSlot)>;
    /// Lists the FOR and GOSUB frames, innermost first. `sp` is the stack pointer at the start of the current
    /// statement.
    fn read_stack_frames(&self, machine: &dyn Machine, sp: u16) -> Vec<StackFrame>;
    /// The address of the byte before the next DATA item, or before the start of the search for that item.
    fn data_pointer(&self, machine: &dyn Machine) -> u16;
    /// The address of the program's first line.
    fn program_start(&self, machine: &dyn Machine) -> u16;

    /// Makes the ROM evaluate the tokenised expression `code`. This clobbers the machine state and the traps: see
    /// [`RomEvaluator`].
    fn evaluate(
        &self,
        machine: &mut dyn Machine,
        instrumentation: &mut Instrumentation,
        code: &[u8],
    ) -> Result<BasicValue, InterpreterError>;
    /// At a boundary, makes the ROM run the tokenised statements `code` as a direct command. After an error, `machine`
    /// is unusable.
    fn execute(
        &self,
        machine: &mut dyn Machine,
        instrumentation: &mut Instrumentation,
        code: &[u8],
    ) -> Result<CommandOutcome, InterpreterError>;
    /// At a boundary, makes the interpreter continue at the statement that begins at `offset` in the tokenised program.
    fn jump(&self, machine: &mut dyn Machine, location: StatementLocation, offset: usize);
    /// At a boundary, replaces the tokenised program with `lines` and keeps the variables; a jump must follow.
    /// `map_offset` maps an offset in the old program to the corresponding offset in the new one.
    fn replace_program(
        &self,
        machine: &mut dyn Machine,
        lines: &[u8],
        map_offset: &dyn Fn(usize) -> usize,
    ) -> Result<(), InterpreterError>;
    /// The addresses of the frame counter that programs use as a clock and as a random seed.
    fn clock_addresses(&self) -> Range<u16>;
    /// The addresses of the RND seed.
    fn seed_addresses(&self) -> Range<u16>;
    fn array_layout(&self) -> ArrayLayout;
    /// Whether the interpreter computes the variable `key` instead of storing it.
    fn is_system_variable(&self, key: &str) -> bool;
    fn advance_clock(&self, machine: &mut dyn Machine, ticks: u32);

    /// The addresses to trap for [`InterpreterAdapter::detect_effect`] and [`InterpreterAdapter::find_pending_input`].
    fn effect_addresses(&self) -> &'static [u16];
    fn detect_effect(&self, machine: &dyn Machine) -> Option<IoEffect>;
    /// At an effect address, describes an output that this model shows differently from the first of its family.
    fn describe_incompatibility(&self, _machine: &dyn Machine) -> Option<&'static str> {
        None
    }
    /// Returns the input that the interpreter is reading or waiting for, if [`InterpreterAdapter::inject_input`] can override it at this
    /// PC.
    fn find_pending_input(&self, machine: &dyn Machine) -> Option<InputSource>;
    /// Overrides the pending input with `value`, ending any wait. [`InterpreterAdapter::detect_effect`] then reports a normal read.
    fn inject_input(&self, machine: &mut dyn Machine, value: u32);
}

impl dyn InterpreterAdapter {
    pub fn find_slot(&self, machine: &dyn Machine, key: &str) -> Option<VariableSlot> {
        self.find_slots(machine, Some(key)).pop().map(|(_, slot)| slot)
    }

    /// Lists the name and value of each variable. The name of an array ends in `()`.
    pub fn read_variables(&self, machine: &dyn Machine) -> Vec<(String, BasicValue)> {
        let read_variable = |(key, slot): (String, VariableSlot)| {
            let brackets = if slot.dimensions.is_empty() || key.ends_with(')') { "" } else { "()" };
            (key + brackets, slot.read_value(machine))
        };
        self.find_slots(machine, None).into_iter().map(read_variable).collect()
    }

    pub fn compute_call_depth(&self, machine: &dyn Machine, sp: u16) -> usize {
        self.read_stack_frames(machine, sp).iter().filter(|frame| matches!(frame, StackFrame::Call { .. })).count()
    }

    /// Jumps, and runs until the target statement is about to start.
    pub fn go_to(
        &self,
        machine: &mut dyn Machine,
        location: StatementLocation,
        offset: usize,
    ) -> Result<(), InterpreterError> {
        self.jump(machine, location, offset);
        let mut instrumentation = machine.create_instrumentation();
        let check_arrival = |machine: &dyn Machine| self.detect_event(machine, None).map(|_| Ok(()));
        run_until(machine, &mut instrumentation, self.event_addresses(), check_arrival)
    }

    /// Creates instrumentation with a trap at each event address.
    pub fn create_instrumentation(&self, machine: &dyn Machine) -> Instrumentation {
        let mut instrumentation = machine.create_instrumentation();
        for &address in self.event_addresses() {
            instrumentation.set_trap(address, true);
        }
        instrumentation
    }
}

/// The timeout for an expression or a direct command, in emulated seconds.
const EVALUATION_TIMEOUT_SECONDS: u64 = 60;

/// Runs until `check_result` returns `Some` at one of `addresses`.
pub(crate) fn run_until<T>(
    machine: &mut dyn Machine,
    instrumentation: &mut Instrumentation,
    addresses: &[u16],
    mut check_result: impl FnMut(&dyn Machine) -> Option<Result<T, InterpreterError>>,
) -> Result<T, InterpreterError> {
    for &address in addresses {
        instrumentation.set_trap(address, true);
    }
    let until = machine.cycle() + EVALUATION_TIMEOUT_SECONDS * machine.model().cycles_per_second();
    while machine.run(until, instrumentation) {
        if let Some(result) = check_result(machine) {
            return result;
        }
    }
    Err(InterpreterError::Timeout { pc: machine.pc() })
}

/// Runs the prepared direct command until it ends or jumps into the program.
pub(crate) fn run_direct_command(
    adapter: &'static dyn InterpreterAdapter,
    machine: &mut dyn Machine,
    instrumentation: &mut Instrumentation,
    depth: usize,
) -> Result<CommandOutcome, InterpreterError> {
    run_until(machine, instrumentation, adapter.event_addresses(), |machine| {
        match adapter.detect_event(machine, None)? {
            InterpreterEvent::Terminated(report) => Some(if report.is_error {
                Err(InterpreterError::Report(report.message))
            } else {
                Ok(CommandOutcome::Returned)
            }),
            InterpreterEvent::Statement(_) => (adapter.compute_call_depth(machine, machine.stack_pointer()) <= depth)
                .then_some(Ok(CommandOutcome::Jumped)),
        }
    })
}

pub(crate) fn read_register(machine: &dyn Machine, name: &str) -> u16 {
    machine.read_register(name).unwrap_or_default()
}
