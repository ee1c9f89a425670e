//! Parses the operands of an instruction.

use super::cursor::{Cursor, is_name_start, pack_word};
use super::encoding_table::{IMMEDIATE, INDEXED_IX, INDEXED_IY, MEMORY, Pattern};
use super::{StatementResult, Z80Assembler};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Z80Operand {
    pub pattern: Pattern,
    /// The value, address or displacement.
    pub value: i32,
    /// Whether the operand is in parentheses that can also be read as grouping an immediate value.
    pub may_be_immediate: bool,
    /// The value of the label or `$`, if `value` is one of those plus a constant.
    pub anchor: Option<u16>,
}

impl Z80Operand {
    pub const fn named(name: &str) -> Z80Operand {
        Z80Operand { pattern: pack_word(name), value: 0, may_be_immediate: false, anchor: None }
    }
}

/// Expands to a pattern that matches any of the packed words.
macro_rules! is_any_word {
    ($packed:expr, $($word:literal)|+) => {{
        let packed: u64 = $packed;
        $(packed == const { $crate::asm::z80::cursor::pack_word($word) })||+
    }};
}
pub(super) use is_any_word;

/// Each register pair, its high half and its low half.
pub(super) const PAIR_HALVES: [[&str; 3]; 5] =
    [["bc", "b", "c"], ["de", "d", "e"], ["hl", "h", "l"], ["ix", "ixh", "ixl"], ["iy", "iyh", "iyl"]];

const HALF_ALIASES: [[&str; 3]; 4] =
    [["ixh", "xh", "hx"], ["ixl", "xl", "lx"], ["iyh", "yh", "hy"], ["iyl", "yl", "ly"]];

impl Z80Assembler<'_> {
    /// `previous` is the pattern of the preceding operand, or 0.
    pub(super) fn parse_operand(
        &mut self,
        cursor: &mut Cursor,
        mnemonic: u64,
        previous: Pattern,
    ) -> StatementResult<Z80Operand> {
        let first = cursor.peek();
        if first.is_ascii_alphabetic()
            && let Some(pattern) = self.parse_register(cursor, mnemonic, previous)
        {
            return Ok(Z80Operand { pattern, ..Z80Operand::default() });
        }
        let is_parenthesis = first == b'(' && !self.pass.options.requires_square_brackets;
        if is_parenthesis || first == b'[' {
            let mut inner = *cursor;
            inner.advance(1);
            let closing = if is_parenthesis { b')' } else { b']' };
            if let Some(operand) = self.parse_register_indirect(&mut inner, mnemonic, closing)? {
                *cursor = inner;
                return Ok(operand);
            }
            if !is_parenthesis || is_wholly_parenthesized(cursor) {
                let operand = self.parse_value(&mut inner, MEMORY)?;
                self.expect(&mut inner, closing)?;
                *cursor = inner;
                return Ok(Z80Operand { may_be_immediate: is_parenthesis, ..operand });
            }
        }
        if is_any_word!(mnemonic, "jr" | "jp" | "djnz" | "call")
            && let Some(value) = self.read_temporary_label(cursor, true)
        {
            let anchor = self.pass.assembly.pinned_addresses.pop_if(|&mut address| address == value as u16);
            return Ok(Z80Operand { pattern: IMMEDIATE, value, may_be_immediate: false, anchor });
        }
        self.parse_value(cursor, IMMEDIATE)
    }

    fn parse_value(&mut self, cursor: &mut Cursor, pattern: Pattern) -> StatementResult<Z80Operand> {
        let (mut start, pin_count) = (*cursor, self.pass.assembly.pinned_addresses.len());
        let value = self.evaluate(cursor)?;
        let mut anchor = None;
        if self.pass.assembly.pinned_addresses.len() == pin_count + 1
            && (is_name_start(start.peek()) || start.peek() == b'$')
        {
            let base = start.take_word();
            let is_number = base.len() > 1 && base.starts_with('$');
            if (start.consume(b'+') || start.consume(b'-')) && start.peek().is_ascii_digit() {
                start.take_word();
            }
            if start.offset == cursor.offset && !is_number {
                anchor = self.pass.assembly.pinned_addresses.pop();
            }
        }
        Ok(Z80Operand { pattern, value, may_be_immediate: false, anchor })
    }

    /// Consumes a register or a condition that is a whole operand. Elsewhere, such a name can be a label.
    fn parse_register(&mut self, cursor: &mut Cursor, mnemonic: u64, previous: Pattern) -> Option<Pattern> {
        let mut after = *cursor;
        let text = after.take_word();
        let mut word = pack_word(text);
        if is_any_word!(word, "af") && after.consume(b'\'') {
            word = pack_word("af'");
        } else if is_any_word!(word, "high" | "low") {
            let pair = after.take_word();
            let halves = PAIR_HALVES.iter().find(|halves| pair.eq_ignore_ascii_case(halves[0]))?;
            word = pack_word(halves[if is_any_word!(word, "high") { 1 } else { 2 }]);
        }
        if !after.is_at_operand_end() {
            return None;
        }
        let is_loaded_with_a = || {
            let mut next = after;
            is_any_word!(mnemonic, "ld")
                && (is_any_word!(previous, "a") || next.consume(b',') && next.consume_word("a"))
        };
        let takes_condition =
            || is_any_word!(mnemonic, "ret") || is_any_word!(mnemonic, "jr" | "jp" | "call") && !after.is_at_end();
        if is_any_word!(word, "s" | "ns") && takes_condition() {
            word = pack_word(if is_any_word!(word, "s") { "m" } else { "p" });
        }
        let is_register = is_any_word!(word, "a" | "b" | "c" | "d" | "e" | "h" | "l" | "bc" | "de" | "hl" | "sp")
            || is_any_word!(word, "af" | "af'" | "ix" | "iy" | "ixh" | "ixl" | "iyh" | "iyl")
            || is_any_word!(word, "nz" | "z" | "nc" | "po" | "pe" | "p" | "m") && takes_condition()
            || is_any_word!(word, "i" | "r") && is_loaded_with_a()
            || is_any_word!(word, "f") && is_any_word!(mnemonic, "in");
        if is_any_word!(word, "m") && !is_register && self.pass.options.has_register_m {
            word = pack_word("(hl)");
        } else if !is_register {
            let is_alias = |names: &&[&str; 3]| text.len() == 2 && names.iter().any(|name| pack_word(name) == word);
            let names = HALF_ALIASES.iter().find(is_alias)?;
            if self.is_pasmo() && (self.pass_number == 1 || self.is_symbol_defined(text, true)) {
                return None;
            }
            self.evidence.has_extended_syntax = true;
            word = pack_word(names[0]);
        }
        *cursor = after;
        Some(word)
    }

    /// `cursor` is after the opening bracket, and is unchanged if no register follows.
    fn parse_register_indirect(
        &mut self,
        cursor: &mut Cursor,
        mnemonic: u64,
        closing: u8,
    ) -> StatementResult<Option<Z80Operand>> {
        let mut after = *cursor;
        let word = pack_word(after.take_word());
        let is_index = is_any_word!(word, "ix" | "iy");
        let is_port = is_any_word!(word, "c") && is_any_word!(mnemonic, "in" | "out" | "jp");
        let mut operand = Z80Operand::default();
        if is_index && !(is_any_word!(mnemonic, "jp" | "ex") && after.peek() == closing) {
            operand.pattern = if is_any_word!(word, "ix") { INDEXED_IX } else { INDEXED_IY };
            if matches!(after.peek(), b'+' | b'-') {
                operand.value = self.evaluate_displacement(&mut after)?;
            }
        } else if is_index || is_port || is_any_word!(word, "hl" | "de" | "bc" | "sp") {
            operand.pattern = (u64::from(b'(') << if is_port { 8 } else { 16 } | word) << 8 | u64::from(b')');
        } else {
            return Ok(None);
        }
        self.expect(&mut after, closing)?;
        *cursor = after;
        Ok(Some(operand))
    }

    /// In pasmo the sign applies to the whole expression, and a positive displacement can be up to 255.
    fn evaluate_displacement(&mut self, cursor: &mut Cursor) -> StatementResult<i32> {
        let is_positive = cursor.consume(b'+');
        let value = self.evaluate(cursor)?;
        Ok(if self.is_pasmo() && is_positive && value <= 0xFF { (value as i8).into() } else { self.to_signed(value) })
    }
}

/// Whether the parenthesis at `cursor` closes at the end of the operand, unlike that of `(1+2)*3`.
fn is_wholly_parenthesized(cursor: &Cursor) -> bool {
    let (mut scan, mut depth) = (*cursor, 0);
    while !scan.is_at_end() {
        let bytes = scan.text.as_bytes();
        match scan.peek() {
            b'(' => depth += 1,
            b')' if depth == 1 => {
                scan.advance(1);
                return scan.is_at_operand_end();
            }
            b')' => depth -= 1,
            _ if super::statements::is_string_start(bytes, scan.offset) => {
                scan.offset = super::statements::find_string_end(bytes, scan.offset) - 1;
            }
            _ => {}
        }
        scan.offset += 1;
    }
    true
}
