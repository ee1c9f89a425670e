//! Formats a source with one statement per row and indented loops, or with one line per row. The tokenised program does
//! not change.

use super::{Line, Listing, Statement, StatementKind};
use crate::common::{Edit, Severity, Span, apply_edits};

/// Deeper nesting is not indented further.
const MAX_INDENT_DEPTH: usize = 8;
/// Limits how often a text is read again to verify edits.
const MAX_VERIFICATION_COUNT: usize = 64;

/// Returns each non-empty statement with the number of loops and IFs that enclose it.
pub fn compute_indent_depths(listing: &Listing) -> Vec<(&Line, &Statement, usize)> {
    let (mut depths, mut loop_count) = (Vec::new(), 0usize);
    for line in &listing.lines {
        let (mut condition_count, mut has_opened_loop) = (0, false);
        for statement in line.statements.iter().filter(|statement| statement.kind != StatementKind::Empty) {
            // A NEXT that depends on an IF only ends an iteration early, unless its FOR is on the same line.
            if let StatementKind::Next(variables) = &statement.kind
                && (condition_count == 0 || has_opened_loop)
            {
                loop_count = loop_count.saturating_sub(variables.len().max(1));
            }
            depths.push((line, statement, (loop_count + condition_count).min(MAX_INDENT_DEPTH)));
            has_opened_loop |= statement.keyword == "FOR";
            loop_count += usize::from(statement.keyword == "FOR");
            condition_count += usize::from(statement.keyword == "IF");
        }
    }
    depths
}

/// Edits that give each statement a row, ending the row before with a backslash.
/// The rows of a structured source are only indented.
pub fn spread_lines(text: &str, listing: &Listing) -> Vec<Edit> {
    if let Some(structure) = &listing.structure {
        return indent_rows(text, &structure.statements);
    }
    let width =
        listing.lines.iter().filter_map(|line| line.number_span.as_ref()).map(|span| span.len() + 1).max().unwrap_or(0);
    let ignores_spaces = listing.dialect().conventions().ignores_spaces;
    // Wrapped rows are recognised by their widths, which are about to change.
    let is_wrapped =
        |row_break: &Edit| !text[row_break.span.clone()].contains('\\') && !has_comment(listing, row_break);
    let mut edits = separate_lines(text, listing);
    edits.extend(
        listing.lines.iter().filter(|line| !line.rows.is_empty()).flat_map(remove_row_breaks).filter(is_wrapped),
    );
    let mut previous_start = None;
    for (line, statement, depth) in
        compute_indent_depths(listing).into_iter().filter(|(line, ..)| !line.rows.is_empty())
    {
        let start = listing.span(&statement.range).start;
        let indent = width + 2 * depth;
        // One escape may hold several statements, and an indented row among numbered ones would continue the one above.
        if previous_start.replace(start) == Some(start) || start == line.span.start && width > 0 {
            continue;
        }
        let row = &line.rows[line.rows.partition_point(|row| row.start <= start).max(1) - 1];
        let blank = text[..start].trim_end_matches([' ', '\t']).len()..start;
        let is_jump_after_then = statement.keyword.is_empty() && matches!(statement.kind, StatementKind::Goto(_));
        let is_continued = start == row.start
            && remove_row_breaks(line).any(|row_break| row_break.span.end == start && !is_wrapped(&row_break));
        if start == line.rows[0].start {
            let number_width = line.number_span.as_ref().map_or(0, |span| span.len());
            edits.push(Edit { span: blank, text: " ".repeat(indent.saturating_sub(number_width)) });
        } else if statement.is_valid && !is_jump_after_then && !is_continued {
            // The C64 stores the spaces before a statement, so they stay in front of the backslash.
            let is_layout = ignores_spaces && blank.start > row.start && !text[..blank.start].ends_with('\\');
            edits.push(Edit {
                span: if is_layout { blank } else { start..start },
                text: format!("\\\n{}", " ".repeat(indent.max(1))),
            });
        }
    }
    retain_safe_edits(text, listing, edits)
}

/// Indents each row that begins with one of `statements` by its depth.
fn indent_rows(text: &str, statements: &[(Span, usize)]) -> Vec<Edit> {
    let indent_row = |(span, depth): &(Span, usize)| {
        let before = text[..span.start].trim_end_matches([' ', '\t']);
        let edit = Edit { span: before.len()..span.start, text: "  ".repeat(*depth) };
        let begins_row = before.ends_with(['\n', '\r']) && !before.trim_end().ends_with('\\');
        (begins_row && !text[span.clone()].starts_with('#') && text[edit.span.clone()] != edit.text).then_some(edit)
    };
    statements.iter().filter_map(indent_row).collect()
}

/// Edits that put each line on one row. Comments from between its rows go above it.
pub fn pack_lines(text: &str, listing: &Listing) -> Vec<Edit> {
    if listing.structure.is_some() {
        return Vec::new();
    }
    let mut edits = separate_lines(text, listing);
    for line in listing.lines.iter().filter(|line| !line.rows.is_empty()) {
        let later = &listing.comments[listing.comments.partition_point(|comment| comment.start < line.span.start)..];
        let inside = later.iter().take_while(|comment| comment.start < line.span.end);
        let mut head: String = inside.map(|comment| format!("{}\n", &text[comment.clone()])).collect();
        if let Some(span) = &line.number_span {
            head += &text[span.clone()];
            head.push(' ');
        }
        edits.push(Edit { span: line.span.start..line.rows[0].start, text: head });
        edits.extend(remove_row_breaks(line));
    }
    edits.retain(|edit| edit.text != text[edit.span.clone()]);
    retain_safe_edits(text, listing, edits)
}

/// Returns an edit that removes each row break in `line`.
fn remove_row_breaks(line: &Line) -> impl Iterator<Item = Edit> {
    let breaks = line.rows.array_windows().zip(&line.break_widths[1..]);
    breaks.map(|([previous, row], &width)| Edit { span: previous.end..row.start, text: " ".repeat(width) })
}

fn has_comment(listing: &Listing, edit: &Edit) -> bool {
    let index = listing.comments.partition_point(|comment| comment.start < edit.span.start);
    listing.comments.get(index).is_some_and(|comment| comment.start < edit.span.end)
}

/// Edits that start a row for each numbered line that shares one with a title or another line.
fn separate_lines(text: &str, listing: &Listing) -> Vec<Edit> {
    let mut edits = Vec::new();
    for line in listing.lines.iter().filter(|line| !line.rows.is_empty() && line.number_span.is_some()) {
        let before = text[..line.span.start].trim_end_matches(|c: char| c.is_whitespace() && c != '\n' && c != '\r');
        if before.len() < line.span.start && !before.is_empty() && !before.ends_with(['\n', '\r', '\u{FEFF}']) {
            edits.push(Edit { span: before.len()..line.span.start, text: "\n".to_owned() });
        }
    }
    edits
}

/// Returns those of `edits` that are verified to keep the stored program and to add no error.
///
/// How a row is read depends on the other rows, so the edited text is read again. The edits of one line are kept or
/// dropped together, and a set of lines that fails is bisected.
fn retain_safe_edits(text: &str, listing: &Listing, mut edits: Vec<Edit>) -> Vec<Edit> {
    let count_errors = |listing: &Listing| {
        listing.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count()
    };
    let find_line_index = |edit: &Edit| listing.lines.partition_point(|line| line.span.end < edit.span.end);
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let groups: Vec<&[Edit]> = edits.chunk_by(|a, b| find_line_index(a) == find_line_index(b)).collect();
    let mut pending = vec![&groups[..]];
    let mut accepted: Vec<Edit> = Vec::new();
    for _ in 0..MAX_VERIFICATION_COUNT {
        let Some(batch) = pending.pop() else { break };
        let candidate = [&accepted[..], &batch.concat()].concat();
        let is_safe = candidate.array_windows().all(|[a, b]| a.span.end <= b.span.start) && {
            let edited = listing.reparse(&apply_edits(text, &candidate));
            edited.program == listing.program && count_errors(&edited) <= count_errors(listing)
        };
        if is_safe {
            accepted = candidate;
        } else if batch.len() > 1 {
            let (first, second) = batch.split_at(batch.len() / 2);
            pending.extend([second, first]);
        }
    }
    accepted
}
