//! Removes the comments of a file, and splits it into statements at line ends and colons.

use super::cursor::{Cursor, is_name_byte};
use super::keywords::{Operation, find_keyword};
use crate::asm::sources::GlobalSpan;

#[derive(Clone, Copy, Debug)]
pub(super) struct StatementRange {
    start: u32,
    end: u32,
    /// Whether the statement starts in the first column, where a name is a label.
    pub is_unindented: bool,
}

pub(super) struct SplitFile {
    /// The text with spaces in place of its comments, so that offsets are unchanged.
    code: String,
    /// The global offset of `code`.
    base: u32,
    pub statements: Vec<StatementRange>,
    /// Whether there is a C comment or a line of several statements, which pasmo refuses.
    pub has_extended_syntax: bool,
    pub unterminated_comment: Option<GlobalSpan>,
}

/// Returns the offset after the string that starts at `start`, or the end of the line if it has no closing quote.
pub(super) fn find_string_end(bytes: &[u8], start: usize) -> usize {
    let mut offset = start + 1;
    loop {
        match bytes.get(offset) {
            None | Some(b'\n' | b'\r') => return offset,
            Some(&byte) if byte == bytes[start] => return offset + 1,
            Some(b'\\') if bytes[start] == b'"' && matches!(bytes.get(offset + 1), Some(b'"' | b'\\')) => offset += 2,
            Some(_) => offset += 1,
        }
    }
}

/// An apostrophe is part of `af'` and of `12'345`.
pub(super) fn is_string_start(bytes: &[u8], offset: usize) -> bool {
    let word_length = || bytes[..offset].iter().rev().take(40).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    match bytes[offset] {
        b'"' => true,
        b'\'' => {
            let word = &bytes[offset - word_length()..offset];
            word.is_empty() || std::str::from_utf8(word).is_ok_and(|word| find_keyword(word).is_some())
        }
        _ => false,
    }
}

/// Returns the offset after the comment that starts with `/*` at `start`. Comments nest.
fn find_comment_end(bytes: &[u8], start: usize) -> Option<usize> {
    let (mut offset, mut depth) = (start + 2, 1);
    while depth > 0 {
        (offset, depth) = match bytes.get(offset..offset + 2)? {
            b"/*" => (offset + 2, depth + 1),
            b"*/" => (offset + 2, depth - 1),
            _ => (offset + 1, depth),
        };
    }
    Some(offset)
}

/// Whether a colon after `prefix`, the start of a statement, ends a label.
fn ends_label(prefix: &[u8], is_line_start: bool) -> bool {
    let word = prefix.trim_ascii();
    let is_word = !word.is_empty() && word.iter().all(|&byte| is_name_byte(byte) || b"+*>".contains(&byte));
    let is_statement = || {
        let keyword = std::str::from_utf8(word).ok().and_then(find_keyword);
        keyword.is_some_and(|keyword| keyword.is_reserved() || keyword.operation == Operation::EndBlock)
            || word.eq_ignore_ascii_case(b"exa")
    };
    is_word && is_line_start && (!prefix[0].is_ascii_whitespace() || !is_statement())
}

impl SplitFile {
    pub fn new(text: &str, base: u32) -> SplitFile {
        let statements = Vec::with_capacity(text.len() / 12);
        let mut file =
            SplitFile { code: String::new(), base, statements, has_extended_syntax: false, unterminated_comment: None };
        let mut code = text.as_bytes().to_vec();
        let mut offset = 0;
        while offset < code.len() {
            offset = file.split_line(&mut code, offset) + 1;
        }
        file.code = String::from_utf8(code).expect("only whole characters are replaced");
        file
    }

    /// Returns the offset of the end of the line. A line continues while a `{` is open, and after a backslash.
    fn split_line(&mut self, code: &mut [u8], line_start: usize) -> usize {
        let (mut start, mut offset) = (line_start, line_start);
        let (mut brace_depth, mut has_open_conditional, mut has_label) = (0, false, false);
        let find_line_end = |code: &[u8], from: usize| {
            code[from..]
                .iter()
                .position(|byte| matches!(byte, b'\n' | b'\r'))
                .map_or(code.len(), |length| from + length)
        };
        while let Some(&byte) = code.get(offset) {
            if byte.is_ascii_alphanumeric() || byte == b' ' {
                offset += 1;
                continue;
            }
            let mut blank_end = offset;
            match (byte, code.get(offset + 1).copied().unwrap_or(b'\n')) {
                (b'\n' | b'\r', _) if brace_depth == 0 => break,
                (b';', _) => blank_end = find_line_end(code, offset),
                (b'/', b'/') => {
                    self.has_extended_syntax = true;
                    blank_end = find_line_end(code, offset);
                }
                (b'/', b'*') => {
                    self.has_extended_syntax = true;
                    let end = find_comment_end(code, offset).unwrap_or_else(|| {
                        let start = self.base + offset as u32;
                        self.unterminated_comment = Some(GlobalSpan { start, end: start + 2 });
                        code.len()
                    });
                    code[offset..end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
                }
                (b'\\', b'\n') => blank_end = code.len().min(offset + 2),
                (b'\x0C' | b'\x1A' | 0, _) => blank_end = offset + 1,
                (0xC2, 0xA0) => blank_end = offset + 2,
                (0xEF, 0xBB) if code.get(offset + 2) == Some(&0xBF) => blank_end = offset + 3,
                (b'"' | b'\'', _) if is_string_start(code, offset) => offset = find_string_end(code, offset) - 1,
                (b'{', _) => brace_depth += 1,
                (b'}', _) if brace_depth > 0 => brace_depth -= 1,
                (b'?', _) if offset > start && b" \t)".contains(&code[offset - 1]) => has_open_conditional = true,
                (b':', _) if has_open_conditional => has_open_conditional = false,
                (b':', _) if !has_label && ends_label(&code[start..offset], start == line_start) => has_label = true,
                (b':', _) => {
                    self.add_statement(code, start, offset, start == line_start);
                    self.has_extended_syntax = true;
                    // `::` and `:.:` end what `sizeof` measures.
                    if let Some(tag) = [&b"::"[..], b":.:"].into_iter().find(|tag| code[offset..].starts_with(tag)) {
                        self.add_statement(code, offset, offset + tag.len(), false);
                        offset += tag.len() - 1;
                    }
                    start = offset + 1;
                }
                _ => {}
            }
            code[offset.min(blank_end)..blank_end].fill(b' ');
            offset = blank_end.max(offset + 1);
        }
        self.add_statement(code, start, offset, start == line_start);
        offset
    }

    fn add_statement(&mut self, code: &[u8], start: usize, end: usize, is_line_start: bool) {
        let text = code[start..end].trim_ascii_end();
        let indentation = text.len() - text.trim_ascii_start().len();
        if !text.is_empty() {
            // sjasmplus indents a label with `>`.
            let marker_length = usize::from(is_line_start && text[indentation] == b'>');
            self.statements.push(StatementRange {
                start: (start + indentation + marker_length) as u32,
                end: (start + text.len()) as u32,
                is_unindented: is_line_start && (indentation == 0 || marker_length > 0),
            });
        }
    }

    pub fn create_cursor(&self, index: usize) -> Cursor<'_> {
        let StatementRange { start, end, .. } = self.statements[index];
        Cursor::new(&self.code[start as usize..end as usize], Some(self.base + start))
    }

    pub fn span_of(&self, index: usize) -> GlobalSpan {
        let StatementRange { start, end, .. } = self.statements[index];
        GlobalSpan { start: self.base + start, end: self.base + end }
    }
}
