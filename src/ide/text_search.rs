//! Text search and word boundaries.

use crate::common::Span;

/// Returns the non-overlapping matches of `needle` in `text`.
pub fn find_all(text: &str, needle: &str, match_case: bool) -> Vec<Span> {
    let spans = |text: &str, needle: &str| text.match_indices(needle).map(|(at, _)| at..at + needle.len()).collect();
    match (needle.is_empty(), match_case) {
        (true, _) => Vec::new(),
        (false, true) => spans(text, needle),
        (false, false) => spans(&text.to_ascii_lowercase(), &needle.to_ascii_lowercase()),
    }
}

/// Whether no word character touches `span` of `text`.
pub fn is_whole_word(text: &str, span: &Span) -> bool {
    !text[..span.start].ends_with(is_word_character) && !text[span.end..].starts_with(is_word_character)
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Returns the span of the word at `offset`, which is empty if there is none.
pub fn find_word_at(text: &str, offset: usize) -> Span {
    text[..offset].trim_end_matches(is_word_character).len()
        ..text.len() - text[offset..].trim_start_matches(is_word_character).len()
}

/// Returns the start of the word or punctuation run before `offset`.
pub fn find_previous_word_start(text: &str, offset: usize) -> usize {
    let before = text[..offset].trim_end();
    let in_word = before.ends_with(is_word_character);
    before.trim_end_matches(|other: char| !other.is_whitespace() && is_word_character(other) == in_word).len()
}

/// Returns the end of the word or punctuation run after `offset`.
pub fn find_next_word_end(text: &str, offset: usize) -> usize {
    let after = text[offset..].trim_start();
    let in_word = after.starts_with(is_word_character);
    text.len()
        - after.trim_start_matches(|other: char| !other.is_whitespace() && is_word_character(other) == in_word).len()
}
