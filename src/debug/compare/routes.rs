//! Turns the playtester's key presses into recorded reads, which do not depend on a program's speed.

use std::sync::Arc;
use std::time::Duration;

use crate::basic::interpreter::{IoEffect, StatementLocation};
use crate::common::TaskProgress;
use crate::debug::CodeLocation;
use crate::debug::DebugError;
use crate::debug::player::Recording;
use crate::debug::playtest::{PlaytestOptions, PlaytestProgress, Route, run_playtest};
use crate::debug::trace::TracedMachine;
use crate::machine::InputState;
use crate::project::{BootOptions, Program};

/// The playtest is limited in emulated frames, so that its result is reproducible.
const PLAYTEST_FRAME_COUNT: u64 = 8000;
/// The emulated seconds for which a game continues after its route.
const EXTRA_SECONDS: u64 = 3;

pub(super) struct RecordedRoute {
    pub recording: Recording,
    pub seconds: u64,
    pub new_locations: Vec<CodeLocation>,
}

/// Playtests `program`, and records at most `max_count` routes to statements in `unreached`.
pub(super) fn record_routes(
    program: &Program,
    start: &BootOptions,
    unreached: &[StatementLocation],
    max_count: usize,
    task: &TaskProgress,
) -> Result<Vec<RecordedRoute>, DebugError> {
    let options = PlaytestOptions {
        duration: Duration::from_hours(1),
        frame_limit: Some(PLAYTEST_FRAME_COUNT),
        max_finding_count: 2,
        seed: 0,
        worker_count: 1,
        boot_options: BootOptions { clock: 0, ..start.clone() },
    };
    let progress = PlaytestProgress { task: task.clone(), ..PlaytestProgress::default() };
    let mut routes = run_playtest(&Arc::new(program.clone()), &options, &progress)?.routes;
    for route in &mut routes {
        route
            .new_locations
            .retain(|candidate| matches!(candidate, CodeLocation::Statement(location) if unreached.contains(location)));
    }
    routes.retain(|route| !route.new_locations.is_empty());
    routes.sort_by_key(|route| std::cmp::Reverse(route.new_locations.len()));
    routes.into_iter().take(max_count).map(|route| record_route(program, &options.boot_options, route)).collect()
}

fn record_route(program: &Program, start: &BootOptions, route: Route) -> Result<RecordedRoute, DebugError> {
    let mut traced = TracedMachine::new(program.boot_from_start(start).map_err(DebugError::invalid)?);
    traced.trap_effects();
    let first_cycle = traced.cycle();
    let mut recording = Recording::default();
    // The route can end at any cycle of its last frame.
    for (frame, input) in route.inputs.into_iter().chain([(route.end_frame + 1, InputState::NONE)]) {
        while traced.run_to_event(frame * program.model().cycles_per_frame()).is_some() {
            if let Some(IoEffect::Read(source, value)) = traced.read_effect() {
                recording.entry(source).or_default().push_back(value);
            }
        }
        traced.machine.set_input(input);
    }
    let seconds = (traced.cycle() - first_cycle) / program.model().cycles_per_second() + EXTRA_SECONDS;
    Ok(RecordedRoute { recording, seconds, new_locations: route.new_locations })
}
