//! Assembles the C64 firmware in `assets/firmware`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::asm::{Assembly, FileProvider, MemoryBlock, RgbImage, assemble};
use crate::imports;

const BASIC_ROM: Range<usize> = 0xA000..0xC000;
const KERNAL_ROM: Range<usize> = 0xE000..0x1_0000;
/// A JAM opcode, so that a jump into a gap halts the CPU.
const FILL_BYTE: u8 = 0x02;

pub fn write_roms(output_directory: &Path) {
    println!("cargo::rerun-if-changed=assets/firmware");
    let firmware = report_diagnostics(assemble_firmware("firmware.asm"));
    let characters = report_diagnostics(assemble_firmware("characters.asm"));

    let mut memory = vec![FILL_BYTE; 0x1_0000];
    for block in &firmware.blocks {
        memory[to_address_range(block)].copy_from_slice(firmware.block_bytes(block));
    }
    let entries = firmware.blocks.iter().filter(|block| block.name == "entry");
    let mut entries: Vec<u32> = entries.map(|block| block.start).collect();
    entries.sort_unstable();
    let alias_table = firmware.blocks.iter().filter(|block| block.name == "aliases");
    let alias_words = alias_table.flat_map(|block| firmware.block_bytes(block).as_chunks::<4>().0);
    let mut aliases: Vec<(u16, u16)> =
        alias_words.map(|&[a, b, c, d]| (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]))).collect();
    aliases.sort_unstable();

    let write_file =
        |name: &str, bytes: &[u8]| fs::write(output_directory.join(name), bytes).expect("OUT_DIR can be written");
    write_file("c64-basic.rom", &memory[BASIC_ROM]);
    write_file("c64-kernal.rom", &memory[KERNAL_ROM]);
    write_file("c64-characters.rom", &characters.prg[2..]);
    write_file("c64-entries.rs", format!("{entries:?}").as_bytes());
    write_file("c64-aliases.rs", format!("{aliases:?}").as_bytes());
    write_file("c64-firmware.labels", firmware.format_vice_labels().as_bytes());
}

fn assemble_firmware(name: &str) -> Assembly {
    assemble(&format!("#import \"{name}\"\n"), Path::new("assets/firmware/build.asm"), &FirmwareFiles)
}

struct FirmwareFiles;

impl FileProvider for FirmwareFiles {
    fn resolve_path(&self, name: &str, importer: &Path, main: &Path) -> Option<PathBuf> {
        imports::resolve_import(name, importer, main)
    }

    fn read_bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        imports::read_import(path)
    }

    fn read_text(&self, path: &Path) -> io::Result<String> {
        fs::read_to_string(path)
    }

    fn decode_image(&self, _: &[u8]) -> io::Result<RgbImage> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

fn report_diagnostics(assembly: Assembly) -> Assembly {
    for diagnostic in &assembly.diagnostics {
        let file = &assembly.files[diagnostic.file];
        let line = file.text[..diagnostic.span.start].matches('\n').count() + 1;
        println!("cargo::error={}:{line}: {}", file.path.display(), diagnostic.message);
    }
    assembly
}

fn to_address_range(block: &MemoryBlock) -> Range<usize> {
    block.start as usize..(block.start + block.length) as usize
}
