//! Applies the fixes of a program's diagnostics.

use super::check_program;
use crate::common::{Category, Edit, MAIN_FILE, Severity, apply_edits};
use crate::project::Program;

/// A fix can uncover another error, so the text is checked again, at most this many times.
const MAX_PASS_COUNT: usize = 100;

/// Returns `program` with the fixes for the errors and warnings of its main source, and the title of each.
pub fn apply_fixes(program: &Program, category: Option<Category>) -> (Program, Vec<String>) {
    let (mut program, mut titles) = (program.clone(), Vec::new());
    for _ in 0..MAX_PASS_COUNT {
        let mut diagnostics = check_program(&program, category);
        diagnostics.retain(|diagnostic| diagnostic.file == MAIN_FILE && diagnostic.severity > Severity::Hint);
        let mut edits: Vec<Edit> = Vec::new();
        for fix in diagnostics.into_iter().filter_map(|diagnostic| diagnostic.fix) {
            let touches = |edit: &Edit| {
                edits.iter().any(|other| edit.span.start <= other.span.end && other.span.start <= edit.span.end)
            };
            // Two renamings of one pass could choose the same free name, so a fix with several edits is applied alone.
            let is_renaming = fix.edits.len() > 1 || fix.title.starts_with("Rename");
            if fix.edits.iter().any(touches) || is_renaming && !edits.is_empty() {
                continue;
            }
            edits.extend(fix.edits);
            titles.push(fix.title);
            if is_renaming {
                break;
            }
        }
        if edits.is_empty() {
            break;
        }
        program = program.with_text(apply_edits(program.text(), &edits));
    }
    (program, titles)
}
