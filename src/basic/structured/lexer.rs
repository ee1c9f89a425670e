//! Splits a row into words, literals and signs. Unlike in the ROMs, a keyword is never part of a longer word.

use crate::basic::source::SourceChar;
use crate::basic::tokenizer::{CompactSpan, parse_braced};
use crate::basic::{Dialect, Keyword};
use crate::common::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LexemeKind {
    /// A word that is not classified yet.
    Word,
    Keyword(&'static Keyword),
    Variable,
    Constant,
    /// The name after FN.
    Function,
    Subroutine,
    Label,
    Number,
    String,
    /// A remark, the items of a literal DATA statement, or an escape.
    Text,
    Symbol,
    /// A line number, as an index into the jump targets.
    Target(usize),
}

impl LexemeKind {
    pub fn is_name(self) -> bool {
        use LexemeKind::{Constant, Function, Label, Subroutine, Variable};
        matches!(self, Variable | Constant | Function | Subroutine | Label)
    }
}

#[derive(Clone, Debug)]
pub struct Lexeme {
    pub kind: LexemeKind,
    /// A name in lower case, a keyword in upper case without spaces, or a sign. Empty for a literal.
    pub key: String,
    pub chars: Vec<SourceChar>,
    pub origin: CompactSpan,
}

impl Lexeme {
    fn new(kind: LexemeKind, chars: &[SourceChar]) -> Lexeme {
        let has_key = matches!(kind, LexemeKind::Word | LexemeKind::Label | LexemeKind::Symbol);
        let key_chars = &chars[if has_key { usize::from(kind == LexemeKind::Label) } else { chars.len() }..];
        let key = key_chars.iter().map(|character| character.value.to_ascii_lowercase()).collect();
        Lexeme { kind, key, chars: chars.to_vec(), origin: chars[0].origin.extend_to(chars[chars.len() - 1].origin) }
    }

    /// Creates a lexeme whose characters all map to `origin`.
    pub fn generate(kind: LexemeKind, text: &str, origin: CompactSpan) -> Lexeme {
        let chars = text.chars().map(|value| SourceChar { value, origin }).collect();
        Lexeme { kind, key: text.to_owned(), chars, origin }
    }

    pub fn create_keyword(keyword: &'static Keyword, origin: CompactSpan) -> Lexeme {
        Lexeme::generate(LexemeKind::Keyword(keyword), &keyword.name.replace(' ', ""), origin)
    }

    pub fn create_label(name: &str, span: &Span) -> Lexeme {
        let label = Lexeme::generate(LexemeKind::Label, name, CompactSpan::from_span(span));
        Lexeme { key: name.to_ascii_lowercase(), ..label }
    }

    /// Whether this is the keyword or the sign `key`.
    pub fn is(&self, key: &str) -> bool {
        matches!(self.kind, LexemeKind::Keyword(_) | LexemeKind::Symbol) && self.key == key
    }

    /// Whether this is an unclassified word with one of `keys`.
    pub fn is_word(&self, keys: &[&str]) -> bool {
        self.kind == LexemeKind::Word && keys.contains(&self.key.as_str())
    }

    /// The text as the author wrote it.
    pub fn spelling(&self) -> String {
        self.chars.iter().map(|character| character.value).collect()
    }

    pub fn span(&self) -> Span {
        self.origin.span()
    }

    /// The empty span before this lexeme.
    pub fn start(&self) -> CompactSpan {
        CompactSpan { end: self.origin.start, ..self.origin }
    }

    /// The empty span after this lexeme.
    pub fn end(&self) -> CompactSpan {
        CompactSpan { start: self.origin.end, ..self.origin }
    }
}

/// The span of `lexemes`, which must not be empty.
pub fn join_origins(lexemes: &[Lexeme]) -> CompactSpan {
    lexemes[0].origin.extend_to(lexemes[lexemes.len() - 1].origin)
}

/// Whether a statement starts after `previous`, which are classified or not.
pub fn is_statement_start(previous: &[Lexeme]) -> bool {
    previous
        .last()
        .is_none_or(|last| last.is(":") || last.is("THEN") || last.is("ELSE") || last.is_word(&["then", "else"]))
}

/// Returns the number of lexemes up to and including the parenthesis that closes `lexemes[0]`, or 0 if that opens none.
pub fn measure_parentheses(lexemes: &[Lexeme]) -> usize {
    if !lexemes.first().is_some_and(|first| first.is("(")) {
        return 0;
    }
    let mut depth = 0;
    let is_last = |lexeme: &Lexeme| {
        depth += i32::from(lexeme.is("(")) - i32::from(lexeme.is(")"));
        depth == 0 || lexeme.is(":")
    };
    lexemes.iter().position(is_last).map_or(lexemes.len(), |index| index + 1)
}

/// Whether `lexemes`, which follow a name, are optional subscripts and an equals sign.
pub fn continues_assignment(mut lexemes: &[Lexeme]) -> bool {
    while let length @ 1.. = measure_parentheses(lexemes) {
        lexemes = &lexemes[length..];
    }
    lexemes.first().is_some_and(|next| next.is("="))
}

pub fn scan(mut chars: &[SourceChar], dialect: &dyn Dialect) -> Vec<Lexeme> {
    let mut lexemes: Vec<Lexeme> = Vec::new();
    while let Some(first) = chars.first() {
        let (kind, length) = match first.value {
            value if value.is_whitespace() => {
                chars = &chars[1..];
                continue;
            }
            '"' => (LexemeKind::String, measure_string(chars)),
            '0'..='9' | '.' => (LexemeKind::Number, measure_number(chars)),
            '@' if measure_name(&chars[1..]) > 0 => (LexemeKind::Label, 1 + measure_name(&chars[1..])),
            'a'..='z' | 'A'..='Z' | '_' => {
                let length = measure_name(chars);
                (LexemeKind::Word, length + usize::from(has_value_at(chars, length, "$%")))
            }
            '{' | '\\' if let Some((_, length)) = parse_braced(&chars[usize::from(first.value == '\\')..]) => {
                (LexemeKind::Text, usize::from(first.value == '\\') + length)
            }
            _ => (LexemeKind::Symbol, 1),
        };
        let lexeme = Lexeme::new(kind, &chars[..length]);
        chars = &chars[length..];
        let is_literal_data = lexeme.is_word(&["data"])
            && dialect.grammar().has_literal_data
            && is_statement_start(&lexemes)
            && !has_value_at(chars, count_while(chars, char::is_whitespace), "=");
        let text_length = match lexeme.is_word(&["rem"]) {
            true => chars.len(),
            false if is_literal_data => measure_data(chars),
            false => 0,
        };
        lexemes.push(lexeme);
        let text = chars.split_off(..text_length).unwrap_or_default();
        let text = &text[count_while(text, char::is_whitespace)..];
        lexemes.extend((!text.is_empty()).then(|| Lexeme::new(LexemeKind::Text, text)));
    }
    lexemes
}

fn count_while(chars: &[SourceChar], mut predicate: impl FnMut(char) -> bool) -> usize {
    chars.iter().take_while(|character| predicate(character.value)).count()
}

fn has_value_at(chars: &[SourceChar], index: usize, values: &str) -> bool {
    chars.get(index).is_some_and(|character| values.contains(character.value))
}

fn measure_name(chars: &[SourceChar]) -> usize {
    count_while(chars, |value| value.is_ascii_alphanumeric() || value == '_')
}

/// A doubled quote continues the string.
fn measure_string(chars: &[SourceChar]) -> usize {
    let mut length = 0;
    while has_value_at(chars, length, "\"") {
        length += 2 + count_while(&chars[length + 1..], |value| value != '"');
    }
    length.min(chars.len())
}

fn measure_number(chars: &[SourceChar]) -> usize {
    let mantissa = count_while(chars, |value| value.is_ascii_digit() || value == '.');
    let digits_start = mantissa + 1 + usize::from(has_value_at(chars, mantissa + 1, "+-"));
    match count_while(chars.get(digits_start..).unwrap_or_default(), |value| value.is_ascii_digit()) {
        digit_count @ 1.. if has_value_at(chars, mantissa, "eE") => digits_start + digit_count,
        _ => mantissa,
    }
}

/// The items end at a colon outside quotes.
fn measure_data(chars: &[SourceChar]) -> usize {
    let mut in_string = false;
    count_while(chars, |value| {
        in_string ^= value == '"';
        in_string || value != ':'
    })
}
