//! A CIA's time-of-day clock, which counts the cycles of the mains.

use serde::{Deserialize, Serialize};

use crate::machine::Cycle;
use crate::platform::c64::hardware::VideoStandard;

const TENTHS: usize = 0;
const HOURS: usize = 3;
const PM: u8 = 0x80;
/// The implemented bits of the tenths, seconds, minutes and hours registers.
const REGISTER_MASKS: [u8; 4] = [0x0F, 0x7F, 0x7F, 0x9F];

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct TimeOfDay {
    #[serde(skip)]
    pub standard: VideoStandard,
    time: [u8; 4],
    alarm: [u8; 4],
    /// Reading the hours latches the time until the tenths are read.
    latched_time: Option<[u8; 4]>,
    running: bool,
    divider: u8,
    pub next_pulse: Cycle,
}

fn next_pulse_after(standard: VideoStandard, cycle: Cycle) -> Cycle {
    let (cycles_per_second, mains_hz) = (standard.timing().clock_hz, standard.mains_hz());
    ((cycle * mains_hz / cycles_per_second + 1) * cycles_per_second).div_ceil(mains_hz)
}

impl TimeOfDay {
    pub fn new(standard: VideoStandard) -> TimeOfDay {
        TimeOfDay {
            standard,
            time: [0, 0, 0, 1],
            alarm: [0; 4],
            latched_time: None,
            running: false,
            divider: 0,
            next_pulse: next_pulse_after(standard, 0),
        }
    }

    /// Runs one mains cycle. Returns true if the alarm triggers.
    pub fn tick(&mut self, divides_by_five: bool) -> bool {
        self.next_pulse = next_pulse_after(self.standard, self.next_pulse);
        if !self.running {
            return false;
        }
        if self.divider != if divides_by_five { 4 } else { 5 } {
            self.divider = (self.divider + 1) % 6;
            return false;
        }
        self.divider = 0;
        self.increment_time();
        self.time == self.alarm
    }

    /// Adds a tenth of a second. Each digit is a binary counter that carries only from its highest valid value.
    fn increment_time(&mut self) {
        for (register, shift, last) in [(0, 0, 9), (1, 0, 9), (1, 4, 5), (2, 0, 9), (2, 4, 5)] {
            let bits = REGISTER_MASKS[register] & 15 << shift;
            let digit = (self.time[register] & bits) >> shift;
            self.time[register] &= !bits;
            if digit != last {
                self.time[register] |= (digit + 1) << shift & bits;
                return;
            }
        }
        let pm_flag = self.time[HOURS] & PM;
        self.time[HOURS] = match self.time[HOURS] & !PM {
            0x09 => pm_flag | 0x10,
            0x11 => pm_flag ^ PM | 0x12,
            0x12 => pm_flag | 0x01,
            hours => pm_flag | hours & 0x10 | (hours + 1) & 15,
        };
    }

    pub fn peek(&self, register: usize) -> u8 {
        self.latched_time.unwrap_or(self.time)[register]
    }

    pub fn apply_read_effects(&mut self, register: usize) {
        match register {
            TENTHS => self.latched_time = None,
            HOURS => _ = self.latched_time.get_or_insert(self.time),
            _ => {}
        }
    }

    /// Writes `register` of the time or the alarm. Returns true if the alarm triggers.
    pub fn write(&mut self, register: usize, value: u8, to_alarm: bool) -> bool {
        let mut value = value & REGISTER_MASKS[register];
        if !to_alarm && register == HOURS {
            self.running = false;
            // Reaching 12 o'clock toggles the PM bit, even through a write.
            value ^= if value & !PM == 0x12 { PM } else { 0 };
        } else if !to_alarm && register == TENTHS && !self.running {
            self.running = true;
            self.divider = 0;
        }
        let target = if to_alarm { &mut self.alarm } else { &mut self.time };
        std::mem::replace(&mut target[register], value) != value && self.time == self.alarm
    }

    /// Whether a stored value is possible in a CIA that has run up to `clock`.
    pub fn is_valid(&self, clock: Cycle) -> bool {
        self.divider < 6 && (clock..=next_pulse_after(self.standard, clock)).contains(&self.next_pulse)
    }
}
