//! Read-only access to what a video chip displays.

use std::ops::Range;

use super::Machine;

/// Each method takes a machine of the adapter's own family.
pub trait VideoAdapter: Sync {
    fn palette(&self) -> &'static [[u8; 3]; 16];
    /// Reads `address` as the video chip would.
    fn peek_video(&self, machine: &dyn Machine, address: u16) -> u8;
    /// Reads the RAM at `address`, even where a device register covers it.
    fn peek_ram(&self, machine: &dyn Machine, address: u16) -> u8;
    /// Lists the memory that holds the displayed bitmaps. A range may extend beyond the address space.
    fn find_displayed_ranges(&self, machine: &dyn Machine) -> Vec<Range<usize>>;

    /// Returns the bank that holds the displayed screen, if that is not the one at [`Machine::list_cell_addresses`].
    fn find_shadow_screen_bank(&self, _machine: &dyn Machine) -> Option<&'static super::MemoryBank> {
        None
    }

    fn read_character_set(&self, machine: &dyn Machine) -> GlyphSet;
    /// Returns `None` if the machine has no user-defined graphics.
    fn read_udgs(&self, _machine: &dyn Machine) -> Option<GlyphSet> {
        None
    }
    fn read_sprites(&self, _machine: &dyn Machine) -> Vec<SpriteState> {
        Vec::new()
    }

    /// Describes the content and the colours of the cell at `row` and `column`.
    fn describe_cell(&self, machine: &dyn Machine, row: u8, column: u8) -> String;
    /// Lists the BASIC fragments that address pixel (`x`, `y`) of the character grid, or its cell.
    fn format_positions(&self, machine: &dyn Machine, x: usize, y: usize) -> Vec<String>;
}

/// Consecutive glyphs of eight bytes each.
pub struct GlyphSet {
    pub address: u16,
    pub bytes: Vec<u8>,
    /// Names the glyph at an index.
    pub format_name: fn(usize) -> String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpriteState {
    pub enabled: bool,
    /// The values of the position registers.
    pub x: u16,
    pub y: u8,
    /// The top left pixel, relative to that of the character grid.
    pub grid_position: (i32, i32),
    pub pointer: u8,
    pub pointer_address: u16,
    /// The address of the sprite's data; `bytes` is that data as the video chip reads it.
    pub address: u16,
    pub bytes: [u8; 63],
    pub colour: u8,
    pub background_colour: u8,
    /// The colours of the bit pairs 01 and 11, if the sprite is multicolour.
    pub multicolour: Option<[u8; 2]>,
    pub is_x_expanded: bool,
    pub is_y_expanded: bool,
    pub is_behind_foreground: bool,
    /// The collisions since the program last read the collision registers.
    pub has_sprite_collision: bool,
    pub has_background_collision: bool,
}
