//! Runs a cursor forwards to the next cycle at which a trigger fires. It single-steps only where a trigger needs it.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::{Breakpoint, Trigger, ValueChange, WriteRecord, Writer};
use crate::basic::interpreter::{
    ArrayLayout, BasicValue, InterpreterAdapter, RomEvaluator, StatementLocation, Termination,
};
use crate::basic::{Expr, ExprKind};
use crate::cpu::FlowKind;
use crate::debug::CodeLocation;
use crate::debug::history::{Cursor, Timeline};
use crate::debug::trace::{StatementStart, TraceEvent};
use crate::machine::{BusAccess, BusAccessKind, Cycle, Machine};
use crate::project::Program;

#[derive(Clone, Debug)]
pub struct Hit {
    pub cycle: Cycle,
    pub kind: HitKind,
}

#[derive(Clone, Debug)]
pub enum HitKind {
    Trigger {
        /// `None` for the trigger of a step or a search.
        breakpoint: Option<Arc<Breakpoint>>,
        write: Option<WriteRecord>,
        /// The address from which the written byte had just been read.
        source_address: Option<u16>,
        /// The output of a log point, which does not stop execution.
        log_line: Option<String>,
    },
    /// The breakpoint's condition could not be evaluated.
    ConditionError {
        breakpoint: Arc<Breakpoint>,
        message: String,
    },
    Termination(Termination),
}

impl Hit {
    pub fn breakpoint(&self) -> Option<&Arc<Breakpoint>> {
        match &self.kind {
            HitKind::Trigger { breakpoint, .. } => breakpoint.as_ref(),
            HitKind::ConditionError { breakpoint, .. } => Some(breakpoint),
            HitKind::Termination(_) => None,
        }
    }
}

/// A trigger, with the data that is derived from the program for evaluating it.
struct ActiveTrigger {
    trigger: Trigger,
    breakpoint: Option<Arc<Breakpoint>>,
    /// For a variable: the statements that assign it.
    assigning_statements: FxHashSet<StatementLocation>,
}

/// The state of a watched variable at the start of the running statement.
#[derive(Clone, Default)]
struct VariableState {
    value: Option<BasicValue>,
    /// Whether the running statement assigns the variable, which is a hit even if the value stays the same.
    is_being_assigned: bool,
}

/// The cursor's position before a run or a single step.
struct RunStart {
    pc: u16,
    cycle: Cycle,
    statement: Option<StatementStart>,
}

pub struct BreakpointEvaluator {
    program: Arc<Program>,
    triggers: Vec<ActiveTrigger>,
    /// One for each of `triggers`.
    variable_states: Vec<VariableState>,
    expression_evaluator: RomEvaluator,
    spare_machine: Box<dyn Machine>,
    /// The addresses whose write flags show whether a frame must be repeated in single steps.
    watched_addresses: Vec<u16>,
    always_single_steps: bool,
    /// The end of the latest run that wrote one of `watched_addresses`. Up to here, scans single-step at once.
    single_step_until: Cycle,
    /// For [`Trigger::NewStatement`].
    executed_statements: FxHashSet<StatementLocation>,
    /// For [`Trigger::UnwrittenRead`].
    written_addresses: FixedBitSet,
    accesses: Vec<BusAccess>,
    last_read: Option<BusAccess>,
}

impl BreakpointEvaluator {
    /// Evaluates `breakpoints`, and also `extra_triggers`, which are unconditional.
    pub fn new<'a>(
        program: &Arc<Program>,
        machine: &dyn Machine,
        breakpoints: impl IntoIterator<Item = &'a Arc<Breakpoint>>,
        extra_triggers: impl IntoIterator<Item = Trigger>,
    ) -> BreakpointEvaluator {
        let breakpoints = breakpoints.into_iter().map(|entry| (entry.trigger.clone(), Some(entry.clone())));
        let mut triggers = Vec::new();
        let mut watched_addresses = Vec::new();
        let mut always_single_steps = false;
        for (trigger, breakpoint) in breakpoints.chain(extra_triggers.into_iter().map(|trigger| (trigger, None))) {
            let mut assigning_statements = FxHashSet::default();
            match &trigger {
                Trigger::Variable { key, .. } => {
                    assigning_statements.extend(program.basic().find_assigning_statements(key))
                }
                Trigger::Access(BusAccessKind::Write, range) if !watches_collisions(program, &trigger) => {
                    watched_addresses.extend(range.clone());
                }
                Trigger::StorageWrite(range) => watched_addresses.extend(&range.aliases),
                Trigger::Access(..)
                | Trigger::Port(_)
                | Trigger::UnwrittenRead
                | Trigger::CodeWrite
                | Trigger::AnyInstruction
                | Trigger::AnyProgramCode
                | Trigger::Return { .. } => always_single_steps = true,
                _ => {}
            }
            triggers.push(ActiveTrigger { trigger, breakpoint, assigning_statements });
        }
        BreakpointEvaluator {
            program: program.clone(),
            variable_states: vec![VariableState::default(); triggers.len()],
            triggers,
            expression_evaluator: RomEvaluator::new(machine),
            spare_machine: machine.clone_box(),
            watched_addresses,
            always_single_steps,
            single_step_until: 0,
            executed_statements: FxHashSet::default(),
            written_addresses: FixedBitSet::with_capacity(1 << 16),
            accesses: Vec::new(),
            last_read: None,
        }
    }

    pub fn triggers(&self) -> impl Iterator<Item = &Trigger> {
        self.triggers.iter().map(|active| &active.trigger)
    }

    fn has_trigger(&self, trigger: &Trigger) -> bool {
        self.triggers().any(|candidate| candidate == trigger)
    }

    /// Must be called before the first scan, and whenever anything else has moved `cursor`.
    pub fn synchronize(&mut self, timeline: &Timeline, cursor: &mut Cursor) {
        cursor.traced.set_extra_traps(self.triggers().filter_map(|trigger| match *trigger {
            Trigger::Address(address) | Trigger::AfterCall { address, .. } => Some(address),
            _ => None,
        }));
        if self.has_trigger(&Trigger::NewStatement) {
            let earlier = timeline.summaries_before(cursor.segment_index).flat_map(|summary| summary.counters.keys());
            self.executed_statements = earlier.copied().chain(cursor.count_statements().into_keys()).collect();
        }
        if self.has_trigger(&Trigger::UnwrittenRead) {
            let earlier =
                timeline.summaries_before(cursor.segment_index).flat_map(|summary| summary.written_addresses());
            let current = (0..=u16::MAX).filter(|&address| cursor.traced.instrumentation.was_written(address));
            self.written_addresses.clear();
            self.written_addresses.extend(earlier.chain(current).map(usize::from));
        }
        self.last_read = None;
        self.single_step_until = 0;
        self.read_watched_variables(timeline, cursor);
    }

    fn read_watched_variables(&mut self, timeline: &Timeline, cursor: &Cursor) {
        let running = cursor.interpreter_state().running_statement();
        // A statement that is in progress may have assigned the variable already, so its old value comes from a replay.
        let replay = match running {
            Some(start)
                if start.cycle < cursor.cycle()
                    && self.triggers.iter().any(|active| active.assigning_statements.contains(&start.location)) =>
            {
                Some(cursor.fork_at(timeline, start.cycle))
            }
            _ => None,
        };
        let machine = replay.as_ref().unwrap_or(cursor).machine();
        for index in 0..self.triggers.len() {
            if let Trigger::Variable { key, subscripts } = &self.triggers[index].trigger {
                let value = read_variable(
                    cursor.traced.interpreter,
                    self.expression_evaluator.run_to_safepoint(machine),
                    key,
                    subscripts,
                );
                let is_being_assigned = running.is_some_and(|start| self.will_assign(index, start.location, machine));
                self.variable_states[index] = VariableState { value, is_being_assigned };
            }
        }
    }

    /// Returns false if the summary of the segment proves that replaying it would find no hit.
    pub fn may_hit(
        &mut self,
        timeline: &Timeline,
        segment_index: usize,
        interpreter: &'static dyn InterpreterAdapter,
    ) -> bool {
        let Some(summary) = &timeline.segments[segment_index].summary else { return true };
        self.triggers.iter().any(|active| match &active.trigger {
            Trigger::Statement(location) => summary.counters.contains_key(location),
            Trigger::AnyStatement { .. } | Trigger::NewStatement => {
                summary.counters.values().any(|counters| counters.hits > 0)
            }
            Trigger::Access(BusAccessKind::Write, range) if !watches_collisions(&self.program, &active.trigger) => {
                range.clone().any(|address| summary.was_written(address))
            }
            Trigger::StorageWrite(range) => range.aliases.iter().any(|&address| summary.was_written(address)),
            Trigger::Variable { key, subscripts } => {
                let [(old_value, old_bytes), (new_value, new_bytes)] =
                    [segment_index, segment_index + 1].map(|index| {
                        timeline.segments[index].keyframe.restore_machine(&mut *self.spare_machine);
                        let machine = &*self.spare_machine;
                        let slot = interpreter.find_slot(machine, key);
                        slot.map_or((None, None), |slot| {
                            (slot.read_element(machine, subscripts), slot.find_element_range(machine, subscripts))
                        })
                    });
                // A statement that fills an array runs in most segments, but rarely writes the watched element.
                let is_storage_untouched = old_bytes == new_bytes
                    && old_bytes.is_some_and(|mut bytes| {
                        !bytes.is_empty() && !bytes.any(|address| summary.was_written(address))
                    });
                let has_run_assignment =
                    active.assigning_statements.iter().any(|location| summary.counters.contains_key(location));
                old_value != new_value || (has_run_assignment && !is_storage_untouched)
            }
            _ => true,
        })
    }

    /// Runs to the first cycle with hits and returns them. Returns no hits at `until`, or at the end of the frame or
    /// of the segment.
    pub fn scan(&mut self, timeline: &Timeline, cursor: &mut Cursor, until: Cycle) -> Vec<Hit> {
        let frame_length = cursor.machine().model().cycles_per_frame();
        let until = until.min((cursor.cycle() / frame_length + 1) * frame_length).min(cursor.segment_end(timeline));
        let single_steps = self.always_single_steps || cursor.cycle() < self.single_step_until;
        let hits = if single_steps || self.watched_addresses.is_empty() {
            self.run(timeline, cursor, until, single_steps)
        } else {
            self.run_speculatively(timeline, cursor, until)
        };
        if cursor.cross_segment_end(timeline) {
            self.synchronize(timeline, cursor);
        }
        hits
    }

    /// Returns the hits of the statement and address triggers at the position of `cursor`. A scan starts after it.
    pub fn check_position(&mut self, cursor: &Cursor) -> Vec<Hit> {
        let statement = cursor.interpreter_state().last_statement.filter(|start| start.cycle == cursor.cycle());
        let mut hits = Vec::new();
        for index in 0..self.triggers.len() {
            let has_fired = match self.triggers[index].trigger {
                Trigger::Address(address) => address == cursor.machine().pc() && !cursor.machine().is_halted(),
                Trigger::Statement(location) => statement.is_some_and(|start| start.location == location),
                _ => false,
            };
            if has_fired {
                hits.extend(self.create_hit(index, cursor, None));
            }
        }
        hits
    }

    /// Runs at full speed. If that wrote a watched address, rolls back and repeats the run in single steps.
    fn run_speculatively(&mut self, timeline: &Timeline, cursor: &mut Cursor, until: Cycle) -> Vec<Hit> {
        let checkpoint = cursor.save_checkpoint(&mut *self.spare_machine);
        let (variable_states, executed_statements) = (self.variable_states.clone(), self.executed_statements.clone());
        let flags = cursor.traced.instrumentation.write_flags_mut();
        let mut flagged_before = self.watched_addresses.clone();
        flagged_before.retain(|&address| std::mem::take(&mut flags[usize::from(address)]));

        let hits = self.run(timeline, cursor, until, false);
        let flags = cursor.traced.instrumentation.write_flags_mut();
        let was_written = self.watched_addresses.iter().any(|&address| flags[usize::from(address)]);
        for address in flagged_before {
            flags[usize::from(address)] = true;
        }
        if !was_written {
            return hits;
        }
        cursor.roll_back(checkpoint, &*self.spare_machine);
        self.variable_states = variable_states;
        self.executed_statements = executed_statements;
        self.single_step_until = until;
        self.run(timeline, cursor, until, true)
    }

    fn run(&mut self, timeline: &Timeline, cursor: &mut Cursor, until: Cycle, single_steps: bool) -> Vec<Hit> {
        let mut hits = Vec::new();
        while hits.is_empty() && cursor.cycle() < until {
            let statement = cursor.interpreter_state().running_statement();
            let start = RunStart { pc: cursor.machine().pc(), cycle: cursor.cycle(), statement };
            let event = if single_steps {
                self.accesses.clear();
                let event = cursor.step_instruction(timeline, &mut self.accesses);
                self.check_instruction(cursor, &start, &mut hits);
                self.check_accesses(cursor, &start, &mut hits);
                event
            } else {
                cursor.run_to_event(timeline, until)
            };
            if let Some(event) = event {
                self.check_event(cursor, &start, event, &mut hits);
            }
        }
        hits
    }

    /// Evaluates the condition of the trigger at `index`, which has fired. Returns `None` if it is false.
    fn create_hit(&mut self, index: usize, cursor: &Cursor, write: Option<WriteRecord>) -> Option<Hit> {
        let cycle = cursor.cycle();
        let breakpoint = self.triggers[index].breakpoint.as_ref();
        if let Some(breakpoint) = breakpoint
            && let Some(condition) = &breakpoint.condition
        {
            match condition.test(&mut self.expression_evaluator, cursor.machine()) {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => {
                    let message = format!("the condition `{}` failed: {error}", condition.text);
                    return Some(Hit {
                        cycle,
                        kind: HitKind::ConditionError { breakpoint: breakpoint.clone(), message },
                    });
                }
            }
        }
        let source_address = match (write.as_ref().map(|write| &write.change), self.last_read) {
            (Some(ValueChange::Byte { new, .. }), Some(read)) if read.value == *new => Some(read.address),
            _ => None,
        };
        let log_line = breakpoint
            .and_then(|breakpoint| breakpoint.log_message.as_ref())
            .map(|message| message.format(&self.program, &mut self.expression_evaluator, cursor.machine()));
        Some(Hit { cycle, kind: HitKind::Trigger { breakpoint: breakpoint.cloned(), write, source_address, log_line } })
    }

    fn check_event(&mut self, cursor: &Cursor, start: &RunStart, event: TraceEvent, hits: &mut Vec<Hit>) {
        let machine = cursor.machine();
        let statement = match event {
            TraceEvent::Statement(_) => cursor.interpreter_state().last_statement,
            _ => None,
        };
        let is_new_statement = self.has_trigger(&Trigger::NewStatement)
            && statement.is_some_and(|statement| self.executed_statements.insert(statement.location));
        for index in 0..self.triggers.len() {
            let mut write = None;
            let has_fired = match (&self.triggers[index].trigger, statement) {
                (Trigger::Address(address), _) => *address == machine.pc() && !machine.is_halted(),
                (Trigger::AfterCall { address, stack_pointer }, _) => {
                    *address == machine.pc() && machine.stack_pointer() >= *stack_pointer
                }
                (Trigger::Statement(location), Some(statement)) => *location == statement.location,
                (Trigger::AnyStatement { max_call_depth }, Some(statement)) => {
                    self.program.debug_info().is_step(statement.location)
                        && max_call_depth.is_none_or(|limit| {
                            cursor.traced.interpreter.compute_call_depth(machine, statement.stack_pointer) <= limit
                        })
                }
                (Trigger::AnyProgramCode, Some(statement)) => self.program.debug_info().is_step(statement.location),
                (Trigger::NewStatement, _) => is_new_statement,
                (Trigger::Variable { .. }, _) if event != TraceEvent::Trap => {
                    write = self.detect_variable_write(index, cursor, start, &event);
                    write.is_some()
                }
                _ => false,
            };
            if has_fired {
                hits.extend(self.create_hit(index, cursor, write));
            }
        }
        if let TraceEvent::Termination(report) = event {
            hits.push(Hit { cycle: cursor.cycle(), kind: HitKind::Termination(report) });
        }
    }

    /// At a statement boundary, returns the write that the previous statement made to the variable at `index`.
    fn detect_variable_write(
        &mut self,
        index: usize,
        cursor: &Cursor,
        start: &RunStart,
        event: &TraceEvent,
    ) -> Option<WriteRecord> {
        let Trigger::Variable { key, subscripts } = &self.triggers[index].trigger else { return None };
        let value = read_variable(cursor.traced.interpreter, cursor.machine(), key, subscripts);
        let is_being_assigned =
            matches!(event, TraceEvent::Statement(location) if self.will_assign(index, *location, cursor.machine()));
        let has_failed = matches!(event, TraceEvent::Termination(report) if report.is_error);
        let old = std::mem::replace(&mut self.variable_states[index], VariableState { value, is_being_assigned });
        let new = &self.variable_states[index].value;
        let statement = start.statement?;
        let was_written = match self.program.structured().filter(|build| build.compiled.is_optimized) {
            // The optimiser creates variables early, and turns an IF into an assignment that may change nothing.
            Some(build) => old.value != *new && !(old.value.is_none() && build.is_generated(statement.location)),
            None => old.value != *new || (old.is_being_assigned && !has_failed && new.is_some()),
        };
        was_written.then(|| WriteRecord {
            writer: Writer::Code(CodeLocation::Statement(statement.location)),
            start_cycle: statement.cycle,
            end_cycle: cursor.cycle(),
            change: ValueChange::Variable { old: old.value, new: new.clone() },
        })
    }

    /// Whether the statement at `location`, which is about to run, assigns the variable or element at `index`.
    fn will_assign(&mut self, index: usize, location: StatementLocation, machine: &dyn Machine) -> bool {
        let active = &self.triggers[index];
        let Trigger::Variable { key, subscripts } = &active.trigger else { return false };
        if !active.assigning_statements.contains(&location) {
            return false;
        }
        let Some(statement) = self.program.basic().find_statement(location) else {
            return false;
        };
        // `NEXT j,i` reaches `i` only when the loop of `j` has ended, and then the value of `i` changes.
        let first_key =
            statement.list_operands().first().and_then(|(first, _)| self.program.basic().compute_variable_key(first));
        if statement.keyword == "NEXT" && first_key.as_ref() != Some(key) {
            return false;
        }
        let mut matches_subscript = |(expression, &expected): (&Expr, &u16)| {
            let value = self
                .program
                .basic()
                .find_code(&expression.range)
                .and_then(|code| self.expression_evaluator.evaluate(machine, code).ok());
            value.and_then(|value| value.as_number()).map(|number| ArrayLayout::of(machine).to_subscript(number))
                == Some(expected.into())
        };
        self.program.basic().find_assignment_targets(location, key).any(|target| match &target.kind {
            ExprKind::Element(_, expressions) if statement.keyword != "DIM" => {
                expressions.iter().zip(subscripts).all(&mut matches_subscript)
            }
            _ => true,
        })
    }

    /// Checks the triggers that depend on the instruction that has just been executed.
    fn check_instruction(&mut self, cursor: &Cursor, start: &RunStart, hits: &mut Vec<Hit>) {
        let machine = cursor.machine();
        for index in 0..self.triggers.len() {
            let has_fired = match self.triggers[index].trigger {
                // A halted CPU also takes steps. The next instruction is the one after the HALT.
                Trigger::AnyProgramCode if cursor.traced.interpreter.is_firmware(machine, machine.pc()) => false,
                Trigger::AnyInstruction | Trigger::AnyProgramCode => {
                    machine.pc() != start.pc || machine.disassemble(start.pc).flow != FlowKind::Halt
                }
                Trigger::Return { stack_pointer } => {
                    machine.stack_pointer() > stack_pointer && machine.disassemble(start.pc).flow == FlowKind::Return
                }
                _ => false,
            };
            if has_fired {
                hits.extend(self.create_hit(index, cursor, None));
            }
        }
    }

    /// Checks the triggers that depend on the data accesses of the instruction that has just been executed.
    fn check_accesses(&mut self, cursor: &Cursor, start: &RunStart, hits: &mut Vec<Hit>) {
        for access_index in 0..self.accesses.len() {
            let access = self.accesses[access_index];
            for index in 0..self.triggers.len() {
                if let Some(address) = self.match_access(&self.triggers[index].trigger, access, cursor, start.pc) {
                    let write = create_write_record(cursor, start, BusAccess { address, ..access });
                    hits.extend(self.create_hit(index, cursor, Some(write)));
                }
            }
            match access.kind {
                BusAccessKind::Write => self.written_addresses.insert(access.address.into()),
                // An indirect store reads its zero-page pointer after the byte that it copies has been read.
                BusAccessKind::Read if access.address > 0xFF => self.last_read = Some(access),
                _ => {}
            }
        }
    }

    /// Returns the address to report if `access`, made by the instruction at `pc`, fires `trigger`.
    fn match_access(&self, trigger: &Trigger, access: BusAccess, cursor: &Cursor, pc: u16) -> Option<u16> {
        let BusAccess { kind, address, value, .. } = access;
        let machine = cursor.machine();
        let has_fired = match (trigger, kind) {
            (Trigger::StorageWrite(range), BusAccessKind::Write) => return range.translate(machine, address),
            (Trigger::Access(watched_kind, range), _) if range.contains(&address) => {
                let is_nonzero_read = kind == BusAccessKind::Read && value != 0;
                *watched_kind == kind || (is_nonzero_read && watches_collisions(&self.program, trigger))
            }
            (Trigger::Port(port), BusAccessKind::PortIn | BusAccessKind::PortOut) => {
                *port == address || *port == address & 0xFF
            }
            (Trigger::CodeWrite, BusAccessKind::Write) => self.program.debug_info().is_code(address),
            (Trigger::UnwrittenRead, BusAccessKind::Read) => {
                !self.written_addresses.contains(address.into())
                    && !cursor.traced.interpreter.is_firmware(machine, pc)
                    && !machine.is_rom(address)
                    && !self.program.is_initialized_at_boot(address)
            }
            _ => false,
        };
        has_fired.then_some(address)
    }
}

fn create_write_record(cursor: &Cursor, start: &RunStart, access: BusAccess) -> WriteRecord {
    let (location, start_cycle) = match start.statement {
        Some(statement) if cursor.traced.interpreter.is_firmware(cursor.machine(), start.pc) => {
            (CodeLocation::Statement(statement.location), statement.cycle)
        }
        _ => (CodeLocation::Instruction(start.pc), start.cycle),
    };
    let change =
        ValueChange::Byte { kind: access.kind, address: access.address, old: access.old_value, new: access.value };
    WriteRecord { writer: Writer::Code(location), start_cycle, end_cycle: cursor.cycle(), change }
}

/// Whether `trigger` watches only collision registers. The video chip sets them and a read clears them, so a non-zero
/// read counts as their write.
pub fn watches_collisions(program: &Program, trigger: &Trigger) -> bool {
    let Trigger::Access(BusAccessKind::Write, range) = trigger else { return false };
    let registers = program.model().spec().memory_map.collision_registers;
    registers.contains(range.start()) && registers.contains(range.end())
}

fn read_variable(
    interpreter: &'static dyn InterpreterAdapter,
    machine: &dyn Machine,
    key: &str,
    subscripts: &[u16],
) -> Option<BasicValue> {
    interpreter.find_slot(machine, key)?.read_element(machine, subscripts)
}
