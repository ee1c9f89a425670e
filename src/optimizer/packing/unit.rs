//! An instruction with the measured forms in which it can be written.

use super::Packer;
use crate::basic::Operator;
use crate::optimizer::algebra::Usage;
use crate::optimizer::code::remove_last_quote;
use crate::optimizer::ir::{
    Branch, Command, Emitter, Instruction, Label, LineNumbers, Operation, Part, Term, Transfer,
};

pub enum Code {
    Statement(Operation),
    /// An IF, and the GOTO that it guards if there is a target.
    Test(Term, Option<Label>),
}

pub struct Form {
    pub code: Code,
    /// The size if each line number has one digit.
    pub size: usize,
    /// The cycles of all executions, without the search for a line.
    pub cycles: f64,
}

pub struct Unit {
    pub instruction: Instruction,
    /// The form that is valid at the end of any line. Except for a branch, it is valid anywhere.
    pub form: Form,
    /// For a branch: an IF that guards the rest of a line which its target follows.
    pub guard: Option<Form>,
    /// For a branch: an ON GOTO, which other statements can follow.
    pub open_jump: Option<Form>,
    /// The labels whose numbers the unit names.
    pub labels: Vec<Label>,
    /// The frequency with which it jumps.
    pub jump_frequency: f64,
    /// The frequency with which NEXT, RETURN or a skipped loop continues after it.
    pub resume_frequency: f64,
    /// It ends with a quote that can be omitted at the end of a line.
    pub has_optional_quote: bool,
}

impl Packer<'_> {
    pub fn write_code(&self, code: &Code, names: &[Vec<u8>], numbers: Option<&LineNumbers>) -> Vec<u8> {
        let mut emitter = Emitter::new(self.builder, Some(names), numbers);
        match code {
            Code::Statement(operation) => emitter.write_operation(operation),
            Code::Test(condition, target) => emitter.write_test(condition, *target),
        }
        emitter.bytes
    }

    /// Returns the form, and whether its last quote is optional.
    fn create_form(&self, code: Code, cycles: f64) -> (Form, bool) {
        let cost_model = self.builder.cost_model;
        let parsed = cost_model.parse(&self.write_code(&code, &self.names, None));
        (Form { code, size: cost_model.measure(&parsed), cycles }, remove_last_quote(cost_model, &parsed).is_some())
    }

    pub fn create_unit(&self, instruction: &Instruction) -> Unit {
        let (operation, frequency) = (&instruction.operation, instruction.frequency);
        let mut labels = Vec::new();
        operation.visit_labels(|label| labels.push(label));
        let (mut guard, mut open_jump, mut jump_frequency) = (None, None, frequency / labels.len().max(1) as f64);
        let (form, has_optional_quote) = match operation {
            Operation::Label(_) => (Form { code: Code::Statement(operation.clone()), size: 0, cycles: 0.0 }, false),
            Operation::Branch(branch) => {
                jump_frequency *= branch.probability;
                let jump_cycles = jump_frequency * self.cycles.costs.jump;
                let create_test = |outcome: bool, target: Option<Label>, extra_cycles: f64| {
                    let condition = self.simplifier().express_condition(&branch.condition, outcome, Usage::Truth, 0);
                    let cycles = frequency * (self.cycles.costs.test + self.cycles.estimate_term(&condition));
                    self.create_form(Code::Test(condition, target), cycles + extra_cycles)
                };
                guard = Some(create_test(!branch.jumps_if, None, 0.0).0);
                open_jump = self.create_switch(instruction, branch, false).map(|switch| {
                    let cycles = self.cycles.estimate_total(&switch) + jump_cycles;
                    self.create_form(Code::Statement(switch.operation), cycles).0
                });
                create_test(branch.jumps_if, Some(branch.target), jump_cycles)
            }
            _ => self.create_form(Code::Statement(operation.clone()), self.cycles.estimate_total(instruction)),
        };
        let resume_frequency = match operation {
            Operation::LoopStart(start) => frequency * (start.iteration_count - 1.0),
            _ if operation.is_call() => frequency,
            _ => 0.0,
        };
        Unit {
            instruction: instruction.clone(),
            form,
            guard,
            open_jump,
            labels,
            jump_frequency,
            resume_frequency,
            has_optional_quote,
        }
    }

    /// Creates an ON GOTO, or an ON GOSUB if `is_call`, that takes the target when `branch` does.
    pub fn create_switch(&self, instruction: &Instruction, branch: &Branch, is_call: bool) -> Option<Instruction> {
        let (builder, simplifier) = (self.builder, self.simplifier());
        if !builder.cost_model.grammar().has_on_goto {
            return None;
        }
        let express = |outcome: bool, usage: Usage| simplifier.express_condition(&branch.condition, outcome, usage, 0);
        let increment = |term: Term| builder.create_binary(term, Operator::Add, builder.create_integer(1.0));
        let is_within = |term: &Term, max: f64| term.is_integer_within(max) && term.range.min() >= 0.0;
        // The target is taken for 1, and not for 0 or for 2 to 255.
        let forms = [
            Some(increment(express(!branch.jumps_if, Usage::Value))),
            Some(express(branch.jumps_if, Usage::Truth)).filter(|term| is_within(term, 1.0)),
            Some(express(!branch.jumps_if, Usage::Truth)).filter(|term| is_within(term, 254.0)).map(increment),
        ];
        let default = simplifier.negate_number(&express(branch.jumps_if, Usage::Value), 0);
        let create_word = |word: &str| {
            let mut emitter = Emitter::new(builder, None, None);
            emitter.write_word(&[word]);
            Part::Bytes(emitter.bytes.into())
        };
        let selector = simplifier.select_shortest(default, forms.into_iter().flatten(), 0);
        let switch = instruction.derive(Operation::Command(Command {
            keyword: "ON",
            parts: vec![
                create_word("ON"),
                Part::Read(selector),
                create_word(if is_call { "GOSUB" } else { "GOTO" }),
                Part::Line(branch.target),
            ],
            transfer: if is_call { Transfer::Call } else { Transfer::Next },
            targets: vec![branch.target],
            is_frozen: false,
        }));
        switch.fits_stack().then_some(switch)
    }
}
