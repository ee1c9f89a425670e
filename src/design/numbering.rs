//! Finds line numbers for a design in a plain listing, and keeps the program's jumps valid.

use std::ops::Range;

use super::DesignError;
use crate::basic::analysis::ControlFlowGraph;
use crate::basic::{Listing, refactor};
use crate::common::{Edit, Span, offset_to_line_column};

/// The lines of a listing that the text in `span` holds, which a design replaces.
pub(super) struct ReplacedLines<'a> {
    text: &'a str,
    listing: &'a Listing,
    span: Span,
    indices: Range<usize>,
}

impl<'a> ReplacedLines<'a> {
    pub fn new(text: &'a str, listing: &'a Listing, span: Span) -> ReplacedLines<'a> {
        let find_index = |offset: usize| listing.lines.partition_point(|line| line.span.start < offset);
        ReplacedLines { text, listing, indices: find_index(span.start)..find_index(span.end), span }
    }

    pub fn is_numbered(&self) -> bool {
        self.listing.structure.is_none() && self.listing.lines.first().is_none_or(|line| line.number_span.is_some())
    }

    /// A replacement keeps its first number, since the program may jump to it.
    pub fn find_first_number(&self) -> usize {
        let (lines, indices) = (&self.listing.lines, &self.indices);
        match indices.start.checked_sub(1) {
            _ if !indices.is_empty() => lines[indices.start].number.into(),
            Some(previous) => usize::from(lines[previous].number) + 1,
            None => usize::from(lines.first().is_none_or(|line| line.number > 0)),
        }
    }

    /// Returns the edits outside the span that make room for `line_count` lines.
    pub fn reserve_numbers(&self, line_count: usize) -> Result<Vec<Edit>, DesignError> {
        let (mut edits, redirections) = (self.shift_later_lines(line_count)?, self.redirect_jumps());
        edits.retain(|edit| redirections.iter().all(|redirection| redirection.span != edit.span));
        Ok([edits, redirections].concat())
    }

    /// A new design below a line that never falls through would be unreachable, so the jumps to the next line go to it.
    fn redirect_jumps(&self) -> Vec<Edit> {
        let (lines, index) = (&self.listing.lines, self.indices.start);
        let is_cut_off = index.checked_sub(1).is_some_and(|previous| {
            let keywords = lines[previous].statements.iter().map(|statement| statement.keyword);
            let mut unconditional = keywords.take_while(|&keyword| keyword != "IF");
            unconditional.any(|keyword| matches!(keyword, "GO TO" | "GOTO" | "RETURN" | "STOP" | "END" | "RUN"))
        });
        let Some(next) = lines.get(index).filter(|_| is_cut_off && self.is_numbered() && self.span.is_empty()) else {
            return Vec::new();
        };
        let graph = ControlFlowGraph::new(self.listing);
        let jumps = graph.line_references.iter().filter(|reference| reference.transfers_control);
        let spans = jumps.map(|jump| self.listing.span(&jump.target.range));
        let redirect = |span| Edit { span, text: self.find_first_number().to_string() };
        spans.filter(|span| self.text[span.clone()].parse() == Ok(next.number)).map(redirect).collect()
    }

    fn shift_later_lines(&self, line_count: usize) -> Result<Vec<Edit>, DesignError> {
        self.check_jumps(line_count)?;
        if !self.is_numbered() {
            return Ok(Vec::new());
        }
        let mut numbers: Vec<usize> = self.listing.lines.iter().map(|line| line.number.into()).collect();
        let mut next_number = self.find_first_number() + line_count;
        let mut has_shifted = false;
        for number in numbers[self.indices.end..].iter_mut() {
            if *number >= next_number {
                break;
            }
            *number = next_number;
            next_number += 1;
            has_shifted = true;
        }
        if next_number > usize::from(self.listing.dialect().grammar().max_line_number) + 1 {
            return Err(DesignError::LineNumberOverflow(line_count));
        }
        if !has_shifted {
            return Ok(Vec::new());
        }
        let end_number = numbers.last().map_or(next_number, |last| last + 1);
        let compute_number = |index: usize| numbers.get(index).copied().unwrap_or(end_number);
        let mut edits = refactor::assign_line_numbers(self.text, self.listing, compute_number)
            .map_err(|cause| DesignError::NoLineNumbers { line_count, cause })?;
        edits.retain(|edit| !self.span.contains(&edit.span.start) && self.text[edit.span.clone()] != edit.text);
        Ok(edits)
    }

    fn check_jumps(&self, line_count: usize) -> Result<(), DesignError> {
        if self.listing.structure.is_some() {
            return Ok(());
        }
        let graph = ControlFlowGraph::new(self.listing);
        let first_number = self.find_first_number();
        for reference in &graph.line_references {
            let span = self.listing.span(&reference.target.range);
            if self.span.contains(&span.start) {
                continue;
            }
            let mut label_uses = self.listing.labels.iter().flat_map(|label| &label.uses);
            let uses_label = label_uses.any(|used| span.contains(&used.start));
            let Some(&[number]) = reference.line_numbers.as_deref() else { continue };
            let index = graph.find_target_line(number);
            let is_shifted = index >= self.indices.end && line_count != self.indices.len();
            if !self.is_numbered() && !uses_label && is_shifted {
                return Err(DesignError::ImplicitNumbering);
            }
            // A jump to a missing line continues at the next one, which may now belong to the design.
            let is_captured = self.is_numbered()
                && !graph.has_line(number)
                && (first_number + 1..first_number + line_count).contains(&number.into());
            if is_captured || index > self.indices.start && index < self.indices.end {
                return Err(DesignError::JumpIntoRegion(offset_to_line_column(self.text, span.start).0));
            }
        }
        Ok(())
    }
}
