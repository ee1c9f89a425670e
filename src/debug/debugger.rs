//! One run of a program under the debugger.

use std::cell::RefCell;
use std::sync::Arc;

use super::breakpoints::BreakpointSet;
use super::capture::Capture;
use super::editing::{self, PreparedEdit};
use super::export::FileWriter;
use super::history::{History, InputRead, StateEdit};
use super::inspection::{Formatter, Inspector};
use super::stepping::{StepTarget, Stepper, StopReason};
use super::{DebugError, LabelSet};
use crate::basic::interpreter::RomEvaluator;
use crate::formats::state::SaveState;
use crate::machine::{Cycle, FrameBuffer, InputState, Machine};
use crate::project::{BootOptions, Program};

/// Owns the parts of a debugging session. Commands go through [`Debugger::handle_request`]. The methods here are for
/// callers that drive the clock themselves, such as the window's frame loop.
///
/// A clone shares the keyframes, and produces no audio.
#[derive(Clone)]
pub struct Debugger {
    pub(super) history: History,
    pub(super) breakpoints: BreakpointSet,
    pub(super) stepper: Stepper,
    pub(super) capture: Capture,
    /// Holds the spare machine on which the ROM evaluates expressions.
    pub(super) evaluator: RefCell<RomEvaluator>,
    /// No request runs past this frame or, if it is set, past the program's end.
    pub(super) frame_limit: Option<u64>,
    /// Without one, `save` and `export` fail.
    pub(super) file_writer: Option<FileWriter>,
}

impl Debugger {
    /// Loads `program`, and stops before its first statement or instruction.
    pub fn new(program: Arc<Program>, boot_options: BootOptions) -> Result<Debugger, DebugError> {
        Ok(Debugger::with_history(History::boot(program, boot_options)?))
    }

    /// Resumes `state`, whose code must be that of `program`.
    pub fn resume(program: Arc<Program>, boot_options: BootOptions, state: &SaveState) -> Result<Debugger, DebugError> {
        Ok(Debugger::with_history(History::resume(program, boot_options, state)?))
    }

    fn with_history(history: History) -> Debugger {
        Debugger {
            breakpoints: BreakpointSet::default(),
            stepper: Stepper::new(&history),
            capture: Capture::default(),
            evaluator: RefCell::new(RomEvaluator::new(history.machine())),
            frame_limit: None,
            file_writer: None,
            history,
        }
    }

    /// Creates a debugger for `history` with the breakpoints and settings of this one.
    pub(super) fn transfer_to(&self, history: History) -> Debugger {
        let mut debugger = Debugger::with_history(history);
        debugger.breakpoints = self.breakpoints.clone();
        debugger.set_labels(self.labels().clone());
        debugger.frame_limit = self.frame_limit;
        debugger.file_writer.clone_from(&self.file_writer);
        debugger.set_sample_rate(self.capture.sample_rate());
        debugger
    }

    /// Creates a debugger without breakpoints at `cycle` of the same history.
    pub(super) fn fork_at(&self, cycle: Cycle) -> Debugger {
        let mut history = self.history.clone();
        history.seek(cycle);
        Debugger::with_history(history)
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.history.program
    }

    pub fn machine(&self) -> &dyn Machine {
        self.history.machine()
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn breakpoints(&self) -> &BreakpointSet {
        &self.breakpoints
    }

    pub fn labels(&self) -> &LabelSet {
        &self.history.labels
    }

    pub fn set_labels(&mut self, labels: LabelSet) {
        self.history.labels = labels;
    }

    pub fn inspect(&self) -> Inspector<'_> {
        Inspector::new(&self.history, self.stepper.focus, &self.evaluator)
    }

    pub fn formatter(&self) -> Formatter<'_> {
        Formatter::new(self.inspect())
    }

    /// Records no further keyframes, for a run that will not go backwards.
    pub fn disable_keyframes(&mut self) {
        self.history.timeline.keyframe_interval = None;
    }

    /// With a limit, requests stop with [`StopReason::FrameLimit`] at that frame, or once the program has ended.
    pub fn set_frame_limit(&mut self, frame_limit: Option<u64>) {
        self.frame_limit = frame_limit;
    }

    pub fn set_file_writer(&mut self, file_writer: FileWriter) {
        self.file_writer = Some(file_writer);
    }

    /// Sets the keys and joystick lines that are down. A change discards the history after the cursor.
    pub fn set_input(&mut self, input: InputState) {
        self.history.set_input(input);
    }

    /// Moves to `cycle`, clamped to the recorded range.
    pub fn seek(&mut self, cycle: Cycle) {
        self.history.seek(cycle);
        self.stepper = Stepper::new(&self.history);
    }

    /// Makes [`Debugger::run_to`] and [`Debugger::play_frame`] also stop at `target`. Any stop clears it.
    pub fn set_step_target(&mut self, target: StepTarget) -> Result<(), DebugError> {
        self.stepper.set_target(&self.history, target)
    }

    pub fn clear_step_target(&mut self) {
        self.stepper.clear_target();
    }

    /// At the start of the history, makes the next run stop at once if the first statement or instruction has a
    /// breakpoint. For a caller that starts the program without pausing there.
    pub fn check_entry_breakpoints(&mut self) {
        if self.history.cycle() == self.history.timeline.start() {
            self.stepper.queue_hits_at_cursor(&mut self.history, &self.breakpoints);
        }
    }

    /// Runs at full speed to the next stop, or to `until`.
    pub fn run_to(&mut self, until: Cycle) -> StopReason {
        self.stepper.run_to(&mut self.history, &self.breakpoints, until)
    }

    /// Runs to the next stop or to the end of the frame, with audio. `live_input` replaces the recorded input.
    /// `draws` costs several times as much as running.
    pub fn play_frame(&mut self, live_input: Option<InputState>, draws: bool) -> StopReason {
        if let Some(input) = live_input {
            self.history.set_live_input(input);
        }
        if draws {
            self.capture.start_video(&mut self.history);
        }
        let stop = self.capture.record_audio(&mut self.history, |history| {
            self.stepper.run_to(history, &self.breakpoints, history.cycle_after_frames(1))
        });
        self.capture.finish_video(&mut self.history);
        stop
    }

    /// Between two statements, renders the screen as it is in memory. Otherwise, as the beam has drawn it.
    pub fn render_frame(&mut self) -> &FrameBuffer {
        let is_between_statements = self.history.interpreter_state().is_boundary(self.history.cycle());
        self.capture.render_frame(&self.history, is_between_statements && !self.stepper.focus.is_low_level)
    }

    /// [`Debugger::play_frame`] and executed statements produce samples at this rate. `None` turns audio off.
    pub fn set_sample_rate(&mut self, sample_rate: Option<u32>) {
        self.capture.set_sample_rate(sample_rate);
    }

    pub fn take_samples(&mut self) -> Vec<f32> {
        self.capture.take_samples()
    }

    /// Returns what BASIC has read since the previous call. The first call starts the recording.
    pub fn take_input_reads(&mut self) -> Vec<InputRead> {
        self.history.take_input_reads()
    }

    /// Records `prepared` in the history, which discards everything after it.
    pub(super) fn apply_edit(&mut self, prepared: PreparedEdit) {
        let is_low_level = match prepared.edit {
            StateEdit::WriteMemory { .. } | StateEdit::ChangeFiles(_) => self.stepper.focus.is_low_level,
            StateEdit::SetRegister { .. } => true,
            StateEdit::Execute { .. } | StateEdit::Jump(_) => false,
        };
        if let Some(boundary) = prepared.boundary {
            editing::move_to_boundary(&mut self.history, boundary);
        }
        self.capture.record_audio(&mut self.history, |history| {
            if let Some(sound_writes) = &mut history.cursor.traced.instrumentation.sound_writes {
                sound_writes.extend(prepared.sound_writes);
            }
            history.record_edit(prepared.edit, prepared.machine, prepared.has_jumped);
        });
        self.capture.invalidate_frame();
        self.stepper = Stepper::new(&self.history);
        self.stepper.focus.is_low_level |= is_low_level;
    }
}
