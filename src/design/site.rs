//! Writes a design into a source, as a new region or over its earlier version.

use super::encoding::{DEFAULT_LINE_LENGTH, VARIABLE_NAMES};
use super::lines::{FIRST_LINE_PLACEHOLDER, pack_statements, restores_to_line, tokenize_encoding};
use super::numbering::ReplacedLines;
use super::region::find_all_regions;
use super::{CodeContext, DesignError, DesignRegion, Encoding, assembly};
use crate::basic::{Listing, StatementKind, TokenKind, count};
use crate::common::{Category, Edit, Severity, Span, apply_edits, offset_to_line_column};
use crate::project::Program;

/// The line numbers of a design are assumed to stay within this distance of its first.
const LINE_NUMBER_MARGIN: usize = 8;

/// The text that a design replaces in `program`, which is empty for a new design.
#[derive(Clone)]
pub struct DesignSite<'a> {
    pub(super) program: &'a Program,
    pub(super) region: DesignRegion,
    /// The span of `region` is that of statements within a line, and gets no comments.
    is_inline: bool,
}

impl<'a> DesignSite<'a> {
    /// Returns the site of the design of `kind` called `name`. If there is none yet, it goes above the row of the
    /// offset `caret`, or at the end of an assembly source.
    pub fn new(program: &'a Program, kind: &str, name: &str, caret: usize) -> Result<DesignSite<'a>, DesignError> {
        program.require_source().map_err(|_| DesignError::NoSource)?;
        let regions = find_all_regions(program);
        let existing = regions.iter().find(|region| region.kind == kind && region.name == name);
        let region = existing.cloned().unwrap_or_else(|| {
            let offset = find_insertion_offset(program, &regions, caret);
            let (kind, name) = (kind.to_owned(), name.to_owned());
            DesignRegion { kind, name, parameters: String::new(), span: offset..offset }
        });
        Ok(DesignSite::from_region(program, region))
    }

    /// Returns a site that replaces `region`, which may be rows that have no comments around them yet.
    pub fn from_region(program: &'a Program, region: DesignRegion) -> DesignSite<'a> {
        DesignSite { program, region, is_inline: false }
    }

    /// Returns a site that replaces the statements in `span` within their line. It cannot hold DATA.
    pub fn from_statements(program: &'a Program, span: Span) -> DesignSite<'a> {
        let region = DesignRegion { kind: String::new(), name: String::new(), parameters: String::new(), span };
        DesignSite { program, region, is_inline: true }
    }

    pub fn region(&self) -> &DesignRegion {
        &self.region
    }

    /// Sets the text that follows the name in the opening comment.
    pub fn with_parameters(mut self, parameters: &str) -> DesignSite<'a> {
        self.region.parameters = parameters.to_owned();
        self
    }

    pub fn create_context(&self) -> CodeContext {
        let model = self.program.model();
        let Some(listing) = self.program.listing() else {
            return CodeContext { is_assembly: true, ..CodeContext::standalone(model) };
        };
        let method = count::select_method(listing);
        let last_number = match listing.structure {
            Some(_) => LINE_NUMBER_MARGIN + 2,
            None => self.find_replaced_lines(listing).find_first_number() + LINE_NUMBER_MARGIN,
        };
        let line_length = listing.settings.category.and_then(Category::max_line_length).unwrap_or(DEFAULT_LINE_LENGTH);
        let number_length = count::measure_line_number(last_number.try_into().unwrap_or(u16::MAX), model, method);
        CodeContext {
            model,
            is_assembly: false,
            method,
            max_statement_length: line_length - number_length,
            variable_names: self.find_free_variables(listing),
        }
    }

    /// Returns the edits of the main source that write `encoding`. It does not run the optimiser.
    pub fn compute_edits(&self, encoding: &Encoding) -> Result<Vec<Edit>, DesignError> {
        let Some(listing) = self.program.listing() else {
            if !self.region.span.is_empty() {
                assembly::read_tables(self.program, &self.region)?;
            }
            return Ok(vec![self.replace_rows(assembly::format_tables(
                self.program,
                &self.region.name,
                &encoding.tables,
            ))]);
        };
        let (context, replaced) = (self.create_context(), self.find_replaced_lines(listing));
        let label = format!("{}_{}", self.region.kind, self.region.name);
        let is_foreign = |other: &&crate::basic::Label| self.contains(&other.span) && other.name != label;
        if let Some(foreign) = listing.labels.iter().find(is_foreign) {
            return Err(DesignError::ForeignRow(offset_to_line_column(self.program.text(), foreign.span.start).0));
        }
        if !encoding.data.is_empty() && (self.is_inline || !self.can_add_data(listing, &context)) {
            return Err(DesignError::DataConflict);
        }
        let statements = tokenize_encoding(encoding, &context, true);
        if self.is_inline {
            let text = listing.detokenize(&statements.join(&b':')).trim().to_owned();
            return self.verify_edits(listing, vec![Edit { span: self.region.span.clone(), text }], &statements);
        }
        // The optimiser packs the statements of a structured source.
        let lines = if listing.structure.is_some() { statements } else { pack_statements(statements, &context) };
        let mut edits = replaced.reserve_numbers(lines.len())?;
        let mut rows: Vec<String> = lines.iter().map(|line| listing.detokenize(line).trim().to_owned()).collect();
        let first_number = replaced.find_first_number();
        if !encoding.data.is_empty() && restores_to_line(&context) {
            let target = if replaced.is_numbered() { first_number.to_string() } else { format!("@{label}") };
            rows[0] = rows[0].replacen(FIRST_LINE_PLACEHOLDER, &target, 1);
            if !replaced.is_numbered() {
                rows.insert(0, format!("{target}:"));
            }
        }
        if replaced.is_numbered() {
            rows = (first_number..).zip(rows).map(|(number, row)| format!("{number} {row}")).collect();
        }
        edits.push(self.replace_rows(rows));
        self.verify_edits(listing, edits, &lines)
    }

    fn contains(&self, span: &Span) -> bool {
        self.region.span.contains(&span.start)
    }

    fn find_replaced_lines(&self, listing: &'a Listing) -> ReplacedLines<'a> {
        ReplacedLines::new(self.program.text(), listing, self.region.span.clone())
    }

    /// Returns the edit that replaces the region by `rows` between its two comments.
    fn replace_rows(&self, rows: Vec<String>) -> Edit {
        let DesignRegion { kind, name, parameters, span } = &self.region;
        let (text, prefix) = (self.program.text(), self.program.comment_prefix());
        let (before, replaced) = (&text[..span.start], &text[span.clone()]);
        let first_row = if self.program.structured().is_some() { &text[span.start..] } else { replaced };
        let indent = &first_row[..first_row.len() - first_row.trim_start_matches([' ', '\t']).len()];
        let header = format!("{prefix} {kind}: {name} {parameters}").trim_end().to_owned();
        // The author's comments inside the region are kept.
        let comments = replaced.lines().map(str::trim).filter(|row| {
            row.strip_prefix(prefix)
                .map(str::trim)
                .is_some_and(|comment| !comment.starts_with(&format!("{kind}: ")) && comment != format!("end {kind}"))
        });
        let rows = [vec![header], comments.map(str::to_owned).collect(), rows, vec![format!("{prefix} end {kind}")]];
        let mut new_text = String::from(if before.is_empty() || before.ends_with('\n') { "" } else { "\n" });
        new_text.extend(rows.iter().flatten().flat_map(|row| [indent, row, "\n"]));
        Edit { span: span.clone(), text: new_text }
    }

    fn find_free_variables(&self, listing: &Listing) -> Vec<char> {
        let mut used: Vec<&str> = Vec::new();
        match &listing.structure {
            Some(structure) => {
                used.extend(structure.words.iter().filter(|word| !self.contains(&word.span)).map(|word| &*word.key));
            }
            None => {
                for (_, _, statement) in listing.statements().filter(|(line, ..)| !self.contains(&line.span)) {
                    statement.walk(&mut |expr| used.extend(expr.variable_name().map(|name| &*name.text)));
                }
            }
        }
        let saved = listing.list_saved_variables();
        used.extend(saved.iter().map(String::as_str));
        let is_used =
            |letter: char| used.iter().any(|name| name.trim_end_matches(['$', '%', '(', ')']).chars().eq([letter]));
        VARIABLE_NAMES.chars().filter(|&letter| !is_used(letter)).collect()
    }

    /// The DATA pointer cannot be saved, so every other READ must be in a design that restores it.
    fn can_add_data(&self, listing: &Listing, context: &CodeContext) -> bool {
        let regions = if restores_to_line(context) { find_all_regions(self.program) } else { Vec::new() };
        listing.statements().all(|(line, _, statement)| {
            !matches!(statement.kind, StatementKind::Read(_) | StatementKind::Data(_))
                || self.contains(&line.span)
                || regions.iter().any(|region| region.span.contains(&line.span.start))
        })
    }

    /// The spelling of a source is detected from its whole text, so new rows could change how any string is read.
    /// Returns `edits`, with a directive that keeps the meaning of capitals if that would change.
    fn verify_edits(
        &self,
        before: &Listing,
        mut edits: Vec<Edit>,
        lines: &[Vec<u8>],
    ) -> Result<Vec<Edit>, DesignError> {
        let (text, model) = (self.program.text(), self.program.model());
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
        let mut after = before.reparse(&apply_edits(text, &edits));
        if let Some(directive) = before.format_capitals_directive(&after) {
            let offset = before.settings.span.as_ref().map_or(0, |line| (line.end + 1).min(text.len()));
            edits.insert(0, Edit { span: offset..offset, text: format!("{directive}\n") });
            edits.sort_by_key(|edit| edit.span.start);
            after = before.reparse(&apply_edits(text, &edits));
        }
        let list_errors = |listing: &Listing| -> Vec<String> {
            let errors = listing.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
            errors.map(|error| error.message.clone()).collect()
        };
        let old_errors = list_errors(before);
        if let Some(message) = list_errors(&after).into_iter().find(|message| !old_errors.contains(message)) {
            return Err(DesignError::InvalidCode(message));
        }
        let list_strings = |bytes: &[u8]| -> Vec<Vec<u8>> {
            let tokens = model.dialect().scan(bytes, 0..bytes.len());
            let strings = tokens.into_iter().filter(|token| token.kind == TokenKind::String);
            strings.map(|token| bytes[token.range].iter().copied().filter(|&byte| byte != b'"').collect()).collect()
        };
        let kept = before.statements().map(|(_, _, statement)| &statement.range);
        let kept =
            kept.filter(|range| !self.contains(&before.span(range))).map(|range| &before.program.bytes[range.clone()]);
        let mut actual: Vec<Vec<u8>> =
            after.lines.iter().flat_map(|line| list_strings(&after.program.bytes[line.body.clone()])).collect();
        actual.sort_unstable();
        // Renumbering may change the digits in `VAL "10"`.
        let is_kept = |string: Vec<u8>| string.iter().all(u8::is_ascii_digit) || actual.binary_search(&string).is_ok();
        match kept.chain(lines.iter().map(Vec::as_slice)).flat_map(list_strings).all(is_kept) {
            true => Ok(edits),
            false => Err(DesignError::InvalidCode("a string would be read as other characters".to_owned())),
        }
    }
}

/// Returns the start of the line at `caret`, or the end of the region that contains it.
fn find_insertion_offset(program: &Program, regions: &[DesignRegion], caret: usize) -> usize {
    let text = program.text();
    let Some(listing) = program.listing() else {
        return program.assembly().map_or(text.len(), |assembly| assembly.find_append_offset());
    };
    let find_row_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let statements = listing.structure.iter().flat_map(|structure| &structure.statements).map(|(span, _)| span);
    let code = statements.chain(listing.lines.iter().map(|line| &line.span)).filter(|span| !span.is_empty());
    let labels = listing.labels.iter().map(|label| &label.span);
    let starts = code.clone().chain(labels).chain(regions.iter().map(|region| &region.span)).map(|span| span.start);
    let mut offset = text.floor_char_boundary(caret).max(starts.min().unwrap_or(text.len()));
    if offset < text.len() {
        offset = find_row_start(offset);
    }
    while let Some(span) = code.clone().find(|span| span.start < offset && offset < span.end) {
        offset = find_row_start(span.start);
    }
    regions
        .iter()
        .find(|region| region.span.start < offset && offset < region.span.end)
        .map_or(offset, |region| region.span.end)
}
