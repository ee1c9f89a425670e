//! Splits a text into rows, and classifies them as comments, directives, labels or code.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::context::{ContextScanner, LexicalContext};
use super::labels::is_name_part;
use super::markdown::find_code_block;
use super::reader::SourceReader;
use super::{ParsedSource, trim_span};
use crate::basic::structured::list_keywords;
use crate::common::Model;
use crate::common::{Diagnostic, Span};

/// The column counts at which screens and printers wrap a line.
pub const WRAP_WIDTHS: [usize; 5] = [32, 40, 64, 72, 80];

#[derive(Clone)]
pub struct SourceRow {
    /// Includes leading and trailing whitespace.
    pub untrimmed: Span,
    pub span: Span,
    pub kind: RowKind,
    pub follows_blank: bool,
    /// The last character is an unescaped backslash that is stored.
    pub ends_with_literal_backslash: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RowKind {
    Code,
    /// The previous row ends with a backslash.
    Continuation,
    Label,
    Include,
}

#[derive(Clone, Copy)]
pub struct NumberedRow<'a> {
    pub number: u32,
    pub digit_count: usize,
    /// The text after the number and its separator.
    pub code: &'a str,
    /// Whitespace or punctuation separates the number from `code`.
    pub is_separated: bool,
}

/// Parses a leading line number, written as `10`, `10.`, `10)`, or `10>` as the Spectrum's LIST marks the current line.
pub fn parse_numbered_row(row: &str) -> Option<NumberedRow<'_>> {
    let digit_count = row.bytes().take_while(u8::is_ascii_digit).count();
    if digit_count == 0 {
        return None;
    }
    let (digits, rest) = row.split_at(digit_count);
    let dialects = Model::ALL.map(Model::dialect);
    let code = if let Some(code) = rest.strip_prefix('>')
        && code.starts_with(char::is_uppercase)
        && dialects.iter().any(|dialect| dialect.conventions().marks_current_line && dialect.begins_statement(code))
    {
        code
    } else if let Some(code) = rest.strip_prefix('.').or_else(|| rest.strip_prefix(") ")).map(str::trim_start)
        && dialects.iter().any(|dialect| dialect.begins_statement(code))
    {
        code
    } else {
        rest.trim_start()
    };
    let number = digits.parse().unwrap_or(u32::MAX);
    Some(NumberedRow { number, digit_count, code, is_separated: code.len() < rest.len() })
}

impl SourceReader<'_> {
    /// Returns the rows that are neither blank nor comments.
    pub fn read_rows(&mut self, text: &str) -> Vec<SourceRow> {
        let mut rows: Vec<SourceRow> = Vec::new();
        let has_numbers = text.split(['\n', '\r']).any(|row| parse_numbered_row(row.trim_start()).is_some());
        let jump_targets = LazyCell::new(|| collect_jump_targets(text));
        let program = find_code_block(text).unwrap_or(0..text.len());
        self.skip_markdown_prose(text, &program);
        let mut start = program.start;
        let mut follows_blank = false;
        let mut continues = false;
        let mut follows_full_row = false;
        let mut last_number = None;
        let mut scanner = ContextScanner::default();
        for piece in text[program].split(['\n', '\r']) {
            let untrimmed = start + piece.len() - piece.trim_start_matches('\u{FEFF}').len()..start + piece.len();
            let is_half_of_crlf = piece.is_empty() && text[..start].ends_with('\r') && text[start..].starts_with('\n');
            start = untrimmed.end + 1;
            let mut span = trim_span(text, untrimmed.clone());
            let content = &text[span.clone()];
            if content.is_empty() {
                follows_blank |= !is_half_of_crlf;
                continue;
            }
            let may_be_wrapped = std::mem::take(&mut follows_full_row) && !follows_blank && !continues;
            let is_include = content.starts_with("#include");
            let is_wrapped_code = may_be_wrapped && continues_code(&scanner, content);
            if !is_include && !is_wrapped_code && self.read_comment(content, &span, rows.is_empty()) {
                self.source.comments.push(span);
                continue;
            }
            let line_start = parse_numbered_row(content).filter(|row| self.dialect.begins_statement(row.code));
            let is_new_line = match (scanner.context(), line_start) {
                (LexicalContext::String, _) => false,
                (LexicalContext::Remark, _) => {
                    line_start.is_some() || is_include || content.starts_with('@') && content.contains(':')
                }
                (_, Some(row)) => last_number.is_some_and(|last| row.number > last) && !scanner.expects_operand(),
                (_, None) => false,
            };
            if continues
                && is_new_line
                && let Some(previous) = rows.last_mut()
            {
                self.cancel_continuation(previous, scanner.context());
                continues = false;
            }
            if !continues && (!may_be_wrapped || line_start.is_some()) {
                scanner = ContextScanner::default();
                last_number = line_start.map(|row| row.number).or(last_number);
            }
            let mut kind = match (continues, is_include) {
                (true, _) => RowKind::Continuation,
                (_, true) => RowKind::Include,
                _ => RowKind::Code,
            };
            let make_row = |span: Span, kind: RowKind| SourceRow {
                untrimmed: untrimmed.clone(),
                span,
                kind,
                follows_blank,
                ends_with_literal_backslash: false,
            };
            if kind == RowKind::Code
                && let Some(length) = self.find_label_length(content)
            {
                if length < content.len() {
                    rows.push(make_row(span.start..span.start + length, RowKind::Label));
                    span = trim_span(text, span.start + length..span.end);
                } else if self.is_structured && !content.starts_with('@') {
                    let name = content.trim_end_matches(':').to_ascii_lowercase();
                    let is_keyword = list_keywords().iter().any(|keyword| keyword.name.eq_ignore_ascii_case(&name));
                    let (has_colon, is_target) = (content.ends_with(':'), jump_targets.contains(&name));
                    if has_colon && is_target || !is_keyword && (has_colon || is_target) {
                        kind = RowKind::Label;
                    }
                } else if content.starts_with('@')
                    || jump_targets.contains(&content.trim_end_matches(':').to_ascii_lowercase())
                {
                    kind = RowKind::Label;
                } else if !has_numbers && (content.ends_with(':') || !self.dialect.begins_statement(content)) {
                    kind = RowKind::Label;
                    if !content.ends_with(':') || self.is_valid_code(content) {
                        let message = format!("`{content}` is read as a label and not stored, but nothing jumps to it");
                        self.warn("unused-label", span.clone(), message);
                    }
                }
            }
            let has_backslash = content.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
            scanner.scan_text(text[span.start..span.end - usize::from(has_backslash)].trim_end());
            // To petcat a backslash is a pound sign, which can end a line only in a string or a remark.
            let is_pound = !self.dialect.conventions().has_backslash_escapes
                && matches!(scanner.context(), LexicalContext::String | LexicalContext::Remark);
            let is_blank_graphic =
                self.dialect.conventions().has_backslash_escapes && &text[span.end..untrimmed.end] == "  ";
            continues = has_backslash && !is_pound && !is_blank_graphic;
            if has_backslash && !is_pound {
                span.end = if continues { span.end - 1 } else { untrimmed.end };
            }
            follows_full_row = WRAP_WIDTHS.contains(&text[untrimmed.clone()].chars().count());
            rows.push(make_row(span, kind));
            follows_blank = false;
        }
        if continues
            && scanner.context() == LexicalContext::Remark
            && let Some(last) = rows.last_mut()
        {
            self.cancel_continuation(last, LexicalContext::Remark);
        }
        rows
    }

    /// Handles a final backslash in `row` that no continuation follows.
    fn cancel_continuation(&mut self, row: &mut SourceRow, context: LexicalContext) {
        let backslash = row.span.end..row.span.end + 1;
        let outcome = if context == LexicalContext::Remark {
            row.span.end += 1;
            row.ends_with_literal_backslash = true;
            "is stored in the REM; write `\\\\` for a backslash"
        } else {
            "is ignored"
        };
        self.warn("stray-backslash", backslash, format!("no row continues this line, so the backslash {outcome}"));
    }

    /// Records the text outside `program` as comments, and reports code in it that `program` does not contain.
    fn skip_markdown_prose(&mut self, text: &str, program: &Span) {
        let program_rows = LazyCell::new(|| text[program.clone()].lines().map(str::trim).collect::<FxHashSet<_>>());
        for prose in [0..program.start, program.end..text.len()] {
            if prose.is_empty() {
                continue;
            }
            self.source.comments.push(prose.clone());
            let mut start = prose.start;
            let mut is_reported = false;
            for piece in text[prose].split(['\n', '\r']) {
                let span = trim_span(text, start..start + piece.len());
                start += piece.len() + 1;
                let content = &text[span.clone()];
                is_reported &= !content.starts_with("```");
                let code = parse_numbered_row(content).map_or(content, |row| row.code);
                if !is_reported && self.is_valid_code(code) && !program_rows.contains(content) {
                    let message = "this code is left out: only the longest code block of a Markdown page is read";
                    self.warn("skipped-code", span, message);
                    is_reported = true;
                }
            }
        }
    }

    /// Returns whether `row` is a comment or a directive, and applies a directive. `is_header` is true before any code.
    fn read_comment(&mut self, row: &str, span: &Span, is_header: bool) -> bool {
        let ParsedSource { directives, diagnostics, .. } = &mut *self.source;
        if let Some(directive) = row.strip_prefix("#!")
            && directive.starts_with(|c: char| c.is_ascii_lowercase())
        {
            if directives.read_directive(directive, span).is_none() {
                let message = "invalid directive: expected autostart, address, variables, end, code, link, capitals \
                               or exact, with a valid value";
                diagnostics.push(Diagnostic::error("directive", span.clone(), message));
            }
            true
        } else if let Some(comment) = row.strip_prefix('#') {
            // A wrapped row may begin with a stream, as in `#0;`.
            let is_stream = parse_numbered_row(comment).is_some_and(|stream| stream.code.starts_with([';', ',']));
            if ["#spritedata", "#mediadata", "#chardata"].iter().any(|name| row.to_ascii_lowercase().starts_with(name))
            {
                let message =
                    "C64 Studio makes DATA lines here from another file, which cannot be read: export them as text";
                diagnostics.push(Diagnostic::warning("foreign-directive", span.clone(), message));
            }
            directives.read_foreign_directive(row);
            !is_stream || is_header
        } else {
            ["!-", "//", "```"].iter().any(|mark| row.starts_with(mark))
                || is_header && row.starts_with(';')
                || is_header
                    && self.dialect.conventions().has_basin_header
                    && directives.read_basin_header(self.dialect, row, span, diagnostics)
        }
    }

    /// `@top:` may have statements after it. The C64's `Top:` and `TOP` stand alone.
    fn find_label_length(&self, row: &str) -> Option<usize> {
        let name = row.strip_prefix('@').unwrap_or(row);
        let rest = name.trim_start_matches(is_name_part);
        if row.starts_with('@') {
            return (rest.len() < name.len() && rest.starts_with(':')).then(|| row.len() - rest.len() + 1);
        }
        let is_label = self.dialect.conventions().has_bare_labels
            && row.starts_with(|c: char| c.is_ascii_alphabetic())
            && matches!(rest, "" | ":")
            && self.model.dialect().find_keyword(row.trim_end_matches(':')).is_none();
        is_label.then_some(row.len())
    }
}

/// Whether `row`, which may begin like a comment, continues a string or supplies the stream of a wrapped statement.
fn continues_code(scanner: &ContextScanner, row: &str) -> bool {
    match scanner.context() {
        LexicalContext::String => !row.starts_with("#!") || !row[2..].starts_with(|c: char| c.is_ascii_lowercase()),
        LexicalContext::Code => {
            row.strip_prefix('#').is_some_and(|stream| stream.starts_with(|c: char| c.is_ascii_alphanumeric()))
                && ["print", "input", "get", "open", "close"].iter().any(|keyword| scanner.ends_with(keyword))
        }
        LexicalContext::Data | LexicalContext::Remark => false,
    }
}

/// The lower-case words after jump keywords, which distinguish a label from a title or the end of a wrapped line.
fn collect_jump_targets(text: &str) -> FxHashSet<String> {
    let text = text.to_ascii_lowercase();
    let jumps = ["goto", "go to", "gosub", "then"].into_iter().flat_map(|word| text.split(word).skip(1));
    let lists = jumps.filter_map(|rest| rest.split([':', '\n', '\r']).next());
    lists.flat_map(|list| list.split(',')).map(|word| word.trim().trim_start_matches('@').to_owned()).collect()
}
