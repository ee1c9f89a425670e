//! Writes the lines of the chosen layout, with the source of each statement.

use super::Packer;
use super::fillers::Filler;
use super::lines::{Layout, LineLayout};
use super::patch::{PatchKind, Sequence};
use super::unit::Code;
use crate::optimizer::code::remove_last_quote;
use crate::optimizer::ir::{Operation, VariableId};

/// The cost in speed is estimated for this many patches.
const MAX_ESTIMATED_PATCH_COUNT: usize = 32;

/// A selected patch that makes the program slower.
pub struct SlowRewrite {
    pub kind: PatchKind,
    pub origin: usize,
    pub cycles: f64,
}

pub struct PackedProgram {
    /// The number and the stored statements of each line.
    pub lines: Vec<(u16, Vec<u8>)>,
    pub statement_origins: Vec<Vec<usize>>,
    /// The number of the autostart line, unless it is the first.
    pub autostart: Option<u16>,
    /// The estimated cycles.
    pub cycles: f64,
    pub slow_rewrites: Vec<SlowRewrite>,
    /// Each source statement that forces a line break, with the room that the break leaves unused.
    pub line_breaks: Vec<(usize, usize)>,
}

impl Packer<'_> {
    pub fn write_end(&self) -> Vec<u8> {
        self.builder.cost_model.expand_template("end", &[])
    }

    pub fn write_program(&self, selection: &[usize]) -> Option<PackedProgram> {
        let sequence = self.apply_patches(selection)?;
        let (layout, cost_model) = (self.lay_out(&sequence)?, self.builder.cost_model);
        let (mut lines, mut statement_origins, mut names) = (Vec::new(), Vec::new(), self.names.clone());
        let mut fillers: Vec<_> = layout.fillers.iter().collect();
        fillers.sort_by_key(|placement| placement.line);
        let mut fillers = fillers.into_iter().peekable();
        for (line_index, line) in layout.lines.iter().enumerate() {
            let mut bytes = Vec::new();
            for index in line.items.clone() {
                let (item, (form, is_guard)) = (&sequence.items[index], sequence.select_form(index, line.items.end)?);
                names[VariableId::TEMPORARY.0] = self.temporaries.get(item.temporary).cloned().unwrap_or_default();
                bytes.extend(self.write_code(&form.code, &names, Some(&layout.numbers)));
                bytes.extend((!is_guard).then_some(b':'));
                let mut instruction = item.unit.instruction.clone();
                match (&item.unit.instruction.operation, &form.code) {
                    (Operation::Branch(branch), Code::Test(_, Some(_))) => {
                        statement_origins.push(instruction.origins.clone());
                        if !branch.jump_origins.is_empty() {
                            instruction.origins.clone_from(&branch.jump_origins);
                        }
                    }
                    (Operation::Branch(branch), _) => instruction.add_origins(&branch.jump_origins),
                    _ => {}
                }
                statement_origins.push(instruction.origins);
            }
            if layout.end_line == Some(line_index) {
                bytes.extend(self.write_end().into_iter().chain(*b":"));
                statement_origins.push(Vec::new());
            }
            while let Some(placement) = fillers.next_if(|placement| placement.line == line_index) {
                let (code, mut origins) = match &placement.filler {
                    Filler::Definition(index) => {
                        (self.write_definition(*index), self.program.definitions[*index].origins.clone())
                    }
                    Filler::Data(items) => (
                        self.write_data(items.clone()),
                        self.program.data[items.clone()].iter().map(|item| item.origin).collect(),
                    ),
                };
                origins.dedup();
                bytes.extend(code.into_iter().chain(*b":"));
                statement_origins.push(origins);
            }
            bytes.pop();
            let code = cost_model.parse(&bytes);
            lines.push((line.number, remove_last_quote(cost_model, &code).unwrap_or(code.bytes)));
        }
        Some(PackedProgram {
            lines,
            statement_origins,
            autostart: self.program.autostart.map(|label| layout.numbers.labels[label.0]),
            cycles: layout.cycles,
            slow_rewrites: self.find_slow_rewrites(selection, layout.cycles),
            line_breaks: self.list_line_breaks(&sequence, &layout),
        })
    }

    fn find_slow_rewrites(&self, selection: &[usize], cycles: f64) -> Vec<SlowRewrite> {
        let estimate = |&patch: &usize| {
            let others: Vec<usize> = selection.iter().copied().filter(|&other| other != patch).collect();
            let saved_cycles = cycles - self.lay_out(&self.apply_patches(&others)?)?.cycles;
            let patch = &self.patches[patch];
            (saved_cycles > 0.0).then_some(SlowRewrite {
                kind: patch.kind,
                origin: patch.origin?,
                cycles: saved_cycles,
            })
        };
        selection.iter().take(MAX_ESTIMATED_PATCH_COUNT).filter_map(estimate).collect()
    }

    fn list_line_breaks(&self, sequence: &Sequence, layout: &Layout) -> Vec<(usize, usize)> {
        if layout.score.overflow == 0 {
            return Vec::new();
        }
        let mut jumps = vec![None; sequence.items.len() + 1];
        for item in sequence.items.iter().rev() {
            for position in item.unit.labels.iter().filter_map(|label| sequence.label_positions[label.0]) {
                jumps[position] = Some(item.unit);
            }
        }
        let find_cause = |line: &LineLayout| {
            let last = sequence.items[line.items.clone()].last()?.unit;
            let cause = jumps[line.items.end].or(last.guard.is_some().then_some(last))?;
            Some((*cause.instruction.origins.first()?, self.builder.cost_model.max_line_size.saturating_sub(line.size)))
        };
        layout.lines.iter().filter_map(find_cause).collect()
    }
}
