//! The grammar that all dialects share: the statements of a line, and expressions.
//!
//! The parser recovers from errors. It reports the first error of each statement and continues.

mod expression;

use super::{ByteRange, Expr, ExprKind, Identifier, Statement, StatementKind, Token, TokenKind};
use crate::basic::{Dialect, Grammar};

/// Keywords of other dialects, which get a specific error message.
const FOREIGN_KEYWORDS: &str = "else endif elseif while wend repeat until do loop proc endproc locate color colour mod xor \
    div left$ mid$ right$ instr string$ asc cls end sys get on sound sleep mode graphic screen border pause randomize";

/// Returns, in upper case, the first keyword of another dialect that satisfies `predicate` in lower case.
pub fn find_foreign_keyword(predicate: impl Fn(&str) -> bool) -> Option<String> {
    FOREIGN_KEYWORDS.split(' ').find(|keyword| predicate(keyword)).map(str::to_uppercase)
}

pub struct BasicParser<'a> {
    pub dialect: &'static dyn Dialect,
    grammar: &'static Grammar,
    pub bytes: &'a [u8],
    line_tokens: &'a [Token],
    body: ByteRange,
    /// The tokens of the statement being read.
    tokens: &'a [Token],
    position: usize,
    depth: usize,
    has_failed: bool,
    pub errors: Vec<(&'static str, ByteRange, String)>,
    pub warnings: Vec<(&'static str, ByteRange, &'static str)>,
}

pub fn parse_line(parser: &mut BasicParser) -> Vec<Statement> {
    let separators = parser.line_tokens.iter().filter(|token| matches!(token.lexeme(), ":" | "THEN"));
    let mut statements = Vec::with_capacity(separators.count() + 1);
    let mut rest = parser.line_tokens;
    let mut start = parser.body.start;
    loop {
        let may_end_at_goto =
            parser.grammar.has_short_conditional_jumps && rest.first().is_some_and(|token| token.lexeme() == "IF");
        let is_separator = |token: &Token| match token.kind {
            TokenKind::Symbol(symbol) => symbol == b':',
            TokenKind::Keyword(keyword) => keyword.name == "THEN" || may_end_at_goto && keyword.name == "GOTO",
            _ => false,
        };
        let end = rest.iter().position(is_separator);
        let (length, skipped) = match end.map(|end| (end, rest[end].lexeme())) {
            Some((end, "THEN")) => (end + 1, 0),
            Some((end, ":")) => (end, 1),
            Some((end, _)) => (end, 0),
            None => (rest.len(), 0),
        };
        statements.push(parser.parse_statement(
            &rest[..length],
            start,
            statements.last(),
            end.map(|end| rest[end].lexeme()),
        ));
        let Some(end) = end else { return statements };
        start = rest[end].range.end;
        rest = &rest[length + skipped..];
    }
}

impl<'a> BasicParser<'a> {
    pub fn new(dialect: &'static dyn Dialect, bytes: &'a [u8], line: &'a [Token], body: ByteRange) -> Self {
        BasicParser {
            dialect,
            grammar: dialect.grammar(),
            bytes,
            line_tokens: line,
            body,
            tokens: line,
            position: 0,
            depth: 0,
            has_failed: false,
            errors: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn parse_statement(
        &mut self,
        tokens: &'a [Token],
        start: usize,
        previous: Option<&Statement>,
        end: Option<&str>,
    ) -> Statement {
        self.tokens = tokens;
        self.position = 0;
        self.has_failed = false;
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
            return Statement { range: start..start, keyword: "", kind: StatementKind::Empty, is_valid: true };
        };
        let follows_then = previous.is_some_and(|previous| previous.keyword == "IF");
        if matches!(first.kind, TokenKind::Number(_)) && (!self.grammar.has_short_conditional_jumps || !follows_then) {
            self.report_error(if follows_then {
                "THEN needs GO TO before a line number"
            } else {
                "a statement cannot begin with a number"
            });
        }
        let kind = self.dialect.parse_statement(self);
        if matches!(kind, StatementKind::If(_)) && end != Some("GOTO") {
            self.expect("THEN");
        }
        self.expect_end();
        let keyword = if let TokenKind::Keyword(keyword) = first.kind { keyword.name } else { "" };
        Statement { range: first.range.start..last.range.end, keyword, kind, is_valid: !self.has_failed }
    }

    pub fn parse_complete_expression(parser: &mut BasicParser) -> Expr {
        let expr = parser.parse_expression();
        parser.expect_end();
        expr
    }

    fn expect_end(&mut self) {
        match self.peek().map(Token::lexeme) {
            None => {}
            Some(")") => self.report_error("unmatched closing parenthesis"),
            Some("THEN") => self.report_error("THEN has no IF"),
            Some(_) => self.report_error("expected the end of the statement; a colon or an operator may be missing"),
        }
    }

    pub fn peek(&self) -> Option<&'a Token> {
        self.tokens.get(self.position)
    }

    pub fn peek_kind(&self) -> Option<TokenKind> {
        self.peek().map(|token| token.kind)
    }

    /// The next keyword or symbol, or an empty string.
    pub fn peek_lexeme(&self) -> &'static str {
        self.peek().map_or("", Token::lexeme)
    }

    pub fn is_at_end(&self) -> bool {
        self.position >= self.tokens.len()
    }

    pub fn advance(&mut self) {
        self.position += 1;
    }

    pub fn skip_rest(&mut self) {
        self.position = self.tokens.len();
    }

    /// Skips the rest of the statement with a warning.
    pub fn warn_about_rest(&mut self, rule: &'static str, message: &'static str) {
        let start = self.next_offset();
        self.skip_rest();
        self.warnings.push((rule, start..self.consumed_offset(), message));
    }

    pub fn consume(&mut self, word: &str) -> bool {
        let is_match = self.peek_lexeme() == word;
        self.position += usize::from(is_match);
        is_match
    }

    pub fn expect(&mut self, word: &str) {
        if !self.consume(word) {
            self.report_error(format!("expected `{word}`"));
        }
    }

    /// The start offset of the next token.
    pub fn next_offset(&self) -> usize {
        self.peek().map_or(self.consumed_offset(), |token| token.range.start)
    }

    /// The end offset of the last consumed token.
    pub fn consumed_offset(&self) -> usize {
        self.tokens[..self.position.min(self.tokens.len())].last().map_or(self.body.start, |token| token.range.end)
    }

    pub fn finish_expr(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { range: start..self.consumed_offset().max(start), kind }
    }

    /// Reports a syntax error at the next token, or at the last token if all are consumed.
    pub fn report_error(&mut self, message: impl Into<String>) {
        let offset = self.peek().or(self.tokens.last()).map_or(self.body.clone(), |token| token.range.clone());
        self.report_error_at("syntax", offset, message);
    }

    pub fn report_error_at(&mut self, rule: &'static str, range: ByteRange, message: impl Into<String>) {
        if std::mem::replace(&mut self.has_failed, true) {
            return;
        }
        let names = self.tokens.iter().take(self.position + 1).filter(|token| token.kind == TokenKind::Name);
        let mut recent_names = names.rev().take(2).map(|token| (token, self.decode_name(&token.range)));
        let foreign = recent_names.find_map(|(token, text)| {
            let is_word = |word: &str| text.strip_prefix(word).is_some_and(|rest| word.len() > 3 || rest.is_empty());
            find_foreign_keyword(is_word).map(|word| (token, word))
        });
        self.errors.push(match foreign {
            Some((token, word)) if rule == "syntax" || rule == "long-name" && word.ends_with('$') => {
                let dialect_name = self.dialect.name();
                (
                    "foreign-keyword",
                    token.range.clone(),
                    format!("{word} belongs to another BASIC: {dialect_name} has no such keyword"),
                )
            }
            _ => (rule, range, message.into()),
        });
    }

    fn decode_name(&self, range: &ByteRange) -> String {
        let mut text = String::new();
        let mut bytes = self.bytes[range.clone()].iter();
        while let Some(&byte) = bytes.next() {
            match byte {
                0x10..=0x17 => drop(bytes.nth(usize::from(byte >= 0x16))),
                b'$' | b'%' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
                    text.push(char::from(byte.to_ascii_lowercase()))
                }
                _ => {}
            }
        }
        text
    }

    pub fn parse_identifier(&mut self) -> Identifier {
        match self.peek() {
            Some(Token { range, kind: TokenKind::Name }) => {
                self.advance();
                Identifier { range: range.clone(), text: self.decode_name(range) }
            }
            _ => {
                self.report_error("expected a name");
                Identifier { range: self.consumed_offset()..self.consumed_offset(), text: String::new() }
            }
        }
    }

    /// Reports `name` if the dialect requires a single letter for it. `description` names its role in the message.
    pub fn require_single_letter(&mut self, name: &Identifier, description: &str) {
        if self.grammar.requires_single_letter_names && name.text.trim_end_matches('$').len() > 1 {
            self.report_error_at(
                "long-name",
                name.range.clone(),
                format!("the name of {description} must be a single letter"),
            );
        }
    }

    /// Parses one or more comma-separated items.
    pub fn parse_list(&mut self, mut parse_item: impl FnMut(&mut Self) -> Expr) -> Vec<Expr> {
        let mut items = vec![parse_item(self)];
        while self.consume(",") {
            items.push(parse_item(self));
        }
        items
    }

    /// Parses comma-separated arguments that match a [`super::Keyword::signature`].
    pub fn parse_arguments(&mut self, signature: &str) -> Vec<Expr> {
        let mut arguments = Vec::new();
        let mut is_optional = false;
        for type_code in signature.bytes() {
            if type_code == b'?' {
                is_optional = true;
                continue;
            }
            if is_optional && if arguments.is_empty() { self.is_at_end() } else { self.peek_lexeme() != "," } {
                break;
            }
            if !arguments.is_empty() {
                self.expect(",");
            }
            let argument = self.parse_expression();
            self.require_type(&argument, type_code);
            arguments.push(argument);
        }
        arguments
    }

    pub fn parse_parenthesized_arguments(&mut self, signature: &str) -> Vec<Expr> {
        self.expect("(");
        let arguments = self.parse_arguments(signature);
        self.expect(")");
        arguments
    }

    /// Reports a mismatch between the type of `expr` and `type_code`, a letter of a [`super::Keyword::signature`].
    pub fn require_type(&mut self, expr: &Expr, type_code: u8) {
        match (type_code, expr.is_string()) {
            (b'n', true) => {
                self.report_error_at("type-mismatch", expr.range.clone(), "expected a number, found a string")
            }
            (b's', false) => {
                self.report_error_at("type-mismatch", expr.range.clone(), "expected a string, found a number")
            }
            _ => {}
        }
    }

    fn require_same_type(&mut self, expr: &Expr, is_string: bool) {
        self.require_type(expr, if is_string { b's' } else { b'n' });
    }

    pub fn parse_numeric_expression(&mut self) -> Expr {
        let expr = self.parse_expression();
        self.require_type(&expr, b'n');
        expr
    }

    pub fn parse_assignment(&mut self) -> StatementKind {
        let target = self.parse_variable();
        let value = self.parse_assigned_value(target.is_string());
        StatementKind::Let { target, value }
    }

    /// Parses `=` and an expression of the given type.
    pub fn parse_assigned_value(&mut self, is_string: bool) -> Expr {
        self.expect("=");
        let value = self.parse_expression();
        self.require_same_type(&value, is_string);
        value
    }

    pub fn parse_loop_variable(&mut self) -> Expr {
        let name = self.parse_identifier();
        if name.text.ends_with(['$', '%']) {
            self.report_error_at("syntax", name.range.clone(), "a loop variable must be a floating-point scalar");
        }
        self.require_single_letter(&name, "a loop's variable");
        Expr { range: name.range.clone(), kind: ExprKind::Variable(name) }
    }

    pub fn parse_for_loop(&mut self) -> StatementKind {
        let variable = self.parse_loop_variable();
        let from = self.parse_assigned_value(false);
        self.expect("TO");
        StatementKind::For {
            variable,
            from,
            to: self.parse_numeric_expression(),
            step: self.consume("STEP").then(|| self.parse_numeric_expression()),
        }
    }
}
