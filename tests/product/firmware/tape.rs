//! Device 1, and `.tap` files. The fixture was recorded in VICE's x64sc by Commodore's KERNAL. It holds the program FIRST,
//! which sums the data file SCORES: the squares from 1 to 60.

use std::io::Read;

use tenliner::formats::Image;
use tenliner::formats::disk::{Disk, DiskFileKind};
use tenliner::machine::Machine;
use tenliner::platform::c64::hardware::{C64, Roms};

use super::console::TestConsole;
use crate::support::load_original_roms;

const HEADER_LENGTH: usize = 20;

fn read_recording() -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(&include_bytes!("../../fixtures/drive/kernal.tap.gz")[..])
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

/// Returns the offset of each copy of a block: of a long pulse that follows at least 40 short ones.
fn find_copy_offsets(tape: &[u8]) -> Vec<usize> {
    let is_start = |&offset: &usize| tape[offset] > 0x50 && tape[offset - 40..offset].iter().all(|&pulse| pulse < 0x38);
    (HEADER_LENGTH + 40..tape.len()).filter(is_start).collect()
}

#[test]
fn a_recorded_tape_loads_its_program_and_its_data() {
    let Image::Disk(disk) = Image::read(&read_recording(), "game.tap").unwrap() else { panic!("not a C64 image") };
    let expected_data: String = (1..=60).map(|number| format!(" {} \r", number * number)).collect();
    assert_eq!((disk.files[1].kind, &disk.files[1].bytes[..]), (DiskFileKind::Seq, expected_data.as_bytes()));
    for roms in [Roms::builtin()].into_iter().chain(load_original_roms()) {
        let mut console = TestConsole::new(roms);
        console.c64.insert_disk(disk.clone());
        assert!(console.enter_lines("poke 679,0:load\"fi\"\nrun").contains("FIRST PART\n 73810  64 \n"));
    }
}

#[test]
fn the_tape_speed_and_a_dropout_in_each_copy_lose_nothing() {
    let original = read_recording();
    let (expected, offsets) = (Disk::from_tap(&original).unwrap(), find_copy_offsets(&original));
    let mut rng = fastrand::Rng::with_seed(1530);
    for percent in [88, 100, 112] {
        let mut tape = original.clone();
        for pulse in tape[HEADER_LENGTH..].iter_mut().filter(|pulse| (0x20..0x70).contains(*pulse)) {
            *pulse = (usize::from(*pulse) * percent / 100) as u8 + rng.u8(..4) - 2;
        }
        for (index, offset) in offsets.iter().enumerate() {
            tape[offset + 400 + 200 * (index % 2)..][..15].fill(0x10);
        }
        assert_eq!(Disk::from_tap(&tape).unwrap(), expected, "{percent}%");
    }
}

#[test]
fn a_truncated_endless_or_turbo_tape_gets_a_message() {
    let tape = read_recording();
    let offsets = find_copy_offsets(&tape);
    let find_error =
        |bytes: &[u8]| Disk::from_tap(bytes).and_then(|disk| disk.find_program(None)).unwrap_err().to_string();
    assert!(find_error(&tape[..15]).contains("truncated"));
    assert!(find_error(&tape[..offsets[0] + 100]).contains("the tape is truncated"));
    assert!(find_error(&tape[..offsets[2] + 1000]).contains("\"FIRST\" is truncated"));
    let leader = [&tape[..HEADER_LENGTH], &vec![0x30; tape.len()]].concat();
    assert!(find_error(&leader).contains("ends without a file"));
    let turbo = [&tape[..offsets[4] - 1000], &[0x1A, 0x28].repeat(5000)].concat();
    assert!(find_error(&turbo).contains("turbo loader"));
}

#[test]
fn a_mutated_tape_is_read_or_refused() {
    let original = read_recording();
    let offsets = find_copy_offsets(&original);
    for seed in 0..60 {
        let (mut rng, mut tape) = (fastrand::Rng::with_seed(seed), original.clone());
        for _ in 0..rng.usize(1..40) {
            let offset = if rng.u8(..40) == 0 { 12 } else { offsets[rng.usize(..offsets.len())] + rng.usize(..1000) };
            match rng.u8(..3) {
                0 => drop(tape.remove(offset)),
                1 => tape.swap(offset, offset + 1),
                _ => tape[offset] = rng.u8(..),
            }
        }
        // Whatever is reported as intact must be the recorded file.
        let (files, expected) =
            (Disk::from_tap(&tape).unwrap_or_default().files, Disk::from_tap(&original).unwrap().files);
        assert!(files.iter().all(|file| file.damage.is_some() || expected.contains(file)), "seed {seed}");
    }
}

#[test]
fn device_1_saves_verifies_and_keeps_files() {
    for roms in [Roms::builtin()].into_iter().chain(load_original_roms()) {
        let mut console = TestConsole::new(roms.clone());
        for (lines, expected) in [
            ("load", "?FILE NOT FOUND"),
            ("10 ?\"saved\"\nsave\"game\"\nverify", "OK"),
            ("10 ?\"other\"\nverify\"game\"", "?VERIFY"),
            ("new\nload\"g\"\nrun", "SAVED"),
            ("10 open 1,1,1,\"top\":open 2,3:print#1,7:print#1,\"ab\";:close 1:print#2,\"on\"\nrun", "ON"),
            ("10 open 1:input#1,a:get#1,a$:s=st:get#1,b$:?a;a$;b$;s;st\nrun", " 7 AB 0  64 "),
            ("print#1,1", "?NOT OUTPUT FILE"),
            ("open 1", "?FILE OPEN"),
            ("10 open 1,1,2:input#1,a\nrun", "?NOT INPUT FILE"),
            ("open 3,1,0,\"none\"", "?FILE NOT FOUND"),
        ] {
            let printed = console.enter_lines(lines);
            assert!(printed.contains(expected), "{lines}: {printed}");
        }
        // A state holds the file that is being written.
        console.enter_lines("clr:open 1,1,1,\"top\":print#1,8");
        let mut restored = C64::new(roms);
        restored.ram_mut().copy_from_slice(console.c64.ram());
        restored.decode_devices(&console.c64.encode_devices()).unwrap();
        console.c64 = restored;
        console.enter_lines("close 1");
        let files: Vec<_> =
            console.c64.disk().files.iter().map(|file| (file.format_name(), file.bytes.len())).collect();
        assert_eq!(files, [("GAME".to_owned(), 17), ("TOP".to_owned(), 4)]);
    }
}
