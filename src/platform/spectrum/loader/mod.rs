//! Reading Spectrum programs from tapes and snapshots, loading them and encoding them.

mod boot;
mod disk;
mod lost_memory;
mod machine_code;
mod pack;
mod requirements;
mod snapshot;
mod tape;

use super::hardware::Spectrum;
use crate::asm::Assembly;
use crate::basic::{self, TokenizedProgram};
use crate::common::{Diagnostic, Family, Model};
use crate::formats::medium::{Medium, MediumFile};
use crate::formats::screen::Screen;
use crate::formats::tape::Tape;
use crate::formats::{Format, Image};
use crate::machine::Machine;
use crate::project::{
    BootOptions, ImageLocation, ImageProgram, Language, NoSourceReason, Program, ProgramLoader, ProgramOptions,
    ProjectError,
};

#[derive(Debug, thiserror::Error)]
enum SpectrumLoaderError {
    /// The message of the diagnostic.
    #[error("{0}")]
    TimexKeyword(String),
    #[error("the tape is empty")]
    EmptyTape,
    #[error("this is not a Spectrum tape")]
    NotATape,
    #[error("the disk holds no BASIC program and has no boot sector")]
    EmptyDisk,
    #[error("the tape has blocks without a header, which a disk cannot hold")]
    HeaderlessBlocks,
    #[error("the program loads its next file with LOAD \"\", which needs a tape; write a .tap or .tzx")]
    UnnamedLoad,
    #[error("the disk's file {0} has no header, so a tape cannot hold it")]
    HeaderlessDiskFile(String),
    #[error("two files would both be named {0} on the disk")]
    DuplicateDiskName(String),
    #[error("the {} cannot load this program: {report}", model.display_name())]
    LoadFailed { model: Model, report: String },
    #[error("the edited program cannot be loaded into this snapshot's machine; save it as a listing")]
    SnapshotNotLoadable,
    #[error(
        "a snapshot would lose {block_count} tape blocks that the program does not load as it starts; write a .tap or \
         .tzx"
    )]
    TapeBlocksLost { block_count: usize },
    #[error(
        "{target} would lose memory of the snapshot that the program does not set itself: {ranges}; write a .z80 to \
         keep it, or save the program as a listing to use the BASIC alone"
    )]
    MemoryLost { target: &'static str, ranges: String },
}

impl From<SpectrumLoaderError> for ProjectError {
    fn from(error: SpectrumLoaderError) -> ProjectError {
        ProjectError::Loader(Box::new(error))
    }
}

pub struct SpectrumLoader;

impl ProgramLoader for SpectrumLoader {
    fn formats(&self) -> &'static [Format] {
        &[Format::Tap, Format::Tzx, Format::Dsk, Format::Z80, Format::Szx, Format::Sna, Format::Scr]
    }

    fn read_program(&self, image: &Image, options: &ProgramOptions) -> Result<ImageProgram, ProjectError> {
        let required_model = find_required_model(image, options.model)?;
        let (tokenized, location) = match (image, options.selector.as_deref()) {
            (Image::Tape(tape), selector) => match tape.find_program(selector) {
                Ok(file) => (Ok(tape::read_program(&file.header, &file.data)), ImageLocation::TapeFile(file)),
                Err(error) if selector.is_some() || tape.list_files().iter().any(|file| file.damage.is_some()) => {
                    return Err(error.into());
                }
                Err(error) => {
                    let location = tape.find_screen().map_or(ImageLocation::WholeImage, ImageLocation::Screen);
                    (Err(NoSourceReason::Tape(error)), location)
                }
            },
            (Image::Dsk(disk), selector) => disk::read_program(disk, selector)?,
            (Image::Disk(_), _) => return Err(SpectrumLoaderError::NotATape.into()),
            (_, Some(selector)) => return Err(ProjectError::SelectorUnsupported(selector.to_owned())),
            (Image::Snapshot(snapshot), None) => {
                (snapshot::read_program(snapshot).ok_or(NoSourceReason::Snapshot), ImageLocation::WholeImage)
            }
            (Image::Screen(screen), None) => (Err(NoSourceReason::Screen), ImageLocation::Screen(screen.clone())),
        };
        let model = match required_model {
            Some(model) => model,
            None if tape::find_loaded_timex_keyword(image, &location).is_some() => Model::Ts2068,
            None => tokenized.as_ref().map_or(Model::Spectrum48, super::basic::select_model),
        };
        let address = model.dialect().program_format().default_address;
        let source = tokenized.map(|tokenized| {
            (Language::Basic, basic::format_listing(&TokenizedProgram { address, ..tokenized }, model))
        });
        Ok(ImageProgram { model, source, location })
    }

    fn encode_image(&self, program: &Program, format: Format) -> Result<Vec<u8>, ProjectError> {
        let image = match (format, program.unedited_image()) {
            (Format::Tap | Format::Tzx, _) => {
                let mut tape = tape::create_tape(program)?;
                disk::append_disk_files(&mut tape, program)?;
                lost_memory::ensure_snapshot_memory_is_recreated(program, "a tape")?;
                Image::Tape(tape)
            }
            (Format::Dsk, _) => {
                lost_memory::ensure_snapshot_memory_is_recreated(program, "a disk")?;
                Image::Dsk(disk::create_disk(program)?)
            }
            (_, Some(image @ Image::Snapshot(_))) => image.clone(),
            (Format::Scr, _) => Image::Screen(boot::capture_screen(program)?),
            _ => Image::Snapshot(snapshot::create_snapshot(program)?),
        };
        Ok(image.write(format)?)
    }

    fn boot_to_prompt(&self, model: Model, _options: &BootOptions) -> Box<dyn Machine> {
        Box::new(Spectrum::boot(model))
    }

    fn load_program(&self, program: &Program, _options: &BootOptions) -> Result<Box<dyn Machine>, ProjectError> {
        Ok(Box::new(boot::load_program(program)?))
    }

    fn find_model_requirement(&self, program: &Program) -> Option<String> {
        requirements::find_model_requirement(program)
    }

    fn convert_to_medium_files(&self, name: &str, bytes: Vec<u8>) -> Result<Vec<MediumFile>, ProjectError> {
        let mut tape = Tape::default();
        tape::add_file(&mut tape, &Tape::default(), name, &bytes)?;
        Ok(Medium::from_tape(&tape).list_files())
    }

    fn read_basic_in_memory(&self, machine: &dyn Machine) -> Option<TokenizedProgram> {
        let program = snapshot::read_program(&machine.capture_snapshot()?)?;
        Some(TokenizedProgram { variables: Vec::new(), ..program })
    }

    /// Everything below the BASIC program, and the user-defined graphics.
    fn is_initialized_by_system(&self, address: u16) -> bool {
        matches!(address, ..23755 | 65368..)
    }

    fn select_assembly_model(&self, assembly: &Assembly) -> Option<Model> {
        Some(machine_code::select_model(assembly))
    }

    fn check_assembly(&self, assembly: &Assembly) -> Option<Diagnostic> {
        machine_code::check_assembly(assembly)
    }

    fn find_size_hints(&self, assembly: &Assembly) -> Vec<Diagnostic> {
        super::size_hints::find_size_hints(assembly)
    }

    fn format_depacker(&self, code: &crate::project::PackedCode) -> Result<String, ProjectError> {
        pack::format_depacker(code)
    }

    fn has_interrupt_handler(&self, machine: &dyn Machine) -> bool {
        machine_code::has_interrupt_handler(machine)
    }
}

/// Returns the model of a snapshot or disk, or else `chosen_model`. Fails if `image` cannot run on `chosen_model`.
fn find_required_model(image: &Image, chosen_model: Option<Model>) -> Result<Option<Model>, ProjectError> {
    let image_model = match image {
        Image::Snapshot(snapshot)
            if chosen_model == Some(Model::Spectrum128) && requirements::runs_on_128k(snapshot) =>
        {
            None
        }
        Image::Snapshot(snapshot) => Some(Model::from(snapshot.machine)),
        Image::Dsk(_) => Some(Model::SpectrumPlus3),
        _ => None,
    };
    match (image_model, chosen_model) {
        (Some(model), Some(chosen)) if chosen != model => {
            Err(ProjectError::ImageModelMismatch { expected: model.display_name(), chosen })
        }
        (None, Some(chosen)) if chosen.family() != Family::Spectrum => {
            Err(ProjectError::ImageModelMismatch { expected: "ZX Spectrum", chosen })
        }
        _ => Ok(image_model.or(chosen_model)),
    }
}

/// Returns the picture of an unedited image that holds nothing to run.
fn find_unedited_screen(program: &Program) -> Option<&Screen> {
    program.unedited_image()?;
    if let ImageLocation::Screen(screen) = program.image_location()? { Some(screen) } else { None }
}
