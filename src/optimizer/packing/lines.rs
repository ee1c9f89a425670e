//! Finds the best line breaks for a sequence, by dynamic programming.

use std::ops::Range;

use super::Packer;
use super::fillers::FillerPlacement;
use super::patch::{Item, Sequence};
use super::unit::Form;
use crate::optimizer::ir::{LineNumbers, Operation};

/// With DATA and DEF FN, a line stays below the 127 statements that a ROM can run.
const MAX_ITEM_COUNT: usize = 96;
/// The number of non-dominated states that are kept for each line break.
const MAX_STATE_COUNT: usize = 3;
/// The cost of one character beyond the limit of its line, and of a line that changes nothing else.
const EXCESS_COST: f64 = 1e4;
const LINE_COST: f64 = 0.01;

#[derive(Clone)]
pub struct LineLayout {
    pub number: u16,
    pub items: Range<usize>,
    /// The size, including the line number and any optional last quote.
    pub size: usize,
    pub has_optional_quote: bool,
    /// The frequency with which the end of the line is reached.
    pub end_frequency: f64,
}

/// A lower score is better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Score {
    /// The room that is missing, in characters. It is 0 if the program fits.
    pub overflow: usize,
    pub cost: f64,
}

#[derive(Clone)]
pub struct Layout {
    pub lines: Vec<LineLayout>,
    pub fillers: Vec<FillerPlacement>,
    /// The index of a line that holds only END, because a jump needs a line there.
    pub end_line: Option<usize>,
    pub numbers: LineNumbers,
    pub size: usize,
    pub cycles: f64,
    pub score: Score,
}

/// The lines before a line break.
#[derive(Clone, Copy, Default)]
struct State {
    line_count: usize,
    number: u16,
    cost: f64,
    cycles: f64,
    /// The size of the last line.
    size: usize,
    /// The start of the last line, and the index of the state there.
    previous: (usize, usize),
}

#[derive(Clone, Copy, Default)]
struct StateSet {
    states: [State; MAX_STATE_COUNT],
    length: usize,
}

impl StateSet {
    /// Keeps the states in ascending order of lines, and so in descending order of cost.
    fn insert(&mut self, new: State) {
        let dominates = |a: &State, b: &State| a.line_count <= b.line_count && a.cost <= b.cost;
        if self.states[..self.length].iter().any(|state| dominates(state, &new)) {
            return;
        }
        let (mut merged, mut length) = ([new; MAX_STATE_COUNT + 1], 1);
        for state in self.states[..self.length].iter().filter(|state| !dominates(&new, state)) {
            merged[length] = *state;
            length += 1;
        }
        merged[..length].sort_unstable_by_key(|state| state.line_count);
        if length > MAX_STATE_COUNT {
            merged[MAX_STATE_COUNT - 1] = merged[MAX_STATE_COUNT];
        }
        self.length = length.min(MAX_STATE_COUNT);
        self.states.copy_from_slice(&merged[..MAX_STATE_COUNT]);
    }
}

/// The items that a line has so far.
#[derive(Clone, Copy, Default)]
struct LinePrefix {
    /// With the separator before the next item.
    size: usize,
    cycles: f64,
    /// The frequency with which the ROM searches for the line.
    search_frequency: f64,
    /// The frequency with which an IF skips the rest of the line.
    skip_frequency: f64,
}

impl Sequence<'_> {
    /// The form of the item at `index` in a line that ends before `end`, and whether it guards the rest of the line.
    pub fn select_form(&self, index: usize, end: usize) -> Option<(&Form, bool)> {
        let unit = self.items[index].unit;
        match &unit.guard {
            Some(guard) if index + 1 < end && self.label_positions[unit.labels[0].0] == Some(end) => {
                Some((guard, true))
            }
            Some(_) if index + 1 < end => unit.open_jump.as_ref().map(|form| (form, false)),
            _ => Some((&unit.form, false)),
        }
    }
}

impl Packer<'_> {
    /// The characters that the line numbers in `item` take beyond one digit each.
    fn measure_numbers(item: &Item, numbers: &LineNumbers) -> usize {
        let count_extra = |number: u16| number.checked_ilog10().unwrap_or(0) as usize;
        match item.unit.instruction.operation {
            Operation::Restore(1..) => numbers.data_items.values().copied().max().map_or(0, count_extra),
            _ => item.unit.labels.iter().map(|label| count_extra(numbers.labels[label.0])).sum(),
        }
    }

    /// Returns `None` if pinned lines cannot keep their numbers.
    pub fn lay_out(&self, sequence: &Sequence) -> Option<Layout> {
        // A jump's size depends on its target's number, which depends on the sizes.
        let mut extra_sizes = vec![0; sequence.items.len()];
        for remaining_count in (0..4).rev() {
            let layout = self.break_lines(sequence, &extra_sizes)?;
            let mut has_grown = false;
            for (item, assumed) in sequence.items.iter().zip(&mut extra_sizes) {
                let actual = Packer::measure_numbers(item, &layout.numbers);
                has_grown |= actual > *assumed;
                *assumed = actual.max(*assumed);
            }
            if !has_grown || remaining_count == 0 {
                return Some(layout);
            }
        }
        None
    }

    fn extend_prefix(
        &self,
        prefix: LinePrefix,
        item: &Item,
        form: &Form,
        extra_size: usize,
        is_guard: bool,
    ) -> LinePrefix {
        let (costs, unit) = (self.cycles.costs, item.unit);
        let added_size = if is_guard { form.size } else { form.size + extra_size + 1 };
        let size = prefix.size + added_size;
        let resume_frequency = costs.resumed_character.map_or(0.0, |_| unit.resume_frequency);
        LinePrefix {
            size,
            cycles: prefix.cycles
                + form.cycles
                + resume_frequency * costs.resumed_character.unwrap_or(0.0) * size as f64
                + prefix.skip_frequency * costs.guarded_character * added_size as f64,
            search_frequency: prefix.search_frequency + item.entry_frequency + resume_frequency,
            skip_frequency: prefix.skip_frequency + if is_guard { unit.jump_frequency } else { 0.0 },
        }
    }

    /// Appends the line `items`, whose measures are in `line`, to each state at its start.
    fn add_line(&self, sets: &mut [StateSet], sequence: &Sequence, items: Range<usize>, line: LinePrefix) {
        let (cost_model, pins) = (self.builder.cost_model, sequence.items[items.start].pinned_numbers);
        let quote_size = usize::from(sequence.items[items.end - 1].unit.has_optional_quote);
        for index in 0..sets[items.start].length {
            let state = sets[items.start].states[index];
            let next_number = if state.line_count == 0 {
                cost_model.grammar().min_line_number
            } else {
                state.number.saturating_add(1)
            };
            let number = next_number.max(pins.map_or(0, |pins| pins.max));
            let size = self.measure_line_overhead(number) + line.size - 1;
            let excess = (size - quote_size).saturating_sub(cost_model.max_line_size);
            if excess > 0 && items.len() > 1
                || state.line_count > 0 && pins.is_some_and(|pins| pins.min <= state.number)
            {
                continue;
            }
            let cycles = line.cycles + line.search_frequency * self.cycles.costs.line_search * state.line_count as f64;
            let cost = state.cost
                + (size - quote_size) as f64
                + self.goal.size_per_cycle * cycles
                + EXCESS_COST * excess as f64
                + LINE_COST;
            sets[items.end].insert(State {
                line_count: state.line_count + 1,
                number,
                cost,
                cycles: state.cycles + cycles,
                size,
                previous: (items.start, index),
            });
        }
    }

    fn break_lines(&self, sequence: &Sequence, extra_sizes: &[usize]) -> Option<Layout> {
        let (items, max_size) = (&sequence.items, self.builder.cost_model.max_line_size);
        let mut sets = vec![StateSet::default(); items.len() + 1];
        sets[0].length = 1;
        let mut segment_end = 0;
        for start in 0..items.len() {
            if start == segment_end {
                segment_end = (start + 1..items.len()).find(|&index| items[index].begins_line).unwrap_or(items.len());
            }
            // The line as it is if a label follows it, so that it can have guards, and as it is otherwise.
            let [mut closed, mut open] = [Some(LinePrefix::default()); 2];
            for index in start..segment_end.min(start + MAX_ITEM_COUNT) {
                let (item, extra_size) = (&items[index], extra_sizes[index]);
                if let Some(prefix) = if index + 1 == segment_end { closed } else { open } {
                    self.add_line(
                        &mut sets,
                        sequence,
                        start..index + 1,
                        self.extend_prefix(prefix, item, &item.unit.form, extra_size, false),
                    );
                }
                let extend = |prefix: Option<LinePrefix>, end: usize| {
                    let (form, is_guard) = sequence.select_form(index, end)?;
                    Some(self.extend_prefix(prefix?, item, form, extra_size, is_guard))
                        .filter(|prefix| prefix.size < max_size)
                };
                (closed, open) = (extend(closed, segment_end), extend(open, usize::MAX));
                if closed.is_none() && open.is_none() {
                    break;
                }
            }
        }
        let last_set = &sets[items.len()];
        let layouts = (0..last_set.length).filter_map(|index| self.complete_layout(sequence, &sets, index));
        layouts.reduce(|best, layout| if layout.score < best.score { layout } else { best })
    }

    /// Builds the layout that ends in the state with `index`.
    fn complete_layout(&self, sequence: &Sequence, sets: &[StateSet], index: usize) -> Option<Layout> {
        let (count, last) = (sequence.items.len(), sets[sequence.items.len()].states[index]);
        if count == 0 || sequence.end_pins.is_some_and(|pins| pins.min <= last.number) {
            return None;
        }
        let (mut lines, mut position) = (Vec::with_capacity(last.line_count + 2), (count, index));
        while position.0 > 0 {
            let (state, unit) = (sets[position.0].states[position.1], sequence.items[position.0 - 1].unit);
            let end_frequency = if unit.instruction.operation.falls_through() && unit.guard.is_none() {
                unit.instruction.frequency
            } else {
                0.0
            };
            lines.push(LineLayout {
                number: state.number,
                items: state.previous.0..position.0,
                size: state.size,
                has_optional_quote: unit.has_optional_quote,
                end_frequency,
            });
            position = state.previous;
        }
        lines.reverse();
        let jumps_to_end = |line: &LineLayout| {
            line.items.clone().any(|index| {
                sequence.items[index].unit.labels.iter().any(|label| sequence.label_positions[label.0] == Some(count))
                    && sequence.select_form(index, line.items.end).is_some_and(|(_, is_guard)| !is_guard)
            })
        };
        let end_number = last.number.checked_add(1)?;
        let end_line = (self.builder.semantics.requires_existing_target() && lines.iter().any(jumps_to_end))
            .then_some(lines.len());
        if end_line.is_some() {
            let size = self.measure_line_overhead(end_number)
                + self.builder.cost_model.measure(&self.builder.cost_model.parse(&self.write_end()));
            lines.push(LineLayout {
                number: end_number,
                items: count..count,
                size,
                has_optional_quote: false,
                end_frequency: 0.0,
            });
        }
        let find_number = |position: usize| {
            lines.get(lines.partition_point(|line| line.items.start < position)).map_or(end_number, |line| line.number)
        };
        let positions: Vec<Option<u16>> =
            sequence.label_positions.iter().map(|position| position.map(find_number)).collect();
        let mut layout = self.place_fillers(lines, last.cycles);
        let missing_number = layout.lines.last()?.number.checked_add(1)?;
        layout.numbers.labels = positions.into_iter().map(|number| number.unwrap_or(missing_number)).collect();
        layout
            .numbers
            .data_items
            .values_mut()
            .filter(|number| **number == u16::MAX)
            .for_each(|number| *number = missing_number);
        Some(Layout { end_line, ..layout })
    }

    pub fn measure_line_overhead(&self, number: u16) -> usize {
        self.fillers.line_overhead
            + if self.builder.cost_model.counts_bytes { 0 } else { number.checked_ilog10().unwrap_or(0) as usize }
    }

    /// Returns the total size and the score of `lines`.
    pub fn score_lines(&self, lines: &[LineLayout], cycles: f64) -> (usize, Score) {
        let max_size = self.builder.cost_model.max_line_size;
        let sizes = || lines.iter().map(|line| line.size - usize::from(line.has_optional_quote));
        let extra_line_count = self.goal.max_line_count.map_or(0, |max_count| lines.len().saturating_sub(max_count));
        let (size, excess) = (sizes().sum(), sizes().map(|size| size.saturating_sub(max_size)).sum::<usize>());
        // A program with too many lines is closer to fitting the less its shortest line holds.
        let cost = if extra_line_count > 0 {
            (size + 2 * sizes().min().unwrap_or(0)) as f64
        } else {
            self.goal.evaluate(size, cycles)
        };
        (size, Score { overflow: extra_line_count * max_size + excess, cost })
    }
}
