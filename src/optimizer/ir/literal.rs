//! The shortest spellings of literals.

use super::{Term, TermBuilder, TermKind};
use crate::basic::Operator;

/// Both ROMs convert the digits of a smaller integer exactly.
const MAX_INTEGER_LITERAL: f64 = 1e9;

impl TermBuilder {
    /// Creates the shortest literal for `value`, which must be an integer of a magnitude below 1e9.
    pub fn create_integer(&self, value: f64) -> Term {
        if value < 0.0 {
            return self.create_unary(Operator::Negate, self.create_integer(-value));
        }
        let create = || {
            let digits = (value as u64).to_string();
            let head = digits.trim_end_matches('0');
            let text = match digits.len() - head.len() {
                zero_count @ 3.. => format!("{head}e{zero_count}"),
                _ => digits.clone(),
            };
            self.wrap_literal(&self.cost_model.tokenize_expression(&text), value)
        };
        self.integers.borrow_mut().entry(value as u64).or_insert_with(create).clone()
    }

    /// Creates the shortest literal that the ROM evaluates exactly like the stored `bytes`, which mean `value`.
    pub fn shorten_literal(&self, bytes: &[u8], value: f64) -> Term {
        let hidden_size = self.cost_model.dialect().program_format().hidden_value_size;
        let (digits, hidden) = bytes.split_at(bytes.len().saturating_sub(hidden_size));
        let mut digits: Vec<u8> = digits.iter().copied().filter(|&byte| byte != b' ').collect();
        let is_plain = digits.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.');
        if value.fract() == 0.0 && (0.0..MAX_INTEGER_LITERAL).contains(&value) {
            let integer = self.create_integer(value);
            // A hidden value can differ from its digits.
            if matches!(&integer.kind, TermKind::Number(new) if new.len() <= bytes.len()) {
                return integer;
            }
        }
        let mut spellings = Vec::new();
        if is_plain {
            if digits.starts_with(b"0.") {
                digits.remove(0);
            }
            // The ROMs divide the digits of a fraction by 10 once for each decimal place.
            if let Some(fraction) = digits.strip_prefix(b".") {
                let text = String::from_utf8_lossy(fraction);
                spellings.push(format!("{}e-{}", text.trim_start_matches('0'), text.len()));
            }
        }
        if hidden_size > 0 {
            spellings
                .extend([(value as f32).to_string().trim_start_matches('0').to_owned(), format!("{:e}", value as f32)]);
        }
        let spellings = spellings.iter().filter(|text| text.len() < digits.len() && !text.starts_with('e'));
        let forms = spellings.map(|text| self.cost_model.tokenize_expression(text));
        let shortest = forms.filter(|form| form.ends_with(hidden)).min_by_key(Vec::len);
        self.wrap_literal(&shortest.unwrap_or_else(|| [&digits, hidden].concat()), value)
    }

    pub fn wrap_literal(&self, bytes: &[u8], value: f64) -> Term {
        let term = self.create_leaf(TermKind::Number(bytes.into()), self.semantics.evaluate_literal(value), false);
        if value.abs() > 1e38 { term.refine(|node| node.can_fail = true) } else { term }
    }

    /// Whether the ROM's editor can enter `code` as one character of a string.
    pub fn is_typeable(&self, code: u8) -> bool {
        let dialect = self.cost_model.dialect();
        dialect.has_literal_form(code) || code >= 160 && dialect.find_untypeable(&[code]).is_empty()
    }

    /// Returns a form of the literal `term` that has no hidden value. NOT may be used only if `allows_not`.
    pub(super) fn compact_literal(&self, term: &Term, bytes: &[u8], allows_not: bool) -> Option<Term> {
        let dialect = self.cost_model.dialect();
        let value = term.range.as_constant()?;
        let digits = &bytes[..bytes.len() - dialect.program_format().hidden_value_size];
        let create_pi = || self.create_call("PI", Vec::new());
        let (function, argument) = match value {
            0.0 if allows_not => return Some(self.create_unary(Operator::Not, create_pi())),
            1.0 => ("SGN", create_pi()),
            3.0 => ("INT", create_pi()),
            _ if f64::from(value as u8) == value && self.is_typeable(value as u8) => {
                ("CODE", self.create_string(&[value as u8]))
            }
            _ if dialect.evaluate_digits(digits) == Some(value) => ("VAL", self.create_string(digits)),
            _ => return None,
        };
        Some(self.create_call(function, vec![argument]))
    }
}
