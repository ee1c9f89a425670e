//! The drive against a 1541. Each program of `fixtures/drive` writes what it observes to the file LOG; the `.txt` beside
//! it is that file from VICE's x64sc, with true drive emulation and Commodore's DOS.

use std::fs;

use tenliner::formats::disk::Disk;
use tenliner::platform::c64::hardware::Roms;

use super::console::TestConsole;
use crate::support::load_original_roms;

fn read_fixture(name: &str) -> String {
    fs::read_to_string(format!("{}/tests/fixtures/drive/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Runs the program `name` on an empty disk, and returns the disk.
fn run_fixture(name: &str, roms: Roms) -> Disk {
    let mut console = TestConsole::new(roms);
    console.enter_lines("open 15,8,15,\"n0:test,xy\":close 15");
    console.enter_lines(&read_fixture(&format!("{name}.bas")));
    let printed = console.enter_lines("run");
    assert!(!printed.contains("  ERROR") && printed.contains("READY"), "{name}: {printed}");
    console.c64.disk().clone()
}

#[test]
fn files_records_and_blocks_behave_as_on_a_1541() {
    for roms in [Roms::builtin()].into_iter().chain(load_original_roms()) {
        for name in ["files", "records", "blocks"] {
            let disk = run_fixture(name, roms.clone());
            let log = disk.files.iter().find(|file| file.name == b"LOG").unwrap();
            let actual = String::from_utf8_lossy(&log.bytes).replace('\r', "\n");
            let expected = read_fixture(&format!("{name}.txt"));
            assert!(actual == expected, "{}", similar::TextDiff::from_lines(&expected, &actual).unified_diff());
        }
    }
}

#[test]
fn a_rel_file_is_written_with_its_side_sectors() {
    let mut disk = run_fixture("records", Roms::builtin());
    // The second length needs two side sectors, and replaces the first in the image.
    for length in [760, 40_000] {
        disk.files[0].bytes.resize(length, 1);
        let image = disk.to_d64().unwrap();
        let reread = Disk::from_d64(&image).unwrap();
        assert_eq!(reread.files, disk.files);
        let read_sector = |link: &[u8]| reread.read_sector(link[0], link[1]).unwrap().bytes;
        let (bam, entry) = (read_sector(&[18, 0]), read_sector(&[18, 1]));
        let free_counts = (1..=35).filter(|&track| track != 18).map(|track| usize::from(bam[4 * track]));
        assert_eq!(free_counts.sum::<usize>(), disk.count_free_blocks());

        // The last side sector lists the last data sector, whose link holds the offset of its last byte.
        let (block_count, first_side_sector) = (length.div_ceil(254), read_sector(&entry[21..]));
        let side_index = (block_count - 1) / 120;
        let side_sector = read_sector(&first_side_sector[4 + 2 * side_index..]);
        let offset = 16 + 2 * ((block_count - 1) % 120);
        assert_eq!(side_sector[..4], [0, offset as u8 + 1, side_index as u8, 5]);
        assert_eq!(read_sector(&side_sector[offset..])[..2], [0, (length % 254) as u8 + 1]);
        disk = reread;
    }
}

#[test]
fn random_commands_and_names_never_panic() {
    const WORDS: [&str; 24] = [
        "u1 2 0 ", "u2 2 0 ", "b-p 2 ", "b-w:2,0,", "b-r 2 0 ", "18 ", "1 ", "0 ", "255 ", "p", "c0:", "r0:", "s0:",
        "n0:", "a", "b", "=", ",", ",l,", ",w", "@0:", "*", "#", "$",
    ];
    let (mut rng, fresh) = (fastrand::Rng::with_seed(1541), TestConsole::new(Roms::builtin()));
    for _ in 0..12 {
        let mut console = fresh.clone();
        console.enter_lines("open 15,8,15:open 2,8,2,\"#\":open 3,8,3,\"a,l,b\"");
        for _ in 0..25 {
            let text: String = (0..rng.u8(1..5)).map(|_| WORDS[rng.usize(..WORDS.len())]).collect();
            let line = match rng.u8(..5) {
                0 => format!("close 4:open 4,8,4,\"{text}\":print#4,\"{text}\""),
                1 => format!("print#15,\"p\"chr$(3)chr$({})chr$({}):print#3,1", rng.u8(..), rng.u8(..)),
                2 => format!("print#2,chr$({})\"{text}\";", rng.u8(..)),
                _ => format!("print#15,\"{text}\""),
            };
            assert!(console.enter_lines(&line).contains("READY"), "{line}");
        }
    }
}
