//! Terms whose value depends on a condition, and the proof that a guarded term can be evaluated without its guard.

use super::Packer;
use crate::basic::Operator::{self, Add, And, Multiply, Subtract};
use crate::optimizer::algebra::{Simplifier, Usage};
use crate::optimizer::ir::{Branch, Instruction, Operation, Term, TermKind, VariableSet};

/// The ROM reports an overflow when it multiplies a number of the highest exponent, even by 1.
const MAX_FACTOR: f64 = 8e37;
/// The difference of integers up to this magnitude is exact, and is not a value that a ROM stores wrongly.
const MAX_SELECTED_INTEGER: f64 = 16383.0;

impl Packer<'_> {
    pub fn combine(&self, left: &Term, operator: Operator, right: &Term) -> Term {
        self.builder.create_binary(left.clone(), operator, right.clone())
    }

    /// A boolean term that is true if `branch` does not jump.
    pub fn express_guard(&self, branch: &Branch) -> Term {
        self.simplifier().express_condition(&branch.condition, !branch.jumps_if, Usage::Value, 0)
    }

    /// Returns `term` if it can be evaluated at the branch `index`, whatever the outcome.
    pub fn speculate(&self, term: &Term, index: usize) -> Option<Term> {
        let term = self.builder.generalize(term, &self.program.variables);
        let mut allocates = false;
        term.walk(&mut |part| allocates |= part.is_string && !part.operands.is_empty());
        let is_safe =
            term.is_removable(self.readable[index]) && (self.program.permissions.allocates_strings || !allocates);
        (is_safe && (term.is_string || !self.builder.is_bitwise() || term.range.magnitude() < MAX_FACTOR))
            .then_some(term)
    }

    /// A term that is `value` if `condition` is true, and otherwise 0 or the empty string.
    pub fn mask_value(&self, value: &Term, condition: &Term) -> Option<Term> {
        let builder = self.builder;
        Some(match (builder.is_bitwise(), value.is_string) {
            (false, false) if value.as_number() == Some(1.0) => condition.clone(),
            (false, _) => self.combine(value, And, condition),
            (true, false) => builder.create_unary(Operator::Negate, self.combine(value, Multiply, condition)),
            (true, true) => {
                let length = builder.create_integer(value.as_string().map_or(-255.0, |text| -(text.len() as f64)));
                let arguments = vec![value.clone(), self.combine(&length, Multiply, condition)];
                self.program.permissions.allocates_strings.then(|| builder.create_call("LEFT$", arguments))?
            }
        })
    }

    /// A term that is `chosen` if `condition` is true, and otherwise `other`. It reads `condition` once unless
    /// `can_repeat`.
    pub fn select_value(&self, condition: &Term, chosen: &Term, other: &Term, can_repeat: bool) -> Option<Term> {
        let (builder, simplifier) = (self.builder, self.simplifier());
        let opposite = match builder.is_bitwise() {
            true => builder.create_unary(Operator::Negate, self.combine(&builder.create_integer(1.0), Add, condition)),
            false => simplifier.express_condition(condition, false, Usage::Value, 0),
        };
        let is_empty = |term: &Term| term.as_number() == Some(0.0) || term.as_string() == Some(b"");
        let mut forms = Vec::new();
        forms.extend(self.mask_value(chosen, condition).filter(|_| is_empty(other)));
        forms.extend(self.mask_value(other, &opposite).filter(|_| is_empty(chosen)));
        if chosen.is_integer_within(MAX_SELECTED_INTEGER) && other.is_integer_within(MAX_SELECTED_INTEGER) {
            for (minuend, subtrahend, operator) in [(chosen, other, Add), (other, chosen, Subtract)] {
                // Both terms can be evaluated, so equal parts may cancel.
                let difference = Simplifier { builder, readable: VariableSet::ALL }.simplify(
                    &self.combine(minuend, Subtract, subtrahend),
                    Usage::Value,
                    0,
                );
                forms.extend(
                    self.mask_value(&difference, condition)
                        .map(|difference| self.combine(other, operator, &difference)),
                );
            }
        }
        if can_repeat
            && let Some((kept, new)) = self.mask_value(other, &opposite).zip(self.mask_value(chosen, condition))
        {
            forms.push(self.combine(&kept, Add, &new));
        }
        let mut forms = forms.into_iter().map(|form| simplifier.simplify(&form, Usage::Value, 0));
        Some(simplifier.select_shortest(forms.next()?, forms, 0))
    }

    /// Matches an assignment to a scalar, and returns its target and value for evaluation at the branch `index`.
    pub fn match_speculated_assignment(&self, instruction: &Instruction, index: usize) -> Option<(Term, Term)> {
        let Operation::Assign { target, value } = &instruction.operation else { return None };
        let (variable, value) = (target.as_variable()?, self.speculate(value, index)?);
        // A dimensioned string would be padded, and a system variable has effects.
        let is_plain = !target.is_volatile && !(target.is_string && self.program.variables[variable.0].is_observed);
        is_plain.then(|| (self.builder.generalize(target, &self.program.variables), value))
    }

    /// Matches `t=t+k` or `t=t-k`, and returns the operator and the amount that is 0 unless `condition` is true.
    pub fn mask_increment(&self, target: &Term, value: &Term, condition: &Term) -> Option<(Operator, Term)> {
        let TermKind::Binary(operator @ (Add | Subtract)) = value.kind else { return None };
        let amount = Some(&value.operands[1])
            .filter(|amount| value.operands[0] == *target && !target.is_string && self.builder.is_exact(amount))?;
        let simplifier = self.simplifier();
        let masked = simplifier.simplify(&self.mask_value(amount, condition)?, Usage::Value, 0);
        Some((operator, simplifier.select_shortest(masked, self.scale_bit(amount, condition), Multiply.precedence())))
    }

    /// If `condition` tests one bit, as for a joystick, returns that bit scaled to the constant `amount`.
    pub fn scale_bit(&self, amount: &Term, condition: &Term) -> Option<Term> {
        let TermKind::Binary(comparison @ (Operator::Equal | Operator::NotEqual | Operator::Greater)) = condition.kind
        else {
            return None;
        };
        let (bit, builder) = (&condition.operands[0], self.builder);
        let mask = bit
            .match_binary(And)
            .filter(|_| builder.is_bitwise() && condition.operands[1].as_number() == Some(0.0))?
            .1
            .as_number()?;
        let value = amount.as_number().filter(|value| value.fract() == 0.0 && (1.0..256.0).contains(value))?;
        let scaled = match value >= mask {
            _ if mask.fract() != 0.0 || !(mask as u8).is_power_of_two() => return None,
            true if value % mask == 0.0 => self.combine(&builder.create_integer(value / mask), Multiply, bit),
            false if mask % value == 0.0 => self.combine(bit, Operator::Divide, &builder.create_integer(mask / value)),
            _ => return None,
        };
        let scaled = if comparison == Operator::Equal { self.combine(amount, Subtract, &scaled) } else { scaled };
        Some(self.simplifier().simplify(&scaled, Usage::Value, 0))
    }
}
