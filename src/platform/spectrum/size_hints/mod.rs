//! Size hints for Z80 code: edits that save bytes, and change only timing and flags that nothing reads.
//!
//! Almost every access of a Z80 program goes through a register pair, and cannot be bounded. So the analysis assumes
//! that a pointer which is derived from a label stays in that label's data, and that one which is computed from numbers
//! outside the program does not enter it. `code_map` rejects the programs that evidently do otherwise.

mod code_map;
mod control_flow;
mod instruction;
mod known_registers;

use crate::asm::{Assembly, GlobalSpan};
use crate::common::Diagnostic;
use crate::platform::size_hints::{HintBuilder, TailInstruction, is_literal};
use code_map::CodeMap;
use control_flow::ControlFlow;
use instruction::{ALL_FLAGS, CARRY, CodeInstruction, Flags, HALF_CARRY, PARITY, SUBTRACT, UNDOCUMENTED, parse_number};
use known_registers::{KnownRegisters, RegisterValue};

/// Returns the size hints in source order. Each states the bytes that it saves.
pub fn find_size_hints(assembly: &Assembly) -> Vec<Diagnostic> {
    let entry_point = assembly.entry_address.unwrap_or_default();
    let Some(code) = CodeMap::build(assembly, entry_point).filter(|_| !assembly.has_errors()) else {
        return Vec::new();
    };
    let Some(frozen_bytes) = code.find_frozen_bytes(assembly) else { return Vec::new() };
    let builder = HintBuilder::new(assembly, &code.jump_targets, frozen_bytes);
    let finder = HintFinder { code: &code, flow: ControlFlow::analyze(&code), builder };
    let mut hints = finder.find_instruction_hints();
    hints.extend(finder.find_shared_tails());
    hints.sort_by_key(|hint| (hint.file, hint.span.start));
    hints
}

struct HintFinder<'a> {
    code: &'a CodeMap<'a>,
    flow: ControlFlow,
    builder: HintBuilder<'a>,
}

fn is_in_relative_range(address: u16, target: u16) -> bool {
    i8::try_from(i32::from(target) - i32::from(address) - 2).is_ok()
}

impl<'a> HintFinder<'a> {
    fn find_instruction_hints(&self) -> Vec<Diagnostic> {
        // Code that is reached through a pointer can start anywhere, and a handler can change any register.
        let tracks_registers = self.code.instructions.iter().all(|instruction| {
            !matches!(instruction.split(), ("im", "2", _))
                && (instruction.split().0 != "jp" || instruction.decoded.target.is_some())
        });
        let (mut hints, mut known, mut previous_end) = (Vec::new(), KnownRegisters::default(), 0);
        for instruction in &self.code.instructions {
            let is_entered = self.code.jump_targets.contains(&instruction.address);
            if is_entered || previous_end != u32::from(instruction.address) || !tracks_registers {
                known = KnownRegisters::default();
            }
            if self.builder.is_editable(instruction.entry) {
                hints.extend(self.find_load_hint(instruction, &known).or_else(|| self.find_hint(instruction)));
            }
            known.apply(instruction, self.code.is_patched(instruction));
            previous_end = if instruction.decoded.can_fall_through { instruction.end_address() } else { 0 };
        }
        hints
    }

    fn find_removable_successor(&self, instruction: &CodeInstruction) -> Option<&CodeInstruction<'a>> {
        let next = &self.code.instructions[self.code.find_instruction(instruction.end_address())?];
        self.builder.is_removable(next.entry).then_some(next)
    }

    fn may_change(&self, flags: Flags, instruction: &CodeInstruction) -> bool {
        self.flow.find_flags_after(self.code, instruction) & flags == 0
    }

    /// The source text after the mnemonic and any first operand.
    fn find_last_operand(&self, instruction: &CodeInstruction) -> &str {
        let text = self.builder.assembly.source_text(instruction.entry.span);
        let operands = text.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
        let has_two_operands = !instruction.split().2.is_empty();
        operands.split_once(',').filter(|_| has_two_operands).map_or(operands, |(_, second)| second).trim()
    }

    /// Suggests `code` and then `operand` in place of `instruction`, and the removal of `removed`.
    fn suggest(
        &self,
        rule: &'static str,
        reason: &str,
        (instruction, removed): (&CodeInstruction, Option<&CodeInstruction>),
        (code, operand): (&str, &str),
        saved_count: u8,
    ) -> Diagnostic {
        let span: GlobalSpan = instruction.entry.span;
        let is_upper_case = self.builder.assembly.source_text(span).starts_with(char::is_uppercase);
        let text = if is_upper_case { code.to_uppercase() } else { code.to_owned() } + operand;
        let change = if text.is_empty() { "removing this instruction".to_owned() } else { format!("`{text}`") };
        let message = format!("{reason}: {change} saves {saved_count} byte{}", if saved_count == 1 { "" } else { "s" });
        let edits: Vec<_> =
            [(span, &*text)].into_iter().chain(removed.map(|removed| (removed.entry.span, ""))).collect();
        self.builder.build_hint(rule, span, message, &edits)
    }

    fn find_hint(&self, instruction: &CodeInstruction) -> Option<Diagnostic> {
        let (operand, alone) = (self.find_last_operand(instruction), (instruction, None));
        let (address, length, target) = (instruction.address, instruction.decoded.length, instruction.decoded.target);
        Some(match instruction.split() {
            ("cp", "$00", _) if is_literal(operand) => {
                self.may_change(PARITY | SUBTRACT | HALF_CARRY | UNDOCUMENTED, instruction).then_some(())?;
                self.suggest("compare-zero", "only S, Z and C are read afterwards", alone, ("or a", ""), 1)
            }
            ("jp" | "jr", ..) if target.map(u32::from) == Some(instruction.end_address()) => {
                self.suggest("jump-to-next", "the target is the next instruction", alone, ("", ""), length)
            }
            ("jp", condition, second) if second.is_empty() || matches!(condition, "nz" | "z" | "nc" | "c") => {
                let target = target.filter(|&target| self.code.find_instruction(target.into()).is_some())?;
                is_in_relative_range(address, target).then_some(())?;
                let code = if second.is_empty() { "jr ".to_owned() } else { format!("jr {condition},") };
                self.suggest("relative-jump", "the target is near", alone, (&code, operand), 1)
            }
            ("call", _, "") if self.flow.has_balanced_stack => {
                let next = self.find_removable_successor(instruction).filter(|next| next.decoded.text == "ret")?;
                self.suggest("tail-call", "a `ret` follows this call", (instruction, Some(next)), ("jp ", operand), 1)
            }
            ("dec", "b", _) => {
                let jump = self.find_removable_successor(instruction)?;
                let target = jump.decoded.target.filter(|_| matches!(jump.split(), ("jr" | "jp", "nz", _)))?;
                // `$` in the operand would change its value.
                let operand = self.find_last_operand(jump);
                let is_label = jump.entry.anchor == Some(target) && !operand.contains('$');
                (is_label && is_in_relative_range(address, target) && self.may_change(!CARRY, jump)).then_some(())?;
                let (statements, saved_count) = ((instruction, Some(jump)), jump.decoded.length - 1);
                self.suggest("djnz", "B counts this loop", statements, ("djnz ", operand), saved_count)
            }
            _ => return None,
        })
    }

    fn find_load_hint(&self, load: &CodeInstruction, known: &KnownRegisters) -> Option<Diagnostic> {
        let ("ld", name, source) = load.split() else { return None };
        let value = parse_number(source).filter(|_| is_literal(self.find_last_operand(load)))?;
        let holds = |name: &str, byte: u8| known.get(name) == RegisterValue::Constant(byte);
        let suggest = |rule, reason: String, code: String, saved_count| {
            Some(self.suggest(rule, &reason, (load, None), (&code, ""), saved_count))
        };
        let describe = |name: &str, value: u16| format!("{} already holds {value}", name.to_uppercase());
        let ([high, low], rule) = (value.to_be_bytes(), "known-register");
        match name {
            "bc" | "de" | "hl" => {
                let (high_name, low_name) = name.split_at(1);
                match (holds(high_name, high), holds(low_name, low)) {
                    (true, true) => suggest(rule, describe(name, value), String::new(), 3),
                    (true, false) => suggest(rule, describe(high_name, high.into()), format!("ld {low_name},{low}"), 1),
                    (false, true) => suggest(rule, describe(low_name, low.into()), format!("ld {high_name},{high}"), 1),
                    (false, false) => None,
                }
            }
            _ if name.len() > 1 => None,
            _ if holds(name, low) => suggest(rule, describe(name, value), String::new(), 2),
            _ if let Some(holder) = known.find_holder(low) => {
                suggest(rule, describe(holder, value), format!("ld {name},{holder}"), 1)
            }
            "a" if low == 0 && self.may_change(ALL_FLAGS, load) => {
                suggest("zero-accumulator", "no flag is read afterwards".to_owned(), "xor a".to_owned(), 1)
            }
            _ => {
                let neighbours = [("inc", low.wrapping_sub(1)), ("dec", low.wrapping_add(1))];
                let (mnemonic, held) = neighbours.into_iter().find(|&(_, held)| holds(name, held))?;
                self.may_change(!CARRY, load).then_some(())?;
                suggest(rule, format!("{} holds {held}", name.to_uppercase()), format!("{mnemonic} {name}"), 1)
            }
        }
    }

    fn find_shared_tails(&self) -> Vec<Diagnostic> {
        let convert = |instruction: &CodeInstruction<'a>| TailInstruction {
            entry: instruction.entry,
            is_movable: !instruction.is_relative()
                && (self.flow.has_balanced_stack || instruction.decoded.flow != crate::cpu::FlowKind::Call),
            can_fall_through: instruction.decoded.can_fall_through,
        };
        let instructions: Vec<_> = self.code.instructions.iter().map(convert).collect();
        let select_jump = |address, target| if is_in_relative_range(address, target) { ("jr", 2) } else { ("jp", 3) };
        self.builder.find_shared_tails(&instructions, select_jump)
    }
}
