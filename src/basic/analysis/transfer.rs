//! The effect of one statement on the abstract state, and the statements that can follow it.

use rustc_hash::FxHashMap;

use super::ControlFlowGraph;
use super::arithmetic::restrict;
use super::range::{MAX_MEMBER_COUNT, ValueRange};
use super::state::{AbstractState, Environment};
use super::variables::{convert_for_variable, find_assigned_variables};
use crate::basic::{Expr, ExprKind, IoItem, Operator, StatementKind};

/// The maximum number of variables by whose signs states are partitioned.
const MAX_DIRECTION_COUNT: usize = 4;
/// The maximum number of frames in a context.
const MAX_FRAME_COUNT: usize = 12;

/// An entry of the interpreter's stack, with the node that pushed it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AbstractFrame {
    Call(usize),
    Loop(usize),
}

/// States are joined only if their contexts are equal.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CallContext {
    pub frames: Vec<AbstractFrame>,
    /// Unknown frames may lie below `frames`.
    pub is_truncated: bool,
    /// The sign of each direction variable, which separates the two cases of `x=x+d: IF x=39 THEN d=-d`.
    signs: [i8; MAX_DIRECTION_COUNT],
}

/// A node, or the node count for the end of the program, in a context.
pub(super) type ProgramPoint = (usize, CallContext);

#[derive(Clone, Copy)]
pub(super) struct Precision {
    pub partitions_by_direction: bool,
    pub tracks_stack: bool,
    /// The number of changes after which the range of a slot is widened.
    pub widening_delay: usize,
    /// Widening stops at each constant that the program compares with, which takes a sweep each time.
    pub widens_to_constants: bool,
}

pub(super) struct TransferFunction<'a> {
    graph: &'a ControlFlowGraph<'a>,
    environment: &'a Environment<'a>,
    max_frame_count: usize,
    direction_slots: Vec<usize>,
    /// For each FOR of a tracked variable, the slot of its limit. The next slot holds its step.
    limit_slots: FxHashMap<usize, usize>,
    /// Where loops are stored in variables: for each loop variable, the slot that holds the node of its FOR.
    loop_slots: FxHashMap<String, usize>,
    for_nodes: Vec<usize>,
    call_nodes: Vec<usize>,
    slot_count: usize,
}

type Successors = Vec<(ProgramPoint, AbstractState)>;

impl<'a> TransferFunction<'a> {
    pub fn new(
        graph: &'a ControlFlowGraph<'a>,
        environment: &'a Environment<'a>,
        precision: Precision,
    ) -> TransferFunction<'a> {
        let mut transfer = TransferFunction {
            graph,
            environment,
            max_frame_count: if precision.tracks_stack { MAX_FRAME_COUNT } else { 1 },
            direction_slots: Vec::new(),
            limit_slots: FxHashMap::default(),
            loop_slots: FxHashMap::default(),
            for_nodes: Vec::new(),
            call_nodes: Vec::new(),
            slot_count: environment.slots.len(),
        };
        for (index, node) in graph.nodes.iter().enumerate() {
            match &node.statement.kind {
                StatementKind::For { variable, .. } => transfer.add_loop(index, variable),
                StatementKind::Gosub(_) | StatementKind::On { is_gosub: true, .. } => transfer.call_nodes.push(index),
                StatementKind::Let { target, value } if precision.partitions_by_direction => {
                    transfer.add_direction(target, value)
                }
                _ => {}
            }
        }
        transfer
    }

    fn add_loop(&mut self, node: usize, variable: &Expr) {
        self.for_nodes.push(node);
        if self.environment.find_slot(variable).is_some() {
            self.limit_slots.insert(node, self.slot_count);
            self.slot_count += 2;
        }
        if !self.environment.semantics.has_loop_frames {
            let key = variable.to_variable_key(self.environment.dialect).unwrap_or_default();
            if *self.loop_slots.entry(key).or_insert(self.slot_count) == self.slot_count {
                self.slot_count += 1;
            }
        }
    }

    /// Adds the `d` of `x=x+d` if it can have either sign.
    fn add_direction(&mut self, target: &Expr, value: &Expr) {
        let environment = self.environment;
        let Some(target_slot) = environment.find_slot(target) else { return };
        if !value.any(&|part| environment.find_slot(part) == Some(target_slot)) {
            return;
        }
        value.walk(&mut |part| {
            if let (ExprKind::Variable(_), Some(slot)) = (&part.kind, environment.find_slot(part))
                && slot != target_slot
                && environment.variables.evaluate(part).min() < 0.0
                && self.direction_slots.len() < MAX_DIRECTION_COUNT
                && !self.direction_slots.contains(&slot)
            {
                self.direction_slots.push(slot);
            }
        });
    }

    /// Whether `slot` holds FOR nodes, of which there are too few to need widening.
    pub fn is_loop_slot(&self, slot: usize) -> bool {
        slot >= self.environment.slots.len() && self.loop_slots.values().any(|&loop_slot| loop_slot == slot)
    }

    fn create_cleared_state(&self) -> AbstractState {
        let mut slots = vec![self.environment.variables.get_initial_value(); self.environment.slots.len()];
        slots.resize(self.slot_count, ValueRange::EMPTY);
        AbstractState::new(slots)
    }

    /// The states in which the program can start.
    pub fn create_entry_states(&self) -> Successors {
        let mut state = self.create_cleared_state();
        for key in self.graph.listing.list_saved_variables() {
            for &slot in [self.environment.slots.get(&key), self.loop_slots.get(&key)].into_iter().flatten() {
                state.set(slot, ValueRange::UNKNOWN);
            }
        }
        let autostart = self
            .graph
            .listing
            .program
            .autostart
            .map(|number| self.graph.first_node(self.graph.find_target_line(number)));
        [0].into_iter().chain(autostart).map(|node| ((node, CallContext::default()), state.clone())).collect()
    }

    /// Executes the statement at `node`.
    pub fn execute(&self, node: usize, context: &CallContext, state: &AbstractState) -> Successors {
        let (graph, environment) = (self.graph, self.environment);
        let statement = graph.nodes[node].statement;
        let mut successors = Vec::new();
        let mut add = |next: usize, context: &CallContext, state: &AbstractState| {
            successors.push(((next, context.clone()), state.clone()));
        };
        match &statement.kind {
            StatementKind::If(condition) => {
                for (is_true, next) in [(true, node + 1), (false, graph.first_node(graph.nodes[node].line_index + 1))] {
                    if let Some(state) = environment.assume(state, condition, is_true) {
                        add(next, context, &state);
                    }
                }
            }
            StatementKind::Goto(target) => {
                for next in self.find_targets(state, target) {
                    add(next, context, state);
                }
            }
            StatementKind::Gosub(target) => {
                for next in self.find_targets(state, target) {
                    add(next, &self.push_frame(context, AbstractFrame::Call(node)), state);
                }
            }
            StatementKind::On { selector, is_gosub, targets } => {
                let inner =
                    if *is_gosub { self.push_frame(context, AbstractFrame::Call(node)) } else { context.clone() };
                // `ON -(c) GOTO n` is a conditional jump.
                let select = |is_taken: bool| match &selector.kind {
                    ExprKind::Unary(Operator::Negate, condition)
                        if targets.len() == 1 && super::is_boolean(condition, environment.dialect) =>
                    {
                        environment.assume(state, condition, is_taken)
                    }
                    _ => Some(state.clone()),
                };
                if let Some(state) = select(true) {
                    for next in targets.iter().flat_map(|target| self.find_targets(&state, target)) {
                        add(next, &inner, &state);
                    }
                }
                if let Some(state) = select(false) {
                    add(node + 1, context, &state);
                }
            }
            StatementKind::Return => {
                let mut outer = context.clone();
                match std::iter::from_fn(|| outer.frames.pop()).find(|frame| matches!(frame, AbstractFrame::Call(_))) {
                    Some(AbstractFrame::Call(caller)) => add(caller + 1, &outer, state),
                    _ if context.is_truncated => {
                        for caller in &self.call_nodes {
                            add(caller + 1, &outer, state);
                        }
                    }
                    _ => {}
                }
            }
            StatementKind::For { .. } => self.enter_loop(node, context, state, &mut successors),
            StatementKind::Next(variables) => {
                let mut exits = vec![(context.clone(), state.clone())];
                for index in 0..variables.len().max(1) {
                    for (context, state) in std::mem::take(&mut exits) {
                        self.repeat_loop(variables.get(index), &context, &state, &mut successors, &mut exits);
                    }
                }
                successors.extend(exits.into_iter().map(|(context, state)| ((node + 1, context), state)));
            }
            StatementKind::Command(arguments) if matches!(statement.keyword, "RUN" | "CLR" | "CLEAR") => {
                let next_nodes = match (statement.keyword, arguments.first()) {
                    ("RUN", Some(target)) => self.find_targets(state, target),
                    ("RUN", None) => vec![0],
                    _ => vec![node + 1],
                };
                for next in next_nodes {
                    add(next, &CallContext::default(), &self.create_cleared_state());
                }
            }
            _ if matches!(statement.keyword, "END" | "NEW" | "STOP") => {}
            _ if statement.keyword == "CONTINUE" => {
                for next in 0..graph.nodes.len() {
                    add(next, context, state);
                }
            }
            _ => {
                if let Some(state) = self.apply_argument_limits(node, state) {
                    self.assign(node, context, state, &mut successors);
                }
                // The C64 restarts after LOAD, and keeps its variables.
                if statement.keyword == "LOAD" && environment.semantics.load_restarts_program {
                    successors.push(((0, CallContext::default()), state.clone()));
                }
            }
        }
        successors
    }

    /// The nodes at which a jump to `target` can continue.
    fn find_targets(&self, state: &AbstractState, target: &Expr) -> Vec<usize> {
        let graph = self.graph;
        let range = self.environment.evaluate(state, target);
        let numbers = self.environment.semantics.convert_to_integer(&range).clamp(0.0, 65535.0);
        let lines: Vec<usize> = match numbers.list_members(MAX_MEMBER_COUNT) {
            Some(numbers) => numbers.into_iter().map(|number| graph.find_target_line(number as u16)).collect(),
            None => {
                (graph.find_target_line(numbers.min() as u16)..=graph.find_target_line(numbers.max() as u16)).collect()
            }
        };
        lines.into_iter().map(|line| graph.first_node(line)).collect()
    }

    fn push_frame(&self, context: &CallContext, frame: AbstractFrame) -> CallContext {
        let mut inner = context.clone();
        if inner.frames.contains(&frame) || inner.frames.len() == self.max_frame_count {
            inner.frames.clear();
            inner.is_truncated = true;
        }
        inner.frames.push(frame);
        inner
    }

    /// Execution continues only if the arguments of AT and the value of POKE were accepted.
    fn apply_argument_limits(&self, node: usize, state: &AbstractState) -> Option<AbstractState> {
        let statement = self.graph.nodes[node].statement;
        let mut limits = Vec::new();
        if let Some([_, value]) = statement.match_command("POKE") {
            limits.push((value, 256.0));
        }
        if let StatementKind::Print(items) = &statement.kind {
            for item in items {
                if let IoItem::Control("AT", arguments) = item {
                    limits.extend(arguments.iter().zip([23.0, 32.0]));
                }
            }
        }
        let mut state = state.clone();
        for (argument, limit) in limits {
            if matches!(argument.kind, ExprKind::Variable(_)) {
                let allowed = self.environment.evaluate(&state, argument).clamp(-limit, limit);
                state = self.environment.constrain(state, argument, &allowed)?;
            }
        }
        Some(state)
    }

    fn assign(&self, node: usize, context: &CallContext, mut state: AbstractState, successors: &mut Successors) {
        let (environment, statement) = (self.environment, self.graph.nodes[node].statement);
        let mut assigned_slot = None;
        for target in find_assigned_variables(statement) {
            let Some(slot) = environment.find_slot(target) else { continue };
            let value = match &statement.kind {
                StatementKind::Let { value, .. } => environment.evaluate_by_cases(&state, value),
                StatementKind::Read(_) => environment.variables.data_range.clone(),
                StatementKind::Dim(_) => state.slots()[slot].join(&ValueRange::from_constant(0.0)),
                _ => ValueRange::UNKNOWN,
            };
            let value = convert_for_variable(&target.variable_key(environment.dialect).unwrap_or_default(), value);
            let is_array = matches!(target.kind, ExprKind::Element(..));
            state.set(slot, if is_array { state.slots()[slot].join(&value) } else { value });
            assigned_slot = Some(slot);
        }
        let Some(index) = self.direction_slots.iter().position(|&slot| Some(slot) == assigned_slot) else {
            return successors.push(((node + 1, context.clone()), state));
        };
        let slot = self.direction_slots[index];
        let below_zero = 0f64.next_down();
        for (sign, min, max) in [(-1, f64::MIN, below_zero), (0, 0.0, 0.0), (1, -below_zero, f64::MAX)] {
            let part = state.slots()[slot].clamp(min, max);
            if !part.is_empty() {
                let (mut context, mut state) = (context.clone(), state.clone());
                context.signs[index] = sign;
                state.set(slot, part);
                successors.push(((node + 1, context), state));
            }
        }
    }

    fn get_loop_variable(&self, node: usize) -> Option<&'a Expr> {
        match &self.graph.nodes[node].statement.kind {
            StatementKind::For { variable, .. } => Some(variable),
            _ => None,
        }
    }

    /// Whether `node` is a FOR that `NEXT variable` matches.
    fn matches_loop(&self, node: usize, variable: Option<&Expr>) -> bool {
        let dialect = self.environment.dialect;
        self.get_loop_variable(node).is_some_and(|own| {
            variable.is_none_or(|variable| variable.variable_key(dialect) == own.variable_key(dialect))
        })
    }

    /// The index of the innermost frame that is a call or the loop of `variable`. The ROM's search stops there.
    fn search_frames(&self, context: &CallContext, variable: Option<&Expr>) -> Option<usize> {
        context.frames.iter().rposition(|frame| match *frame {
            AbstractFrame::Call(_) => true,
            AbstractFrame::Loop(node) => self.matches_loop(node, variable),
        })
    }

    /// See [`super::LoopFacts::can_close_other_loops`].
    pub fn can_close_other_loops(&self, node: usize, context: &CallContext) -> bool {
        let is_loop_of = |frame: &AbstractFrame, variable: &Expr| matches!(*frame, AbstractFrame::Loop(start) if self.matches_loop(start, Some(variable)));
        match &self.graph.nodes[node].statement.kind {
            StatementKind::For { variable, .. } => {
                context.is_truncated || context.frames.iter().any(|frame| is_loop_of(frame, variable))
            }
            StatementKind::Next(variables) => {
                variables.len() > context.frames.len()
                    || !context.frames.iter().rev().zip(variables).all(|(frame, variable)| is_loop_of(frame, variable))
            }
            _ => false,
        }
    }

    /// The FOR nodes after which a NEXT at `node` can continue. With loop frames, those that it can close are included.
    pub fn list_repeated_loops(&self, node: usize, context: &CallContext, state: &AbstractState) -> Vec<usize> {
        let StatementKind::Next(variables) = &self.graph.nodes[node].statement.kind else { return Vec::new() };
        let previous_nodes = self.execute(node, context, state).into_iter().map(|((next, _), _)| next - 1);
        let mut loops: Vec<usize> = previous_nodes.filter(|&start| self.get_loop_variable(start).is_some()).collect();
        if self.environment.semantics.has_loop_frames {
            for index in 0..variables.len().max(1) {
                let variable = variables.get(index);
                match self.search_frames(context, variable).map(|depth| context.frames[depth]) {
                    Some(AbstractFrame::Loop(start)) => loops.push(start),
                    None if context.is_truncated => {
                        loops.extend(self.for_nodes.iter().filter(|&&start| self.matches_loop(start, variable)))
                    }
                    _ => {}
                }
            }
        }
        loops
    }

    fn enter_loop(&self, node: usize, context: &CallContext, state: &AbstractState, successors: &mut Successors) {
        let environment = self.environment;
        let StatementKind::For { variable, from, to, step } = &self.graph.nodes[node].statement.kind else { return };
        let (mut context, mut state) = (context.clone(), state.clone());
        let (start, slot) = (environment.evaluate(&state, from), environment.find_slot(variable));
        // The C64 assigns the variable before it evaluates the limit.
        if let Some(slot) = slot
            && environment.semantics.has_loop_frames
        {
            state.set(slot, start.clone());
        }
        let limit = environment.evaluate(&state, to);
        let step = step.as_ref().map_or(ValueRange::from_constant(1.0), |step| environment.evaluate(&state, step));
        if environment.semantics.has_loop_frames {
            match self.search_frames(&context, Some(variable)) {
                Some(index) if matches!(context.frames[index], AbstractFrame::Loop(_)) => {
                    context.frames.truncate(index)
                }
                // This FOR may close a loop among the unknown frames, and with it all known frames.
                None if context.is_truncated => context.frames.clear(),
                _ => {}
            }
            context = self.push_frame(&context, AbstractFrame::Loop(node));
        } else if let Some(&loop_slot) =
            variable.to_variable_key(environment.dialect).and_then(|key| self.loop_slots.get(&key))
        {
            state.set(loop_slot, ValueRange::from_constant(node as f64));
        }
        if let (Some(slot), Some(&limit_slot)) = (slot, self.limit_slots.get(&node)) {
            state.set(slot, start.clone());
            for (slot, value) in [(limit_slot, &limit), (limit_slot + 1, &step)] {
                // An unknown frame may belong to the same FOR.
                state.set(slot, if context.is_truncated { state.slots()[slot].join(value) } else { value.clone() });
            }
        }
        let (mut continuing, finished) = split_counter(&start, &limit, &step);
        if environment.semantics.has_loop_frames {
            continuing = start;
        } else if !finished.is_empty() {
            let is_matching_next = |index: &usize| matches!(&self.graph.nodes[*index].statement.kind, StatementKind::Next(variables) if self.matches_loop(node, variables.first()));
            if let Some(next) = (node..self.graph.nodes.len()).find(is_matching_next) {
                successors.push(((next + 1, context.clone()), state.clone()));
            }
        }
        if continuing.is_empty() {
            return;
        }
        if let Some(slot) = slot {
            // Starting with all values of a long loop saves the iterations that would find them.
            let is_integer = continuing.is_integer() && step.is_integer();
            let all_values = match step.as_constant() {
                Some(1.0) => ValueRange::new(continuing.min(), limit.max(), is_integer),
                Some(-1.0) => ValueRange::new(limit.min(), continuing.max(), is_integer),
                _ => ValueRange::EMPTY,
            };
            state.set(slot, continuing.join(&all_values));
        }
        successors.push(((node + 1, context), state));
    }

    /// Adds the states that repeat the loop of `variable` to `successors`, and those that leave it to `exits`.
    fn repeat_loop(
        &self,
        variable: Option<&Expr>,
        context: &CallContext,
        state: &AbstractState,
        successors: &mut Successors,
        exits: &mut Vec<(CallContext, AbstractState)>,
    ) {
        let environment = self.environment;
        let mut outer = context.clone();
        let mut loops =
            self.for_nodes.iter().copied().filter(|&node| self.matches_loop(node, variable)).collect::<Vec<_>>();
        if environment.semantics.has_loop_frames {
            let index = self.search_frames(context, variable);
            match index.map(|index| context.frames[index]) {
                Some(AbstractFrame::Loop(node)) => loops = vec![node],
                None if context.is_truncated => {}
                _ => return,
            }
            outer.frames.truncate(index.unwrap_or(0));
        } else if let Some(&slot) =
            variable.and_then(|variable| self.loop_slots.get(&variable.to_variable_key(environment.dialect)?))
        {
            loops.retain(|&node| state.slots()[slot].contains(node as f64));
        }
        for node in loops {
            let mut inner = outer.clone();
            if environment.semantics.has_loop_frames {
                inner.frames.push(AbstractFrame::Loop(node));
            }
            let slot = self.get_loop_variable(node).and_then(|variable| environment.find_slot(variable));
            let (Some(slot), Some(&limit_slot)) = (slot, self.limit_slots.get(&node)) else {
                successors.push(((node + 1, inner), state.clone()));
                exits.push((outer.clone(), state.clone()));
                continue;
            };
            let (limit, step) = (&state.slots()[limit_slot], &state.slots()[limit_slot + 1]);
            let counter = environment.semantics.apply(Operator::Add, &state.slots()[slot], step);
            let (continuing, finished) = split_counter(&counter, limit, step);
            let with_counter = |counter: ValueRange| {
                let mut state = state.clone();
                state.set(slot, counter);
                state
            };
            if !continuing.is_empty() {
                successors.push(((node + 1, inner), with_counter(continuing)));
            }
            if !finished.is_empty() {
                exits.push((outer.clone(), with_counter(finished)));
            }
        }
    }
}

/// The values of `counter` for which a loop continues, and those for which it ends.
fn split_counter(counter: &ValueRange, limit: &ValueRange, step: &ValueRange) -> (ValueRange, ValueRange) {
    if step.min() > 0.0 {
        (restrict(counter, Operator::LessOrEqual, limit), restrict(counter, Operator::Greater, limit))
    } else if step.max() < 0.0 {
        (restrict(counter, Operator::GreaterOrEqual, limit), restrict(counter, Operator::Less, limit))
    } else {
        (counter.clone(), counter.clone())
    }
}
