//! What is proven at each statement: the ranges of all numeric variables, and the loops that FOR and NEXT act on.

use rustc_hash::FxHashMap;

use super::range::ValueRange;
use super::state::{AbstractState, Environment};
use super::transfer::{Precision, TransferFunction};
use super::variables::VariableRanges;
use super::{ControlFlowGraph, solver};
use crate::basic::StatementKind;

/// Tried in order. All variables are tracked, so they are coarser than those for addresses.
const PRECISIONS: [Precision; 3] = [
    Precision { partitions_by_direction: false, tracks_stack: true, widening_delay: 3, widens_to_constants: true },
    Precision { partitions_by_direction: false, tracks_stack: true, widening_delay: 1, widens_to_constants: false },
    Precision { partitions_by_direction: false, tracks_stack: false, widening_delay: 0, widens_to_constants: false },
];
/// The limit on executed statements and their successors for one precision.
const MAX_STEP_COUNT: usize = 20_000;

/// The effect of a FOR or NEXT on the open loops.
#[derive(Clone, Debug, Default)]
pub struct LoopFacts {
    /// The FOR nodes whose loops a NEXT can repeat.
    pub repeated_loops: Vec<usize>,
    /// With loop frames: a FOR can close a loop of its variable, even if its subroutine were inlined; or a NEXT can name
    /// a loop other than the innermost.
    pub can_close_other_loops: bool,
}

/// The facts hold as long as no POKE or machine code writes to a variable.
pub struct StatementFacts<'a> {
    variables: VariableRanges<'a>,
    slots: FxHashMap<String, usize>,
    /// The state before each node, or `None` if the solver has not converged.
    states: Option<Vec<Option<AbstractState>>>,
    /// The join of `states`.
    global_state: Option<AbstractState>,
    /// For each node.
    pub loops: Vec<LoopFacts>,
}

impl<'a> StatementFacts<'a> {
    pub fn new(graph: &ControlFlowGraph<'a>) -> StatementFacts<'a> {
        let variables = VariableRanges::new(graph);
        let environment = Environment::with_all_variables(graph, &variables);
        let mut loops = vec![LoopFacts::default(); graph.nodes.len()];
        let mut states: Option<Vec<Option<AbstractState>>> = None;
        if let Some((precision, solution)) = solver::solve_within(graph, &environment, &PRECISIONS, MAX_STEP_COUNT) {
            let transfer = TransferFunction::new(graph, &environment, precision);
            let states = states.insert(vec![None; graph.nodes.len()]);
            for ((node, context), state) in solution {
                loops[node].can_close_other_loops |= transfer.can_close_other_loops(node, &context);
                for repeated in transfer.list_repeated_loops(node, &context, &state) {
                    if !loops[node].repeated_loops.contains(&repeated) {
                        loops[node].repeated_loops.push(repeated);
                    }
                }
                states[node].get_or_insert_with(|| state.clone()).join(&state);
            }
        } else {
            loops = assume_any_loop(graph);
        }
        let global_state = states.iter().flatten().flatten().cloned().reduce(|mut joined, state| {
            joined.join(&state);
            joined
        });
        let slots = environment.slots;
        StatementFacts { variables, slots, states, global_state, loops }
    }

    /// `false` is a proof.
    pub fn is_reachable(&self, node: usize) -> bool {
        self.states.as_ref().is_none_or(|states| states[node].is_some())
    }

    /// The range of the variable or array `key` before `node`.
    pub fn get_range(&self, node: usize, key: &str) -> ValueRange {
        self.read_state(self.states.as_ref().and_then(|states| states[node].as_ref()), key)
    }

    /// The range of the variable or array `key` before any statement.
    pub fn get_global_range(&self, key: &str) -> ValueRange {
        self.read_state(self.global_state.as_ref(), key)
    }

    fn read_state(&self, state: Option<&AbstractState>, key: &str) -> ValueRange {
        match state.zip(self.slots.get(key)) {
            Some((state, &slot)) => state.slots()[slot].clone(),
            None => self.variables.get(key),
        }
    }
}

/// The loop facts that hold without an analysis: a NEXT can repeat every FOR of its variables, unless one that
/// precedes it in its line is the only way to reach it.
pub fn assume_any_loop(graph: &ControlFlowGraph) -> Vec<LoopFacts> {
    let dialect = graph.listing.dialect();
    let loops: Vec<_> = (graph.nodes.iter().enumerate())
        .filter_map(|(index, node)| match &node.statement.kind {
            StatementKind::For { variable, .. } => Some((index, variable.variable_key(dialect))),
            _ => None,
        })
        .collect();
    let find_own_loop = |index: usize| {
        let is_transfer = |earlier: &usize| {
            matches!(
                graph.nodes[*earlier].statement.kind,
                StatementKind::For { .. } | StatementKind::Next(_) | StatementKind::Gosub(_) | StatementKind::On { .. }
            )
        };
        (graph.first_node(graph.nodes[index].line_index)..index).rfind(is_transfer)
    };
    let create_facts = |(index, node): (usize, &super::FlowNode)| {
        let mut facts = LoopFacts { repeated_loops: Vec::new(), can_close_other_loops: true };
        if let StatementKind::Next(variables) = &node.statement.kind {
            let keys: Vec<_> = variables.iter().map(|variable| variable.variable_key(dialect)).collect();
            let matching = loops.iter().filter(|(_, key)| keys.is_empty() || keys.contains(key));
            facts.repeated_loops.extend(matching.map(|(start, _)| start));
            if let Some(start) =
                find_own_loop(index).filter(|start| keys.len() < 2 && facts.repeated_loops.contains(start))
            {
                facts.repeated_loops = vec![start];
            }
        }
        facts
    };
    graph.nodes.iter().enumerate().map(create_facts).collect()
}
