//! Differential testing of two BASIC programs: with the same input, are their output and displayed memory equal?

mod game;
mod memory;
mod routes;
mod structured;

pub use structured::compare_with_unoptimized;

use std::collections::BTreeSet;

use super::CodeLocation;
use super::input_dictionary::InputDictionary;
use super::player::{AutoPlayer, Recording};
use crate::basic::interpreter::{ProgramOutput, StatementLocation};
use crate::common::TaskProgress;
use crate::debug::DebugError;
use crate::machine::Cycle;
use crate::project::{BootOptions, Program};
use game::Game;
use routes::RecordedRoute;

/// The changed program's timeout, as a multiple of the original's.
const TIMEOUT_FACTOR: u64 = 5;
/// Memory is compared once in this many outputs, and when a game ends.
const MEMORY_CHECK_INTERVAL: usize = 128;
/// The maximum number of the playtester's routes that are replayed.
const MAX_ROUTE_COUNT: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The current statement of the original, and of the changed program.
    pub locations: [Option<StatementLocation>; 2],
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub difference: Option<Difference>,
    /// The changed program's time divided by the original's, for the same work.
    pub time_ratio: f64,
    /// The number of prints, pokes and sounds that were compared.
    pub outputs: usize,
    pub game_count: usize,
    /// The number of executable statements in the original, and those of them that no game ran.
    pub statement_count: usize,
    pub unreached: Vec<StatementLocation>,
    /// The original's error for each game that both programs ended with the same error. Such a game is no match.
    pub errors: Vec<String>,
}

/// Plays `game_count` games of `seconds` emulated seconds each, the same ones on every call.
pub fn compare(
    original: &Program,
    changed: &Program,
    start: &BootOptions,
    game_count: u64,
    seconds: u64,
) -> Result<Comparison, DebugError> {
    Comparator::new(original, start, game_count, seconds).compare(changed)
}

/// Compares changed versions with one original.
pub struct Comparator<'a> {
    original: &'a Program,
    start: &'a BootOptions,
    dictionary: InputDictionary,
    game_count: u64,
    seconds: u64,
    /// `None` until the playtester has run.
    routes: Option<Vec<RecordedRoute>>,
    progress: TaskProgress,
}

impl<'a> Comparator<'a> {
    pub fn new(original: &'a Program, start: &'a BootOptions, game_count: u64, seconds: u64) -> Comparator<'a> {
        Comparator {
            original,
            start,
            dictionary: InputDictionary::extract(original),
            game_count,
            seconds,
            routes: Some(Vec::new()),
            progress: TaskProgress::default(),
        }
    }

    /// Creates the comparator that verifies an optimised build: four random games of 40 seconds, and the playtester's.
    pub fn for_verification(original: &'a Program, start: &'a BootOptions, progress: &TaskProgress) -> Comparator<'a> {
        Comparator::new(original, start, 4, 40).with_playtest().with_progress(progress)
    }

    /// Adds games that the playtester finds for statements that random input does not reach.
    pub fn with_playtest(self) -> Comparator<'a> {
        Comparator { routes: None, ..self }
    }

    /// Makes [`Comparator::compare`] fail as soon as `progress` is cancelled.
    pub fn with_progress(self, progress: &TaskProgress) -> Comparator<'a> {
        Comparator { progress: progress.clone(), ..self }
    }

    fn ensure_not_cancelled(&self) -> Result<(), DebugError> {
        if self.progress.is_cancelled() { Err(DebugError::runtime("the comparison was cancelled")) } else { Ok(()) }
    }

    pub fn compare(&mut self, changed: &Program) -> Result<Comparison, DebugError> {
        let mut unreached = Vec::new();
        for location in super::playtest::list_code_locations(self.original) {
            if let CodeLocation::Statement(statement) = location {
                unreached.push(statement);
            }
        }
        let mut comparison = Comparison {
            difference: None,
            time_ratio: 1.0,
            outputs: 0,
            game_count: 0,
            statement_count: unreached.len(),
            unreached,
            errors: Vec::new(),
        };
        let mut total_cycles = [0; 2];
        for seed in 0..self.game_count {
            let cycles = self.play_game(changed, seed, &Recording::default(), self.seconds, &mut comparison)?;
            total_cycles = [total_cycles[0] + cycles[0], total_cycles[1] + cycles[1]];
            if comparison.difference.is_some() {
                return Ok(comparison);
            }
        }
        if total_cycles[0] > 0 {
            comparison.time_ratio = total_cycles[1] as f64 / total_cycles[0] as f64;
        }
        if self.routes.is_none() && !comparison.unreached.is_empty() {
            self.routes = Some(routes::record_routes(
                self.original,
                self.start,
                &comparison.unreached,
                MAX_ROUTE_COUNT,
                &self.progress,
            )?);
            self.ensure_not_cancelled()?;
        }
        for (seed, route) in (self.game_count..).zip(self.routes.iter().flatten()) {
            let is_needed = comparison
                .unreached
                .iter()
                .any(|&location| route.new_locations.contains(&CodeLocation::Statement(location)));
            if is_needed && comparison.difference.is_none() {
                self.play_game(changed, seed, &route.recording, route.seconds, &mut comparison)?;
            }
        }
        Ok(comparison)
    }

    /// Adds one game to `comparison`, and returns the cycles that each program took for the compared outputs.
    fn play_game(
        &self,
        changed: &Program,
        seed: u64,
        recording: &Recording,
        seconds: u64,
        comparison: &mut Comparison,
    ) -> Result<[Cycle; 2], DebugError> {
        let create_player =
            || AutoPlayer::new(&self.dictionary, seed, self.original.model()).with_recording(recording.clone());
        let mut old = Game::new(self.original, self.start, create_player(), seconds)?;
        let mut new = Game::new(changed, self.start, create_player(), TIMEOUT_FACTOR * seconds)?;
        let mut poked_addresses = BTreeSet::new();
        let mut cycles = [0; 2];
        let message = loop {
            self.ensure_not_cancelled()?;
            let expected = old.run_to_next_output();
            if expected.is_none() && old.get_termination().is_none() {
                break None;
            }
            let actual = new.run_to_next_output();
            if expected != actual || actual.is_none() && old.get_termination() != new.get_termination() {
                let (expected, actual) = (old.describe_output(expected), new.describe_output(actual));
                break Some(format!("the original {expected}, but the changed program {actual}"));
            }
            if matches!(actual, Some(ProgramOutput::Print(_))) && !old.read_print_state().eq(new.read_print_state()) {
                let output = old.describe_output(expected);
                break Some(format!("the original {output}, but the changed program uses another position or colour"));
            }
            cycles = [old.elapsed(), new.elapsed()];
            if (actual.is_none() || comparison.outputs.is_multiple_of(MEMORY_CHECK_INTERVAL))
                && let Some(message) =
                    memory::find_difference(&*old.traced.machine, &*new.traced.machine, &poked_addresses)
            {
                break Some(message);
            }
            match actual {
                Some(ProgramOutput::Poke { address, .. }) => _ = poked_addresses.insert(address),
                Some(_) => {}
                None => {
                    comparison.errors.extend(old.describe_error());
                    break None;
                }
            }
            comparison.outputs += 1;
        };
        comparison.game_count += 1;
        comparison.unreached.retain(|location| !old.reached.contains(location));
        comparison.difference = message.map(|message| Difference {
            locations: [old.traced.state.location(), new.traced.state.location()],
            message,
        });
        Ok(cycles)
    }
}
