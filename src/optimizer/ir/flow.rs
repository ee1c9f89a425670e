//! The control flow between instructions, and the data-flow analyses on it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{IrProgram, Label, Operation, VariableAccesses, VariableSet};

/// Nodes are instruction indices, and the instruction count stands for the end of the program.
pub struct FlowGraph {
    /// The edges within a subroutine. A call has one to the next instruction.
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    /// For each call, the first instructions of its subroutines.
    pub callees: Vec<Vec<usize>>,
    /// The nodes that are entered by a call, from outside the program or by a pinned number.
    pub is_entry: Vec<bool>,
    /// The nodes at which the program starts.
    pub roots: Vec<usize>,
    /// For each FOR that can run zero times, the NEXT to which it skips.
    pub skip_targets: Vec<(usize, usize)>,
    pub accesses: Vec<VariableAccesses>,
    label_indices: Vec<Option<usize>>,
}

impl FlowGraph {
    pub fn new(program: &IrProgram) -> FlowGraph {
        let (instructions, count) = (&program.instructions, program.instructions.len());
        let (mut label_indices, mut loop_starts) = (vec![None; program.pinned_numbers.len()], FxHashMap::default());
        let (mut is_entry, mut skip_targets) = (vec![false; count + 1], Vec::new());
        let mut next_loop_ends = FxHashMap::default();
        for (index, instruction) in instructions.iter().enumerate().rev() {
            match &instruction.operation {
                Operation::Label(label) => {
                    label_indices[label.0] = Some(index);
                    is_entry[index] = program.is_external(*label);
                }
                Operation::LoopStart(start) => {
                    loop_starts.insert(start.id, index);
                    skip_targets.extend(
                        next_loop_ends.get(&start.variable).filter(|_| start.can_skip).map(|&end| (index, end)),
                    );
                }
                Operation::LoopEnd(end) => {
                    next_loop_ends.extend(end.variables.first().map(|&variable| (variable, index)))
                }
                _ => {}
            }
        }
        let (mut successors, mut callees) = (vec![Vec::new(); count + 1], vec![Vec::new(); count + 1]);
        for (index, instruction) in instructions.iter().enumerate() {
            let operation = &instruction.operation;
            successors[index].extend(operation.falls_through().then_some(index + 1));
            let targets = operation.targets().iter().filter_map(|label| label_indices[label.0]);
            if operation.is_call() { &mut callees[index] } else { &mut successors[index] }.extend(targets);
            match operation {
                Operation::LoopEnd(end) => {
                    successors[index].extend(end.repeated_loops.iter().filter_map(|id| Some(loop_starts.get(id)? + 1)))
                }
                Operation::Command(command) if command.keyword == "RUN" && command.parts.len() == 1 => {
                    successors[index].push(0)
                }
                _ => {}
            }
        }
        for &(start, end) in &skip_targets {
            successors[start].push(end + 1);
        }
        let mut predecessors = vec![Vec::new(); count + 1];
        for (index, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&target| predecessors[target].push(index));
        }
        let roots: Vec<usize> =
            [0].into_iter().chain(program.autostart.and_then(|label| label_indices[label.0])).collect();
        for &entry in callees.iter().flatten().chain(&roots) {
            is_entry[entry] = true;
        }
        let accesses = instructions.iter().map(|instruction| instruction.operation.find_accesses()).collect();
        FlowGraph { successors, predecessors, callees, is_entry, roots, skip_targets, accesses, label_indices }
    }

    /// The index of `label`, unless it names a missing line.
    pub fn find_label(&self, label: Label) -> Option<usize> {
        self.label_indices[label.0]
    }

    /// Whether control reaches the instructions after the first of `span` only from within `span`.
    pub fn has_single_entry(&self, span: Range<usize>) -> bool {
        (span.start + 1..span.end)
            .all(|index| !self.is_entry[index] && self.predecessors[index].iter().all(|source| span.contains(source)))
    }

    /// Returns the nodes that a path from `starts` reaches, including subroutines.
    pub fn compute_reachability(&self, starts: &[usize]) -> Vec<bool> {
        let (mut is_reached, mut pending) = (vec![false; self.successors.len()], starts.to_vec());
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_reached[index], true) {
                pending.extend(self.successors[index].iter().chain(&self.callees[index]));
            }
        }
        is_reached
    }

    /// For each node, the variables that a later instruction can read before one overwrites them.
    pub fn compute_live_variables(&self, program: &IrProgram) -> Vec<VariableSet> {
        let mut live = vec![VariableSet::default(); self.successors.len()];
        let (mut after_calls, mut has_changed) = (VariableSet::default(), true);
        while std::mem::take(&mut has_changed) {
            for (index, instruction) in program.instructions.iter().enumerate().rev() {
                let following = self.successors[index].iter().chain(&self.callees[index]);
                let mut after = following.fold(VariableSet::default(), |all, &next| all.union(live[next]));
                if instruction.operation.is_call() {
                    let joined = after_calls.union(live[index + 1]);
                    has_changed |= std::mem::replace(&mut after_calls, joined) != joined;
                } else if matches!(instruction.operation, Operation::Return) {
                    after = after_calls;
                }
                let before = after.subtract(self.accesses[index].overwritten).union(self.accesses[index].read);
                has_changed |= std::mem::replace(&mut live[index], before) != before;
            }
        }
        live
    }

    /// For each node, the scalars that are assigned on every path to it.
    pub fn compute_assigned_variables(&self, program: &IrProgram) -> Vec<VariableSet> {
        let mut assigned = vec![VariableSet::ALL; self.successors.len()];
        self.roots.iter().for_each(|&root| assigned[root] = VariableSet::default());
        let (mut at_returns, mut has_changed) = (VariableSet::ALL, true);
        while std::mem::take(&mut has_changed) {
            for (index, instruction) in program.instructions.iter().enumerate() {
                let mut meet = |known: &mut VariableSet, incoming: VariableSet| {
                    let met = known.intersect(incoming);
                    has_changed |= std::mem::replace(known, met) != met;
                };
                let before = assigned[index];
                let after = match &instruction.operation {
                    operation if operation.clears_variables() => VariableSet::default(),
                    // CLEAR empties the stack, so a subroutine that returns has not run it.
                    Operation::Call(_) => before.union(at_returns),
                    Operation::Return => {
                        meet(&mut at_returns, before);
                        before
                    }
                    _ => before.union(self.accesses[index].overwritten),
                };
                self.callees[index].iter().for_each(|&callee| meet(&mut assigned[callee], before));
                self.successors[index].iter().for_each(|&next| meet(&mut assigned[next], after));
            }
        }
        assigned
    }

    /// For each node, the scalars that can be read without an error.
    pub fn compute_readable_variables(&self, program: &IrProgram, builder: &super::TermBuilder) -> Vec<VariableSet> {
        match (program.permissions.restructures, builder.semantics.has_implicit_zero()) {
            (_, true) => vec![VariableSet::ALL; self.successors.len()],
            (true, false) => self.compute_assigned_variables(program),
            (false, false) => vec![VariableSet::default(); self.successors.len()],
        }
    }

    /// Whether every FOR in `span` that can skip finds its NEXT in `span`, and no other FOR does.
    pub fn has_internal_skips(&self, program: &IrProgram, span: Range<usize>) -> bool {
        let can_skip = |index: &usize| matches!(&program.instructions[*index].operation, Operation::LoopStart(start) if start.can_skip);
        self.skip_targets.iter().all(|(start, end)| span.contains(start) == span.contains(end))
            && span.filter(can_skip).all(|index| self.skip_targets.iter().any(|&(start, _)| start == index))
    }

    /// With loop frames: whether every loop that begins in `span` ends in it on every path, and none affects a loop
    /// that was open before.
    pub fn has_balanced_loops(&self, program: &IrProgram, span: Range<usize>) -> bool {
        let mut open = Vec::new();
        for index in span {
            match &program.instructions[index].operation {
                Operation::LoopStart(start) if start.can_close_other_loops => return false,
                Operation::LoopStart(start) => open.push((index, start.id)),
                Operation::LoopEnd(end) => {
                    let Some((first, id)) = open.pop() else { return false };
                    let stays_inside = |inner: usize| {
                        !matches!(program.instructions[inner].operation, Operation::Return)
                            && self.successors[inner].iter().all(|next| (first + 1..=index).contains(next))
                    };
                    if end.repeated_loops != [id]
                        || !self.has_single_entry(first..index + 1)
                        || !(first..index).all(stays_inside)
                    {
                        return false;
                    }
                }
                _ => {}
            }
        }
        open.is_empty()
    }
}
