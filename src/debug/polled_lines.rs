//! Finds the joystick lines that a listing polls, from the masks that it applies to a port.

use rustc_hash::FxHashMap;

use super::playtest::list_candidate_inputs;
use crate::basic::{Expr, ExprKind, Operator, StatementKind};
use crate::machine::{InputState, Machine};
use crate::project::Program;

fn parse_number(expr: &Expr) -> Option<u16> {
    if let ExprKind::Number(number) = expr.strip_parentheses().kind { Some(number as u16) } else { None }
}

/// Returns the constant address whose byte `expr` holds, as it is or inverted as in `255-PEEK(a)`.
fn find_port(expr: &Expr, find_variable_port: &dyn Fn(&Expr) -> Option<u16>) -> Option<u16> {
    match &expr.strip_parentheses().kind {
        ExprKind::Call("PEEK", arguments) => parse_number(arguments.first()?),
        ExprKind::Binary(Operator::Subtract, _, operand) | ExprKind::Unary(Operator::Not, operand) => {
            find_port(operand, find_variable_port)
        }
        _ => find_variable_port(expr.strip_parentheses()),
    }
}

/// Lists the lines that `program` tests, as in `j AND 4` or `WAIT a,16`. `machine` shows which bit each line changes.
pub fn list_polled_lines(program: &Program, machine: &dyn Machine) -> Vec<InputState> {
    let (basic, mut ports, mut masks) = (program.basic(), FxHashMap::default(), Vec::new());
    for (_, statement) in basic.iter_statements() {
        if let StatementKind::Let { target, value } = &statement.kind {
            ports.extend(basic.compute_variable_key(target).zip(find_port(value, &|_| None)));
        }
    }
    let find_variable_port = |variable: &Expr| ports.get(&basic.compute_variable_key(variable)?).copied();
    for (_, statement) in basic.iter_statements() {
        if let Some([address, mask, ..]) = statement.match_command("WAIT") {
            masks.extend(parse_number(address).zip(parse_number(mask)));
        }
        statement.walk(&mut |expr| {
            if let ExprKind::Binary(Operator::And, value, mask) = &expr.kind {
                masks.extend(find_port(value, &find_variable_port).zip(parse_number(mask)));
            }
        });
    }
    let is_tested = |&line: &InputState| {
        let mut pressed = machine.clone_box();
        pressed.set_input(line);
        // A wider mask, such as 31, only removes the other bits.
        masks
            .iter()
            .any(|&(port, mask)| mask.is_power_of_two() && u16::from(pressed.peek(port) ^ machine.peek(port)) == mask)
    };
    let lines = list_candidate_inputs(program.model().spec().input).into_iter().filter(|input| input.matrix() == 0);
    lines.filter(is_tested).collect()
}
