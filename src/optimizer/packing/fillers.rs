//! Places DEF FN statements and DATA items, which work in any line, into the room that the lines have left.

use std::ops::Range;

use super::Packer;
use super::lines::{Layout, LineLayout};
use super::unit::Code;
use crate::optimizer::ir::{Emitter, LineNumbers, Operation, Part};

/// A line whose end is reached more often is slowed by text that the ROM has to skip.
const MAX_COLD_FREQUENCY: f64 = 64.0;
/// The ROM skips a statement at about this fraction of the cost of a command for each character.
const SKIP_COST_PER_CHARACTER: f64 = 0.02;

#[derive(Default)]
pub struct Fillers {
    definition_sizes: Vec<usize>,
    /// The first definition of a name is the one that is called, so repeated names keep their order.
    keeps_definition_order: bool,
    /// For each DATA item, the total size of those before it, with one separator each; and then the total.
    data_offsets: Vec<usize>,
    /// The items that a RESTORE names, in ascending order. Each must be the first in its line.
    restored_items: Vec<usize>,
    data_keyword_size: usize,
    /// The size of a line with a one-digit number and no statement.
    pub line_overhead: usize,
}

#[derive(Clone)]
pub enum Filler {
    Definition(usize),
    Data(Range<usize>),
}

#[derive(Clone)]
pub struct FillerPlacement {
    pub line: usize,
    pub filler: Filler,
}

impl Packer<'_> {
    pub fn write_data(&self, items: Range<usize>) -> Vec<u8> {
        let mut emitter = Emitter::new(self.builder, Some(&self.names), None);
        emitter.write_word(&["DATA"]);
        for (index, item) in self.program.data[items].iter().enumerate() {
            emitter.write_bytes(if index > 0 { b"," } else { b"" });
            emitter.write_part(&item.code);
        }
        emitter.bytes
    }

    pub fn write_definition(&self, index: usize) -> Vec<u8> {
        self.write_code(&Code::Statement(self.program.definitions[index].operation.clone()), &self.names, None)
    }

    pub fn measure_fillers(&self) -> Fillers {
        let (program, cost_model) = (self.program, self.builder.cost_model);
        let measure = |bytes: Vec<u8>| cost_model.measure(&cost_model.parse(&bytes));
        let data_keyword_size = measure(self.write_data(0..0));
        let mut data_offsets = vec![0];
        for index in 0..program.data.len() {
            data_offsets.push(
                data_offsets[index] + measure(self.write_data(index..index + 1)).saturating_sub(data_keyword_size) + 1,
            );
        }
        let mut restored_items: Vec<usize> = (program.instructions.iter())
            .filter_map(
                |instruction| {
                    if let Operation::Restore(item @ 1..) = instruction.operation { Some(item) } else { None }
                },
            )
            .collect();
        restored_items.sort_unstable();
        restored_items.dedup();
        let get_head = |operation: &Operation| match operation {
            Operation::Command(command) if let Part::Bytes(head) = &command.parts[0] => {
                head.split(|&byte| byte == b'(').next().map(<[u8]>::to_ascii_lowercase)
            }
            _ => None,
        };
        let heads: rustc_hash::FxHashSet<_> =
            program.definitions.iter().map(|definition| get_head(&definition.operation)).collect();
        Fillers {
            definition_sizes: (0..program.definitions.len())
                .map(|index| measure(self.write_definition(index)))
                .collect(),
            keeps_definition_order: heads.len() < program.definitions.len(),
            data_offsets,
            restored_items,
            data_keyword_size,
            line_overhead: cost_model.measure_line_overhead(1),
        }
    }

    /// Completes `lines` in the best of several ways. A RESTORE past the last item gets the number `u16::MAX`.
    pub fn place_fillers(&self, lines: Vec<LineLayout>, cycles: f64) -> Layout {
        let max_size = self.builder.cost_model.max_line_size;
        let (size, score) = self.score_lines(&lines, cycles);
        let bare =
            Layout { lines, fillers: Vec::new(), end_line: None, numbers: LineNumbers::default(), size, cycles, score };
        if self.program.data.is_empty() && self.program.definitions.is_empty() && self.fillers.restored_items.is_empty()
        {
            return bare;
        }
        // Each DATA statement costs its keyword, so small gaps are better left empty if the rest suffices.
        let policies = [
            (0, f64::MAX),
            (0, MAX_COLD_FREQUENCY),
            (max_size / 8, f64::MAX),
            (max_size / 3, MAX_COLD_FREQUENCY),
            (max_size, f64::MAX),
        ];
        let layouts = policies.into_iter().map(|(min_room, max_frequency)| {
            let mut layout = bare.clone();
            self.place_definitions(&mut layout, max_frequency);
            self.place_data(&mut layout, min_room, max_frequency);
            (layout.size, layout.score) = self.score_lines(&layout.lines, layout.cycles);
            layout
        });
        layouts.reduce(|best, layout| if layout.score < best.score { layout } else { best }).unwrap_or(bare)
    }

    /// The size of a statement that can be appended to the line at `index`, which is created if it is past the last.
    fn measure_room(&self, layout: &mut Layout, index: usize, max_frequency: f64) -> usize {
        if index == layout.lines.len() {
            let last = &layout.lines[index - 1];
            let (number, end) = (last.number.saturating_add(1), last.items.end);
            // The first statement needs no separator.
            let size = self.measure_line_overhead(number) - 1;
            layout.lines.push(LineLayout {
                number,
                items: end..end,
                size,
                has_optional_quote: false,
                end_frequency: 0.0,
            });
        }
        let line = &layout.lines[index];
        if line.end_frequency > max_frequency {
            0
        } else {
            self.builder.cost_model.max_line_size.saturating_sub(line.size + 1)
        }
    }

    fn append_filler(&self, layout: &mut Layout, index: usize, filler: Filler, size: usize) {
        let line = &mut layout.lines[index];
        (line.size, line.has_optional_quote) = (line.size + 1 + size, false);
        layout.cycles += line.end_frequency * self.cycles.costs.command * (0.3 + SKIP_COST_PER_CHARACTER * size as f64);
        layout.fillers.push(FillerPlacement { line: index, filler });
    }

    fn place_definitions(&self, layout: &mut Layout, max_frequency: f64) {
        let mut index = 0;
        for (definition, &size) in self.fillers.definition_sizes.iter().enumerate() {
            let line_count = layout.lines.len();
            index = if self.fillers.keeps_definition_order { index } else { 0 };
            while self.measure_room(layout, index, max_frequency) < size && index < line_count {
                index += 1;
            }
            self.append_filler(layout, index, Filler::Definition(definition), size);
        }
    }

    fn place_data(&self, layout: &mut Layout, min_room: usize, max_frequency: f64) {
        let Fillers { data_offsets: offsets, restored_items, data_keyword_size, .. } = &self.fillers;
        let (item_count, line_count) = (self.program.data.len(), layout.lines.len());
        let (mut first, mut index) = (0, 0);
        while first < item_count {
            let room = self.measure_room(layout, index, max_frequency);
            let limit = restored_items.iter().copied().find(|&item| item > first).unwrap_or(item_count);
            let measure = |end_offset: usize| data_keyword_size + end_offset - offsets[first] - 1;
            let fitting_count = offsets[first + 1..=limit].partition_point(|&offset| measure(offset) <= room);
            let end = first + if index >= line_count { fitting_count.max(1) } else { fitting_count };
            if end == limit || end > first && (room >= min_room || index >= line_count) {
                self.append_filler(layout, index, Filler::Data(first..end), measure(offsets[end]));
                layout
                    .numbers
                    .data_items
                    .extend(restored_items.contains(&first).then_some((first, layout.lines[index].number)));
                first = end;
            }
            index += 1;
        }
        layout.numbers.data_items.extend(restored_items.contains(&item_count).then_some((item_count, u16::MAX)));
    }
}
