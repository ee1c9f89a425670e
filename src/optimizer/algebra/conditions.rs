//! Comparisons and logical operators.

use super::{Simplifier, Usage};
use crate::basic::Operator;
use crate::basic::analysis::{mirror_comparison, negate_comparison};
use crate::optimizer::ir::{Term, TermKind};

/// Integers up to this magnitude are valid operands of bitwise operators, and are compared and subtracted exactly.
const MAX_SMALL_INTEGER: f64 = 32767.0;

impl Simplifier<'_> {
    /// Returns a term that is not 0 if the truth of `condition` equals `outcome`. For [`Usage::Value`], it is then the
    /// dialect's true value.
    pub fn express_condition(&self, condition: &Term, outcome: bool, usage: Usage, precedence: u8) -> Term {
        match (outcome, usage) {
            (true, Usage::Truth) => condition.clone(),
            (true, _) => self.simplify(&self.convert_to_boolean(condition), usage, precedence),
            (false, _) => {
                let mut forms =
                    self.list_negations(condition).into_iter().map(|form| self.simplify(&form, usage, precedence));
                let default = forms.next().unwrap_or_else(|| condition.clone());
                self.select_shortest(default, forms, precedence)
            }
        }
    }

    fn compare_with_zero(&self, term: &Term, operator: Operator) -> Term {
        self.builder.create_binary(term.clone(), operator, self.builder.create_integer(0.0))
    }

    fn convert_to_boolean(&self, condition: &Term) -> Term {
        if self.builder.is_boolean(condition) {
            condition.clone()
        } else {
            self.compare_with_zero(condition, Operator::NotEqual)
        }
    }

    /// Whether the logical operator `term` acts on truth values, as opposed to bits.
    fn is_logical(&self, term: &Term) -> bool {
        !term.leaks_stack
            && (!self.builder.is_bitwise() || term.operands.iter().all(|operand| self.builder.is_boolean(operand)))
    }

    /// Lists boolean terms that are true if `condition` is 0. There is at least one.
    fn list_negations(&self, condition: &Term) -> Vec<Term> {
        let (builder, operands) = (self.builder, &condition.operands);
        let mut forms = Vec::new();
        match condition.kind {
            TermKind::Binary(operator) if operator.is_comparison() => {
                return vec![builder.create_binary(
                    operands[0].clone(),
                    negate_comparison(operator),
                    operands[1].clone(),
                )];
            }
            TermKind::Unary(Operator::Not) if self.is_logical(condition) => {
                forms.push(self.convert_to_boolean(&operands[0]))
            }
            TermKind::Binary(operator @ (Operator::And | Operator::Or)) if self.is_logical(condition) => {
                let dual = if operator == Operator::And { Operator::Or } else { Operator::And };
                let [left, right] = [0, 1].map(|index| self.negate_condition(&operands[index]));
                forms.push(builder.create_binary(left, dual, right));
            }
            _ => {}
        }
        forms.push(match builder.is_bitwise() {
            true => self.compare_with_zero(condition, Operator::Equal),
            false => builder.create_unary(Operator::Not, condition.clone()),
        });
        forms
    }

    fn negate_condition(&self, condition: &Term) -> Term {
        let mut forms = self.list_negations(condition);
        self.select_shortest(forms.remove(0), forms, Operator::Not.precedence())
    }

    pub(super) fn add_negation_forms(&self, term: &Term, usage: Usage, forms: &mut Vec<Term>) {
        let operand = &term.operands[0];
        if self.is_logical(term) {
            forms.extend(self.list_negations(operand));
            if usage == Usage::Truth && operand.kind == term.kind && self.is_logical(operand) {
                forms.push(operand.operands[0].clone());
            }
        }
    }

    pub(super) fn add_comparison_forms(&self, term: &Term, operator: Operator, usage: Usage, forms: &mut Vec<Term>) {
        use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let (builder, left, right) = (self.builder, &term.operands[0], &term.operands[1]);
        if left.is_string {
            // No string is less than the empty one.
            if matches!(operator, NotEqual | LessOrEqual) && right.as_string() == Some(b"") {
                let shorter = if operator == NotEqual { Greater } else { Equal };
                forms.push(builder.create_binary(left.clone(), shorter, right.clone()));
            }
            return;
        }
        if usage == Usage::Truth
            && operator == NotEqual
            && left.is_integer_within(MAX_SMALL_INTEGER)
            && right.is_integer_within(MAX_SMALL_INTEGER)
        {
            forms.push(builder.create_binary(left.clone(), Operator::Subtract, right.clone()));
        }
        let (value, operator, bound) = match (left.as_number(), right.as_number()) {
            (_, Some(bound)) => (left, operator, bound),
            (Some(bound), None) if builder.is_exact(right) => (right, mirror_comparison(operator), bound),
            _ => return,
        };
        if bound.fract() != 0.0 || bound.abs() > 1e8 {
            return;
        }
        let mut tests = vec![(operator, bound)];
        if value.range.is_integer() {
            tests.extend(match operator {
                GreaterOrEqual => Some((Greater, bound - 1.0)),
                LessOrEqual => Some((Less, bound + 1.0)),
                Greater => Some((GreaterOrEqual, bound + 1.0)),
                Less => Some((LessOrEqual, bound - 1.0)),
                _ => None,
            });
        }
        for (operator, bound) in tests.clone() {
            let (is_min, is_max) = (value.range.min() == bound, value.range.max() == bound);
            tests.extend(match operator {
                Greater if is_min => Some((NotEqual, bound)),
                Less if is_max => Some((NotEqual, bound)),
                LessOrEqual if is_min => Some((Equal, bound)),
                GreaterOrEqual if is_max => Some((Equal, bound)),
                NotEqual if is_min => Some((Greater, bound)),
                NotEqual if is_max => Some((Less, bound)),
                Equal | NotEqual if bound != 0.0 && value.range.exclude(0.0).as_constant() == Some(bound) => {
                    Some((negate_comparison(operator), 0.0))
                }
                _ => None,
            });
        }
        for (operator, bound) in tests {
            forms.push(builder.create_binary(value.clone(), operator, builder.create_integer(bound)));
            match (operator, bound) {
                (NotEqual, 0.0) if usage == Usage::Truth || builder.is_boolean(value) => forms.push(value.clone()),
                (Equal, 0.0) => forms.extend(self.list_negations(value)),
                _ => {}
            }
        }
        // `a+1>5` is `a>4`, and `a-b=0` is `a=b`.
        if let TermKind::Binary(sign @ (Operator::Add | Operator::Subtract)) = value.kind
            && value.operands.iter().all(|operand| operand.is_integer_within(MAX_SMALL_INTEGER))
        {
            let moved = match (value.operands[1].as_number(), sign) {
                (Some(offset), Operator::Add) => Some(builder.create_integer(bound - offset)),
                (Some(offset), _) => Some(builder.create_integer(bound + offset)),
                (None, _) => (sign == Operator::Subtract && bound == 0.0).then(|| value.operands[1].clone()),
            };
            forms.extend(moved.map(|moved| builder.create_binary(value.operands[0].clone(), operator, moved)));
        }
    }

    pub(super) fn add_logic_forms(&self, term: &Term, operator: Operator, usage: Usage, forms: &mut Vec<Term>) {
        let builder = self.builder;
        let is_identity = |constant: &Term, other: &Term| match (constant.as_number(), builder.is_bitwise()) {
            (Some(value), false) => (value != 0.0) == (operator == Operator::And),
            (Some(mask), true) if other.is_integer_within(MAX_SMALL_INTEGER) => match operator {
                Operator::And => {
                    mask == -1.0
                        || (0.0..=MAX_SMALL_INTEGER).contains(&mask)
                            && (mask as u32 + 1).is_power_of_two()
                            && other.range.min() >= 0.0
                            && other.range.max() <= mask
                }
                _ => mask == 0.0,
            },
            _ => false,
        };
        for (index, other_index) in [(0, 1), (1, 0)] {
            let (operand, other) = (&term.operands[index], &term.operands[other_index]);
            if is_identity(other, operand) && (index == 0 || builder.is_bitwise() || usage == Usage::Truth) {
                forms.push(operand.clone());
            }
            // A true condition has all bits set, so `c AND x<>0` is 0 exactly if `c AND x` is.
            if builder.is_bitwise()
                && usage == Usage::Truth
                && builder.is_boolean(operand)
                && (operator == Operator::Or && other.range.is_integer() || builder.is_boolean(other))
            {
                let mut operands = term.operands.clone();
                operands[index] = self.simplify(operand, Usage::Truth, builder.find_operand_precedence(term, index));
                if operands[index].is_integer_within(MAX_SMALL_INTEGER) {
                    forms.push(builder.create_node(term.kind.clone(), operands, false));
                }
            }
        }
        // Both operators are associative.
        let (left, right) = (&term.operands[0], &term.operands[1]);
        if let Some((middle, last)) = right.match_binary(operator).filter(|(middle, _)| builder.is_exact(middle)) {
            forms.push(builder.create_binary(
                builder.create_binary(left.clone(), operator, middle.clone()),
                operator,
                last.clone(),
            ));
        }
    }
}
