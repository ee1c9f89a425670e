//! The emulator thread. The UI sends it jobs through an [`EmulatorHandle`], and reads its latest [`EmulatorSnapshot`].

mod breakpoint_sync;
mod memory;
mod pacing;
mod query;
mod replay_queries;
mod runner;
mod screen_text;
mod snapshot;
mod source_mapping;
mod tile_sheet;
mod write_history;

pub use crate::machine::{ArrowKeyMapping, HostInputId};
pub(super) use breakpoint_sync::AddedBreakpoint;
pub use memory::find_bytes;
pub use pacing::EmulationSpeed;
pub use query::{CachedQuery, ExpressionQuery, RecentAccessQuery, ValueHistoryQuery};
pub use replay_queries::{CoverageQuery, RasterEventQuery, TraceQuery};
pub use runner::Motion;
pub use snapshot::{EmulatorSnapshot, ScreenRegion, StopStatus};
pub use tile_sheet::TileSheet;
pub use write_history::{WriteSummary, WriteTarget};

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Sender;

use anyhow::Result;

use self::breakpoint_sync::RunBreakpoints;
use self::runner::{Runner, RunnerConfig, RunnerJob, SharedState};
use self::source_mapping::HeatMap;
use super::{DocumentId, SourceRevisions};
use crate::common::TaskProgress;
use crate::debug::{DebugError, Debugger, Profile, Request, Response};
use crate::host::{TaskHandle, TaskPool};
use crate::machine::{Cycle, InputState};
use crate::project::{BootOptions, Program};

/// The number of snapshots between profile updates during play.
const PROFILE_INTERVAL_SNAPSHOTS: u64 = 25;

type ProfileResult = (Arc<Profile>, Arc<HeatMap>);

pub struct EmulatorHandle {
    /// The main document of the running project.
    pub document_id: DocumentId,
    /// Unique among the runs of one window.
    pub run_id: u64,
    pub program: Arc<Program>,
    pub snapshot: Arc<EmulatorSnapshot>,
    /// The cycles to profile, or `None` for the whole history.
    pub profile_range: Option<Range<Cycle>>,
    /// Updated only while the Profile panel is visible.
    pub profile: Option<Arc<Profile>>,
    pub(super) boot_options: BootOptions,
    /// The revisions of the documents from which `program` was built.
    pub(super) revisions: SourceRevisions,
    config: RunnerConfig,
    pub(super) breakpoints: RunBreakpoints,
    heat_map: Option<Arc<HeatMap>>,
    profile_query: CachedQuery<Option<Range<Cycle>>, ProfileResult>,
    job_sender: Sender<RunnerJob>,
    shared: Arc<SharedState>,
    tasks: TaskPool,
}

impl EmulatorHandle {
    /// Starts the thread, paused at the current cycle of `debugger`.
    pub(super) fn new(
        revisions: SourceRevisions,
        debugger: Debugger,
        run: u64,
        uses_devices: bool,
        tasks: &TaskPool,
    ) -> EmulatorHandle {
        let (program, start) = (debugger.program().clone(), debugger.history().boot_options().clone());
        let config = RunnerConfig::new(program.model().family());
        let (jobs, shared, snapshot) =
            Runner::spawn(debugger, config.clone(), run << 32, uses_devices, tasks.wake_callback());
        EmulatorHandle {
            document_id: revisions.project_id,
            revisions,
            profile_range: None,
            profile: None,
            breakpoints: RunBreakpoints::new(&program),
            heat_map: None,
            profile_query: CachedQuery::default(),
            tasks: tasks.clone(),
            run_id: run,
            program,
            snapshot,
            boot_options: start,
            config,
            job_sender: jobs,
            shared,
        }
    }

    fn send_job(&self, job: impl FnOnce(&mut Runner) + Send + 'static) {
        if self.job_sender.send(Box::new(job)).is_err() {
            log::error!("the emulator thread has exited");
        }
    }

    /// Runs `job` on the emulator thread, between two frames.
    fn call<T: Send + 'static>(&self, job: impl FnOnce(&mut Runner) -> Result<T> + Send + 'static) -> TaskHandle<T> {
        let (handle, completer) = self.tasks.create_task();
        self.send_job(move |runner| completer.run(|_| job(runner)));
        handle
    }

    /// Runs a short, read-only query on the emulator thread.
    pub fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Debugger) -> Result<T> + Send + 'static,
    ) -> TaskHandle<T> {
        self.call(|runner| query(&mut runner.debugger))
    }

    /// Runs a long query in the task pool, on a clone of the debugger, so that emulation continues.
    pub fn spawn_query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Debugger, &TaskProgress) -> Result<T> + Send + 'static,
    ) -> TaskHandle<T> {
        let (handle, completer) = self.tasks.create_task();
        let tasks = self.tasks.clone();
        self.send_job(move |runner| {
            let mut debugger = runner.debugger.clone();
            tasks.execute(completer, move |progress| query(&mut debugger, progress));
        });
        handle
    }

    /// Fetches the latest snapshot. Returns whether execution has stopped at a new position.
    pub fn poll_snapshot(&mut self) -> bool {
        let Some(snapshot) = self.shared.take_snapshot() else { return false };
        let stop_count = std::mem::replace(&mut self.snapshot, snapshot).stop_count;
        stop_count != self.snapshot.stop_count
    }

    pub fn update_profile(&mut self, is_visible: bool) {
        let mut profiler = std::mem::take(&mut self.profile_query);
        let start_task = |emulator: &EmulatorHandle, range: Option<Range<Cycle>>| {
            let range = range.map_or(0..=Cycle::MAX, |range| range.start..=range.end);
            emulator.spawn_query(|debugger, _| {
                let profile = Profile::measure(debugger.history(), range);
                let heat_map = HeatMap::new(debugger.program(), &profile);
                Ok((Arc::new(profile), Arc::new(heat_map)))
            })
        };
        let result = is_visible
            .then(|| profiler.poll(self, self.profile_range.clone(), PROFILE_INTERVAL_SNAPSHOTS, start_task).cloned());
        let previous = self.profile.take().zip(self.heat_map.take());
        (self.profile, self.heat_map) = result.and_then(|result| result.and_then(Result::ok).or(previous)).unzip();
        self.profile_query = profiler;
    }

    pub fn play(&mut self) {
        self.start_motion(Motion::Play);
    }

    /// Plays a program that has just been started, unless its first statement has a breakpoint.
    pub fn play_from_entry(&mut self) {
        self.send_job(|runner| runner.debugger.check_entry_breakpoints());
        self.play();
    }

    /// Pauses execution, and cancels a long debugger operation.
    pub fn pause(&mut self) {
        self.shared.progress.cancel();
        self.send_job(Runner::pause);
    }

    /// The completed percentage of a long search or command, while one is running.
    pub fn progress_percent(&self) -> Option<u32> {
        self.shared.progress.percent()
    }

    /// Ignored during a long operation, because the motion would start from a position that the user has not seen.
    pub fn start_motion(&mut self, motion: Motion) {
        if self.progress_percent().is_some() {
            return;
        }
        if motion == Motion::Reverse {
            self.shared.progress.report(0, 1);
        }
        self.send_job(move |runner| runner.start_motion(motion));
    }

    /// Seek requests are coalesced: the emulator thread uses only the latest `cycle`.
    pub fn seek(&mut self, cycle: Cycle) {
        if self.progress_percent().is_some() {
            self.pause();
        }
        self.shared.seek_target.store(cycle, Ordering::Relaxed);
        self.send_job(Runner::seek);
    }

    /// The task's result is the value that `convert` returns for the response.
    pub fn send_request<T: Send + 'static>(
        &self,
        request: Request,
        convert: fn(Result<Response, DebugError>) -> T,
    ) -> TaskHandle<T> {
        self.call(move |runner| Ok(convert(runner.handle_request(request))))
    }

    /// Runs a line of the command language. The task's result is the value that `convert` returns for its output.
    pub fn run_console_line<T: Send + 'static>(
        &self,
        line: String,
        convert: fn(Result<String, DebugError>) -> T,
    ) -> TaskHandle<T> {
        self.call(move |runner| Ok(convert(runner.run_console_line(&line))))
    }

    pub(super) fn replay_script(&mut self, script: String) {
        self.send_job(move |runner| runner.replay_script(&script));
    }

    /// Sends a request whose response is not needed. A failure is only logged.
    pub(super) fn post_request(&self, request: Request) {
        self.send_job(move |runner| {
            if let Err(error) = runner.handle_request(request) {
                log::error!("a debugger request failed: {error}");
            }
        });
    }

    /// Writes the blocks that `compute_blocks` returns. It runs on the emulator thread, with the current machine.
    pub fn patch_memory(
        &self,
        compute_blocks: impl FnOnce(&dyn crate::machine::Machine) -> Vec<(u16, Vec<u8>)> + Send + 'static,
    ) {
        self.send_job(move |runner| {
            for (address, bytes) in compute_blocks(runner.debugger.machine()) {
                runner
                    .handle_request(Request::WriteMemory { address: address.into(), bytes })
                    .expect("writing memory cannot fail");
            }
        });
    }

    pub fn press_input(&mut self, host_input: HostInputId, input: InputState) {
        self.send_job(move |runner| runner.input_queue.press(host_input, input));
    }

    pub fn release_input(&mut self, host_input: HostInputId) {
        self.send_job(move |runner| runner.input_queue.release(host_input));
    }

    pub fn cancel_input(&mut self, host_input: HostInputId) {
        self.send_job(move |runner| runner.input_queue.cancel(host_input));
    }

    /// Toggles whether `input` is held down independently of the host keyboard.
    pub fn toggle_latched_input(&mut self, input: InputState) {
        self.send_job(move |runner| runner.toggle_latched_input(input));
    }

    fn update_config(&mut self, change: impl FnOnce(&mut RunnerConfig)) {
        let mut config = self.config.clone();
        change(&mut config);
        if config != self.config {
            self.config.clone_from(&config);
            self.send_job(|runner| runner.set_config(config));
        }
    }

    pub fn set_focused(&mut self, focused: bool) {
        self.update_config(|config| config.is_focused = focused);
    }

    pub fn speed(&self) -> EmulationSpeed {
        self.config.speed
    }

    pub fn set_speed(&mut self, speed: EmulationSpeed) {
        self.update_config(|config| config.speed = speed);
    }

    pub fn arrow_mapping(&self) -> ArrowKeyMapping {
        self.config.arrow_mapping
    }

    pub(super) fn set_arrow_mapping(&mut self, arrow_mapping: ArrowKeyMapping) {
        self.update_config(|config| config.arrow_mapping = arrow_mapping);
    }

    /// Returns `None` if the machine has no alternative firmware.
    pub fn has_builtin_firmware(&self) -> Option<bool> {
        self.snapshot.has_builtin_firmware
    }

    pub(super) fn set_muted(&mut self, is_muted: bool) {
        self.update_config(|config| config.is_muted = is_muted);
    }
}

impl Drop for EmulatorHandle {
    fn drop(&mut self) {
        self.shared.progress.cancel();
    }
}
