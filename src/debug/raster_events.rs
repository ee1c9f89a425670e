//! Finds the chip register writes and the interrupts of one frame, by replaying it.

use super::History;
use super::instruction_replay::InstructionReplay;
use crate::machine::Cycle;
use crate::machine::chips::RegisterWrite;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RasterEventKind {
    /// `address` is that of the memory or the port.
    Write {
        target: RegisterWrite,
        address: u16,
        value: u8,
    },
    Interrupt {
        source: &'static str,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RasterEvent {
    pub kind: RasterEventKind,
    /// The last cycle of the instruction that wrote, or the first cycle of the entry to the interrupt.
    pub cycle: Cycle,
    /// The address of the instruction that wrote, or of the handler's first one.
    pub instruction_address: u16,
    /// The cycle at which that instruction starts.
    pub instruction_cycle: Cycle,
}

/// Lists the events of the cursor's frame in order. Where the history ends within that frame, the list starts with the
/// rest of the previous frame, so it always covers one frame's length. A frame that has only just begun is left out.
pub fn list_raster_events(history: &History) -> Vec<RasterEvent> {
    /// More than one step takes, so a run to the start of a frame ends within this many cycles after it.
    const LEAD_CYCLES: Cycle = 128;
    let (spec, frame_length) = (history.model().spec(), history.model().cycles_per_frame());
    let (frame_start, history_end) = (history.cycle_after_frames(0), *history.range().end());
    let has_just_begun = history_end < frame_start + LEAD_CYCLES;
    let end = if has_just_begun { frame_start } else { history_end.min(frame_start + frame_length) };
    let start = end.saturating_sub(frame_length);
    let mut replay = InstructionReplay::new(history, start.saturating_sub(LEAD_CYCLES)..end);
    let mut events = Vec::new();
    while let Some(step) = replay.execute_step() {
        for &access in step.accesses {
            events.extend(spec.chips.decode_write(step.machine, access).map(|target| RasterEvent {
                kind: RasterEventKind::Write { target, address: access.address, value: access.value },
                cycle: step.cycles.end - 1,
                instruction_address: step.address,
                instruction_cycle: step.cycles.start,
            }));
        }
        events.extend(step.interrupt.map(|interrupt| RasterEvent {
            kind: RasterEventKind::Interrupt { source: interrupt.source },
            cycle: step.cycles.end,
            instruction_address: step.machine.pc(),
            instruction_cycle: step.machine.cycle(),
        }));
    }
    events.retain(|event| (start..end).contains(&event.cycle));
    events
}
