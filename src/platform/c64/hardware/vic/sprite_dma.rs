//! Which sprites are fetched in a line, and from where.

use serde::{Deserialize, Serialize};

use super::registers::{SPRITE_ENABLE, SPRITE_EXPAND_Y};
use super::sequence::CycleRange;
use super::{Vic, VideoStandard, sprite_indices};
use crate::machine::Cycle;
use crate::machine::state::MAX_STORED_CYCLE;
use crate::platform::c64::hardware::memory::C64Memory;

const NEXT_ROW: u8 = 15;
/// The cycle in which the Y expansion flip-flops toggle.
const EXPANSION_TOGGLE: u8 = 55;
const LAST_BYTE: u8 = 63;

/// Sprite DMA starts in this cycle or the next.
#[inline(always)]
pub const fn dma_start_cycle(standard: VideoStandard) -> u8 {
    display_start_cycle(standard) - 3
}

/// The cycle that sets the display flags, and starts the slot of sprite 0.
#[inline(always)]
pub const fn display_start_cycle(standard: VideoStandard) -> u8 {
    standard.select(57, 58)
}

/// The cycle of a sprite's pointer fetch. Its three bytes follow in the next three half cycles.
pub const fn slot_cycle(standard: VideoStandard, sprite: usize) -> u8 {
    (display_start_cycle(standard) + 2 * sprite as u8) % standard.line_cycles()
}

/// The offset of `cycle` from the start of the sprite slots, which take 16 cycles.
#[inline(always)]
fn slot_offset(standard: VideoStandard, cycle: u8) -> usize {
    let start = display_start_cycle(standard);
    usize::from(if cycle >= start { cycle - start } else { cycle + standard.line_cycles() - start })
}

/// For each standard and cycle, the mask of sprites whose fetch in this line has completed before that cycle.
static FETCHED_BEFORE: [[u8; 128]; 2] = {
    let (mut table, mut index) = ([[0; 128]; 2], 0);
    while index < 2 * 128 * 8 {
        let (standard, cycle, sprite) = (VideoStandard::ALL[index / 1024], index / 8 % 128, index % 8);
        let last_cycle = (slot_cycle(standard, sprite) + 2) % standard.line_cycles();
        table[standard as usize][cycle] |= ((last_cycle < cycle as u8) as u8) << sprite;
        index += 1;
    }
    table
};

/// The mask of sprites whose last byte is fetched in the cycles `from..to` of a line.
#[inline(always)]
pub fn completed_sprites(standard: VideoStandard, from: u8, to: u8) -> u8 {
    let table = &FETCHED_BEFORE[standard as usize];
    table[usize::from(to & 127)] & !table[usize::from(from & 127)]
}

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct SpriteDma {
    /// The DMA flags, a bit for each sprite; `showing` holds the display flags.
    pub fetching: u8,
    pub showing: u8,
    /// The Y expansion flip-flops, inverted: these sprites fetch the same row again.
    repeating: u8,
    /// Sprite 0 started too late to get the bus for its first byte.
    missed_first_byte: bool,
    /// MC and MCBASE.
    offset: [u8; 8],
    row_start: [u8; 8],
    /// The CPU's last access to the VIC in each cycle of the sprite slots. A sprite without DMA latches these values.
    bus: [(Cycle, u8); 16],
}

impl SpriteDma {
    #[inline]
    pub fn record_bus_value(&mut self, standard: VideoStandard, now: Cycle, value: u8) {
        if let Some(bus_value) = self.bus.get_mut(slot_offset(standard, standard.to_raster_position(now).1)) {
            *bus_value = (now, value);
        }
    }

    /// Clears the Y expansion of the mask `sprites` just before `cycle`.
    pub fn clear_y_expansion(&mut self, sprites: u8, cycle: u8) {
        if cycle == NEXT_ROW {
            // Sprite crunch: MC and MCBASE are mixed in the middle of the copy.
            for sprite in sprite_indices(sprites & self.repeating) {
                let (offset, start) = (self.offset[sprite], self.row_start[sprite]);
                self.offset[sprite] = 0x2A & (offset & start) | 0x15 & (offset | start);
            }
        }
        self.repeating &= !sprites;
    }

    /// Whether a stored value is possible.
    pub fn is_valid(&self) -> bool {
        self.offset.iter().chain(&self.row_start).all(|&offset| offset <= LAST_BYTE)
            && self.bus.iter().all(|&(cycle, _)| cycle <= MAX_STORED_CYCLE)
    }
}

impl Vic {
    #[inline(always)]
    pub(super) fn run_sprite_dma(&mut self, cycle_range: CycleRange, memory: &C64Memory) {
        if self.dma.fetching | self.dma.showing != 0
            || cycle_range.to > dma_start_cycle(self.standard) && self.starting_sprites(self.line) != 0
        {
            self.run_active_sprite_dma(cycle_range, memory);
        }
    }

    fn run_active_sprite_dma(&mut self, cycle_range: CycleRange, memory: &C64Memory) {
        let early_sprites = completed_sprites(self.standard, 0, NEXT_ROW);
        let due = completed_sprites(self.standard, cycle_range.from, cycle_range.to);
        self.fetch_sprites(due & early_sprites, memory);
        if cycle_range.contains(NEXT_ROW) {
            let dma = &mut self.dma;
            for sprite in sprite_indices(dma.fetching & !dma.repeating) {
                dma.row_start[sprite] = dma.offset[sprite];
                dma.fetching &= !(u8::from(dma.offset[sprite] == LAST_BYTE) << sprite);
            }
        }
        let start_cycle = dma_start_cycle(self.standard);
        if cycle_range.contains(start_cycle) || cycle_range.contains(start_cycle + 1) {
            self.start_sprites(cycle_range, memory);
        }
        if cycle_range.contains(EXPANSION_TOGGLE) {
            self.dma.repeating ^= self.dma.fetching & self.registers[SPRITE_EXPAND_Y];
        }
        if cycle_range.contains(display_start_cycle(self.standard)) {
            self.dma.offset = self.dma.row_start;
            self.dma.showing = (self.dma.showing | self.sprites_at(self.line)) & self.dma.fetching;
        }
        self.fetch_sprites(due & !early_sprites, memory);
    }

    /// The mask of enabled sprites whose Y matches `line`.
    #[inline(always)]
    fn sprites_at(&self, line: u16) -> u8 {
        self.sprites_by_y[usize::from(line as u8)] & self.registers[SPRITE_ENABLE]
    }

    #[inline(always)]
    pub(super) fn starting_sprites(&self, line: u16) -> u8 {
        self.sprites_at(line) & !self.dma.fetching
    }

    fn start_sprites(&mut self, cycle_range: CycleRange, memory: &C64Memory) {
        let starting = self.starting_sprites(self.line);
        let line_start = self.clock - Cycle::from(cycle_range.from);
        for sprite in sprite_indices(starting & !self.dma.showing) {
            // A sprite far to the right displays the bus values that it latched in its last slot, before its DMA
            // started.
            let bus_value = |(cycle, value): (Cycle, u8)| if cycle + 9 >= line_start { value } else { 0xFF };
            let [first, last] = [0, 1].map(|half| bus_value(self.dma.bus[2 * sprite + half]));
            self.pixels.shifters[sprite].preload([first, memory.read_video(self.bank | 0x3FFF), last]);
        }
        for sprite in sprite_indices(starting) {
            self.dma.row_start[sprite] = 0;
        }
        self.dma.missed_first_byte |= starting & 1 != 0 && !cycle_range.contains(dma_start_cycle(self.standard));
        self.dma.fetching |= starting;
        self.dma.repeating &= !starting;
    }

    /// Fetches each sprite's three bytes at once, which is equivalent because the CPU is stalled.
    #[inline(always)]
    fn fetch_sprites(&mut self, sprites: u8, memory: &C64Memory) {
        for sprite in sprite_indices(sprites & self.dma.fetching) {
            let (data_address, offset) = (self.sprite_data_address(sprite, memory), self.dma.offset[sprite]);
            let block = memory.read_video_block::<64>(data_address);
            let byte = |index: u8| block[usize::from((offset + index) & 63)];
            let late = sprite == 0 && std::mem::take(&mut self.dma.missed_first_byte);
            self.pixels.shifters[sprite].latch_row([if late { 0xFF } else { byte(0) }, byte(1), byte(2)]);
            self.dma.offset[sprite] = (offset + 3) & 63;
        }
    }

    pub fn sprite_pointer_address(&self, sprite: usize) -> u16 {
        self.bank | self.registers.screen_offset() | 0x3F8 | sprite as u16
    }

    /// The address of a sprite's 63 bytes.
    #[inline(always)]
    pub fn sprite_data_address(&self, sprite: usize, memory: &C64Memory) -> u16 {
        self.bank | u16::from(memory.read_video(self.sprite_pointer_address(sprite))) << 6
    }

    /// Returns the address that the VIC reads in the first half of `cycle`, which is outside the display window.
    pub(super) fn sprite_bus_address(&self, cycle: u8, memory: &C64Memory) -> u16 {
        let offset = slot_offset(self.standard, cycle);
        match (offset / 2, offset % 2) {
            (sprite @ 0..8, 0) => self.sprite_pointer_address(sprite),
            (sprite @ 0..8, _) if self.dma.fetching >> sprite & 1 != 0 => {
                self.sprite_data_address(sprite, memory) | u16::from((self.dma.offset[sprite] + 1) & 63)
            }
            _ => self.bank | 0x3FFF,
        }
    }
}
