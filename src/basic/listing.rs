//! A source text, its tokenised program and the source map between them.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use super::expansion::Expansion;
use super::parser::BasicParser;
use super::source::{IncludeMap, IncludedFile, ParsedSource, SourceLine};
use super::structured::{self, SourceStructure};
use super::tokenizer::{CompactSpan, SourceStyle, TokenizerOutput};
use super::{ByteRange, Dialect, Expr, ExternalLabels, Statement, Token, TokenizedProgram, parser, source};
use crate::basic::IncludeError;
use crate::basic::IncludeReader;
use crate::common::{Diagnostic, Edit, Model, Settings, Severity, Span};

/// The maximum size of a source in bytes. A program that fills the memory needs a third of this, even as escapes.
const MAX_TEXT_LENGTH: usize = 1 << 20;
/// A line that fills the memory with escapes is shorter than this.
const MAX_LINE_LENGTH: usize = 1 << 19;

#[derive(Clone, Debug)]
pub struct Listing {
    pub model: Model,
    pub settings: Settings,
    pub program: TokenizedProgram,
    /// In the order of the text, which is the order in memory.
    pub lines: Vec<Line>,
    pub labels: Vec<Label>,
    pub external_labels: Arc<ExternalLabels>,
    /// The name and the span of each use of one of `external_labels`.
    pub external_uses: Vec<(String, Span)>,
    /// Present if the text is a structured source, whose lowered program `lines` then are.
    pub structure: Option<SourceStructure>,
    /// Text that is not tokenised: comments, directives and titles.
    pub comments: Vec<Span>,
    /// Lexical and syntax diagnostics in source order. `is_fatal` selects those that prevent a build.
    pub diagnostics: Vec<Diagnostic>,
    /// The source span of each byte of the lines.
    pub(super) origins: Vec<CompactSpan>,
    pub(super) style: SourceStyle,
    /// The autostart line is set by a directive, and does not default to the first line.
    pub has_explicit_autostart: bool,
    /// The file index of `included_files[i]` is `i + 1`.
    pub included_files: Vec<IncludedFile>,
    /// `None` if no file is included.
    pub(super) expansion: Option<Box<Expansion>>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub number: u16,
    /// `None` if the line is numbered automatically.
    pub number_span: Option<Span>,
    /// From the line number to the last character, which may be in a later row.
    pub span: Span,
    /// For each source row, the text after the line number. Empty for a line from an included file.
    pub rows: Vec<Span>,
    /// The number of spaces that replace the break before each row.
    pub(super) break_widths: Vec<usize>,
    /// The bytes of the line, including its header and terminator.
    pub range: ByteRange,
    /// The bytes between the header and the terminator.
    pub body: ByteRange,
    pub tokens: Vec<Token>,
    /// Never empty. As in the ROM, a colon and THEN each start a statement. Statement 1 is `statements[0]`.
    pub statements: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    pub span: Span,
    /// The number of the line that the label marks.
    pub number: u16,
    pub uses: Vec<Span>,
}

impl Listing {
    /// Errors are reported in `diagnostics`.
    pub fn new(text: &str, model: Model) -> Listing {
        Listing::with_includes(text, model, &|_| Err(IncludeError::NoDirectory), Arc::default())
    }

    /// `include` reads an included file. All lines of that file map to its `#include` directive, except in
    /// [`Listing::expanded`].
    pub fn with_includes(
        text: &str,
        model: Model,
        include: IncludeReader,
        external_labels: Arc<ExternalLabels>,
    ) -> Listing {
        let mut listing = Listing::tokenize(text, model, include, None, &external_labels);
        if !listing.included_files.is_empty() {
            let map = IncludeMap::new(text, &listing.included_files);
            let mut expanded =
                Listing::tokenize(text, model, &|name| listing.reread_include(name), Some(&map), &external_labels);
            // The expanded text contains the files already, so reparsing it must not read them again.
            for included in &mut expanded.included_files {
                included.text = "".into();
            }
            let diagnostics = expanded.diagnostics.clone();
            listing.expansion = Some(Box::new(Expansion { listing: expanded, map, diagnostics: Vec::new() }));
            let diagnostics = diagnostics.into_iter().map(|found| listing.resolve_diagnostic(found)).collect();
            if let Some(expansion) = &mut listing.expansion {
                expansion.diagnostics = diagnostics;
            }
        }
        listing
    }

    fn tokenize(
        text: &str,
        model: Model,
        include: IncludeReader,
        include_map: Option<&IncludeMap>,
        external_labels: &Arc<ExternalLabels>,
    ) -> Listing {
        if text.len() > MAX_TEXT_LENGTH {
            let message = format!("a listing may be at most {} MB", MAX_TEXT_LENGTH >> 20);
            return Listing {
                diagnostics: vec![Diagnostic::error("too-big", 0..0, message)],
                ..Listing::new("", model)
            };
        }
        let dialect = model.dialect();
        let mut settings = Settings::parse(text);
        if let Some(map) = include_map {
            for diagnostic in &mut settings.diagnostics {
                map.expand_diagnostic(diagnostic);
            }
        }
        let ParsedSource {
            chars,
            lines,
            labels,
            external_uses,
            comments,
            directives,
            structure,
            included_files,
            mut diagnostics,
        } = source::read_source(text, model, include, include_map, external_labels);
        let mut style = dialect.detect_style(&mut lines.iter().map(|line| &chars[line.chars.clone()]));
        if let Some(is_upper_case) = directives.has_upper_case_keywords {
            style.has_upper_case_keywords = is_upper_case;
        }
        match directives.has_unshifted_capitals.or(directives.has_upper_case_keywords) {
            Some(is_upper_case) => style.has_unshifted_capitals = is_upper_case,
            None => diagnostics.extend(style.case_warning.take()),
        }
        let mut program = TokenizedProgram::new(model.dialect(), Vec::new());
        program.address = directives.address.unwrap_or(program.address);
        let mut output = TokenizerOutput::default();
        output.origins.reserve(chars.len());
        let mut parsed_lines = Vec::with_capacity(lines.len());
        for line in lines {
            let (start, diagnostic_count) = (output.bytes.len(), output.diagnostics.len());
            let line_start = line.span.start..line.span.start;
            output.extend(&[0; 4], CompactSpan::from_span(line.number_span.as_ref().unwrap_or(&line_start)));
            let is_readable = line.chars.len() <= MAX_LINE_LENGTH;
            if is_readable {
                dialect.tokenize(&chars[line.chars.clone()], &style, &mut output);
            }
            if !is_readable || usize::from(program.address) + output.bytes.len() >= 0xFFFD {
                output.bytes.truncate(start);
                output.origins.truncate(start);
                output.diagnostics.truncate(diagnostic_count);
                output.report_error(
                    "too-big",
                    CompactSpan::from_span(&line_start),
                    "the machine's memory is full before the end of this line",
                );
                break;
            }
            parsed_lines.push(finish_line(line, start, model, program.address, &mut output));
        }
        program.bytes = output.bytes;
        diagnostics.extend(settings.diagnostics.iter().cloned().chain(output.diagnostics));
        let mut listing = Listing {
            model,
            settings,
            program,
            lines: parsed_lines,
            labels,
            external_labels: external_labels.clone(),
            external_uses,
            structure,
            comments,
            diagnostics,
            origins: output.origins,
            style,
            has_explicit_autostart: false,
            included_files,
            expansion: None,
        };
        directives.apply(&mut listing);
        let TokenizedProgram { address, bytes, variables, .. } = &listing.program;
        if usize::from(*address) + bytes.len() + variables.len() > 0x10000 {
            listing.diagnostics.push(Diagnostic::error(
                "too-big",
                0..0,
                "the program does not fit in the machine's memory",
            ));
        }
        listing.validate();
        if listing.has_errors()
            && let Some(diagnostic) = dialect.identify_other_basic(text)
        {
            return Listing { diagnostics: vec![diagnostic], ..Listing::new("", model) };
        }
        listing.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        listing
    }

    /// Parses an edited `text` for the same model, with the same included files and external labels.
    pub fn reparse(&self, text: &str) -> Listing {
        Listing::tokenize(text, self.model, &|name| self.reread_include(name), None, &self.external_labels)
    }

    fn reread_include(&self, name: &str) -> Result<(PathBuf, Arc<str>), IncludeError> {
        let included = self.included_files.iter().find(|included| included.name == name);
        included.map(|included| (included.path.clone(), included.text.clone())).ok_or(IncludeError::NotFound)
    }

    /// Returns the directive that makes `edited` read capitals in strings as this listing does, if it has a new doubt
    /// about them or reads them otherwise.
    pub fn format_capitals_directive(&self, edited: &Listing) -> Option<&'static str> {
        let is_ambiguous = |listing: &Listing| listing.diagnostics.iter().any(|found| found.rule == "letter-case");
        let is_plain = self.style.has_unshifted_capitals;
        (is_plain != edited.style.has_unshifted_capitals || is_ambiguous(edited) && !is_ambiguous(self))
            .then_some(if is_plain { "#!capitals plain" } else { "#!capitals shifted" })
    }

    /// Makes this build of `source` parse fragments with the names and in the style of that. `map_key` gives the key here
    /// for each variable key of `source`, or `None` if the variable has been removed.
    pub fn with_names_of(self, source: &Listing, map_key: impl Fn(&str) -> Option<String>) -> Listing {
        let map_structure = |structure: &SourceStructure| SourceStructure {
            symbols: structure.symbols.map_keys(map_key),
            ..Default::default()
        };
        Listing { structure: source.structure.as_ref().map(map_structure), style: source.style.clone(), ..self }
    }

    pub fn dialect(&self) -> &'static dyn Dialect {
        self.model.dialect()
    }

    /// The tokens of all lines.
    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        self.lines.iter().flat_map(|line| &line.tokens)
    }

    /// Returns the keys of the variables that are saved with the program.
    pub fn list_saved_variables(&self) -> Vec<String> {
        self.dialect().list_saved_variables(&self.program.variables)
    }

    /// Returns the keyword of the first statement after which any other can jump or be removed. No rewrite is then safe.
    pub fn find_unanalyzable_keyword(&self) -> Option<&'static str> {
        self.statements()
            .map(|(_, _, statement)| statement.keyword)
            .find(|&keyword| matches!(keyword, "ON ERR" | "DELETE"))
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Maps a byte range to its source span. A hidden value maps to its digits.
    pub fn span(&self, range: &ByteRange) -> Span {
        map_to_span(&self.origins, range)
    }

    /// Returns the offset of `address` in the program's bytes, if it is within the lines.
    pub fn address_to_offset(&self, address: u16) -> Option<usize> {
        address.checked_sub(self.program.address).map(usize::from).filter(|&offset| offset < self.origins.len())
    }

    /// The first line with this number.
    pub fn find_line(&self, number: u16) -> Option<&Line> {
        self.lines.iter().find(|line| line.number == number)
    }

    /// `statement` counts from 1.
    pub fn find_statement(&self, line: u16, statement: usize) -> Option<&Statement> {
        self.find_line(line)?.statements.get(statement.checked_sub(1)?)
    }

    /// Returns the index of the line at which a jump to `number` continues.
    pub fn find_jump_target(&self, number: u16) -> Option<usize> {
        let index = self.lines.iter().position(|line| line.number >= number)?;
        (!self.dialect().semantics().requires_existing_target() || self.lines[index].number == number).then_some(index)
    }

    /// Returns the line and the 1-based statement that contain a byte. A colon belongs to the preceding statement.
    pub fn locate_byte(&self, offset: usize) -> Option<(&Line, usize)> {
        let line = self.lines.get(self.lines.partition_point(|line| line.range.end <= offset))?;
        Some((line, line.statements.partition_point(|statement| statement.range.start <= offset).max(1)))
    }

    /// Returns the line and the 1-based statement that contain the source `offset`.
    pub fn locate_text(&self, offset: usize) -> Option<(&Line, usize)> {
        let line = self.lines.get(self.lines.partition_point(|line| line.span.end < offset))?;
        let statement = line.statements.partition_point(|statement| self.span(&statement.range).start <= offset);
        (line.span.start <= offset).then_some((line, statement.max(1)))
    }

    /// Returns the token that contains or ends at the source `offset`.
    pub fn find_token(&self, offset: usize) -> Option<&Token> {
        let tokens = &self.locate_text(offset)?.0.tokens;
        let inside = tokens.iter().find(|token| self.span(&token.range).contains(&offset));
        inside.or_else(|| tokens.iter().find(|token| self.span(&token.range).end == offset))
    }

    /// Every statement, with its line and its number from 1.
    pub fn statements(&self) -> impl Iterator<Item = (&Line, usize, &Statement)> {
        self.lines
            .iter()
            .flat_map(|line| (1..).zip(&line.statements).map(move |(number, statement)| (line, number, statement)))
    }

    /// Formats the content of a string literal in the style of this source, without the enclosing quotes.
    pub fn escape_string(&self, bytes: &[u8]) -> String {
        self.dialect().escape_string_in_style(bytes, &self.style)
    }

    /// Converts tokenised statements or an expression to text in the style of this source.
    pub fn detokenize(&self, bytes: &[u8]) -> String {
        match self.structure {
            Some(_) => structured::format_with_names(self, bytes, |_| None),
            None => super::detokenize::detokenize(self.dialect(), bytes, &self.style),
        }
    }

    /// Replaces a byte range inside a string with `bytes`. The edit rewrites the whole of an escape that produced
    /// several characters, so two edits of one string may overlap.
    pub fn replace_in_string(&self, range: &ByteRange, bytes: &[u8]) -> Edit {
        let share_origin =
            |a: usize, b: usize| self.origins.get(a).is_some_and(|origin| self.origins.get(b) == Some(origin));
        let start = (1..=range.start).rev().find(|&start| !share_origin(start - 1, start)).unwrap_or(0);
        let end = (range.end.max(1)..).find(|&end| !share_origin(end - 1, end)).unwrap_or(range.end);
        let content = [&self.program.bytes[start..range.start], bytes, &self.program.bytes[range.end..end]].concat();
        Edit { span: self.span(&(start..end)), text: self.escape_string(&content) }
    }

    /// Parses statements without a line number in the style of this source.
    pub fn parse_statements(&self, text: &str) -> Fragment<Vec<Statement>> {
        Fragment::new(text, self.model, Some(self), true, parser::parse_line)
    }

    /// Parses an expression in the style of this source.
    pub fn parse_expression(&self, text: &str) -> Fragment<Expr> {
        Fragment::new(text, self.model, Some(self), false, BasicParser::parse_complete_expression)
    }
}

/// Writes the terminator and the header of the line at offset `start`, and parses the line.
fn finish_line(line: SourceLine, start: usize, model: Model, address: u16, output: &mut TokenizerOutput) -> Line {
    let SourceLine { number, number_span, span, rows, break_widths: joint_widths, .. } = line;
    let dialect = model.dialect();
    let body = start + 4..output.bytes.len();
    if !std::mem::take(&mut output.omits_terminator) {
        output.push(dialect.program_format().line_terminator, CompactSpan::from_span(&(span.end..span.end)));
    }
    let range = start..output.bytes.len();
    output.bytes[start..body.start].copy_from_slice(&dialect.encode_line_header(
        number,
        usize::from(address) + start,
        range.len(),
    ));
    let (tokens, statements) = parse_tokens(dialect, body.clone(), output, parser::parse_line);
    Line { number, number_span, span, rows, break_widths: joint_widths, range, body, tokens, statements }
}

fn parse_tokens<T>(
    dialect: &'static dyn Dialect,
    body: ByteRange,
    output: &mut TokenizerOutput,
    parse: impl FnOnce(&mut BasicParser) -> T,
) -> (Vec<Token>, T) {
    let tokens = dialect.scan(&output.bytes, body.clone());
    let mut parser = BasicParser::new(dialect, &output.bytes, &tokens, body);
    let syntax = parse(&mut parser);
    for (rule, offset, message) in parser.warnings {
        output.diagnostics.push(Diagnostic::warning(rule, map_to_span(&output.origins, &offset), message));
    }
    for (rule, offset, message) in parser.errors {
        let span = map_to_span(&output.origins, &offset);
        let overlaps = |earlier: &Diagnostic| earlier.span.start < span.end && span.start < earlier.span.end;
        // An invalid escape or label has been reported already.
        if !output
            .diagnostics
            .iter()
            .rev()
            .take(8)
            .any(|earlier| earlier.severity == Severity::Error && overlaps(earlier))
        {
            output.diagnostics.push(Diagnostic::error(rule, span, message));
        }
    }
    (tokens, syntax)
}

fn map_to_span(origins: &[CompactSpan], range: &ByteRange) -> Span {
    match origins.get(range.clone()) {
        Some([first, .., last]) => first.extend_to(*last).span(),
        Some([only]) => only.span(),
        _ => {
            let end = origins[..range.start.min(origins.len())].last().map_or(0, |before| before.end as usize);
            end..end
        }
    }
}

/// An expression or statements outside a program, such as a debugger expression.
#[derive(Clone, Debug)]
pub struct Fragment<T> {
    /// The tokenised bytes, with hidden values and without a line terminator.
    pub bytes: Vec<u8>,
    pub syntax: T,
    pub diagnostics: Vec<Diagnostic>,
    origins: Vec<CompactSpan>,
}

impl<T> Fragment<T> {
    fn new(
        text: &str,
        model: Model,
        context: Option<&Listing>,
        is_statement_list: bool,
        parse: fn(&mut BasicParser) -> T,
    ) -> Self {
        let dialect = model.dialect();
        let mut chars = Vec::new();
        if !is_statement_list {
            // The tokeniser is context-sensitive: after a parenthesis it expects an operand, not a command.
            chars.push(source::SourceChar { value: '(', origin: CompactSpan::default() });
        }
        source::push_chars(text, source::trim_span(text, 0..text.len()), &mut chars);
        let mut output = TokenizerOutput::default();
        let mut chars = source::translate_symbols(chars, dialect, &mut output.diagnostics);
        if let Some(structure) = context.and_then(|listing| listing.structure.as_ref()) {
            match structured::translate_fragment(&chars, &structure.symbols, model) {
                Ok(translated) => chars = translated,
                Err(error) => {
                    output.diagnostics.push(error);
                    chars.truncate(usize::from(!is_statement_list));
                }
            }
        }
        let style = match context {
            Some(listing) => Cow::Borrowed(&listing.style),
            None => Cow::Owned(dialect.detect_style(&mut [&chars[..]].into_iter())),
        };
        dialect.tokenize(&chars, &style, &mut output);
        if !is_statement_list {
            output.bytes.remove(0);
            output.origins.remove(0);
        }
        let (_, syntax) = parse_tokens(dialect, 0..output.bytes.len(), &mut output, parse);
        Fragment { bytes: output.bytes, syntax, diagnostics: output.diagnostics, origins: output.origins }
    }

    pub fn span(&self, range: &ByteRange) -> Span {
        map_to_span(&self.origins, range)
    }

    pub fn first_error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

impl Fragment<Expr> {
    pub fn parse_expression(text: &str, model: Model) -> Self {
        Fragment::new(text, model, None, false, BasicParser::parse_complete_expression)
    }
}

impl Fragment<Vec<Statement>> {
    /// Parses tokenised statements, and also returns their tokens. The result has no source map.
    pub fn from_bytes(bytes: &[u8], model: Model) -> (Self, Vec<Token>) {
        let mut output = TokenizerOutput::default();
        output.extend(bytes, CompactSpan::default());
        let (tokens, syntax) = parse_tokens(model.dialect(), 0..bytes.len(), &mut output, parser::parse_line);
        (Fragment { bytes: output.bytes, syntax, diagnostics: output.diagnostics, origins: output.origins }, tokens)
    }

    pub fn parse_statements(text: &str, model: Model) -> Self {
        Fragment::new(text, model, None, true, parser::parse_line)
    }
}
