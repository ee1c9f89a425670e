//! Shrinks a program: repairs its names, optimises it, and compares the result with the original on the emulator.

mod repair;
mod report;
mod script;

pub use repair::AmbiguousNameError;

use crate::basic::count::{self, ProgramSize};
use crate::basic::layout::AddressPolicy;
use crate::common::{Category, TaskProgress};
use crate::debug::{Comparator, Comparison, compare_with_unoptimized};
use crate::optimizer::{self, Candidate, OptimizedListing};
use crate::project::{BootOptions, Program};
use repair::{RepairedSource, repair_names};

/// The emulated seconds of the game in which versions that fit are timed.
const TIMING_SECONDS: u64 = 30;

#[derive(Debug, thiserror::Error)]
pub enum ShrinkError {
    #[error("only BASIC can be shrunk")]
    NotBasic,
    #[error("a program with {0} cannot be shrunk, because any statement can then change which one runs next")]
    Unanalyzable(&'static str),
    #[error("the optimised build is wrong: {0}")]
    WrongBuild(String),
    #[error(transparent)]
    AmbiguousName(#[from] AmbiguousNameError),
    #[error(transparent)]
    Comparison(#[from] crate::debug::DebugError),
}

#[derive(Clone, Debug)]
pub struct ShrinkResult {
    /// The listing, with the settings line and the author's comments.
    pub text: String,
    pub original_size: ProgramSize,
    pub size: ProgramSize,
    /// The old and the new key of each renamed variable.
    pub renamed_variables: Vec<(String, String)>,
    /// The keys of dead and inlined variables.
    pub removed_variables: Vec<String>,
    /// Why the result exceeds its category, which rewrites were blocked, and which cost speed.
    pub remarks: Vec<String>,
    /// `None` if the result is unverified or unchanged.
    pub comparison: Option<Comparison>,
    source: RepairedSource,
}

/// Returns the best version that passes the comparison with the original.
pub fn shrink_program(
    program: &Program,
    category: Option<Category>,
    boot_options: &BootOptions,
) -> Result<ShrinkResult, ShrinkError> {
    shrink_with_policy(program, category, boot_options, AddressPolicy::RequireProof, &TaskProgress::default())
}

/// Fails early if `progress` is cancelled.
pub fn shrink_with_policy(
    program: &Program,
    category: Option<Category>,
    boot_options: &BootOptions,
    policy: AddressPolicy,
    progress: &TaskProgress,
) -> Result<ShrinkResult, ShrinkError> {
    if program.structured().is_some() {
        return verify_build(program, category, boot_options, progress);
    }
    if let Some(keyword) = program.listing().and_then(|listing| listing.find_unanalyzable_keyword()) {
        return Err(ShrinkError::Unanalyzable(keyword));
    }
    let (source, repaired) = repair_names(program)?;
    let mut candidates = build_candidates(&source, category, policy)?;
    let unchanged = candidates.pop().expect("the unchanged program is always a candidate");
    let mut timer = Comparator::new(&source, boot_options, 1, TIMING_SECONDS).with_progress(progress);
    rank_by_measured_speed(&mut candidates, &source, &mut timer)?;
    let mut comparator = Comparator::for_verification(&source, boot_options, progress);
    let (mut best, mut failure) = ((unchanged, None), None);
    for candidate in candidates {
        let comparison = comparator.compare(&source.with_text(candidate.listing.text.clone()))?;
        let Some(difference) = &comparison.difference else {
            best = (candidate, Some(comparison));
            break;
        };
        failure.get_or_insert(format!("a shorter version was rejected, because {}", difference.message));
    }
    let mut result = ShrinkResult { comparison: best.1, ..create_result(&source, repaired, best.0)? };
    result.remarks.extend(failure);
    Ok(result)
}

/// A structured source has one build, so a difference from its unoptimised form is an error.
fn verify_build(
    program: &Program,
    category: Option<Category>,
    boot_options: &BootOptions,
    progress: &TaskProgress,
) -> Result<ShrinkResult, ShrinkError> {
    let [unoptimized, optimized] =
        [false, true].map(|optimizes| program.clone().with_category(category).with_optimizer(optimizes));
    let comparison = compare_with_unoptimized(&optimized, boot_options, progress)?;
    if let Some(difference) = comparison.difference {
        return Err(ShrinkError::WrongBuild(difference.message));
    }
    let (original, build) = unoptimized.structured().zip(optimized.structured()).ok_or(ShrinkError::NotBasic)?;
    Ok(ShrinkResult {
        text: build.compiled.text.clone(),
        original_size: original.compiled.size.clone(),
        size: build.compiled.size.clone(),
        renamed_variables: Vec::new(),
        removed_variables: Vec::new(),
        remarks: build.compiled.remarks.clone(),
        comparison: Some(comparison),
        source: RepairedSource { text: program.text().to_owned(), replaced_names: Vec::new() },
    })
}

/// Sorts the leading `candidates` that fit by their cost at the speed that `timer` measures.
fn rank_by_measured_speed(
    candidates: &mut [Candidate],
    source: &Program,
    timer: &mut Comparator,
) -> Result<(), ShrinkError> {
    let count =
        candidates.iter().take_while(|candidate| candidate.listing.size.fits && candidate.depends_on_speed()).count();
    if count > 1 {
        for candidate in &mut candidates[..count] {
            candidate.time_ratio = timer.compare(&source.with_text(candidate.listing.text.clone()))?.time_ratio;
        }
        candidates[..count].sort_by(|a, b| a.compute_cost(a.time_ratio).total_cmp(&b.compute_cost(b.time_ratio)));
    }
    Ok(())
}

/// Returns the best version without comparing it, which is fast enough to run on every edit.
pub fn shrink_unverified(program: &Program, category: Option<Category>) -> Result<ShrinkResult, ShrinkError> {
    let (source, repaired) = repair_names(program)?;
    create_result(&source, repaired, build_candidates(&source, category, AddressPolicy::RequireProof)?.swap_remove(0))
}

/// The category that an entry would have if it were shrunk first.
pub fn find_category_after_shrinking(program: &Program) -> Option<Category> {
    let fits = |category| shrink_unverified(program, Some(category)).is_ok_and(|result| result.size.fits);
    Some(crate::contest::find_smallest_category(program.listing()?, fits))
}

/// All versions from the best to the worst. The last is the unchanged program.
fn build_candidates(
    program: &Program,
    category: Option<Category>,
    policy: AddressPolicy,
) -> Result<Vec<Candidate>, ShrinkError> {
    Ok(optimizer::build_candidates(program.text(), program.listing().ok_or(ShrinkError::NotBasic)?, category, policy))
}

fn create_result(program: &Program, source: RepairedSource, candidate: Candidate) -> Result<ShrinkResult, ShrinkError> {
    let OptimizedListing { text, size, renamed_variables, removed_variables, remarks, .. } = candidate.listing;
    let original_size =
        count::measure_by_method(program.listing().ok_or(ShrinkError::NotBasic)?, size.category, size.method);
    Ok(ShrinkResult {
        text,
        original_size,
        size,
        renamed_variables,
        removed_variables,
        remarks,
        comparison: None,
        source,
    })
}
