//! Evaluates expressions to value ranges, given the ranges of their variables.

use super::range::ValueRange;
use super::semantics::Semantics;
use crate::basic::{Expr, ExprKind, Fragment, Identifier, Listing, Operator, StatementKind};
use crate::common::Model;

/// The result of a function call that is nested deeper is unknown.
const MAX_CALL_DEPTH: usize = 4;

/// A DEF FN statement.
pub(super) struct UserFunction<'a> {
    pub name: String,
    pub parameters: &'a [Identifier],
    pub body: &'a Expr,
}

/// What evaluation needs to know about the program, apart from its variables.
pub(super) struct Definitions<'a> {
    pub model: Model,
    pub functions: Vec<UserFunction<'a>>,
    /// The values of `USR "a"` to `USR "u"`, as offsets from this address.
    pub udg_address: ValueRange,
}

impl<'a> Definitions<'a> {
    /// Has no functions and an unknown UDG address.
    pub fn empty(model: Model) -> Definitions<'a> {
        Definitions { model, functions: Vec::new(), udg_address: ValueRange::from_integers(0, 65535) }
    }

    pub fn new(listing: &'a Listing, udg_address: ValueRange) -> Definitions<'a> {
        let mut functions = Vec::new();
        for (_, _, statement) in listing.statements() {
            if let StatementKind::DefFn { name, parameters, body } = &statement.kind {
                functions.push(UserFunction {
                    name: listing.dialect().to_variable_key(&name.text, false),
                    parameters,
                    body,
                });
            }
        }
        Definitions { model: listing.model, functions, udg_address }
    }

    /// All definitions of the function `name`.
    pub fn find_functions(&self, name: &Identifier) -> impl Iterator<Item = &UserFunction<'a>> {
        let key = self.model.dialect().to_variable_key(&name.text, false);
        self.functions.iter().filter(move |function| function.name == key)
    }
}

#[derive(Clone)]
pub(super) struct RangeEvaluator<'a> {
    definitions: &'a Definitions<'a>,
    semantics: &'static Semantics,
    read_variable: &'a dyn Fn(&str) -> ValueRange,
    /// The arguments of the enclosing function calls, innermost last.
    arguments: Vec<(String, ValueRange)>,
    call_depth: usize,
    /// A subexpression whose value is given.
    pub substitution: Option<(&'a Expr, f64)>,
}

impl<'a> RangeEvaluator<'a> {
    pub fn new(definitions: &'a Definitions<'a>, read_variable: &'a dyn Fn(&str) -> ValueRange) -> RangeEvaluator<'a> {
        let semantics = definitions.model.dialect().semantics();
        RangeEvaluator {
            definitions,
            semantics,
            read_variable,
            arguments: Vec::new(),
            call_depth: 0,
            substitution: None,
        }
    }

    /// An evaluator for the same program with other variable ranges.
    pub fn with_variables<'b>(&'b self, read_variable: &'b dyn Fn(&str) -> ValueRange) -> RangeEvaluator<'b> {
        RangeEvaluator::new(self.definitions, read_variable)
    }

    pub fn evaluate(&self, expr: &Expr) -> ValueRange {
        if let Some((substituted, value)) = self.substitution
            && std::ptr::eq(substituted, expr)
        {
            return ValueRange::from_constant(value);
        }
        match &expr.kind {
            _ if expr.is_string() => ValueRange::UNKNOWN,
            ExprKind::Number(value) => self.semantics.evaluate_literal(*value),
            ExprKind::Variable(_) | ExprKind::Element(..) => {
                let key = expr.variable_key(self.definitions.model.dialect()).unwrap_or_default();
                match self.arguments.iter().rfind(|(parameter, _)| *parameter == key) {
                    Some((_, argument)) => argument.clone(),
                    None if self.semantics.system_variables.contains(&&*key) => {
                        ValueRange::from_integers(-128, 1 << 24)
                    }
                    None => (self.read_variable)(&key),
                }
            }
            ExprKind::Group(inner) | ExprKind::Unary(Operator::Plus, inner) => self.evaluate(inner),
            ExprKind::Unary(Operator::Not, inner) => self.semantics.apply_not(&self.evaluate(inner)),
            ExprKind::Unary(_, inner) => self.evaluate(inner).negate(),
            ExprKind::Binary(operator, _, right) if self.leaks_stack(right) => {
                if operator.is_comparison() {
                    self.semantics.make_boolean(true, true)
                } else {
                    ValueRange::UNKNOWN
                }
            }
            ExprKind::Binary(operator, left, right) => self
                .evaluate_remainder(expr)
                .unwrap_or_else(|| self.semantics.apply(*operator, &self.evaluate(left), &self.evaluate(right))),
            ExprKind::Call(name, arguments) => self.evaluate_builtin(name, arguments.first()),
            ExprKind::UserCall(name, arguments) => {
                let Some(calls) = self.enter_function(name, arguments) else { return ValueRange::UNKNOWN };
                calls.iter().fold(ValueRange::EMPTY, |range, (callee, body)| range.join(&callee.evaluate(body)))
            }
            _ => ValueRange::UNKNOWN,
        }
    }

    /// Whether evaluating `expr` can replace an operand that was evaluated before it.
    pub fn leaks_stack(&self, expr: &Expr) -> bool {
        let names = self.semantics.stack_leaking_functions;
        let is_leak = |part: &Expr| matches!(part.kind, ExprKind::Call(name, _) if names.contains(&name));
        let calls_leak = |part: &Expr| {
            let functions = &self.definitions.functions;
            matches!(part.kind, ExprKind::UserCall(..))
                && (functions.is_empty() || functions.iter().any(|function| function.body.any(&is_leak)))
        };
        !names.is_empty() && expr.any(&|part| is_leak(part) || calls_leak(part))
    }

    /// Each body of the function `name`, with an evaluator in which `arguments` are bound. Returns `None` if the
    /// function is undefined or nested too deeply.
    pub fn enter_function(&self, name: &Identifier, arguments: &[Expr]) -> Option<Vec<(RangeEvaluator<'a>, &'a Expr)>> {
        if self.call_depth == MAX_CALL_DEPTH {
            return None;
        }
        let mut calls = Vec::new();
        for function in self.definitions.find_functions(name) {
            let mut callee = RangeEvaluator { call_depth: self.call_depth + 1, ..self.clone() };
            if !self.semantics.has_dynamic_scope {
                callee.arguments.clear();
            }
            for (parameter, argument) in function.parameters.iter().zip(arguments) {
                let key = self.definitions.model.dialect().to_variable_key(&parameter.text, false);
                callee.arguments.push((key, self.evaluate(argument)));
            }
            calls.push((callee, function.body));
        }
        (!calls.is_empty()).then_some(calls)
    }

    /// Recognises `a-n*INT(a/n)`, whose range is narrower than that of its terms.
    fn evaluate_remainder(&self, expr: &Expr) -> Option<ValueRange> {
        let ExprKind::Binary(Operator::Subtract, dividend, product) = &expr.kind else { return None };
        let ExprKind::Binary(Operator::Multiply, left, right) = &product.strip_parentheses().kind else { return None };
        let (factor, call) =
            if matches!(left.strip_parentheses().kind, ExprKind::Call(..)) { (right, left) } else { (left, right) };
        let ExprKind::Call("INT", arguments) = &call.strip_parentheses().kind else { return None };
        let ExprKind::Binary(Operator::Divide, numerator, divisor) = &arguments.first()?.strip_parentheses().kind
        else {
            return None;
        };
        if !is_same_value(dividend, numerator) || !is_same_value(factor, divisor) {
            return None;
        }
        let (dividend, divisor) = (self.evaluate(dividend), self.evaluate(divisor));
        let is_exact = [&dividend, &divisor].iter().all(|range| range.is_integer() && range.magnitude() < 1e7);
        (is_exact && divisor.min() >= 1.0).then(|| ValueRange::from_integers(0, divisor.max() - 1.0))
    }

    fn evaluate_builtin(&self, name: &str, argument: Option<&Expr>) -> ValueRange {
        let evaluate_argument = || argument.map_or(ValueRange::UNKNOWN, |argument| self.evaluate(argument));
        let literal = match argument.map(|argument| &argument.strip_parentheses().kind) {
            Some(ExprKind::String(text)) => Some(text.as_slice()),
            _ => None,
        };
        match (name, literal) {
            ("CODE" | "ASC", Some(text)) => ValueRange::from_constant(text.first().map_or(0.0, |&code| code.into())),
            ("LEN", Some(text)) => ValueRange::from_constant(text.len() as f64),
            ("USR", _) if self.semantics.udg_pointer.is_some() && argument.is_some_and(Expr::is_string) => {
                let offset = match literal {
                    Some([letter]) if letter.is_ascii_alphabetic() => {
                        ValueRange::from_constant(f64::from(letter.to_ascii_lowercase() - b'a') * 8.0)
                    }
                    _ => ValueRange::from_integers(0, 160),
                };
                self.semantics.apply(Operator::Add, &self.definitions.udg_address, &offset)
            }
            ("VAL", Some(text)) if self.semantics.evaluates_strings && is_plain_expression(text) => {
                let fragment = Fragment::parse_expression(&String::from_utf8_lossy(text), self.definitions.model);
                // The tokeniser finds keywords in letters that the ROM reads as a variable's name.
                let has_keyword = fragment.syntax.any(&|part| {
                    matches!(
                        part.kind,
                        ExprKind::Call(..)
                            | ExprKind::UserCall(..)
                            | ExprKind::Unary(Operator::Not, _)
                            | ExprKind::Binary(Operator::And | Operator::Or, ..)
                    )
                });
                if has_keyword || fragment.first_error().is_some() {
                    return ValueRange::UNKNOWN;
                }
                self.evaluate(&fragment.syntax)
            }
            _ => self.semantics.apply_function(name, evaluate_argument),
        }
    }
}

fn is_plain_expression(text: &[u8]) -> bool {
    text.iter().all(|byte| byte.is_ascii_alphanumeric() || b" .+-*/()<=>".contains(byte))
}

/// Whether two expressions are equal and free of side effects.
fn is_same_value(left: &Expr, right: &Expr) -> bool {
    match (&left.strip_parentheses().kind, &right.strip_parentheses().kind) {
        (ExprKind::Number(left), ExprKind::Number(right)) => left == right,
        (ExprKind::Variable(left), ExprKind::Variable(right)) => {
            left.text == right.text && !left.text.starts_with("ti")
        }
        (ExprKind::Binary(left_op, a, b), ExprKind::Binary(right_op, c, d)) => {
            left_op == right_op && is_same_value(a, c) && is_same_value(b, d)
        }
        _ => false,
    }
}
