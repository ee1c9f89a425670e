//! What the size hints of both CPUs share: which statements can be edited, which bytes must not move, and the hints
//! that do not depend on the instruction set.

mod blocks;
mod frozen_bytes;
mod shared_tails;

pub use blocks::{BlockMap, ranges_overlap};
pub use frozen_bytes::{FrozenBytes, FrozenBytesBuilder};
pub use shared_tails::TailInstruction;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::asm::{Assembly, ContentKind, GlobalSpan, SourceMapEntry};
use crate::common::{Diagnostic, Edit, FileSpan, Severity};

pub struct HintBuilder<'a> {
    pub assembly: &'a Assembly,
    /// The entry point, and every address that has a label or is the target of a jump.
    jump_targets: &'a FxHashSet<u16>,
    frozen_bytes: FrozenBytes,
    /// The number of instructions that each statement emitted.
    emit_counts: FxHashMap<GlobalSpan, usize>,
}

impl<'a> HintBuilder<'a> {
    pub fn new(assembly: &'a Assembly, jump_targets: &'a FxHashSet<u16>, frozen_bytes: FrozenBytes) -> Self {
        let mut emit_counts = FxHashMap::default();
        for entry in assembly.source_map.iter().filter(|entry| entry.kind == ContentKind::Code) {
            *emit_counts.entry(entry.span).or_default() += 1;
        }
        HintBuilder { assembly, jump_targets, frozen_bytes, emit_counts }
    }

    /// Whether an edit of the statement changes `entry` alone, and nothing depends on its bytes or its length.
    pub fn is_editable(&self, entry: &SourceMapEntry) -> bool {
        let has_operand_label = entry.addresses().skip(1).any(|address| self.jump_targets.contains(&(address as u16)));
        entry.call.is_none()
            && self.emit_counts[&entry.span] == 1
            && !self.assembly.unbraced_bodies.contains(&entry.span)
            && !has_operand_label
            && !self.frozen_bytes.overlaps(entry.addresses())
    }

    /// Whether `entry` is editable, and is reached only from the instruction before it.
    pub fn is_removable(&self, entry: &SourceMapEntry) -> bool {
        self.is_editable(entry) && !self.jump_targets.contains(&entry.address)
    }

    /// The hint has a fix if there are `edits`, and all are in the file of `span`.
    pub fn build_hint(
        &self,
        rule: &'static str,
        span: GlobalSpan,
        message: String,
        edits: &[(GlobalSpan, &str)],
    ) -> Diagnostic {
        let FileSpan { file, span } = self.assembly.resolve_span(span);
        let hint = Diagnostic { file, ..Diagnostic::new(Severity::Hint, rule, span, message) };
        if edits.is_empty() || edits.iter().any(|&(span, _)| self.assembly.resolve_span(span).file != file) {
            return hint;
        }
        let source = &self.assembly.files[file].text;
        let create_edit = |&(span, text): &(GlobalSpan, &str)| {
            let span = self.assembly.resolve_span(span).span;
            let row_start = source[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
            let row = row_start..source[span.end..].find('\n').map_or(source.len(), |length| span.end + length + 1);
            let empties_row = text.is_empty() && source[row.clone()].trim() == &source[span.clone()];
            Edit { span: if empties_row { row } else { span }, text: text.into() }
        };
        hint.with_fix("Save the bytes", edits.iter().map(create_edit).collect())
    }
}

/// Whether `operand` is one number. A named constant may equal a register's value only by coincidence.
pub fn is_literal(operand: &str) -> bool {
    operand.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '$' | '%' | '#'))
        && operand[1..].chars().all(|digit| digit.is_ascii_hexdigit() || matches!(digit, '_' | 'x' | 'h' | 'H'))
        && operand != "$"
}
