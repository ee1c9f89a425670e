//! The SID's analogue path: filter, volume control and resampling to the output sample rate.

use std::f32::consts::TAU;

use super::{CUTOFF_HIGH, CUTOFF_LOW, ROUTING, Sid, VOLUME};
use crate::machine::{Cycle, SoundWrite, Synth};

/// The SID is sampled at this interval.
const STEP_CYCLES: Cycle = 4;

const LOW_PASS: u8 = 0x10;
const BAND_PASS: u8 = 0x20;
const HIGH_PASS: u8 = 0x40;
const VOICE_3_OFF: u8 = 0x80;

/// The mixer's DC offset, about one voice's amplitude. It makes a volume change click, which programs use to play
/// samples.
const MIXER_OFFSET: f32 = 0.9;
const GAIN: f32 = 0.22;
/// The cutoff frequency of the board's coupling capacitor.
const COUPLING_HZ: f32 = 16.0;

/// A typical 6581's cutoff in hertz, at every 128th register value. The curve varies between chips.
#[rustfmt::skip]
const CUTOFFS: [f32; 17] = [
    220.0, 230.0, 250.0, 300.0, 420.0, 780.0, 1600.0, 3200.0, 5000.0, 7200.0, 9500.0, 12000.0, 14500.0, 16000.0,
    17100.0, 17700.0, 18000.0,
];

pub struct SidSynth {
    sid: Sid,
    clock_hz: u64,
    /// The cycle of the next step.
    next_step_cycle: Cycle,
    /// The two-integrator filter's outputs.
    band_pass: f32,
    low_pass: f32,
    /// The coupling capacitor's charge.
    dc_offset: f32,
    sample_rate: u64,
    /// The position between two output samples, from 0 to `clock_hz`.
    position: u64,
    /// The weighted sum and total weight of the two adjacent output samples. Steps are weighted by linear
    /// interpolation.
    sums: [(f32, f32); 2],
}

impl SidSynth {
    pub fn new(mut sid: Sid, now: Cycle, clock_hz: u64, sample_rate: u32) -> Self {
        sid.advance(now);
        let sample_rate = sample_rate.into();
        let mut synth = SidSynth {
            sid,
            clock_hz,
            next_step_cycle: now,
            band_pass: 0.0,
            low_pass: 0.0,
            dc_offset: 0.0,
            sample_rate,
            position: 0,
            sums: [(0.0, 0.0); 2],
        };
        synth.dc_offset = MIXER_OFFSET * synth.volume();
        synth
    }

    fn volume(&self) -> f32 {
        f32::from(self.sid.registers[VOLUME] & 15) / 15.0
    }

    fn render_until(&mut self, until: Cycle, samples: &mut Vec<f32>) {
        let (written, step_rate) = (self.sid.registers, (self.clock_hz / STEP_CYCLES) as f32);
        let setting = usize::from(written[CUTOFF_HIGH]) << 3 | usize::from(written[CUTOFF_LOW] & 7);
        let (below, above) = (CUTOFFS[setting / 128], CUTOFFS[setting / 128 + 1]);
        let cutoff = TAU / step_rate * (below + (above - below) * (setting % 128) as f32 / 128.0);
        let damping = 1.0 / (0.707 + f32::from(written[ROUTING] >> 4) / 15.0);
        while self.next_step_cycle < until {
            self.sid.advance(self.next_step_cycle);
            self.next_step_cycle += STEP_CYCLES;
            let level = self.mix(cutoff, damping) * self.volume() - self.dc_offset;
            self.dc_offset += level * (TAU * COUPLING_HZ / step_rate);
            self.resample(level * GAIN, samples);
        }
        // Flushes tiny values to zero, since they would decay to denormal numbers, which are slow.
        for state in [&mut self.band_pass, &mut self.low_pass, &mut self.dc_offset] {
            *state = if state.abs() < 1e-9 { 0.0 } else { *state };
        }
    }

    fn mix(&mut self, cutoff: f32, damping: f32) -> f32 {
        let (routing, mode) = (self.sid.registers[ROUTING], self.sid.registers[VOLUME]);
        let (mut direct, mut filtered) = (MIXER_OFFSET, 0.0);
        for (voice, envelope) in self.sid.envelopes.iter().enumerate().filter(|(_, envelope)| envelope.level > 0) {
            let level = (f32::from(self.sid.waveform(voice)) / 2048.0 - 1.0) * f32::from(envelope.level) / 255.0;
            if routing >> voice & 1 != 0 {
                filtered += level;
            } else if voice < 2 || mode & VOICE_3_OFF == 0 {
                direct += level;
            }
        }
        self.low_pass += cutoff * self.band_pass;
        let high = filtered - self.low_pass - damping * self.band_pass;
        self.band_pass += cutoff * high;
        let outputs = [(LOW_PASS, self.low_pass), (BAND_PASS, self.band_pass), (HIGH_PASS, high)];
        outputs.into_iter().filter(|(bit, _)| mode & bit != 0).fold(direct, |sum, (_, output)| sum - output)
    }

    fn resample(&mut self, level: f32, samples: &mut Vec<f32>) {
        let fraction = self.position as f32 / self.clock_hz as f32;
        for ((sum, weights), weight) in self.sums.iter_mut().zip([1.0 - fraction, fraction]) {
            *sum += level * weight;
            *weights += weight;
        }
        self.position += STEP_CYCLES * self.sample_rate;
        while self.position >= self.clock_hz {
            self.position -= self.clock_hz;
            let (sum, weights) = self.sums[0];
            samples.push(if weights > 0.0 { sum / weights } else { level }.clamp(-1.0, 1.0));
            self.sums = [self.sums[1], (0.0, 0.0)];
        }
    }
}

impl Synth for SidSynth {
    fn render(&mut self, writes: &[SoundWrite], until: Cycle, samples: &mut Vec<f32>) {
        for write in writes {
            self.render_until(write.cycle, samples);
            self.sid.write(usize::from(write.register & 31), write.value, write.cycle);
        }
        self.render_until(until, samples);
    }
}
