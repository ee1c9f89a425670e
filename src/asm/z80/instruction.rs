//! Selects the encoding of an instruction, and emits it.

use std::mem;

use super::composite::expand_composite;
use super::cursor::{Cursor, pack_word};
use super::encoding_table::{IMMEDIATE, MEMORY, OpcodeEncoding, TABLE, ValueField, to_constant_pattern};
use super::operand::{Z80Operand, is_any_word};
use super::{StatementResult, Z80Assembler};
use crate::asm::ContentKind;
use crate::asm::limits::check_branch_offset;

/// sjasmplus repeats an instruction for each group of operands.
const MAX_OPERAND_COUNT: usize = 64;

const A: Z80Operand = Z80Operand::named("a");

pub(super) fn find_encoding(mnemonic: u64, operands: &[Z80Operand]) -> Option<OpcodeEncoding> {
    let mut patterns = [0; 3];
    for (pattern, operand) in patterns.iter_mut().zip(operands) {
        *pattern = operand.pattern;
    }
    let constant_index = match operands {
        [_, ..] if is_any_word!(mnemonic, "bit" | "res" | "set" | "rst" | "im") => Some(0),
        [_, _] if is_any_word!(mnemonic, "out") => Some(1),
        _ => None,
    };
    if let Some(index) = constant_index.filter(|&index| patterns[index] == IMMEDIATE) {
        patterns[index] = to_constant_pattern(operands[index].value);
    }
    TABLE.find(mnemonic, patterns)
}

impl Z80Assembler<'_> {
    pub(super) fn assemble_instruction(&mut self, mnemonic: u64, cursor: &mut Cursor) -> StatementResult {
        let mnemonic = if is_any_word!(mnemonic, "sli") { pack_word("sll") } else { mnemonic };
        let mut operands = mem::take(&mut self.pass.memory.operand_buffer);
        let first_entry_index = self.pass.assembly.source_map.len();
        let result = self.assemble_operand_lists(mnemonic, cursor, &mut operands);
        self.pass.memory.operand_buffer = operands;
        for entry in self.pass.assembly.source_map.iter_mut().skip(first_entry_index + 1) {
            entry.continues_statement = true;
        }
        result
    }

    /// Assembles each of the lists that `,,` separates.
    fn assemble_operand_lists(
        &mut self,
        mnemonic: u64,
        cursor: &mut Cursor,
        operands: &mut Vec<Z80Operand>,
    ) -> StatementResult {
        let reverses = self.pass.options.reverses_pop && is_any_word!(mnemonic, "pop");
        loop {
            operands.clear();
            while !cursor.is_at_end() || !operands.is_empty() {
                let previous = operands.last().map_or(0, |operand| operand.pattern);
                operands.push(self.parse_operand(cursor, mnemonic, previous)?);
                if operands.len() > MAX_OPERAND_COUNT {
                    return Err(
                        self.report("limit", format!("an instruction has at most {MAX_OPERAND_COUNT} operands"))
                    );
                }
                if !cursor.consume(b',') {
                    self.expect_end(cursor)?;
                    break;
                } else if cursor.consume(b',') && !reverses {
                    break;
                }
            }
            if reverses {
                operands.reverse();
            }
            self.assemble_groups(mnemonic, operands)?;
            if cursor.is_at_end() {
                return Ok(());
            }
            self.pass.statement_address = self.program_counter();
        }
    }

    /// Assembles one instruction for each group of `operands`, taking the longest valid group first.
    fn assemble_groups(&mut self, mnemonic: u64, mut operands: &[Z80Operand]) -> StatementResult {
        if let [first, _] = operands
            && first.pattern == A.pattern
            && is_any_word!(mnemonic, "sub" | "and" | "xor" | "or" | "cp")
        {
            self.evidence.has_extended_syntax = true;
            let is_one_instruction = self.pass.options.separates_with_double_comma;
            if !is_one_instruction {
                self.warn("dialect", "sjasmplus reads this as two instructions, and others as one; remove `a,`");
            }
            if is_one_instruction || !self.evidence.has_sjasmplus_directive {
                operands = &operands[1..];
            }
        }
        let repeats = !is_any_word!(mnemonic, "jr" | "jp" | "call" | "ret" | "ex" | "im");
        'groups: loop {
            let min_count = if repeats { operands.len().min(1) } else { operands.len() };
            for count in (min_count..=operands.len().min(3)).rev() {
                if self.try_assemble(mnemonic, &operands[..count])? {
                    operands = &operands[count..];
                    if operands.is_empty() {
                        return Ok(());
                    }
                    self.evidence.has_extended_syntax = true;
                    continue 'groups;
                }
            }
            return Err(self.report_invalid_operands(mnemonic, operands));
        }
    }

    /// Returns false if `mnemonic` has no form with these `operands`.
    fn try_assemble(&mut self, mnemonic: u64, operands: &[Z80Operand]) -> StatementResult<bool> {
        if let Some(encoding) = find_encoding(mnemonic, operands) {
            return self.emit_instruction(encoding, operands).map(|()| true);
        }
        if let Some(instructions) = expand_composite(mnemonic, operands) {
            self.evidence.has_extended_syntax = true;
            for (encoding, operands) in instructions {
                self.emit_instruction(encoding, &operands)?;
            }
            return Ok(true);
        }
        let Some(index) = operands.iter().rposition(|operand| operand.pattern == MEMORY && operand.may_be_immediate)
        else {
            return Ok(false);
        };
        let mut immediates = operands.to_vec();
        immediates[index].pattern = IMMEDIATE;
        let is_assembled = self.try_assemble(mnemonic, &immediates)?;
        if is_assembled && operands[index].anchor.is_some() {
            self.warn("addressing-mode", "this instruction cannot read memory, so its operand is the address itself");
        }
        Ok(is_assembled)
    }

    #[cold]
    fn report_invalid_operands(&mut self, mnemonic: u64, operands: &[Z80Operand]) -> super::StatementError {
        let is_constant = operands.first().is_some_and(|operand| operand.pattern == IMMEDIATE);
        if is_constant && self.pass.is_unresolved {
            return super::StatementError;
        }
        let unpack = |word: u64| String::from_utf8_lossy(&word.to_be_bytes()).replace('\0', "");
        let format_operand = |operand: &Z80Operand| match operand.pattern {
            IMMEDIATE => operand.value.to_string(),
            MEMORY => format!("({})", operand.value),
            pattern => unpack(pattern),
        };
        let operand_texts: Vec<String> = operands.iter().map(format_operand).collect();
        let is_next_form = matches!(operands, [pair, source] if is_any_word!(mnemonic, "add")
            && is_any_word!(pair.pattern, "hl" | "de" | "bc") && is_any_word!(source.pattern, "a" | "n"))
            || is_constant && is_any_word!(mnemonic, "push");
        let message = match operands {
            [] => format!("`{}` needs an operand", unpack(mnemonic)),
            _ => {
                let advice = if is_next_form { "; only the ZX Spectrum Next has it" } else { "" };
                format!("the Z80 has no `{} {}`{advice}", unpack(mnemonic), operand_texts.join(","))
            }
        };
        self.report("addressing-mode", message)
    }

    fn emit_instruction(&mut self, encoding: OpcodeEncoding, operands: &[Z80Operand]) -> StatementResult {
        let (mut bytes, mut length, mut anchor) = (encoding.bytes, usize::from(encoding.length), None);
        if let Some(index) = encoding.indexed_operand {
            let displacement = operands[usize::from(index)].value;
            if i8::try_from(displacement).is_err() {
                self.report_value(format!("the displacement must be from -128 to 127, but is {displacement}"));
            }
            bytes[2] = displacement as u8;
        }
        if let Some((field, index)) = encoding.value {
            let operand = operands[usize::from(index)];
            self.pass.names.operand_offset = Some(encoding.length);
            anchor = operand.anchor;
            bytes[length] = operand.value as u8;
            match field {
                ValueField::Byte => {
                    self.truncate_to_byte(operand.value);
                    self.pass.assembly.pinned_addresses.extend(anchor.take());
                }
                ValueField::Word => {
                    self.check_width(operand.value, 2);
                    length += 1;
                    bytes[length] = (operand.value >> 8) as u8;
                }
                ValueField::Relative => {
                    let offset = operand.value.wrapping_sub(self.program_counter() + 2) as i16;
                    if !self.pass.is_unresolved
                        && let Some(message) = check_branch_offset(offset.into())
                    {
                        self.report("branch-range", message);
                    }
                    bytes[length] = offset as u8;
                }
            }
            length += 1;
        }
        self.emit(&bytes[..length], ContentKind::Code)?;
        if let Some(entry) = self.pass.assembly.source_map.last_mut() {
            entry.anchor = anchor;
        }
        Ok(())
    }

    pub(super) fn truncate_to_byte(&mut self, value: i32) -> u8 {
        self.check_width(value, 1);
        value as u8
    }

    /// Warns if `value` does not fit in `byte_count` bytes.
    pub(super) fn check_width(&mut self, value: i32, byte_count: u8) {
        let limit = 1i64 << (8 * byte_count);
        if !(-limit..limit).contains(&self.to_signed(value).into()) {
            self.warn("value", format!("{value} does not fit in {} bits, and is truncated", 8 * byte_count));
        }
    }
}
