//! Finds the bytes that the program's jumps and bounded accesses depend on.

use std::collections::BTreeSet;

use super::access_map::{AccessMap, BoundedAccess};
use super::code_map::CodeMap;
use crate::asm::{ADDRESS_SPACE_SIZE, Assembly};
use crate::cpu::mos6510::opcodes::AddressingMode;
use crate::platform::size_hints::{FrozenBytes, FrozenBytesBuilder};

/// The addresses at which contiguous RAM ends.
const RAM_ENDS: [u32; 3] = [0xA000, 0xD000, ADDRESS_SPACE_SIZE];

pub(super) fn find_frozen_bytes(assembly: &Assembly, code: &CodeMap, memory: &AccessMap) -> FrozenBytes {
    let mut builder = FrozenBytesBuilder::new(assembly, &code.blocks);
    builder.pin(code.entry_point.into());
    for jump in code.instructions.iter().filter(|instruction| instruction.is_direct_jump()) {
        if let Some(target) = jump.target {
            builder.freeze_operand(jump.entry, target.into(), jump.mode == AddressingMode::Relative);
        }
    }
    freeze_accesses(&mut builder, code, &memory.accesses);
    builder.finish()
}

fn freeze_accesses(builder: &mut FrozenBytesBuilder, code: &CodeMap, accesses: &[BoundedAccess]) {
    let mut fixed_starts: BTreeSet<u32> = code.blocks.0.iter().map(|block| block.start).chain(RAM_ENDS).collect();
    let mut anchored_accesses = Vec::new();
    for BoundedAccess { range, instruction_index, .. } in accesses {
        let instruction = instruction_index.map(|index| &code.instructions[index]);
        let anchor = instruction.and_then(|instruction| instruction.entry.anchor).map(u32::from);
        if let Some(anchor) = anchor
            && let Some(block) = code.blocks.find_block_of_label(anchor)
            && (block.start..=block.end).contains(&range.start)
        {
            anchored_accesses.push((anchor, block.end, range));
        } else {
            builder.pin(anchor.unwrap_or(range.start));
            builder.freeze_fixed_range(range);
            fixed_starts.insert(range.start);
        }
    }
    // An index can carry an access past the end of its block. It may move only if that memory has no other use.
    for (anchor, block_end, range) in anchored_accesses {
        builder.freeze(anchor.min(range.start)..anchor.max(range.end));
        if range.end > block_end && fixed_starts.range(block_end..range.end).next().is_some() {
            builder.pin(anchor);
            builder.freeze_fixed_range(range);
        }
    }
}
