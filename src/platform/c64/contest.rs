//! The C64's LIST output, and the ROM entry points that the contest's rules depend on.

use std::sync::LazyLock;

use crate::common::{CountingMethod, Family, Model};
use crate::contest::{ContestProfile, ListFormat, PlatformRules};
use crate::formats::Format;
use crate::machine::Machine;
use crate::machine::font::{GlyphImage, MachineFont};

const OPEN_VECTOR: u16 = 0x031A;
const LOAD_VECTOR: u16 = 0x0330;
const NAME_LENGTH: u16 = 0xB7;
const SECONDARY_ADDRESS: u16 = 0xB9;
const DEVICE: u16 = 0xBA;
const NAME_POINTER: u16 = 0xBB;
const TAPE_DEVICE: u8 = 1;

pub static CONTEST_PROFILE: ContestProfile = ContestProfile {
    counting_methods: &[CountingMethod::Abbreviated, CountingMethod::Listed],
    count_keystrokes: |token| ABBREVIATION_LENGTHS[usize::from(token)],
    list_format: ListFormat {
        line_number_width: 0,
        has_space_after_line_number: true,
        render_body,
        find_glyph,
        palette: [[46, 44, 155], [170, 168, 255]],
    },
    rules: PlatformRules {
        is_rom: |address| matches!(address, 0xA000..0xC000 | 0xE000..),
        // BASIC's error, main loop, execute and evaluate vectors; IRQ; NMI; and the KERNAL's I/O vectors.
        vector_high_bytes: &[769, 771, 777, 779, 789, 793, 795, 797, 799, 801, 803, 805, 807, 809, 811, 813, 817, 819],
        // The KERNAL's LOAD with its two inner entries, and BASIC's.
        load_routines: &[0xFFD5, 0xF49E, 0xF4A5, 0xE168, 0xE16F, 0xE175],
        // The jumps to built-in functions and to USR.
        trampolines: &[0x0054, 0x0310],
        is_storage_device,
        // With secondary address 0, the file replaces the program.
        loads_basic: |graph, arguments| {
            arguments.get(2).is_none_or(|secondary| graph.values.evaluate_constant(secondary) == Some(0.0))
        },
        find_file_routines: |machine| vec![machine.peek_word(OPEN_VECTOR), machine.peek_word(LOAD_VECTOR)],
        is_reading_file,
    },
    image_formats: &[Format::D64, Format::Prg],
    format_instructions,
};

/// Indexed by token.
static ABBREVIATION_LENGTHS: LazyLock<[usize; 256]> = LazyLock::new(|| {
    let dialect = Model::C64.dialect();
    let mut lengths = [1; 256];
    for keyword in dialect.keywords() {
        lengths[usize::from(keyword.token)] = dialect.abbreviate(keyword).chars().count();
    }
    lengths
});

fn render_body(body: &[u8], widths: &[usize]) -> Vec<Vec<u8>> {
    const PI: u8 = 0xFF;
    let keywords = Model::C64.dialect().keyword_table();
    let mut in_string = false;
    let render_byte = |(&byte, &width): (&u8, &usize)| match keywords.find_by_token(byte) {
        _ if width == 0 => Vec::new(),
        // The ROM expands every token outside quotes, even in a REM.
        Some(keyword) if !in_string && byte != PI => keyword.name.into(),
        _ => {
            in_string ^= byte == b'"';
            vec![byte]
        }
    };
    body.iter().zip(widths).map(render_byte).collect()
}

/// LIST prints a control code as a letter or a graphic in reverse video.
fn find_glyph(code: u8, booted: &dyn Machine, _game: &dyn Machine) -> GlyphImage {
    let is_control = code & 0x7F < 32;
    match MachineFont::new(Family::Commodore, Some(booted)).find_glyph(if is_control { code + 64 } else { code }) {
        GlyphImage::Bitmap(rows) if is_control => GlyphImage::Bitmap(rows.map(|row| !row)),
        glyph => glyph,
    }
}

fn is_storage_device(device: f64) -> bool {
    device == f64::from(TAPE_DEVICE) || device >= 8.0
}

fn format_instructions(_program: &crate::project::Program, image_name: &str) -> String {
    format!(
        "In the VICE emulator, choose File, Smart attach, and autostart {image_name}; or run\n\n    \
         x64sc -autostart \"{image_name}\"\n\nOn a real machine, type LOAD\"*\",8,1 and then RUN."
    )
}

fn is_reading_file(machine: &dyn Machine) -> bool {
    let device = machine.peek(DEVICE);
    if !is_storage_device(device.into()) {
        return false;
    }
    if machine.pc() == machine.peek_word(LOAD_VECTOR) {
        // A nonzero accumulator selects VERIFY.
        return machine.read_register("a") == Some(0);
    }
    let name = machine.peek_bytes(machine.peek_word(NAME_POINTER), machine.peek(NAME_LENGTH).into());
    let has_write_mode = name.array_windows().any(|pair| matches!(pair, [b',', b'W' | b'A']));
    let is_for_reading = match machine.peek(SECONDARY_ADDRESS) & 0x0F {
        secondary if device == TAPE_DEVICE => secondary == 0,
        // The channels for saving and for commands.
        1 | 15 => false,
        _ => !has_write_mode,
    };
    machine.pc() == machine.peek_word(OPEN_VECTOR) && is_for_reading
}
