//! Reads the words and punctuation of one statement.

use super::{StatementError, StatementResult, Z80Assembler};
use crate::asm::sources::GlobalSpan;

const IS_NAME_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut index = 0;
    while index < 128 {
        let byte = index as u8;
        table[index] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'?' | b'@' | b'#' | b'$' | b'!');
        index += 1;
    }
    table
};

pub(super) fn is_name_start(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'.' | b'@' | b'?')
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    IS_NAME_BYTE[usize::from(byte)]
}

/// Packs a word of up to 8 bytes into an integer, in lower case. A longer word gives `u64::MAX`.
#[inline]
pub(super) const fn pack_word(word: &str) -> u64 {
    let bytes = word.as_bytes();
    if bytes.len() > 8 {
        return u64::MAX;
    }
    let (mut packed, mut index) = (0, 0);
    while index < bytes.len() {
        packed = packed << 8 | bytes[index].to_ascii_lowercase() as u64;
        index += 1;
    }
    packed
}

/// A position in a statement. It never rests on a space or a tab.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    pub text: &'t str,
    pub offset: usize,
    /// The global offset of `text`, unless that is the result of a substitution.
    pub base: Option<u32>,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str, base: Option<u32>) -> Cursor<'t> {
        let mut cursor = Cursor { text, offset: 0, base };
        cursor.advance(0);
        cursor
    }

    /// Returns 0 past the end.
    #[inline]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.text.as_bytes().get(self.offset + distance).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.offset += length;
        while matches!(self.peek(), b' ' | b'\t') {
            self.offset += 1;
        }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.offset..]
    }

    pub fn take_rest(&mut self) -> &'t str {
        let rest = self.rest();
        self.offset = self.text.len();
        rest.trim_end()
    }

    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.offset >= self.text.len()
    }

    #[inline]
    pub fn is_at_operand_end(&self) -> bool {
        self.is_at_end() || self.peek() == b','
    }

    #[inline]
    pub fn consume(&mut self, byte: u8) -> bool {
        let is_present = self.peek() == byte;
        if is_present {
            self.advance(1);
        }
        is_present
    }

    /// Returns the name, keyword or number at the cursor, or an empty string.
    #[inline]
    pub fn peek_word(&self) -> &'t str {
        let mut length = 0;
        while is_name_byte(self.peek_at(length)) {
            length += 1;
        }
        if length > 0 && self.peek_at(length - 1) == b'!' && self.peek_at(length) == b'=' {
            length -= 1;
        }
        &self.text[self.offset..self.offset + length]
    }

    #[inline]
    pub fn take_word(&mut self) -> &'t str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    pub fn consume_word(&mut self, word: &str) -> bool {
        let is_present = self.peek_word().eq_ignore_ascii_case(word);
        if is_present {
            self.advance(word.len());
        }
        is_present
    }
}

/// A name, and where it is written if that is known.
#[derive(Clone, Copy)]
pub(super) struct NameToken<'t> {
    pub text: &'t str,
    pub start: Option<u32>,
}

impl<'t> Cursor<'t> {
    pub fn take_name(&mut self) -> NameToken<'t> {
        let start = self.base.map(|base| base + self.offset as u32);
        NameToken { text: self.take_word(), start }
    }
}

impl Z80Assembler<'_> {
    /// Returns the span of `name`. After a substitution, it is searched for in the statement and the enclosing calls.
    pub(super) fn locate_name(&self, name: NameToken) -> Option<GlobalSpan> {
        let search = |span: GlobalSpan| {
            let text = self.sources.source_text(span);
            let is_boundary = |offset: usize| !text.as_bytes().get(offset).is_some_and(|&byte| is_name_byte(byte));
            let mut offsets = text.match_indices(name.text).map(|(offset, _)| offset);
            let offset =
                offsets.find(|&offset| is_boundary(offset.wrapping_sub(1)) && is_boundary(offset + name.text.len()))?;
            Some(span.start + offset as u32)
        };
        let get_call = |index: Option<u32>| index.map(|index| self.pass.assembly.calls[index as usize]);
        let spans = std::iter::successors(Some((self.pass.span, self.pass.macros.call)), |&(_, call)| get_call(call));
        let start = name.start.or_else(|| spans.take(8).find_map(|(span, _)| search(span)))?;
        Some(GlobalSpan { start, end: start + name.text.len() as u32 })
    }

    #[cold]
    pub(super) fn report_expected(&mut self, cursor: &Cursor, description: &str) -> StatementError {
        let Some(first) = cursor.rest().chars().next() else {
            return self.report("syntax", format!("expected {description} before the end of the line"));
        };
        let text = &cursor.rest()[..cursor.peek_word().len().max(first.len_utf8())];
        let start = cursor.base.map(|base| base + cursor.offset as u32);
        let span = self.locate_name(NameToken { text, start }).unwrap_or(self.pass.span);
        self.report_at("syntax", span, format!("expected {description}, not `{}`", text.escape_debug()))
    }

    pub(super) fn expect(&mut self, cursor: &mut Cursor, byte: u8) -> StatementResult {
        if cursor.consume(byte) { Ok(()) } else { Err(self.report_expected(cursor, &format!("`{}`", byte as char))) }
    }

    pub(super) fn expect_end(&mut self, cursor: &Cursor) -> StatementResult {
        if cursor.is_at_end() { Ok(()) } else { Err(self.report_expected(cursor, "the end of the statement")) }
    }

    pub(super) fn expect_name<'t>(&mut self, cursor: &mut Cursor<'t>) -> StatementResult<NameToken<'t>> {
        if is_name_start(cursor.peek()) { Ok(cursor.take_name()) } else { Err(self.report_expected(cursor, "a name")) }
    }
}
