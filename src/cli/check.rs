//! `check`: reports syntax errors, rule violations and lints.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::arguments::ProgramArgs;
use super::{EXIT_FAILURE, EXIT_SUCCESS, output};
use crate::common::{Category, Diagnostic, Edit, Severity, offset_to_line_column};
use crate::contest;
use crate::project::Program;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenliner check game.bas --category pur-120")]
pub struct CheckCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// Contest category: pur-80, pur-120, extreme-256, schau, plus, wild, or a number of bytes
    #[arg(long)]
    category: Option<Category>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Apply the fixes of errors and warnings, write the result to OUT, and report what remains
    #[arg(long, requires = "output")]
    fix: bool,
    /// Source file to write with --fix
    #[arg(short, long, value_name = "OUT", requires = "fix")]
    output: Option<PathBuf>,
}

impl CheckCommand {
    pub fn run(self) -> Result<u8> {
        let mut program = self.input.open()?.with_category(self.category);
        program.require_source()?;
        let category = self.category.or(program.read_settings().category);
        if let Some(path) = &self.output {
            let (fixed, titles) = contest::apply_fixes(&program, category);
            self.input.create_write_guard(&program).write_file(path, fixed.text().as_bytes())?;
            for title in titles {
                output::print_message(format_args!("Fixed: {title}"));
            }
            program = fixed;
            program.set_file_name(path.file_name().unwrap_or_default());
        }
        let diagnostics = contest::check_program(&program, category);
        let count_diagnostics =
            |severity: Severity| diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count();
        if self.json {
            output::print_json(&json!({"diagnostics": diagnostics_to_json(&program, &diagnostics)}))?;
        } else {
            if !diagnostics.is_empty() {
                output::print_lines([output::render_diagnostics(&program, &diagnostics) + "\n"])?;
            }
            let totals = [Severity::Error, Severity::Warning]
                .map(|severity| output::format_quantity(count_diagnostics(severity), severity.name()));
            output::print_lines([totals.join(", ")])?;
        }
        Ok(if count_diagnostics(Severity::Error) == 0 { EXIT_SUCCESS } else { EXIT_FAILURE })
    }
}

/// `line` is the BASIC line number, or the row for assembly and structured source. `row` and `column` are the position in the file.
fn diagnostics_to_json(program: &Program, diagnostics: &[Diagnostic]) -> Vec<Value> {
    let row_starts: Vec<usize> =
        std::iter::once(0).chain(program.text().match_indices('\n').map(|(offset, _)| offset + 1)).collect();
    let to_json = |diagnostic: &Diagnostic| {
        let (path, text) = program.source_file(diagnostic.file);
        let start = diagnostic.span.start;
        let row_offset = if diagnostic.file == 0 { row_starts.partition_point(|&row| row <= start) - 1 } else { 0 };
        let (row, column) = offset_to_line_column(&text[row_starts[row_offset]..], start - row_starts[row_offset]);
        let debug_info = program.debug_info();
        let location =
            debug_info.find_statement_at(diagnostic.file, start).map(|found| debug_info.to_source_location(found));
        let line = if program.find_assembly_unit(diagnostic.file).is_none() {
            program.find_line_at(diagnostic.file, start)
        } else {
            Some(row_offset + row)
        };
        let edit_to_json = |edit: &Edit| {
            let [(row, column), (end_row, end_column)] =
                [edit.span.start, edit.span.end].map(|offset| offset_to_line_column(text, offset));
            json!({"row": row, "column": column, "end_row": end_row, "end_column": end_column, "text": edit.text})
        };
        let edits: Vec<Value> = diagnostic.fix.iter().flat_map(|fix| &fix.edits).map(edit_to_json).collect();
        json!({
            "rule": diagnostic.rule, "severity": diagnostic.severity.name(), "line": line,
            "statement": location.map(|location| location.statement), "message": diagnostic.message,
            "file": path.to_string_lossy(), "row": row_offset + row, "column": column,
            "fix": diagnostic.fix.as_ref().map(|fix| &fix.title), "edits": edits,
        })
    };
    diagnostics.iter().map(to_json).collect()
}
