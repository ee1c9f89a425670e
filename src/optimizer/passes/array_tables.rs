//! Replaces the assignments that fill an array with literals by a loop that reads them from DATA.

use crate::basic::analysis::ValueRange;
use crate::optimizer::ir::{
    Command, DataItem, Emitter, FlowGraph, Instruction, IrProgram, LoopEnd, LoopStart, Operation, Part, Term,
    TermBuilder, TermKind, Transfer, Variable, VariableId,
};

/// A loop is slower than assignments, so it replaces only those that run rarely.
const MAX_FREQUENCY: f64 = 16.0;
/// The number of instructions in which the assignments of one table are collected.
const MAX_SPAN_LENGTH: usize = 512;

/// The assignment of a literal to an element with a constant subscript.
struct Entry {
    /// The index of the instruction.
    index: usize,
    subscript: f64,
    target: Term,
    value: Term,
}

/// Converts one table, if the program has no DATA of its own. Returns whether it has done so.
pub fn read_array_table(program: &mut IrProgram, builder: &TermBuilder) -> bool {
    let uses_data = |instruction: &Instruction| {
        matches!(
            &instruction.operation,
            Operation::Restore(_) | Operation::Command(Command { keyword: "READ" | "DATA" | "RESTORE", .. })
        )
    };
    let has_resources = program.permissions.restructures
        && program.permissions.max_added_loop_count > 0
        && program.count_free_letters(false) > 0;
    if !has_resources || !program.data.is_empty() || program.instructions.iter().any(uses_data) {
        return false;
    }
    let flow = FlowGraph::new(program);
    let readable = flow.compute_readable_variables(program, builder);
    let (mut start, mut best) = (0, Vec::new());
    while start < program.instructions.len() {
        let mut entries: Vec<Entry> = Vec::new();
        for (index, instruction) in program.instructions.iter().enumerate().skip(start).take(MAX_SPAN_LENGTH) {
            let is_independent = |first: &Entry| {
                program.match_plain_assignment(instruction).is_some_and(|(variable, value)| {
                    value.is_removable(readable[index]) && program.stores_exactly(variable, value)
                }) && !flow.accesses[index].conflicts_with(&flow.accesses[first.index])
            };
            match match_entry(index, instruction)
                .filter(|entry| entries.first().is_none_or(|first| first.target.kind == entry.target.kind))
            {
                Some(entry) => entries.push(entry),
                None if entries.first().is_some_and(is_independent) => {}
                None => break,
            }
        }
        start = entries.last().map_or(start, |last| last.index) + 1;
        entries.sort_by(|a, b| a.subscript.total_cmp(&b.subscript));
        if entries.len() > best.len() && entries.array_windows().all(|[a, b]| a.subscript + 1.0 == b.subscript) {
            best = entries;
        }
    }
    replace_entries(program, builder, &flow, &best).is_some()
}

fn match_entry(index: usize, instruction: &Instruction) -> Option<Entry> {
    let Operation::Assign { target, value } = &instruction.operation else { return None };
    let (TermKind::Element(_), [subscript]) = (&target.kind, &target.operands[..]) else { return None };
    let subscript = subscript.as_number().filter(|_| subscript.is_integer_within(32767.0))?;
    let is_literal = value.as_string().is_some() || value.as_number().is_some() && value.is_integer_within(32767.0);
    (is_literal && instruction.frequency <= MAX_FREQUENCY).then(|| Entry {
        index,
        subscript,
        target: target.clone(),
        value: value.clone(),
    })
}

fn create_item(entry: &Entry, origin: usize, builder: &TermBuilder) -> DataItem {
    let integer = entry.value.as_number();
    let code = match (builder.cost_model.grammar().has_literal_data, entry.value.as_string()) {
        (false, _) => Part::Read(entry.value.clone()),
        (true, Some(text)) => Part::Bytes([b"\"", text, b"\""].concat().into()),
        (true, None) => Part::Bytes(
            integer.filter(|&value| value != 0.0).map_or(String::new(), |value| value.to_string()).into_bytes().into(),
        ),
    };
    DataItem { code, integer, origin }
}

/// `entries` have consecutive subscripts. Returns `None` unless the loop is shorter.
fn replace_entries(program: &mut IrProgram, builder: &TermBuilder, flow: &FlowGraph, entries: &[Entry]) -> Option<()> {
    let (first, last) = (entries.first()?, entries.last()?);
    let start = entries.iter().map(|entry| entry.index).min()?;
    let (counter, range) =
        (VariableId(program.variables.len()), ValueRange::from_integers(first.subscript, last.subscript));
    let target = builder.create_node(
        first.target.kind.clone(),
        vec![builder.create_variable(counter, range, false)],
        first.target.is_string,
    );
    let mut keyword = Emitter::new(builder, None, None);
    keyword.write_word(&["READ"]);
    let parts = vec![Part::Bytes(keyword.bytes.into()), Part::Write(target)];
    let later: Vec<usize> = flow.callees.iter().flatten().chain(&flow.successors[start]).copied().collect();
    let restore = flow.compute_reachability(&later)[start].then_some(Operation::Restore(0));
    // The ids of other loops are source statements that are not assignments.
    let id = *program.instructions[start].origins.first()?;
    let [from, to] = [first, last].map(|entry| builder.create_integer(entry.subscript));
    let operations = restore.into_iter().chain([
        Operation::LoopStart(LoopStart {
            id,
            variable: counter,
            from,
            to,
            step: None,
            can_skip: false,
            can_close_other_loops: false,
            iteration_count: entries.len() as f64,
        }),
        Operation::Command(Command {
            keyword: "READ",
            parts,
            transfer: Transfer::Next,
            targets: Vec::new(),
            is_frozen: false,
        }),
        Operation::LoopEnd(LoopEnd {
            variables: vec![counter],
            is_named: !builder.semantics.has_loop_frames,
            repeated_loops: vec![id],
        }),
    ]);
    let mut instructions: Vec<Instruction> = operations
        .map(|operation| Instruction { origins: Vec::new(), ..program.instructions[start].derive(operation) })
        .collect();
    let measure = |operation: &Operation| builder.measure_operation(operation) + 1;
    // Each line that holds some of the items needs the keyword DATA.
    let new_size = instructions.iter().map(|instruction| measure(&instruction.operation)).sum::<usize>() + 4;
    let saved_size: usize = entries
        .iter()
        .map(|entry| measure(&program.instructions[entry.index].operation) - builder.measure_term(&entry.value, 0) - 1)
        .sum();
    if saved_size <= new_size {
        return None;
    }
    let (mut is_removed, read_index) = (vec![false; program.instructions.len()], instructions.len() - 2);
    let mut data = Vec::new();
    for entry in entries {
        let origins = &program.instructions[entry.index].origins;
        instructions[read_index].add_origins(origins);
        data.push(create_item(entry, *origins.first()?, builder));
        is_removed[entry.index] = true;
    }
    program.data = data;
    program.remove_instructions(&is_removed);
    program.instructions.splice(start..start, instructions);
    program.add_variable(Variable { needs_letter: true, ..Variable::generate(false, ValueRange::UNKNOWN) });
    program.permissions.max_added_loop_count -= 1;
    Some(())
}
