//! The VIC's first stage: bad lines, the video counters, the border and the fetches.

use super::graphics::FetchedCell;
use super::registers::{BITMAP, CONTROL_1, CONTROL_2, DISPLAY_ENABLE, EXTENDED_COLOUR, FULL_SIZE};
use super::{COLUMNS, LIGHT_PEN, RASTER, Vic, VicBus, VideoStandard};
use crate::machine::Cycle;
use crate::platform::c64::hardware::memory::{C64Memory, is_video_rom_address};

pub const FIRST_BAD_LINE: u16 = 0x30;
pub const LAST_BAD_LINE: u16 = 0xF7;

const FIRST_REFRESH: u8 = 10;
/// A bad line stalls the CPU from this cycle until the last fetch.
pub const FIRST_STALL: u8 = 11;
const ROW_BEGINS: u8 = 13;
const FIRST_FETCH: u8 = 15;
pub const LAST_FETCH: u8 = 54;
const ROW_ENDS: u8 = 57;
/// The VIC takes the bus this many cycles after BA falls, since the CPU may have three writes to finish.
const BUS_DELAY: u8 = 3;
/// A fetched byte leaves the graphics pipeline after this many cycles.
const PIPELINE_DEPTH: u8 = 3;

/// A range of cycles within one line, in which no register changes.
#[derive(Clone, Copy)]
pub struct CycleRange {
    pub from: u8,
    pub to: u8,
}

impl CycleRange {
    #[inline(always)]
    pub fn contains(self, cycle: u8) -> bool {
        self.from <= cycle && cycle < self.to
    }
}

impl Vic {
    /// Runs the cycles before `until`.
    pub fn advance(&mut self, until: Cycle, vic_bus: &mut VicBus) {
        const PAL_CYCLES: u8 = VideoStandard::Pal.line_cycles();
        const NTSC_CYCLES: u8 = VideoStandard::Ntsc.line_cycles();
        let line_cycles = self.standard.line_cycles();
        while self.clock < until {
            // The cycle after a write runs by itself, and so does the cycle before the raster counter wraps.
            let is_single_cycle = self.pending_write.is_some() || (self.line, self.cycle) == (0, 0);
            let cycles =
                if is_single_cycle { 1 } else { (until - self.clock).min((line_cycles - self.cycle).into()) as u8 };
            // A whole line has constant bounds, for which the compiler removes the tests of `cycle_range`.
            if cycles == NTSC_CYCLES {
                self.run(CycleRange { from: 0, to: NTSC_CYCLES }, None, vic_bus);
            } else if cycles == PAL_CYCLES && self.standard == VideoStandard::Pal {
                self.run(CycleRange { from: 0, to: PAL_CYCLES }, None, vic_bus);
            } else {
                let pending_write = self.pending_write.take();
                self.run(CycleRange { from: self.cycle, to: self.cycle + cycles }, pending_write, vic_bus);
            }
        }
    }

    #[inline(always)]
    fn run(&mut self, cycle_range: CycleRange, pending_write: Option<u8>, vic_bus: &mut VicBus) {
        if cycle_range.from == 0 {
            self.begin_line();
        } else if (self.line, cycle_range.from) == (0, 1) {
            self.begin_frame();
        } else if pending_write.is_some() && cycle_range.from < FIRST_FETCH {
            self.compare_raster();
        }
        if cycle_range.contains(ROW_BEGINS) {
            let sequencer = &mut self.sequencer;
            sequencer.video_counter = sequencer.video_counter_base;
            sequencer.column = 0;
            if sequencer.bad_line {
                sequencer.pixel_row = 0;
            }
        }
        if cycle_range.to > FIRST_FETCH {
            self.run_display_window(cycle_range, vic_bus);
            if pending_write.is_some() {
                self.compare_raster();
            }
        }
        if cycle_range.contains(ROW_ENDS) {
            self.end_row();
        }
        self.run_sprite_dma(cycle_range, vic_bus.memory);
        if self.has_sprites() || vic_bus.frame_buffer.is_some() {
            self.run_pixels(cycle_range, pending_write, vic_bus.frame_buffer.as_deref_mut());
        } else if let Some(register) = pending_write {
            self.pixels.apply_whole_write(self.standard, register, &self.registers);
        }

        self.clock += Cycle::from(cycle_range.to - cycle_range.from);
        self.cycle = cycle_range.to;
        if cycle_range.to == self.standard.line_cycles() {
            self.line = if self.line == self.standard.line_count() - 1 { 0 } else { self.line + 1 };
            self.cycle = 0;
        }
    }

    #[inline(always)]
    fn begin_line(&mut self) {
        // Line $30's last cycle still counts for enabling the display.
        if self.line == FIRST_BAD_LINE + 1 {
            self.sequencer.enabled |= self.registers[CONTROL_1] & DISPLAY_ENABLE != 0;
        }
        self.sequencer.bad_line = false;
        self.compare_raster();
        self.border.vertical = self.border.vertical_next;
        let line_pixels = self.standard.line_pixels();
        self.border.open_range = (if self.border.closed { line_pixels } else { 0 }, line_pixels);
        self.pixels.graphics.begin_line();
    }

    fn begin_frame(&mut self) {
        self.sequencer.enabled = false;
        self.sequencer.video_counter_base = 0;
        self.sequencer.video_counter = 0;
        self.light_pen.latched = self.light_pen.asserted;
        if self.light_pen.asserted {
            self.registers.latch_light_pen(self.standard.select(0xD1, 0xD5), 0);
            self.raise_interrupts(LIGHT_PEN, self.clock);
        }
        self.compare_raster();
    }

    /// Performs the raster interrupt, border and bad line comparisons. The chip makes them in every cycle, but their
    /// results change only in a new line or after a register write.
    #[inline(always)]
    fn compare_raster(&mut self) {
        let (line, control) = (self.standard.to_raster_counter((self.line, self.cycle)), self.registers[CONTROL_1]);
        let matches = line == self.registers.raster_compare();
        if matches && !self.raster_matches {
            self.raise_interrupts(RASTER, self.clock);
        }
        self.raster_matches = matches;

        let (top, bottom) = self.vertical_edges();
        if line == top && control & DISPLAY_ENABLE != 0 {
            self.border.vertical = false;
            self.border.vertical_next = false;
        }
        self.border.vertical_next |= line == bottom;

        self.sequencer.enabled |= line == FIRST_BAD_LINE && control & DISPLAY_ENABLE != 0;
        let bad_line = self.sequencer.enabled && self.could_be_bad_line(line);
        if bad_line && !self.sequencer.bad_line {
            self.sequencer.stall_start = self.cycle.max(FIRST_STALL);
            self.sequencer.idle = false;
        }
        self.sequencer.bad_line = bad_line;
    }

    #[inline(always)]
    pub(super) fn could_be_bad_line(&self, line: u16) -> bool {
        (line as u8 ^ self.registers[CONTROL_1]) & 7 == 0 && (FIRST_BAD_LINE..=LAST_BAD_LINE).contains(&line)
    }

    #[inline(always)]
    fn vertical_edges(&self) -> (u16, u16) {
        if self.registers[CONTROL_1] & FULL_SIZE != 0 { (51, 251) } else { (55, 247) }
    }

    #[inline(always)]
    fn end_row(&mut self) {
        let sequencer = &mut self.sequencer;
        if sequencer.pixel_row == 7 {
            sequencer.idle = !sequencer.bad_line;
            sequencer.video_counter_base = sequencer.video_counter;
        }
        if !sequencer.idle {
            sequencer.pixel_row = (sequencer.pixel_row + 1) & 7;
        }
    }

    /// Runs the fetches and the side border comparisons.
    #[inline(always)]
    fn run_display_window(&mut self, cycle_range: CycleRange, vic_bus: &VicBus) {
        // The cycles in which the edges are compared, and the pixels at which they appear.
        let wide = self.registers[CONTROL_2] & FULL_SIZE != 0;
        let (left, left_pixel, right, right_pixel) = if wide { (16, 136, 56, 456) } else { (17, 143, 55, 447) };
        let mut from = cycle_range.from;
        if cycle_range.contains(left) {
            self.border.vertical_next |= self.line == self.vertical_edges().1;
            if self.border.vertical != self.border.vertical_next {
                self.fetch(from, left, vic_bus);
                from = left;
                self.border.vertical = self.border.vertical_next;
            }
            if self.border.closed && !self.border.vertical {
                self.border.closed = false;
                self.border.open_range.0 = left_pixel;
            }
        }
        self.fetch(from, cycle_range.to, vic_bus);
        if cycle_range.contains(right) && !self.border.closed {
            self.border.closed = true;
            self.border.open_range.1 = right_pixel;
        }
    }

    /// Runs the graphics fetches of the cycles `from..to`, each with the video matrix fetch of the preceding half
    /// cycle.
    #[inline(always)]
    fn fetch(&mut self, from: u8, to: u8, vic_bus: &VicBus) {
        let (first, end) = (from.max(FIRST_FETCH), to.min(LAST_FETCH + 1));
        if first >= end {
            return;
        }
        if self.sequencer.bad_line {
            self.fetch_row(first, end, vic_bus);
        }
        if vic_bus.frame_buffer.is_some() {
            self.fetch_graphics(first, first, end, vic_bus.memory);
        } else if self.pixels.active_sprites() != 0 {
            // The last `PIPELINE_DEPTH` cells are always fetched: the CPU can move a sprite over them before they are
            // displayed.
            let required = self.pixels.compute_required_fetches(from) | u64::MAX << (to - PIPELINE_DEPTH);
            let mut cycles = required & ((1 << end) - (1 << first));
            while cycles != 0 {
                let (start, after) = (cycles.trailing_zeros(), cycles + cycles.isolate_lowest_one());
                self.fetch_graphics(first, start as u8, after.trailing_zeros() as u8, vic_bus.memory);
                cycles &= after;
            }
        }
        if !self.sequencer.idle {
            self.sequencer.video_counter = (self.sequencer.video_counter + u16::from(end - first)) & 0x3FF;
            self.sequencer.column += end - first;
        }
    }

    fn fetch_row(&mut self, first: u8, end: u8, vic_bus: &VicBus) {
        let (screen, sequencer) = (self.bank | self.registers.screen_offset(), &mut self.sequencer);
        let row = &mut sequencer.row[sequencer.column.into()..][..(end - first).into()];
        for (cell, entry) in (sequencer.video_counter..).zip(&mut *row) {
            *entry = [vic_bus.memory.read_video(screen | cell & 0x3FF), vic_bus.colour_ram[usize::from(cell & 0x3FF)]];
        }
        // Until the VIC has the bus, it reads $FF as the screen code and the CPU's data as the colour.
        let invalid_count = (sequencer.stall_start + BUS_DELAY + 1).clamp(first, end) - first;
        row[..invalid_count.into()].fill([0xFF, self.cpu_data & 15]);
    }

    /// Fetches graphics for the cycles `from..end`. The counters hold their values for cycle `first`.
    fn fetch_graphics(&mut self, first: u8, from: u8, end: u8, memory: &C64Memory) {
        let (control, before) = (self.registers[CONTROL_1], self.pixels.registers[CONTROL_1]);
        let scroll = self.registers[CONTROL_2] & 7;
        let columns = usize::from(from - FIRST_FETCH)..usize::from(end - FIRST_FETCH);
        if self.border.vertical {
            return self.pixels.graphics.fill_blank(columns);
        }
        if self.sequencer.idle {
            let cell = FetchedCell { bits: memory.read_video(self.idle_address()), code: 0, colour: 0, scroll };
            return self.pixels.graphics.load(columns, |_| cell);
        }
        // The bitmap bit takes a cycle longer to clear than to set.
        let (mut addressing, mut old_addressing) = (self.graphics_address(control | before & BITMAP), None);
        if (control ^ before) & BITMAP != 0 {
            let [old, new] = [before, control].map(|control| self.graphics_address(control));
            let code = self.sequencer.row[usize::from(self.sequencer.column)][0];
            let cell = self.sequencer.video_counter;
            // A switch from RAM to ROM takes effect between the low and high bytes of the address.
            if !is_video_rom_address(old.resolve(cell, code)) && is_video_rom_address(new.resolve(cell, code)) {
                addressing = new;
                old_addressing = Some(old);
            }
        }
        let skipped = from - first;
        let row = &self.sequencer.row[usize::from(self.sequencer.column + skipped)..];
        let first_cell = self.sequencer.video_counter + u16::from(skipped);
        if !addressing.bitmap && old_addressing.is_none() {
            // The common case, with the choice between RAM and ROM hoisted out of the loop.
            let font = memory.read_video_block::<0x800>(addressing.base & 0xF800);
            return self.pixels.graphics.load(columns, |index| {
                let [code, colour] = row[index];
                FetchedCell { bits: font[usize::from(addressing.resolve(0, code) & 0x7FF)], code, colour, scroll }
            });
        }
        self.pixels.graphics.load(columns, |index| {
            let ([code, colour], cell) = (row[index], first_cell + index as u16);
            let address = addressing.resolve(cell, code);
            let address = old_addressing.map_or(address, |old| address & 0xFF00 | old.resolve(cell, code) & 0x00FF);
            FetchedCell { bits: memory.read_video(address), code, colour, scroll }
        });
    }

    fn graphics_address(&self, control: u8) -> GraphicsAddress {
        let bitmap = control & BITMAP != 0;
        let base = if bitmap { self.registers.bitmap_offset() } else { self.registers.character_offset() };
        let mask = if control & EXTENDED_COLOUR != 0 { 0xF9FF } else { 0xFFFF };
        GraphicsAddress { base: self.bank | base | u16::from(self.sequencer.pixel_row), mask, bitmap }
    }

    fn idle_address(&self) -> u16 {
        self.bank | if self.registers[CONTROL_1] & EXTENDED_COLOUR != 0 { 0x39FF } else { 0x3FFF }
    }

    /// Returns the byte that the VIC read in the last cycle run. The CPU reads it from unmapped addresses.
    pub fn bus_value(&self, memory: &C64Memory) -> u8 {
        let (line, cycle) = self.standard.to_raster_position(self.clock.saturating_sub(1));
        let sequencer = &self.sequencer;
        memory.read_video(match cycle {
            FIRST_REFRESH..FIRST_FETCH => {
                self.bank | 0x3F00 | u16::from(!((line * 5) as u8).wrapping_add(cycle - FIRST_REFRESH))
            }
            FIRST_FETCH..=LAST_FETCH if sequencer.idle || sequencer.column == 0 => self.idle_address(),
            FIRST_FETCH..=LAST_FETCH => {
                let code = sequencer.row[usize::from(sequencer.column - 1) % COLUMNS][0];
                self.graphics_address(self.registers[CONTROL_1]).resolve(sequencer.video_counter.wrapping_sub(1), code)
            }
            _ => self.sprite_bus_address(cycle, memory),
        })
    }

    /// Whether a stored sequencer is possible in the current cycle.
    pub(super) fn is_sequencer_valid(&self) -> bool {
        let sequencer = &self.sequencer;
        let fetch_count = if self.cycle > ROW_BEGINS { self.cycle.saturating_sub(FIRST_FETCH) } else { u8::MAX };
        sequencer.column <= fetch_count.min(COLUMNS as u8)
            && sequencer.stall_start < self.standard.line_cycles()
            && sequencer.video_counter | sequencer.video_counter_base <= 0x3FF
            && sequencer.pixel_row < 8
            && sequencer.row.iter().all(|&[_, colour]| colour < 16)
    }
}

/// Computes the address of a cell's graphics byte in the current line.
#[derive(Clone, Copy)]
struct GraphicsAddress {
    base: u16,
    mask: u16,
    bitmap: bool,
}

impl GraphicsAddress {
    #[inline(always)]
    fn resolve(self, cell: u16, code: u8) -> u16 {
        (self.base | if self.bitmap { cell & 0x3FF } else { code.into() } << 3) & self.mask
    }
}
