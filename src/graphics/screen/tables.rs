//! A screen as data for machine code: its glyphs, its inks, and its border and paper.

use super::{CellColours, FONT_LENGTH, Screen, ScreenCell, ScreenEnvironment, ScreenError};
use crate::design::{DataTable, DesignError, Encoding};

const MODE_SUFFIX: &str = "_mode";
/// For each format, its title and the suffixes of the tables of glyphs and of inks.
const FORMATS: [(&str, [&str; 2]); 2] =
    [("A byte a cell", ["", "_colours"]), ("Counts and values", ["_runs", "_colour_runs"])];
const RUN_ROW_LENGTH: usize = 16;

pub(super) fn encode_tables(screen: &Screen) -> Result<Vec<Encoding>, ScreenError> {
    let cells = screen.remove_blanks();
    if let Some(cell) =
        cells.points().find(|&point| cells.get(point).is_some_and(|cell| usize::from(cell.glyph) >= FONT_LENGTH))
    {
        return Err(ScreenError::ImpossibleCell { cell, reason: "its shape is not in the program's font" });
    }
    let (space, mut ink) = (screen.adapter().spec().space_glyph, screen.mode.colours.ink);
    let glyphs: Vec<u8> = cells.pixels.iter().map(|cell| cell.map_or(space, |cell| cell.glyph as u8)).collect();
    // A blank cell continues the run of inks before it.
    let mut inks = Vec::new();
    for cell in &cells.pixels {
        ink = cell.map_or(ink, |cell| cell.colours.ink);
        inks.push(ink);
    }
    let runs = [encode_runs(&glyphs), encode_runs(&inks)];
    let contents = [([glyphs, inks], cells.width), (runs, RUN_ROW_LENGTH)];
    let create_table = |suffix: &str, bytes, row_length| DataTable { suffix: suffix.to_owned(), bytes, row_length };
    let mut encodings = Vec::new();
    for ((title, suffixes), ([glyphs, inks], row_length)) in FORMATS.into_iter().zip(contents) {
        let mode = create_table(MODE_SUFFIX, vec![screen.mode.border, screen.mode.colours.paper], 2);
        let tables =
            vec![create_table(suffixes[0], glyphs, row_length), create_table(suffixes[1], inks, row_length), mode];
        encodings.push(Encoding { title, tables, ..Encoding::default() });
    }
    Ok(encodings)
}

/// A count of zero ends the table.
fn encode_runs(bytes: &[u8]) -> Vec<u8> {
    let runs = bytes.chunk_by(PartialEq::eq).flat_map(|run| run.chunks(u8::MAX.into()));
    runs.flat_map(|run| [run.len() as u8, run[0]]).chain([0]).collect()
}

fn decode_runs(bytes: &[u8]) -> Vec<u8> {
    bytes.as_chunks().0.iter().flat_map(|&[count, value]| std::iter::repeat_n(value, count.into())).collect()
}

pub(super) fn decode_tables(tables: &[DataTable], environment: &ScreenEnvironment) -> Result<Screen, ScreenError> {
    let mut screen = Screen::new(environment);
    let find_table = |suffix: &str| tables.iter().find(|table| table.suffix == suffix).map(|table| &table.bytes[..]);
    let [glyphs, inks] = [0, 1].map(|index| {
        let plain = find_table(FORMATS[0].1[index]).map(<[u8]>::to_vec);
        plain.or_else(|| find_table(FORMATS[1].1[index]).map(decode_runs)).unwrap_or_default()
    });
    let cell_count = screen.cells.pixels.len();
    let (Some(&[border, paper]), true) = (find_table(MODE_SUFFIX), [glyphs.len(), inks.len()] == [cell_count; 2])
    else {
        let message = format!("a screen needs {cell_count} glyphs, {cell_count} colours and 2 bytes of mode");
        return Err(DesignError::InvalidCode(message).into());
    };
    screen.mode.border = border & 15;
    screen.mode.colours.paper = paper & 15;
    let create_cell = |(glyph, ink): (u8, u8)| {
        Some(ScreenCell { glyph: glyph.into(), colours: CellColours { ink: ink & 15, ..CellColours::default() } })
    };
    screen.cells.pixels = glyphs.into_iter().zip(inks).map(create_cell).collect();
    screen.cells = screen.remove_blanks();
    Ok(screen)
}
