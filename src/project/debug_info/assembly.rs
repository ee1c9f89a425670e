//! The debug information of assembly.

use rustc_hash::FxHashSet;

use super::{CodeLocation, DebugInfo, DebugSymbol, SymbolValue};
use crate::asm::{Assembly, ContentKind, MemoryVariable, SourceMapEntry, SymbolKind};
use crate::common::{FileSpan, Span};
use crate::cpu::FlowKind;

/// The largest offset with which an address is formatted relative to a label.
const MAX_LABEL_OFFSET: u16 = 255;

impl DebugInfo for Assembly {
    fn has_instructions(&self) -> bool {
        true
    }

    fn list_code_locations(&self) -> Vec<CodeLocation> {
        iter_instructions(self).map(|entry| CodeLocation::Instruction(entry.address)).collect()
    }

    fn find_source_spans(&self, location: CodeLocation) -> Vec<FileSpan> {
        if let CodeLocation::Instruction(address) = location
            && let Some(entry) = self.find_entry_at(address)
        {
            return self.expansion_stack(entry).map(|span| self.resolve_span(span)).collect();
        }
        Vec::new()
    }

    fn find_mapped_span(&self, file: usize, predicate: &dyn Fn(&Span) -> bool) -> Option<FileSpan> {
        let spans = self.source_map.iter().flat_map(|entry| self.expansion_stack(entry));
        spans.map(|span| self.resolve_span(span)).find(|span| span.file == file && predicate(&span.span))
    }

    fn find_code_locations(&self, span: &FileSpan) -> Vec<CodeLocation> {
        self.find_code_addresses(span).into_iter().map(CodeLocation::Instruction).collect()
    }

    fn find_symbol(&self, name: &str) -> Option<DebugSymbol> {
        let symbol = Assembly::find_symbol(self, name)?;
        Some(DebugSymbol { value: SymbolValue::Address(symbol.value?), definition: self.resolve_span(symbol.span) })
    }

    fn find_address_name(&self, address: u16) -> Option<&str> {
        Assembly::find_address_name(self, address)
    }

    fn format_symbolic_address(&self, address: u16) -> Option<String> {
        if let Some(name) = Assembly::find_address_name(self, address) {
            return Some(name.to_owned());
        }
        self.find_entry_at(address)?;
        let labels = self.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Label);
        let (offset, name) =
            labels.filter_map(|symbol| Some((address.checked_sub(symbol.value?)?, &symbol.name))).min()?;
        (offset <= MAX_LABEL_OFFSET).then(|| format!("{name}+{offset}"))
    }

    fn list_variable_addresses(&self) -> Vec<(String, u16)> {
        let mut operand_addresses = FxHashSet::default();
        for entry in iter_instructions(self) {
            let bytes = self.entry_bytes(entry);
            let read_byte =
                |address: u16| bytes.get(usize::from(address.wrapping_sub(entry.address))).copied().unwrap_or(0);
            let instruction = (self.instruction_set.architecture().disassemble)(entry.address, &read_byte);
            if instruction.flow == FlowKind::Sequential {
                operand_addresses.extend(instruction.target);
            }
        }
        let named_addresses = self.symbols.iter().filter_map(|symbol| Some((symbol.name.clone(), symbol.value?)));
        named_addresses.filter(|(_, address)| operand_addresses.contains(address)).collect()
    }

    fn list_memory_variables(&self) -> &[MemoryVariable] {
        self.variables()
    }

    fn shorten_symbol_name<'a>(&self, name: &'a str) -> &'a str {
        Assembly::shorten_symbol_name(self, name)
    }

    fn is_instruction_start(&self, address: u16) -> bool {
        self.find_entry_at(address).is_some_and(|entry| entry.kind == ContentKind::Code && entry.address == address)
    }

    fn is_data(&self, address: u16) -> bool {
        self.find_entry_at(address).is_some_and(|entry| entry.kind != ContentKind::Code)
    }

    fn source_breakpoints(&self) -> &[u16] {
        &self.breakpoints
    }

    fn is_code(&self, address: u16) -> bool {
        self.find_entry_at(address).is_some_and(|entry| entry.kind == ContentKind::Code)
    }

    fn is_loaded(&self, address: u16) -> bool {
        self.find_entry_at(address).is_some_and(|entry| entry.kind != ContentKind::Reserved)
    }
}

fn iter_instructions(assembly: &Assembly) -> impl Iterator<Item = &SourceMapEntry> {
    assembly.source_map.iter().filter(|entry| entry.kind == ContentKind::Code)
}
