//! A SID voice's envelope generator.

use serde::{Deserialize, Serialize};

/// Cycles from one step to the next, for each rate.
const PERIODS: [u64; 16] = [9, 32, 63, 95, 149, 220, 267, 313, 392, 977, 1954, 3126, 3907, 11720, 19532, 31251];
/// The rate counter wraps at this value. It is compared for equality, so a lowered period can be missed until it wraps.
const RATE_COUNTER_PERIOD: u64 = 0x7FFF;
const MAX_EXPONENTIAL_PERIOD: u64 = 30;
/// Cycles from a step of the level until ENV3 shows it.
const READ_DELAY: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum EnvelopeStage {
    Attack,
    Decay,
    Release,
}

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct Envelope {
    pub attack_decay: u8,
    pub sustain_release: u8,
    pub level: u8,
    stage: EnvelopeStage,
    /// The level stays at zero until the next attack.
    is_held_at_zero: bool,
    rate_counter: u64,
    /// Decay and release divide the step rate by `exponential_period`, which approximates an exponential curve.
    exponential_counter: u64,
    exponential_period: u64,
    #[serde(default)]
    delays: Delays,
}

/// The delays that the `env_test` programs of VICE's test suite measure on real chips.
#[derive(Clone, Copy, Debug, Default, Hash, Serialize, Deserialize)]
struct Delays {
    /// The number of cycles until the level steps, or 0.
    step_countdown: u8,
    /// The number of cycles for which ENV3 still reads `previous_level`.
    read_countdown: u8,
    previous_level: u8,
    /// In the first cycle of an attack, the rate counter is compared with the decay's period.
    uses_decay_rate: bool,
}

impl Envelope {
    pub const RESET: Envelope = Envelope {
        attack_decay: 0,
        sustain_release: 0,
        level: 0,
        stage: EnvelopeStage::Release,
        is_held_at_zero: true,
        rate_counter: 0,
        exponential_counter: 0,
        exponential_period: 1,
        delays: Delays { step_countdown: 0, read_countdown: 0, previous_level: 0, uses_decay_rate: false },
    };

    pub fn set_gate(&mut self, gate: bool) {
        if gate != (self.stage != EnvelopeStage::Release) {
            self.stage = if gate { EnvelopeStage::Attack } else { EnvelopeStage::Release };
            self.is_held_at_zero &= !gate;
            self.delays.uses_decay_rate = gate;
        }
    }

    /// The value of the ENV3 register.
    pub fn read_level(&self) -> u8 {
        if self.delays.read_countdown > 0 { self.delays.previous_level } else { self.level }
    }

    fn period(&self) -> u64 {
        PERIODS[usize::from(match self.stage {
            EnvelopeStage::Attack if !self.delays.uses_decay_rate => self.attack_decay >> 4,
            EnvelopeStage::Attack | EnvelopeStage::Decay => self.attack_decay & 15,
            EnvelopeStage::Release => self.sustain_release & 15,
        })]
    }

    fn is_level_constant(&self) -> bool {
        self.is_held_at_zero || self.stage == EnvelopeStage::Decay && self.level == (self.sustain_release >> 4) * 0x11
    }

    pub fn run(&mut self, mut cycles: u64) {
        while cycles > 0 {
            let Delays { step_countdown, read_countdown, uses_decay_rate, .. } = self.delays;
            if step_countdown | read_countdown != 0 || uses_decay_rate {
                self.run_delayed_cycle();
                cycles -= 1;
                continue;
            }
            let period = self.period();
            let wait = if self.rate_counter < period {
                period - self.rate_counter
            } else {
                RATE_COUNTER_PERIOD + period - self.rate_counter
            };
            if cycles < wait {
                self.rate_counter = (self.rate_counter + cycles) % RATE_COUNTER_PERIOD;
                return;
            }
            cycles -= wait;
            if self.is_level_constant() {
                self.exponential_counter = (self.exponential_counter + cycles / period) % self.exponential_period;
                cycles %= period;
            }
            self.end_period();
        }
    }

    fn run_delayed_cycle(&mut self) {
        self.delays.read_countdown = self.delays.read_countdown.saturating_sub(1);
        if self.delays.step_countdown == 1 && !self.is_level_constant() {
            self.step();
        }
        self.delays.step_countdown = self.delays.step_countdown.saturating_sub(1);
        self.rate_counter = (self.rate_counter + 1) % RATE_COUNTER_PERIOD;
        if self.rate_counter == self.period() {
            self.end_period();
        }
        self.delays.uses_decay_rate = false;
    }

    /// Decides whether the level steps. One that passes through the exponential counter takes a cycle longer.
    fn end_period(&mut self) {
        self.rate_counter = 0;
        self.exponential_counter += 1;
        let is_linear = self.stage == EnvelopeStage::Attack || self.exponential_period == 1;
        if is_linear || self.exponential_counter >= self.exponential_period {
            self.exponential_counter = 0;
            self.delays.step_countdown = if is_linear { 1 } else { 2 };
        }
    }

    /// The direction is that of the current stage, even if the gate has changed since [`Envelope::end_period`].
    fn step(&mut self) {
        (self.delays.previous_level, self.delays.read_countdown) = (self.level, READ_DELAY);
        if self.stage == EnvelopeStage::Attack {
            self.level = self.level.wrapping_add(1);
            self.stage = if self.level == 0xFF { EnvelopeStage::Decay } else { EnvelopeStage::Attack };
        } else {
            self.level = self.level.wrapping_sub(1);
        }
        self.is_held_at_zero = self.level == 0;
        self.exponential_period = match self.level {
            0xFF | 0x00 => 1,
            0x5D => 2,
            0x36 => 4,
            0x1A => 8,
            0x0E => 16,
            0x06 => MAX_EXPONENTIAL_PERIOD,
            _ => self.exponential_period,
        };
    }

    /// Whether a stored value is possible.
    pub fn is_valid(&self) -> bool {
        self.rate_counter < RATE_COUNTER_PERIOD
            && (1..=MAX_EXPONENTIAL_PERIOD).contains(&self.exponential_period)
            && self.exponential_counter <= MAX_EXPONENTIAL_PERIOD
    }
}
