//! Static analysis of BASIC programs.
//!
//! [`ControlFlowGraph`] and [`ConstantSets`] are cheap approximations for lints. An optimiser uses the sound analyses:
//!
//! - [`ProgramFacts`]: reachability, memory accesses, jump targets and stack depth, by abstract interpretation.
//! - [`StatementFacts`]: the ranges of all variables before each statement, and the loops that a NEXT repeats.
//! - [`VariableRanges`]: the range of an expression at any point of the program, and whether it can overflow.
//! - [`EvaluatedStrings`]: the variables that the Spectrum's VAL can name.

mod arithmetic;
mod constants;
mod control_flow;
mod evaluator;
mod facts;
mod range;
mod semantics;
mod solver;
mod state;
mod statement_facts;
mod strings;
mod transfer;
mod uses;
mod variables;

pub(crate) use arithmetic::{can_overflow, mirror_comparison, negate_comparison};
pub use constants::{ConstantSets, is_boolean};
pub use control_flow::{ControlFlowGraph, FactSet, FlowNode, LineReference, find_line_operands};
pub use facts::{AccessKind, MemoryAccess, ProgramFacts, StackDepth};
pub use range::ValueRange;
pub use semantics::{Logic, PrintAttribute, Semantics, UdgPointer};
pub use statement_facts::{LoopFacts, StatementFacts, assume_any_loop};
pub use strings::EvaluatedStrings;
pub use uses::{VariableOccurrence, collect_variable_uses};
pub use variables::VariableRanges;
