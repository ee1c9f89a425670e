//! A machine positioned on a timeline. It replays the timeline and never changes it.

use rustc_hash::FxHashMap;

use super::keyframe::{InputPosition, Keyframe};
use super::timeline::{ProfileCounters, Timeline};
use crate::basic::interpreter::{IoEffect, StatementLocation};
use crate::debug::trace::{InterpreterState, TraceEvent, TracedMachine};
use crate::machine::{BusAccess, Cycle, Machine};

/// An input or output of BASIC, with the statement that was current.
#[derive(Clone, Copy, Debug)]
pub struct EffectRecord {
    pub cycle: Cycle,
    pub location: Option<StatementLocation>,
    pub effect: IoEffect,
}

#[derive(Clone)]
pub struct Cursor {
    pub traced: TracedMachine,
    pub input_position: InputPosition,
    pub segment_index: usize,
    /// `Some` after [`Cursor::record_effects`].
    effects: Option<Vec<EffectRecord>>,
    /// The start cycle of each statement since the keyframe, or `None` for a termination. The first entry is the
    /// statement that was running at the keyframe.
    statement_log: Vec<(Cycle, Option<StatementLocation>)>,
}

/// A position in the current segment, for [`Cursor::roll_back`].
pub struct Checkpoint {
    interpreter_state: InterpreterState,
    input_position: InputPosition,
    statement_count: usize,
    effect_count: usize,
    sound_write_count: usize,
}

impl Cursor {
    /// A cursor for the start of a new timeline.
    pub fn new(machine: Box<dyn Machine>) -> Cursor {
        Cursor::from_traced(TracedMachine::new(machine))
    }

    /// As [`Cursor::new`], for a machine whose interpreter state is known.
    pub fn from_traced(traced: TracedMachine) -> Cursor {
        let mut cursor = Cursor::wrap(traced);
        cursor.begin_segment(0);
        cursor
    }

    fn wrap(traced: TracedMachine) -> Cursor {
        let input_position = InputPosition::default();
        Cursor { traced, input_position, segment_index: 0, effects: None, statement_log: Vec::new() }
    }

    /// Creates a cursor at the keyframe of `segment_index`, with no additional traps and no audio or video output.
    pub fn fork_at_keyframe(&self, timeline: &Timeline, segment_index: usize) -> Cursor {
        let mut cursor = Cursor::wrap(self.traced.fork());
        cursor.restore(timeline, segment_index);
        cursor
    }

    /// As [`Cursor::fork_at_keyframe`], at the first instruction boundary at or after `cycle`.
    pub fn fork_at(&self, timeline: &Timeline, cycle: Cycle) -> Cursor {
        let mut cursor = self.fork_at_keyframe(timeline, timeline.find_segment(cycle));
        cursor.replay_to(timeline, cycle);
        cursor
    }

    pub fn cycle(&self) -> Cycle {
        self.traced.cycle()
    }

    pub fn machine(&self) -> &dyn Machine {
        &*self.traced.machine
    }

    pub fn interpreter_state(&self) -> &InterpreterState {
        &self.traced.state
    }

    pub fn capture_keyframe(&self, previous: Option<&Keyframe>) -> Keyframe {
        Keyframe::capture(&self.traced, self.input_position, previous)
    }

    /// Starts to collect BASIC's inputs and outputs for [`Cursor::take_effects`].
    pub fn record_effects(&mut self) {
        if self.effects.is_none() {
            self.effects = Some(Vec::new());
            self.traced.trap_effects();
        }
    }

    pub fn take_effects(&mut self) -> Vec<EffectRecord> {
        self.effects.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Clears the write flags and the statement log.
    pub fn begin_segment(&mut self, segment_index: usize) {
        self.segment_index = segment_index;
        self.traced.instrumentation.write_flags_mut().fill(false);
        self.statement_log.clear();
        self.log_statement();
        // The first statement starts at the first keyframe, so no earlier segment has counted its hit.
        if segment_index == 0 && self.interpreter_state().is_boundary(self.cycle()) {
            self.log_statement();
        }
    }

    fn log_statement(&mut self) {
        let location = self.interpreter_state().running_statement().map(|start| start.location);
        self.statement_log.push((self.cycle(), location));
    }

    /// Moves to the keyframe of `segment_index`.
    pub fn restore(&mut self, timeline: &Timeline, segment_index: usize) {
        let keyframe = &timeline.segments[segment_index].keyframe;
        keyframe.restore(&mut self.traced);
        self.input_position = keyframe.input_position;
        self.begin_segment(segment_index);
        self.apply_due_inputs(timeline);
    }

    /// Moves to the first instruction boundary at or after `cycle`.
    pub fn seek(&mut self, timeline: &Timeline, cycle: Cycle) {
        let segment_index = timeline.find_segment(cycle);
        if segment_index != self.segment_index || cycle < self.cycle() {
            self.restore(timeline, segment_index);
        }
        self.replay_to(timeline, cycle);
    }

    pub fn replay_to(&mut self, timeline: &Timeline, cycle: Cycle) {
        while self.cycle() < cycle {
            self.run_to_event(timeline, cycle);
            self.cross_segment_end(timeline);
        }
    }

    /// `Cycle::MAX` in the last segment.
    pub fn segment_end(&self, timeline: &Timeline) -> Cycle {
        timeline.segments[self.segment_index].summary.as_ref().map_or(Cycle::MAX, |summary| summary.end)
    }

    /// Runs to the first of `until`, a trap, the next input and the end of the segment.
    pub fn run_to_event(&mut self, timeline: &Timeline, until: Cycle) -> Option<TraceEvent> {
        let until = until.min(self.find_next_input(timeline).unwrap_or(Cycle::MAX)).min(self.segment_end(timeline));
        let event = self.traced.run_to_event(until);
        self.finish_run(timeline, event)
    }

    /// Executes one instruction and appends its data accesses to `accesses`.
    pub fn step_instruction(&mut self, timeline: &Timeline, accesses: &mut Vec<BusAccess>) -> Option<TraceEvent> {
        let event = self.traced.step_instruction(accesses);
        self.finish_run(timeline, event)
    }

    /// An injection replaces the value that is read, so the effect is recorded after the inputs have been applied.
    fn finish_run(&mut self, timeline: &Timeline, event: Option<TraceEvent>) -> Option<TraceEvent> {
        self.apply_due_inputs(timeline);
        if event.as_ref()? != &TraceEvent::Trap {
            self.log_statement();
        } else if let Some(effects) = &mut self.effects
            && let Some(effect) = self.traced.read_effect()
        {
            effects.push(EffectRecord { cycle: self.traced.cycle(), location: self.traced.state.location(), effect });
        }
        event
    }

    /// Returns the cycle of the next input or injection that has not been applied.
    pub fn find_next_input(&self, timeline: &Timeline) -> Option<Cycle> {
        let input = timeline.inputs.get(self.input_position.applied_input_count).map(|&(cycle, _)| cycle);
        let injection = timeline.injections.get(self.input_position.applied_injection_count).map(|&(cycle, _)| cycle);
        input.into_iter().chain(injection).min()
    }

    pub fn apply_due_inputs(&mut self, timeline: &Timeline) {
        let position = &mut self.input_position;
        while let Some(&(cycle, input)) = timeline.inputs.get(position.applied_input_count)
            && cycle <= self.traced.cycle()
        {
            self.traced.machine.set_input(input);
            position.input = input;
            position.applied_input_count += 1;
        }
        while let Some(&(cycle, value)) = timeline.injections.get(position.applied_injection_count)
            && cycle <= self.traced.cycle()
        {
            self.traced.interpreter.inject_input(&mut *self.traced.machine, value);
            position.applied_injection_count += 1;
        }
    }

    /// Enters the next segment if the current one has ended. Returns whether that applied a debugger edit.
    pub fn cross_segment_end(&mut self, timeline: &Timeline) -> bool {
        let mut was_edited = false;
        while self.cycle() >= self.segment_end(timeline) {
            let next_index = self.segment_index + 1;
            if timeline.segments[next_index].keyframe.edit.is_some() {
                self.restore(timeline, next_index);
                was_edited = true;
            } else {
                self.begin_segment(next_index);
            }
        }
        was_edited
    }

    /// Counts the hits and cycles of each statement since the keyframe.
    pub fn count_statements(&self) -> FxHashMap<StatementLocation, ProfileCounters> {
        let mut counters = FxHashMap::<StatementLocation, ProfileCounters>::default();
        for (index, &(start, location)) in self.statement_log.iter().enumerate() {
            let end = self.statement_log.get(index + 1).map_or(self.cycle(), |&(next_start, _)| next_start);
            if let Some(location) = location {
                *counters.entry(location).or_default() +=
                    ProfileCounters { hits: (index > 0).into(), cycles: end - start };
            }
        }
        counters
    }

    /// Keeps the memory use constant in a run that records no keyframes.
    pub fn clear_statement_log(&mut self) {
        self.statement_log.truncate(1);
    }

    /// Copies the machine into `spare`, and returns the rest of the position.
    pub fn save_checkpoint(&self, spare: &mut dyn Machine) -> Checkpoint {
        spare.copy_from(self.machine());
        Checkpoint {
            interpreter_state: self.traced.state.clone(),
            input_position: self.input_position,
            statement_count: self.statement_log.len(),
            effect_count: self.effects.as_ref().map_or(0, Vec::len),
            sound_write_count: self.traced.instrumentation.sound_writes.as_ref().map_or(0, Vec::len),
        }
    }

    /// Write flags that were set after `checkpoint` are not cleared. A false positive costs one extra replay.
    pub fn roll_back(&mut self, checkpoint: Checkpoint, spare: &dyn Machine) {
        self.traced.machine.copy_from(spare);
        self.traced.state = checkpoint.interpreter_state;
        self.input_position = checkpoint.input_position;
        self.statement_log.truncate(checkpoint.statement_count);
        if let Some(effects) = &mut self.effects {
            effects.truncate(checkpoint.effect_count);
        }
        if let Some(sound_writes) = &mut self.traced.instrumentation.sound_writes {
            sound_writes.truncate(checkpoint.sound_write_count);
        }
    }
}
