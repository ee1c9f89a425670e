//! Screens of characters: their model, their encodings, and their import from pictures and from sources.

mod adapter;
mod encoder;
mod error;
mod loops;
mod picture;
mod print_writer;
mod reading;
mod recognition;
mod run_length;
mod shapes;
mod source;
mod stream;
mod tables;

pub use adapter::{
    GlyphLoader, PrintAnchor, PrintItem, PrintPen, PrintToken, ScreenAdapter, ScreenSpec, format_letter_pairs,
};
pub use encoder::{EncodingTarget, encode_screen, format_screen_listing};
pub use error::ScreenError;
pub use reading::{ScreenEnvironment, capture_screen, probe_environment, read_screen};
pub use recognition::{CellImage, import_picture};
pub use source::{REGION_KIND, ScreenSource, find_screens};

use super::{Canvas, PixelPosition};
use crate::common::Model;

pub type GlyphBitmap = [u8; 8];

/// The glyphs below this index are those of the machine's font.
pub const FONT_LENGTH: usize = 256;

/// Palette indices. On a machine without a paper for each cell, `paper` counts only in a [`DisplayMode`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CellColours {
    pub ink: u8,
    pub paper: u8,
    pub is_flashing: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScreenCell {
    /// An index into [`Screen::glyphs`].
    pub glyph: u16,
    pub colours: CellColours,
}

/// `None` is a cell that the screen's code leaves alone.
pub type ScreenCells = Canvas<Option<ScreenCell>>;

/// The settings that outlast a PRINT.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DisplayMode {
    pub border: u8,
    pub colours: CellColours,
    /// Selects one of the ROM's fonts.
    pub font_index: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Screen {
    pub model: Model,
    pub cells: ScreenCells,
    /// The mode that the screen's code leaves.
    pub mode: DisplayMode,
    /// The font, followed by the bitmaps of a picture that the font lacks.
    pub glyphs: Vec<GlyphBitmap>,
    /// Whether the screen is cleared first. Otherwise the cells are drawn over what is there.
    pub clears: bool,
    /// Where later PRINTs expect the cursor, if they depend on it.
    pub exit_cursor: Option<PixelPosition>,
}

impl Screen {
    /// Creates a cleared screen in the mode and the font of `environment`.
    pub fn new(environment: &ScreenEnvironment) -> Screen {
        let ScreenSpec { column_count, row_count, .. } = *environment.model.spec().screen.spec();
        Screen {
            model: environment.model,
            cells: Canvas::from_fn(column_count, row_count, |_| None),
            mode: environment.mode,
            glyphs: environment.font.clone(),
            clears: true,
            exit_cursor: None,
        }
    }

    pub fn adapter(&self) -> &'static dyn ScreenAdapter {
        self.model.spec().screen
    }

    /// Changes the background, also behind the glyphs that are drawn on it. If the program's ink would not be legible
    /// there, it becomes black or white.
    pub fn set_background(&mut self, paper: u8) {
        /// Of 255.
        const MIN_LUMA_DIFFERENCE: u32 = 48;
        let (previous, palette) = (self.mode.colours, self.model.spec().video.palette());
        let compute_luma = |colour: u8| {
            let [red, green, blue] = palette[usize::from(colour)].map(u32::from);
            (299 * red + 587 * green + 114 * blue) / 1000
        };
        let with_ink = |ink: u8| CellColours { ink, paper, ..previous }.match_ink(self.model);
        let measure_contrast = |colours: &CellColours| compute_luma(colours.ink).abs_diff(compute_luma(paper));
        self.mode.colours = match with_ink(previous.ink) {
            colours if measure_contrast(&colours) >= MIN_LUMA_DIFFERENCE => colours,
            colours => (0..16).map(with_ink).max_by_key(measure_contrast).unwrap_or(colours),
        };
        self.cells.pixels =
            self.cells.pixels.iter().map(|cell| cell.map(|cell| self.move_to_background(cell, previous))).collect();
    }

    /// Returns `cell` on the current background, if it was on that of the `previous` colours.
    pub fn move_to_background(&self, cell: ScreenCell, previous: CellColours) -> ScreenCell {
        let has_cell_paper = self.adapter().spec().has_cell_paper;
        if has_cell_paper && cell.colours.paper != previous.paper {
            return cell;
        }
        let ink = if cell.colours.ink == previous.ink { self.mode.colours.ink } else { cell.colours.ink };
        let paper = if has_cell_paper { self.mode.colours.paper } else { cell.colours.paper };
        ScreenCell { colours: CellColours { ink, paper, ..cell.colours }.match_ink(self.model), ..cell }
    }

    /// Returns what `cell` looks like in `row`.
    pub fn resolve_cell(&self, cell: Option<ScreenCell>, row: usize) -> CellImage {
        let blank = self.adapter().find_blank_colours(self.mode, row);
        match cell {
            None => CellImage { bitmap: [0; 8], colours: blank },
            Some(ScreenCell { glyph, colours }) => {
                let paper = if self.adapter().spec().has_cell_paper { colours.paper } else { blank.paper };
                CellImage { bitmap: self.glyphs[usize::from(glyph)], colours: CellColours { paper, ..colours } }
            }
        }
    }

    /// Returns the cells without the spaces that clearing the screen draws anyway.
    fn remove_blanks(&self) -> ScreenCells {
        let space = u16::from(self.adapter().spec().space_glyph);
        Canvas::from_fn(self.cells.width, self.cells.height, |(x, y)| {
            let cell = self.cells.get((x, y))?;
            let [own, blank] = [Some(cell), None].map(|cell| self.resolve_cell(cell, y).colours);
            let is_blank = cell.glyph == space && (own.paper, own.is_flashing) == (blank.paper, blank.is_flashing);
            (!(self.clears && is_blank)).then_some(cell)
        })
    }
}
