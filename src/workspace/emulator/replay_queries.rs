//! The queries that replay recent history in the task pool. Each runs only while its panel polls it.

use std::sync::Arc;

use anyhow::bail;

use super::{CachedQuery, EmulatorHandle};
use crate::debug::disassembly::CodeCoverage;
use crate::debug::{
    CodeLocation, RasterEvent, Request, Response, StepUnit, TraceColumns, TraceRow, list_raster_events,
};
use crate::machine::Cycle;

const TRACE_LENGTH: usize = 1000;
/// The number of snapshots between two updates during play.
const TRACE_INTERVAL_SNAPSHOTS: u64 = 25;
const COVERAGE_INTERVAL_SNAPSHOTS: u64 = 25;
const EVENT_INTERVAL_SNAPSHOTS: u64 = 3;
/// During play, only this many frames are sampled for each update of the coverage.
const SAMPLED_FRAME_COUNT: u64 = 2;

/// The instructions that have run before each position that the CPU panel has shown in this run.
#[derive(Default)]
pub struct CoverageQuery {
    query: CachedQuery<u64, Arc<CodeCoverage>>,
}

impl CoverageQuery {
    pub fn poll(&mut self, emulator: &EmulatorHandle) -> Arc<CodeCoverage> {
        let frame_count =
            if emulator.snapshot.is_playing { SAMPLED_FRAME_COUNT } else { CodeCoverage::DEFAULT_FRAME_COUNT };
        let known = self.query.get_result(&emulator.run_id).and_then(|result| result.clone().ok()).unwrap_or_default();
        let start_task = |emulator: &EmulatorHandle, _| {
            let known = Arc::clone(&known);
            emulator.spawn_query(move |debugger, _| {
                let mut coverage = CodeCoverage::clone(&known);
                coverage.extend_from_history(debugger.history(), frame_count);
                Ok(Arc::new(coverage))
            })
        };
        let result = self.query.poll(emulator, emulator.run_id, COVERAGE_INTERVAL_SNAPSHOTS, start_task);
        result.and_then(|result| result.clone().ok()).unwrap_or(known)
    }
}

#[derive(Default)]
pub struct RasterEventQuery(CachedQuery<u64, Arc<[RasterEvent]>>);

impl RasterEventQuery {
    pub fn poll(&mut self, emulator: &EmulatorHandle) -> Arc<[RasterEvent]> {
        let start_task = |emulator: &EmulatorHandle, _| {
            emulator.spawn_query(|debugger, _| Ok(list_raster_events(debugger.history()).into()))
        };
        let result = self.0.poll(emulator, emulator.run_id, EVENT_INTERVAL_SNAPSHOTS, start_task);
        result.and_then(|result| result.as_ref().ok()).cloned().unwrap_or_default()
    }
}

pub struct TraceEntry {
    pub location: CodeLocation,
    pub start_cycle: Cycle,
    pub columns: TraceColumns,
}

type TraceKey = (u64, Option<StepUnit>);
/// Oldest first.
type TraceEntries = Arc<[TraceEntry]>;

#[derive(Default)]
pub struct TraceQuery {
    query: CachedQuery<TraceKey, TraceEntries>,
    /// After a click on an entry: the cycle that it goes to, and the end of the history at that time.
    pinned_position: Option<(Cycle, Cycle)>,
}

impl TraceQuery {
    /// Keeps the current entries while the cursor is at `cycle`, so that the later ones can still be reached.
    pub fn pin_entries(&mut self, emulator: &EmulatorHandle, cycle: Cycle) {
        self.pinned_position = Some((cycle, *emulator.snapshot.history_range.end()));
    }

    pub fn poll(&mut self, emulator: &EmulatorHandle, unit: Option<StepUnit>) -> Option<Result<TraceEntries, String>> {
        let (key, snapshot) = ((emulator.run_id, unit), &emulator.snapshot);
        if self.pinned_position == Some((snapshot.machine.cycle(), *snapshot.history_range.end()))
            && let Some(result) = self.query.get_result(&key)
        {
            return Some(result.clone());
        }
        let start_task = |emulator: &EmulatorHandle, (_, unit): TraceKey| {
            emulator.spawn_query(move |debugger, progress| {
                let request = Request::Trace { unit, count: TRACE_LENGTH };
                let Response::Trace(rows) = debugger.handle_request(request, progress)? else {
                    bail!("the trace was cancelled");
                };
                let to_entry = |row: &TraceRow| TraceEntry {
                    location: row.location,
                    start_cycle: row.start_cycle,
                    columns: debugger.formatter().format_trace_row(row),
                };
                Ok(rows.iter().map(to_entry).collect())
            })
        };
        self.query.poll(emulator, key, TRACE_INTERVAL_SNAPSHOTS, start_task).cloned()
    }
}
