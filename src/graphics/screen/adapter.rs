//! What the screen designer needs to know about a platform.

use std::ops::Range;

use super::{
    CellColours, CellImage, DisplayMode, EncodingTarget, GlyphBitmap, Screen, ScreenCell, ScreenCells, ScreenError,
};
use crate::basic::Statement;
use crate::graphics::{Canvas, PixelPosition};
use crate::machine::Machine;

pub struct ScreenSpec {
    pub column_count: usize,
    pub row_count: usize,
    /// Each cell has its own paper and may flash. Otherwise there is one paper for the screen.
    pub has_cell_paper: bool,
    /// The bits of a palette index that the ink and the paper of a cell must have in common.
    pub shared_colour_bits: u8,
    pub border_colour_count: u8,
    pub font_count: u8,
    pub space_glyph: u8,
    /// The three rows of a box.
    pub box_glyphs: [[u8; 3]; 3],
    /// The glyphs that may result from drawing one box over another.
    pub junction_glyphs: &'static [u8],
    /// The ranges of rows that have a cursor of their own, each with the item that selects it. The main one is last.
    pub print_areas: &'static [(Range<usize>, Option<&'static str>)],
    /// What separates two PRINT items, unless one is a separator.
    pub item_separator: &'static str,
    /// The colours that a PRINT sets outlast it.
    pub has_persistent_pen: bool,
    /// Colours can be written as keywords in place of control codes.
    pub has_pen_keywords: bool,
    /// A PRINT without a final semicolon never scrolls the screen.
    pub has_safe_newline: bool,
    /// The formats that a screen is exported in, the default first.
    pub picture_extensions: &'static [&'static str],
    /// The statement that waits for a key.
    pub key_wait: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PrintItem {
    /// A character of a string literal.
    Code(u8),
    /// An item such as `AT 1,2`.
    Clause(String),
    Separator(char),
}

/// The state that determines how a character is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PrintPen {
    pub colours: CellColours,
    pub is_reversed: bool,
}

/// An item with the pen that it needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrintToken {
    pub item: PrintItem,
    /// `None` if any pen will do.
    pub pen: Option<PrintPen>,
    /// The item draws no ink, so the ink of `pen` is arbitrary.
    pub is_blank: bool,
}

impl From<PrintItem> for PrintToken {
    fn from(item: PrintItem) -> PrintToken {
        PrintToken { item, pen: None, is_blank: true }
    }
}

/// How the output of a statement depends on the cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrintAnchor {
    Clears,
    Positions,
    Continues,
}

/// The code for the cells that cannot be printed in the machine's font.
pub struct GlyphLoader {
    /// What remains to be printed.
    pub cells: ScreenCells,
    pub prologue: Vec<String>,
    pub epilogue: Vec<String>,
    pub data: Vec<String>,
}

/// Each method takes a machine of the adapter's own family. BASIC is written as `tenliner list` writes it.
pub trait ScreenAdapter: Sync {
    fn spec(&self) -> &'static ScreenSpec;
    /// Lists the glyphs that can be drawn, in titled groups of similar shapes.
    fn list_glyph_groups(&self) -> Vec<(&'static str, Vec<u8>)>;
    fn find_typed_glyph(&self, character: char, mode: DisplayMode) -> Option<u8>;
    /// The colours of a cell in `row` after the screen has been cleared.
    fn find_blank_colours(&self, mode: DisplayMode, row: usize) -> CellColours;

    fn read_mode(&self, machine: &dyn Machine) -> DisplayMode;
    fn write_mode(&self, machine: &mut dyn Machine, mode: DisplayMode);
    /// Returns [`super::FONT_LENGTH`] bitmaps.
    fn read_font(&self, machine: &dyn Machine) -> Vec<GlyphBitmap>;
    /// Returns the image of `cell`, and its glyph if the machine stores that.
    fn read_cell(&self, machine: &dyn Machine, cell: PixelPosition) -> (CellImage, Option<u8>);
    fn read_cursor(&self, machine: &dyn Machine) -> PixelPosition;
    /// Fills every cell with an unusual image, and makes each glyph that `read_cell` cannot name distinct.
    fn mark_cells(&self, machine: &mut dyn Machine);
    /// Returns `None` if the machine has no `.scr` format.
    fn decode_screen_file(&self, _bytes: &[u8]) -> Option<Result<Canvas<CellImage>, ScreenError>> {
        None
    }
    fn encode_screen_file(&self, _images: &Canvas<CellImage>) -> Option<Vec<u8>> {
        None
    }

    /// Returns `None` unless `statement` prints to the screen or clears it.
    fn classify_statement(&self, statement: &Statement) -> Option<PrintAnchor>;
    /// Whether the PRINT item `keyword` with the constant `arguments` draws the same over any screen.
    fn is_opaque_clause(&self, keyword: &str, arguments: &[f64]) -> bool;

    /// Returns the statements and the tokens that set the mode of `screen` and clear it.
    fn create_setup(&self, screen: &Screen, inherited: DisplayMode) -> (Vec<String>, Vec<PrintToken>);
    /// `cells` are those of `screen` without its blanks.
    fn create_glyph_loader(
        &self,
        screen: &Screen,
        cells: ScreenCells,
        target: &EncodingTarget,
    ) -> Result<GlyphLoader, ScreenError>;
    fn create_glyph_token(&self, cell: ScreenCell) -> PrintToken;
    /// Returns the shortest way to move the cursor. `from` may be just past the end of a row. With a `blank_pen`, the
    /// cells in between may be overwritten with spaces.
    fn create_move(
        &self,
        from: Option<PixelPosition>,
        to: PixelPosition,
        blank_pen: Option<PrintPen>,
    ) -> Vec<PrintToken>;
    fn create_pen_change(&self, from: PrintPen, to: PrintPen, uses_keywords: bool) -> Vec<PrintItem>;
    /// Formats the item that moves the cursor to the values of two expressions, if there is one.
    fn format_position(&self, _row: &str, _column: &str) -> Option<String> {
        None
    }
    /// Formats a loop that prints the run-length pairs in the variable `string`. A count is stored plus `count_offset`.
    fn format_run_length_decoder(&self, string: &str, loop_names: [char; 2], count_offset: u8) -> String;
}

/// Spells each of `bytes` as two letters from `A` to `P`, so that 16 times the first code plus the second is the byte
/// plus 1105.
pub fn format_letter_pairs(bytes: &[u8], model: crate::common::Model) -> String {
    let letters: Vec<u8> = bytes.iter().flat_map(|byte| [b'A' + (byte >> 4), b'A' + (byte & 15)]).collect();
    model.dialect().escape_string(&letters)
}
