//! The assertions of `expect`.

use super::{Formatter, Inspector};
use crate::debug::{CodeLocation, DebugError};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Assertion {
    /// The expression is true.
    Expression(String),
    /// Execution is at this location. A line number without a statement matches the whole line.
    Location(String),
    /// The screen contains this text.
    ScreenText(String),
    /// The program has ended with an error, or the CPU has a fault.
    Error,
}

impl Assertion {
    /// Returns [`DebugError::AssertionFailed`], with the actual state, unless the assertion holds.
    pub(in crate::debug) fn check(&self, inspector: Inspector) -> Result<(), DebugError> {
        let Some(problem) = self.find_problem(inspector)? else { return Ok(()) };
        let history = inspector.history;
        let position = Formatter::new(inspector).format_position();
        let report = history.termination().map_or(String::new(), |report| {
            format!(", after {}", history.program.basic().to_source_termination(report))
        });
        let state = format!("frame {}, {position}{report}", history.frame());
        Err(DebugError::AssertionFailed(match self {
            Assertion::Location(_) => format!("{problem} {state}"),
            _ => format!("{problem} ({state})"),
        }))
    }

    fn find_problem(&self, inspector: Inspector) -> Result<Option<String>, DebugError> {
        Ok(match self {
            Assertion::Expression(text) => match inspector.evaluate(text) {
                Ok(value) if value.is_true() => None,
                Ok(_) => {
                    Some(format!("expected {text}, but it is false{}", Formatter::new(inspector).format_operands(text)))
                }
                Err(DebugError::Runtime(error)) => Some(format!("expected {text}, but: {error}")),
                Err(error) => return Err(error),
            },
            Assertion::Location(text) => {
                (!is_at_location(inspector, text)?).then(|| format!("expected to be at {text}, but this is"))
            }
            Assertion::ScreenText(text) => (!is_on_screen(inspector, text))
                .then(|| format!("expected \"{text}\" on the screen, but it is not there")),
            Assertion::Error => {
                let has_error = inspector.history.termination().is_some_and(|report| report.is_error);
                (!has_error && inspector.machine().describe_fault().is_none())
                    .then(|| "expected an error, but there is none".to_owned())
            }
        })
    }
}

fn is_at_location(inspector: Inspector, text: &str) -> Result<bool, DebugError> {
    // After a variable watchpoint, both the statement that wrote and the next one are current.
    let statements = [inspector.current_statement(), inspector.history.interpreter_state().location()];
    Ok(inspector.resolve_location(text)?.into_iter().any(|location| match location {
        CodeLocation::Statement(expected) => statements.iter().flatten().any(|&actual| {
            let [actual, expected] =
                [actual, expected].map(|location| inspector.program().debug_info().to_source_location(location));
            actual == expected || (actual.line == expected.line && !text.contains(':'))
        }),
        CodeLocation::Instruction(address) => address == inspector.machine().pc(),
    }))
}

fn is_on_screen(inspector: Inspector, text: &str) -> bool {
    let ignores_case = inspector.history.model().spec().input.has_unshifted_capitals;
    let fold_case = |text: &str| if ignores_case { text.to_uppercase() } else { text.to_owned() };
    let contains_text = |rows: Vec<String>| {
        let trimmed_rows: Vec<&str> = rows.iter().map(|row| row.trim_end()).collect();
        [rows.concat(), trimmed_rows.join("\n")].iter().any(|screen| fold_case(screen).contains(&fold_case(text)))
    };
    contains_text(inspector.machine().read_screen_text()) || contains_text(inspector.run_to_report().read_screen_text())
}
