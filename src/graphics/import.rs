//! Applies new pixels to a program's source, and verifies by running it that it then shows those pixels.

use std::path::Path;

use super::{GraphicKind, GraphicSet, SheetError, find_graphics};
use crate::common::FileEdit;
use crate::formats::bitmap_set::{read_charpad, read_spritepad};
use crate::project::{BootOptions, Program};

pub const IMPORT_EXTENSIONS: &[&str] = &["png", "spd", "ctm"];
pub const BITMAP_SET_EXTENSIONS: &[&str] = &["spd", "ctm"];
/// The characters in one of the C64's sets.
const CHARACTER_SET_LENGTH: usize = 256;

/// A literal has another use in the program, such as ending a READ loop, so changing it does not give the new pixels.
#[derive(Debug, thiserror::Error)]
#[error(
    "{title} cannot be changed in place: the program also uses its data for another purpose, such as ending a READ loop, so the new values draw other pixels"
)]
pub struct PixelMismatch {
    title: String,
}

/// The sprites of a SpritePad file, or the characters of a CharPad file.
pub struct BitmapSet {
    pub kind: GraphicKind,
    pub bitmaps: Vec<Vec<u8>>,
}

impl BitmapSet {
    /// Returns `None` unless `path` has one of [`BITMAP_SET_EXTENSIONS`].
    fn read(path: &Path, bytes: &[u8]) -> Result<Option<BitmapSet>, SheetError> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("spd") => Some(BitmapSet { kind: GraphicKind::Sprite, bitmaps: read_spritepad(bytes)? }),
            Some("ctm") => Some(BitmapSet { kind: GraphicKind::Char, bitmaps: read_charpad(bytes)? }),
            _ => None,
        })
    }

    /// Reads the bitmaps up to the last that has a set pixel. There is at least one.
    pub fn read_drawn(path: &Path, bytes: &[u8]) -> Result<BitmapSet, SheetError> {
        let mut set = BitmapSet::read(path, bytes)?.ok_or(SheetError::NotABitmapSet)?;
        let last = set.bitmaps.iter().rposition(|bitmap| bitmap.iter().any(|&byte| byte != 0));
        set.bitmaps.truncate(last.ok_or(SheetError::BlankBitmapSet)? + 1);
        Ok(set)
    }
}

/// The verified result of importing a file.
pub struct GraphicsImport {
    pub edits: Vec<FileEdit>,
    pub program: Program,
    pub graphics: GraphicSet,
    /// One for each graphic that also changed because it shares literals with an edited one.
    pub notes: Vec<String>,
}

impl GraphicSet {
    /// Computes the edits that make `program`, which these graphics were found in, show the graphics in `bytes`.
    /// The extension of `path` selects the format.
    pub fn import_file(
        &self,
        program: &Program,
        path: &Path,
        bytes: &[u8],
        boot_options: &BootOptions,
    ) -> Result<GraphicsImport, SheetError> {
        let changes = match BitmapSet::read(path, bytes)? {
            Some(set) => self.find_bitmap_changes(set.kind, &set.bitmaps)?,
            None => self.find_png_changes(bytes)?,
        };
        let edits = self.compute_edits(program, &changes)?;
        let program = program.with_edits(&edits);
        let graphics = if edits.is_empty() { self.clone() } else { find_graphics(&program, boot_options)? };
        let notes = self.verify_changes(&changes, &graphics)?;
        Ok(GraphicsImport { edits, program, graphics, notes })
    }

    /// Returns the index and new bytes of each graphic of `kind` that differs from its bitmap. Sprites are numbered from
    /// the lowest in memory, and characters from the start of their set.
    fn find_bitmap_changes(&self, kind: GraphicKind, bitmaps: &[Vec<u8>]) -> Result<Vec<(usize, Vec<u8>)>, SheetError> {
        let graphics = self.items.iter().enumerate().filter(|(_, graphic)| graphic.kind == kind);
        let slots = graphics.map(|(index, graphic)| (index, usize::from(graphic.address / kind.stride())));
        let lowest_slot = slots.clone().map(|(_, slot)| slot).min().ok_or(SheetError::NoGraphicsOfKind(kind))?;
        let first_slot = lowest_slot - if kind == GraphicKind::Char { lowest_slot % CHARACTER_SET_LENGTH } else { 0 };
        let changes = slots.filter_map(|(index, slot)| Some((index, bitmaps.get(slot - first_slot)?.clone())));
        Ok(changes.filter(|(index, bytes)| self.items[*index].bytes != *bytes).collect())
    }

    /// Checks that `result`, found in the edited program, has every byte that `changes` requested. Each change is an
    /// index into `self.items` with the new bytes; the last for an index counts. Returns notes on side effects.
    pub fn verify_changes(
        &self,
        changes: &[(usize, Vec<u8>)],
        result: &GraphicSet,
    ) -> Result<Vec<String>, PixelMismatch> {
        let mut notes = Vec::new();
        for (index, graphic) in self.items.iter().enumerate() {
            let expected = changes.iter().rfind(|change| change.0 == index).map_or(&graphic.bytes, |change| &change.1);
            // A graphic whose bytes are all zero is not found.
            let blank = vec![0; expected.len()];
            let found = result.items.iter().find(|new| new.kind == graphic.kind && new.name == graphic.name);
            let actual = found.map_or(&blank, |found| &found.bytes);
            let is_wrong =
                |offset: usize| expected[offset] != graphic.bytes[offset] && expected[offset] != actual[offset];
            if (0..expected.len()).any(is_wrong) {
                return Err(PixelMismatch { title: graphic.format_title() });
            }
            if actual != expected && graphic.sites().next().is_some() {
                notes.push(format!(
                    "{} has changed further, since it shares numbers with what you drew",
                    graphic.format_title()
                ));
            }
        }
        Ok(notes)
    }
}
