//! Removes commands that set what is set already, and joins commands that take lists.

use crate::optimizer::ir::{Instruction, IrProgram, Operation, Part, TermBuilder};

/// Removes the commands for a print attribute if all of them select its value at power-on.
pub fn remove_default_attributes(program: &mut IrProgram, builder: &TermBuilder) {
    if !program.permissions.tracks_print_state {
        return;
    }
    for attribute in builder.semantics.print_attributes {
        let mut commands = program
            .instructions
            .iter()
            .filter_map(|instruction| instruction.operation.match_command(attribute.keyword));
        if commands.all(|command| command.list_operands()[0].as_number() == Some(attribute.power_on_value.into())) {
            program.instructions.retain(|instruction| instruction.operation.match_command(attribute.keyword).is_none());
        }
    }
}

/// Turns `READ a: READ b` into `READ a,b`, and likewise DIM if the dialect's takes a list.
pub fn merge_lists(program: &mut IrProgram, builder: &TermBuilder) {
    let has_dim_lists = !builder.cost_model.grammar().has_string_slices;
    program.instructions.dedup_by(|second: &mut Instruction, first: &mut Instruction| {
        let size = builder.measure_operation(&first.operation) + builder.measure_operation(&second.operation);
        let (Operation::Command(list), Operation::Command(rest)) = (&mut first.operation, &second.operation) else {
            return false;
        };
        let is_list =
            list.keyword == rest.keyword && (list.keyword == "READ" || list.keyword == "DIM" && has_dim_lists);
        if !is_list || size > builder.cost_model.max_line_size / 2 {
            return false;
        }
        list.parts.push(Part::Bytes(b","[..].into()));
        list.parts.extend(rest.parts[1..].iter().cloned());
        first.max_stack_size = first.max_stack_size.max(second.max_stack_size);
        first.add_origins(&second.origins);
        true
    });
}
