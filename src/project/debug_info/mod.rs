//! The source map and the symbols of a build, in one form for every language.

mod assembly;
mod basic;
mod linked;
mod location;
mod structured;

pub use location::CodeLocation;
pub use structured::{REMOVED_CODE_MESSAGE, StructuredBuild};

use crate::asm::MemoryVariable;
use crate::basic::interpreter::StatementLocation;
use crate::common::{FileSpan, Span, offset_to_line_column};
use crate::project::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolValue {
    /// A label of a BASIC line.
    Statement(StatementLocation),
    /// A label or a constant of assembly.
    Address(u16),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugSymbol {
    pub value: SymbolValue,
    pub definition: FileSpan,
}

/// Maps between the code of a build and its source files. A file index is that of [`Program::source_file`].
///
/// The default methods describe code about which nothing is known.
pub trait DebugInfo {
    /// Whether the source maps to [`CodeLocation::Statement`]s, which the ROM's interpreter runs.
    fn has_statements(&self) -> bool {
        false
    }

    /// Whether the source maps to [`CodeLocation::Instruction`]s.
    fn has_instructions(&self) -> bool {
        false
    }

    /// Lists the executable statements and instructions.
    fn list_code_locations(&self) -> Vec<CodeLocation> {
        Vec::new()
    }

    /// Returns the span that produced `location`, and then those of the enclosing macro calls, innermost first.
    fn find_source_spans(&self, _location: CodeLocation) -> Vec<FileSpan> {
        Vec::new()
    }

    /// Returns the first span in `file` that produced code or data and satisfies `predicate`.
    fn find_mapped_span(&self, _file: usize, _predicate: &dyn Fn(&Span) -> bool) -> Option<FileSpan> {
        None
    }

    /// Returns the location at which the code in `span` starts, once for each expansion by a macro or a loop.
    fn find_code_locations(&self, _span: &FileSpan) -> Vec<CodeLocation> {
        Vec::new()
    }

    /// Returns the statement whose text contains the byte `offset` of `file`.
    fn find_statement_at(&self, _file: usize, _offset: usize) -> Option<StatementLocation> {
        None
    }

    fn find_symbol(&self, _name: &str) -> Option<DebugSymbol> {
        None
    }

    /// Returns the name of a symbol whose value is `address`.
    fn find_address_name(&self, _address: u16) -> Option<&str> {
        None
    }

    /// Formats `address` as a symbol, or relative to the nearest label: `loop` or `loop+3`.
    fn format_symbolic_address(&self, _address: u16) -> Option<String> {
        None
    }

    /// Lists the symbols that instructions use as an address to read or write.
    fn list_variable_addresses(&self) -> Vec<(String, u16)> {
        Vec::new()
    }

    /// The symbols that are storage and not constants or code, with their sizes, sorted by address.
    fn list_memory_variables(&self) -> &[MemoryVariable] {
        &[]
    }

    /// Returns the symbol `name` without the outer scopes that it does not need to be unique.
    fn shorten_symbol_name<'a>(&self, name: &'a str) -> &'a str {
        name
    }

    /// Whether an instruction of the source starts at `address`.
    fn is_instruction_start(&self, _address: u16) -> bool {
        false
    }

    /// Whether the source defines or reserves `address` as data.
    fn is_data(&self, _address: u16) -> bool {
        false
    }

    /// The addresses at which the source asks for a breakpoint, with `.break`.
    fn source_breakpoints(&self) -> &[u16] {
        &[]
    }

    /// Whether `address` is part of an instruction of the program.
    fn is_code(&self, _address: u16) -> bool {
        false
    }

    /// Whether loading the program may write `address`.
    fn is_loaded(&self, _address: u16) -> bool {
        true
    }

    /// Whether a step stops at `location`. It passes code that the author did not write.
    fn is_step(&self, _location: StatementLocation) -> bool {
        true
    }

    /// Converts the interpreter's `location` to the one that is shown, which in a structured source has a row for a line.
    fn to_source_location(&self, location: StatementLocation) -> StatementLocation {
        location
    }

    /// Returns the innermost of [`DebugInfo::find_source_spans`] that is in `file`.
    fn find_span_in_file(&self, location: CodeLocation, file: usize) -> Option<Span> {
        Some(self.find_source_spans(location).into_iter().find(|span| span.file == file)?.span)
    }

    fn find_symbol_address(&self, name: &str) -> Option<u16> {
        match self.find_symbol(name)?.value {
            SymbolValue::Address(address) => Some(address),
            SymbolValue::Statement(_) => None,
        }
    }
}

impl Program {
    /// Returns the locations of the code on `row` of the source `file`. Rows count from 1.
    pub fn find_row_locations(&self, file: usize, row: usize) -> Vec<CodeLocation> {
        let mut start = 0;
        for (number, text) in (1..).zip(self.source_file(file).1.split_inclusive('\n')) {
            if number == row {
                return self.debug_info().find_code_locations(&FileSpan { file, span: start..start + text.len() });
            }
            start += text.len();
        }
        Vec::new()
    }

    /// Returns the innermost span that produced `location`.
    pub fn find_source_span(&self, location: CodeLocation) -> Option<FileSpan> {
        self.debug_info().find_source_spans(location).into_iter().next()
    }

    /// What the first number of a shown statement location counts.
    pub fn line_noun(&self) -> &'static str {
        if self.structured().is_some() { "row" } else { "line" }
    }

    /// Returns the BASIC line that contains `offset` of `file` or, in a structured source, its row.
    pub fn find_line_at(&self, file: usize, offset: usize) -> Option<usize> {
        match self.structured() {
            Some(_) => Some(offset_to_line_column(self.source_file(file).1, offset).0),
            None => Some(self.debug_info().find_statement_at(file, offset)?.line.into()),
        }
    }

    /// Formats `location` as `40:2`, which in a structured source is a row and a statement, or as an address.
    pub fn format_location(&self, location: CodeLocation) -> String {
        match location {
            CodeLocation::Statement(statement) => self.debug_info().to_source_location(statement).to_string(),
            CodeLocation::Instruction(_) => location.to_string(),
        }
    }

    /// Formats `location` as `in line 40`, or as `in row 12` for a structured source.
    pub fn describe_statement(&self, location: StatementLocation) -> String {
        format!("in {} {}", self.line_noun(), self.debug_info().to_source_location(location).line)
    }

    /// Returns the row of the source `file` that produced `location`. Rows count from 1.
    pub fn find_row(&self, location: CodeLocation, file: usize) -> Option<usize> {
        let span = self.debug_info().find_span_in_file(location, file)?;
        Some(offset_to_line_column(self.source_file(file).1, span.start).0)
    }
}

/// The debug information of an image without a source.
pub(super) struct NoDebugInfo;

impl DebugInfo for NoDebugInfo {}
