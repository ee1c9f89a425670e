//! One of a CIA's two interval timers. Its control bits reach the counter through short pipelines.

use serde::{Deserialize, Serialize};

use crate::machine::Cycle;

const START: u8 = 0x01;
const DRIVES_PORT: u8 = 0x02;
const TOGGLES: u8 = 0x04;
const ONE_SHOT: u8 = 0x08;
const FORCE_LOAD: u8 = 0x10;

/// Stages of `count_pipeline`. A pulse enters, reaches the underflow test, and then decrements the counter.
const COUNT_ENTERS: u8 = 0b001;
const COUNT_TESTS: u8 = 0b010;
const COUNT_DECREMENTS: u8 = 0b100;
const COUNTING: u8 = COUNT_ENTERS | COUNT_TESTS | COUNT_DECREMENTS;

/// Stages of `load_pipeline`.
const LOAD_REQUESTED: u8 = 0b001;
const LOAD_NOW: u8 = 0b010;
const LOAD_DONE: u8 = 0b100;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Timer {
    pub counter: u16,
    pub latch: u16,
    pub control: u8,
    /// Whether the timer is started and counts clock cycles.
    clocked: bool,
    count_pipeline: u8,
    load_pipeline: u8,
    /// The one-shot bit acts for a cycle after it is cleared.
    was_one_shot: bool,
    underflowed: bool,
    toggle: bool,
}

impl Timer {
    pub const RESET: Timer = Timer {
        counter: 0xFFFF,
        latch: 0xFFFF,
        control: 0,
        clocked: false,
        count_pipeline: 0,
        load_pipeline: 0,
        was_one_shot: false,
        underflowed: false,
        toggle: false,
    };

    pub fn is_started(&self) -> bool {
        self.control & START != 0
    }

    /// Runs one cycle; `pulse` is an external count pulse. Returns true on an underflow.
    pub fn tick(&mut self, pulse: bool) -> bool {
        if pulse && self.is_started() {
            self.count_pipeline |= COUNT_ENTERS;
        }
        if self.count_pipeline & COUNT_DECREMENTS != 0 {
            self.counter = self.counter.wrapping_sub(1);
        }
        let one_shot = self.control & ONE_SHOT != 0;
        self.underflowed = self.counter == 0 && self.count_pipeline & COUNT_TESTS != 0;
        if self.underflowed {
            self.toggle = !self.toggle;
            self.load_pipeline |= LOAD_NOW;
            if one_shot || self.was_one_shot {
                self.control &= !START;
                self.clocked = false;
                self.count_pipeline = 0;
            }
        }
        if self.load_pipeline & LOAD_NOW != 0 {
            self.counter = self.latch;
            self.count_pipeline &= !COUNT_TESTS;
        }
        self.count_pipeline = self.count_pipeline << 1 & COUNTING | u8::from(self.clocked);
        self.load_pipeline = self.load_pipeline << 1 & (LOAD_NOW | LOAD_DONE);
        self.was_one_shot = one_shot;
        self.underflowed
    }

    /// The number of cycles for which, without external pulses, the timer only counts down.
    pub fn cycles_until_next_event(&self) -> Cycle {
        let is_stable = self.load_pipeline == 0 && self.was_one_shot == (self.control & ONE_SHOT != 0);
        match (is_stable, self.clocked, self.count_pipeline) {
            (true, false, 0) => Cycle::MAX,
            (true, true, COUNTING) => self.counter.saturating_sub(1).into(),
            _ => 0,
        }
    }

    /// Runs for `cycles` without external pulses. Returns whether the timer underflowed.
    pub fn run(&mut self, mut cycles: Cycle) -> bool {
        let mut underflows = 0;
        while cycles > 0 {
            let skipped_cycles = self.cycles_until_next_event().min(cycles);
            if skipped_cycles > 0 {
                self.counter -= if self.clocked { skipped_cycles as u16 } else { 0 };
                cycles -= skipped_cycles;
                continue;
            }
            cycles -= 1;
            if self.tick(false) {
                underflows += 1;
                if underflows == 2 && self.clocked {
                    // The state is now periodic; `toggle` repeats after two periods.
                    cycles %= 2 * (Cycle::from(self.latch.max(1)) + 1);
                }
            }
        }
        underflows > 0
    }

    /// Returns the level of PB6 or PB7, if the timer drives that pin.
    pub fn output(&self) -> Option<bool> {
        let level = if self.control & TOGGLES != 0 { self.toggle } else { self.underflowed };
        (self.control & DRIVES_PORT != 0).then_some(level)
    }

    pub fn write_latch(&mut self, high: bool, value: u8) {
        let [old_low, old_high] = self.latch.to_le_bytes();
        self.latch = u16::from_le_bytes(if high { [old_low, value] } else { [value, old_high] });
        if self.load_pipeline & LOAD_DONE != 0 {
            self.counter = self.latch;
        }
        if high && !self.is_started() {
            self.load_pipeline |= LOAD_REQUESTED;
        }
    }

    /// `input_bits` masks the control bits that select a count source other than the clock.
    pub fn write_control(&mut self, value: u8, input_bits: u8) {
        self.toggle |= value & !self.control & START != 0;
        self.control = value & !FORCE_LOAD;
        self.clocked = value & (START | input_bits) == START;
        self.count_pipeline = self.count_pipeline & !COUNT_ENTERS | u8::from(self.clocked);
        if value & FORCE_LOAD != 0 {
            self.load_pipeline |= LOAD_REQUESTED;
        }
    }
}
