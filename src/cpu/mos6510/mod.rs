//! The 6510. Each cycle is one access to the [`Mos6510Bus`], which counts the cycles and implements the port at $00 and
//! $01.

mod arithmetic;
mod disassemble;
mod execute;
pub mod opcodes;
#[cfg(test)]
mod tests;

pub use disassemble::disassemble;

use serde::{Deserialize, Serialize};

use super::{CpuArchitecture, CpuStack};

pub static ARCHITECTURE: CpuArchitecture = CpuArchitecture {
    instruction_set: super::InstructionSet::Mos6502,
    registers: &[("pc", 16), ("sp", 8), ("a", 8), ("x", 8), ("y", 8), ("p", 8)],
    combined_registers: &[],
    untraced_registers: &["pc"],
    data_directive: ".byte",
    comment_prefix: "//",
    cycle_heading: "Cycles",
    flags_register: "p",
    flag_names: "NV-BDIZC",
    // S indexes the next free byte of page 1, and JSR pushes the address of its own last byte.
    stack: CpuStack { top_offset: 0x101, end_address: Some(0x200), return_offset: 2 },
    disassemble: |address, peek| disassemble(address, peek),
    instruction_reference: include_str!("../../../assets/reference/opcodes.txt"),
};

pub const NMI_VECTOR: u16 = 0xFFFA;
pub const RESET_VECTOR: u16 = 0xFFFC;
pub const IRQ_VECTOR: u16 = 0xFFFE;

/// The name and mask of each status flag. Bits 4 and 5 exist only in a copy of P on the stack.
pub const FLAGS: [(&str, u8); 6] = [("c", 0x01), ("z", 0x02), ("i", 0x04), ("d", 0x08), ("v", 0x40), ("n", 0x80)];

/// The CPU's memory and interrupt lines. The read and write variants differ only in purpose, so that a bus can log some
/// and skip others.
pub trait Mos6510Bus {
    /// The bits of A that XAA treats as set. They vary between chips.
    const XAA_MAGIC: u8 = 0xEF;

    fn read(&mut self, address: u16) -> u8;
    fn write(&mut self, address: u16, value: u8);

    /// Reads the opcode or operand byte at `address`.
    fn fetch(&mut self, address: u16) -> u8 {
        self.read(address)
    }

    /// A read whose result is discarded. `address` can be anywhere, including an I/O register.
    fn dummy_read(&mut self, address: u16) {
        self.fetch(address);
    }

    /// A read whose result is discarded. `address` is in the zero page, in the stack or near PC.
    fn internal_read(&mut self, address: u16) {
        self.dummy_read(address);
    }

    /// The first write of a read-modify-write instruction. `value` is the unmodified byte.
    fn dummy_write(&mut self, address: u16, value: u8) {
        self.write(address, value);
    }

    /// Whether RDY stalled the last read.
    fn was_stalled(&self) -> bool {
        false
    }

    /// Acknowledges a pending NMI, and returns whether there was one. An NMI replaces the vector of any interrupt
    /// sequence that has not read it yet.
    fn take_nmi(&mut self) -> bool {
        false
    }

    /// Called when the I flag may have been cleared.
    fn on_irq_unmasked(&mut self) {}

    /// Called when JMP or JSR jumps to `target`. `source` is the address from which `target` was read.
    fn on_jump(&mut self, _source: u16, _target: u16) {}

    /// Called when a JAM opcode halts the CPU.
    fn on_jam(&mut self) {}
}

/// When and how the last instruction polls the IRQ and NMI lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InterruptPoll {
    /// Polls in the last cycle, and sees the state of the lines one cycle earlier.
    Normal,
    /// Polls one cycle earlier: a taken branch that does not cross a page.
    Early,
    /// Normal timing with IRQ masked: CLI and PLP clear the I flag after the poll.
    StillMasked,
    /// Normal timing with IRQ unmasked: PLP sets the I flag after the poll.
    StillUnmasked,
    /// SEI accepts an IRQ that was asserted before its last cycle began, however long RDY stalls that cycle.
    Masking,
    /// Does not poll, so the first instruction of a handler always executes.
    Never,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Mos6510 {
    pub pc: u16,
    pub a: u8,
    pub x: u8,
    pub y: u8,
    pub s: u8,
    /// Encodes two flags: Z is set if the low byte is zero, and N is set if bit 7 or bit 15 is set.
    nz_result: u16,
    carry: bool,
    overflow: bool,
    decimal: bool,
    pub interrupt_disable: bool,
}

impl Mos6510 {
    /// The status register, with bit 5 set and the break bit clear.
    #[inline(always)]
    pub fn p(&self) -> u8 {
        u8::from(self.carry)
            | u8::from(self.zero_flag()) << 1
            | u8::from(self.interrupt_disable) << 2
            | u8::from(self.decimal) << 3
            | 0x20
            | u8::from(self.overflow) << 6
            | u8::from(self.negative_flag()) << 7
    }

    #[inline(always)]
    pub fn set_p(&mut self, p: u8) {
        self.carry = p & 0x01 != 0;
        self.interrupt_disable = p & 0x04 != 0;
        self.decimal = p & 0x08 != 0;
        self.overflow = p & 0x40 != 0;
        self.set_sign_and_zero(p, !p & 0x02);
    }

    #[inline(always)]
    fn zero_flag(&self) -> bool {
        self.nz_result as u8 == 0
    }

    #[inline(always)]
    fn negative_flag(&self) -> bool {
        self.nz_result & 0x8080 != 0
    }

    /// Sets N and Z from `value`, and returns `value`.
    #[inline(always)]
    pub fn update_nz(&mut self, value: u8) -> u8 {
        self.nz_result = value.into();
        value
    }

    /// Sets N from bit 7 of `sign`, and Z if `zero` is 0.
    #[inline(always)]
    fn set_sign_and_zero(&mut self, sign: u8, zero: u8) {
        self.nz_result = u16::from(sign & 0x80) << 8 | u16::from(zero != 0);
    }
}
