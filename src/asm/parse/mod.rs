//! Parses source files into a syntax tree. A statement with a syntax error is reported and skipped.

mod directive;
mod expression;
mod preprocess;
mod statement;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

pub use directive::DIRECTIVES;
pub use statement::parse_mnemonic;

use super::files::{FileProvider, MAX_FILE_SIZE};
use super::lexer::{self, AsmToken, AsmTokenKind};
use super::sources::{GlobalSpan, SourceSet};
use super::syntax::{
    AsmStatement, AsmStatementKind, BindingKind, Directive, ExprId, ExprList, NameId, RoutineKind, ScriptExpr,
    StatementBlock, SyntaxTree,
};

/// The limit for brackets, braces and imports together.
const MAX_NESTING_DEPTH: usize = 100;

/// Marks a failure whose diagnostic is already in the `SourceSet`.
struct ReportedError;

type ParseResult<T> = Result<T, ReportedError>;

/// The state that the parsers of all files in a build share.
struct ParseContext<'a> {
    files: &'a dyn FileProvider,
    sources: &'a mut SourceSet,
    tree: SyntaxTree,
    /// The names that `#define` has defined.
    defined_names: FxHashSet<NameId>,
    imported_once: FxHashSet<PathBuf>,
    /// The routines that have been parsed so far.
    routines: FxHashSet<(NameId, RoutineKind)>,
    /// The elements of the expression lists that are being parsed, innermost last.
    pending_exprs: Vec<ExprId>,
    block_count: u32,
    depth: usize,
    /// Set when a limit is exceeded. No more input is parsed.
    is_aborted: bool,
}

struct AsmParser<'a, 'b> {
    context: &'a mut ParseContext<'b>,
    text: &'a str,
    file: usize,
    base: u32,
    token: AsmToken,
    previous_end: usize,
    /// The number of open brackets. While it is not 0, a newline does not end the statement.
    bracket_depth: usize,
    /// The span of each `#if` that has no `#endif` yet.
    open_conditionals: Vec<GlobalSpan>,
}

pub fn parse(text: &str, path: &Path, files: &dyn FileProvider, sources: &mut SourceSet) -> SyntaxTree {
    if text.len() > MAX_FILE_SIZE {
        sources.add_file(path.to_owned(), "");
        sources.report_error("limit", GlobalSpan::default(), super::limits::describe_source_limit(text.len()));
        return SyntaxTree::default();
    }
    let file = sources.add_file(path.to_owned(), text);
    let mut context = ParseContext {
        files,
        sources,
        tree: SyntaxTree { exprs: Vec::with_capacity(text.len() / 8), ..SyntaxTree::default() },
        defined_names: FxHashSet::default(),
        imported_once: FxHashSet::default(),
        routines: FxHashSet::default(),
        pending_exprs: Vec::new(),
        block_count: 0,
        depth: 0,
        is_aborted: false,
    };
    // `.fill` defines `i`, and `.lohifill` defines `lo` and `hi`, even if the source never names them.
    for name in ["i", "lo", "hi"] {
        context.tree.names.intern(name);
    }
    let mut statements = Vec::with_capacity(text.len() / 8);
    context.parse_file(file, &mut statements);
    let root = context.build_block(if context.is_aborted { Vec::new() } else { statements });
    SyntaxTree { root, ..context.tree }
}

impl ParseContext<'_> {
    fn parse_file(&mut self, file: usize, statements: &mut Vec<AsmStatement>) {
        let (text, base) = (self.sources.files[file].text.clone(), self.sources.files[file].base);
        let token = lexer::scan_token(&text, 0);
        let mut parser = AsmParser {
            context: self,
            text: &text,
            file,
            base,
            token,
            previous_end: 0,
            bracket_depth: 0,
            open_conditionals: Vec::new(),
        };
        parser.parse_statements(statements);
        while parser.token.kind != AsmTokenKind::End && !parser.context.is_aborted {
            parser.report_syntax_error(parser.token_span(), "this `}` has no matching `{`");
            parser.advance();
            parser.parse_statements(statements);
        }
        if let Some(&open) = parser.open_conditionals.last() {
            parser.report_syntax_error(open, "this `#if` has no `#endif`");
        }
    }

    fn build_block(&mut self, statements: Vec<AsmStatement>) -> StatementBlock {
        self.block_count += 1;
        let is_persistent = statements.iter().any(may_define_labels);
        let needs_scope = is_persistent
            || statements.iter().any(|statement| matches!(statement.kind, AsmStatementKind::Directive(_)));
        StatementBlock { id: self.block_count, statements, needs_scope, is_persistent }
    }
}

fn may_define_labels(statement: &AsmStatement) -> bool {
    use Directive::*;
    match &statement.kind {
        AsmStatementKind::Instruction(..) | AsmStatementKind::Data(..) => false,
        AsmStatementKind::Label(..) | AsmStatementKind::MultiLabel(..) => true,
        AsmStatementKind::Directive(directive) => match &**directive {
            Bind { binding: BindingKind::Label, .. } | Namespace { .. } | MacroCall(_) | PseudocommandCall(..) => true,
            ImportEnd(_) => true,
            PseudoPc(_, body) | ZeroPage(body) | Scope(body) | Loop { body, .. } => body.is_persistent,
            If { arms, otherwise } => arms.iter().map(|(_, arm)| arm).chain(otherwise).any(|arm| arm.is_persistent),
            _ => false,
        },
    }
}

impl<'a> AsmParser<'a, '_> {
    fn advance(&mut self) {
        self.previous_end = self.token.end;
        self.resume_at(self.token.end);
    }

    fn resume_at(&mut self, offset: usize) {
        self.token = lexer::scan_token(self.text, offset);
        if self.bracket_depth > 0 {
            self.skip_newlines();
        }
    }

    fn skip_newlines(&mut self) {
        while self.token.kind == AsmTokenKind::Newline {
            self.token = lexer::scan_token(self.text, self.token.end);
        }
    }

    fn peek(&self) -> AsmToken {
        lexer::scan_token(self.text, self.token.end)
    }

    fn token_text(&self) -> &'a str {
        &self.text[self.token.start..self.token.end]
    }

    fn token_span(&self) -> GlobalSpan {
        GlobalSpan { start: self.base + self.token.start as u32, end: self.base + self.token.end as u32 }
    }

    /// Returns the span from the start of `first` to the end of the last consumed token.
    fn span_from(&self, first: GlobalSpan) -> GlobalSpan {
        GlobalSpan { start: first.start, end: (self.base + self.previous_end as u32).max(first.start) }
    }

    fn is_at(&self, punctuation: u8) -> bool {
        self.token.kind == AsmTokenKind::Punctuation(punctuation)
    }

    fn consume(&mut self, punctuation: u8) -> bool {
        let found = self.is_at(punctuation);
        if found {
            self.advance();
        }
        found
    }

    fn consume_word(&mut self, word: &str) -> bool {
        let found = self.token.kind == AsmTokenKind::Name && self.token_text() == word;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, punctuation: u8) -> ParseResult<()> {
        if self.consume(punctuation) {
            Ok(())
        } else {
            Err(self.report_expected(&format!("`{}`", char::from(punctuation))))
        }
    }

    fn parse_name(&mut self) -> ParseResult<(NameId, GlobalSpan)> {
        if self.token.kind != AsmTokenKind::Name {
            return Err(self.report_expected("a name"));
        }
        let lexeme = self.token_text();
        let name_and_span = (self.context.tree.names.intern(lexeme), self.token_span());
        self.advance();
        Ok(name_and_span)
    }

    fn is_at_statement_end(&self) -> bool {
        matches!(self.token.kind, AsmTokenKind::Newline | AsmTokenKind::End | AsmTokenKind::Punctuation(b';' | b'}'))
    }

    #[cold]
    fn report_syntax_error(&mut self, span: GlobalSpan, message: impl Into<String>) -> ReportedError {
        if !self.context.is_aborted {
            self.context.sources.report_error("syntax", span, message);
        }
        ReportedError
    }

    #[cold]
    fn report_expected(&mut self, description: &str) -> ReportedError {
        let mut span = self.token_span();
        let message = match self.token.kind {
            AsmTokenKind::UnterminatedComment => {
                span.end = span.start + 2;
                "this comment has no `*/`".to_owned()
            }
            AsmTokenKind::UnterminatedString => "this string has no closing quote".to_owned(),
            AsmTokenKind::Newline | AsmTokenKind::End => {
                span = GlobalSpan {
                    start: self.base + self.previous_end as u32,
                    end: self.base + self.previous_end as u32,
                };
                format!("expected {description} before the end of the line")
            }
            _ => format!("expected {description}, not `{}`", self.token_text()),
        };
        self.report_syntax_error(span, message)
    }

    #[cold]
    fn abort_at_limit(&mut self, span: GlobalSpan, message: String) -> ReportedError {
        if !self.context.is_aborted {
            self.context.sources.report_error("limit", span, message);
        }
        self.context.is_aborted = true;
        ReportedError
    }

    fn parse_nested<T>(&mut self, parse_inner: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        if self.context.depth == MAX_NESTING_DEPTH {
            let message = format!("brackets, braces and imports exceed the nesting limit of {MAX_NESTING_DEPTH}");
            return Err(self.abort_at_limit(self.token_span(), message));
        }
        self.context.depth += 1;
        let result = parse_inner(self);
        self.context.depth -= 1;
        result
    }

    fn parse_bracketed<T>(
        &mut self,
        [open, close]: &[u8; 2],
        parse_inner: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<T> {
        if !self.is_at(*open) {
            return Err(self.report_expected(&format!("`{}`", char::from(*open))));
        }
        let opening = self.token;
        self.bracket_depth += 1;
        self.advance();
        let inside = self.parse_nested(parse_inner);
        self.bracket_depth -= 1;
        let inside = inside?;
        if !self.is_at(*close) && self.text[self.previous_end..self.token.start].contains('\n') {
            // Resume at the line break, because the next line is probably a separate statement.
            let start = self.base + opening.start as u32;
            self.resume_at(self.previous_end);
            return Err(self.report_syntax_error(
                GlobalSpan { start, end: start + 1 },
                format!("this `{}` is not closed", char::from(*open)),
            ));
        }
        self.expect(*close).map(|()| inside)
    }

    /// Parses a comma-separated list between the brackets in `pair`, calling `parse_item` for each element.
    fn parse_list<T>(
        &mut self,
        pair: &[u8; 2],
        mut parse_item: impl FnMut(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Vec<T>> {
        self.parse_bracketed(pair, |parser| {
            let mut items = Vec::new();
            while !parser.is_at(pair[1]) {
                items.push(parse_item(parser)?);
                if !parser.consume(b',') {
                    break;
                }
            }
            Ok(items)
        })
    }

    fn add_expr(&mut self, expr: ScriptExpr, span: GlobalSpan) -> ExprId {
        self.context.tree.exprs.push((expr, span));
        ExprId(self.context.tree.exprs.len() as u32 - 1)
    }

    fn add_expr_list(&mut self, exprs: &[ExprId]) -> ExprList {
        let first = self.context.tree.lists.len() as u32;
        self.context.tree.lists.extend_from_slice(exprs);
        ExprList { first, count: exprs.len() as u32 }
    }
}
