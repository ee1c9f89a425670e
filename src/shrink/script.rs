//! Debugger scripts that were written for the source of a shrunk program.

use super::ShrinkResult;
use crate::basic::interpreter::StatementLocation;
use crate::debug::{Assertion, Command, Request};
use crate::project::Program;

impl ShrinkResult {
    /// If `script` names variables or lines of the source that the shrunk program lacks, returns the source in a form
    /// that runs, and the script for it. `original` is the program that was shrunk.
    pub fn adapt_source_script(&self, original: &Program, script: &str) -> Option<(Program, String)> {
        let source = original.with_text(self.source.text.clone());
        let mut refers_to_source = false;
        let mut adapted = String::new();
        for line in script.lines() {
            let command = Command::parse(line).ok().flatten();
            let (location, has_expression) = match &command {
                Some(Command::Break(operands)) => (Some(operands.target), true),
                Some(Command::Goto(location) | Command::Until { location, .. }) => (Some(*location), false),
                Some(Command::Request(Request::Assert(Assertion::Location(location)))) => {
                    (Some(location.as_str()), false)
                }
                Some(
                    Command::Who(_)
                    | Command::Request(
                        Request::AddWatchpoint(_)
                        | Request::AddBreakpoints(_)
                        | Request::Evaluate(_)
                        | Request::Assign { .. }
                        | Request::Execute(_)
                        | Request::Assert(Assertion::Expression(_)),
                    ),
                ) => (None, true),
                _ => (None, false),
            };
            refers_to_source |= location.is_some_and(|location| is_source_location(&source, location));
            match line.trim_start().split_once(char::is_whitespace) {
                Some((command, arguments)) if has_expression => {
                    let arguments = replace_names(arguments, |name| {
                        let replacement = self.find_replacement(name);
                        refers_to_source |= replacement.is_some() || self.is_renamed(&source, name);
                        replacement
                    });
                    adapted += &format!("{command} {arguments}\n");
                }
                _ => adapted += &format!("{line}\n"),
            }
        }
        refers_to_source.then_some((source, adapted))
    }

    /// The name that replaces `name` in the repaired source. A C64 name is replaced with any type suffix.
    fn find_replacement(&self, name: &str) -> Option<String> {
        self.source.replaced_names.iter().find_map(|(old, new)| {
            let suffix = name.strip_prefix(old.as_str())?;
            matches!(suffix, "" | "$" | "%").then(|| format!("{new}{suffix}"))
        })
    }

    fn is_renamed(&self, source: &Program, name: &str) -> bool {
        let keys = [false, true].map(|is_array| source.model().dialect().to_variable_key(name, is_array));
        self.removed_variables.iter().any(|key| keys.contains(key))
            || self.renamed_variables.iter().any(|(old, new)| keys.contains(old) && new.trim_end_matches("()") != name)
    }
}

/// Whether `location` is a label or a statement of `source`.
fn is_source_location(source: &Program, location: &str) -> bool {
    match location.parse::<StatementLocation>() {
        Ok(location) => source.basic().find_statement(location).is_some(),
        Err(_) => source.listing().is_some_and(|listing| {
            listing.labels.iter().any(|label| label.name.eq_ignore_ascii_case(location.trim_start_matches('@')))
        }),
    }
}

/// Passes each name outside strings to `replace` in lower case, and substitutes its result.
fn replace_names(text: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let mut result = String::new();
    let mut is_quoted = false;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        let mut replacement = None;
        is_quoted ^= first == '"';
        if first.is_ascii_alphabetic() && !is_quoted {
            length = rest.find(|next: char| !next.is_ascii_alphanumeric()).unwrap_or(rest.len());
            length += usize::from(rest[length..].starts_with(['$', '%']));
            replacement = replace(&rest[..length].to_ascii_lowercase());
        }
        result += replacement.as_deref().unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    result
}
