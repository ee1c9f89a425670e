//! Describes a POKE to the SID, with the values that the statements around it give the other registers.

use super::super::hardware::sid::{REGISTER_NAMES, VOICE_REGISTERS, VOLUME};
use super::super::hardware::{decode_sid_filter, decode_sid_voice};
use super::{
    ATTACK_DECAY, CONTROL, FREQUENCY_HIGH, FREQUENCY_LOW, GATE, MAX_SUSTAIN, MAX_VOLUME, PULSE_WIDTH_HIGH, SID_ADDRESS,
    SQUARE_WIDTH, SUSTAIN_RELEASE, TRIANGLE, format_loop, to_frequency_word,
};
use crate::audio::{SoundDescription, StatementSite};
use crate::common::Model;

/// The SID's registers repeat every 32 bytes up to this address.
const SID_END_ADDRESS: usize = 0xD800;
const REGISTER_COUNT: usize = 32;
const VOICE_COUNT: usize = 3;
const WAVEFORM_BITS: u8 = 0xF0;
const PREVIEW_HERTZ: f64 = 440.0;
/// The iterations of the loop during which a preview's gate is set.
const PREVIEW_LOOP_COUNT: &str = "300";

/// Returns the register that statement `index` POKEs, and the value if it is known.
fn decode_poke(site: &StatementSite, index: usize) -> Option<(usize, Option<u8>)> {
    let [address, value] = site.statements[index].1.match_command("POKE")? else { return None };
    let address = site.evaluate(index, address)? as usize;
    let value = site.evaluate(index, value).filter(|value| (0.0..256.0).contains(value)).map(|value| value as u8);
    (SID_ADDRESS..SID_END_ADDRESS).contains(&address).then_some((address % REGISTER_COUNT, value))
}

/// Infers each register from the nearest POKE of a known value: in the statement's own line, or else before it.
fn infer_registers(site: &StatementSite) -> [Option<u8>; REGISTER_COUNT] {
    let mut registers = [None; REGISTER_COUNT];
    let line_number = site.statements[site.index].0;
    let in_line = (0..site.statements.len()).filter(|&index| site.statements[index].0 == line_number);
    let mut indexes: Vec<usize> = in_line.collect();
    indexes.sort_by_key(|index| index.abs_diff(site.index));
    for index in indexes.into_iter().chain((0..site.index).rev()) {
        if let Some((register, Some(value))) = decode_poke(site, index) {
            registers[register].get_or_insert(value);
        }
    }
    registers
}

pub(super) fn describe_poke(site: &StatementSite) -> Option<SoundDescription> {
    let (register, value) = decode_poke(site, site.index)?;
    let title = format!("SID register {register}: {}", REGISTER_NAMES.get(register).unwrap_or(&"unused"));
    let mut registers = infer_registers(site);
    registers[register] = value;
    let read_register = |register: usize| registers[register].unwrap_or(0);
    let voice = register / VOICE_REGISTERS;
    let (section, labels): (_, &[&str]) = match register % VOICE_REGISTERS {
        _ if register > VOLUME => return Some(SoundDescription { title, detail: String::new(), preview: Vec::new() }),
        _ if register == VOLUME => (decode_sid_filter(&read_register), &["Volume", "Mode"]),
        _ if voice >= VOICE_COUNT => (decode_sid_filter(&read_register), &["Cutoff", "Input", "Resonance"]),
        offset => (
            decode_sid_voice(&read_register, voice, site.model.cycles_per_second()),
            match offset {
                FREQUENCY_LOW | FREQUENCY_HIGH => &["Note"],
                CONTROL => &["Waveform", "Control"],
                ATTACK_DECAY => &["Attack, decay"],
                SUSTAIN_RELEASE => &["Sustain, release"],
                _ => &["Pulse width"],
            },
        ),
    };
    let fields = section.fields.iter().filter(|field| labels.contains(&field.label.as_str()));
    let detail = match value {
        Some(_) => fields.map(|field| format!("{}: {}", field.label, field.text)).collect::<Vec<_>>().join("\n"),
        None => "The value is computed.".to_owned(),
    };
    Some(SoundDescription { title, detail, preview: write_preview(registers, voice % VOICE_COUNT, site.model) })
}

/// Plays a note on `voice`. An unknown register that would keep it silent gets an audible value.
fn write_preview(mut registers: [Option<u8>; REGISTER_COUNT], voice: usize, model: Model) -> Vec<String> {
    let first = voice * VOICE_REGISTERS;
    registers[VOLUME].get_or_insert(MAX_VOLUME);
    registers[first + FREQUENCY_HIGH].get_or_insert((to_frequency_word(PREVIEW_HERTZ, model) / 256.0) as u8);
    registers[first + PULSE_WIDTH_HIGH].get_or_insert(SQUARE_WIDTH);
    if registers[first + ATTACK_DECAY].is_none() {
        registers[first + SUSTAIN_RELEASE].get_or_insert(MAX_SUSTAIN);
    }
    let control = registers[first + CONTROL].take().filter(|control| control & WAVEFORM_BITS != 0).unwrap_or(TRIANGLE);
    let format_poke = |register: usize, value: u8| format!("poke{},{value}", SID_ADDRESS + register);
    let used_registers = (first..first + VOICE_REGISTERS).chain(VOICE_COUNT * VOICE_REGISTERS..=VOLUME);
    let setup = used_registers.filter_map(|register| Some(format_poke(register, registers[register]?)));
    let (start, end) = format_loop('i', PREVIEW_LOOP_COUNT);
    let [attack, release] = [control | GATE, control & !GATE].map(|value| format_poke(first + CONTROL, value));
    setup.chain([attack, start, end, release]).collect()
}
