//! Checks a structured source: its rows by the lints and the rules, and its build by the limits.

use super::rules;
use crate::basic::analysis::ControlFlowGraph;
use crate::basic::lints;
use crate::common::{Category, Diagnostic, FileSpan, MAIN_FILE, Severity};
use crate::project::{Program, StructuredBuild};

/// More marks than this do not help to choose what to change.
const MAX_MARKED_STATEMENT_COUNT: usize = 12;

pub(super) fn check_structured(
    program: &Program,
    build: &StructuredBuild,
    category: Option<Category>,
) -> Vec<Diagnostic> {
    let (text, listing) = (build.source.expanded_text(program.text()), build.source.expanded());
    let mut found = Vec::new();
    if !listing.has_errors() {
        let graph = ControlFlowGraph::new(listing);
        lints::run_lints(text, &graph, &mut found);
        found.extend(category.map_or_default(|category| rules::check_category_rules(&graph, category)));
    }
    let restate = |diagnostic: Diagnostic| {
        let mut message = build.source.translate_message(program.text(), &diagnostic.message);
        if diagnostic.rule == lints::UNSET_VARIABLE_RULE
            && let Some(structure) = &listing.structure
            && let Some(name) = structure.symbols.find_similar_name(&text[diagnostic.span.clone()])
        {
            message += &format!(": was `{name}` meant?");
        }
        build.source.resolve_diagnostic(Diagnostic { message, ..diagnostic })
    };
    let mut diagnostics: Vec<Diagnostic> =
        program.diagnostics().iter().cloned().chain(found.into_iter().map(restate)).collect();
    if let Some(category) = category.filter(|_| !listing.has_errors()) {
        diagnostics.extend(check_build_size(build, category));
    }
    diagnostics.sort_by_key(|diagnostic| (diagnostic.file, diagnostic.span.start));
    diagnostics
}

/// Reports a build that exceeds `category` at the settings line, and marks the statements that prevent a better packing.
fn check_build_size(build: &StructuredBuild, category: Category) -> Vec<Diagnostic> {
    let (compiled, settings) = (&build.compiled, &build.source.settings);
    let Some(violation) = rules::check_limits(&compiled.listing, category).pop() else { return Vec::new() };
    let settings_span = settings.span.clone().unwrap_or_default();
    if !compiled.is_optimized {
        let optimized = crate::common::Settings { is_unoptimized: false, ..settings.clone() };
        let message = format!("the unoptimised build does not fit {}", category.title());
        let hint = Diagnostic::new(Severity::Hint, violation.rule, settings_span, message);
        return vec![hint.with_fix("Use the optimised build", vec![optimized.to_edit("#")])];
    }
    let advice: String = compiled.remarks.iter().map(|remark| format!("; {remark}")).collect();
    let reason = advice.strip_prefix("; ").unwrap_or(&violation.message);
    let message = format!("the build does not fit {}: {reason}", category.title());
    let mark = |FileSpan { file, span }: FileSpan| {
        let message = "this statement keeps the build from filling its lines";
        Diagnostic { file, ..Diagnostic::new(Severity::Warning, "blocks-packing", span, message) }
    };
    let spans = compiled.blocking_statements.iter().filter_map(|&index| build.find_nearest_span(index).cloned());
    let mut spans: Vec<FileSpan> = spans.take(MAX_MARKED_STATEMENT_COUNT).collect();
    spans.dedup();
    let error = Diagnostic { file: MAIN_FILE, ..Diagnostic::error(violation.rule, settings_span, message) };
    [error].into_iter().chain(spans.into_iter().map(mark)).collect()
}
