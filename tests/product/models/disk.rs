//! `.dsk` images and the µPD765, without the +3's ROMs. The statuses are those of the chip's data sheet.

use tenliner::common::Model::SpectrumPlus3;
use tenliner::formats::dsk::{DosFile, DskImage};
use tenliner::formats::medium::Medium;
use tenliner::formats::tape::TapeHeader;
use tenliner::formats::{Format, Image};
use tenliner::machine::Machine;
use tenliner::platform::spectrum::hardware::Spectrum;

use super::hardware::{read_port, write_port};
use super::open_image;
use crate::support::create_program;

const STATUS_PORT: u16 = 0x2FFD;
const DATA_PORT: u16 = 0x3FFD;

fn create_machine(disk: DskImage) -> Spectrum {
    let mut machine = Spectrum::new(SpectrumPlus3);
    machine.insert_disk(disk, true);
    write_port(&mut machine, 0x1FFD, 0x08);
    machine
}

/// Writes `bytes`, and returns the data and the result that follow.
fn run_command(machine: &mut Spectrum, bytes: &[u8]) -> Vec<u8> {
    for &byte in bytes {
        write_port(machine, DATA_PORT, byte);
    }
    std::iter::from_fn(|| (read_port(machine, STATUS_PORT) & 0x40 != 0).then(|| read_port(machine, DATA_PORT)))
        .collect()
}

fn create_code_file(name: &str, data: &[u8]) -> DosFile {
    DosFile::with_header(DosFile::encode_name(name), TapeHeader::code("", 30_000), data)
}

#[test]
fn the_controller_seeks_writes_reads_and_formats() {
    let machine = &mut create_machine(DskImage::create_formatted());
    assert_eq!(run_command(machine, &[0x04, 0]), [0x30]);
    assert_eq!(run_command(machine, &[0x0F, 0, 3, 0x08]), [0x20, 3]);
    assert_eq!(run_command(machine, &[0x08]), [0x80]);
    assert_eq!(run_command(machine, &[0x4A, 0]), [0, 0, 0, 3, 0, 1, 2]);

    let write = [&[0x45, 0, 3, 0, 2, 2, 2, 0x2A, 0xFF][..], &[7; 512]].concat();
    assert_eq!(run_command(machine, &write)[..3], [0x40, 0x80, 0]);
    let bytes = run_command(machine, &[0x46, 0, 3, 0, 1, 2, 2, 0x2A, 0xFF]);
    assert_eq!(bytes[..1027], [&[0xE5; 512][..], &[7; 512], &[0x40, 0x80, 0]].concat());
    assert_eq!(run_command(machine, &[0x46, 0, 4, 0, 1, 2, 1, 0x2A, 0xFF])[..3], [0x40, 0x04, 0x10]);

    assert_eq!(run_command(machine, &[0x4D, 0, 1, 1, 0x52, 0xAA, 9, 0, 0x41, 1])[..3], [0; 3]);
    let Medium::Dsk(disk) = machine.read_medium() else { panic!("the medium is not a disk") };
    let [sector] = disk.get_track(3, 0) else { panic!("track 3 does not have one sector") };
    assert_eq!((sector.id, &sector.data[..]), ([9, 0, 0x41, 1], &[0xAA; 256][..]));

    write_port(machine, 0x1FFD, 0);
    assert_eq!(run_command(machine, &[0x4A, 0])[0], 0x48);
}

#[test]
fn the_controller_reports_deleted_and_weak_sectors() {
    let mut disk = DskImage::create_formatted();
    let track = disk.get_track_mut(0, 0).unwrap();
    track[0].status = [0, 0x40];
    (track[1].status, track[1].data) = ([0x20, 0x20], [[1; 512], [2; 512]].concat());
    let machine = &mut create_machine(DskImage::from_dsk(&disk.to_dsk().unwrap()).unwrap());
    assert_eq!(run_command(machine, &[0x46, 0, 0, 0, 1, 2, 9, 0x2A, 0xFF])[514], 0x40);
    let [first, second] = [(); 2].map(|()| run_command(machine, &[0x66, 0, 0, 0, 1, 2, 9, 0x2A, 0xFF]));
    assert_eq!((first[0] + second[0], &first[512..515]), (3, &[0x40, 0x20, 0x20][..]));
}

#[test]
fn a_disk_keeps_its_other_files_and_refuses_one_that_does_not_fit() {
    let bytes = create_program("10 PRINT 1\n", SpectrumPlus3).encode_image(Format::Dsk).unwrap();
    let (mut disk, mut rng) = (DskImage::from_dsk(&bytes).unwrap(), fastrand::Rng::with_seed(1));
    let file = create_code_file("level.bin", &Vec::from_iter((0..40_000).map(|_| rng.u8(..))));
    disk.write_file(&file).unwrap();
    let program = open_image(&disk.to_dsk().unwrap(), "game.dsk");
    assert_eq!(program.model(), SpectrumPlus3);
    let edited = program.with_text(program.text().replace("PRINT 1", "PRINT 2")).encode_image(Format::Dsk).unwrap();
    assert!(open_image(&edited, "game.dsk").text().contains("PRINT 2"));
    let files = DskImage::from_dsk(&edited).unwrap().list_files();
    assert_eq!((files[0].format_name(), &files[1]), ("DISK".to_owned(), &file));

    // 173K are free on an empty disk.
    for name in ["a", "b"] {
        disk.write_file(&create_code_file(name, &[0; 60_000])).unwrap();
    }
    let full_disk = disk.clone();
    assert!(disk.write_file(&create_code_file("c", &[0; 16_000])).unwrap_err().message.contains("no room"));
    assert_eq!(disk, full_disk);
}

#[test]
fn a_mutated_disk_is_read_or_refused() {
    let original = create_program("10 PRINT 1\n", SpectrumPlus3).encode_image(Format::Dsk).unwrap();
    assert!(DskImage::from_dsk(&original[..9000]).unwrap_err().to_string().contains("truncated: track 1"));
    let (mut rng, mut read_count) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..600 {
        let mut bytes = original.clone();
        for _ in 0..rng.usize(1..6) {
            // The headers, the disk's specification and the directory.
            bytes[rng.choice([0x30, 0x110, 0x130, 0x200, 0x1410, 0x1500, 0x1510]).unwrap() + rng.usize(..16)] =
                rng.u8(..);
        }
        if let Ok(Image::Dsk(mut disk)) = Image::read(&bytes, "game.dsk") {
            read_count += 1;
            let file = create_code_file("new", &[7; 3000]);
            if disk.write_file(&file).is_ok() {
                assert!(DskImage::from_dsk(&disk.to_dsk().unwrap()).unwrap().list_files().contains(&file));
            }
        }
    }
    assert!(read_count > 100);
}
