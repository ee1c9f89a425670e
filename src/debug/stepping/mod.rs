//! Moves a history forwards or backwards to its next stop.

mod polling;

use std::sync::Arc;

use super::breakpoints::{
    Breakpoint, BreakpointEvaluator, BreakpointSet, Hit, HitKind, LogBuffer, Trigger, ValueChange, WriteRecord, Writer,
};
use super::editing::calls_machine_code;
use super::history::{History, MarkerKind};
use super::inspection::find_call_addresses;
use super::search::HistorySearch;
use super::{CodeLocation, DebugError};
use crate::basic::interpreter::{RomEvaluator, StatementLocation, Termination};
use crate::common::TaskProgress;
use crate::cpu::FlowKind;
use crate::machine::Cycle;

/// How often [`Stepper::run_until_blocked`] tests whether the ROM is waiting for a key.
const KEY_WAIT_CHECK_FRAMES: u64 = 10;
/// Far more than one instruction takes, even across a bad line.
const MAX_INSTRUCTION_CYCLES: Cycle = 512;

/// Where a step ends. In a program without BASIC, a statement is an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepTarget {
    /// From the machine code of a BASIC program, the next instruction outside the firmware if that comes first.
    Statement,
    /// The next statement that is not inside a call made by the current one.
    Over,
    /// The statement after the one that called the current subroutine.
    Out,
    Instruction,
    Location(CodeLocation),
}

/// What a backward step counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepUnit {
    Statement,
    Instruction,
}

/// Why execution stopped.
#[derive(Clone, Debug)]
pub enum StopReason {
    StepComplete,
    Breakpoint(Arc<Breakpoint>),
    Watchpoint(Arc<Breakpoint>, WriteRecord),
    /// The breakpoint's condition could not be evaluated. The text names the condition and the error.
    ConditionError(Arc<Breakpoint>, String),
    Termination(Termination),
    /// The CPU has jammed or left the program.
    CpuFault(String),
    /// Nothing will change until the input does.
    WaitingForInput,
    /// The requested cycle has been reached.
    TimeElapsed,
    /// The run has reached the debugger's frame limit, or the program has ended under such a limit.
    FrameLimit,
    StartOfHistory,
    Cancelled,
}

/// How the position of the cursor is presented.
#[derive(Clone, Copy, Debug)]
pub(super) struct Focus {
    /// Whether the position is shown as an instruction. Names in expressions then mean registers before variables.
    pub is_low_level: bool,
    /// The statement that has just written a watched variable. The position is shown as its end, although the next
    /// statement starts at the same cycle.
    pub completed_statement: Option<StatementLocation>,
}

impl Focus {
    fn new(history: &History) -> Focus {
        Focus { is_low_level: !history.program.debug_info().has_statements(), completed_statement: None }
    }
}

/// The state that a cached evaluator was synchronized with.
#[derive(PartialEq)]
struct EvaluatorKey {
    history_generation: u64,
    breakpoint_revision: u64,
    target: Option<Trigger>,
}

pub(super) struct Stepper {
    pub focus: Focus,
    pub log: LogBuffer,
    /// Any stop clears it.
    target: Option<Trigger>,
    /// Further hits at the current cycle, which the next forward run reports without running.
    pending_hits: Vec<Hit>,
    cached_evaluator: Option<(EvaluatorKey, BreakpointEvaluator)>,
}

/// The clone has the same focus, and no step in progress.
impl Clone for Stepper {
    fn clone(&self) -> Stepper {
        Stepper::with_focus(self.focus)
    }
}

impl Stepper {
    /// A stepper for the position that `history` has been moved to.
    pub fn new(history: &History) -> Stepper {
        Stepper::with_focus(Focus::new(history))
    }

    fn with_focus(focus: Focus) -> Stepper {
        Stepper { focus, log: LogBuffer::default(), target: None, pending_hits: Vec::new(), cached_evaluator: None }
    }

    pub fn clear_target(&mut self) {
        self.target = None;
    }

    pub fn set_target(&mut self, history: &History, target: StepTarget) -> Result<(), DebugError> {
        let machine = history.machine();
        let has_basic = history.program.debug_info().has_statements();
        let steps_statements = has_basic && !self.focus.is_low_level;
        let stack_pointer = machine.stack_pointer();
        let instruction = machine.disassemble(machine.pc());
        let is_in_linked_code = has_basic && !steps_statements && history.program.debug_info().is_code(machine.pc());
        self.target = Some(match target {
            StepTarget::Statement if calls_linked_code(history, history.interpreter_state().location()) => {
                Trigger::AnyProgramCode
            }
            // The ROM's code between a routine and the next statement is passed.
            StepTarget::Over if is_in_linked_code && instruction.flow != FlowKind::Call => Trigger::AnyProgramCode,
            StepTarget::Out if is_in_linked_code && find_call_addresses(machine).is_empty() => {
                Trigger::AnyStatement { max_call_depth: None }
            }
            StepTarget::Statement if has_basic && self.is_at_instruction(history) => Trigger::AnyProgramCode,
            StepTarget::Statement if has_basic => Trigger::AnyStatement { max_call_depth: None },
            StepTarget::Over if steps_statements => {
                Trigger::AnyStatement { max_call_depth: Some(compute_call_depth(history)) }
            }
            StepTarget::Out if steps_statements => match compute_call_depth(history) {
                0 => return Err(DebugError::runtime("cannot step out: no subroutine is running")),
                depth => Trigger::AnyStatement { max_call_depth: Some(depth - 1) },
            },
            StepTarget::Over if instruction.flow == FlowKind::Call => {
                Trigger::AfterCall { address: machine.pc().wrapping_add(instruction.length.into()), stack_pointer }
            }
            StepTarget::Out => Trigger::Return { stack_pointer },
            StepTarget::Statement | StepTarget::Over | StepTarget::Instruction => Trigger::AnyInstruction,
            StepTarget::Location(location) => location.into(),
        });
        Ok(())
    }

    fn is_at_instruction(&self, history: &History) -> bool {
        self.focus.is_low_level || is_in_machine_code(history)
    }

    /// Makes the next forward run report the breakpoints at the cursor, which it would otherwise run past.
    pub fn queue_hits_at_cursor(&mut self, history: &mut History, breakpoints: &BreakpointSet) {
        let mut hits = self.get_evaluator(history, breakpoints).check_position(&history.cursor);
        hits.retain(|hit| history.hit_counter.count(hit));
        self.extract_log_lines(&mut hits);
        self.pending_hits = hits;
    }

    /// Moves the hits of log points from `hits` to the log.
    fn extract_log_lines(&mut self, hits: &mut Vec<Hit>) {
        hits.retain_mut(|hit| match &mut hit.kind {
            HitKind::Trigger { log_line, .. } => log_line.take().map(|line| self.log.push(line)).is_none(),
            _ => true,
        });
    }

    /// Runs to the next stop, or to `until`.
    pub fn run_to(&mut self, history: &mut History, breakpoints: &BreakpointSet, until: Cycle) -> StopReason {
        // Their breakpoints may have been deleted since.
        self.pending_hits
            .retain(|hit| hit.breakpoint().is_none_or(|breakpoint| breakpoints.get(breakpoint.id).is_some()));
        // A variable watchpoint stops on the cycle at which the next statement starts, so a step completes without running.
        if self.focus.completed_statement.take().is_some()
            && self.pending_hits.is_empty()
            && let Some(Trigger::AnyStatement { max_call_depth }) = self.target
            && max_call_depth.is_none_or(|limit| limit >= compute_call_depth(history))
        {
            return self.finish_stop(history, StopReason::StepComplete);
        }
        let mut hits = std::mem::take(&mut self.pending_hits);
        let had_fault = history.machine().describe_fault().is_some();
        while hits.is_empty() && history.cycle() < until {
            hits = self.get_evaluator(history, breakpoints).scan(&history.timeline, &mut history.cursor, until);
            history.record_progress(until);
            let has_ended = history.has_ended();
            hits.retain(|hit| {
                history.hit_counter.count(hit) && (has_ended || !matches!(hit.kind, HitKind::Termination(_)))
            });
            self.extract_log_lines(&mut hits);
            self.focus = Focus::new(history);
            if let Some(fault) = history.machine().describe_fault()
                && !had_fault
                && hits.is_empty()
            {
                self.focus.is_low_level = true;
                return self.finish_stop(history, StopReason::CpuFault(fault));
            }
        }
        self.report_hits(history, hits).unwrap_or(StopReason::TimeElapsed)
    }

    fn get_evaluator(&mut self, history: &mut History, breakpoints: &BreakpointSet) -> &mut BreakpointEvaluator {
        let key = EvaluatorKey {
            history_generation: history.generation(),
            breakpoint_revision: breakpoints.revision(),
            target: self.target.clone(),
        };
        self.cached_evaluator.take_if(|(cached_key, _)| *cached_key != key);
        let (_, evaluator) = self.cached_evaluator.get_or_insert_with(|| {
            let mut evaluator =
                BreakpointEvaluator::new(&history.program, history.machine(), breakpoints.iter(), key.target.clone());
            evaluator.synchronize(&history.timeline, &mut history.cursor);
            (key, evaluator)
        });
        evaluator
    }

    /// As [`Stepper::run_to`], but also stops if the program waits for input and the history has none to come.
    pub fn run_until_blocked(
        &mut self,
        history: &mut History,
        breakpoints: &BreakpointSet,
        evaluator: &mut RomEvaluator,
        until: Cycle,
    ) -> StopReason {
        while history.cycle() < until {
            let statement_before = history.interpreter_state().last_statement;
            let stop = self.run_to(history, breakpoints, until.min(history.cycle_after_frames(KEY_WAIT_CHECK_FRAMES)));
            if !matches!(stop, StopReason::TimeElapsed) {
                return stop;
            }
            if let Some(fault) = history.machine().describe_fault()
                && history.is_at_end()
            {
                self.focus.is_low_level = true;
                return StopReason::CpuFault(fault);
            }
            if !history.has_pending_input()
                && statement_before == history.interpreter_state().last_statement
                && (history.has_ended()
                    || (!history.program.has_interrupt_handler(history.machine())
                        && history.interpreter().is_waiting_for_key(evaluator.run_to_safepoint(history.machine()))))
            {
                return StopReason::WaitingForInput;
            }
        }
        // A breakpoint that ignores its first hits can still stop a polling loop.
        let can_stop = history.has_pending_input() || breakpoints.iter().any(|breakpoint| breakpoint.ignore_count > 0);
        if !can_stop && polling::is_polling_input(history) {
            StopReason::WaitingForInput
        } else {
            StopReason::TimeElapsed
        }
    }

    /// Moves back to the latest hit of a breakpoint. Cancelling leaves the cursor where it is.
    pub fn run_backwards(
        &mut self,
        history: &mut History,
        breakpoints: &BreakpointSet,
        progress: &TaskProgress,
    ) -> StopReason {
        let stopping_breakpoints = breakpoints.iter().filter(|breakpoint| breakpoint.log_message.is_none());
        match HistorySearch::new(history, stopping_breakpoints, []).find_previous_hits(0, Cycle::MAX, progress) {
            Ok(hits) => self.seek_to_hits(history, hits),
            Err(_) => StopReason::Cancelled,
        }
    }

    /// Moves back by `count` statements or instructions. Cancelling leaves the cursor where it is.
    pub fn step_back(
        &mut self,
        history: &mut History,
        unit: StepUnit,
        count: usize,
        progress: &TaskProgress,
    ) -> StopReason {
        let Some(skip_count) = count.checked_sub(1) else { return StopReason::StepComplete };
        let counts_statements = unit == StepUnit::Statement && history.program.debug_info().has_statements();
        let follows_linked_code = || {
            let mut search = HistorySearch::new(history, [], [Trigger::AnyStatement { max_call_depth: None }]);
            let hits = search.find_previous_hits(0, Cycle::MAX, progress).unwrap_or_default();
            hits.first().is_some_and(|hit| {
                let mut earlier = history.clone();
                earlier.seek(hit.cycle);
                calls_linked_code(history, earlier.interpreter_state().location())
            })
        };
        let counts_program_code = counts_statements
            && (self.is_at_instruction(history)
                || count == 1 && history.program.debug_info().has_instructions() && follows_linked_code());
        let (trigger, replay_length) = if counts_program_code {
            (Trigger::AnyProgramCode, MAX_INSTRUCTION_CYCLES)
        } else if counts_statements {
            (Trigger::AnyStatement { max_call_depth: None }, Cycle::MAX)
        } else {
            (Trigger::AnyInstruction, MAX_INSTRUCTION_CYCLES)
        };
        let Ok(hits) =
            HistorySearch::new(history, [], [trigger]).find_previous_hits(skip_count, replay_length, progress)
        else {
            return StopReason::Cancelled;
        };
        let stop = self.seek_to_hits(history, hits);
        self.focus.is_low_level |= !counts_statements || (counts_program_code && is_in_machine_code(history));
        stop
    }

    fn seek_to_hits(&mut self, history: &mut History, hits: Vec<Hit>) -> StopReason {
        history.seek(hits.first().map_or(0, |hit| hit.cycle));
        *self = Stepper::new(history);
        self.report_hits(history, hits).unwrap_or(StopReason::StartOfHistory)
    }

    /// Reports the most informative of the hits of one cycle: an error, then a write, then a breakpoint, then a step.
    fn report_hits(&mut self, history: &mut History, mut hits: Vec<Hit>) -> Option<StopReason> {
        hits.sort_by_key(|hit| match &hit.kind {
            HitKind::Termination(Termination { is_error: true, .. }) | HitKind::ConditionError { .. } => 0,
            HitKind::Trigger { write: Some(_), .. } => 1,
            HitKind::Termination(_) | HitKind::Trigger { breakpoint: Some(_), .. } => 2,
            HitKind::Trigger { breakpoint: None, .. } => 3,
        });
        let is_step_complete = hits.iter().any(|hit| matches!(hit.kind, HitKind::Trigger { breakpoint: None, .. }));
        let mut hits = hits.into_iter();
        let hit = hits.next()?;
        if !matches!(hit.kind, HitKind::Termination(_)) {
            let trigger = hit.breakpoint().map(|breakpoint| &breakpoint.trigger).or(self.target.as_ref());
            self.focus.is_low_level |= trigger.is_some_and(Trigger::is_low_level)
                || (trigger == Some(&Trigger::AnyProgramCode) && is_in_machine_code(history));
        }
        let stop = match hit.kind {
            HitKind::Termination(report) => StopReason::Termination(report),
            HitKind::ConditionError { breakpoint, message } => StopReason::ConditionError(breakpoint, message),
            HitKind::Trigger { breakpoint: None, .. } => StopReason::StepComplete,
            HitKind::Trigger { breakpoint: Some(breakpoint), write: None, .. } => StopReason::Breakpoint(breakpoint),
            HitKind::Trigger { breakpoint: Some(breakpoint), write: Some(write), .. } => {
                self.focus.is_low_level |= write.instruction_address().is_some();
                if let (Writer::Code(CodeLocation::Statement(location)), ValueChange::Variable { .. }) =
                    (&write.writer, &write.change)
                    && !is_step_complete
                {
                    self.focus.completed_statement = Some(*location);
                    self.pending_hits = hits.collect();
                }
                StopReason::Watchpoint(breakpoint, write)
            }
        };
        Some(self.finish_stop(history, stop))
    }

    fn finish_stop(&mut self, history: &mut History, stop: StopReason) -> StopReason {
        match stop {
            StopReason::Termination(Termination { is_error: true, .. })
            | StopReason::CpuFault(_)
            | StopReason::ConditionError(..) => {
                history.add_stop_marker(MarkerKind::Error);
            }
            StopReason::Breakpoint(_) | StopReason::Watchpoint(..) => history.add_stop_marker(MarkerKind::Breakpoint),
            _ => {}
        }
        self.target = None;
        stop
    }
}

/// Whether the statement at `location` can call machine code that has source.
fn calls_linked_code(history: &History, location: Option<StatementLocation>) -> bool {
    let statement = location.and_then(|location| history.program.basic().find_statement(location));
    history.program.debug_info().has_instructions() && statement.is_some_and(calls_machine_code)
}

/// Whether the CPU is outside the firmware.
fn is_in_machine_code(history: &History) -> bool {
    !history.interpreter().is_firmware(history.machine(), history.machine().pc())
}

/// Counts the GOSUBs that were open at the start of the current statement.
fn compute_call_depth(history: &History) -> usize {
    let statement = history.interpreter_state().last_statement;
    statement.map_or(0, |start| history.interpreter().compute_call_depth(history.machine(), start.stack_pointer))
}
