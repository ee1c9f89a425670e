//! Integer expressions over registers, labels and memory, for debugging machine code.

use super::check_length;
use crate::debug::{AddressNames, DebugError};
use crate::machine::{Machine, MemoryAddress, MemoryBank};

/// Returns `None` on overflow or division by zero.
type BinaryOperation = fn(i64, i64) -> Option<i64>;
type UnaryOperation = fn(i64) -> Option<i64>;

/// One row for each precedence level, lowest first. Within a row, an operator comes before any that is a prefix of it.
const BINARY_OPERATORS: [&[(&str, BinaryOperation)]; 9] = [
    &[("||", |a, b| Some((a != 0 || b != 0).into())), ("or", |a, b| Some((a != 0 || b != 0).into()))],
    &[("&&", |a, b| Some((a != 0 && b != 0).into())), ("and", |a, b| Some((a != 0 && b != 0).into()))],
    &[
        ("==", |a, b| Some((a == b).into())),
        ("=", |a, b| Some((a == b).into())),
        ("!=", |a, b| Some((a != b).into())),
        ("<>", |a, b| Some((a != b).into())),
        ("<=", |a, b| Some((a <= b).into())),
        (">=", |a, b| Some((a >= b).into())),
        ("<", |a, b| Some((a < b).into())),
        (">", |a, b| Some((a > b).into())),
    ],
    &[("|", |a, b| Some(a | b))],
    &[("^", |a, b| Some(a ^ b))],
    &[("&", |a, b| Some(a & b))],
    &[("<<", |a, b| a.checked_shl(b.try_into().ok()?)), (">>", |a, b| a.checked_shr(b.try_into().ok()?))],
    &[("+", i64::checked_add), ("-", i64::checked_sub)],
    &[("*", i64::checked_mul), ("/", i64::checked_div), ("%", i64::checked_rem)],
];

/// `<` and `>` take the low and the high byte.
const UNARY_OPERATORS: [(&str, UnaryOperation); 5] = [
    ("-", i64::checked_neg),
    ("!", |a| Some((a == 0).into())),
    ("not", |a| Some((a == 0).into())),
    ("<", |a| Some(a & 0xFF)),
    (">", |a| Some(a >> 8 & 0xFF)),
];

#[derive(Clone, Debug)]
pub enum Term {
    Number(i64),
    Register(String),
    /// The number of the bank that is paged in.
    PagedBank,
    /// The byte at an address, in a bank or as the CPU sees it.
    Byte(Option<&'static MemoryBank>, Box<Term>),
    /// The little-endian word at an address.
    Word(Option<&'static MemoryBank>, Box<Term>),
    Unary(UnaryOperation, Box<Term>),
    Binary(BinaryOperation, Box<[Term; 2]>),
}

impl Term {
    pub fn is_constant(&self) -> bool {
        match self {
            Term::Number(_) => true,
            Term::Unary(_, operand) => operand.is_constant(),
            Term::Binary(_, operands) => operands.iter().all(Term::is_constant),
            Term::Register(_) | Term::PagedBank | Term::Byte(..) | Term::Word(..) => false,
        }
    }

    pub fn evaluate(&self, machine: &dyn Machine) -> Result<i64, DebugError> {
        let result = match self {
            Term::Number(number) => Some(*number),
            Term::Register(name) => Some(machine.read_register(name).unwrap_or_default().into()),
            Term::PagedBank => {
                let banks = machine.model().spec().memory_map.banks;
                banks.iter().find(|bank| bank.is_paged_in(machine)).map(|bank| bank.number.into())
            }
            Term::Byte(bank, address) => Some(address.evaluate_address(*bank, machine)?.peek(machine).into()),
            Term::Word(bank, address) => Some(address.evaluate_address(*bank, machine)?.peek_word(machine).into()),
            Term::Unary(operation, operand) => operation(operand.evaluate(machine)?),
            Term::Binary(operation, operands) => {
                operation(operands[0].evaluate(machine)?, operands[1].evaluate(machine)?)
            }
        };
        result.ok_or_else(|| DebugError::runtime("overflow, or division by zero"))
    }

    fn evaluate_address(
        &self,
        bank: Option<&'static MemoryBank>,
        machine: &dyn Machine,
    ) -> Result<MemoryAddress, DebugError> {
        let value = self.evaluate(machine)?;
        let address = u16::try_from(value)
            .map_err(|_| DebugError::Runtime(format!("the address {value} is not from 0 to 65535")))?;
        bank.map_or(Ok(address.into()), |bank| resolve_bank_address(bank, address).map_err(DebugError::runtime))
    }
}

pub fn find_bank(machine: &dyn Machine, number: u64) -> Result<&'static MemoryBank, DebugError> {
    let (model_name, banks) = (machine.model().display_name(), machine.model().spec().memory_map.banks);
    banks.iter().find(|bank| u64::from(bank.number) == number).ok_or_else(|| {
        DebugError::Invalid(match banks {
            [first, .., last] => format!("there is no bank {number}; banks are {} to {}", first.number, last.number),
            _ => format!("there is no bank {number}: the {model_name} has no banks of RAM"),
        })
    })
}

pub fn resolve_bank_address(bank: &'static MemoryBank, address: u16) -> Result<MemoryAddress, DebugError> {
    bank.resolve_address(address).ok_or_else(|| {
        let (number, first, last) = (bank.number, bank.window.start(), bank.window.end());
        DebugError::Invalid(format!("${address:04X} is not in bank {number}; write ${first:04X} to ${last:04X}"))
    })
}

/// Parses and evaluates `text`. Every failure is a [`DebugError::Invalid`].
pub fn evaluate_machine_expression(text: &str, names: AddressNames) -> Result<i64, DebugError> {
    parse(check_length(text)?, names)?.evaluate(names.machine).map_err(DebugError::invalid)
}

/// The system's names are not used, because they would hide BASIC variables such as `seed`.
pub fn parse(text: &str, names: AddressNames) -> Result<Term, DebugError> {
    let mut parser = TermParser { rest: text, names };
    let term = parser.parse_binary(0)?;
    match parser.rest.trim() {
        "" => Ok(term),
        rest => Err(DebugError::Invalid(format!("unexpected `{rest}` after the expression"))),
    }
}

struct TermParser<'a> {
    rest: &'a str,
    names: AddressNames<'a>,
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "_.'".contains(character)
}

impl TermParser<'_> {
    /// Consumes `token` if it comes next and is not the start of a longer name or operator.
    fn accept(&mut self, token: &str) -> bool {
        let Some((candidate, rest)) = self.rest.trim_start().split_at_checked(token.len()) else { return false };
        let is_prefix = if token.starts_with(is_name_character) {
            rest.starts_with(is_name_character)
        } else {
            matches!(token, "|" | "&") && rest.starts_with(token)
        };
        let is_match = candidate.eq_ignore_ascii_case(token) && !is_prefix;
        if is_match {
            self.rest = rest;
        }
        is_match
    }

    fn parse_binary(&mut self, precedence: usize) -> Result<Term, DebugError> {
        let Some(operators) = BINARY_OPERATORS.get(precedence) else { return self.parse_operand() };
        let mut left = self.parse_binary(precedence + 1)?;
        while let Some(&(_, operation)) = operators.iter().find(|(token, _)| self.accept(token)) {
            left = Term::Binary(operation, Box::new([left, self.parse_binary(precedence + 1)?]));
        }
        Ok(left)
    }

    fn parse_until(&mut self, closing_bracket: &str) -> Result<Term, DebugError> {
        let term = self.parse_binary(0)?;
        if self.accept(closing_bracket) {
            Ok(term)
        } else {
            Err(DebugError::Invalid(format!("`{closing_bracket}` is missing")))
        }
    }

    /// Consumes the `BANK:` that may precede an address.
    fn parse_bank(&mut self) -> Result<Option<&'static MemoryBank>, DebugError> {
        let Some((Ok(number), rest)) = self.rest.split_once(':').map(|(number, rest)| (number.trim().parse(), rest))
        else {
            return Ok(None);
        };
        self.rest = rest;
        find_bank(self.names.machine, number).map(Some)
    }

    fn parse_operand(&mut self) -> Result<Term, DebugError> {
        if let Some(&(_, operation)) = UNARY_OPERATORS.iter().find(|(token, _)| self.accept(token)) {
            Ok(Term::Unary(operation, Box::new(self.parse_operand()?)))
        } else if self.accept("(") {
            self.parse_until(")")
        } else if self.accept("[") {
            Ok(Term::Byte(self.parse_bank()?, Box::new(self.parse_until("]")?)))
        } else if self.accept("peek") {
            Ok(Term::Byte(self.parse_bank()?, Box::new(self.parse_operand()?)))
        } else if self.accept("word") {
            Ok(Term::Word(self.parse_bank()?, Box::new(self.parse_operand()?)))
        } else {
            self.parse_number_or_name()
        }
    }

    fn parse_number_or_name(&mut self) -> Result<Term, DebugError> {
        self.accept("#");
        let radix = [("$", 16), ("%", 2)].into_iter().find(|(prefix, _)| self.accept(prefix)).map(|(_, radix)| radix);
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(text.find(|character| !is_name_character(character)).unwrap_or(text.len()));
        self.rest = rest;
        let (digits, radix) = word.strip_prefix("0x").map_or((word, radix), |digits| (digits, Some(16)));
        let (register_name, AddressNames { labels, program, machine }) = (word.to_lowercase(), self.names);
        if let Ok(number) = i64::from_str_radix(digits, radix.unwrap_or(10)) {
            Ok(Term::Number(number))
        } else if text.is_empty() {
            Err(DebugError::invalid("a value is missing"))
        } else if radix.is_some() || word.is_empty() {
            Err(DebugError::Invalid(format!("`{text}` is not a number")))
        } else if machine.read_register(&register_name).is_some() {
            Ok(Term::Register(register_name))
        } else if let Some(address) = labels.find_address(word).or(program.debug_info().find_symbol_address(word)) {
            Ok(Term::Number(address.into()))
        } else if register_name == "bank" && !machine.model().spec().memory_map.banks.is_empty() {
            Ok(Term::PagedBank)
        } else {
            Err(DebugError::Invalid(format!("`{word}` is neither a register nor a label")))
        }
    }
}
