//! A machine that is run frame by frame, and reports what the program executes, reads and outputs.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Fault;
use crate::basic::interpreter::{InputSource, IoEffect, StatementLocation};
use crate::debug::CodeLocation;
use crate::debug::history::{InputPosition, Keyframe};
use crate::debug::trace::{TraceEvent, TracedMachine};
use crate::machine::{BreakHandler, InputState, Machine};
use crate::project::Program;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GameEnd {
    Normal,
    Fault(Fault),
}

/// A read of the keyboard or a joystick.
#[derive(Clone, Copy)]
pub struct InputPoll {
    pub location: Option<StatementLocation>,
    pub source: InputSource,
}

/// What has happened since the last [`FuzzHarness::restore`].
#[derive(Default)]
pub struct Feedback {
    pub statement_count: u64,
    /// A hash of the first [`FuzzHarness::hashed_statement_count`] statements and their output, in order.
    pub trace_hash: u64,
    pub last_poll: Option<InputPoll>,
    /// Whether the program has read input or produced output.
    pub has_io: bool,
    /// Whether the program has taken an edge between two statements, or run an instruction, for the first time.
    pub has_new_coverage: bool,
    pub executed_statements: FxHashSet<StatementLocation>,
}

impl Feedback {
    fn add_to_hash(&mut self, value: impl Hash) {
        self.trace_hash = FxBuildHasher.hash_one((self.trace_hash, value));
    }
}

pub struct FuzzHarness<'a> {
    program: &'a Program,
    pub traced: TracedMachine,
    input: InputState,
    pub feedback: Feedback,
    pub hashed_statement_count: u64,
    pub reached: FxHashSet<CodeLocation>,
    covered_edges: FxHashSet<(Option<StatementLocation>, StatementLocation)>,
}

impl<'a> FuzzHarness<'a> {
    pub fn new(program: &'a Program, machine: Box<dyn Machine>) -> FuzzHarness<'a> {
        let mut traced = TracedMachine::new(machine);
        let instructions = super::list_code_locations(program).into_iter().filter_map(|location| match location {
            CodeLocation::Instruction(address) => Some(address),
            CodeLocation::Statement(_) => None,
        });
        traced.trap_effects();
        let break_handler = program.model().spec().memory_map.break_handler.as_ref();
        traced.set_extra_traps(instructions.chain(break_handler.map(|handler| handler.address)));
        let mut reached = FxHashSet::from_iter([CodeLocation::Instruction(traced.machine.pc())]);
        reached.extend(traced.state.location().map(CodeLocation::Statement));
        FuzzHarness {
            program,
            traced,
            input: InputState::NONE,
            feedback: Feedback::default(),
            hashed_statement_count: 0,
            reached,
            covered_edges: FxHashSet::default(),
        }
    }

    pub fn machine(&self) -> &dyn Machine {
        &*self.traced.machine
    }

    /// Counted from power-on.
    pub fn frame(&self) -> u64 {
        self.traced.cycle() / self.program.model().cycles_per_frame()
    }

    pub fn seconds_to_frames(&self, seconds: u64) -> u64 {
        self.program.model().seconds_to_frames(seconds)
    }

    pub fn input(&self) -> InputState {
        self.input
    }

    pub fn set_input(&mut self, input: InputState) {
        self.traced.machine.set_input(input);
        self.input = input;
    }

    pub fn capture_keyframe(&self, previous: Option<&Keyframe>) -> Keyframe {
        Keyframe::capture(&self.traced, InputPosition { input: self.input, ..InputPosition::default() }, previous)
    }

    pub fn restore(&mut self, keyframe: &Keyframe) {
        keyframe.restore(&mut self.traced);
        self.input = keyframe.input_position.input;
        self.feedback = Feedback::default();
    }

    /// Runs to the start of `frame`, unless the game ends first.
    pub fn run_to_frame(&mut self, frame: u64) -> Option<GameEnd> {
        let until = frame * self.program.model().cycles_per_frame();
        loop {
            let previous = self.traced.state.location();
            match self.traced.run_to_event(until) {
                None => return self.machine().describe_fault().map(|message| GameEnd::Fault(Fault::Crash(message))),
                Some(TraceEvent::Statement(location)) => self.record_statement(previous, location),
                Some(TraceEvent::Termination(report)) if report.is_error => {
                    return Some(GameEnd::Fault(Fault::Error(
                        report.location,
                        self.program.basic().to_source_termination(&report).to_string(),
                    )));
                }
                Some(TraceEvent::Termination(_)) if self.program.has_interrupt_handler(self.machine()) => {}
                Some(TraceEvent::Termination(_)) => return Some(GameEnd::Normal),
                Some(TraceEvent::Trap) if let Some(handler) = self.find_entered_break_handler() => {
                    let address = (handler.find_break_address)(self.machine());
                    return Some(address.map_or(GameEnd::Normal, |address| GameEnd::Fault(Fault::Break(address))));
                }
                Some(TraceEvent::Trap) => self.record_trap(),
            }
        }
    }

    fn find_entered_break_handler(&self) -> Option<&'static BreakHandler> {
        let handler = self.program.model().spec().memory_map.break_handler.as_ref()?;
        (self.machine().pc() == handler.address && self.machine().is_rom(handler.address)).then_some(handler)
    }

    fn record_statement(&mut self, previous: Option<StatementLocation>, location: StatementLocation) {
        self.feedback.statement_count += 1;
        self.feedback.executed_statements.insert(location);
        if self.feedback.statement_count <= self.hashed_statement_count {
            self.feedback.add_to_hash(location);
        }
        if self.feedback.statement_count == self.hashed_statement_count {
            let variables = self.traced.interpreter.read_variables(self.machine());
            for number in variables.into_iter().filter_map(|(_, value)| value.as_number()) {
                self.feedback.add_to_hash(number.to_bits());
            }
        }
        if self.covered_edges.insert((previous, location)) {
            self.feedback.has_new_coverage = true;
            self.reached.insert(CodeLocation::Statement(location));
        }
    }

    fn record_trap(&mut self) {
        let pc = self.machine().pc();
        if self.program.assembly().is_some() && !self.machine().is_rom(pc) {
            // Each instruction needs to be seen only once.
            self.traced.instrumentation.set_trap(pc, false);
            self.feedback.has_new_coverage |= self.reached.insert(CodeLocation::Instruction(pc));
            return;
        }
        if let Some(IoEffect::Output(output)) = self.traced.read_effect() {
            self.feedback.has_io = true;
            if self.feedback.statement_count < self.hashed_statement_count {
                self.feedback.add_to_hash(output);
            }
        }
        if let Some(source) = self.traced.find_pending_read()
            && source.is_player_input(self.program.model())
        {
            self.feedback.has_io = true;
            self.feedback.last_poll = Some(InputPoll { location: self.traced.state.location(), source });
        }
    }
}
