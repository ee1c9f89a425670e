//! Players that use BEEP.

use std::ops::Range;

use super::super::hardware::{BEEPER, VIDEO_TIMING_48};
use super::format_loop;
use crate::audio::{
    Cell, DEFAULT_TITLES, Effect, Instrument, PITCH_COUNT, PlayerContext, PlayerTitles, PlayerWriter, Score, Storage,
    ToneDelays, compute_frequency, format_shortest_number,
};
use crate::common::Model;
use crate::design::Encoding;
use crate::machine::{Cycle, SoundWrite};

/// The pitch that BEEP's operand counts from.
pub(super) const MIDDLE_C_PITCH: f64 = 24.0;
/// In semitones.
const PITCH_TOLERANCE: f64 = 0.04;
/// The time in which the ROM converts BEEP's operands.
const BEEP_OVERHEAD_SECONDS: f64 = 0.021;
const MIN_BEEP_SECONDS: f64 = 0.004;
/// The duration of an iteration of an empty FOR loop. Calibration corrects its error.
const LOOP_ITERATION_SECONDS: f64 = 0.0047;
/// A longer time without an edge separates two tones. Half a period of the lowest pitch is 7.6 ms.
const MAX_EDGE_INTERVAL_SECONDS: f64 = 0.009;
/// The range of the random pitches of a noisy effect, in semitones.
const NOISE_PITCH_RANGE: u8 = 12;
const LOOP_DELAY_TITLES: PlayerTitles =
    ["Statements without PAUSE", "Loop without PAUSE", "Strings without PAUSE", "DATA without PAUSE"];

pub struct Beep;

/// Returns BEEP's operand for `pitch`. The ROM assumes the 48K's clock, so it plays sharp on a faster model.
fn convert_pitch(pitch: f64, model: Model) -> f64 {
    pitch - MIDDLE_C_PITCH - 12.0 * (model.cycles_per_second() as f64 / VIDEO_TIMING_48.clock_hz as f64).log2()
}

impl Instrument for Beep {
    fn id(&self) -> &'static str {
        "beep"
    }

    fn display_name(&self) -> &'static str {
        "BEEP"
    }

    fn device(&self) -> &'static str {
        "beeper"
    }

    fn max_pitch(&self) -> u8 {
        PITCH_COUNT - 1
    }

    fn has_volume(&self) -> bool {
        false
    }

    /// Each storage has a variant that waits with PAUSE, which is short but counts whole frames, and one with a loop.
    fn tune_variant_count(&self) -> usize {
        2 * Storage::ALL.len()
    }

    fn write_tune_player(
        &self,
        variant: usize,
        score: &Score,
        delays: &[ToneDelays],
        context: PlayerContext,
    ) -> Option<Encoding> {
        let (storage, uses_pause) = (Storage::ALL[variant / 2], variant.is_multiple_of(2));
        let has_silences = delays.iter().any(|delays| delays.silence > 0.0);
        if !uses_pause && !has_silences {
            return None;
        }
        let mut writer = PlayerWriter::new(context.code);
        let frames_per_second = context.code.model.frames_per_second();
        let counter_name = if uses_pause { None } else { Some(writer.allocate_name()?) };
        let create_silence_cell = |seconds: f64| match counter_name {
            // PAUSE 0 waits for a key, and PAUSE ends at an interrupt, on average half a frame early.
            None if seconds == 0.0 && storage == Storage::Statements => Cell::new(0.0, 0.0),
            None => Cell::new((seconds * frames_per_second + 0.5).round().max(1.0), 0.4),
            Some(_) => {
                let count = (seconds / LOOP_ITERATION_SECONDS).round();
                Cell::from_integers(count, count - (count * 0.01).floor(), count + (count * 0.01).floor())
            }
        };
        if score.lead_in > 0.0 {
            writer.push_statements([format!("PAUSE {}", (score.lead_in * frames_per_second).round().max(1.0))]);
        }
        let mut columns = vec![Vec::new(); 3];
        for (tone, delays) in score.tones.iter().zip(delays) {
            // A BEEP that is shorter than a period of its pitch is silent.
            let min_seconds = MIN_BEEP_SECONDS.max(1.0 / compute_frequency(tone.pitch.into()));
            columns[0].push(Cell::new(delays.sound, 0.01 * delays.sound + 0.002).with_floor(min_seconds));
            columns[1].push(Cell::new(convert_pitch(tone.pitch.into(), context.code.model), PITCH_TOLERANCE));
            columns[2].push(create_silence_cell(delays.silence));
        }
        writer.push_table(storage, &columns, |operands| {
            let mut statements = vec![format!("BEEP {},{}", operands[0], operands[1])];
            match counter_name {
                _ if !has_silences || operands[2] == "0" => {}
                None => statements.push(format!("PAUSE {}", operands[2])),
                Some(name) => statements.extend(<[String; 2]>::from(format_loop(name, &operands[2]))),
            }
            statements
        })?;
        Some(writer.finish(if uses_pause { DEFAULT_TITLES } else { LOOP_DELAY_TITLES }))
    }

    fn write_effect_players(&self, effect: &Effect, context: PlayerContext) -> Vec<Encoding> {
        // RND takes about as long as BEEP's own conversion.
        let overhead_seconds = BEEP_OVERHEAD_SECONDS * if effect.is_noisy { 1.7 } else { 1.0 };
        let (step_seconds, positions) = effect.divide_into_steps(overhead_seconds + MIN_BEEP_SECONDS);
        let pitches: Vec<f64> = positions.iter().map(|&position| effect.interpolate_pitch(position)).collect();
        let lowest_frequency = compute_frequency(effect.start_pitch.min(effect.end_pitch).into());
        let seconds = (step_seconds - overhead_seconds).max(MIN_BEEP_SECONDS).max(0.7 / lowest_frequency);
        let seconds = format_shortest_number(Cell::new(seconds, 0.2 * seconds));
        let noise_range = NOISE_PITCH_RANGE.min(PITCH_COUNT - effect.start_pitch.max(effect.end_pitch));
        let noise = if effect.is_noisy { format!("+RND*{noise_range}") } else { String::new() };
        let tolerance = if pitches.len() > 2 { 0.9 } else { 0.3 };
        let cells = pitches.iter().map(|&pitch| Cell::new(convert_pitch(pitch, context.code.model), tolerance));
        let columns = [cells.collect()];
        let write_player = |storage| {
            let mut writer = PlayerWriter::new(context.code);
            writer.push_table(storage, &columns, |operands| vec![format!("BEEP {seconds},{}{noise}", operands[0])])?;
            Some(writer.finish(DEFAULT_TITLES))
        };
        Storage::ALL.into_iter().filter_map(write_player).collect()
    }

    fn decode_tones(&self, writes: &[SoundWrite], model: Model) -> Vec<Range<Cycle>> {
        let edges: Vec<Cycle> =
            writes.iter().filter(|write| write.register == BEEPER).map(|write| write.cycle).collect();
        let cycles_per_second = model.cycles_per_second() as f64;
        let is_one_tone =
            |first: &Cycle, second: &Cycle| (second - first) as f64 <= MAX_EDGE_INTERVAL_SECONDS * cycles_per_second;
        edges.chunk_by(is_one_tone).map(|tone| tone[0]..tone[tone.len() - 1]).collect()
    }

    /// The value of HL for the ROM's BEEPER routine, whose period is 8 * HL + 241 cycles.
    fn encode_frequency(&self, frequency: f64, model: Model) -> u16 {
        ((model.cycles_per_second() as f64 / frequency - 241.0) / 8.0).round() as u16
    }
}
