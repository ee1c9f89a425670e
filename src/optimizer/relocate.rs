//! Moves the literal addresses by which a program reads its own variables.

use super::code::{CostModel, apply_byte_edits};
use crate::basic::analysis::ControlFlowGraph;
use crate::basic::layout::find_program_addresses;
use crate::basic::{ExprKind, TokenizedProgram};

/// Returns the program with `lines`, in which PEEKs into the variables are adjusted by the change in length.
pub fn relocate_addresses(
    graph: &ControlFlowGraph,
    cost_model: CostModel,
    lines: &[(u16, Vec<u8>)],
) -> TokenizedProgram {
    let source = &graph.listing.program;
    let addresses: Vec<f64> =
        find_program_addresses(graph).iter().map(|address_use| address_use.address.into()).collect();
    let mut program = source.with_lines(cost_model.dialect(), lines.iter().cloned());
    // A new address may have another number of digits, which moves the variables again.
    for _ in 0..if addresses.is_empty() { 0 } else { 3 } {
        let shift = program.bytes.len() as f64 - source.bytes.len() as f64;
        let relocate_line = |(number, bytes): &(u16, Vec<u8>)| {
            let mut edits = Vec::new();
            for statement in cost_model.parse(bytes).statements {
                statement.walk(&mut |expr| {
                    let ExprKind::Call("PEEK", arguments) = &expr.kind else { return };
                    arguments[0].walk(&mut |part| match part.kind {
                        ExprKind::Number(value) if addresses.contains(&value) => edits
                            .push((part.range.clone(), cost_model.tokenize_expression(&(value + shift).to_string()))),
                        _ => {}
                    });
                });
            }
            edits.sort_by_key(|(range, _)| range.start);
            edits.dedup();
            (*number, apply_byte_edits(bytes, edits))
        };
        program = source.with_lines(cost_model.dialect(), lines.iter().map(relocate_line));
    }
    program
}
