//! The mapping between the bytes and the pixels of a glyph or sprite.

use super::Canvas;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum GraphicKind {
    Udg,
    Char,
    Sprite,
    /// 8×8 pixels that the program's own code draws.
    Bitmap,
    /// As `Bitmap`, with 16×16 pixels.
    WideBitmap,
}

impl GraphicKind {
    /// The identifier used in JSON output.
    pub fn name(self) -> &'static str {
        ["udg", "char", "sprite", "bitmap", "wide-bitmap"][self as usize]
    }

    pub fn display_name(self) -> &'static str {
        ["UDG", "character", "sprite", "bitmap", "bitmap"][self as usize]
    }

    /// The width and height, in single-colour pixels.
    pub fn size(self) -> (usize, usize) {
        match self {
            GraphicKind::Sprite => (24, 21),
            GraphicKind::WideBitmap => (16, 16),
            _ => (8, 8),
        }
    }

    pub fn byte_count(self) -> usize {
        self.size().0 * self.size().1 / 8
    }

    /// The distance in bytes between consecutive graphics in memory.
    pub fn stride(self) -> u16 {
        self.byte_count().next_power_of_two() as u16
    }
}

/// Rows go from the top down, and a row's first pixel is in the top bits of its first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelLayout {
    pub kind: GraphicKind,
    /// Two bits make one pixel of twice the width.
    pub multicolour: bool,
}

impl PixelLayout {
    /// The number of bits per pixel, which is also a pixel's width on the screen.
    pub fn bits_per_pixel(self) -> usize {
        1 + usize::from(self.multicolour)
    }

    pub fn colour_count(self) -> u8 {
        1 << self.bits_per_pixel()
    }

    pub fn width(self) -> usize {
        self.kind.size().0 / self.bits_per_pixel()
    }

    pub fn height(self) -> usize {
        self.kind.size().1
    }

    /// The offset of the byte that holds pixel (`x`, `y`).
    pub fn byte_offset(self, x: usize, y: usize) -> usize {
        (y * self.width() + x) * self.bits_per_pixel() / 8
    }

    pub fn decode(self, bytes: &[u8]) -> Canvas {
        let shifts = (0..8).step_by(self.bits_per_pixel()).rev();
        let pixels =
            bytes.iter().flat_map(|byte| shifts.clone().map(move |shift| byte >> shift & (self.colour_count() - 1)));
        Canvas { width: self.width(), height: self.height(), pixels: pixels.collect() }
    }

    pub fn encode(self, canvas: &Canvas) -> Vec<u8> {
        let pack = |pixels: &[u8]| {
            pixels.iter().fold(0, |byte, pixel| byte << self.bits_per_pixel() | pixel & (self.colour_count() - 1))
        };
        canvas.pixels.chunks(8 / self.bits_per_pixel()).map(pack).collect()
    }
}
