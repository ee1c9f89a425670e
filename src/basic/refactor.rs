//! Renumbering, renaming and reference search, as edits of the source text.

use rustc_hash::FxHashSet;

use super::analysis::{ControlFlowGraph, EvaluatedStrings, ProgramFacts, collect_variable_uses};
use super::annotations::find_documented_name;
use super::layout::{AddressPolicy, DependencyKind, LayoutConstraints, LayoutDependency, find_program_addresses};
use super::names::{create_rename_edit, list_parameter_keys};
use super::{ByteRange, Expr, ExprKind, Fragment, Listing, StatementKind, VariableAccess};
use crate::basic::TokenKind;
use crate::common::{Edit, Span, apply_edits};

/// The reason why a refactoring is invalid or could change the program's behaviour.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RefactorError {
    #[error("cannot number from {first} in steps of {step}: line numbers must increase, and may be at most {max}")]
    InvalidNumbering { first: u16, step: u16, max: u16 },
    #[error("line {0} jumps by a POKE, which cannot be renumbered")]
    PokedJump(u16),
    #[error("{0}, so the program cannot be renumbered")]
    HiddenLineNumbers(LayoutDependency),
    #[error("the lines of an included file cannot be renumbered from the including file")]
    IncludedLines,
    #[error("line {line_number} computes the line number `{target}`, which cannot be renumbered")]
    ComputedTarget { line_number: u16, target: String },
    #[error("line {line_number} jumps to line {target}, which does not exist")]
    MissingTarget { line_number: u16, target: u16 },
    #[error("line {line_number} uses the address {address}, which depends on the program's length")]
    FixedAddress { line_number: u16, address: u16 },
    #[error(transparent)]
    Layout(LayoutDependency),
    #[error("`{0}` is too long: the name of a string, an array or a loop variable must be a single letter")]
    NameTooLong(String),
    #[error("`{0}` is not a valid name: it must consist of letters and digits, and contain no keyword")]
    InvalidName(String),
    #[error("`{0}` is not a valid name: it must consist of letters, digits and underscores, and not be a keyword")]
    InvalidWord(String),
    #[error("a structured source has no line numbers")]
    Structured,
    #[error("`{0}` is a system variable")]
    SystemVariable(String),
    #[error("`{0}` is already in use")]
    NameInUse(String),
    #[error("`{0}` is a variable that is saved with the program")]
    SavedVariable(String),
    #[error("VAL in line {line_number} evaluates a string that may name `{key}`, which cannot be renamed")]
    EvaluatedName { line_number: u16, key: String },
}

/// Returns the key of the variable whose name contains or ends at the source `offset`.
pub fn find_variable(listing: &Listing, offset: usize) -> Option<String> {
    let variable_use = collect_variable_uses(listing).into_iter().find(|variable_use| {
        let span = listing.span(&variable_use.name.range);
        (span.start..=span.end).contains(&offset)
    })?;
    Some(variable_use.key.into_owned())
}

/// Returns all reads and writes of the variable `key`.
pub fn find_references(listing: &Listing, key: &str) -> Vec<(Span, VariableAccess)> {
    let uses = collect_variable_uses(listing).into_iter().filter(|variable_use| variable_use.key == key);
    uses.map(|variable_use| (listing.span(&variable_use.name.range), variable_use.access)).collect()
}

/// Numbers the lines from `first` in increments of `step`, and updates all references to them.
pub fn renumber_lines(text: &str, listing: &Listing, first: u16, step: u16) -> Result<Vec<Edit>, RefactorError> {
    let compute_number = |line_index: usize| usize::from(first) + line_index * usize::from(step);
    let max = listing.dialect().grammar().max_line_number;
    if listing.structure.is_some() {
        return Err(RefactorError::Structured);
    }
    if step == 0 || compute_number(listing.lines.len().saturating_sub(1)) > max.into() {
        return Err(RefactorError::InvalidNumbering { first, step, max });
    }
    assign_line_numbers(text, listing, compute_number)
}

/// Gives each line of a plain listing the number that `compute_number` returns for its index, and updates all
/// references. A reference past the last line gets the number for the index after it.
pub fn assign_line_numbers(
    text: &str,
    listing: &Listing,
    compute_number: impl Fn(usize) -> usize,
) -> Result<Vec<Edit>, RefactorError> {
    let (graph, dialect) = (ControlFlowGraph::new(listing), listing.dialect());
    if let Some(node) = graph.poked_jump {
        return Err(RefactorError::PokedJump(graph.line_number(node)));
    }
    if let Some(dependency) = find_evident_dependency(&graph)
        && matches!(dependency.kind, DependencyKind::KeyboardBuffer | DependencyKind::MachineCodeArguments)
    {
        return Err(RefactorError::HiddenLineNumbers(dependency));
    }
    let mut edits = Vec::new();
    for (index, line) in listing.lines.iter().enumerate() {
        if line.rows.is_empty() {
            return Err(RefactorError::IncludedLines);
        }
        edits.push(match &line.number_span {
            Some(span) => Edit { span: span.clone(), text: compute_number(index).to_string() },
            None => Edit { span: line.span.start..line.span.start, text: format!("{} ", compute_number(index)) },
        });
    }
    let map_target = |number: u16| compute_number(graph.find_target_line(number));
    let label_offsets: FxHashSet<usize> =
        listing.labels.iter().flat_map(|label| &label.uses).map(|span| span.start).collect();
    for reference in &graph.line_references {
        let (line_number, span) = (graph.line_number(reference.node), listing.span(&reference.target.range));
        let (Some(digits), Some(&[target])) = (find_digits(reference.target), reference.line_numbers.as_deref()) else {
            return Err(RefactorError::ComputedTarget { line_number, target: text[span].to_owned() });
        };
        if dialect.semantics().requires_existing_target() && !graph.has_line(target) {
            return Err(RefactorError::MissingTarget { line_number, target });
        }
        if !label_offsets.contains(&span.start) {
            edits.push(Edit { span: listing.span(&digits), text: map_target(target).to_string() });
        }
    }
    for span in &listing.comments {
        if let Some((directive @ ("#!autostart" | "Auto"), argument)) = text[span.clone()].split_once(' ')
            && let Ok(target) = argument.trim().parse()
        {
            edits.push(Edit { span: span.clone(), text: format!("{directive} {}", map_target(target)) });
        }
    }
    check_layout(text, &graph, edits)
}

/// Returns the range of the digits of `10` or `VAL "10"`.
fn find_digits(target: &Expr) -> Option<ByteRange> {
    let target = target.strip_parentheses();
    match &target.kind {
        ExprKind::Number(_) => Some(target.range.clone()),
        ExprKind::Call("VAL", arguments) => match &arguments[..] {
            [Expr { range, kind: ExprKind::String(text) }] if text.iter().all(u8::is_ascii_digit) => {
                Some(range.start + 1..range.end - 1)
            }
            _ => None,
        },
        _ => None,
    }
}

/// Returns a dependency that the program has even if its computed addresses are safe.
pub(super) fn find_evident_dependency(graph: &ControlFlowGraph) -> Option<LayoutDependency> {
    LayoutConstraints::new(graph, &ProgramFacts::new(graph), AddressPolicy::AssumeSafe).err()
}

/// Rejects `edits` if they move bytes that a PEEK or POKE depends on.
fn check_layout(text: &str, graph: &ControlFlowGraph, edits: Vec<Edit>) -> Result<Vec<Edit>, RefactorError> {
    let listing = graph.listing;
    if listing.reparse(&apply_edits(text, &edits)).program.bytes.len() == listing.program.bytes.len() {
        return Ok(edits);
    }
    if let Some(address_use) = find_program_addresses(graph).first() {
        let line_number = graph.line_number(address_use.node);
        return Err(RefactorError::FixedAddress { line_number, address: address_use.address });
    }
    if let Some(dependency) = find_evident_dependency(graph)
        && matches!(dependency.kind, DependencyKind::ProgramAccess(_) | DependencyKind::DisplayedProgram(_))
    {
        return Err(RefactorError::Layout(dependency));
    }
    Ok(edits)
}

/// Renames the variable `key`. The `$` or `%` of `name` is optional.
pub fn rename_variable(text: &str, listing: &Listing, key: &str, name: &str) -> Result<Vec<Edit>, RefactorError> {
    let (graph, dialect) = (ControlFlowGraph::new(listing), listing.dialect());
    let suffix = key.trim_end_matches("()").trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let name = format!("{}{suffix}", name.trim().trim_end_matches(['$', '%']));
    let is_array = key.ends_with("()");
    let is_loop_variable = listing.statements().any(|(_, _, statement)| match &statement.kind {
        StatementKind::For { variable, .. } => variable.variable_key(dialect).as_deref() == Some(key),
        _ => false,
    });
    let sample = match (is_loop_variable, is_array) {
        (true, _) => format!("for {name}=1 to 2"),
        (_, true) => format!("let {name}(1)={name}(1)"),
        _ => format!("let {name}={name}"),
    };
    let sample = Fragment::parse_statements(&sample.to_ascii_lowercase(), listing.model);
    if sample.first_error().is_some_and(|error| error.rule == "long-name") {
        return Err(RefactorError::NameTooLong(name));
    }
    if sample.first_error().is_some() || !name[..name.len() - suffix.len()].chars().all(|c| c.is_ascii_alphanumeric()) {
        return Err(RefactorError::InvalidName(name));
    }
    let new_key = dialect.to_variable_key(&name.to_ascii_lowercase(), is_array);
    if let Some(system_key) = [key, &new_key].into_iter().find(|key| dialect.semantics().is_system_variable(key)) {
        return Err(RefactorError::SystemVariable(system_key.to_ascii_uppercase()));
    }
    let is_used = graph.uses.iter().any(|variable_use| variable_use.key == new_key);
    if new_key != key && (is_used || list_parameter_keys(listing).contains(&new_key)) {
        return Err(RefactorError::NameInUse(new_key));
    }
    if let Some(saved_key) = listing.list_saved_variables().into_iter().find(|saved| saved == key || *saved == new_key)
    {
        return Err(RefactorError::SavedVariable(saved_key));
    }
    if let Some(line_number) = EvaluatedStrings::new(listing).find_reference(key) {
        return Err(RefactorError::EvaluatedName { line_number, key: key.to_owned() });
    }
    let uses = graph.uses.iter().filter(|variable_use| variable_use.key == key);
    let edits =
        uses.map(|variable_use| create_rename_edit(text, listing, listing.span(&variable_use.name.range), &name));
    let old_name = key.trim_end_matches("()");
    let comment_edits =
        find_documented_name(text, listing, old_name).into_iter().map(|span| Edit { span, text: name.clone() });
    check_layout(text, &graph, edits.chain(comment_edits).collect())
}

/// The number of a line in which consecutive tokens spell `name`, as in `printworld`, outside the spans in `excluded`.
pub fn find_joined_name(text: &str, listing: &Listing, name: &str, excluded: &[Span]) -> Option<u16> {
    let line = listing.lines.iter().find(|line| {
        let spans: Vec<_> = line.tokens.iter().map(|token| listing.span(&token.range)).collect();
        line.tokens.iter().zip(&spans).any(|(token, span)| {
            let candidate = span.start..span.start + name.len();
            matches!(token.kind, TokenKind::Name | TokenKind::Keyword(_))
                && text.get(candidate.clone()).is_some_and(|word| word.eq_ignore_ascii_case(name))
                && spans.iter().any(|other| other.end == candidate.end)
                && !excluded.contains(&candidate)
        })
    })?;
    Some(line.number)
}
