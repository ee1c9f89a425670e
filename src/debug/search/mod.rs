//! Searches the past for hits, and replays only the segments whose summary allows one.

mod execution_trace;
mod memory_search;
mod writes;

pub(super) use execution_trace::{MAX_TRACE_LENGTH, find_trace};
pub use execution_trace::{TraceRow, TracedChange};
pub use memory_search::{MemorySearch, SearchCandidate, SearchFilter, ValueSize};
pub use writes::WatchTarget;
pub(super) use writes::find_writes;

use std::ops::Range;
use std::sync::Arc;

use super::breakpoints::{
    Breakpoint, BreakpointEvaluator, Hit, HitCounter, HitKind, Trigger, ValueChange, WriteRecord, Writer,
};
use super::history::{Cursor, History};
use crate::common::TaskProgress;
use crate::machine::{BusAccessKind, Cycle, MemoryAddress};

/// A search that ends within this many segments is too short to report progress.
const SEGMENTS_BEFORE_PROGRESS: usize = 4;
/// The factor by which each replay within one segment is longer than the previous one.
const REPLAY_GROWTH_FACTOR: Cycle = 16;

/// The search was cancelled through its [`TaskProgress`].
#[derive(Debug)]
pub struct Cancelled;

/// A write, with the address that its byte was copied from.
type TracedWrite = (WriteRecord, Option<u16>);

/// A search from the cursor of a history backwards.
pub struct HistorySearch<'a> {
    history: &'a History,
    cursor: Cursor,
    evaluator: BreakpointEvaluator,
    hit_counter: HitCounter,
}

impl<'a> HistorySearch<'a> {
    pub fn new<'b>(
        history: &'a History,
        breakpoints: impl IntoIterator<Item = &'b Arc<Breakpoint>>,
        extra_triggers: impl IntoIterator<Item = Trigger>,
    ) -> HistorySearch<'a> {
        HistorySearch {
            history,
            cursor: history.cursor.fork_at_keyframe(&history.timeline, 0),
            evaluator: BreakpointEvaluator::new(&history.program, history.machine(), breakpoints, extra_triggers),
            hit_counter: history.hit_counter.clone(),
        }
    }

    /// Returns the hits of the latest earlier cycle that has any, after skipping `skip_count` such cycles. The result
    /// is empty if the search reaches the start. The first replay covers at most `replay_length` cycles.
    pub fn find_previous_hits(
        &mut self,
        mut skip_count: usize,
        mut replay_length: Cycle,
        progress: &TaskProgress,
    ) -> Result<Vec<Hit>, Cancelled> {
        for segment_index in self.segment_indices() {
            self.report_progress(segment_index, progress)?;
            let mut range = self.find_candidate_range(segment_index).unwrap_or_default();
            while !range.is_empty() {
                let (mut hits, replay_start) =
                    self.replay(segment_index, range.end.saturating_sub(replay_length)..range.end);
                hits.retain(|hit| self.history.timeline.skip_edit(hit.cycle) < self.history.cycle());
                let groups = hits.chunk_by(|first, second| first.cycle == second.cycle);
                if let Some(group) = groups.clone().rev().nth(skip_count) {
                    return Ok(group.to_vec());
                }
                skip_count -= groups.count();
                range.end = replay_start;
                replay_length = replay_length.saturating_mul(REPLAY_GROWTH_FACTOR);
            }
        }
        Ok(Vec::new())
    }

    /// From the segment of the history's cursor down to the first.
    fn segment_indices(&self) -> impl Iterator<Item = usize> + use<> {
        (0..=self.history.timeline.find_segment(self.history.cycle())).rev()
    }

    fn report_progress(&self, segment_index: usize, progress: &TaskProgress) -> Result<(), Cancelled> {
        let total = self.history.timeline.find_segment(self.history.cycle());
        if total - segment_index >= SEGMENTS_BEFORE_PROGRESS {
            progress.report((total - segment_index) as u64, total as u64);
        }
        if progress.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// Returns the part of a segment that is before the history's cursor, or `None` if it cannot contain a hit.
    fn find_candidate_range(&mut self, segment_index: usize) -> Option<Range<Cycle>> {
        let timeline = &self.history.timeline;
        let segment = &timeline.segments[segment_index];
        let end = segment.summary.as_ref().map_or(Cycle::MAX, |summary| summary.end).min(self.history.cycle());
        let range = segment.keyframe.cycle..end;
        (!range.is_empty() && self.evaluator.may_hit(timeline, segment_index, self.history.interpreter()))
            .then_some(range)
    }

    /// Replays `range` of a segment. Returns its hits in order, and the start cycle of its first instruction.
    fn replay(&mut self, segment_index: usize, range: Range<Cycle>) -> (Vec<Hit>, Cycle) {
        let timeline = &self.history.timeline;
        self.cursor.restore(timeline, segment_index);
        self.cursor.replay_to(timeline, range.start);
        let replay_start = self.cursor.cycle();
        let mut hits = Vec::new();
        self.evaluator.synchronize(timeline, &mut self.cursor);
        while self.cursor.cycle() < range.end {
            hits.extend(self.evaluator.scan(timeline, &mut self.cursor, range.end));
        }
        hits.retain(|hit| !matches!(hit.kind, HitKind::Termination(_)) && self.hit_counter.count(hit));
        (hits, replay_start)
    }

    /// Lists the watched writes of a segment, latest first, ending with those of the edit that it starts with. Returns
    /// `None` if its summary proves that there are none.
    fn list_writes(&mut self, segment_index: usize) -> Option<Vec<TracedWrite>> {
        let edit_writes = self.list_edit_writes(segment_index);
        let hits = match self.find_candidate_range(segment_index) {
            Some(range) => self.replay(segment_index, range).0,
            None if edit_writes.is_empty() => return None,
            None => Vec::new(),
        };
        let writes = hits.into_iter().rev().filter_map(|hit| match hit.kind {
            HitKind::Trigger { write, source_address, .. } => Some((write?, source_address)),
            _ => None,
        });
        Some(writes.chain(edit_writes.into_iter().map(|write| (write, None))).collect())
    }

    /// Compares the watched values before and after the debugger edit that starts a segment.
    fn list_edit_writes(&self, segment_index: usize) -> Vec<WriteRecord> {
        let keyframe = &*self.history.timeline.segments[segment_index].keyframe;
        let Some(recorded) = &keyframe.edit else { return Vec::new() };
        let machines = [&recorded.before, keyframe].map(|keyframe| {
            let mut machine = self.history.machine().clone_box();
            keyframe.restore_machine(&mut *machine);
            machine
        });
        let mut changes = Vec::new();
        for trigger in self.evaluator.triggers() {
            match trigger {
                Trigger::Variable { key, subscripts } => {
                    let [old, new] = machines.each_ref().map(|machine| {
                        self.history.interpreter().find_slot(&**machine, key)?.read_element(&**machine, subscripts)
                    });
                    if old != new {
                        changes.push(ValueChange::Variable { old, new });
                    }
                }
                Trigger::StorageWrite(range) => {
                    for address in range.addresses.clone() {
                        let storage = MemoryAddress { bank: range.bank, address };
                        let [old, new] = machines.each_ref().map(|machine| storage.peek(&**machine));
                        if old != new && (range.bank.is_some() || range.translate(&*machines[1], address).is_some()) {
                            changes.push(ValueChange::Byte { kind: BusAccessKind::Write, address, old, new });
                        }
                    }
                }
                _ => {}
            }
        }
        let writer = Writer::Debugger(recorded.edit.to_string());
        let cycle = keyframe.cycle;
        let to_record = |change| WriteRecord { writer: writer.clone(), start_cycle: cycle, end_cycle: cycle, change };
        changes.into_iter().map(to_record).collect()
    }
}
