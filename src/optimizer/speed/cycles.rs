//! The cycles that the ROM takes for a term or an instruction.

use crate::basic::analysis::ControlFlowGraph;
use crate::basic::{CycleCosts, Operator};
use crate::optimizer::ir::{
    FlowGraph, Instruction, IrProgram, Operation, PrintItem, Term, TermBuilder, TermKind, VariableId,
};

pub struct CycleModel<'a> {
    builder: &'a TermBuilder,
    pub costs: &'static CycleCosts,
    /// For each variable, the number of variables that are created before it.
    pub positions: Vec<usize>,
}

impl<'a> CycleModel<'a> {
    /// Assumes that variables are created in the order of the text.
    pub fn new(builder: &'a TermBuilder, program: &IrProgram) -> CycleModel<'a> {
        let (mut positions, mut count) = (vec![None; program.variables.len()], 0);
        for instruction in &program.instructions {
            let written = instruction.operation.find_accesses().written;
            instruction.operation.visit_named_variables(&mut |variable| {
                if positions[variable.0].is_none() && written.contains(variable) {
                    positions[variable.0] = Some(count);
                    count += 1;
                }
            });
        }
        let positions = positions.into_iter().map(|position| position.unwrap_or(count)).collect();
        CycleModel { builder, costs: builder.semantics.cycle_costs, positions }
    }

    /// A variable that the model does not know is taken to be among the first.
    pub fn estimate_access(&self, variable: VariableId) -> f64 {
        self.costs.variable
            + self.costs.variable_search * self.positions.get(variable.0).map_or(0.0, |&position| position as f64)
    }

    pub fn estimate_term(&self, term: &Term) -> f64 {
        let costs = self.costs;
        let own_cycles = match &term.kind {
            TermKind::Number(_) if self.builder.compacts_numbers => {
                costs.find_keyword_cost("VAL").unwrap_or(costs.function)
            }
            TermKind::Number(bytes) => {
                let digits =
                    &bytes[..bytes.len() - self.builder.cost_model.dialect().program_format().hidden_value_size];
                let digit_count = digits.iter().filter(|byte| byte.is_ascii_digit()).count() as f64;
                let fraction_count = digits.iter().skip_while(|&&byte| byte != b'.').skip(1).count() as f64;
                let digit_cycles =
                    if digit_count > 0.0 { costs.first_digit + costs.further_digit * (digit_count - 1.0) } else { 0.0 };
                costs.literal + digit_cycles + costs.fraction_digit * fraction_count
            }
            TermKind::String(_) => costs.literal + costs.first_digit,
            TermKind::Variable(variable) => self.estimate_access(*variable),
            TermKind::Element(variable) => self.estimate_access(*variable) + costs.subscript,
            TermKind::Slice => costs.subscript,
            TermKind::Range { .. } => 0.0,
            TermKind::Call(name) => costs.find_keyword_cost(name).unwrap_or(costs.function),
            TermKind::UserCall(_) => 10.0 * costs.function,
            TermKind::Unary(_) => costs.unary_operator,
            TermKind::Binary(Operator::Add | Operator::Subtract) => costs.addition,
            TermKind::Binary(Operator::Multiply) => costs.multiplication,
            TermKind::Binary(Operator::Divide) => costs.division,
            TermKind::Binary(Operator::Power) => costs.power,
            TermKind::Binary(Operator::And | Operator::Or) => costs.logic,
            TermKind::Binary(_) => costs.comparison,
        };
        let estimate_operand = |(index, operand): (usize, &Term)| {
            let is_enclosed = matches!(operand.kind, TermKind::Binary(operator) if operator.precedence() < self.builder.find_operand_precedence(term, index));
            self.estimate_term(operand) + if is_enclosed { costs.parentheses } else { 0.0 }
        };
        own_cycles + term.operands.iter().enumerate().map(estimate_operand).sum::<f64>()
    }

    /// The cycles of one execution. They exclude the search for a line, and the jump of a branch.
    pub fn estimate_operation(&self, operation: &Operation) -> f64 {
        let costs = self.costs;
        let estimate_item = |item: &PrintItem| match item {
            PrintItem::Value(term) if term.is_string => {
                costs.printed_character * term.as_string().map_or(4, <[u8]>::len) as f64
            }
            PrintItem::Value(_) => costs.printed_number,
            _ => costs.print_control,
        };
        let mut cycles = match operation {
            Operation::Label(_) => 0.0,
            Operation::Assign { .. } => costs.assignment,
            Operation::Branch(_) => costs.test,
            Operation::Jump(_) | Operation::Call(_) => costs.jump,
            Operation::Select { .. } => costs.jump + costs.addition + costs.logic + costs.parentheses + costs.literal,
            Operation::Return => costs.find_keyword_cost("RETURN").unwrap_or(costs.command),
            Operation::LoopStart(start) => costs.loop_start + self.estimate_access(start.variable),
            Operation::LoopEnd(end) => {
                costs.loop_end + if end.is_named { self.estimate_access(end.variables[0]) } else { 0.0 }
            }
            Operation::Print(print) => costs.print + print.items.iter().map(estimate_item).sum::<f64>(),
            Operation::Restore(_) => costs.command,
            Operation::Command(command) => costs.find_keyword_cost(command.keyword).unwrap_or(costs.command),
        };
        operation.visit_terms(|term, _| cycles += self.estimate_term(term));
        cycles
    }

    /// The cycles of all executions of `instruction`.
    pub fn estimate_total(&self, instruction: &Instruction) -> f64 {
        instruction.frequency * self.estimate_operation(&instruction.operation)
    }

    /// The cycles of `program` in the lines of its source, which `graph` describes.
    pub fn estimate_source(&self, program: &IrProgram, graph: &ControlFlowGraph) -> f64 {
        let (costs, flow) = (self.costs, FlowGraph::new(program));
        let find_line = |index: Option<usize>| {
            let mut origins =
                program.instructions[index?..].iter().filter_map(|instruction| instruction.origins.first());
            origins.next().map(|&node| graph.nodes[node].line_index)
        };
        let search = |index: Option<usize>| costs.line_search * find_line(index).unwrap_or(0) as f64;
        let estimate_jumps = |(index, instruction): (usize, &Instruction)| {
            let resume = if costs.resumed_character.is_some() { search(Some(index)) } else { 0.0 };
            match &instruction.operation {
                Operation::Branch(branch) if !branch.jump_origins.is_empty() => {
                    branch.probability * (costs.jump + search(flow.find_label(branch.target)))
                }
                Operation::Jump(label) => search(flow.find_label(*label)),
                Operation::Call(label) => search(flow.find_label(*label)) + resume,
                Operation::LoopStart(start) => resume * (start.iteration_count - 1.0).max(0.5),
                _ => 0.0,
            }
        };
        let instructions = program.instructions.iter().enumerate();
        instructions.map(|entry| self.estimate_total(entry.1) + entry.1.frequency * estimate_jumps(entry)).sum()
    }
}
