//! Joins PRINT statements and their strings, and moves constant colours into the strings.

use crate::optimizer::algebra::MAX_JOINED_LENGTH;
use crate::optimizer::ir::{Instruction, IrProgram, Operation, Print, PrintItem, Term, TermBuilder, TermKind};

pub fn shorten_prints(program: &mut IrProgram, builder: &TermBuilder) {
    let mut result: Vec<Instruction> = Vec::with_capacity(program.instructions.len());
    for mut instruction in std::mem::take(&mut program.instructions) {
        if let Operation::Print(print) = &mut instruction.operation {
            let previous = result.last().map(|previous| &previous.operation);
            if previous.is_some_and(|previous| previous.match_command("CLS").is_some())
                && is_home_position(print.items.first())
            {
                print.items.remove(0);
            }
            embed_attributes(print, builder);
            join_strings(print, builder);
            if let Some(previous) = result.last_mut()
                && let Operation::Print(first) = &previous.operation
                && let Some(joined) = join_prints(first, print, builder)
            {
                previous.operation = joined;
                previous.max_stack_size = previous.max_stack_size.max(instruction.max_stack_size);
                previous.add_origins(&instruction.origins);
                continue;
            }
        }
        result.push(instruction);
    }
    program.instructions = result;
}

fn is_home_position(item: Option<&PrintItem>) -> bool {
    matches!(item, Some(PrintItem::Control("AT", position)) if position.iter().all(|term| term.as_number() == Some(0.0)))
}

/// The control code and the value of a constant attribute that can be typed into a string.
fn encode_attribute(item: &PrintItem, builder: &TermBuilder) -> Option<[u8; 2]> {
    let PrintItem::Control(keyword, arguments) = item else { return None };
    let attribute = builder.semantics.print_attributes.iter().find(|attribute| attribute.keyword == *keyword)?;
    let value = arguments[0].as_number()?;
    (f64::from(value as u8) == value && value as u8 <= attribute.max_typeable_value?)
        .then_some([attribute.code, value as u8])
}

/// Whether `text` leaves no control code waiting for its operands.
fn is_complete(text: &[u8]) -> bool {
    !text.iter().rev().take(2).any(|code| matches!(code, 16..=23))
}

/// Whether `term` can select a channel, as STR$ does, which resets the attributes of the current PRINT.
fn can_reset_attributes(term: &Term) -> bool {
    matches!(term.kind, TermKind::Call("STR$" | "VAL" | "VAL$" | "INKEY$" | "USR") | TermKind::UserCall(_))
        || term.operands.iter().any(can_reset_attributes)
}

/// Moves each constant attribute into the next string, across items that print nothing.
fn embed_attributes(print: &mut Print, builder: &TermBuilder) {
    for index in (0..print.items.len()).rev() {
        let Some(codes) = encode_attribute(&print.items[index], builder) else { continue };
        let is_transparent = |item: &PrintItem| matches!(item, PrintItem::Control("AT", position) if !position.iter().any(can_reset_attributes));
        let next = index + 1 + print.items[index + 1..].iter().take_while(|item| is_transparent(item)).count();
        if let Some(PrintItem::Value(term)) = print.items.get_mut(next)
            && let Some(text) = term.as_string()
        {
            *term = builder.create_string(&[&codes, text].concat());
            print.items.remove(index);
        }
    }
}

fn join_strings(print: &mut Print, builder: &TermBuilder) {
    let max_length = MAX_JOINED_LENGTH.max(builder.cost_model.max_line_size / 2);
    print.items.dedup_by(|second, first| {
        let (PrintItem::Value(first), PrintItem::Value(second)) = (first, second) else { return false };
        let joined = first.as_string().zip(second.as_string()).map(|(first, second)| [first, second].concat());
        joined
            .filter(|joined| joined.len() <= max_length)
            .map(|joined| *first = builder.create_string(&joined))
            .is_some()
    });
}

/// Whether `print` can change an attribute, which would last to the end of a joined statement.
fn can_set_attribute(print: &Print, builder: &TermBuilder) -> bool {
    let attributes = builder.semantics.print_attributes;
    !attributes.is_empty()
        && print.items.iter().any(|item| match item {
            PrintItem::Control(keyword, _) => attributes.iter().any(|attribute| attribute.keyword == *keyword),
            PrintItem::Value(term) => {
                term.is_string
                    && term.as_string().is_none_or(|text| {
                        !is_complete(text)
                            || text.iter().any(|code| attributes.iter().any(|attribute| attribute.code == *code))
                    })
            }
            PrintItem::Separator(_) => false,
        })
}

/// Whether `print` ends with a literal at a known position above the last rows, so that its newline cannot scroll.
fn has_inert_newline(print: &Print) -> bool {
    const LAST_SAFE_ROW: f64 = 18.0;
    let Some(start) = print.items.iter().rposition(|item| matches!(item, PrintItem::Control("AT", _))) else {
        return false;
    };
    let measure = |item: &PrintItem| match item {
        PrintItem::Value(term) if term.is_string => {
            term.as_string().filter(|text| text.iter().all(|code| (32..=164).contains(code))).map(<[u8]>::len)
        }
        PrintItem::Value(_) => Some(14),
        _ => None,
    };
    matches!(&print.items[start], PrintItem::Control(_, position) if position[0].range.magnitude() <= LAST_SAFE_ROW)
        && print.items[start + 1..].iter().map(measure).sum::<Option<usize>>().is_some_and(|length| length <= 32)
}

fn join_prints(first: &Print, second: &Print, builder: &TermBuilder) -> Option<Operation> {
    let has_apostrophe = !builder.cost_model.grammar().has_optional_semicolons;
    if can_set_attribute(first, builder) || first.has_newline && !has_apostrophe {
        return None;
    }
    let mut joined = Print { items: first.items.clone(), has_newline: second.has_newline };
    if first.has_newline
        && !(matches!(second.items.first(), Some(PrintItem::Control("AT", _))) && has_inert_newline(first))
    {
        joined.items.push(PrintItem::Separator(b'\''));
    }
    joined.items.extend(second.items.iter().cloned());
    if joined.has_newline && joined.items.last().is_some_and(PrintItem::suppresses_newline) {
        joined.items.push(has_apostrophe.then_some(PrintItem::Separator(b'\''))?);
        joined.has_newline = false;
    }
    join_strings(&mut joined, builder);
    // A long statement is hard to fit into a line.
    Some(Operation::Print(joined))
        .filter(|joined| builder.measure_operation(joined) <= builder.cost_model.max_line_size / 2)
}
