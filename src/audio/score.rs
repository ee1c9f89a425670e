//! A tune in seconds, and how far a performance of it deviates.

use super::{Articulation, Tune};

/// The interpreter's own time between two notes, which a player may add to the silence between them.
const MAX_INTERPRETER_GAP_SECONDS: f64 = 0.05;
/// Every instrument can play a tone of this length with one command.
const MAX_TONE_SECONDS: f64 = 9.0;

/// A sounding note with the silence that follows it. Durations are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tone {
    pub pitch: u8,
    pub timing: ToneTiming,
    /// The length of the note without the rests after it.
    pub length: f64,
    pub tempo: u8,
    pub articulation: Articulation,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToneTiming {
    pub sound: f64,
    pub silence: f64,
}

impl ToneTiming {
    /// The time from this tone's start to the next one's.
    pub fn period(self) -> f64 {
        self.sound + self.silence
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Score {
    /// The seconds of silence before the first tone.
    pub lead_in: f64,
    pub tones: Vec<Tone>,
}

impl Tone {
    /// The seconds by which the tone may sound for too long. Normal notes need only be audibly separate.
    pub fn sound_tolerance(&self) -> f64 {
        self.length / if self.articulation == Articulation::Normal { 12.0 } else { 16.0 } + 0.012
    }

    /// Returns the error of `actual` as a multiple of the tolerance. The period of a tune's last tone does not count.
    pub fn compute_error(&self, actual: ToneTiming, is_last: bool) -> f64 {
        let excess = actual.sound - self.timing.sound;
        let shortfall_tolerance = self.sound_tolerance().max(MAX_INTERPRETER_GAP_SECONDS.min(0.35 * self.length));
        let sound_error = (excess / self.sound_tolerance()).max(-excess / shortfall_tolerance);
        let period_error = (actual.period() - self.timing.period()).abs() / (0.03 * self.timing.period() + 0.008);
        if is_last { sound_error } else { sound_error.max(period_error) }
    }
}

/// Divides `tone` into equal parts of at most `MAX_TONE_SECONDS`, without silence between them.
fn divide_tone(tone: Tone) -> impl Iterator<Item = Tone> {
    let count = (tone.timing.sound / MAX_TONE_SECONDS).ceil();
    (1..=count as usize).map(move |number| {
        let silence = if number == count as usize { tone.timing.silence } else { 0.0 };
        Tone { timing: ToneTiming { sound: tone.timing.sound / count, silence }, length: tone.length / count, ..tone }
    })
}

impl Score {
    /// As in QBasic, legato notes of one pitch are one tone. A tone that is too long for a player is divided.
    pub fn new(tune: &Tune) -> Score {
        let mut score = Score::default();
        for note in &tune.notes {
            let length = note.to_seconds();
            let sound = length * note.articulation.sound_fraction();
            match (note.pitch, score.tones.last_mut()) {
                (None, None) => score.lead_in += length,
                (None, Some(last)) => last.timing.silence += length,
                (Some(pitch), Some(last)) if last.pitch == pitch && last.timing.silence == 0.0 => {
                    last.timing = ToneTiming { sound: last.timing.sound + sound, silence: length - sound };
                    last.length += length;
                    last.articulation = note.articulation;
                }
                (Some(pitch), _) => {
                    let timing = ToneTiming { sound, silence: length - sound };
                    score.tones.push(Tone {
                        pitch,
                        timing,
                        length,
                        tempo: note.tempo,
                        articulation: note.articulation,
                    });
                }
            }
        }
        score.tones = score.tones.into_iter().flat_map(divide_tone).collect();
        score
    }

    pub fn compute_seconds(&self) -> f64 {
        self.lead_in + self.tones.iter().map(|tone| tone.timing.period()).sum::<f64>()
    }

    /// Returns the largest error of a tone or of the accumulated drift, as a multiple of its tolerance.
    pub fn compute_error(&self, performance: &[ToneTiming]) -> f64 {
        if performance.len() != self.tones.len() {
            return f64::INFINITY;
        }
        let (mut error, mut position, mut drift) = (0.0f64, 0.0, 0.0f64);
        for (index, (tone, &actual)) in self.tones.iter().zip(performance).enumerate() {
            error = error.max(tone.compute_error(actual, index + 1 == self.tones.len()));
            error = error.max(drift.abs() / (0.02 * position + 0.02));
            position += tone.timing.period();
            drift += actual.period() - tone.timing.period();
        }
        error
    }
}
