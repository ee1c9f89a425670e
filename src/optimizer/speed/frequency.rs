//! Estimates how often each instruction runs, from the nesting of loops and the form of conditions.

use std::collections::BTreeMap;

use crate::basic::Operator;
use crate::optimizer::ir::{FlowGraph, IrProgram, Operation, Term, TermKind};

/// The iterations assumed for the innermost loop that reads input and has an effect, for a loop around it, and for any
/// other loop without a known count.
const MAIN_LOOP_ITERATIONS: f64 = 1000.0;
const OUTER_LOOP_ITERATIONS: f64 = 2.0;
const DEFAULT_ITERATIONS: f64 = 8.0;
/// A longer counted loop is a delay or a set-up, which must not outweigh the main loop.
const MAX_COUNTED_ITERATIONS: f64 = 32.0;
/// A loop of fewer instructions only waits.
const MIN_MAIN_LOOP_LENGTH: usize = 5;
/// The depth of calls through which frequencies are propagated.
const MAX_CALL_DEPTH: usize = 4;
const MAX_FREQUENCY: f64 = 1e7;

/// The instructions from the target of backward edges to their last source.
struct Loop {
    first: usize,
    last: usize,
    iteration_count: f64,
}

fn estimate_truth(condition: &Term) -> f64 {
    let estimate_operand = |index: usize| estimate_truth(&condition.operands[index]);
    match condition.kind {
        TermKind::Binary(Operator::Equal) => 0.2,
        TermKind::Binary(Operator::NotEqual) => 0.8,
        TermKind::Binary(Operator::And) => estimate_operand(0) * estimate_operand(1),
        TermKind::Binary(Operator::Or) => 1.0 - (1.0 - estimate_operand(0)) * (1.0 - estimate_operand(1)),
        TermKind::Unary(Operator::Not) => 1.0 - estimate_operand(0),
        _ => 0.5,
    }
}

fn reads_input(operation: &Operation) -> bool {
    let mut is_found = operation.match_command("GET").or(operation.match_command("INPUT")).is_some();
    operation.visit_terms(|term, _| {
        term.walk(&mut |part| match part.kind {
            TermKind::Call("INKEY$" | "IN") => is_found = true,
            TermKind::Call("PEEK") => is_found |= part.operands[0].range.as_constant().is_some(),
            _ => {}
        })
    });
    is_found
}

fn count_iterations(operation: &Operation) -> Option<f64> {
    let Operation::LoopStart(start) = operation else { return None };
    let step = start.step.as_ref().map_or(Some(1.0), |step| step.range.as_constant())?;
    let count = ((start.to.range.as_constant()? - start.from.range.as_constant()?) / step).floor() + 1.0;
    (2.0..1e4).contains(&count).then_some(count)
}

/// Returns nested loops, ordered by their first instruction.
fn find_loops(program: &IrProgram, flow: &FlowGraph) -> Vec<Loop> {
    let instructions = &program.instructions;
    let mut last_sources = BTreeMap::new();
    for (index, targets) in flow.successors.iter().enumerate() {
        last_sources.extend(targets.iter().filter(|&&target| target <= index).map(|&target| (target, index)));
    }
    let subroutine_reads_input = |&callee: &usize| {
        let body = instructions[callee..].iter().map(|instruction| &instruction.operation);
        body.take_while(|operation| !matches!(operation, Operation::Return)).take(64).any(reads_input)
    };
    let mut input_counts = vec![0];
    for (index, instruction) in instructions.iter().enumerate() {
        let has_input =
            reads_input(&instruction.operation) || flow.callees[index].iter().take(4).any(subroutine_reads_input);
        input_counts.push(input_counts[index] + usize::from(has_input));
    }
    let (mut loops, mut first_main_loop) = (Vec::<Loop>::new(), usize::MAX);
    for (first, mut last) in last_sources.into_iter().rev() {
        for inner in loops.iter().rev() {
            if inner.first > last {
                break;
            }
            last = last.max(inner.last);
        }
        let counted = first.checked_sub(1).and_then(|before| count_iterations(&instructions[before].operation));
        let has_input = input_counts[last + 1] > input_counts[first];
        let iteration_count = match counted {
            _ if first_main_loop <= last => OUTER_LOOP_ITERATIONS,
            Some(count) if !has_input || count <= MAX_COUNTED_ITERATIONS => count.min(MAX_COUNTED_ITERATIONS),
            _ if !has_input => DEFAULT_ITERATIONS,
            _ if last - first < MIN_MAIN_LOOP_LENGTH => 1.0,
            _ => {
                first_main_loop = first;
                MAIN_LOOP_ITERATIONS
            }
        };
        loops.push(Loop { first, last, iteration_count });
    }
    loops.reverse();
    loops
}

/// The probability that the branch at `index` jumps, within the innermost loop `enclosing`.
fn estimate_probability(program: &IrProgram, flow: &FlowGraph, index: usize, enclosing: Option<&Loop>) -> f64 {
    let Operation::Branch(branch) = &program.instructions[index].operation else { return 0.0 };
    let truth = estimate_truth(&branch.condition);
    let probability = if branch.jumps_if { truth } else { 1.0 - truth };
    let Some(enclosing) = enclosing else { return probability };
    let leaves_loop =
        |target: Option<usize>| target.is_none_or(|target| !(enclosing.first..=enclosing.last).contains(&target));
    let transfer =
        program.instructions[index + 1..].iter().map(|next| &next.operation).find(|next| !next.is_sequential());
    let exit_probability = (1.0 / enclosing.iteration_count).min(0.5);
    match transfer {
        _ if leaves_loop(flow.find_label(branch.target)) => exit_probability,
        _ if index == enclosing.last => 1.0 - exit_probability,
        Some(Operation::Jump(label)) if leaves_loop(flow.find_label(*label)) => 1.0 - exit_probability,
        _ => probability,
    }
}

/// Sets the frequency of each instruction, the probability of each branch and the iteration count of each FOR.
pub fn estimate_frequencies(program: &mut IrProgram) {
    let (flow, count) = (FlowGraph::new(program), program.instructions.len());
    let loops = find_loops(program, &flow);
    let mut calls = vec![0f64; count + 1];
    for _ in 0..MAX_CALL_DEPTH {
        let mut incoming = std::mem::replace(&mut calls, vec![0.0; count + 1]);
        flow.roots.iter().for_each(|&root| incoming[root] += 1.0);
        // Each open loop, with the frequency at which it is entered.
        let (mut open, mut pending) = (Vec::<(&Loop, f64)>::new(), loops.iter().peekable());
        for index in 0..count {
            open.retain(|(open_loop, _)| open_loop.last >= index);
            let mut frequency = incoming[index].clamp(0.01, MAX_FREQUENCY);
            if let Some(entered) = pending.next_if(|next| next.first == index) {
                open.push((entered, frequency));
                frequency *= entered.iteration_count;
            }
            let probability = estimate_probability(program, &flow, index, open.last().map(|(innermost, _)| *innermost));
            let instruction = &mut program.instructions[index];
            instruction.frequency = frequency;
            match &mut instruction.operation {
                Operation::Branch(branch) => branch.probability = probability,
                Operation::LoopStart(start) => {
                    start.iteration_count =
                        pending.peek().filter(|next| next.first == index + 1).map_or(1.0, |next| next.iteration_count)
                }
                _ => {}
            }
            let successors = &flow.successors[index];
            for (position, &next) in successors.iter().enumerate().filter(|(_, next)| **next > index) {
                let share = match &instruction.operation {
                    Operation::Branch(_) if position == 0 => 1.0 - probability,
                    Operation::Branch(_) => probability,
                    Operation::LoopEnd(_) => 1.0,
                    Operation::LoopStart(start) if start.iteration_count > 1.0 => f64::from(position == 0),
                    _ => 1.0 / successors.len() as f64,
                };
                // A loop is left no more often than it is entered.
                let outermost_left = open.iter().find(|(open_loop, _)| open_loop.last < next);
                incoming[next] +=
                    outermost_left.map_or(frequency * share, |&(_, entered)| entered.min(frequency * share));
            }
            for &callee in &flow.callees[index] {
                calls[callee] += frequency / flow.callees[index].len() as f64;
            }
        }
    }
}
