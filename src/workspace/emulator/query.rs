//! Non-blocking debugger queries that panels poll on every frame.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{EmulatorHandle, WriteTarget, write_history};
use crate::debug::{ValueChange, WriteRecord};
use crate::host::TaskHandle;
use crate::machine::{MemoryAddress, PhysicalAddress};

const MAX_PLOTTED_WRITE_COUNT: usize = 300;

/// Reruns a query when its key or the snapshot changes, and keeps the previous result until the new one arrives.
pub struct CachedQuery<Key, Value> {
    /// The key, and the sequence number of the snapshot for which it was requested.
    last_request: Option<(Key, u64)>,
    task: Option<TaskHandle<Value>>,
    result: Option<Result<Value, String>>,
}

impl<Key, Value> Default for CachedQuery<Key, Value> {
    fn default() -> Self {
        CachedQuery { last_request: None, task: None, result: None }
    }
}

impl<Key: Clone + PartialEq + Send + 'static, Value: Send + 'static> CachedQuery<Key, Value> {
    /// Returns the latest result for `key`, and starts no task.
    pub fn get_result(&mut self, key: &Key) -> Option<&Result<Value, String>> {
        self.collect_result();
        self.result.as_ref().filter(|_| self.last_request.as_ref().is_some_and(|(last_key, _)| last_key == key))
    }

    fn collect_result(&mut self) {
        if let Some(result) = self.task.as_ref().and_then(TaskHandle::poll) {
            self.task = None;
            self.result = Some(result.map_err(|error| format!("{error:#}")));
        }
    }

    /// Returns the latest result for `key`. During play, `start_task` is called at most once per `interval` snapshots.
    /// A change of `key` cancels the running task.
    pub fn poll(
        &mut self,
        emulator: &EmulatorHandle,
        key: Key,
        interval: u64,
        start_task: impl FnOnce(&EmulatorHandle, Key) -> TaskHandle<Value>,
    ) -> Option<&Result<Value, String>> {
        self.collect_result();
        let age = self
            .last_request
            .as_ref()
            .filter(|(last_key, _)| *last_key == key)
            .map(|(_, sequence_number)| emulator.snapshot.sequence_number.abs_diff(*sequence_number));
        if age.is_none() {
            self.task = None;
            self.result = None;
        }
        if self.task.is_none() && age.is_none_or(|age| age >= if emulator.snapshot.is_playing { interval } else { 1 }) {
            self.last_request = Some((key.clone(), emulator.snapshot.sequence_number));
            self.task = Some(start_task(emulator, key));
        }
        self.result.as_ref()
    }
}

/// Evaluates an expression in the program's language.
#[derive(Default)]
pub struct ExpressionQuery(CachedQuery<String, String>);

impl ExpressionQuery {
    pub fn evaluate(&mut self, emulator: &EmulatorHandle, expression: &str) -> Option<Result<String, String>> {
        let start_task = |emulator: &EmulatorHandle, expression: String| {
            emulator.query(move |debugger| {
                Ok(debugger.formatter().format_value(&debugger.inspect().evaluate(&expression)?))
            })
        };
        self.0.poll(emulator, expression.to_owned(), 2, start_task).cloned()
    }
}

/// The values that a numeric variable has had.
#[derive(Default)]
pub struct ValueHistoryQuery(CachedQuery<String, Vec<(u64, f64)>>);

impl ValueHistoryQuery {
    pub fn list_points(&mut self, emulator: &EmulatorHandle, name: &str) -> Vec<(u64, f64)> {
        let point = |write: WriteRecord| match write.change {
            ValueChange::Variable { new, .. } => Some((write.start_cycle, new?.as_number()?)),
            ValueChange::Byte { new, .. } => Some((write.start_cycle, new.into())),
            ValueChange::Character { .. } => None,
        };
        let start_task = |emulator: &EmulatorHandle, name: String| {
            emulator.spawn_query(move |debugger, progress| {
                debugger.seek(*debugger.history().range().end());
                Ok(write_history::find_writes(
                    debugger,
                    &WriteTarget::Variable(name),
                    MAX_PLOTTED_WRITE_COUNT,
                    progress,
                )?
                .into_iter()
                .rev()
                .filter_map(point)
                .collect())
            })
        };
        let result = self.0.poll(emulator, name.to_owned(), 25, start_task);
        result.and_then(|result| result.as_ref().ok()).cloned().unwrap_or_default()
    }
}

/// The bytes that the CPU has recently read and written.
#[derive(Default)]
pub struct RecentAccessQuery(CachedQuery<(), FxHashMap<PhysicalAddress, bool>>);

impl RecentAccessQuery {
    /// Returns whether `address` was written, or `None` if it was not accessed.
    pub fn was_written(&mut self, emulator: &EmulatorHandle, address: MemoryAddress) -> Option<bool> {
        let start_task = |emulator: &EmulatorHandle, ()| {
            emulator.spawn_query(|debugger, _| Ok(debugger.inspect().find_recent_accesses()))
        };
        let accesses = self.0.poll(emulator, (), 5, start_task)?.as_ref().ok()?;
        accesses.get(&address.to_physical(&*emulator.snapshot.machine)).copied()
    }
}
