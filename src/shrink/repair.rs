//! Errors in a readable source that shrinking removes: names that the machine rejects.

use crate::basic::refactor::find_joined_name;
use crate::common::apply_edits;
use crate::project::Program;

const MAX_REPAIR_COUNT: usize = 64;

/// The source with names that the machine accepts.
#[derive(Clone, Debug)]
pub struct RepairedSource {
    pub text: String,
    /// Each rejected name in lower case, and its replacement.
    pub replaced_names: Vec<(String, String)>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "line {line_number} has `{name}` joined to other letters, so it is unclear whether it means the variable; separate it with spaces"
)]
pub struct AmbiguousNameError {
    line_number: u16,
    name: String,
}

/// Replaces names that are too long or that contain a keyword.
pub fn repair_names(program: &Program) -> Result<(Program, RepairedSource), AmbiguousNameError> {
    let mut program = program.clone();
    let mut replaced_names = Vec::new();
    let mut keyword_names = Vec::new();
    for _ in 0..MAX_REPAIR_COUNT {
        let Some(listing) = program.listing().filter(|listing| listing.has_errors()) else { break };
        let mut errors = crate::contest::check_listing(program.text(), listing, None).into_iter();
        let Some(error) = errors.find(|error| {
            error.fix.is_some() && matches!(error.rule, "long-name" | "keyword-in-name" | "reserved-name")
        }) else {
            break;
        };
        let edits = error.fix.map(|fix| fix.edits).unwrap_or_default();
        if let Some(edit) = edits.iter().find(|edit| !edit.span.is_empty()) {
            let name = program.text()[edit.span.clone()].to_ascii_lowercase();
            if error.rule == "keyword-in-name" {
                keyword_names.push(name.clone());
            }
            replaced_names.push((name, edit.text.trim().to_owned()));
        }
        program = program.with_text(apply_edits(program.text(), &edits));
    }
    if let Some(listing) = program.listing() {
        for name in keyword_names {
            if let Some(line_number) = find_joined_name(program.text(), listing, &name, &[]) {
                return Err(AmbiguousNameError { line_number, name });
            }
        }
    }
    let source = RepairedSource { text: program.text().to_owned(), replaced_names };
    Ok((program, source))
}
