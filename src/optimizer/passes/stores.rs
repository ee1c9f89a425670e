//! Removes assignments: those that change nothing, those that nothing reads, and those that one statement reads.

use crate::optimizer::ir::{FlowGraph, IrProgram, Operation, Term, TermBuilder, VariableId};

/// Removing a store can make another dead.
const MAX_ROUND_COUNT: usize = 4;
/// The number of instructions across which a value is moved to its use.
const MAX_INLINING_DISTANCE: usize = 6;

/// Must run before any other store is removed, because it relies on the proven ranges of assigned variables.
pub fn remove_redundant_stores(program: &mut IrProgram, builder: &TermBuilder) {
    let readable = FlowGraph::new(program).compute_readable_variables(program, builder);
    let is_removed: Vec<bool> = (program.instructions.iter().zip(readable))
        .map(|(instruction, readable)| {
            let Operation::Assign { target, value } = &instruction.operation else { return false };
            let is_known = target.range.as_constant().is_some() && target.range == value.range;
            let is_plain = program.match_plain_assignment(instruction).is_some();
            is_plain && (is_known || target == value) && target.is_removable(readable) && value.is_removable(readable)
        })
        .collect();
    program.remove_instructions(&is_removed);
}

pub fn remove_dead_stores(program: &mut IrProgram, builder: &TermBuilder) {
    for _ in 0..MAX_ROUND_COUNT {
        let flow = FlowGraph::new(program);
        let (live, readable) =
            (flow.compute_live_variables(program), flow.compute_readable_variables(program, builder));
        let is_removed: Vec<bool> = (program.instructions.iter().enumerate())
            .map(|(index, instruction)| {
                program.match_plain_assignment(instruction).is_some_and(|(variable, value)| {
                    !live[index + 1].contains(variable)
                        && value.is_removable(readable[index])
                        && program.stores_exactly(variable, value)
                })
            })
            .collect();
        if !is_removed.contains(&true) {
            break;
        }
        program.remove_instructions(&is_removed);
    }
}

/// Substitutes the value of an assignment for its only use, which also turns `x=x+d:x=x AND 255` into one statement.
pub fn inline_variables(program: &mut IrProgram, builder: &TermBuilder) {
    let mut flow = FlowGraph::new(program);
    let (live, readable) = (flow.compute_live_variables(program), flow.compute_readable_variables(program, builder));
    let mut is_removed = vec![false; program.instructions.len()];
    // The last consumer whose operands have moved. The liveness before it is out of date.
    let mut stale_end = 0;
    for index in 0..program.instructions.len() {
        let Some((variable, value)) = program.match_plain_assignment(&program.instructions[index]) else { continue };
        let value = value.clone();
        if value.leaks_stack || !builder.is_exact(&value) || !program.stores_exactly(variable, &value) {
            continue;
        }
        let is_removable = value.is_removable(readable[index]);
        let Some(consumer) =
            find_consumer(program, &flow, index, variable, is_removable).filter(|&consumer| consumer >= stale_end)
        else {
            continue;
        };
        let mut inlined = program.instructions[consumer].clone();
        let is_dead = flow.accesses[consumer].overwritten.contains(variable)
            || flow.successors[consumer].iter().all(|&next| !live[next].contains(variable));
        if !is_dead || !can_absorb(&inlined.operation, variable, &value, is_removable) {
            continue;
        }
        inlined.operation.rewrite_values(builder, |term| {
            builder.substitute(term, &mut |part| (part.as_variable() == Some(variable)).then(|| value.clone()))
        });
        if inlined.fits_stack()
            && builder.measure_operation(&inlined.operation) <= builder.cost_model.max_line_size * 2 / 3
        {
            inlined.add_origins(&program.instructions[index].origins);
            flow.accesses[consumer] = inlined.operation.find_accesses();
            program.instructions[consumer] = inlined;
            (is_removed[index], stale_end) = (true, consumer);
        }
    }
    program.remove_instructions(&is_removed);
}

/// The first instruction that reads the `variable` assigned at `index`, if the value can be evaluated there instead.
fn find_consumer(
    program: &IrProgram,
    flow: &FlowGraph,
    index: usize,
    variable: VariableId,
    is_removable: bool,
) -> Option<usize> {
    for next in index + 1..program.instructions.len().min(index + 1 + MAX_INLINING_DISTANCE) {
        let accesses = &flow.accesses[next];
        if accesses.read.contains(variable) {
            return Some(next);
        }
        let is_transparent =
            program.instructions[next].operation.is_sequential() && !accesses.conflicts_with(&flow.accesses[index]);
        if !is_removable || !is_transparent {
            break;
        }
    }
    None
}

/// Whether `operation` reads `variable` once, and can evaluate `value` there without a change in the order of effects.
fn can_absorb(operation: &Operation, variable: VariableId, value: &Term, is_removable: bool) -> bool {
    let (mut plain_count, mut total_count) = (0, 0);
    operation
        .visit_values(|term| term.walk(&mut |part| plain_count += usize::from(part.as_variable() == Some(variable))));
    operation.visit_terms(|term, is_written| {
        if !is_written || term.as_variable().is_none() {
            term.visit_variables(&mut |named| total_count += usize::from(named == variable));
        }
    });
    let evaluates_first = match operation {
        Operation::Assign { .. } | Operation::Branch(_) => true,
        // The C64 assigns the counter before it evaluates the limit.
        Operation::LoopStart(start) if start.variable == variable || value.variables.contains(start.variable) => {
            return false;
        }
        Operation::LoopStart(_) => true,
        Operation::Command(command)
            if !operation.is_sequential() || command.keyword == "READ" || command.keyword == "DIM" =>
        {
            return false;
        }
        Operation::Command(command) => matches!(command.keyword, "POKE" | "BEEP" | "BORDER" | "PAUSE"),
        _ => false,
    };
    let keeps_order = is_removable || evaluates_first && !operation.any_term(|term| term.is_volatile);
    plain_count == 1 && total_count == 1 && keeps_order && !operation.any_term(|term| term.leaks_stack)
}
