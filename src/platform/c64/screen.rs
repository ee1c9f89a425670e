//! How the C64 stores and prints a screen of characters. A glyph is a screen code.

use super::as_c64;
use super::font::COLOUR_CODES;
use super::hardware::cell_index;
use crate::basic::{ExprKind, IoItem, Statement, StatementKind};
use crate::graphics::PixelPosition;
use crate::graphics::screen::{
    CellColours, CellImage, DisplayMode, EncodingTarget, FONT_LENGTH, GlyphBitmap, GlyphLoader, PrintAnchor, PrintItem,
    PrintPen, PrintToken, Screen, ScreenAdapter, ScreenCell, ScreenCells, ScreenError, ScreenSpec, format_letter_pairs,
};
use crate::machine::Machine;

const COLUMN_COUNT: usize = 40;
const ROW_COUNT: usize = 25;
const CURSOR_COLUMN: u16 = 211;
const CURSOR_ROW: u16 = 214;
const TEXT_COLOUR: u16 = 646;
const SCREEN: u16 = 1024;
/// Where a listing of its own stores a character set: the top of the VIC's bank.
const CHARACTER_SET: u16 = 14336;
const MEMORY_POINTERS: u16 = 53272;
const BORDER: u16 = 53280;
const BACKGROUND: u16 = 53281;
const COLOUR_RAM: u16 = 55296;

const HOME: u8 = 19;
const CLEAR: u8 = 147;
const REVERSE_BIT: u8 = 0x80;

static SPEC: ScreenSpec = ScreenSpec {
    column_count: COLUMN_COUNT,
    row_count: ROW_COUNT,
    has_cell_paper: false,
    shared_colour_bits: 0,
    border_colour_count: 16,
    font_count: 2,
    space_glyph: b' ',
    box_glyphs: [[112, 64, 110], [93, b' ', 93], [109, 64, 125]],
    junction_glyphs: &[64, 93, 112, 110, 109, 125, 107, 115, 114, 113, 91],
    print_areas: &[(0..ROW_COUNT, None)],
    item_separator: "",
    has_persistent_pen: true,
    has_pen_keywords: false,
    has_safe_newline: false,
    picture_extensions: &["png"],
    key_wait: "wait198,1",
};

fn to_offset((x, y): PixelPosition) -> u16 {
    cell_index(y as u8, x as u8)
}

fn create_codes(code: u8, count: usize) -> impl Iterator<Item = PrintToken> {
    std::iter::repeat_n(PrintItem::Code(code).into(), count)
}

/// Returns the cost and the tokens of the shortest move with cursor codes and SPC.
fn create_relative_move(from: PixelPosition, to: PixelPosition) -> (usize, Vec<PrintToken>) {
    let (row_count, column_count) = (from.1.abs_diff(to.1), from.0.abs_diff(to.0));
    let vertical = create_codes(if to.1 > from.1 { 17 } else { 145 }, row_count);
    let keys = vertical.chain(create_codes(if to.0 > from.0 { 29 } else { 157 }, column_count));
    let mut best = (row_count + column_count, keys.collect());
    if let Some(distance) = to_offset(to).checked_sub(to_offset(from)).map(usize::from) {
        // Moving right wraps at the end of a row.
        let (down_count, right_count) = (distance / COLUMN_COUNT, distance % COLUMN_COUNT);
        if down_count + right_count < best.0 {
            best =
                (down_count + right_count, create_codes(17, down_count).chain(create_codes(29, right_count)).collect());
        }
        let down_count = distance.saturating_sub(u8::MAX.into()).div_ceil(COLUMN_COUNT);
        let clause = format!("spc({})", distance - down_count * COLUMN_COUNT);
        if down_count + clause.len() < best.0 {
            best = (
                down_count + clause.len(),
                create_codes(17, down_count).chain([PrintItem::Clause(clause).into()]).collect(),
            );
        }
    }
    best
}

/// Replaces the whole character set by the glyphs of `loader.cells`.
fn define_character_set(screen: &Screen, loader: &mut GlyphLoader, target: &EncodingTarget) -> Result<(), ScreenError> {
    let &[i, j, a] = target.context.variable_names.first_chunk().ok_or(ScreenError::NoVariables(3))?;
    let space = usize::from(SPEC.space_glyph);
    let mut bitmaps: Vec<Option<GlyphBitmap>> = vec![None; FONT_LENGTH];
    bitmaps[space] = Some([0; 8]);
    for point in loader.cells.points() {
        let Some(cell) = loader.cells.get(point) else { continue };
        let bitmap = Some(screen.glyphs[usize::from(cell.glyph)]);
        let code =
            bitmaps.iter().position(|known| *known == bitmap).or_else(|| bitmaps.iter().position(Option::is_none));
        let code =
            code.ok_or(ScreenError::ImpossibleCell { cell: point, reason: "a character set holds only 256 shapes" })?;
        bitmaps[code] = bitmap;
        loader.cells.set(point, Some(ScreenCell { glyph: code as u16, ..cell }));
    }
    let last = bitmaps.iter().rposition(Option::is_some).unwrap_or(space);
    loader.data =
        bitmaps[..=last].iter().map(|bitmap| format_letter_pairs(&bitmap.unwrap_or_default(), screen.model)).collect();
    loader.prologue = vec![
        format!("for{i}=0to{last}:read{a}$:for{j}=0to7"),
        format!("poke{CHARACTER_SET}+8*{i}+{j},16*asc(mid$({a}$,{j}+{j}+1))+asc(mid$({a}$,{j}+{j}+2))-1105"),
        "next:next".to_owned(),
    ];
    loader.epilogue.push(format!("poke{MEMORY_POINTERS},{}", (SCREEN >> 6) | (CHARACTER_SET >> 10)));
    Ok(())
}

pub struct C64Screen;

impl ScreenAdapter for C64Screen {
    fn spec(&self) -> &'static ScreenSpec {
        &SPEC
    }

    fn list_glyph_groups(&self) -> Vec<(&'static str, Vec<u8>)> {
        let mut groups = vec![
            ("Lines and corners", [SPEC.junction_glyphs, &[85, 73, 74, 75, 79, 80, 76, 122, 77, 78, 86]].concat()),
            (
                "Blocks",
                vec![
                    160, 98, 226, 97, 225, 126, 124, 123, 108, 254, 252, 251, 236, 127, 255, 105, 95, 233, 223, 102,
                    92, 104,
                ],
            ),
            (
                "Bars",
                vec![99, 119, 120, 69, 68, 67, 70, 82, 100, 111, 121, 101, 116, 117, 84, 71, 66, 72, 89, 103, 106, 118],
            ),
            ("Symbols", vec![65, 83, 88, 90, 81, 87, 94, 96]),
            ("Text", (0..64).collect()),
        ];
        let reversed =
            (REVERSE_BIT..=u8::MAX).filter(|code| groups.iter().all(|(_, codes)| !codes.contains(code))).collect();
        groups.push(("Reversed", reversed));
        groups
    }

    fn find_typed_glyph(&self, character: char, mode: DisplayMode) -> Option<u8> {
        match character {
            '£' => Some(28),
            'A'..='Z' if mode.font_index == 1 => Some(character as u8),
            '@'..='[' | ']' | '^' | 'a'..='z' => Some(character as u8 & 31),
            ' '..='?' => Some(character as u8),
            _ => None,
        }
    }

    fn find_blank_colours(&self, mode: DisplayMode, _row: usize) -> CellColours {
        mode.colours
    }

    fn read_mode(&self, machine: &dyn Machine) -> DisplayMode {
        let display = as_c64(machine).read_display_state();
        DisplayMode {
            border: display.border,
            colours: CellColours {
                ink: machine.peek(TEXT_COLOUR) & 15,
                paper: display.backgrounds[0],
                is_flashing: false,
            },
            font_index: u8::from(display.characters_in_rom && display.character_address & 0x800 != 0),
        }
    }

    fn write_mode(&self, machine: &mut dyn Machine, mode: DisplayMode) {
        machine.poke(BORDER, mode.border);
        machine.poke(BACKGROUND, mode.colours.paper);
        machine.poke(TEXT_COLOUR, mode.colours.ink);
        machine.poke(MEMORY_POINTERS, 21 + 2 * mode.font_index);
    }

    fn read_font(&self, machine: &dyn Machine) -> Vec<GlyphBitmap> {
        machine.model().spec().video.read_character_set(machine).bytes.as_chunks().0.to_vec()
    }

    fn read_cell(&self, machine: &dyn Machine, cell: PixelPosition) -> (CellImage, Option<u8>) {
        let (c64, offset) = (as_c64(machine), to_offset(cell));
        let display = c64.read_display_state();
        let code = c64.peek_video(display.screen_address | offset);
        let bitmap =
            std::array::from_fn(|row| c64.peek_video(display.character_address | (8 * u16::from(code) + row as u16)));
        let colours = CellColours { ink: c64.colour_ram()[usize::from(offset)] & 15, ..CellColours::default() };
        (CellImage { bitmap, colours }, Some(code))
    }

    /// The column counts from the start of a logical line, which may be two rows.
    fn read_cursor(&self, machine: &dyn Machine) -> PixelPosition {
        (usize::from(machine.peek(CURSOR_COLUMN)) % COLUMN_COUNT, machine.peek(CURSOR_ROW).into())
    }

    /// The mark is a reversed shifted space in brown, for which a reversed space always serves.
    fn mark_cells(&self, machine: &mut dyn Machine) {
        machine.poke_bytes(SCREEN, &[224; COLUMN_COUNT * ROW_COUNT]);
        machine.poke_bytes(COLOUR_RAM, &[9; COLUMN_COUNT * ROW_COUNT]);
    }

    fn classify_statement(&self, statement: &Statement) -> Option<PrintAnchor> {
        let ("PRINT", StatementKind::Print(items)) = (statement.keyword, &statement.kind) else { return None };
        // Any other item stands for a printed character.
        let list_codes = |item: &IoItem| match item {
            IoItem::Separator(b';') => Vec::new(),
            IoItem::Value(expr) => match &expr.kind {
                ExprKind::String(codes) => codes.clone(),
                ExprKind::Call("CHR$", arguments)
                    if let Some(ExprKind::Number(code)) = arguments.first().map(|argument| &argument.kind) =>
                {
                    vec![*code as u8]
                }
                _ => vec![b'?'],
            },
            _ => vec![b'?'],
        };
        let codes: Vec<u8> = items.iter().flat_map(list_codes).collect();
        Some(match codes.iter().take_while(|&&code| code & 0x7F < b' ').any(|&code| code == HOME) {
            _ if codes.contains(&CLEAR) => PrintAnchor::Clears,
            true => PrintAnchor::Positions,
            false => PrintAnchor::Continues,
        })
    }

    fn is_opaque_clause(&self, keyword: &str, _arguments: &[f64]) -> bool {
        keyword != "#"
    }

    fn create_setup(&self, screen: &Screen, inherited: DisplayMode) -> (Vec<String>, Vec<PrintToken>) {
        let mode = screen.mode;
        let registers =
            [(BORDER, inherited.border, mode.border), (BACKGROUND, inherited.colours.paper, mode.colours.paper)];
        let pokes = registers
            .into_iter()
            .filter(|(_, old, new)| old != new)
            .map(|(address, _, new)| format!("poke{address},{new}"));
        let font =
            create_codes(if mode.font_index == 1 { 14 } else { 142 }, (mode.font_index != inherited.font_index).into());
        (pokes.collect(), create_codes(CLEAR, screen.clears.into()).chain(font).collect())
    }

    /// Printing the last cell would scroll, and a quote would show the control codes after it, so both are poked.
    fn create_glyph_loader(
        &self,
        screen: &Screen,
        cells: ScreenCells,
        target: &EncodingTarget,
    ) -> Result<GlyphLoader, ScreenError> {
        let first_new =
            cells.points().find(|&point| cells.get(point).is_some_and(|cell| usize::from(cell.glyph) >= FONT_LENGTH));
        let mut loader = GlyphLoader { cells, prologue: Vec::new(), epilogue: Vec::new(), data: Vec::new() };
        match first_new {
            Some(_) if target.is_standalone => define_character_set(screen, &mut loader, target)?,
            Some(cell) => {
                return Err(ScreenError::ImpossibleCell { cell, reason: "its shape is not in the program's font" });
            }
            None => {}
        }
        for point in loader.cells.points() {
            if let Some(ScreenCell { glyph, colours }) = loader.cells.get(point)
                && (glyph as u8 & !REVERSE_BIT == b'"' || point == (COLUMN_COUNT - 1, ROW_COUNT - 1))
            {
                let offset = to_offset(point);
                loader.epilogue.push(format!(
                    "poke{},{glyph}:poke{},{}",
                    SCREEN + offset,
                    COLOUR_RAM + offset,
                    colours.ink
                ));
                loader.cells.set(point, None);
            }
        }
        Ok(loader)
    }

    fn create_glyph_token(&self, cell: ScreenCell) -> PrintToken {
        let glyph = cell.glyph as u8;
        let code = match glyph & !REVERSE_BIT {
            94 => 255,
            code @ 32..=63 => code,
            code @ 64..=95 => code + 128,
            code => code + 64,
        };
        let colours = CellColours { ink: cell.colours.ink, ..CellColours::default() };
        let pen = Some(PrintPen { colours, is_reversed: glyph >= REVERSE_BIT });
        PrintToken { item: PrintItem::Code(code), pen, is_blank: glyph == SPEC.space_glyph }
    }

    fn create_move(
        &self,
        from: Option<PixelPosition>,
        to: PixelPosition,
        _blank_pen: Option<PrintPen>,
    ) -> Vec<PrintToken> {
        let (home_cost, from_home) = create_relative_move((0, 0), to);
        match from.map(|(x, y)| create_relative_move((x % COLUMN_COUNT, y + x / COLUMN_COUNT), to)) {
            Some((cost, tokens)) if cost <= home_cost + 1 => tokens,
            _ => create_codes(HOME, 1).chain(from_home).collect(),
        }
    }

    fn create_pen_change(&self, from: PrintPen, to: PrintPen, _uses_keywords: bool) -> Vec<PrintItem> {
        let colour = (from.colours.ink != to.colours.ink).then(|| COLOUR_CODES[usize::from(to.colours.ink)]);
        let reverse = (from.is_reversed != to.is_reversed).then_some(if to.is_reversed { 18 } else { 146 });
        colour.into_iter().chain(reverse).map(PrintItem::Code).collect()
    }

    fn format_run_length_decoder(&self, string: &str, [i, j]: [char; 2], count_offset: u8) -> String {
        let first = count_offset + 1;
        format!(
            "for{i}=1tolen({string})step2:for{j}={first}toasc(mid$({string},{i})):printmid$({string},{i}+1,1);:next:next"
        )
    }
}
