//! A sprite's shift register, run over many pixels at once.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::VideoStandard;
use super::sprite_dma::slot_cycle;

/// Events around a sprite's fetch, in pixels from when the shifter freezes and repeats its last pixel.
const STOP_OFFSET: u16 = 7;
const LOAD_OFFSET: u16 = 9;
const RESUME_OFFSET: u16 = 12;
const WIDTH: u16 = 24;
/// The maximum number of pixels in one shift. No sprite is wider.
const MAX_SHIFT_PIXELS: u16 = 56;

/// For each standard and sprite, the pixels at which the shifter freezes and loads its next row.
const FETCH_PIXELS: [[(u16, u16); 8]; 2] = {
    let (mut table, mut index) = ([[(0, 0); 8]; 2], 0);
    while index < 2 * 8 {
        let (standard, sprite) = (VideoStandard::ALL[index / 8], index % 8);
        let freeze_pixel = (slot_cycle(standard, sprite) as u16 * 8 + 11) % standard.line_pixels();
        table[standard as usize][sprite] = (freeze_pixel, (freeze_pixel + LOAD_OFFSET) % standard.line_pixels());
        index += 1;
    }
    table
};

/// Up to 64 pixels of one sprite, the first in the top bit.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpriteRun {
    pub sprite: u8,
    pub start: u16,
    /// The two bits of each pixel's colour. A one-colour sprite uses the high bit.
    pub high: u64,
    pub low: u64,
}

impl SpriteRun {
    pub fn opaque_mask(&self) -> u64 {
        self.high | self.low
    }
}

/// The register settings of one sprite.
#[derive(Clone, Copy)]
pub struct SpriteConfig {
    pub standard: VideoStandard,
    /// The pixel at which the sprite starts; past the end of the line if it is not displayed.
    pub start: u16,
    pub wide: bool,
    pub multicolour: bool,
    /// Whether the pixels are needed for rendering or collision detection.
    pub needs_pixels: bool,
}

#[derive(Clone, Copy, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Shifter {
    /// The shift register; the most significant bit is output next.
    bits: u32,
    fetched: Option<u32>,
    pub running: bool,
    /// The colour bits being output.
    pixel: u8,
    /// The flip-flops that show a bit twice in a wide sprite, and a pair twice in a multicolour one.
    repeats_bit: bool,
    repeats_pair: bool,
}

fn align_row([first, second, third]: [u8; 3]) -> u32 {
    u32::from_be_bytes([first, second, third, 0])
}

/// Duplicates each bit of `bits`.
fn double_bits(bits: u32) -> u64 {
    let mut wide = u64::from(bits);
    for (shift, mask) in [
        (16, 0x0000_FFFF_0000_FFFF),
        (8, 0x00FF_00FF_00FF_00FF),
        (4, 0x0F0F_0F0F_0F0F_0F0F),
        (2, 0x3333_3333_3333_3333),
        (1, 0x5555_5555_5555_5555),
    ] {
        wide = (wide | wide << shift) & mask;
    }
    wide * 3
}

/// Returns a mask of the top `count` bits, where `count` is at most 63.
fn top_bits_mask(count: u16) -> u64 {
    !(u64::MAX >> count)
}

impl Shifter {
    pub fn latch_row(&mut self, bytes: [u8; 3]) {
        self.fetched = Some(align_row(bytes));
    }

    pub fn preload(&mut self, bytes: [u8; 3]) {
        self.bits = align_row(bytes);
    }

    #[inline(always)]
    pub fn load(&mut self) {
        self.bits = self.fetched.take().unwrap_or(self.bits);
    }

    /// Handles a change of the sprite's bit in $D01C.
    pub fn change_colour_mode(&mut self) {
        self.repeats_pair = self.running;
    }

    /// Runs over the pixels `from..to` of a line.
    #[inline(always)]
    pub fn run(
        &mut self,
        sprite: usize,
        config: SpriteConfig,
        from: u16,
        to: u16,
        mut emit_run: impl FnMut(SpriteRun),
    ) {
        let (freeze_pixel, load_pixel) = FETCH_PIXELS[config.standard as usize][sprite];
        // The pixel after the row, at which the shifter detects that it is empty.
        let end = config.start + (WIDTH << u16::from(config.wide)) + 1;
        let is_whole =
            !self.running && end <= to && (end <= freeze_pixel || freeze_pixel + RESUME_OFFSET <= config.start);
        if !is_whole || config.start < RESUME_OFFSET {
            return self.run_in_parts(sprite, freeze_pixel, config, from..to, &mut emit_run);
        }
        if (from..config.start).contains(&load_pixel) {
            self.load();
        }
        if config.needs_pixels && self.bits != 0 {
            let (high, low) = self.expand_bits(config);
            emit_run(SpriteRun { sprite: sprite as u8, start: config.start, high, low });
        }
        self.bits = 0;
        if (end..to).contains(&load_pixel) {
            self.load();
        }
    }

    #[inline(never)]
    fn run_in_parts(
        &mut self,
        sprite: usize,
        freeze_pixel: u16,
        config: SpriteConfig,
        span: Range<u16>,
        mut emit_run: impl FnMut(SpriteRun),
    ) {
        let Range { start: mut from, end: to } = span;
        let line_pixels = config.standard.line_pixels();
        while from < to {
            let phase = if from >= freeze_pixel { from - freeze_pixel } else { from + line_pixels - freeze_pixel };
            let mut run = SpriteRun { sprite: sprite as u8, start: from, high: 0, low: 0 };
            if phase < RESUME_OFFSET {
                let count = (RESUME_OFFSET - phase).min(to - from);
                if self.running && phase < STOP_OFFSET {
                    (run.high, run.low) = self.repeat_pixel(count.min(STOP_OFFSET - phase));
                }
                if phase + count > STOP_OFFSET {
                    self.stop();
                }
                if phase + count > LOAD_OFFSET {
                    self.load();
                }
                from += count;
            } else {
                let end = to.min(from + line_pixels - phase);
                let start = if self.running { from } else { config.start };
                if !(from..end).contains(&start) {
                    from = end;
                    continue;
                }
                let count = (end - start).min(MAX_SHIFT_PIXELS);
                run.start = start;
                from = start + count;
                (run.high, run.low) = self.shift(count, config);
            }
            if run.opaque_mask() != 0 {
                emit_run(run);
            }
        }
    }

    fn stop(&mut self) {
        self.running = false;
        self.pixel = 0;
        self.repeats_bit = false;
        self.repeats_pair = false;
    }

    fn repeat_pixel(&self, count: u16) -> (u64, u64) {
        (top_bits_mask(count) * u64::from(self.pixel >> 1), top_bits_mask(count) * u64::from(self.pixel & 1))
    }

    /// Shifts out `count` pixels: whole bits or pairs in one operation, and the pixels before and after them one at a
    /// time.
    fn shift(&mut self, count: u16, config: SpriteConfig) -> (u64, u64) {
        let (mut high, mut low, mut shifted_count) = (0, 0, 0);
        let unit = 1 << (u16::from(config.wide) + u16::from(config.multicolour));
        while shifted_count < count {
            let whole = (count - shifted_count) & !(unit - 1);
            let (more_high, more_low);
            let offset = shifted_count;
            if whole == 0 || self.repeats_bit || self.repeats_pair && config.multicolour {
                self.shift_one(config);
                (more_high, more_low) = self.repeat_pixel(1);
                shifted_count += 1;
            } else {
                (more_high, more_low) = self.shift_whole(whole, config);
                shifted_count += whole;
            }
            high |= more_high >> offset;
            low |= more_low >> offset;
        }
        self.running = true;
        if self.bits == 0 && self.pixel == 0 {
            self.stop();
        }
        (high, low)
    }

    fn shift_one(&mut self, config: SpriteConfig) {
        if !self.repeats_bit {
            if !config.multicolour {
                self.pixel = (self.bits >> 30) as u8 & 2;
            } else if !self.repeats_pair {
                self.pixel = (self.bits >> 30) as u8;
            }
            self.repeats_pair ^= config.multicolour;
            self.bits <<= 1;
        }
        self.repeats_bit = config.wide && !self.repeats_bit;
    }

    /// Returns the high and low colour bits of all remaining pixels.
    #[inline(always)]
    fn expand_bits(&self, config: SpriteConfig) -> (u64, u64) {
        let widen = |bits: u32| if config.wide { double_bits(bits) } else { u64::from(bits) << 32 };
        match config.multicolour {
            true => (widen((self.bits >> 1 & 0x5555_5555) * 3), widen((self.bits & 0x5555_5555) * 3)),
            false => (widen(self.bits), 0),
        }
    }

    #[inline(always)]
    fn shift_whole(&mut self, count: u16, config: SpriteConfig) -> (u64, u64) {
        let (high, low) = self.expand_bits(config);
        let (high, low) = (high & top_bits_mask(count), low & top_bits_mask(count));
        self.bits = (u64::from(self.bits) << (count >> u16::from(config.wide))) as u32;
        self.pixel = ((high >> (64 - count) & 1) << 1 | low >> (64 - count) & 1) as u8;
        (high, low)
    }

    /// Whether a stored value is possible. A row has 24 bits.
    pub fn is_valid(&self) -> bool {
        (self.bits | self.fetched.unwrap_or(0)) & 0xFF == 0 && self.pixel < 4
    }
}
