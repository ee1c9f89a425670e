//! The Spectrum's user-defined graphics and fonts.

use std::ops::{Range, RangeInclusive};

use super::font::{UDG_CODES, UDG_COUNT};
use super::hardware::FONT;
use super::system_variables::{ATTR_T, CHARS, STKEND, UDG, VARS};
use crate::formats::Image;
use crate::graphics::loader::{LoaderError, LoaderRequest, LoaderSyntax, LoaderTarget};
use crate::graphics::{GraphicKind, GraphicsAdapter, GraphicsCapabilities, PrintedGlyph};
use crate::machine::Machine;
use crate::project::Program;

/// How many bytes past STKEND the calculator may have left stale data.
const CALCULATOR_STACK_MARGIN: u16 = 128;
const DEFAULT_UDG_ADDRESS: u16 = 65368;
/// Where a loader copies the ROM's font.
const NEW_FONT_ADDRESS: u16 = 64000;

static CAPABILITIES: GraphicsCapabilities = GraphicsCapabilities {
    kinds: &[GraphicKind::Udg, GraphicKind::Char],
    has_multicolour: false,
    default_colours: [7, 0, 0, 0],
    bitmap_screen_size: Some((24, 32)),
    pointer_samples_per_frame: 1,
    min_sprite_address: 0,
};

static LOADER_SYNTAX: LoaderSyntax = LoaderSyntax {
    separator: ": ",
    data_keyword: ("DATA ", 0),
    allows_empty_data_items: false,
    restore_keyword: "RESTORE",
    restores_to_line: true,
    line_numbers: 1..10_000,
    max_string_length: usize::MAX,
    // The codes above the UDGs are typed as keywords.
    is_typeable: |code| code >= b' ',
    format_statement: |keyword, operands| format!("{keyword} {operands}"),
    format_assignment: |name, value| format!("LET {name}={value}"),
    format_loop: |name, first, last, body| format!("FOR {name}={first} TO {last}: {body}: NEXT {name}"),
    format_character_code: |text, position| format!("CODE {text}({position})"),
};

pub struct SpectrumGraphics;

impl GraphicsAdapter for SpectrumGraphics {
    fn capabilities(&self) -> &'static GraphicsCapabilities {
        &CAPABILITIES
    }

    fn find_glyph_sets(&self, machine: &dyn Machine) -> Vec<(GraphicKind, u16)> {
        vec![(GraphicKind::Udg, machine.peek_word(UDG)), (GraphicKind::Char, machine.peek_word(CHARS))]
    }

    fn glyph_indices(&self, kind: GraphicKind) -> RangeInclusive<u8> {
        if kind == GraphicKind::Udg { 0..=UDG_COUNT - 1 } else { 32..=127 }
    }

    fn read_glyph_colours(&self, _machine: &dyn Machine) -> [u8; 4] {
        CAPABILITIES.default_colours
    }

    /// The UDGs start as copies of the capital letters.
    fn is_rom_glyph(&self, _machine: &dyn Machine, kind: GraphicKind, index: u8, bitmap: &[u8]) -> bool {
        let code = if kind == GraphicKind::Udg { b'A' + index } else { index };
        FONT[8 * usize::from(code - b' ')..][..8] == *bitmap
    }

    fn format_character_name(&self, index: u8) -> String {
        crate::common::Model::Spectrum48.dialect().escape_string(&[index]).replace("\"\"", "\"")
    }

    fn find_loaded_range(&self, program: &Program) -> Range<usize> {
        if matches!(program.image(), Some(Image::Snapshot(_))) { 0x4000..0x1_0000 } else { 0..0 }
    }

    fn find_interpreter_workspace(&self, machine: &dyn Machine) -> Range<u16> {
        machine.peek_word(VARS)..machine.peek_word(STKEND).saturating_add(CALCULATOR_STACK_MARGIN)
    }

    fn find_printed_glyph(&self, machine: &dyn Machine, code: u8) -> Option<PrintedGlyph> {
        let (kind, pointer, index) = match code {
            32..=127 => (GraphicKind::Char, CHARS, code),
            _ if UDG_CODES.contains(&code) => (GraphicKind::Udg, UDG, code - UDG_CODES.start),
            _ => return None,
        };
        let attribute = machine.peek(ATTR_T);
        let [paper, ink] = [attribute >> 3 & 7, attribute & 7].map(|colour| colour | attribute >> 3 & 8);
        let colours = (paper != ink).then_some([paper, ink, ink, ink]);
        Some(PrintedGlyph { kind, set_address: machine.peek_word(pointer), index, colours })
    }

    fn loader_syntax(&self) -> &'static LoaderSyntax {
        &LOADER_SYNTAX
    }

    fn allocate_bitmaps(&self, request: &LoaderRequest) -> Result<LoaderTarget, LoaderError> {
        if request.layout.kind == GraphicKind::Udg { allocate_udgs(request) } else { allocate_characters(request) }
    }
}

fn allocate_udgs(request: &LoaderRequest) -> Result<LoaderTarget, LoaderError> {
    let address = request.find_free_address(DEFAULT_UDG_ADDRESS, 0..UDG_COUNT.into())?;
    let letter = char::from(b'a' + ((address - DEFAULT_UDG_ADDRESS) / 8) as u8);
    Ok(LoaderTarget { address_expression: Some(format!("USR \"{letter}\"")), ..LoaderTarget::new(address) })
}

/// New characters replace the lower-case letters, in the program's own font or else in a copy of the ROM's.
fn allocate_characters(request: &LoaderRequest) -> Result<LoaderTarget, LoaderError> {
    const CODES: Range<u16> = 97..128;
    if let Some(character) = request.iter_existing().next() {
        let code = u16::from(character.name.bytes().next().unwrap_or(b' '));
        return Ok(LoaderTarget::new(request.find_free_address(character.address - 8 * code, CODES)?));
    }
    let mut target = LoaderTarget::new(request.find_free_address(NEW_FONT_ADDRESS - 256, CODES)?);
    let i = request.loop_variable;
    let copy_font = format!("FOR {i}=0 TO 767: POKE {NEW_FONT_ADDRESS}+{i},PEEK (15616+{i}): NEXT {i}");
    target.prologue = vec![format!("CLEAR {}", NEW_FONT_ADDRESS - 1), copy_font];
    target.epilogue = vec![format!("POKE {},{}", CHARS + 1, NEW_FONT_ADDRESS / 256 - 1)];
    target.clears_variables = true;
    Ok(target)
}
