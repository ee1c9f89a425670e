//! Examines a source without building it.

use super::cursor::Cursor;
use super::keywords::{Operation, find_keyword};
use crate::asm::parse::parse_mnemonic;
use crate::cpu::InstructionSet;

/// Later lines are not examined.
const MAX_LINE_COUNT: usize = 2000;
/// The Z80's keywords that can also start a line of BASIC.
const BASIC_WORDS: [&str; 14] =
    ["if", "else", "elseif", "endif", "end", "while", "out", "sub", "call", "proc", "local", "define", "or", "and"];

/// Returns the number of lines that only Z80 source can have, minus the number that only 6502 source can have.
fn score_lines(text: &str) -> i32 {
    let score_word = |word: &str, rest: &Cursor| {
        let is_6502 = parse_mnemonic(word).is_some();
        match find_keyword(word).map(|keyword| keyword.operation) {
            _ if matches!(rest.peek(), b'=' | b':') => None,
            Some(_) if is_6502 || BASIC_WORDS.iter().any(|basic| word.eq_ignore_ascii_case(basic)) => Some(0),
            // KickAssembler's directives start with a dot too.
            Some(operation) if word.starts_with('.') => {
                Some(matches!(operation, Operation::Origin | Operation::Equate).into())
            }
            Some(Operation::Unsupported(_)) | None => (is_6502 || word.starts_with("BasicUpstart")).then_some(-1),
            Some(_) => Some(1),
        }
    };
    let score_line = |line: &str| {
        let mut cursor = Cursor::new(line, None);
        if ["*=", "* =", ".pc", ".const", ".var", ".label", "#import"]
            .iter()
            .any(|start| cursor.rest().starts_with(start))
        {
            return Some(-1);
        }
        let first = cursor.take_word();
        score_word(first, &cursor).or_else(|| {
            let is_label = cursor.consume(b':') || line.starts_with(first) && !first.eq_ignore_ascii_case("rem");
            let second = cursor.take_word();
            score_word(second, &cursor).filter(|_| is_label && !first.is_empty() && !first.starts_with('#'))
        })
    };
    text.lines().take(MAX_LINE_COUNT).filter_map(score_line).sum()
}

/// Returns the CPU that has at least `min_line_count` more typical lines in `text` than the other.
pub fn detect_instruction_set(text: &str, min_line_count: u32) -> Option<InstructionSet> {
    let score = score_lines(text);
    (score.unsigned_abs() >= min_line_count).then_some(if score > 0 {
        InstructionSet::Z80
    } else {
        InstructionSet::Mos6502
    })
}

/// Returns the start of the first line of `text` that saves or ends the program, or else the end of `text`.
pub fn find_trailer_offset(text: &str) -> usize {
    use Operation::*;
    let is_trailer = |line: &&str| {
        let mut cursor = Cursor::new(line, None);
        let keyword = find_keyword(cursor.take_word()).filter(|_| !matches!(cursor.peek(), b':' | b'='));
        keyword
            .is_some_and(|keyword| matches!(keyword.operation, End | SaveBinary | SaveToDisk | SaveSnapshot | SaveTape))
    };
    text.split_inclusive('\n').take_while(|line| !is_trailer(line)).map(str::len).sum()
}
