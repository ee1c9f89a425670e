//! The variables of a program, and sets of them.

use rustc_hash::FxHashSet;

use crate::basic::analysis::{ControlFlowGraph, ValueRange};
use crate::basic::{Expr, ExprKind, IoItem, Operator, StatementKind, VariableAccess};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub usize);

impl VariableId {
    /// Stands for the variable that the packer allocates to a patch.
    pub const TEMPORARY: VariableId = VariableId(0);
}

#[derive(Clone)]
pub struct Variable {
    /// The key in the source. A generated variable has only the suffix.
    pub key: String,
    /// Every value that a statement can read.
    pub range: ValueRange,
    pub is_name_fixed: bool,
    /// The variable is accessed in ways that the instructions do not show: by VAL, INPUT, FN, DATA or the system.
    pub is_observed: bool,
    /// The dialect requires a name of one letter.
    pub needs_letter: bool,
}

impl Variable {
    pub fn generate(is_string: bool, range: ValueRange) -> Variable {
        let key = if is_string { "$" } else { "" }.to_owned();
        Variable { key, range, is_name_fixed: false, is_observed: false, needs_letter: false }
    }

    /// The part of the key after the letters, such as `$` or `()`.
    pub fn suffix(&self) -> &str {
        self.key.trim_start_matches(|character: char| character.is_ascii_alphanumeric())
    }

    pub fn is_generated(&self) -> bool {
        self.suffix().len() == self.key.len()
    }
}

/// A bit set. Variables beyond its capacity are never members, and are marked as observed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct VariableSet([u128; 2]);

impl VariableSet {
    pub const CAPACITY: usize = 256;
    pub const ALL: VariableSet = VariableSet([u128::MAX; 2]);

    pub fn insert(&mut self, variable: VariableId) {
        if let Some(word) = self.0.get_mut(variable.0 / 128) {
            *word |= 1 << (variable.0 % 128);
        }
    }

    pub fn contains(self, variable: VariableId) -> bool {
        self.0.get(variable.0 / 128).is_some_and(|word| word >> (variable.0 % 128) & 1 == 1)
    }

    pub fn union(self, other: VariableSet) -> VariableSet {
        VariableSet([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    pub fn intersect(self, other: VariableSet) -> VariableSet {
        VariableSet([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }

    pub fn subtract(self, other: VariableSet) -> VariableSet {
        VariableSet([self.0[0] & !other.0[0], self.0[1] & !other.0[1]])
    }

    pub fn overlaps(self, other: VariableSet) -> bool {
        self.intersect(other) != VariableSet::default()
    }
}

/// The Spectrum's INPUT evaluates what is typed for a number, so a program can set `yes` and let the player type it.
/// Returns the variables that can be meant for that: those that a string mentions, those that no statement reads, and
/// those that are compared with an answer.
pub fn find_input_names(graph: &ControlFlowGraph) -> FxHashSet<String> {
    let dialect = graph.listing.dialect();
    let statements = || graph.nodes.iter().map(|node| node.statement);
    let mut answers = FxHashSet::default();
    for statement in statements() {
        let StatementKind::Input(items) = &statement.kind else { continue };
        for item in items {
            if let IoItem::Target(target) = item
                && !target.is_string()
            {
                answers.extend(target.to_variable_key(dialect));
            }
        }
    }
    let mut names = FxHashSet::default();
    if answers.is_empty() || !dialect.semantics().evaluates_strings {
        return names;
    }
    for statement in statements() {
        statement.walk(&mut |expr: &Expr| match &expr.kind {
            ExprKind::String(text) => {
                let words = text.split(|byte| !byte.is_ascii_alphanumeric());
                names.extend(words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()));
            }
            ExprKind::Binary(Operator::Equal | Operator::NotEqual, left, right) => {
                if let Some((left, right)) = left
                    .strip_parentheses()
                    .to_variable_key(dialect)
                    .zip(right.strip_parentheses().to_variable_key(dialect))
                    && answers.contains(&left) != answers.contains(&right)
                {
                    names.insert(if answers.contains(&left) { right } else { left });
                }
            }
            _ => {}
        });
    }
    let read_keys: FxHashSet<&str> = graph
        .uses
        .iter()
        .filter(|variable_use| variable_use.access == VariableAccess::Read)
        .map(|variable_use| &*variable_use.key)
        .collect();
    names.extend(
        graph
            .uses
            .iter()
            .filter(|variable_use| !read_keys.contains(&*variable_use.key))
            .map(|variable_use| variable_use.key.to_string()),
    );
    names.retain(|name| graph.values.variable_values(name).is_some());
    names
}
