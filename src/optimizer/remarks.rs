//! Explains which rewrites are blocked, which cost speed, and why a result exceeds its category.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::OptimizedListing;
use super::packing::{PatchKind, SlowRewrite};
use crate::basic::analysis::{ControlFlowGraph, EvaluatedStrings};
use crate::basic::layout::LayoutConstraints;
use crate::basic::{ByteRange, Line, Listing, StatementKind};
use crate::common::Severity;

/// A rewrite that adds less than this fraction to the run time is not named.
pub const MIN_REPORTED_SLOWDOWN: f64 = 0.01;
/// The maximum number of statements that one remark points at.
const MAX_BLOCKING_COUNT: usize = 8;

/// The first error in a statement that can run.
pub fn find_blocking_error(graph: &ControlFlowGraph) -> Option<String> {
    let listing = graph.listing;
    let dead_spans: Vec<_> = find_dead_errors(graph).iter().map(|range| listing.span(range)).collect();
    let error = listing.diagnostics.iter().find(|diagnostic| {
        diagnostic.severity == Severity::Error
            && !dead_spans.iter().any(|span| (span.start..=span.end).contains(&diagnostic.span.start))
    })?;
    let location =
        listing.locate_text(error.span.start).map_or(String::new(), |(line, _)| format!(" in line {}", line.number));
    Some(format!("it has an error{location}: {}", error.message))
}

/// The rewrites that `constraints` and VAL block, each with its reason.
pub fn describe_constraints(graph: &ControlFlowGraph, constraints: &LayoutConstraints) -> Vec<String> {
    let mut remarks = Vec::new();
    if let Some(line) = constraints.variable_read_line {
        remarks.push(format!("no variable is added or renamed, because line {line} reads variables by their address"));
    }
    if let Some(line) = constraints.continue_line {
        remarks.push(format!("no lines are joined, because the target of CONTINUE in line {line} is unknown"));
    }
    if let Some(line) = constraints.heap_access_line {
        remarks
            .push(format!("no string operation is added, because line {line} uses memory that strings can overwrite"));
    }
    if constraints.free_stack == Some(0) {
        remarks.push(
            "no loop or nested expression is added, because the stack's depth cannot be bounded below its limit"
                .to_owned(),
        );
    }
    let evaluated = EvaluatedStrings::new(graph.listing);
    let mut long_names =
        graph.uses.iter().filter(|variable_use| variable_use.key.trim_end_matches(['$', '(', ')']).len() > 1);
    if let Some((key, line)) =
        long_names.find_map(|variable_use| Some((&variable_use.key, evaluated.find_reference(&variable_use.key)?)))
    {
        remarks.push(format!("names such as `{key}` are kept, because VAL in line {line} can read them from a string"));
    }
    remarks
}

/// The invalid statements that can never run. The ROM finds DATA, DEF FN and NEXT by searching, so they always count.
fn find_dead_errors(graph: &ControlFlowGraph) -> Vec<ByteRange> {
    let mut dead = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        let statement = node.statement;
        if !statement.is_valid
            && !graph.is_reachable[index]
            && !matches!(statement.keyword, "DATA" | "DEF FN" | "NEXT" | "IF")
        {
            dead.push(statement.range.clone());
        }
    }
    dead
}

/// A remark for each variable that the source spells in several ways.
pub fn describe_merged_variables(graph: &ControlFlowGraph) -> Vec<String> {
    let mut spellings: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for variable_use in &graph.uses {
        let (known, spelling) =
            (spellings.entry(&variable_use.key).or_default(), format!("`{}`", variable_use.name.text));
        if !known.contains(&spelling) {
            known.push(spelling);
        }
    }
    spellings.retain(|_, names| names.len() > 1);
    let describe = |names: Vec<String>| {
        format!("the names {} are one variable, because the C64 reads only the first two letters", names.join(" and "))
    };
    spellings.into_values().map(describe).collect()
}

/// Names the rewrites that take at least [`MIN_REPORTED_SLOWDOWN`] of `source_cycles`, one remark for each kind.
pub fn describe_slow_rewrites(graph: &ControlFlowGraph, rewrites: &[SlowRewrite], source_cycles: f64) -> Vec<String> {
    let mut kinds: BTreeMap<PatchKind, (f64, BTreeSet<u16>)> = BTreeMap::new();
    for rewrite in rewrites.iter().filter(|rewrite| rewrite.cycles > source_cycles * MIN_REPORTED_SLOWDOWN / 8.0) {
        let (cycles, lines) = kinds.entry(rewrite.kind).or_default();
        *cycles += rewrite.cycles;
        lines.insert(graph.line_number(rewrite.origin));
    }
    let describe = |(kind, (cycles, lines)): (PatchKind, (f64, BTreeSet<u16>))| {
        let rewrite = match kind {
            PatchKind::Predication => "writing an IF as arithmetic",
            PatchKind::Guard => "writing an IF as a FOR loop",
            PatchKind::Loop => "writing a jump as a FOR loop",
            PatchKind::ComputedJump => "writing an IF as a computed jump",
            PatchKind::JoinedTest => "joining two conditions",
            PatchKind::Threading => "retargeting a jump",
            PatchKind::Motion => "moving an assignment",
        };
        let share = cycles / source_cycles;
        (share >= MIN_REPORTED_SLOWDOWN)
            .then(|| format!("{rewrite} costs about {:.0}% of the speed, in {}", 100.0 * share, format_lines(lines)))
    };
    kinds.into_iter().filter_map(describe).collect()
}

/// Names the first line of each run of `unreachable` statements that do more than jump or stop.
pub fn describe_unreachable_code(graph: &ControlFlowGraph, unreachable: &[usize]) -> Option<String> {
    let has_effect = |node: &usize| {
        let statement = graph.nodes[*node].statement;
        !matches!(
            statement.kind,
            StatementKind::Empty | StatementKind::Rem | StatementKind::Goto(_) | StatementKind::Return
        ) && !matches!(statement.keyword, "STOP" | "END")
    };
    let starts = unreachable.chunk_by(|a, b| a + 1 == *b).filter_map(|run| run.iter().copied().find(has_effect));
    let lines: BTreeSet<u16> = starts.take(MAX_BLOCKING_COUNT).map(|node| graph.line_number(node)).collect();
    (!lines.is_empty()).then(|| format!("code that no run reaches is removed, beginning in {}", format_lines(lines)))
}

fn format_lines(numbers: BTreeSet<u16>) -> String {
    numbers.into_iter().map(|number| format!("line {number}")).collect::<Vec<_>>().join(", ")
}

/// The indices of the statements of `listing` in `lines`, by descending size.
fn list_largest_statements(listing: &Listing, lines: impl Fn(&Line) -> bool) -> Vec<usize> {
    let statements = listing.statements().enumerate().filter(|(_, (line, ..))| lines(line));
    let mut sizes: Vec<_> =
        statements.map(|(index, (.., statement))| (Reverse(statement.range.len()), index)).collect();
    sizes.sort();
    sizes.into_iter().map(|(_, index)| index).collect()
}

/// If `result` exceeds its category, adds the source statements that are in the way and what to try. `line_breaks` has
/// the statements that force a line break, each with the room that it leaves unused.
pub fn explain_excess(result: &mut OptimizedListing, graph: &ControlFlowGraph, line_breaks: &[(usize, usize)]) {
    let size = &result.size;
    let (Some(category), false) = (size.category, size.fits) else { return };
    let listing = Listing::new(&result.text, graph.listing.model);
    let find_sources = |statements: Vec<usize>, count: usize| -> Vec<usize> {
        statements
            .into_iter()
            .filter_map(|index| result.statement_origins.get(index)?.first().copied())
            .take(count)
            .collect()
    };
    let largest = || find_sources(list_largest_statements(&listing, |_| true), MAX_BLOCKING_COUNT / 2);
    let mut problems: Vec<(Vec<usize>, String, &str)> = Vec::new();
    for long_line in size.lines.iter().filter(|line| line.excess.is_some()).take(MAX_BLOCKING_COUNT) {
        let sources = find_sources(list_largest_statements(&listing, |line| line.number == long_line.number), 1);
        problems.push((
            sources,
            format!("a line of {} characters is left", long_line.length),
            "split or shorten the statement",
        ));
    }
    if let Some((max_count, max_length)) =
        category.max_line_count().zip(size.max_line_length).filter(|(max_count, _)| size.lines.len() > *max_count)
    {
        let (used, capacity) = (size.count_characters(), max_count * max_length);
        let problem = format!(
            "{} lines are left, and {max_count} are allowed; they hold {used} characters, of {capacity} at most",
            size.lines.len()
        );
        let mut breaks = line_breaks.to_vec();
        breaks.sort_by_key(|&(_, unused)| Reverse(unused));
        breaks.truncate((size.lines.len() - max_count + 2).min(MAX_BLOCKING_COUNT));
        problems.push(match used > capacity || breaks.is_empty() {
            true => (largest(), problem, "remove or shorten statements, the longest of which are"),
            false => (
                breaks.into_iter().map(|(origin, _)| origin).collect(),
                problem,
                "a jump or an IF cuts a line short, so merge blocks, keep only assignments in one, or remove the jump",
            ),
        });
    }
    if let Some(excess) = category.byte_limit().and_then(|limit| size.byte_count.checked_sub(limit)) {
        problems.push((
            largest(),
            format!("it still exceeds the byte limit by {excess}"),
            "remove or shorten statements, the longest of which are",
        ));
    }
    if let Some(jump) = graph.line_references.iter().find(|jump| jump.transfers_control && jump.line_numbers.is_none())
    {
        problems.push((
            vec![jump.node],
            "the lines that a computed number can reach cannot be joined".to_owned(),
            "use IF and a constant number",
        ));
    }
    for (sources, problem, advice) in problems {
        let lines = format_lines(sources.iter().map(|&node| graph.line_number(node)).collect());
        result.remarks.push(if sources.is_empty() { problem } else { format!("{problem}: {advice} in {lines}") });
        result.blocking_statements.extend(sources);
    }
    result.blocking_statements.sort_unstable();
    result.blocking_statements.dedup();
}
