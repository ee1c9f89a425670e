//! A sound effect: a sweep between two pitches.

use std::fmt;
use std::ops::RangeInclusive;

use super::SoundError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub start_pitch: u8,
    pub end_pitch: u8,
    pub milliseconds: u16,
    /// A player has fewer steps if BASIC is too slow for this many.
    pub step_count: u8,
    pub is_noisy: bool,
    /// Ignored by an instrument without a volume control.
    pub fades_out: bool,
}

impl Effect {
    pub const MILLISECOND_RANGE: RangeInclusive<u16> = 20..=2000;
    pub const STEP_COUNT_RANGE: RangeInclusive<u8> = 1..=32;
    pub const PRESETS: [(&str, Effect); 4] = [
        ("jump", Effect::from_sweep(24, 45, 200, 8)),
        ("shot", Effect::from_sweep(62, 32, 150, 6)),
        ("coin", Effect { fades_out: true, ..Effect::from_sweep(47, 52, 160, 2) }),
        ("explosion", Effect { is_noisy: true, fades_out: true, ..Effect::from_sweep(22, 4, 400, 16) }),
    ];

    const fn from_sweep(start_pitch: u8, end_pitch: u8, milliseconds: u16, step_count: u8) -> Effect {
        Effect { start_pitch, end_pitch, milliseconds, step_count, is_noisy: false, fades_out: false }
    }

    /// Returns the duration of a step, which is at least `min_step_seconds` unless there is only one, and the position
    /// of each step in the sweep, from 0 to 1.
    pub fn divide_into_steps(&self, min_step_seconds: f64) -> (f64, Vec<f64>) {
        let seconds = f64::from(self.milliseconds) / 1000.0;
        let count = ((seconds / min_step_seconds) as u8).min(self.step_count).max(1);
        let positions = (0..count).map(|index| f64::from(index) / f64::from((count - 1).max(1)));
        (seconds / f64::from(count), positions.collect())
    }

    /// Returns the pitch at `position`, from 0 to 1, of a sweep that is linear in pitch.
    pub fn interpolate_pitch(&self, position: f64) -> f64 {
        f64::from(self.start_pitch) + position * (f64::from(self.end_pitch) - f64::from(self.start_pitch))
    }

    /// The inverse of `to_string`. A setting that `text` lacks is that of the first preset.
    pub fn parse(text: &str, max_pitch: u8) -> Result<Effect, SoundError> {
        let mut effect = Effect::PRESETS[0].1;
        for word in text.split_whitespace() {
            let (key, value) = word.split_once('=').unwrap_or((word, "0"));
            let byte = value.parse::<u8>().ok();
            match (key, byte, value.parse::<u16>()) {
                ("from", Some(pitch), _) if pitch <= max_pitch => effect.start_pitch = pitch,
                ("to", Some(pitch), _) if pitch <= max_pitch => effect.end_pitch = pitch,
                ("ms", _, Ok(duration)) if Effect::MILLISECOND_RANGE.contains(&duration) => {
                    effect.milliseconds = duration;
                }
                ("steps", Some(count), _) if Effect::STEP_COUNT_RANGE.contains(&count) => effect.step_count = count,
                _ if word == "noise" => effect.is_noisy = true,
                _ if word == "fade" => effect.fades_out = true,
                _ => return Err(SoundError::InvalidSetting(word.to_owned())),
            }
        }
        Ok(effect)
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Effect { start_pitch, end_pitch, milliseconds, step_count, is_noisy, fades_out } = *self;
        let (noise, fade) = (if is_noisy { " noise" } else { "" }, if fades_out { " fade" } else { "" });
        write!(out, "from={start_pitch} to={end_pitch} ms={milliseconds} steps={step_count}{noise}{fade}")
    }
}
