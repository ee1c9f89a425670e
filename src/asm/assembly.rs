//! The result of a build: the program, its symbols and its source map.

use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::address_index::AddressIndex;
use super::sources::{self, GlobalSpan, SourceFile};
use super::variables::{MemoryVariable, find_variables};
use crate::common::{Diagnostic, FileSpan, Severity};
use crate::cpu::InstructionSet;

#[derive(Clone, Debug, Default)]
pub struct Assembly {
    pub instruction_set: InstructionSet,
    /// The load address, then the program's bytes. Empty if there are no bytes; invalid if `has_errors()`.
    pub prg: Vec<u8>,
    /// Where a Z80 program starts. A 6502 program has none, because its own BASIC line starts it.
    pub entry_address: Option<u16>,
    /// What a Z80 program needs in memory apart from `prg`: other banks, and blocks that it saves separately.
    pub extra_blocks: Vec<LoadBlock>,
    /// The bank at the top of memory when a Z80 program starts, if its `DEVICE` has banks.
    pub entry_bank: Option<u8>,
    /// Index 0 is the main source. A file that is imported twice has two entries.
    pub files: Vec<SourceFile>,
    /// The files whose bytes `.import binary` or `.import c64` emits.
    pub binary_files: Vec<BinaryFile>,
    /// Sorted by `entry_index`.
    pub binary_imports: Vec<BinaryImport>,
    /// Errors and warnings, sorted by file and offset.
    pub diagnostics: Vec<Diagnostic>,
    /// The output of `.print`, one string for each line.
    pub printed_lines: Vec<String>,
    /// Sorted by the span of the definition.
    pub symbols: Vec<Symbol>,
    pub(super) references: Vec<SymbolReference>,
    /// In the order in which the bytes were emitted.
    pub source_map: Vec<SourceMapEntry>,
    pub blocks: Vec<MemoryBlock>,
    /// The address of each `.break`.
    pub breakpoints: Vec<u16>,
    /// The span of each macro call, and the index of the call that encloses it.
    pub(super) calls: Vec<(GlobalSpan, Option<u32>)>,
    /// The bytes of all `source_map` entries, concatenated.
    pub(super) bytes: Vec<u8>,
    /// The address of every label, unnamed ones included.
    pub(crate) label_addresses: Vec<u16>,
    /// The values of labels and of `*` that the source uses other than as a [`Piece::anchor`].
    pub(crate) pinned_addresses: Vec<u16>,
    /// The statements that are the whole body of an `.if` or a loop without braces.
    pub(crate) unbraced_bodies: FxHashSet<GlobalSpan>,
    /// Whether `type="bin"` or `outBin` asks for an output file without a load address.
    pub(super) is_raw_binary: bool,
    /// Derived on first use, since only a debugger needs them.
    pub(super) address_index: OnceLock<AddressIndex>,
    pub(super) variables: OnceLock<Vec<MemoryVariable>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadBlock {
    /// The bank that must be at the top of memory, unless that is the usual one.
    pub bank: Option<u8>,
    pub address: u16,
    pub bytes: Vec<u8>,
}

impl LoadBlock {
    pub fn addresses(&self) -> Range<u32> {
        u32::from(self.address)..u32::from(self.address) + self.bytes.len() as u32
    }
}

#[derive(Clone, Debug)]
pub struct BinaryFile {
    pub path: PathBuf,
    /// The whole file as editable text. The assembler leaves it empty.
    pub hex_dump: Arc<str>,
}

/// A source map entry whose bytes are a part of a binary file.
#[derive(Clone, Copy, Debug)]
pub struct BinaryImport {
    pub entry_index: usize,
    /// An index into [`Assembly::binary_files`].
    pub file_index: usize,
    /// The offset in the file of the entry's first byte.
    pub file_offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// `name:`
    Label,
    /// `.label`
    Address,
    /// `.const`, `.var` or `.enum`
    Constant,
    /// A macro, function, pseudocommand or struct.
    Routine,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Qualified by the enclosing scopes, as in `player.move`.
    pub name: String,
    pub kind: SymbolKind,
    /// `None` unless the value is an integer from 0 to 65535.
    pub value: Option<u16>,
    pub span: GlobalSpan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SymbolReference {
    pub span: GlobalSpan,
    pub definition: GlobalSpan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContentKind {
    Code,
    Data,
    /// Part of a virtual block: it has an address, but no bytes in the output file.
    Reserved,
}

/// The bytes that one execution of one statement emitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceMapEntry {
    /// The run-time address, which differs from the load address under `.pseudopc`.
    pub address: u16,
    pub length: u32,
    pub kind: ContentKind,
    pub span: GlobalSpan,
    pub(crate) offset: u32,
    pub(crate) call: Option<u32>,
    /// The value of the label or `*`, if the operand address is one of those plus a constant.
    pub(crate) anchor: Option<u16>,
    /// Whether the previous entry is part of the same statement, as in the Z80's `push bc,de`.
    pub(crate) continues_statement: bool,
}

impl SourceMapEntry {
    pub fn addresses(&self) -> Range<u32> {
        u32::from(self.address)..u32::from(self.address) + self.length
    }
}

/// The bytes from one `* =` to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryBlock {
    pub name: String,
    pub start: u32,
    pub length: u32,
    pub is_virtual: bool,
    pub span: GlobalSpan,
    pub(super) segment: usize,
    pub(crate) offset: u32,
}

impl MemoryBlock {
    pub fn addresses(&self) -> Range<u32> {
        self.start..self.start + self.length
    }
}

impl Assembly {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// The contents of the output file: `prg`, without its load address if the source asks for a raw binary.
    pub fn output_file(&self) -> &[u8] {
        if self.is_raw_binary { self.prg.get(2..).unwrap_or_default() } else { &self.prg }
    }

    pub(crate) fn find_entries_in(&self, block: &MemoryBlock) -> &[SourceMapEntry] {
        let index_of = |offset: u32| self.source_map.partition_point(|entry| entry.offset < offset);
        &self.source_map[index_of(block.offset)..index_of(block.offset + block.length)]
    }

    /// The offset in the main source at which added data is still assembled and saved.
    pub fn find_append_offset(&self) -> usize {
        let text = &self.files[0].text;
        if self.instruction_set == InstructionSet::Z80 { super::z80::find_trailer_offset(text) } else { text.len() }
    }

    pub fn resolve_span(&self, span: GlobalSpan) -> FileSpan {
        sources::resolve_span(&self.files, span)
    }

    pub fn source_text(&self, span: GlobalSpan) -> &str {
        let FileSpan { file, span } = self.resolve_span(span);
        &self.files[file].text[span]
    }

    pub fn entry_bytes(&self, entry: &SourceMapEntry) -> &[u8] {
        &self.bytes[entry.offset as usize..][..entry.length as usize]
    }

    pub fn block_bytes(&self, block: &MemoryBlock) -> &[u8] {
        &self.bytes[block.offset as usize..][..block.length as usize]
    }

    /// Returns the span of `entry`'s statement, then those of the enclosing macro calls, innermost first.
    pub fn expansion_stack(&self, entry: &SourceMapEntry) -> impl Iterator<Item = GlobalSpan> + '_ {
        let call = |index: Option<u32>| index.map(|index| self.calls[index as usize]);
        std::iter::successors(Some((entry.span, entry.call)), move |&(_, caller)| call(caller)).map(|(span, _)| span)
    }

    /// Returns the entry that covers `address`. If several do, a `Code` entry is preferred.
    pub fn find_entry_at(&self, address: u16) -> Option<&SourceMapEntry> {
        Some(&self.source_map[self.address_index().entry_indices[usize::from(address)]? as usize])
    }

    fn address_index(&self) -> &AddressIndex {
        self.address_index.get_or_init(|| AddressIndex::new(self))
    }

    /// Returns the symbol `name` without the outer scopes that [`Assembly::find_symbol`] does not need to find it.
    pub fn shorten_symbol_name<'a>(&self, name: &'a str) -> &'a str {
        self.address_index().shorten_name(name)
    }

    /// The symbols that instructions use as storage, sorted by address.
    pub fn variables(&self) -> &[MemoryVariable] {
        self.variables.get_or_init(|| find_variables(self))
    }

    pub fn find_binary_import(&self, entry_index: usize) -> Option<&BinaryImport> {
        let index = self.binary_imports.binary_search_by_key(&entry_index, |import| import.entry_index).ok()?;
        Some(&self.binary_imports[index])
    }

    /// Returns the start address of the code in `file_span`, once for each expansion by a macro or loop.
    pub fn find_code_addresses(&self, file_span: &FileSpan) -> Vec<u16> {
        let is_inside = |span: &GlobalSpan| {
            let FileSpan { file, span } = self.resolve_span(*span);
            file == file_span.file && file_span.span.contains(&span.start)
        };
        let mut previous: Option<(GlobalSpan, &SourceMapEntry)> = None;
        let mut addresses = Vec::new();
        for entry in self.source_map.iter().filter(|entry| entry.kind == ContentKind::Code) {
            let found = self.expansion_stack(entry).find(is_inside);
            // The instructions of one macro call, or of several statements on a line, share one address.
            let continues_statement = |span: GlobalSpan| {
                previous.is_some_and(|(previous_span, previous_entry)| {
                    self.resolve_span(span).span.start > self.resolve_span(previous_span).span.start
                        || (span == previous_span && entry.span != span && entry.span != previous_entry.span)
                })
            };
            if !entry.continues_statement && found.is_some_and(|span| !continues_statement(span)) {
                addresses.push(entry.address);
            }
            previous = found.map(|span| (span, entry));
        }
        addresses
    }

    /// Finds the symbol whose qualified name is `name`, or else ends with `.name`.
    pub fn find_symbol(&self, name: &str) -> Option<&Symbol> {
        let has_suffix = |symbol: &&Symbol| symbol.name.strip_suffix(name).is_some_and(|scope| scope.ends_with('.'));
        self.symbols.iter().find(|symbol| symbol.name == name).or_else(|| self.symbols.iter().find(has_suffix))
    }

    /// Returns the name of a symbol whose value is `address`, preferring labels. Constants below 256 are ignored,
    /// because they are rarely addresses.
    pub fn find_address_name(&self, address: u16) -> Option<&str> {
        Some(&self.symbols[*self.address_index().symbol_indices.get(&address)?].name)
    }

    /// Returns the definition of the name at byte `offset` of `file`. For a definition, returns its own span.
    pub fn find_definition(&self, file: usize, offset: usize) -> Option<GlobalSpan> {
        let offset = self.files.get(file)?.base + offset as u32;
        let references = self
            .references
            .iter()
            .flat_map(|&SymbolReference { span, definition }| [(span, definition), (definition, definition)]);
        let names = references.chain(self.symbols.iter().map(|symbol| (symbol.span, symbol.span)));
        let covering = names.filter(|(span, _)| (span.start..=span.end).contains(&offset));
        covering.min_by_key(|(span, _)| span.end - span.start).map(|(_, definition)| definition)
    }

    pub fn find_references(&self, definition: GlobalSpan) -> impl Iterator<Item = GlobalSpan> + '_ {
        self.references
            .iter()
            .filter(move |reference| reference.definition == definition)
            .map(|reference| reference.span)
    }

    /// Formats the symbols as the CPU's other tools expect them.
    pub fn format_symbol_file(&self) -> String {
        match self.instruction_set {
            InstructionSet::Mos6502 => self.format_vice_labels(),
            InstructionSet::Z80 => super::z80::format_equates(&self.symbols),
        }
    }

    /// Formats the labels and breakpoints as VICE monitor commands, for its `-moncommands` option.
    pub fn format_vice_labels(&self) -> String {
        let mut commands = String::new();
        for symbol in &self.symbols {
            if let (SymbolKind::Label | SymbolKind::Address, Some(address)) = (symbol.kind, symbol.value) {
                let _ = writeln!(commands, "al C:{address:04x} .{}", symbol.name.replace('.', "_"));
            }
        }
        for address in &self.breakpoints {
            let _ = writeln!(commands, "break {address:04x}");
        }
        commands
    }
}
