//! Lints for probable mistakes in valid programs, and more specific messages and fixes for syntax errors.

mod control;
mod memory;
mod names;
mod variables;

pub(crate) use variables::find_unset_reads;

use crate::basic::analysis::ControlFlowGraph;
use crate::common::Diagnostic;

pub(crate) const UNSET_VARIABLE_RULE: &str = "unset-variable";

/// Appends to `diagnostics`, which must already contain the syntax errors.
pub(crate) fn run_lints(text: &str, graph: &ControlFlowGraph, diagnostics: &mut Vec<Diagnostic>) {
    if graph.listing.structure.is_some() {
        return run_structured_lints(graph, diagnostics);
    }
    names::refine_syntax_errors(text, graph, diagnostics);
    diagnostics.extend(control::check_missing_lines(graph));
    diagnostics.extend(memory::check_fixed_addresses(graph));
    diagnostics.extend(names::check_name_collisions(text, graph));
    diagnostics.extend(variables::check_one_for_l(graph));
    // An invalid statement may assign any variable or jump anywhere.
    if graph.nodes.iter().all(|node| node.statement.is_valid) {
        diagnostics.extend(run_flow_lints(graph));
    }
}

/// Lowering has already excluded the mistakes in names and line numbers. It leaves out a statement with an error.
fn run_structured_lints(graph: &ControlFlowGraph, diagnostics: &mut Vec<Diagnostic>) {
    if !graph.listing.has_errors() {
        diagnostics.extend(run_flow_lints(graph).into_iter().filter(|diagnostic| !diagnostic.span.is_empty()));
    }
}

fn run_flow_lints(graph: &ControlFlowGraph) -> Vec<Diagnostic> {
    let mut diagnostics = control::check_reachability(graph);
    diagnostics.extend(control::check_next_and_return(graph));
    diagnostics.extend(memory::check_data_count(graph));
    diagnostics.extend(variables::check_unset_variables(graph));
    diagnostics
}
