//! Edits of the machine's state. Each is computed on a copy of the machine, so a failed edit changes nothing.

use super::DebugError;
use super::history::{History, StateEdit};
use super::trace::TraceEvent;
use crate::basic::interpreter::{CommandOutcome, StatementLocation};
use crate::basic::{Expr, ExprKind, Statement, StatementKind};
use crate::formats::medium::{FileChanges, Medium};
use crate::machine::{Cycle, InputState, Machine, MemoryAddress, SoundWrite};

/// A statement that takes longer to finish is restarted, so that the edit can be made before it.
const FINISH_STATEMENT_TIMEOUT_FRAMES: u64 = 10;

/// The result of an edit, ready to be recorded in the history.
pub struct PreparedEdit {
    pub edit: StateEdit,
    /// The statement boundary at which the edit is made, or `None` for the cursor's cycle.
    pub boundary: Option<Cycle>,
    pub machine: Box<dyn Machine>,
    /// Whether BASIC continues at another statement.
    pub has_jumped: bool,
    /// The sound that executed statements have made.
    pub sound_writes: Vec<SoundWrite>,
}

impl PreparedEdit {
    fn at_cursor(edit: StateEdit, machine: Box<dyn Machine>) -> PreparedEdit {
        PreparedEdit { edit, boundary: None, machine, has_jumped: false, sound_writes: Vec::new() }
    }
}

pub fn prepare_memory_write(history: &History, address: MemoryAddress, bytes: Vec<u8>) -> PreparedEdit {
    let mut machine = history.machine().clone_box();
    address.poke_bytes(&mut *machine, &bytes);
    PreparedEdit::at_cursor(StateEdit::WriteMemory { address, bytes }, machine)
}

pub fn prepare_register_write(history: &History, name: &str, value: u16) -> Result<PreparedEdit, DebugError> {
    let mut machine = history.machine().clone_box();
    if !machine.set_register(name, value) {
        return Err(DebugError::Invalid(format!("`{name}` is not a register")));
    }
    Ok(PreparedEdit::at_cursor(StateEdit::SetRegister { name: name.to_owned(), value }, machine))
}

/// Fails if the disk has no room for `changes`.
pub fn prepare_file_changes(history: &History, changes: &FileChanges) -> Result<PreparedEdit, DebugError> {
    let mut machine = history.machine().clone_box();
    machine.apply_file_changes(changes);
    if let Medium::Disk(disk) = machine.read_medium() {
        disk.to_d64().map_err(DebugError::runtime)?;
    }
    Ok(PreparedEdit::at_cursor(StateEdit::ChangeFiles(changes.to_hex().map_err(DebugError::runtime)?), machine))
}

/// Has the ROM execute `statements` as a direct command.
pub fn prepare_statements(history: &History, statements: &str) -> Result<PreparedEdit, DebugError> {
    let code = history.program.basic().parse_statements(statements).map_err(DebugError::invalid)?.bytes;
    let (boundary, mut machine) = copy_machine_at_boundary(history)?;
    let mut instrumentation = machine.create_instrumentation();
    instrumentation.sound_writes = Some(Vec::new());
    let outcome =
        history.interpreter().execute(&mut *machine, &mut instrumentation, &code).map_err(DebugError::runtime)?;
    Ok(PreparedEdit {
        edit: StateEdit::Execute { statements: statements.to_owned() },
        boundary: Some(boundary),
        machine,
        has_jumped: outcome == CommandOutcome::Jumped,
        sound_writes: instrumentation.sound_writes.unwrap_or_default(),
    })
}

/// Makes the interpreter continue at `location`, and stop before it.
pub fn prepare_jump(history: &History, location: StatementLocation) -> Result<PreparedEdit, DebugError> {
    let Some(statement) = history.program.basic().find_statement(location) else {
        return Err(DebugError::Runtime(format!("there is no statement {location}")));
    };
    // The C64 enters the jump of `THEN 20` only through its IF.
    if statement.keyword.is_empty() && matches!(statement.kind, StatementKind::Goto(_)) {
        let line_number = history.program.basic().format_code(&statement.range);
        return prepare_statements(history, &format!("goto{line_number}").to_lowercase());
    }
    let (boundary, mut machine) = copy_machine_at_boundary(history)?;
    history.interpreter().go_to(&mut *machine, location, statement.range.start).map_err(DebugError::runtime)?;
    let edit = PreparedEdit::at_cursor(StateEdit::Jump(location), machine);
    Ok(PreparedEdit { boundary: Some(boundary), has_jumped: true, ..edit })
}

/// Returns the cycle at which BASIC can be entered, and a copy of the machine at that cycle.
pub fn copy_machine_at_boundary(history: &History) -> Result<(Cycle, Box<dyn Machine>), DebugError> {
    let boundary = find_boundary(history)?;
    if boundary < history.timeline.start() {
        return Err(DebugError::runtime(
            "BASIC cannot be entered until its next statement: the current one started before the state was saved",
        ));
    }
    let mut copy = history.clone();
    move_to_boundary(&mut copy, boundary);
    Ok((boundary, copy.cursor.traced.machine))
}

/// BASIC can be entered only between statements. The current statement is finished if that is quick. One that waits or
/// has failed is restarted, so that it runs again after the edit.
fn find_boundary(history: &History) -> Result<Cycle, DebugError> {
    if !history.program.debug_info().has_statements() {
        return Err(DebugError::runtime("this program has no BASIC"));
    }
    let state = history.interpreter_state();
    match &state.termination {
        Some((report, cycle)) if !report.is_error => return Ok(*cycle),
        Some(_) => {}
        None if state.is_boundary(history.cycle()) => return Ok(history.cycle()),
        None => {
            if let Some(cycle) = find_next_statement_start(history) {
                return Ok(cycle);
            }
            // Restarting a call of machine code could discard a whole game.
            if let Some(location) = state.location()
                && history.program.basic().find_statement(location).is_some_and(calls_machine_code)
            {
                let message = format!("BASIC cannot be entered until the machine code of {location} returns");
                return Err(DebugError::Runtime(message));
            }
        }
    }
    state.last_statement.map(|start| start.cycle).ok_or_else(|| DebugError::runtime("BASIC is not running"))
}

fn find_next_statement_start(history: &History) -> Option<Cycle> {
    let mut lookahead = history.clone();
    lookahead.truncate();
    let deadline = history.cycle_after_frames(FINISH_STATEMENT_TIMEOUT_FRAMES);
    loop {
        match lookahead.run_to_event(deadline)? {
            TraceEvent::Statement(_) => return Some(lookahead.cycle()),
            TraceEvent::Termination(_) => return None,
            TraceEvent::Trap => {}
        }
    }
}

/// Moving back to `boundary` keeps the held keys, and repeats the memory writes that the debugger has made since.
pub fn move_to_boundary(history: &mut History, boundary: Cycle) {
    if boundary >= history.cycle() {
        history.truncate();
        history.timeline.end = boundary;
        return history.seek(boundary);
    }
    let find_pressed_key =
        |history: &History| history.timeline.find_key_press(history.cycle()).map_or(InputState::NONE, |(key, _)| key);
    let held = history.input() & !find_pressed_key(history);
    let later_edits =
        history.timeline.list_edits(&history.cursor).filter(|(recorded, _)| recorded.before.cycle > boundary);
    let later_edits: Vec<StateEdit> = later_edits.map(|(recorded, _)| recorded.edit.clone()).collect();
    history.seek(boundary);
    for edit in later_edits {
        if let StateEdit::WriteMemory { address, bytes } = edit {
            let prepared = prepare_memory_write(history, address, bytes);
            history.record_edit(prepared.edit, prepared.machine, false);
        }
    }
    history.set_input(held | find_pressed_key(history));
}

/// Whether `statement` is a SYS or evaluates USR of a number.
pub fn calls_machine_code(statement: &Statement) -> bool {
    let is_call =
        |node: &Expr| matches!(&node.kind, ExprKind::Call("USR", arguments) if !arguments.iter().any(Expr::is_string));
    statement.keyword == "SYS" || statement.list_operands().iter().any(|(part, _)| part.any(&is_call))
}
