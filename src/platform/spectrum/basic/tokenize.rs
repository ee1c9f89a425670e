//! Tokenises text as the ROM's editor does.
//!
//! The Spectrum has a key for each keyword, so only text is ambiguous: `ink` may be a variable and `INK2` a keyword.
//! The position in the statement resolves the ambiguity.

use super::characters::{InputUnit, decode_escapes, read_brace_escape};
use super::{
    BIN, ENTER, KEYWORDS, NUMBER_MARKER, REM, count_skipped_bytes, find_keyword_by_token, is_colour, is_timex, number,
};
use crate::basic::source::SourceChar;
use crate::basic::tokenizer::{CompactSpan, SourceStyle, TokenizerOutput};
use crate::basic::{Keyword, KeywordClass};

/// Bounds the lookahead, so that tokenising takes linear time.
const MAX_NAME_LENGTH: usize = 256;
const INFIX_KEYWORDS: [&str; 5] = ["THEN", "TO", "STEP", "AND", "OR"];

#[derive(Clone, Copy, PartialEq)]
enum ExpectedToken {
    Command,
    /// The name after LET, FOR, NEXT, DIM, READ or FN.
    Name,
    Operand,
    Operator,
}

struct SinclairTokenizer<'a> {
    units: &'a [(InputUnit, CompactSpan)],
    style: &'a SourceStyle,
    output: &'a mut TokenizerOutput,
    position: usize,
    expected: ExpectedToken,
    /// The keyword that began this statement.
    command: &'static str,
    /// The current name, which may continue after a space.
    name: Vec<u8>,
    in_parameters: bool,
    /// The line as typed, before the ROM checks it.
    typed_bytes: Vec<(u8, CompactSpan)>,
    /// The hidden values that the syntax check inserts, with their offsets in `typed_bytes`. `None` is a parameter
    /// slot.
    hidden_values: Vec<(usize, Option<[u8; 5]>, CompactSpan)>,
}

pub fn tokenize(line: &[SourceChar], style: &SourceStyle, output: &mut TokenizerOutput) {
    let units = decode_escapes(line, style, output);
    let mut tokenizer = SinclairTokenizer {
        units: &units,
        style,
        output,
        position: 0,
        expected: ExpectedToken::Command,
        command: "",
        name: Vec::new(),
        in_parameters: false,
        typed_bytes: Vec::with_capacity(units.len()),
        hidden_values: Vec::new(),
    };
    while tokenizer.position < units.len() {
        tokenizer.tokenize_next();
    }
    tokenizer.finish();
}

/// Returns the keywords at the start of `text`, each with its length in characters.
pub fn match_keywords(text: impl Fn(usize) -> Option<u8>) -> impl Iterator<Item = (&'static Keyword, usize)> {
    KEYWORDS
        .filter_by_initial(text(0).unwrap_or(0))
        .filter_map(move |keyword| Some((keyword, match_keyword(keyword, &text)?)))
}

/// A keyword may be in either case, and with or without its space.
fn match_keyword(keyword: &Keyword, text: impl Fn(usize) -> Option<u8>) -> Option<usize> {
    let mut length = 0;
    for letter in keyword.name.bytes() {
        match text(length).map(|found| found.to_ascii_uppercase()) {
            _ if letter == b' ' => length += (length..).take_while(|&position| text(position) == Some(b' ')).count(),
            Some(found) if found == letter || (found, letter) == (b'S', b'Z') => length += 1,
            _ => return None,
        }
    }
    Some(length)
}

pub fn detect_style(lines: &mut dyn Iterator<Item = &[SourceChar]>) -> SourceStyle {
    let (mut style, mut code) = (SourceStyle::default(), Vec::new());
    for line in lines {
        let (mut in_string, mut is_escaping) = (false, false);
        code.clear();
        for (index, &SourceChar { value, .. }) in line.iter().enumerate() {
            style.uses_brace_escapes |= value == '{' && read_brace_escape(&line[index..]).is_some();
            style.has_literal_braces |= is_escaping && value != '\\';
            is_escaping = !is_escaping && value == '\\';
            match value {
                '"' => in_string = !in_string,
                _ if in_string => {}
                _ => code.push(u8::try_from(value).unwrap_or(u8::MAX)),
            }
        }
        style.has_literal_braces |= is_escaping;
        for statement in code.split(|&byte| byte == b':') {
            collect_assigned_names(statement, &mut style);
        }
    }
    style.uses_brace_escapes &= !style.has_literal_braces;
    style
}

/// Adds the long names that `statement` assigns to `style`. Its strings must already be removed.
fn collect_assigned_names(statement: &[u8], style: &mut SourceStyle) {
    let then = statement.windows(5).rposition(|word| word[4] == b' ' && word.eq_ignore_ascii_case(b"then "));
    let statement = statement[then.map_or(0, |then| then + 5)..].trim_ascii_start();
    let begins =
        |word: &&str| statement.get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word.as_bytes()));
    let Some(word) = ["let", "read", "input"].into_iter().find(begins) else { return };
    let rest = &statement[word.len()..];
    let targets = if word == "let" { rest.split(|&byte| byte == b'=').next().unwrap_or(rest) } else { rest };
    for target in targets.split(|byte| b",;'".contains(byte)).map(<[u8]>::trim_ascii) {
        // Such as `INK 2` or `TAB5`.
        let is_item = word == "input"
            && (target.contains(&b' ') || target.iter().any(u8::is_ascii_uppercase) && target.last() < Some(&b'A'));
        if target.len() > 1 && target.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b' ') && !is_item {
            let name: Vec<u8> = target.iter().copied().filter(|&byte| byte != b' ').collect();
            style.assigned_names.extend([name.to_ascii_lowercase(), name]);
        }
    }
}

impl SinclairTokenizer<'_> {
    fn ascii_at(&self, position: usize) -> Option<u8> {
        if let Some(&(InputUnit::Ascii(byte), _)) = self.units.get(position) { Some(byte) } else { None }
    }

    fn matches_at(&self, position: usize, predicate: impl Fn(&u8) -> bool) -> bool {
        self.ascii_at(position).is_some_and(|byte| predicate(&byte))
    }

    fn skip_spaces(&self, position: usize) -> usize {
        (position..).find(|&position| self.ascii_at(position) != Some(b' ')).unwrap_or(position)
    }

    /// Copies the next unit unchanged.
    fn copy_unit(&mut self) {
        match self.units[self.position] {
            (InputUnit::Ascii(byte) | InputUnit::Byte(byte), origin) => self.typed_bytes.push((byte, origin)),
            (InputUnit::HiddenValue(value), origin) => {
                self.hidden_values.push((self.typed_bytes.len(), Some(value), origin))
            }
            (InputUnit::NoTerminator, _) => self.output.omits_terminator = true,
        }
        self.position += 1;
    }

    fn copy_while(&mut self, predicate: impl Fn(&u8) -> bool) {
        while self.matches_at(self.position, &predicate) {
            self.copy_unit();
        }
    }

    fn tokenize_next(&mut self) {
        match self.units[self.position].0 {
            InputUnit::Ascii(b' ') => self.position += 1,
            InputUnit::Ascii(b'"') => {
                self.copy_unit();
                while self.position < self.units.len() {
                    self.copy_unit();
                    if self.ascii_at(self.position - 1) == Some(b'"') {
                        break;
                    }
                }
                self.set_expected(ExpectedToken::Operator);
            }
            InputUnit::Ascii(b'0'..=b'9') if !self.name.is_empty() => self.read_name(),
            InputUnit::Ascii(b'0'..=b'9' | b'.') => self.read_decimal(),
            InputUnit::Ascii(byte) => match self.find_keyword() {
                Some((keyword, length)) => self.store_keyword(keyword, length),
                None if byte.is_ascii_alphabetic() => self.read_name(),
                None => self.read_symbol(byte),
            },
            InputUnit::Byte(byte) if count_skipped_bytes(byte) > 0 => self.copy_skipped(),
            InputUnit::Byte(byte) => {
                self.copy_unit();
                match find_keyword_by_token(byte) {
                    Some(keyword) if byte != BIN => self.handle_keyword(keyword),
                    _ if byte.is_ascii_alphabetic() => {
                        self.name.push(byte);
                        self.expected = ExpectedToken::Operator;
                        self.read_rest_of_name();
                    }
                    _ => {}
                }
            }
            InputUnit::HiddenValue(_) | InputUnit::NoTerminator => self.copy_unit(),
        }
    }

    fn set_expected(&mut self, expected: ExpectedToken) {
        self.expected = expected;
        self.name.clear();
    }

    /// Copies escaped spaces and colour codes, and drops the plain spaces between them.
    fn copy_skipped(&mut self) {
        while let Some(&(InputUnit::Byte(byte), _)) = self.units.get(self.skip_spaces(self.position))
            && count_skipped_bytes(byte) > 0
        {
            self.position = self.skip_spaces(self.position);
            for _ in 0..count_skipped_bytes(byte).min(self.units.len() - self.position) {
                self.copy_unit();
            }
        }
    }

    fn read_symbol(&mut self, symbol: u8) {
        self.copy_unit();
        self.in_parameters = match symbol {
            b'(' => self.command == "DEF FN" && !self.name.is_empty(),
            b',' => self.in_parameters,
            _ => false,
        };
        if self.in_parameters || symbol == b'=' && self.command == "DEF FN" {
            self.command = "";
        }
        self.set_expected(match symbol {
            b':' => ExpectedToken::Command,
            b')' | b'$' => ExpectedToken::Operator,
            b',' if self.in_parameters => ExpectedToken::Name,
            b'(' if self.in_parameters => ExpectedToken::Name,
            _ => ExpectedToken::Operand,
        });
    }

    /// Iterates over the letters and digits from `position`.
    fn iterate_word(&self, position: usize) -> impl Iterator<Item = u8> {
        (position..)
            .map_while(|position| self.ascii_at(position).filter(u8::is_ascii_alphanumeric))
            .take(MAX_NAME_LENGTH)
    }

    /// Whether the program assigns the name that the next word completes. `ignores_case` selects the comparison.
    fn is_assigned_name(&self, ignores_case: bool) -> bool {
        let fold = |byte: u8| if ignores_case { byte.to_ascii_lowercase() } else { byte };
        let name = || self.name.iter().copied().chain(self.iterate_word(self.position)).map(fold).collect::<Vec<u8>>();
        !self.style.assigned_names.is_empty() && self.style.assigned_names.contains(&name())
    }

    fn find_keyword(&self) -> Option<(&'static Keyword, usize)> {
        let matches = match_keywords(|position| self.ascii_at(self.position + position));
        matches
            .filter(|&(keyword, length)| self.is_keyword_in_context(keyword, length))
            .max_by_key(|&(_, length)| length)
    }

    /// Whether the next `length` characters, which match `keyword`, are that keyword in this context.
    fn is_keyword_in_context(&self, keyword: &Keyword, length: usize) -> bool {
        if keyword.name.starts_with(['<', '>']) {
            return true;
        }
        let (end, word_length) = (self.position + length, self.iterate_word(self.position).count());
        let is_whole = word_length <= length;
        let in_capitals = !(self.position..end).any(|position| self.matches_at(position, u8::is_ascii_lowercase));
        let is_assigned_variable =
            || word_length >= length && self.is_assigned_name(false) || !is_whole && self.is_assigned_name(true);
        let is_delimited = is_whole
            || self.matches_at(end, u8::is_ascii_digit)
            || in_capitals && self.matches_at(end, u8::is_ascii_lowercase);
        let is_infix = INFIX_KEYWORDS.contains(&keyword.name);
        match self.expected {
            ExpectedToken::Name => false,
            ExpectedToken::Command => {
                let is_assigned = self.ascii_at(self.skip_spaces(self.position + word_length)) == Some(b'=');
                let is_plain_word = !is_delimited
                    && (is_timex(keyword) || is_assigned && !matches!(keyword.name, "LET" | "FOR" | "IF"));
                if keyword.class == KeywordClass::Command { !is_plain_word } else { is_whole }
            }
            _ if is_timex(keyword) => is_whole && (in_capitals || self.command == "ON ERR") && !is_assigned_variable(),
            ExpectedToken::Operator if !self.name.is_empty() && is_assigned_variable() => false,
            ExpectedToken::Operator => is_infix && self.name.is_empty() || is_delimited,
            ExpectedToken::Operand if is_assigned_variable() => {
                is_whole && !keyword.signature.is_empty() && self.begins_operand(end)
            }
            ExpectedToken::Operand => {
                let is_item = matches!(self.command, "PRINT" | "LPRINT" | "INPUT" | "PLOT" | "DRAW" | "CIRCLE");
                let fits = match keyword.class {
                    KeywordClass::Function => !keyword.signature.is_empty() || matches!(keyword.name, "FN" | "BIN"),
                    KeywordClass::Command => is_item && is_colour(keyword.name),
                    _ => keyword.name == "NOT" || keyword.name == "TO" || is_item && !is_infix,
                };
                let is_unspaced =
                    in_capitals && self.is_capital_infix_at(end) || keyword.name == "FN" && word_length == 3;
                let is_name =
                    keyword.class == KeywordClass::Command && !in_capitals && !fits && self.command != "ON ERR";
                is_whole && !(is_name && word_length == length)
                    || fits && is_delimited
                    || is_unspaced && keyword.class == KeywordClass::Function
            }
        }
    }

    fn begins_operand(&self, position: usize) -> bool {
        let position = self.skip_spaces(position);
        let is_infix = INFIX_KEYWORDS
            .iter()
            .any(|infix| self.iterate_word(position).map(|byte| byte.to_ascii_uppercase()).eq(infix.bytes()));
        !is_infix && self.matches_at(position, |byte| byte.is_ascii_alphanumeric() || b"(\".".contains(byte))
    }

    /// Whether an upper-case infix keyword starts at `position`, as in `aTHEN`.
    fn is_capital_infix_at(&self, position: usize) -> bool {
        let matches_word =
            |word: &str| word.bytes().zip(position..).all(|(letter, position)| self.ascii_at(position) == Some(letter));
        INFIX_KEYWORDS.into_iter().any(matches_word)
    }

    fn store_keyword(&mut self, keyword: &'static Keyword, length: usize) {
        self.typed_bytes
            .push((keyword.token, self.units[self.position].1.extend_to(self.units[self.position + length - 1].1)));
        self.position += length;
        self.handle_keyword(keyword);
    }

    fn handle_keyword(&mut self, keyword: &'static Keyword) {
        if self.expected == ExpectedToken::Command {
            self.command = keyword.name;
        }
        self.set_expected(match keyword.name {
            "THEN" => ExpectedToken::Command,
            "LET" | "FOR" | "NEXT" | "DIM" | "READ" | "FN" | "DEF FN" => ExpectedToken::Name,
            "RND" | "PI" | "INKEY$" | "FREE" => ExpectedToken::Operator,
            _ => ExpectedToken::Operand,
        });
        if keyword.token == REM {
            self.position += usize::from(self.ascii_at(self.position) == Some(b' '));
            while self.position < self.units.len() {
                self.copy_unit();
            }
        } else if keyword.token == BIN {
            let start = self.typed_bytes.len();
            while self.matches_at(self.skip_spaces(self.position), |byte| matches!(byte, b'0' | b'1')) {
                self.position = self.skip_spaces(self.position);
                self.copy_unit();
            }
            self.add_hidden_value(start - 1, number::parse_binary(&self.format_typed_bytes(start)));
        }
    }

    fn read_name(&mut self) {
        self.name.extend(self.ascii_at(self.position));
        self.copy_unit();
        self.expected = ExpectedToken::Operator;
        self.read_rest_of_name();
    }

    fn read_rest_of_name(&mut self) {
        let is_assigned_variable =
            self.matches_at(self.position, u8::is_ascii_alphanumeric) && self.is_assigned_name(false);
        while self.matches_at(self.position, u8::is_ascii_alphanumeric) {
            if !is_assigned_variable
                && !self.name.iter().rev().take(MAX_NAME_LENGTH).any(u8::is_ascii_uppercase)
                && self.is_capital_infix_at(self.position)
            {
                return self.name.clear();
            }
            if self.name.len() < MAX_NAME_LENGTH {
                self.name.extend(self.ascii_at(self.position));
            }
            self.copy_unit();
        }
        if self.ascii_at(self.position) == Some(b'$') {
            self.copy_unit();
            if self.command != "DEF FN" {
                self.name.clear();
            }
        }
        if self.in_parameters && !self.has_hidden_value() {
            self.hidden_values.push((self.typed_bytes.len(), None, self.units[self.position - 1].1));
        }
    }

    fn has_hidden_value(&self) -> bool {
        matches!(self.units.get(self.position), Some((InputUnit::HiddenValue(_) | InputUnit::Byte(NUMBER_MARKER), _)))
    }

    fn format_typed_bytes(&self, start: usize) -> String {
        self.typed_bytes[start..].iter().map(|&(byte, _)| char::from(byte)).collect()
    }

    fn read_decimal(&mut self) {
        let start = self.typed_bytes.len();
        self.copy_while(u8::is_ascii_digit);
        if self.ascii_at(self.position) == Some(b'.') {
            self.copy_unit();
            self.copy_while(u8::is_ascii_digit);
        }
        let is_signed = self.matches_at(self.position + 1, |byte| matches!(byte, b'+' | b'-'));
        if self.matches_at(self.position, |byte| matches!(byte, b'e' | b'E'))
            && self.matches_at(self.position + 1 + usize::from(is_signed), u8::is_ascii_digit)
        {
            for _ in 0..=usize::from(is_signed) {
                self.copy_unit();
            }
            self.copy_while(u8::is_ascii_digit);
        }
        let digits = self.format_typed_bytes(start);
        if digits.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
            self.add_hidden_value(start, number::parse_decimal(&digits));
        }
    }

    /// Adds the hidden value of the literal that starts at offset `start` of `typed_bytes`.
    fn add_hidden_value(&mut self, start: usize, value: Option<[u8; 5]>) {
        let digits = self.typed_bytes[start].1.extend_to(self.typed_bytes[self.typed_bytes.len() - 1].1);
        self.set_expected(ExpectedToken::Operator);
        self.copy_skipped();
        if !self.has_hidden_value() {
            if value.is_none() {
                self.output.report_error(
                    "number-too-big",
                    digits,
                    "the ROM cannot read this number: it reports \"Number too big\"",
                );
            }
            self.hidden_values.push((
                self.typed_bytes.len(),
                Some(value.unwrap_or_default()),
                self.units[self.position - 1].1,
            ));
        }
    }

    fn finish(self) {
        let store = |output: &mut TokenizerOutput, typed: &[(u8, CompactSpan)]| {
            output.bytes.extend(typed.iter().map(|&(byte, _)| byte));
            output.origins.extend(typed.iter().map(|&(_, origin)| origin));
        };
        // The ROM creates a slot by moving the line up, so the slot keeps the previous bytes ($1F94).
        let read_stale_byte = |position: usize| match self.typed_bytes.get(position) {
            Some(&(byte, _)) => byte,
            None => [ENTER, 0x80].get(position - self.typed_bytes.len()).copied().unwrap_or(0),
        };
        let mut copied_length = 0;
        for (position, value, origin) in self.hidden_values {
            store(self.output, &self.typed_bytes[std::mem::replace(&mut copied_length, position)..position]);
            self.output.push(NUMBER_MARKER, origin);
            self.output.extend(
                &value.unwrap_or_else(|| {
                    [position + 1, position + 2, position + 3, position + 4, position - 1].map(read_stale_byte)
                }),
                origin,
            );
        }
        store(self.output, &self.typed_bytes[copied_length..]);
    }
}
