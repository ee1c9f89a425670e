//! The Spectrum's LIST output, and the ROM entry points that the contest's rules depend on.

use super::hardware::{Spectrum, SpectrumConfig};
use crate::basic::ExprKind;
use crate::common::{CountingMethod, Family, Model};
use crate::contest::{ContestProfile, ListFormat, PlatformRules};
use crate::formats::Format;
use crate::machine::Machine;
use crate::machine::font::{GlyphImage, MachineFont};

const FIRST_UDG_CODE: u8 = 144;

pub static CONTEST_PROFILE: ContestProfile = ContestProfile {
    counting_methods: &[CountingMethod::Tokens, CountingMethod::Letters, CountingMethod::Listed],
    count_keystrokes: |_| 1,
    list_format: ListFormat {
        line_number_width: 4,
        has_space_after_line_number: false,
        render_body,
        find_glyph,
        palette: [[215, 215, 215], [0, 0, 0]],
    },
    rules: PlatformRules {
        is_rom: |address| address < 0x4000,
        // The output routines of the channels K, S and P, and the input routine of K.
        vector_high_bytes: &[23735, 23737, 23740, 23750],
        // LD-BYTES with its two later entries, and LD-BLOCK.
        load_routines: &[0x0556, 0x0562, 0x056A, 0x0802],
        trampolines: &[],
        is_storage_device: |_| false,
        loads_basic: |_, arguments| {
            !arguments.iter().any(|clause| matches!(clause.kind, ExprKind::Call("CODE" | "SCREEN$" | "DATA", _)))
        },
        find_file_routines: |machine| vec![SpectrumConfig::of(machine.model()).tape_routines().load_start],
        is_reading_file: |machine| machine.downcast().is_some_and(Spectrum::is_at_tape_loader),
    },
    image_formats: &[Format::Tap],
    format_instructions,
};

fn render_body(body: &[u8], widths: &[usize]) -> Vec<Vec<u8>> {
    const RND: u8 = 0xA5;
    const FN: u8 = 0xA8;
    const OR: u8 = 0xC5;
    let keywords = Model::Spectrum48.dialect().keyword_table();
    let mut follows_space = false;
    // The remaining operands of a colour or position control code.
    let mut operand_count = 0;
    let render_byte = |(&byte, &width): (&u8, &usize)| match keywords.find_by_token(byte) {
        _ if width == 0 => Vec::new(),
        _ if operand_count > 0 => {
            operand_count -= 1;
            Vec::new()
        }
        _ if byte < b' ' => {
            operand_count = usize::from(matches!(byte, 16..=23)) + usize::from(matches!(byte, 22 | 23));
            Vec::new()
        }
        // The ROM expands tokens even in strings, and adds their spaces ($0C14).
        Some(keyword) if byte >= RND => {
            let name = keyword.name;
            let leading_space = (byte >= OR && name.starts_with(char::is_alphabetic) && !follows_space).then_some(b' ');
            follows_space = byte >= FN && name.ends_with(|last: char| last.is_alphabetic() || last == '$');
            leading_space.into_iter().chain(name.bytes()).chain(follows_space.then_some(b' ')).collect()
        }
        _ => {
            follows_space = byte == b' ';
            vec![byte]
        }
    };
    body.iter().zip(widths).map(render_byte).collect()
}

fn find_glyph(code: u8, booted: &dyn Machine, game: &dyn Machine) -> GlyphImage {
    MachineFont::new(Family::Spectrum, Some(if code >= FIRST_UDG_CODE { game } else { booted })).find_glyph(code)
}

fn format_instructions(program: &crate::project::Program, image_name: &str) -> String {
    let (joystick_step, joystick_option) = match program.basic().uses_keyword("IN") {
        true => ("turn on the Kempston joystick under Options, Peripherals, General, and ", " --kempston"),
        false => ("", ""),
    };
    format!(
        "In the Fuse emulator, {joystick_step}open {image_name}; or run\n\n    \
         fuse --machine {}{joystick_option} \"{image_name}\"\n\n\
         On a real machine, type LOAD \"\" and play the tape. The program starts by itself.",
        // Fuse's names are ours without this prefix.
        program.model().name().trim_start_matches("spectrum").trim_start_matches('-')
    )
}
