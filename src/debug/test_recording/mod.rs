//! Turns a played game and its expectations into a test script.

mod feed_script;
mod poll_script;

use super::history::History;
use super::{Assertion, Console, DebugError, Debugger, TaskProgress, split_script};
use crate::basic::interpreter::BasicValue;
use crate::machine::Cycle;

/// A number is displayed with fewer digits than it has.
const RELATIVE_TOLERANCE: f64 = 1e-6;

/// An `expect` line, and the cycle at which the user has seen it hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    pub cycle: Cycle,
    pub line: String,
}

pub struct RecordedTest {
    pub script: String,
    /// Whether the script gives its input when the program reads it, and not at fixed times.
    pub is_timing_independent: bool,
}

impl Debugger {
    /// Expects the current value of `operand`, which is a variable or another expression.
    pub fn expect_value(&self, operand: &str) -> Result<Expectation, DebugError> {
        let value = self.inspect().evaluate(operand)?;
        let text = self.formatter().format_value(&value);
        let mut candidates = vec![format!("{operand}={text}")];
        if let BasicValue::Number(number) = value {
            let tolerance = format!("{:.0E}", number.abs() * RELATIVE_TOLERANCE);
            let comparison = format!("ABS({operand}-({text}))<{tolerance}");
            // The listing decides the letter case of keywords and exponents.
            candidates.extend([candidates[0].to_lowercase(), comparison.to_lowercase(), comparison]);
        }
        let holds = |text: &String| Assertion::Expression(text.clone()).check(self.inspect()).is_ok();
        match candidates.into_iter().find(holds) {
            Some(text) => Ok(Expectation { cycle: self.history.cycle(), line: format!("expect {text}") }),
            None => Err(DebugError::Invalid(format!("`{operand}` has no value that `expect` can compare"))),
        }
    }

    /// Fails unless `text` is on the screen now.
    pub fn expect_screen_text(&self, text: &str) -> Result<Expectation, DebugError> {
        Assertion::ScreenText(text.to_owned()).check(self.inspect())?;
        Ok(Expectation {
            cycle: self.history.cycle(),
            line: format!("expect screen \"{}\"", text.replace('"', "\"\"")),
        })
    }

    /// Returns a script that plays the history up to the last of `expectations`, and that has passed once.
    ///
    /// Debugger edits, values that hold only between two reads, and machine code without source need a script with fixed times.
    pub fn record_test(
        &self,
        expectations: &[Expectation],
        progress: &TaskProgress,
    ) -> Result<RecordedTest, DebugError> {
        let mut expectations = expectations.to_vec();
        expectations.sort_by_key(|expectation| expectation.cycle);
        let last = expectations.last().ok_or_else(|| DebugError::invalid("a test needs at least one `expect`"))?;
        let history = self.fork_at(last.cycle).history;
        let timed_script = history.export_script_with(&expectations)?;
        let check_script = |script: &str| {
            let mut debugger = boot_for_script(&history)?;
            Console::default().run_script(&mut debugger, split_script(script), progress, |_| {}).map_err(|failure| {
                DebugError::Invalid(format!("the recorded game does not pass its own test: {}", failure.error))
            })
        };
        let scripts = if history.timeline.list_edits(&history.cursor).next().is_some() {
            Vec::new()
        } else if history.program.debug_info().has_statements() {
            Vec::from_iter(feed_script::format_feed_script(&history, &expectations, progress)?)
        } else {
            poll_script::format_poll_scripts(&history, &expectations)?
        };
        if let Some(script) = scripts.into_iter().find(|script| check_script(script).is_ok()) {
            return Ok(RecordedTest { script, is_timing_independent: true });
        }
        check_script(&timed_script)?;
        Ok(RecordedTest { script: timed_script, is_timing_independent: false })
    }
}

/// Boots as the command line does, without the saved files, which the script's header adds.
fn boot_for_script(history: &History) -> Result<Debugger, DebugError> {
    let mut boot_options = history.boot_options().clone();
    boot_options.saved_files = Default::default();
    Debugger::new(history.program.clone(), boot_options)
}
