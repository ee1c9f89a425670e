//! The interface through which a platform reads programs from images, boots them and encodes them.

use super::{BootOptions, ImageLocation, Language, NoSourceReason, Program, ProgramOptions, ProjectError};
use crate::asm::Assembly;
use crate::basic::TokenizedProgram;
use crate::common::{Diagnostic, Family, Model};
use crate::formats::medium::MediumFile;
use crate::formats::{Format, Image};
use crate::machine::Machine;

/// The program that a loader found in an image.
pub struct ImageProgram {
    pub model: Model,
    /// The listing or the disassembly.
    pub source: Result<(Language, String), NoSourceReason>,
    pub location: ImageLocation,
}

pub trait ProgramLoader: Sync {
    /// The image formats that hold this platform's programs.
    fn formats(&self) -> &'static [Format];

    /// Finds the program that `options` select. `image` is in one of [`ProgramLoader::formats`].
    fn read_program(&self, image: &Image, options: &ProgramOptions) -> Result<ImageProgram, ProjectError>;

    /// `program` has no fatal diagnostics, and `format` is a writable one of [`ProgramLoader::formats`].
    fn encode_image(&self, program: &Program, format: Format) -> Result<Vec<u8>, ProjectError>;

    /// Boots `model` until it waits for a command. [`BootOptions::clock`] is not applied.
    fn boot_to_prompt(&self, model: Model, options: &BootOptions) -> Box<dyn Machine>;

    /// Loads `program`, which has no fatal diagnostics, with the ROM's own LOAD, and stops before it runs.
    /// [`BootOptions::clock`] is not applied.
    fn load_program(&self, program: &Program, options: &BootOptions) -> Result<Box<dyn Machine>, ProjectError>;

    /// Names something that `program` needs of its model and that the nearest model with built-in ROMs lacks.
    fn find_model_requirement(&self, _program: &Program) -> Option<String> {
        None
    }

    /// Converts the host file `name` to files of this platform's tape or disk. An image gives all of its files.
    fn convert_to_medium_files(&self, name: &str, bytes: Vec<u8>) -> Result<Vec<MediumFile>, ProjectError>;

    /// Returns the BASIC lines that are in the memory of `machine`, or `None` if there are none.
    fn read_basic_in_memory(&self, machine: &dyn Machine) -> Option<TokenizedProgram>;

    /// Whether the ROM or a chip gives `address` a value before a program starts.
    fn is_initialized_by_system(&self, address: u16) -> bool;

    /// Returns the model of this platform that `assembly` needs, if its code decides that.
    fn select_assembly_model(&self, _assembly: &Assembly) -> Option<Model> {
        None
    }

    /// Checks that the output of `assembly` can be loaded.
    fn check_assembly(&self, _assembly: &Assembly) -> Option<Diagnostic> {
        None
    }

    /// Finds the edits that make `assembly` smaller without changing what it does on this platform.
    fn find_size_hints(&self, _assembly: &Assembly) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Returns the source of a program that unpacks and starts `code`.
    fn format_depacker(&self, code: &super::PackedCode) -> Result<String, ProjectError>;

    /// Whether an interrupt vector of `machine` points outside the ROM.
    fn has_interrupt_handler(&self, _machine: &dyn Machine) -> bool {
        false
    }
}

impl Format {
    /// The family whose loader reads this format.
    pub fn family(self) -> Family {
        let model = Model::ALL.into_iter().find(|model| model.spec().loader.formats().contains(&self));
        model.expect("every format has a loader").family()
    }
}
