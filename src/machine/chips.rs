//! The state and the activity of the video, sound and I/O chips, decoded for display.

use super::{BusAccess, Cycle, Machine};

pub const NOTE_NAMES: [&str; 12] = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"];
/// The pitch of A4, and its distance from C0.
const REFERENCE_PITCH_HZ: f64 = 440.0;
const REFERENCE_SEMITONE: f64 = 57.0;

/// Each method takes a machine of the decoder's own family.
pub trait ChipDecoder: Sync {
    /// A chip's name equals the `device` of its [`super::DeviceRegister`]s.
    fn decode_chips(&self, machine: &dyn Machine) -> Vec<ChipState>;
    /// The values that [`RegisterWrite::device`] can have.
    fn written_devices(&self) -> &'static [&'static str];
    /// Decodes `access`, which the latest step of `machine` made, if it is a write to a chip.
    fn decode_write(&self, machine: &dyn Machine, access: BusAccess) -> Option<RegisterWrite>;
    /// Returns the interrupt that the latest step entered. That step executed the instruction at `previous_pc`, and
    /// made `accesses`.
    fn detect_interrupt(&self, machine: &dyn Machine, previous_pc: u16, accesses: &[BusAccess]) -> Option<Interrupt>;
    fn locate_frame_buffer(&self, machine: &dyn Machine) -> FramePlacement;
}

/// The position of a frame buffer in the raster.
#[derive(Clone, Copy, Debug)]
pub struct FramePlacement {
    /// The cycles from the start of a frame to its top left pixel.
    pub first_cycle: Cycle,
    pub pixels_per_cycle: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterWrite {
    pub device: &'static str,
    pub register: &'static str,
}

/// The entry to an interrupt handler, which ends a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interrupt {
    pub source: &'static str,
    /// The number of the step's last accesses that belong to the entry.
    pub access_count: usize,
    /// The duration of the entry, without stalls and contention.
    pub cycle_count: Cycle,
}

#[derive(Clone, Debug)]
pub struct ChipState {
    pub name: &'static str,
    pub sections: Vec<ChipSection>,
}

#[derive(Clone, Debug)]
pub struct ChipSection {
    pub title: String,
    pub fields: Vec<ChipField>,
}

impl ChipSection {
    pub fn new(title: impl Into<String>, fields: impl IntoIterator<Item = ChipField>) -> ChipSection {
        ChipSection { title: title.into(), fields: fields.into_iter().collect() }
    }
}

#[derive(Clone, Debug)]
pub struct ChipField {
    pub label: String,
    pub text: String,
    pub decoration: FieldDecoration,
}

/// What is drawn beside the text of a field.
#[derive(Clone, Debug, PartialEq)]
pub enum FieldDecoration {
    None,
    /// An index into the palette.
    Colour(u8),
    /// A link to memory.
    Address(super::MemoryAddress),
    /// The vertices of a graph. Both coordinates range from 0 to 1.
    Curve(Vec<[f32; 2]>),
    /// From 0 to 1.
    Level(f32),
}

impl ChipField {
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> ChipField {
        ChipField { label: label.into(), text: text.into(), decoration: FieldDecoration::None }
    }

    pub fn with_decoration(self, decoration: FieldDecoration) -> ChipField {
        ChipField { decoration, ..self }
    }

    pub fn from_address(label: &str, address: impl Into<super::MemoryAddress>, note: &str) -> ChipField {
        let address = address.into();
        ChipField::new(label, format!("{address} {note}").trim_end()).with_decoration(FieldDecoration::Address(address))
    }

    /// Lists the `names` of the bits that are set in `bits`, from bit 0. Shows `empty_text` if there are none.
    pub fn from_bits(label: &str, bits: u8, names: &[&str], empty_text: &str) -> ChipField {
        let set_names: Vec<&str> =
            (0..).zip(names).filter(|(bit, _)| bits >> bit & 1 != 0).map(|(_, &name)| name).collect();
        ChipField::new(label, if set_names.is_empty() { empty_text.to_owned() } else { set_names.join(", ") })
    }

    pub fn from_level(label: &str, level: u8, max_level: u8) -> ChipField {
        let decoration = FieldDecoration::Level(f32::from(level) / f32::from(max_level));
        ChipField::new(label, format!("{level} of {max_level}")).with_decoration(decoration)
    }

    /// Shows the nearest equal-tempered note, if `frequency_hz` is audible.
    pub fn from_pitch(frequency_hz: f64) -> ChipField {
        let semitone = REFERENCE_SEMITONE + 12.0 * (frequency_hz / REFERENCE_PITCH_HZ).log2();
        let nearest = semitone.round();
        if !(0.0..120.0).contains(&nearest) {
            return ChipField::new("Note", "inaudible");
        }
        let name = format_note_name(nearest as usize);
        let cents = ((semitone - nearest) * 100.0).round() as i32;
        ChipField::new("Note", format!("{name} {cents:+} cents, {frequency_hz:.1} Hz"))
    }
}

/// Names the note that is `semitone` semitones above C0, in scientific pitch notation.
pub fn format_note_name(semitone: usize) -> String {
    format!("{}{}", NOTE_NAMES[semitone % 12], semitone / 12)
}

/// Two periods of a pulse wave that is high for the fraction `duty` of each.
pub fn create_pulse_curve(duty: f32) -> FieldDecoration {
    let period = |start: f32| {
        let edge = start + (1.0 - duty) / 2.0;
        [[start, 0.0], [edge, 0.0], [edge, 1.0], [start + 0.5, 1.0]]
    };
    FieldDecoration::Curve([period(0.0), period(0.5)].concat())
}

/// A graph through equally spaced `levels`.
pub fn create_curve(levels: &[f32]) -> FieldDecoration {
    let last_index = (levels.len() - 1) as f32;
    FieldDecoration::Curve((0u8..).zip(levels).map(|(index, &level)| [f32::from(index) / last_index, level]).collect())
}

pub fn create_noise_curve() -> FieldDecoration {
    create_curve(&[0.5, 0.9, 0.1, 0.7, 0.3, 1.0, 0.4, 0.6, 0.0, 0.8, 0.2, 0.5])
}
