//! The Z80 and the 6510: execution and disassembly, generic over a bus.

mod architecture;
mod instruction;
pub mod mos6510;
pub mod z80;

pub use architecture::{CpuArchitecture, CpuStack};
pub use instruction::{CycleCount, FlowKind, Instruction, InstructionSet};
