//! How a dialect writes a loader.

use std::ops::Range;

/// Statements are written as `tenliner list` writes them.
pub struct LoaderSyntax {
    pub separator: &'static str,
    /// DATA with the space after it, and what it counts beyond a separator.
    pub data_keyword: (&'static str, usize),
    /// READ takes an empty item for zero.
    pub allows_empty_data_items: bool,
    pub restore_keyword: &'static str,
    /// RESTORE takes a line number, so new DATA can follow the program's. Otherwise it must precede it.
    pub restores_to_line: bool,
    pub line_numbers: Range<usize>,
    pub max_string_length: usize,
    /// Whether a loader's string may contain a character code.
    pub is_typeable: fn(code: u8) -> bool,
    /// `keyword` is in upper case.
    pub format_statement: fn(keyword: &str, operands: &str) -> String,
    pub format_assignment: fn(name: &str, value: &str) -> String,
    pub format_loop: fn(name: char, first: usize, last: usize, body: &str) -> String,
    /// Formats an expression for the code of the character of `text` at the 1-based `position`.
    pub format_character_code: fn(text: &str, position: &str) -> String,
}
