//! The patches that rewrite branches as other jumps.

use super::Packer;
use super::patch::{Patch, PatchKind, Position, Temporary};
use crate::basic::Operator;
use crate::optimizer::algebra::Usage;
use crate::optimizer::ir::{Branch, Instruction, Operation};

impl Packer<'_> {
    pub fn find_branch_patches(&self) -> Vec<Patch> {
        let mut patches = Vec::new();
        for index in 0..self.program.instructions.len() {
            if let Some((end, joined)) = self.join_branches(index) {
                let edits = self.replace_span(index..end, &[joined]);
                patches.push(self.create_patch(PatchKind::JoinedTest, index..end, edits, Temporary::None));
            }
            if let Some(computed) = self.compute_jump(index) {
                let edits = self.replace_span(index..index + 2, &[computed]);
                patches.push(self.create_patch(PatchKind::ComputedJump, index..index + 2, edits, Temporary::None));
            }
            patches.extend(self.thread_label(index));
        }
        patches
    }

    /// The branch at `index`, with the origins of its jump among its own.
    pub fn match_branch(&self, index: usize) -> Option<(Instruction, &Branch)> {
        let instruction = self.program.instructions.get(index)?;
        let Operation::Branch(branch) = &instruction.operation else { return None };
        let mut merged = instruction.clone();
        merged.add_origins(&branch.jump_origins);
        Some((merged, branch))
    }

    /// Joins the successive branches from `index` that have one target. Returns the index after them, and their
    /// replacement.
    pub fn join_branches(&self, index: usize) -> Option<(usize, Instruction)> {
        let (builder, simplifier) = (self.builder, self.simplifier());
        let (mut joined, first) = self.match_branch(index).filter(|(_, first)| !first.condition.leaks_stack)?;
        let usage = if builder.is_bitwise() { Usage::Value } else { Usage::Truth };
        let mut result = Branch { jumps_if: false, ..first.clone() };
        result.condition =
            simplifier.express_condition(&first.condition, !first.jumps_if, usage, Operator::And.precedence());
        let mut end = index + 1;
        while let Some((instruction, next)) = self.match_branch(end).filter(|(_, next)| next.target == first.target) {
            let condition = builder.generalize(&next.condition, &self.program.variables);
            if !condition.is_removable(self.readable[index]) {
                break;
            }
            let condition = simplifier.express_condition(&condition, !next.jumps_if, usage, Operator::Not.precedence());
            result.condition = builder.create_binary(result.condition, Operator::And, condition);
            result.probability += (1.0 - result.probability) * next.probability;
            joined.add_origins(&instruction.origins);
            end += 1;
        }
        result.condition = simplifier.simplify(&result.condition, Usage::Truth, 0);
        joined.operation = Operation::Branch(result);
        (end > index + 1 && joined.fits_stack()).then_some((end, joined))
    }

    /// Merges the branch at `index` with the jump or call after it.
    fn compute_jump(&self, index: usize) -> Option<Instruction> {
        let (mut merged, branch) = self.match_branch(index)?;
        let next = self.program.instructions.get(index + 1)?;
        merged.add_origins(&next.origins);
        match next.operation {
            Operation::Jump(label) if !self.builder.is_bitwise() && !branch.condition.leaks_stack => {
                let targets = if branch.jumps_if { [label, branch.target] } else { [branch.target, label] };
                Some(merged.derive(Operation::Select { condition: branch.condition.clone(), targets }))
            }
            Operation::Call(target) if self.flow.find_label(branch.target) == Some(index + 2) => {
                self.create_switch(&merged, &Branch { jumps_if: !branch.jumps_if, target, ..branch.clone() }, true)
            }
            _ => None,
        }
    }

    /// Retargets the jumps to the label at `index`, if a jump follows it.
    fn thread_label(&self, index: usize) -> Option<Patch> {
        let label = self.program.instructions[index].operation.as_label()?;
        let Operation::Jump(target) = self.program.instructions.get(index + 1)?.operation else { return None };
        let mut sources = self.flow.predecessors[index].clone();
        sources.retain(|&source| source != index + 1 && self.units[source].labels.contains(&label));
        sources.dedup();
        let retarget = |&source: &usize| {
            let mut instruction = self.program.instructions[source].clone();
            instruction.operation.replace_labels(|other| if other == label { target } else { other });
            self.create_edit(source, Position::Instead, &[instruction])
        };
        let span = *sources.first()?..sources.last()? + 1;
        Some(self.create_patch(PatchKind::Threading, span, sources.iter().map(retarget).collect(), Temporary::None))
    }
}
