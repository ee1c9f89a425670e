//! Round trips of third-party images, and interoperability with the utilities of Fuse and VICE.

use std::fs;
use std::path::Path;
use std::process::Command;

use tenliner::common::Model;
use tenliner::formats::archive::{self, ArchiveMember};
use tenliner::formats::snapshot::Snapshot;
use tenliner::formats::{Format, Image};
use tenliner::host;
use tenliner::project::{Program, ProgramOptions};

use crate::support::{create_program, read_corpus};

#[test]
#[ignore = "needs ../shared, TENLINER_CORPUS"]
fn the_corpus_round_trips_as_images_and_through_its_text() {
    let paths =
        read_corpus().into_iter().filter_map(|row| if row.kind == "image" { Some(row.path) } else { row.built_path });
    for path in paths {
        let (bytes, format, name) = (fs::read(&path).unwrap(), Format::from_path(&path).unwrap(), path.display());
        let format = if format == Format::Sna || format == Format::Szx { Format::Z80 } else { format };
        let image = Image::read(&bytes, &name.to_string()).unwrap();
        let opened = host::open_program(&path, &ProgramOptions::default()).unwrap();
        let rebuilt = opened.with_text(opened.text().to_owned()).encode_image(format).unwrap();
        for written in [image.write(format).unwrap(), rebuilt] {
            match &image {
                Image::Snapshot(snapshot) => {
                    assert!(Snapshot::from_z80(&written).unwrap().ram == snapshot.ram, "{name}")
                }
                _ => assert!(written == bytes, "{name}"),
            }
        }
    }
}

#[test]
fn an_unsupported_file_is_rejected_with_its_type() {
    let padded = |start: &[u8]| [start, &[0; 60_000]].concat();
    for (name, bytes, reason) in [
        ("game.g64", padded(b"GCR-1541"), "C64 disk's signal"),
        ("game.crt", padded(b"C64 CARTRIDGE   "), "cartridge"),
        ("game.tap", padded(b"C64-TAPE-RAW"), "without a file in the KERNAL's format"),
        ("game.prg", b"<!DOCTYPE html><title>404</title>\n".to_vec(), "this is text"),
        ("photo.raw", (0..60_000).map(|index| index as u8).collect(), "neither text nor"),
    ] {
        let error =
            Program::from_bytes(&bytes, Path::new(name), &ProgramOptions::default(), &host::create_source_files())
                .unwrap_err();
        assert!(format!("{error:#}").contains(reason), "{name}: {error:#}");
    }
}

#[test]
fn assembly_in_a_zip_is_detected_by_the_member_name() {
    let zip = archive::write_zip(&[ArchiveMember { name: "game.asm".to_owned(), bytes: b"rts".to_vec() }]).unwrap();
    let program =
        Program::from_bytes(&zip, Path::new("game.zip"), &ProgramOptions::default(), &host::create_source_files())
            .unwrap();
    assert_eq!(program.encode_prg().unwrap(), [0x00, 0x20, 0x60]);
}

/// Runs `command` in `directory`, asserts that it succeeds, and returns its standard output.
fn run_tool(directory: &Path, command: &str) -> String {
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(directory).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run `{command}`: {error}"));
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
#[ignore = "needs listbasic, snapconv"]
fn spectrum_images_interoperate_with_fuse_utilities() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    for model in [Model::Spectrum48, Model::Spectrum128] {
        let program = create_program("10 PRINT \"hello\"\n", model);
        for format in [Format::Tap, Format::Tzx, Format::Z80] {
            let name = format!("original.{}", format.extension());
            fs::write(directory.join(&name), program.encode_image(format).unwrap()).unwrap();
            let listing = run_tool(directory, &format!("listbasic {name}"));
            assert!(listing.contains("10 PRINT \"hello\""), "{model} {name}: {listing}");
        }
        let original = Snapshot::from_z80(&fs::read(directory.join("original.z80")).unwrap()).unwrap();
        for name in ["converted.z80", "converted.szx", "converted.sna"] {
            run_tool(directory, &format!("snapconv original.z80 {name}"));
            let Ok(Image::Snapshot(converted)) = Image::read(&fs::read(directory.join(name)).unwrap(), name) else {
                panic!("{model} {name}")
            };
            assert_eq!(
                (Model::from(converted.machine), converted.registers, converted.border),
                (model, original.registers, original.border),
                "{name}"
            );
            // A 48K .sna pushes the program counter.
            assert!(
                converted.ram.iter().zip(&original.ram).filter(|(converted, original)| converted != original).count()
                    <= 2,
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "needs c1541, petcat"]
fn c64_images_are_readable_by_vice_utilities() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    let text: String = (1..400).map(|number| format!("{number} print \"hello\"\n")).collect();
    let program = create_program(&text, Model::C64);
    let disk = program.encode_image(Format::D64).unwrap();
    fs::write(directory.join("original.d64"), &disk).unwrap();
    run_tool(directory, "c1541 original.d64 -read test out.prg -validate");
    assert_eq!(fs::read(directory.join("out.prg")).unwrap(), program.encode_image(Format::Prg).unwrap());
    assert!(fs::read(directory.join("original.d64")).unwrap() == disk, "validating changed the map of free sectors");
    assert!(run_tool(directory, "petcat -2 out.prg").contains("399 print \"hello\""));
}
