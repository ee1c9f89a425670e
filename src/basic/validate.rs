//! Diagnostics that depend on the whole stored program.

use super::analysis::ControlFlowGraph;
use super::{Line, Listing, StatementKind};
use crate::common::{Diagnostic, Severity, Span};

/// Errors after which the stored bytes would not be what the text means.
const FATAL_RULES: [&str; 10] = [
    "code-moved",
    "directive",
    "foreign-character",
    "include",
    "label",
    "line-number",
    "other-basic",
    "settings",
    "too-big",
    "unknown-escape",
];

/// Errors that the interpreter raises only when it executes the statement.
const PARSER_RULES: [&str; 7] =
    ["foreign-keyword", "long-name", "needs-128k", "reserved-name", "syntax", "timex-keyword", "type-mismatch"];

/// Whether a listing's `diagnostic` prevents a build. A syntax error does not: the statement is stored as written.
pub fn is_fatal(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Error && FATAL_RULES.contains(&diagnostic.rule)
}

fn get_number_span(line: &Line) -> Span {
    line.number_span.clone().unwrap_or(line.span.clone())
}

impl Listing {
    pub(super) fn validate(&mut self) {
        self.check_line_order();
        self.check_stored_lengths();
        if self.structure.is_none() {
            self.downgrade_unreachable_errors();
        }
    }

    fn check_line_order(&mut self) {
        for [previous, line] in self.lines.array_windows() {
            let (previous, number) = (previous.number, line.number);
            if number > previous || number == 0 {
                continue;
            }
            let message = if number == previous {
                format!(
                    "there is already a line {number}: both are stored, where typing this one would replace the other"
                )
            } else {
                format!("line {number} is stored after line {previous}, so a jump cannot find it")
            };
            self.diagnostics.push(Diagnostic::warning("line-order", get_number_span(line), message));
        }
    }

    fn check_stored_lengths(&mut self) {
        let Some(limit) = self.dialect().program_format().max_line_size else { return };
        for line in self.lines.iter().filter(|line| line.range.len() > limit) {
            let (number, length) = (line.number, line.range.len());
            let subject = if self.structure.is_some() { "this statement".to_owned() } else { format!("line {number}") };
            let message = format!("{subject} is {length} bytes when tokenised; LOAD and LIST support at most {limit}");
            let excess = self.span(&(line.range.start + limit - 1..line.range.end));
            self.diagnostics.push(Diagnostic::warning("stored-line-too-long", excess, message));
        }
    }

    /// If no invalid statement can run, turns their errors into warnings and the statements into empty ones.
    fn downgrade_unreachable_errors(&mut self) {
        let Some(first_invalid) = self.statements().position(|(_, _, statement)| !statement.is_valid) else { return };
        // This avoids the flow analysis for most texts that are read in the wrong dialect.
        let may_be_skipped = self.statements().take(first_invalid).any(|(_, _, statement)| {
            matches!(statement.kind, StatementKind::Goto(_) | StatementKind::Return)
                || matches!(statement.keyword, "END" | "STOP" | "RUN" | "NEW")
        });
        if !may_be_skipped {
            return;
        }
        let graph = ControlFlowGraph::new(self);
        // READ and FN evaluate DATA and DEF FN wherever they are.
        let can_fail = graph.nodes.iter().zip(&graph.is_reachable).any(|(node, &is_reached)| {
            !node.statement.is_valid && (is_reached || matches!(node.statement.keyword, "DATA" | "DEF FN"))
        });
        if can_fail {
            return;
        }
        for statement in self.lines.iter_mut().flat_map(|line| &mut line.statements) {
            if !statement.is_valid {
                statement.keyword = "";
                statement.kind = StatementKind::Empty;
                statement.is_valid = true;
            }
        }
        for diagnostic in &mut self.diagnostics {
            if PARSER_RULES.contains(&diagnostic.rule) {
                diagnostic.severity = Severity::Warning;
                diagnostic.message += " (this statement is unreachable)";
            }
        }
    }
}
