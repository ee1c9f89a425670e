//! Runs a machine from one interpreter event to the next. Every tool that follows a BASIC program uses this loop.

use crate::basic::interpreter::{
    InputSource, InterpreterAdapter, InterpreterEvent, IoEffect, StatementLocation, Termination,
};
use crate::machine::{BusAccess, Cycle, Instrumentation, Machine};

/// The start of one execution of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatementStart {
    pub location: StatementLocation,
    pub cycle: Cycle,
    /// The CPU's stack pointer at `cycle`.
    pub stack_pointer: u16,
}

/// What the interpreter has done most recently. It cannot be read back from the machine's memory.
#[derive(Clone, Debug, Default)]
pub struct InterpreterState {
    pub last_statement: Option<StatementStart>,
    /// How and at which cycle the program terminated. The next statement clears it.
    pub termination: Option<(Termination, Cycle)>,
}

impl InterpreterState {
    pub fn location(&self) -> Option<StatementLocation> {
        self.last_statement.map(|start| start.location)
    }

    /// The statement that has started and has not ended.
    pub fn running_statement(&self) -> Option<StatementStart> {
        if self.termination.is_some() { None } else { self.last_statement }
    }

    /// Whether a statement starts or the program terminates exactly at `cycle`.
    pub fn is_boundary(&self, cycle: Cycle) -> bool {
        match &self.termination {
            Some((_, end)) => *end == cycle,
            None => self.last_statement.is_some_and(|start| start.cycle == cycle),
        }
    }
}

/// The reason why a traced machine returned at a trap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TraceEvent {
    /// The statement is about to run.
    Statement(StatementLocation),
    /// The program has terminated, and the ROM is about to print its report.
    Termination(Termination),
    /// Any other trapped address: an effect, or one given to [`TracedMachine::set_extra_traps`].
    Trap,
}

/// A machine together with the traps and the state that are needed to follow its interpreter.
#[derive(Clone)]
pub struct TracedMachine {
    pub machine: Box<dyn Machine>,
    pub instrumentation: Instrumentation,
    pub interpreter: &'static dyn InterpreterAdapter,
    pub state: InterpreterState,
    traps_effects: bool,
    extra_traps: Vec<u16>,
}

impl TracedMachine {
    /// If `machine` is at the start of a statement, that becomes the current statement.
    pub fn new(machine: Box<dyn Machine>) -> TracedMachine {
        let mut traced = TracedMachine::resume(machine, InterpreterState::default());
        traced.update_state();
        traced
    }

    pub(super) fn resume(machine: Box<dyn Machine>, state: InterpreterState) -> TracedMachine {
        let interpreter = machine.model().runtime().interpreter;
        let instrumentation = interpreter.create_instrumentation(&*machine);
        TracedMachine { machine, instrumentation, interpreter, state, traps_effects: false, extra_traps: Vec::new() }
    }

    /// Copies the machine and the interpreter state, without the additional traps and the audio and video output.
    pub fn fork(&self) -> TracedMachine {
        TracedMachine::resume(self.machine.clone(), self.state.clone())
    }

    pub fn cycle(&self) -> Cycle {
        self.machine.cycle()
    }

    /// Also stops wherever BASIC reads an input or produces an output.
    pub fn trap_effects(&mut self) {
        self.traps_effects = true;
        self.set_extra_traps(self.extra_traps.clone());
    }

    /// Replaces the addresses of the previous call by `addresses`.
    pub fn set_extra_traps(&mut self, addresses: impl IntoIterator<Item = u16>) {
        for address in std::mem::replace(&mut self.extra_traps, addresses.into_iter().collect()) {
            self.instrumentation.set_trap(address, false);
        }
        let effect_addresses = if self.traps_effects { self.interpreter.effect_addresses() } else { &[] };
        for &address in self.extra_traps.iter().chain(effect_addresses).chain(self.interpreter.event_addresses()) {
            self.instrumentation.set_trap(address, true);
        }
    }

    /// Runs to the next trap. Returns `None` if the clock reaches `until` first.
    pub fn run_to_event(&mut self, until: Cycle) -> Option<TraceEvent> {
        self.machine.run(until, &mut self.instrumentation).then(|| self.update_state())
    }

    /// Executes one instruction and appends its data accesses to `accesses`.
    pub fn step_instruction(&mut self, accesses: &mut Vec<BusAccess>) -> Option<TraceEvent> {
        self.machine.step(&mut self.instrumentation, accesses);
        self.instrumentation.is_trapped(self.machine.pc()).then(|| self.update_state())
    }

    /// The value that BASIC has read or is about to output at the current instruction.
    pub fn read_effect(&self) -> Option<IoEffect> {
        self.interpreter.detect_effect(&*self.machine)
    }

    /// The input that BASIC is about to read or is waiting for at the current instruction.
    pub fn find_pending_read(&self) -> Option<InputSource> {
        self.interpreter.find_pending_input(&*self.machine)
    }

    /// Whether the pending read of `source` would give another value than `value` without an injection.
    pub(super) fn needs_injection(&self, source: InputSource, value: u32) -> bool {
        self.read_effect().unwrap_or(IoEffect::Read(InputSource::Key, 0)) != IoEffect::Read(source, value)
    }

    /// Classifies the current instruction and records it in `state`.
    pub(super) fn update_state(&mut self) -> TraceEvent {
        let cycle = self.cycle();
        match self.interpreter.detect_event(&*self.machine, self.state.location()) {
            Some(InterpreterEvent::Statement(location)) => {
                let stack_pointer = self.machine.stack_pointer();
                self.state.last_statement = Some(StatementStart { location, cycle, stack_pointer });
                self.state.termination = None;
                TraceEvent::Statement(location)
            }
            // A second report belongs to a command that was typed at the prompt.
            Some(InterpreterEvent::Terminated(report)) if self.state.termination.is_none() => {
                self.state.termination = Some((report.clone(), cycle));
                TraceEvent::Termination(report)
            }
            _ => TraceEvent::Trap,
        }
    }
}
