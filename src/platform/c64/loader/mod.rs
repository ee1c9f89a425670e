//! Reading C64 programs from disk images, loading them and encoding them.

mod boot;
mod disk;
mod installer;
mod pack;

use super::hardware::Roms;
use crate::asm::{Assembly, disassemble_prg};
use crate::basic::{self, TokenizedProgram};
use crate::common::{Diagnostic, Family, FileSpan, Model};
use crate::formats::medium::MediumFile;
use crate::formats::{Format, Image};
use crate::machine::Machine;
use crate::project::{
    BootOptions, ImageLocation, ImageProgram, Language, NoSourceReason, Program, ProgramLoader, ProgramOptions,
    ProjectError,
};

const BASIC_START: u16 = 0x0801;
/// The pointers to the start and the end of the BASIC program.
const TXTTAB: u16 = 43;
const VARTAB: u16 = 45;
const IO_START: u32 = 0xD000;
const IRQ_AND_NMI_VECTORS: [u16; 2] = [0x0314, 0x0318];
const SYS_TOKEN: u8 = 0x9E;

#[derive(Debug, thiserror::Error)]
enum C64LoaderError {
    #[error("the program loads, but RUN or SYS does not start it")]
    NotStarted,
    #[error("this is not a C64 file")]
    NotADisk,
    #[error(
        "the machine code cannot be joined to the listing: that needs at most 23 blocks above $01FF, and a file that \
         ends below $9F00; LOAD it from the listing, and build a .d64"
    )]
    CodeNotInstallable,
}

impl From<C64LoaderError> for ProjectError {
    fn from(error: C64LoaderError) -> ProjectError {
        ProjectError::Loader(Box::new(error))
    }
}

pub struct C64Loader;

impl ProgramLoader for C64Loader {
    fn formats(&self) -> &'static [Format] {
        &[Format::Prg, Format::D64, Format::T64, Format::P00, Format::C64Tap]
    }

    fn read_program(&self, image: &Image, options: &ProgramOptions) -> Result<ImageProgram, ProjectError> {
        let Image::Disk(disk) = image else { return Err(C64LoaderError::NotADisk.into()) };
        let model = options.model.unwrap_or(Model::C64);
        if model.family() != Family::Commodore {
            return Err(ProjectError::ImageModelMismatch { expected: Model::C64.display_name(), chosen: model });
        }
        let index = disk.find_program(options.selector.as_deref())?;
        let prg = &disk.files[index].bytes;
        let source = match TokenizedProgram::from_prg(prg) {
            Some(tokenized) if is_basic_prg(prg) => Ok((Language::Basic, basic::format_listing(&tokenized, model))),
            Some(tokenized) => Ok((Language::Assembly, disassemble_prg(&tokenized.to_prg()))),
            None => Err(NoSourceReason::EmptyFile),
        };
        Ok(ImageProgram { model, source, location: ImageLocation::DiskFile(index) })
    }

    fn encode_image(&self, program: &Program, format: Format) -> Result<Vec<u8>, ProjectError> {
        match (format, program.assembly()) {
            (Format::Prg, Some(assembly)) if program.unedited_image().is_none() => Ok(assembly.output_file().to_vec()),
            (Format::Prg, _) => installer::create_prg(program),
            _ => Ok(Image::Disk(disk::create_disk(program)?).write(format)?),
        }
    }

    fn boot_to_prompt(&self, model: Model, options: &BootOptions) -> Box<dyn Machine> {
        Box::new(boot::boot_cached(model, Roms::from_firmware(&options.firmware)))
    }

    fn load_program(&self, program: &Program, options: &BootOptions) -> Result<Box<dyn Machine>, ProjectError> {
        Ok(Box::new(boot::load_program(program, Roms::from_firmware(&options.firmware))?))
    }

    fn convert_to_medium_files(&self, name: &str, bytes: Vec<u8>) -> Result<Vec<MediumFile>, ProjectError> {
        Ok(disk::convert_to_disk_files(name, bytes)?.into_iter().map(MediumFile::Disk).collect())
    }

    fn read_basic_in_memory(&self, machine: &dyn Machine) -> Option<TokenizedProgram> {
        let [start, end] = [TXTTAB, VARTAB].map(|pointer| machine.peek_word(pointer));
        let bytes = machine.ram().get(start.into()..end.into())?;
        // A link whose high byte is 0 ends the program.
        bytes.get(1).filter(|&&link_high| link_high != 0)?;
        TokenizedProgram::from_prg(&[&start.to_le_bytes(), bytes].concat())
    }

    /// The first four pages except the bytes that the ROMs leave to programs, the screen, and the chips.
    fn is_initialized_by_system(&self, address: u16) -> bool {
        matches!(address, 0..=1 | 3..=250 | 255..=678 | 768..=819 | 1024..=2023 | 0xD000..=0xDFFF)
    }

    /// A `.prg` is contiguous, so LOAD also writes the zeros between its blocks.
    fn check_assembly(&self, assembly: &Assembly) -> Option<Diagnostic> {
        let iter_loaded_blocks = || assembly.blocks.iter().filter(|block| !block.is_virtual);
        iter_loaded_blocks().find(|block| block.start < IO_START)?;
        let overlapping_block = iter_loaded_blocks().find(|block| block.addresses().end > IO_START)?;
        let FileSpan { file, span } = assembly.resolve_span(overlapping_block.span);
        let message = "the file reaches past $D000, where LOAD writes to the chips and not to RAM, so it may never \
                       start; store this lower, and copy it up";
        Some(Diagnostic { file, ..Diagnostic::warning("memory", span, message) })
    }

    fn find_size_hints(&self, assembly: &Assembly) -> Vec<Diagnostic> {
        super::size_hints::find_size_hints(assembly)
    }

    fn format_depacker(&self, code: &crate::project::PackedCode) -> Result<String, ProjectError> {
        pack::format_depacker(code)
    }

    fn has_interrupt_handler(&self, machine: &dyn Machine) -> bool {
        IRQ_AND_NMI_VECTORS.iter().any(|&vector| !machine.is_rom(machine.peek_word(vector)))
    }
}

/// Returns false for machine code, including machine code behind a single SYS line.
fn is_basic_prg(prg: &[u8]) -> bool {
    let Some((&address, bytes)) = prg.split_first_chunk() else { return false };
    let address = u16::from_le_bytes(address);
    // Returns the offset after the line at `start`, and whether its link points there.
    let read_line = |start: usize| {
        let end = start + 5 + bytes.get(start + 4..)?.iter().position(|&byte| byte == 0)?;
        let link = usize::from(u16::from_le_bytes([bytes[start], bytes[start + 1]]));
        (link > 0xFF).then_some((end, link == usize::from(address) + end))
    };
    let Some((end, is_linked)) = read_line(0) else {
        return address == BASIC_START && bytes.iter().all(|&byte| byte == 0);
    };
    let is_sys_stub = bytes[4..end].trim_ascii_start().starts_with(&[SYS_TOKEN])
        && !read_line(end).is_some_and(|(_, is_linked)| is_linked);
    (address == BASIC_START || is_linked) && !(is_sys_stub && bytes.len() > end + 2)
}
