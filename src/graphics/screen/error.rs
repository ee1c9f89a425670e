//! Why a screen cannot be imported, read or encoded.

use crate::design::DesignError;
use crate::formats::FormatError;
use crate::graphics::PixelPosition;

#[derive(Debug, thiserror::Error)]
pub enum ScreenError {
    #[error("the picture is {}×{} pixels; expected {}×{}, or {}×{} with the border", .actual.0, .actual.1, .grid.0, .grid.1, .frame.0, .frame.1)]
    WrongSize { actual: (usize, usize), grid: (usize, usize), frame: (usize, usize) },
    #[error("the cell at row {}, column {} cannot be shown: {reason}", .cell.1, .cell.0)]
    ImpossibleCell { cell: PixelPosition, reason: &'static str },
    #[error("the border must be one colour that the machine has for it, but is not at pixel {},{}", .0.0, .0.1)]
    ImpossibleBorder(PixelPosition),
    #[error("the {0} has no .scr files; use a PNG")]
    NoScreenFile(&'static str),
    #[error("the code needs {0} one-letter variable names that the program does not use")]
    NoVariables(usize),
    #[error("this cannot be written as constant PRINTs inside a line; move them to rows of their own")]
    NotConstant,
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(transparent)]
    Design(#[from] DesignError),
}
