//! The BASIC 10 Liner Contest: counting, rules and the entry.

mod entry;
mod fixes;
mod profile;
mod rules;
mod structured;

pub(crate) use crate::basic::count;
pub use count::{LineSize, ProgramSize, UnsupportedMethodError, list_counting_methods, measure_listing};
pub use entry::build_publishing_kit;
pub(crate) use entry::find_smallest_category;
pub use entry::{EntryDraft, EntryError, EntryPictures, EntryRequest, RuleViolations, build_entry};
pub use fixes::apply_fixes;
pub use profile::{ContestProfile, ListFormat, PlatformRules};
pub use rules::check_machine_code_size;

use crate::basic::analysis::ControlFlowGraph;
use crate::basic::{Listing, lints};
use crate::common::{Category, Diagnostic};
use crate::project::Program;

/// Returns the syntax errors, the lints and the violations of `category`, in source order.
pub fn check_listing(text: &str, listing: &Listing, category: Option<Category>) -> Vec<Diagnostic> {
    let mut diagnostics = listing.diagnostics.clone();
    let graph = ControlFlowGraph::new(listing);
    lints::run_lints(text, &graph, &mut diagnostics);
    if let Some(category) = category {
        diagnostics.extend(rules::check_limits(listing, category));
        diagnostics.extend(rules::check_category_rules(&graph, category));
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
    diagnostics
}

/// Returns the diagnostics of a BASIC or assembly program.
pub fn check_program(program: &Program, category: Option<Category>) -> Vec<Diagnostic> {
    let mut diagnostics = check_program_without_size_hints(program, category);
    // BASIC can enter or change its linked code anywhere, so that gets no hints.
    diagnostics
        .extend(program.assembly().map_or_default(|assembly| program.model().spec().loader.find_size_hints(assembly)));
    diagnostics
}

pub fn check_program_without_size_hints(program: &Program, category: Option<Category>) -> Vec<Diagnostic> {
    let mut diagnostics = check_main_source(program, category);
    if let Some(unit) = program.iter_linked_units().next() {
        diagnostics.extend(program.diagnostics().iter().filter(|found| found.file >= unit.first_file).cloned());
        if let Some(category) = category.filter(|category| category.max_line_count().is_some()) {
            diagnostics.extend(check_machine_code_size(0, category));
        }
    }
    diagnostics
}

fn check_main_source(program: &Program, category: Option<Category>) -> Vec<Diagnostic> {
    match (program.listing(), program.assembly()) {
        _ if let Some(build) = program.structured() => structured::check_structured(program, build, category),
        (Some(listing), _) => {
            let diagnostics = check_listing(listing.expanded_text(program.text()), listing.expanded(), category);
            diagnostics.into_iter().map(|diagnostic| listing.resolve_diagnostic(diagnostic)).collect()
        }
        (_, Some(assembly)) => {
            let violation = match (!assembly.has_errors()).then(|| program.measure_code()) {
                Some(Ok(byte_count)) => category.and_then(|category| check_machine_code_size(byte_count, category)),
                Some(Err(error)) => Some(Diagnostic::error("pack", 0..0, error.to_string())),
                None => None,
            };
            [program.read_settings().diagnostics, assembly.diagnostics.clone(), violation.into_iter().collect()]
                .concat()
        }
        _ => Vec::new(),
    }
}
