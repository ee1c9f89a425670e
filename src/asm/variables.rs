//! Infers which symbols are variables, and their sizes, from the instructions that use them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Assembly, ContentKind, GlobalSpan, SourceMapEntry, Symbol, SymbolKind};
use crate::cpu::mos6510::opcodes::{self, AddressingMode, Mnemonic, OPCODES};
use crate::cpu::{FlowKind, InstructionSet, z80};

/// A named, little-endian, unsigned integer in memory, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryVariable {
    pub name: String,
    pub address: u16,
    /// In bytes: 1, 2 or 4.
    pub element_size: u8,
    pub element_count: usize,
}

impl MemoryVariable {
    pub fn byte_count(&self) -> usize {
        usize::from(self.element_size) * self.element_count
    }
}

/// How the instructions use an operand address.
#[derive(Clone, Copy, Default)]
struct AddressUse {
    is_written: bool,
    /// Accessed without an index.
    is_direct: bool,
    is_pointer: bool,
}

struct VariableFinder<'a> {
    assembly: &'a Assembly,
    uses: BTreeMap<u16, AddressUse>,
    /// The definition and the value of each symbol that an instruction names as its operand address.
    operand_symbols: FxHashSet<(GlobalSpan, u16)>,
    /// The values of `operand_symbols`.
    named_operands: FxHashSet<u16>,
    label_addresses: BTreeSet<u16>,
}

/// Returns the variables of `assembly`, sorted by address.
pub(super) fn find_variables(assembly: &Assembly) -> Vec<MemoryVariable> {
    let finder = VariableFinder::new(assembly);
    let mut variables: Vec<_> = assembly.symbols.iter().filter_map(|symbol| finder.to_variable(symbol)).collect();
    variables.sort_by_key(|variable| variable.address);
    variables.dedup();
    // The label of a scope has the address of its first member.
    let scopes: FxHashSet<(&str, u16)> =
        (assembly.symbols.iter()).filter_map(|symbol| Some((symbol.name.rsplit_once('.')?.0, symbol.value?))).collect();
    variables.retain(|variable| !scopes.contains(&(&variable.name, variable.address)));
    variables
}

/// Returns the address that the instruction of `entry` reads or writes as data.
fn decode_data_access(assembly: &Assembly, entry: &SourceMapEntry) -> Option<(u16, AddressUse)> {
    match assembly.instruction_set {
        InstructionSet::Mos6502 => decode_6502_access(assembly, entry),
        InstructionSet::Z80 => decode_z80_access(assembly, entry),
    }
}

/// An address that is loaded into a register pair counts as written, since the pair is how a Z80 indexes memory.
fn decode_z80_access(assembly: &Assembly, entry: &SourceMapEntry) -> Option<(u16, AddressUse)> {
    let bytes = assembly.entry_bytes(entry);
    let instruction = z80::disassemble(0, |offset| bytes.get(usize::from(offset)).copied().unwrap_or(0));
    let address = instruction.target.filter(|_| instruction.flow == FlowKind::Sequential)?;
    if instruction.has_immediate_target {
        assembly.find_entry_at(address)?;
        return Some((address, AddressUse { is_written: true, ..AddressUse::default() }));
    }
    let is_pointer = !instruction.text.starts_with("ld a,") && !instruction.text.ends_with(",a");
    Some((address, AddressUse { is_written: instruction.text.starts_with("ld ("), is_direct: true, is_pointer }))
}

fn decode_6502_access(assembly: &Assembly, entry: &SourceMapEntry) -> Option<(u16, AddressUse)> {
    use AddressingMode::*;
    use Mnemonic::*;
    let bytes = std::array::from_fn(|index| assembly.entry_bytes(entry).get(index).copied().unwrap_or(0));
    let opcode = OPCODES[usize::from(bytes[0])];
    if opcode.mode == Relative || (opcode.mode == Absolute && matches!(opcode.mnemonic, Jmp | Jsr)) {
        return None;
    }
    let is_pointer = matches!(opcode.mode, Indirect | IndirectX | IndirectY);
    let is_store = matches!(opcode.mnemonic, Sta | Stx | Sty | Sax);
    let is_update = matches!(opcode.mnemonic, Inc | Dec | Asl | Lsr | Rol | Ror | Slo | Rla | Sre | Rra | Dcp | Isc);
    let address_use = AddressUse {
        is_written: (is_store || is_update) && !is_pointer,
        is_direct: is_pointer || matches!(opcode.mode, ZeroPage | Absolute),
        is_pointer,
    };
    Some((opcodes::decode_operand_address(entry.address, bytes)?, address_use))
}

impl<'a> VariableFinder<'a> {
    fn new(assembly: &'a Assembly) -> VariableFinder<'a> {
        let mut references = assembly.references.clone();
        references.sort_unstable_by_key(|reference| reference.span);
        let mut uses = BTreeMap::<u16, AddressUse>::new();
        let mut operand_symbols = FxHashSet::default();
        for entry in assembly.source_map.iter().filter(|entry| entry.kind == ContentKind::Code) {
            let Some((address, new_use)) = decode_data_access(assembly, entry) else { continue };
            let known_use = uses.entry(address).or_default();
            known_use.is_written |= new_use.is_written;
            known_use.is_direct |= new_use.is_direct;
            known_use.is_pointer |= new_use.is_pointer;
            // The symbol can also be an argument of an enclosing macro call.
            for span in assembly.expansion_stack(entry) {
                let later = &references[references.partition_point(|reference| reference.span.start < span.start)..];
                let inside = later.iter().take_while(|reference| reference.span.end <= span.end);
                operand_symbols.extend(inside.map(|reference| (reference.definition, address)));
            }
        }
        let values: FxHashMap<_, _> =
            assembly.symbols.iter().filter_map(|symbol| Some(((symbol.span, symbol.value?), symbol.kind))).collect();
        operand_symbols.retain(|key| values.contains_key(key));
        let labels = values.iter().filter(|&(_, &kind)| kind == SymbolKind::Label);
        VariableFinder {
            assembly,
            uses,
            named_operands: operand_symbols.iter().map(|&(_, address)| address).collect(),
            operand_symbols,
            label_addresses: labels.map(|(&(_, address), _)| address).collect(),
        }
    }

    fn to_variable(&self, symbol: &Symbol) -> Option<MemoryVariable> {
        let address = symbol.value?;
        // A label may be used only with an offset, as in `score+1`.
        let is_only_label = symbol.kind == SymbolKind::Label && !self.named_operands.contains(&address);
        if !is_only_label && !self.operand_symbols.contains(&(symbol.span, address)) {
            return None;
        }
        let (element_size, element_count) = match self.assembly.find_entry_at(address) {
            Some(entry) if entry.kind == ContentKind::Code && entry.address == address => return None,
            Some(entry) if entry.kind != ContentKind::Code && symbol.kind == SymbolKind::Label => {
                self.measure_storage(entry, address)
            }
            _ => (if self.is_used_as_word(address) { 2 } else { 1 }, 1),
        };
        let variable = MemoryVariable { name: symbol.name.clone(), address, element_size, element_count };
        // A table that is only read is a constant. So is the base address of a screen or a buffer.
        let is_base_address = symbol.kind == SymbolKind::Constant && address > 0xFF;
        let mut uses = self.uses.range(address..=address.saturating_add((variable.byte_count() - 1) as u16));
        uses.any(|(_, found)| found.is_direct || (found.is_written && !is_base_address)).then_some(variable)
    }

    /// Returns the element size and count of the data from `address`, in `entry`, up to the next label or instruction.
    fn measure_storage(&self, entry: &SourceMapEntry, address: u16) -> (u8, usize) {
        let element_size = self.read_element_size(entry);
        let next_label = self.label_addresses.range(address..).find(|&&label| label > address);
        let limit = next_label.map_or(1 << 16, |&label| u32::from(label));
        let mut end = entry.addresses().end;
        while end < limit
            && let Some(next) = self.assembly.find_entry_at(end as u16)
            && next.kind == entry.kind
            && self.read_element_size(next) == element_size
        {
            end = next.addresses().end;
        }
        match (end.min(limit) - u32::from(address)) as usize {
            2 if self.uses.get(&address).is_some_and(|found| found.is_pointer) => (2, 1),
            length if length < element_size.into() => (1, length),
            length => (element_size, length / usize::from(element_size)),
        }
    }

    fn read_element_size(&self, entry: &SourceMapEntry) -> u8 {
        if self.assembly.instruction_set == InstructionSet::Z80 {
            return super::z80::find_element_size(self.assembly.source_text(entry.span))
                .filter(|&size| size != 3)
                .unwrap_or(1);
        }
        let directive = self.assembly.source_text(entry.span).trim_start_matches('.');
        match directive.split(|character: char| !character.is_ascii_alphabetic()).next() {
            Some("word" | "wo" | "fillword") => 2,
            Some("dword" | "dw") => 4,
            _ => 1,
        }
    }

    /// Whether `address` is a pointer, or is followed by exactly one byte that is used but has no name.
    fn is_used_as_word(&self, address: u16) -> bool {
        let is_unnamed_operand = |offset: u16| {
            let next = address.wrapping_add(offset);
            self.uses.contains_key(&next) && !self.named_operands.contains(&next)
        };
        self.uses.get(&address).is_some_and(|found| found.is_pointer)
            || (is_unnamed_operand(1) && !is_unnamed_operand(2))
    }
}
