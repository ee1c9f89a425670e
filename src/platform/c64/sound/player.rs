//! Players that POKE the SID. Tunes use voice 1 and effects voice 2, so that neither changes the other's envelope.

use std::ops::Range;

use super::super::hardware::sid::{VOICE_REGISTERS, VOLUME};
use super::{
    CONTROL, FREQUENCY_HIGH, FREQUENCY_LOW, GATE, MAX_SUSTAIN, MAX_VOLUME, NOISE, PULSE, PULSE_WIDTH_HIGH, SID_ADDRESS,
    SQUARE_WIDTH, SUSTAIN_RELEASE, format_loop, to_frequency_word,
};
use crate::audio::{
    Cell, DEFAULT_TITLES, Effect, Instrument, PlayerContext, PlayerTitles, PlayerWriter, Score, Storage, ToneDelays,
    compute_frequency,
};
use crate::common::Model;
use crate::design::Encoding;
use crate::machine::{Cycle, SoundWrite};

/// The highest note whose frequency fits the 16-bit register.
const MAX_PITCH: u8 = 70;
/// The largest relative error of a note's frequency: 9 cents.
const FREQUENCY_TOLERANCE: f64 = 0.005;
/// The duration of an iteration of an empty FOR loop on a PAL machine, on either firmware. Calibration corrects its
/// error.
const LOOP_ITERATION_SECONDS: f64 = 0.001_07;
/// The interpreter's time for a step of an effect, without and with a delay loop.
const STEP_SECONDS: f64 = 0.018;
const DELAYED_STEP_SECONDS: f64 = 0.023;
/// The release rate of an effect that fades: 750 ms.
const FADE_RELEASE: u8 = 9;
const EXP_TITLES: PlayerTitles = ["Statements with EXP", "Loop with EXP", "Strings with EXP", "DATA with EXP"];
const LATE_RELEASE_TITLES: PlayerTitles = ["Statements", "Loop, short gaps", "Strings, short gaps", "DATA, short gaps"];

const TUNE_VARIANTS: [(Storage, TuneStyle); 6] = [
    (Storage::Strings, TuneStyle::Plain),
    (Storage::Data, TuneStyle::Plain),
    (Storage::Statements, TuneStyle::Plain),
    (Storage::Strings, TuneStyle::ComputedFrequency),
    (Storage::Data, TuneStyle::ComputedFrequency),
    (Storage::Data, TuneStyle::LateRelease),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum TuneStyle {
    /// The table holds the bytes of each frequency.
    Plain,
    /// The table holds notes, from which EXP computes the frequencies in about 30 ms each.
    ComputedFrequency,
    /// A note sounds until the next has been read, which keeps the gaps in a fast tune short.
    LateRelease,
}

pub struct SidWaveform {
    pub id: &'static str,
    pub display_name: &'static str,
    /// The waveform's bit of the control register.
    pub control: u8,
}

/// Writes the POKEs of one voice.
struct Voice {
    address: usize,
    /// A variable that holds the address of the control register, which is both shorter and faster than a literal.
    control_variable: Option<char>,
}

impl Voice {
    fn new(index: usize, uses_variable: bool, writer: &mut PlayerWriter) -> Option<Voice> {
        let address = SID_ADDRESS + index * VOICE_REGISTERS;
        let control_variable = if uses_variable { Some(writer.allocate_name()?) } else { None };
        writer.push_statements(control_variable.map(|name| format!("{name}={}", address + CONTROL)));
        Some(Voice { address, control_variable })
    }

    /// `register` is an offset from the voice's first register.
    fn format_poke(&self, register: usize, value: impl std::fmt::Display) -> String {
        match self.control_variable {
            Some(name) if register == CONTROL => format!("poke{name},{value}"),
            Some(name) => format!("poke{name}{:+},{value}", register as isize - CONTROL as isize),
            None => format!("poke{},{value}", self.address + register),
        }
    }

    fn format_volume_poke(&self) -> String {
        self.format_poke(SID_ADDRESS + VOLUME - self.address, MAX_VOLUME)
    }
}

fn compute_frequency_word(pitch: f64, model: Model) -> f64 {
    to_frequency_word(compute_frequency(pitch), model)
}

/// Scales `seconds` on `model` to the time that the same number of cycles takes on a PAL machine.
fn to_pal_seconds(seconds: f64, model: Model) -> f64 {
    seconds * (model.cycles_per_second() as f64 / Model::C64.cycles_per_second() as f64)
}

/// Returns the number of iterations of an empty FOR loop that take `seconds`.
fn count_loop_iterations(seconds: f64, model: Model) -> f64 {
    (to_pal_seconds(seconds, model) / LOOP_ITERATION_SECONDS).round()
}

fn create_delay_cell(seconds: f64, model: Model) -> Cell {
    let count = count_loop_iterations(seconds, model);
    let tolerance = (0.01 * count + 2.0).floor();
    Cell::from_integers(count, count - tolerance, count + tolerance)
}

/// Returns no statements if `count` is a literal for which the loop would run only once.
fn format_delay(counter_name: char, count: &str) -> Vec<String> {
    match count.parse::<f64>() {
        Ok(count) if count < 1.0 => Vec::new(),
        _ => <[String; 2]>::from(format_loop(counter_name, count)).into(),
    }
}

/// Returns the columns of the high and the low bytes of `words`. The low bytes are 0 if the high ones are exact enough.
fn create_byte_columns(words: &[f64]) -> [Vec<Cell>; 2] {
    let round = |word: f64| (word / 256.0).round().min(255.0);
    let is_coarse = words.iter().all(|&word| (round(word) * 256.0 / word - 1.0).abs() <= FREQUENCY_TOLERANCE);
    let split = |&word: &f64| {
        let high = if is_coarse { round(word) } else { (word / 256.0).floor() };
        let (low, tolerance) =
            if is_coarse { (0.0, 0.0) } else { (word - high * 256.0, word * FREQUENCY_TOLERANCE / 2.0) };
        let low_cell =
            Cell::from_integers(low, (low - tolerance).ceil().max(0.0), (low + tolerance).floor().min(255.0));
        (Cell::from_integers(high, high, high), low_cell)
    };
    let (high_cells, low_cells) = words.iter().map(split).unzip();
    [high_cells, low_cells]
}

impl Instrument for SidWaveform {
    fn id(&self) -> &'static str {
        self.id
    }

    fn display_name(&self) -> &'static str {
        self.display_name
    }

    fn device(&self) -> &'static str {
        "SID"
    }

    fn max_pitch(&self) -> u8 {
        MAX_PITCH
    }

    fn has_setup(&self) -> bool {
        true
    }

    fn has_volume(&self) -> bool {
        true
    }

    fn tune_variant_count(&self) -> usize {
        TUNE_VARIANTS.len()
    }

    fn write_tune_player(
        &self,
        variant: usize,
        score: &Score,
        delays: &[ToneDelays],
        context: PlayerContext,
    ) -> Option<Encoding> {
        let ((storage, style), model) = (TUNE_VARIANTS[variant], context.code.model);
        let computes_frequency = style == TuneStyle::ComputedFrequency;
        let is_legato = score.tones.iter().all(|tone| tone.timing.silence == 0.0);
        let releases_late = style == TuneStyle::LateRelease;
        if releases_late && (is_legato || delays.iter().any(|delays| delays.silence > 0.0)) {
            return None;
        }
        let mut writer = PlayerWriter::new(context.code);
        let voice = Voice::new(0, true, &mut writer)?;
        let counter_name = writer.allocate_name()?;
        let frequency_name = if computes_frequency { Some(writer.allocate_name()?) } else { None };
        if context.includes_setup {
            writer.push_statements([voice.format_volume_poke(), voice.format_poke(SUSTAIN_RELEASE, MAX_SUSTAIN)]);
        }
        writer.push_statements((self.control == PULSE).then(|| voice.format_poke(PULSE_WIDTH_HIGH, SQUARE_WIDTH)));
        writer.push_statements(format_delay(counter_name, &count_loop_iterations(score.lead_in, model).to_string()));

        let words: Vec<f64> = score.tones.iter().map(|tone| compute_frequency_word(tone.pitch.into(), model)).collect();
        let mut columns: Vec<Vec<Cell>> = vec![
            delays.iter().map(|delays| create_delay_cell(delays.sound, model)).collect(),
            delays.iter().map(|delays| create_delay_cell(delays.silence, model)).collect(),
        ];
        if computes_frequency {
            columns.push(words.iter().map(|word| Cell::new((word / 256.0).ln(), FREQUENCY_TOLERANCE)).collect());
        } else {
            columns.extend(create_byte_columns(&words));
        }
        let release = voice.format_poke(CONTROL, self.control);
        writer.push_table(storage, &columns, |operands| {
            let mut statements = match frequency_name {
                Some(name) => vec![
                    format!("{name}=exp({})", operands[2]),
                    voice.format_poke(FREQUENCY_HIGH, name),
                    voice.format_poke(FREQUENCY_LOW, format!("({name}-int({name}))*256")),
                ],
                None => vec![
                    voice.format_poke(FREQUENCY_HIGH, &operands[2]),
                    voice.format_poke(FREQUENCY_LOW, &operands[3]),
                ],
            };
            if releases_late {
                statements.insert(0, release.clone());
            }
            statements.push(voice.format_poke(CONTROL, self.control | GATE));
            statements.extend(format_delay(counter_name, &operands[0]));
            if !is_legato && !releases_late {
                statements.push(release.clone());
                statements.extend(format_delay(counter_name, &operands[1]));
            }
            statements
        })?;
        writer.push_statements((is_legato || releases_late).then_some(release));
        Some(writer.finish(match style {
            TuneStyle::Plain => DEFAULT_TITLES,
            TuneStyle::ComputedFrequency => EXP_TITLES,
            TuneStyle::LateRelease => LATE_RELEASE_TITLES,
        }))
    }

    /// The sweep is linear in the frequency's high byte, so that a loop's counter can supply it.
    fn write_effect_players(&self, effect: &Effect, context: PlayerContext) -> Vec<Encoding> {
        let model = context.code.model;
        let (step_seconds, positions) = effect.divide_into_steps(STEP_SECONDS);
        let [start, end] =
            [effect.start_pitch, effect.end_pitch].map(|pitch| compute_frequency_word(pitch.into(), model) / 256.0);
        let create_cell = |position: &f64| {
            let high = (start + position * (end - start)).round().min(255.0);
            let tolerance = if positions.len() > 2 { (0.04 * high).ceil() } else { 0.0 };
            Cell::from_integers(high, (high - tolerance).max(1.0), (high + tolerance).min(255.0))
        };
        let columns = [positions.iter().map(create_cell).collect()];
        let delay_seconds = to_pal_seconds(step_seconds, model) - DELAYED_STEP_SECONDS;
        let delay_count = (delay_seconds / LOOP_ITERATION_SECONDS).round().to_string();
        let control = if effect.is_noisy { NOISE } else { self.control };
        let write_player = |storage: Storage, uses_variable: bool| {
            let mut writer = PlayerWriter::new(context.code);
            let voice = Voice::new(1, uses_variable, &mut writer)?;
            let delay = format_delay(writer.allocate_name()?, &delay_count);
            writer.push_statements(context.includes_setup.then(|| voice.format_volume_poke()));
            writer.push_statements((control == PULSE).then(|| voice.format_poke(PULSE_WIDTH_HIGH, SQUARE_WIDTH)));
            writer.push_statements([
                voice.format_poke(SUSTAIN_RELEASE, MAX_SUSTAIN | if effect.fades_out { FADE_RELEASE } else { 0 }),
                voice.format_poke(CONTROL, control | GATE),
            ]);
            writer.push_table(storage, &columns, |operands| {
                [vec![voice.format_poke(FREQUENCY_HIGH, &operands[0])], delay.clone()].concat()
            })?;
            writer.push_statements([voice.format_poke(CONTROL, control)]);
            Some(writer.finish(DEFAULT_TITLES))
        };
        let write_shortest = |storage| {
            let players = [true, false].into_iter().filter_map(|uses_variable| write_player(storage, uses_variable));
            players.min_by_key(|player| context.code.estimate_length(player))
        };
        Storage::ALL.into_iter().filter_map(write_shortest).collect()
    }

    /// A legato player sets the gate again for each tone.
    fn decode_tones(&self, writes: &[SoundWrite], _: Model) -> Vec<Range<Cycle>> {
        let controls: Vec<_> = writes.iter().filter(|write| usize::from(write.register) == CONTROL).collect();
        let tones = controls.windows(2).filter(|pair| pair[0].value & GATE != 0);
        tones.map(|pair| pair[0].cycle..pair[1].cycle).collect()
    }

    fn encode_frequency(&self, frequency: f64, model: Model) -> u16 {
        to_frequency_word(frequency, model).round() as u16
    }
}
