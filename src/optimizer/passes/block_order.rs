//! Reorders the chains of a program, which are the runs of instructions that only jumps and calls enter.

use std::ops::Range;

use super::jumps::simplify_jumps;
use super::subroutines::can_capture_skip;
use crate::optimizer::ir::{FlowGraph, IrProgram, Operation, TermBuilder};

/// Limits the run time, since each change reanalyses the program.
const MAX_MOVE_COUNT: usize = 24;

/// Moves a chain in place of the only jump to it, and then puts the most frequently entered chains first, where the
/// ROM's search for a line finds them soonest.
pub fn order_blocks(program: &mut IrProgram, builder: &TermBuilder) {
    if program.has_pinned_lines()
        || program.instructions.iter().any(|instruction| instruction.operation.match_command("DATA").is_some())
    {
        return;
    }
    for _ in 0..MAX_MOVE_COUNT {
        let Some((jump, chain)) = find_move(program) else { break };
        if jump < chain.start {
            program.instructions[jump + 1..chain.end].rotate_right(chain.len());
        } else {
            program.instructions[chain.start..=jump].rotate_left(chain.len());
        }
        simplify_jumps(program);
    }
    let (flow, mut chains) = (FlowGraph::new(program), list_chains(program));
    if chains.len() > 2
        && !builder.cost_model.counts_bytes
        && chains.iter().all(|chain| flow.has_internal_skips(program, chain.clone()))
    {
        let (start, end) = (chains[1].start, chains[chains.len() - 1].end);
        let mut entry_frequencies = vec![0.0; program.instructions.len()];
        for instruction in &program.instructions {
            for index in instruction.operation.targets().iter().filter_map(|&label| flow.find_label(label)) {
                entry_frequencies[index] += instruction.frequency;
            }
        }
        // Only a difference of an order of magnitude overrides the author's order.
        chains[1..]
            .sort_by_cached_key(|chain| -((entry_frequencies[chain.clone()].iter().sum::<f64>() + 1.0).log10() as i32));
        let sorted: Vec<_> =
            chains[1..].iter().flat_map(|chain| program.instructions[chain.clone()].to_vec()).collect();
        program.instructions.splice(start..end, sorted);
        simplify_jumps(program);
    }
}

/// Instructions that run off the end of the program are not part of any chain.
fn list_chains(program: &IrProgram) -> Vec<Range<usize>> {
    let (mut chains, mut start) = (Vec::new(), 0);
    for (index, instruction) in program.instructions.iter().enumerate() {
        // A FOR can skip to the code after a jump.
        let is_followed_by_label =
            program.instructions.get(index + 1).is_none_or(|next| next.operation.as_label().is_some());
        if !instruction.operation.falls_through() && is_followed_by_label {
            chains.push(start..index + 1);
            start = index + 1;
        }
    }
    chains
}

fn find_move(program: &IrProgram) -> Option<(usize, Range<usize>)> {
    let (flow, references) = (FlowGraph::new(program), program.count_references());
    list_chains(program).into_iter().skip(1).find_map(|chain| {
        let label = program.instructions[chain.start].operation.as_label()?;
        let &[jump] = &flow.predecessors[chain.start][..] else { return None };
        let can_move = references[label.0] == 1
            && matches!(program.instructions[jump].operation, Operation::Jump(_))
            && !chain.contains(&jump)
            && flow.has_internal_skips(program, chain.clone())
            && !can_capture_skip(program, &flow, &chain, jump);
        can_move.then_some((jump, chain))
    })
}
