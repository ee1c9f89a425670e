//! The control-flow graph of statements. It has an edge wherever a transfer cannot be excluded.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{ConstantSets, VariableOccurrence, collect_variable_uses};
use crate::basic::{Expr, ExprKind, Listing, Statement, StatementKind};

/// A bit set of data-flow facts that are propagated together.
pub type FactSet = u128;

pub struct FlowNode<'a> {
    /// An index into the listing's lines.
    pub line_index: usize,
    pub statement: &'a Statement,
    /// An IF precedes the statement in its line.
    pub is_guarded: bool,
}

/// An operand that is a line number.
pub struct LineReference<'a> {
    pub node: usize,
    pub target: &'a Expr,
    /// The possible values, or `None` if they are unbounded.
    pub line_numbers: Option<Vec<u16>>,
    /// False for RESTORE, LIST and SAVE's LINE.
    pub transfers_control: bool,
}

pub struct ControlFlowGraph<'a> {
    pub listing: &'a Listing,
    pub values: ConstantSets,
    /// Every statement, in order.
    pub nodes: Vec<FlowNode<'a>>,
    pub line_references: Vec<LineReference<'a>>,
    pub uses: Vec<VariableOccurrence<'a>>,
    /// For each node, whether it can be reached from the start.
    pub is_reachable: Vec<bool>,
    /// The first node that jumps by a POKE, whose target is unknown.
    pub poked_jump: Option<usize>,
    /// The first node of each line, and then the number of nodes.
    line_starts: Vec<usize>,
    /// The highest line number up to each line.
    max_line_numbers: Vec<u16>,
    /// The successors of each node, followed by those of the junctions, such as the one from every RETURN to every
    /// caller.
    edges: Vec<Vec<usize>>,
}

impl<'a> ControlFlowGraph<'a> {
    pub fn new(listing: &'a Listing) -> ControlFlowGraph<'a> {
        let (mut nodes, mut line_starts, mut max_line_numbers) = (Vec::new(), Vec::new(), Vec::<u16>::new());
        for (index, line) in listing.lines.iter().enumerate() {
            line_starts.push(nodes.len());
            max_line_numbers.push(line.number.max(max_line_numbers.last().copied().unwrap_or(0)));
            let mut is_guarded = false;
            for statement in &line.statements {
                nodes.push(FlowNode { line_index: index, statement, is_guarded });
                is_guarded |= statement.keyword == "IF";
            }
        }
        line_starts.push(nodes.len());
        let values = ConstantSets::new(listing);
        let mut line_references = Vec::new();
        for (node, FlowNode { statement, .. }) in nodes.iter().enumerate() {
            let (targets, transfers_control) = find_line_operands(statement);
            for target in targets {
                line_references.push(LineReference {
                    node,
                    target,
                    line_numbers: values.find_line_numbers(target),
                    transfers_control,
                });
            }
        }
        let poked_jump = listing.dialect().semantics().jump_variables.as_ref().and_then(|variables| {
            let variables = f64::from(*variables.start())..=f64::from(*variables.end());
            nodes.iter().position(|node| {
                let address = node
                    .statement
                    .match_command("POKE")
                    .and_then(|arguments| values.evaluate_constant(arguments.first()?));
                address.is_some_and(|address| variables.contains(&address))
            })
        });
        let (uses, is_reachable, edges) = (collect_variable_uses(listing), Vec::new(), Vec::new());
        let mut graph = ControlFlowGraph {
            listing,
            values,
            nodes,
            line_references,
            uses,
            is_reachable,
            poked_jump,
            line_starts,
            max_line_numbers,
            edges,
        };
        graph.edges = graph.build_edges();
        graph.is_reachable = graph.compute_reachability(|_| false);
        graph
    }

    /// Returns the index of the first line whose number is at least `number`, where the ROM's search stops.
    pub fn find_target_line(&self, number: u16) -> usize {
        self.max_line_numbers.partition_point(|&max_line_numbers| max_line_numbers < number)
    }

    pub fn has_line(&self, number: u16) -> bool {
        self.listing.lines.get(self.find_target_line(number)).is_some_and(|line| line.number == number)
    }

    /// The first node of a line, or the node count for the index after the last line.
    pub fn first_node(&self, line: usize) -> usize {
        self.line_starts[line]
    }

    pub fn line_number(&self, node: usize) -> u16 {
        self.listing.lines[self.nodes[node].line_index].number
    }

    fn build_edges(&self) -> Vec<Vec<usize>> {
        let (dialect, count) = (self.listing.dialect(), self.nodes.len());
        let [end, anywhere, returns, any_loop] = [0, 1, 2, 3].map(|junction| count + junction);
        let mut edges = vec![Vec::new(); count + 4];
        edges[anywhere] = if self.poked_jump.is_some() { (0..count).collect() } else { self.line_starts.clone() };
        let mut loops = FxHashMap::default();
        let mut junction = |variable: &Expr, edges: &mut Vec<Vec<usize>>| {
            *loops.entry(variable.to_variable_key(dialect)).or_insert_with(|| {
                edges.push(Vec::new());
                edges.len() - 1
            })
        };
        let mut loop_exits = FxHashMap::default();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let mut successors = vec![index + 1];
            match &node.statement.kind {
                _ if !node.statement.is_valid => successors.push(self.line_starts[node.line_index + 1]),
                StatementKind::If(_) => successors.push(self.line_starts[node.line_index + 1]),
                StatementKind::Goto(_) => successors.clear(),
                StatementKind::Gosub(_) | StatementKind::On { is_gosub: true, .. } => edges[returns].push(index + 1),
                StatementKind::Return => successors = vec![returns],
                StatementKind::For { variable, .. } => {
                    let junction = junction(variable, &mut edges);
                    edges[junction].push(index + 1);
                    edges[any_loop].push(index + 1);
                    if !dialect.semantics().has_loop_frames {
                        successors.extend(loop_exits.get(&variable.to_variable_key(dialect)));
                    }
                }
                StatementKind::Next(variables) => {
                    successors.extend(variables.is_empty().then_some(any_loop));
                    for variable in variables {
                        successors.push(junction(variable, &mut edges));
                        loop_exits.insert(variable.to_variable_key(dialect), index + 1);
                    }
                }
                StatementKind::Command(arguments) => match node.statement.keyword {
                    "RUN" => successors = if arguments.is_empty() { vec![0] } else { Vec::new() },
                    "STOP" | "END" | "NEW" => successors = vec![end],
                    "CONTINUE" => successors = vec![anywhere],
                    "LOAD" if dialect.semantics().load_restarts_program => successors.push(0),
                    _ => successors.extend((self.poked_jump == Some(index)).then_some(anywhere)),
                },
                _ => {}
            }
            edges[index] = successors;
        }
        for reference in self.line_references.iter().filter(|reference| reference.transfers_control) {
            match &reference.line_numbers {
                Some(numbers) => edges[reference.node]
                    .extend(numbers.iter().map(|&number| self.line_starts[self.find_target_line(number)])),
                None => edges[reference.node].push(anywhere),
            }
        }
        edges
    }

    /// For each node, whether a path from the start reaches it without leaving a node for which `is_barrier` holds.
    pub fn compute_reachability(&self, is_barrier: impl Fn(usize) -> bool) -> Vec<bool> {
        self.propagate_facts(1, |node, facts| if is_barrier(node) { 0 } else { facts })
            .into_iter()
            .map(|facts| facts != 0)
            .collect()
    }

    /// Returns the facts that can reach each node, given `entry_facts` at the start. `transfer` maps the input of a
    /// node to its output, and must be monotonic.
    pub fn propagate_facts(&self, entry_facts: FactSet, transfer: impl Fn(usize, FactSet) -> FactSet) -> Vec<FactSet> {
        let count = self.edges.len();
        let (mut inputs, mut worklist, mut is_queued) =
            (vec![0; count], VecDeque::from_iter(0..count), vec![true; count]);
        let autostart = self.listing.program.autostart.map(|number| self.line_starts[self.find_target_line(number)]);
        for node in [0].into_iter().chain(autostart) {
            inputs[node] = entry_facts;
        }
        while let Some(node) = worklist.pop_front() {
            is_queued[node] = false;
            let output = if node < self.nodes.len() { transfer(node, inputs[node]) } else { inputs[node] };
            for &next in &self.edges[node] {
                if output & !inputs[next] != 0 {
                    inputs[next] |= output;
                    if !std::mem::replace(&mut is_queued[next], true) {
                        worklist.push_back(next);
                    }
                }
            }
        }
        inputs.truncate(self.nodes.len());
        inputs
    }
}

/// Returns the line number operands of `statement`, and whether it transfers control to them.
pub fn find_line_operands(statement: &Statement) -> (&[Expr], bool) {
    match (&statement.kind, statement.keyword) {
        (StatementKind::Goto(target) | StatementKind::Gosub(target), _) => (std::slice::from_ref(target), true),
        (StatementKind::On { targets, .. }, _) | (StatementKind::Command(targets), "RUN" | "ON ERR") => (targets, true),
        (StatementKind::Command(targets), "RESTORE" | "DELETE") => (targets, false),
        (StatementKind::Command(arguments), "LIST" | "LLIST" | "SAVE") => match arguments.last().map(|last| &last.kind)
        {
            Some(ExprKind::Call("LINE", line)) => (line, false),
            Some(ExprKind::Call("#", _)) | None => (&[], false),
            Some(_) => (if statement.keyword == "SAVE" { &[] } else { &arguments[arguments.len() - 1..] }, false),
        },
        _ => (&[], false),
    }
}
