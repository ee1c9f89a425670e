//! The tape's motor, which runs only while a loader listens, and the position in the tape's signal.

use serde::{Deserialize, Serialize};

use crate::cpu::z80::{RegisterPair, Z80};
use crate::formats::tape::{TAPE_CLOCK_HZ, TapeSignal};
use crate::machine::Cycle;

/// The longest interval between two reads of a loop that times pulses.
const MAX_SAMPLING_CYCLES: Cycle = 1000;
/// A longer interval stops the tape. It is shorter than a frame, so the interrupt's keyboard scan does.
const MAX_PLAYING_INTERVAL: Cycle = 50_000;
/// So many consecutive reads by a loader start the tape, and so many by other code stop it.
const START_READ_COUNT: u8 = 8;
const STOP_READ_COUNT: u8 = 32;
/// The ROM's loader waits for a second during the pilot tone.
const MAX_LOADER_DELAY: Cycle = 2 * TAPE_CLOCK_HZ;

/// The names of the serialised fields of both types are a stored format.
#[derive(Clone, Default, Hash, PartialEq, Eq, Serialize, Deserialize)]
pub struct TapePlayer {
    pub cursor: Option<SignalCursor>,
    pub is_playing: bool,
    last_read: Cycle,
    /// Register B after the last read.
    last_counter: u8,
    /// The number of consecutive reads that disagree with `is_playing`.
    opposing_read_count: u8,
    /// The interval before the read that [`TapePlayer::classify_read`] has yet to see. `None` between instructions.
    #[serde(skip)]
    pub pending_interval: Option<Cycle>,
}

#[derive(Clone, Copy, Hash, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignalCursor {
    /// An index into [`TapeSignal::runs`].
    pub run: usize,
    /// T-states since the start of that run.
    elapsed: u64,
}

impl SignalCursor {
    pub fn at_run(run: usize) -> SignalCursor {
        SignalCursor { run, elapsed: 0 }
    }

    /// Returns the level after `cycles`, or `None` at the end of the tape. An endless tape is then wound back.
    pub fn advance(&mut self, signal: &TapeSignal, cycles: Cycle) -> Option<bool> {
        self.elapsed = self.elapsed.saturating_add(cycles);
        while let Some(run) = signal.runs.get(self.run) {
            let Some(rest) = self.elapsed.checked_sub(u64::from(run.length) * u64::from(run.count)) else {
                return Some(run.is_high_at((self.elapsed / u64::from(run.length)) as u16));
            };
            *self = SignalCursor { run: self.run + 1, elapsed: rest };
        }
        let repeat_run = signal.repeat_run.filter(|&run| run < signal.runs.len())?;
        self.run = repeat_run;
        Some(signal.runs[repeat_run].starts_high)
    }
}

impl TapePlayer {
    /// Returns the time for which the tape has played since the last read, or `None` if it is stopped.
    pub fn record_read(&mut self, cycle: Cycle) -> Option<Cycle> {
        let interval = cycle.saturating_sub(std::mem::replace(&mut self.last_read, cycle));
        self.pending_interval = Some(interval);
        self.is_playing &= interval <= MAX_PLAYING_INTERVAL;
        self.is_playing.then_some(interval)
    }

    /// Starts or stops the tape. `cpu` has just read the port, and `code` is at its PC.
    ///
    /// A loader polls with interrupts disabled, and either tests the EAR bit or counts in B without masking the keys.
    pub fn classify_read(&mut self, cpu: &Z80, code: [u8; 8]) {
        let Some(interval) = self.pending_interval.take() else { return };
        let counter = cpu.pair(RegisterPair::BC).to_be_bytes()[0];
        let is_counting = matches!(counter.wrapping_sub(std::mem::replace(&mut self.last_counter, counter)), 1 | 0xFF);
        let contains = |instruction: [u8; 2]| code.array_windows().any(|bytes| *bytes == instruction);
        // AND $40; BIT 6,A; RRA or RRCA, and then AND $20; ADD A,A, RLA or RLCA.
        let tests_ear = contains([0xE6, 0x40])
            || contains([0xCB, 0x77])
            || matches!(code[0], 0x1F | 0x0F) && contains([0xE6, 0x20])
            || matches!(code[0], 0x87 | 0x17 | 0x07);
        // AND $1F; OR $E0.
        let masks_keys = contains([0xE6, 0x1F]) || contains([0xF6, 0xE0]);
        let is_loader = !cpu.iff1 && interval <= MAX_SAMPLING_CYCLES && (tests_ear || is_counting && !masks_keys);

        self.opposing_read_count =
            if is_loader == self.is_playing { 0 } else { self.opposing_read_count.saturating_add(1) };
        if self.opposing_read_count >= if is_loader { START_READ_COUNT } else { STOP_READ_COUNT } {
            (self.is_playing, self.opposing_read_count) = (is_loader, 0);
        }
    }

    /// Whether a loader is reading the signal at `cycle`.
    pub fn is_loading(&self, cycle: Cycle) -> bool {
        self.is_playing && cycle.saturating_sub(self.last_read) < MAX_LOADER_DELAY
    }
}
