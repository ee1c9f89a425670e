//! An optional rewrite of some instructions, and the sequence of units that a selection of them yields.

use std::ops::Range;

use super::Packer;
use super::unit::Unit;
use crate::basic::analysis::ValueRange;
use crate::optimizer::ir::{Instruction, LineNumberRange, LoopEnd, LoopStart, Operation, Term, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PatchKind {
    /// Guarded statements become arithmetic that has no effect when the condition is false.
    Predication,
    /// A block becomes a FOR loop that runs once or never.
    Guard,
    /// Backward jumps become the NEXT of a FOR loop.
    Loop,
    /// A branch and a jump become one computed jump, or a guarded call becomes ON GOSUB.
    ComputedJump,
    /// Successive conditions are joined.
    JoinedTest,
    /// Jumps to a jump take its target.
    Threading,
    /// An assignment moves past statements that do not depend on it.
    Motion,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    Before,
    Instead,
    After,
}

pub struct Edit {
    /// The index of an instruction.
    pub index: usize,
    pub position: Position,
    pub units: Vec<Unit>,
}

/// The need for a variable that no other selected patch uses meanwhile.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Temporary {
    None,
    /// Within the patch's span.
    Local,
    /// Also within the subroutines that the span calls.
    Exclusive,
}

pub struct Patch {
    pub kind: PatchKind,
    pub span: Range<usize>,
    pub edits: Vec<Edit>,
    pub temporary: Temporary,
    /// The source statement that names the patch in remarks.
    pub origin: Option<usize>,
}

impl Patch {
    pub fn list_replaced(&self) -> impl Iterator<Item = usize> {
        self.edits.iter().filter(|edit| edit.position == Position::Instead).map(|edit| edit.index)
    }
}

/// A unit that is not a label, in its place in the program.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub unit: &'a Unit,
    /// The index of the variable that stands for [`VariableId::TEMPORARY`].
    pub temporary: usize,
    pub begins_line: bool,
    pub pinned_numbers: Option<LineNumberRange>,
    /// The frequency of jumps to the item.
    pub entry_frequency: f64,
}

pub struct Sequence<'a> {
    pub items: Vec<Item<'a>>,
    /// For each label that is defined, the index of the next item.
    pub label_positions: Vec<Option<usize>>,
    /// The computed numbers that must lead past the last item.
    pub end_pins: Option<LineNumberRange>,
}

impl Packer<'_> {
    pub fn create_edit(&self, index: usize, position: Position, instructions: &[Instruction]) -> Edit {
        Edit { index, position, units: instructions.iter().map(|instruction| self.create_unit(instruction)).collect() }
    }

    /// Creates the edits that replace the instructions in `span`, apart from labels, by `instructions`.
    pub fn replace_span(&self, span: Range<usize>, instructions: &[Instruction]) -> Vec<Edit> {
        let replaced = span.clone().filter(|&index| self.program.instructions[index].operation.as_label().is_none());
        replaced
            .map(|index| {
                self.create_edit(index, Position::Instead, if index == span.start { instructions } else { &[] })
            })
            .collect()
    }

    pub fn create_patch(&self, kind: PatchKind, span: Range<usize>, edits: Vec<Edit>, temporary: Temporary) -> Patch {
        let first_replaced = edits.iter().find(|edit| edit.position == Position::Instead);
        let origin = first_replaced.and_then(|edit| self.program.instructions[edit.index].origins.first().copied());
        Patch { kind, span, edits, temporary, origin }
    }

    pub fn create_temporary(&self, range: ValueRange) -> Term {
        self.builder.create_variable(VariableId::TEMPORARY, range, false)
    }

    /// Creates a FOR of the temporary variable.
    pub fn create_loop_start(&self, from: Term, to: Term, step: Option<Term>, iteration_count: f64) -> Operation {
        let variable = VariableId::TEMPORARY;
        Operation::LoopStart(LoopStart {
            id: usize::MAX,
            variable,
            from,
            to,
            step,
            can_skip: false,
            can_close_other_loops: false,
            iteration_count,
        })
    }

    pub fn create_loop_end(&self) -> Operation {
        let is_named = !self.builder.semantics.has_loop_frames;
        Operation::LoopEnd(LoopEnd { variables: vec![VariableId::TEMPORARY], is_named, repeated_loops: Vec::new() })
    }

    /// Creates an instruction that has no source, in the place of the one at `index`.
    pub fn create_synthetic(&self, index: usize, operation: Operation, frequency: f64) -> Instruction {
        Instruction { origins: Vec::new(), frequency, ..self.program.instructions[index].derive(operation) }
    }

    pub fn has_call(&self, span: Range<usize>) -> bool {
        self.program.instructions[span].iter().any(|instruction| instruction.operation.is_call())
    }

    pub fn has_conflict(&self, first: &Patch, second: &Patch) -> bool {
        if first.span.end <= second.span.start || second.span.end <= first.span.start {
            return false;
        }
        let moves_into = |motion: &Patch, other: &Patch| {
            let is_merged =
                matches!(other.kind, PatchKind::Predication | PatchKind::JoinedTest | PatchKind::ComputedJump);
            motion.kind == PatchKind::Motion
                && is_merged
                && motion.edits.iter().any(|edit| other.span.contains(&edit.index))
        };
        let find_accesses = |patch: &Patch| {
            patch
                .list_replaced()
                .next()
                .filter(|_| patch.kind == PatchKind::Motion)
                .map(|index| &self.flow.accesses[index])
        };
        first.list_replaced().any(|index| second.list_replaced().any(|other| other == index))
            || moves_into(first, second)
            || moves_into(second, first)
            || find_accesses(first)
                .zip(find_accesses(second))
                .is_some_and(|(first, second)| first.conflicts_with(second))
    }

    /// Allocates a temporary variable to each of `selection` that needs one.
    pub fn allocate_temporaries(&self, selection: &[usize]) -> Option<Vec<usize>> {
        let patches = || selection.iter().map(|&patch| &self.patches[patch]);
        if patches().filter(|patch| patch.kind == PatchKind::Loop).count()
            > self.program.permissions.max_added_loop_count
        {
            return None;
        }
        let mut order: Vec<(usize, &Patch)> =
            patches().enumerate().filter(|(_, patch)| patch.temporary != Temporary::None).collect();
        order.sort_by_key(|(_, patch)| patch.span.start);
        // For each variable: whether it belongs to loops, and the instruction from which it is free again. A guard's
        // NEXT never repeats, even after a subroutine has used its variable for another guard, but it would after a loop.
        let (mut variables, mut allocation) = (Vec::<(bool, usize)>::new(), vec![0; selection.len()]);
        for (index, patch) in order {
            let (is_loop, is_local) = (patch.kind == PatchKind::Loop, patch.temporary == Temporary::Local);
            let free = variables
                .iter()
                .position(|&(holds_loop, end)| is_local && holds_loop == is_loop && end <= patch.span.start);
            allocation[index] = free.unwrap_or(variables.len());
            variables.resize(variables.len().max(allocation[index] + 1), (is_loop, 0));
            variables[allocation[index]].1 = if is_local { patch.span.end } else { usize::MAX };
        }
        (variables.len() <= self.temporaries.len()).then_some(allocation)
    }

    /// Applies the patches with the indices in `selection`. Returns `None` if variables or stack do not suffice.
    pub fn apply_patches(&self, selection: &[usize]) -> Option<Sequence<'_>> {
        let mut edits = Vec::new();
        for (&patch, temporary) in selection.iter().zip(self.allocate_temporaries(selection)?) {
            let patch = &self.patches[patch];
            // An inner loop ends before an outer one.
            edits.extend(
                patch
                    .edits
                    .iter()
                    .map(|edit| ((edit.index, edit.position, usize::MAX - patch.span.start), edit, temporary)),
            );
        }
        edits.sort_unstable_by_key(|(key, ..)| *key);
        let (mut edits, mut units) = (edits.into_iter().peekable(), Vec::with_capacity(self.units.len() + 32));
        for (index, unit) in self.units.iter().enumerate() {
            for position in [Position::Before, Position::Instead, Position::After] {
                let mut is_kept = position == Position::Instead;
                while let Some((_, edit, temporary)) = edits.next_if(|(key, ..)| (key.0, key.1) == (index, position)) {
                    units.extend(edit.units.iter().map(|unit| (unit, temporary)));
                    is_kept = false;
                }
                if is_kept {
                    units.push((unit, 0));
                }
            }
        }
        Some(self.resolve_labels(units))
    }

    fn resolve_labels<'u>(&self, units: Vec<(&'u Unit, usize)>) -> Sequence<'u> {
        let pins = &self.program.pinned_numbers;
        let mut entry_frequencies: Vec<Option<f64>> = vec![None; pins.len()];
        for (unit, _) in &units {
            unit.labels.iter().for_each(|label| *entry_frequencies[label.0].get_or_insert(0.0) += unit.jump_frequency);
        }
        let mut sequence = Sequence {
            items: Vec::with_capacity(units.len()),
            label_positions: vec![None; pins.len()],
            end_pins: None,
        };
        let mut entry: Option<f64> = None;
        for (unit, temporary) in units {
            let Some(label) = unit.instruction.operation.as_label() else {
                let (pinned_numbers, entry) = (sequence.end_pins.take(), entry.take());
                sequence.items.push(Item {
                    unit,
                    temporary,
                    begins_line: entry.is_some(),
                    pinned_numbers,
                    entry_frequency: entry.unwrap_or(0.0),
                });
                continue;
            };
            sequence.label_positions[label.0] = Some(sequence.items.len());
            if entry_frequencies[label.0].is_some() || self.program.is_external(label) {
                *entry.get_or_insert(0.0) += entry_frequencies[label.0].unwrap_or(0.0);
                sequence.end_pins = sequence.end_pins.into_iter().chain(pins[label.0]).reduce(LineNumberRange::join);
            }
        }
        sequence
    }
}
