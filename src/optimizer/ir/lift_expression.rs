//! Translates the variables and expressions of a listing.

use super::lift::Lifter;
use super::{Term, TermKind, Variable, VariableId, VariableSet, find_input_names};
use crate::basic::analysis::{EvaluatedStrings, ValueRange};
use crate::basic::names::{NameAllocator, list_parameter_keys};
use crate::basic::{Expr, ExprKind, StatementKind};

/// The variables that rewrites may add before a [`VariableSet`] is full.
const MAX_GENERATED_VARIABLE_COUNT: usize = 60;

impl Lifter<'_> {
    pub fn declare_variables(&mut self) {
        let (graph, listing) = (self.graph, self.graph.listing);
        let (dialect, parameter_keys) = (listing.dialect(), list_parameter_keys(listing));
        let (saved, evaluated, input_names) =
            (listing.list_saved_variables(), EvaluatedStrings::new(listing), find_input_names(graph));
        let requires_letters = dialect.grammar().requires_single_letter_names;
        let mut names = NameAllocator::new(graph);
        let keys =
            graph.uses.iter().map(|variable_use| &*variable_use.key).chain(parameter_keys.iter().map(String::as_str));
        for key in keys {
            if self.variable_ids.contains_key(key) {
                continue;
            }
            let is_external = dialect.semantics().is_system_variable(key)
                || input_names.contains(key)
                || saved.iter().any(|saved_key| saved_key == key)
                || evaluated.find_reference(key).is_some()
                || evaluated.can_evaluate_key() && key.len() == 1;
            let is_parameter = parameter_keys.iter().any(|parameter| parameter == key);
            let range = self.statement_facts.as_ref().map_or(ValueRange::UNKNOWN, |facts| facts.get_global_range(key));
            let variable = Variable {
                key: key.to_owned(),
                range,
                is_name_fixed: is_external || !self.program.permissions.rewrites_expressions,
                is_observed: is_external
                    || self.program.variables.len() + MAX_GENERATED_VARIABLE_COUNT >= VariableSet::CAPACITY,
                needs_letter: requires_letters && (is_parameter || key.ends_with(['$', ')'])),
            };
            if !variable.is_name_fixed {
                names.release(key);
            }
            self.variable_ids.insert(key.to_owned(), self.program.add_variable(variable));
        }
        for variable_use in &graph.uses {
            let statement = graph.nodes[variable_use.node].statement;
            let variable = &mut self.program.variables[self.variable_ids[&*variable_use.key].0];
            // A dimensioned string pads what is assigned to it.
            let is_padded =
                statement.keyword == "DIM" && dialect.grammar().has_string_slices && variable.suffix() == "$";
            variable.is_observed |= is_padded
                || matches!(statement.kind, StatementKind::DefFn { .. } | StatementKind::Data(_))
                || statement.keyword == "SYS" && statement.list_operands().len() > 1;
            let is_counter = match &statement.kind {
                StatementKind::For { variable, .. } => variable.range == variable_use.name.range,
                kind => matches!(kind, StatementKind::Next(_)),
            };
            variable.needs_letter |= requires_letters && is_counter;
        }
        if self.program.permissions.rewrites_expressions {
            self.program.letter_counts =
                ["", "$"].map(|suffix| std::iter::from_fn(|| names.allocate_letter(suffix)).count());
        }
    }

    pub fn find_variable(&self, expr: &Expr) -> VariableId {
        let key = expr.variable_key(self.graph.listing.dialect()).unwrap_or_default();
        self.variable_ids.get(&*key).copied().unwrap_or(VariableId::TEMPORARY)
    }

    /// The range of `variable` wherever the current statement reads it.
    fn find_range(&self, variable: VariableId) -> ValueRange {
        let Some(facts) = &self.statement_facts else { return ValueRange::UNKNOWN };
        match &self.graph.nodes[self.node].statement.kind {
            // These are evaluated elsewhere, or after they have assigned a variable.
            StatementKind::DefFn { .. } | StatementKind::Data(_) | StatementKind::Read(_) | StatementKind::Input(_) => {
                ValueRange::UNKNOWN
            }
            StatementKind::For { variable: counter, .. } if self.find_variable(counter) == variable => {
                ValueRange::UNKNOWN
            }
            _ => facts.get_range(self.node, &self.program.variables[variable.0].key),
        }
    }

    pub fn lift_expression(&self, expr: &Expr) -> Term {
        let (builder, listing) = (self.builder, self.graph.listing);
        let create_node = |kind: TermKind| {
            builder.create_node(
                kind,
                expr.children().map(|child| self.lift_expression(child)).collect(),
                expr.is_string(),
            )
        };
        match &expr.kind {
            ExprKind::Group(inner) => self.lift_expression(inner),
            ExprKind::Number(value) => builder.shorten_literal(&listing.program.bytes[expr.range.clone()], *value),
            ExprKind::String(text) => builder.create_string(text),
            ExprKind::Missing => builder.create_integer(0.0),
            ExprKind::Variable(_) => {
                let variable = self.find_variable(expr);
                let term = builder.create_variable(variable, self.find_range(variable), expr.is_string());
                if builder.semantics.is_system_variable(&self.program.variables[variable.0].key) {
                    term.refine(|node| (node.is_volatile, node.range) = (true, ValueRange::UNKNOWN))
                } else if variable.0 >= VariableSet::CAPACITY {
                    term.refine(|node| (node.is_volatile, node.can_fail) = (true, true))
                } else {
                    term
                }
            }
            ExprKind::Element(..) => {
                let variable = self.find_variable(expr);
                let range = Some(self.find_range(variable)).filter(|range| !range.is_empty() && !expr.is_string());
                create_node(TermKind::Element(variable)).refine(|node| {
                    node.range = range.unwrap_or(ValueRange::UNKNOWN);
                    node.is_volatile |= variable.0 >= VariableSet::CAPACITY;
                })
            }
            ExprKind::Slice(..) => create_node(TermKind::Slice),
            ExprKind::Range(from, _) => create_node(TermKind::Range { has_start: from.is_some() }),
            ExprKind::Call(name, _) => create_node(TermKind::Call(name)),
            ExprKind::UserCall(name, _) => {
                create_node(TermKind::UserCall(listing.dialect().program_format().encode_name(&name.text).into()))
            }
            ExprKind::Unary(operator, _) => create_node(TermKind::Unary(*operator)),
            ExprKind::Binary(operator, ..) => create_node(TermKind::Binary(*operator)),
        }
    }
}
