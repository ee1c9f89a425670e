//! An indexed-colour frame buffer, including the border.

use std::borrow::Cow;

use crate::formats::{FormatError, media};

/// The position and size of the 8×8 character grid in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CharacterGrid {
    pub left: usize,
    pub top: usize,
    pub columns: u8,
    pub rows: u8,
}

impl CharacterGrid {
    /// Returns the row and column of pixel (`x`, `y`), or `None` in the border.
    pub fn cell_at(&self, x: usize, y: usize) -> Option<(u8, u8)> {
        let (row, column) = (y.checked_sub(self.top)? / 8, x.checked_sub(self.left)? / 8);
        (row < self.rows.into() && column < self.columns.into()).then_some((row as u8, column as u8))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameBuffer {
    pub width: usize,
    pub height: usize,
    pub grid: CharacterGrid,
    pub palette: &'static [[u8; 3]; 16],
    /// Indices into the palette, row by row.
    pub pixels: Vec<u8>,
    /// Empty unless a video mode has twice the horizontal resolution. `pixels` then has the left half of each pixel.
    pub right_halves: Vec<u8>,
}

impl FrameBuffer {
    pub fn new(width: usize, height: usize, grid: CharacterGrid, palette: &'static [[u8; 3]; 16]) -> Self {
        FrameBuffer { width, height, grid, palette, pixels: vec![0; width * height], right_halves: Vec::new() }
    }

    /// Returns a frame without half pixels, which has twice the width and height if this one has them.
    pub fn expand_half_pixels(&self) -> Cow<'_, FrameBuffer> {
        if self.right_halves.is_empty() {
            return Cow::Borrowed(self);
        }
        let pixels: Vec<u8> =
            self.pixels.iter().zip(&self.right_halves).flat_map(|(&left, &right)| [left, right]).collect();
        let (width, height) = (2 * self.width, 2 * self.height);
        let pixels = pixels.chunks(width).flat_map(|row| [row, row]).flatten().copied().collect();
        Cow::Owned(FrameBuffer { width, height, pixels, right_halves: Vec::new(), ..*self })
    }

    pub fn encode_png(&self) -> Result<Vec<u8>, FormatError> {
        let frame = self.expand_half_pixels();
        media::write_png(frame.width, frame.height, frame.palette, &frame.pixels)
    }

    /// Returns the pixels with each repeated `scale` times in both directions.
    pub fn scale_pixels(&self, scale: usize) -> Cow<'_, [u8]> {
        if scale == 1 {
            return Cow::Borrowed(&self.pixels);
        }
        let mut pixels = Vec::with_capacity(self.pixels.len() * scale * scale);
        for row in self.pixels.chunks(self.width) {
            let row_start = pixels.len();
            pixels.extend(row.iter().flat_map(|&colour| std::iter::repeat_n(colour, scale)));
            for _ in 1..scale {
                pixels.extend_from_within(row_start..row_start + self.width * scale);
            }
        }
        Cow::Owned(pixels)
    }

    pub fn to_rgb(&self) -> Vec<u8> {
        self.pixels.iter().flat_map(|&colour| self.palette[usize::from(colour & 15)]).collect()
    }
}
