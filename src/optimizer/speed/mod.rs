//! A static estimate of the cycles that a program spends, dominated by its main loop.

mod cycles;
mod frequency;

pub use cycles::CycleModel;
pub use frequency::estimate_frequencies;
