//! Lints about the values of variables.

use rustc_hash::FxHashMap;

use crate::basic::analysis::{ControlFlowGraph, FactSet, VariableOccurrence, is_boolean};
use crate::basic::{Expr, ExprKind, Operator, StatementKind, VariableAccess};
use crate::common::{Diagnostic, Edit};

/// For each variable, returns the first read that no assignment can precede, and whether the variable is assigned
/// anywhere.
pub fn find_unset_reads<'a>(graph: &'a ControlFlowGraph) -> Vec<(&'a VariableOccurrence<'a>, bool)> {
    let mut uses_by_key: FxHashMap<&str, Vec<&VariableOccurrence>> = FxHashMap::default();
    for variable_use in graph
        .uses
        .iter()
        .filter(|variable_use| !graph.listing.dialect().semantics().is_system_variable(&variable_use.key))
    {
        uses_by_key.entry(&variable_use.key).or_default().push(variable_use);
    }
    let variables: Vec<Vec<&VariableOccurrence>> = uses_by_key.into_values().collect();
    variables.chunks(FactSet::BITS as usize).flat_map(|variables| find_unset_reads_among(graph, variables)).collect()
}

/// [`find_unset_reads`] for at most `FactSet::BITS` variables, each given by its uses.
fn find_unset_reads_among<'a>(
    graph: &ControlFlowGraph,
    variables: &[Vec<&'a VariableOccurrence<'a>>],
) -> Vec<(&'a VariableOccurrence<'a>, bool)> {
    let iterate_variables = || variables.iter().enumerate().map(|(index, uses)| (uses, (1 as FactSet) << index));
    let collect_facts = |predicate: &dyn Fn(&VariableOccurrence, FactSet) -> bool| {
        let mut facts: Vec<FactSet> = vec![0; graph.nodes.len()];
        for (uses, fact) in iterate_variables() {
            for variable_use in uses.iter().filter(|variable_use| predicate(variable_use, fact)) {
                facts[variable_use.node] |= fact;
            }
        }
        facts
    };
    let kind = |variable_use: &VariableOccurrence| &graph.nodes[variable_use.node].statement.kind;
    let is_deferred = |variable_use: &VariableOccurrence| {
        matches!(kind(variable_use), StatementKind::DefFn { .. } | StatementKind::Data(_))
    };
    let requires_assignment = !graph.listing.dialect().semantics().has_implicit_zero();
    let writes = collect_facts(&|variable_use, _| variable_use.access == VariableAccess::Write);
    let needs_value = |variable_use: &VariableOccurrence, fact: FactSet| {
        // `INPUT a,b(a)` assigns a before reading it. Where variables start at 0, `a=a+1` is intentional.
        let reads_first = requires_assignment && matches!(kind(variable_use), StatementKind::Let { .. });
        variable_use.access == VariableAccess::Read
            && !is_deferred(variable_use)
            && (writes[variable_use.node] & fact == 0 || reads_first)
    };
    let assigned = if requires_assignment {
        // A write counts only if the program can reach and complete it without an earlier failing read.
        let failing_reads = collect_facts(&needs_value);
        let safe = graph.propagate_facts(FactSet::MAX, |node, facts| facts & !failing_reads[node]);
        graph.propagate_facts(0, |node, facts| facts | writes[node] & safe[node] & !failing_reads[node])
    } else {
        graph.propagate_facts(0, |node, facts| facts | writes[node])
    };
    let first_unset = |(uses, fact): (&Vec<&'a VariableOccurrence>, FactSet)| {
        let is_written = uses.iter().any(|variable_use| variable_use.access == VariableAccess::Write);
        let is_unset = |variable_use: &VariableOccurrence| match is_deferred(variable_use) {
            true => !is_written,
            false => {
                needs_value(variable_use, fact)
                    && graph.is_reachable[variable_use.node]
                    && assigned[variable_use.node] & fact == 0
            }
        };
        uses.iter().find(|variable_use| is_unset(variable_use)).map(|&variable_use| (variable_use, is_written))
    };
    iterate_variables().filter_map(first_unset).collect()
}

pub fn check_unset_variables(graph: &ControlFlowGraph) -> Vec<Diagnostic> {
    let (listing, saved) = (graph.listing, graph.listing.list_saved_variables());
    let loads = graph.nodes.iter().any(|node| matches!(node.statement.keyword, "MERGE" | "LOAD"));
    let outcome = match listing.dialect().semantics().unset_variable_error {
        Some(error) => format!("the program stops here with \"{error}\""),
        None => "it is still 0 or empty here".to_owned(),
    };
    let warn = |(variable_use, is_set_later): (&VariableOccurrence, bool)| {
        let cause = if is_set_later { "can set" } else { "sets" };
        let when = if is_set_later { " before this reads it" } else { "" };
        Diagnostic::warning(
            super::UNSET_VARIABLE_RULE,
            listing.span(&variable_use.name.range),
            format!("nothing {cause} `{}`{when}, so {outcome}", variable_use.name.text),
        )
    };
    find_unset_reads(graph)
        .into_iter()
        .filter(|(variable_use, is_set)| saved.iter().all(|key| *key != variable_use.key) && (*is_set || !loads))
        .map(warn)
        .collect()
}

/// Reports `1*x` in a program that has a variable `l`, as a probable typing error.
pub fn check_one_for_l(graph: &ControlFlowGraph) -> Vec<Diagnostic> {
    let (listing, mut diagnostics) = (graph.listing, Vec::new());
    if !graph.uses.iter().any(|variable_use| variable_use.key == "l" && variable_use.access == VariableAccess::Write) {
        return diagnostics;
    }
    let is_one = |expr: &Expr| expr.kind == ExprKind::Number(1.0);
    for node in &graph.nodes {
        node.statement.walk(&mut |expr| {
            let (one, other) = match &expr.kind {
                ExprKind::Binary(Operator::Multiply, left, right) if is_one(left) => (left, right),
                ExprKind::Binary(Operator::Multiply | Operator::Divide, left, right) if is_one(right) => (right, left),
                _ => return,
            };
            // `1*(a>b)` and `a*1+b*2` are intentional.
            let is_parallel_term = |term: &Expr| match &term.kind {
                ExprKind::Binary(Operator::Multiply, left, right) => {
                    matches!(
                        (if one.range.start == expr.range.start { left } else { right }).kind,
                        ExprKind::Number(2.0..)
                    )
                }
                _ => false,
            };
            if !is_boolean(other, listing.dialect()) && !node.statement.any(&is_parallel_term) {
                let span = listing.span(&one.range);
                let text = listing.detokenize(&listing.dialect().program_format().encode_name("l"));
                let message = "multiplying or dividing by 1 does nothing: was the variable `l` meant?";
                diagnostics.push(
                    Diagnostic::warning("one-for-l", span.clone(), message)
                        .with_fix("Change 1 to l", vec![Edit { span, text }]),
                );
            }
        });
    }
    diagnostics
}
