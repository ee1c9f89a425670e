//! The VIC-II: the PAL 6569 and the NTSC 6567R8.
//!
//! The VIC is updated lazily, before any change to its registers or to memory that it reads. It can therefore run many
//! cycles of a line at once, in two stages: [`sequence`] performs the fetches, and [`pixels`] computes collisions and,
//! if there is a frame buffer, the image. [`schedule`] predicts the next stall and interrupt.
//!
//! Cycles within a line count from 0, one less than in Christian Bauer's article. In every cycle the VIC acts before
//! the CPU's access.

mod graphics;
mod pixels;
pub mod registers;
mod render;
mod schedule;
mod sequence;
mod shifter;
mod sprite_dma;

pub use render::{PALETTE, compute_first_visible_cycle, create_frame_buffer};

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use pixels::PixelPipeline;
use registers::VicRegisters;
use sprite_dma::SpriteDma;

use super::VideoStandard;
use super::interrupt::InterruptLine;
use super::memory::C64Memory;
use crate::formats::Result;
use crate::machine::state::{ensure_in_range, long_array};
use crate::machine::{Cycle, FrameBuffer};

const COLUMNS: usize = 40;
/// The light pen latches the X coordinate of the pixel that is this far after the first of the cycle.
const LIGHT_PEN_DELAY_PIXELS: u16 = 12;

// Interrupt sources in $D019.
const RASTER: u8 = 0x01;
const LIGHT_PEN: u8 = 0x08;

/// The VIC's inputs and output: memory, colour RAM and the frame buffer.
pub struct VicBus<'a> {
    pub memory: &'a C64Memory,
    pub colour_ram: &'a [u8; 1024],
    pub frame_buffer: Option<&'a mut FrameBuffer>,
}

/// The video matrix counters and line buffer.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct MatrixSequencer {
    /// Whether DEN was set in line $30, which enables this frame's bad lines.
    enabled: bool,
    /// Whether this is a bad line; `stall_start` is the cycle at which it pulled BA low.
    bad_line: bool,
    stall_start: u8,
    idle: bool,
    /// VC, VCBASE, RC and VMLI.
    video_counter: u16,
    video_counter_base: u16,
    pixel_row: u8,
    column: u8,
    /// The row's screen codes and colours.
    #[serde(with = "long_array")]
    row: [[u8; 2]; COLUMNS],
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct BorderUnit {
    /// The main border flip-flop. The border is drawn while it is set.
    closed: bool,
    /// The vertical border flip-flop, which keeps the main one set, and its value from the next left edge on.
    vertical: bool,
    vertical_next: bool,
    /// The range of pixels in this line that the border does not cover, as known so far.
    open_range: (u16, u16),
}

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
struct LightPen {
    asserted: bool,
    /// Whether the position has been latched, which happens once per frame.
    latched: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Vic {
    #[serde(skip)]
    pub standard: VideoStandard,
    /// The first cycle that the VIC has not run; `line` and `cycle` are its raster position.
    clock: Cycle,
    line: u16,
    cycle: u8,
    pub registers: VicRegisters,
    /// The register that was written in the last cycle run.
    pending_write: Option<u8>,
    /// The base address of the VIC's 16K bank.
    pub bank: u16,
    /// The value on the data bus from the stalled CPU's read.
    pub cpu_data: u8,
    raster_matches: bool,
    interrupt_flags: u8,
    pub irq: InterruptLine,
    light_pen: LightPen,
    sequencer: MatrixSequencer,
    border: BorderUnit,
    /// For each Y coordinate, the mask of the sprites at that Y.
    #[serde(with = "long_array")]
    sprites_by_y: [u8; 256],
    dma: SpriteDma,
    pixels: PixelPipeline,
}

/// Yields the indices of the set bits of `sprites`, lowest first.
fn sprite_indices(mut sprites: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let sprite = (sprites != 0).then(|| sprites.trailing_zeros() as usize & 7);
        sprites &= sprites.wrapping_sub(1);
        sprite
    })
}

impl Vic {
    pub fn new(standard: VideoStandard) -> Self {
        Vic {
            standard,
            clock: 0,
            line: 0,
            cycle: 0,
            registers: VicRegisters::RESET,
            pending_write: None,
            bank: 0,
            cpu_data: 0,
            raster_matches: false,
            interrupt_flags: 0,
            irq: InterruptLine::default(),
            light_pen: LightPen::default(),
            sequencer: MatrixSequencer {
                enabled: false,
                bad_line: false,
                stall_start: 0,
                idle: true,
                video_counter: 0,
                video_counter_base: 0,
                pixel_row: 0,
                column: 0,
                row: [[0; 2]; COLUMNS],
            },
            border: BorderUnit { closed: true, vertical: true, vertical_next: true, open_range: (0, 0) },
            sprites_by_y: std::array::from_fn(|y| if y == 0 { 0xFF } else { 0 }),
            dma: SpriteDma::default(),
            pixels: PixelPipeline::new(),
        }
    }

    /// Whether any sprite is being fetched or displayed. This cannot become true between updates, since sprite DMA
    /// stalls the CPU.
    pub fn has_sprites(&self) -> bool {
        self.dma.fetching | self.pixels.active_sprites() != 0
    }

    fn raise_interrupts(&mut self, sources: u8, cycle: Cycle) {
        self.interrupt_flags |= sources;
        self.irq.set(self.interrupt_flags & self.registers.interrupt_mask() != 0, cycle);
    }

    /// Sets the light pen input from the next cycle on. It shares a line with joystick 1's fire button.
    pub fn set_light_pen(&mut self, asserted: bool) {
        if asserted && !self.light_pen.asserted && !self.light_pen.latched {
            let line = self.standard.to_raster_counter((self.line, self.cycle));
            self.light_pen.latched = true;
            if line != self.standard.line_count() - 1 || self.cycle == 0 {
                let x = pixels::to_sprite_x(self.standard, 8 * u16::from(self.cycle) + LIGHT_PEN_DELAY_PIXELS);
                self.registers.latch_light_pen((x / 2) as u8, line as u8);
                self.raise_interrupts(LIGHT_PEN, self.clock);
            }
        }
        self.light_pen.asserted = asserted;
    }

    pub fn is_light_pen_asserted(&self) -> bool {
        self.light_pen.asserted
    }

    /// Checks a stored VIC, which must have run up to `clock`.
    pub fn validate(&self, clock: Cycle) -> Result<()> {
        let position = self.standard.to_raster_position(clock);
        ensure_in_range(self.clock == clock && (self.line, self.cycle) == position, "the VIC's clock")?;
        ensure_in_range(self.bank.is_multiple_of(0x4000), "the VIC's bank")?;
        ensure_in_range(self.pending_write.is_none_or(|register| register < 64), "the VIC's pending write")?;
        let select_sprites = |y: usize| {
            (0..8).filter(|&sprite| usize::from(self.registers.sprite_y(sprite)) == y).map(|sprite| 1 << sprite).sum()
        };
        let sprites_by_y: [u8; 256] = std::array::from_fn(select_sprites);
        ensure_in_range(self.sprites_by_y == sprites_by_y, "the VIC's table of sprite lines")?;
        ensure_in_range(self.is_sequencer_valid(), "the VIC's matrix sequencer")?;
        ensure_in_range(self.dma.is_valid(), "the VIC's sprite DMA")?;
        ensure_in_range(self.pixels.is_valid(self.standard), "the VIC's pixel pipeline")
    }
}

/// Omits the state that is maintained only while rendering.
impl Hash for Vic {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let written = self.pending_write.filter(|&register| register < registers::BORDER_COLOUR);
        (self.clock, &self.registers, written, self.bank, self.raster_matches, self.interrupt_flags, self.irq)
            .hash(state);
        (&self.light_pen, &self.sequencer, &self.border, &self.dma, &self.pixels).hash(state);
    }
}
