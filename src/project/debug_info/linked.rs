//! The debug information of BASIC with machine code: statements are the listing's, and instructions the assemblies'.

use super::{CodeLocation, DebugInfo, DebugSymbol};
use crate::asm::MemoryVariable;
use crate::basic::interpreter::StatementLocation;
use crate::common::{FileSpan, Span};
use crate::project::AssemblyUnit;
use crate::project::build::ProgramBuild;

impl ProgramBuild {
    fn iter_units(&self) -> impl Iterator<Item = AssemblyUnit<'_>> {
        self.linked_code.iter().flat_map(|code| code.iter_units())
    }

    fn find_unit(&self, file: usize) -> Option<AssemblyUnit<'_>> {
        self.iter_units().find(|unit| unit.file_indices().contains(&file))
    }
}

/// Only a build with linked code is used as [`DebugInfo`].
impl DebugInfo for ProgramBuild {
    fn has_statements(&self) -> bool {
        true
    }

    fn has_instructions(&self) -> bool {
        true
    }

    /// The time and the coverage of a routine belong to the statement that calls it.
    fn list_code_locations(&self) -> Vec<CodeLocation> {
        self.output.debug_info().list_code_locations()
    }

    fn find_source_spans(&self, location: CodeLocation) -> Vec<FileSpan> {
        let assembled = self.iter_units().flat_map(|unit| {
            unit.assembly.find_source_spans(location).into_iter().map(move |span| unit.to_program_span(span))
        });
        self.output.debug_info().find_source_spans(location).into_iter().chain(assembled).collect()
    }

    fn find_mapped_span(&self, file: usize, predicate: &dyn Fn(&Span) -> bool) -> Option<FileSpan> {
        match self.find_unit(file) {
            Some(unit) => {
                Some(unit.to_program_span(unit.assembly.find_mapped_span(file - unit.first_file, predicate)?))
            }
            None => self.output.debug_info().find_mapped_span(file, predicate),
        }
    }

    fn find_code_locations(&self, span: &FileSpan) -> Vec<CodeLocation> {
        match self.find_unit(span.file) {
            Some(unit) => unit
                .assembly
                .find_code_locations(&FileSpan { file: span.file - unit.first_file, span: span.span.clone() }),
            None => self.output.debug_info().find_code_locations(span),
        }
    }

    fn find_statement_at(&self, file: usize, offset: usize) -> Option<StatementLocation> {
        self.output.debug_info().find_statement_at(file, offset)
    }

    fn find_symbol(&self, name: &str) -> Option<DebugSymbol> {
        self.output.debug_info().find_symbol(name).or_else(|| {
            self.iter_units().find_map(|unit| {
                let symbol = DebugInfo::find_symbol(unit.assembly, name.trim_start_matches('@'))?;
                Some(DebugSymbol { definition: unit.to_program_span(symbol.definition), ..symbol })
            })
        })
    }

    fn find_address_name(&self, address: u16) -> Option<&str> {
        self.iter_units().find_map(|unit| unit.assembly.find_address_name(address))
    }

    fn format_symbolic_address(&self, address: u16) -> Option<String> {
        self.iter_units().find_map(|unit| unit.assembly.format_symbolic_address(address))
    }

    fn list_variable_addresses(&self) -> Vec<(String, u16)> {
        self.iter_units().flat_map(|unit| unit.assembly.list_variable_addresses()).collect()
    }

    fn list_memory_variables(&self) -> &[MemoryVariable] {
        self.linked_code.as_ref().map_or(&[], |code| &code.variables)
    }

    fn is_instruction_start(&self, address: u16) -> bool {
        self.iter_units().any(|unit| unit.assembly.is_instruction_start(address))
    }

    fn is_data(&self, address: u16) -> bool {
        self.iter_units().any(|unit| unit.assembly.is_data(address))
    }

    fn source_breakpoints(&self) -> &[u16] {
        self.linked_code.as_ref().map_or(&[], |code| &code.breakpoints)
    }

    fn is_code(&self, address: u16) -> bool {
        self.iter_units().any(|unit| unit.assembly.is_code(address))
    }

    fn is_loaded(&self, address: u16) -> bool {
        self.output.debug_info().is_loaded(address) || self.iter_units().any(|unit| unit.assembly.is_loaded(address))
    }

    fn is_step(&self, location: StatementLocation) -> bool {
        self.output.debug_info().is_step(location)
    }

    fn to_source_location(&self, location: StatementLocation) -> StatementLocation {
        self.output.debug_info().to_source_location(location)
    }
}
