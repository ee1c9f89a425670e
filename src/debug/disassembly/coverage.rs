//! The addresses at which instructions have run. They are found by replaying, so running records nothing.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::debug::History;
use crate::debug::instruction_replay::InstructionReplay;
use crate::machine::{Cycle, Machine, PhysicalAddress};

#[derive(Clone, Debug, Default)]
pub struct CodeCoverage {
    /// The first byte of each instruction, so that code that has since been replaced does not count.
    opcodes: FxHashMap<PhysicalAddress, u8>,
    /// The latest contiguous range that has been replayed.
    replayed_cycles: Range<Cycle>,
}

impl CodeCoverage {
    /// The history that is replayed for a machine that is paused.
    pub const DEFAULT_FRAME_COUNT: u64 = 50;

    /// Adds the instructions of the `frame_count` frames before the cursor of `history`.
    pub fn extend_from_history(&mut self, history: &History, frame_count: u64) {
        let end = history.cycle();
        let start = end.saturating_sub(frame_count * history.model().cycles_per_frame());
        let known = self.replayed_cycles.clone();
        let missing_ranges = if known.start <= end && start <= known.end {
            self.replayed_cycles = known.start.min(start)..known.end.max(end);
            [start..known.start, known.end..end]
        } else {
            self.replayed_cycles = start..end;
            [start..end, end..end]
        };
        for range in missing_ranges.into_iter().filter(|range| !range.is_empty()) {
            let mut replay = InstructionReplay::new(history, range);
            while let Some(machine) = replay.peek_machine() {
                self.opcodes.insert(machine.physical_address(machine.pc()), machine.peek(machine.pc()));
                replay.execute_step();
            }
        }
    }

    /// Whether the instruction that is now at `address` has run.
    pub fn has_run(&self, machine: &dyn Machine, address: u16) -> bool {
        self.opcodes.get(&machine.physical_address(address)) == Some(&machine.peek(address))
    }
}
