//! Taint tracking for machine code: maps each byte of memory to the load address that it was copied from.

use super::notation;
use super::site::{ByteSource, LiteralSite, ReadOnlyReason, list_assembled_items};
use crate::asm::{Assembly, ContentKind, SourceMapEntry};
use crate::cpu::InstructionSet;
use crate::cpu::mos6510::opcodes::{AddressingMode, Mnemonic::*, OPCODES};
use crate::machine::{BusAccessKind, Instrumentation, Machine};

#[derive(Clone, Copy, PartialEq)]
pub enum ByteOrigin {
    Computed,
    Rom,
    /// A copy of the byte that was at this address when the program started.
    Loaded(u16),
}

pub struct CpuTaintTracker {
    memory: Vec<ByteOrigin>,
    /// The origins of A, X and Y.
    registers: [ByteOrigin; 3],
}

impl CpuTaintTracker {
    pub fn new() -> Self {
        CpuTaintTracker {
            memory: (0..=u16::MAX).map(ByteOrigin::Loaded).collect(),
            registers: [ByteOrigin::Computed; 3],
        }
    }

    pub fn origin(&self, address: u16) -> ByteOrigin {
        self.memory[usize::from(address)]
    }

    pub fn run(&mut self, machine: &mut dyn Machine, instrumentation: &mut Instrumentation, until: u64) {
        match machine.model().spec().cpu.instruction_set {
            InstructionSet::Mos6502 => self.run_6502(machine, instrumentation, until),
            InstructionSet::Z80 => self.run_z80(machine, instrumentation, until),
        }
    }

    /// Follows the block copies, and the loads of A that are stored unchanged.
    fn run_z80(&mut self, machine: &mut dyn Machine, instrumentation: &mut Instrumentation, until: u64) {
        let (mut accesses, mut loaded) = (Vec::new(), None);
        while machine.cycle() < until {
            let opcode = machine.peek_word(machine.pc()).to_le_bytes();
            accesses.clear();
            machine.step(instrumentation, &mut accesses);
            let read = accesses.iter().find(|access| access.kind == BusAccessKind::Read).map(|access| {
                (
                    access.value,
                    if machine.is_rom(access.address) { ByteOrigin::Rom } else { self.origin(access.address) },
                )
            });
            let mut stored = match opcode {
                [0xED, 0xA0 | 0xA8 | 0xB0 | 0xB8] => read,
                [0x02 | 0x12 | 0x32 | 0x77, _] | [0xDD | 0xFD, 0x77] => loaded,
                [0x0A | 0x1A | 0x3A | 0x7E, _] | [0xDD | 0xFD, 0x7E] => {
                    loaded = read;
                    None
                }
                _ => None,
            };
            // An interrupt's writes come after that of the instruction.
            for access in accesses.iter().filter(|access| access.kind == BusAccessKind::Write) {
                let copied = stored.take().filter(|&(value, _)| value == access.value);
                self.memory[usize::from(access.address)] = copied.map_or(ByteOrigin::Computed, |(_, origin)| origin);
            }
        }
    }

    fn run_6502(&mut self, machine: &mut dyn Machine, instrumentation: &mut Instrumentation, until: u64) {
        let mut accesses = Vec::new();
        while machine.cycle() < until {
            let pc = machine.pc();
            let opcode = OPCODES[usize::from(machine.peek(pc))];
            accesses.clear();
            machine.step(instrumentation, &mut accesses);
            // The pointer of an indirect mode is read before the operand, and an interrupt's accesses come after.
            let pointer_read_count =
                if matches!(opcode.mode, AddressingMode::IndirectX | AddressingMode::IndirectY) { 2 } else { 0 };
            let operand = accesses.get(pointer_read_count).map(|access| access.address);
            let origin_of = |address: u16| if machine.is_rom(address) { ByteOrigin::Rom } else { self.origin(address) };
            let read = if opcode.mode == AddressingMode::Immediate { Some(pc.wrapping_add(1)) } else { operand };
            let ([a, x, y], read) = (self.registers, read.map_or(ByteOrigin::Computed, origin_of));
            let computed = ByteOrigin::Computed;
            self.registers = match opcode.mnemonic {
                Lda | Pla => [read, x, y],
                Ldx => [a, read, y],
                Ldy => [a, x, read],
                Lax => [read, read, y],
                Tax => [a, a, y],
                Tay => [a, x, a],
                Txa => [x, x, y],
                Tya => [y, x, y],
                Inx | Dex | Tsx => [a, computed, y],
                Iny | Dey => [a, x, computed],
                Asl | Lsr | Rol | Ror if opcode.mode != AddressingMode::Accumulator => [a, x, y],
                Sta | Stx | Sty | Pha | Php | Plp | Cmp | Cpx | Cpy | Bit | Inc | Dec | Nop | Jmp | Jsr | Rts => {
                    [a, x, y]
                }
                Clc | Sec | Cli | Sei | Cld | Sed | Clv | Txs => [a, x, y],
                _ if opcode.mode == AddressingMode::Relative || opcode.mnemonic == Rti => [a, x, y],
                _ => [computed, x, y],
            };
            let stored = match opcode.mnemonic {
                Sta | Pha => a,
                Stx => x,
                Sty => y,
                _ => computed,
            };
            for access in accesses.iter().filter(|access| access.kind == BusAccessKind::Write) {
                self.memory[usize::from(access.address)] =
                    if Some(access.address) == operand { stored } else { computed };
            }
        }
    }
}

/// Maps each address to the source map entry that emitted its byte.
pub struct AssemblyIndex<'a> {
    assembly: &'a Assembly,
    indices: Vec<Option<u32>>,
}

impl<'a> AssemblyIndex<'a> {
    pub fn new(assembly: &'a Assembly) -> Self {
        let mut indices = vec![None; 1 << 16];
        for (index, entry) in (0..).zip(&assembly.source_map).filter(|(_, entry)| entry.kind != ContentKind::Reserved) {
            for address in entry.addresses() {
                indices[address as usize & 0xFFFF] = Some(index);
            }
        }
        AssemblyIndex { assembly, indices }
    }

    pub fn find_entry_index(&self, address: u16) -> Option<usize> {
        self.indices[usize::from(address)].map(|index| index as usize)
    }

    pub fn entry_at(&self, address: u16) -> Option<&'a SourceMapEntry> {
        self.indices[usize::from(address)].map(|index| &self.assembly.source_map[index as usize])
    }

    /// Returns the source of the byte that was loaded at `address`.
    pub fn find_source(&self, address: u16) -> Option<ByteSource> {
        let (index, entry) = (self.indices[usize::from(address)]? as usize, self.entry_at(address)?);
        let file = &self.assembly.files[self.assembly.resolve_span(entry.span).file];
        let offset = usize::from(address.wrapping_sub(entry.address));
        if self.assembly.find_binary_import(index).is_some() {
            return Some(Ok(LiteralSite::Imported { entry_index: index, offset }));
        }
        let mut items = list_assembled_items(self.assembly, index).into_iter().enumerate();
        let computed_from = |text: &str| {
            Err(ReadOnlyReason::Assembled(text.lines().next().unwrap_or_default().chars().take(40).collect()))
        };
        Some(match items.find(|(_, (_, bytes))| bytes.contains(&offset)) {
            Some((item, (span, bytes))) if notation::parse_assembly_number(&file.text[span.clone()]).is_some() => {
                Ok(LiteralSite::Assembled { entry_index: index, item, byte: offset - bytes.start })
            }
            Some((_, (span, _))) => computed_from(&file.text[span]),
            None => computed_from(self.assembly.source_text(entry.span)),
        })
    }
}
