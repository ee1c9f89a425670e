//! Lists the latest statements or instructions with the values that they changed: the `trace` command.

use super::{Cancelled, HistorySearch};
use crate::basic::interpreter::{BasicValue, IoEffect, ProgramOutput};
use crate::common::TaskProgress;
use crate::cpu::{FlowKind, Instruction};
use crate::debug::instruction_replay::InstructionReplay;
use crate::debug::trace::TraceEvent;
use crate::debug::{CodeLocation, History, Inspector, StepUnit, Trigger};
use crate::machine::{BusAccess, BusAccessKind, Cycle, Machine};

pub const MAX_TRACE_LENGTH: usize = 100_000;
/// A statement that changes more elements of one array is reported as a change of the whole array.
const MAX_ELEMENT_CHANGE_COUNT: usize = 8;
/// The length of the first replay that looks for the start of an instruction trace.
const FIRST_REPLAY_CYCLES: Cycle = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum TracedChange {
    /// A variable or an element. `old` is `None` if it did not exist.
    Variable {
        name: String,
        old: Option<BasicValue>,
        new: BasicValue,
    },
    Register {
        name: &'static str,
        old: u16,
        new: u16,
    },
    /// A write to memory or to a port.
    Access(BusAccess),
    /// An interrupt from this source followed the instruction.
    Interrupt(&'static str),
}

#[derive(Clone, Debug)]
pub struct TraceRow {
    pub location: CodeLocation,
    pub start_cycle: Cycle,
    /// The instruction as it was when it ran. `None` for a statement.
    pub instruction: Option<Instruction>,
    pub changes: Vec<TracedChange>,
}

/// Returns the last `count` statements or instructions that started before the cursor, oldest first.
pub fn find_trace(
    history: &History,
    inspector: Inspector,
    unit: StepUnit,
    count: usize,
    progress: &TaskProgress,
) -> Result<Vec<TraceRow>, Cancelled> {
    let Some(skip_count) = count.checked_sub(1) else { return Ok(Vec::new()) };
    let lists_statements = unit == StepUnit::Statement && history.program.debug_info().has_statements();
    let (trigger, replay_length) = if lists_statements {
        (Trigger::AnyStatement { max_call_depth: None }, Cycle::MAX)
    } else {
        (Trigger::AnyInstruction, FIRST_REPLAY_CYCLES)
    };
    let hits = HistorySearch::new(history, [], [trigger]).find_previous_hits(skip_count, replay_length, progress)?;
    let start = hits.first().map_or(0, |hit| hit.cycle);
    let mut rows = if lists_statements {
        trace_statements(history, inspector, start, progress)?
    } else {
        trace_instructions(history, start, progress)?
    };
    Ok(rows.split_off(rows.len().saturating_sub(count)))
}

fn check_cancellation(progress: &TaskProgress) -> Result<(), Cancelled> {
    if progress.is_cancelled() { Err(Cancelled) } else { Ok(()) }
}

fn trace_statements(
    history: &History,
    inspector: Inspector,
    start: Cycle,
    progress: &TaskProgress,
) -> Result<Vec<TraceRow>, Cancelled> {
    let (timeline, end) = (&history.timeline, history.cycle());
    let first_subscript = usize::from(history.interpreter().array_layout().first_subscript);
    let mut cursor = history.fork_cursor(start);
    cursor.traced.trap_effects();
    let mut variables = inspector.read_basic_variables(cursor.machine());
    let mut rows: Vec<TraceRow> = Vec::new();
    while cursor.cycle() < end {
        check_cancellation(progress)?;
        let statement = cursor.interpreter_state().running_statement();
        if let Some(statement) = statement
            && rows.last().is_none_or(|row| row.start_cycle != statement.cycle)
            && history.program.debug_info().is_step(statement.location)
        {
            let location = CodeLocation::Statement(statement.location);
            rows.push(TraceRow { location, start_cycle: statement.cycle, instruction: None, changes: Vec::new() });
        }
        let event = cursor.run_to_event(timeline, end);
        let mut changes = Vec::new();
        if event == Some(TraceEvent::Trap)
            && let Some(IoEffect::Output(ProgramOutput::Poke { address, value })) = cursor.traced.read_effect()
        {
            let old_value = cursor.machine().peek(address);
            changes.push(TracedChange::Access(BusAccess { kind: BusAccessKind::Write, address, value, old_value }));
        }
        if event != Some(TraceEvent::Trap) || cursor.cycle() >= end {
            let old_variables = std::mem::replace(&mut variables, inspector.read_basic_variables(cursor.machine()));
            for (index, (name, new)) in variables.iter().enumerate() {
                let is_same_name = |(old_name, _): &&(String, BasicValue)| old_name == name;
                let old = old_variables.get(index).filter(is_same_name);
                let old = old.or_else(|| old_variables.iter().find(is_same_name)).map(|(_, value)| value);
                changes.extend(compare_variable(name, old, new, first_subscript));
            }
        }
        if let Some(row) = rows.last_mut().filter(|_| statement.is_some()) {
            row.changes.extend(changes);
        }
        // What a debugger edit changes belongs to no statement.
        if cursor.cross_segment_end(timeline) {
            variables = inspector.read_basic_variables(cursor.machine());
        }
    }
    Ok(rows)
}

fn compare_variable(name: &str, old: Option<&BasicValue>, new: &BasicValue, base: usize) -> Vec<TracedChange> {
    if old == Some(new) {
        return Vec::new();
    }
    let mut changes = Vec::new();
    if let Some((stem, old)) = name.strip_suffix("()").zip(old) {
        compare_elements(stem, &mut Vec::new(), old, new, base, &mut changes);
    }
    if changes.is_empty() || changes.len() > MAX_ELEMENT_CHANGE_COUNT {
        return vec![TracedChange::Variable { name: name.to_owned(), old: old.cloned(), new: new.clone() }];
    }
    changes
}

/// Appends a change for each element below `subscripts` that differs. `base` is the first subscript.
fn compare_elements(
    stem: &str,
    subscripts: &mut Vec<String>,
    old: &BasicValue,
    new: &BasicValue,
    base: usize,
    changes: &mut Vec<TracedChange>,
) {
    if let (BasicValue::Array(old_items), BasicValue::Array(new_items)) = (old, new)
        && old_items.len() == new_items.len()
    {
        for (subscript, (old, new)) in (base..).zip(old_items.iter().zip(new_items)) {
            if old != new {
                subscripts.push(subscript.to_string());
                compare_elements(stem, subscripts, old, new, base, changes);
                subscripts.pop();
            }
        }
    } else {
        let name = format!("{stem}({})", subscripts.join(","));
        changes.push(TracedChange::Variable { name, old: Some(old.clone()), new: new.clone() });
    }
}

fn trace_instructions(history: &History, start: Cycle, progress: &TaskProgress) -> Result<Vec<TraceRow>, Cancelled> {
    let untraced_registers = history.model().spec().cpu.untraced_registers;
    let read_start = |machine: &dyn Machine| (machine.disassemble(machine.pc()), machine.list_registers());
    let mut replay = InstructionReplay::new(history, start..history.cycle());
    let mut rows: Vec<TraceRow> = Vec::new();
    let mut is_halted = false;
    while let Some((instruction, old_registers)) = replay.peek_machine().map(read_start)
        && let Some(step) = replay.execute_step()
    {
        check_cancellation(progress)?;
        let registers = old_registers.into_iter().zip(step.machine.list_registers());
        let mut changes: Vec<TracedChange> = registers
            .filter(|(old, new)| old != new && !untraced_registers.contains(&old.name))
            .map(|(old, new)| TracedChange::Register { name: old.name, old: old.value, new: new.value })
            .collect();
        let is_write = |access: &BusAccess| matches!(access.kind, BusAccessKind::Write | BusAccessKind::PortOut);
        changes.extend(step.accesses.iter().copied().filter(is_write).map(TracedChange::Access));
        changes.extend(step.interrupt.map(|interrupt| TracedChange::Interrupt(interrupt.source)));
        // A halted CPU repeats its instruction, which is one row.
        let was_halted = is_halted;
        is_halted = instruction.flow == FlowKind::Halt && step.machine.pc() == step.address;
        match rows.last_mut() {
            Some(row) if was_halted => row.changes.extend(changes),
            _ => rows.push(TraceRow {
                location: CodeLocation::Instruction(step.address),
                start_cycle: step.cycles.start,
                instruction: Some(instruction),
                changes,
            }),
        }
    }
    Ok(rows)
}
