//! The assembly files that a listing's settings line names.

use std::ops::Range;

use super::Program;
use crate::asm::{Assembly, GlobalSpan, MemoryBlock, MemoryVariable, Symbol};
use crate::basic::{ExternalLabels, Listing};
use crate::common::{Diagnostic, FileSpan};

/// One assembled source with its imports, whose file indices in the program start at `first_file`.
#[derive(Clone, Copy)]
pub struct AssemblyUnit<'a> {
    pub assembly: &'a Assembly,
    pub first_file: usize,
}

impl<'a> AssemblyUnit<'a> {
    /// The program's indices of its sources and then its binary files.
    pub fn file_indices(self) -> Range<usize> {
        self.first_file..self.first_file + self.assembly.files.len() + self.assembly.binary_files.len()
    }

    pub fn resolve_span(self, span: GlobalSpan) -> FileSpan {
        self.to_program_span(self.assembly.resolve_span(span))
    }

    pub fn to_program_span(self, FileSpan { file, span }: FileSpan) -> FileSpan {
        FileSpan { file: self.first_file + file, span }
    }

    pub fn to_program_diagnostic(self, diagnostic: Diagnostic) -> Diagnostic {
        Diagnostic { file: self.first_file + diagnostic.file, ..diagnostic }
    }

    /// The blocks that have bytes to load.
    pub fn iter_loaded_blocks(self) -> impl Iterator<Item = &'a MemoryBlock> {
        self.assembly.blocks.iter().filter(|block| !block.is_virtual && block.length > 0)
    }
}

#[derive(Clone, Debug)]
pub(super) struct LinkedCode {
    /// Each with its name in the settings line.
    pub assemblies: Vec<(String, Assembly)>,
    /// The index after that of the listing's last included file.
    first_file: usize,
    /// Those of the listing, and then those of the assemblies.
    pub diagnostics: Vec<Diagnostic>,
    pub breakpoints: Vec<u16>,
    pub variables: Vec<MemoryVariable>,
}

pub(super) fn collect_labels(assemblies: &[(String, Assembly)]) -> ExternalLabels {
    let symbols = assemblies.iter().flat_map(|(_, assembly)| &assembly.symbols);
    ExternalLabels::new(symbols.filter_map(|symbol| Some((symbol.name.as_str(), symbol.value?))))
}

impl LinkedCode {
    /// `built` is the listing that is loaded for `source`.
    pub fn new(assemblies: Vec<(String, Assembly)>, source: &Listing, built: &Listing) -> LinkedCode {
        let iter_assemblies = || assemblies.iter().map(|(_, assembly)| assembly);
        let mut code = LinkedCode {
            breakpoints: iter_assemblies().flat_map(|assembly| assembly.breakpoints.clone()).collect(),
            variables: iter_assemblies().flat_map(Assembly::variables).cloned().collect(),
            assemblies,
            first_file: 1 + source.included_files.len(),
            diagnostics: Vec::new(),
        };
        code.variables.sort_by_key(|variable| variable.address);
        let assembled = code.iter_units().flat_map(|unit| {
            unit.assembly.diagnostics.iter().map(move |diagnostic| unit.to_program_diagnostic(diagnostic.clone()))
        });
        code.diagnostics =
            source.file_diagnostics().iter().cloned().chain(assembled).chain(code.find_overlaps(built)).collect();
        code
    }

    pub fn iter_units(&self) -> impl Iterator<Item = AssemblyUnit<'_>> {
        self.assemblies.iter().scan(self.first_file, |first_file, (_, assembly)| {
            let unit = AssemblyUnit { assembly, first_file: *first_file };
            *first_file = unit.file_indices().end;
            Some(unit)
        })
    }

    pub fn contains_file(&self, file: usize) -> bool {
        file >= self.first_file
    }

    fn find_overlaps(&self, listing: &Listing) -> Vec<Diagnostic> {
        let basic_start = u32::from(listing.program.address);
        let basic_end = basic_start + listing.program.to_prg().len() as u32 - 2;
        let (mut occupied, mut errors) = (vec![("the BASIC program", basic_start..basic_end)], Vec::new());
        for (unit, (name, _)) in self.iter_units().zip(&self.assemblies) {
            for block in unit.iter_loaded_blocks() {
                let overlaps =
                    |(_, range): &&(_, Range<u32>)| range.start < block.addresses().end && block.start < range.end;
                if let Some((owner, range)) = occupied.iter().find(overlaps) {
                    let FileSpan { file, span } = unit.resolve_span(block.span);
                    let message = format!(
                        "the code at ${:04X} overlaps {owner}, which is at ${:04X} to ${:04X}: give it another origin",
                        block.start,
                        range.start,
                        range.end - 1
                    );
                    errors.push(Diagnostic { file, ..Diagnostic::error("memory", span, message) });
                }
            }
            occupied.extend(unit.iter_loaded_blocks().map(|block| (name.as_str(), block.addresses())));
        }
        errors
    }
}

impl Program {
    /// The assembly files that the settings line of a listing names.
    pub fn iter_linked_units(&self) -> impl Iterator<Item = AssemblyUnit<'_>> {
        self.build.linked_code.iter().flat_map(|code| code.iter_units())
    }

    /// The main source if it is assembly, or else the linked files.
    pub fn iter_assembly_units(&self) -> impl Iterator<Item = AssemblyUnit<'_>> {
        self.assembly()
            .map(|assembly| AssemblyUnit { assembly, first_file: 0 })
            .into_iter()
            .chain(self.iter_linked_units())
    }

    /// Returns the unit that has the source or binary `file`.
    pub fn find_assembly_unit(&self, file: usize) -> Option<AssemblyUnit<'_>> {
        self.iter_assembly_units().find(|unit| unit.file_indices().contains(&file))
    }

    /// Returns the linked assembly that the settings line calls `name`.
    pub(super) fn find_linked_assembly(&self, name: &str) -> Option<&Assembly> {
        let assemblies = &self.build.linked_code.as_ref()?.assemblies;
        assemblies.iter().find(|(linked_name, _)| linked_name == name).map(|(_, assembly)| assembly)
    }

    /// Returns the symbol that `@name` stands for in the listing.
    pub fn find_external_symbol(&self, name: &str) -> Option<(AssemblyUnit<'_>, &Symbol)> {
        let address = self.listing()?.external_labels.find_address(name)?;
        let is_match = |symbol: &&Symbol| {
            symbol.value == Some(address)
                && symbol.name.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case(name))
        };
        self.iter_linked_units().find_map(|unit| Some((unit, unit.assembly.symbols.iter().find(is_match)?)))
    }
}
