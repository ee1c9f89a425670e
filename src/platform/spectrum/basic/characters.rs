//! The Spectrum's character set in source text: the escapes of zmakebas, BASin and bas2tap.

use super::number::encode_number;
use crate::basic::source::SourceChar;
use crate::basic::tokenizer::{
    CompactSpan, ListedWord, SourceStyle, TokenizerOutput, ascii_to_str, parse_braced, parse_hex,
};
use crate::common::Diagnostic;

const BLOCK_GRAPHICS: &str = " ▝▘▀▗▐▚▜▖▞▌▛▄▟▙█";
/// Half of a block graphic: empty, top, bottom, both.
const BLOCK_COLUMNS: [char; 4] = [' ', '\'', '.', ':'];
/// Codes 16 to 23, as bas2tap and as BASin name them.
const CONTROL_CODE_NAMES: [(&str, char); 8] = [
    ("ink", 'i'),
    ("paper", 'p'),
    ("flash", 'f'),
    ("bright", 'b'),
    ("inverse", 'v'),
    ("over", 'o'),
    ("at", 'a'),
    ("tab", 't'),
];

#[derive(Clone, Copy, PartialEq)]
pub enum InputUnit {
    /// An ASCII character, which may be part of a keyword.
    Ascii(u8),
    /// A byte that is stored unchanged.
    Byte(u8),
    /// `\{=16384}`: an explicit hidden value.
    HiddenValue([u8; 5]),
    /// `\{unended}`: the line has no terminator.
    NoTerminator,
}

/// Converts `line` to units, decoding its escapes.
pub fn decode_escapes(
    line: &[SourceChar],
    style: &SourceStyle,
    output: &mut TokenizerOutput,
) -> Vec<(InputUnit, CompactSpan)> {
    let mut units = Vec::with_capacity(line.len());
    let mut rest = line;
    while let Some(&first) = rest.first() {
        let escape = match first.value {
            plain @ (' '..='[' | ']'..='z') => {
                units.push((InputUnit::Ascii(plain as u8), first.origin));
                rest = &rest[1..];
                continue;
            }
            '\\' => read_backslash_escape(rest).or_else(|| {
                let length = parse_braced(&rest[1..]).map_or(2.min(rest.len()), |(_, length)| length + 1);
                let text: String = rest[..length].iter().map(|character| character.value).collect();
                let message = format!("`{text}` is not an escape, so it is stored unchanged; a backslash is `\\\\`");
                output.report_error("unknown-escape", first.origin.extend_to(rest[length - 1].origin), message);
                None
            }),
            '{' => match read_brace_escape(rest) {
                Some((_, length)) if style.has_literal_braces => {
                    let message = "these braces are stored as characters, because the file has backslash escapes; \
                                   use a backslash escape here too, or write `\\{123}` for the opening brace";
                    let span = first.origin.extend_to(rest[length - 1].origin).span();
                    output.diagnostics.push(Diagnostic::warning("mixed-escapes", span, message));
                    None
                }
                escape => escape,
            },
            _ => None,
        };
        let length = escape.as_ref().map_or(1, |(_, length)| *length);
        let origin = first.origin.extend_to(rest[length - 1].origin);
        match (escape, first.value) {
            (Some((escaped, _)), _) => units.extend(escaped.into_iter().map(|unit| (unit, origin))),
            (_, plain @ ' '..='~') => units.push((InputUnit::Ascii(plain as u8), origin)),
            (_, '\t') => units.push((InputUnit::Ascii(b' '), origin)),
            (_, '↑') => units.push((InputUnit::Ascii(b'^'), origin)),
            (_, other) => match find_special_code(other) {
                Some(byte) => units.push((InputUnit::Byte(byte), origin)),
                None => units.extend(
                    output
                        .substitute_character(first, |c| c.is_ascii_graphic())
                        .bytes()
                        .map(|c| (InputUnit::Ascii(c), origin)),
                ),
            },
        }
        rest = &rest[length..];
    }
    units
}

pub fn find_special_code(character: char) -> Option<u8> {
    match character {
        '£' => Some(96),
        '©' => Some(127),
        _ => BLOCK_GRAPHICS.chars().position(|block| block == character).map(|index| 128 + index as u8),
    }
}

fn to_byte_units(values: impl IntoIterator<Item = u8>) -> Vec<InputUnit> {
    values.into_iter().map(InputUnit::Byte).collect()
}

fn read_backslash_escape(text: &[SourceChar]) -> Option<(Vec<InputUnit>, usize)> {
    let half = |offset: usize| {
        BLOCK_COLUMNS.iter().position(|&half| half == text.get(offset).map_or(' ', |character| character.value))
    };
    let (byte, length) = match text.get(1)?.value {
        letter @ ('a'..='u' | 'A'..='U') => (144 + (letter.to_ascii_lowercase() as u8 - b'a'), 2),
        '*' => (127, 2),
        '£' => (96, 2),
        same @ ('\\' | '@' | '`') => (same as u8, 2),
        '#' => (text.get(2..5)?.iter().map(|character| character.value).collect::<String>().parse().ok()?, 5),
        '{' => {
            return parse_braced(&text[1..]).and_then(|(name, length)| Some((parse_braced_escape(&name)?, length + 1)));
        }
        _ => {
            let (left, right) = (half(1)?, half(2)?);
            let quadrants = |half: usize| (half & 1 | (half & 2) << 1) as u8;
            (128 + (quadrants(left) << 1) + quadrants(right), text.len().min(3))
        }
    };
    Some((vec![InputUnit::Byte(byte)], length))
}

fn parse_braced_escape(name: &str) -> Option<Vec<InputUnit>> {
    let name = name.to_ascii_lowercase();
    if let Some(hex) = name.strip_prefix("=$") {
        return Some(vec![InputUnit::HiddenValue(parse_hex(hex)?.try_into().ok()?)]);
    }
    if let Some(value) = name.strip_prefix('=') {
        let value = value.parse().ok().filter(|value: &f64| value.is_finite())?;
        return Some(vec![InputUnit::HiddenValue(encode_number(value)?)]);
    }
    if name == "unended" {
        return Some(vec![InputUnit::NoTerminator]);
    }
    let number = match (name.strip_prefix("0x"), name.strip_prefix('0')) {
        (Some(hex), _) => u8::from_str_radix(hex, 16),
        (_, Some(octal)) if !octal.is_empty() => u8::from_str_radix(octal, 8),
        _ => name.parse(),
    };
    number
        .ok()
        .map(|byte| vec![byte])
        .or_else(|| parse_colour_codes(&name.replace("vi", "v1").replace("vn", "v0")))
        .map(to_byte_units)
}

/// Parses BASin's notation for colour codes, such as `i2p7`.
fn parse_colour_codes(mut text: &str) -> Option<Vec<u8>> {
    let mut codes = Vec::new();
    while let Some(letter) = text.chars().next() {
        let index = CONTROL_CODE_NAMES.iter().position(|&(_, known)| known == letter)?;
        let end = text[1..].find(|c: char| c.is_ascii_alphabetic()).map_or(text.len(), |end| end + 1);
        codes.extend(encode_control_code(index, &text[1..end])?);
        text = &text[end..];
    }
    (!codes.is_empty()).then_some(codes)
}

fn encode_control_code(index: usize, values: &str) -> Option<Vec<u8>> {
    let values = values.split(',').map(|value| value.trim().parse::<u8>().ok()).collect::<Option<Vec<_>>>()?;
    match (16 + index as u8, &values[..]) {
        (22, &[row, column]) => Some(vec![22, row, column]),
        (23, &[column]) => Some(vec![23, column, 0]),
        (code @ ..22, &[value]) => Some(vec![code, value]),
        _ => None,
    }
}

/// Returns the bytes and the length of the bas2tap escape that `text` begins with.
pub fn read_brace_escape(text: &[SourceChar]) -> Option<(Vec<InputUnit>, usize)> {
    let (name, length) = parse_braced(text)?;
    Some((to_byte_units(parse_bas2tap_escape(&name)?), length))
}

fn parse_bas2tap_escape(name: &str) -> Option<Vec<u8>> {
    let name = name.to_ascii_lowercase();
    match *name.as_bytes() {
        [letter @ b'a'..=b'u'] => Some(vec![144 + (letter - b'a')]),
        [b'(', b'c', b')'] => Some(vec![127]),
        [b'-', digit @ b'1'..=b'8'] => Some(vec![128 + (digit & 7)]),
        [b'+', digit @ b'1'..=b'8'] => Some(vec![143 - (digit & 7)]),
        [_, _] => parse_hex(&name),
        _ => (0..)
            .zip(CONTROL_CODE_NAMES)
            .find_map(|(index, (word, _))| encode_control_code(index, name.strip_prefix(word)?)),
    }
}

pub fn escape_byte(byte: u8) -> String {
    format!("\\{{{byte}}}")
}

/// Formats the bytes of a string or a remark with zmakebas's escapes, unless `style` selects bas2tap's.
pub fn escape_characters(bytes: &[u8], style: &SourceStyle) -> Vec<ListedWord> {
    let mut operand_count = 0;
    let word = |(offset, &byte): (usize, &u8)| {
        let is_operand = operand_count > 0;
        operand_count = if is_operand { operand_count - 1 } else { super::count_skipped_bytes(byte).saturating_sub(1) };
        let half = |quadrants: u8| BLOCK_COLUMNS[usize::from(quadrants & 1 | quadrants >> 1 & 2)];
        let text = match byte {
            144..165 if style.uses_brace_escapes && !is_operand => {
                format!("{{{}}}", char::from(byte - 144 + b'A')).into()
            }
            _ if style.uses_brace_escapes && (is_operand || matches!(byte, ..32 | b'\\' | b'{' | 127..)) => {
                format!("{{{byte:02X}}}").into()
            }
            _ if is_operand => escape_byte(byte).into(),
            b'\\' => "\\\\".into(),
            b'{' if !style.has_literal_braces => escape_byte(byte).into(),
            96 => "£".into(),
            127 => "\\*".into(),
            32..127 => ascii_to_str(byte).into(),
            128..144 => format!("\\{}{}", half(byte >> 1), half(byte)).into(),
            144..165 => format!("\\{}", char::from(byte - 144 + b'a')).into(),
            _ => escape_byte(byte).into(),
        };
        ListedWord { range: offset..offset + 1, text }
    };
    bytes.iter().enumerate().map(word).collect()
}
