//! Corrects the delays of a tune's player by running it, since the interpreter's own time adds to them.

use super::{Instrument, PlayerContext, Score, SoundError, SoundRun, Tone, ToneTiming};
use crate::common::TaskProgress;
use crate::design::{Encoding, build_standalone};
use crate::project::BootOptions;

const MAX_RUN_COUNT: usize = 4;
/// The search ends once a player is accurate, and its duration has at most this relative error.
const TARGET_TEMPO_ERROR: f64 = 0.01;
/// An uncorrected player ends the search only if its error is at most this multiple of the tolerance.
const FIRST_RUN_ERROR: f64 = 0.5;
/// The first estimate of the interpreter's time for each tone.
const ESTIMATED_OVERHEAD_SECONDS: f64 = 0.03;

/// The seconds for which a player waits, apart from the time that its statements take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToneDelays {
    pub sound: f64,
    /// 0 if the interpreter's own time is silence enough.
    pub silence: f64,
}

impl ToneDelays {
    fn estimate(tone: &Tone) -> ToneDelays {
        let silence = tone.timing.silence - ESTIMATED_OVERHEAD_SECONDS;
        let silence = if silence > tone.sound_tolerance() { silence } else { 0.0 };
        ToneDelays { sound: (tone.timing.period() - silence - ESTIMATED_OVERHEAD_SECONDS).max(0.0), silence }
    }

    /// Returns the delays with which a tone that was played as `actual` should be played as `tone`.
    fn correct(self, tone: &Tone, actual: ToneTiming) -> ToneDelays {
        let missing_silence = tone.timing.silence - actual.silence;
        let needs_silence = self.silence > 0.0 || missing_silence > tone.sound_tolerance();
        let silence = if needs_silence { (self.silence + missing_silence).max(0.0) } else { 0.0 };
        let sound = self.sound + tone.timing.period() - actual.period() - (silence - self.silence);
        ToneDelays { sound: sound.max(0.0), silence }
    }
}

pub(super) struct Calibration<'a> {
    pub instrument: &'a dyn Instrument,
    pub score: &'a Score,
    pub context: PlayerContext<'a>,
    pub boot_options: &'a BootOptions,
    pub progress: &'a TaskProgress,
}

impl Calibration<'_> {
    /// Returns the length of `variant` before calibration, or `None` if it does not apply.
    pub fn estimate_length(&self, variant: usize) -> Option<usize> {
        let delays: Vec<ToneDelays> = self.score.tones.iter().map(ToneDelays::estimate).collect();
        let player = self.instrument.write_tune_player(variant, self.score, &delays, self.context)?;
        Some(self.context.code.estimate_length(&player))
    }

    /// Returns the most accurate player of `variant`, with its error as a multiple of the tolerance.
    pub fn calibrate_variant(&self, variant: usize) -> Result<Option<(Encoding, f64)>, SoundError> {
        let measured_context = PlayerContext { includes_setup: true, ..self.context };
        let write_player =
            |delays: &[ToneDelays], context| self.instrument.write_tune_player(variant, self.score, delays, context);
        let mut delays: Vec<ToneDelays> = self.score.tones.iter().map(ToneDelays::estimate).collect();
        let (mut best, mut best_error, mut previous) = (None, f64::INFINITY, None);
        for _ in 0..MAX_RUN_COUNT {
            let Some(player) = write_player(&delays, measured_context) else { break };
            if previous.as_ref() == Some(&player) {
                break;
            }
            let Some(performance) = self.measure_player(&player)? else { break };
            let error = self.score.compute_error(&performance);
            if error < best_error {
                (best, best_error) = (write_player(&delays, self.context), error);
            }
            let tone_pairs = self.score.tones.iter().zip(&performance).rev().skip(1);
            let drift: f64 = tone_pairs.map(|(tone, actual)| actual.period() - tone.timing.period()).sum();
            let is_in_tempo = drift.abs() <= TARGET_TEMPO_ERROR * self.score.compute_seconds();
            if error <= 1.0 && is_in_tempo && (previous.is_some() || error <= FIRST_RUN_ERROR) {
                break;
            }
            delays = self.correct_delays(&delays, &performance);
            previous = Some(player);
        }
        Ok(best.map(|player| (player, best_error)))
    }

    /// Tones with the same timing get the same correction, so that they keep sharing a code in the player's table.
    fn correct_delays(&self, delays: &[ToneDelays], performance: &[ToneTiming]) -> Vec<ToneDelays> {
        let tones = &self.score.tones;
        let last_index = tones.len().saturating_sub(1);
        let correct = |(tone, delays): (&Tone, &ToneDelays)| {
            let peers = (0..last_index).filter(|&index| tones[index].timing == tone.timing);
            let peers: Vec<ToneTiming> = peers.map(|index| performance[index]).collect();
            let compute_mean =
                |select: fn(&ToneTiming) -> f64| peers.iter().map(select).sum::<f64>() / peers.len() as f64;
            let actual = match peers[..] {
                // No tone follows the last one, so only its sound is measured.
                [] => ToneTiming { sound: performance[last_index].sound, silence: tone.timing.silence },
                _ => ToneTiming { sound: compute_mean(|peer| peer.sound), silence: compute_mean(|peer| peer.silence) },
            };
            delays.correct(tone, actual)
        };
        tones.iter().zip(delays).map(correct).collect()
    }

    /// Returns `None` if `player` fails, overruns, or plays another number of tones than the score has.
    fn measure_player(&self, player: &Encoding) -> Result<Option<Vec<ToneTiming>>, SoundError> {
        let model = self.context.code.model;
        let mut run = SoundRun::new(&build_standalone(player, self.context.code)?, self.boot_options)?;
        let timeout_seconds = 2.0 * self.score.compute_seconds() + 0.25 * self.score.tones.len() as f64 + 2.0;
        let mut writes = Vec::new();
        for _ in 0..model.seconds_to_frames(timeout_seconds as u64) {
            writes.extend(run.run_frame());
            if self.progress.is_cancelled() {
                return Err(SoundError::Cancelled);
            } else if run.has_ended() {
                break;
            }
        }
        let tones = self.instrument.decode_tones(&writes, model);
        let to_seconds = |cycle_count: u64| cycle_count as f64 / model.cycles_per_second() as f64;
        let timings = tones.iter().enumerate().map(|(index, tone)| ToneTiming {
            sound: to_seconds(tone.end - tone.start),
            silence: tones.get(index + 1).map_or(0.0, |next| to_seconds(next.start - tone.end)),
        });
        Ok((run.has_succeeded() && tones.len() == self.score.tones.len()).then(|| timings.collect()))
    }
}
