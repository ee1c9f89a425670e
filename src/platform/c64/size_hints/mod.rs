//! Size hints: edits that save bytes and are proved to change nothing but the program's timing.
//!
//! `access_map` bounds every data access and `control_flow` every jump. If either fails, there are no hints.
//! `relocation` then finds the bytes that those accesses and jumps depend on, and no hint edits one of them.

mod access_map;
mod code_map;
mod control_flow;
mod known_state;
mod relocation;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::asm::{Assembly, GlobalSpan};
use crate::common::Diagnostic;
use crate::cpu::mos6510::opcodes::{self, AddressingMode, Mnemonic::*};
use crate::platform::size_hints::{HintBuilder, TailInstruction, is_literal};
use access_map::{AccessMap, FREE_ZERO_PAGE};
use code_map::{CodeMap, DecodedInstruction};

const MNEMONIC_LENGTH: u32 = 3;

/// Returns the size hints in source order. Each states the bytes that it saves, and most carry a fix.
pub fn find_size_hints(assembly: &Assembly) -> Vec<Diagnostic> {
    let Some(code) = CodeMap::build(assembly).filter(|_| !assembly.has_errors()) else { return Vec::new() };
    let Some(finder) = HintFinder::analyze(assembly, &code) else { return Vec::new() };
    let indices = 0..finder.code.instructions.len();
    let mut hints: Vec<Diagnostic> = indices.filter_map(|index| finder.find_instruction_hint(index)).collect();
    hints.extend(finder.find_variable_hints());
    hints.extend(finder.find_shared_tails());
    hints.sort_by_key(|hint| (hint.file, hint.span.start));
    hints
}

struct HintFinder<'a> {
    assembly: &'a Assembly,
    code: &'a CodeMap<'a>,
    memory: AccessMap,
    builder: HintBuilder<'a>,
    has_interrupt_handler: bool,
}

impl<'a> HintFinder<'a> {
    /// Returns `None` if the program's accesses or jumps cannot be bounded.
    fn analyze(assembly: &'a Assembly, code: &'a CodeMap<'a>) -> Option<HintFinder<'a>> {
        let memory = AccessMap::build(code)?;
        let has_interrupt_handler = control_flow::verify_control_flow(code, &memory)?.has_interrupt_handler;
        let frozen_bytes = relocation::find_frozen_bytes(assembly, code, &memory);
        let builder = HintBuilder::new(assembly, &code.jump_targets, frozen_bytes);
        Some(HintFinder { assembly, code, memory, builder, has_interrupt_handler })
    }

    /// Returns the source text after the mnemonic. It starts with `.` if the addressing mode is forced.
    fn operand_text(&self, instruction: &DecodedInstruction) -> &str {
        self.assembly.source_text(instruction.entry.span)[MNEMONIC_LENGTH as usize..].trim_start()
    }

    fn find_shared_tails(&self) -> Vec<Diagnostic> {
        let convert = |instruction: &DecodedInstruction<'a>| TailInstruction {
            entry: instruction.entry,
            is_movable: instruction.mode != AddressingMode::Relative && instruction.mnemonic != Brk,
            can_fall_through: !matches!(instruction.mnemonic, Rts | Rti | Jmp),
        };
        let instructions: Vec<_> = self.code.instructions.iter().map(convert).collect();
        self.builder.find_shared_tails(&instructions, |_, _| ("jmp", 3))
    }

    fn find_instruction_hint(&self, index: usize) -> Option<Diagnostic> {
        let instruction = &self.code.instructions[index];
        if !self.builder.is_editable(instruction.entry) || self.operand_text(instruction).starts_with('.') {
            return None;
        }
        let span = instruction.entry.span;
        let mnemonic_span = GlobalSpan { start: span.start, end: span.start + MNEMONIC_LENGTH };
        let end_address = instruction.addresses().end;
        match (instruction.mnemonic, instruction.mode, instruction.target) {
            (Jsr, ..) => {
                let next = &self.code.instructions[self.code.find_instruction(end_address)?];
                (next.mnemonic == Rts && self.builder.is_removable(next.entry)).then(|| {
                    let message = "replacing `jsr` and `rts` with `jmp` saves 1 byte".to_owned();
                    self.builder.build_hint(
                        "tail-call",
                        span,
                        message,
                        &[(mnemonic_span, "jmp"), (next.entry.span, "")],
                    )
                })
            }
            (Jmp, AddressingMode::Absolute, Some(target)) if u32::from(target) == end_address => {
                let message = "the target is the next instruction: removing this `jmp` saves 3 bytes".to_owned();
                Some(self.builder.build_hint("jump-to-next", span, message, &[(span, "")]))
            }
            (Jmp, AddressingMode::Absolute, Some(target)) => {
                i8::try_from(i32::from(target) - i32::from(instruction.entry.address) - 2).ok()?;
                let branch = instruction.known.find_taken_branches().next()?.name();
                let message = format!("`{branch}` is always taken here, and saves 1 byte");
                Some(self.builder.build_hint("jump-as-branch", span, message, &[(mnemonic_span, branch)]))
            }
            (Clc | Sec, ..) if instruction.known.carry == Some(instruction.mnemonic == Sec) => {
                let state = if instruction.mnemonic == Sec { "set" } else { "clear" };
                let message = format!("the carry flag is already {state}: removing this instruction saves 1 byte");
                Some(self.builder.build_hint("known-carry", span, message, &[(span, "")]))
            }
            (Lda | Ldx | Ldy, AddressingMode::Immediate, _) => self.find_transfer_hint(instruction),
            (mnemonic, AddressingMode::Absolute, Some(address @ 0..=0xFF)) => {
                opcodes::encode(mnemonic, AddressingMode::ZeroPage)?;
                let message = format!("${address:02X} is in zero page but is defined later: `.zp` saves 1 byte");
                let suffix_span = GlobalSpan { start: mnemonic_span.end, end: mnemonic_span.end };
                Some(self.builder.build_hint("late-zero-page", span, message, &[(suffix_span, ".zp")]))
            }
            _ => None,
        }
    }

    fn find_transfer_hint(&self, load: &DecodedInstruction) -> Option<Diagnostic> {
        let operand = self.operand_text(load).strip_prefix('#')?.trim_start();
        if !is_literal(operand) || self.has_interrupt_handler {
            return None;
        }
        let value = load.immediate?;
        let (register, transfer) = match load.mnemonic {
            Ldx if load.known.a == Some(value) => ('A', "tax"),
            Ldy if load.known.a == Some(value) => ('A', "tay"),
            Lda if load.known.x == Some(value) => ('X', "txa"),
            Lda if load.known.y == Some(value) => ('Y', "tya"),
            _ => return None,
        };
        let message = format!("{register} already holds {operand}: `{transfer}` saves 1 byte");
        Some(self.builder.build_hint("known-register", load.entry.span, message, &[(load.entry.span, transfer)]))
    }

    /// Finds the named bytes of RAM that are read and written, and only ever by their name.
    fn find_variable_hints(&self) -> Vec<Diagnostic> {
        let accesses = &self.memory.accesses;
        let count_accesses = |address: u32| accesses.iter().filter(|access| access.range.contains(&address)).count();
        let free_addresses = FREE_ZERO_PAGE.into_iter().filter(|&address| count_accesses(address) == 0);
        let free_addresses: Vec<String> = free_addresses.map(|address| format!("${address:02X}")).collect();
        if free_addresses.is_empty() {
            return Vec::new();
        }
        let mut users_by_address: BTreeMap<u16, Vec<&DecodedInstruction>> = BTreeMap::new();
        for instruction in &self.code.instructions {
            if let (AddressingMode::Absolute, Some(address @ (0x0334..=0x03FF | 0x0800..=0x9FFF | 0xC000..=0xCFFF))) =
                (instruction.mode, instruction.target)
                && !instruction.is_direct_jump()
            {
                users_by_address.entry(address).or_default().push(instruction);
            }
        }
        let mut hints = Vec::new();
        for symbol in &self.assembly.symbols {
            let Some((&address, users)) = symbol.value.and_then(|value| users_by_address.get_key_value(&value)) else {
                continue;
            };
            let byte = u32::from(address)..u32::from(address) + 1;
            let store_count = users.iter().filter(|user| matches!(user.mnemonic, Sta | Stx | Sty)).count();
            let uses_name = |user: &&DecodedInstruction| {
                symbol.name.rsplit('.').next() == self.operand_text(user).rsplit('.').next()
                    && self.builder.is_editable(user.entry)
            };
            if (1..users.len()).contains(&store_count)
                && users.iter().all(uses_name)
                && self.code.find_instruction_in(&byte).is_none()
                && count_accesses(byte.start) == users.len()
                && self.assembly.find_references(symbol.span).count() == users.len()
                && (self.code.blocks.find_overlapping(&byte).is_empty()
                    || self.memory.is_initialized_at_startup(self.code, byte.start))
            {
                let message = format!(
                    "moving `{}` to zero page saves {} bytes; free addresses: {}",
                    symbol.name,
                    users.len(),
                    free_addresses.join(", ")
                );
                hints.push(self.builder.build_hint("zero-page-variable", symbol.span, message, &[]));
            }
        }
        hints
    }
}
