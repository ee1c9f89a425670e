//! Reads and writes tunes in the Music Macro Language of QBasic's PLAY statement.

use std::ops::RangeInclusive;

use super::{Articulation, Note, NoteValue, PITCH_COUNT, Tune, compute_frequency, format_pitch};
use crate::machine::chips::NOTE_NAMES;

/// Rests count as notes.
pub const MAX_NOTE_COUNT: usize = 1000;
pub const MAX_TUNE_SECONDS: f64 = 600.0;
pub const TEMPO_RANGE: RangeInclusive<u8> = 32..=255;
const LENGTH_RANGE: RangeInclusive<u8> = 1..=64;
const MAX_OCTAVE: u8 = 6;
const DEFAULT_OCTAVE: u8 = 4;
const MAX_DOT_COUNT: u8 = 8;
const ARTICULATION_LETTERS: [(char, Articulation); 3] =
    [('N', Articulation::Normal), ('L', Articulation::Legato), ('S', Articulation::Staccato)];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {message}")]
pub struct MmlError {
    /// The position of the command's first character, from 1.
    pub column: usize,
    pub message: String,
}

/// Parses `text`. A note above `max_pitch` is an error.
pub fn parse_tune(text: &str, max_pitch: u8) -> Result<Tune, MmlError> {
    let characters = text.chars().collect();
    let mut parser = MmlParser { characters, index: 0, octave: DEFAULT_OCTAVE, template: Note::default(), max_pitch };
    let (mut notes, mut seconds) = (Vec::new(), 0.0);
    while let Some(command) = parser.peek() {
        parser.index += 1;
        let column = parser.index;
        let Some(note) = parser.parse_command(command).map_err(|message| MmlError { column, message })? else {
            continue;
        };
        notes.push(note);
        seconds += note.to_seconds();
        if notes.len() > MAX_NOTE_COUNT || seconds > MAX_TUNE_SECONDS {
            let message = format!("a tune may have at most {MAX_NOTE_COUNT} notes and last {MAX_TUNE_SECONDS} seconds");
            return Err(MmlError { column, message });
        }
    }
    Ok(Tune { notes })
}

struct MmlParser {
    characters: Vec<char>,
    index: usize,
    octave: u8,
    /// Holds the current length, tempo and articulation.
    template: Note,
    max_pitch: u8,
}

impl MmlParser {
    /// Skips white space, and returns the next character in upper case.
    fn peek(&mut self) -> Option<char> {
        while self.characters.get(self.index)?.is_whitespace() {
            self.index += 1;
        }
        Some(self.characters[self.index].to_ascii_uppercase())
    }

    fn consume_any(&mut self, expected: &str) -> Option<char> {
        let character = self.peek().filter(|&character| expected.contains(character))?;
        self.index += 1;
        Some(character)
    }

    /// `subject` names the number in an error message.
    fn parse_optional_number(&mut self, subject: &str, range: RangeInclusive<u8>) -> Result<Option<u8>, String> {
        self.peek();
        let digits: String = self.characters[self.index..].iter().take_while(|digit| digit.is_ascii_digit()).collect();
        self.index += digits.len();
        match digits.parse() {
            _ if digits.is_empty() => Ok(None),
            Ok(number) if range.contains(&number) => Ok(Some(number)),
            _ => Err(format!("the {subject} {digits:.12} is outside {} to {}", range.start(), range.end())),
        }
    }

    fn parse_number(&mut self, subject: &str, range: RangeInclusive<u8>) -> Result<u8, String> {
        let number = self.parse_optional_number(subject, range.clone())?;
        number.ok_or_else(|| format!("the {subject} is missing: expected {} to {}", range.start(), range.end()))
    }

    /// Parses the operands of `command`. Returns the note or rest, if it is one.
    fn parse_command(&mut self, command: char) -> Result<Option<Note>, String> {
        match command {
            'A'..='G' => {
                let semitone = NOTE_NAMES.iter().position(|name| name.starts_with(command)).unwrap_or_default();
                let accidental = self.consume_any("#+-").map_or(0, |sign| if sign == '-' { -1 } else { 1 });
                let pitch = u8::try_from(i32::from(self.octave) * 12 + semitone as i32 + accidental).ok();
                let pitch = pitch.filter(|&pitch| pitch < PITCH_COUNT).ok_or("the note is outside octaves 0 to 6")?;
                let divisor = self.parse_optional_number("length", LENGTH_RANGE)?;
                return self.finish_note(Some(pitch), divisor).map(Some);
            }
            'N' => {
                let number = self.parse_number("note number", 0..=PITCH_COUNT)?;
                return self.finish_note(number.checked_sub(1), None).map(Some);
            }
            'P' => {
                let divisor = self.parse_number("length of the pause", LENGTH_RANGE)?;
                return self.finish_note(None, Some(divisor)).map(Some);
            }
            'O' => self.octave = self.parse_number("octave", 0..=MAX_OCTAVE)?,
            '>' => self.octave = (self.octave + 1).min(MAX_OCTAVE),
            '<' => self.octave = self.octave.saturating_sub(1),
            'L' => self.template.value.divisor = self.parse_number("length", LENGTH_RANGE)?,
            'T' => self.template.tempo = self.parse_number("tempo", TEMPO_RANGE)?,
            'M' => {
                let mode = self.consume_any("NLSFB").ok_or("M must be followed by N, L, S, F or B")?;
                // MF and MB have no effect: a player always runs in the foreground.
                if let Some(&(_, articulation)) = ARTICULATION_LETTERS.iter().find(|(letter, _)| *letter == mode) {
                    self.template.articulation = articulation;
                }
            }
            ';' => {}
            'X' => return Err("X plays a QBasic variable: write that variable's notes in its place".to_owned()),
            _ => {
                let character = self.characters[self.index - 1].escape_debug();
                return Err(format!(
                    "`{character}` is not a note or a command; expected A to G, N, P, O, <, >, L, T or M"
                ));
            }
        }
        Ok(None)
    }

    /// Parses the dots after a note.
    fn finish_note(&mut self, pitch: Option<u8>, divisor: Option<u8>) -> Result<Note, String> {
        if let Some(pitch) = pitch.filter(|&pitch| pitch > self.max_pitch) {
            let describe = |pitch: u8| {
                let (name, frequency) = (format_pitch(pitch), compute_frequency(pitch.into()));
                format!("O{} {} ({name}, {frequency:.0} Hz)", pitch / 12, NOTE_NAMES[usize::from(pitch % 12)])
            };
            return Err(format!("{} is above the highest note, {}", describe(pitch), describe(self.max_pitch)));
        }
        let mut value = NoteValue { divisor: divisor.unwrap_or(self.template.value.divisor), dot_count: 0 };
        while self.consume_any(".").is_some() {
            value.dot_count += 1;
            if value.dot_count > MAX_DOT_COUNT {
                return Err(format!("a note may have at most {MAX_DOT_COUNT} dots"));
            }
        }
        Ok(Note { pitch, value, ..self.template })
    }
}

/// Returns text for which [`parse_tune`] gives `tune`.
pub fn format_tune(tune: &Tune) -> String {
    let (mut words, mut previous, mut octave) = (Vec::new(), Note::default(), None);
    for &note in &tune.notes {
        if note.tempo != previous.tempo {
            words.push(format!("T{}", note.tempo));
        }
        if note.articulation != previous.articulation {
            let letters = ARTICULATION_LETTERS.iter().filter(|(_, articulation)| *articulation == note.articulation);
            words.extend(letters.map(|(letter, _)| format!("M{letter}")));
        }
        if let Some(pitch) = note.pitch
            && octave.replace(pitch / 12) != octave
        {
            words.push(format!("O{}", pitch / 12));
        }
        let name = note.pitch.map_or("P", |pitch| NOTE_NAMES[usize::from(pitch % 12)]);
        words.push(format!("{name}{}{}", note.value.divisor, ".".repeat(note.value.dot_count.into())));
        previous = note;
    }
    words.join(" ")
}
