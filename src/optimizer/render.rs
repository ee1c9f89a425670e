//! Formats packed lines as a listing with the author's comments.

use rustc_hash::FxHashMap;

use super::code::CostModel;
use crate::basic::analysis::ControlFlowGraph;
use crate::basic::annotations::{Annotations, format_comment};
use crate::basic::{self, Listing, StatementKind, TokenKind, TokenizedProgram};
use crate::common::{Category, Edit, Settings, apply_edits};

pub struct Renderer<'a> {
    pub graph: &'a ControlFlowGraph<'a>,
    pub cost_model: CostModel,
    pub category: Option<Category>,
    pub annotations: Annotations,
}

impl Renderer<'_> {
    /// `line_map` has the new number of each source line that still has code. `renamed` has old and new keys.
    /// Returns `None` if the text would not be read back as `program`.
    pub fn format_listing(
        &self,
        program: &TokenizedProgram,
        line_map: &[Option<u16>],
        renamed: &[(String, String)],
        removed: &[String],
    ) -> Option<String> {
        let (source, mut annotations) = (self.graph.listing, self.annotations.clone());
        annotations.variables.retain(|(key, _)| !removed.contains(key));
        let documented_keys: Vec<String> = annotations.variables.iter().map(|(key, _)| key.clone()).collect();
        for (old, new) in renamed {
            match documented_keys.iter().position(|key| key == old) {
                Some(index) => annotations.variables[index].0.clone_from(new),
                None => annotations
                    .variables
                    .extend((old.trim_end_matches(['$', '%', '(', ')']).len() > 2).then(|| (new.clone(), old.clone()))),
            }
        }
        let mut comments_by_line: FxHashMap<u16, String> = FxHashMap::default();
        let mut number = None;
        for (index, line) in source.lines.iter().enumerate().rev() {
            number = line_map[index].or(number);
            // Each REM becomes a comment.
            let remark = (line.statements.last())
                .filter(|last| last.kind == StatementKind::Rem)
                .map(|remark| source.escape_string(&source.program.bytes[remark.range.start + 1..remark.range.end]))
                .filter(|remark| remark.contains(char::is_alphanumeric));
            let rows: String =
                annotations.lines[index].iter().chain(&remark).map(|row| format_comment(row.trim())).collect();
            comments_by_line.entry(number.unwrap_or(u16::MAX)).or_default().insert_str(0, &rows);
        }
        let settings =
            Settings { model: Some(self.cost_model.model), category: self.category, ..source.settings.clone() };
        let header = format!("{}\n{}", settings.format_line("#"), annotations.format_header());
        let code = basic::format_listing(program, self.cost_model.model);
        // A comment after a long row can be read as its continuation in a printout, unless a blank row precedes it.
        let mut texts = [Some(""), Some("\n"), None].into_iter().map(|separator| {
            let (mut text, mut comments) = (header.clone(), comments_by_line.clone());
            let mut format_comments =
                |number: u16| Some([separator?, &comments.remove(&number).filter(|rows| !rows.is_empty())?].concat());
            for row in code.lines() {
                text.extend(row.split(' ').next().and_then(|number| format_comments(number.parse().ok()?)));
                text.extend([row, "\n"]);
            }
            text + &format_comments(u16::MAX).unwrap_or_default()
        });
        let text = texts.find(|text| Listing::new(text, self.cost_model.model).program.bytes == program.bytes)?;
        Some(if text.contains("\\{=") { remove_slot_escapes(&text, self.cost_model) } else { text })
    }
}

/// Removes the escapes for the contents of DEF FN parameter slots, which each call overwrites.
fn remove_slot_escapes(text: &str, cost_model: CostModel) -> String {
    let listing = Listing::new(text, cost_model.model);
    let slots = listing.tokens().filter(|token| token.kind == TokenKind::ParameterSlot);
    let escapes = slots.map(|slot| listing.span(&slot.range)).filter(|span| text[span.clone()].starts_with("\\{="));
    apply_edits(text, &escapes.map(|span| Edit { span, text: String::new() }).collect::<Vec<_>>())
}
