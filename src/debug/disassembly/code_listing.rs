//! Disassembles a block of a tape without running it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{ByteKind, Disassembler, DisassemblyRow};
use crate::basic::ExprKind;
use crate::cpu::{CpuArchitecture, FlowKind};
use crate::debug::editing::calls_machine_code;
use crate::debug::{AddressNames, LabelSet};
use crate::machine::create_machine;
use crate::project::{CodeBlock, Program};

/// What following the control flow has found in a block.
#[derive(Default)]
struct FlowAnalysis {
    /// The address and the length of each reachable instruction.
    instructions: BTreeMap<u16, u8>,
    /// The entry points, and the operand addresses inside the block.
    targets: BTreeSet<u16>,
}

/// Follows the control flow from the addresses that the BASIC of `program` calls, or else from the start of `block`.
/// Operand addresses that have no name in `labels` get a generated one.
pub fn disassemble_code_block(program: &Program, block: &CodeBlock, labels: &LabelSet) -> Vec<DisassemblyRow> {
    let Some(last_offset) = block.bytes.len().checked_sub(1) else { return Vec::new() };
    let machine = create_machine(program.model().family().base_model());
    let mut entry_points = list_called_addresses(program);
    entry_points.retain(|&address| block.read_byte(address).is_some());
    if entry_points.is_empty() {
        entry_points.push(block.address);
    }
    let analysis = FlowAnalysis::new(program.model().spec().cpu, block, entry_points);

    let mut addresses = labels.imported.addresses().clone();
    for &target in analysis.targets.iter().filter(|&&target| labels.find_name(target).is_none()) {
        let prefix = match analysis.instructions.range(..=target).next_back() {
            Some((&start, _)) if start == target => "code",
            Some((&start, &length)) if target - start < length.into() => continue,
            _ => "data",
        };
        addresses.entry(format!("{prefix}_{target:04x}")).or_insert(target);
    }
    let labels = &LabelSet { imported: Arc::new(addresses.into()), typed: labels.typed.clone() };
    let disassembler = Disassembler {
        names: AddressNames { labels, program, machine: &*machine },
        read_byte: Box::new(|address| block.read_byte(address).unwrap_or_default()),
        classify_byte: Box::new(|address| analysis.classify_byte(address)),
        last_address: block.address + last_offset as u16,
    };
    disassembler.iter_rows(block.address).collect()
}

/// Returns source that assembles to the bytes of `block`. It starts where the BASIC of `program` first calls it.
pub fn convert_code_block_to_source(program: &Program, block: &CodeBlock) -> String {
    let entry_address = list_called_addresses(program).into_iter().find(|&address| block.read_byte(address).is_some());
    crate::asm::z80::disassemble_block(block.address, &block.bytes, entry_address.unwrap_or(block.address))
}

/// Lists the constants in the statements that call machine code.
fn list_called_addresses(program: &Program) -> Vec<u16> {
    let mut addresses = Vec::new();
    for (_, statement) in program.basic().iter_statements().filter(|(_, statement)| calls_machine_code(statement)) {
        statement.walk(&mut |node| {
            match &node.kind {
                ExprKind::Number(number) => addresses.push(*number as u16),
                // The operand of VAL.
                ExprKind::String(digits) => addresses.extend(String::from_utf8_lossy(digits).parse::<u16>()),
                _ => {}
            }
        });
    }
    addresses
}

impl FlowAnalysis {
    fn new(cpu: &CpuArchitecture, block: &CodeBlock, mut worklist: Vec<u16>) -> FlowAnalysis {
        let mut analysis = FlowAnalysis { targets: worklist.iter().copied().collect(), ..FlowAnalysis::default() };
        while let Some(address) = worklist.pop() {
            if block.read_byte(address).is_none() || analysis.instructions.contains_key(&address) {
                continue;
            }
            let instruction = (cpu.disassemble)(address, &|address| block.read_byte(address).unwrap_or_default());
            analysis.instructions.insert(address, instruction.length);
            let target = instruction.target.filter(|&target| block.read_byte(target).is_some());
            analysis.targets.extend(target);
            worklist.extend(target.filter(|_| matches!(instruction.flow, FlowKind::Jump | FlowKind::Call)));
            worklist.extend(address.checked_add(instruction.length.into()).filter(|_| instruction.can_fall_through));
        }
        analysis
    }

    /// The bytes from an operand address that is not code up to the next instruction are data.
    fn classify_byte(&self, address: u16) -> ByteKind {
        let last_instruction = self.instructions.range(..=address).next_back();
        match (last_instruction, self.targets.range(..=address).next_back()) {
            (Some((&start, _)), _) if start == address => ByteKind::InstructionStart,
            (Some((&start, &length)), Some(&target)) if target.saturating_sub(start) >= length.into() => ByteKind::Data,
            (None, Some(_)) => ByteKind::Data,
            _ => ByteKind::Unknown,
        }
    }
}
