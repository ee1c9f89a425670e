//! The part of each bitmap that a loader stores, and the loops that address it.

use std::ops::RangeInclusive;

use crate::graphics::GraphicKind;

/// One level of the nested loops: `count` iterations, which advance the address by `stride`.
#[derive(Clone, Copy)]
pub struct LoopLevel {
    pub count: usize,
    pub stride: usize,
}

/// The smallest rectangle of rows and byte columns that holds the set pixels of all bitmaps.
pub struct CroppedBitmaps {
    /// The bytes of each rectangle, row by row.
    pub bytes: Vec<u8>,
    /// The offset of the rectangle in a bitmap.
    pub offset: usize,
    pub bitmap_level: LoopLevel,
    /// The levels within one bitmap, outermost first.
    pub inner_levels: Vec<LoopLevel>,
}

impl CroppedBitmaps {
    /// Returns `None` if the rectangle is empty or is the whole bitmap.
    pub fn new(kind: GraphicKind, bitmaps: &[Vec<u8>]) -> Option<CroppedBitmaps> {
        let row_length = kind.size().0 / 8;
        let offsets = (0..kind.byte_count()).filter(|&offset| bitmaps.iter().any(|bitmap| bitmap[offset] != 0));
        let rows = find_bounds(offsets.clone().map(|offset| offset / row_length))?;
        let columns = find_bounds(offsets.map(|offset| offset % row_length))?;
        let (row_count, column_count) = (rows.clone().count(), columns.clone().count());
        let levels = if column_count == row_length {
            vec![LoopLevel { count: row_count * row_length, stride: 1 }]
        } else {
            vec![LoopLevel { count: row_count, stride: row_length }, LoopLevel { count: column_count, stride: 1 }]
        };
        let cropped_rows =
            bitmaps.iter().flat_map(|bitmap| bitmap.chunks(row_length).skip(*rows.start()).take(row_count));
        (row_count * column_count < kind.byte_count()).then(|| CroppedBitmaps {
            bytes: cropped_rows.flat_map(|row| &row[columns.clone()]).copied().collect(),
            offset: rows.start() * row_length + columns.start(),
            bitmap_level: LoopLevel { count: bitmaps.len(), stride: kind.stride().into() },
            inner_levels: levels,
        })
    }
}

fn find_bounds(values: impl Iterator<Item = usize> + Clone) -> Option<RangeInclusive<usize>> {
    Some(values.clone().min()?..=values.max()?)
}
