//! Size hints for one line, each as an edit of the source text.

mod names;
mod peephole;

use super::code::{CostModel, ParsedCode, remove_last_quote};
use crate::basic::analysis::{ControlFlowGraph, ProgramFacts};
use crate::basic::count;
use crate::basic::layout::{AddressPolicy, DependencyKind, LayoutConstraints, LayoutDependency, compute_static_size};
use crate::basic::names::{NameAllocator, create_rename_edit};
use crate::basic::{ByteRange, Line, Listing, StatementKind};
use crate::common::{Edit, Fix, Severity, apply_edits};
use names::{find_constants, find_renamings};
use peephole::{REWRITES, apply_rewrite};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SizeHint {
    /// The number of characters by which the line shrinks.
    pub saved_length: usize,
    pub fix: Fix,
}

/// Returns the hints for the line at `index`, by descending gain. Fails if the program can observe any edit.
pub fn find_size_hints(text: &str, listing: &Listing, index: usize) -> Result<Vec<SizeHint>, LayoutDependency> {
    let graph = ControlFlowGraph::new(listing);
    let Some(line) = listing.lines.get(index).filter(|line| !line.rows.is_empty()) else { return Ok(Vec::new()) };
    let constraints = LayoutConstraints::new(&graph, &ProgramFacts::new(&graph), AddressPolicy::RequireProof)?;
    if let Some(line_number) = constraints.variable_read_line {
        return Err(LayoutDependency { line_number, kind: DependencyKind::VariableRead });
    }
    let category = listing.settings.category;
    let cost_model = CostModel::new(listing, category.filter(|category| category.byte_limit().is_none()));
    let code = cost_model.parse(&listing.program.bytes[line.body.clone()]);
    let mut fixes: Vec<Fix> = REWRITES
        .into_iter()
        .map(|kind| create_statement_fix(listing, line, kind.0, &apply_rewrite(cost_model, code.clone(), kind)))
        .collect();
    fixes.extend(
        remove_last_quote(cost_model, &code)
            .map(|bytes| create_statement_fix(listing, line, "Remove the final quote", &cost_model.parse(&bytes))),
    );
    let occurs_in_line = |occurrences: &[ByteRange]| occurrences.iter().any(|range| line.body.contains(&range.start));
    let rename = |occurrences: &[ByteRange], name: &str| {
        occurrences
            .iter()
            .map(|range| create_rename_edit(text, listing, listing.span(range), name))
            .collect::<Vec<Edit>>()
    };
    for renaming in find_renamings(&graph, &mut NameAllocator::new(&graph))
        .into_iter()
        .filter(|candidate| occurs_in_line(&candidate.occurrences))
    {
        fixes.push(Fix {
            title: format!("Rename {} to {}", renaming.key, renaming.name),
            edits: rename(&renaming.occurrences, &renaming.name),
        });
    }
    for constant in find_constants(cost_model, &graph, &mut NameAllocator::new(&graph))
        .into_iter()
        .filter(|candidate| occurs_in_line(&candidate.occurrences))
    {
        let start = listing.span(&(constant.assignment_offset..constant.assignment_offset + 1)).start;
        let mut edits = rename(&constant.occurrences, &constant.name);
        edits.push(Edit { span: start..start, text: listing.detokenize(&constant.format_assignment(cost_model)) });
        fixes.push(Fix {
            title: format!("Keep {} in {}", &text[listing.span(&constant.occurrences[0])], constant.name),
            edits,
        });
    }
    if constraints.continue_line.is_none() {
        fixes.extend(find_moves(text, &graph, index));
    }
    let measure_lines = |listing: &Listing| {
        count::measure_by_method(listing, category, cost_model.method)
            .lines
            .into_iter()
            .map(|line| line.length)
            .collect::<Vec<_>>()
    };
    let count_errors = |listing: &Listing| {
        listing.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count()
    };
    let old_lengths = measure_lines(listing);
    let verify_fix = |fix: Fix| {
        let edited = listing.reparse(&apply_edits(text, &fix.edits));
        let new_lengths = measure_lines(&edited);
        let overflows_other_line = new_lengths
            .iter()
            .zip(&old_lengths)
            .any(|(new_lengths, old_lengths)| new_lengths > old_lengths && *new_lengths > cost_model.max_line_size);
        let saved_length = old_lengths[index].checked_sub(*new_lengths.get(index)?)?;
        let growth = compute_static_size(&ControlFlowGraph::new(&edited)).saturating_sub(compute_static_size(&graph));
        (saved_length > 0
            && !overflows_other_line
            && growth <= constraints.max_growth
            && new_lengths.len() == old_lengths.len()
            && count_errors(&edited) <= count_errors(listing))
        .then_some(SizeHint { saved_length, fix })
    };
    let mut hints: Vec<SizeHint> =
        fixes.into_iter().filter(|fix| !fix.edits.is_empty()).filter_map(verify_fix).collect();
    hints.sort_by_key(|verify_fix| std::cmp::Reverse(verify_fix.saved_length));
    Ok(hints)
}

/// Returns edits for the statements that differ in `new`, except those that refer to a label.
fn create_statement_fix(listing: &Listing, line: &Line, title: &str, new: &ParsedCode) -> Fix {
    let parts = |starts: Vec<usize>, end: usize| {
        starts.iter().zip(starts[1..].iter().chain([&end])).map(|(&start, &end)| start..end).collect::<Vec<ByteRange>>()
    };
    let old = parts(line.statements.iter().map(|statement| statement.range.start).collect(), line.body.end);
    let parts = old
        .into_iter()
        .zip(parts(new.statements.iter().map(|statement| statement.range.start).collect(), new.bytes.len()));
    let changed = parts.filter(|(old, range)| listing.program.bytes[old.clone()] != new.bytes[range.clone()]);
    let edits =
        changed.map(|(old, range)| Edit { span: listing.span(&old), text: listing.detokenize(&new.bytes[range]) });
    let names_label =
        |edit: &Edit| listing.labels.iter().flat_map(|label| &label.uses).any(|span| edit.span.contains(&span.start));
    Fix { title: title.to_owned(), edits: edits.filter(|edit| !names_label(edit)).collect() }
}

/// Finds moves of a line's first or last statement to an adjacent line that no jump or IF can observe, and moves of DEF
/// FN.
fn find_moves(text: &str, graph: &ControlFlowGraph, index: usize) -> Vec<Fix> {
    let (listing, lines) = (graph.listing, &graph.listing.lines);
    let statements = &lines[index].statements;
    let [first, .., last] = &statements[..] else { return Vec::new() };
    let span = |statement_index: usize| listing.span(&statements[statement_index].range);
    let is_jump_target = |line: usize| {
        let mut numbers = graph
            .line_references
            .iter()
            .map(|jump| jump.line_numbers.clone())
            .chain(listing.program.autostart.map(|number| Some(vec![number])));
        numbers.any(|numbers| {
            numbers.is_none_or(|numbers| numbers.iter().any(|&number| graph.find_target_line(number) == line))
        })
    };
    let has = |line: &Line, keyword: &str| line.statements.iter().any(|statement| statement.keyword == keyword);
    let is_closed = |line: &Line| {
        !has(line, "REM")
            && !line.rows.is_empty()
            && line.tokens.last().is_some_and(|last| !super::code::is_unterminated_string(&listing.program.bytes, last))
    };
    let remove_statement = |statement_index: usize| Edit {
        span: if statement_index == 0 {
            span(0).start..span(1).start
        } else {
            span(statement_index - 1).end..span(statement_index).end
        },
        text: String::new(),
    };
    let append_statement = |line: &Line, statement_index: usize| Edit {
        span: line.span.end..line.span.end,
        text: format!(":{}", &text[span(statement_index)]),
    };
    let (mut fixes, end) = (Vec::new(), statements.len() - 1);
    let mut add_fix = |title: String, edits: Vec<Edit>| fixes.push(Fix { title, edits });
    let restores = graph.line_references.iter().any(|jump| graph.nodes[jump.node].statement.keyword == "RESTORE");
    let is_movable = |statement: &crate::basic::Statement| statement.keyword == "DATA" && !restores;
    if last.kind == StatementKind::Rem && statements[end - 1].keyword != "IF" {
        add_fix("Remove the remark".to_owned(), vec![remove_statement(end)]);
    } else if let Some(next) = lines
        .get(index + 1)
        .filter(|next| !next.rows.is_empty() && is_closed(&lines[index]) && statements[end - 1].keyword != "IF")
        && (is_movable(last) || !has(&lines[index], "IF") && !is_jump_target(index + 1))
    {
        let start = next.rows[0].start;
        add_fix(
            format!("Move the last statement to line {}", next.number),
            vec![remove_statement(end), Edit { span: start..start, text: format!("{}:", &text[span(end)]) }],
        );
    }
    if let Some(before) =
        index.checked_sub(1).map(|before| &lines[before]).filter(|before| is_closed(before) && first.keyword != "IF")
        && (is_movable(first) || !has(before, "IF") && !is_jump_target(index))
    {
        add_fix(
            format!("Move the first statement to line {}", before.number),
            vec![remove_statement(0), append_statement(before, 0)],
        );
    }
    let shortest_line = lines
        .iter()
        .filter(|line| is_closed(line))
        .min_by_key(|line| line.body.len())
        .filter(|line| line.range != lines[index].range);
    // The first definition of a name is the one that is called, so a repeated definition must not move.
    let is_sole_definition = |statement: &crate::basic::Statement| {
        let StatementKind::DefFn { name, .. } = &statement.kind else { return false };
        let has_same_name = |node: &&crate::basic::analysis::FlowNode| matches!(&node.statement.kind, StatementKind::DefFn { name: other, .. } if other.text == name.text);
        statement.keyword == "DEF FN" && graph.nodes.iter().filter(has_same_name).count() == 1
    };
    for statement_index in (0..=end).filter(|&statement_index| {
        is_sole_definition(&statements[statement_index])
            && (statement_index == 0 || statements[statement_index - 1].keyword != "IF")
    }) {
        if let Some(line) = shortest_line {
            add_fix(
                format!("Move DEF FN to line {}", line.number),
                vec![remove_statement(statement_index), append_statement(line, statement_index)],
            );
        }
    }
    fixes
}
