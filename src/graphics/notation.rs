//! Parses number notations, and formats new values in the same notation.

use crate::asm::z80;
use crate::common::Span;

/// Returns the prefix before the digits of `text`, and their radix.
fn parse_radix_prefix(text: &str) -> (&str, u32) {
    let lower = text.to_ascii_lowercase();
    let prefixes = [("bin", 2), ("%", 2), ("$", 16)];
    let (length, radix) = prefixes
        .iter()
        .find(|(prefix, _)| lower.starts_with(prefix))
        .map_or((0, 10), |(prefix, radix)| (prefix.len(), *radix));
    (&text[..text.len() - text[length..].trim_start().len()], radix)
}

/// Formats `value` with the radix, case and padding of `old`, or in decimal if `old` is not a number literal.
pub fn format_like(old: &str, value: i64) -> String {
    let (digits, radix) = match parse_radix_prefix(old) {
        ("", _) if z80::parse_number(old).is_some() => z80::split_radix(old),
        (prefix, radix) => (&old[prefix.len()..], radix),
    };
    let (prefix, suffix) = old.substr_range(digits).map_or(("", ""), |range| (&old[..range.start], &old[range.end..]));
    // Binary and hexadecimal keep their full width; decimal is padded only if it has a leading zero.
    let is_padded = digits.len() > 1 && digits.starts_with('0') || radix == 16 || radix == 2 && digits.len() >= 8;
    let width = if is_padded && digits.chars().all(|digit| digit.is_digit(radix)) { digits.len() } else { 0 };
    let digits = match radix {
        _ if value < 0 => return value.to_string(),
        2 => format!("{value:0width$b}"),
        8 => format!("{value:0width$o}"),
        16 if digits.contains(|digit: char| digit.is_ascii_uppercase()) => format!("{value:0width$X}"),
        16 => format!("{value:0width$x}"),
        _ => format!("{value:0width$}"),
    };
    // Without a prefix, a number must start with a decimal digit.
    let prefix = if prefix.is_empty() && digits.starts_with(char::is_alphabetic) { "0" } else { prefix };
    format!("{prefix}{digits}{suffix}")
}

/// Parses a number literal in assembly syntax.
pub fn parse_assembly_number(text: &str) -> Option<i64> {
    let (prefix, radix) = parse_radix_prefix(text);
    if prefix.starts_with(['b', 'B']) {
        return None;
    }
    i64::from_str_radix(&text[prefix.len()..], radix).ok().or_else(|| z80::parse_number(text).map(i64::from))
}

/// Returns the spans of the comma-separated items from offset `from` of `text`, without surrounding spaces and
/// comments.
pub fn split_items(text: &str, from: usize) -> Vec<Span> {
    let (mut items, mut item, mut depth, mut offset) = (Vec::new(), None::<Span>, 0, from);
    while let Some(character) = text[offset..].chars().next() {
        let rest = &text[offset..];
        let length_through = |skip: usize, end: &str| {
            rest.get(skip..).and_then(|rest| rest.find(end)).map_or(rest.len(), |found| skip + found + end.len())
        };
        let (length, is_significant) = match character {
            _ if rest.starts_with("//") => (length_through(2, "\n"), false),
            _ if rest.starts_with("/*") => (length_through(2, "*/"), false),
            '"' => (length_through(1, "\""), true),
            '\'' => (length_through(2, "'"), true),
            ',' if depth == 0 => {
                items.extend(item.take());
                (1, false)
            }
            _ => (character.len_utf8(), !character.is_whitespace()),
        };
        depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
        if is_significant {
            item = Some(item.map_or(offset, |item| item.start)..offset + length);
        }
        offset += length;
    }
    items.extend(item);
    items
}

pub fn decode_digits(digits: &[u8], alphabet: &[u8]) -> Option<u8> {
    let add = |value: usize, digit: &u8| {
        Some(value * alphabet.len() + alphabet.iter().position(|known| known == digit)?).filter(|&value| value < 256)
    };
    digits.iter().try_fold(0, add).map(|value| value as u8)
}

/// Returns `None` if `value` needs more than `count` digits.
pub fn encode_digits(value: u8, count: usize, alphabet: &[u8]) -> Option<Vec<u8>> {
    let (mut digits, mut rest) = (vec![0; count], usize::from(value));
    for digit in digits.iter_mut().rev() {
        *digit = alphabet[rest % alphabet.len()];
        rest /= alphabet.len();
    }
    (rest == 0).then_some(digits)
}

/// Infers the alphabet in which `digits`, a substring of `text`, encode `value`.
pub fn infer_alphabet(text: &[u8], digits: &[u8], value: u8) -> Option<Vec<u8>> {
    let consecutive = digits.last()?.checked_sub(value & 15).map(|zero| (zero..=zero.saturating_add(15)).collect());
    let standard = [&b"01"[..], b"0123456789", b"0123456789ABCDEF", b"0123456789abcdef"].map(<[u8]>::to_vec);
    let candidates =
        standard.into_iter().chain(consecutive).filter(|alphabet| decode_digits(digits, alphabet) == Some(value));
    // Small values are ambiguous. Prefer an alphabet that can encode 255, then the one that covers most of `text`.
    candidates.min_by_key(|alphabet| {
        let unknown_count = text.iter().filter(|character| !alphabet.contains(character)).count();
        (encode_digits(255, digits.len(), alphabet).is_none(), unknown_count, alphabet.len())
    })
}
