//! A program: its source files, its build, and the debug information that maps between them.
//!
//! Nothing here does I/O. A build reads through [`SourceFiles`], and whatever depends on the machine is behind its
//! [`ProgramLoader`].

mod archive_files;
mod basic_code;
mod boot;
mod build;
mod code_blocks;
mod debug_info;
mod detect;
mod embedded_files;
mod encode;
mod error;
mod file_table;
mod import_syntax;
mod linked_code;
mod loader;
mod open;
mod origin;
mod pack;
mod program;
mod samples;
mod saved_state;
mod source_files;
#[cfg(test)]
mod tests;

pub use basic_code::{BasicCode, FragmentError};
pub use boot::{BootOptions, run_to_next_event};
pub use build::Language;
pub use code_blocks::CodeBlock;
pub use debug_info::{CodeLocation, DebugInfo, DebugSymbol, REMOVED_CODE_MESSAGE, StructuredBuild, SymbolValue};
pub use encode::AdditionalFile;
pub use error::{NoSourceReason, ProjectError};
pub use import_syntax::parse_import_name;
pub use linked_code::AssemblyUnit;
pub use loader::{ImageProgram, ProgramLoader};
pub use open::ProgramOptions;
pub use origin::{ImageEntry, ImageLocation};
pub use pack::PackedCode;
pub use program::Program;
pub use samples::{SAMPLES, Sample};
pub use source_files::{FileStore, OpenBuffer, OpenBuffers, SourceFiles};
