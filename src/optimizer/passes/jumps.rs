//! Removes needless jumps and labels, decided branches and unreachable code.

use crate::optimizer::ir::{FlowGraph, IrProgram, Label, Operation, TermBuilder};

/// Each round shortens the program, and few programs need more than three.
const MAX_ROUND_COUNT: usize = 8;

pub fn simplify_jumps(program: &mut IrProgram) {
    for _ in 0..MAX_ROUND_COUNT {
        let count = program.instructions.len();
        merge_labels(program);
        invert_branches(program);
        if program.permissions.restructures {
            remove_unreachable_code(program);
            merge_labels(program);
            thread_jumps(program);
        }
        if program.instructions.len() == count {
            break;
        }
    }
    merge_labels(program);
}

/// Whether `label` is among the labels that begin at `index`.
fn is_label_at(program: &IrProgram, index: usize, label: Label) -> bool {
    program.instructions[index..]
        .iter()
        .map_while(|instruction| instruction.operation.as_label())
        .any(|next| next == label)
}

/// Merges adjacent labels, and removes unused ones.
fn merge_labels(program: &mut IrProgram) {
    let mut replacements: Vec<Label> = (0..program.pinned_numbers.len()).map(Label).collect();
    for run in
        program.instructions.chunk_by(|a, b| a.operation.as_label().is_some() && b.operation.as_label().is_some())
    {
        let labels = || run.iter().filter_map(|instruction| instruction.operation.as_label());
        if let Some(last) = labels().next_back() {
            labels().for_each(|label| replacements[label.0] = last);
        }
    }
    for instruction in &mut program.instructions {
        instruction.operation.replace_labels(|label| replacements[label.0]);
    }
    let mut references = program.count_references();
    for label in program.instructions.iter().flat_map(|instruction| instruction.operation.targets()) {
        references[label.0] += 1;
    }
    program
        .instructions
        .retain(|instruction| instruction.operation.as_label().is_none_or(|label| references[label.0] > 0));
}

/// Turns a branch over a jump into one branch, and removes a jump to the next instruction.
fn invert_branches(program: &mut IrProgram) {
    let mut is_removed = vec![false; program.instructions.len()];
    for index in 0..program.instructions.len() {
        let Operation::Jump(target) = program.instructions[index].operation else { continue };
        let origins = program.instructions[index].origins.clone();
        if is_label_at(program, index + 1, target) {
            is_removed[index] = true;
        } else if index > 0
            && let Operation::Branch(branch) = &program.instructions[index - 1].operation
            && is_label_at(program, index + 1, branch.target)
            && let Operation::Branch(branch) = &mut program.instructions[index - 1].operation
        {
            (branch.jumps_if, branch.target, branch.probability) = (!branch.jumps_if, target, 1.0 - branch.probability);
            branch.jump_origins = origins;
            is_removed[index] = true;
        }
    }
    program.remove_instructions(&is_removed);
}

fn remove_unreachable_code(program: &mut IrProgram) {
    let flow = FlowGraph::new(program);
    let mut is_needed = flow.compute_reachability(&flow.roots);
    for &(start, end) in &flow.skip_targets {
        is_needed[end] |= is_needed[start];
    }
    let is_removed: Vec<bool> = (program.instructions.iter().zip(is_needed))
        .map(|(instruction, is_needed)| {
            !is_needed
                && instruction.operation.as_label().is_none()
                && instruction.operation.match_command("DATA").is_none()
        })
        .collect();
    program.remove_instructions(&is_removed);
}

/// Replaces a jump to a RETURN with a RETURN, and bypasses a jump that only other jumps reach. One that ends a block
/// is left to the packer, because the block's structure can be worth more.
fn thread_jumps(program: &mut IrProgram) {
    let flow = FlowGraph::new(program);
    let mut replacements: Vec<Label> = (0..program.pinned_numbers.len()).map(Label).collect();
    for [before, label, jump] in program.instructions.array_windows() {
        if let (false, Operation::Label(label), Operation::Jump(target)) =
            (before.operation.falls_through(), &label.operation, &jump.operation)
            && !program.is_external(*label)
        {
            replacements[label.0] = *target;
        }
    }
    for index in 0..program.instructions.len() {
        let Operation::Jump(label) = program.instructions[index].operation else { continue };
        let target = flow.find_label(label).and_then(|target| program.instructions.get(target + 1));
        if let Some(target) = target.filter(|target| matches!(target.operation, Operation::Return)) {
            let origins = target.origins.clone();
            program.instructions[index].operation = Operation::Return;
            program.instructions[index].add_origins(&origins);
        }
    }
    for instruction in &mut program.instructions {
        instruction.operation.replace_labels(|label| replacements[label.0]);
    }
}

/// Removes the branches whose outcome is known or makes no difference.
pub fn fold_branches(program: &mut IrProgram, builder: &TermBuilder) {
    let readable = FlowGraph::new(program).compute_readable_variables(program, builder);
    let mut is_removed = vec![false; program.instructions.len()];
    for index in 0..program.instructions.len() {
        let Operation::Branch(branch) = &program.instructions[index].operation else { continue };
        let range = &branch.condition.range;
        let outcome = if range.contains(0.0) { range.as_constant().map(|_| false) } else { Some(true) };
        if !branch.condition.is_removable(readable[index]) {
            continue;
        }
        if outcome == Some(!branch.jumps_if) || is_label_at(program, index + 1, branch.target) {
            is_removed[index] = true;
        } else if outcome.is_some() {
            let (target, origins) = (branch.target, branch.jump_origins.clone());
            program.instructions[index].operation = Operation::Jump(target);
            program.instructions[index].add_origins(&origins);
        }
    }
    program.remove_instructions(&is_removed);
    simplify_jumps(program);
}
