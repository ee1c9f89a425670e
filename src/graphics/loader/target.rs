//! The memory for new bitmaps, which a platform allocates.

use std::ops::Range;

use super::LoaderError;
use crate::basic::Listing;
use crate::graphics::{Graphic, GraphicSet, PixelLayout};

/// The bitmaps that a loader must store.
pub struct LoaderRequest<'a> {
    pub listing: &'a Listing,
    /// The graphics that the program already has.
    pub existing: &'a GraphicSet,
    pub layout: PixelLayout,
    pub bitmap_count: u16,
    /// The bitmaps, with the padding between them.
    pub bytes: &'a [u8],
    /// The name of a variable that the loader may use.
    pub loop_variable: char,
}

impl LoaderRequest<'_> {
    /// Yields the existing graphics of the requested kind.
    pub fn iter_existing(&self) -> impl Iterator<Item = &Graphic> {
        self.existing.items.iter().filter(|graphic| graphic.kind == self.layout.kind)
    }

    /// Returns the first address with room for all bitmaps among the `indices` of the set at `set_address`.
    pub fn find_free_address(&self, set_address: u16, indices: Range<u16>) -> Result<u16, LoaderError> {
        let stride = self.layout.kind.stride();
        let is_free = |&start: &u16| {
            let end = u32::from(start) + u32::from(self.bitmap_count * stride);
            let is_outside = |graphic: &Graphic| {
                graphic.address + (graphic.kind.stride() - 1) < start || u32::from(graphic.address) >= end
            };
            self.existing.items.iter().all(is_outside)
        };
        (indices.start..(indices.end + 1).saturating_sub(self.bitmap_count))
            .map(|index| set_address.wrapping_add(index * stride))
            .find(is_free)
            .ok_or_else(|| self.create_memory_error())
    }

    pub fn create_memory_error(&self) -> LoaderError {
        LoaderError::OutOfMemory { bitmap_count: self.bitmap_count, kind: self.layout.kind }
    }
}

/// Where the bitmaps go. Statements are written as `tenliner list` writes them.
pub struct LoaderTarget {
    pub address: u16,
    /// The expression that the loader writes in place of `address`.
    pub address_expression: Option<String>,
    /// The statements before and after the bytes are poked.
    pub prologue: Vec<String>,
    pub epilogue: Vec<String>,
    /// Runs once for each of several bitmaps, with its index in the request's loop variable.
    pub bitmap_statement: Option<String>,
    /// Whether the memory is zero after a reset, so that a loader may skip blank bytes.
    pub is_blank: bool,
    /// Whether `prologue` deletes the program's variables.
    pub clears_variables: bool,
}

impl LoaderTarget {
    pub fn new(address: u16) -> LoaderTarget {
        LoaderTarget {
            address,
            address_expression: None,
            prologue: Vec::new(),
            epilogue: Vec::new(),
            bitmap_statement: None,
            is_blank: false,
            clears_variables: false,
        }
    }
}
