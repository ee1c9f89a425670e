//! The patches that replace jumps with FOR loops, which need no line of their own.

use std::ops::Range;

use super::Packer;
use super::patch::{Edit, Patch, PatchKind, Position, Temporary};
use crate::basic::analysis::ValueRange;
use crate::optimizer::algebra::Usage;
use crate::optimizer::ir::{Branch, Instruction, Operation};

/// Longer spans are not examined, which keeps the search linear.
const MAX_SPAN_LENGTH: usize = 400;

impl Packer<'_> {
    pub fn find_loop_patches(&self) -> Vec<Patch> {
        let mut patches = Vec::new();
        for index in 0..self.program.instructions.len() {
            patches.extend(self.create_loop(index));
            // With loop frames, a FOR always runs its body.
            if self.builder.semantics.has_loop_frames {
                continue;
            }
            let single = self.match_branch(index).map(|(instruction, _)| (index + 1, instruction));
            for (body_start, test) in self.join_branches(index).into_iter().chain(single) {
                let Operation::Branch(branch) = &test.operation else { continue };
                patches.extend(self.create_alternative(index..body_start, &test, branch));
                patches.extend(self.create_guard(index..body_start, &test, branch));
            }
        }
        patches
    }

    /// Whether the instructions after the first of `span` can be the body of an added loop.
    fn is_block(&self, span: Range<usize>) -> bool {
        (2..MAX_SPAN_LENGTH).contains(&span.len())
            && self.flow.has_single_entry(span.clone())
            && !self.program.instructions[span.clone()]
                .iter()
                .any(|instruction| instruction.operation.clears_variables() && instruction.operation.falls_through())
            && self.flow.skip_targets.iter().all(|(start, end)| span.contains(start) || !span.contains(end))
    }

    /// Creates the NEXT at `index` that ends the block `body`, which is skipped with `skip_frequency`.
    fn close_block(
        &self,
        index: usize,
        position: Position,
        body: Range<usize>,
        [run_frequency, skip_frequency]: [f64; 2],
    ) -> Edit {
        let mut edit =
            self.create_edit(index, position, &[self.create_synthetic(index, self.create_loop_end(), run_frequency)]);
        let body_size: usize = self.units[body].iter().map(|unit| unit.form.size + 1).sum();
        edit.units[0].form.cycles += skip_frequency * self.cycles.costs.skipped_character * body_size as f64;
        edit.units[0].resume_frequency = skip_frequency;
        edit
    }

    /// `FOR z=1 TO c`, which leaves z at 1 if it skips and at 2 if it runs.
    fn create_counting_start(&self, branch: &Branch) -> Option<Operation> {
        let condition = self.simplifier().express_condition(&branch.condition, !branch.jumps_if, Usage::Value, 0);
        (!condition.leaks_stack).then(|| self.create_loop_start(self.builder.create_integer(1.0), condition, None, 1.0))
    }

    /// Replaces the forward branches in `tests` by a loop that runs once or never.
    fn create_guard(&self, tests: Range<usize>, test: &Instruction, branch: &Branch) -> Option<Patch> {
        let span = tests.start
            ..self.flow.find_label(branch.target).filter(|&end| end > tests.end && self.is_block(tests.start..end))?;
        let express_jump = |usage| self.simplifier().express_condition(&branch.condition, branch.jumps_if, usage, 0);
        // `FOR z=c TO 0` skips for any positive c.
        let jumps =
            Some(express_jump(Usage::Truth)).filter(|term| term.range.min() >= 0.0 && term.is_integer_within(65535.0));
        let skipping_start = self.create_loop_start(
            jumps.unwrap_or_else(|| express_jump(Usage::Value)),
            self.builder.create_integer(0.0),
            None,
            1.0,
        );
        let starts = self.create_counting_start(branch).into_iter().chain([skipping_start]);
        let start = starts.min_by_key(|start| self.builder.measure_operation(start))?;
        let mut edits = self.replace_span(tests.clone(), &[test.derive(start)]);
        let frequencies = [1.0 - branch.probability, branch.probability].map(|share| share * test.frequency);
        edits.push(self.close_block(span.end, Position::Before, tests.end..span.end, frequencies));
        Some(self.create_patch(PatchKind::Guard, span, edits, Temporary::Local))
    }

    /// Rewrites IF and ELSE as `FOR z=1 TO c: ...: NEXT z: FOR z=z TO 1: ...: NEXT z`.
    fn create_alternative(&self, tests: Range<usize>, test: &Instruction, branch: &Branch) -> Option<Patch> {
        let middle = self.flow.find_label(branch.target).filter(|&middle| middle > tests.end + 1)?;
        let jump = &self.program.instructions[middle - 1];
        let Operation::Jump(exit) = jump.operation else { return None };
        let end = self.flow.find_label(exit).filter(|&end| end > middle)?;
        let is_structured = self.references[branch.target.0] == tests.len()
            && !self.flow.is_entry[middle]
            && self.flow.predecessors[middle].iter().all(|source| tests.contains(source))
            && self.is_block(tests.start..middle)
            && self.is_block(middle..end);
        let start = self.create_counting_start(branch).filter(|_| is_structured)?;
        let [first_frequency, second_frequency] =
            [1.0 - branch.probability, branch.probability].map(|share| share * test.frequency);
        let mut edits = self.replace_span(tests.clone(), &[test.derive(start)]);
        let mut switch =
            self.close_block(middle - 1, Position::Instead, tests.end..middle - 1, [first_frequency, second_frequency]);
        let restart = self.create_loop_start(
            self.create_temporary(ValueRange::UNKNOWN),
            self.builder.create_integer(1.0),
            None,
            1.0,
        );
        switch.units[0].instruction.origins.clone_from(&jump.origins);
        switch.units.push(self.create_unit(&self.create_synthetic(middle - 1, restart, test.frequency)));
        edits.extend([
            switch,
            self.close_block(end, Position::Before, middle..end, [second_frequency, first_frequency]),
        ]);
        let temporary = if self.has_call(tests.end..middle) { Temporary::Exclusive } else { Temporary::Local };
        Some(self.create_patch(PatchKind::Guard, tests.start..end, edits, temporary))
    }

    /// The shortest span from the label at `header` that contains its backward jumps and has no other entry.
    fn find_loop_span(&self, header: usize, last_jump: usize) -> Option<Range<usize>> {
        let (mut index, mut end) = (header + 1, last_jump + 1);
        while index < end && end - header < MAX_SPAN_LENGTH {
            end = self.flow.predecessors[index].iter().fold(end, |end, source| end.max(source + 1));
            index += 1;
        }
        self.is_block(header..end).then_some(header..end)
    }

    /// With loop frames: whether only its own NEXT closes an added loop around `span`, and no other loop is affected.
    fn keeps_stack(&self, span: Range<usize>, jumps: &[usize]) -> bool {
        let stays_inside = |index: usize| self.flow.successors[index].iter().all(|next| span.contains(next));
        jumps == [span.end - 1]
            && (span.start..span.end - 1).all(stays_inside)
            && self.flow.has_balanced_loops(self.program, span.clone())
    }

    /// Replaces the backward jumps to the label at `header` by NEXT, which repeats if the variable is low enough.
    fn create_loop(&self, header: usize) -> Option<Patch> {
        let (builder, instructions) = (self.builder, &self.program.instructions);
        let label = instructions[header].operation.as_label()?;
        let is_jump = |source: &usize| matches!(instructions[*source].operation, Operation::Branch(Branch { target, .. }) | Operation::Jump(target) if target == label);
        let jumps: Vec<usize> =
            self.flow.predecessors[header].iter().copied().filter(|&source| source > header).filter(is_jump).collect();
        let span = self.find_loop_span(header, *jumps.last()?)?;
        if builder.semantics.has_loop_frames && !self.keeps_stack(span.clone(), &jumps) {
            return None;
        }
        let is_endless = jumps.iter().all(|&jump| matches!(instructions[jump].operation, Operation::Jump(_)));
        // The variable is set to the truth of the exit if true is 1, and to that of the repetition if true is -1.
        let stores_exit = builder.semantics.true_value > 0.0;
        let mut edits = Vec::new();
        for &jump in &jumps {
            let (source, value) = match self.match_branch(jump) {
                Some((source, branch)) => (
                    source,
                    self.simplifier().express_condition(
                        &branch.condition,
                        branch.jumps_if != stores_exit,
                        Usage::Value,
                        0,
                    ),
                ),
                None => (instructions[jump].clone(), builder.create_integer(0.0)),
            };
            let assignment =
                source.derive(Operation::Assign { target: self.create_temporary(ValueRange::UNKNOWN), value });
            let replacement = [assignment, source.derive(self.create_loop_end())];
            replacement[0].fits_stack().then_some(())?;
            edits.push(self.create_edit(jump, Position::Instead, &replacement[usize::from(is_endless)..]));
        }
        let repeat_frequency: f64 = jumps.iter().map(|&jump| self.units[jump].jump_frequency).sum();
        let entry_frequency = (instructions[header].frequency - repeat_frequency)
            .clamp(0.01, instructions[header].frequency.max(1.0).sqrt());
        let [zero, limit] = [false, stores_exit || is_endless].map(|is_one| builder.create_integer(f64::from(is_one)));
        let start = self.create_loop_start(
            zero.clone(),
            limit,
            is_endless.then_some(zero),
            1.0 + repeat_frequency / entry_frequency,
        );
        edits.push(self.create_edit(header, Position::After, &[self.create_synthetic(header, start, entry_frequency)]));
        let is_exclusive = !builder.semantics.has_loop_frames && self.has_call(span.clone());
        Some(self.create_patch(
            PatchKind::Loop,
            span,
            edits,
            if is_exclusive { Temporary::Exclusive } else { Temporary::Local },
        ))
    }
}
