//! Segments, and linking their blocks into one contiguous image.

use std::ops::Range;

use super::assembly::MemoryBlock;
use super::sources::{GlobalSpan, SourceSet};
use crate::common::{Diagnostic, Severity};

pub const ADDRESS_SPACE_SIZE: u32 = 0x1_0000;

/// KickAssembler's start address for a source without `* =`.
pub const DEFAULT_START: u32 = 0x2000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OutputSegment {
    pub name: String,
    /// The span of the first use of the segment's name.
    pub span: GlobalSpan,
    pub is_defined: bool,
    pub start: u32,
    /// The address after the segment's last byte at the end of the pass. `startAfter` uses it.
    pub end: u32,
    pub min: Option<u32>,
    pub max: Option<u32>,
    /// Whether the range from `min` to `max` is filled with `fill_byte`.
    pub fill: bool,
    pub fill_byte: u8,
    pub is_virtual: bool,
    pub allow_overlap: bool,
    /// The indices of other segments whose blocks this segment also contains.
    pub includes: Vec<usize>,
}

/// The segments, blocks and bytes that one pass emitted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SegmentLayout {
    pub segments: Vec<OutputSegment>,
    pub blocks: Vec<MemoryBlock>,
    pub bytes: Vec<u8>,
}

fn describe_block(block: &MemoryBlock) -> String {
    let name = if block.name.is_empty() { String::new() } else { format!(" \"{}\"", block.name) };
    format!("the block{name} at ${:04X}-${:04X}", block.start, block.start + block.length - 1)
}

impl SegmentLayout {
    pub fn find_segment(&self, name: &str) -> Option<usize> {
        self.segments.iter().position(|segment| segment.name == name)
    }

    /// Returns the segment indices in `roots`, and all those that they include transitively.
    pub fn collect_included_segments(&self, roots: &[usize]) -> Vec<usize> {
        let mut segment_indices = Vec::new();
        let mut worklist: Vec<usize> = roots.iter().rev().copied().collect();
        while let Some(segment) = worklist.pop() {
            if !segment_indices.contains(&segment) {
                segment_indices.push(segment);
                worklist.extend(self.segments[segment].includes.iter().rev());
            }
        }
        segment_indices
    }

    fn find_segment_blocks(&self, segment: usize) -> impl Iterator<Item = &MemoryBlock> {
        self.blocks.iter().filter(move |block| block.segment == segment && block.length > 0)
    }

    /// Returns the start address and the bytes of the segments in `roots`, or `None` if they are empty.
    pub fn link(&self, roots: &[usize], sources: &mut SourceSet) -> Option<(u16, Vec<u8>)> {
        let segment_indices = self.collect_included_segments(roots);
        let segments = || segment_indices.iter().map(|&index| &self.segments[index]);
        let blocks = segment_indices.iter().flat_map(|&segment| self.find_segment_blocks(segment));
        let blocks: Vec<&MemoryBlock> =
            blocks.filter(|block| !block.is_virtual && block.addresses().end <= ADDRESS_SPACE_SIZE).collect();
        if !segments().any(|segment| segment.allow_overlap) {
            check_overlaps(blocks.clone(), Severity::Error, sources);
        }
        let compute_fill_range = |segment: &OutputSegment| {
            let range = segment.min.unwrap_or(0)..segment.max.map_or(ADDRESS_SPACE_SIZE, |max| max + 1);
            (segment.fill && !range.is_empty()).then_some(range)
        };
        let ranges = || blocks.iter().map(|block| block.addresses()).chain(segments().filter_map(compute_fill_range));
        let (start, end) = (ranges().map(|range| range.start).min()?, ranges().map(|range| range.end).max()?);
        let to_image_range = |range: Range<u32>| (range.start - start) as usize..(range.end - start) as usize;
        let mut image = vec![0; (end - start) as usize];
        for segment in segments() {
            if let Some(range) = compute_fill_range(segment) {
                image[to_image_range(range)].fill(segment.fill_byte);
            }
        }
        for block in blocks {
            image[to_image_range(block.addresses())]
                .copy_from_slice(&self.bytes[block.offset as usize..][..block.length as usize]);
        }
        Some((start as u16, image))
    }

    pub fn check_segments(&self, sources: &mut SourceSet) {
        for (index, segment) in self.segments.iter().enumerate() {
            let name = &segment.name;
            if !segment.is_defined {
                sources.report_error(
                    "unknown-name",
                    segment.span,
                    format!("the segment `{name}` is not defined; add `.segmentdef {name} []`"),
                );
            }
            let (min, max) = (segment.min.unwrap_or(0), segment.max.unwrap_or(ADDRESS_SPACE_SIZE - 1));
            for block in self
                .collect_included_segments(&[index])
                .into_iter()
                .flat_map(|segment| self.find_segment_blocks(segment))
            {
                if block.start < min || block.addresses().end > max + 1 {
                    let container = if segment.min.or(segment.max).is_some() {
                        format!("the segment `{name}`")
                    } else {
                        "memory".to_owned()
                    };
                    sources.report_error(
                        "memory",
                        block.span,
                        format!("{} is outside {container}, ${min:04X}-${max:04X}", describe_block(block)),
                    );
                }
            }
        }
    }
}

pub fn check_overlaps(mut blocks: Vec<&MemoryBlock>, severity: Severity, sources: &mut SourceSet) {
    blocks.sort_by_key(|block| block.start);
    let mut highest_block: Option<&MemoryBlock> = None;
    for block in blocks {
        if let Some(earlier) = highest_block.filter(|earlier| earlier.addresses().end > block.start) {
            let overlap_size = earlier.addresses().end.min(block.addresses().end) - block.start;
            let bytes = if overlap_size == 1 { "byte" } else { "bytes" };
            let message =
                format!("{} overlaps {} by {overlap_size} {bytes}", describe_block(block), describe_block(earlier));
            sources.report(block.span, |span| Diagnostic { severity, ..Diagnostic::error("memory", span, message) });
        }
        if highest_block.is_none_or(|earlier| earlier.addresses().end <= block.addresses().end) {
            highest_block = Some(block);
        }
    }
}
