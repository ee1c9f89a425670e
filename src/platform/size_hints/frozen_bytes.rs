//! The bytes whose removal would make an address refer to something else.
//!
//! Removing a byte moves the rest of its block down. An operand of the form `label` or `label+constant` follows its
//! label. Every other use of an address requires that the address does not move.

use std::ops::Range;

use super::BlockMap;
use crate::asm::{ADDRESS_SPACE_SIZE, Assembly, SourceMapEntry};

/// The addresses of the bytes that must be neither removed nor changed.
pub struct FrozenBytes(Vec<bool>);

impl FrozenBytes {
    pub fn overlaps(&self, range: Range<u32>) -> bool {
        self.0[range.start as usize..range.end as usize].contains(&true)
    }
}

pub struct FrozenBytesBuilder<'a> {
    blocks: &'a BlockMap,
    /// For each address, the number of frozen ranges that start there minus the number that end there.
    deltas: Vec<i32>,
}

impl<'a> FrozenBytesBuilder<'a> {
    /// Starts with the addresses that `assembly` uses as values.
    pub fn new(assembly: &Assembly, blocks: &'a BlockMap) -> Self {
        let mut builder = FrozenBytesBuilder { blocks, deltas: vec![0; ADDRESS_SPACE_SIZE as usize + 1] };
        for &address in &assembly.pinned_addresses {
            builder.pin(address.into());
        }
        // A block that starts where another ends may continue it, or be entered by falling through.
        for block in &assembly.blocks {
            builder.freeze_fixed_range(&(block.start.saturating_sub(1)..block.start));
        }
        builder
    }

    pub fn freeze(&mut self, range: Range<u32>) {
        self.deltas[range.start as usize] += 1;
        self.deltas[range.end.min(ADDRESS_SPACE_SIZE) as usize] -= 1;
    }

    /// Keeps a label at `address` from moving.
    pub fn pin(&mut self, address: u32) {
        if let Some(block) = self.blocks.find_block_of_label(address) {
            self.freeze(block.start..address);
        }
    }

    /// Keeps the bytes in `range` from moving or changing.
    pub fn freeze_fixed_range(&mut self, range: &Range<u32>) {
        for block in self.blocks.find_overlapping(range) {
            self.freeze(block.start..block.end.min(range.end));
        }
    }

    /// Keeps the operand of `entry` pointing at what is now at `target`.
    pub fn freeze_operand(&mut self, entry: &SourceMapEntry, target: u32, is_relative: bool) {
        let target_block = self.blocks.find_block_of_label(target);
        let anchor = entry.anchor.map(u32::from);
        let follows_target = match anchor {
            Some(anchor) if self.blocks.find_block_of_label(anchor) == target_block => {
                self.freeze(anchor.min(target)..anchor.max(target));
                true
            }
            _ => {
                self.pin(anchor.unwrap_or(target));
                self.pin(target);
                false
            }
        };
        // A branch whose two ends move independently could go out of range.
        if is_relative && !(follows_target && self.blocks.find_block_of_label(entry.address.into()) == target_block) {
            self.freeze_fixed_range(&entry.addresses());
            self.pin(target);
        }
    }

    pub fn finish(self) -> FrozenBytes {
        let mut open_range_count = 0;
        let is_frozen = |delta: i32| {
            open_range_count += delta;
            open_range_count > 0
        };
        FrozenBytes(self.deltas.into_iter().map(is_frozen).collect())
    }
}
