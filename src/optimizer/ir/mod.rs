//! The intermediate representation: a flat list of instructions with labels, and without lines or variable names.

mod emit;
mod flow;
mod instruction;
mod lift;
mod lift_expression;
mod lift_jump;
mod literal;
mod term;
mod variable;

pub use emit::{Emitter, LineNumbers};
pub use flow::FlowGraph;
pub use instruction::{
    Branch, Command, Instruction, Label, LoopEnd, LoopStart, Operation, Part, Print, PrintItem, Transfer,
    VariableAccesses,
};
pub use lift::{SourceFacts, lift_program};
pub use term::{MAX_EXACT_INTEGER, Term, TermBuilder, TermKind};
pub use variable::{Variable, VariableId, VariableSet, find_input_names};

/// The lowest and highest computed number that must still reach a line.
#[derive(Clone, Copy)]
pub struct LineNumberRange {
    pub min: u16,
    pub max: u16,
}

impl LineNumberRange {
    pub fn join(self, other: LineNumberRange) -> LineNumberRange {
        LineNumberRange { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

/// One item of a DATA statement that can be placed in any line.
#[derive(Clone)]
pub struct DataItem {
    /// An expression, or the text of a literal item.
    pub code: Part,
    /// The value, if it is an integer that the ROM reads exactly.
    pub integer: Option<f64>,
    pub origin: usize,
}

/// The rewrites that a program permits.
#[derive(Clone, Copy)]
pub struct Permissions {
    /// Control flow and variables are fully known, so instructions may be added, moved and removed.
    pub restructures: bool,
    /// Expressions and names may change.
    pub rewrites_expressions: bool,
    pub allocates_strings: bool,
    pub writes_address_zero: bool,
    /// The print attributes change only through their own commands.
    pub tracks_print_state: bool,
    /// The number of loop frames that may be added to the stack.
    pub max_added_loop_count: usize,
}

#[derive(Clone)]
pub struct IrProgram {
    pub instructions: Vec<Instruction>,
    pub variables: Vec<Variable>,
    /// For each label, the computed line numbers that must reach it. A label that no instruction defines names a
    /// missing line.
    pub pinned_numbers: Vec<Option<LineNumberRange>>,
    pub data: Vec<DataItem>,
    /// DEF FN statements that have the same effect anywhere, provided that they keep their order.
    pub definitions: Vec<Instruction>,
    /// The autostart line, unless it is the first.
    pub autostart: Option<Label>,
    pub permissions: Permissions,
    /// The source statements that no run reaches, which have no instructions.
    pub unreachable_statements: Vec<usize>,
    /// The number of letters for numeric and for string variables whose names are not fixed.
    pub letter_counts: [usize; 2],
    /// The numeric letters that passes leave for the packer's temporary variables.
    pub reserved_letter_count: usize,
}

impl IrProgram {
    pub fn add_label(&mut self) -> Label {
        self.pinned_numbers.push(None);
        Label(self.pinned_numbers.len() - 1)
    }

    pub fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        VariableId(self.variables.len() - 1)
    }

    pub fn has_pinned_lines(&self) -> bool {
        self.pinned_numbers.iter().any(Option::is_some)
    }

    /// Whether something other than an instruction refers to `label`.
    pub fn is_external(&self, label: Label) -> bool {
        self.pinned_numbers[label.0].is_some() || self.autostart == Some(label)
    }

    /// Returns the number of references to each label.
    pub fn count_references(&self) -> Vec<usize> {
        let mut counts: Vec<usize> =
            (0..self.pinned_numbers.len()).map(|label| usize::from(self.is_external(Label(label)))).collect();
        for instruction in &self.instructions {
            instruction.operation.visit_labels(|label| counts[label.0] += 1);
        }
        counts
    }

    /// Returns the number of times that each variable is named.
    pub fn count_occurrences(&self) -> Vec<usize> {
        let mut counts = vec![0; self.variables.len()];
        for instruction in self.instructions.iter().chain(&self.definitions) {
            instruction.operation.visit_named_variables(&mut |variable| counts[variable.0] += 1);
        }
        for item in &self.data {
            if let Part::Read(term) = &item.code {
                term.visit_variables(&mut |variable| counts[variable.0] += 1);
            }
        }
        counts
    }

    /// The number of letters that remain for new scalar variables.
    pub fn count_free_letters(&self, is_string: bool) -> usize {
        let suffix = if is_string { "$" } else { "" };
        let counts = self.count_occurrences();
        let used = self.variables.iter().zip(counts).filter(|(variable, count)| *count > 0 && !variable.is_name_fixed);
        let used_count = used.filter(|(variable, _)| variable.suffix() == suffix).count();
        self.letter_counts[usize::from(is_string)]
            .saturating_sub(used_count + if is_string { 0 } else { self.reserved_letter_count })
    }

    /// Whether `instruction` does nothing but assign a scalar that only the program's own statements read.
    pub fn match_plain_assignment<'a>(&self, instruction: &'a Instruction) -> Option<(VariableId, &'a Term)> {
        let Operation::Assign { target, value } = &instruction.operation else { return None };
        let variable = target.as_variable().filter(|variable| !self.variables[variable.0].is_observed)?;
        Some((variable, value))
    }

    /// Whether assigning `value` to `variable` stores it unchanged and cannot fail.
    pub fn stores_exactly(&self, variable: VariableId, value: &Term) -> bool {
        self.variables[variable.0].suffix() != "%" || value.is_integer_within(32767.0)
    }

    /// Removes the instructions whose entry in `is_removed` is set.
    pub fn remove_instructions(&mut self, is_removed: &[bool]) {
        let mut flags = is_removed.iter();
        self.instructions.retain(|_| flags.next() != Some(&true));
    }
}
