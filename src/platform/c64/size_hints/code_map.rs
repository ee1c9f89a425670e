//! The decoded instructions and the memory blocks of a program, by address.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::known_state::KnownState;
use crate::asm::basic_stub;
use crate::asm::{Assembly, ContentKind, SourceMapEntry};
use crate::cpu::mos6510::opcodes::{self, AddressingMode, Mnemonic, OPCODES};
use crate::platform::size_hints::BlockMap;

/// A program that loads below this address overwrites the stack or the system's vectors.
const MIN_LOAD_ADDRESS: u32 = 0x0334;

pub(super) struct DecodedInstruction<'a> {
    pub entry: &'a SourceMapEntry,
    pub mnemonic: Mnemonic,
    pub mode: AddressingMode,
    /// The immediate operand, unless the program overwrites it.
    pub immediate: Option<u8>,
    /// The operand address, before indexing.
    pub target: Option<u16>,
    /// The state before the instruction executes.
    pub known: KnownState,
}

impl DecodedInstruction<'_> {
    pub fn addresses(&self) -> Range<u32> {
        self.entry.addresses()
    }

    /// Whether `target` is the destination of a branch, `jmp` or `jsr`.
    pub fn is_direct_jump(&self) -> bool {
        self.mode == AddressingMode::Relative
            || matches!((self.mnemonic, self.mode), (Mnemonic::Jmp | Mnemonic::Jsr, AddressingMode::Absolute))
    }
}

pub(super) struct CodeMap<'a> {
    /// Sorted by address.
    pub instructions: Vec<DecodedInstruction<'a>>,
    pub blocks: BlockMap,
    /// The address at which execution starts.
    pub entry_point: u16,
    /// The entry point, and every address that has a label or is the target of a jump.
    pub jump_targets: FxHashSet<u16>,
}

impl<'a> CodeMap<'a> {
    /// Returns `None` unless each byte has one address, at which it both loads and runs.
    pub fn build(assembly: &'a Assembly) -> Option<CodeMap<'a>> {
        let (load_address, image) = assembly.prg.split_first_chunk()?;
        let load_address = u16::from_le_bytes(*load_address);
        if u32::from(load_address) < MIN_LOAD_ADDRESS {
            return None;
        }
        let entry_point = match basic_stub::find_sys_address(load_address, image) {
            Some(address) if basic_stub::is_single_sys_statement(image) => address,
            Some(_) => return None,
            None => load_address,
        };
        let mut map = CodeMap {
            instructions: decode_instructions(assembly),
            blocks: BlockMap::build(assembly)?,
            entry_point,
            jump_targets: assembly.label_addresses.iter().copied().chain([entry_point]).collect(),
        };
        map.propagate_constants();
        Some(map)
    }

    fn propagate_constants(&mut self) {
        // An indexed or indirect write into code fails the memory analysis, so only direct writes matter here.
        let mut written_addresses = FxHashSet::default();
        for instruction in &self.instructions {
            if instruction.is_direct_jump() {
                self.jump_targets.extend(instruction.target);
            } else if instruction.mnemonic.writes_operand() {
                written_addresses.extend(instruction.target);
            }
        }
        let mut known = KnownState::default();
        let mut previous_end = 0;
        for instruction in &mut self.instructions {
            let address = instruction.entry.address;
            if u32::from(address) != previous_end || self.jump_targets.contains(&address) {
                known = KnownState::default();
            }
            if written_addresses.contains(&address.wrapping_add(1)) {
                instruction.immediate = None;
            }
            instruction.known = known;
            known = known.apply(instruction);
            previous_end = instruction.addresses().end;
        }
    }

    /// Returns the index of the instruction that starts at `address`.
    pub fn find_instruction(&self, address: u32) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, |instruction| instruction.addresses().start).ok()
    }

    /// Returns the first instruction that has a byte in `range`.
    pub fn find_instruction_in(&self, range: &Range<u32>) -> Option<&DecodedInstruction<'a>> {
        let index = self.instructions.partition_point(|instruction| instruction.addresses().end <= range.start);
        self.instructions.get(index).filter(|instruction| instruction.addresses().start < range.end)
    }

    /// Returns the instructions that run from the entry point up to the first jump, call or return.
    pub fn find_startup_code(&self) -> &[DecodedInstruction<'a>] {
        let Some(first) = self.find_instruction(self.entry_point.into()) else { return &[] };
        let is_sequential = |instruction: &&DecodedInstruction| {
            !instruction.is_direct_jump() && !instruction.mnemonic.ends_sequential_flow()
        };
        &self.instructions[first..][..self.instructions[first..].iter().take_while(is_sequential).count()]
    }
}

fn decode_instructions(assembly: &Assembly) -> Vec<DecodedInstruction<'_>> {
    let decode = |entry| {
        let bytes = [0, 1, 2].map(|offset| assembly.entry_bytes(entry).get(offset).copied().unwrap_or(0));
        let opcode = OPCODES[usize::from(bytes[0])];
        DecodedInstruction {
            entry,
            mnemonic: opcode.mnemonic,
            mode: opcode.mode,
            immediate: (opcode.mode == AddressingMode::Immediate).then_some(bytes[1]),
            target: opcodes::decode_operand_address(entry.address, bytes),
            known: KnownState::default(),
        }
    };
    let mut instructions: Vec<_> =
        assembly.source_map.iter().filter(|entry| entry.kind == ContentKind::Code).map(decode).collect();
    instructions.sort_by_key(|instruction| instruction.entry.address);
    instructions
}
