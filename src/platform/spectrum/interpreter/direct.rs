//! Makes the ROM evaluate, execute or jump by writing a direct command to the edit line.

use super::{DIRECT_LINE, RUNNING, report, select_statement_loop};
use crate::basic::interpreter::{
    BasicValue, CommandOutcome, InterpreterAdapter, InterpreterError, StatementLocation, ValueEncoding, read_register,
    run_direct_command, run_until,
};
use crate::common::Model;
use crate::machine::{Instrumentation, Machine};
use crate::platform::spectrum::hardware::Spectrum;
use crate::platform::spectrum::rom_layout::RomLayout;
use crate::platform::spectrum::system_variables::{
    CH_ADD, DATADD, DEFADD, E_LINE, ERR_NR, ERR_SP, FLAGS, MEM, MEMBOT, NEWPPC, NSPPC, NXTLIN, PPC, PROG, RAMTOP,
    STKBOT, STKEND, SUBPPC, VARS, WORKSP,
};

/// In FLAGS: the last result was a number.
const NUMERIC: u8 = 0x40;
const NO_ERROR: u8 = 0xFF;
const NO_JUMP: u8 = 0xFF;

/// Every error reaches this address with ERR_NR set.
const ERROR_STORED: u16 = 0x0058;
/// The return address of an evaluation. It is in the character set, so the ROM never executes it.
const RETURN_TRAP: u16 = 0x3D00;

/// Writes `code` to the edit line, and empties the workspace and the calculator stack, which follow it.
fn set_edit_line(machine: &mut dyn Machine, code: &[u8]) -> Result<(), InterpreterError> {
    let start = machine.peek_word(E_LINE);
    let end = u16::try_from(usize::from(start) + code.len() + 2).ok();
    // The 2068's stack is below its program.
    let limit = machine.peek_word(if machine.model() == Model::Ts2068 { RAMTOP } else { ERR_SP });
    let end = end.filter(|&end| start > MEMBOT && end < limit.saturating_sub(64));
    let end = end.ok_or(InterpreterError::NoRoomForCommand { length: code.len(), start, stack: limit })?;
    machine.poke_bytes(start, &[code, &[0x0D, 0x80]].concat());
    for (variable, value) in [(CH_ADD, start), (WORKSP, end), (STKBOT, end), (STKEND, end), (MEM, MEMBOT), (DEFADD, 0)]
    {
        machine.poke_word(variable, value);
    }
    Ok(())
}

pub fn evaluate(
    machine: &mut dyn Machine,
    instrumentation: &mut Instrumentation,
    code: &[u8],
) -> Result<BasicValue, InterpreterError> {
    set_edit_line(machine, code)?;
    machine.poke(FLAGS, machine.peek(FLAGS) | RUNNING);
    let sp = machine.peek_word(ERR_SP) - 2;
    machine.poke_word(sp, RETURN_TRAP);
    for (name, value) in
        [("sp", sp), ("iy", ERR_NR), ("iff", 0), ("pc", RomLayout::of(machine.model()).evaluate_expression)]
    {
        machine.set_register(name, value);
    }
    if let Some(spectrum) = machine.downcast_mut::<Spectrum>().filter(|spectrum| !spectrum.is_basic_rom_paged()) {
        spectrum.page_basic_rom();
        spectrum.store_paging_variables();
    }
    run_until(machine, instrumentation, &[RETURN_TRAP, ERROR_STORED], |machine| {
        let top = machine.peek_word(STKEND).wrapping_sub(5);
        let (text, length) = (machine.peek_word(top.wrapping_add(1)), machine.peek_word(top.wrapping_add(3)));
        Some(match machine.pc() {
            ERROR_STORED => Err(InterpreterError::Report(report(machine).message)),
            _ if machine.peek(FLAGS) & NUMERIC != 0 => Ok(ValueEncoding::Float.read(machine, top)),
            _ => Ok(ValueEncoding::Characters(length).read(machine, text)),
        })
    })
}

/// Sets PC to `pc`, with SP and ERR_NR as they are between two statements.
fn enter_statement_loop(machine: &mut dyn Machine, pc: u16) {
    let sp = machine.peek_word(ERR_SP);
    machine.poke_word(sp, select_statement_loop(machine).error_return);
    machine.poke(ERR_NR, NO_ERROR);
    machine.poke(FLAGS, machine.peek(FLAGS) | RUNNING);
    machine.set_register("sp", sp);
    machine.set_register("pc", pc);
}

/// Makes the statement loop that is paged in start `code` when the machine next runs.
pub fn start_direct_command(machine: &mut dyn Machine, code: &[u8]) -> Result<(), InterpreterError> {
    set_edit_line(machine, code)?;
    machine.poke_word(PPC, DIRECT_LINE);
    machine.poke(SUBPPC, 0);
    machine.poke(NSPPC, NO_JUMP);
    machine.poke_word(NXTLIN, machine.peek_word(WORKSP) - 1);
    let statement = select_statement_loop(machine).statement;
    enter_statement_loop(machine, statement);
    Ok(())
}

pub fn execute(
    machine: &mut dyn Machine,
    instrumentation: &mut Instrumentation,
    code: &[u8],
) -> Result<CommandOutcome, InterpreterError> {
    let adapter: &'static dyn InterpreterAdapter = machine.model().runtime().interpreter;
    let (pc, statement) = (read_register(machine, "pc"), select_statement_loop(machine).statement);
    let saved = [(PPC, 2), (SUBPPC, 1), (NXTLIN, 2), (CH_ADD, 2), (NEWPPC, 3), (ERR_NR, 1)];
    let saved = saved.map(|(address, length)| (address, machine.peek_bytes(address, length)));
    let line_start = machine.peek_word(E_LINE);
    let old_line =
        machine.peek_bytes(line_start, machine.peek_word(WORKSP).saturating_sub(line_start.saturating_add(2)).into());

    start_direct_command(machine, code)?;
    let depth = adapter.compute_call_depth(machine, 0);
    let outcome = run_direct_command(adapter, machine, instrumentation, depth)?;

    if outcome == CommandOutcome::Returned {
        set_edit_line(machine, &old_line)?;
        if pc == statement {
            enter_statement_loop(machine, statement);
        }
        for (address, bytes) in &saved {
            machine.poke_bytes(*address, bytes);
        }
    }
    Ok(outcome)
}

pub fn jump(machine: &mut dyn Machine, location: StatementLocation) {
    machine.poke_word(NEWPPC, location.line);
    machine.poke(NSPPC, location.statement as u8);
    let after_statement = select_statement_loop(machine).after_statement;
    enter_statement_loop(machine, after_statement);
}

/// FOR and GO SUB frames hold line and statement numbers, so DATADD is the only pointer to relocate.
pub fn replace_program(
    machine: &mut dyn Machine,
    lines: &[u8],
    map_offset: &dyn Fn(usize) -> usize,
) -> Result<(), InterpreterError> {
    let [start, variables, edit_line] = [PROG, VARS, E_LINE].map(|pointer| machine.peek_word(pointer));
    let image = [lines, &machine.peek_bytes(variables, edit_line.saturating_sub(variables).into())].concat();
    let end = u16::try_from(usize::from(start) + image.len())
        .map_err(|_| InterpreterError::ProgramExceedsMemory { length: image.len(), start })?;
    machine.poke_word(E_LINE, end);
    set_edit_line(machine, &[])?;
    machine.poke_bytes(start, &image);
    machine.poke_word(VARS, start + lines.len() as u16);
    if let Some(offset) = machine.peek_word(DATADD).checked_sub(start) {
        machine.poke_word(DATADD, start + map_offset(offset.into()) as u16);
    }
    Ok(())
}
