//! The glyph of each PETSCII code.

use super::hardware::{C64, PALETTE, Roms};
use crate::machine::Machine;
use crate::machine::font::{FontSpec, GlyphImage};

/// The colour control codes, in palette order.
pub(super) const COLOUR_CODES: [u8; 16] = [144, 5, 28, 159, 156, 30, 31, 158, 129, 149, 150, 151, 152, 153, 154, 155];

/// Clear, home, the cursor movements, and reverse on and off.
const CONTROL_CODES: [u8; 8] = [147, 19, 145, 17, 157, 29, 18, 146];
/// The code that the Commodore key types with each letter from A to Z.
const COMMODORE_KEY_CODES: [u8; 26] = [
    176, 191, 188, 172, 177, 187, 165, 180, 162, 181, 161, 182, 167, 170, 185, 175, 171, 178, 174, 163, 184, 190, 179,
    189, 183, 173,
];

pub static FONT_SPEC: FontSpec = FontSpec {
    find_glyph,
    rom_glyph_codes: &[32..=95, 160..=223],
    udg_codes: 0..0,
    list_graphic_codes,
    find_graphic_for_key,
};

fn list_graphic_codes() -> [(&'static str, Vec<u8>); 2] {
    [("Controls and colours", [&CONTROL_CODES[..], &COLOUR_CODES].concat()), ("Graphics", (161..=223).collect())]
}

/// A lower-case `key` stands for the letter with shift, and a capital for the letter with the Commodore key.
fn find_graphic_for_key(key: u8) -> Option<u8> {
    match key {
        b'a'..=b'z' => Some(key - b'a' + 193),
        b'A'..=b'Z' => Some(COMMODORE_KEY_CODES[usize::from(key - b'A')]),
        _ => None,
    }
}

fn find_glyph(machine: Option<&dyn Machine>, code: u8) -> GlyphImage {
    if let Some(colour) = COLOUR_CODES.iter().position(|&known| known == code) {
        return GlyphImage::Colour(PALETTE[colour]);
    }
    let control = |name: &str| GlyphImage::Control(name.to_owned());
    let screen_code = match code {
        17 => return control("down"),
        18 => return control("R+"),
        19 => return control("home"),
        29 => return control("right"),
        145 => return control("up"),
        146 => return control("R-"),
        147 => return control("clear"),
        157 => return control("left"),
        0..=31 | 128..=159 => return control(&format!("{code:02X}")),
        32..=63 => code,
        64..=95 | 160..=191 => code - 64,
        96..=127 => code - 32,
        192..=254 => code - 128,
        255 => 94,
    };
    GlyphImage::Bitmap(std::array::from_fn(|row| {
        let offset = u16::from(screen_code) * 8 + row as u16;
        match machine.and_then(|machine| machine.downcast::<C64>()) {
            Some(c64) => c64.peek_video(c64.read_display_state().character_address | offset),
            None => Roms::builtin().characters()[usize::from(offset)],
        }
    }))
}
