//! The instructions of the intermediate representation.

use std::rc::Rc;

use super::{Term, TermKind, VariableId, VariableSet};

/// An interpreter with a small stack holds this many unnamed strings at once.
const MAX_TEMPORARY_STRING_COUNT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub usize);

#[derive(Clone)]
pub struct Instruction {
    pub operation: Operation,
    /// The source statements that the instruction implements, the principal one first.
    pub origins: Vec<usize>,
    /// The estimated number of executions.
    pub frequency: f64,
    /// The stack bytes that a rewritten expression of the instruction may take.
    pub max_stack_size: usize,
}

#[derive(Clone)]
pub enum Operation {
    Label(Label),
    Assign {
        target: Term,
        value: Term,
    },
    Branch(Branch),
    Jump(Label),
    /// Jumps to the second of `targets` if `condition` is true, and otherwise to the first.
    Select {
        condition: Term,
        targets: [Label; 2],
    },
    Call(Label),
    Return,
    LoopStart(LoopStart),
    LoopEnd(LoopEnd),
    Print(Print),
    /// Makes the item of [`super::IrProgram::data`] at this index the next to be read.
    Restore(usize),
    Command(Command),
}

/// A conditional jump. An IF is one that jumps to the next line if its condition is false.
#[derive(Clone)]
pub struct Branch {
    pub condition: Term,
    pub jumps_if: bool,
    pub target: Label,
    /// The estimated probability of the jump.
    pub probability: f64,
    /// The source's GOTO, if the branch implements one.
    pub jump_origins: Vec<usize>,
}

#[derive(Clone)]
pub struct LoopStart {
    /// The index of the FOR in the source.
    pub id: usize,
    pub variable: VariableId,
    pub from: Term,
    pub to: Term,
    pub step: Option<Term>,
    /// The loop can run zero times, and then continues after the first NEXT of its variable that follows in the text.
    pub can_skip: bool,
    pub can_close_other_loops: bool,
    /// The estimated number of iterations.
    pub iteration_count: f64,
}

#[derive(Clone)]
pub struct LoopEnd {
    /// The variables that NEXT can increment.
    pub variables: Vec<VariableId>,
    pub is_named: bool,
    /// The ids of the loops that it can repeat.
    pub repeated_loops: Vec<usize>,
}

#[derive(Clone)]
pub struct Print {
    /// The semicolons between them are implicit.
    pub items: Vec<PrintItem>,
    pub has_newline: bool,
}

#[derive(Clone)]
pub enum PrintItem {
    Value(Term),
    Control(&'static str, Vec<Term>),
    /// A comma or an apostrophe.
    Separator(u8),
}

/// Any other statement, as its stored bytes around its operands.
#[derive(Clone)]
pub struct Command {
    pub keyword: &'static str,
    pub parts: Vec<Part>,
    pub transfer: Transfer,
    /// The lines to which `transfer` can lead.
    pub targets: Vec<Label>,
    /// The operands must keep their form.
    pub is_frozen: bool,
}

#[derive(Clone)]
pub enum Part {
    Bytes(Rc<[u8]>),
    Read(Term),
    Write(Term),
    Line(Label),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    /// Continues with the next instruction, or at a target.
    Next,
    /// Continues only at a target.
    Jump,
    /// Can call a target, and then continues with the next instruction.
    Call,
}

impl Command {
    pub fn list_operands(&self) -> Vec<&Term> {
        self.parts.iter().filter_map(Part::as_term).collect()
    }

    pub fn clears_variables(&self) -> bool {
        matches!(self.keyword, "CLEAR" | "CLR" | "RUN")
    }
}

impl Part {
    pub fn as_term(&self) -> Option<&Term> {
        if let Part::Read(term) | Part::Write(term) = self { Some(term) } else { None }
    }
}

impl Instruction {
    /// Creates an instruction that runs where this one does, and has its origins.
    pub fn derive(&self, operation: Operation) -> Instruction {
        Instruction {
            operation,
            origins: self.origins.clone(),
            frequency: self.frequency,
            max_stack_size: self.max_stack_size,
        }
    }

    pub fn add_origins(&mut self, origins: &[usize]) {
        for origin in origins {
            if !self.origins.contains(origin) {
                self.origins.push(*origin);
            }
        }
    }

    /// Whether no expression needs more than `max_stack_size`, or more temporary strings than the interpreter has.
    pub fn fits_stack(&self) -> bool {
        self.max_stack_size == usize::MAX
            || self.operation.estimate_stack_size() <= self.max_stack_size
                && !self.operation.any_term(|term| term.count_temporary_strings() > MAX_TEMPORARY_STRING_COUNT)
    }
}

impl Operation {
    pub fn as_label(&self) -> Option<Label> {
        if let Operation::Label(label) = self { Some(*label) } else { None }
    }

    pub fn match_command(&self, keyword: &str) -> Option<&Command> {
        match self {
            Operation::Command(command) if command.keyword == keyword => Some(command),
            _ => None,
        }
    }

    pub fn falls_through(&self) -> bool {
        match self {
            Operation::Jump(_) | Operation::Select { .. } | Operation::Return => false,
            Operation::Command(command) => command.transfer != Transfer::Jump,
            _ => true,
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self, Operation::Call(_) | Operation::Command(Command { transfer: Transfer::Call, .. }))
    }

    pub fn clears_variables(&self) -> bool {
        matches!(self, Operation::Command(command) if command.clears_variables())
    }

    /// Whether control enters only from the previous instruction and leaves only to the next.
    pub fn is_sequential(&self) -> bool {
        match self {
            Operation::Assign { .. } | Operation::Print(_) | Operation::Restore(_) => true,
            Operation::Command(command) => {
                command.transfer == Transfer::Next && command.targets.is_empty() && !command.clears_variables()
            }
            _ => false,
        }
    }

    /// The labels to which the operation can jump or call.
    pub fn targets(&self) -> &[Label] {
        match self {
            Operation::Branch(Branch { target, .. }) | Operation::Jump(target) | Operation::Call(target) => {
                std::slice::from_ref(target)
            }
            Operation::Select { targets, .. } => targets,
            Operation::Command(command) => &command.targets,
            _ => &[],
        }
    }

    /// Visits the labels whose line numbers the operation names.
    pub fn visit_labels(&self, mut visit: impl FnMut(Label)) {
        match self {
            Operation::Command(command) => {
                for part in &command.parts {
                    if let Part::Line(label) = part {
                        visit(*label);
                    }
                }
            }
            _ => self.targets().iter().copied().for_each(visit),
        }
    }

    pub fn replace_labels(&mut self, replace: impl Fn(Label) -> Label) {
        let replace_in = |label: &mut Label| *label = replace(*label);
        match self {
            Operation::Branch(Branch { target, .. }) | Operation::Jump(target) | Operation::Call(target) => {
                replace_in(target)
            }
            Operation::Select { targets, .. } => targets.iter_mut().for_each(replace_in),
            Operation::Command(command) => {
                command.targets.iter_mut().for_each(replace_in);
                for part in &mut command.parts {
                    if let Part::Line(label) = part {
                        replace_in(label);
                    }
                }
            }
            _ => {}
        }
    }

    /// Visits the top-level terms. The flag is set for one that is assigned.
    pub fn visit_terms<'a>(&'a self, mut visit: impl FnMut(&'a Term, bool)) {
        match self {
            Operation::Assign { target, value } => {
                visit(target, true);
                visit(value, false);
            }
            Operation::Branch(Branch { condition, .. }) | Operation::Select { condition, .. } => {
                visit(condition, false)
            }
            Operation::LoopStart(start) => {
                [&start.from, &start.to].into_iter().chain(&start.step).for_each(|term| visit(term, false))
            }
            Operation::Print(print) => {
                for item in &print.items {
                    match item {
                        PrintItem::Value(term) => visit(term, false),
                        PrintItem::Control(_, terms) => terms.iter().for_each(|term| visit(term, false)),
                        PrintItem::Separator(_) => {}
                    }
                }
            }
            Operation::Command(command) => {
                for part in &command.parts {
                    if let Some(term) = part.as_term() {
                        visit(term, matches!(part, Part::Write(_)));
                    }
                }
            }
            _ => {}
        }
    }

    /// Visits the evaluated terms that may be rewritten: those that are read, and the subscripts of assigned ones.
    pub fn visit_values<'a>(&'a self, mut visit: impl FnMut(&'a Term)) {
        if !matches!(self, Operation::Command(Command { is_frozen: true, .. })) {
            self.visit_terms(|term, is_written| match is_written {
                true => term.operands.iter().filter(|_| term.kind != TermKind::Slice).for_each(&mut visit),
                false => visit(term),
            });
        }
    }

    /// Replaces each term that [`Operation::visit_values`] visits with an equivalent.
    pub fn rewrite_values(&mut self, builder: &super::TermBuilder, mut rewrite: impl FnMut(&Term) -> Term) {
        let mut rewrite_in = |term: &mut Term, is_written: bool| match is_written {
            true if term.kind == TermKind::Slice => {}
            true => *term = builder.replace_operands(term, term.operands.iter().map(&mut rewrite).collect()),
            false => *term = rewrite(term),
        };
        match self {
            Operation::Assign { target, value } => {
                rewrite_in(target, true);
                rewrite_in(value, false);
            }
            Operation::Branch(Branch { condition, .. }) | Operation::Select { condition, .. } => {
                rewrite_in(condition, false)
            }
            Operation::LoopStart(start) => [&mut start.from, &mut start.to]
                .into_iter()
                .chain(&mut start.step)
                .for_each(|term| rewrite_in(term, false)),
            Operation::Print(print) => {
                for item in &mut print.items {
                    match item {
                        PrintItem::Value(term) => rewrite_in(term, false),
                        PrintItem::Control(_, terms) => terms.iter_mut().for_each(|term| rewrite_in(term, false)),
                        PrintItem::Separator(_) => {}
                    }
                }
            }
            Operation::Command(command) if !command.is_frozen => {
                for part in &mut command.parts {
                    match part {
                        Part::Read(term) => rewrite_in(term, false),
                        Part::Write(term) => rewrite_in(term, true),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    pub fn any_term(&self, predicate: impl Fn(&Term) -> bool) -> bool {
        let mut is_found = false;
        self.visit_terms(|term, _| is_found |= predicate(term));
        is_found
    }

    pub fn estimate_stack_size(&self) -> usize {
        let mut size = 0;
        self.visit_terms(|term, _| size = size.max(term.estimate_stack_size()));
        size
    }

    /// Visits each occurrence of a variable's name.
    pub fn visit_named_variables(&self, visit: &mut impl FnMut(VariableId)) {
        match self {
            Operation::LoopStart(start) => visit(start.variable),
            Operation::LoopEnd(end) if end.is_named => visit(end.variables[0]),
            _ => {}
        }
        self.visit_terms(|term, _| term.visit_variables(visit));
    }

    pub fn find_accesses(&self) -> VariableAccesses {
        let mut accesses = VariableAccesses::default();
        self.visit_terms(|term, is_written| match (is_written, term.as_variable()) {
            (true, Some(variable)) => accesses.overwritten.insert(variable),
            (true, None) => {
                let mut stored = term;
                while stored.kind == TermKind::Slice {
                    stored = &stored.operands[0];
                }
                if let TermKind::Element(variable) = stored.kind {
                    accesses.written.insert(variable);
                }
                accesses.read = accesses.read.union(term.variables);
            }
            (false, _) => accesses.read = accesses.read.union(term.variables),
        });
        match self {
            Operation::LoopStart(start) => accesses.overwritten.insert(start.variable),
            Operation::LoopEnd(end) => {
                for &variable in &end.variables {
                    accesses.read.insert(variable);
                    accesses.written.insert(variable);
                }
            }
            // DIM creates a scalar without changing it.
            Operation::Command(command) if command.keyword == "DIM" => {
                accesses.written = accesses.written.union(std::mem::take(&mut accesses.overwritten));
            }
            _ if self.clears_variables() => accesses.written = VariableSet::ALL,
            _ => {}
        }
        accesses.written = accesses.written.union(accesses.overwritten);
        // An INPUT that receives nothing keeps the old value.
        if matches!(self, Operation::Command(command) if command.is_frozen && command.keyword != "GET") {
            accesses.read = accesses.read.union(accesses.written);
        }
        accesses
    }
}

#[derive(Clone, Copy, Default)]
pub struct VariableAccesses {
    pub read: VariableSet,
    /// The variables that can change.
    pub written: VariableSet,
    /// The scalars that are certainly assigned.
    pub overwritten: VariableSet,
}

impl VariableAccesses {
    /// Whether the order of the two operations can matter to a variable.
    pub fn conflicts_with(&self, other: &VariableAccesses) -> bool {
        self.written.overlaps(other.read.union(other.written)) || self.read.overlaps(other.written)
    }
}
