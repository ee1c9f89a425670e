//! Creates the most frequently used variables first, where the ROM's search finds them soonest.

use super::{Objective, create_prologue_instruction, find_prologue_index};
use crate::basic::analysis::ValueRange;
use crate::optimizer::ir::{
    Command, Emitter, FlowGraph, IrProgram, Operation, Part, TermBuilder, Transfer, VariableId,
};

const MAX_MOVED_COUNT: usize = 12;

pub fn create_hot_variables_first(program: &mut IrProgram, builder: &TermBuilder, size_per_cycle: f64) {
    let Some(prologue) = find_prologue_index(program) else { return };
    let objective = Objective::new(builder, program, size_per_cycle);
    let mut weights = vec![0.0; program.variables.len()];
    for instruction in &program.instructions {
        instruction.operation.visit_named_variables(&mut |variable| weights[variable.0] += instruction.frequency);
    }
    // DIM creates a scalar without assigning it, if the dialect has implicit values.
    let uses_dim = builder.semantics.has_implicit_zero();
    let live = FlowGraph::new(program).compute_live_variables(program)[prologue];
    let can_move = |index: &usize| {
        let variable = &program.variables[*index];
        let is_scalar = variable.suffix().is_empty() || uses_dim && !variable.suffix().ends_with(')');
        is_scalar && weights[*index] > 0.0 && !variable.is_observed && (uses_dim || !live.contains(VariableId(*index)))
    };
    let create_term = |variable: VariableId| {
        let description = &program.variables[variable.0];
        builder.create_variable(variable, description.range.clone(), description.suffix() == "$")
    };
    let create_assignment =
        |variable| Operation::Assign { target: create_term(variable), value: builder.create_integer(0.0) };
    let mut candidates: Vec<usize> = (0..program.variables.len()).filter(can_move).collect();
    candidates.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    let (mut positions, mut moved, mut total_gain) = (objective.cycles.positions.clone(), Vec::new(), 0.0);
    for index in candidates {
        let passed = moved.len()..positions[index];
        let delayed_weight: f64 =
            (0..weights.len()).filter(|&other| passed.contains(&positions[other])).map(|other| weights[other]).sum();
        let saved_cycles =
            objective.cycles.costs.variable_search * (weights[index] * passed.len() as f64 - delayed_weight);
        let size = if uses_dim { 2 } else { 1 + builder.measure_operation(&create_assignment(VariableId(index))) };
        let gain = size_per_cycle * saved_cycles - size as f64;
        if gain > 0.0 && moved.len() < MAX_MOVED_COUNT {
            positions.iter_mut().filter(|position| passed.contains(position)).for_each(|position| *position += 1);
            positions[index] = moved.len();
            moved.push(VariableId(index));
            total_gain += gain;
        }
    }
    let moved_variables = moved.clone();
    let operations: Vec<Operation> = if !uses_dim {
        moved.into_iter().map(create_assignment).collect()
    } else {
        let mut keyword = Emitter::new(builder, None, None);
        keyword.write_word(&["DIM"]);
        let mut parts: Vec<Part> = moved
            .into_iter()
            .flat_map(|variable| [Part::Bytes(b","[..].into()), Part::Write(create_term(variable))])
            .collect();
        if total_gain <= keyword.size as f64 {
            return;
        }
        parts[0] = Part::Bytes(keyword.bytes.into());
        vec![Operation::Command(Command {
            keyword: "DIM",
            parts,
            transfer: Transfer::Next,
            targets: Vec::new(),
            is_frozen: false,
        })]
    };
    for variable in moved_variables {
        let range = &mut program.variables[variable.0].range;
        *range = range.join(&ValueRange::from_constant(0.0));
    }
    program.instructions.splice(prologue..prologue, operations.into_iter().map(create_prologue_instruction));
}
