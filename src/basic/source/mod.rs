//! Splits a source text into program lines. It accepts the layouts of other tools, printers and web pages.

mod context;
mod directives;
mod flattened;
mod include;
mod include_map;
mod labels;
mod markdown;
mod normalize;
mod reader;
mod rows;
mod semicolon;

pub(super) use directives::Directives;
pub use include::{IncludeError, IncludeReader, IncludedFile};
pub(super) use include_map::IncludeMap;
pub(crate) use normalize::{push_chars, translate_symbols, trim_span};

use super::tokenizer::CompactSpan;
use super::{ExternalLabels, Label};
use crate::basic::Dialect;
use crate::basic::structured::{self, SourceStructure};
use crate::common::{Diagnostic, Model, Settings, Span};
pub(super) use reader::SourceEntry;
use reader::SourceReader;

/// Neither machine's memory holds this many lines.
const MAX_ENTRY_COUNT: usize = 20_000;

/// A character of a line and its source span.
#[derive(Clone, Copy, Debug)]
pub struct SourceChar {
    pub value: char,
    pub origin: CompactSpan,
}

pub(super) struct SourceLine {
    pub number: u16,
    pub number_span: Option<Span>,
    pub span: Span,
    pub rows: Vec<Span>,
    pub break_widths: Vec<usize>,
    /// The line's range in `ParsedSource::chars`.
    pub chars: Span,
}

#[derive(Default)]
pub(super) struct ParsedSource {
    pub chars: Vec<SourceChar>,
    pub lines: Vec<SourceLine>,
    pub labels: Vec<Label>,
    pub external_uses: Vec<(String, Span)>,
    pub comments: Vec<Span>,
    pub directives: Directives,
    pub structure: Option<SourceStructure>,
    pub included_files: Vec<IncludedFile>,
    pub diagnostics: Vec<Diagnostic>,
}

/// With an `include_map`, the spans of the result refer to its expanded text.
pub(super) fn read_source(
    text: &str,
    model: Model,
    include: IncludeReader,
    include_map: Option<&IncludeMap>,
    external_labels: &ExternalLabels,
) -> ParsedSource {
    let mut source = ParsedSource::default();
    let dialect = model.dialect();
    let is_structured = Settings::parse(text).is_structured;
    let mut reader = SourceReader {
        model,
        dialect,
        include,
        source: &mut source,
        entries: Vec::new(),
        included_names: Vec::new(),
        included_items: Default::default(),
        is_structured,
    };
    reader.read(text);
    if let Some(map) = include_map {
        reader.expand_spans(map);
    }
    let entries = reader.entries;
    if entries.len() > MAX_ENTRY_COUNT {
        let message = format!("a listing may have at most {MAX_ENTRY_COUNT} lines and labels");
        return ParsedSource {
            diagnostics: vec![Diagnostic::error("too-big", 0..0, message)],
            ..ParsedSource::default()
        };
    }
    source.comments.sort_by_key(|comment| comment.start);
    if is_structured {
        structured::lower_entries(entries, model, external_labels, &mut source);
        return source;
    }
    let numbers = assign_line_numbers(&entries, dialect, &mut source);
    labels::define_labels(&entries, &numbers, &mut source);
    source.chars.reserve(text.len());
    let mut resolver = labels::LabelResolver::new(&source.labels, dialect.conventions());
    for (entry, number) in entries.into_iter().zip(numbers) {
        let SourceEntry::Line(line) = entry else { continue };
        let start = source.chars.len();
        let chars = translate_symbols(line.chars, dialect, &mut source.diagnostics);
        resolver.resolve(&chars, external_labels, &mut source);
        let number_span = line.number.map(|(_, span)| span);
        source.lines.push(SourceLine {
            number,
            number_span,
            span: line.span,
            rows: line.rows,
            break_widths: line.break_widths,
            chars: start..source.chars.len(),
        });
    }
    source
}

/// Returns the line number of each entry. A label gets the number of the next line.
fn assign_line_numbers(entries: &[SourceEntry], dialect: &dyn Dialect, source: &mut ParsedSource) -> Vec<u16> {
    let (first, step) = source.directives.numbering.unwrap_or(dialect.conventions().default_numbering);
    let limit = dialect.program_format().max_line_number;
    let mut numbers = Vec::with_capacity(entries.len());
    let mut next = first;
    for (index, entry) in entries.iter().enumerate() {
        let SourceEntry::Line(line) = entry else { continue };
        let (number, span) = line.number.clone().unwrap_or((next, line.span.clone()));
        if number > limit {
            source.diagnostics.push(Diagnostic::error(
                "line-number",
                span,
                format!("a line number may be at most {limit}"),
            ));
        }
        numbers.resize(index + 1, number.min(limit) as u16);
        next = number.saturating_add(step);
    }
    numbers.resize(entries.len(), next.min(limit) as u16);
    numbers
}
