//! Captures the cursor's position as a save state, and starts a history at one.

use std::sync::Arc;

use super::{Cursor, History};
use crate::basic::interpreter::{StatementLocation, Termination};
use crate::debug::DebugError;
use crate::debug::trace::{InterpreterState, StatementStart, TracedMachine};
use crate::formats::state::{SaveState, StateManifest, StoredStatement, StoredTermination};
use crate::machine::InputState;
use crate::project::{BootOptions, Program};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HistoryStart {
    Boot,
    /// The state that the program was opened from, which booting it also leads to.
    OwnState,
    OtherState,
}

impl History {
    /// `screenshot` is a PNG.
    pub(in crate::debug) fn capture_state(&self, screenshot: Vec<u8>) -> Result<SaveState, DebugError> {
        let (machine, interpreter) = (self.machine(), self.interpreter_state());
        let store_location = |location: StatementLocation| [location.line, location.statement];
        let statement = interpreter.last_statement.map(|StatementStart { location, cycle, stack_pointer }| {
            StoredStatement { location: store_location(location), cycle, stack_pointer }
        });
        let termination = interpreter.termination.clone().map(|(report, cycle)| {
            let Termination { is_error, code, message, location } = report;
            StoredTermination { location: store_location(location), cycle, is_error, code, message }
        });
        let manifest = StateManifest {
            machine: self.model().name().to_owned(),
            roms: machine.compute_rom_checksums(),
            input: self.input().0,
            statement,
            termination,
            program: self.program.to_stored_program().map_err(DebugError::invalid)?,
        };
        Ok(SaveState { manifest, devices: machine.encode_devices(), ram: machine.ram().to_vec(), screenshot })
    }

    /// `program` describes the code in `state`. The firmware of `boot_options` is replaced by that of `state`.
    pub(in crate::debug) fn resume(
        program: Arc<Program>,
        boot_options: BootOptions,
        state: &SaveState,
    ) -> Result<History, DebugError> {
        let (machine, firmware) = state.restore_machine(&boot_options).map_err(DebugError::invalid)?;
        let read_location = |[line, statement]: [u16; 2]| StatementLocation { line, statement };
        let last_statement = state.manifest.statement.map(|StoredStatement { location, cycle, stack_pointer }| {
            StatementStart { location: read_location(location), cycle, stack_pointer }
        });
        let termination = state.manifest.termination.clone().map(|stored| {
            let StoredTermination { location, cycle, is_error, code, message } = stored;
            (Termination { is_error, code, message, location: read_location(location) }, cycle)
        });
        let cursor =
            Cursor::from_traced(TracedMachine::resume(machine, InterpreterState { last_statement, termination }));
        let mut history = History::from_cursor(program, BootOptions { firmware, ..boot_options }, cursor);
        let is_own_state = history.program.resumable_state().is_some_and(|own| **own == *state);
        history.start = if is_own_state { HistoryStart::OwnState } else { HistoryStart::OtherState };
        history.set_input(InputState(state.manifest.input));
        Ok(history)
    }
}
