//! Numbers and strings.

use super::cursor::{Cursor, is_name_byte};
use super::{StatementResult, Z80Assembler};

/// Returns the digits and the radix of the number `token`, which is ASCII and not empty.
pub fn split_radix(token: &str) -> (&str, u32) {
    let without_suffix = &token[..token.len() - 1];
    let lowercase = |index: usize| token.as_bytes().get(index).map(u8::to_ascii_lowercase);
    match (token.as_bytes()[0], lowercase(1), lowercase(token.len() - 1)) {
        (b'$' | b'#', ..) => (&token[1..], 16),
        (b'%', ..) => (&token[1..], 2),
        (b'&', Some(b'h' | b'x'), _) | (b'0', Some(b'x'), _) => (&token[2..], 16),
        (b'&', Some(b'o'), _) => (&token[2..], 8),
        (b'&', ..) => (&token[1..], 16),
        (.., Some(b'h')) => (without_suffix, 16),
        (b'0', Some(b'b'), _) if token.len() > 2 => (&token[2..], 2),
        (b'0', Some(b'q'), _) if token.len() > 2 => (&token[2..], 8),
        (.., Some(b'b')) => (without_suffix, 2),
        (.., Some(b'o' | b'q')) => (without_suffix, 8),
        (.., Some(b'd')) => (without_suffix, 10),
        _ => (token, 10),
    }
}

/// Returns `None` if `token` is not a number of up to 32 bits.
pub fn parse_number(token: &str) -> Option<u32> {
    if !token.is_ascii() || !matches!(token.bytes().next()?, b'0'..=b'9' | b'$' | b'#' | b'%' | b'&') {
        return None;
    }
    let (digits, radix) = split_radix(token);
    let mut digits = digits.bytes().filter(|byte| !matches!(byte, b'_' | b'\'' | b'$')).peekable();
    digits.peek()?;
    digits.try_fold(0u32, |value, digit| value.checked_mul(radix)?.checked_add(char::from(digit).to_digit(radix)?))
}

impl<'t> Cursor<'t> {
    /// The cursor must be on the first character of a number.
    pub fn peek_number(&self) -> &'t str {
        let mut length = 1;
        loop {
            match self.peek_at(length) {
                byte if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') => length += 1,
                b'\'' if self.peek_at(length + 1).is_ascii_alphanumeric() => length += 1,
                _ => return &self.rest()[..length],
            }
        }
    }

    pub fn is_at_string(&self) -> bool {
        matches!(self.peek(), b'"' | b'\'')
    }
}

impl Z80Assembler<'_> {
    pub(super) fn read_number(&mut self, cursor: &mut Cursor) -> StatementResult<i32> {
        let token = cursor.peek_number();
        let Some(value) = parse_number(token) else {
            return Err(self.report("syntax", format!("`{token}` is not a valid number of up to 32 bits")));
        };
        if token.len() > 2 {
            let has_prefix = matches!(token.as_bytes(), [b'0', b'b' | b'q', .., b'0'..=b'9']);
            self.evidence.has_extended_syntax |= has_prefix || token.bytes().any(|byte| matches!(byte, b'_' | b'\''));
            self.evidence.has_pasmo_syntax |= token.starts_with('&');
            self.evidence.has_sensitive_expression |= value > 0xFFFF;
        }
        cursor.advance(token.len());
        Ok(value as i32)
    }

    /// Appends the bytes of the string at `cursor`, with its `Z` or `C` suffix and any strings that `..` joins to it.
    pub(super) fn read_string(&mut self, cursor: &mut Cursor, bytes: &mut Vec<u8>) -> StatementResult {
        loop {
            let (quote, first_index) = (cursor.peek(), bytes.len());
            cursor.offset += 1;
            loop {
                let byte = cursor.peek();
                if cursor.is_at_end() {
                    return Err(self.report("syntax", "this string has no closing quote"));
                } else if !byte.is_ascii() {
                    let character = cursor.rest().chars().next().unwrap_or_default();
                    cursor.offset += character.len_utf8();
                    self.encode_character(character, bytes);
                    continue;
                }
                cursor.offset += 1;
                match byte {
                    b'\'' if quote == b'\'' && cursor.peek() == b'\'' => {
                        cursor.offset += 1;
                        bytes.push(byte);
                    }
                    _ if byte == quote => break,
                    b'\\' if quote == b'"' && cursor.peek().is_ascii() && !cursor.is_at_end() => {
                        self.read_escape(cursor, bytes)
                    }
                    _ => bytes.push(byte),
                }
            }
            let suffix = if is_name_byte(cursor.peek_at(1)) { 0 } else { cursor.peek() };
            match (suffix, bytes[first_index..].last_mut()) {
                (b'Z', _) => bytes.push(0),
                (b'C', Some(last)) => *last |= 0x80,
                _ => {}
            }
            let has_suffix = matches!(suffix, b'Z' | b'C');
            self.evidence.has_extended_syntax |= has_suffix;
            cursor.advance(has_suffix.into());
            if !cursor.rest().starts_with("..") {
                return Ok(());
            }
            cursor.advance(2);
            if !cursor.is_at_string() {
                return Err(self.report_expected(cursor, "a string"));
            }
        }
    }

    fn read_escape(&mut self, cursor: &mut Cursor, bytes: &mut Vec<u8>) {
        let read_digits = |cursor: &mut Cursor, radix: u32, max_count: usize| {
            let digits = cursor.rest().chars().take(max_count).map_while(|digit| digit.to_digit(radix));
            let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
            cursor.offset += count;
            value as u8
        };
        let (letter, is_pasmo) = (cursor.peek(), self.is_pasmo());
        self.evidence.has_sensitive_expression |= !b"\\\"nrt".contains(&letter);
        if is_pasmo && matches!(letter, b'0'..=b'7') {
            return bytes.push(read_digits(cursor, 8, 3));
        }
        cursor.offset += 1;
        match (if is_pasmo { letter } else { letter.to_ascii_lowercase() }, is_pasmo) {
            (b'a', _) => bytes.push(7),
            (b't', _) => bytes.push(9),
            (b'n', _) => bytes.push(10),
            (b'r', _) => bytes.push(13),
            (b'x', true) => bytes.push(read_digits(cursor, 16, 2)),
            (_, true) | (b'\\' | b'\'' | b'"' | b'?', _) => bytes.push(letter),
            (b'0', _) => bytes.push(0),
            (b'b', _) => bytes.push(8),
            (b'v', _) => bytes.push(11),
            (b'f', _) => bytes.push(12),
            (b'e', _) => bytes.push(27),
            (b'd', _) => bytes.push(127),
            _ => drop(self.report("syntax", format!("sjasmplus has no escape `\\{}`", char::from(letter)))),
        }
    }
}
