//! Edits a tune by position, as a piano roll does. Positions and lengths are in whole notes.

use std::ops::Range;

use super::{Note, NoteValue, Tune};

/// The number of a piano roll's columns in a whole note.
pub const ROLL_STEPS_PER_WHOLE_NOTE: usize = 16;
/// Positions that differ by less than this are equal.
const EPSILON: f64 = 1e-6;

/// Returns the longest value that is at most `length`, of those with a binary or triplet divisor.
fn find_longest_value(length: f64, divisors: &[u8], max_dot_count: u8) -> Option<NoteValue> {
    let values =
        divisors.iter().flat_map(|&divisor| (0..=max_dot_count).map(move |dot_count| NoteValue { divisor, dot_count }));
    let values = values.filter(|value| value.to_whole_notes() <= length + EPSILON);
    values.max_by(|first, second| first.to_whole_notes().total_cmp(&second.to_whole_notes()))
}

/// Returns the longest note value that is at most `length`, and ends on a column if it starts on one.
fn find_note_value(length: f64) -> Option<NoteValue> {
    let candidates = [(&[1, 2, 4][..], 2), (&[8], 1), (&[16], 0)];
    let values = candidates.into_iter().filter_map(|(divisors, dots)| find_longest_value(length, divisors, dots));
    values.max_by(|first, second| first.to_whole_notes().total_cmp(&second.to_whole_notes()))
}

/// Appends rests with the settings of `template` that last `length`, to within a sixty-fourth note.
fn push_rests(notes: &mut Vec<Note>, mut length: f64, template: Note) {
    loop {
        let exact = (1..=64).map(|divisor| NoteValue { divisor, dot_count: 0 });
        let exact = exact.into_iter().find(|value| (value.to_whole_notes() - length).abs() < EPSILON);
        let Some(value) = exact.or_else(|| find_longest_value(length, &[1, 2, 4, 8, 16, 32, 64], 0)) else { return };
        notes.push(Note { pitch: None, value, ..template });
        length -= value.to_whole_notes();
    }
}

impl Tune {
    /// Lists each note and rest with the positions that it covers.
    pub fn locate_notes(&self) -> impl Iterator<Item = (Range<f64>, Note)> {
        self.notes.iter().scan(0.0, |end, &note| {
            let start = *end;
            *end += note.value.to_whole_notes();
            Some((start..*end, note))
        })
    }

    pub fn compute_length(&self) -> f64 {
        self.notes.iter().map(|note| note.value.to_whole_notes()).sum()
    }

    /// Puts a note of `pitch` at `start`, with the longest value that is at most `length`. A note that sounds at `start`
    /// is shortened, those that start under the new one are removed, and all others keep their positions.
    pub fn insert_note(&mut self, start: f64, length: f64, pitch: u8) {
        let Some(value) = find_note_value(length) else { return };
        let end = start + value.to_whole_notes();
        let covering = self.locate_notes().take_while(|(range, _)| range.start < start + EPSILON).last();
        let template = covering.map_or_else(Note::default, |(_, note)| note);
        let (mut notes, mut following) = (Vec::new(), Vec::new());
        let mut gap_end = end;
        for (range, note) in self.locate_notes() {
            if range.end < start + EPSILON {
                notes.push(note);
            } else if range.start > end - EPSILON {
                following.push(note);
            } else {
                let shortened = note.pitch.and(find_note_value(start - range.start));
                notes.extend(shortened.map(|value| Note { value, ..note }));
                gap_end = gap_end.max(range.end);
            }
        }
        self.notes = notes;
        let gap = start - self.compute_length();
        push_rests(&mut self.notes, gap, template);
        self.notes.push(Note { pitch: Some(pitch), value, ..template });
        if !following.is_empty() {
            push_rests(&mut self.notes, gap_end - end, template);
        }
        self.notes.extend(following);
    }

    /// Replaces the note at `index` with a rest, and removes the rests at the end of the tune.
    pub fn erase_note(&mut self, index: usize) {
        self.notes[index].pitch = None;
        while self.notes.pop_if(|note| note.pitch.is_none()).is_some() {}
    }
}
