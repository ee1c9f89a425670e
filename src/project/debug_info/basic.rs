//! The debug information of a BASIC listing.

use super::{CodeLocation, DebugInfo, DebugSymbol, SymbolValue};
use crate::basic::interpreter::StatementLocation;
use crate::basic::{Listing, StatementKind};
use crate::common::{FileSpan, Span};
use crate::project::basic_code::iter_statements;

impl DebugInfo for Listing {
    fn has_statements(&self) -> bool {
        true
    }

    fn list_code_locations(&self) -> Vec<CodeLocation> {
        use StatementKind::{Data, DefFn, Empty, Rem};
        iter_statements(self)
            .filter(|(_, statement)| !matches!(statement.kind, Empty | Rem | Data(_) | DefFn { .. }))
            .map(|(location, _)| CodeLocation::Statement(location))
            .collect()
    }

    /// A statement number past the end of its line maps to the line's last statement.
    fn find_source_spans(&self, location: CodeLocation) -> Vec<FileSpan> {
        if let CodeLocation::Statement(location) = location
            && let Some(line) = self.expanded().find_line(location.line)
            && let Some(index) = usize::from(location.statement).checked_sub(1)
            && let Some(statement) = line.statements.get(index).or(line.statements.last())
        {
            return vec![self.resolve_span(self.expanded().span(&statement.range))];
        }
        Vec::new()
    }

    fn find_mapped_span(&self, file: usize, predicate: &dyn Fn(&Span) -> bool) -> Option<FileSpan> {
        iter_statement_spans(self).map(|(_, span)| span).find(|span| span.file == file && predicate(&span.span))
    }

    fn find_code_locations(&self, FileSpan { file, span }: &FileSpan) -> Vec<CodeLocation> {
        for (location, statement) in iter_statement_spans(self) {
            if statement.file == *file && (statement.span == *span || span.contains(&statement.span.start)) {
                return vec![CodeLocation::Statement(location)];
            }
        }
        Vec::new()
    }

    fn find_statement_at(&self, file: usize, offset: usize) -> Option<StatementLocation> {
        let (line, statement_number) = self.expanded().locate_text(self.expand_offset(file, offset)?)?;
        Some(StatementLocation::new(line.number, statement_number))
    }

    /// `name` may be in any letter case, with or without its `@`.
    fn find_symbol(&self, name: &str) -> Option<DebugSymbol> {
        let name = name.trim_start_matches('@');
        let label = self.expanded().labels.iter().find(|label| label.name.eq_ignore_ascii_case(name))?;
        Some(DebugSymbol {
            value: SymbolValue::Statement(StatementLocation::new(label.number, 1)),
            definition: self.resolve_span(label.span.clone()),
        })
    }

    fn is_loaded(&self, address: u16) -> bool {
        self.address_to_offset(address).is_some()
    }
}

fn iter_statement_spans(listing: &Listing) -> impl Iterator<Item = (StatementLocation, FileSpan)> {
    let expanded = listing.expanded();
    iter_statements(expanded)
        .map(|(location, statement)| (location, listing.resolve_span(expanded.span(&statement.range))))
}
