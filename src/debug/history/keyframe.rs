//! Snapshots of a traced machine, which share their unchanged memory pages.

use std::fmt;
use std::sync::Arc;

use crate::debug::trace::{InterpreterState, TracedMachine};
use crate::machine::{Cycle, DeviceState, InputState, Machine, MemoryAddress};

const PAGE_SIZE: usize = 256;
/// Estimates for [`Keyframe::estimate_size`], in bytes.
const DEVICE_STATE_SIZE: usize = 2048;
const PAGE_ALLOCATION_OVERHEAD: usize = 32;

type Page = Arc<[u8; PAGE_SIZE]>;

/// How much of the timeline's recorded input has been applied to a machine.
#[derive(Clone, Copy, Debug, Default)]
pub struct InputPosition {
    /// The keys and joystick lines that are down.
    pub input: InputState,
    pub applied_input_count: usize,
    pub applied_injection_count: usize,
}

pub struct Keyframe {
    pub cycle: Cycle,
    pub input_position: InputPosition,
    /// Set if this state was produced by the debugger and not by running.
    pub edit: Option<Box<RecordedEdit>>,
    interpreter_state: InterpreterState,
    device_state: DeviceState,
    pages: Vec<Page>,
}

pub struct RecordedEdit {
    pub edit: StateEdit,
    /// The state just before the edit.
    pub before: Keyframe,
}

/// A change of the machine's state that the debugger made.
#[derive(Clone, Debug)]
pub enum StateEdit {
    WriteMemory {
        address: MemoryAddress,
        bytes: Vec<u8>,
    },
    SetRegister {
        name: String,
        value: u16,
    },
    Execute {
        statements: String,
    },
    Jump(crate::basic::interpreter::StatementLocation),
    /// The operand of `files`.
    ChangeFiles(String),
}

impl StateEdit {
    /// The console command that repeats the edit in `program`.
    pub fn format_command(&self, program: &crate::project::Program) -> String {
        match self {
            StateEdit::Jump(location) => {
                StateEdit::Jump(program.debug_info().to_source_location(*location)).to_string()
            }
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for StateEdit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            StateEdit::WriteMemory { address, bytes } => {
                write!(out, "poke {address}")?;
                bytes.iter().try_for_each(|byte| write!(out, " {byte}"))
            }
            StateEdit::SetRegister { name, value } => write!(out, "register {name} {value}"),
            StateEdit::Execute { statements } => write!(out, "do {statements}"),
            StateEdit::Jump(location) => write!(out, "goto {location}"),
            StateEdit::ChangeFiles(data) => write!(out, "files {data}"),
        }
    }
}

impl Keyframe {
    /// Pages that are equal to those of `previous` are shared with it.
    pub fn capture(traced: &TracedMachine, input_position: InputPosition, previous: Option<&Keyframe>) -> Keyframe {
        let capture_page = |(index, bytes): (usize, &[u8; PAGE_SIZE])| match previous {
            Some(previous) if *previous.pages[index] == *bytes => previous.pages[index].clone(),
            _ => Arc::new(*bytes),
        };
        Keyframe {
            cycle: traced.cycle(),
            input_position,
            edit: None,
            interpreter_state: traced.state.clone(),
            device_state: traced.machine.save_device_state(),
            pages: traced.machine.ram().as_chunks().0.iter().enumerate().map(capture_page).collect(),
        }
    }

    pub fn with_edit(self, edit: StateEdit, before: Keyframe) -> Keyframe {
        Keyframe { edit: Some(Box::new(RecordedEdit { edit, before })), ..self }
    }

    pub fn restore(&self, traced: &mut TracedMachine) {
        self.restore_machine(&mut *traced.machine);
        traced.state.clone_from(&self.interpreter_state);
    }

    pub fn restore_machine(&self, machine: &mut dyn Machine) {
        for (bytes, page) in machine.ram_mut().as_chunks_mut().0.iter_mut().zip(&self.pages) {
            *bytes = **page;
        }
        machine.restore_device_state(&self.device_state);
    }

    /// Estimates the bytes that this keyframe occupies in addition to `previous`.
    pub fn estimate_size(&self, previous: Option<&Keyframe>) -> usize {
        let previous_pages = previous.map_or(&[][..], |previous| &previous.pages);
        let shared_count = self.pages.iter().zip(previous_pages).filter(|(page, old)| Arc::ptr_eq(page, old)).count();
        let own_size = (self.pages.len() - shared_count) * (PAGE_SIZE + PAGE_ALLOCATION_OVERHEAD);
        DEVICE_STATE_SIZE + self.pages.len() * size_of::<Page>() + own_size
    }
}
