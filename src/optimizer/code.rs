//! Tokenised statements, and the cost model that measures them.

use crate::basic::Dialect;
use crate::basic::Grammar;
use crate::basic::analysis::Semantics;
use crate::basic::count::{measure_bytes, measure_line_number, select_method};
use crate::basic::names::contains_keyword;
use crate::basic::{ByteRange, Expr, Fragment, Listing, Statement, Token, TokenKind};
use crate::common::{Category, CountingMethod, Model};

/// The longest line body that every ROM can relink and list.
const MAX_LINE_LENGTH: usize = 250;
/// The line length without a category if the ROM has no maximum: that of the widest category.
const DEFAULT_LINE_LENGTH: usize = 256;
/// The line size under a byte limit if the ROM has no maximum. Each line costs bytes, but the editor is slow on longer
/// ones.
const MAX_UNLIMITED_LINE_SIZE: usize = 1000;
/// The size of a line's header and terminator.
const LINE_OVERHEAD_SIZE: usize = 5;

/// Stored bytes with their tokens and statements.
#[derive(Clone)]
pub struct ParsedCode {
    pub bytes: Vec<u8>,
    pub tokens: Vec<Token>,
    pub statements: Vec<Statement>,
}

impl ParsedCode {
    pub fn slice(&self, expr: &Expr) -> &[u8] {
        &self.bytes[expr.range.clone()]
    }

    pub fn is_valid(&self) -> bool {
        self.statements.iter().all(|statement| statement.is_valid)
    }
}

/// Measures code for one model by one counting method, or in bytes.
#[derive(Clone, Copy)]
pub struct CostModel {
    pub model: Model,
    pub method: CountingMethod,
    /// The maximum size of a line.
    pub max_line_size: usize,
    pub counts_bytes: bool,
}

impl CostModel {
    pub fn new(listing: &Listing, category: Option<Category>) -> CostModel {
        let (model, method) = (listing.model, select_method(listing));
        let counts_bytes = category.and_then(Category::byte_limit).is_some();
        let limit = category.and_then(Category::max_line_length);
        let limit = match model.dialect().program_format().max_line_size {
            Some(_) => limit.map_or(MAX_LINE_LENGTH, |limit| limit.min(MAX_LINE_LENGTH)),
            None => limit.unwrap_or(if counts_bytes { MAX_UNLIMITED_LINE_SIZE } else { DEFAULT_LINE_LENGTH }),
        };
        CostModel { model, method, max_line_size: limit, counts_bytes }
    }

    pub fn dialect(self) -> &'static dyn Dialect {
        self.model.dialect()
    }

    pub fn grammar(self) -> &'static Grammar {
        self.dialect().grammar()
    }

    pub fn semantics(self) -> &'static Semantics {
        self.dialect().semantics()
    }

    pub fn measure(self, code: &ParsedCode) -> usize {
        if self.counts_bytes {
            code.bytes.len()
        } else {
            measure_bytes(&code.bytes, 0, &code.tokens, self.model, self.method).iter().sum()
        }
    }

    /// Returns the size of a line before its first statement.
    pub fn measure_line_overhead(self, number: u16) -> usize {
        if self.counts_bytes { LINE_OVERHEAD_SIZE } else { measure_line_number(number, self.model, self.method) }
    }

    /// Parses tokenised `bytes`, and inserts a space wherever retyping them would form a keyword.
    pub fn parse(self, bytes: &[u8]) -> ParsedCode {
        let (fragment, tokens) = Fragment::from_bytes(bytes, self.model);
        let format_token = |token: &Token| match token.kind {
            TokenKind::Keyword(keyword) => keyword.name.to_owned(),
            _ => String::from_utf8_lossy(&bytes[token.range.clone()]).into_owned(),
        };
        let dialect = self.dialect();
        let joins_keyword = |(index, token): (usize, &Token)| {
            let adjacent =
                tokens[index..].windows(2).take_while(|pair| pair[0].range.end == pair[1].range.start).take(3);
            let may_form_keyword = token.kind == TokenKind::Name && !dialect.embedded_keywords().is_empty();
            let last = || format_token(token).rsplit(' ').next().unwrap_or_default().to_owned();
            (may_form_keyword
                && contains_keyword(dialect, &last(), &adjacent.map(|pair| format_token(&pair[1])).collect::<String>())
                && !contains_keyword(dialect, &last(), ""))
            .then(|| (token.range.end..token.range.end, vec![b' ']))
        };
        let spaces: Vec<ByteEdit> = tokens.iter().enumerate().filter_map(joins_keyword).collect();
        if spaces.is_empty() {
            ParsedCode { bytes: fragment.bytes, tokens, statements: fragment.syntax }
        } else {
            self.parse(&apply_byte_edits(bytes, spaces))
        }
    }

    /// Tokenises the lower-case `template`, and replaces each `!` with the next of `parts`.
    pub fn expand_template(self, template: &str, parts: &[&[u8]]) -> Vec<u8> {
        let bytes = Fragment::parse_statements(template, self.model).bytes;
        let mut parts = parts.iter().copied().chain([&[][..]]);
        bytes
            .split(|&byte| byte == b'!')
            .flat_map(|segment| [segment, parts.next().unwrap_or_default()].concat())
            .collect()
    }

    pub fn tokenize_expression(self, text: &str) -> Vec<u8> {
        Fragment::parse_expression(text, self.model).bytes
    }
}

/// A byte range and its replacement.
pub type ByteEdit = (ByteRange, Vec<u8>);

/// The edits must not overlap.
pub fn apply_byte_edits(bytes: &[u8], mut edits: Vec<ByteEdit>) -> Vec<u8> {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut output, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for (range, new) in edits {
        output.extend_from_slice(&bytes[copied..range.start]);
        output.extend(new);
        copied = range.end;
    }
    [&output, &bytes[copied..]].concat()
}

/// Removes the closing quote at the end of a line, if the dialect allows it. A string that ends in a space keeps it,
/// since the editor trims spaces.
pub fn remove_last_quote(cost_model: CostModel, code: &ParsedCode) -> Option<Vec<u8>> {
    let last = code
        .tokens
        .last()
        .filter(|last| last.kind == TokenKind::String && !is_unterminated_string(&code.bytes, last))?;
    (cost_model.grammar().allows_open_strings && !matches!(code.bytes[last.range.end - 2], b' ' | 92))
        .then(|| code.bytes[..last.range.end - 1].to_vec())
}

/// Whether `token` is a string without a closing quote.
pub fn is_unterminated_string(bytes: &[u8], token: &Token) -> bool {
    token.kind == TokenKind::String && (token.range.len() == 1 || bytes[token.range.end - 1] != b'"')
}
