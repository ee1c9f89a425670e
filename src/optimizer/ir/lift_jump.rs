//! Translates the statements that name lines. A constant line number becomes a label, and the lines that a computed
//! one can name keep their numbers.

use super::lift::Lifter;
use super::{Label, LineNumberRange, Operation, Term, TermKind, Transfer};
use crate::basic::analysis::{find_line_operands, is_boolean};
use crate::basic::{Expr, ExprKind, Line, Operator, Statement, StatementKind};

impl Lifter<'_> {
    fn find_label(&self, number: u16) -> Label {
        let is_missing = self.builder.semantics.requires_existing_target() && !self.graph.has_line(number);
        Label(if is_missing { self.graph.listing.lines.len() + 1 } else { self.graph.find_target_line(number) })
    }

    /// The numbers that the line operand `target` can have, or `None` if they are unbounded.
    fn find_line_numbers(&self, target: &Expr) -> Option<&[u16]> {
        let references = &self.graph.line_references;
        let index = references.partition_point(|reference| reference.target.range.start < target.range.start);
        self.source.facts.jump_targets.get(index)?.as_deref()
    }

    fn has_side_effect(&self, expr: &Expr) -> bool {
        let mut has_effect = false;
        self.lift_expression(expr).walk(&mut |term| {
            let is_literal_call =
                term.match_call("VAL").is_some_and(|arguments| arguments[0].as_string().is_some_and(<[u8]>::is_ascii));
            let is_source = term.is_volatile && !matches!(term.kind, TermKind::Unary(_) | TermKind::Binary(_));
            has_effect |= term.leaks_stack || is_source && !is_literal_call;
        });
        has_effect
    }

    pub fn find_constant_target(&self, target: &Expr) -> Option<Label> {
        let &[number] = self.find_line_numbers(target)? else { return None };
        (!self.has_side_effect(target)).then(|| self.find_label(number))
    }

    /// Returns `None` if a RESTORE computes its line, so that DATA statements must stay where they are.
    pub fn find_data_indices(&self) -> Option<Vec<usize>> {
        let graph = self.graph;
        let mut restores = graph.line_references.iter().filter(|reference| {
            graph.nodes[reference.node].statement.keyword == "RESTORE" && self.is_reachable(reference.node)
        });
        if !restores.all(|reference| self.find_constant_target(reference.target).is_some()) {
            return None;
        }
        let mut indices = vec![0];
        for line in &graph.listing.lines {
            let count_items =
                |statement: &Statement| if let StatementKind::Data(items) = &statement.kind { items.len() } else { 0 };
            indices.push(indices[indices.len() - 1] + line.statements.iter().map(count_items).sum::<usize>());
        }
        Some(indices)
    }

    /// Returns false if `statement` neither names a line nor is a RESTORE.
    pub fn lift_jump(&mut self, statement: &Statement) -> bool {
        let (targets, transfers_control) = find_line_operands(statement);
        let labels: Option<Vec<Label>> = targets.iter().map(|target| self.find_constant_target(target)).collect();
        match (&statement.kind, labels.as_deref(), &self.data_indices) {
            (_, Some(labels), Some(indices)) if statement.keyword == "RESTORE" => {
                self.push(Operation::Restore(labels.first().map_or(0, |label| indices[label.0])))
            }
            _ if targets.is_empty() => return false,
            (StatementKind::Goto(_), Some(&[label]), _) => self.push(Operation::Jump(label)),
            (StatementKind::Gosub(_), Some(&[label]), _) => self.push(Operation::Call(label)),
            (StatementKind::Goto(target), None, _)
                if let Some((condition, labels)) = self.match_two_way_jump(target) =>
            {
                self.push_branch(condition, true, labels[1]);
                self.push(Operation::Jump(labels[0]));
            }
            (StatementKind::On { selector, is_gosub: false, .. }, Some(&[label]), _)
                if let Some(condition) = self.match_conditional_selector(selector) =>
            {
                let selector_size = self.lift_expression(selector).estimate_stack_size();
                self.push_branch(condition, true, label);
                if let Some(branch) = self.program.instructions.last_mut() {
                    branch.max_stack_size = branch.max_stack_size.max(selector_size);
                }
            }
            (kind, ..) => {
                let mut command = self.lift_command(statement);
                let labels = labels.unwrap_or_else(|| self.pin_lines(statement, &targets[0]));
                command.targets = if transfers_control { labels } else { Vec::new() };
                command.transfer = match kind {
                    StatementKind::Goto(_) => Transfer::Jump,
                    StatementKind::Gosub(_) | StatementKind::On { is_gosub: true, .. } => Transfer::Call,
                    _ => command.transfer,
                };
                self.push(Operation::Command(command));
            }
        }
        true
    }

    /// Matches the `-(c)` of `ON -(c) GOTO n`.
    fn match_conditional_selector(&self, selector: &Expr) -> Option<Term> {
        let selector = self.lift_expression(selector);
        let condition = selector.operands.first().filter(|_| selector.kind == TermKind::Unary(Operator::Negate))?;
        self.builder.is_boolean(condition).then(|| condition.clone())
    }

    /// Matches a `target` that one condition decides, and returns the condition and the labels for false and true.
    fn match_two_way_jump(&self, target: &Expr) -> Option<(Term, [Label; 2])> {
        let mut conditions = Vec::new();
        target.walk(&mut |part| {
            conditions.extend(is_boolean(part, self.graph.listing.dialect()).then_some(part));
            if let ExprKind::Binary(Operator::And, _, condition) = &part.kind {
                conditions.push(condition);
            }
        });
        if self.lift_expression(target).leaks_stack {
            return None;
        }
        conditions.into_iter().find_map(|condition| {
            let find_outcome =
                |value: f64| match self.graph.values.list_values_with(target, Some((condition, value)))?[..] {
                    [number] if (0.0..=9999.0).contains(&number) => Some(self.find_label(number.round() as u16)),
                    _ => None,
                };
            let is_other_effect = |part: &Expr| {
                !matches!(part.kind, ExprKind::Group(_) | ExprKind::Unary(..) | ExprKind::Binary(..))
                    && !condition.range.contains(&part.range.start)
                    && self.has_side_effect(part)
            };
            let labels = [find_outcome(0.0)?, find_outcome(1.0)?];
            (!target.any(&is_other_effect)).then(|| (self.lift_expression(condition), labels))
        })
    }

    /// Keeps the numbers of the lines that the computed `target` can name, and returns their labels.
    fn pin_lines(&mut self, statement: &Statement, target: &Expr) -> Vec<Label> {
        let lines = &self.graph.listing.lines;
        let has_data = |line: &&Line| line.statements.iter().any(|statement| statement.keyword == "DATA");
        let is_data_first = |line: &Line| line.statements[1..].iter().all(|statement| statement.keyword != "DATA");
        let numbers: Vec<u16> = match self.find_line_numbers(target) {
            Some(numbers) => numbers.to_vec(),
            // RESTORE needs only the lines with DATA to keep their numbers.
            None if statement.keyword == "RESTORE" && lines.iter().all(is_data_first) => {
                lines.iter().filter(has_data).map(|line| line.number).collect()
            }
            None => lines.iter().flat_map(|line| [line.number, line.number + 1]).collect(),
        };
        let mut labels = Vec::new();
        for number in numbers {
            let (label, range) = (self.find_label(number), LineNumberRange { min: number, max: number });
            let pinned = &mut self.program.pinned_numbers[label.0];
            *pinned = Some(pinned.map_or(range, |pinned| pinned.join(range)));
            labels.push(label);
        }
        labels.dedup();
        labels
    }
}
