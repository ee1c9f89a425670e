//! Renders the lines in the machine's font, on a screen that is large enough for all of them.

use crate::basic::count::{ProgramSize, render_list_output};
use crate::basic::{Fragment, Line, Listing, TokenKind};
use crate::common::CountingMethod;
use crate::formats::{FormatError, media};
use crate::machine::Machine;
use crate::machine::font::GlyphImage;
use crate::project::BootOptions;

const DEFAULT_COLUMN_COUNT: usize = 80;
const MAX_COLUMN_COUNT: usize = 128;
const MARGIN_CELL_COUNT: usize = 2;
const SCALE: usize = 2;
/// A longer listing is truncated.
const MAX_ROW_COUNT: usize = 1000;

/// Returns a PNG of the lines as LIST prints them or, if abbreviations are counted, as they are typed in a row as wide
/// as the limit. `game` supplies the user-defined graphics.
pub fn render_listing(
    listing: &Listing,
    size: &ProgramSize,
    game: &dyn Machine,
    boot_options: &BootOptions,
) -> Result<Vec<u8>, FormatError> {
    let format = &listing.model.spec().contest.list_format;
    let booted = listing.model.spec().loader.boot_to_prompt(listing.model, boot_options);
    let find_bitmap = |code: u8| match (format.find_glyph)(code, &*booted, game) {
        GlyphImage::Bitmap(rows) => rows,
        _ => [0; 8],
    };
    let mut rows: Vec<Vec<u8>> = Vec::new();
    let is_typed = size.method == CountingMethod::Abbreviated;
    let column_count = size.max_line_length.filter(|_| is_typed).unwrap_or(DEFAULT_COLUMN_COUNT).min(MAX_COLUMN_COUNT);
    for line in &listing.lines {
        let separator = if format.has_space_after_line_number && !is_typed { " " } else { "" };
        let number = format!("{:>1$}{separator}", line.number, format.line_number_width);
        let body = if is_typed { encode_keystrokes(listing, line) } else { render_list_output(listing, line) };
        rows.extend([number.into_bytes(), body].concat().chunks(column_count).map(<[u8]>::to_vec));
    }
    rows.truncate(MAX_ROW_COUNT);
    let [width, height] = [column_count, rows.len()].map(|cells| (cells + 2 * MARGIN_CELL_COUNT) * 8 * SCALE);
    let bitmaps: Vec<[u8; 8]> = (0..=255).map(find_bitmap).collect();
    let pixel = |offset: usize| {
        let (x, y) = (offset % width / SCALE, offset / width / SCALE);
        let code = rows.get((y / 8).checked_sub(MARGIN_CELL_COUNT)?)?.get((x / 8).checked_sub(MARGIN_CELL_COUNT)?)?;
        Some(bitmaps[usize::from(*code)][y % 8] >> (7 - x % 8) & 1)
    };
    let pixels: Vec<u8> = (0..width * height).map(|offset| pixel(offset).unwrap_or(0)).collect();
    media::write_png(width, height, &format.palette, &pixels)
}

/// Returns the character codes that type `line` with abbreviated keywords.
fn encode_keystrokes(listing: &Listing, line: &Line) -> Vec<u8> {
    let mut codes: Vec<Vec<u8>> = listing.program.bytes[line.body.clone()].iter().map(|&byte| vec![byte]).collect();
    for token in &line.tokens {
        if let TokenKind::Keyword(keyword) = token.kind {
            // Inside a string, the tokeniser stores the code of each key.
            let string =
                Fragment::parse_statements(&format!("\"{}", listing.dialect().abbreviate(keyword)), listing.model);
            codes[token.range.start - line.body.start] = string.bytes[1..].to_vec();
        }
    }
    codes.concat()
}
