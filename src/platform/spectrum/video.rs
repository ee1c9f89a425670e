//! What the Spectrum displays.

use std::ops::Range;

use super::font::UDG_COUNT;
use super::hardware::{FONT, PALETTE, Spectrum};
use super::system_variables::{CHARS, UDG};
use crate::machine::{GlyphSet, Machine, MemoryBank, VideoAdapter};

pub const COLOUR_NAMES: [&str; 8] = ["black", "blue", "red", "magenta", "green", "cyan", "yellow", "white"];
/// The pixels and the attributes.
const SCREEN_MEMORY: Range<usize> = 0x4000..0x5B00;
const UDG_BYTE_COUNT: usize = 8 * UDG_COUNT as usize;
/// CHARS points this far below the first glyph, that of the space.
const FONT_OFFSET: u16 = 0x100;
/// PLOT counts rows upwards, from above the lower screen.
const TOP_PLOT_ROW: usize = 175;

pub struct SpectrumVideo;

impl VideoAdapter for SpectrumVideo {
    fn palette(&self) -> &'static [[u8; 3]; 16] {
        &PALETTE
    }

    fn peek_video(&self, machine: &dyn Machine, address: u16) -> u8 {
        machine.peek(address)
    }

    fn peek_ram(&self, machine: &dyn Machine, address: u16) -> u8 {
        machine.peek(address)
    }

    /// The screen, the user-defined graphics and the font.
    fn find_displayed_ranges(&self, machine: &dyn Machine) -> Vec<Range<usize>> {
        let udgs = usize::from(machine.peek_word(UDG));
        let font = usize::from(machine.peek_word(CHARS)) + usize::from(FONT_OFFSET);
        vec![SCREEN_MEMORY, udgs..udgs + UDG_BYTE_COUNT, font..font + FONT.len()]
    }

    fn find_shadow_screen_bank(&self, machine: &dyn Machine) -> Option<&'static MemoryBank> {
        let screen_offset = machine.downcast::<Spectrum>()?.screen_offset();
        let banks = machine.model().spec().memory_map.banks;
        banks.iter().find(|bank| bank.first_physical == screen_offset && bank.fixed_start.is_none())
    }

    fn read_character_set(&self, machine: &dyn Machine) -> GlyphSet {
        let address = machine.peek_word(CHARS).wrapping_add(FONT_OFFSET);
        let bytes = if machine.is_rom(address) { FONT.to_vec() } else { machine.peek_bytes(address, FONT.len()) };
        GlyphSet { address, bytes, format_name: |index| format!("Character {}", index + 32) }
    }

    fn read_udgs(&self, machine: &dyn Machine) -> Option<GlyphSet> {
        let address = machine.peek_word(UDG);
        let bytes = machine.peek_bytes(address, UDG_BYTE_COUNT);
        Some(GlyphSet { address, bytes, format_name: |index| format!("UDG {}", char::from(b'a' + index as u8)) })
    }

    fn describe_cell(&self, machine: &dyn Machine, row: u8, column: u8) -> String {
        let attribute = machine.peek(machine.cell_colour_address(row, column));
        let [ink, paper] = [attribute, attribute >> 3].map(|colour| COLOUR_NAMES[usize::from(colour & 7)]);
        let bright = if attribute & 0x40 != 0 { ", bright" } else { "" };
        let flash = if attribute & 0x80 != 0 { ", flashing" } else { "" };
        format!("ATTR {attribute}: {ink} on {paper}{bright}{flash}")
    }

    fn format_positions(&self, machine: &dyn Machine, x: usize, y: usize) -> Vec<String> {
        let (row, column) = ((y / 8) as u8, (x / 8) as u8);
        let mut positions = vec![format!("AT {row},{column}")];
        if let Some(plot_y) = TOP_PLOT_ROW.checked_sub(y) {
            positions.push(format!("PLOT {x},{plot_y}"));
        }
        positions.push(format!("POKE {},", machine.cell_colour_address(row, column)));
        positions
    }
}
