//! Disassembles a block of bytes to source that assembles to the same bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use crate::asm::NoFiles;
use crate::cpu::{FlowKind, Instruction, z80};

const BYTES_PER_LINE: usize = 8;

/// The bytes that are reachable from `entry_address` become instructions, and the rest become data. `bytes` must end
/// inside the address space.
pub fn disassemble_block(start: u16, bytes: &[u8], entry_address: u16) -> String {
    let find_offset =
        |address: u16| Some(usize::from(address.checked_sub(start)?)).filter(|&offset| offset < bytes.len());
    let instructions = trace_code(start, bytes, entry_address);
    // A label cannot be inside an instruction.
    let find_line_offset = |address: u16| {
        let offset = find_offset(address)?;
        let previous = instructions.range(..=offset).next_back();
        let covering = previous.filter(|&(&first, instruction)| offset < first + usize::from(instruction.length));
        Some(covering.map_or(offset, |(&first, _)| first))
    };
    let find_target = |instruction: &Instruction| instruction.target.filter(|_| instruction.length > 1);
    let targets = instructions.values().filter_map(find_target).chain([entry_address]);
    let labelled_offsets: BTreeSet<usize> = targets.filter_map(find_line_offset).collect();
    let format_label = |offset: usize| match start + offset as u16 {
        address if address == entry_address => "start".to_owned(),
        address => format!("{}_{address:04x}", if instructions.contains_key(&offset) { "code" } else { "data" }),
    };
    let format_address = |address: u16| {
        let line_offset = find_line_offset(address)?;
        Some(match usize::from(address - start) - line_offset {
            0 => format_label(line_offset),
            distance => format!("{}+{distance}", format_label(line_offset)),
        })
    };

    let (mut source, mut offset) = (format!("    org ${start:04X}\n"), 0);
    while offset < bytes.len() {
        if labelled_offsets.contains(&offset) {
            let _ = writeln!(source, "{}:", format_label(offset));
        }
        let (length, line) = if let Some(instruction) = instructions.get(&offset) {
            let encoded = &bytes[offset..][..instruction.length.into()];
            let text = instruction.format_with_label(find_target(instruction).and_then(format_address).as_deref());
            let line =
                if is_canonical(encoded, instruction) { text } else { format!("{} ; {text}", format_bytes(encoded)) };
            (encoded.len(), line)
        } else {
            let ends_line = |next: &usize| instructions.contains_key(next) || labelled_offsets.contains(next);
            let limit = bytes.len().min(offset + BYTES_PER_LINE);
            let end = (offset + 1..limit).find(ends_line).unwrap_or(limit);
            (end - offset, format_bytes(&bytes[offset..end]))
        };
        let _ = writeln!(source, "    {line}");
        offset += length;
    }
    let entry = format_address(entry_address).unwrap_or_else(|| format!("${entry_address:04X}"));
    source + &format!("    end {entry}\n")
}

/// Returns the reachable instructions by offset.
fn trace_code(start: u16, bytes: &[u8], entry_address: u16) -> BTreeMap<usize, Instruction> {
    let (mut instructions, mut is_code) = (BTreeMap::new(), vec![false; bytes.len()]);
    let peek = |address: u16| bytes.get(usize::from(address.wrapping_sub(start))).copied().unwrap_or(0);
    let mut worklist = vec![entry_address];
    while let Some(address) = worklist.pop() {
        let (offset, instruction) = (usize::from(address.wrapping_sub(start)), z80::disassemble(address, peek));
        let flags = is_code.get_mut(offset..offset + usize::from(instruction.length));
        let Some(flags) = flags.filter(|flags| !flags.contains(&true)) else { continue };
        flags.fill(true);
        worklist.extend(instruction.target.filter(|_| matches!(instruction.flow, FlowKind::Jump | FlowKind::Call)));
        worklist.extend(instruction.can_fall_through.then(|| address.wrapping_add(instruction.length.into())));
        instructions.insert(offset, instruction);
    }
    instructions
}

/// Whether `instruction` assembles to `bytes`. Only an instruction with a prefix can have another encoding.
fn is_canonical(bytes: &[u8], instruction: &Instruction) -> bool {
    !matches!(bytes[0], 0xDD | 0xED | 0xFD)
        || super::assemble(&format!(" {}", instruction.text), Path::new(""), &NoFiles).output_file() == bytes
}

fn format_bytes(bytes: &[u8]) -> String {
    format!("defb {}", bytes.iter().map(|byte| format!("${byte:02X}")).collect::<Vec<_>>().join(","))
}
