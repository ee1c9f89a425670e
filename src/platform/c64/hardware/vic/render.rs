//! Renders graphics, sprites and the border into the frame buffer.

use super::registers::{BORDER_COLOUR, SPRITE_COLOURS, SPRITE_PRIORITY, SPRITE_SHARED_COLOURS};
use super::shifter::SpriteRun;
use super::{Vic, VideoStandard};
use crate::machine::{CharacterGrid, Cycle, FrameBuffer};

const WIDTH: u16 = 384;
const FIRST_PIXEL: u16 = 104;
/// The raster line of the first row of text.
const FIRST_TEXT_LINE: u16 = 51;
const MAX_LINE_PIXELS: usize = VideoStandard::Ntsc.line_pixels() as usize;
/// One line of pixels, with padding for the last cell.
type LineBuffer = [u8; MAX_LINE_PIXELS + 16];

/// Philip Timmermann's measurements of a PAL machine.
#[rustfmt::skip]
pub static PALETTE: [[u8; 3]; 16] = [
    [0x00, 0x00, 0x00], [0xFF, 0xFF, 0xFF], [0x68, 0x37, 0x2B], [0x70, 0xA4, 0xB2],
    [0x6F, 0x3D, 0x86], [0x58, 0x8D, 0x43], [0x35, 0x28, 0x79], [0xB8, 0xC7, 0x6F],
    [0x6F, 0x4F, 0x25], [0x43, 0x39, 0x00], [0x9A, 0x67, 0x59], [0x44, 0x44, 0x44],
    [0x6C, 0x6C, 0x6C], [0x9A, 0xD2, 0x84], [0x6C, 0x5E, 0xB5], [0x95, 0x95, 0x95],
];

/// Expands each bit of the index to a byte of $00 or $FF.
static BYTE_MASKS: [u64; 256] = {
    let (mut table, mut index) = ([0; 256], 0);
    while index < 256 * 8 {
        table[index / 8] |= (((index as u64 / 8) >> (index % 8) & 1) * 0xFF) << (index % 8 * 8);
        index += 1;
    }
    table
};

/// The first raster line of the frame buffer, and its height. The last NTSC rows are the first lines of a frame.
#[inline(always)]
fn visible_lines(standard: VideoStandard) -> (u16, u16) {
    standard.select((16, 272), (28, 247))
}

/// Returns the cycle of a frame that outputs the top left pixel of the frame buffer.
pub fn compute_first_visible_cycle(standard: VideoStandard) -> Cycle {
    (visible_lines(standard).0 * u16::from(standard.line_cycles()) + FIRST_PIXEL / 8).into()
}

pub fn create_frame_buffer(standard: VideoStandard) -> FrameBuffer {
    let (first_line, height) = visible_lines(standard);
    let grid = CharacterGrid { left: 32, top: (FIRST_TEXT_LINE - first_line).into(), columns: 40, rows: 25 };
    FrameBuffer::new(WIDTH.into(), height.into(), grid, &PALETTE)
}

impl Vic {
    pub(super) fn render_span(&self, from: u16, to: u16, runs: &[SpriteRun], frame_buffer: &mut FrameBuffer) {
        let (from, to) = (from.max(FIRST_PIXEL), to.min(FIRST_PIXEL + WIDTH));
        let (first_line, height) = visible_lines(self.standard);
        let y = self.line + if self.line < first_line { self.standard.line_count() } else { 0 } - first_line;
        if from >= to || y >= height {
            return;
        }
        let row = &mut frame_buffer.pixels[usize::from(y) * usize::from(WIDTH)..];
        let row_range = |from: u16, to: u16| usize::from(from - FIRST_PIXEL)..usize::from(to - FIRST_PIXEL);
        row[row_range(from, to)].fill(self.pixels.registers.colour(BORDER_COLOUR));

        let (from, to) = (from.max(self.border.open_range.0), to.min(self.border.open_range.1));
        if from < to {
            let mut line: LineBuffer = [0; _];
            self.render_graphics(from, to, &mut line);
            if !runs.is_empty() {
                self.render_sprites(runs, &mut line);
            }
            row[row_range(from, to)].copy_from_slice(&line[from.into()..to.into()]);
        }
    }

    fn render_graphics(&self, from: u16, to: u16, line: &mut LineBuffer) {
        let graphics = &self.pixels.graphics;
        let select_bits = |bits: u8, clear: u64, set: u64| clear ^ (clear ^ set) & BYTE_MASKS[usize::from(bits)];
        for positioned in graphics.position_cells(from, to) {
            let colours = graphics.resolve_colours(positioned.cell, &self.pixels.registers);
            let [first, second, third, fourth] = colours.map(|colour| u64::from_ne_bytes([colour; 8]));
            let pixels = select_bits(
                positioned.high,
                select_bits(positioned.low, first, second),
                select_bits(positioned.low, third, fourth),
            );
            let destination = &mut line[positioned.start.into()..][..16];
            destination[..8].copy_from_slice(&pixels.to_be_bytes());
            destination[8..].fill(colours[0]);
        }
    }

    /// The lowest-numbered sprite wins a pixel, even if the foreground then hides it.
    fn render_sprites(&self, runs: &[SpriteRun], line: &mut LineBuffer) {
        let registers = &self.pixels.registers;
        let mut is_occupied = [false; MAX_LINE_PIXELS];
        for run in runs {
            let colours = [0, SPRITE_SHARED_COLOURS, SPRITE_COLOURS + run.sprite, SPRITE_SHARED_COLOURS + 1];
            let mut remaining = run.opaque_mask();
            let hidden = match registers.is_sprite_bit_set(SPRITE_PRIORITY, run.sprite.into()) {
                true => self.pixels.graphics.compute_foreground_mask(run.start, 64 - remaining.trailing_zeros() as u16),
                false => 0,
            };
            while remaining != 0 {
                let bit = remaining.trailing_zeros();
                let pixel = usize::from(run.start) + 63 - bit as usize;
                if !std::mem::replace(&mut is_occupied[pixel], true) && hidden >> bit & 1 == 0 {
                    line[pixel] = registers.colour(colours[((run.high >> bit & 1) << 1 | run.low >> bit & 1) as usize]);
                }
                remaining &= remaining - 1;
            }
        }
    }
}
