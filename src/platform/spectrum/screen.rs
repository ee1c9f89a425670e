//! How the Spectrum stores and prints a screen of characters.

use std::collections::BTreeSet;

use super::font::{UDG_CODES, UDG_COUNT};
use super::hardware::{attribute_address, pixel_address};
use super::system_variables::{ATTR_P, ATTR_T, BORDCR, S_POSN, UDG};
use crate::basic::{IoItem, Statement, StatementKind};
use crate::formats::screen;
use crate::graphics::screen::{
    CellColours, CellImage, DisplayMode, EncodingTarget, FONT_LENGTH, GlyphBitmap, GlyphLoader, PrintAnchor, PrintItem,
    PrintPen, PrintToken, Screen, ScreenAdapter, ScreenCell, ScreenCells, ScreenError, ScreenSpec, format_letter_pairs,
};
use crate::graphics::{Canvas, PixelPosition};
use crate::machine::Machine;
use crate::machine::font::GlyphImage;

const COLUMN_COUNT: usize = 32;
const ROW_COUNT: usize = 24;
/// The first row of the lower screen, which stream 0 prints to.
const LOWER_ROW: usize = 22;
const BRIGHT_BIT: u8 = 8;
/// The block graphic without ink. Unlike a space, it keeps its ink colour for a bitmap that is poked over it.
const EMPTY_BLOCK: u16 = 128;
/// What `mark_cells` fills the screen with. No glyph of the ROM resembles it.
const MARK: GlyphBitmap = [0x5A, 0xC3, 0x01, 0x77, 0x92, 0x2D, 0xE4, 0x1B];

static SPEC: ScreenSpec = ScreenSpec {
    column_count: COLUMN_COUNT,
    row_count: ROW_COUNT,
    has_cell_paper: true,
    shared_colour_bits: BRIGHT_BIT,
    border_colour_count: 8,
    font_count: 1,
    space_glyph: b' ',
    box_glyphs: [[139, 131, 135], [138, b' ', 133], [142, 140, 141]],
    junction_glyphs: &[129, 130, 131, 132, 133, 134, 135, 136, 137, 138, 139, 140, 141, 142, 143],
    print_areas: &[(LOWER_ROW..ROW_COUNT, Some("#0")), (0..LOWER_ROW, None)],
    item_separator: ";",
    has_persistent_pen: false,
    has_pen_keywords: true,
    has_safe_newline: true,
    picture_extensions: &["png", "scr"],
    key_wait: "PAUSE 0",
};

fn decode_attribute(attribute: u8) -> CellColours {
    CellColours {
        ink: attribute & 7 | attribute >> 3 & BRIGHT_BIT,
        paper: attribute >> 3 & 15,
        is_flashing: attribute > 127,
    }
}

fn encode_attribute(colours: CellColours) -> u8 {
    u8::from(colours.is_flashing) << 7 | colours.paper << 3 | colours.ink & 7
}

/// Yields the keyword, the control code and the new value of each setting that differs.
fn list_colour_changes(from: CellColours, to: CellColours) -> impl Iterator<Item = (&'static str, u8, u8)> {
    let split =
        |colours: CellColours| [colours.ink & 7, colours.paper & 7, colours.is_flashing.into(), colours.paper >> 3];
    let settings =
        ["INK", "PAPER", "FLASH", "BRIGHT"].into_iter().zip(16..).zip(split(from).into_iter().zip(split(to)));
    settings.filter(|(_, (old, new))| old != new).map(|((keyword, code), (_, new))| (keyword, code, new))
}

/// The addresses of the eight rows of a cell, and of its attribute.
fn locate_cell((x, y): PixelPosition) -> ([u16; 8], u16) {
    (std::array::from_fn(|line| pixel_address((8 * y + line) as u8, x as u8)), attribute_address(y as u8, x as u8))
}

fn read_image(cell: PixelPosition, read: impl Fn(u16) -> u8) -> CellImage {
    let (rows, attribute) = locate_cell(cell);
    CellImage { bitmap: rows.map(&read), colours: decode_attribute(read(attribute)) }
}

fn write_image(cell: PixelPosition, image: CellImage, mut write: impl FnMut(u16, u8)) {
    let (rows, attribute) = locate_cell(cell);
    for (address, byte) in rows.into_iter().zip(image.bitmap) {
        write(address, byte);
    }
    write(attribute, encode_attribute(image.colours));
}

pub struct SpectrumScreen;

impl ScreenAdapter for SpectrumScreen {
    fn spec(&self) -> &'static ScreenSpec {
        &SPEC
    }

    fn list_glyph_groups(&self) -> Vec<(&'static str, Vec<u8>)> {
        let (letters, signs) = (32..=127).partition(u8::is_ascii_alphanumeric);
        vec![
            ("Blocks", vec![143, 131, 140, 138, 133, 139, 135, 142, 141, 130, 129, 136, 132, 134, 137, 128]),
            ("Letters and digits", letters),
            ("Signs", signs),
            ("User-defined", UDG_CODES.collect()),
        ]
    }

    fn find_typed_glyph(&self, character: char, _mode: DisplayMode) -> Option<u8> {
        match character {
            '£' => Some(b'`'),
            '©' => Some(127),
            ' '..='~' => Some(character as u8),
            _ => None,
        }
    }

    /// BORDER gives the lower screen its colour, with a contrasting ink.
    fn find_blank_colours(&self, mode: DisplayMode, row: usize) -> CellColours {
        let lower = CellColours { ink: if mode.border < 4 { 7 } else { 0 }, paper: mode.border, is_flashing: false };
        if row < LOWER_ROW { mode.colours } else { lower }
    }

    fn read_mode(&self, machine: &dyn Machine) -> DisplayMode {
        DisplayMode {
            border: machine.peek(BORDCR) >> 3 & 7,
            colours: decode_attribute(machine.peek(ATTR_P)),
            font_index: 0,
        }
    }

    fn write_mode(&self, machine: &mut dyn Machine, mode: DisplayMode) {
        machine.poke(ATTR_P, encode_attribute(mode.colours));
        machine.poke(ATTR_T, encode_attribute(mode.colours));
        machine.poke(BORDCR, encode_attribute(self.find_blank_colours(mode, LOWER_ROW)));
    }

    fn read_font(&self, machine: &dyn Machine) -> Vec<GlyphBitmap> {
        let read_glyph = |code| match (machine.model().spec().font.find_glyph)(Some(machine), code) {
            GlyphImage::Bitmap(bitmap) => bitmap,
            _ => [0; 8],
        };
        (0..=u8::MAX).map(read_glyph).collect()
    }

    fn read_cell(&self, machine: &dyn Machine, cell: PixelPosition) -> (CellImage, Option<u8>) {
        (read_image(cell, |address| machine.peek(address)), None)
    }

    /// S_POSN counts the column down from 33 and the row from 24.
    fn read_cursor(&self, machine: &dyn Machine) -> PixelPosition {
        let [column, row] = [(33u8, S_POSN), (24, S_POSN + 1)]
            .map(|(start, address)| usize::from(start.saturating_sub(machine.peek(address))));
        (column % COLUMN_COUNT, row + column / COLUMN_COUNT)
    }

    fn mark_cells(&self, machine: &mut dyn Machine) {
        for cell in (0..ROW_COUNT).flat_map(|y| (0..COLUMN_COUNT).map(move |x| (x, y))) {
            let image = CellImage { bitmap: MARK, colours: CellColours::default() };
            write_image(cell, image, |address, byte| machine.poke(address, byte));
        }
        // The UDGs start as copies of the capitals.
        for index in 0..UDG_COUNT {
            let mut bitmap = MARK;
            bitmap[0] = index;
            machine.poke_bytes(machine.peek_word(UDG) + 8 * u16::from(index), &bitmap);
        }
    }

    fn decode_screen_file(&self, bytes: &[u8]) -> Option<Result<Canvas<CellImage>, ScreenError>> {
        let read = |address: u16| bytes[usize::from(address - screen::ADDRESS)];
        let decode = |_| Canvas::from_fn(COLUMN_COUNT, ROW_COUNT, |cell| read_image(cell, read));
        Some(screen::Screen::from_scr(bytes).map(decode).map_err(ScreenError::from))
    }

    fn encode_screen_file(&self, images: &Canvas<CellImage>) -> Option<Vec<u8>> {
        let mut bytes = vec![0; screen::LENGTH];
        for cell in images.points() {
            write_image(cell, images.get(cell), |address, byte| bytes[usize::from(address - screen::ADDRESS)] = byte);
        }
        Some(bytes)
    }

    fn classify_statement(&self, statement: &Statement) -> Option<PrintAnchor> {
        let StatementKind::Print(items) = &statement.kind else {
            return (statement.keyword == "CLS").then_some(PrintAnchor::Clears);
        };
        let uses_cursor = |item: &&IoItem| match item {
            IoItem::Control(keyword, _) => matches!(*keyword, "AT" | "TAB"),
            _ => **item != IoItem::Separator(b';'),
        };
        let is_positioned = matches!(items.iter().find(uses_cursor), Some(IoItem::Control("AT", _)));
        (statement.keyword == "PRINT").then_some(if is_positioned {
            PrintAnchor::Positions
        } else {
            PrintAnchor::Continues
        })
    }

    /// The values 8 and 9 take a colour from the screen.
    fn is_opaque_clause(&self, keyword: &str, arguments: &[f64]) -> bool {
        match keyword {
            "AT" | "TAB" => true,
            "OVER" => arguments == [0.0],
            "#" => arguments.iter().all(|&stream| stream <= 2.0),
            _ => arguments.iter().all(|&value| value < 8.0),
        }
    }

    fn create_setup(&self, screen: &Screen, inherited: DisplayMode) -> (Vec<String>, Vec<PrintToken>) {
        let border = (screen.mode.border != inherited.border).then(|| format!("BORDER {}", screen.mode.border));
        let colours = list_colour_changes(inherited.colours, screen.mode.colours)
            .map(|(keyword, _, value)| format!("{keyword} {value}"));
        (border.into_iter().chain(colours).chain(screen.clears.then(|| "CLS".to_owned())).collect(), Vec::new())
    }

    /// A listing of its own turns new bitmaps into UDGs if there are enough. Otherwise they are poked into the screen.
    fn create_glyph_loader(
        &self,
        screen: &Screen,
        cells: ScreenCells,
        target: &EncodingTarget,
    ) -> Result<GlyphLoader, ScreenError> {
        let find_new =
            |point| cells.get(point).filter(|cell| usize::from(cell.glyph) >= FONT_LENGTH).map(|cell| (point, cell));
        let new_cells: Vec<(PixelPosition, ScreenCell)> = cells.points().filter_map(find_new).collect();
        let glyphs: BTreeSet<u16> = new_cells.iter().map(|(_, cell)| cell.glyph).collect();
        let mut loader = GlyphLoader { cells, prologue: Vec::new(), epilogue: Vec::new(), data: Vec::new() };
        if glyphs.is_empty() {
            return Ok(loader);
        }
        let &[i, j, a] = target.context.variable_names.first_chunk().ok_or(ScreenError::NoVariables(3))?;
        if target.is_standalone && glyphs.len() <= UDG_COUNT.into() {
            for (point, cell) in new_cells {
                let glyph = u16::from(UDG_CODES.start) + glyphs.range(..cell.glyph).count() as u16;
                loader.cells.set(point, Some(ScreenCell { glyph, ..cell }));
            }
            loader.data =
                glyphs.iter().flat_map(|&glyph| screen.glyphs[usize::from(glyph)]).map(|row| row.to_string()).collect();
            loader.prologue =
                vec![format!("FOR {i}=0 TO {}: READ {a}: POKE USR \"a\"+{i},{a}: NEXT {i}", loader.data.len() - 1)];
            return Ok(loader);
        }
        for &(point, cell) in &new_cells {
            loader.cells.set(point, Some(ScreenCell { glyph: EMPTY_BLOCK, ..cell }));
            let letters = format_letter_pairs(&screen.glyphs[usize::from(cell.glyph)], screen.model);
            loader.data.extend([(locate_cell(point).0[0] - 256).to_string(), format!("\"{letters}\"")]);
        }
        loader.epilogue = vec![
            format!("FOR {i}=1 TO {}: READ {a},{a}$", new_cells.len()),
            format!("FOR {j}=2 TO 16 STEP 2"),
            format!("POKE {a}+128*{j},16*CODE {a}$({j}-1)+CODE {a}$({j})-1105"),
            format!("NEXT {j}: NEXT {i}"),
        ];
        Ok(loader)
    }

    fn create_glyph_token(&self, cell: ScreenCell) -> PrintToken {
        let pen = Some(PrintPen { colours: cell.colours, is_reversed: false });
        PrintToken { item: PrintItem::Code(cell.glyph as u8), pen, is_blank: cell.glyph == u16::from(b' ') }
    }

    fn create_move(
        &self,
        from: Option<PixelPosition>,
        to: PixelPosition,
        blank_pen: Option<PrintPen>,
    ) -> Vec<PrintToken> {
        let position = format!("AT {},{}", to.1 % LOWER_ROW, to.0);
        // A cost includes the quotes and the semicolons that interrupt a string.
        let mut best = (position.len() + 2, vec![PrintItem::Clause(position).into()]);
        let Some(from) = from else { return best.1 };
        let create_blank = |item| PrintToken { item, pen: blank_pen, is_blank: true };
        let (tab, end) = (format!("TAB {}", to.0), to.1 * COLUMN_COUNT + to.0);
        for newline_count in 0..=to.1.saturating_sub(from.1) {
            let start = if newline_count == 0 {
                from.1 * COLUMN_COUNT + from.0
            } else {
                (from.1 + newline_count) * COLUMN_COUNT
            };
            let Some(distance) = end.checked_sub(start).filter(|&distance| distance == 0 || blank_pen.is_some()) else {
                continue;
            };
            let has_newline = usize::from(newline_count > 0);
            let mut fillers = vec![(distance + 2 * has_newline, PrintItem::Code(b' '), distance)];
            if (1..COLUMN_COUNT).contains(&distance) {
                fillers.push((tab.len() + 1 - has_newline, PrintItem::Clause(tab.clone()), 1));
            }
            if (1..=COLUMN_COUNT / 2).contains(&distance) && to.0.is_multiple_of(COLUMN_COUNT / 2) {
                fillers.push((3, PrintItem::Separator(','), 1));
            }
            for (cost, item, count) in fillers {
                if newline_count + cost < best.0 {
                    let newlines = std::iter::repeat_n(PrintItem::Separator('\'').into(), newline_count);
                    best = (
                        newline_count + cost,
                        newlines.chain(std::iter::repeat_n(create_blank(item), count)).collect(),
                    );
                }
            }
        }
        best.1
    }

    fn create_pen_change(&self, from: PrintPen, to: PrintPen, uses_keywords: bool) -> Vec<PrintItem> {
        let create_items = |(keyword, code, value)| match uses_keywords {
            true => vec![PrintItem::Clause(format!("{keyword} {value}"))],
            false => vec![PrintItem::Code(code), PrintItem::Code(value)],
        };
        let inverse = (from.is_reversed != to.is_reversed).then_some(("INVERSE", 20, to.is_reversed.into()));
        list_colour_changes(from.colours, to.colours).chain(inverse).flat_map(create_items).collect()
    }

    fn format_position(&self, row: &str, column: &str) -> Option<String> {
        Some(format!("AT {row},{column}"))
    }

    fn format_run_length_decoder(&self, string: &str, [i, j]: [char; 2], count_offset: u8) -> String {
        let first = count_offset + 1;
        format!(
            "FOR {i}=1 TO LEN {string} STEP 2: FOR {j}={first} TO CODE {string}({i}): PRINT {string}({i}+1);: NEXT {j}: NEXT {i}"
        )
    }
}
