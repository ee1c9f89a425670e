//! Replays a part of a history one instruction at a time, on a copy of the machine.

use std::ops::Range;

use super::history::{Cursor, History};
use crate::machine::chips::Interrupt;
use crate::machine::{BusAccess, Cycle, Machine};

pub(super) struct InstructionReplay<'a> {
    history: &'a History,
    cursor: Cursor,
    end: Cycle,
    accesses: Vec<BusAccess>,
}

/// One instruction, and the entry to any interrupt that followed it.
pub(super) struct ReplayedStep<'a> {
    pub address: u16,
    /// From the start of the instruction to its end, without the interrupt.
    pub cycles: Range<Cycle>,
    /// Without those of the interrupt.
    pub accesses: &'a [BusAccess],
    pub interrupt: Option<Interrupt>,
    /// The state after the step.
    pub machine: &'a dyn Machine,
}

impl<'a> InstructionReplay<'a> {
    /// `range` is clamped to the recorded history.
    pub fn new(history: &'a History, range: Range<Cycle>) -> InstructionReplay<'a> {
        let end = range.end.min(*history.range().end());
        InstructionReplay { history, cursor: history.fork_cursor(range.start.min(end)), end, accesses: Vec::new() }
    }

    /// Returns the state before the next instruction, or `None` at the end of the range.
    pub fn peek_machine(&mut self) -> Option<&dyn Machine> {
        self.cursor.cross_segment_end(&self.history.timeline);
        (self.cursor.cycle() < self.end).then(|| self.cursor.machine())
    }

    /// Returns `None` at the end of the range.
    pub fn execute_step(&mut self) -> Option<ReplayedStep<'_>> {
        let (address, start) = self.peek_machine().map(|machine| (machine.pc(), machine.cycle()))?;
        self.accesses.clear();
        self.cursor.step_instruction(&self.history.timeline, &mut self.accesses);
        let machine = self.cursor.machine();
        let interrupt = machine.model().spec().chips.detect_interrupt(machine, address, &self.accesses);
        let (access_count, cycle_count) = interrupt.map_or((0, 0), |entry| (entry.access_count, entry.cycle_count));
        Some(ReplayedStep {
            address,
            cycles: start..machine.cycle() - cycle_count,
            accesses: &self.accesses[..self.accesses.len() - access_count],
            interrupt,
            machine,
        })
    }
}
