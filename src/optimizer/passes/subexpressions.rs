//! Evaluates a repeated expression once, into a variable.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Objective;
use crate::basic::analysis::ValueRange;
use crate::optimizer::ir::{
    FlowGraph, Instruction, IrProgram, Operation, Term, TermBuilder, TermKind, Variable, VariableId, VariableSet,
};

/// Limits the run time, since each change reanalyses the program.
const MAX_SHARED_COUNT: usize = 24;
/// The number of repeated expressions that are examined.
const MAX_CANDIDATE_COUNT: usize = 96;
/// The greatest number of instructions for which a value is kept.
const MAX_SPAN_LENGTH: usize = 48;

/// The instructions that replace `span`, the first of which assigns the shared value.
struct Sharing {
    span: Range<usize>,
    instructions: Vec<Instruction>,
}

pub fn share_subexpressions(program: &mut IrProgram, builder: &TermBuilder, size_per_cycle: f64) {
    if !program.permissions.restructures {
        return;
    }
    let mut objective = Objective::new(builder, program, size_per_cycle);
    let mut free_letters = [program.count_free_letters(false), program.count_free_letters(true)];
    let mut flow = FlowGraph::new(program);
    let mut readable = flow.compute_readable_variables(program, builder);
    // Each variable that holds a shared value, and the instructions in which it does.
    let mut holders: Vec<(VariableId, Range<usize>)> = Vec::new();
    for term in list_repeated_terms(program, builder) {
        let mut index = 0;
        while index < program.instructions.len() && holders.len() < MAX_SHARED_COUNT {
            index += 1;
            let start = index - 1;
            if term.variables.subtract(flow.accesses[start].read) != VariableSet::default()
                || !can_evaluate_before(&program.instructions[start].operation, &term, readable[start])
            {
                continue;
            }
            let span = find_span(program, &flow, start, &term);
            let is_free = |variable: &VariableId| {
                (program.variables[variable.0].suffix() == "$") == term.is_string
                    && holders
                        .iter()
                        .all(|(other, used)| other != variable || used.end <= span.start || span.end <= used.start)
            };
            let reused = holders.iter().map(|&(variable, _)| variable).find(is_free);
            let variable = reused.unwrap_or(VariableId(program.variables.len()));
            if reused.is_none() && free_letters[usize::from(term.is_string)] == 0 {
                continue;
            }
            objective.cycles.positions.resize(program.variables.len() + 1, objective.cycles.positions[0]);
            let Some(Sharing { span, instructions }) = share_term(program, &objective, &term, span, variable) else {
                continue;
            };
            if reused.is_none() {
                free_letters[usize::from(term.is_string)] -= 1;
                program.add_variable(Variable::generate(term.is_string, ValueRange::UNKNOWN));
            }
            program.instructions.splice(span.clone(), instructions);
            for (_, used) in &mut holders {
                *used =
                    used.start + usize::from(used.start > span.start)..used.end + usize::from(used.end > span.start);
            }
            holders.push((variable, span.start..span.end + 1));
            flow = FlowGraph::new(program);
            readable = flow.compute_readable_variables(program, builder);
            index = span.end + 1;
        }
    }
}

/// The pure terms that occur more than once, by descending total size.
fn list_repeated_terms(program: &IrProgram, builder: &TermBuilder) -> Vec<Term> {
    let (mut counts, mut terms) = (FxHashMap::<&Term, usize>::default(), Vec::new());
    for instruction in &program.instructions {
        instruction.operation.visit_values(|term| {
            term.walk(&mut |part| {
                let is_value = !part.operands.is_empty() && !matches!(part.kind, TermKind::Range { .. });
                let can_store = builder.is_exact(part)
                    && (!part.is_string || !builder.cost_model.dialect().memory_map().has_string_heap);
                if is_value && can_store && !part.is_volatile && !part.leaks_stack {
                    let count = counts.entry(part).or_default();
                    *count += 1;
                    terms.extend((*count == 2).then_some(part));
                }
            })
        });
    }
    terms.sort_by_cached_key(|term| std::cmp::Reverse((counts[term] - 1) * (builder.measure_term(term, u8::MAX) - 1)));
    terms.into_iter().take(MAX_CANDIDATE_COUNT).cloned().collect()
}

/// The first occurrence of `term` in `operation`. Its facts can differ from those of `term`.
fn find_occurrence<'a>(operation: &'a Operation, term: &Term) -> Option<&'a Term> {
    let mut found = None;
    operation.visit_values(|value| value.walk(&mut |part| found = found.or((part == term).then_some(part))));
    found
}

/// Whether `operation` evaluates `term`, and an error in it would precede all effects of `operation`.
fn can_evaluate_before(operation: &Operation, term: &Term, readable: VariableSet) -> bool {
    let evaluates_first =
        matches!(operation, Operation::Assign { .. } | Operation::Branch(_) | Operation::LoopStart(_));
    can_rewrite(operation, term)
        && find_occurrence(operation, term).is_some_and(|found| evaluates_first || found.is_removable(readable))
}

/// Whether `operation` evaluates its operands before it changes a variable of `term`.
fn can_rewrite(operation: &Operation, term: &Term) -> bool {
    !operation.any_term(|term| term.leaks_stack)
        && (matches!(operation, Operation::Assign { .. })
            || !operation.find_accesses().written.overlaps(term.variables))
}

/// The instructions from `start` in which `term` has the value that it has at `start`.
fn find_span(program: &IrProgram, flow: &FlowGraph, start: usize, term: &Term) -> Range<usize> {
    let limit = program.instructions.len().min(start + MAX_SPAN_LENGTH);
    let is_last = |&index: &usize| {
        flow.accesses[index].written.overlaps(term.variables) || program.instructions[index].operation.is_call()
    };
    let last = (start..limit).find(is_last);
    // Control must not return into the span from its last instruction, which can change the value.
    let (mut end, mut source_end) = last.map_or((limit, limit), |last| (last + 1, last));
    let is_entered = |index: usize, source_end: usize| {
        flow.is_entry[index] || flow.predecessors[index].iter().any(|source| !(start..source_end).contains(source))
    };
    while let Some(entered) = (start + 1..end).find(|&index| is_entered(index, source_end)) {
        (end, source_end) = (entered, source_end.min(entered));
    }
    start..end
}

fn share_term(
    program: &IrProgram,
    objective: &Objective,
    term: &Term,
    span: Range<usize>,
    variable: VariableId,
) -> Option<Sharing> {
    let (builder, old) = (objective.builder, &program.instructions[span.clone()]);
    let value = find_occurrence(&old[0].operation, term).filter(|value| builder.is_exact(value))?;
    let create_variable =
        |occurrence: &Term| builder.create_variable(variable, occurrence.range.clone(), term.is_string);
    let mut instructions =
        vec![old[0].derive(Operation::Assign { target: create_variable(value), value: value.clone() })];
    let mut gain = -objective.evaluate(&instructions[0]);
    for instruction in old {
        let mut new = instruction.clone();
        if find_occurrence(&new.operation, term).is_some() && can_rewrite(&new.operation, term) {
            new.operation.rewrite_values(builder, |value| {
                builder.substitute(value, &mut |part| (part == term).then(|| create_variable(part)))
            });
            gain += objective.evaluate(instruction) - objective.evaluate(&new);
        }
        instructions.push(new);
    }
    // The whole span stays reserved, because a loop can lead from its end back to a use.
    (gain > 0.0).then_some(Sharing { span, instructions })
}
