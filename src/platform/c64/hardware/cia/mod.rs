//! The 6526 CIA. It ticks cycle by cycle only around an event, and skips the cycles in between.

mod shift_register;
mod time_of_day;
mod timer;

use serde::{Deserialize, Serialize};

use shift_register::ShiftRegister;
use time_of_day::TimeOfDay;
use timer::Timer;

use super::VideoStandard;
use super::interrupt::InterruptLine;
use crate::formats::Result;
use crate::machine::Cycle;
use crate::machine::state::ensure_in_range;

pub const PORT_A: usize = 0;
pub const PORT_B: usize = 1;
const INTERRUPTS: usize = 13;

#[rustfmt::skip]
pub const REGISTER_NAMES: [&str; 16] = [
    "port A", "port B", "direction A", "direction B", "timer A low", "timer A high", "timer B low", "timer B high",
    "tenths", "seconds", "minutes", "hours", "serial data", "interrupts", "control A", "control B",
];

// Interrupt sources in the ICR.
const TIMER_A: u8 = 0x01;
const TIMER_B: u8 = 0x02;
const ALARM: u8 = 0x04;
const SERIAL: u8 = 0x08;
const REQUEST: u8 = 0x80;

// Control A.
const COUNTS_CNT: u8 = 0x20;
const SENDS_SERIAL: u8 = 0x40;
const FIFTY_HERTZ: u8 = 0x80;
// Control B.
const COUNTS_TIMER_A: u8 = 0x40;
const SETS_ALARM: u8 = 0x80;

/// Pipeline stages: the cycle in which the signal was set.
const THIS_CYCLE: u8 = 0b001;
const ONE_CYCLE_AGO: u8 = 0b010;
const TWO_CYCLES_AGO: u8 = 0b100;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Cia {
    /// The first cycle that the CIA has not run.
    clock: Cycle,
    data: [u8; 2],
    direction: [u8; 2],
    timers: [Timer; 2],
    time_of_day: TimeOfDay,
    #[serde(flatten)]
    pub serial: ShiftRegister,
    flags: u8,
    mask: u8,
    /// Pipelines that delay the IRQ pin, ICR bit 7 and the effect of an ICR read.
    irq_pipeline: u8,
    request_flag_pipeline: u8,
    acknowledge_pipeline: u8,
    pub interrupt_line: InterruptLine,
    /// The cycle at which `interrupt_line` was asserted, until the board consumes the edge.
    pub pending_edge: Option<Cycle>,
}

impl Cia {
    pub fn new(standard: VideoStandard) -> Self {
        Cia {
            clock: 0,
            data: [0; 2],
            direction: [0; 2],
            timers: [Timer::RESET; 2],
            time_of_day: TimeOfDay::new(standard),
            serial: ShiftRegister::default(),
            flags: 0,
            mask: 0,
            irq_pipeline: 0,
            request_flag_pipeline: 0,
            acknowledge_pipeline: 0,
            interrupt_line: InterruptLine::default(),
            pending_edge: None,
        }
    }

    pub fn set_standard(&mut self, standard: VideoStandard) {
        self.time_of_day.standard = standard;
    }

    /// Runs the cycles before `until`.
    pub fn advance(&mut self, until: Cycle) {
        while self.clock < until {
            let skipped_cycles =
                self.cycles_until_next_event().min(self.time_of_day.next_pulse.min(until) - self.clock);
            if skipped_cycles == 0 {
                self.tick();
                continue;
            }
            for (timer, flag) in self.timers.iter_mut().zip([TIMER_A, TIMER_B]) {
                self.flags |= if timer.run(skipped_cycles) { flag } else { 0 };
            }
            self.clock += skipped_cycles;
        }
    }

    /// The number of cycles for which the timers can run independently, affecting only their ICR flags.
    fn cycles_until_next_event(&self) -> Cycle {
        let enabled_sources = if self.interrupt_line.is_asserted() { 0 } else { self.mask };
        if self.irq_pipeline | self.request_flag_pipeline | self.acknowledge_pipeline | self.flags & enabled_sources
            != 0
            || self.serial.has_delayed_events()
        {
            return 0;
        }
        let [a, b] = &self.timers;
        let a_has_consumer = b.control & COUNTS_TIMER_A != 0 && b.is_started() || self.serial.is_sending();
        let limit =
            |timer: &Timer, has_effect: bool| if has_effect { timer.cycles_until_next_event() } else { Cycle::MAX };
        limit(a, a_has_consumer || enabled_sources & TIMER_A != 0).min(limit(b, enabled_sources & TIMER_B != 0))
    }

    /// Returns the earliest cycle at which a new interrupt can occur.
    pub fn next_event_cycle(&self) -> Cycle {
        if (self.mask == 0 || self.interrupt_line.is_asserted()) && self.irq_pipeline == 0 {
            return Cycle::MAX;
        }
        let alarm = if self.mask & ALARM != 0 { self.time_of_day.next_pulse } else { Cycle::MAX };
        self.clock.saturating_add(self.cycles_until_next_event()).min(alarm)
    }

    fn tick(&mut self) {
        [self.irq_pipeline, self.request_flag_pipeline] =
            [self.irq_pipeline, self.request_flag_pipeline].map(|line| line << 1 & ONE_CYCLE_AGO);
        self.acknowledge_pipeline = self.acknowledge_pipeline << 1 & (ONE_CYCLE_AGO | TWO_CYCLES_AGO);

        let [a, b] = &mut self.timers;
        let a_underflows = a.tick(false);
        let b_underflows = b.tick(a_underflows && b.control & COUNTS_TIMER_A != 0);
        let mut events = if a_underflows { TIMER_A } else { 0 } | if b_underflows { TIMER_B } else { 0 };
        if self.clock == self.time_of_day.next_pulse && self.time_of_day.tick(a.control & FIFTY_HERTZ != 0) {
            events |= ALARM;
        }
        if self.serial.tick(a_underflows, a.latch) {
            events |= SERIAL;
        }

        if self.acknowledge_pipeline & TWO_CYCLES_AGO != 0 {
            self.flags &= !REQUEST;
        }
        if self.request_flag_pipeline & ONE_CYCLE_AGO != 0 {
            self.flags |= REQUEST;
        }
        if self.irq_pipeline & ONE_CYCLE_AGO != 0 && self.interrupt_line.set(true, self.clock) {
            self.pending_edge.get_or_insert(self.clock);
        }
        self.raise_interrupts(events);
        // The 6526 loses timer B's flag, but not its interrupt, in the cycle after an ICR read.
        if self.acknowledge_pipeline & ONE_CYCLE_AGO != 0 {
            self.flags &= !TIMER_B;
        }
        self.clock += 1;
    }

    fn raise_interrupts(&mut self, events: u8) {
        self.flags |= events;
        if self.flags & self.mask != 0 && !self.interrupt_line.is_asserted() {
            self.irq_pipeline |= THIS_CYCLE;
            self.request_flag_pipeline |= THIS_CYCLE;
        }
    }

    /// Returns the levels that the CIA drives on `port`. Input pins are pulled high.
    pub fn output(&self, port: usize) -> u8 {
        let mut pins = self.data[port] | !self.direction[port];
        for (timer, pin) in self.timers.iter().zip([0x40, 0x80]) {
            if let (PORT_B, Some(high)) = (port, timer.output()) {
                pins = pins & !pin | if high { pin } else { 0 };
            }
        }
        pins
    }

    pub fn interrupt_mask(&self) -> u8 {
        self.mask
    }

    pub fn timer_latch(&self, timer_index: usize) -> u16 {
        self.timers[timer_index].latch
    }

    /// Returns `register` as of the last cycle run. The ports read as if nothing were attached.
    pub fn peek(&self, register: usize) -> u8 {
        match register {
            PORT_A | PORT_B => self.output(register),
            2 | 3 => self.direction[register - 2],
            4..=7 => self.timers[(register - 4) / 2].counter.to_le_bytes()[register % 2],
            8..=11 => self.time_of_day.peek(register - 8),
            12 => self.serial.data,
            INTERRUPTS => self.flags,
            _ => self.timers[register - 14].control,
        }
    }

    /// Applies the side effects of reading `register` in the last cycle run.
    pub fn apply_read_effects(&mut self, register: usize) {
        match register {
            8..=11 => self.time_of_day.apply_read_effects(register - 8),
            INTERRUPTS => {
                self.flags &= REQUEST;
                self.irq_pipeline = 0;
                self.acknowledge_pipeline |= THIS_CYCLE;
                self.interrupt_line.set(false, self.clock);
            }
            _ => {}
        }
    }

    /// Writes `register` in the last cycle run.
    pub fn write(&mut self, register: usize, value: u8) {
        match register {
            PORT_A | PORT_B => self.data[register] = value,
            2 | 3 => self.direction[register - 2] = value,
            4..=7 => self.timers[(register - 4) / 2].write_latch(register % 2 == 1, value),
            8..=11 => {
                if self.time_of_day.write(register - 8, value, self.timers[1].control & SETS_ALARM != 0) {
                    self.raise_interrupts(ALARM);
                }
            }
            12 => self.serial.write(value, self.timers[0].control & SENDS_SERIAL != 0),
            INTERRUPTS => self.write_mask(value),
            14 => {
                if (value ^ self.timers[0].control) & SENDS_SERIAL != 0 {
                    self.serial.change_direction(value & SENDS_SERIAL != 0);
                }
                self.timers[0].write_control(value, COUNTS_CNT);
            }
            _ => self.timers[1].write_control(value, COUNTS_CNT | COUNTS_TIMER_A),
        }
    }

    fn write_mask(&mut self, value: u8) {
        self.mask = if value & 0x80 != 0 { self.mask | value & 0x1F } else { self.mask & !value };
        if self.flags & self.mask == 0 && self.acknowledge_pipeline & TWO_CYCLES_AGO != 0 {
            self.irq_pipeline = 0;
            self.request_flag_pipeline = 0;
        }
    }

    /// Checks a stored CIA, which must have run up to `clock`.
    pub fn validate(&self, clock: Cycle) -> Result<()> {
        ensure_in_range(self.clock == clock, "a CIA's clock")?;
        ensure_in_range(self.time_of_day.is_valid(clock), "a CIA's time of day")
    }
}
