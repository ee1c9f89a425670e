//! Inlines each subroutine that has one caller.

use std::ops::Range;

use super::jumps::simplify_jumps;
use crate::optimizer::ir::{FlowGraph, IrProgram, Operation, TermBuilder};

/// Limits the run time, since each change reanalyses the program.
const MAX_INLINED_COUNT: usize = 40;

pub fn inline_subroutines(program: &mut IrProgram, builder: &TermBuilder) {
    for _ in 0..MAX_INLINED_COUNT {
        let (flow, references) = (FlowGraph::new(program), program.count_references());
        let mut calls = 0..program.instructions.len();
        let Some((call, body)) =
            calls.find_map(|call| Some((call, find_body(program, builder, &flow, &references, call)?)))
        else {
            break;
        };
        let (exit, call_origins) = (program.add_label(), program.instructions[call].origins.clone());
        let mut instructions: Vec<_> = program.instructions.drain(body.clone()).collect();
        for instruction in &mut instructions {
            if matches!(instruction.operation, Operation::Return) {
                instruction.operation = Operation::Jump(exit);
            }
        }
        // The first statement also stands for the call, unless a loop returns to it.
        if flow.predecessors[body.start].is_empty() {
            instructions[1].add_origins(&call_origins);
        }
        let call = if call > body.start { call - body.len() } else { call };
        let mut exit_label = program.instructions[call].derive(Operation::Label(exit));
        exit_label.origins.clear();
        program.instructions.splice(call..=call, instructions.into_iter().chain([exit_label]));
        simplify_jumps(program);
    }
}

/// The instructions of the subroutine that `call` runs, if they can take its place.
fn find_body(
    program: &IrProgram,
    builder: &TermBuilder,
    flow: &FlowGraph,
    references: &[usize],
    call: usize,
) -> Option<Range<usize>> {
    let Operation::Call(label) = program.instructions[call].operation else { return None };
    let start = flow.find_label(label).filter(|start| !flow.roots.contains(start) && !program.is_external(label))?;
    let (mut end, mut last_target) = (start, start);
    let mut internal_reference_count = 0;
    while end <= last_target {
        let operation = &program.instructions.get(end)?.operation;
        if operation.clears_variables()
            || operation.match_command("DATA").is_some()
            || flow.successors[end].iter().any(|&next| next < start)
        {
            return None;
        }
        operation
            .visit_labels(|target| internal_reference_count += usize::from(target == label && !operation.is_call()));
        last_target = flow.successors[end].iter().copied().fold(last_target, usize::max);
        end += 1;
    }
    let body = start..end;
    let is_private = references[label.0] == internal_reference_count + 1
        && !body.contains(&call)
        && flow.predecessors[start].iter().all(|source| body.contains(source))
        && flow.has_single_entry(body.clone());
    // RETURN closes the loops of its subroutine.
    let keeps_loops = || match builder.semantics.has_loop_frames {
        true => flow.has_balanced_loops(program, body.clone()),
        false => flow.has_internal_skips(program, body.clone()) && !can_capture_skip(program, flow, &body, call),
    };
    (is_private && keeps_loops()).then_some(body)
}

/// Whether a FOR could skip to another NEXT if the instructions in `moved` stood at `destination`.
pub(super) fn can_capture_skip(
    program: &IrProgram,
    flow: &FlowGraph,
    moved: &Range<usize>,
    destination: usize,
) -> bool {
    let spanning = flow.skip_targets.iter().filter(|(start, end)| (start + 1..=*end).contains(&destination));
    spanning.into_iter().any(|&(start, _)| {
        let is_capturing = |index: usize| {
            matches!(program.instructions[index].operation, Operation::LoopEnd(_))
                && flow.accesses[index].written.overlaps(flow.accesses[start].overwritten)
        };
        moved.clone().any(is_capturing)
    })
}
