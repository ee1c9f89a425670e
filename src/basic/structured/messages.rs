//! Restates messages about the lowered program in the rows and names of its source.

use crate::basic::Listing;
use crate::common::offset_to_line_column;

impl Listing {
    /// If this is a structured source with `text`, replaces each `line N` in `message` with a row, and each variable in
    /// backticks or after FOR with its source name.
    pub fn translate_message(&self, text: &str, message: &str) -> String {
        let Some(structure) = &self.structure else { return message.to_owned() };
        let find_name = |name: &str| {
            let array_name = || structure.symbols.find_source_name(&format!("{name}()"));
            structure.symbols.find_source_name(name).or_else(array_name)
        };
        let find_row =
            |number: &str| Some(offset_to_line_column(text, self.find_line(number.parse().ok()?)?.span.start).0);
        let mut words: Vec<String> = Vec::new();
        for word in message.split(' ') {
            let (core, punctuation) = word.split_at(word.trim_end_matches([',', ';', ':', '.']).len());
            let previous = words.last_mut();
            let translated = match previous {
                Some(previous) if previous == "line" => find_row(core).map(|row| {
                    *previous = "row".to_owned();
                    row.to_string()
                }),
                Some(previous) if previous == "FOR" => find_name(core).map(str::to_owned),
                _ => core.strip_circumfix('`', '`').and_then(find_name).map(|name| format!("`{name}`")),
            };
            words.push(translated.map_or_else(|| word.to_owned(), |core| core + punctuation));
        }
        words.join(" ")
    }
}
