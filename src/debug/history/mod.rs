//! One recorded run of a program, and the current position in it.

mod cursor;
mod keyframe;
mod recording;
mod state;
mod timeline;

pub(super) use cursor::{Cursor, EffectRecord};
pub(super) use keyframe::StateEdit;
pub(crate) use keyframe::{InputPosition, Keyframe};
pub(super) use state::HistoryStart;
pub(super) use timeline::{ProfileCounters, Timeline};

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::breakpoints::HitCounter;
use super::trace::{InterpreterState, TraceEvent};
use super::{DebugError, LabelSet};
use crate::basic::interpreter::{InputSource, InterpreterAdapter, IoEffect, StatementLocation, Termination};
use crate::common::Model;
use crate::machine::{Cycle, InputState, Machine};
use crate::project::{BootOptions, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerKind {
    KeyPress,
    Error,
    Breakpoint,
    /// A change made by the debugger.
    Edit,
}

/// An event that the timeline displays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    pub cycle: Cycle,
    pub kind: MarkerKind,
}

/// A value that BASIC has read from the keyboard, a port or the clock.
#[derive(Clone, Copy, Debug)]
pub struct InputRead {
    pub location: Option<StatementLocation>,
    pub source: InputSource,
    pub value: u32,
}

/// What a program did before a hot reload started this history.
#[derive(Default)]
pub(super) struct EarlierRun {
    pub effects: Vec<IoEffect>,
    pub duration: Cycle,
}

/// A clone shares the keyframes.
#[derive(Clone)]
pub struct History {
    pub(super) program: Arc<Program>,
    pub(super) boot_options: BootOptions,
    pub(super) labels: LabelSet,
    pub(super) timeline: Timeline,
    pub(super) cursor: Cursor,
    pub(super) hit_counter: HitCounter,
    /// `None` if the history starts at boot.
    pub(super) earlier_run: Option<Arc<EarlierRun>>,
    pub(super) start: HistoryStart,
    /// The errors and breakpoint hits at which execution has stopped, in cycle order.
    stop_markers: Vec<Marker>,
    /// The cycle at which the latest run to the start of a frame ended. An instruction can overshoot that start.
    last_frame_arrival: Option<Cycle>,
    /// Incremented whenever the cursor moves, or the timeline changes, other than by a breakpoint scan.
    generation: u64,
}

impl History {
    /// Starts a history at the state of `machine`.
    pub(super) fn new(program: Arc<Program>, boot_options: BootOptions, machine: Box<dyn Machine>) -> History {
        History::from_cursor(program, boot_options, Cursor::new(machine))
    }

    fn from_cursor(program: Arc<Program>, boot_options: BootOptions, cursor: Cursor) -> History {
        History {
            program,
            boot_options,
            labels: LabelSet::default(),
            timeline: Timeline::new(&cursor),
            cursor,
            hit_counter: HitCounter::default(),
            earlier_run: None,
            start: HistoryStart::Boot,
            stop_markers: Vec::new(),
            last_frame_arrival: None,
            generation: 0,
        }
    }

    /// Loads `program` into a new machine, and starts a history before its first statement or instruction.
    pub(super) fn boot(program: Arc<Program>, boot_options: BootOptions) -> Result<History, DebugError> {
        if let Some(state) = program.resumable_state().cloned() {
            return History::resume(program, BootOptions { saved_files: Arc::default(), ..boot_options }, &state);
        }
        let machine = program.boot(&boot_options).map_err(DebugError::invalid)?;
        Ok(History::new(program, boot_options, machine))
    }

    pub fn boot_options(&self) -> &BootOptions {
        &self.boot_options
    }

    /// The machine at the cursor.
    pub fn machine(&self) -> &dyn Machine {
        self.cursor.machine()
    }

    pub fn model(&self) -> Model {
        self.machine().model()
    }

    pub(crate) fn interpreter(&self) -> &'static dyn InterpreterAdapter {
        self.cursor.traced.interpreter
    }

    pub(super) fn interpreter_state(&self) -> &InterpreterState {
        self.cursor.interpreter_state()
    }

    pub(super) fn generation(&self) -> u64 {
        self.generation
    }

    /// The cursor's cycle.
    pub fn cycle(&self) -> Cycle {
        self.cursor.cycle()
    }

    /// From the program's start to the latest cycle that it has reached.
    pub fn range(&self) -> RangeInclusive<Cycle> {
        self.timeline.start()..=self.timeline.end
    }

    pub fn is_at_end(&self) -> bool {
        self.cycle() >= self.timeline.end
    }

    /// The estimated memory use in bytes.
    pub fn size(&self) -> usize {
        self.timeline.size()
    }

    /// Frame 0 is the one in which the program started.
    pub fn cycle_to_frame(&self, cycle: Cycle) -> u64 {
        let frame_length = self.model().cycles_per_frame();
        (cycle / frame_length).saturating_sub(self.timeline.start() / frame_length)
    }

    /// Returns the first cycle of `frame`.
    pub fn frame_to_cycle(&self, frame: u64) -> Cycle {
        let frame_length = self.model().cycles_per_frame();
        (self.timeline.start() / frame_length).saturating_add(frame).saturating_mul(frame_length)
    }

    /// The cursor's frame.
    pub fn frame(&self) -> u64 {
        self.cycle_to_frame(self.cycle())
    }

    /// Returns the first cycle of the frame that is `frame_count` after the cursor's.
    pub fn cycle_after_frames(&self, frame_count: u64) -> Cycle {
        self.frame_to_cycle(self.frame().saturating_add(frame_count))
    }

    /// The keys and joystick lines that are down at the cursor.
    pub fn input(&self) -> InputState {
        self.cursor.input_position.input
    }

    /// How BASIC has terminated, if it has at the cursor.
    pub fn termination(&self) -> Option<&Termination> {
        self.interpreter_state().termination.as_ref().map(|(report, _)| report)
    }

    /// Whether BASIC has terminated, and no interrupt handler of the program is still running.
    pub fn has_ended(&self) -> bool {
        self.termination().is_some_and(|report| report.is_error || !self.program.has_interrupt_handler(self.machine()))
    }

    pub fn list_markers(&self) -> Vec<Marker> {
        let mut markers = Vec::new();
        let mut previous_input = InputState::NONE;
        for &(cycle, input) in &self.timeline.inputs {
            if !previous_input.contains(input) {
                markers.push(Marker { cycle, kind: MarkerKind::KeyPress });
            }
            previous_input = input;
        }
        for segment in self.timeline.segments.iter().filter(|segment| segment.keyframe.edit.is_some()) {
            markers.push(Marker { cycle: segment.keyframe.cycle, kind: MarkerKind::Edit });
        }
        markers.extend(&self.stop_markers);
        markers
    }

    /// Replays the whole history on a copy of the machine, and calls `visit` at each interpreter event and before each
    /// instruction at one of `addresses`.
    pub(crate) fn replay_with_traps(
        &self,
        addresses: impl IntoIterator<Item = u16>,
        mut visit: impl FnMut(&dyn Machine, TraceEvent),
    ) {
        let mut cursor = self.fork_cursor(self.timeline.start());
        cursor.traced.set_extra_traps(addresses);
        while cursor.cycle() < self.timeline.end {
            if let Some(event) = cursor.run_to_event(&self.timeline, self.timeline.end) {
                visit(cursor.machine(), event);
            }
            cursor.cross_segment_end(&self.timeline);
        }
    }

    pub(super) fn add_stop_marker(&mut self, kind: MarkerKind) {
        let cycle = self.cycle();
        if let Err(index) = self.stop_markers.binary_search_by_key(&cycle, |marker| marker.cycle) {
            self.stop_markers.insert(index, Marker { cycle, kind });
        }
    }

    pub(super) fn has_keyframes(&self) -> bool {
        self.timeline.keyframe_interval.is_some()
    }

    /// Whether the timeline holds an input or injection after the cursor.
    pub(super) fn has_pending_input(&self) -> bool {
        self.cursor.find_next_input(&self.timeline).is_some()
    }

    /// Creates a second cursor at `cycle`, which is clamped to the start of the history.
    pub(super) fn fork_cursor(&self, cycle: Cycle) -> Cursor {
        self.cursor.fork_at(&self.timeline, cycle.max(self.timeline.start()))
    }

    /// Moves the cursor to `cycle`, clamped to the recorded range.
    pub(super) fn seek(&mut self, cycle: Cycle) {
        self.generation += 1;
        self.cursor.seek(&self.timeline, cycle.clamp(self.timeline.start(), self.timeline.end));
    }

    /// Runs and records up to the next trap, ignoring breakpoints. Returns `None` at `until`.
    pub(super) fn run_to_event(&mut self, until: Cycle) -> Option<TraceEvent> {
        self.generation += 1;
        let mut event = None;
        while event.is_none() && self.cycle() < until {
            event = self.cursor.run_to_event(&self.timeline, until.min(self.cycle_after_frames(1)));
            self.cursor.cross_segment_end(&self.timeline);
            self.record_progress(until);
        }
        event
    }

    /// Runs and records up to `until`, ignoring breakpoints and terminations.
    pub(super) fn run_to(&mut self, until: Cycle) {
        while self.run_to_event(until).is_some() {}
    }

    /// Must be called at least once a frame while the cursor runs towards `until`.
    pub(super) fn record_progress(&mut self, until: Cycle) {
        self.timeline.extend(&mut self.cursor);
        if self.cycle() >= until && until.is_multiple_of(self.model().cycles_per_frame()) {
            self.last_frame_arrival = Some(self.cycle());
        }
        if !self.has_keyframes() {
            self.cursor.clear_statement_log();
        }
    }

    /// Discards the history after the cursor.
    pub(super) fn truncate(&mut self) {
        if !self.is_at_end() {
            let cycle = self.cycle();
            self.generation += 1;
            self.timeline.truncate(&self.cursor);
            self.stop_markers.retain(|marker| marker.cycle <= cycle);
            self.hit_counter.truncate(cycle);
        }
    }

    /// Sets the keys that are down from the cursor on. A change truncates the history, and also applies to the
    /// scheduled key presses.
    pub(super) fn set_input(&mut self, input: InputState) {
        let (pressed, released) = (input & !self.input(), self.input() & !input);
        if (pressed | released).is_empty() {
            return;
        }
        self.truncate();
        let (cycle, frame_start) = (self.cycle(), self.cycle_after_frames(0));
        let applied_count = self.cursor.input_position.applied_input_count;
        let (applied, scheduled) = self.timeline.inputs.split_at_mut(applied_count);
        for (_, later_input) in scheduled {
            *later_input = (*later_input | pressed) & !released;
        }
        // Both cycles select the same instruction, and the start of a frame is shorter in a script.
        let is_at_frame_start = self.last_frame_arrival == Some(cycle)
            && applied.last().is_none_or(|&(previous_cycle, _)| previous_cycle <= frame_start);
        self.timeline.inputs.insert(applied_count, (if is_at_frame_start { frame_start } else { cycle }, input));
        self.cursor.apply_due_inputs(&self.timeline);
    }

    /// Makes the player's `input` the only input of the current frame. The history after the cursor is kept for as long
    /// as it was recorded with the same input.
    pub(super) fn set_live_input(&mut self, input: InputState) {
        let frame_end = self.cycle_after_frames(1);
        let next_input = self.cursor.find_next_input(&self.timeline).unwrap_or(Cycle::MAX);
        let segments = &self.timeline.segments[self.cursor.segment_index + 1..=self.timeline.find_segment(frame_end)];
        // The last instruction of this frame can end in the next one, so that frame must have no input either.
        let matches_recording = frame_end <= self.timeline.end
            && input == self.input()
            && next_input > self.cycle_after_frames(2)
            && segments.iter().all(|segment| segment.keyframe.edit.is_none());
        if !matches_recording {
            self.truncate();
            self.timeline.discard_scheduled_input(&self.cursor);
            self.set_input(input);
        }
    }

    /// Replaces the key, seed or time that BASIC is reading at the current instruction by `value`.
    pub(super) fn inject_input(&mut self, value: u32) -> Result<(), DebugError> {
        if self.cursor.traced.find_pending_read().is_none() {
            let frame = self.frame();
            return Err(DebugError::Runtime(format!(
                "cannot supply {value}: no input read is pending at frame {frame}"
            )));
        }
        self.truncate();
        self.timeline.injections.push((self.cycle(), value));
        self.cursor.apply_due_inputs(&self.timeline);
        Ok(())
    }

    /// Returns what BASIC has read since the previous call. The first call starts the recording.
    pub(super) fn take_input_reads(&mut self) -> Vec<InputRead> {
        self.cursor.record_effects();
        let to_read = |record: EffectRecord| match record.effect {
            IoEffect::Read(source, value) => Some(InputRead { location: record.location, source, value }),
            IoEffect::Output(_) => None,
        };
        self.cursor.take_effects().into_iter().filter_map(to_read).collect()
    }

    /// Truncates the history, and continues it with `machine`, which `edit` has produced from the cursor's state.
    pub(super) fn record_edit(&mut self, edit: StateEdit, machine: Box<dyn Machine>, has_jumped: bool) {
        self.generation += 1;
        self.truncate();
        self.timeline.record_edit(&mut self.cursor, edit, |cursor| {
            let traced = &mut cursor.traced;
            let was_boundary = traced.state.is_boundary(traced.cycle());
            traced.machine = machine;
            let cycle = traced.cycle();
            if has_jumped {
                traced.state.termination = None;
                traced.update_state();
            } else if was_boundary {
                // Executing statements takes time, so the boundary moves to the new cycle.
                if let Some((_, end)) = &mut traced.state.termination {
                    *end = cycle;
                } else if let Some(start) = &mut traced.state.last_statement {
                    start.cycle = cycle;
                    start.stack_pointer = traced.machine.stack_pointer();
                }
            }
        });
        self.cursor.apply_due_inputs(&self.timeline);
    }
}
