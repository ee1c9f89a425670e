//! The table of variables in an entry's description.

use std::collections::{BTreeMap, BTreeSet};

use crate::basic::analysis::{VariableOccurrence, collect_variable_uses};
use crate::basic::annotations::Annotations;
use crate::basic::{self, ExprKind, Listing, Statement, StatementKind, VariableAccess};
use crate::project::Program;

/// A longer expression does not help as a meaning.
const MAX_EXPRESSION_LENGTH: usize = 48;

/// Returns a row for each variable under a heading, or `None` if there is none. `listing` is built from `source`.
pub fn format_variable_table(listing: &Listing, annotations: &Annotations, source: &Program) -> Option<String> {
    let uses = collect_variable_uses(listing);
    let statements: Vec<_> = listing.statements().collect();
    let mut writes: BTreeMap<&str, Vec<&VariableOccurrence>> = BTreeMap::new();
    for variable_use in &uses {
        writes
            .entry(&variable_use.key)
            .or_default()
            .extend((variable_use.access == VariableAccess::Write).then_some(variable_use));
    }
    let format_row = |(key, writes): (&&str, &Vec<&VariableOccurrence>)| {
        let numbers: BTreeSet<u16> = writes.iter().map(|write| statements[write.node].0.number).collect();
        let numbers = numbers.iter().map(u16::to_string).collect::<Vec<_>>().join(", ");
        let meaning =
            match annotations.variables.iter().find(|(described, meaning)| described == key && !meaning.is_empty()) {
                Some((_, meaning)) => meaning.clone(),
                None => infer_meaning(
                    listing,
                    source,
                    key,
                    &writes.iter().map(|write| statements[write.node].2).collect::<Vec<_>>(),
                ),
            };
        format!("\n{key:<8} {numbers:<16} {meaning}")
    };
    let rows: String = writes.iter().map(format_row).collect();
    (!rows.is_empty()).then(|| format!("{:<8} {:<16} meaning{rows}", "name", "set in lines"))
}

/// Describes the constant `code`, with the names that a structured `source` gives to that value.
fn describe_constant(code: &str, source: &Program) -> String {
    let mut names = BTreeSet::new();
    if let Some(build) = source.structured() {
        let text = build.source.expanded_text(source.text());
        let constants = build.source.expanded().structure.iter().flat_map(|structure| structure.symbols.constants());
        names.extend(
            constants
                .filter(|constant| text[constant.value_span.clone()].trim() == code)
                .map(|constant| &*constant.name),
        );
    }
    match names.is_empty() {
        true => format!("the constant {code}"),
        false => format!("the constant {code}: {}", Vec::from_iter(names).join(", ")),
    }
}

/// Describes the variable `key` by the statements that assign it.
fn infer_meaning(listing: &Listing, source: &Program, key: &str, assignments: &[&Statement]) -> String {
    let describe = |statement: &Statement| match &statement.kind {
        StatementKind::For { .. } => Some("a loop counter".to_owned()),
        StatementKind::Read(_) => Some("a value read from DATA".to_owned()),
        StatementKind::Input(_) => Some("what the player types".to_owned()),
        StatementKind::DefFn { .. } => Some("the parameter of a function".to_owned()),
        StatementKind::Let { value, .. } => {
            let code = basic::detokenize_statements(listing.dialect(), &listing.program.bytes[value.range.clone()]);
            let is_constant =
                !value.any(&|part| part.variable_name().is_some() || matches!(part.kind, ExprKind::Call(..)));
            match code.trim() {
                code if code.chars().count() > MAX_EXPRESSION_LENGTH => None,
                code if is_constant => (assignments.len() == 1).then(|| describe_constant(code, source)),
                code if assignments.len() > 1 => Some(format!("computed as {code} in the first of these")),
                code => Some(format!("computed as {code}")),
            }
        }
        _ => None,
    };
    let fallback = match assignments {
        _ if listing.dialect().semantics().is_system_variable(key) => "a variable of the system",
        _ if key.ends_with("()") => "an array",
        [] => "never set",
        _ => "a state that the lines named here set",
    };
    assignments.iter().copied().find_map(describe).unwrap_or_else(|| fallback.to_owned())
}
