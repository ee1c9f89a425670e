//! The debug information of a structured source, which maps through the optimiser to the statements of its build.

use rustc_hash::FxHashMap;

use super::{CodeLocation, DebugInfo, DebugSymbol, SymbolValue};
use crate::basic::interpreter::StatementLocation;
use crate::basic::{Listing, Statement};
use crate::common::{FileSpan, MAIN_FILE, Span};
use crate::optimizer::CompiledListing;
use crate::project::basic_code::iter_statements;

pub const REMOVED_CODE_MESSAGE: &str =
    "the optimiser has removed this code, or merged it with its IF; the unoptimised build has it";

/// The most statements that the optimiser merges with the IF before them.
const MAX_MERGED_BLOCK_LENGTH: usize = 16;

/// A structured source with its build. A *source statement* is one of the lowered listing, and has an empty span if the
/// author did not write it.
#[derive(Clone, Debug)]
pub struct StructuredBuild {
    pub source: Listing,
    pub compiled: CompiledListing,
    source_statements: Vec<SourceStatement>,
    built_statements: FxHashMap<StatementLocation, BuiltStatement>,
}

#[derive(Clone, Debug)]
struct SourceStatement {
    /// Its location in the lowered listing.
    lowered: StatementLocation,
    span: FileSpan,
    /// Its row, and its number among the statements that start in that row.
    row_location: StatementLocation,
    /// The first statement of each copy of it in the build.
    built: Vec<StatementLocation>,
}

#[derive(Clone, Copy, Debug)]
struct BuiltStatement {
    /// The source statement that it is shown as.
    source_index: usize,
    /// Whether it starts a statement that the author wrote.
    is_step: bool,
    /// Whether it implements no statement that the author wrote.
    is_generated: bool,
}

impl StructuredBuild {
    pub(in crate::project) fn new(text: &str, source: Listing, compiled: CompiledListing) -> StructuredBuild {
        let mut source_statements = list_source_statements(text, &source);
        let mut built_statements = FxHashMap::default();
        let mut previous_origins: &[usize] = &[];
        let mut pending_locations = Vec::new();
        let is_if: Vec<bool> =
            source.expanded().statements().map(|(_, _, statement)| statement.keyword == "IF").collect();
        for ((location, _), origins) in iter_statements(&compiled.listing).zip(&compiled.statement_origins) {
            // A statement that is merged with its IF runs whatever the condition, so nothing can stop on it alone.
            let starts_here = |&index: &usize| {
                let is_guard =
                    |&other: &usize| is_if[other] && (other + 1..=other + MAX_MERGED_BLOCK_LENGTH).contains(&index);
                !previous_origins.contains(&index) && (is_if[index] || !origins.iter().any(is_guard))
            };
            let is_written = |index: &&usize| !source_statements[**index].span.span.is_empty();
            let principal = origins.iter().find(is_written);
            let is_step = principal.is_some_and(starts_here);
            // Code without any source, such as the assignment of a constant, is shown as the statement after it.
            pending_locations.push(location);
            if let Some(&source_index) = principal.or(origins.first()) {
                for pending in pending_locations.drain(..) {
                    let is_generated = pending != location || principal.is_none();
                    built_statements.insert(
                        pending,
                        BuiltStatement { source_index, is_step: is_step && !is_generated, is_generated },
                    );
                }
            }
            for &index in origins.iter().filter(|index| starts_here(index)) {
                source_statements[index].built.push(location);
            }
            previous_origins = origins;
        }
        if let Some(source_index) = source_statements.len().checked_sub(1) {
            built_statements.extend(
                pending_locations
                    .into_iter()
                    .map(|location| (location, BuiltStatement { source_index, is_step: false, is_generated: true })),
            );
        }
        StructuredBuild { source, compiled, source_statements, built_statements }
    }

    /// A statement number past the end of its line stands for the line's last statement.
    fn find_entry(&self, location: StatementLocation) -> Option<&SourceStatement> {
        let statement_count = self.compiled.listing.find_line(location.line)?.statements.len();
        let location = StatementLocation::new(location.line, statement_count.min(location.statement.into()));
        Some(&self.source_statements[self.built_statements.get(&location)?.source_index])
    }

    /// Returns the statement of [`Listing::expanded`] that the built statement at `location` implements.
    pub fn find_source_statement(&self, location: StatementLocation) -> Option<&Statement> {
        let lowered = self.find_entry(location)?.lowered;
        self.source.expanded().find_statement(lowered.line, lowered.statement.into())
    }

    /// Whether the built statement at `location` implements no statement that the author wrote.
    pub fn is_generated(&self, location: StatementLocation) -> bool {
        self.built_statements.get(&location).is_some_and(|statement| statement.is_generated)
    }

    /// Lists the spans of the statements that the author wrote.
    pub fn list_statement_spans(&self) -> impl Iterator<Item = &FileSpan> {
        self.source_statements.iter().map(|statement| &statement.span).filter(|span| !span.span.is_empty())
    }

    /// Returns the span of the source statement with `index` or, if the author did not write that, of the one before.
    pub fn find_nearest_span(&self, index: usize) -> Option<&FileSpan> {
        self.source_statements
            .get(..=index)?
            .iter()
            .map(|statement| &statement.span)
            .rfind(|span| !span.span.is_empty())
    }

    /// Lists the spans of what the built statement with `index` implements, the principal one first.
    pub fn list_origin_spans(&self, index: usize) -> impl Iterator<Item = &FileSpan> {
        let origins = self.compiled.statement_origins.get(index).into_iter().flatten();
        origins.map(|&origin| &self.source_statements[origin].span).filter(|span| !span.span.is_empty())
    }

    /// Like [`StructuredBuild::list_origin_spans`], with each one's weight in the size of the built statement: the
    /// length of its text, or 0 for a CALL that the optimiser has inlined.
    pub fn list_weighted_origins(&self, index: usize) -> impl Iterator<Item = (&FileSpan, usize)> {
        let origins = self.compiled.statement_origins.get(index).into_iter().flatten();
        let written =
            origins.map(|&origin| &self.source_statements[origin]).filter(|origin| !origin.span.span.is_empty());
        written.enumerate().map(|(rank, SourceStatement { lowered, span, .. })| {
            let statement = self.source.expanded().find_statement(lowered.line, lowered.statement.into());
            let is_inlined =
                rank > 0 && statement.is_some_and(|statement| matches!(statement.keyword, "GOSUB" | "GO SUB"));
            (span, if is_inlined { 0 } else { span.span.len() })
        })
    }

    /// Returns the first code that the build has for the source statements from `index` on.
    fn find_next_code(&self, index: usize) -> &[StatementLocation] {
        let mut later = self.source_statements.iter().skip(index).map(|statement| &statement.built[..]);
        later.find(|built| !built.is_empty()).unwrap_or_default()
    }

    /// Returns the code of the statement with the row and the number in `row_location`, in the main file.
    pub fn find_row_statement(&self, row_location: StatementLocation) -> Option<&[StatementLocation]> {
        let is_match = |statement: &&SourceStatement| {
            statement.span.file == MAIN_FILE
                && !statement.span.span.is_empty()
                && statement.row_location == row_location
        };
        Some(&self.source_statements.iter().find(is_match)?.built)
    }

    /// Whether `span` has statements, and the optimiser has removed them all.
    pub fn is_removed(&self, span: &FileSpan) -> bool {
        let mut statements = self.list_statements_in(span).peekable();
        statements.peek().is_some() && statements.all(|statement| statement.built.is_empty())
    }

    fn list_statements_in<'a>(
        &'a self,
        FileSpan { file, span }: &'a FileSpan,
    ) -> impl Iterator<Item = &'a SourceStatement> {
        self.source_statements.iter().filter(move |statement| {
            statement.span.file == *file && !statement.span.span.is_empty() && span.contains(&statement.span.span.start)
        })
    }
}

fn list_source_statements(text: &str, source: &Listing) -> Vec<SourceStatement> {
    let expanded = source.expanded();
    let texts = std::iter::once(text).chain(source.included_files.iter().map(|included| &*included.text));
    let row_ends: Vec<Vec<usize>> =
        texts.map(|text| text.match_indices('\n').map(|(offset, _)| offset).collect()).collect();
    let (mut statements, mut written_count) = (Vec::<SourceStatement>::new(), 0);
    for (lowered, statement) in iter_statements(expanded) {
        let span = source.resolve_span(expanded.span(&statement.range));
        let row =
            u16::try_from(row_ends[span.file].partition_point(|&end| end < span.span.start) + 1).unwrap_or(u16::MAX);
        if statements.last().is_none_or(|last| last.span.file != span.file || last.row_location.line != row) {
            written_count = 0;
        }
        written_count += usize::from(!span.span.is_empty());
        let number = written_count.max(1);
        statements.push(SourceStatement {
            lowered,
            span,
            row_location: StatementLocation::new(row, number),
            built: Vec::new(),
        });
    }
    statements
}

fn to_code_locations(locations: &[StatementLocation]) -> Vec<CodeLocation> {
    locations.iter().copied().map(CodeLocation::Statement).collect()
}

impl DebugInfo for StructuredBuild {
    fn has_statements(&self) -> bool {
        true
    }

    fn list_code_locations(&self) -> Vec<CodeLocation> {
        let mut locations = self.compiled.listing.list_code_locations();
        locations.retain(|location| matches!(*location, CodeLocation::Statement(location) if self.is_step(location)));
        locations
    }

    fn find_source_spans(&self, location: CodeLocation) -> Vec<FileSpan> {
        let CodeLocation::Statement(location) = location else { return Vec::new() };
        Vec::from_iter(self.find_entry(location).map(|statement| statement.span.clone()))
    }

    fn find_mapped_span(&self, file: usize, predicate: &dyn Fn(&Span) -> bool) -> Option<FileSpan> {
        let statements = self.source.expanded().structure.iter().flat_map(|structure| &structure.statements);
        let mut spans = statements.map(|(span, _)| self.source.resolve_span(span.clone()));
        spans.find(|span| span.file == file && predicate(&span.span))
    }

    /// A row that has no code of its own, such as DO, SUB or a label, stands for the code after it.
    fn find_code_locations(&self, span: &FileSpan) -> Vec<CodeLocation> {
        let mut statements = self.list_statements_in(span).peekable();
        if statements.peek().is_some() {
            return statements
                .find(|statement| !statement.built.is_empty())
                .map_or_default(|found| to_code_locations(&found.built));
        }
        let (expanded, Some(start)) = (self.source.expanded(), self.source.expand_offset(span.file, span.span.start))
        else {
            return Vec::new();
        };
        let has_words = expanded
            .structure
            .iter()
            .flat_map(|structure| &structure.words)
            .any(|word| (start..start + span.span.len()).contains(&word.span.start));
        let is_later = |(_, _, statement): (_, _, &Statement)| {
            let span = expanded.span(&statement.range);
            span.start >= start && !span.is_empty()
        };
        match expanded.statements().position(is_later) {
            Some(index) if has_words => to_code_locations(self.find_next_code(index)),
            _ => Vec::new(),
        }
    }

    fn find_statement_at(&self, file: usize, offset: usize) -> Option<StatementLocation> {
        let contains_offset = |statement: &&SourceStatement| {
            let span = &statement.span.span;
            statement.span.file == file && !span.is_empty() && (span.start..=span.end).contains(&offset)
        };
        self.source_statements.iter().find(contains_offset)?.built.first().copied()
    }

    fn find_symbol(&self, name: &str) -> Option<DebugSymbol> {
        let DebugSymbol { value: SymbolValue::Statement(lowered), definition } = self.source.find_symbol(name)? else {
            return None;
        };
        let index = self.source_statements.partition_point(|statement| statement.lowered < lowered);
        Some(DebugSymbol { value: SymbolValue::Statement(*self.find_next_code(index).first()?), definition })
    }

    fn is_loaded(&self, address: u16) -> bool {
        self.compiled.listing.is_loaded(address)
    }

    fn is_step(&self, location: StatementLocation) -> bool {
        self.built_statements.get(&location).is_none_or(|statement| statement.is_step)
    }

    fn to_source_location(&self, location: StatementLocation) -> StatementLocation {
        self.find_entry(location).map_or(location, |statement| statement.row_location)
    }
}
