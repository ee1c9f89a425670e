//! Syntax highlighting, derived from the tokens so that it always agrees with the tokeniser.

use super::{KeywordClass, Listing, TokenKind};
use crate::common::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Highlight {
    LineNumber,
    Label,
    /// A command, or a word such as THEN or AT.
    Keyword,
    Function,
    Operator,
    Punctuation,
    Number,
    Variable,
    String,
    /// `\a` or `{clr}` in a string.
    Escape,
    /// The text after REM, which is part of the program.
    Remark,
    /// Text that is not tokenised.
    Comment,
}

impl Listing {
    /// Returns sorted, disjoint spans of `text`, which must be the source of this listing.
    pub fn compute_highlights(&self, text: &str) -> Vec<(Span, Highlight)> {
        let mut spans: Vec<(Span, Highlight)> = Vec::with_capacity(self.origins.len() / 2);
        for line in &self.lines {
            spans.extend(line.number_span.clone().map(|span| (span, Highlight::LineNumber)));
            for token in &line.tokens {
                let highlight = match token.kind {
                    TokenKind::Keyword(keyword) => match keyword.class {
                        KeywordClass::Command | KeywordClass::Clause => Highlight::Keyword,
                        KeywordClass::Function => Highlight::Function,
                        KeywordClass::Operator => Highlight::Operator,
                    },
                    TokenKind::Number(_) => Highlight::Number,
                    TokenKind::Name => Highlight::Variable,
                    TokenKind::Remark => Highlight::Remark,
                    TokenKind::Symbol(b'+' | b'-' | b'*' | b'/' | b'^' | b'<' | b'=' | b'>') => Highlight::Operator,
                    TokenKind::Symbol(_) => Highlight::Punctuation,
                    TokenKind::ParameterSlot => continue,
                    TokenKind::Datum if self.is_numeric_datum(&token.range) => Highlight::Number,
                    TokenKind::String | TokenKind::Datum => {
                        self.highlight_string(text, &token.range, &mut spans);
                        continue;
                    }
                };
                spans.push((self.span(&token.range), highlight));
            }
        }
        // Of several spans with one start, the first is kept. Only the tokens show the escapes in a string.
        let words = self.structure.iter().flat_map(|structure| &structure.words);
        let (strings, words): (Vec<_>, Vec<_>) = words
            .map(|word| (word.span.clone(), word.highlight()))
            .partition(|(_, highlight)| *highlight == Highlight::String);
        let labels = self.labels.iter().flat_map(|label| label.uses.iter().chain([&label.span]));
        let mut highlights: Vec<_> = labels.map(|span| (span.clone(), Highlight::Label)).chain(words).collect();
        highlights
            .extend(self.comments.iter().map(|span| (span.clone(), Highlight::Comment)).chain(spans).chain(strings));
        highlights.sort_by_key(|(span, _)| span.start);
        let mut end = 0;
        highlights.retain(|(span, _)| {
            let is_new = span.start >= end && !span.is_empty();
            end = if is_new { span.end } else { end };
            is_new
        });
        highlights
    }

    fn is_numeric_datum(&self, range: &super::ByteRange) -> bool {
        self.program.bytes[range.clone()].iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'))
    }

    fn highlight_string(&self, text: &str, range: &super::ByteRange, spans: &mut Vec<(Span, Highlight)>) {
        for origin in &self.origins[range.clone()] {
            let span = origin.span();
            let is_escape = span.len() > 1 && matches!(text.as_bytes().get(span.start), Some(b'\\' | b'{'));
            let highlight = if is_escape { Highlight::Escape } else { Highlight::String };
            match spans.last_mut() {
                Some((last, previous)) if *previous == highlight && last.end >= span.start => last.end = span.end,
                _ => spans.push((span, highlight)),
            }
        }
    }
}
