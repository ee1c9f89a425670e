//! `feed`: gives BASIC its input in the order in which it reads it, so that a script does not depend on timing.

use std::collections::VecDeque;
use std::fmt;
use std::str::FromStr;

use super::history::History;
use super::trace::{TraceEvent, TracedMachine};
use super::{DebugError, StopReason, TaskProgress};
use crate::basic::interpreter::InputSource;
use crate::machine::Cycle;

/// A feed ends when the program has taken none of its player input for this many emulated seconds.
const READ_TIMEOUT_SECONDS: u64 = 300;
/// A feed tests for cancellation at least at this interval.
const SLICE_FRAMES: u64 = 100;

const NAMED_SOURCES: [(&str, InputSource); 5] = [
    ("key", InputSource::Key),
    ("typed", InputSource::Typed),
    ("pause", InputSource::Pause),
    ("clock", InputSource::Clock),
    ("seed", InputSource::Seed),
];

/// A value, and the number of consecutive reads that get it, which is at least 1.
type ValueRun = (u32, u64);

/// A queue of values for each source. No queue is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InputFeed(Vec<(InputSource, VecDeque<ValueRun>)>);

impl InputFeed {
    /// Appends `count` reads of `value`.
    pub(super) fn push(&mut self, source: InputSource, value: u32, count: u64) {
        match self.0.iter_mut().find(|(known, _)| *known == source) {
            Some((_, runs)) => match runs.back_mut() {
                Some((last_value, last_count)) if *last_value == value => {
                    *last_count = last_count.saturating_add(count)
                }
                _ => runs.push_back((value, count)),
            },
            None => self.0.push((source, VecDeque::from([(value, count)]))),
        }
    }

    pub(super) fn count_runs(&self) -> usize {
        self.0.iter().map(|(_, runs)| runs.len()).sum()
    }

    fn take_value(&mut self, source: InputSource) -> Option<u32> {
        let (_, runs) = self.0.iter_mut().find(|(known, _)| *known == source)?;
        let (value, count) = runs.pop_front()?;
        if count > 1 {
            runs.push_front((value, count - 1));
        }
        self.0.retain(|(_, runs)| !runs.is_empty());
        Some(value)
    }

    /// Runs until BASIC is about to read player input and this feed has none left, the program ends, or the clock
    /// reaches `limit`. Breakpoints are ignored.
    ///
    /// An edit can add or remove a delay. So a PAUSE with a time limit is skipped, a source without values gives what
    /// the machine reads, and times that the program does not read are dropped.
    pub(super) fn run(mut self, history: &mut History, limit: Cycle, progress: &TaskProgress) -> StopReason {
        let model = history.model();
        let timeout = READ_TIMEOUT_SECONDS * model.cycles_per_second();
        let mut deadline = history.cycle() + timeout;
        history.truncate();
        history.cursor.traced.trap_effects();
        let mut is_at_trap = true;
        loop {
            if is_at_trap && let Some(source) = history.cursor.traced.find_pending_read() {
                let is_player_read = is_player_read(&history.cursor.traced, source);
                if is_player_read && !self.0.iter().any(|(source, _)| source.is_player_input(model)) {
                    return StopReason::StepComplete;
                }
                let value =
                    if source == InputSource::Pause && !is_player_read { None } else { self.take_value(source) };
                if is_player_read && value.is_some() {
                    deadline = history.cycle() + timeout;
                }
                if let Some(value) = value.or((source == InputSource::Pause).then_some(0))
                    && history.cursor.traced.needs_injection(source, value)
                {
                    history.inject_input(value).expect("a read is pending");
                }
            }
            if let Some(report) = history.termination() {
                return StopReason::Termination(report.clone());
            } else if history.cycle() >= limit {
                return StopReason::FrameLimit;
            } else if history.cycle() >= deadline {
                return StopReason::TimeElapsed;
            } else if progress.is_cancelled() {
                return StopReason::Cancelled;
            }
            let event = history.run_to_event(history.cycle_after_frames(SLICE_FRAMES).min(limit));
            is_at_trap = event == Some(TraceEvent::Trap);
        }
    }
}

/// Whether the read of `source` that is pending in `traced` takes its value from the player.
pub(super) fn is_player_read(traced: &TracedMachine, source: InputSource) -> bool {
    source.is_player_input(traced.machine.model())
        && (source != InputSource::Pause || traced.interpreter.is_waiting_for_key(&*traced.machine))
}

/// The operand of `feed`, such as `key 0*35 112, port 31 0*2`.
impl fmt::Display for InputFeed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (source, runs)) in self.0.iter().enumerate() {
            out.write_str(if index == 0 { "" } else { ", " })?;
            match source {
                InputSource::Port(port) => write!(out, "port {port}")?,
                InputSource::Memory(address) => write!(out, "peek {address}")?,
                _ => {
                    out.write_str(NAMED_SOURCES.iter().find(|(_, named)| named == source).map_or("", |(name, _)| name))?
                }
            }
            for (value, count) in runs {
                if *count == 1 { write!(out, " {value}")? } else { write!(out, " {value}*{count}")? }
            }
        }
        Ok(())
    }
}

impl FromStr for InputFeed {
    type Err = DebugError;

    fn from_str(text: &str) -> Result<InputFeed, DebugError> {
        let mut feed = InputFeed::default();
        for group in text.split(',').filter(|group| !group.trim().is_empty()) {
            let mut words = group.split_whitespace();
            let source = parse_source(&mut words).ok_or_else(|| {
                DebugError::Invalid(format!(
                    "`{}` does not start with a source: key, typed, pause, clock, seed, port N or peek N",
                    group.trim()
                ))
            })?;
            for word in words {
                let (value, count) = word.split_once('*').unwrap_or((word, "1"));
                let (Ok(value), Ok(count @ 1..)) = (value.parse(), count.parse::<u64>()) else {
                    return Err(DebugError::Invalid(format!("`{word}` is not a VALUE or a VALUE*COUNT")));
                };
                feed.push(source, value, count);
            }
        }
        Ok(feed)
    }
}

fn parse_source<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<InputSource> {
    match words.next()?.to_lowercase().as_str() {
        "port" => Some(InputSource::Port(words.next()?.parse().ok()?)),
        "peek" => Some(InputSource::Memory(words.next()?.parse().ok()?)),
        name => NAMED_SOURCES.iter().find(|(known, _)| *known == name).map(|&(_, source)| source),
    }
}
