//! The patches that move an assignment into another line's spare room.

use super::Packer;
use super::patch::{Patch, PatchKind, Position, Temporary};
use crate::optimizer::ir::Operation;

/// The greatest number of instructions that an assignment passes.
const MAX_DISTANCE: usize = 48;
/// The number of destinations in each direction, apart from the farthest.
const MAX_DESTINATION_COUNT: usize = 2;

impl Packer<'_> {
    pub fn find_motions(&self) -> Vec<Patch> {
        let (links, count) = (self.list_links(), self.program.instructions.len());
        let mut patches = Vec::new();
        for (index, instruction) in self.program.instructions.iter().enumerate() {
            let assignment = self.program.match_plain_assignment(instruction);
            if !assignment.is_some_and(|(variable, value)| {
                value.is_removable(self.readable[index]) && self.program.stores_exactly(variable, value)
            }) {
                continue;
            }
            let earlier = self.find_destinations(index, (0..index).rev(), &links);
            for destination in earlier.into_iter().chain(self.find_destinations(index, index + 1..count, &links)) {
                let position = if destination < index { Position::Before } else { Position::After };
                let edits = vec![
                    self.create_edit(index, Position::Instead, &[]),
                    self.create_edit(destination, position, std::slice::from_ref(instruction)),
                ];
                patches.push(self.create_patch(
                    PatchKind::Motion,
                    index.min(destination)..index.max(destination) + 1,
                    edits,
                    Temporary::None,
                ));
            }
        }
        patches
    }

    /// For each instruction, those that a jump, a repetition or a skip connects with it.
    fn list_links(&self) -> Vec<Vec<usize>> {
        let mut links = vec![Vec::new(); self.flow.successors.len()];
        for (index, instruction) in self.program.instructions.iter().enumerate() {
            let is_loop_part = matches!(instruction.operation, Operation::LoopStart(_) | Operation::LoopEnd(_));
            for next in &self.flow.successors[index][usize::from(instruction.operation.falls_through())..] {
                // A loop continues after its other end.
                let other = next - usize::from(is_loop_part);
                links[index].push(other);
                links[other].push(index);
            }
        }
        links
    }

    /// The instructions of `path` beyond which the assignment at `index` runs exactly as often, with the same operands.
    fn find_destinations(&self, index: usize, path: impl Iterator<Item = usize>, links: &[Vec<usize>]) -> Vec<usize> {
        let (mut destinations, mut farthest, mut required_distance) = (Vec::new(), None, 0);
        for passed in path.take(MAX_DISTANCE) {
            let operation = &self.program.instructions[passed].operation;
            let is_barrier = operation.is_call()
                || self.flow.is_entry[passed] && operation.as_label().is_some()
                || !operation.falls_through()
                    && !matches!(operation, Operation::Jump(label) if self.flow.find_label(*label).is_some())
                || self.flow.accesses[passed].conflicts_with(&self.flow.accesses[index])
                || links[passed].iter().any(|&other| (other < index) != (passed < index));
            if is_barrier {
                break;
            }
            required_distance =
                links[passed].iter().map(|other| other.abs_diff(index)).fold(required_distance, usize::max);
            if passed.abs_diff(index) >= required_distance && operation.falls_through() {
                farthest = Some(passed);
                destinations.extend(
                    (!operation.is_sequential() && destinations.len() < MAX_DESTINATION_COUNT).then_some(passed),
                );
            }
        }
        destinations.extend(farthest);
        destinations.dedup();
        destinations
    }
}
