//! Divides memory into rows of instructions and data, aligned on the instructions that are known to be code.

mod code_listing;
mod coverage;

pub use code_listing::{convert_code_block_to_source, disassemble_code_block};
pub use coverage::CodeCoverage;

use std::fmt;

use super::AddressNames;
use crate::cpu::{CycleCount, Instruction};

/// How far before an address the search for the preceding row starts.
const MAX_LOOKBEHIND_BYTES: u16 = 48;
const DATA_BYTES_PER_ROW: u16 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteKind {
    /// The first byte of an instruction that has run, is in the source, or is reachable from an entry point.
    InstructionStart,
    Data,
    /// Decoded as an instruction, unless that would overlap a known one.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DisassemblyRow {
    pub address: u16,
    pub kind: ByteKind,
    pub bytes: Vec<u8>,
    pub label: Option<String>,
    pub text: String,
    /// `None` for data.
    pub cycles: Option<CycleCount>,
    /// The operand address.
    pub target: Option<u16>,
}

impl DisassemblyRow {
    pub fn format_bytes(&self) -> String {
        self.bytes.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" ")
    }
}

/// The label on a line of its own, then the address, the bytes, the instruction and its cycles.
impl fmt::Display for DisassemblyRow {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(label) = &self.label {
            writeln!(out, "{label}:")?;
        }
        write!(out, "${:04X}  {:<11}  ", self.address, self.format_bytes())?;
        match self.cycles {
            Some(cycles) => write!(out, "{:<24} ; {cycles} cycles", self.text),
            None => out.write_str(&self.text),
        }
    }
}

pub struct Disassembler<'a> {
    names: AddressNames<'a>,
    read_byte: Box<dyn Fn(u16) -> u8 + 'a>,
    classify_byte: Box<dyn Fn(u16) -> ByteKind + 'a>,
    /// No row extends past this address.
    last_address: u16,
}

/// The extent of a row.
struct RowLayout {
    /// `None` for data.
    instruction: Option<Instruction>,
    length: u16,
    /// Less than `length` if another known instruction starts inside this one.
    next_row_offset: u16,
}

impl<'a> Disassembler<'a> {
    /// Disassembles the memory that the CPU of `names.machine` now sees.
    pub fn new(names: AddressNames<'a>, coverage: &'a CodeCoverage) -> Disassembler<'a> {
        let (machine, debug_info) = (names.machine, names.program.debug_info());
        let classify_byte = move |address: u16| {
            let is_ram = !machine.is_rom(address);
            if address == machine.pc()
                || coverage.has_run(machine, address)
                || (is_ram && debug_info.is_instruction_start(address))
            {
                ByteKind::InstructionStart
            } else if is_ram && debug_info.is_data(address) {
                ByteKind::Data
            } else {
                ByteKind::Unknown
            }
        };
        Disassembler {
            names,
            read_byte: Box::new(move |address| machine.peek(address)),
            classify_byte: Box::new(classify_byte),
            last_address: u16::MAX,
        }
    }

    /// Yields the rows from `first_address` to the end of memory.
    pub fn iter_rows(&self, first_address: u16) -> impl Iterator<Item = DisassemblyRow> {
        self.iter_layouts(first_address).map(|(address, layout)| self.create_row(address, layout))
    }

    /// Returns the address of the row that is `offset` rows after the one at `address`, or before it if negative.
    pub fn find_row_address(&self, address: u16, offset: isize) -> u16 {
        match usize::try_from(offset) {
            Ok(offset) => self.iter_layouts(address).take(offset + 1).last().map_or(address, |(last, _)| last),
            Err(_) => (offset..0).fold(address, |address, _| self.find_previous_row(address)),
        }
    }

    /// Instructions cannot be decoded backwards. This decodes from the nearest known instruction or, failing that, from
    /// the earliest address that leads to `address`.
    fn find_previous_row(&self, address: u16) -> u16 {
        let starts = address.saturating_sub(MAX_LOOKBEHIND_BYTES)..address;
        let known_start = starts.clone().rfind(|&start| self.is_instruction_start(start));
        let find_row = |start: u16| {
            let (last, layout) = self.iter_layouts(start).take_while(|&(row, _)| row < address).last()?;
            (last.checked_add(layout.next_row_offset) == Some(address)).then_some(last)
        };
        known_start.into_iter().chain(starts).find_map(find_row).unwrap_or(address.saturating_sub(1))
    }

    fn is_instruction_start(&self, address: u16) -> bool {
        (self.classify_byte)(address) == ByteKind::InstructionStart
    }

    fn iter_layouts(&self, first_address: u16) -> impl Iterator<Item = (u16, RowLayout)> {
        let lay_out = |address: u16| (address <= self.last_address).then(|| (address, self.lay_out_row(address)));
        std::iter::successors(lay_out(first_address), move |(address, layout)| {
            lay_out(address.checked_add(layout.next_row_offset)?)
        })
    }

    fn lay_out_row(&self, address: u16) -> RowLayout {
        let instruction = (self.names.machine.model().spec().cpu.disassemble)(address, &self.read_byte);
        let kind = (self.classify_byte)(address);
        let max_length = match kind {
            ByteKind::Data => DATA_BYTES_PER_ROW - address % DATA_BYTES_PER_ROW,
            _ => instruction.length.into(),
        };
        let starts_row = |&offset: &u16| match address.checked_add(offset).filter(|&next| next <= self.last_address) {
            Some(next) if kind == ByteKind::InstructionStart => self.is_instruction_start(next),
            Some(next) => {
                (self.classify_byte)(next) != kind
                    || self.names.labels.find_name(next).is_some()
                    || self.names.program.debug_info().is_data(next) && self.names.find_label(next).is_some()
            }
            None => true,
        };
        let next_row_offset = (1..max_length).find(starts_row).unwrap_or(max_length);
        if kind == ByteKind::InstructionStart || (kind == ByteKind::Unknown && next_row_offset == max_length) {
            RowLayout { instruction: Some(instruction), length: max_length, next_row_offset }
        } else {
            RowLayout { instruction: None, length: next_row_offset, next_row_offset }
        }
    }

    fn create_row(&self, address: u16, layout: RowLayout) -> DisassemblyRow {
        let bytes: Vec<u8> = (0..layout.length).map(|offset| (self.read_byte)(address.wrapping_add(offset))).collect();
        let label = self.names.find_label(address);
        let Some(instruction) = layout.instruction else {
            let values: Vec<String> = bytes.iter().map(|byte| format!("${byte:02X}")).collect();
            let text = format!("{} {}", self.names.machine.model().spec().cpu.data_directive, values.join(","));
            return DisassemblyRow { address, kind: ByteKind::Data, bytes, label, text, cycles: None, target: None };
        };
        DisassemblyRow {
            address,
            kind: (self.classify_byte)(address),
            bytes,
            label,
            text: format_instruction(&instruction, self.names),
            cycles: Some(instruction.cycles),
            target: instruction.target,
        }
    }
}

/// Formats `instruction` with the name of its operand address. An immediate operand is more often a quantity than the
/// address of a ROM routine, so it gets no such name.
pub fn format_instruction(instruction: &Instruction, names: AddressNames) -> String {
    let is_address = |&target: &u16| !instruction.has_immediate_target || !names.machine.is_rom(target);
    let name = instruction.target.filter(is_address).and_then(|target| names.find_name(target));
    instruction.format_with_label(name.as_deref())
}
