//! The text form of a binary file: pairs of hexadecimal digits, separated by white space.

use crate::common::Span;

/// One glyph, or an eighth of a sprite block.
const BYTES_PER_ROW: usize = 8;
const DIGITS: &[u8; 16] = b"0123456789ABCDEF";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("row {row}: `{word}` is not a byte; write two hexadecimal digits")]
pub struct HexDumpError {
    pub row: usize,
    pub word: String,
}

pub fn encode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(3 * bytes.len());
    for (count, &byte) in (1..).zip(bytes) {
        text.extend([byte >> 4, byte & 15].map(|digit| char::from(DIGITS[usize::from(digit)])));
        text.push(if count % BYTES_PER_ROW == 0 || count == bytes.len() { '\n' } else { ' ' });
    }
    text
}

pub fn decode(text: &str) -> Result<Vec<u8>, HexDumpError> {
    let mut bytes = Vec::with_capacity(text.len() / 3);
    for (row, line) in (1..).zip(text.lines()) {
        for word in line.split_ascii_whitespace() {
            let is_pair = word.len() == 2 && !word.starts_with('+');
            let byte = u8::from_str_radix(word, 16).ok().filter(|_| is_pair);
            bytes.push(byte.ok_or_else(|| HexDumpError { row, word: word.chars().take(16).collect() })?);
        }
    }
    Ok(bytes)
}

/// Returns the span of the byte at `index` in a valid `text`.
pub fn find_byte_span(text: &str, index: usize) -> Option<Span> {
    let word = text.split_ascii_whitespace().nth(index)?;
    let start = word.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + word.len())
}
