//! The tokens that print a layer of cells in reading order.

use std::ops::Range;

use super::{PrintPen, PrintToken, Screen, ScreenCells};
use crate::graphics::PixelPosition;

/// Returns the tokens for the `rows` of `layer`, and updates `cursor`. The cells of `drawn` are on the screen already.
/// With `may_reverse`, reverse video may replace exchanged colours, which gives the same pixels but other attributes.
pub(super) fn create_stream(
    screen: &Screen,
    layer: &ScreenCells,
    drawn: Option<&ScreenCells>,
    rows: Range<usize>,
    may_reverse: bool,
    cursor: &mut Option<PixelPosition>,
) -> Vec<PrintToken> {
    let (adapter, width) = (screen.adapter(), layer.width);
    let blank = adapter.find_blank_colours(screen.mode, rows.start);
    let palette = screen.model.spec().video.palette();
    let (mut tokens, mut colours) = (Vec::new(), blank);
    for index in rows.start * width..rows.end * width {
        let Some(cell) = layer.pixels[index] else { continue };
        let start = cursor.map_or(usize::MAX, |(x, y)| y * width + x);
        if start != index {
            let is_gap_empty =
                start < index && drawn.is_none_or(|drawn| drawn.pixels[start..index].iter().all(Option::is_none));
            // Spaces are worth using only if they need no change of pen.
            let looks_blank = palette[usize::from(colours.paper)] == palette[usize::from(blank.paper)]
                && !colours.is_flashing
                && !blank.is_flashing;
            let blank_pen = PrintPen { colours: super::CellColours { ink: 0, ..colours }, is_reversed: false };
            let blank_pen = (screen.clears && is_gap_empty && looks_blank).then_some(blank_pen);
            tokens.extend(adapter.create_move(*cursor, (index % width, index / width), blank_pen));
        }
        let mut token = adapter.create_glyph_token(cell);
        // A glyph without ink that is not a space only gives its colours to a bitmap that is poked later.
        let has_exchanged_ink =
            token.is_blank || cell.colours.ink == blank.paper && screen.glyphs[usize::from(cell.glyph)] != [0; 8];
        if may_reverse
            && has_exchanged_ink
            && (cell.colours.paper, cell.colours.is_flashing) == (blank.ink, false)
            && !blank.is_flashing
        {
            token = PrintToken { pen: Some(PrintPen { colours: blank, is_reversed: true }), is_blank: false, ..token };
        }
        tokens.push(token);
        colours = cell.colours;
        *cursor = Some((index % width + 1, index / width));
    }
    tokens
}
