//! Translates a listing to the intermediate representation.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{
    Branch, Command, DataItem, Instruction, IrProgram, Label, LineNumberRange, LoopEnd, LoopStart, Operation, Part,
    Permissions, Print, PrintItem, Term, TermBuilder, Transfer, Variable, VariableId,
};
use crate::basic::analysis::{
    AccessKind, ControlFlowGraph, LoopFacts, ProgramFacts, StatementFacts, ValueRange, assume_any_loop,
    find_line_operands,
};
use crate::basic::layout::LayoutConstraints;
use crate::basic::{ByteRange, Expr, ExprKind, IoItem, KeywordClass, Statement, StatementKind, VariableAccess};

/// The stack bytes by which rewrites may deepen an expression, if that many are free.
const EXPRESSION_STACK_RESERVE: usize = 80;

/// The source and what is proven about it.
pub struct SourceFacts<'a> {
    pub graph: &'a ControlFlowGraph<'a>,
    pub facts: &'a ProgramFacts<'a>,
    pub constraints: &'a LayoutConstraints,
}

pub(super) struct Lifter<'a> {
    pub source: &'a SourceFacts<'a>,
    pub graph: &'a ControlFlowGraph<'a>,
    pub builder: &'a TermBuilder,
    /// `None` if the control flow or the variables are not fully known.
    pub statement_facts: Option<StatementFacts<'a>>,
    loops: Vec<LoopFacts>,
    pub program: IrProgram,
    pub variable_ids: FxHashMap<String, VariableId>,
    /// The statement being translated.
    pub node: usize,
    /// The index in the data of the first item of each line, if DATA statements can move.
    pub data_indices: Option<Vec<usize>>,
    stack_reserve: usize,
}

/// Fails with the reason if the program has a form that the representation lacks.
pub fn lift_program(source: &SourceFacts, builder: &TermBuilder) -> Result<IrProgram, String> {
    let (graph, lines) = (source.graph, &source.graph.listing.lines);
    if let Some([_, line]) = lines.array_windows().find(|[previous, line]| previous.number >= line.number) {
        return Err(format!("line {} is out of order", line.number));
    }
    let free_stack = source.constraints.free_stack;
    let stack_reserve = free_stack.map_or(usize::MAX, |size| size.min(EXPRESSION_STACK_RESERVE).min(size / 2 + 20));
    let permissions = find_permissions(source, stack_reserve);
    let statement_facts = permissions.restructures.then(|| StatementFacts::new(graph));
    let mut lifter = Lifter {
        source,
        graph,
        builder,
        loops: statement_facts.as_ref().map_or_else(|| assume_any_loop(graph), |facts| facts.loops.clone()),
        statement_facts,
        program: IrProgram {
            instructions: Vec::new(),
            variables: vec![Variable::generate(false, ValueRange::UNKNOWN)],
            // One label for each line, one for the end, and one for a missing line.
            pinned_numbers: vec![None; lines.len() + 2],
            data: Vec::new(),
            definitions: Vec::new(),
            autostart: graph
                .listing
                .program
                .autostart
                .map(|number| Label(graph.find_target_line(number)))
                .filter(|label| label.0 > 0),
            permissions,
            unreachable_statements: Vec::new(),
            letter_counts: [0; 2],
            reserved_letter_count: 0,
        },
        variable_ids: FxHashMap::default(),
        node: 0,
        data_indices: None,
        stack_reserve,
    };
    lifter.declare_variables();
    lifter.data_indices = lifter.find_data_indices();
    for (index, line) in lines.iter().enumerate() {
        lifter.push_label(Label(index));
        if source.constraints.continue_line.is_some() {
            lifter.program.pinned_numbers[index] = Some(LineNumberRange { min: line.number, max: line.number });
        }
        for (node, statement) in (graph.first_node(index)..).zip(&line.statements) {
            lifter.node = node;
            lifter
                .lift_statement(statement)
                .ok_or_else(|| format!("line {} depends on how it is written", line.number))?;
        }
    }
    lifter.push_label(Label(lines.len()));
    Ok(lifter.program)
}

fn find_permissions(source: &SourceFacts, stack_reserve: usize) -> Permissions {
    let SourceFacts { graph, facts, constraints } = source;
    let (dialect, rewrites_expressions) = (graph.listing.dialect(), constraints.variable_read_line.is_none());
    // A saved or reloaded program starts again with the variables of this run.
    let keeps_variables = graph.nodes.iter().zip(&facts.is_reachable).any(|(node, &is_reachable)| {
        let keyword = node.statement.keyword;
        is_reachable && matches!(keyword, "LOAD" | "SAVE" | "VERIFY")
    });
    let memory_map = dialect.memory_map();
    let touches_print_state = facts.accesses.iter().any(|access| {
        let overlaps = |range: &std::ops::RangeInclusive<u16>| {
            access.addresses.overlaps((*range.start()).into(), (*range.end()).into())
        };
        access.kind == AccessKind::Call || memory_map.print_state.iter().any(overlaps)
    });
    Permissions {
        restructures: rewrites_expressions && !keeps_variables && constraints.continue_line.is_none(),
        rewrites_expressions,
        allocates_strings: constraints.heap_access_line.is_none(),
        writes_address_zero: constraints.writes_address_zero,
        tracks_print_state: !touches_print_state,
        max_added_loop_count: match constraints.free_stack.zip(memory_map.stack.as_ref()) {
            Some((size, stack)) => (size - stack_reserve) / stack.loop_frame_size,
            None => usize::MAX,
        },
    }
}

impl Lifter<'_> {
    fn create_instruction(&self, operation: Operation) -> Instruction {
        let max_stack_size = operation.estimate_stack_size().saturating_add(self.stack_reserve);
        Instruction { operation, origins: vec![self.node], frequency: 1.0, max_stack_size }
    }

    pub fn push(&mut self, operation: Operation) {
        self.program.instructions.push(self.create_instruction(operation));
    }

    fn push_label(&mut self, label: Label) {
        let instruction = Instruction { origins: Vec::new(), ..self.create_instruction(Operation::Label(label)) };
        self.program.instructions.push(instruction);
    }

    pub fn push_branch(&mut self, condition: Term, jumps_if: bool, target: Label) {
        self.push(Operation::Branch(Branch {
            condition,
            jumps_if,
            target,
            probability: 0.5,
            jump_origins: Vec::new(),
        }));
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        self.graph.nodes[node].statement.is_valid
            && self.statement_facts.as_ref().is_none_or(|facts| facts.is_reachable(node))
    }

    fn lift_statement(&mut self, statement: &Statement) -> Option<()> {
        // The ROM finds these statements by searching the text.
        let is_searched = match statement.keyword {
            "NEXT" => !self.builder.semantics.has_loop_frames,
            keyword => matches!(keyword, "DATA" | "DEF FN"),
        };
        if !is_searched && !self.is_reachable(self.node) {
            self.program.unreachable_statements.push(self.node);
            return Some(());
        }
        match &statement.kind {
            StatementKind::Empty | StatementKind::Rem => {}
            StatementKind::Let { target, value } => self
                .push(Operation::Assign { target: self.lift_expression(target), value: self.lift_expression(value) }),
            // The outcome depends on what earlier statements have left in the accumulator.
            StatementKind::If(condition) if condition.is_string() => return None,
            StatementKind::If(condition) => self.push_branch(
                self.lift_expression(condition),
                false,
                Label(self.graph.nodes[self.node].line_index + 1),
            ),
            StatementKind::For { variable, from, to, step } => self.lift_loop_start(variable, from, to, step.as_ref()),
            StatementKind::Next(variables) => self.lift_loop_end(variables),
            StatementKind::Return => self.push(Operation::Return),
            StatementKind::Print(items)
                if statement.keyword == "PRINT"
                    && !items.iter().any(|item| matches!(item, IoItem::Control("#", _))) =>
            {
                self.lift_print(items)
            }
            StatementKind::Data(items) => self.lift_data(statement, items)?,
            StatementKind::DefFn { .. } if !self.builder.semantics.executes_definitions => {
                let definition = self.create_instruction(Operation::Command(self.lift_command(statement)));
                self.program.definitions.push(definition);
            }
            _ if self.lift_jump(statement) => {}
            _ => {
                let command = self.lift_command(statement);
                self.push(Operation::Command(command));
            }
        }
        Some(())
    }

    fn lift_loop_start(&mut self, variable: &Expr, from: &Expr, to: &Expr, step: Option<&Expr>) {
        let (from, to, step) =
            (self.lift_expression(from), self.lift_expression(to), step.map(|step| self.lift_expression(step)));
        let always_runs = match step.as_ref().map_or(ValueRange::from_constant(1.0), |step| step.range.clone()) {
            _ if to.leaks_stack || step.as_ref().is_some_and(|step| step.leaks_stack) => false,
            step if step.min() >= 0.0 => from.range.max() <= to.range.min(),
            step => step.max() < 0.0 && from.range.min() >= to.range.max(),
        };
        self.push(Operation::LoopStart(LoopStart {
            id: self.node,
            variable: self.find_variable(variable),
            from,
            to,
            step,
            can_skip: !always_runs && !self.builder.semantics.has_loop_frames,
            can_close_other_loops: self.loops[self.node].can_close_other_loops,
            iteration_count: 1.0,
        }));
    }

    fn lift_loop_end(&mut self, variables: &[Expr]) {
        let facts = self.loops[self.node].clone();
        let loops: Vec<(usize, VariableId)> = (facts.repeated_loops.iter())
            .filter_map(|&node| match &self.graph.nodes[node].statement.kind {
                StatementKind::For { variable, .. } => Some((node, self.find_variable(variable))),
                _ => None,
            })
            .collect();
        for index in 0..variables.len().max(1) {
            let named = variables.get(index).map(|variable| self.find_variable(variable));
            let matching = loops.iter().filter(|(_, variable)| named.is_none_or(|named| named == *variable));
            let (repeated_loops, incremented): (Vec<usize>, Vec<VariableId>) = matching.copied().unzip();
            let is_named = named.is_some() && (facts.can_close_other_loops || !self.builder.semantics.has_loop_frames);
            let variables = named.map_or(incremented, |variable| vec![variable]);
            self.push(Operation::LoopEnd(LoopEnd { variables, is_named, repeated_loops }));
        }
    }

    fn lift_print(&mut self, items: &[IoItem]) {
        let lift_item = |item: &IoItem| match item {
            IoItem::Separator(b';') => None,
            IoItem::Separator(separator) => Some(PrintItem::Separator(*separator)),
            IoItem::Value(value) | IoItem::Target(value) => Some(PrintItem::Value(self.lift_expression(value))),
            IoItem::Control(name, arguments) => Some(PrintItem::Control(
                name,
                arguments.iter().map(|argument| self.lift_expression(argument)).collect(),
            )),
        };
        let has_newline =
            items.last().is_none_or(|last| lift_item(last).is_some_and(|item| !item.suppresses_newline()));
        self.push(Operation::Print(Print { items: items.iter().filter_map(lift_item).collect(), has_newline }));
    }

    fn lift_data(&mut self, statement: &Statement, items: &[Expr]) -> Option<()> {
        if self.data_indices.is_none() {
            self.push(Operation::Command(self.lift_command(statement)));
            return Some(());
        }
        let (bytes, is_text) = (&self.graph.listing.program.bytes, self.builder.cost_model.grammar().has_literal_data);
        for item in items {
            let term = self.lift_expression(item);
            let mut text = bytes[item.range.clone()].to_vec();
            if is_text && text.iter().filter(|&&byte| byte == b'"').count() % 2 == 1 {
                text.push(text.starts_with(b"\"").then_some(b'"')?);
            }
            let is_plain =
                !is_text || text.iter().all(|byte| byte.is_ascii_digit() || b" -".contains(byte)) || text == b".";
            let integer = term.as_number().filter(|_| is_plain && term.is_integer_within(65535.0));
            let code = if is_text { Part::Bytes(text.into()) } else { Part::Read(term) };
            self.program.data.push(DataItem { code, integer, origin: self.node });
        }
        // The parser skips text that follows a quoted item.
        let rest = &bytes[items.last()?.range.end.min(statement.range.end)..statement.range.end];
        rest.is_empty().then_some(())
    }

    /// The tokens of the current statement in `range`, without the spaces between them.
    fn copy_tokens(&self, range: ByteRange) -> Option<Part> {
        let listing = self.graph.listing;
        let tokens = &listing.lines[self.graph.nodes[self.node].line_index].tokens;
        let inside = tokens[tokens.partition_point(|token| token.range.start < range.start)..].iter();
        let bytes: Rc<[u8]> = (inside.take_while(|token| token.range.end <= range.end))
            .flat_map(|token| listing.program.bytes[token.range.clone()].iter().copied())
            .collect();
        (!bytes.is_empty()).then_some(Part::Bytes(bytes))
    }

    /// Whether `expr` is a clause of a command, such as `INK 2` or `CODE 16384,6912`, rather than a function.
    fn is_clause(&self, statement: &Statement, expr: &Expr) -> bool {
        let ExprKind::Call(name, _) = expr.kind else { return false };
        let is_function = self
            .graph
            .listing
            .dialect()
            .find_keyword(name)
            .is_some_and(|keyword| keyword.class == KeywordClass::Function);
        !is_function
            || matches!(statement.keyword, "LOAD" | "SAVE" | "VERIFY")
                && expr.range.start > statement.range.start + 2
                && expr.range.end == statement.range.end
                && matches!(name, "CODE" | "SCREEN$")
    }

    /// Translates a statement as its tokens around its operands. Line numbers are copied like other operands.
    pub fn lift_command(&self, statement: &Statement) -> Command {
        let mut operands = Vec::new();
        if let StatementKind::DefFn { parameters, .. } = &statement.kind {
            let to_expression = |name: &crate::basic::Identifier| Expr {
                range: name.range.clone(),
                kind: ExprKind::Variable(name.clone()),
            };
            operands.extend(
                parameters
                    .iter()
                    .map(|name| (name.range.clone(), Part::Read(self.lift_expression(&to_expression(name))))),
            );
        }
        let mut add_operand = |expr: &Expr, access: VariableAccess| {
            let is_line = find_line_operands(statement).0.iter().any(|target| std::ptr::eq(target, expr));
            let part = match (is_line.then(|| self.find_constant_target(expr)).flatten(), access) {
                (Some(label), _) => Part::Line(label),
                (None, VariableAccess::Read) => Part::Read(self.lift_expression(expr)),
                (None, VariableAccess::Write) => Part::Write(self.lift_expression(expr)),
            };
            operands.push((expr.range.clone(), part));
        };
        statement.visit_operands(|expr, access| match self.is_clause(statement, expr) {
            true => expr.children().for_each(|argument| add_operand(argument, access)),
            false => add_operand(expr, access),
        });
        let (mut parts, mut copied) = (Vec::new(), statement.range.start);
        for (range, part) in operands {
            parts.extend(self.copy_tokens(copied..range.start));
            parts.push(part);
            copied = range.end;
        }
        // The ROM ignores text after the last line number.
        if !matches!(parts.last(), Some(Part::Line(_))) {
            parts.extend(self.copy_tokens(copied..statement.range.end));
        }
        let is_frozen =
            matches!(statement.kind, StatementKind::Input(_) | StatementKind::DefFn { .. } | StatementKind::Data(_))
                || matches!(statement.keyword, "LOAD" | "SAVE" | "VERIFY")
                || statement.keyword == "SYS" && parts.len() > 2;
        let transfer =
            if matches!(statement.keyword, "END" | "STOP" | "NEW" | "RUN") { Transfer::Jump } else { Transfer::Next };
        Command { keyword: statement.keyword, parts, transfer, targets: Vec::new(), is_frozen }
    }
}
