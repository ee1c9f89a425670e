//! Finds the game loop of a BASIC program, by replaying the busiest part of a run statement by statement.
//!
//! The target of each backward jump is a candidate, and an iteration lasts from one arrival there to the next. The game
//! loop is the candidate that both polls the player about once per iteration and produces output.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use crate::basic::interpreter::{IoEffect, StatementLocation};
use crate::debug::TraceEvent;
use crate::debug::history::History;
use crate::machine::Cycle;

/// The length of the part of the run that is replayed.
const SAMPLE_SECONDS: u64 = 30;
/// An iteration that takes this many times the median includes a title, a death or a wait, and is not counted.
const OUTLIER_FACTOR: Cycle = 8;
/// A game loop has output in at least one of this many iterations.
const MAX_ITERATIONS_PER_OUTPUT: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct MainLoop {
    /// The jump or NEXT that closes the loop most often.
    pub location: StatementLocation,
    /// Only time inside the loop counts.
    pub iterations_per_second: f64,
    /// Whether the loop polls the player and produces output. Otherwise it is merely the busiest one.
    pub is_game_loop: bool,
    /// The statements that run in it, including those of its subroutines.
    pub statements: BTreeSet<StatementLocation>,
    /// From its first measured iteration to its last.
    pub cycles: RangeInclusive<Cycle>,
}

/// One execution of a statement.
struct Execution {
    location: StatementLocation,
    cycle: Cycle,
    call_depth: usize,
    reads_player: bool,
    has_output: bool,
}

pub(super) fn find_main_loop(history: &History, range: RangeInclusive<Cycle>) -> Option<MainLoop> {
    let executions = record_executions(history, select_sample(history, range));
    let is_backward_jump =
        |[from, to]: &&[Execution; 2]| from.call_depth == to.call_depth && to.location <= from.location;
    let heads: BTreeSet<StatementLocation> =
        executions.array_windows().filter(is_backward_jump).map(|[_, to]| to.location).collect();
    let total_cycles = executions.last()?.cycle - executions[0].cycle;
    let candidates = heads.into_iter().filter_map(|head| rate_loop(history, &executions, head, total_cycles));
    Some(candidates.max_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?.1)
}

/// Returns the part of `range` in whose segments the most different statements run, as they do in a game.
fn select_sample(history: &History, range: RangeInclusive<Cycle>) -> RangeInclusive<Cycle> {
    let length = SAMPLE_SECONDS * history.model().cycles_per_second();
    let (start, end) = range.into_inner();
    let segments = history.timeline.segments.iter().filter(|segment| (start..end).contains(&segment.keyframe.cycle));
    let variety: Vec<(Cycle, usize)> = segments
        .filter_map(|segment| Some((segment.keyframe.cycle, segment.summary.as_ref()?.counters.len())))
        .collect();
    let measure_variety = |index: &usize| {
        let sample = variety[*index..].iter().take_while(|(cycle, _)| *cycle < variety[*index].0 + length);
        sample.map(|(_, statement_count)| statement_count).sum::<usize>()
    };
    let best_start = (0..variety.len()).max_by_key(measure_variety).map_or(end, |index| variety[index].0);
    let sample_start = best_start.min(end.saturating_sub(length)).max(start);
    sample_start..=end.min(sample_start + length)
}

fn record_executions(history: &History, range: RangeInclusive<Cycle>) -> Vec<Execution> {
    let mut executions: Vec<Execution> = Vec::new();
    let mut cursor = history.fork_cursor(*range.start());
    cursor.traced.trap_effects();
    while cursor.cycle() < *range.end() {
        let event = cursor.run_to_event(&history.timeline, *range.end());
        let (machine, cycle) = (cursor.machine(), cursor.cycle());
        match (event, executions.last_mut()) {
            (Some(TraceEvent::Statement(location)), _) => {
                let call_depth = history.interpreter().compute_call_depth(machine, machine.stack_pointer());
                executions.push(Execution { location, cycle, call_depth, reads_player: false, has_output: false });
            }
            (Some(TraceEvent::Trap), Some(current)) => match cursor.traced.read_effect() {
                Some(IoEffect::Read(source, _)) => current.reads_player |= source.is_player_input(history.model()),
                Some(IoEffect::Output(_)) => current.has_output = true,
                None => {}
            },
            _ => {}
        }
        cursor.cross_segment_end(&history.timeline);
    }
    executions
}

/// Lists the iterations of the loop that starts at `head`, as ranges of `executions`. Execution has left the loop once
/// it is above `head` or has returned.
fn list_iterations(executions: &[Execution], head: StatementLocation) -> Vec<Range<usize>> {
    let mut iterations = Vec::new();
    let mut start: Option<usize> = None;
    for (index, execution) in executions.iter().enumerate() {
        let position = (execution.call_depth, execution.location);
        start = start.filter(|&start| position >= (executions[start].call_depth, head));
        if execution.location == head {
            iterations.extend(start.replace(index).map(|start| start..index));
        }
    }
    iterations
}

/// Returns the loop at `head` with its rank: a tier, and a weight within the tier.
fn rate_loop(
    history: &History,
    executions: &[Execution],
    head: StatementLocation,
    total_cycles: Cycle,
) -> Option<((u8, f64), MainLoop)> {
    let measure = |iteration: &Range<usize>| executions[iteration.end].cycle - executions[iteration.start].cycle;
    let mut iterations = list_iterations(executions, head);
    let mut durations: Vec<Cycle> = iterations.iter().map(measure).collect();
    durations.sort_unstable();
    let median = *durations.get(durations.len() / 2)?;
    iterations.retain(|iteration| measure(iteration) <= median * OUTLIER_FACTOR);

    let (count, cycles) = (iterations.len(), iterations.iter().map(measure).sum::<Cycle>());
    let bodies = || iterations.iter().map(|iteration| &executions[iteration.clone()]);
    let count_iterations =
        |predicate: fn(&Execution) -> bool| bodies().filter(|body| body.iter().any(predicate)).count();
    let statements: BTreeSet<StatementLocation> = bodies().flatten().map(|execution| execution.location).collect();
    let has_output = count_iterations(|execution| execution.has_output) * MAX_ITERATIONS_PER_OUTPUT >= count;
    let is_game_loop = count > 1 && has_output && count_iterations(|execution| execution.reads_player) * 2 >= count;
    let rank = if is_game_loop {
        // A loop around the game loop, such as "play again", repeats each read many times per iteration.
        let reads =
            || bodies().flatten().filter(|execution| execution.reads_player).map(|execution| execution.location);
        let repetition = reads().count() as f64 / (reads().collect::<BTreeSet<_>>().len() * count) as f64;
        (2, cycles as f64 * statements.len() as f64 / repetition.max(1.0))
    } else {
        // The logarithm ranks an outer loop with few iterations below the one inside it.
        (u8::from(has_output && count > 1 && cycles * 4 >= total_cycles), cycles as f64 * (count as f64).ln())
    };
    let mut closing_counts = BTreeMap::new();
    for iteration in &iterations {
        *closing_counts.entry(executions[iteration.end - 1].location).or_insert(0) += 1;
    }
    let main_loop = MainLoop {
        location: closing_counts.into_iter().max_by_key(|&(_, count)| count)?.0,
        iterations_per_second: (count as u64 * history.model().cycles_per_second()) as f64 / cycles as f64,
        is_game_loop,
        statements,
        cycles: executions[iterations[0].start].cycle..=executions[iterations[count - 1].end].cycle,
    };
    Some((rank, main_loop))
}
