//! Breakpoints and watchpoints. [`BreakpointEvaluator`] finds their hits.

mod evaluator;
mod log_message;
mod mapped_range;
mod requests;

pub(super) use evaluator::{BreakpointEvaluator, Hit, HitKind, watches_collisions};
pub(super) use log_message::LogBuffer;
pub use log_message::LogMessage;
pub use mapped_range::MappedRange;
pub use requests::{BreakpointTarget, EditorBreakpoint, EditorBreakpoints};

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{CodeLocation, Expression};
use crate::basic::interpreter::{BasicValue, StatementLocation};
use crate::machine::{BusAccessKind, Cycle};

/// The event at which a breakpoint, a watchpoint or a step stops.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Before a statement.
    Statement(StatementLocation),
    /// Before the instruction at an address.
    Address(u16),
    /// After a statement that assigns or changes the variable. `key` is the result of `variable_key`.
    Variable {
        key: String,
        subscripts: Vec<u16>,
    },
    /// After an instruction that makes this kind of access to one of the addresses.
    Access(BusAccessKind, RangeInclusive<u16>),
    /// After an instruction that writes this storage, through whichever address it is paged in at.
    StorageWrite(MappedRange),
    /// After a read or write of a port. A number below 256 matches the low byte alone.
    Port(u16),
    /// Before a statement that has not run before.
    NewStatement,
    /// After machine code reads memory that nothing has written.
    UnwrittenRead,
    /// After a write to the program's own instructions.
    CodeWrite,
    /// Before any statement, or any with at most `max_call_depth` open GOSUBs.
    AnyStatement {
        max_call_depth: Option<usize>,
    },
    AnyInstruction,
    /// Before any statement, and before any instruction that is not part of the firmware.
    AnyProgramCode,
    /// Before the instruction at `address`, unless the stack is deeper than `stack_pointer`, as in a recursive call.
    AfterCall {
        address: u16,
        stack_pointer: u16,
    },
    /// After a return instruction that leaves the stack shallower than `stack_pointer`.
    Return {
        stack_pointer: u16,
    },
}

impl Trigger {
    /// Parses the operand of `catch`.
    pub(super) fn from_catch_event(event: &str) -> Option<Trigger> {
        match event.to_lowercase().as_str() {
            "new" => Some(Trigger::NewStatement),
            "unwritten" => Some(Trigger::UnwrittenRead),
            "code" => Some(Trigger::CodeWrite),
            _ => None,
        }
    }

    /// Whether a stop at this trigger is shown as an instruction and not as a BASIC statement.
    pub fn is_low_level(&self) -> bool {
        use Trigger::*;
        matches!(self, Address(_) | UnwrittenRead | AnyInstruction | AfterCall { .. } | Return { .. })
    }
}

impl From<CodeLocation> for Trigger {
    fn from(location: CodeLocation) -> Trigger {
        match location {
            CodeLocation::Statement(statement) => Trigger::Statement(statement),
            CodeLocation::Instruction(address) => Trigger::Address(address),
        }
    }
}

/// Counted from 1, and never reused within a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BreakpointId(pub usize);

impl fmt::Display for BreakpointId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// When a breakpoint stops, or what it prints instead.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BreakpointOptions {
    /// An expression.
    pub condition: Option<String>,
    /// The number of hits that pass before it takes effect.
    pub ignore_count: usize,
    /// The template of a [`LogMessage`]. With one, the breakpoint does not stop execution.
    pub log_message: Option<String>,
}

/// Writes the options as they follow a target in the command language, each after a space.
impl fmt::Display for BreakpointOptions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(template) = &self.log_message {
            write!(out, " log \"{}\"", template.replace('"', "\"\""))?;
        }
        if self.ignore_count > 0 {
            write!(out, " hit {}", self.ignore_count.saturating_add(1))?;
        }
        self.condition.as_ref().map_or(Ok(()), |condition| write!(out, " if {condition}"))
    }
}

/// A breakpoint or watchpoint.
#[derive(Clone, Debug)]
pub struct Breakpoint {
    pub id: BreakpointId,
    pub trigger: Trigger,
    pub condition: Option<Expression>,
    /// The number of hits that pass before it stops execution, counted from when it was added.
    pub ignore_count: usize,
    pub log_message: Option<LogMessage>,
    /// The command that `trigger` was resolved from, without its options.
    pub command: Option<String>,
    /// Whether it comes from an [`EditorBreakpoint`], whose triggers all have the same id.
    pub is_from_editor: bool,
}

impl Breakpoint {
    pub fn to_options(&self) -> BreakpointOptions {
        BreakpointOptions {
            condition: self.condition.as_ref().map(|condition| condition.text.clone()),
            ignore_count: self.ignore_count,
            log_message: self.log_message.as_ref().map(|message| message.template.clone()),
        }
    }
}

/// The breakpoints of one run. Evaluators share the entries and never copy them.
#[derive(Clone, Default)]
pub struct BreakpointSet {
    entries: Vec<Arc<Breakpoint>>,
    /// The entries of the latest [`EditorBreakpoints`].
    editor_entries: Vec<EditorBreakpoint>,
    last_id: usize,
    /// Incremented by every change.
    revision: u64,
}

impl BreakpointSet {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Breakpoint>> {
        self.entries.iter()
    }

    pub fn get(&self, id: BreakpointId) -> Option<&Arc<Breakpoint>> {
        self.iter().find(|breakpoint| breakpoint.id == id)
    }

    pub(super) fn revision(&self) -> u64 {
        self.revision
    }

    /// Adds the breakpoint that `create` builds for the next id.
    pub(super) fn add(&mut self, create: impl FnOnce(BreakpointId) -> Breakpoint) -> Arc<Breakpoint> {
        self.last_id += 1;
        self.insert(create(BreakpointId(self.last_id)))
    }

    fn insert(&mut self, breakpoint: Breakpoint) -> Arc<Breakpoint> {
        self.revision += 1;
        self.entries.push_mut(Arc::new(breakpoint)).clone()
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&Breakpoint) -> bool) {
        self.revision += 1;
        self.entries.retain(|breakpoint| keep(breakpoint));
    }
}

/// The cycles of the hits that each breakpoint has ignored, so that replaying a hit does not count it twice.
#[derive(Clone, Default)]
pub(super) struct HitCounter(FxHashMap<BreakpointId, Vec<Cycle>>);

impl HitCounter {
    /// Counts `hit`, and returns whether it stops execution.
    pub fn count(&mut self, hit: &Hit) -> bool {
        let HitKind::Trigger { breakpoint: Some(breakpoint), .. } = &hit.kind else { return true };
        let ignored = self.0.entry(breakpoint.id).or_default();
        let earlier_count = ignored.partition_point(|&cycle| cycle < hit.cycle);
        let is_ignored = earlier_count < breakpoint.ignore_count;
        if is_ignored && ignored.get(earlier_count) != Some(&hit.cycle) {
            ignored.insert(earlier_count, hit.cycle);
        }
        !is_ignored
    }

    fn reset(&mut self, id: BreakpointId) {
        self.0.remove(&id);
    }

    /// Discards the hits after `end`.
    pub fn truncate(&mut self, end: Cycle) {
        for ignored in self.0.values_mut() {
            ignored.retain(|&cycle| cycle <= end);
        }
    }
}

/// The values before and after a watched access.
#[derive(Clone, Debug, PartialEq)]
pub enum ValueChange {
    /// `None` where the variable does not exist.
    Variable { old: Option<BasicValue>, new: Option<BasicValue> },
    /// For a read, `old` equals `new`.
    Byte { kind: BusAccessKind, address: u16, old: u8, new: u8 },
    /// A cell of the screen.
    Character { old: char, new: char },
}

/// The code or command that made a watched access.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Writer {
    /// An access by the interpreter is attributed to the statement that was running.
    Code(CodeLocation),
    /// The console command of a debugger edit.
    Debugger(String),
}

/// One write, or one watched read.
#[derive(Clone, Debug, PartialEq)]
pub struct WriteRecord {
    pub writer: Writer,
    /// The cycle at which `writer` started.
    pub start_cycle: Cycle,
    /// The cycle at which the write was complete. For INPUT it is long after `start_cycle`.
    pub end_cycle: Cycle,
    pub change: ValueChange,
}

impl WriteRecord {
    /// The address of the writing instruction, unless the interpreter or the debugger wrote.
    pub fn instruction_address(&self) -> Option<u16> {
        match self.writer {
            Writer::Code(CodeLocation::Instruction(address)) => Some(address),
            _ => None,
        }
    }
}
