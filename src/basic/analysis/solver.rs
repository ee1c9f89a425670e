//! Computes the abstract states of all statements by fixpoint iteration.
//!
//! A sweep visits the nodes in ascending order, so only the targets of backward edges store a state between sweeps.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::ControlFlowGraph;
use super::state::{AbstractState, Environment};
use super::transfer::{Precision, ProgramPoint, TransferFunction};
use super::variables::DEFAULT_THRESHOLDS;
use crate::basic::{ExprKind, StatementKind};

/// Tried in order, until one converges within the limit on steps.
const PRECISIONS: [Precision; 3] = [
    Precision { partitions_by_direction: true, tracks_stack: true, widening_delay: 48, widens_to_constants: true },
    Precision { partitions_by_direction: false, tracks_stack: true, widening_delay: 4, widens_to_constants: true },
    Precision { partitions_by_direction: false, tracks_stack: false, widening_delay: 1, widens_to_constants: true },
];
/// The limit on executed statements and their successors for one precision is the square of the statement count, within
/// these bounds.
const STEP_COUNT_BOUNDS: (usize, usize) = (40_000, 250_000);
const MAX_NARROWING_SWEEP_COUNT: usize = 4;

type States = BTreeMap<ProgramPoint, AbstractState>;

/// The state before each reachable statement in each context, or `None` if the iteration does not converge.
pub(super) fn solve(graph: &ControlFlowGraph, environment: &Environment) -> Option<Vec<(ProgramPoint, AbstractState)>> {
    let max_step_count = graph.nodes.len().pow(2).clamp(STEP_COUNT_BOUNDS.0, STEP_COUNT_BOUNDS.1);
    solve_within(graph, environment, &PRECISIONS, max_step_count).map(|(_, states)| states)
}

/// The solution for the first of `precisions` that converges within `max_step_count`.
pub(super) fn solve_within(
    graph: &ControlFlowGraph,
    environment: &Environment,
    precisions: &[Precision],
    max_step_count: usize,
) -> Option<(Precision, Vec<(ProgramPoint, AbstractState)>)> {
    let thresholds = collect_thresholds(graph, environment);
    precisions.iter().find_map(|&precision| {
        let transfer = TransferFunction::new(graph, environment, precision);
        let solver =
            Solver { transfer, node_count: graph.nodes.len(), step_count: 0, max_step_count, is_aborted: false };
        Some((
            precision,
            solver.run(precision, if precision.widens_to_constants { &thresholds } else { &DEFAULT_THRESHOLDS })?,
        ))
    })
}

/// The constants in comparisons and loop limits, and their neighbours.
fn collect_thresholds(graph: &ControlFlowGraph, environment: &Environment) -> Vec<f64> {
    let mut thresholds = DEFAULT_THRESHOLDS.to_vec();
    for node in &graph.nodes {
        let mut bounds = Vec::new();
        if let StatementKind::For { variable, to, .. } = &node.statement.kind
            && environment.find_slot(variable).is_some()
        {
            bounds.push(to);
        }
        node.statement.walk(&mut |expr| {
            if let ExprKind::Binary(operator, ..) = expr.kind
                && operator.is_comparison()
                && expr.any(&|part| environment.find_slot(part).is_some())
            {
                bounds.extend(expr.children());
            }
        });
        for value in bounds.into_iter().filter_map(|bound| graph.values.evaluate_constant(bound)) {
            thresholds.extend([value - 1.0, value, value + 1.0]);
        }
    }
    thresholds.sort_by(f64::total_cmp);
    thresholds.dedup();
    thresholds
}

fn join_into(states: &mut States, point: ProgramPoint, state: AbstractState) {
    match states.entry(point) {
        Entry::Occupied(mut entry) => entry.get_mut().join(&state),
        Entry::Vacant(entry) => _ = entry.insert(state),
    }
}

struct Solver<'a> {
    transfer: TransferFunction<'a>,
    node_count: usize,
    step_count: usize,
    max_step_count: usize,
    is_aborted: bool,
}

impl Solver<'_> {
    fn run(mut self, precision: Precision, thresholds: &[f64]) -> Option<Vec<(ProgramPoint, AbstractState)>> {
        let entry_states: States = self.transfer.create_entry_states().into_iter().collect();
        let (mut heads, mut changed) = (entry_states.clone(), entry_states.clone());
        let mut change_counts: BTreeMap<ProgramPoint, Vec<usize>> = BTreeMap::new();
        while !changed.is_empty() {
            for (point, state) in self.sweep(std::mem::take(&mut changed), |_, _| {}) {
                let Some(head) = heads.get_mut(&point) else {
                    heads.insert(point.clone(), state.clone());
                    changed.insert(point, state);
                    continue;
                };
                let previous = head.clone();
                head.join(&state);
                if *head == previous {
                    continue;
                }
                let counts = change_counts.entry(point.clone()).or_insert_with(|| vec![0; state.slots().len()]);
                for (slot, previous) in previous.slots().iter().enumerate() {
                    if head.slots()[slot] != *previous {
                        counts[slot] += 1;
                        if counts[slot] > precision.widening_delay && !self.transfer.is_loop_slot(slot) {
                            head.set(slot, head.slots()[slot].widen(previous, thresholds));
                        }
                    }
                }
                changed.insert(point, head.clone());
            }
            if self.step_count > self.max_step_count {
                return None;
            }
        }
        // Each further sweep of a sound solution is sound, and removes some of what widening added.
        let mut visited = Vec::new();
        for _ in 0..MAX_NARROWING_SWEEP_COUNT {
            visited.clear();
            let mut narrowed = self.sweep(heads.clone(), |point, state| visited.push((point.clone(), state.clone())));
            for (point, state) in entry_states.clone() {
                join_into(&mut narrowed, point, state);
            }
            if narrowed == heads {
                break;
            }
            heads = narrowed;
        }
        (!self.is_aborted).then_some(visited)
    }

    /// Propagates `pending` along forward edges, and returns the states that backward edges carry.
    fn sweep(&mut self, mut pending: States, mut visit: impl FnMut(&ProgramPoint, &AbstractState)) -> States {
        let mut backward = States::new();
        while let Some((point, state)) = pending.pop_first() {
            let (node, context) = &point;
            if *node >= self.node_count {
                break;
            }
            visit(&point, &state);
            for (next, state) in self.transfer.execute(*node, context, &state) {
                self.step_count += 1;
                join_into(if next.0 > *node { &mut pending } else { &mut backward }, next, state);
            }
            // The number of contexts can grow exponentially within one sweep.
            if self.step_count > self.max_step_count * (2 + MAX_NARROWING_SWEEP_COUNT) {
                self.is_aborted = true;
                break;
            }
        }
        backward
    }
}
