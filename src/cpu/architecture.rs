//! What a debugger needs to know about a CPU.

use super::{Instruction, InstructionSet, mos6510, z80};

/// Decodes the instruction at an address, given a function that reads memory.
type Disassembler = fn(u16, &dyn Fn(u16) -> u8) -> Instruction;

pub struct CpuArchitecture {
    pub instruction_set: InstructionSet,
    /// The name and the bit count of each displayed register. Names are in lower case.
    pub registers: &'static [(&'static str, u8)],
    /// The 16-bit registers that are not in `registers`, because their halves are.
    pub combined_registers: &'static [&'static str],
    /// The registers that every instruction changes, which a trace leaves out.
    pub untraced_registers: &'static [&'static str],
    pub flags_register: &'static str,
    /// One character for each bit of `flags_register`, the highest first.
    pub flag_names: &'static str,
    pub stack: CpuStack,
    pub disassemble: Disassembler,
    /// The assembler directive for bytes of data.
    pub data_directive: &'static str,
    /// What starts a comment in assembly source.
    pub comment_prefix: &'static str,
    /// The customary name of clock cycles, as a column heading.
    pub cycle_heading: &'static str,
    /// One line of the form `mnemonics|help` for each group of instructions that has help.
    pub instruction_reference: &'static str,
}

impl CpuArchitecture {
    /// Whether `name` is a 16-bit register. Every other register, half or flag is written as a byte.
    pub fn is_word_register(&self, name: &str) -> bool {
        self.registers.contains(&(name, 16)) || self.combined_registers.contains(&name)
    }
}

impl InstructionSet {
    pub fn architecture(self) -> &'static CpuArchitecture {
        match self {
            InstructionSet::Mos6502 => &mos6510::ARCHITECTURE,
            InstructionSet::Z80 => &z80::ARCHITECTURE,
        }
    }
}

/// The layout of a stack that grows downwards.
pub struct CpuStack {
    /// The address of the most recently pushed byte, minus the stack pointer.
    pub top_offset: u16,
    /// The address after the stack's memory, if the stack is confined to one page.
    pub end_address: Option<u16>,
    /// The address that a call pushes, minus the address of the call instruction.
    pub return_offset: u16,
}

impl CpuStack {
    /// The address of the most recently pushed byte.
    pub fn top_address(&self, stack_pointer: u16) -> u16 {
        stack_pointer + self.top_offset
    }
}
