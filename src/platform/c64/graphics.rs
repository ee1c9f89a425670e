//! The C64's character sets and sprites.

use std::ops::{Range, RangeInclusive};

use super::as_c64;
use crate::graphics::loader::{LoaderError, LoaderRequest, LoaderSyntax, LoaderTarget};
use crate::graphics::{DisplayedCharacter, GraphicKind, GraphicsAdapter, GraphicsCapabilities};
use crate::machine::Machine;
use crate::project::Program;

/// The offset of the sprite pointers from the screen.
const SPRITE_POINTERS_OFFSET: u16 = 0x3F8;
/// Where a loader copies the ROM's characters. It lowers the top of BASIC's memory to this address.
const RESERVED_ADDRESS: u16 = 12288;
/// A program that ends above this address leaves too little room for variables below `RESERVED_ADDRESS`.
const MAX_PROGRAM_END: usize = 10_000;

static CAPABILITIES: GraphicsCapabilities = GraphicsCapabilities {
    kinds: &[GraphicKind::Sprite, GraphicKind::Char],
    has_multicolour: true,
    default_colours: [6, 14, 1, 7],
    bitmap_screen_size: None,
    pointer_samples_per_frame: 5,
    min_sprite_address: 0x200,
};

static LOADER_SYNTAX: LoaderSyntax = LoaderSyntax {
    separator: ":",
    data_keyword: ("data", 3),
    allows_empty_data_items: true,
    restore_keyword: "restore",
    restores_to_line: false,
    line_numbers: 0..64_000,
    // A line cannot be much longer.
    max_string_length: 160,
    is_typeable: |code| matches!(code, 32 | 33 | 35..=95 | 160..=221 | 223),
    format_statement: |keyword, operands| keyword.to_lowercase() + operands,
    format_assignment: |name, value| format!("{name}={value}"),
    format_loop: |name, first, last, body| format!("for{name}={first}to{last}:{body}:next"),
    format_character_code: |text, position| format!("asc(mid$({text},{position}))"),
};

pub struct C64Graphics;

impl GraphicsAdapter for C64Graphics {
    fn capabilities(&self) -> &'static GraphicsCapabilities {
        &CAPABILITIES
    }

    fn find_glyph_sets(&self, machine: &dyn Machine) -> Vec<(GraphicKind, u16)> {
        let display = as_c64(machine).read_display_state();
        if display.characters_in_rom || display.bitmap_address.is_some() {
            Vec::new()
        } else {
            vec![(GraphicKind::Char, display.character_address)]
        }
    }

    fn glyph_indices(&self, _kind: GraphicKind) -> RangeInclusive<u8> {
        0..=255
    }

    fn read_glyph_colours(&self, machine: &dyn Machine) -> [u8; 4] {
        [as_c64(machine).read_display_state().backgrounds[0], 14, 14, 14]
    }

    fn is_rom_glyph(&self, machine: &dyn Machine, _kind: GraphicKind, index: u8, bitmap: &[u8]) -> bool {
        as_c64(machine).roms().characters().chunks(0x800).any(|font| font[8 * usize::from(index)..][..8] == *bitmap)
    }

    fn format_character_name(&self, index: u8) -> String {
        index.to_string()
    }

    fn find_loaded_range(&self, program: &Program) -> Range<usize> {
        let prg = program.encode_prg().unwrap_or_default();
        let Some((&load_address, bytes)) = prg.split_first_chunk() else { return 0..0 };
        let start = usize::from(u16::from_le_bytes(load_address));
        let basic_length =
            program.built_listing().and_then(|listing| listing.lines.last()).map_or(0, |line| line.range.end + 2);
        start + basic_length..start + bytes.len()
    }

    fn list_displayed_characters(&self, machine: &dyn Machine) -> Vec<DisplayedCharacter> {
        let c64 = as_c64(machine);
        let display = c64.read_display_state();
        if display.characters_in_rom {
            return Vec::new();
        }
        let [paper, first, second, _] = display.backgrounds;
        let mut characters = Vec::new();
        for (cell, &colour) in (display.screen_address..).zip(&c64.colour_ram()[..1000]) {
            if colour != paper {
                let multicolour = display.multicolour && colour & 8 != 0;
                characters.push(DisplayedCharacter {
                    address: display.character_address + 8 * u16::from(c64.peek_video(cell)),
                    multicolour,
                    colours: if multicolour {
                        [paper, first, second, colour & 7]
                    } else {
                        [paper, colour, colour, colour]
                    },
                });
            }
        }
        characters
    }

    fn find_poked_sprite(&self, machine: &dyn Machine, address: u16, value: u8) -> Option<u16> {
        let screen = as_c64(machine).read_display_state().screen_address;
        let block = screen & 0xC000 | u16::from(value) << 6;
        let is_pointer = address & !7 == screen + SPRITE_POINTERS_OFFSET;
        (is_pointer && block >= CAPABILITIES.min_sprite_address && block & 0xFC00 != screen).then_some(block)
    }

    fn loader_syntax(&self) -> &'static LoaderSyntax {
        &LOADER_SYNTAX
    }

    fn allocate_bitmaps(&self, request: &LoaderRequest) -> Result<LoaderTarget, LoaderError> {
        if request.layout.kind == GraphicKind::Sprite {
            allocate_sprites(request)
        } else {
            allocate_characters(request)
        }
    }

    /// The VIC sees the character ROM there.
    fn hidden_video_addresses(&self) -> Range<u32> {
        0x1000..0x2000
    }
}

/// Strings grow down from the top of memory, and variables up from the end of the program with its new DATA.
fn can_reserve_memory(request: &LoaderRequest) -> bool {
    let program = &request.listing.program;
    usize::from(program.address) + program.bytes.len() + 5 * request.bytes.len() < MAX_PROGRAM_END
}

fn reserve_memory(target: &mut LoaderTarget) {
    target.prologue.extend([format!("poke56,{}", RESERVED_ADDRESS / 256), "clr".to_owned()]);
    target.clears_variables = true;
}

fn format_set_bits(register: u16, bits: u8) -> String {
    format!("poke{register},peek({register})or{bits}")
}

/// New characters replace the graphic characters, in the program's own set or else in a copy of the ROM's.
fn allocate_characters(request: &LoaderRequest) -> Result<LoaderTarget, LoaderError> {
    const CODES: Range<u16> = 64..256;
    let mut target = if let Some(character) = request.iter_existing().next() {
        let code = character.name.split(' ').next().and_then(|code| code.parse::<u16>().ok()).unwrap_or(0);
        LoaderTarget::new(request.find_free_address(character.address - 8 * code, CODES)?)
    } else if can_reserve_memory(request) {
        let mut target = LoaderTarget::new(request.find_free_address(RESERVED_ADDRESS, CODES)?);
        reserve_memory(&mut target);
        let i = request.loop_variable;
        target.prologue.extend([
            "poke56333,127:poke1,51".to_owned(),
            format!("for{i}=0to511:poke{RESERVED_ADDRESS}+{i},peek(53248+{i}):next"),
            "poke1,55:poke56333,129".to_owned(),
        ]);
        target.epilogue.push("poke53272,28".to_owned());
        target
    } else {
        return Err(request.create_memory_error());
    };
    if request.layout.multicolour {
        target.epilogue.push(format_set_bits(53270, 16));
    }
    Ok(target)
}

/// Tries the cassette buffer, the gap below the vectors, and then the top of the VIC's bank.
fn allocate_sprites(request: &LoaderRequest) -> Result<LoaderTarget, LoaderError> {
    let address = match request.find_free_address(0, 13..16).or_else(|_| request.find_free_address(0, 11..12)) {
        Err(_) if can_reserve_memory(request) => request.find_free_address(0, 224..256)?,
        low_address => low_address?,
    };
    // A reset clears pages 2 and 3.
    let mut target = LoaderTarget { is_blank: address < RESERVED_ADDRESS, ..LoaderTarget::new(address) };
    if address >= RESERVED_ADDRESS {
        reserve_memory(&mut target);
    }
    let first_sprite = request.iter_existing().count().min(7) as u16;
    let (pointer_address, block, i) = (2040 + first_sprite, address / 64, request.loop_variable);
    let sprite_count = if first_sprite + request.bitmap_count <= 8 { request.bitmap_count } else { 1 };
    if sprite_count > 1 {
        target.bitmap_statement = Some(format!("poke{pointer_address}+{i},{block}+{i}"));
    } else {
        target.epilogue.push(format!("poke{pointer_address},{block}"));
    }
    if request.layout.multicolour {
        target.epilogue.push(format_set_bits(53276, u8::MAX >> (8 - sprite_count) << first_sprite));
    }
    Ok(target)
}
