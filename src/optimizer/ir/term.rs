//! Expressions without parentheses, each with its proven range and effects.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Variable, VariableId, VariableSet};
use crate::basic::analysis::{Logic, Semantics, ValueRange, can_overflow};
use crate::basic::{Keyword, Operator};
use crate::optimizer::code::CostModel;

/// Integers up to this magnitude are added without rounding.
pub const MAX_EXACT_INTEGER: f64 = (1u32 << 30) as f64;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum TermKind {
    /// The stored bytes of a literal.
    Number(Rc<[u8]>),
    String(Rc<[u8]>),
    Variable(VariableId),
    /// The operands are the subscripts.
    Element(VariableId),
    /// The operands are a string, and an index or a `Range`.
    Slice,
    /// The operands are the bounds that are present.
    Range {
        has_start: bool,
    },
    Call(&'static str),
    /// The stored name of the function.
    UserCall(Rc<[u8]>),
    Unary(Operator),
    Binary(Operator),
}

#[derive(Clone)]
pub struct TermNode {
    pub kind: TermKind,
    pub operands: Vec<Term>,
    /// The values that the term can have where the program evaluates it.
    pub range: ValueRange,
    pub is_string: bool,
    /// The term reads input or memory, advances RND, or runs other code.
    pub is_volatile: bool,
    /// The term can raise an error even if its variables are assigned.
    pub can_fail: bool,
    /// The term can leave an extra value on the calculator stack, which replaces a pending operand.
    pub leaks_stack: bool,
    pub variables: VariableSet,
}

/// Terms are equal if they are written alike.
#[derive(Clone)]
pub struct Term(Rc<TermNode>);

impl Deref for Term {
    type Target = TermNode;

    fn deref(&self) -> &TermNode {
        &self.0
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Term) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || self.kind == other.kind && self.operands == other.operands
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.kind, &self.operands).hash(state);
    }
}

impl Term {
    /// Returns a copy with facts that the caller has proven.
    pub fn refine(&self, change: impl FnOnce(&mut TermNode)) -> Term {
        let mut term = self.clone();
        change(Rc::make_mut(&mut term.0));
        term
    }

    pub fn as_variable(&self) -> Option<VariableId> {
        if let TermKind::Variable(variable) = self.kind { Some(variable) } else { None }
    }

    pub fn as_string(&self) -> Option<&[u8]> {
        if let TermKind::String(text) = &self.kind { Some(text) } else { None }
    }

    /// The exact value of a literal or a negated literal.
    pub fn as_number(&self) -> Option<f64> {
        match self.kind {
            TermKind::Number(_) => self.range.as_constant(),
            TermKind::Unary(Operator::Negate) => self.operands[0].as_number().map(|value| 0.0 - value),
            _ => None,
        }
    }

    pub fn match_binary(&self, operator: Operator) -> Option<(&Term, &Term)> {
        (self.kind == TermKind::Binary(operator)).then(|| (&self.operands[0], &self.operands[1]))
    }

    pub fn match_call(&self, name: &'static str) -> Option<&[Term]> {
        (self.kind == TermKind::Call(name)).then_some(&self.operands)
    }

    pub fn is_integer_within(&self, magnitude: f64) -> bool {
        !self.is_string && self.range.is_integer() && self.range.magnitude() <= magnitude
    }

    /// Whether evaluation has no effect and cannot fail, where the variables in `assigned` exist.
    pub fn is_removable(&self, assigned: VariableSet) -> bool {
        !self.is_volatile
            && !self.can_fail
            && !self.leaks_stack
            && self.variables.subtract(assigned) == VariableSet::default()
    }

    /// Visits this term and its operands in pre-order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        visit(self);
        for operand in &self.operands {
            operand.walk(visit);
        }
    }

    pub fn visit_variables(&self, visit: &mut impl FnMut(VariableId)) {
        self.walk(&mut |term| {
            if let TermKind::Variable(variable) | TermKind::Element(variable) = term.kind {
                visit(variable);
            }
        });
    }

    /// The greatest number of unnamed strings that exist at once during evaluation.
    pub fn count_temporary_strings(&self) -> usize {
        let is_temporary =
            |term: &Term| term.is_string && !matches!(term.kind, TermKind::Variable(_) | TermKind::Element(_));
        let (mut pending_count, mut max_count) = (0, usize::from(is_temporary(self)));
        for operand in &self.operands {
            max_count = max_count.max(pending_count + operand.count_temporary_strings());
            pending_count += usize::from(is_temporary(operand));
        }
        max_count
    }

    /// The stack bytes that evaluation takes, with parentheses around every nested operation.
    pub fn estimate_stack_size(&self) -> usize {
        const FRAME_SIZE: usize = 20;
        let measure = |(index, operand): (usize, &Term)| match (&self.kind, &operand.kind) {
            (TermKind::Binary(outer), TermKind::Binary(inner))
                if index == 0 && inner.precedence() >= outer.precedence() =>
            {
                operand.estimate_stack_size()
            }
            _ => FRAME_SIZE + operand.estimate_stack_size(),
        };
        self.operands.iter().enumerate().map(measure).max().unwrap_or(0)
    }
}

/// Creates terms for one dialect, and derives their facts.
pub struct TermBuilder {
    pub cost_model: CostModel,
    pub semantics: &'static Semantics,
    /// Literals are written without hidden values, which is smaller and slower.
    pub compacts_numbers: bool,
    /// A user function can leak the calculator stack.
    pub has_leaking_function: bool,
    /// The token and the size of each keyword.
    pub(super) keywords: FxHashMap<&'static str, (u8, usize)>,
    pub(super) integers: RefCell<FxHashMap<u64, Term>>,
}

impl TermBuilder {
    pub fn new(cost_model: CostModel) -> TermBuilder {
        let describe = |keyword: &Keyword| {
            (keyword.name, (keyword.token, cost_model.measure(&cost_model.parse(&[keyword.token]))))
        };
        TermBuilder {
            cost_model,
            semantics: cost_model.semantics(),
            compacts_numbers: cost_model.counts_bytes && cost_model.semantics().has_binary_literals,
            has_leaking_function: !cost_model.semantics().stack_leaking_functions.is_empty(),
            keywords: cost_model.dialect().keywords().iter().map(describe).collect(),
            integers: RefCell::default(),
        }
    }

    pub fn has_keyword(&self, name: &str) -> bool {
        self.keywords.contains_key(name)
    }

    pub fn is_bitwise(&self) -> bool {
        self.semantics.logic == Logic::Bitwise
    }

    /// Whether `term` is always 0 or the dialect's true value.
    pub fn is_boolean(&self, term: &Term) -> bool {
        let true_value = self.semantics.true_value;
        term.is_integer_within(1.0) && !term.range.contains(-true_value)
    }

    /// Whether `term` keeps its value when it is stored or pushed. Without binary literals, the accumulator has more
    /// bits than a variable.
    pub fn is_exact(&self, term: &Term) -> bool {
        match term.kind {
            _ if term.is_string || self.semantics.has_binary_literals => true,
            TermKind::Variable(_) | TermKind::Element(_) | TermKind::Call("INT" | "RND") => true,
            TermKind::Unary(Operator::Negate) | TermKind::Call("ABS") => self.is_exact(&term.operands[0]),
            _ => term.is_integer_within(MAX_EXACT_INTEGER),
        }
    }

    pub(super) fn create_leaf(&self, kind: TermKind, range: ValueRange, is_string: bool) -> Term {
        let mut variables = VariableSet::default();
        if let TermKind::Variable(variable) = kind {
            variables.insert(variable);
        }
        let range = if range.is_empty() || is_string { ValueRange::UNKNOWN } else { range };
        let [is_volatile, can_fail, leaks_stack] = [false; 3];
        Term(Rc::new(TermNode {
            kind,
            operands: Vec::new(),
            range,
            is_string,
            is_volatile,
            can_fail,
            leaks_stack,
            variables,
        }))
    }

    pub fn create_variable(&self, variable: VariableId, range: ValueRange, is_string: bool) -> Term {
        self.create_leaf(TermKind::Variable(variable), range, is_string)
    }

    pub fn create_string(&self, text: &[u8]) -> Term {
        self.create_leaf(TermKind::String(text.into()), ValueRange::UNKNOWN, true)
    }

    pub fn create_unary(&self, operator: Operator, operand: Term) -> Term {
        self.create_node(TermKind::Unary(operator), vec![operand], false)
    }

    pub fn create_binary(&self, left: Term, operator: Operator, right: Term) -> Term {
        self.create_node(TermKind::Binary(operator), vec![left, right], false)
    }

    pub fn create_call(&self, name: &'static str, arguments: Vec<Term>) -> Term {
        self.create_node(TermKind::Call(name), arguments, name.ends_with('$'))
    }

    /// `has_string_name` tells whether the name of an array or a function ends in `$`.
    pub fn create_node(&self, kind: TermKind, operands: Vec<Term>, has_string_name: bool) -> Term {
        let mut node = TermNode {
            range: ValueRange::UNKNOWN,
            is_string: has_string_name,
            is_volatile: operands.iter().any(|operand| operand.is_volatile),
            can_fail: operands.iter().any(|operand| operand.can_fail),
            leaks_stack: operands.iter().any(|operand| operand.leaks_stack),
            variables: operands.iter().fold(VariableSet::default(), |all, operand| all.union(operand.variables)),
            kind,
            operands,
        };
        match node.kind {
            TermKind::Unary(operator) => self.derive_unary(&mut node, operator),
            TermKind::Binary(operator) => self.derive_binary(&mut node, operator),
            TermKind::Call(name) => self.derive_call(&mut node, name),
            TermKind::UserCall(_) => {
                (node.is_volatile, node.can_fail) = (true, true);
                node.leaks_stack |= self.has_leaking_function;
            }
            TermKind::Element(variable) => {
                node.variables.insert(variable);
                node.can_fail = true;
            }
            TermKind::Slice => (node.is_string, node.can_fail) = (true, true),
            _ => {}
        }
        if node.range.is_empty() {
            (node.range, node.can_fail) = (ValueRange::UNKNOWN, true);
        }
        Term(Rc::new(node))
    }

    fn can_fail_as_bits(&self, term: &Term) -> bool {
        self.is_bitwise() && term.range.magnitude() > 32767.0
    }

    fn derive_unary(&self, node: &mut TermNode, operator: Operator) {
        let operand = &node.operands[0];
        node.is_string = operand.is_string;
        node.can_fail |= operator == Operator::Not && self.can_fail_as_bits(operand);
        node.range = match operator {
            Operator::Not => self.semantics.apply_not(&operand.range),
            Operator::Negate => operand.range.negate(),
            _ => operand.range.clone(),
        };
    }

    fn derive_binary(&self, node: &mut TermNode, operator: Operator) {
        let (left, right) = (&node.operands[0], &node.operands[1]);
        node.is_string = left.is_string && !operator.is_comparison();
        node.range = match right.leaks_stack || left.is_string {
            true if operator.is_comparison() => self.semantics.make_boolean(true, true),
            true => ValueRange::UNKNOWN,
            false => self.semantics.apply(operator, &left.range, &right.range),
        };
        node.can_fail |= match operator {
            Operator::Add if node.is_string => true,
            Operator::And | Operator::Or => self.can_fail_as_bits(left) || self.can_fail_as_bits(right),
            Operator::Divide => right.range.overlaps(-1e-6, 1e-6) || left.range.magnitude() > 1e30,
            _ => can_overflow(operator, &left.range, &right.range),
        };
    }

    fn derive_call(&self, node: &mut TermNode, name: &str) {
        let argument = node.operands.first();
        let argument_range = || argument.map_or(ValueRange::UNKNOWN, |argument| argument.range.clone());
        let is_within = |max: f64| argument_range().min() >= 0.0 && argument_range().max() <= max;
        node.range = self.semantics.apply_function(name, argument_range);
        node.is_volatile |= match name {
            // STR$ selects its channel again, which resets the colours of a PRINT around it.
            "STR$" => !self.semantics.print_attributes.is_empty(),
            // VAL can run any of the others.
            "VAL" => self.semantics.evaluates_strings,
            _ => matches!(
                name,
                "RND" | "INKEY$" | "IN" | "PEEK" | "USR" | "VAL$" | "ATTR" | "POINT" | "SCREEN$" | "POS" | "FRE"
            ),
        };
        node.can_fail |= match name {
            "CHR$" => !is_within(255.0),
            "PEEK" | "IN" => !is_within(65535.0),
            "INKEY$" => argument.is_some(),
            _ => !matches!(name, "PI" | "RND" | "INT" | "ABS" | "SGN" | "LEN" | "CODE" | "STR$"),
        };
        // A number is converted without a leak if it is an integer.
        let has_integer_argument = name == "STR$" && argument_range().is_integer();
        node.leaks_stack |= self.semantics.stack_leaking_functions.contains(&name) && !has_integer_argument;
    }

    /// Returns `term` with equivalent `operands`.
    pub fn replace_operands(&self, term: &Term, operands: Vec<Term>) -> Term {
        if operands.iter().zip(&term.operands).all(|(new, old)| Rc::ptr_eq(&new.0, &old.0))
            && operands.len() == term.operands.len()
        {
            return term.clone();
        }
        let mut new = self.create_node(term.kind.clone(), operands, term.is_string);
        if let Some(node) = Rc::get_mut(&mut new.0) {
            node.range = term.range.clone();
        }
        new
    }

    /// Replaces the outermost parts of `term` for which `find_replacement` returns an equivalent.
    pub fn substitute(&self, term: &Term, find_replacement: &mut impl FnMut(&Term) -> Option<Term>) -> Term {
        find_replacement(term).unwrap_or_else(|| {
            let operands = term.operands.iter().map(|operand| self.substitute(operand, find_replacement)).collect();
            self.replace_operands(term, operands)
        })
    }

    /// Returns `term` with facts that hold wherever in the program it is evaluated.
    pub fn generalize(&self, term: &Term, variables: &[Variable]) -> Term {
        match term.kind {
            TermKind::Variable(variable) if !term.is_string && !term.is_volatile => {
                self.create_variable(variable, variables[variable.0].range.clone(), false)
            }
            _ if term.operands.is_empty() => term.clone(),
            _ => {
                let operands = term.operands.iter().map(|operand| self.generalize(operand, variables)).collect();
                self.create_node(term.kind.clone(), operands, term.is_string)
            }
        }
    }
}
