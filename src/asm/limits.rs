//! The limits of a build for either CPU, and the messages for exceeding them.

use super::files::MAX_FILE_SIZE;

pub const MAX_PASS_COUNT: u32 = 40;

/// The budget for all passes. An expression or statement costs one step, and an object costs steps in proportion to its
/// size.
pub const MAX_STEP_COUNT: i64 = 40_000_000;

/// The limit for expressions, blocks and calls together. `STACK_SIZE` must be large enough for it.
pub const MAX_NESTING_DEPTH: u32 = 1200;

/// The limit for all segments together.
pub const MAX_OUTPUT_SIZE: usize = 4 << 20;

pub const MAX_PRINTED_LINE_COUNT: usize = 10_000;

pub fn describe_pass_limit(subject: &str) -> String {
    format!(
        "{subject} did not converge after {MAX_PASS_COUNT} passes: \
         its value changes the size of the code that determines it"
    )
}

pub fn describe_step_limit() -> String {
    format!(
        "the build exceeds the limit of {} million evaluation steps; check this loop or call",
        MAX_STEP_COUNT / 1_000_000
    )
}

pub fn describe_nesting_limit() -> String {
    format!(
        "calls, blocks and expressions exceed the nesting limit of {MAX_NESTING_DEPTH}; check for unbounded recursion"
    )
}

pub fn describe_output_limit() -> String {
    format!("the output exceeds the limit of {} MB; check for an unbounded loop", MAX_OUTPUT_SIZE >> 20)
}

pub fn describe_source_limit(size: usize) -> String {
    format!("the source is {size} bytes; the limit is {} MB", MAX_FILE_SIZE >> 20)
}

/// Returns the error for a relative branch by `offset`, unless that fits in a signed byte.
pub fn check_branch_offset(offset: i64) -> Option<String> {
    let excess = (offset - 127).max(-128 - offset);
    (excess > 0).then(|| {
        let bytes = if excess == 1 { "byte" } else { "bytes" };
        let direction = if offset > 0 { "forward" } else { "backward" };
        format!(
            "the branch is {excess} {bytes} too far: the distance is {} {direction}, and the limit is {}",
            offset.abs(),
            offset.abs() - excess
        )
    })
}
