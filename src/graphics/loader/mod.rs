//! Generates the code that stores new graphics in memory, in each encoding that can hold them.

mod assembly;
mod crop;
mod encoding;
mod insertion;
mod syntax;
mod target;

pub use syntax::LoaderSyntax;
pub use target::{LoaderRequest, LoaderTarget};

use super::edit::count_characters;
use super::{GraphicKind, GraphicSet, PixelLayout};
use crate::basic::Listing;
use crate::common::{Edit, Model};
use crate::project::Program;
use crop::CroppedBitmaps;
use encoding::{LoaderEncoder, LoaderEncoding, MAX_TABLE_LENGTH};
use insertion::{Insertion, LoaderInserter};

/// The counted length of a line that appends an empty literal to a string variable, with the longest line number.
const CONCATENATION_LENGTH: usize = 14;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DataPlacement {
    #[default]
    NewLines,
    /// DATA is appended to the lines that are shorter than the category's limit, and any remainder to new lines.
    LineEnds,
}

#[derive(Clone, Debug)]
pub struct GraphicsLoader {
    pub title: &'static str,
    pub edits: Vec<Edit>,
    /// The added characters by the program's counting method, or the added bytes for assembly.
    pub cost: usize,
    pub new_line_count: usize,
    /// The added characters that exceed the category's limit for a line.
    pub excess_length: usize,
    /// Whether the blank bytes around the drawing are left out, and so cannot be edited later.
    pub is_cropped: bool,
    /// The address of the first bitmap.
    pub address: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoaderError {
    #[error("there is no listing to add a loader to")]
    NoListing,
    #[error("the {} has no {}s", .model.display_name(), .kind.display_name())]
    UnsupportedKind { model: Model, kind: GraphicKind },
    #[error("there is no room for {bitmap_count} more {}s in a row", .kind.display_name())]
    OutOfMemory { bitmap_count: u16, kind: GraphicKind },
    #[error("a loader cannot be added without changing the program: renumber it from 10 in steps of 10")]
    NoInsertionPoint,
}

/// Why an encoding is not offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoaderRejection {
    #[error("the drawing is empty, or has no blank row or column of bytes around it")]
    NothingToCrop,
    #[error("the memory for these graphics does not start blank")]
    NotBlank,
    #[error("no constant offset turns every byte into a character that can be typed")]
    Untypeable,
    #[error("it needs a string of {length} characters, and the maximum is {max_length}")]
    StringTooLong { length: usize, max_length: usize },
    #[error("the drawing has {0} different bytes, and the maximum is {MAX_TABLE_LENGTH}")]
    TooManyRows(usize),
    #[error("it would change what the program READs or where it jumps")]
    ChangesProgram,
}

#[derive(Clone, Debug, Default)]
pub struct LoaderChoices {
    /// Sorted by cost, those within the line limit first. There is at least one.
    pub loaders: Vec<GraphicsLoader>,
    /// The title of each other encoding.
    pub rejections: Vec<(&'static str, LoaderRejection)>,
}

/// Generates the loaders that add `bitmaps` to the `existing` graphics of `program`.
pub fn generate_loaders(
    program: &Program,
    existing: &GraphicSet,
    layout: PixelLayout,
    bitmaps: &[Vec<u8>],
    placement: DataPlacement,
) -> Result<LoaderChoices, LoaderError> {
    let mut choices = LoaderChoices::default();
    if let Some(assembly) = program.assembly() {
        choices.loaders.push(assembly::generate_loader(program, assembly, layout.kind, bitmaps));
        return Ok(choices);
    }
    let (listing, old_count) = program.listing().zip(count_characters(program)).ok_or(LoaderError::NoListing)?;
    let adapter = listing.model.spec().graphics;
    if !adapter.capabilities().kinds.contains(&layout.kind) {
        return Err(LoaderError::UnsupportedKind { model: listing.model, kind: layout.kind });
    }
    let padding = vec![0; usize::from(layout.kind.stride()) - layout.kind.byte_count()];
    let bytes = &bitmaps.join(&padding[..]);
    let variable_names = find_free_names(listing);
    let target = &adapter.allocate_bitmaps(&LoaderRequest {
        listing,
        existing,
        layout,
        bitmap_count: bitmaps.len() as u16,
        bytes,
        loop_variable: variable_names[0],
    })?;
    let (syntax, cropped) = (adapter.loader_syntax(), CroppedBitmaps::new(layout.kind, bitmaps));
    let encoder = LoaderEncoder {
        family: listing.model.family(),
        syntax,
        bytes,
        bitmap_count: bitmaps.len(),
        cropped: cropped.as_ref(),
        target,
        variable_names,
        max_literal_length: syntax.max_string_length,
    };
    let inserter = LoaderInserter::new(program, listing, &old_count, syntax, placement);
    let create_loader = |encoding: LoaderEncoding| {
        let insertion =
            inserter.insert_on_one_line(&encoder.encode(encoding)?).ok_or(LoaderRejection::ChangesProgram)?;
        let split_insertion = old_count.max_line_length.filter(|_| insertion.excess_length > 0).and_then(|limit| {
            let max_literal_length = limit.saturating_sub(CONCATENATION_LENGTH).max(1);
            inserter.insert_on_fitting_lines(&LoaderEncoder { max_literal_length, ..encoder }.encode(encoding).ok()?)
        });
        let Insertion { edits, cost, new_line_count, excess_length } =
            split_insertion.filter(|split| split.excess_length < insertion.excess_length).unwrap_or(insertion);
        let (title, is_cropped) = (encoding.title(), encoding == LoaderEncoding::Cropped);
        Ok(GraphicsLoader { title, edits, cost, new_line_count, excess_length, is_cropped, address: target.address })
    };
    for encoding in LoaderEncoding::ALL {
        match create_loader(encoding) {
            Ok(loader) => choices.loaders.push(loader),
            Err(rejection) => choices.rejections.push((encoding.title(), rejection)),
        }
    }
    choices.loaders.sort_by_key(|loader| (loader.excess_length > 0, loader.cost));
    if choices.loaders.is_empty() { Err(LoaderError::NoInsertionPoint) } else { Ok(choices) }
}

/// Returns four one-letter variable names, unused ones first. A loader runs before the program assigns any variable.
fn find_free_names(listing: &Listing) -> [char; 4] {
    let mut used = Vec::new();
    // The loader is inserted as source, in which a name of one letter may have been lowered to another.
    used.extend(
        listing.structure.iter().flat_map(|structure| &structure.words).filter_map(|word| word.key.chars().next()),
    );
    for (_, _, statement) in listing.statements() {
        statement.walk(&mut |expr| used.extend(expr.variable_name().and_then(|name| name.text.chars().next())));
    }
    let mut letters: Vec<char> = crate::design::VARIABLE_NAMES.chars().collect();
    letters.sort_by_key(|letter| used.contains(letter));
    std::array::from_fn(|index| letters[index])
}
