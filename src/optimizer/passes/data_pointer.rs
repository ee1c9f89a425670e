//! Finds which DATA items each READ receives.

use std::ops::Range;

use crate::optimizer::ir::{FlowGraph, IrProgram, Operation, Part, Term};

/// A READ, or a counted loop without branches that contains READs.
#[derive(Clone, PartialEq)]
pub struct Reader {
    pub instructions: Range<usize>,
    /// The indices of the items that it reads.
    pub items: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Pointer {
    Unreached,
    At(usize),
    Unknown,
}

pub fn list_read_targets(operation: &Operation) -> Vec<&Term> {
    operation.match_command("READ").map_or(Vec::new(), |read| read.parts.iter().filter_map(Part::as_term).collect())
}

/// If a loop without branches and with a constant number of iterations begins at `index`, returns the index after its
/// NEXT and the number of items that it reads.
fn measure_loop(program: &IrProgram, flow: &FlowGraph, index: usize) -> Option<(usize, usize)> {
    let Operation::LoopStart(start) = &program.instructions[index].operation else { return None };
    let evaluate =
        |term: &Term| term.range.as_constant().filter(|_| term.is_integer_within(32767.0) && !term.leaks_stack);
    let (distance, step) =
        (evaluate(&start.to)? - evaluate(&start.from)?, start.step.as_ref().map_or(Some(1.0), evaluate)?);
    let iteration_count =
        Some((distance / step).floor() + 1.0).filter(|count| (1.0..65536.0).contains(count))? as usize;
    let (mut next, mut item_count) = (index + 1, 0usize);
    loop {
        match &program.instructions.get(next)?.operation {
            Operation::LoopEnd(end) => {
                let is_own = end.variables == [start.variable] && end.repeated_loops == [start.id];
                let keeps_counter =
                    (index + 1..next).all(|inner| !flow.accesses[inner].written.contains(start.variable));
                let is_closed = is_own && keeps_counter && flow.has_single_entry(index..next + 1);
                return is_closed.then(|| (next + 1, item_count.saturating_mul(iteration_count)));
            }
            Operation::LoopStart(_) => {
                let (end, count) = measure_loop(program, flow, next)?;
                (next, item_count) = (end, item_count.saturating_add(count));
            }
            Operation::Restore(_) => return None,
            operation if operation.is_sequential() => {
                (next, item_count) = (next + 1, item_count.saturating_add(list_read_targets(operation).len()))
            }
            _ => return None,
        }
    }
}

/// Returns the readers in the order of the text, or `None` unless each always reads the same existing items.
pub fn find_readers(program: &IrProgram) -> Option<Vec<Reader>> {
    let (flow, count) = (FlowGraph::new(program), program.instructions.len());
    // For the first instruction of each reader, the index after it and its number of items.
    let (mut extents, mut index) = (vec![None; count], 0);
    while index < count {
        let single = (index + 1, list_read_targets(&program.instructions[index].operation).len());
        extents[index] =
            Some(measure_loop(program, &flow, index).unwrap_or(single)).filter(|(_, item_count)| *item_count > 0);
        index = extents[index].map_or(index + 1, |(end, _)| end);
    }
    let callees: Vec<usize> = flow.callees.iter().flatten().copied().collect();
    let moves_pointer =
        |operation: &Operation| matches!(operation, Operation::Restore(_)) || operation.match_command("READ").is_some();
    let is_moved_by_calls = (flow.compute_reachability(&callees).into_iter().zip(&program.instructions))
        .any(|(is_reached, instruction)| is_reached && moves_pointer(&instruction.operation));
    let mut pointers = vec![Pointer::Unreached; count + 1];
    let mut pending: Vec<(usize, Pointer)> = flow.roots.iter().map(|&root| (root, Pointer::At(0))).collect();
    while let Some((index, incoming)) = pending.pop() {
        let pointer =
            if [Pointer::Unreached, incoming].contains(&pointers[index]) { incoming } else { Pointer::Unknown };
        if std::mem::replace(&mut pointers[index], pointer) == pointer || index == count {
            continue;
        }
        if let Some((end, item_count)) = extents[index] {
            let Pointer::At(first) = pointer else { return None };
            pending.push((
                end,
                Pointer::At(Some(first.saturating_add(item_count)).filter(|&next| next <= program.data.len())?),
            ));
            continue;
        }
        let after = match &program.instructions[index].operation {
            Operation::Restore(item) => Pointer::At(*item),
            operation if operation.match_command("RUN").is_some() => Pointer::At(0),
            // Only some ROMs reset the pointer with the variables.
            operation if operation.clears_variables() && pointer != Pointer::At(0) => Pointer::Unknown,
            operation if operation.is_call() && is_moved_by_calls => Pointer::Unknown,
            _ => pointer,
        };
        pending.extend(flow.callees[index].iter().map(|&callee| (callee, pointer)));
        pending.extend(flow.successors[index].iter().map(|&next| (next, after)));
    }
    let create_reader = |index: usize| {
        let (end, item_count) = extents[index]?;
        let Pointer::At(first) = pointers[index] else { return Some(None) };
        Some(Some(Reader { instructions: index..end, items: first..first + item_count }))
    };
    (0..count).filter_map(create_reader).collect()
}
