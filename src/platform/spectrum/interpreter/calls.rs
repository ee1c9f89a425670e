//! The GO SUB stack: three bytes for each call, between the error return address and an end marker.

use super::DIRECT_LINE;
use crate::basic::interpreter::StatementLocation;
use crate::machine::Machine;
use crate::platform::spectrum::rom_layout::RomLayout;
use crate::platform::spectrum::system_variables::ERR_SP;

const END_MARKER: u8 = 0x3E;

/// Lists the calling statements, innermost first. The list is empty if the 128K's editor or machine code has moved the
/// stack.
pub fn read_call_stack(machine: &dyn Machine) -> Vec<StatementLocation> {
    let inner_error_returns = RomLayout::of(machine.model()).inner_error_returns;
    let outer_err_sp = |&address: &u16| {
        let saved_err_sp = machine.peek_word(address.wrapping_add(2));
        (inner_error_returns.contains(&machine.peek_word(address)) && saved_err_sp > address).then_some(saved_err_sp)
    };
    let error_return = std::iter::successors(Some(machine.peek_word(ERR_SP)), outer_err_sp).last().unwrap_or_default();
    let mut callers = Vec::new();
    for address in (error_return.saturating_add(2)..u16::MAX).step_by(3) {
        let line = machine.peek_word(address);
        match line.to_be_bytes()[0] {
            END_MARKER => return callers,
            0x40.. if line != DIRECT_LINE => break,
            _ => callers
                .push(StatementLocation::new(line, machine.peek(address.wrapping_add(2)).saturating_sub(1).into())),
        }
    }
    Vec::new()
}
