//! The built-in C64 firmware, against Commodore's ROMs run as a black box.

mod arithmetic;
mod console;
mod corpus;
mod drive;
mod editor;
mod entry_points;
mod language;
mod released;
mod speed;
mod tape;

use std::collections::HashSet;
use std::fs;

use tenliner::machine::Machine;
use tenliner::platform::c64::hardware::{C64, Roms, VideoStandard};

use crate::support::{get_shared_path, load_original_roms};
use console::TestConsole;

#[test]
#[ignore = "needs ../shared"]
fn the_shared_cases_print_the_expected_screens() {
    let directory = get_shared_path("cases/c64");
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "hex")) {
        let hex = fs::read_to_string(&path).unwrap();
        let byte = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).unwrap(), 16).unwrap();
        let mut c64 = C64::boot(Roms::builtin());
        assert!(c64.autostart(&hex.trim().as_bytes().chunks(2).map(byte).collect::<Vec<u8>>()));
        c64.run(c64.cycle() + 10_000_000, &mut c64.create_instrumentation());
        let screen = fs::read_to_string(path.with_extension("screen")).unwrap();
        for (actual, expected) in c64.read_screen_text().iter().zip(screen.lines()) {
            let padded = format!("{expected:40}");
            let is_match =
                actual.chars().zip(padded.chars()).all(|(actual, expected)| expected == '?' || actual == expected);
            assert!(is_match, "{}: `{actual}` is not `{expected}`", path.display());
        }
    }
}

#[test]
fn the_pal_flag_and_the_jiffy_timer_follow_the_video_standard() {
    for (standard, pal_flag, period) in [(VideoStandard::Pal, 1, 0x4025), (VideoStandard::Ntsc, 0, 0x4295)] {
        for roms in [Roms::builtin()].into_iter().chain(load_original_roms()) {
            let mut c64 = C64::boot_with_standard(standard, roms);
            // Stopping the timer with a forced load copies its latch to the counter.
            c64.poke(0xDC0E, 0x10);
            c64.run(c64.cycle() + 10, &mut c64.create_instrumentation());
            assert_eq!((c64.peek(678), c64.peek_word(0xDC04)), (pal_flag, period), "{standard:?}");
        }
    }
}

#[test]
fn a_jump_to_an_unsupported_address_stops_with_a_message() {
    for command in ["sys 58000", "poke 828,76:poke 829,1:poke 830,176:sys 828"] {
        let mut console = TestConsole::new(Roms::builtin());
        console.enter_lines(command);
        assert!(console.c64.describe_fault().is_some_and(|message| message.contains("built-in firmware")), "{command}");
    }
}

#[test]
#[ignore = "needs TENLINER_C64_ROMS"]
fn only_the_fixed_tables_share_sixteen_bytes_with_the_originals() {
    let original = load_original_roms().expect("TENLINER_C64_ROMS is not set");
    let builtin = Roms::builtin();
    let parts = [original.basic(), original.kernal(), original.characters()];
    let original_sequences: HashSet<&[u8]> = parts.iter().flat_map(|rom| rom.windows(16)).collect();
    let keywords = 0xA09E..0xA19E;
    let [colours, keys, control_keys, vic, rows] =
        [0xE8DA..0xE8EA, 0xEB79..0xEC44, 0xEC78..0xECB9, 0xECB9..0xECE8, 0xECF0..0xED09];
    // Lines and blocks, from screen code 64 in each quarter of the character ROM.
    let graphics = (0..4).map(|quarter| 0xD200 + 0x400 * quarter..0xD400 + 0x400 * quarter);
    let jumps = 0xFF81..0xFFF6;
    let vectors = C64::boot(original.clone()).peek_bytes(0x314, 32);
    let fixed_tables: Vec<_> =
        [keywords, colours, keys, control_keys, vic, rows, jumps].into_iter().chain(graphics).collect();
    let mut shared_addresses = Vec::new();
    for (start, rom) in [(0xA000, builtin.basic()), (0xE000, builtin.kernal()), (0xD000, builtin.characters())] {
        for (address, sequence) in (start..).zip(rom.windows(16)) {
            let in_table = fixed_tables.iter().any(|table| table.contains(&(address + 8)));
            let in_message = sequence.iter().all(|byte| matches!(byte, 0 | b'\r' | b' '..=b'`'));
            let in_vectors = vectors.windows(14).any(|part| part == &sequence[1..15]);
            if !in_table && !in_message && !in_vectors && original_sequences.contains(sequence) {
                shared_addresses.push(format!("{address:04X}"));
            }
        }
    }
    assert!(shared_addresses.is_empty(), "{shared_addresses:?}");
}
