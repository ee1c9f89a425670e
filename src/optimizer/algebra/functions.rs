//! Built-in functions and strings.

use super::Simplifier;
use crate::basic::Operator;
use crate::optimizer::ir::{Term, TermKind};

/// The longest string that is created by joining literals, so that it still fits a short line.
pub const MAX_JOINED_LENGTH: usize = 48;

impl Simplifier<'_> {
    pub(super) fn add_function_forms(&self, term: &Term, forms: &mut Vec<Term>) {
        let builder = self.builder;
        match (&term.kind, &term.operands[..]) {
            (TermKind::Binary(Operator::Add), [left, right]) => {
                if let Some((left, right)) = left.as_string().zip(right.as_string()) {
                    forms.extend(
                        (left.len() + right.len() <= MAX_JOINED_LENGTH)
                            .then(|| builder.create_string(&[left, right].concat())),
                    );
                }
            }
            (TermKind::Call("INT"), [argument]) if argument.range.is_integer() && builder.is_exact(argument) => {
                // INT of the defective value is -1.
                if builder.semantics.defective_value.is_none_or(|value| !argument.range.contains(value)) {
                    forms.push(argument.clone());
                }
            }
            (TermKind::Call("ABS"), [argument]) if argument.range.min() >= 0.0 => forms.push(argument.clone()),
            (TermKind::Call("SGN"), [argument]) if argument.is_integer_within(1.0) => forms.push(argument.clone()),
            (TermKind::Call("CHR$"), [code]) => {
                let code = code.as_number().filter(|&code| {
                    f64::from(code as u8) == code && builder.cost_model.dialect().has_literal_form(code as u8)
                });
                forms.extend(code.map(|code| builder.create_string(&[code as u8])));
            }
            (TermKind::Call(name @ ("CODE" | "ASC")), [text]) => {
                forms.extend(text.as_string().and_then(<[u8]>::first).map(|&code| builder.create_integer(code.into())));
                // Only the first character matters.
                if let Some([string, start, length]) = text.match_call("MID$")
                    && length.as_number() == Some(1.0)
                {
                    forms.push(
                        builder
                            .create_call(name, vec![builder.create_call("MID$", vec![string.clone(), start.clone()])]),
                    );
                }
            }
            (TermKind::Call("LEN"), [text]) => {
                forms.extend(text.as_string().map(|text| builder.create_integer(text.len() as f64)))
            }
            (TermKind::Call("VAL"), [text]) => {
                let digits =
                    text.as_string().filter(|text| (1..9).contains(&text.len()) && text.iter().all(u8::is_ascii_digit));
                forms.extend(
                    digits
                        .and_then(|digits| String::from_utf8_lossy(digits).parse().ok())
                        .map(|value| builder.create_integer(value)),
                );
            }
            (TermKind::Call("MID$"), [string, start, length]) if start.as_number() == Some(1.0) => {
                forms.push(builder.create_call("LEFT$", vec![string.clone(), length.clone()]))
            }
            (TermKind::Range { has_start: true }, [start, end @ ..])
                if start.as_number() == Some(1.0) && !end.is_empty() =>
            {
                forms.push(builder.create_node(TermKind::Range { has_start: false }, end.to_vec(), false))
            }
            _ => {}
        }
    }

    /// Removes the INT of `INT(x)` or `k+INT(x)`, where the ROM converts the result to an integer anyway.
    pub(super) fn remove_truncation(&self, term: &Term) -> Option<Term> {
        let builder = self.builder;
        if let Some([argument]) = term.match_call("INT") {
            return (!builder.semantics.rounds_to_nearest && argument.range.min() >= 0.0).then(|| argument.clone());
        }
        let (left, right) =
            term.match_binary(Operator::Add).filter(|(left, right)| self.can_reorder([*left, *right]))?;
        let (offset, argument) = match (left.match_call("INT"), right.match_call("INT")) {
            (_, Some([argument])) => (left, argument),
            (Some([argument]), _) => (right, argument),
            _ => return None,
        };
        if !offset.is_integer_within(65535.0)
            || offset.range.min() < 0.0
            || argument.range.min() < 0.0
            || argument.range.max() > 65535.0
        {
            return None;
        }
        if !builder.semantics.rounds_to_nearest {
            // The right operand is not rounded, and the addition drops its low bits.
            return Some(builder.create_binary(offset.clone(), Operator::Add, argument.clone()));
        }
        // RND is a multiple of 1/65536, so the sum with a half is exact, and rounding it truncates `argument`.
        let (first, second) = argument.match_binary(Operator::Multiply)?;
        let is_random_product = [(first, second), (second, first)]
            .iter()
            .any(|(random, count)| random.match_call("RND").is_some() && count.is_integer_within(255.0));
        let half_below = offset.as_number().filter(|offset| (1.0..=255.0).contains(offset) && is_random_product)? - 0.5;
        let literal = builder.cost_model.tokenize_expression(half_below.to_string().trim_start_matches('0'));
        let literal = builder.wrap_literal(
            &literal,
            builder.cost_model.dialect().evaluate_digits(half_below.to_string().trim_start_matches('0').as_bytes())?,
        );
        Some(builder.create_binary(literal, Operator::Add, argument.clone()))
    }
}
