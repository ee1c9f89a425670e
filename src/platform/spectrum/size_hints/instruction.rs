//! A Z80 instruction of the program, with its effect on the flags.

use crate::asm::{Assembly, ContentKind, SourceMapEntry};
use crate::cpu::{FlowKind, Instruction, z80};

/// A set of bits of F.
pub type Flags = u8;

pub const CARRY: Flags = 0x01;
pub const SUBTRACT: Flags = 0x02;
pub const PARITY: Flags = 0x04;
pub const HALF_CARRY: Flags = 0x10;
pub const UNDOCUMENTED: Flags = 0x28;
const ZERO: Flags = 0x40;
const SIGN: Flags = 0x80;
pub const ALL_FLAGS: Flags = 0xFF;

pub struct CodeInstruction<'a> {
    pub entry: &'a SourceMapEntry,
    pub address: u16,
    pub decoded: Instruction,
}

/// Returns the instructions sorted by address.
pub fn decode_instructions(assembly: &Assembly) -> Vec<CodeInstruction<'_>> {
    let mut instructions = Vec::new();
    for entry in assembly.source_map.iter().filter(|entry| entry.kind == ContentKind::Code) {
        let bytes = assembly.entry_bytes(entry);
        let peek = |address: u16| bytes.get(usize::from(address.wrapping_sub(entry.address))).copied().unwrap_or(0);
        instructions.push(CodeInstruction {
            entry,
            address: entry.address,
            decoded: z80::disassemble(entry.address, peek),
        });
    }
    instructions.sort_by_key(|instruction| instruction.address);
    instructions
}

/// Splits disassembled `text` into the mnemonic and two operands. A missing operand is empty.
pub fn split_instruction(text: &str) -> (&str, &str, &str) {
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
    let (first, second) = operands.split_once(',').unwrap_or((operands, ""));
    (mnemonic, first, second)
}

pub fn is_shift(mnemonic: &str) -> bool {
    matches!(mnemonic, "rlc" | "rrc" | "rl" | "rr" | "sla" | "sra" | "sll" | "srl")
}

/// Includes every flag that the instruction can read.
pub fn find_read_flags(text: &str) -> Flags {
    match split_instruction(text) {
        ("jp" | "jr" | "call" | "ret", condition, _) => match condition {
            "nz" | "z" => ZERO,
            "nc" | "c" => CARRY,
            "po" | "pe" => PARITY,
            "p" | "m" => SIGN,
            _ => 0,
        },
        ("push" | "ex", "af", _) => ALL_FLAGS,
        ("adc" | "sbc" | "rla" | "rra" | "rl" | "rr", ..) => CARRY,
        ("scf" | "ccf", ..) => CARRY | UNDOCUMENTED,
        ("daa", ..) => CARRY | SUBTRACT | HALF_CARRY,
        _ => 0,
    }
}

/// Includes only flags that the instruction always overwrites.
pub fn find_written_flags(text: &str) -> Flags {
    match split_instruction(text) {
        ("inc" | "dec", "bc" | "de" | "hl" | "sp" | "ix" | "iy", _) => 0,
        ("inc" | "dec" | "bit" | "rld" | "rrd" | "cpi" | "cpd" | "cpir" | "cpdr", ..) => !CARRY,
        ("add", "hl" | "ix" | "iy", _) | ("rlca" | "rrca" | "rla" | "rra" | "scf" | "ccf", ..) => {
            CARRY | SUBTRACT | HALF_CARRY | UNDOCUMENTED
        }
        ("add" | "adc" | "sub" | "sbc" | "and" | "xor" | "or" | "cp" | "neg", ..) | ("pop", "af", _) => ALL_FLAGS,
        ("ldi" | "ldd" | "ldir" | "lddr", ..) => PARITY | SUBTRACT | HALF_CARRY | UNDOCUMENTED,
        ("cpl", ..) => SUBTRACT | HALF_CARRY | UNDOCUMENTED,
        (mnemonic, ..) if is_shift(mnemonic) => ALL_FLAGS,
        _ => 0,
    }
}

impl CodeInstruction<'_> {
    pub fn split(&self) -> (&str, &str, &str) {
        split_instruction(&self.decoded.text)
    }

    pub fn end_address(&self) -> u32 {
        u32::from(self.address) + u32::from(self.decoded.length)
    }

    /// The destination of a direct jump, call or restart.
    pub fn find_jump_target(&self) -> Option<u16> {
        match self.split() {
            ("rst", vector, _) => parse_number(vector),
            _ => self.decoded.target.filter(|_| matches!(self.decoded.flow, FlowKind::Jump | FlowKind::Call)),
        }
    }

    pub fn is_relative(&self) -> bool {
        matches!(self.split().0, "jr" | "djnz")
    }
}

/// Parses a number as the disassembler writes it.
pub fn parse_number(operand: &str) -> Option<u16> {
    u16::from_str_radix(operand.strip_prefix('$')?, 16).ok()
}
