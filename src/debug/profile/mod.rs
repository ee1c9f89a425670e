//! Exact hit and cycle counts for each statement or instruction, over any range of a history.

mod main_loop;
mod speed_ups;

pub use main_loop::MainLoop;
pub use speed_ups::{SpeedUp, find_speed_ups};

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::CodeLocation;
use super::history::{History, ProfileCounters};
use crate::basic::StatementKind;
use crate::basic::interpreter::StatementLocation;
use crate::common::MAIN_FILE;
use crate::cpu::FlowKind;
use crate::machine::Cycle;
use crate::project::Program;

/// The longest backward jump, in bytes, that counts as a wait for the raster.
const MAX_WAIT_LOOP_LENGTH: u16 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProfileRow {
    pub location: CodeLocation,
    pub hits: u64,
    /// Includes the ROM routines that it called, and the ROM's interrupt handler.
    pub cycles: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// In program order, including code that never ran.
    pub rows: Vec<ProfileRow>,
    pub cycles: Cycle,
    pub main_loop: Option<MainLoop>,
    /// For assembly: the raster lines of each frame that are not spent waiting for the beam.
    pub raster_lines: Option<f64>,
}

impl Profile {
    /// `range` is clamped to the recorded range of `history`.
    pub fn measure(history: &History, range: RangeInclusive<Cycle>) -> Profile {
        let [start, end] =
            [*range.start(), *range.end()].map(|cycle| cycle.clamp(history.timeline.start(), history.timeline.end));
        let mut profile = Profile { cycles: end.saturating_sub(start), ..Profile::default() };
        if history.program.debug_info().has_statements() {
            profile.rows = measure_statements(history, start, end.max(start));
            if history.program.structured().is_some() {
                profile.rows = merge_by_source(&history.program, profile.rows);
            }
            profile.main_loop = main_loop::find_main_loop(history, start..=end.max(start));
        } else {
            profile.rows = measure_instructions(history, start, end);
            profile.raster_lines = profile.compute_raster_lines(history);
        }
        profile
    }

    /// A wait is a HALT, a jump to itself, or a short loop that reads a raster register.
    fn compute_raster_lines(&self, history: &History) -> Option<f64> {
        if !history.program.debug_info().has_instructions() || self.cycles == 0 {
            return None;
        }
        let disassemble = |row: &ProfileRow| match row.location {
            CodeLocation::Instruction(address) => Some((address, history.machine().disassemble(address))),
            CodeLocation::Statement(_) => None,
        };
        let spec = history.model().spec();
        let mut wait_cycles = 0;
        for (index, row) in self.rows.iter().enumerate() {
            let (address, instruction) = disassemble(row)?;
            if instruction.flow == FlowKind::Halt {
                wait_cycles += row.cycles;
            } else if let Some(loop_start) = instruction.target
                && instruction.flow == FlowKind::Jump
                && (address.saturating_sub(MAX_WAIT_LOOP_LENGTH)..=address).contains(&loop_start)
            {
                let body = self.rows[..=index]
                    .iter()
                    .rev()
                    .take_while(|row| row.location >= CodeLocation::Instruction(loop_start));
                let mut operands = body.clone().filter_map(|row| disassemble(row)?.1.target);
                if loop_start == address || operands.any(|operand| spec.memory_map.raster_registers.contains(&operand))
                {
                    wait_cycles += body.map(|row| row.cycles).sum::<u64>();
                }
            }
        }
        Some(f64::from(spec.timing.line_count) * self.cycles.saturating_sub(wait_cycles) as f64 / self.cycles as f64)
    }
}

/// Joins the rows of the built statements that implement one statement of a structured source, in source order.
fn merge_by_source(program: &Program, rows: Vec<ProfileRow>) -> Vec<ProfileRow> {
    let debug_info = program.debug_info();
    let mut merged: BTreeMap<(usize, StatementLocation), ProfileRow> = BTreeMap::new();
    for row in rows {
        let CodeLocation::Statement(location) = row.location else { continue };
        let file = debug_info.find_source_spans(row.location).first().map_or(MAIN_FILE, |span| span.file);
        let is_step = debug_info.is_step(location);
        merged
            .entry((file, debug_info.to_source_location(location)))
            .and_modify(|first| {
                first.cycles += row.cycles;
                match first.location {
                    _ if !is_step => {}
                    CodeLocation::Statement(earlier) if debug_info.is_step(earlier) => first.hits += row.hits,
                    _ => (first.location, first.hits) = (row.location, row.hits),
                }
            })
            .or_insert(row);
    }
    merged.into_values().collect()
}

fn measure_statements(history: &History, start: Cycle, end: Cycle) -> Vec<ProfileRow> {
    let counters_at_start =
        if start > history.timeline.start() { count_statements_until(history, start) } else { FxHashMap::default() };
    let mut counters_at_end = count_statements_until(history, end);
    for (location, statement) in history.program.basic().iter_statements() {
        if statement.kind != StatementKind::Empty {
            counters_at_end.entry(location).or_default();
        }
    }
    let create_row = |(location, after): (StatementLocation, ProfileCounters)| {
        let before = counters_at_start.get(&location).copied().unwrap_or_default();
        ProfileRow {
            location: CodeLocation::Statement(location),
            hits: after.hits.saturating_sub(before.hits),
            cycles: after.cycles.saturating_sub(before.cycles),
        }
    };
    let mut rows: Vec<ProfileRow> = counters_at_end.into_iter().map(create_row).collect();
    rows.sort_by_key(|row| row.location);
    rows
}

/// Adds the summaries of the earlier segments to a replay of the segment that contains `cycle`.
fn count_statements_until(history: &History, cycle: Cycle) -> FxHashMap<StatementLocation, ProfileCounters> {
    let cursor = history.fork_cursor(cycle);
    let mut totals = cursor.count_statements();
    for (location, counters) in
        history.timeline.summaries_before(cursor.segment_index).flat_map(|summary| &summary.counters)
    {
        *totals.entry(*location).or_default() += *counters;
    }
    totals
}

/// Single-steps from `start` to `end`. Time in the firmware is charged to the program's latest instruction.
fn measure_instructions(history: &History, start: Cycle, end: Cycle) -> Vec<ProfileRow> {
    let mut counters = vec![ProfileCounters::default(); 1 << 16];
    let mut cursor = history.fork_cursor(start);
    let mut accesses = Vec::new();
    let mut charged_address = usize::from(cursor.machine().pc());
    while cursor.cycle() < end {
        let (pc, start_cycle) = (cursor.machine().pc(), cursor.cycle());
        if !history.interpreter().is_firmware(cursor.machine(), pc) {
            charged_address = pc.into();
            counters[charged_address].hits += u64::from(!cursor.machine().is_halted());
        }
        accesses.clear();
        cursor.step_instruction(&history.timeline, &mut accesses);
        counters[charged_address].cycles += cursor.cycle() - start_cycle;
        cursor.cross_segment_end(&history.timeline);
    }
    let mut is_instruction = vec![false; 1 << 16];
    for location in history.program.debug_info().list_code_locations() {
        if let CodeLocation::Instruction(address) = location {
            is_instruction[usize::from(address)] = true;
        }
    }
    let used = (0..=u16::MAX)
        .zip(counters)
        .filter(|(address, counters)| counters.cycles > 0 || is_instruction[usize::from(*address)]);
    used.map(|(address, ProfileCounters { hits, cycles })| ProfileRow {
        location: CodeLocation::Instruction(address),
        hits,
        cycles,
    })
    .collect()
}
