//! Sinclair BASIC, as the ZX Spectrum's ROM stores and checks it.

mod characters;
mod detect;
mod detokenize;
mod grammar;
mod next;
mod number;
mod properties;
mod scan;
mod tokenize;
mod variables;

use std::sync::LazyLock;

pub(super) use detect::{find_timex_keyword, select_model};

use crate::basic::Grammar;
use crate::basic::Listing;
use crate::basic::ProgramFormat;
use crate::basic::TokenizedProgram;
use crate::basic::analysis::Semantics;
use crate::basic::keyword::KeywordTable;
use crate::basic::layout::InterpreterMemoryMap;
use crate::basic::parser::BasicParser;
use crate::basic::source::SourceChar;
use crate::basic::tokenizer::{ListedWord, SourceStyle, TokenizerOutput};
use crate::basic::{ByteRange, Dialect, Expr, Keyword, KeywordClass, SourceConventions, StatementKind, Token};
use crate::common::{Diagnostic, Model};

const ENTER: u8 = 0x0D;
/// Precedes the five-byte hidden value of a number or of a DEF FN parameter.
const NUMBER_MARKER: u8 = 0x0E;
const BIN: u8 = 0xC4;
const REM: u8 = 0xEA;

static KEYWORDS: LazyLock<KeywordTable> = LazyLock::new(|| KeywordTable::parse(include_str!("keywords.txt")));

fn find_keyword_by_token(token: u8) -> Option<&'static Keyword> {
    KEYWORDS.find_by_token(token)
}

/// The Timex Sinclair 2068 reads a few characters as keywords when they stand outside strings.
fn is_timex(keyword: &Keyword) -> bool {
    keyword.token < 0x80
}

fn is_colour(word: &str) -> bool {
    matches!(word, "INK" | "PAPER" | "FLASH" | "BRIGHT" | "INVERSE" | "OVER")
}

/// Returns how many bytes the interpreter skips at `byte`: a space, or a colour code with its operands ($007D).
fn count_skipped_bytes(byte: u8) -> usize {
    match byte {
        0x10..=0x15 => 2,
        0x16 | 0x17 => 3,
        0x18..=0x20 => 1,
        _ => 0,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SinclairBasic {
    Basic48,
    /// Adds PLAY, SPECTRUM and the RAM disk.
    Basic128,
    /// Has PLAY and SPECTRUM, and disk commands in place of those of the RAM disk.
    Plus3,
    /// Adds the keywords for which [`is_timex`] holds.
    Timex,
}

pub static BASIC_48: SinclairBasic = SinclairBasic::Basic48;
pub static BASIC_128: SinclairBasic = SinclairBasic::Basic128;
pub static BASIC_PLUS_3: SinclairBasic = SinclairBasic::Plus3;
pub static BASIC_2068: SinclairBasic = SinclairBasic::Timex;

impl Dialect for SinclairBasic {
    fn name(&self) -> &'static str {
        "Sinclair BASIC"
    }

    fn keyword_table(&self) -> &'static KeywordTable {
        &KEYWORDS
    }

    fn conventions(&self) -> &'static SourceConventions {
        &properties::CONVENTIONS
    }

    fn grammar(&self) -> &'static Grammar {
        &properties::GRAMMAR
    }

    fn program_format(&self) -> &'static ProgramFormat {
        if *self == SinclairBasic::Timex { &properties::PROGRAM_FORMAT_2068 } else { &properties::PROGRAM_FORMAT }
    }

    fn semantics(&self) -> &'static Semantics {
        &properties::SEMANTICS
    }

    fn memory_map(&self) -> &'static InterpreterMemoryMap {
        if *self == SinclairBasic::Timex { &properties::MEMORY_MAP_2068 } else { &properties::MEMORY_MAP }
    }

    fn has_character(&self, character: char) -> bool {
        character == '↑' || characters::find_special_code(character).is_some()
    }

    /// The editor enters no control codes except the PRINT comma and the colour codes with their values.
    fn find_untypeable(&self, bytes: &[u8]) -> Vec<usize> {
        let mut offsets = Vec::new();
        let mut offset = 0;
        while let Some(&byte) = bytes.get(offset) {
            if matches!(byte, 0..=5 | 7..=15 | 22..=31) {
                offsets.push(offset);
            }
            offset += count_skipped_bytes(byte).max(1);
        }
        offsets
    }

    fn detect_style(&self, lines: &mut dyn Iterator<Item = &[SourceChar]>) -> SourceStyle {
        tokenize::detect_style(lines)
    }

    fn begins_statement(&self, text: &str) -> bool {
        let mut keywords = tokenize::match_keywords(|offset| text.as_bytes().get(offset).copied());
        text.starts_with("\\{") || keywords.any(|(keyword, _)| keyword.class == KeywordClass::Command)
    }

    fn tokenize(&self, line: &[SourceChar], style: &SourceStyle, output: &mut TokenizerOutput) {
        tokenize::tokenize(line, style, output);
    }

    fn is_reserved(&self, keyword: &Keyword) -> bool {
        !is_timex(keyword)
    }

    fn has_literal_form(&self, code: u8) -> bool {
        matches!(code, 32 | 33 | 35..=164)
    }

    fn decode_number(&self, bytes: [u8; 5]) -> f64 {
        number::decode_number(bytes)
    }

    fn encode_line_header(&self, number: u16, _address: usize, length: usize) -> [u8; 4] {
        let ([high, low], [length_low, length_high]) = (number.to_be_bytes(), ((length - 4) as u16).to_le_bytes());
        [high, low, length_low, length_high]
    }

    fn parse_line_header(&self, bytes: &[u8]) -> Option<(u16, usize)> {
        let &[high, low, length_low, length_high] = bytes.first_chunk()?;
        let length = 4 + usize::from(u16::from_le_bytes([length_low, length_high]));
        (high < 0x40 && length <= bytes.len()).then_some((u16::from_be_bytes([high, low]), length))
    }

    fn scan(&self, bytes: &[u8], body: ByteRange) -> Vec<Token> {
        scan::scan(&bytes[..body.end], body.start)
    }

    fn parse_statement(&self, parser: &mut BasicParser) -> StatementKind {
        grammar::parse_statement(parser, *self)
    }

    fn parse_builtin_arguments(&self, parser: &mut BasicParser, function: &'static Keyword) -> Vec<Expr> {
        grammar::parse_builtin_arguments(parser, function, *self)
    }

    fn escape_string_in_style(&self, bytes: &[u8], style: &SourceStyle) -> String {
        characters::escape_characters(bytes, style).into_iter().map(|word| word.text.replace('"', "\"\"")).collect()
    }

    fn detokenize_words(&self, body: &[u8], style: &SourceStyle) -> Vec<ListedWord> {
        detokenize::detokenize_words(body, style)
    }

    fn evaluate_digits(&self, digits: &[u8]) -> Option<f64> {
        detokenize::encode_literal(digits).map(number::decode_number)
    }

    fn list_saved_variables(&self, variables: &[u8]) -> Vec<String> {
        variables::list_saved_variables(variables)
    }

    fn is_subset(&self) -> bool {
        *self == SinclairBasic::Basic48
    }

    fn select_model(&self, program: &TokenizedProgram) -> Model {
        select_model(program)
    }

    fn identify_other_basic(&self, text: &str) -> Option<Diagnostic> {
        next::identify_next_basic(text)
    }

    fn score_hints(&self, listing: &Listing, text: &str) -> usize {
        detect::score_hints(listing, text)
    }

    fn parse_saved_variable(&self, definition: &str) -> Option<Vec<u8>> {
        variables::parse_saved_variable(definition)
    }

    fn escape_byte(&self, byte: u8) -> String {
        characters::escape_byte(byte)
    }
}
