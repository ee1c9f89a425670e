//! Renders the frame in strips of eight pixels, following the raster position.

use std::ops::Range;

use super::BANK_SIZE;
use super::paging::PAGE_SIZE;
use super::ports::Ports;
use super::timing::UlaTiming;
use crate::cpu::z80::TStates;
use crate::formats::screen;
use crate::machine::{CharacterGrid, FrameBuffer};

const WIDTH: usize = 320;
const HEIGHT: usize = 240;
const GRID: CharacterGrid = CharacterGrid { left: 32, top: 24, columns: 32, rows: 24 };
const STRIPS_PER_LINE: usize = WIDTH / 8;
const CYCLES_PER_STRIP: TStates = 4;

/// Bits of the 2068's port $FF. The second screen is 8K above the first.
pub const SECOND_SCREEN: u8 = 0x01;
/// The second screen's pixels are the attributes, one for every eight pixels.
pub const HIGH_COLOUR: u8 = 0x02;
/// Each byte is followed by the one that would be its attribute, for 512 pixels in two colours.
pub const HIGH_RESOLUTION: u8 = 0x04;

/// The eight colours, then the same with BRIGHT.
pub const PALETTE: [[u8; 3]; 16] = {
    let mut palette = [[0; 3]; 16];
    let mut colour = 0;
    while colour < 16 {
        let level = if colour < 8 { 0xD7 } else { 0xFF };
        palette[colour as usize] = [(colour >> 1 & 1) * level, (colour >> 2 & 1) * level, (colour & 1) * level];
        colour += 1;
    }
    palette
};

pub fn pixel_address(line: u8, column: u8) -> u16 {
    let line = u16::from(line);
    0x4000 | (line & 0xC0) << 5 | (line & 7) << 8 | (line & 0x38) << 2 | u16::from(column)
}

pub fn attribute_address(row: u8, column: u8) -> u16 {
    0x5800 + 32 * u16::from(row) + u16::from(column)
}

pub fn create_frame_buffer() -> FrameBuffer {
    FrameBuffer::new(WIDTH, HEIGHT, GRID, &PALETTE)
}

/// Returns the T-state at which the top left pixel of the frame buffer is displayed.
pub fn compute_first_cycle(timing: &UlaTiming) -> TStates {
    timing.first_pixel - GRID.top as TStates * timing.line_cycles - GRID.left as TStates / 2
}

/// The number of bytes from [`Ports::screen_offset`] that can be displayed.
pub fn get_screen_length(ports: &Ports) -> usize {
    screen::LENGTH + if ports.paging.port_ff & HIGH_COLOUR == 0 { 0 } else { PAGE_SIZE }
}

/// The ink and the paper, which is also the border, of the high resolution mode.
pub fn decode_high_resolution_colours(port_ff: u8) -> (u8, u8) {
    let ink = port_ff >> 3 & 7;
    (8 + ink, 15 - ink)
}

/// Renders the strips that the raster completes during the T-states `time`.
pub fn draw(frame_buffer: &mut FrameBuffer, memory: &[u8], ports: &Ports, frame: u64, time: Range<TStates>) {
    let timing = ports.timing();
    let first_cycle = compute_first_cycle(timing);
    let finished_by = |now: TStates| {
        let elapsed = now.saturating_sub(first_cycle);
        let (line, strip) =
            ((elapsed / timing.line_cycles) as usize, (elapsed % timing.line_cycles / CYCLES_PER_STRIP) as usize);
        (line * STRIPS_PER_LINE + strip.min(STRIPS_PER_LINE)).min(HEIGHT * STRIPS_PER_LINE)
    };
    let screen = |address: u16| memory[ports.screen_offset() + usize::from(address) - BANK_SIZE];
    let is_flash_phase = frame & 16 != 0;
    let mode = ports.paging.port_ff;
    let high_resolution_colours = (mode & HIGH_RESOLUTION != 0).then(|| decode_high_resolution_colours(mode));
    let strips = finished_by(time.start)..finished_by(time.end);
    // Once a frame buffer has half pixels, it keeps them until a frame starts without any.
    if high_resolution_colours.is_some() && frame_buffer.right_halves.is_empty() {
        frame_buffer.right_halves = frame_buffer.pixels.clone();
    } else if high_resolution_colours.is_none() && strips.contains(&0) {
        frame_buffer.right_halves.clear();
    }
    for strip in strips {
        let (x, y) = (strip % STRIPS_PER_LINE * 8, strip / STRIPS_PER_LINE);
        let pixels = &mut frame_buffer.pixels[8 * strip..][..8];
        let Some((row, column)) = GRID.cell_at(x, y) else {
            pixels.fill(high_resolution_colours.map_or(ports.fe & 7, |(_, paper)| paper));
            if let Some(halves) = frame_buffer.right_halves.get_mut(8 * strip..8 * strip + 8) {
                halves.copy_from_slice(pixels);
            }
            continue;
        };
        let address = pixel_address((y - GRID.top) as u8, column);
        let attribute = match mode & HIGH_COLOUR {
            0 => screen(attribute_address(row, column)),
            _ => memory[usize::from(address) + PAGE_SIZE],
        };
        if let Some((ink, paper)) = high_resolution_colours {
            let bits = u16::from_be_bytes([screen(address), attribute]);
            for (x, (left, right)) in pixels.iter_mut().zip(&mut frame_buffer.right_halves[8 * strip..]).enumerate() {
                [*left, *right] = [0x8000, 0x4000].map(|mask| if bits << (2 * x) & mask != 0 { ink } else { paper });
            }
            continue;
        }
        let inverse = if is_flash_phase && attribute & 0x80 != 0 { 0xFF } else { 0 };
        let bits = screen(address) ^ inverse;
        let (ink, paper) = (attribute & 7 | attribute >> 3 & 8, attribute >> 3 & 15);
        for (x, pixel) in pixels.iter_mut().enumerate() {
            *pixel = if bits << x & 0x80 != 0 { ink } else { paper };
        }
        if let Some(halves) = frame_buffer.right_halves.get_mut(8 * strip..8 * strip + 8) {
            halves.copy_from_slice(pixels);
        }
    }
}
