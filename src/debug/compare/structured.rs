//! Verifies the optimised build of a structured source.

use super::{Comparator, Comparison};
use crate::common::TaskProgress;
use crate::debug::DebugError;
use crate::project::{BootOptions, Program};

/// Compares the structured `program` with its unoptimised build. The unreached statements are given by their rows.
pub fn compare_with_unoptimized(
    program: &Program,
    boot_options: &BootOptions,
    progress: &TaskProgress,
) -> Result<Comparison, DebugError> {
    let unoptimized = program.clone().with_optimizer(false);
    let mut comparison = Comparator::for_verification(&unoptimized, boot_options, progress).compare(program)?;
    for location in &mut comparison.unreached {
        *location = unoptimized.debug_info().to_source_location(*location);
    }
    Ok(comparison)
}
