//! The graphics sequencer: which of four colours each pixel of the screen takes, and whether it is foreground.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::COLUMNS;
use super::registers::{BACKGROUND_COLOURS, BITMAP, EXTENDED_COLOUR, MULTICOLOUR, VicRegisters};
use crate::machine::state::long_array;

/// The cycle before the one in which column 0 is shown.
const CYCLE_BEFORE_FIRST_COLUMN: usize = 16;

/// The data fetched for eight pixels.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct FetchedCell {
    pub bits: u8,
    pub code: u8,
    pub colour: u8,
    /// XSCROLL at the time of the fetch, which applies to the previous cell.
    pub scroll: u8,
}

/// A cell at its pixel position. It extends to the start of the next cell, in colour 0 after its eight pixels.
pub struct PositionedCell {
    pub cell: FetchedCell,
    pub start: u16,
    /// The two bits of each pixel's colour, the first pixel in the top bit. The high bit marks the foreground.
    pub high: u8,
    pub low: u8,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GraphicsSequencer {
    /// The last cell of the previous line, followed by the cells of this line.
    #[serde(with = "long_array")]
    cells: [FetchedCell; COLUMNS + 1],
    last_cell: FetchedCell,
    /// The [`EXTENDED_COLOUR`], [`BITMAP`] and [`MULTICOLOUR`] bits, as seen by the colour selection.
    pub mode: u8,
    /// The multicolour bit as seen by the bit pairing, and the pixel of this line at which it was set.
    pairs_bits: bool,
    pairing_start: u16,
}

impl GraphicsSequencer {
    pub fn new() -> Self {
        GraphicsSequencer {
            cells: [FetchedCell::default(); COLUMNS + 1],
            last_cell: FetchedCell::default(),
            mode: 0,
            pairs_bits: false,
            pairing_start: 0,
        }
    }

    #[inline(always)]
    pub fn begin_line(&mut self) {
        self.cells[0] = self.last_cell;
        self.pairing_start = 0;
    }

    #[inline(always)]
    pub fn load(&mut self, columns: Range<usize>, cell: impl Fn(usize) -> FetchedCell) {
        for (index, destination) in self.cells[1..][columns.clone()].iter_mut().enumerate() {
            *destination = cell(index);
        }
        self.last_cell = FetchedCell { bits: 0, ..self.cells[columns.end] };
    }

    /// Fills `columns` without a fetch: they keep the colours of the last cell.
    pub fn fill_blank(&mut self, columns: Range<usize>) {
        self.cells[1..][columns].fill(self.last_cell);
    }

    pub fn set_bit_pairing(&mut self, pairs: bool, pixel: u16) {
        if pairs && !self.pairs_bits {
            self.pairing_start = pixel;
        }
        self.pairs_bits = pairs;
    }

    /// The cells that cover the pixels `from..to`, in order.
    #[inline(always)]
    pub fn position_cells(&self, from: u16, to: u16) -> impl Iterator<Item = PositionedCell> {
        ((from / 8).saturating_sub(1)..to.div_ceil(8)).map(|cycle| self.position_cell(cycle))
    }

    #[inline(always)]
    fn position_cell(&self, cycle: u16) -> PositionedCell {
        let index = usize::from(cycle).saturating_sub(CYCLE_BEFORE_FIRST_COLUMN);
        let cell = self.cells.get(index).copied().unwrap_or(self.last_cell);
        let scroll = if index == 0 { 0 } else { self.cells[(index + 1).min(COLUMNS)].scroll };
        let start = cycle * 8 + u16::from(scroll);
        let pair_bits = |bits: u8| ((bits >> 1 & 0x55) * 3, (bits & 0x55) * 3);
        let (high, low) = match (self.mode & BITMAP != 0 || cell.colour & 8 != 0, self.pairs_bits) {
            (false, _) => (cell.bits, cell.bits),
            (true, false) => (cell.bits, 0),
            (true, true) if !(start + 1..start + 9).contains(&self.pairing_start) => pair_bits(cell.bits),
            (true, true) => {
                // Multicolour was set within the cell: one pixel repeats, and pairing starts after it.
                let shown_pixel_count = u32::from(self.pairing_start - start);
                let (high, low) = pair_bits(cell.bits.unbounded_shl(shown_pixel_count + 1));
                let repeated = cell.bits >> 1 & 0x80u8.unbounded_shr(shown_pixel_count);
                (high.unbounded_shr(shown_pixel_count + 1) | repeated, low.unbounded_shr(shown_pixel_count + 1))
            }
        };
        PositionedCell { cell, start, high, low }
    }

    /// Returns the foreground mask of `count` pixels, at most 56, with pixel `from` in the top bit. Later bits are
    /// unspecified.
    #[inline(always)]
    pub fn compute_foreground_mask(&self, from: u16, count: u16) -> u64 {
        let first = usize::from(from / 8).saturating_sub(CYCLE_BEFORE_FIRST_COLUMN + 1);
        let end = usize::from((from + count).div_ceil(8)).saturating_sub(CYCLE_BEFORE_FIRST_COLUMN);
        if self.cells[first.min(COLUMNS)..end.min(COLUMNS + 1)].iter().all(|cell| cell.bits == 0) {
            return 0;
        }
        // The top bit of `row` is 16 pixels before `from`, which is before the start of any relevant cell.
        let mut row = 0;
        for positioned in self.position_cells(from, from + count) {
            let shift = positioned.start + 16 - from;
            row = row & !(u128::MAX >> shift) | u128::from(positioned.high) << 120 >> shift;
        }
        (row >> 48) as u64
    }

    /// Returns the colours of a cell's four pixel values in the current mode.
    #[inline(always)]
    pub fn resolve_colours(&self, FetchedCell { code, colour, .. }: FetchedCell, registers: &VicRegisters) -> [u8; 4] {
        const MULTICOLOUR_BITMAP: u8 = MULTICOLOUR | BITMAP;
        let background = |index: u8| registers.colour(BACKGROUND_COLOURS + index);
        match self.mode {
            0 => [background(0), background(0), colour, colour],
            MULTICOLOUR => [background(0), background(1), background(2), colour & 7],
            BITMAP => [code & 15, code & 15, code >> 4, code >> 4],
            MULTICOLOUR_BITMAP => [background(0), code >> 4, code & 15, colour],
            EXTENDED_COLOUR => [background(code >> 6), background(code >> 6), colour, colour],
            _ => [0; 4],
        }
    }

    /// Whether a stored value is possible.
    pub fn is_valid(&self) -> bool {
        self.cells.iter().chain([&self.last_cell]).all(|cell| cell.scroll < 8 && cell.colour < 16)
    }
}
