//! Debugger expressions: the program's own BASIC, or integer arithmetic over registers, labels and memory.

mod machine;

pub(super) use machine::{evaluate_machine_expression, find_bank, resolve_bank_address};

use self::machine::Term;
use super::{AddressNames, DebugError};
use crate::basic::interpreter::{BasicValue, RomEvaluator};
use crate::basic::{Expr, Fragment};
use crate::machine::Machine;
use crate::project::Program;

/// In bytes. It bounds the recursion depth of the parsers.
const MAX_EXPRESSION_LENGTH: usize = 1000;

#[derive(Clone, Debug)]
pub struct Expression {
    pub text: String,
    code: CompiledCode,
}

#[derive(Clone, Debug)]
enum CompiledCode {
    Basic { tokens: Vec<u8>, variables: Vec<VariableUse> },
    Machine(Term),
}

#[derive(Clone, Debug)]
struct VariableUse {
    key: String,
    name: String,
    /// Whether any statement of the program assigns the variable.
    is_assigned: bool,
}

impl Expression {
    /// A name that is valid in both languages, such as `a`, is a variable. If `is_low_level`, it is a register while the
    /// CPU is in the program's machine code, or if the program has no such variable.
    pub fn compile(text: &str, names: AddressNames, is_low_level: bool) -> Result<Expression, DebugError> {
        let (text, AddressNames { program, machine, .. }) = (check_length(text)?, names);
        let as_machine_code = machine::parse(text, names).map(CompiledCode::Machine);
        let code = if !program.debug_info().has_statements() {
            as_machine_code
        } else {
            let as_basic = compile_basic(text, program);
            let has_unknown_variable = matches!(
                &as_basic,
                Ok(CompiledCode::Basic { variables, .. }) if variables.iter().any(|variable| !variable.is_assigned)
            );
            if is_low_level && (!machine.is_rom(machine.pc()) || has_unknown_variable) {
                as_machine_code.or(as_basic)
            } else if Fragment::parse_expression(text, program.model()).first_error().is_none() {
                // A name that a structured source lacks must not be taken for a register.
                as_basic
            } else {
                as_basic.or_else(|basic_error| as_machine_code.map_err(|_| basic_error))
            }
        };
        Ok(Expression { text: text.to_owned(), code: code? })
    }

    /// Whether it is a machine expression that reads neither a register nor memory.
    pub fn is_constant(&self) -> bool {
        matches!(&self.code, CompiledCode::Machine(term) if term.is_constant())
    }

    pub(super) fn is_register(&self) -> bool {
        matches!(self.code, CompiledCode::Machine(Term::Register(_)))
    }

    /// BASIC is evaluated by the ROM on a copy of `machine`.
    pub(super) fn evaluate(
        &self,
        evaluator: &mut RomEvaluator,
        machine: &dyn Machine,
    ) -> Result<BasicValue, DebugError> {
        match &self.code {
            CompiledCode::Basic { tokens, .. } => evaluator.evaluate(machine, tokens).map_err(DebugError::runtime),
            CompiledCode::Machine(term) => term.evaluate(machine).map(|number| BasicValue::Number(number as f64)),
        }
    }

    /// Evaluates a breakpoint condition. It is false until the program has set the variables that it reads, and an
    /// error if it reads one that neither exists nor is assigned anywhere.
    pub(super) fn test(&self, evaluator: &mut RomEvaluator, machine: &dyn Machine) -> Result<bool, DebugError> {
        let result = self.evaluate(evaluator, machine).map(|value| value.is_true());
        let CompiledCode::Basic { variables, .. } = &self.code else { return result };
        if result.is_ok() && variables.iter().all(|variable| variable.is_assigned) {
            return result;
        }
        let machine = evaluator.run_to_safepoint(machine);
        let is_unset =
            |variable: &&VariableUse| machine.model().spec().interpreter.find_slot(machine, &variable.key).is_none();
        let unset: Vec<&VariableUse> = variables.iter().filter(is_unset).collect();
        match (unset.iter().find(|variable| !variable.is_assigned), result) {
            (Some(VariableUse { name, .. }), Err(error)) => {
                Err(DebugError::Runtime(format!("{error} (the program never assigns `{name}`)")))
            }
            (Some(VariableUse { name, .. }), Ok(_)) => {
                Err(DebugError::Runtime(format!("the program never assigns `{name}`")))
            }
            (None, Err(_)) if !unset.is_empty() => Ok(false),
            (None, result) => result,
        }
    }
}

fn compile_basic(text: &str, program: &Program) -> Result<CompiledCode, DebugError> {
    let fragment = program.basic().parse_expression(text).map_err(|error| match error.is_removed_variable {
        true => DebugError::runtime(error),
        false => DebugError::invalid(error),
    })?;
    Ok(CompiledCode::Basic { variables: list_variables(program, &fragment.syntax), tokens: fragment.bytes })
}

/// Lists the variables that `expression` reads, without those that the interpreter computes, such as TI.
fn list_variables(program: &Program, expression: &Expr) -> Vec<VariableUse> {
    let mut variables = Vec::new();
    expression.walk(&mut |node| {
        if let (Some(key), Some(name)) = (program.basic().compute_variable_key(node), node.variable_name())
            && !program.model().spec().interpreter.is_system_variable(&key)
        {
            let is_assigned = program.basic().find_assigning_statements(&key).next().is_some();
            variables.push(VariableUse {
                name: program
                    .basic()
                    .symbols()
                    .and_then(|symbols| symbols.find_source_name(&key))
                    .unwrap_or(&name.text)
                    .to_owned(),
                key,
                is_assigned,
            });
        }
    });
    variables
}

/// Returns `text` without surrounding white space.
fn check_length(text: &str) -> Result<&str, DebugError> {
    if text.len() > MAX_EXPRESSION_LENGTH {
        let length = text.len();
        return Err(DebugError::Invalid(format!(
            "the expression has {length} characters, and at most {MAX_EXPRESSION_LENGTH} are allowed"
        )));
    }
    Ok(text.trim())
}
