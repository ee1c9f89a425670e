//! A SID voice's phase accumulator and waveforms.

use serde::{Deserialize, Serialize};

pub const GATE: u8 = 0x01;
pub const SYNC: u8 = 0x02;
const RING: u8 = 0x04;
const TEST: u8 = 0x08;
const TRIANGLE: u8 = 0x10;
const SAWTOOTH: u8 = 0x20;
const PULSE: u8 = 0x40;
const NOISE: u8 = 0x80;
const WAVEFORMS: u8 = 0xF0;

const TOP_BIT: u32 = 1 << 23;
const NOISE_CLOCK_BIT: u32 = 1 << 19;
const NOISE_BITS: u32 = (1 << 23) - 1;
/// The bits of the noise shift register that form the waveform, most significant first.
const NOISE_TAPS: [u32; 8] = [20, 18, 14, 11, 9, 5, 2, 0];
/// The number of cycles from a rise of `NOISE_CLOCK_BIT` to the shift of the noise register.
const SHIFT_DELAY: u64 = 2;
/// Cycles until the noise register has filled with ones in test mode, and until a floating output has drained.
const NOISE_RESET_CYCLES: u64 = 35_000;
const OUTPUT_DECAY_CYCLES: u64 = 200_000;

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct Oscillator {
    pub frequency: u16,
    pub pulse_width: u16,
    pub control: u8,
    /// The 24-bit phase accumulator.
    pub phase: u32,
    /// The comparison with the pulse width, which is a cycle behind the phase.
    pulse_high: bool,
    noise: u32,
    /// The last output, which is held while no waveform is selected.
    floating_output: u16,
    /// Countdowns, in cycles.
    shift_countdown: u64,
    noise_reset_countdown: u64,
    output_decay_countdown: u64,
}

/// Subtracts `cycles` from `remaining`. Returns true if that ends the countdown.
fn count_down(remaining: &mut u64, cycles: u64) -> bool {
    let ends = (1..=cycles).contains(remaining);
    *remaining = remaining.saturating_sub(cycles);
    ends
}

impl Oscillator {
    /// The power-on state. Alternate bits of the accumulator are stored inverted, so `phase` starts at $555555.
    pub const RESET: Oscillator = Oscillator {
        frequency: 0,
        pulse_width: 0,
        control: 0,
        phase: 0x55_5555,
        pulse_high: true,
        noise: NOISE_BITS - 1,
        floating_output: 0,
        shift_countdown: 0,
        noise_reset_countdown: 0,
        output_decay_countdown: 0,
    };

    /// `source` is the oscillator that can ring-modulate this one.
    pub fn write_control(&mut self, value: u8, source: &Oscillator) {
        if self.control & WAVEFORMS != 0 {
            self.floating_output = self.output(source);
            self.output_decay_countdown = OUTPUT_DECAY_CYCLES;
        }
        if value & !self.control & TEST != 0 {
            self.phase = 0;
            self.pulse_high = true;
            self.shift_countdown = 0;
            self.noise_reset_countdown = NOISE_RESET_CYCLES;
        } else if self.control & !value & TEST != 0 {
            // Leaving test mode completes a shift, with the test bit in place of bit 22. A waveform that stays combined
            // with noise across the write pulls the shifting bits low.
            if self.is_combined(NOISE) && self.control & value & (TRIANGLE | SAWTOOTH) != 0 {
                self.write_back_noise();
            }
            self.noise = (self.noise << 1 | !self.noise >> 17 & 1) & NOISE_BITS;
            self.noise_reset_countdown = 0;
        }
        self.control = value;
    }

    /// Whether `waveform` is selected together with another waveform.
    fn is_combined(&self, waveform: u8) -> bool {
        self.control & waveform != 0 && self.control & WAVEFORMS != waveform
    }

    fn write_back_noise(&mut self) {
        let output = self.output(self);
        for (index, tap) in NOISE_TAPS.into_iter().enumerate() {
            self.noise &= !(u32::from(output << index & 0x800 == 0) << tap);
        }
    }

    fn phase_increment(&self) -> u64 {
        if self.control & TEST != 0 { 0 } else { self.frequency.into() }
    }

    pub fn run(&mut self, mut cycles: u64) {
        if count_down(&mut self.noise_reset_countdown, cycles) {
            self.noise = NOISE_BITS;
        }
        if count_down(&mut self.output_decay_countdown, cycles) {
            self.floating_output = 0;
        }
        // Combined noise writes the output back to the shift register, which soon locks up at zero.
        while cycles > 0 && self.is_combined(NOISE) && self.control & TEST == 0 && self.noise != 0 {
            let before = (self.phase, self.pulse_high, self.noise, self.shift_countdown);
            self.advance_phase(1);
            cycles -= 1;
            if self.shift_countdown != 1 {
                self.write_back_noise();
            }
            if before == (self.phase, self.pulse_high, self.noise, self.shift_countdown) {
                return;
            }
        }
        if cycles > 0 {
            self.advance_phase(cycles);
        }
    }

    fn advance_phase(&mut self, cycles: u64) {
        let (start, step) = (u64::from(self.phase), self.phase_increment());
        let phase = |cycles_ago: u64| start + step * cycles.saturating_sub(cycles_ago);
        let rises = |cycles_ago: u64| (phase(cycles_ago) + u64::from(NOISE_CLOCK_BIT)) >> 20;
        let shifts = u64::from(count_down(&mut self.shift_countdown, cycles)) + rises(SHIFT_DELAY) - rises(cycles);
        self.shift_noise(shifts);
        if rises(0) != rises(SHIFT_DELAY) {
            self.shift_countdown = 1 + rises(0) - rises(1);
        }
        // A combined waveform pulls the sawtooth's top bit low, which clears that bit in the accumulator.
        let bits = if self.is_combined(SAWTOOTH) { TOP_BIT - 1 } else { 2 * TOP_BIT - 1 };
        self.phase = phase(0) as u32 & bits;
        let compared = phase(1) as u32 & if cycles > 1 { bits } else { u32::MAX };
        self.pulse_high = self.control & TEST != 0 || compared >> 12 >= u32::from(self.pulse_width & 0xFFF);
    }

    /// The feedback comes from bits 22 and 17, so 18 shifts can be made at once.
    fn shift_noise(&mut self, mut shifts: u64) {
        while shifts > 0 {
            let count = shifts.min(18) as u32;
            let feedback = (self.noise >> 5 ^ self.noise) >> (18 - count) & ((1 << count) - 1);
            self.noise = (self.noise << count | feedback) & NOISE_BITS;
            shifts -= u64::from(count);
        }
    }

    /// The number of cycles until the accumulator's top bit rises, which resets a synchronised oscillator.
    pub fn cycles_to_sync(&self) -> u64 {
        let distance = u64::from((TOP_BIT - 1).wrapping_sub(self.phase) & (2 * TOP_BIT - 1)) + 1;
        if self.phase_increment() == 0 { u64::MAX } else { distance.div_ceil(self.phase_increment()) }
    }

    /// Returns the 12-bit waveform output.
    pub fn output(&self, source: &Oscillator) -> u16 {
        let sawtooth = (self.phase >> 12) as u16;
        let mut output = if self.control & WAVEFORMS == 0 { return self.floating_output } else { 0xFFF };
        if self.control & TRIANGLE != 0 {
            let ring = if self.control & (RING | SAWTOOTH) == RING { !source.phase } else { 0 };
            output &= if (self.phase ^ ring) & TOP_BIT != 0 { !sawtooth } else { sawtooth } << 1;
        }
        if self.control & SAWTOOTH != 0 {
            output &= sawtooth;
        }
        if self.control & PULSE != 0 && !self.pulse_high {
            output = 0;
        }
        if self.control & NOISE != 0 {
            output &= NOISE_TAPS.iter().fold(0, |bits, tap| bits << 1 | (self.noise >> tap & 1) as u16) << 4;
        }
        if (self.control & WAVEFORMS).count_ones() > 1 {
            // Combined waveforms pull each other's bits low, and also the adjacent bits.
            output &= (output << 1 | 1) & (output >> 1 | 0x800);
        }
        output
    }

    /// Whether a stored value is possible.
    pub fn is_valid(&self) -> bool {
        self.phase < 2 * TOP_BIT
            && self.noise <= NOISE_BITS
            && self.floating_output <= 0xFFF
            && self.shift_countdown <= SHIFT_DELAY
    }
}
