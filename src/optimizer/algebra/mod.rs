//! Replaces a term by a shorter one that the ROM evaluates to the same value.

mod arithmetic;
mod conditions;
mod functions;

pub use functions::MAX_JOINED_LENGTH;

use super::ir::{Operation, PrintItem, Term, TermBuilder, TermKind, VariableSet};
use crate::basic::Operator;

/// The maximum number of successive rewrites of one node.
const MAX_ROUND_COUNT: usize = 4;

/// What the consumer of a term observes of its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Value,
    /// Only whether it is 0.
    Truth,
    /// Only the integer to which the ROM converts it.
    Integer,
}

pub struct Simplifier<'a> {
    pub builder: &'a TermBuilder,
    /// The variables that can be read without an error.
    pub readable: VariableSet,
}

impl Simplifier<'_> {
    pub fn simplify_operation(&self, operation: &mut Operation) {
        let converts_operands = operation.match_command("POKE").is_some() || operation.match_command("ON").is_some();
        match operation {
            Operation::Branch(branch) => branch.condition = self.simplify(&branch.condition, Usage::Truth, 0),
            Operation::Print(print) => {
                for item in &mut print.items {
                    match item {
                        PrintItem::Value(term) => *term = self.simplify(term, Usage::Value, 0),
                        PrintItem::Control(_, terms) => {
                            terms.iter_mut().for_each(|term| *term = self.simplify(term, Usage::Integer, 0))
                        }
                        PrintItem::Separator(_) => {}
                    }
                }
            }
            _ => {
                let usage = if converts_operands { Usage::Integer } else { Usage::Value };
                operation.rewrite_values(self.builder, |term| self.simplify(term, usage, 0));
            }
        }
        match operation {
            Operation::LoopStart(start) => _ = start.step.take_if(|step| step.as_number() == Some(1.0)),
            Operation::Command(command) if command.keyword == "RANDOMIZE" => {
                command.parts.retain(|part| part.as_term().is_none_or(|seed| seed.as_number() != Some(0.0)))
            }
            _ => {}
        }
    }

    /// `precedence` is that which the result must have to need no parentheses.
    pub fn simplify(&self, term: &Term, usage: Usage, precedence: u8) -> Term {
        if term.operands.is_empty() {
            return term.clone();
        }
        let simplify_operand = |(index, operand): (usize, &Term)| {
            self.simplify(
                operand,
                self.find_operand_usage(term, index, usage),
                self.builder.find_operand_precedence(term, index),
            )
        };
        let operands = term.operands.iter().enumerate().map(simplify_operand).collect();
        let mut best = match (&term.kind, usage) {
            (TermKind::Binary(Operator::And | Operator::Or), Usage::Truth) => {
                self.builder.create_node(term.kind.clone(), operands, false)
            }
            _ => self.builder.replace_operands(term, operands),
        };
        // A leak replaces whichever operand is pending, so the structure around it must stay.
        for _ in 0..if best.leaks_stack { 0 } else { MAX_ROUND_COUNT } {
            let forms = self.list_forms(&best, usage);
            if forms.is_empty() {
                break;
            }
            let shortest = self.select_shortest(best.clone(), forms, precedence);
            if std::mem::replace(&mut best, shortest) == best {
                break;
            }
        }
        best
    }

    /// Returns `default` unless one of `forms` is shorter.
    pub fn select_shortest(&self, default: Term, forms: impl IntoIterator<Item = Term>, precedence: u8) -> Term {
        let mut best = (self.builder.measure_term(&default, precedence), default);
        for form in forms {
            let size = self.builder.measure_term(&form, precedence);
            if size < best.0 {
                best = (size, form);
            }
        }
        best.1
    }

    fn find_operand_usage(&self, term: &Term, index: usize, usage: Usage) -> Usage {
        match (&term.kind, self.builder.is_bitwise()) {
            _ if term.leaks_stack => Usage::Value,
            (TermKind::Unary(Operator::Not), false) => Usage::Truth,
            (TermKind::Binary(Operator::And | Operator::Or), false) if index == 1 || usage == Usage::Truth => {
                Usage::Truth
            }
            // The left operand is rounded before it is converted.
            (TermKind::Binary(Operator::And | Operator::Or), true) if index == 1 => Usage::Integer,
            (TermKind::Element(_) | TermKind::Call("PEEK" | "CHR$"), _) => Usage::Integer,
            (TermKind::Call("MID$" | "LEFT$" | "RIGHT$"), _) if index > 0 => Usage::Integer,
            _ => Usage::Value,
        }
    }

    /// Lists equivalents of `term`, whose operands are simplified already.
    fn list_forms(&self, term: &Term, usage: Usage) -> Vec<Term> {
        let mut forms = Vec::new();
        if term.is_integer_within(1e8) && term.is_removable(self.readable) {
            forms.extend(term.range.as_constant().map(|value| self.builder.create_integer(value)));
        }
        match term.kind {
            TermKind::Unary(Operator::Plus) => forms.push(term.operands[0].clone()),
            TermKind::Unary(Operator::Not) => self.add_negation_forms(term, usage, &mut forms),
            TermKind::Binary(operator) if operator.is_comparison() => {
                self.add_comparison_forms(term, operator, usage, &mut forms)
            }
            TermKind::Binary(operator @ (Operator::And | Operator::Or)) => {
                self.add_logic_forms(term, operator, usage, &mut forms)
            }
            TermKind::Unary(_) | TermKind::Binary(_) if !term.is_string => self.add_arithmetic_forms(term, &mut forms),
            _ => self.add_function_forms(term, &mut forms),
        }
        match usage {
            Usage::Integer => forms.extend(self.remove_truncation(term)),
            Usage::Truth if term.kind == TermKind::Unary(Operator::Negate) => forms.push(term.operands[0].clone()),
            _ => {}
        }
        forms
    }

    /// Whether the order in which `terms` are evaluated has no effect on their values.
    fn can_reorder<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> bool {
        terms.into_iter().filter(|term| term.is_volatile).count() <= 1
    }
}
