//! Players that use the 128K's PLAY, on channel A of the AY.

use std::ops::{Range, RangeInclusive};

use crate::audio::{
    DEFAULT_TITLES, Effect, Instrument, PlayerContext, PlayerWriter, Score, Tone, ToneDelays, ToneTiming,
};
use crate::common::Model;
use crate::design::Encoding;
use crate::machine::{Cycle, SoundWrite};

/// The ticks of the length codes 1 to 9. A quarter note has 24.
const CODE_TICKS: [usize; 9] = [6, 9, 12, 18, 24, 36, 48, 72, 96];
const MIN_TICKS: usize = CODE_TICKS[0];
const TEMPO_RANGE: RangeInclusive<u8> = 60..=240;
/// Measured on the ROM: each tick is this much shorter than its tempo specifies, and each note takes this much longer.
const TICK_SHORTFALL_SECONDS: f64 = 0.000_68;
const NOTE_OVERHEAD_SECONDS: f64 = 0.002_3;
/// Of the tempos whose error is at most this multiple of the tolerance, the one with the shortest string is chosen.
const ACCEPTED_ERROR: f64 = 0.9;
/// Above this, the AY's period is too coarse: some notes are more than 25 cents out of tune.
const MAX_PITCH: u8 = 65;
/// The octave in which a small `c` is pitch 0.
const BASE_OCTAVE: u8 = 3;
const VOLUME_REGISTER: u8 = 8;

pub struct Play;

/// Builds the string for one channel.
#[derive(Clone)]
struct PlayString {
    text: String,
    length_code: usize,
    octave: u8,
    tempo: u8,
}

impl PlayString {
    fn new() -> PlayString {
        PlayString { text: String::new(), length_code: 5, octave: 5, tempo: 120 }
    }

    fn set_tempo(&mut self, tempo: u8) {
        if std::mem::replace(&mut self.tempo, tempo) != tempo {
            self.text += &format!("T{tempo}");
        }
    }

    fn compute_tick_seconds(&self) -> f64 {
        2.5 / f64::from(self.tempo) - TICK_SHORTFALL_SECONDS
    }

    /// Rounds `seconds` to a number of ticks that length codes add up to.
    fn convert_to_ticks(&self, seconds: f64) -> usize {
        (((seconds - NOTE_OVERHEAD_SECONDS) / self.compute_tick_seconds() / 3.0).round() as usize * 3).max(MIN_TICKS)
    }

    /// Selects the length of the next note, as a tie if there are several `codes`.
    fn push_length(&mut self, codes: &[usize]) {
        if codes != [self.length_code] {
            // N separates two numbers.
            if self.text.ends_with(|last: char| last.is_ascii_digit()) {
                self.text.push('N');
            }
            self.text += &codes.iter().map(usize::to_string).collect::<Vec<_>>().join("_");
            self.length_code = codes[codes.len() - 1];
        }
    }

    /// `following` are the next pitches, by which the octave is chosen if it must change.
    fn push_note(&mut self, pitch: u8, ticks: usize, following: impl Iterator<Item = u8> + Clone) {
        // Small letters play the current octave, and capitals the next.
        let is_reachable = |pitch: u8, octave: u8| (octave..=octave + 1).contains(&(pitch / 12 + BASE_OCTAVE));
        let pitch_octave = pitch / 12 + BASE_OCTAVE;
        if !is_reachable(pitch, self.octave) {
            let count_reachable = |octave| following.clone().take_while(|&next| is_reachable(next, octave)).count();
            self.octave = pitch_octave - u8::from(count_reachable(pitch_octave - 1) > count_reachable(pitch_octave));
            self.text += &format!("O{}", self.octave);
        }
        // The ROM requires a note directly after a length.
        self.push_length(&split_ticks(ticks));
        let name = ["c", "#c", "d", "#d", "e", "f", "#f", "g", "#g", "a", "#a", "b"][usize::from(pitch % 12)];
        self.text += &if pitch_octave == self.octave { name.to_owned() } else { name.to_uppercase() };
    }

    /// Returns the duration of the rests.
    fn push_rests(&mut self, ticks: usize) -> f64 {
        let codes = split_ticks(ticks);
        for &code in &codes {
            self.push_length(&[code]);
            self.text.push('&');
        }
        ticks as f64 * self.compute_tick_seconds() + codes.len() as f64 * NOTE_OVERHEAD_SECONDS
    }

    /// Returns the timing with which the ROM plays `tones[0]`. It silences the last tick of every note.
    fn push_tone(&mut self, tones: &[Tone]) -> ToneTiming {
        let (tone, tick_seconds) = (&tones[0], self.compute_tick_seconds());
        let total_ticks = self.convert_to_ticks(tone.timing.period());
        let needs_rest = tone.timing.silence - tick_seconds > tone.sound_tolerance() && total_ticks >= 2 * MIN_TICKS;
        let ticks = match needs_rest {
            true => self.convert_to_ticks(tone.timing.sound + tick_seconds).min(total_ticks - MIN_TICKS),
            false => total_ticks,
        };
        self.push_note(tone.pitch, ticks, tones[1..].iter().map(|next| next.pitch));
        let silence = tick_seconds + NOTE_OVERHEAD_SECONDS + self.push_rests(total_ticks - ticks);
        ToneTiming { sound: (ticks - 1) as f64 * tick_seconds, silence }
    }

    fn into_player(self, context: PlayerContext) -> Option<Encoding> {
        let mut writer = PlayerWriter::new(context.code);
        let string = writer.push_string(self.text.as_bytes())?;
        writer.push_statements([format!("PLAY {string}")]);
        Some(Encoding { title: "PLAY", ..writer.finish(DEFAULT_TITLES) })
    }
}

/// Returns length codes whose ticks add up to `ticks`, which is 0 or a multiple of 3 from `MIN_TICKS`.
fn split_ticks(mut ticks: usize) -> Vec<usize> {
    let mut codes = Vec::new();
    while let Some(index) = CODE_TICKS.iter().rposition(|&part| part == ticks || part + MIN_TICKS <= ticks) {
        codes.push(index + 1);
        ticks -= CODE_TICKS[index];
    }
    codes
}

impl Instrument for Play {
    fn id(&self) -> &'static str {
        "play"
    }

    fn display_name(&self) -> &'static str {
        "PLAY"
    }

    fn device(&self) -> &'static str {
        "AY"
    }

    fn max_pitch(&self) -> u8 {
        MAX_PITCH
    }

    fn has_volume(&self) -> bool {
        true
    }

    fn tune_variant_count(&self) -> usize {
        1
    }

    /// PLAY keeps its own time, so the delays are not used. Its tempo is chosen for each tempo of the score, since a
    /// multiple of that gives triplets and short notes a length code.
    fn write_tune_player(&self, _: usize, score: &Score, _: &[ToneDelays], context: PlayerContext) -> Option<Encoding> {
        let mut string = PlayString::new();
        for (index, tones) in score.tones.chunk_by(|first, second| first.tempo == second.tempo).enumerate() {
            let section = Score { lead_in: 0.0, tones: tones.to_vec() };
            let write_section = |tempo: u8| {
                let mut string = string.clone();
                string.set_tempo(tempo);
                if index == 0 && score.lead_in > 0.0 {
                    string.push_rests(string.convert_to_ticks(score.lead_in));
                }
                let timings: Vec<_> = (0..tones.len()).map(|start| string.push_tone(&tones[start..])).collect();
                let error = section
                    .compute_error(&timings)
                    .max(tones[tones.len() - 1].compute_error(timings[tones.len() - 1], false));
                let seconds: f64 = timings.iter().map(|timing| timing.period()).sum();
                let tempo_error = (seconds / section.compute_seconds() - 1.0).abs();
                ((error.max(ACCEPTED_ERROR), string.text.len(), tempo_error), string)
            };
            let sections = TEMPO_RANGE.map(write_section);
            string = sections.reduce(|best, other| if other.0 < best.0 { other } else { best })?.1;
        }
        if score.tones.is_empty() {
            string.push_rests(string.convert_to_ticks(score.lead_in));
        }
        string.into_player(context)
    }

    fn write_effect_players(&self, effect: &Effect, context: PlayerContext) -> Vec<Encoding> {
        let mut string = PlayString::new();
        string.set_tempo(*TEMPO_RANGE.end());
        if effect.is_noisy {
            // The mixer's bit 3 puts noise on channel A.
            string.text += "M8";
        }
        let (step_seconds, positions) = effect.divide_into_steps(MIN_TICKS as f64 * string.compute_tick_seconds());
        let pitches = positions.iter().map(|&position| effect.interpolate_pitch(position).round() as u8);
        for (index, pitch) in pitches.clone().enumerate() {
            if effect.fades_out && index > 0 {
                string.text += &format!("V{}", 15 - 9 * index / positions.len());
            }
            string.push_note(pitch, string.convert_to_ticks(step_seconds), pitches.clone().skip(index + 1));
        }
        Vec::from_iter(string.into_player(context))
    }

    fn decode_tones(&self, writes: &[SoundWrite], _: Model) -> Vec<Range<Cycle>> {
        let (mut tones, mut start) = (Vec::new(), None);
        for write in writes.iter().filter(|write| write.register == VOLUME_REGISTER) {
            if write.value > 0 {
                start.get_or_insert(write.cycle);
            } else {
                tones.extend(start.take().map(|start| start..write.cycle));
            }
        }
        tones
    }

    /// The tone period. The AY runs at half the CPU's clock, and divides that by 16.
    fn encode_frequency(&self, frequency: f64, model: Model) -> u16 {
        (model.cycles_per_second() as f64 / 32.0 / frequency).round() as u16
    }
}
