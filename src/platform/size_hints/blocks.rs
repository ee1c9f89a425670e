//! The memory blocks of a program, by address.

use std::ops::Range;

use crate::asm::{Assembly, ContentKind};

/// The address ranges of the blocks in the output file: sorted and disjoint.
pub struct BlockMap(pub Vec<Range<u32>>);

pub fn ranges_overlap(left: &Range<u32>, right: &Range<u32>) -> bool {
    left.start < right.end && right.start < left.end
}

impl BlockMap {
    /// Returns `None` unless each byte has one address, at which it both loads and runs.
    pub fn build(assembly: &Assembly) -> Option<BlockMap> {
        let mut blocks: Vec<_> = assembly.blocks.iter().collect();
        blocks.sort_by_key(|block| block.start);
        let mut loaded_blocks: Vec<Range<u32>> = Vec::new();
        let mut highest_end = 0;
        for block in blocks {
            let min_start =
                if block.is_virtual { loaded_blocks.last().map_or(0, |last| last.end) } else { highest_end };
            let is_displaced = assembly.find_entries_in(block).iter().any(|entry| {
                u32::from(entry.address) != block.start + (entry.offset - block.offset)
                    || entry.kind == ContentKind::Code && block.is_virtual
            });
            if block.start < min_start || is_displaced {
                return None;
            }
            highest_end = highest_end.max(block.addresses().end);
            if !block.is_virtual {
                loaded_blocks.push(block.addresses());
            }
        }
        Some(BlockMap(loaded_blocks))
    }

    /// Returns the blocks that have a byte in `range`.
    pub fn find_overlapping(&self, range: &Range<u32>) -> &[Range<u32>] {
        let later_blocks = &self.0[self.0.partition_point(|block| block.end <= range.start)..];
        &later_blocks[..later_blocks.partition_point(|block| block.start < range.end)]
    }

    /// Returns the block whose edits can move a label at `address`. The label may follow the block's last byte.
    pub fn find_block_of_label(&self, address: u32) -> Option<&Range<u32>> {
        self.0[..self.0.partition_point(|block| block.start <= address)].last().filter(|block| address <= block.end)
    }
}
