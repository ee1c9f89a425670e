//! The playtester: a coverage-guided fuzzer that plays a game to find its faults.
//!
//! Each core runs one worker. It keeps the states that showed a new feature in its corpus, restores one of them, and
//! plays on with the keys that the game has been seen to respond to.

mod corpus;
mod finding;
mod harness;
mod key_model;
mod worker;

pub use finding::{Fault, Finding};
pub(super) use key_model::list_candidate_inputs;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use self::worker::FuzzWorker;
use super::{CodeLocation, DebugError};
use crate::machine::InputState;
use crate::project::{BootOptions, Program};

#[derive(Clone, Debug)]
pub struct PlaytestOptions {
    /// In real time.
    pub duration: Duration,
    /// For each worker. With one worker and enough time, a seed always gives the same result.
    pub frame_limit: Option<u64>,
    pub max_finding_count: usize,
    pub seed: u64,
    pub worker_count: usize,
    pub boot_options: BootOptions,
}

impl Default for PlaytestOptions {
    fn default() -> PlaytestOptions {
        PlaytestOptions {
            duration: Duration::from_secs(10),
            frame_limit: None,
            max_finding_count: 100,
            seed: 0,
            worker_count: thread::available_parallelism().map_or(1, usize::from),
            boot_options: BootOptions::default(),
        }
    }
}

/// Shared with the thread that displays or cancels a playtest.
#[derive(Debug, Default)]
pub struct PlaytestProgress {
    pub frame_count: AtomicU64,
    pub finding_count: AtomicUsize,
    /// Cancelling it ends the playtest, which then reports its findings so far.
    pub task: crate::common::TaskProgress,
}

#[derive(Clone, Debug)]
pub struct PlaytestReport {
    pub findings: Vec<Finding>,
    /// The statements or instructions that never ran, out of `location_count`.
    pub unreached: Vec<CodeLocation>,
    pub location_count: usize,
    /// The names of the keys and joystick lines that the game responds to.
    pub effective_keys: Vec<String>,
    pub frame_count: u64,
    pub routes: Vec<Route>,
}

/// Input that first reached some code. Frames count from power-on.
#[derive(Clone, Debug)]
pub struct Route {
    pub inputs: Vec<(u64, InputState)>,
    pub end_frame: u64,
    pub new_locations: Vec<CodeLocation>,
}

/// The state that the workers share.
struct FuzzCampaign<'a> {
    program: &'a Arc<Program>,
    options: &'a PlaytestOptions,
    progress: &'a PlaytestProgress,
    deadline: Instant,
    findings: Mutex<Vec<Finding>>,
}

impl FuzzCampaign<'_> {
    fn is_finished(&self) -> bool {
        self.progress.task.is_cancelled()
            || self.progress.finding_count.load(Relaxed) >= self.options.max_finding_count
            || Instant::now() >= self.deadline
    }

    fn lock_findings(&self) -> MutexGuard<'_, Vec<Finding>> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each fault is kept once, with its shortest script.
    fn add_finding(&self, finding: Finding) {
        let mut findings = self.lock_findings();
        findings.push(finding);
        findings.sort_by_key(|finding| (finding.fault.clone(), finding.script.len()));
        findings.dedup_by_key(|finding| finding.fault.clone());
        self.progress.finding_count.store(findings.len(), Relaxed);
    }

    fn has_found(&self, fault: &Fault) -> bool {
        self.lock_findings().iter().any(|finding| finding.fault == *fault)
    }
}

pub fn run_playtest(
    program: &Arc<Program>,
    options: &PlaytestOptions,
    progress: &PlaytestProgress,
) -> Result<PlaytestReport, DebugError> {
    let deadline = Instant::now() + options.duration;
    let campaign = &FuzzCampaign { program, options, progress, deadline, findings: Mutex::default() };
    let results = thread::scope(|scope| {
        let spawn_worker = |index| scope.spawn(move || FuzzWorker::new(campaign, index).map(FuzzWorker::run));
        let workers: Vec<_> = (0..options.worker_count.max(1)).map(spawn_worker).collect();
        let results = workers.into_iter().map(|worker| worker.join());
        results
            .map(|result| result.unwrap_or_else(|_| Err(DebugError::runtime("a playtest worker panicked"))))
            .collect::<Vec<_>>()
    });
    let mut unreached = list_code_locations(program);
    let location_count = unreached.len();
    let mut effective_keys = InputState::NONE;
    let mut routes = Vec::new();
    for result in results {
        let result = result?;
        unreached.retain(|location| !result.reached.contains(location));
        effective_keys |= result.effective_keys;
        routes.extend(result.routes);
    }
    Ok(PlaytestReport {
        findings: std::mem::take(&mut campaign.lock_findings()),
        unreached: unreached.into_iter().collect(),
        location_count,
        effective_keys: program
            .boot(&options.boot_options)
            .map_err(DebugError::invalid)?
            .keyboard()
            .list_input_names(effective_keys),
        frame_count: progress.frame_count.load(Relaxed),
        routes,
    })
}

/// Lists the executable statements or instructions.
pub(super) fn list_code_locations(program: &Program) -> BTreeSet<CodeLocation> {
    program.debug_info().list_code_locations().into_iter().collect()
}
