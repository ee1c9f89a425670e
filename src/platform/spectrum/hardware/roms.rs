//! The ROMs that are built in, and the checksums of those that the user supplies.

use super::BANK_SIZE;
use crate::common::Model;
use crate::machine::firmware::{FirmwareSpec, RequiredRoms, RomSpec};

pub const ROM_48: &[u8; BANK_SIZE] = include_bytes!(concat!(env!("OUT_DIR"), "/spectrum48.rom"));
pub const ROMS_128: [&[u8]; 2] = [
    include_bytes!(concat!(env!("OUT_DIR"), "/spectrum128-editor.rom")),
    include_bytes!(concat!(env!("OUT_DIR"), "/spectrum128-basic.rom")),
];

const AMSTRAD_SOURCE: &str = "install Debian's package spectrum-roms or the Fuse emulator";

const fn describe_rom(file_name: &'static str, size: usize, sha1: &'static str) -> RomSpec {
    RomSpec { title: file_name, file_name_keyword: file_name, size, sha1 }
}

pub static ROMS_PLUS_2: RequiredRoms = RequiredRoms::new(
    FirmwareSpec {
        manufacturer: "Amstrad",
        roms: &[
            describe_rom("plus2-0.rom", BANK_SIZE, "72703f9a3e734f3c23ec34c0727aae4ccbef9a91"),
            describe_rom("plus2-1.rom", BANK_SIZE, "de8b0d2d0379cfe7c39322a086ca6da68c7f23cb"),
        ],
    },
    AMSTRAD_SOURCE,
    Model::Spectrum128,
);

/// Version 4.0, for the +2A and the +3.
pub static ROMS_PLUS_3: RequiredRoms = RequiredRoms::new(
    FirmwareSpec {
        manufacturer: "Amstrad",
        roms: &[
            describe_rom("plus3-0.rom", BANK_SIZE, "e319ed08b4d53a5e421a75ea00ea02039ba6555b"),
            describe_rom("plus3-1.rom", BANK_SIZE, "c9969fc36095a59787554026a9adc3b87678c794"),
            describe_rom("plus3-2.rom", BANK_SIZE, "22e50c6ba4157a3f6a821bd9937cd26e292775c6"),
            describe_rom("plus3-3.rom", BANK_SIZE, "65f031caa8148a5493afe42c41f4929deab26b4e"),
        ],
    },
    AMSTRAD_SOURCE,
    Model::Spectrum128,
);

/// The home ROM and the extension ROM.
pub static ROMS_2068: RequiredRoms = RequiredRoms::new(
    FirmwareSpec {
        manufacturer: "Timex",
        roms: &[
            describe_rom("tc2068-0.rom", BANK_SIZE, "1446cb2780a9dedf640404a639fa3ae518b2d8aa"),
            describe_rom("tc2068-1.rom", BANK_SIZE / 2, "7e265a2c1f621ed365ea23bdcafdedbc79c1299c"),
        ],
    },
    "take them from the directory roms of the Fuse emulator, at fuse-emulator.sourceforge.net",
    Model::Spectrum48,
);
