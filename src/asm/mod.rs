//! The assembler: 6502 source in KickAssembler's syntax, and Z80 source in pasmo's or sjasmplus's.
//!
//! For the 6502, `parse` builds one syntax tree from the sources and `eval` executes it until the labels converge. `z80`
//! does the same for its languages, whose macros substitute text. `link` lays out the bytes of both, and `metrics`
//! analyses the resulting [`Assembly`]. The module depends only on `common` and the instruction tables, so that the
//! build script can include it.

mod address_index;
mod assembly;
pub(crate) mod basic_stub;
mod disassemble;
mod encoding;
mod eval;
mod files;
mod lexer;
mod limits;
mod link;
mod metrics;
mod parse;
mod sources;
mod syntax;
#[cfg(test)]
pub(crate) mod tests;
mod variables;
pub mod z80;

use std::path::Path;

pub use assembly::{
    Assembly, BinaryFile, BinaryImport, ContentKind, LoadBlock, MemoryBlock, SourceMapEntry, Symbol, SymbolKind,
};
pub use disassemble::disassemble_prg;
pub use files::{FileProvider, MAX_FILE_SIZE, NoFiles, RgbImage};
pub(crate) use link::ADDRESS_SPACE_SIZE;
pub use metrics::{LabelSize, LineMetrics};
pub use sources::{GlobalSpan, SourceFile};
pub use variables::MemoryVariable;

use crate::cpu::InstructionSet;
use crate::cpu::mos6510::opcodes::Mnemonic;

/// The stack that the deepest permitted nesting needs in an unoptimised build, with a wide margin.
const STACK_SIZE: usize = 16 << 20;

/// Assembles the Z80 source `text`, as [`assemble`] does a 6502 source.
pub fn assemble_z80(text: &str, path: &Path, files: &dyn FileProvider) -> Assembly {
    stacker::maybe_grow(STACK_SIZE, STACK_SIZE, || z80::assemble(text, path, files))
}

/// Assembles the 6502 source `text`. Errors are returned in [`Assembly::diagnostics`]. Imports are resolved by `files`, relative to
/// `path`.
pub fn assemble(text: &str, path: &Path, files: &dyn FileProvider) -> Assembly {
    stacker::maybe_grow(STACK_SIZE, STACK_SIZE, || {
        let mut sources = sources::SourceSet::default();
        let tree = parse::parse(text, path, files, &mut sources);
        eval::evaluate_program(&tree, files, sources)
    })
}

pub fn list_mnemonics(instruction_set: InstructionSet) -> Vec<&'static str> {
    match instruction_set {
        InstructionSet::Mos6502 => Mnemonic::ALL.iter().map(|mnemonic| mnemonic.name()).collect(),
        InstructionSet::Z80 => z80::iter_mnemonics().collect(),
    }
}

/// Returns the name and the help of each directive. The 6502's are written after a dot.
pub fn list_directives(instruction_set: InstructionSet) -> Vec<(&'static str, &'static str)> {
    match instruction_set {
        InstructionSet::Mos6502 => parse::DIRECTIVES.to_vec(),
        InstructionSet::Z80 => z80::iter_directives().collect(),
    }
}
