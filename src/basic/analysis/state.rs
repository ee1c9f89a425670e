//! The abstract state of the flow-sensitive analysis, and how conditions refine it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arithmetic::{mirror_comparison, negate_comparison, restrict};
use super::evaluator::RangeEvaluator;
use super::range::ValueRange;
use super::semantics::{Logic, Semantics};
use super::variables::{VariableRanges, find_assigned_variables};
use super::{ControlFlowGraph, find_line_operands, is_boolean};
use crate::basic::Dialect;
use crate::basic::{Expr, ExprKind, Operator, StatementKind};

/// The maximum number of comparisons in one assignment whose outcomes are analysed separately.
const MAX_CASE_SPLIT_COUNT: usize = 4;

/// One range for each slot: the tracked variables, followed by the hidden state of FOR loops.
#[derive(Clone, PartialEq)]
pub(super) struct AbstractState(Rc<Vec<ValueRange>>);

impl AbstractState {
    pub fn new(slots: Vec<ValueRange>) -> AbstractState {
        AbstractState(Rc::new(slots))
    }

    pub fn slots(&self) -> &[ValueRange] {
        &self.0
    }

    pub fn set(&mut self, slot: usize, value: ValueRange) {
        if self.0[slot] != value {
            Rc::make_mut(&mut self.0)[slot] = value;
        }
    }

    pub fn join(&mut self, other: &AbstractState) {
        if Rc::ptr_eq(&self.0, &other.0) {
            return;
        }
        for (slot, value) in other.0.iter().enumerate() {
            if self.0[slot] != *value {
                self.set(slot, self.0[slot].join(value));
            }
        }
    }
}

fn join_optional(left: Option<AbstractState>, right: Option<AbstractState>) -> Option<AbstractState> {
    match (left, right) {
        (Some(mut left), Some(right)) => {
            left.join(&right);
            Some(left)
        }
        (left, right) => left.or(right),
    }
}

/// Maps variables to slots. A variable without a slot has its flow-insensitive range.
pub(super) struct Environment<'a> {
    pub dialect: &'static dyn Dialect,
    pub semantics: &'static Semantics,
    pub variables: &'a VariableRanges<'a>,
    pub slots: FxHashMap<String, usize>,
}

impl<'a> Environment<'a> {
    pub fn new(graph: &ControlFlowGraph, variables: &'a VariableRanges<'a>) -> Environment<'a> {
        Environment::with_keys(graph, variables, find_relevant_variables(graph))
    }

    pub fn with_all_variables(graph: &ControlFlowGraph, variables: &'a VariableRanges<'a>) -> Environment<'a> {
        let keys = graph.uses.iter().filter(|variable_use| !variable_use.key.contains('$'));
        Environment::with_keys(graph, variables, keys.map(|variable_use| variable_use.key.to_string()).collect())
    }

    fn with_keys(
        graph: &ControlFlowGraph,
        variables: &'a VariableRanges<'a>,
        keys: FxHashSet<String>,
    ) -> Environment<'a> {
        let dialect = graph.listing.dialect();
        let mut keys = Vec::from_iter(keys);
        keys.sort();
        Environment { dialect, semantics: dialect.semantics(), variables, slots: keys.into_iter().zip(0..).collect() }
    }

    pub fn find_slot(&self, variable: &Expr) -> Option<usize> {
        self.slots.get(&*variable.variable_key(self.dialect)?).copied()
    }

    pub fn with_evaluator<T>(&self, state: &AbstractState, action: impl FnOnce(&RangeEvaluator) -> T) -> T {
        let read_variable = |key: &str| match self.slots.get(key) {
            Some(&slot) => state.slots()[slot].clone(),
            None => self.variables.get(key),
        };
        action(&RangeEvaluator::new(&self.variables.definitions, &read_variable))
    }

    pub fn evaluate(&self, state: &AbstractState, expr: &Expr) -> ValueRange {
        self.with_evaluator(state, |evaluator| evaluator.evaluate(expr))
    }

    /// Evaluates `expr` for each outcome of its comparisons, which bounds idioms such as `x-(x<39)`.
    pub fn evaluate_by_cases(&self, state: &AbstractState, expr: &Expr) -> ValueRange {
        let mut states = vec![state.clone()];
        let mut split_count = 0;
        expr.walk(&mut |part| {
            if let ExprKind::Binary(operator, ..) = part.kind
                && operator.is_comparison()
                && split_count < MAX_CASE_SPLIT_COUNT
                && part.any(&|operand| self.find_slot(operand).is_some())
                && !self.with_evaluator(state, |evaluator| evaluator.leaks_stack(expr))
            {
                split_count += 1;
                let outcomes =
                    states.iter().flat_map(|state| [true, false].map(|is_true| self.assume(state, part, is_true)));
                states = outcomes.flatten().collect();
                states.dedup();
            }
        });
        states.iter().fold(ValueRange::EMPTY, |range, state| range.join(&self.evaluate(state, expr)))
    }

    /// The part of `state` in which `condition` has the outcome `is_true`, or `None` if that is impossible.
    pub fn assume(&self, state: &AbstractState, condition: &Expr, is_true: bool) -> Option<AbstractState> {
        if condition.is_string() || self.with_evaluator(state, |evaluator| evaluator.leaks_stack(condition)) {
            return Some(state.clone());
        }
        let condition = condition.strip_parentheses();
        let is_logical = self.semantics.logic == Logic::Conditional || is_boolean(condition, self.dialect);
        match &condition.kind {
            ExprKind::Unary(Operator::Not, inner) if is_logical => self.assume(state, inner, !is_true),
            // A bitwise AND is also non-zero only if both operands are.
            ExprKind::Binary(Operator::And, left, right) if is_true => {
                self.assume(&self.assume(state, left, true)?, right, true)
            }
            ExprKind::Binary(Operator::Or, left, right) if is_logical && !is_true => {
                self.assume(&self.assume(state, left, false)?, right, false)
            }
            ExprKind::Binary(Operator::And | Operator::Or, left, right) if is_logical => {
                join_optional(self.assume(state, left, is_true), self.assume(state, right, is_true))
            }
            // `(c)=0` is the negation of any condition.
            ExprKind::Binary(operator @ (Operator::Equal | Operator::NotEqual), inner, zero)
                if zero.kind == ExprKind::Number(0.0) && is_compound_condition(inner) =>
            {
                self.assume(state, inner, is_true == (*operator == Operator::NotEqual))
            }
            ExprKind::Binary(operator, left, _) if operator.is_comparison() && left.is_string() => Some(state.clone()),
            ExprKind::Binary(operator, left, right) if operator.is_comparison() => {
                let operator = if is_true { *operator } else { negate_comparison(*operator) };
                let (left_range, right_range) = (self.evaluate(state, left), self.evaluate(state, right));
                let state = self.constrain(state.clone(), left, &restrict(&left_range, operator, &right_range))?;
                self.constrain(state, right, &restrict(&right_range, mirror_comparison(operator), &left_range))
            }
            _ => {
                let operator = if is_true { Operator::NotEqual } else { Operator::Equal };
                let allowed = restrict(&self.evaluate(state, condition), operator, &ValueRange::from_constant(0.0));
                self.constrain(state.clone(), condition, &allowed)
            }
        }
    }

    /// The part of `state` in which the value of `expr` is in `allowed`.
    pub fn constrain(&self, mut state: AbstractState, expr: &Expr, allowed: &ValueRange) -> Option<AbstractState> {
        if allowed.is_empty() {
            return None;
        }
        let expr = expr.strip_parentheses();
        match &expr.kind {
            ExprKind::Variable(_) => {
                if let Some(slot) = self.find_slot(expr) {
                    let current = &state.slots()[slot];
                    let narrowed = match allowed.is_sparse() {
                        true => allowed.clamp(current.min(), current.max()),
                        false => current.clamp(allowed.min(), allowed.max()),
                    };
                    if narrowed.is_empty() {
                        return None;
                    }
                    state.set(slot, narrowed);
                }
            }
            ExprKind::Binary(operator @ (Operator::Add | Operator::Subtract), left, right) => {
                let (left_range, right_range) = (self.evaluate(&state, left), self.evaluate(&state, right));
                // Only integer sums that are not rounded can be inverted.
                let is_exact = left_range.is_integer() && right_range.is_integer() && allowed.magnitude() < 1e18;
                if is_exact && right_range.magnitude() < 1e9 {
                    let inverse = if *operator == Operator::Add { Operator::Subtract } else { Operator::Add };
                    return self.constrain(state, left, &self.semantics.apply(inverse, allowed, &right_range));
                }
            }
            ExprKind::Call("ABS", arguments) if arguments.len() == 1 => {
                return self.constrain(state, &arguments[0], &ValueRange::new(-allowed.max(), allowed.max(), false));
            }
            _ => {}
        }
        Some(state)
    }
}

fn is_compound_condition(expr: &Expr) -> bool {
    match expr.strip_parentheses().kind {
        ExprKind::Binary(operator, ..) | ExprKind::Unary(operator, _) => {
            operator.is_comparison() || matches!(operator, Operator::And | Operator::Or | Operator::Not)
        }
        _ => false,
    }
}

/// The numeric variables on which an address, a poked value, a line number or an array size depends.
fn find_relevant_variables(graph: &ControlFlowGraph) -> FxHashSet<String> {
    let dialect = graph.listing.dialect();
    let add_variables = |keys: &mut FxHashSet<String>, expr: &Expr| {
        expr.walk(&mut |part| {
            if !part.is_string() {
                keys.extend(part.to_variable_key(dialect));
            }
        });
    };
    let mut keys = FxHashSet::default();
    for node in &graph.nodes {
        let statement = node.statement;
        for target in find_line_operands(statement).0 {
            add_variables(&mut keys, target);
        }
        match &statement.kind {
            StatementKind::Command(arguments) if matches!(statement.keyword, "POKE" | "SYS" | "WAIT" | "CLEAR") => {
                // A POKE's value matters for pointers and for the keyboard buffer.
                for argument in arguments {
                    add_variables(&mut keys, argument);
                }
            }
            StatementKind::Dim(arrays) => {
                for size in arrays.iter().flat_map(Expr::children) {
                    add_variables(&mut keys, size);
                }
            }
            _ => {}
        }
        statement.walk(&mut |expr| {
            if matches!(expr.kind, ExprKind::Call("PEEK" | "USR", _) | ExprKind::UserCall(..)) {
                add_variables(&mut keys, expr);
            }
        });
    }
    loop {
        let key_count = keys.len();
        for node in &graph.nodes {
            let is_relevant = |keys: &FxHashSet<String>, expr: &Expr| {
                expr.variable_key(dialect).is_some_and(|key| keys.contains(&*key))
            };
            if find_assigned_variables(node.statement).iter().any(|target| is_relevant(&keys, target)) {
                node.statement.visit_operands(|part, _| add_variables(&mut keys, part));
            }
            node.statement.walk(&mut |expr| {
                if let ExprKind::Binary(operator, left, right) = &expr.kind
                    && operator.is_comparison()
                    && (is_relevant(&keys, left) || is_relevant(&keys, right))
                {
                    add_variables(&mut keys, expr);
                }
            });
        }
        if keys.len() == key_count {
            return keys;
        }
    }
}
