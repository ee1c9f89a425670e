//! Evaluates expressions. pasmo's values are unsigned and have 16 bits; sjasmplus's are signed and have 32.

use std::mem;

use super::cursor::{Cursor, is_name_start, pack_word};
use super::symbols::SymbolProperty;
use super::{StatementResult, Z80Assembler};
use crate::asm::syntax::{BinaryOperator, UnaryOperator};

#[derive(Clone, Copy, PartialEq, Eq)]
enum InfixOperator {
    Shared(BinaryOperator),
    Modulo,
    UnsignedShiftRight,
    Minimum,
    Maximum,
}

/// In pasmo, these prefix operators bind less tightly than arithmetic and comparisons: `-1+2` is -3.
const PASMO_SIGN_PRECEDENCE: u8 = 6;
/// In pasmo, `high` and `low` apply to all that follows them.
const PASMO_BYTE_PRECEDENCE: u8 = 0;
const MAX_PRECEDENCE: u8 = 12;

/// The spellings, the operator, and its precedence in pasmo and in sjasmplus. A longer symbol precedes its prefixes.
#[rustfmt::skip]
const INFIX_OPERATORS: [(&str, &str, InfixOperator, u8, u8); 23] = {
    use BinaryOperator::*;
    use InfixOperator::*;
    [
        ("+", "", Shared(Add), 9, 10), ("-", "", Shared(Subtract), 9, 10),
        ("*", "", Shared(Multiply), 11, 11), ("/", "", Shared(Divide), 11, 11), ("%", "mod", Modulo, 11, 11),
        (">>>", "", UnsignedShiftRight, 11, 9),
        ("<<", "shl", Shared(ShiftLeft), 11, 9), (">>", "shr", Shared(ShiftRight), 11, 9),
        ("<?", "", Minimum, 8, 8), (">?", "", Maximum, 8, 8),
        ("<=", "le", Shared(LessOrEqual), 7, 7), (">=", "ge", Shared(GreaterOrEqual), 7, 7),
        ("<>", "", Shared(NotEqual), 7, 6), ("<", "lt", Shared(Less), 7, 7), (">", "gt", Shared(Greater), 7, 7),
        ("==", "", Shared(Equal), 7, 6), ("=", "eq", Shared(Equal), 7, 6), ("!=", "ne", Shared(NotEqual), 7, 6),
        ("&&", "", Shared(And), 2, 2), ("||", "", Shared(Or), 1, 1),
        ("&", "and", Shared(BitAnd), 5, 5), ("^", "xor", Shared(BitXor), 3, 4), ("|", "or", Shared(BitOr), 3, 3),
    ]
};

const EXTENDED_OPERATORS: [&str; 6] = [">>>", "<?", ">?", "<>", "==", "^"];

impl Z80Assembler<'_> {
    pub(super) fn evaluate(&mut self, cursor: &mut Cursor) -> StatementResult<i32> {
        let condition = self.evaluate_above(cursor, 0)?;
        if !cursor.consume(b'?') {
            return Ok(condition);
        }
        self.evidence.has_pasmo_syntax = true;
        let if_true = self.evaluate_unless(condition == 0, |assembler| assembler.evaluate(cursor))?;
        self.expect(cursor, b':')?;
        let if_false = self.evaluate_unless(condition != 0, |assembler| assembler.evaluate(cursor))?;
        Ok(if condition != 0 { if_true } else { if_false })
    }

    /// Evaluates an integer from 0 to `max`. `description` names the value in the error message.
    pub(super) fn evaluate_bounded(
        &mut self,
        cursor: &mut Cursor,
        max: u32,
        description: &str,
    ) -> StatementResult<u32> {
        let value = self.evaluate(cursor)?;
        let in_range = u32::try_from(value).ok().filter(|&value| value <= max);
        in_range.ok_or_else(|| self.report_value(format!("{description} must be from 0 to {max}, but is {value}")))
    }

    /// Evaluates the operand after a comma, if there is a comma.
    pub(super) fn evaluate_optional(&mut self, cursor: &mut Cursor) -> StatementResult<Option<i32>> {
        if cursor.consume(b',') && !cursor.is_at_operand_end() { self.evaluate(cursor).map(Some) } else { Ok(None) }
    }

    /// Returns `value` with its sign, which pasmo's arithmetic does not keep.
    pub(super) fn to_signed(&self, value: i32) -> i32 {
        if self.is_pasmo() { (value as i16).into() } else { value }
    }

    pub(super) fn wrap_value(&self, value: i64) -> i32 {
        if self.is_pasmo() { (value as u16).into() } else { value as i32 }
    }

    /// If `is_ignored`, `operand` is only parsed: undefined names and divisions by zero in it are not errors.
    fn evaluate_unless(
        &mut self,
        is_ignored: bool,
        operand: impl FnOnce(&mut Self) -> StatementResult<i32>,
    ) -> StatementResult<i32> {
        let is_short_circuited = self.pass.is_short_circuited | is_ignored;
        let outer = mem::replace(&mut self.pass.is_short_circuited, is_short_circuited);
        let result = self.run_nested(operand);
        self.pass.is_short_circuited = outer;
        result
    }

    /// Evaluates an operand and the operators after it whose precedence is at least `min_precedence`.
    fn evaluate_above(&mut self, cursor: &mut Cursor, min_precedence: u8) -> StatementResult<i32> {
        let mut left = self.evaluate_prefixed(cursor, min_precedence)?;
        while !matches!(cursor.peek(), 0 | b',' | b')') {
            let (rest, word) = (cursor.rest(), cursor.peek_word());
            let found = INFIX_OPERATORS.iter().find_map(|row @ &(symbol, name, ..)| {
                let is_named = !name.is_empty() && word.eq_ignore_ascii_case(name);
                (is_named || rest.starts_with(symbol)).then_some((if is_named { name } else { symbol }, row))
            });
            let Some((spelling, &(_, _, operator, pasmo_precedence, sjasmplus_precedence))) = found else { break };
            let precedence = if self.is_pasmo() { pasmo_precedence } else { sjasmplus_precedence };
            if precedence < min_precedence {
                break;
            }
            cursor.advance(spelling.len());
            if !matches!(spelling, "+" | "-" | "*") {
                self.evidence.has_extended_syntax |= EXTENDED_OPERATORS.contains(&spelling);
                self.evidence.has_sensitive_expression = true;
            }
            let is_decided = match operator {
                InfixOperator::Shared(BinaryOperator::And) => left == 0,
                InfixOperator::Shared(BinaryOperator::Or) => left != 0,
                _ => false,
            };
            let right =
                self.evaluate_unless(is_decided, |assembler| assembler.evaluate_above(cursor, precedence + 1))?;
            left = self.apply_infix(operator, left, right);
        }
        Ok(left)
    }

    fn apply_infix(&mut self, operator: InfixOperator, left: i32, right: i32) -> i32 {
        let (a, b) = (i64::from(left), i64::from(right));
        let result = match operator {
            InfixOperator::Shared(operator @ (BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight)) => {
                operator.apply_to_integers(a, b & 31)
            }
            InfixOperator::Shared(operator) => operator.apply_to_integers(a, b),
            InfixOperator::Modulo => a.checked_rem(b),
            InfixOperator::UnsignedShiftRight => Some((left as u32).wrapping_shr(right as u32).into()),
            InfixOperator::Minimum => Some(a.min(b)),
            InfixOperator::Maximum => Some(a.max(b)),
        };
        if result.is_none() && !self.pass.is_short_circuited {
            self.report_value("division by zero");
        }
        self.wrap_value(result.unwrap_or(0))
    }

    fn evaluate_prefixed(&mut self, cursor: &mut Cursor, min_precedence: u8) -> StatementResult<i32> {
        const HIGH: u64 = pack_word("high");
        const LOW: u64 = pack_word("low");
        const NOT: u64 = pack_word("not");
        self.remaining_steps -= 1;
        let (operator, length) = match cursor.peek() {
            b'-' => (Some(UnaryOperator::Negate), 1),
            b'+' => (None, 1),
            b'~' => (Some(UnaryOperator::Complement), 1),
            b'!' => (Some(UnaryOperator::Not), 1),
            first if is_name_start(first) => match pack_word(cursor.peek_word()) {
                HIGH if has_operand(*cursor) => (Some(UnaryOperator::HighByte), 4),
                LOW if has_operand(*cursor) => (Some(UnaryOperator::LowByte), 3),
                NOT if self.is_pasmo() => (Some(UnaryOperator::Complement), 3),
                NOT => (Some(UnaryOperator::Not), 3),
                _ => return self.evaluate_name(cursor),
            },
            _ => return self.evaluate_primary(cursor).map(|value| self.wrap_value(value.into())),
        };
        cursor.advance(length);
        let selects_byte = matches!(operator, Some(UnaryOperator::HighByte | UnaryOperator::LowByte));
        let pasmo_precedence = if selects_byte { PASMO_BYTE_PRECEDENCE } else { PASMO_SIGN_PRECEDENCE };
        let is_valid_in_pasmo = min_precedence <= pasmo_precedence;
        self.evidence.has_extended_syntax |= !is_valid_in_pasmo;
        self.evidence.has_sensitive_expression = true;
        let precedence = if self.is_pasmo() && is_valid_in_pasmo { pasmo_precedence } else { MAX_PRECEDENCE };
        let operand = i64::from(self.run_nested(|assembler| assembler.evaluate_above(cursor, precedence))?);
        Ok(self.wrap_value(match operator {
            None => operand,
            Some(UnaryOperator::Negate) => -operand,
            Some(UnaryOperator::Complement) => !operand,
            Some(UnaryOperator::Not) => -i64::from(operand == 0),
            Some(UnaryOperator::LowByte) => operand & 0xFF,
            Some(UnaryOperator::HighByte) => operand >> 8 & 0xFF,
        }))
    }

    /// Evaluates a symbol, or an operator that is written as a word.
    fn evaluate_name(&mut self, cursor: &mut Cursor) -> StatementResult<i32> {
        const NUL: u64 = pack_word("nul");
        const DEFINED: u64 = pack_word("defined");
        const EXIST: u64 = pack_word("exist");
        const SIZEOF: u64 = pack_word("sizeof");
        const PAIR: u64 = pack_word("pair");
        const ABS: u64 = pack_word("abs");
        const U16: u64 = pack_word("u16");
        const NOREL: u64 = pack_word("norel");
        let is_operator = has_operand(*cursor);
        let name = cursor.take_name();
        let value = match pack_word(name.text) {
            NUL if self.is_pasmo() => {
                self.evidence.has_pasmo_syntax = true;
                -i32::from(cursor.take_rest().is_empty())
            }
            word @ (DEFINED | EXIST | SIZEOF) if is_operator => {
                self.evidence.has_extended_syntax |= word != DEFINED;
                let has_parentheses = cursor.consume(b'(');
                let operand = self.expect_name(cursor)?;
                if has_parentheses {
                    self.expect(cursor, b')')?;
                }
                match word {
                    SIZEOF => self.read_symbol(operand, SymbolProperty::Size),
                    _ => -i32::from(self.is_symbol_defined(operand.text, word == EXIST)),
                }
            }
            PAIR if cursor.consume(b'(') => {
                let high = self.run_nested(|assembler| assembler.evaluate(cursor))?;
                self.expect(cursor, b',')?;
                let low = self.run_nested(|assembler| assembler.evaluate(cursor))?;
                self.expect(cursor, b')')?;
                i32::from(self.truncate_to_byte(high)) << 8 | i32::from(self.truncate_to_byte(low))
            }
            word @ (ABS | U16 | NOREL) if is_operator => {
                self.evidence.has_extended_syntax = true;
                let operand = self.run_nested(|assembler| assembler.evaluate_above(cursor, MAX_PRECEDENCE))?;
                match word {
                    ABS => operand.wrapping_abs(),
                    U16 => operand & 0xFFFF,
                    _ => operand,
                }
            }
            _ => self.read_symbol(name, SymbolProperty::Value),
        };
        Ok(self.wrap_value(value.into()))
    }

    fn evaluate_primary(&mut self, cursor: &mut Cursor) -> StatementResult<i32> {
        match (cursor.peek(), cursor.peek_at(1)) {
            (b'(', _) => {
                cursor.advance(1);
                let value = self.run_nested(|assembler| assembler.evaluate(cursor))?;
                self.expect(cursor, b')').map(|()| value)
            }
            (b'0'..=b'9', _) => match self.read_temporary_label(cursor, false) {
                Some(address) => Ok(address),
                None => self.read_number(cursor),
            },
            (b'$' | b'#' | b'%' | b'&', next) if next.is_ascii_alphanumeric() => self.read_number(cursor),
            (b'$', _) => self.evaluate_location(cursor),
            (b'"' | b'\'', _) => {
                let mut bytes = Vec::new();
                self.read_string(cursor, &mut bytes)?;
                if !(1..=4).contains(&bytes.len()) {
                    let message = format!("a string in an expression has 1 to 4 characters, not {}", bytes.len());
                    return Err(self.report("value", message));
                }
                self.evidence.has_extended_syntax |= bytes.len() > 1;
                Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte)))
            }
            (b'{', _) => {
                cursor.advance(1);
                let is_byte = has_operand(*cursor) && cursor.consume_word("b");
                let address = self.run_nested(|assembler| assembler.evaluate_bounded(cursor, 0xFFFF, "the address"))?;
                self.expect(cursor, b'}')?;
                let bytes = self.read_memory(address, if is_byte { 1 } else { 2 })?;
                Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | i32::from(byte)))
            }
            _ => Err(self.report_expected(cursor, "a value")),
        }
    }

    /// Evaluates `$`, the page `$$`, or their counterparts `$$$` and `$$$$` that ignore `disp`. A label may follow.
    fn evaluate_location(&mut self, cursor: &mut Cursor) -> StatementResult<i32> {
        let length = cursor.rest().bytes().take(4).take_while(|&byte| byte == b'$').count();
        let has_label = length > 1 && is_name_start(cursor.peek_at(length));
        self.evidence.has_extended_syntax |= length > 1;
        cursor.advance(length);
        let property = if length == 3 { SymbolProperty::LoadAddress } else { SymbolProperty::Page };
        Ok(match length {
            _ if has_label => self.read_symbol(cursor.take_name(), property),
            1 => {
                self.pass.assembly.pinned_addresses.push(self.pass.statement_address as u16);
                self.pass.statement_address
            }
            3 => self.pass.memory.address as i32,
            _ => self.find_current_page().into(),
        })
    }
}

/// Whether the word at `cursor` is followed by the start of an operand, so that it is an operator and not a label.
fn has_operand(mut cursor: Cursor) -> bool {
    cursor.take_word();
    let is_signed_operand = matches!(cursor.peek(), b'-' | b'+') && cursor.text[..cursor.offset].ends_with([' ', '\t']);
    is_signed_operand && cursor.peek_at(1) != b' '
        || cursor.peek().is_ascii_alphanumeric()
        || b"_.@($#%&'\"~{".contains(&cursor.peek())
}
