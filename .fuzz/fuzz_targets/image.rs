//! Any file parses or gives an error, and a parsed image round-trips. The first input byte selects the extension.
#![no_main]

use std::path::Path;

use tenliner::formats::disk::Disk;
use tenliner::formats::tape::Tape;
use tenliner::formats::{Format, Image, media};
use tenliner::host::create_source_files;
use tenliner::project::{Program, ProgramOptions};

/// The offset of track 18, sector 0 in a `.d64` file.
const DIRECTORY_OFFSET: usize = 17 * 21 * 256;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&format_selector, bytes)) = input.split_first() else { return };
    let format = Format::ALL[usize::from(format_selector) % Format::ALL.len()];
    let mut bytes = bytes.to_vec();
    let _ = media::read_png(&bytes);
    // These formats have fixed sizes, which the fuzzer is unlikely to generate.
    match format {
        Format::D64 => {
            bytes.splice(..0, [0; DIRECTORY_OFFSET]);
            bytes.resize(174_848, 0);
        }
        Format::Sna => bytes.resize(if format_selector < 128 { 49_179 } else { 131_103 }, 0),
        Format::Tap if format_selector >= 128 => drop(bytes.splice(..0, *b"C64-TAPE-RAW")),
        _ => {}
    }
    let name = format!("fuzz.{}", format.extension());
    let _ = Program::from_bytes(&bytes, Path::new(&name), &ProgramOptions::default(), &create_source_files());

    match Image::read(&bytes, &name) {
        Ok(Image::Disk(mut disk)) => {
            disk.files.extend(Disk::with_program("new", vec![7; 600]).files);
            if let Ok(written) = disk.to_d64() {
                let read = Disk::from_d64(&written).unwrap();
                assert!(read.files.iter().any(|file| file.bytes == [7; 600]));
            }
        }
        Ok(Image::Dsk(mut disk)) => {
            if let Some(file) = disk.list_files().first() {
                let _ = disk.write_file(file);
            }
            let _ = disk.to_dsk();
        }
        Ok(Image::Tape(tape)) => {
            assert_eq!(Tape::from_tzx(&tape.to_tzx()).unwrap(), tape);
            let _ = tape.to_tap();
            let _ = tape.render_signal(0);
            if let Some(file) = tape.list_files().last() {
                tape.play_from(file.header_block);
            }
        }
        Ok(Image::Snapshot(snapshot)) => {
            let read = Image::read(&snapshot.to_z80(), "fuzz.z80");
            assert!(matches!(read, Ok(Image::Snapshot(read)) if read.ram == snapshot.ram));
        }
        _ => {}
    }
});
