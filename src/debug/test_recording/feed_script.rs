//! The test script of a BASIC program: the values that it has read, in order.

use super::Expectation;
use crate::basic::interpreter::{InputSource, IoEffect};
use crate::debug::feed::{InputFeed, is_player_read};
use crate::debug::history::History;
use crate::debug::trace::TraceEvent;
use crate::debug::{Console, DebugError, Debugger, Request, Response, StopReason, TaskProgress};
use crate::machine::Cycle;

/// A `feed` line ends at the next player input once it has this many values.
const MAX_RUNS_PER_LINE: usize = 12;

struct RecordedRead {
    cycle: Cycle,
    source: InputSource,
    value: u32,
}

/// Lists BASIC's reads up to the cursor, except those of a PAUSE with a time limit.
fn collect_reads(history: &History) -> Vec<RecordedRead> {
    let mut cursor = history.fork_cursor(0);
    cursor.traced.trap_effects();
    let (mut reads, mut is_pause_for_key) = (Vec::new(), false);
    while cursor.cycle() < history.cycle() && cursor.interpreter_state().termination.is_none() {
        if cursor.run_to_event(&history.timeline, history.cycle()) == Some(TraceEvent::Trap) {
            if cursor.traced.find_pending_read() == Some(InputSource::Pause) {
                is_pause_for_key = is_player_read(&cursor.traced, InputSource::Pause);
            } else if let Some(IoEffect::Read(source, value)) = cursor.traced.read_effect()
                && (source != InputSource::Pause || std::mem::take(&mut is_pause_for_key))
            {
                reads.push(RecordedRead { cycle: cursor.cycle(), source, value });
            }
        }
        cursor.cross_segment_end(&history.timeline);
    }
    reads
}

/// Splits `reads` into the feeds of consecutive lines. There is at least one.
fn split_into_feeds(history: &History, reads: &[RecordedRead]) -> Vec<InputFeed> {
    let (mut feeds, mut feed) = (Vec::new(), InputFeed::default());
    let mut has_player_input = false;
    for read in reads {
        let is_player_input = read.source.is_player_input(history.model());
        if is_player_input && has_player_input && feed.count_runs() >= MAX_RUNS_PER_LINE {
            feeds.push(std::mem::take(&mut feed));
        }
        has_player_input |= is_player_input;
        feed.push(read.source, read.value, 1);
    }
    feeds.push(feed);
    feeds
}

/// A `feed` stops just before a read of player input. Each expectation is checked at the read after its cycle or, if it
/// no longer holds there, at the one before. Returns `None` if one holds at neither.
pub(super) fn format_feed_script(
    history: &History,
    expectations: &[Expectation],
    progress: &TaskProgress,
) -> Result<Option<String>, DebugError> {
    let reads = collect_reads(history);
    let is_player_input = |read: &RecordedRead| read.source.is_player_input(history.model());
    // A stop is the number of reads before it.
    let list_stops = |expectation: &Expectation| {
        let read_count = reads.partition_point(|read| read.cycle <= expectation.cycle);
        let next_stop =
            reads[read_count..].iter().position(is_player_input).map_or(reads.len(), |offset| read_count + offset);
        reads[..read_count].iter().rposition(is_player_input).into_iter().chain([next_stop]).collect::<Vec<_>>()
    };
    let candidate_stops: Vec<Vec<usize>> = expectations.iter().map(list_stops).collect();
    let mut stops = candidate_stops.concat();
    stops.sort_unstable();
    stops.dedup();

    let mut debugger = Debugger::new(history.program.clone(), history.boot_options().clone())?;
    let mut chosen_stops = vec![None; expectations.len()];
    let mut fed_count = 0;
    for stop in stops {
        let mut has_timed_out = false;
        for feed in split_into_feeds(history, &reads[fed_count..stop]) {
            let response = debugger.handle_request(Request::Feed(feed), progress)?;
            has_timed_out |= matches!(response, Response::Stopped(StopReason::TimeElapsed));
        }
        fed_count = stop;
        for (index, expectation) in expectations.iter().enumerate() {
            if !has_timed_out
                && candidate_stops[index].contains(&stop)
                && Console::default().run_line(&mut debugger, &expectation.line, progress).is_ok()
            {
                chosen_stops[index] = Some(stop);
            }
        }
    }

    let Some(chosen_stops) = chosen_stops.into_iter().collect::<Option<Vec<usize>>>() else { return Ok(None) };
    let mut checks: Vec<(usize, &Expectation)> = chosen_stops.into_iter().zip(expectations).collect();
    checks.sort_by_key(|&(stop, _)| stop);
    let mut lines = history.format_script_header()?;
    let mut fed_count = None;
    for (stop, expectation) in checks {
        if fed_count != Some(stop) {
            let feeds = split_into_feeds(history, &reads[fed_count.unwrap_or(0)..stop]);
            lines.extend(feeds.iter().map(|feed| format!("feed {feed}").trim_end().to_owned()));
            fed_count = Some(stop);
        }
        lines.push(expectation.line.clone());
    }
    Ok(Some(lines.join("\n") + "\n"))
}
