//! Shortens DATA items, turns tables of bytes into strings, and removes RESTOREs and items that have no effect.

use super::data_pointer::{Reader, find_readers, list_read_targets};
use crate::basic::Operator;
use crate::basic::analysis::ValueRange;
use crate::optimizer::algebra::{Simplifier, Usage};
use crate::optimizer::ir::{
    DataItem, Emitter, FlowGraph, IrProgram, Operation, Part, Term, TermBuilder, TermKind, VariableSet,
};

/// Limits the run time, since each RESTORE needs an analysis.
const MAX_REMOVED_RESTORE_COUNT: usize = 16;
/// The room that a line must have beside a string of bytes, for the statement that reads it.
const STRING_STATEMENT_SIZE: usize = 34;

pub fn shorten_data(program: &mut IrProgram, builder: &TermBuilder) {
    if !program.permissions.restructures || program.data.is_empty() {
        return;
    }
    if let Some(readers) = find_readers(program) {
        rebuild_data(program, &readers);
    }
    let read_types = |reader: &Reader| {
        let targets = program.instructions[reader.instructions.clone()]
            .iter()
            .flat_map(|instruction| list_read_targets(&instruction.operation));
        targets.fold([false; 2], |[has_number, has_string], target| {
            [has_number || !target.is_string, has_string || target.is_string]
        })
    };
    let all = || vec![Reader { instructions: 0..program.instructions.len(), items: 0..program.data.len() }];
    let mut types = vec![[false; 2]; program.data.len()];
    for reader in find_readers(program).unwrap_or_else(all) {
        let [has_number, has_string] = read_types(&reader);
        types[reader.items].iter_mut().for_each(|known| *known = [known[0] || has_number, known[1] || has_string]);
    }
    for (item, [is_number, is_string]) in program.data.iter_mut().zip(types) {
        item.code = match &item.code {
            Part::Bytes(text) => Part::Bytes(shorten_text(text, item.integer.filter(|_| !is_string), is_number).into()),
            Part::Read(term) => {
                Part::Read(Simplifier { builder, readable: VariableSet::default() }.simplify(term, Usage::Value, 0))
            }
            _ => continue,
        };
    }
}

/// Shortens a literal item. `integer` is its value if it is read only as a number.
fn shorten_text(text: &[u8], integer: Option<f64>, can_be_read_as_number: bool) -> Vec<u8> {
    let is_plain = |content: &[u8]| {
        content
            .iter()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || b" !#$%&'()*+-./;<=>".contains(byte))
            && content.trim_ascii() == content
    };
    match (integer, text) {
        // An empty item is read as 0.
        (Some(0.0), _) => Vec::new(),
        (Some(value), _) => value.to_string().into_bytes(),
        (None, [b'"', content @ .., b'"']) if !can_be_read_as_number && is_plain(content) => content.to_vec(),
        _ => text.to_vec(),
    }
}

/// Keeps only the items of `readers`, in the order of the readers if that is possible, and removes needless RESTOREs.
fn rebuild_data(program: &mut IrProgram, readers: &[Reader]) {
    let mut is_listed = vec![false; program.data.len()];
    let items = readers.iter().flat_map(|reader| reader.items.clone());
    let by_reader: Vec<usize> = items.filter(|&item| !std::mem::replace(&mut is_listed[item], true)).collect();
    let by_text: Vec<usize> = (0..program.data.len()).filter(|&item| is_listed[item]).collect();
    for order in [by_reader, by_text] {
        let mut new_indices = vec![order.len(); program.data.len() + 1];
        order.iter().enumerate().for_each(|(new, &old)| new_indices[old] = new);
        for old in (0..program.data.len()).rev().filter(|&old| !is_listed[old]) {
            new_indices[old] = new_indices[old + 1];
        }
        let mut candidate =
            IrProgram { data: order.iter().map(|&item| program.data[item].clone()).collect(), ..program.clone() };
        for instruction in &mut candidate.instructions {
            if let Operation::Restore(item) = &mut instruction.operation {
                *item = new_indices[*item];
            }
        }
        let reads_same_items = |candidate: &IrProgram| {
            let is_same =
                |(new, old): (&Reader, &Reader)| new.items.clone().map(|item| order[item]).eq(old.items.clone());
            find_readers(candidate)
                .is_some_and(|new| new.len() == readers.len() && new.iter().zip(readers).all(is_same))
        };
        if !reads_same_items(&candidate) {
            continue;
        }
        let restores = (0..candidate.instructions.len())
            .rev()
            .filter(|&index| matches!(candidate.instructions[index].operation, Operation::Restore(_)));
        for index in restores.take(MAX_REMOVED_RESTORE_COUNT).collect::<Vec<_>>() {
            let restore = candidate.instructions.remove(index);
            if !reads_same_items(&candidate) {
                candidate.instructions.insert(index, restore);
            }
        }
        *program = candidate;
        return;
    }
}

/// Replaces the READ of each loop over bytes by a lookup in a string that can be typed. Returns whether it has.
pub fn pack_data(program: &mut IrProgram, builder: &TermBuilder) -> bool {
    let is_allowed =
        program.permissions.restructures && program.permissions.allocates_strings && !program.data.is_empty();
    let Some(readers) = is_allowed.then(|| find_readers(program)).flatten() else { return false };
    let live = FlowGraph::new(program).compute_live_variables(program);
    let (mut candidate, mut is_packed) = (program.clone(), vec![false; program.data.len()]);
    let mut remaining = Vec::new();
    for reader in &readers {
        let is_shared = readers.iter().any(|other| {
            other != reader && other.items.start < reader.items.end && reader.items.start < other.items.end
        });
        match (!is_shared).then(|| create_lookup(program, builder, reader, &live)).flatten() {
            Some((index, lookup)) => {
                candidate.instructions[index].operation = lookup;
                program.data[reader.items.clone()]
                    .iter()
                    .for_each(|item| candidate.instructions[index].add_origins(&[item.origin]));
                is_packed[reader.items.clone()].fill(true);
            }
            None => remaining.push(reader.clone()),
        }
    }
    if remaining.len() == readers.len() {
        return false;
    }
    let shift = |item: usize| item - is_packed[..item].iter().filter(|&&is_packed| is_packed).count();
    for instruction in &mut candidate.instructions {
        if let Operation::Restore(item) = &mut instruction.operation {
            *item = shift(*item);
        }
    }
    candidate.data = program
        .data
        .iter()
        .zip(&is_packed)
        .filter(|(_, is_packed)| !**is_packed)
        .map(|(item, _)| item.clone())
        .collect();
    remaining.iter_mut().for_each(|reader| reader.items = shift(reader.items.start)..shift(reader.items.end));
    rebuild_data(&mut candidate, &remaining);
    *program = candidate;
    true
}

fn measure_item(item: &DataItem, builder: &TermBuilder) -> usize {
    let mut emitter = Emitter::new(builder, None, None);
    emitter.write_part(&item.code);
    emitter.size + 1
}

/// If the READ at `index` only feeds a POKE, its values may be 256 too low. Returns the greatest offset of their codes
/// for which no other statement can notice that.
fn find_max_wrapping_offset(program: &IrProgram, reader: &Reader, index: usize, live: &[VariableSet]) -> Option<i32> {
    let variable = list_read_targets(&program.instructions[index].operation).first()?.as_variable()?;
    let [address, value] = program.instructions[index + 1].operation.match_command("POKE")?.list_operands()[..] else {
        return None;
    };
    let mut can_read_variable = address.variables.contains(variable);
    address.walk(&mut |part| {
        can_read_variable |= matches!(part.kind, TermKind::Call("VAL" | "VAL$") | TermKind::UserCall(_))
    });
    if can_read_variable || value.as_variable() != Some(variable) {
        return None;
    }
    if !live[index + 2].contains(variable) && !program.variables[variable.0].is_observed {
        return Some(255);
    }
    // After a loop that does nothing else, the variable holds the last item.
    (reader.instructions == (index - 1..index + 3)).then_some(255 - program.data[reader.items.end - 1].integer? as i32)
}

/// Returns the index of the only READ of the loop `reader`, and a shorter assignment that replaces it and its items.
fn create_lookup(
    program: &IrProgram,
    builder: &TermBuilder,
    reader: &Reader,
    live: &[VariableSet],
) -> Option<(usize, Operation)> {
    let Operation::LoopStart(start) = &program.instructions[reader.instructions.start].operation else { return None };
    let (first, last) = (start.from.range.as_constant()?, start.to.range.as_constant()?);
    let items = &program.data[reader.items.clone()];
    let index = reader
        .instructions
        .clone()
        .find(|&index| program.instructions[index].operation.match_command("READ").is_some())?;
    let [target] = list_read_targets(&program.instructions[index].operation)[..] else { return None };
    let is_single_read = start.step.is_none() && items.len() as f64 == last - first + 1.0;
    if !is_single_read
        || target.is_string
        || items.len() + STRING_STATEMENT_SIZE > builder.cost_model.max_line_size.min(255 + STRING_STATEMENT_SIZE)
    {
        return None;
    }
    let values: Vec<f64> = items.iter().map(|item| item.integer).collect::<Option<_>>()?;
    let max_wrapping_offset = match values.iter().all(|value| (0.0..256.0).contains(value)) {
        true if builder.is_bitwise() => Some(255),
        true if builder.semantics.wraps_poked_values => find_max_wrapping_offset(program, reader, index, live),
        _ => None,
    };
    let is_typeable: Vec<bool> = (0..=255).map(|code| builder.is_typeable(code)).collect();
    let encode = |offset: i32, wraps: bool| -> Option<Vec<u8>> {
        let convert = |value: &f64| {
            if wraps { Some((*value as i32 + offset) as u8) } else { u8::try_from(*value as i32 + offset).ok() }
        };
        values.iter().map(|value| convert(value).filter(|&code| is_typeable[usize::from(code)])).collect()
    };
    let wrapping_offsets = max_wrapping_offset.into_iter().flat_map(|max_offset| 0..=max_offset);
    let mut encodings = (0..256).map(|offset| (offset, false)).chain(wrapping_offsets.map(|offset| (offset, true)));
    let (text, offset, wraps) = encodings.find_map(|(offset, wraps)| Some((encode(offset, wraps)?, offset, wraps)))?;
    let add = |term: Term, amount: f64| match amount {
        0.0 => term,
        _ => builder.create_binary(
            term,
            if amount < 0.0 { Operator::Subtract } else { Operator::Add },
            builder.create_integer(amount.abs()),
        ),
    };
    let position =
        add(builder.create_variable(start.variable, ValueRange::from_integers(first, last), false), 1.0 - first);
    let operands = vec![builder.create_string(&text), position];
    let code = match builder.has_keyword("MID$") {
        true => builder.create_call("ASC", vec![builder.create_call("MID$", operands)]),
        false => builder.create_call("CODE", vec![builder.create_node(TermKind::Slice, operands, true)]),
    };
    let mut value = add(code.refine(|node| node.can_fail = false), -f64::from(offset));
    if wraps && builder.is_bitwise() {
        value = builder.create_binary(value, Operator::And, builder.create_integer(255.0));
    }
    let lookup = program.instructions[index].derive(Operation::Assign { target: target.clone(), value });
    // The variable of a value that is used once disappears later.
    let old_size = items.iter().map(|item| measure_item(item, builder)).sum::<usize>()
        + builder.measure_operation(&program.instructions[index].operation);
    (builder.measure_operation(&lookup.operation) <= old_size + 4 && lookup.fits_stack())
        .then_some((index, lookup.operation))
}
