//! The properties of a platform that counting, the rules and the entry depend on. `platform` defines their values.

use crate::basic::Expr;
use crate::basic::analysis::ControlFlowGraph;
use crate::common::CountingMethod;
use crate::formats::Format;
use crate::machine::Machine;
use crate::machine::font::GlyphImage;

pub struct ContestProfile {
    /// The first method is the default.
    pub counting_methods: &'static [CountingMethod],
    /// Returns the length of the shortest abbreviation of a keyword's token.
    pub count_keystrokes: fn(u8) -> usize,
    pub list_format: ListFormat,
    pub rules: PlatformRules,
    /// The formats of the images in an entry. The instructions name the first.
    pub image_formats: &'static [Format],
    /// Returns the instructions for starting the image with the given file name.
    pub format_instructions: fn(&crate::project::Program, &str) -> String,
}

/// The output of the ROM's LIST.
pub struct ListFormat {
    /// Line numbers are right-aligned in this many columns.
    pub line_number_width: usize,
    pub has_space_after_line_number: bool,
    /// Returns the characters printed for each byte of `body`. A byte whose entry in `widths` is 0 prints nothing.
    pub render_body: fn(body: &[u8], widths: &[usize]) -> Vec<Vec<u8>>,
    /// Returns the glyph printed for `code`. `game` supplies user-defined graphics, and `booted` all other glyphs.
    pub find_glyph: fn(code: u8, booted: &dyn Machine, game: &dyn Machine) -> GlyphImage,
    /// The background and the text colour.
    pub palette: [[u8; 3]; 2],
}

/// The ways in which a program can run machine code or load a file.
pub struct PlatformRules {
    pub is_rom: fn(u16) -> bool,
    /// The high bytes of the RAM vectors through which the ROM calls code while a program runs.
    pub vector_high_bytes: &'static [u16],
    /// The ROM's documented and commonly used entry points that load a file.
    pub load_routines: &'static [u16],
    /// Jump instructions that the interpreter keeps in RAM.
    pub trampolines: &'static [u16],
    /// Whether a device number of OPEN selects a tape or disk drive.
    pub is_storage_device: fn(f64) -> bool,
    /// Whether LOAD with the given arguments loads a BASIC program, as opposed to data.
    pub loads_basic: fn(&ControlFlowGraph, &[Expr]) -> bool,
    /// Returns the addresses at which `is_reading_file` can be true.
    pub find_file_routines: fn(&dyn Machine) -> Vec<u16>,
    /// Whether the next instruction starts to read a file from tape or disk.
    pub is_reading_file: fn(&dyn Machine) -> bool,
}
