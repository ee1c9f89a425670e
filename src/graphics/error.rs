//! Why graphics cannot be edited, exported or imported.

use super::{PixelMismatch, ReadOnlyReason};
use crate::formats::FormatError;
use crate::project::ProjectError;

/// Changed bytes cannot be written to the source. A row is described by its number and its graphic's title.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GraphicEditError {
    #[error("the program has changed since its graphics were found")]
    StructureChanged,
    #[error("{row} cannot be changed: {cause}")]
    Row { row: String, cause: LiteralError },
    #[error("{first_row} and {second_row} come from the same number, so they cannot differ")]
    SharedLiteral { first_row: String, second_row: String },
}

/// No literal can be made to produce a byte.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LiteralError {
    #[error("{0}")]
    ReadOnly(ReadOnlyReason),
    #[error("its literal is no longer in the source")]
    Missing,
    #[error("its source is no longer a number literal")]
    NotANumber,
    #[error("it is not in a listing")]
    NotInListing,
    #[error("the program multiplies its literal by {scale}, which cannot produce the byte {byte}")]
    NotDivisible { scale: i32, byte: u8 },
    #[error("the value {byte} does not fit in the literal's {digit_count} digits")]
    TooFewDigits { byte: u8, digit_count: usize },
    #[error("its string cannot hold the code {0}")]
    InvalidCode(i32),
}

/// A sheet of graphics cannot be exported as a PNG, or imported from a file.
#[derive(Debug, thiserror::Error)]
pub enum SheetError {
    #[error("the program has no graphics to export")]
    NothingToExport,
    #[error("the program has no graphics to import into")]
    NoImportTarget,
    #[error("the program has no {}s to import into: add them with New in the Graphics panel first", .0.display_name())]
    NoGraphicsOfKind(super::GraphicKind),
    #[error("the file must be a SpritePad .spd or a CharPad .ctm")]
    NotABitmapSet,
    #[error("every bitmap in the file is blank")]
    BlankBitmapSet,
    #[error("the image has the wrong size: it is {}×{} pixels, but this program's sheet is {}×{}", .actual.0, .actual.1, .expected.0, .expected.1)]
    WrongSize { actual: (usize, usize), expected: (usize, usize) },
    #[error("{title} is multicolour, but the wide pixel at {x},{y} has two colours")]
    SplitPixel { title: String, x: usize, y: usize },
    #[error("the image has too many colours: {title} allows {max_count}, and the pixel at {x},{y} adds another")]
    TooManyColours { title: String, max_count: usize, x: usize, y: usize },
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(transparent)]
    Edit(#[from] GraphicEditError),
    #[error(transparent)]
    Boot(#[from] ProjectError),
    #[error(transparent)]
    Mismatch(#[from] PixelMismatch),
}
