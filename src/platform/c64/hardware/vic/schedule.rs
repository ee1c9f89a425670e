//! Predicts the VIC's next stall and interrupt. A prediction may be early, but never late.

use super::registers::{
    BACKGROUND_COLLISIONS, BITMAP, CONTROL_1, DISPLAY_ENABLE, RASTER_LINE, SPRITE_COLLISIONS, SPRITE_ENABLE,
};
use super::sequence::{FIRST_BAD_LINE, FIRST_STALL, LAST_BAD_LINE, LAST_FETCH};
use super::sprite_dma::{dma_start_cycle, slot_cycle};
use super::{LIGHT_PEN, RASTER, Vic, VicBus, VideoStandard, sprite_indices};
use crate::machine::Cycle;

/// A stall mask has a bit for each cycle of a line in which BA is low, so that the CPU cannot read.
const BAD_LINE_STALLS: u128 = (1 << LAST_FETCH) - (1 << FIRST_STALL);
/// For each standard, the stall mask for each mask of fetching sprites. BA goes low three cycles before a sprite's slot.
static SPRITE_STALLS: [[u128; 256]; 2] = {
    let (mut table, mut index) = ([[0; 256]; 2], 0);
    while index < 2 * 256 * 8 * 5 {
        let (standard, sprites) = (VideoStandard::ALL[index / 40 / 256], index / 40 % 256);
        let (sprite, line_cycles) = (index / 5 % 8, standard.line_cycles());
        let cycle = (slot_cycle(standard, sprite) + line_cycles - 3 + (index % 5) as u8) % line_cycles;
        table[standard as usize][sprites] |= (sprites as u128 >> sprite & 1) << cycle;
        index += 1;
    }
    table
};

impl Vic {
    /// The first cycle from `now` on in which the CPU can read. The VIC runs through that cycle.
    pub fn wait_for_bus(&mut self, mut now: Cycle, vic_bus: &mut VicBus) -> Cycle {
        loop {
            self.advance(now + 1, vic_bus);
            let cycle = self.cycle.checked_sub(1).unwrap_or(self.standard.line_cycles() - 1);
            let bad_line = if self.sequencer.bad_line { BAD_LINE_STALLS } else { 0 };
            let stall_count = ((bad_line | self.sprite_stalls(self.dma.fetching)) >> cycle).trailing_ones() as u8;
            if stall_count == 0 {
                return now;
            }
            // The set of fetching sprites is known only from `start` on.
            let start = dma_start_cycle(self.standard);
            now += Cycle::from(if cycle < start { stall_count.min(start - cycle) } else { stall_count });
        }
    }

    pub fn next_stall_cycle(&self) -> Cycle {
        if self.is_comparison_due() {
            return self.clock;
        }
        let stalls = self.possible_stalls(self.line) >> self.cycle;
        if stalls != 0 {
            return self.clock + Cycle::from(stalls.trailing_zeros());
        }
        let next = self.wrap_line(self.line + 1);
        let lines = if self.dma.fetching != 0 { 0 } else { self.lines_until_next_stall(next) };
        let stalls = self.possible_stalls(self.wrap_line(next + lines));
        self.line_start_cycle(lines + 1) + Cycle::from(stalls.trailing_zeros() % u128::BITS)
    }

    #[inline(always)]
    fn sprite_stalls(&self, sprites: u8) -> u128 {
        SPRITE_STALLS[self.standard as usize][usize::from(sprites)]
    }

    fn is_comparison_due(&self) -> bool {
        self.pending_write.is_some() && {
            let changed = |register| self.registers[register] != self.pixels.registers[register];
            changed(CONTROL_1) || changed(RASTER_LINE) || self.pending_write == Some(RASTER_LINE)
        }
    }

    fn may_have_bad_lines(&self) -> bool {
        self.sequencer.enabled || self.registers[CONTROL_1] & DISPLAY_ENABLE != 0
    }

    #[inline(always)]
    fn possible_stalls(&self, line: u16) -> u128 {
        let bad_line = if self.could_be_bad_line(line) && self.may_have_bad_lines() { BAD_LINE_STALLS } else { 0 };
        // Sprites 3 to 7 start in this line and are first fetched in the next.
        let start =
            if self.starting_sprites(line) != 0 { u128::from(3u64 << dma_start_cycle(self.standard)) } else { 0 };
        bad_line | start | self.sprite_stalls(self.dma.fetching)
    }

    /// The number of lines from `line` on that have no bad line and no sprite start.
    fn lines_until_next_stall(&self, line: u16) -> u16 {
        let (scroll, line_count) = (u16::from(self.registers[CONTROL_1] & 7), self.standard.line_count());
        let bad_line = (line + (scroll.wrapping_sub(line) & 7)).max(FIRST_BAD_LINE + scroll);
        let bad_line = if bad_line > LAST_BAD_LINE { line_count + FIRST_BAD_LINE + scroll } else { bad_line };
        let mut lines = if self.may_have_bad_lines() { bad_line - line } else { line_count };
        for sprite in sprite_indices(self.registers[SPRITE_ENABLE]) {
            let y = self.registers.sprite_y(sprite);
            let ahead = u16::from(y.wrapping_sub(line as u8));
            lines = lines.min(if line + ahead < line_count { ahead } else { line_count - line + u16::from(y) });
        }
        lines
    }

    /// Converts `line`, which is in this frame or the next, to a raster line.
    #[inline(always)]
    fn wrap_line(&self, line: u16) -> u16 {
        line.checked_sub(self.standard.line_count()).unwrap_or(line)
    }

    /// The first cycle of the line that is `lines` after the current one.
    fn line_start_cycle(&self, lines: u16) -> Cycle {
        self.clock - Cycle::from(self.cycle) + Cycle::from(lines) * Cycle::from(self.standard.line_cycles())
    }

    /// The cycle at which the raster counter next becomes `line`.
    fn next_raster_cycle(&self, line: u16) -> Cycle {
        let cycle = self.line_start_cycle(self.wrap_line(line + self.standard.line_count() - self.line))
            + Cycle::from(line == 0);
        if cycle < self.clock { cycle + self.standard.timing().cycles_per_frame() } else { cycle }
    }

    /// The earliest cycle at which the collision register `register` could change, unless sprite DMA starts.
    #[inline]
    pub fn next_collision_cycle(&self, register: u8) -> Cycle {
        if !self.has_sprites() {
            return Cycle::MAX;
        }
        let idle_pixels = if self.pending_write.is_some() {
            0
        } else {
            self.pixels.pixels_until_next_collision(self.standard, register, 8 * u16::from(self.cycle))
        };
        self.clock + Cycle::from(idle_pixels / 8)
    }

    #[inline]
    pub fn next_interrupt_cycle(&self) -> Cycle {
        let armed = if self.irq.is_asserted() { 0 } else { self.registers.interrupt_mask() };
        if armed == 0 { Cycle::MAX } else { self.next_interrupt_from(armed) }
    }

    fn next_interrupt_from(&self, armed: u8) -> Cycle {
        if self.is_comparison_due() {
            return self.clock;
        }
        let compare = self.registers.raster_compare();
        let mut next = if armed & RASTER != 0 && compare < self.standard.line_count() {
            self.next_raster_cycle(compare)
        } else {
            Cycle::MAX
        };
        if armed & LIGHT_PEN != 0 && self.light_pen.asserted {
            next = next.min(self.next_raster_cycle(0));
        }
        for register in [SPRITE_COLLISIONS, BACKGROUND_COLLISIONS] {
            if armed & self.pixels.armed_collision_interrupt(register) != 0 {
                next = next.min(self.next_collision_cycle(register));
            }
        }
        next
    }

    /// Returns a bit for each 1K block that the VIC could fetch graphics from before a register changes. The video
    /// matrix and sprite data are read only while the CPU is stalled, so they need no write hooks.
    pub fn compute_fetch_blocks(&self) -> u64 {
        let blocks = |address: u16, count: u32| ((1 << count) - 1) << (address >> 10);
        // The previous mode's fetch address persists for one cycle, but the CPU cannot write that soon.
        let graphics_blocks = match self.registers[CONTROL_1] & BITMAP {
            0 => blocks(self.registers.character_offset(), 2),
            _ => blocks(self.registers.bitmap_offset(), 8),
        };
        (graphics_blocks | blocks(0x3800, 2)) << (self.bank >> 10)
    }

    /// Whether `address` is the one that the VIC reads in the slots of sprites without DMA.
    pub fn is_idle_address(&self, address: u16) -> bool {
        address == self.bank | 0x3FFF
    }
}
