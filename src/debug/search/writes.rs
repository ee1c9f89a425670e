//! Finds the writes to a variable, to memory or to a cell of the screen: the `who` command.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::{Cancelled, HistorySearch, TracedWrite};
use crate::common::TaskProgress;
use crate::debug::breakpoints::{MappedRange, Trigger, ValueChange, WriteRecord, watches_collisions};
use crate::debug::history::History;
use crate::machine::{BusAccessKind, Cycle, Machine, MemoryAddress, MemoryBank};

/// After the latest write has been found, at most this many more segments are replayed to find earlier ones.
const MAX_EXTRA_REPLAY_COUNT: usize = 16;
/// Writes to one cell by the same instruction within this many cycles are reported as one.
const MAX_CELL_DRAW_CYCLES: Cycle = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WatchTarget {
    /// `key` is the result of `variable_key`.
    Variable {
        key: String,
        subscripts: Vec<u16>,
    },
    Memory(RangeInclusive<u16>),
    /// A range of one bank, whether or not it is paged in.
    Bank(MappedRange),
    Cell {
        row: u8,
        column: u8,
    },
}

impl WatchTarget {
    /// Lists the triggers that fire after a write to this target.
    pub fn into_triggers(self, machine: &dyn Machine) -> Vec<Trigger> {
        match self {
            WatchTarget::Variable { key, subscripts } => vec![Trigger::Variable { key, subscripts }],
            WatchTarget::Memory(range) => vec![Trigger::Access(BusAccessKind::Write, range)],
            WatchTarget::Bank(range) => vec![Trigger::StorageWrite(range)],
            WatchTarget::Cell { row, column } => {
                let screen = DisplayedScreen::new(machine);
                screen.create_triggers(&screen.list_cell_addresses(row, column))
            }
        }
    }
}

/// The memory of the screen that is displayed. The addresses of a shadow screen are in the window of its bank.
#[derive(Clone, Copy)]
struct DisplayedScreen<'a> {
    machine: &'a dyn Machine,
    bank: Option<&'static MemoryBank>,
}

impl<'a> DisplayedScreen<'a> {
    fn new(machine: &'a dyn Machine) -> DisplayedScreen<'a> {
        DisplayedScreen { machine, bank: machine.model().spec().video.find_shadow_screen_bank(machine) }
    }

    fn list_cell_addresses(self, row: u8, column: u8) -> Vec<u16> {
        let to_window = |address: u16| self.bank.map_or(address, |bank| bank.address_at(address.into()).address);
        self.machine.list_cell_addresses(row, column).into_iter().map(to_window).collect()
    }

    fn locate_byte(self, address: u16) -> MemoryAddress {
        MemoryAddress { bank: self.bank, address }
    }

    fn create_range_trigger(self, addresses: RangeInclusive<u16>) -> Trigger {
        match self.bank {
            Some(bank) => Trigger::StorageWrite(MappedRange::from_bank(bank, addresses)),
            None => Trigger::Access(BusAccessKind::Write, addresses),
        }
    }

    fn create_triggers(self, addresses: &[u16]) -> Vec<Trigger> {
        addresses.iter().map(|&address| self.create_range_trigger(address..=address)).collect()
    }
}

/// Creates a search for `triggers`, in which an address stands for the storage that is paged in there at the cursor.
fn search_storage(history: &History, triggers: Vec<Trigger>) -> HistorySearch<'_> {
    let bind_to_storage = |trigger: Trigger| match &trigger {
        Trigger::Access(BusAccessKind::Write, range) if !watches_collisions(&history.program, &trigger) => {
            MappedRange::split(history.machine(), range.clone()).into_iter().map(Trigger::StorageWrite).collect()
        }
        _ => vec![trigger],
    };
    HistorySearch::new(history, [], triggers.into_iter().flat_map(bind_to_storage))
}

/// Returns at most `limit` writes before the cursor, latest first. Seeking to a write's `start_cycle` shows its writer.
pub fn find_writes(
    history: &History,
    target: WatchTarget,
    limit: usize,
    progress: &TaskProgress,
) -> Result<Vec<WriteRecord>, Cancelled> {
    if let WatchTarget::Cell { row, column } = target {
        return find_cell_writes(history, row, column, limit, progress);
    }
    let mut search = search_storage(history, target.into_triggers(history.machine()));
    let mut records = Vec::new();
    let mut replay_count = 0;
    for segment_index in search.segment_indices() {
        search.report_progress(segment_index, progress)?;
        let Some(writes) = search.list_writes(segment_index) else { continue };
        records.extend(writes.into_iter().map(|(record, _)| record));
        replay_count += usize::from(!records.is_empty());
        if records.len() >= limit || replay_count > MAX_EXTRA_REPLAY_COUNT.max(limit) {
            break;
        }
    }
    records.truncate(limit);
    Ok(records)
}

/// The writes of one statement or drawing loop to a cell.
struct CellWrite {
    record: WriteRecord,
    old_bytes: Vec<u8>,
    new_bytes: Vec<u8>,
}

/// Follows each byte of a cell backwards through the copies that scrolled it there.
struct CellTracker {
    screen_addresses: FxHashSet<u16>,
    /// Where each byte of the cell was, and what it held, before the writes that have been processed.
    addresses: Vec<u16>,
    bytes: Vec<u8>,
    writes: Vec<CellWrite>,
}

impl CellTracker {
    fn is_copy_within_screen(&self, (_, source_address): &TracedWrite) -> bool {
        source_address.is_some_and(|address| self.screen_addresses.contains(&address))
    }

    /// `writes` are latest first.
    fn process(&mut self, writes: &[TracedWrite]) {
        for (index, write @ (record, source_address)) in writes.iter().enumerate() {
            let ValueChange::Byte { address, old, .. } = record.change else { continue };
            let Some(byte_index) = self.addresses.iter().position(|&tracked| tracked == address) else { continue };
            // Copying the byte that has just been written, as CLS does with LDIR, is a fill and not a move.
            let is_fill = writes.get(index + 1).is_some_and(|(earlier, _)| {
                matches!(earlier.change, ValueChange::Byte { address, .. } if Some(address) == *source_address)
            });
            if let Some(source_address) = *source_address
                && source_address != address
                && !is_fill
                && self.is_copy_within_screen(write)
            {
                self.addresses[byte_index] = source_address;
                continue;
            }
            let new_bytes = self.bytes.clone();
            self.bytes[byte_index] = old;
            let has_several_bytes = self.bytes.len() > 1;
            match self.writes.last_mut() {
                Some(later) if is_same_drawing(&later.record, record, has_several_bytes) => {
                    later.old_bytes.clone_from(&self.bytes);
                }
                _ => self.writes.push(CellWrite { record: record.clone(), old_bytes: self.bytes.clone(), new_bytes }),
            }
        }
    }
}

fn is_same_drawing(later: &WriteRecord, earlier: &WriteRecord, has_several_bytes: bool) -> bool {
    let is_loop = has_several_bytes && later.instruction_address().is_some();
    let elapsed = later.start_cycle.abs_diff(earlier.start_cycle);
    later.writer == earlier.writer && (elapsed == 0 || (is_loop && elapsed < MAX_CELL_DRAW_CYCLES))
}

fn find_cell_writes(
    history: &History,
    row: u8,
    column: u8,
    limit: usize,
    progress: &TaskProgress,
) -> Result<Vec<WriteRecord>, Cancelled> {
    let machine = history.machine();
    let (screen, grid) = (DisplayedScreen::new(machine), machine.render_frame().grid);
    let cells = (0..grid.rows).flat_map(|row| (0..grid.columns).map(move |column| (row, column)));
    let screen_addresses: FxHashSet<u16> =
        cells.flat_map(|(row, column)| screen.list_cell_addresses(row, column)).collect();
    let screen_range = *screen_addresses.iter().min().unwrap_or(&0)..=*screen_addresses.iter().max().unwrap_or(&0);
    let cell_addresses = screen.list_cell_addresses(row, column);
    let mut tracker = CellTracker {
        screen_addresses,
        addresses: cell_addresses.clone(),
        bytes: cell_addresses.iter().map(|&address| screen.locate_byte(address).peek(machine)).collect(),
        writes: Vec::new(),
    };

    let mut search = search_storage(history, screen.create_triggers(&tracker.addresses));
    let mut replay_count = 0;
    for segment_index in search.segment_indices() {
        search.report_progress(segment_index, progress)?;
        let Some(writes) = search.list_writes(segment_index) else { continue };
        if writes.iter().any(|write| tracker.is_copy_within_screen(write)) {
            // After a byte has moved, writes to other addresses in the same segment matter.
            let whole_screen = vec![screen.create_range_trigger(screen_range.clone())];
            tracker.process(&search_storage(history, whole_screen).list_writes(segment_index).unwrap_or_default());
            search = search_storage(history, screen.create_triggers(&tracker.addresses));
        } else {
            tracker.process(&writes);
        }
        replay_count += usize::from(!tracker.writes.is_empty());
        if tracker.writes.len() > limit || replay_count > MAX_EXTRA_REPLAY_COUNT {
            break;
        }
    }

    let mut spare_machine = machine.clone_box();
    let mut decode_character = |bytes: Vec<u8>| {
        for (&address, byte) in cell_addresses.iter().zip(bytes) {
            screen.locate_byte(address).poke_bytes(&mut *spare_machine, &[byte]);
        }
        spare_machine.read_screen_text()[usize::from(row)].chars().nth(column.into()).unwrap_or(' ')
    };
    let to_record = |write: CellWrite| WriteRecord {
        change: ValueChange::Character {
            old: decode_character(write.old_bytes),
            new: decode_character(write.new_bytes),
        },
        ..write.record
    };
    Ok(tracker.writes.into_iter().take(limit).map(to_record).collect())
}
