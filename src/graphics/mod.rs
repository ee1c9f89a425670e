//! Glyphs and sprites, and the literals that define them.
//!
//! [`find_graphics`] runs the program headless. `basic_taint` tracks BASIC values and `cpu_taint` tracks machine code's copies,
//! which maps each byte of memory to a [`LiteralSite`] in the source. `GraphicsDetector` records which bytes the machine
//! displays as graphics. Editing a graphic rewrites its sites.

mod adapter;
mod basic_taint;
mod canvas;
mod cpu_taint;
mod detector;
mod edit;
mod error;
mod grid_edit;
mod import;
mod labelled_bitmaps;
mod layout;
mod live;
pub(crate) mod loader;
pub mod map;
mod notation;
mod provenance;
pub mod screen;
mod sheet;
mod site;
mod taint;
mod tracer;
mod unattended;
mod unreached;

pub use adapter::{DisplayedCharacter, GraphicsAdapter, GraphicsCapabilities, PrintedGlyph};
pub use canvas::{Canvas, PixelPosition, Transform};
pub use edit::{LineCost, compute_line_costs};
pub use error::{GraphicEditError, LiteralError, SheetError};
pub use grid_edit::{GridArea, GridEdit, MirrorAxis};
pub use import::{BITMAP_SET_EXTENSIONS, BitmapSet, GraphicsImport, IMPORT_EXTENSIONS, PixelMismatch};
pub use layout::{GraphicKind, PixelLayout};
pub use live::{BitmapChange, compute_pokes};
pub use loader::{DataPlacement, GraphicsLoader, LoaderChoices, LoaderError, LoaderRejection, generate_loaders};
pub use site::{ByteSource, LiteralSite, ReadOnlyReason};
pub use tracer::find_graphics;

use crate::project::Program;

#[derive(Clone, Debug, PartialEq)]
pub struct Graphic {
    pub kind: GraphicKind,
    /// A UDG's letter, a Spectrum character, a screen code or a sprite block number. A later graphic with the same name
    /// has the suffix `(2)`.
    pub name: String,
    pub address: u16,
    pub multicolour: bool,
    /// The palette index for each pixel value, when last sampled.
    pub colours: [u8; 4],
    pub bytes: Vec<u8>,
    /// The source of each byte.
    pub sources: Vec<ByteSource>,
}

impl Graphic {
    pub fn layout(&self) -> PixelLayout {
        PixelLayout { kind: self.kind, multicolour: self.multicolour }
    }

    pub fn format_title(&self) -> String {
        format!("{} {}", self.kind.display_name(), self.name)
    }

    pub fn sites(&self) -> impl Iterator<Item = &LiteralSite> {
        self.sources.iter().filter_map(|source| source.as_ref().ok())
    }

    /// Returns the reason for the first byte that is not editable.
    pub fn find_read_only_reason(&self) -> Option<&ReadOnlyReason> {
        self.sources.iter().find_map(|source| source.as_ref().err())
    }
}

/// All of a program's graphics: UDGs, then characters, then sprites.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GraphicSet {
    pub items: Vec<Graphic>,
    /// The hash of the program, excluding the values of its literals.
    structure_hash: u64,
}

impl GraphicSet {
    /// Whether `program` differs from the traced program only in its literals, so that the sites are still valid.
    pub fn matches_structure(&self, program: &Program) -> bool {
        self.structure_hash == site::compute_structure_hash(program)
    }

    /// Updates the bytes from the literals of `program` without tracing again. Returns false if its structure has
    /// changed.
    pub fn reload_bytes(&mut self, program: &Program) -> bool {
        if !self.matches_structure(program) {
            return false;
        }
        for graphic in &mut self.items {
            for (byte, source) in graphic.bytes.iter_mut().zip(&graphic.sources) {
                *byte = source.as_ref().ok().and_then(|site| site.read(program)).unwrap_or(*byte);
            }
        }
        true
    }
}
