//! The program's instructions by address, and the bytes that its operands depend on.

use rustc_hash::FxHashSet;

use super::instruction::{CodeInstruction, decode_instructions};
use super::known_registers::{KnownRegisters, RegisterValue};
use crate::asm::Assembly;
use crate::cpu::FlowKind;
use crate::platform::size_hints::{BlockMap, FrozenBytes, FrozenBytesBuilder};

pub struct CodeMap<'a> {
    /// Sorted by address.
    pub instructions: Vec<CodeInstruction<'a>>,
    pub entry_point: u16,
    /// The entry point, and every address that has a label or is the target of a jump.
    pub jump_targets: FxHashSet<u16>,
    /// The bytes of instructions that the program reads or writes by their address.
    pub patched_addresses: FxHashSet<u16>,
    /// Whether the address of an instruction is used as a value, so that a computed jump or a return may reach it.
    pub has_code_pointers: bool,
    blocks: BlockMap,
}

impl<'a> CodeMap<'a> {
    /// Returns `None` if the program may execute data or a part of an instruction, or may overwrite an opcode.
    pub fn build(assembly: &'a Assembly, entry_point: u16) -> Option<CodeMap<'a>> {
        let instructions = decode_instructions(assembly);
        let targets = instructions.iter().filter_map(CodeInstruction::find_jump_target);
        let mut map = CodeMap {
            jump_targets: targets.chain(assembly.label_addresses.iter().copied()).chain([entry_point]).collect(),
            instructions,
            entry_point,
            patched_addresses: FxHashSet::default(),
            has_code_pointers: false,
            blocks: BlockMap::build(assembly)?,
        };
        let (mut patched_addresses, mut pointers) = (FxHashSet::default(), assembly.pinned_addresses.clone());
        for instruction in &map.instructions {
            let CodeInstruction { decoded, .. } = instruction;
            // A call can be followed by its arguments.
            let next =
                (decoded.can_fall_through && decoded.flow != FlowKind::Call).then(|| instruction.end_address() as u16);
            let mut successors = next.into_iter().chain(instruction.find_jump_target());
            if successors.any(|address| map.is_loaded(address) && map.find_instruction(address.into()).is_none()) {
                return None;
            }
            match decoded.target.filter(|_| instruction.find_jump_target().is_none()) {
                Some(pointer) if decoded.has_immediate_target => pointers.push(pointer),
                Some(address) => patched_addresses.extend(map.find_patched_operand(instruction, address)?),
                None => {}
            }
        }
        map.has_code_pointers = pointers.iter().any(|&pointer| map.find_instruction_over(pointer).is_some());
        map.patched_addresses = patched_addresses;
        Some(map)
    }

    /// Returns the bytes of code that `accessor` accesses at `address`, or `None` unless they are an immediate operand.
    fn find_patched_operand(&self, accessor: &CodeInstruction, address: u16) -> Option<Vec<u16>> {
        let (_, first, second) = accessor.split();
        let length = if first == "a" || second == "a" { 1 } else { 2 };
        let mut patched = Vec::new();
        for address in (0..length).map(|offset| address.wrapping_add(offset)) {
            if let Some(instruction) = self.find_instruction_over(address) {
                let operand_length = match instruction.split() {
                    ("ld" | "add" | "adc" | "sbc", _, operand) | ("sub" | "and" | "xor" | "or" | "cp", operand, _) => {
                        operand.strip_prefix('$')?.len() as u32 / 2
                    }
                    _ => 0,
                };
                (u32::from(address) + operand_length >= instruction.end_address()).then_some(())?;
                patched.push(address);
            }
        }
        Some(patched)
    }

    fn is_loaded(&self, address: u16) -> bool {
        !self.blocks.find_overlapping(&(address.into()..u32::from(address) + 1)).is_empty()
    }

    /// Returns the index of the instruction that starts at `address`.
    pub fn find_instruction(&self, address: u32) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, |instruction| instruction.address.into()).ok()
    }

    fn find_instruction_over(&self, address: u16) -> Option<&CodeInstruction<'a>> {
        let index = self.instructions.partition_point(|instruction| instruction.end_address() <= address.into());
        self.instructions.get(index).filter(|instruction| instruction.address <= address)
    }

    pub fn is_patched(&self, instruction: &CodeInstruction) -> bool {
        (u32::from(instruction.address)..instruction.end_address())
            .any(|address| self.patched_addresses.contains(&(address as u16)))
    }

    /// Returns `None` if the program makes a pointer into itself out of numbers.
    pub fn find_frozen_bytes(&self, assembly: &Assembly) -> Option<FrozenBytes> {
        let mut builder = FrozenBytesBuilder::new(assembly, &self.blocks);
        let mut pointers = assembly.pinned_addresses.clone();
        for instruction in &self.instructions {
            if let Some(target) = instruction.decoded.target {
                builder.freeze_operand(instruction.entry, target.into(), instruction.is_relative());
                pointers.extend(instruction.decoded.has_immediate_target.then_some(target));
            }
        }
        for &address in &self.patched_addresses {
            builder.freeze(address.into()..u32::from(address) + 1);
        }
        // A pointer to code may copy or change all that follows it.
        for pointer in pointers.into_iter().filter(|&pointer| self.find_instruction_over(pointer).is_some()) {
            builder.freeze(pointer.into()..self.blocks.find_block_of_label(pointer.into())?.end);
        }
        self.pin_split_pointers(&mut builder)?;
        Some(builder.finish())
    }

    /// Pins each label whose address is used a byte at a time, as `inc l` does. Values are followed in address order,
    /// which finds more of them than hold on every path.
    fn pin_split_pointers(&self, builder: &mut FrozenBytesBuilder) -> Option<()> {
        let mut known = KnownRegisters::default();
        for instruction in &self.instructions {
            if instruction.address == self.entry_point {
                // USR leaves its argument in BC.
                known.set_constant("bc", self.entry_point);
            }
            let (mnemonic, first, second) = instruction.split();
            // A load does not read its destination.
            for operand in [if mnemonic == "ld" { "" } else { first }, second] {
                if let RegisterValue::Label(address) = known.get(operand) {
                    builder.pin(address.into());
                }
            }
            let uses_bc = [first, second].contains(&"(bc)") || second == "bc" || (mnemonic, first) == ("push", "bc");
            let halves_before = known.list_half_pointers();
            known.apply(instruction, false);
            // One load may replace half of a pointer if the next replaces the other half.
            for (before, after) in halves_before.into_iter().zip(known.list_half_pointers()) {
                let reads_pair = mnemonic != "ld" || second.starts_with('(');
                if let Some(address) = before.filter(|_| after.is_some() || reads_pair) {
                    builder.pin(address.into());
                }
            }
            for name in ["h", "d"].into_iter().chain(uses_bc.then_some("b")) {
                if let RegisterValue::Constant(page) = known.get(name) {
                    let start = u32::from(page) << 8;
                    self.blocks.find_overlapping(&(start..start + 256)).is_empty().then_some(())?;
                }
            }
        }
        Some(())
    }
}
