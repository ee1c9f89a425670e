//! The pieces of the screen's text that an `expect` can name.

use std::ops::Range;

use super::EmulatorSnapshot;

/// Returns each run of words in `row` with its columns. Two spaces, a graphic or a backslash end a run.
fn split_phrases(row: &str) -> Vec<(Range<usize>, String)> {
    let to_ascii = |character: char| if character.is_ascii_graphic() && character != '\\' { character } else { '\n' };
    let cells: String = row.chars().map(|character| if character == ' ' { ' ' } else { to_ascii(character) }).collect();
    let mut phrases = Vec::new();
    let mut column = 0;
    for part in cells.replace("  ", "\n\n").split('\n') {
        let start = column + part.len() - part.trim_start().len();
        if part.contains(|character: char| character.is_ascii_alphanumeric()) {
            phrases.push((start..start + part.trim().len(), part.trim().to_owned()));
        }
        column += part.len() + 1;
    }
    phrases
}

impl EmulatorSnapshot {
    /// Lists each distinct phrase, from the top of the screen.
    pub fn list_screen_phrases(&self) -> Vec<String> {
        let mut phrases = Vec::new();
        for (_, phrase) in self.machine.read_screen_text().iter().flat_map(|row| split_phrases(row)) {
            if !phrases.contains(&phrase) {
                phrases.push(phrase);
            }
        }
        phrases
    }

    /// Returns the phrase at pixel (`x`, `y`) of the frame buffer.
    pub fn find_screen_phrase(&self, x: usize, y: usize) -> Option<String> {
        let (row, column) = self.frame_buffer.grid.cell_at(x, y)?;
        let phrases = split_phrases(self.machine.read_screen_text().get(usize::from(row))?);
        Some(phrases.into_iter().find(|(columns, _)| columns.contains(&column.into()))?.1)
    }
}
