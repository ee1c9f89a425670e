//! Sums, products and signs. Operands are regrouped only if they are integers that the ROM does not round.

use super::Simplifier;
use crate::basic::Operator;
use crate::optimizer::ir::{MAX_EXACT_INTEGER, Term, TermKind};

/// Integers whose product is below this are multiplied exactly in any order.
const MAX_EXACT_PRODUCT: f64 = (1u32 << 24) as f64;

/// An operand of a sum, and whether it is subtracted.
type Addend = (Term, bool);

fn collect_addends(term: &Term, is_negative: bool, addends: &mut Vec<Addend>) {
    match term.kind {
        TermKind::Unary(Operator::Negate) => collect_addends(&term.operands[0], !is_negative, addends),
        TermKind::Binary(operator @ (Operator::Add | Operator::Subtract)) => {
            collect_addends(&term.operands[0], is_negative, addends);
            collect_addends(&term.operands[1], is_negative != (operator == Operator::Subtract), addends);
        }
        _ => addends.push((term.clone(), is_negative)),
    }
}

/// Returns whether the product of the collected factors must be negated.
fn collect_factors(term: &Term, factors: &mut Vec<Term>) -> bool {
    match term.kind {
        TermKind::Unary(Operator::Negate) => !collect_factors(&term.operands[0], factors),
        TermKind::Binary(Operator::Multiply) => {
            collect_factors(&term.operands[0], factors) != collect_factors(&term.operands[1], factors)
        }
        _ => {
            factors.push(term.clone());
            false
        }
    }
}

impl Simplifier<'_> {
    pub(super) fn add_arithmetic_forms(&self, term: &Term, forms: &mut Vec<Term>) {
        let builder = self.builder;
        let TermKind::Binary(operator) = term.kind else { return forms.push(self.negate_number(&term.operands[0], 0)) };
        let (left, right) = (&term.operands[0], &term.operands[1]);
        let can_swap = builder.is_exact(left) && builder.is_exact(right) && self.can_reorder([left, right]);
        match operator {
            Operator::Add | Operator::Subtract => {
                let opposite = if operator == Operator::Add { Operator::Subtract } else { Operator::Add };
                forms.extend(self.regroup_sum(term, false));
                forms.extend(
                    self.find_negation(right).map(|right| builder.create_binary(left.clone(), opposite, right)),
                );
                if operator == Operator::Add && can_swap {
                    forms.push(builder.create_binary(right.clone(), operator, left.clone()));
                    forms.extend(
                        self.find_negation(left).map(|left| builder.create_binary(right.clone(), opposite, left)),
                    );
                }
                forms.extend((right.as_number() == Some(0.0) && builder.is_exact(left)).then(|| left.clone()));
            }
            Operator::Multiply => {
                forms.extend(self.regroup_product(term, false));
                for (value, factor) in [(left, right), (right, left)] {
                    if !builder.is_bitwise() && builder.is_boolean(factor) && can_swap {
                        let condition = self.simplify(factor, super::Usage::Truth, Operator::Not.precedence());
                        forms.push(builder.create_binary(value.clone(), Operator::And, condition));
                    }
                }
                match right.as_number().filter(|_| builder.is_exact(left) && left.range.magnitude() < 1e30) {
                    Some(1.0) => forms.push(left.clone()),
                    Some(-1.0) => forms.push(self.negate_number(left, 0)),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// The shortest form of `-term`.
    pub fn negate_number(&self, term: &Term, precedence: u8) -> Term {
        self.select_shortest(
            self.builder.create_unary(Operator::Negate, term.clone()),
            self.find_negation(term),
            precedence,
        )
    }

    /// A form of `-term` that has the sign somewhere within it.
    fn find_negation(&self, term: &Term) -> Option<Term> {
        let builder = self.builder;
        let mut forms = Vec::new();
        match term.kind {
            _ if term.leaks_stack => {}
            TermKind::Unary(Operator::Negate) => return Some(term.operands[0].clone()),
            TermKind::Binary(operator @ (Operator::Multiply | Operator::Divide)) => {
                let (left, right) = (&term.operands[0], &term.operands[1]);
                forms.push(builder.create_binary(
                    self.negate_number(left, operator.precedence()),
                    operator,
                    right.clone(),
                ));
                if right.kind == TermKind::Unary(Operator::Negate) {
                    forms.push(builder.create_binary(left.clone(), operator, right.operands[0].clone()));
                }
                forms.extend(self.regroup_product(term, true));
            }
            TermKind::Binary(Operator::Add | Operator::Subtract) => forms.extend(self.regroup_sum(term, true)),
            _ => {}
        }
        let default = forms.pop()?;
        Some(self.select_shortest(default, forms, Operator::Multiply.precedence()))
    }

    /// Rebuilds a sum without parentheses, with its constants merged and an added operand first.
    fn regroup_sum(&self, sum: &Term, is_negated: bool) -> Option<Term> {
        let (builder, mut addends) = (self.builder, Vec::new());
        collect_addends(sum, is_negated, &mut addends);
        let magnitude: f64 = addends.iter().map(|(term, _)| term.range.magnitude()).sum();
        let lowest: f64 = addends
            .iter()
            .map(|(term, is_negative)| if *is_negative { -term.range.max() } else { term.range.min() }.min(0.0))
            .sum();
        let avoids_defect = builder
            .semantics
            .defective_value
            .is_none_or(|value| lowest > value && (!is_negated || magnitude < -value) && !sum.range.contains(value));
        let is_integer = addends.iter().all(|(term, _)| term.range.is_integer());
        if !is_integer
            || magnitude > MAX_EXACT_INTEGER / 2.0
            || !avoids_defect
            || !self.can_reorder(addends.iter().map(|(term, _)| term))
        {
            return None;
        }
        for index in (0..addends.len()).rev() {
            let Some((term, is_negative)) = addends.get(index).filter(|(term, _)| term.is_removable(self.readable))
            else {
                continue;
            };
            if let Some(opposite) =
                addends[..index].iter().position(|(other, sign)| other == term && sign != is_negative)
            {
                addends.remove(index);
                addends.remove(opposite);
            }
        }
        let literals = addends.extract_if(.., |(term, _)| term.as_number().is_some());
        let constant: f64 =
            literals.map(|(term, is_negative)| if is_negative { -term.range.min() } else { term.range.min() }).sum();
        if constant != 0.0 || addends.is_empty() {
            addends.push((builder.create_integer(constant.abs()), constant < 0.0));
        }
        let first = addends.remove(addends.iter().position(|(_, is_negative)| !is_negative).unwrap_or(0));
        let start = if first.1 { self.negate_number(&first.0, Operator::Add.precedence()) } else { first.0 };
        Some(addends.into_iter().fold(start, |sum, (term, is_negative)| {
            builder.create_binary(sum, if is_negative { Operator::Subtract } else { Operator::Add }, term)
        }))
    }

    /// Lists forms of a product with its constants merged, and with its conditions as factors or joined by AND.
    fn regroup_product(&self, product: &Term, is_negated: bool) -> Vec<Term> {
        let (builder, mut factors) = (self.builder, Vec::new());
        let is_negative = collect_factors(product, &mut factors) != is_negated;
        let magnitude: f64 = factors.iter().map(|factor| factor.range.magnitude().max(1.0)).product();
        if factors.iter().any(|factor| !factor.range.is_integer())
            || magnitude >= MAX_EXACT_PRODUCT
            || !self.can_reorder(&factors)
        {
            return Vec::new();
        }
        let constant: f64 =
            factors.extract_if(.., |factor| factor.as_number().is_some()).map(|factor| factor.range.min()).product();
        let multiply = |mut factors: Vec<Term>, is_negative: bool| {
            if constant != 1.0 || factors.is_empty() {
                factors.push(builder.create_integer(constant));
            }
            if is_negative {
                factors[0] = builder.create_unary(Operator::Negate, factors[0].clone());
            }
            let first = factors.remove(0);
            factors
                .into_iter()
                .fold(first, |product, factor| builder.create_binary(product, Operator::Multiply, factor))
        };
        let mut forms = vec![multiply(factors.clone(), is_negative)];
        let conditions: Vec<Term> = factors.extract_if(.., |factor| builder.is_boolean(factor)).collect();
        let join = |first: Term, rest: &[Term]| {
            rest.iter().fold(first, |all, condition| builder.create_binary(all, Operator::And, condition.clone()))
        };
        // A true condition of -1 changes the sign.
        let flips_sign = |count: usize| builder.is_bitwise() && count % 2 == 1;
        if let [first, rest @ ..] = &conditions[..] {
            if !rest.is_empty() {
                let grouped = [&[join(first.clone(), rest)][..], &factors].concat();
                forms.push(multiply(grouped, is_negative != flips_sign(rest.len())));
            }
            if !builder.is_bitwise() || magnitude <= 32767.0 {
                forms.push(join(multiply(factors, is_negative != flips_sign(conditions.len())), &conditions));
            }
        }
        forms
    }
}
