//! Assembles rows of text into the lines of a program, and reports rows that are joined or left out ambiguously.

use std::cell::LazyCell;

use super::context::{ContextScanner, LexicalContext};
use super::rows::{NumberedRow, RowKind, SourceRow, WRAP_WIDTHS, parse_numbered_row};
use super::semicolon::collect_code_words;
use super::{ParsedSource, SourceChar, push_chars};
use crate::basic::IncludeReader;
use crate::basic::tokenizer::CompactSpan;
use crate::basic::{Dialect, Fragment};
use crate::common::{Diagnostic, Model, Severity, Span};

#[derive(Clone)]
pub struct UnresolvedLine {
    pub number: Option<(u32, Span)>,
    pub span: Span,
    pub rows: Vec<Span>,
    /// The number of spaces that replace the break before each row.
    pub break_widths: Vec<usize>,
    pub chars: Vec<SourceChar>,
    /// The state after `chars`.
    scanner: ContextScanner,
}

#[derive(Clone)]
pub enum SourceEntry {
    Line(UnresolvedLine),
    Label(String, Span),
}

pub struct SourceReader<'a> {
    pub model: Model,
    pub dialect: &'static dyn Dialect,
    pub is_structured: bool,
    pub include: IncludeReader<'a>,
    pub source: &'a mut ParsedSource,
    pub entries: Vec<SourceEntry>,
    pub included_names: Vec<String>,
    pub included_items: super::include::IncludedItems,
}

impl SourceReader<'_> {
    pub fn read(&mut self, text: &str) {
        let first_entry = self.entries.len();
        let mut rows = self.read_rows(text);
        if self.is_structured {
            return self.read_structured_rows(text, &rows);
        }
        self.split_title(text, &mut rows);
        let is_unnumbered = self.is_unnumbered(text, &rows);
        let width = if is_unnumbered { None } else { self.detect_wrap_width(text, &rows) };
        let code_words = LazyCell::new(|| collect_code_words(text, &rows));
        let ignores_spaces = self.dialect.conventions().ignores_spaces;
        let mut last_number = None;
        // Whether the next row may continue the last line.
        let mut is_open = false;
        for (index, row) in rows.iter().enumerate() {
            let content = &text[row.span.clone()];
            let previous = &rows[index.saturating_sub(1)];
            let padding = width.map(|width| width.saturating_sub(text[previous.untrimmed.clone()].chars().count()));
            let is_wrapped = padding == Some(0) && !row.follows_blank;
            let is_indented = row.untrimmed.start < row.span.start;
            let scanner = self.get_last_scanner();
            match row.kind {
                RowKind::Include => self.read_include(content, &row.span),
                RowKind::Label => self.add_label(content, &row.span),
                // A row of an included file cannot continue a line of the including one.
                RowKind::Continuation if first_entry > 0 && self.entries.len() == first_entry => {
                    self.skip_row(content, &row.span, false);
                }
                // A printer may wrap a line inside an escape.
                RowKind::Continuation if is_wrapped => self.join_wrapped_row(text, previous, row, 0),
                RowKind::Continuation => {
                    if scanner.context() == LexicalContext::Remark {
                        self.check_joined_row(content, &row.span, false);
                    }
                    self.join_row(text, row, usize::from(is_indented && ignores_spaces));
                }
                RowKind::Code
                    if content.starts_with(';') && !is_wrapped && {
                        let may_continue = is_open && !is_unnumbered && !row.follows_blank;
                        let is_in_string = scanner.context() == LexicalContext::String;
                        !may_continue
                            || !(scanner.accepts_semicolon() || is_in_string)
                            || self.read_semicolon_row(text, &rows, index, &code_words)
                    } =>
                {
                    self.source.comments.push(row.span.clone());
                    continue;
                }
                RowKind::Code => {
                    let line_start = parse_numbered_row(content).filter(|&numbered| match last_number {
                        _ if self.source.directives.is_exact => true,
                        None => self.is_first_line(text, content, numbered, &rows[index + 1..]),
                        Some(last) => self.is_new_line(numbered, last, is_wrapped, row.follows_blank),
                    });
                    let is_code = line_start.is_none() && self.dialect.begins_statement(content);
                    if let Some(numbered) = line_start {
                        last_number = Some(numbered.number);
                        self.start_numbered_lines(text, row, rows.len() == index + 1 && !is_open);
                    } else if is_unnumbered {
                        self.start_line(text, row.span.clone(), false);
                    } else if is_open
                        && !self.is_prompt(content)
                        && (!row.follows_blank || is_code || self.is_last_line_incomplete())
                    {
                        self.check_joined_row(content, &row.span, is_wrapped);
                        match padding {
                            Some(padding) => self.join_wrapped_row(text, previous, row, padding),
                            None => self.join_row(text, row, usize::from(!is_indented || ignores_spaces)),
                        }
                    } else {
                        self.skip_row(content, &row.span, last_number.is_none());
                        is_open = false;
                        continue;
                    }
                }
            }
            is_open = false;
            if let Some(SourceEntry::Line(line)) = self.entries[first_entry..].last_mut() {
                is_open = true;
                if row.ends_with_literal_backslash {
                    line.chars.extend(line.chars.last().copied());
                }
            }
        }
        self.append_open_string_spaces(text, &rows, first_entry);
    }

    /// A structured source is never a printout, so each row of code is a line.
    fn read_structured_rows(&mut self, text: &str, rows: &[SourceRow]) {
        for row in rows {
            let content = &text[row.span.clone()];
            match row.kind {
                RowKind::Include => self.read_include(content, &row.span),
                RowKind::Label => self.add_label(content, &row.span),
                RowKind::Continuation => self.join_row(text, row, 1),
                RowKind::Code if content.starts_with([';', '\'']) => self.source.comments.push(row.span.clone()),
                RowKind::Code => self.start_line(text, row.span.clone(), false),
            }
        }
    }

    fn add_label(&mut self, row: &str, span: &Span) {
        let name = row.trim_start_matches('@').trim_end_matches(':');
        self.entries.push(SourceEntry::Label(name.to_owned(), span.clone()));
    }

    pub fn warn(&mut self, rule: &'static str, span: Span, message: impl Into<String>) {
        self.source.diagnostics.push(Diagnostic::warning(rule, span, message));
    }

    /// Whether `text` is one or more statements without errors.
    pub fn is_valid_code(&self, text: &str) -> bool {
        self.dialect.begins_statement(text) && Fragment::parse_statements(text, self.model).first_error().is_none()
    }

    fn get_last_scanner(&self) -> ContextScanner {
        if let Some(SourceEntry::Line(line)) = self.entries.last() { line.scanner } else { ContextScanner::default() }
    }

    /// Whether a row without a number is a line of its own.
    fn is_unnumbered(&self, text: &str, rows: &[SourceRow]) -> bool {
        let is_numbered =
            |row: &&SourceRow| row.kind == RowKind::Code && parse_numbered_row(&text[row.span.clone()]).is_some();
        let is_statement = |row: &&SourceRow| {
            row.untrimmed.start == row.span.start
                && row.kind == RowKind::Code
                && self.dialect.begins_statement(&text[row.span.clone()])
        };
        let numbered_count = rows.iter().filter(is_numbered).count();
        numbered_count == 0
            || rows.first().is_some_and(|row| is_statement(&row))
                && rows.iter().filter(is_statement).count() > numbered_count
            || rows
                .array_windows()
                .any(|[label, row]| label.kind == RowKind::Label && row.kind == RowKind::Code && !is_numbered(&row))
    }

    /// Whether `row`, which begins with a number, is the first line and not part of a title.
    fn is_first_line(&self, text: &str, row: &str, numbered: NumberedRow, later_rows: &[SourceRow]) -> bool {
        let next = later_rows.iter().take(64).find_map(|row| parse_numbered_row(&text[row.span.clone()]));
        if row[numbered.digit_count..].starts_with(['.', ')']) {
            // A numbered list of instructions has the same form.
            return next.is_none() || self.is_valid_code(numbered.code);
        }
        self.dialect.begins_statement(numbered.code)
            || next.is_none_or(|next| next.number > numbered.number && numbered.is_separated)
    }

    /// Whether a row that begins with a number is a line, and not the rest of line `last_number`.
    fn is_new_line(&self, row: NumberedRow, last_number: u32, is_wrapped: bool, follows_blank: bool) -> bool {
        let is_ascending = row.number > last_number;
        let is_code = self.dialect.begins_statement(row.code);
        if is_wrapped {
            return is_ascending && is_code;
        }
        let word = row.code.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default().to_ascii_lowercase();
        let begins_with_operator = matches!(word.as_str(), "then" | "to" | "step" | "and" | "or")
            || row.code.starts_with([',', ';', ')', '+', '-', '*', '/', '=', '<', '>']);
        let is_bare_number = row.code.is_empty() || row.code.starts_with(':');
        let is_continuation = begins_with_operator && !self.dialect.grammar().has_optional_let
            || self.is_last_line_incomplete() && (is_bare_number || begins_with_operator || !is_ascending);
        is_code || follows_blank || !is_continuation
    }

    /// Whether `row` is what the machine prints after LIST.
    fn is_prompt(&self, row: &str) -> bool {
        self.dialect.conventions().prompt.is_some_and(|prompt| row.eq_ignore_ascii_case(prompt))
            && self.get_last_scanner().context() != LexicalContext::String
    }

    fn is_last_line_incomplete(&self) -> bool {
        let scanner = self.get_last_scanner();
        match scanner.context() {
            LexicalContext::String => !self.dialect.grammar().allows_open_strings,
            LexicalContext::Remark => false,
            LexicalContext::Code | LexicalContext::Data => scanner.expects_operand(),
        }
    }

    /// Warns if `row`, which is about to be joined to the last line, is code that loses its meaning there.
    fn check_joined_row(&mut self, row: &str, span: &Span, is_wrapped: bool) {
        let scanner = self.get_last_scanner();
        let context = scanner.context();
        let is_suspicious = match parse_numbered_row(row) {
            Some(numbered) => {
                self.is_valid_code(numbered.code)
                    || context == LexicalContext::Remark && numbered.is_separated && !is_wrapped
            }
            None => {
                // INK and GOTO are both statements and parts of statements.
                let is_print_item = (scanner.ends_with(";") || scanner.ends_with(",")) && !row.contains('=');
                let is_clause = is_print_item || scanner.begins_with("if") || scanner.begins_with("on");
                !(is_wrapped || scanner.is_at_statement_start() || context == LexicalContext::Code && is_clause)
                    && self.is_valid_code(row)
            }
        };
        if is_suspicious {
            let target = match context {
                LexicalContext::Code => "statement",
                LexicalContext::String => "string",
                LexicalContext::Data => "DATA",
                LexicalContext::Remark => "REM",
            };
            let message = format!("this row looks like separate code, but is stored as part of the {target} above");
            self.warn("joined-row", span.clone(), message);
        }
    }

    /// Leaves out a row that belongs to no line. A title that contains nothing like code gets only a hint.
    fn skip_row(&mut self, row: &str, span: &Span, is_title: bool) {
        self.source.comments.push(span.clone());
        let word_starts = row.match_indices(|c: char| !c.is_alphabetic()).map(|(offset, found)| offset + found.len());
        let is_prose = is_title
            && !row.starts_with(|c: char| c.is_ascii_digit())
            && !row.contains(['=', '"'])
            && !self.dialect.begins_statement(row)
            && !word_starts.take(16).any(|offset| self.is_valid_code(&row[offset..]));
        let severity = if is_prose { Severity::Hint } else { Severity::Warning };
        let message = if is_title {
            "this row is read as a title and left out: a line begins with a number and a statement"
        } else {
            "this row has no line number, so it is left out of the program"
        };
        self.source.diagnostics.push(Diagnostic::new(severity, "no-line-number", span.clone(), message));
    }

    /// Returns the column at which a printer or a screen wrapped the rows, if one did.
    fn detect_wrap_width(&self, text: &str, rows: &[SourceRow]) -> Option<usize> {
        let count_columns = |row: &SourceRow| text[row.untrimmed.clone()].chars().count();
        let code_rows = rows.iter().filter(|row| row.kind == RowKind::Code);
        let width = code_rows
            .skip_while(|row| parse_numbered_row(&text[row.span.clone()]).is_none())
            .map(count_columns)
            .max()?;
        let is_line = |row: &SourceRow| {
            parse_numbered_row(&text[row.span.clone()]).is_some_and(|numbered| {
                text[row.span.start + numbered.digit_count..].starts_with(' ')
                    || self.dialect.begins_statement(numbered.code)
            })
        };
        let mut break_count = 0;
        let mut full_count = 0;
        for [previous, row] in rows.array_windows().skip_while(|[previous, _]| !is_line(previous)) {
            if row.kind == RowKind::Code && !is_line(row) && !row.follows_blank {
                break_count += 1;
                full_count += usize::from(count_columns(previous) == width);
            }
        }
        let is_likely = WRAP_WIDTHS.contains(&width) && full_count > 0 || full_count > 2;
        (is_likely && full_count * 3 >= break_count * 2 && !self.source.directives.is_exact).then_some(width)
    }

    pub fn start_line(&mut self, text: &str, span: Span, has_number: bool) {
        let numbered = if has_number { parse_numbered_row(&text[span.clone()]) } else { None };
        let code = span.end - numbered.map_or(span.len(), |row| row.code.len())..span.end;
        self.entries.push(SourceEntry::Line(UnresolvedLine {
            number: numbered.map(|row| (row.number, span.start..span.start + row.digit_count)),
            span,
            rows: Vec::new(),
            break_widths: Vec::new(),
            chars: Vec::new(),
            scanner: ContextScanner::default(),
        }));
        self.append_row(text, code, 0);
    }

    /// Appends `row` to the last line after `space_count` spaces. Its indentation is stored only inside a string.
    fn join_row(&mut self, text: &str, row: &SourceRow, space_count: usize) {
        if row.kind == RowKind::Continuation && self.get_last_scanner().context() == LexicalContext::String {
            self.append_row(text, row.untrimmed.start..row.span.end, 0);
        } else {
            self.append_row(text, row.span.clone(), space_count);
        }
    }

    /// Appends a row that was wrapped from `previous`, which may have lost `padding` trailing spaces.
    fn join_wrapped_row(&mut self, text: &str, previous: &SourceRow, row: &SourceRow, padding: usize) {
        if let Some(SourceEntry::Line(line)) = self.entries.last_mut() {
            line.extend_last_row(text, previous.span.end..previous.untrimmed.end);
        }
        self.append_row(text, row.untrimmed.start..row.span.end, padding);
    }

    fn append_row(&mut self, text: &str, span: Span, space_count: usize) {
        let Some(SourceEntry::Line(line)) = self.entries.last_mut() else { return };
        for _ in 0..space_count {
            line.chars.push(SourceChar { value: ' ', origin: CompactSpan::from_span(&(line.span.end..line.span.end)) });
            line.scanner.scan(' ');
        }
        line.rows.push(span.start..span.start);
        line.break_widths.push(space_count);
        line.extend_last_row(text, span);
    }

    /// Stores the trailing spaces of lines that end inside a string, unless every row is padded.
    fn append_open_string_spaces(&mut self, text: &str, rows: &[SourceRow], first_entry: usize) {
        let count_spaces = |end: usize| text[end..].len() - text[end..].trim_start_matches([' ', '\u{A0}']).len();
        let mut open_lines: Vec<&mut UnresolvedLine> = Vec::new();
        for entry in &mut self.entries[first_entry..] {
            if let SourceEntry::Line(line) = entry
                && !line.rows.is_empty()
                && line.scanner.context() == LexicalContext::String
                && count_spaces(line.span.end) > 0
            {
                open_lines.push(line);
            }
        }
        let is_padded = rows.len() >= open_lines.len() + 2 && rows.iter().all(|row| count_spaces(row.span.end) > 0);
        for line in open_lines {
            let spaces = line.span.end..line.span.end + count_spaces(line.span.end);
            if is_padded {
                let message = "every row ends with spaces, so these are not stored; close the string to keep them";
                self.source.diagnostics.push(Diagnostic::warning("trailing-spaces", spaces, message));
            } else {
                line.extend_last_row(text, spaces);
            }
        }
    }
}

impl UnresolvedLine {
    fn extend_last_row(&mut self, text: &str, span: Span) {
        let start = self.chars.len();
        push_chars(text, span.clone(), &mut self.chars);
        for character in &self.chars[start..] {
            self.scanner.scan(character.value);
        }
        self.span.end = self.span.end.max(span.end);
        if let Some(row) = self.rows.last_mut() {
            row.end = span.end;
        }
    }
}
