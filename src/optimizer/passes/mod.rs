//! Rewrites of the intermediate representation. Each keeps the program's output, its errors and `Instruction::origins`.

mod array_tables;
mod block_order;
mod constants;
mod data;
mod data_pointer;
mod jumps;
mod names;
mod printing;
mod statements;
mod stores;
mod subexpressions;
mod subroutines;
mod variable_order;

pub use array_tables::read_array_table;
pub use constants::place_constants;
pub use data::{pack_data, shorten_data};
pub use jumps::simplify_jumps;
pub use names::{NameAssignment, assign_names};
pub use subexpressions::share_subexpressions;
pub use variable_order::create_hot_variables_first;

use super::algebra::Simplifier;
use super::ir::{FlowGraph, Instruction, IrProgram, Operation, TermBuilder};
use super::speed::CycleModel;

/// Weighs size against speed.
pub struct Objective<'a> {
    pub builder: &'a TermBuilder,
    pub cycles: CycleModel<'a>,
    /// The size that one saved cycle is worth.
    pub size_per_cycle: f64,
}

impl<'a> Objective<'a> {
    pub fn new(builder: &'a TermBuilder, program: &IrProgram, size_per_cycle: f64) -> Objective<'a> {
        Objective { builder, cycles: CycleModel::new(builder, program), size_per_cycle }
    }

    /// The cost of `instruction` and its separator.
    fn evaluate(&self, instruction: &Instruction) -> f64 {
        (1 + self.builder.measure_operation(&instruction.operation)) as f64
            + self.size_per_cycle * self.cycles.estimate_total(instruction)
    }
}

/// Runs the passes that make a program both smaller and faster.
pub fn reduce_program(program: &mut IrProgram, builder: &TermBuilder) {
    if !program.permissions.restructures {
        return simplify_expressions(program, builder);
    }
    stores::remove_redundant_stores(program, builder);
    simplify_expressions(program, builder);
    jumps::fold_branches(program, builder);
    statements::remove_default_attributes(program, builder);
    subroutines::inline_subroutines(program, builder);
    block_order::order_blocks(program, builder);
    clean_up(program, builder);
}

/// Removes what an earlier pass has made redundant.
pub fn clean_up(program: &mut IrProgram, builder: &TermBuilder) {
    stores::remove_dead_stores(program, builder);
    stores::inline_variables(program, builder);
    simplify_expressions(program, builder);
    jumps::fold_branches(program, builder);
    printing::shorten_prints(program, builder);
    statements::merge_lists(program, builder);
}

fn simplify_expressions(program: &mut IrProgram, builder: &TermBuilder) {
    if !program.permissions.rewrites_expressions {
        return;
    }
    let readable = FlowGraph::new(program).compute_readable_variables(program, builder);
    for (instruction, readable) in program.instructions.iter_mut().zip(readable) {
        let original = instruction.operation.clone();
        Simplifier { builder, readable }.simplify_operation(&mut instruction.operation);
        if !instruction.fits_stack() {
            instruction.operation = original;
        }
    }
}

/// The index at which a variable can be initialised for the rest of the program: after the last CLEAR, if all of them
/// are at the start.
fn find_prologue_index(program: &IrProgram) -> Option<usize> {
    let instructions = &program.instructions;
    // RUN without a line number passes through the start again.
    let is_clear = |instruction: &Instruction| {
        instruction.operation.clears_variables()
            && instruction.operation.match_command("RUN").is_none_or(|run| run.parts.len() > 1)
    };
    let label_count = instructions.iter().take_while(|instruction| instruction.operation.as_label().is_some()).count();
    let index = instructions.iter().rposition(is_clear).map_or(label_count, |last| last + 1);
    let is_straight = instructions[label_count..index].iter().all(|instruction| {
        let operation = &instruction.operation;
        operation.is_sequential() || operation.clears_variables() && operation.falls_through()
    });
    let is_pinned = |instruction: &Instruction| matches!(instruction.operation, Operation::Label(label) if program.is_external(label));
    // A new line before a label is better than an assignment in the main loop.
    let is_hot = index == label_count
        && instructions.first()?.frequency > 16.0
        && !instructions[..label_count].iter().any(is_pinned);
    (is_straight && program.autostart.is_none() && program.permissions.restructures).then_some(if is_hot {
        0
    } else {
        index
    })
}

/// Creates an instruction without a source that runs once.
fn create_prologue_instruction(operation: Operation) -> Instruction {
    Instruction { operation, origins: Vec::new(), frequency: 1.0, max_stack_size: usize::MAX }
}
