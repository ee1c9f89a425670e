//! The errors of opening, building, booting and encoding a program. Each message includes that of its cause.

use std::error::Error;
use std::io;
use std::path::PathBuf;

use crate::common::Model;
use crate::formats::{Format, FormatError};
use crate::machine::firmware::MissingRomsError;

#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error(
        "this listing could be for either machine: give --machine spectrum48, spectrum128 or c64, or start it with a \
         line such as `# tenliner: c64`"
    )]
    AmbiguousModel,
    #[error("this assembly source is not for the CPU of the {}", .0.display_name())]
    AssemblyForOtherCpu(Model),
    #[error("this image is for the {expected}, not the {}", chosen.display_name())]
    ImageModelMismatch { expected: &'static str, chosen: Model },
    #[error("this program is for the {}, not the {}", expected.display_name(), chosen.display_name())]
    ProgramModelMismatch { expected: Model, chosen: Model },
    #[error("this is neither text nor a tape, snapshot, screen, disk or program file")]
    UnknownContent,
    #[error("there is no program named {0:?} in it: --file is for tapes, disks and ZIP files")]
    SelectorUnsupported(String),
    #[error("the state is of the machine {0:?}, which this release of tenliner does not emulate")]
    UnknownStateModel(String),
    /// The name and the checksum of each ROM of the state.
    #[error("the state was saved with other ROMs; choose their directory in the window or with --roms: {0}")]
    StateRomsMissing(String),
    #[error("the program cannot be packed: {0}")]
    CannotPack(&'static str),
    #[error(transparent)]
    MissingRoms(#[from] MissingRomsError),
    #[error("this program needs the {} for {requirement}, but {cause}", model.display_name())]
    ModelRequired { model: Model, requirement: String, cause: MissingRomsError },
    #[error("a WAV file cannot hold a program for the {}", .0.display_name())]
    WavUnsupported(Model),
    #[error("the ZIP holds no program")]
    EmptyArchive,
    #[error(transparent)]
    NoSource(NoSourceReason),
    #[error("{} holds no program", .0.display())]
    EmptyProgram(PathBuf),
    /// The first of [`Program::fatal_diagnostics`](super::Program::fatal_diagnostics).
    #[error("{}:{row}:{column}: {message}", path.display())]
    Build { path: PathBuf, row: usize, column: usize, message: String },
    #[error("the settings line names {name}, which is not beside {}", main_path.display())]
    MissingFile { name: String, main_path: PathBuf },
    #[error("cannot read {name}: {cause}")]
    Read { name: String, cause: io::Error },
    #[error(".{} is only read; write {}", .0.extension(), Format::describe_writable())]
    ReadOnlyFormat(Format),
    #[error("{} must end in {}, or in .bin for assembly", .0.display(), Format::describe_writable())]
    UnknownOutputFormat(PathBuf),
    #[error("a .bin file holds only an assembly program; write {}", Format::describe_writable())]
    BinaryNeedsAssembly,
    #[error("a .{} file cannot hold a program for the {}", format.extension(), model.display_name())]
    FormatModelMismatch { format: Format, model: Model },
    #[error("{} has changed and cannot be read: {cause}", path.display())]
    ChangedImageUnreadable { path: PathBuf, cause: FormatError },
    #[error("{} no longer contains {name:?}: save under another name", path.display())]
    ProgramRemoved { path: PathBuf, name: String },
    #[error(transparent)]
    Format(#[from] FormatError),
    /// An error that a [`ProgramLoader`](super::ProgramLoader) defines.
    #[error(transparent)]
    Loader(Box<dyn Error + Send + Sync>),
    #[error("{name}: {cause}")]
    InFile { name: String, cause: Box<ProjectError> },
}

impl ProjectError {
    /// Prefixes the error with the `name` of the file that it is about.
    pub fn in_file(self, name: impl ToString) -> ProjectError {
        ProjectError::InFile { name: name.to_string(), cause: Box::new(self) }
    }

    /// Whether opening would succeed with a model or a family hint.
    pub fn is_ambiguous_model(&self) -> bool {
        match self {
            ProjectError::InFile { cause, .. } => cause.is_ambiguous_model(),
            error => matches!(error, ProjectError::AmbiguousModel),
        }
    }
}

/// Why an image opens without a source text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoSourceReason {
    #[error(transparent)]
    Tape(FormatError),
    #[error("the snapshot holds no BASIC program")]
    Snapshot,
    #[error("the disk starts from its boot sector; --file selects one of its BASIC programs")]
    BootSector,
    #[error("a screen holds no program")]
    Screen,
    #[error("the program is empty")]
    EmptyFile,
}
