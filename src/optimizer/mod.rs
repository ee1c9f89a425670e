//! Rewrites a listing to use fewer characters and lines, and to run faster.
//!
//! The analysis first proves what the program can observe of its own text, memory and stack, and each rewrite runs
//! only within those constraints. The listing is lifted to `ir`, `passes` rewrite it, and `packing` divides it into
//! lines. The result is a pure function of the listing; `shrink` checks it on the emulator.

mod algebra;
mod candidate;
mod code;
mod compile;
mod hints;
mod ir;
mod packing;
mod passes;
mod relocate;
mod remarks;
mod render;
mod speed;

pub use candidate::Candidate;
pub use compile::{CompiledListing, compile_listing};
pub use hints::{SizeHint, find_size_hints};

use crate::basic::Listing;
use crate::basic::analysis::{ControlFlowGraph, ProgramFacts};
use crate::basic::count::{self, ProgramSize};
use crate::basic::layout::{AddressPolicy, LayoutConstraints};
use crate::common::Category;
use candidate::CandidateBuilder;
use ir::SourceFacts;
use remarks::{describe_constraints, describe_merged_variables, explain_excess, find_blocking_error};

#[derive(Clone, Debug)]
pub struct OptimizedListing {
    /// A plain listing, with the settings line and the author's comments.
    pub text: String,
    pub size: ProgramSize,
    /// For each statement of `text`, the indices of the source statements that it implements, the principal one first.
    /// Indices follow [`Listing::statements`]. Empty for code that has no source, such as the assignment of a constant
    /// or the FOR and NEXT that only enclose a block. Unreachable and needless statements are in no list.
    pub statement_origins: Vec<Vec<usize>>,
    /// The old and the new key of each renamed variable.
    pub renamed_variables: Vec<(String, String)>,
    /// The old keys of dead and inlined variables.
    pub removed_variables: Vec<String>,
    /// The source statements that prevent the result from fitting its category.
    pub blocking_statements: Vec<usize>,
    /// Advice, blocked rewrites and rewrites that cost speed. A source line is always written as `line N`.
    pub remarks: Vec<String>,
}

/// Returns the best version of `listing`, which was parsed from `text`. Without a proof that a rewrite is safe, that is
/// `text` itself.
pub fn optimize_listing(
    text: &str,
    listing: &Listing,
    category: Option<Category>,
    policy: AddressPolicy,
) -> OptimizedListing {
    build_candidates(text, listing, category, policy).swap_remove(0).listing
}

/// Returns all versions from the best to the worst. The last is the unchanged program.
pub fn build_candidates(
    text: &str,
    listing: &Listing,
    category: Option<Category>,
    policy: AddressPolicy,
) -> Vec<Candidate> {
    rank_candidates(text, listing, category, policy, Objective::SizeAndSpeed)
}

/// What decides between versions that fit the lines of a category.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Objective {
    SizeAndSpeed,
    Speed,
}

fn rank_candidates(
    text: &str,
    listing: &Listing,
    category: Option<Category>,
    policy: AddressPolicy,
    objective: Objective,
) -> Vec<Candidate> {
    let graph = ControlFlowGraph::new(listing);
    let mut unchanged = OptimizedListing {
        text: text.to_owned(),
        size: count::measure_by_method(listing, category, count::select_method(listing)),
        statement_origins: (0..graph.nodes.len()).map(|node| vec![node]).collect(),
        renamed_variables: Vec::new(),
        removed_variables: Vec::new(),
        blocking_statements: Vec::new(),
        remarks: describe_merged_variables(&graph),
    };
    let facts = ProgramFacts::new(&graph);
    let candidates = match (find_blocking_error(&graph), LayoutConstraints::new(&graph, &facts, policy)) {
        (Some(reason), _) => Err(reason),
        (None, Err(dependency)) => {
            if LayoutConstraints::new(&graph, &facts, AddressPolicy::AssumeSafe).is_ok() {
                let advice = "if that cannot happen, pass --assume-safe-addresses to shrink it without the proof";
                unchanged.remarks.push(advice.to_owned());
            }
            Err(dependency.to_string())
        }
        (None, Ok(constraints)) => {
            unchanged.remarks.extend(describe_constraints(&graph, &constraints));
            let source = SourceFacts { graph: &graph, facts: &facts, constraints: &constraints };
            CandidateBuilder::new(&source, &unchanged).map(|mut builder| {
                let mut candidates = builder.build_candidates();
                if objective == Objective::Speed {
                    builder.prefer_fastest(&mut candidates);
                }
                candidates
            })
        }
    };
    let mut candidates = candidates.unwrap_or_else(|reason| {
        unchanged.remarks.insert(0, format!("the program is left as it is, because {reason}"));
        Vec::new()
    });
    explain_excess(&mut unchanged, &graph, &[]);
    candidates.push(Candidate::from_source(unchanged));
    candidates
}

/// Estimates the cycles that the ROM takes for one execution of each statement of `listing`, without any search for a
/// line. A statement that the optimiser omits has none.
pub fn estimate_statement_cycles(listing: &Listing) -> Vec<f64> {
    let graph = ControlFlowGraph::new(listing);
    let (facts, mut cycles) = (ProgramFacts::new(&graph), vec![0.0; graph.nodes.len()]);
    let builder = ir::TermBuilder::new(code::CostModel::new(listing, None));
    let Ok(constraints) = LayoutConstraints::new(&graph, &facts, AddressPolicy::AssumeSafe) else { return cycles };
    let Ok(program) =
        ir::lift_program(&SourceFacts { graph: &graph, facts: &facts, constraints: &constraints }, &builder)
    else {
        return cycles;
    };
    let model = speed::CycleModel::new(&builder, &program);
    for instruction in &program.instructions {
        if let Some(&node) = instruction.origins.first() {
            cycles[node] += model.estimate_operation(&instruction.operation);
        }
    }
    cycles
}
