//! The Spectrum's instruments, and the description of BEEP for hover.

mod beep;
mod play;

use crate::audio::{
    Cell, Instrument, SoundAdapter, SoundDescription, StatementSite, compute_frequency, format_shortest_number,
};
use crate::machine::chips::ChipField;

pub static SOUND_48: SpectrumSound = SpectrumSound { instruments: &[&beep::Beep] };
pub static SOUND_128: SpectrumSound = SpectrumSound { instruments: &[&play::Play, &beep::Beep] };

/// The longest BEEP that the ROM accepts.
const MAX_BEEP_SECONDS: f64 = 10.0;
/// The duration of a preview if that of its BEEP is not constant.
const DEFAULT_PREVIEW_SECONDS: f64 = 0.25;

pub struct SpectrumSound {
    instruments: &'static [&'static dyn Instrument],
}

impl SoundAdapter for SpectrumSound {
    fn instruments(&self) -> &'static [&'static dyn Instrument] {
        self.instruments
    }

    fn max_string_length(&self) -> usize {
        u16::MAX.into()
    }

    fn zero_data_item(&self) -> &'static str {
        "0"
    }

    fn format_loop(&self, name: char, limit: &str) -> (String, String) {
        format_loop(name, limit)
    }

    fn describe_statement(&self, site: &StatementSite) -> Option<SoundDescription> {
        let [seconds, pitch] = site.statements[site.index].1.match_command("BEEP")? else { return None };
        let [seconds, pitch] = [seconds, pitch].map(|operand| site.evaluate(site.index, operand));
        let format_operand = |value: f64| format_shortest_number(Cell::new(value, 1e-5));
        let detail = seconds.map_or("The duration is computed.".to_owned(), |seconds| {
            format!("It sounds for {:.0} ms.", seconds * 1000.0)
        });
        let Some(pitch) = pitch else {
            return Some(SoundDescription {
                title: "BEEP of a computed pitch".to_owned(),
                detail,
                preview: Vec::new(),
            });
        };
        let note = ChipField::from_pitch(compute_frequency(pitch + beep::MIDDLE_C_PITCH)).text;
        let seconds = seconds.unwrap_or(DEFAULT_PREVIEW_SECONDS).clamp(0.0, MAX_BEEP_SECONDS);
        let preview = vec![format!("BEEP {},{}", format_operand(seconds), format_operand(pitch))];
        Some(SoundDescription { title: format!("BEEP: {note}"), detail, preview })
    }
}

fn format_loop(name: char, limit: &str) -> (String, String) {
    (format!("FOR {name}=1 TO {limit}"), format!("NEXT {name}"))
}
