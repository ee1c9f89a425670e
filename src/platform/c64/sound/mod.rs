//! The C64's instruments, and the description of a POKE to the SID for hover.

mod player;
mod poke;

use self::player::SidWaveform;
use super::hardware::SID_PHASE_STEPS;
use crate::audio::{Instrument, SoundAdapter, SoundDescription, StatementSite};
use crate::common::Model;

const SID_ADDRESS: usize = 0xD400;
/// The offsets of a voice's registers.
const FREQUENCY_LOW: usize = 0;
const FREQUENCY_HIGH: usize = 1;
const PULSE_WIDTH_HIGH: usize = 3;
const CONTROL: usize = 4;
const ATTACK_DECAY: usize = 5;
const SUSTAIN_RELEASE: usize = 6;
/// The bits of the control register.
const GATE: u8 = 0x01;
const TRIANGLE: u8 = 0x10;
const SAWTOOTH: u8 = 0x20;
const PULSE: u8 = 0x40;
const NOISE: u8 = 0x80;
const MAX_VOLUME: u8 = 15;
const MAX_SUSTAIN: u8 = 0xF0;
/// The high byte of the pulse width of a square wave.
const SQUARE_WIDTH: u8 = 8;

pub struct C64Sound;

impl SoundAdapter for C64Sound {
    fn instruments(&self) -> &'static [&'static dyn Instrument] {
        &[
            &SidWaveform { id: "triangle", display_name: "SID triangle", control: TRIANGLE },
            &SidWaveform { id: "sawtooth", display_name: "SID sawtooth", control: SAWTOOTH },
            &SidWaveform { id: "pulse", display_name: "SID pulse", control: PULSE },
        ]
    }

    fn max_string_length(&self) -> usize {
        u8::MAX.into()
    }

    fn zero_data_item(&self) -> &'static str {
        ""
    }

    fn format_loop(&self, name: char, limit: &str) -> (String, String) {
        format_loop(name, limit)
    }

    fn describe_statement(&self, site: &StatementSite) -> Option<SoundDescription> {
        poke::describe_poke(site)
    }
}

fn format_loop(name: char, limit: &str) -> (String, String) {
    (format!("for{name}=1to{limit}"), "next".to_owned())
}

/// Converts `hertz` to the value of a frequency register, which depends on the clock of `model`.
fn to_frequency_word(hertz: f64, model: Model) -> f64 {
    hertz / (model.cycles_per_second() as f64 / SID_PHASE_STEPS)
}
