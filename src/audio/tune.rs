//! A tune for one voice, in musical units.

use crate::machine::chips::format_note_name;

/// A pitch counts semitones from the C of QBasic's octave 0, and is less than this.
pub const PITCH_COUNT: u8 = 84;
/// The pitch of 440 Hz.
const REFERENCE_PITCH: f64 = 33.0;
/// The semitones from C0 of scientific pitch notation to pitch 0.
const SCIENTIFIC_PITCH_OFFSET: usize = 24;
/// In quarter notes per minute.
pub(super) const DEFAULT_TEMPO: u8 = 120;

/// Returns the equal-tempered frequency of `pitch` in hertz.
pub fn compute_frequency(pitch: f64) -> f64 {
    440.0 * ((pitch - REFERENCE_PITCH) / 12.0).exp2()
}

/// Names `pitch` in scientific pitch notation, in which A4 is 440 Hz.
pub fn format_pitch(pitch: u8) -> String {
    format_note_name(usize::from(pitch) + SCIENTIFIC_PITCH_OFFSET)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Articulation {
    #[default]
    Normal,
    Legato,
    Staccato,
}

impl Articulation {
    pub const ALL: [Articulation; 3] = [Articulation::Normal, Articulation::Legato, Articulation::Staccato];

    /// The fraction of a note's length for which it sounds.
    pub fn sound_fraction(self) -> f64 {
        match self {
            Articulation::Normal => 0.875,
            Articulation::Legato => 1.0,
            Articulation::Staccato => 0.75,
        }
    }

    pub fn display_name(self) -> &'static str {
        match self {
            Articulation::Normal => "Normal",
            Articulation::Legato => "Legato",
            Articulation::Staccato => "Staccato",
        }
    }
}

/// A whole note divided by `divisor`. Each dot adds half of what the previous one added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoteValue {
    pub divisor: u8,
    pub dot_count: u8,
}

impl NoteValue {
    pub fn to_whole_notes(self) -> f64 {
        (2.0 - 0.5f64.powi(self.dot_count.into())) / f64::from(self.divisor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    /// `None` for a rest.
    pub pitch: Option<u8>,
    pub value: NoteValue,
    /// In quarter notes per minute.
    pub tempo: u8,
    pub articulation: Articulation,
}

impl Default for Note {
    /// A quarter rest with QBasic's initial settings.
    fn default() -> Note {
        let value = NoteValue { divisor: 4, dot_count: 0 };
        Note { pitch: None, value, tempo: DEFAULT_TEMPO, articulation: Articulation::Normal }
    }
}

impl Note {
    pub fn to_seconds(self) -> f64 {
        self.value.to_whole_notes() * 240.0 / f64::from(self.tempo)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tune {
    pub notes: Vec<Note>,
}
