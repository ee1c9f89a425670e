//! The loop of the emulator thread: runs jobs, paces frames, applies input, plays audio and publishes snapshots.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::breakpoint_sync::BreakpointReport;
use super::pacing::compute_next_deadline;
use super::{ArrowKeyMapping, EmulationSpeed, EmulatorSnapshot, HostInputId, StopStatus};
use crate::basic::interpreter::StatementLocation;
use crate::common::Family;
use crate::debug::{
    Command, Console, DebugError, Debugger, EditorBreakpoints, Request, Response, ScriptEvent, StepTarget, StepUnit,
    StopReason, TaskProgress, split_script,
};
use crate::host::{AudioOutput, WakeCallback, catch_panic};
use crate::machine::InputQueue;
use crate::machine::{Cycle, InputState};

/// Limits the snapshot rate to about the display's refresh rate.
const MIN_SNAPSHOT_INTERVAL: Duration = Duration::from_millis(15);
/// A longer step is displayed as play, because the program may be waiting for input.
const MAX_HIDDEN_STEP_FRAMES: u32 = 10;
const AUTO_STEP_INTERVAL: Duration = Duration::from_millis(600);
const NO_SEEK_TARGET: Cycle = Cycle::MAX;

pub(super) type RunnerJob = Box<dyn FnOnce(&mut Runner) + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Play,
    Step(StepTarget),
    /// Steps one statement per `AUTO_STEP_INTERVAL`.
    AutoStep,
    StepBack(StepUnit),
    Reverse,
}

/// The settings that the UI controls.
#[derive(Clone, PartialEq)]
pub(super) struct RunnerConfig {
    pub speed: EmulationSpeed,
    pub arrow_mapping: ArrowKeyMapping,
    pub is_focused: bool,
    pub is_muted: bool,
    pub breakpoints: EditorBreakpoints,
}

impl RunnerConfig {
    pub fn new(family: Family) -> RunnerConfig {
        let arrow_mapping = family.base_model().spec().input.arrow_key_mappings[0];
        RunnerConfig {
            speed: EmulationSpeed::NORMAL,
            arrow_mapping,
            is_focused: false,
            is_muted: false,
            breakpoints: EditorBreakpoints::default(),
        }
    }
}

pub(super) struct SharedState {
    snapshot: Mutex<Option<Arc<EmulatorSnapshot>>>,
    /// The progress of the long job that is running.
    pub progress: TaskProgress,
    pub seek_target: AtomicU64,
    pub breakpoint_report: Mutex<BreakpointReport>,
}

impl SharedState {
    pub fn take_snapshot(&self) -> Option<Arc<EmulatorSnapshot>> {
        self.snapshot.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

pub(super) struct Runner {
    pub debugger: Debugger,
    pub input_queue: InputQueue<Option<StatementLocation>>,
    pub config: RunnerConfig,
    /// The keys that the on-screen keyboard holds down.
    latched_input: InputState,
    /// `None` while paused.
    motion: Option<Motion>,
    /// The number of frames since `motion` started.
    motion_frame_count: u32,
    frame_deadline: Instant,
    snapshot: Arc<EmulatorSnapshot>,
    last_snapshot_time: Instant,
    audio_output: Option<AudioOutput>,
    /// The gamepad state in the previous frame, or `None` if gamepads are disabled.
    gamepad_lines: Option<[bool; 5]>,
    pub shared: Arc<SharedState>,
    pub wake: WakeCallback,
}

impl Runner {
    /// The thread ends when the sender is dropped.
    pub fn spawn(
        mut debugger: Debugger,
        config: RunnerConfig,
        sequence_number: u64,
        uses_devices: bool,
        wake: WakeCallback,
    ) -> (Sender<RunnerJob>, Arc<SharedState>, Arc<EmulatorSnapshot>) {
        let (jobs, job_receiver) = channel();
        let shared = Arc::new(SharedState {
            snapshot: Mutex::new(None),
            progress: TaskProgress::default(),
            seek_target: NO_SEEK_TARGET.into(),
            breakpoint_report: Mutex::default(),
        });
        let snapshot =
            Arc::new(EmulatorSnapshot { sequence_number, ..EmulatorSnapshot::capture(&mut debugger, false) });
        let handles = (jobs, shared.clone(), snapshot.clone());
        std::thread::spawn(move || {
            let audio_output = if uses_devices { AudioOutput::open() } else { None };
            let mut runner = Runner {
                input_queue: InputQueue::default(),
                latched_input: InputState::NONE,
                motion: None,
                motion_frame_count: 0,
                frame_deadline: Instant::now(),
                last_snapshot_time: Instant::now(),
                gamepad_lines: uses_devices.then_some([false; 5]),
                debugger,
                config,
                snapshot,
                audio_output,
                shared,
                wake,
            };
            while let Err(panic) = catch_panic(|| runner.run_loop(&job_receiver)) {
                runner.motion = None;
                runner.shared.progress.reset();
                let status = Some(StopStatus { message: panic.to_string(), is_error: true });
                runner.send_snapshot(EmulatorSnapshot {
                    stop_status: status,
                    is_playing: false,
                    ..EmulatorSnapshot::clone(&runner.snapshot)
                });
            }
        });
        handles
    }

    fn run_loop(&mut self, job_receiver: &Receiver<RunnerJob>) {
        loop {
            let wait =
                self.motion.map_or(Duration::MAX, |_| self.frame_deadline.saturating_duration_since(Instant::now()));
            match job_receiver.recv_timeout(wait) {
                Ok(job) => {
                    for job in std::iter::once(job).chain(job_receiver.try_iter()) {
                        job(self);
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if let Some(motion) = self.motion
                && Instant::now() >= self.frame_deadline
            {
                self.run_frame(motion);
            }
        }
    }

    fn send_snapshot(&mut self, snapshot: EmulatorSnapshot) {
        self.snapshot = Arc::new(EmulatorSnapshot { sequence_number: self.snapshot.sequence_number + 1, ..snapshot });
        *self.shared.snapshot.lock().unwrap_or_else(PoisonError::into_inner) = Some(self.snapshot.clone());
        self.last_snapshot_time = Instant::now();
        (self.wake)();
    }

    fn publish_snapshot(&mut self, playing: bool, status: Option<StopStatus>, has_moved: bool) {
        let mut snapshot = EmulatorSnapshot::capture(&mut self.debugger, playing);
        snapshot.stop_status = snapshot.stop_status.take().or(status);
        snapshot.latched_input = self.latched_input;
        self.send_snapshot(EmulatorSnapshot {
            stop_count: self.snapshot.stop_count + u64::from(has_moved),
            ..snapshot
        });
    }

    /// Publishes a change that has not moved the execution position.
    fn republish_if_paused(&mut self) {
        if self.motion.is_none() {
            self.publish_snapshot(false, self.snapshot.stop_status.clone(), false);
        }
    }

    fn stop_with_status(&mut self, status: StopStatus) {
        self.motion = None;
        self.debugger.clear_step_target();
        self.publish_snapshot(false, Some(status), true);
    }

    fn handle_stop(&mut self, stop: &StopReason) {
        let status = StopStatus::from_stop_reason(&self.debugger, stop);
        self.stop_with_status(status);
    }

    pub fn pause(&mut self) {
        self.shared.progress.reset();
        if matches!(self.motion, Some(Motion::Play)) {
            self.leave_interrupt_handler();
        }
        if self.motion.is_some() {
            self.handle_stop(&StopReason::StepComplete);
        }
    }

    /// A frame can end just as the ROM's interrupt handler starts, where machine code has no current line.
    fn leave_interrupt_handler(&mut self) {
        const MAX_STEP_COUNT: usize = 500;
        let (program, mut machine) = (self.debugger.program().clone(), self.debugger.machine().clone_box());
        if program.assembly().is_none() || !machine.is_rom(machine.pc()) {
            return;
        }
        let mut instrumentation = machine.create_instrumentation();
        for _ in 0..MAX_STEP_COUNT {
            machine.step(&mut instrumentation, &mut Vec::new());
            if program.debug_info().is_code(machine.pc()) {
                self.debugger.run_to(machine.cycle());
                return;
            }
        }
    }

    pub fn seek(&mut self) {
        let cycle = self.shared.seek_target.swap(NO_SEEK_TARGET, Ordering::Relaxed);
        if cycle != NO_SEEK_TARGET {
            self.debugger.seek(cycle);
            self.handle_stop(&StopReason::StepComplete);
        }
    }

    pub fn start_motion(&mut self, motion: Motion) {
        let request = match motion {
            Motion::StepBack(unit) => Request::StepBack { unit, count: 1 },
            Motion::Reverse => Request::Reverse,
            Motion::Play | Motion::Step(_) | Motion::AutoStep => {
                if self.motion.is_none() {
                    self.input_queue.discard_released_presses();
                }
                return self.start_forward_motion(motion, Duration::ZERO);
            }
        };
        self.handle_request(request).expect("going backwards cannot fail");
    }

    fn start_forward_motion(&mut self, motion: Motion, delay: Duration) {
        self.debugger.clear_step_target();
        let result = match motion {
            Motion::Step(target) => self.debugger.set_step_target(target),
            Motion::AutoStep => self.debugger.set_step_target(StepTarget::Statement),
            _ => Ok(()),
        };
        match result {
            Ok(()) => {
                self.motion = Some(motion);
                self.motion_frame_count = 0;
                self.frame_deadline = Instant::now() + delay;
            }
            Err(error) => self.stop_with_status(StopStatus::from_message(&error.to_string())),
        }
    }

    fn run_frame(&mut self, motion: Motion) {
        self.poll_gamepads();
        let input = self.input_queue.compute_input() | self.latched_input;
        let speed =
            if self.debugger.machine().is_loading_tape() { EmulationSpeed::Unlimited } else { self.config.speed };
        let audio_rate = if self.config.is_muted { None } else { speed.audio_rate() };
        // A step inside the history replays the recorded input, unless the user presses a key.
        let is_live = motion == Motion::Play || !input.is_empty() || self.debugger.history().is_at_end();
        let is_long = motion == Motion::Play || self.motion_frame_count >= MAX_HIDDEN_STEP_FRAMES;
        let interval = speed.frame_interval(self.debugger.machine().model().frames_per_second());
        let should_render = is_long
            && (interval >= MIN_SNAPSHOT_INTERVAL || self.last_snapshot_time.elapsed() >= MIN_SNAPSHOT_INTERVAL);
        self.debugger.set_sample_rate(audio_rate.and(self.audio_output.as_ref()).map(AudioOutput::sample_rate));
        let stop = self.debugger.play_frame(is_live.then_some(input), should_render);
        self.flush_audio();
        self.report_log_lines();
        let reads = self.debugger.take_input_reads().into_iter().filter(|read| read.source.is_polled());
        let mut readers: Vec<Option<StatementLocation>> = reads.map(|read| read.location).collect();
        readers.sort();
        readers.dedup();
        if matches!(stop, StopReason::TimeElapsed) {
            self.input_queue.end_frame(&readers);
            self.motion_frame_count = self.motion_frame_count.saturating_add(1);
            self.frame_deadline = compute_next_deadline(self.frame_deadline, Instant::now(), interval);
        }
        match stop {
            StopReason::TimeElapsed if should_render => self.publish_snapshot(true, None, false),
            StopReason::TimeElapsed => {}
            // After a normal end, the machine continues to the BASIC prompt.
            StopReason::Termination(report) if !report.is_error && motion == Motion::Play => {}
            StopReason::StepComplete if motion == Motion::AutoStep => {
                self.publish_snapshot(false, Some(StopStatus::from_message("Auto-stepping")), true);
                self.start_forward_motion(motion, AUTO_STEP_INTERVAL);
            }
            stop => self.handle_stop(&stop),
        }
    }

    fn flush_audio(&mut self) {
        let samples = self.debugger.take_samples();
        if let Some((audio_output, speed)) = self.audio_output.as_mut().zip(self.config.speed.audio_rate()) {
            audio_output.play(&samples, speed);
        }
    }

    fn poll_gamepads(&mut self) {
        let Some(before) = &mut self.gamepad_lines else { return };
        let lines = crate::host::read_gamepad_lines().map(|closed| closed && self.config.is_focused);
        for line in (0..lines.len()).filter(|&line| lines[line] != before[line]) {
            match self.config.arrow_mapping.map_line(self.debugger.machine().keyboard(), line) {
                Some(input) if lines[line] => self.input_queue.press(HostInputId::Gamepad(line), input),
                _ => self.input_queue.release(HostInputId::Gamepad(line)),
            }
        }
        *before = lines;
    }

    pub fn toggle_latched_input(&mut self, input: InputState) {
        self.latched_input =
            if self.latched_input.contains(input) { self.latched_input & !input } else { self.latched_input | input };
        self.republish_if_paused();
    }

    pub fn set_config(&mut self, config: RunnerConfig) {
        let before = std::mem::replace(&mut self.config, config);
        if before.is_focused && !self.config.is_focused {
            self.input_queue.release_all();
        }
        if before.breakpoints != self.config.breakpoints {
            self.apply_breakpoints();
        }
    }

    /// Executes `request`, and publishes its effect on the game.
    pub fn handle_request(&mut self, request: Request) -> Result<Response, DebugError> {
        let (input_before, cycle_before) = (self.debugger.history().input(), self.debugger.history().cycle());
        let response = self.debugger.handle_request(request, &self.shared.progress);
        self.publish_response(response.as_ref().ok(), input_before, cycle_before);
        response
    }

    /// Runs one line of the command language, and returns its output.
    pub fn run_console_line(&mut self, line: &str) -> Result<String, DebugError> {
        // In the window, a run without a frame count plays in real time.
        if let Some(Command::Request(Request::Continue { frame_count: None })) = Command::parse(line)? {
            self.start_motion(Motion::Play);
            return Ok(String::new());
        }
        let (input_before, cycle_before) = (self.debugger.history().input(), self.debugger.history().cycle());
        let output = Console::default().run_line(&mut self.debugger, line, &self.shared.progress);
        self.publish_response(
            output.as_ref().ok().and_then(|output| output.response.as_ref()),
            input_before,
            cycle_before,
        );
        let output = output?;
        Ok(output.lines.into_iter().chain(output.message).collect::<Vec<_>>().join("\n"))
    }

    fn publish_response(&mut self, response: Option<&Response>, input_before: InputState, cycle_before: Cycle) {
        self.shared.progress.reset();
        self.flush_audio();
        self.report_added_breakpoints();
        self.report_log_lines();
        match response {
            Some(Response::Stopped(stop)) => self.handle_stop(stop),
            // An edit that takes no time does not pause a playing game.
            Some(Response::Edited) if self.motion.is_some() && self.debugger.history().cycle() == cycle_before => {}
            Some(Response::Edited) => self.handle_stop(&StopReason::StepComplete),
            Some(_) => {
                let input = self.debugger.history().input();
                self.latched_input = (self.latched_input | input & !input_before) & !(input_before & !input);
                self.republish_if_paused();
            }
            None => {}
        }
    }

    /// Runs `script` with only its own breakpoints, and pauses at its end or at the first line that fails.
    pub fn replay_script(&mut self, script: &str) {
        self.debugger.reset_breakpoints();
        let progress = &self.shared.progress;
        let mut first_error = None;
        let outcome = Console::default().run_script(&mut self.debugger, split_script(script), progress, |event| {
            if let ScriptEvent::RuntimeError(error) = event {
                first_error.get_or_insert_with(|| error.to_string());
            }
        });
        let status = match (outcome, first_error) {
            (Err(error), _) => StopStatus { message: format!("The script failed at {error}"), is_error: true },
            _ if progress.is_cancelled() => StopStatus::from_message("The script was cancelled"),
            (Ok(()), Some(error)) => StopStatus::from_message(&format!("The script has ended, but skipped {error}")),
            (Ok(()), None) => StopStatus::from_message("The script has ended"),
        };
        progress.reset();
        self.debugger.reset_breakpoints();
        self.apply_breakpoints();
        self.stop_with_status(status);
    }
}
