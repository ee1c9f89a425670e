//! Synthesises the beeper and the AY.

use aym::{AyMode, AymBackend, AymPrecise, SoundChip};

use super::ports::{BEEPER, Ports};
use crate::machine::{Cycle, SoundWrite, Synth};

/// The speaker's voltage for MIC and EAR, bits 3 and 4 of port $FE.
const LEVELS: [f64; 4] = [0.0, 0.04, 0.38, 0.4];
const AY_GAIN: f64 = 0.3;
/// The cutoff frequency of the coupling capacitor.
const HIGH_PASS_HERTZ: f64 = 20.0;

pub struct SpectrumSynth {
    ay: Option<Box<AymPrecise>>,
    beeper_level: f64,
    cycles_per_sample: f64,
    /// The cycle at which the current sample ends; `integral` covers the sample up to `integrated_until`.
    sample_end: f64,
    integrated_until: f64,
    integral: f64,
    dc_offset: f64,
    high_pass_coefficient: f64,
}

fn decode_beeper_level(port_fe: u8) -> f64 {
    LEVELS[usize::from(port_fe >> 3 & 3)]
}

impl SpectrumSynth {
    pub fn new(ports: &Ports, now: Cycle, sample_rate: u32) -> Self {
        let clock = ports.config.model.cycles_per_second();
        let ay = ports.config.has_ay().then(|| {
            let mut ay = AymPrecise::new(SoundChip::AY, AyMode::Mono, clock as usize / 2, sample_rate as usize);
            for register in 0..14 {
                ay.write_register(register, ports.ay[usize::from(register)]);
            }
            Box::new(ay)
        });
        let cycles_per_sample = clock as f64 / f64::from(sample_rate);
        SpectrumSynth {
            ay,
            beeper_level: decode_beeper_level(ports.fe),
            cycles_per_sample,
            sample_end: now as f64 + cycles_per_sample,
            integrated_until: now as f64,
            integral: 0.0,
            dc_offset: decode_beeper_level(ports.fe),
            high_pass_coefficient: std::f64::consts::TAU * HIGH_PASS_HERTZ / f64::from(sample_rate),
        }
    }

    /// Each sample is the beeper's mean level, so an edge between two samples keeps its exact time.
    fn render_until(&mut self, cycle: Cycle, samples: &mut Vec<f32>) {
        let end = (cycle as f64).max(self.integrated_until);
        while self.sample_end <= end {
            let beeper = (self.integral + self.beeper_level * (self.sample_end - self.integrated_until))
                / self.cycles_per_sample;
            let mixed = beeper + self.ay.as_mut().map_or(0.0, |ay| AY_GAIN * ay.next_sample().left);
            self.dc_offset += (mixed - self.dc_offset) * self.high_pass_coefficient;
            samples.push((mixed - self.dc_offset).clamp(-1.0, 1.0) as f32);
            self.integral = 0.0;
            self.integrated_until = self.sample_end;
            self.sample_end += self.cycles_per_sample;
        }
        self.integral += self.beeper_level * (end - self.integrated_until);
        self.integrated_until = end;
    }
}

impl Synth for SpectrumSynth {
    fn render(&mut self, writes: &[SoundWrite], until: Cycle, samples: &mut Vec<f32>) {
        for write in writes {
            self.render_until(write.cycle, samples);
            match &mut self.ay {
                Some(ay) if write.register != BEEPER => ay.write_register(write.register, write.value),
                _ => self.beeper_level = decode_beeper_level(write.value),
            }
        }
        self.render_until(until, samples);
    }
}
