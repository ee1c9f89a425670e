//! Finds two runs of equal instructions that end in the same return or jump, so that the later can jump to the earlier.

use rustc_hash::FxHashMap;

use super::HintBuilder;
use crate::asm::{GlobalSpan, SourceMapEntry};
use crate::common::Diagnostic;

/// A tail is compared with this many earlier ones, which bounds the time for a program with many returns.
const MAX_CANDIDATE_COUNT: usize = 32;

pub struct TailInstruction<'a> {
    pub entry: &'a SourceMapEntry,
    /// False if its effect depends on its address, as that of a relative branch does.
    pub is_movable: bool,
    pub can_fall_through: bool,
}

/// The mnemonic and the length of the shortest unconditional jump from the first address to the second.
type TailJump = fn(u16, u16) -> (&'static str, u32);

impl HintBuilder<'_> {
    /// `instructions` are sorted by address.
    pub fn find_shared_tails(&self, instructions: &[TailInstruction], select_jump: TailJump) -> Vec<Diagnostic> {
        let mut ends_by_bytes: FxHashMap<&[u8], Vec<usize>> = FxHashMap::default();
        let mut hints = Vec::new();
        for (end, last) in instructions.iter().enumerate().filter(|(_, last)| !last.can_fall_through) {
            let earlier_ends = ends_by_bytes.entry(self.assembly.entry_bytes(last.entry)).or_default();
            let candidates = earlier_ends.iter().rev().take(MAX_CANDIDATE_COUNT).filter_map(|&earlier_end| {
                let count = self.count_shared(&instructions[..=earlier_end], &instructions[earlier_end + 1..=end]);
                let (tail, kept) = (&instructions[end + 1 - count..=end], &instructions[earlier_end + 1 - count]);
                let start = tail.first()?.entry.address;
                let (mnemonic, jump_length) = select_jump(start, kept.entry.address);
                let saved_count = (last.entry.addresses().end - u32::from(start)).checked_sub(jump_length)?;
                (saved_count > 0).then_some((saved_count, tail, kept.entry, mnemonic))
            });
            if let Some((saved_count, tail, kept, mnemonic)) = candidates.max_by_key(|&(saved_count, ..)| saved_count) {
                hints.push(self.build_tail_hint(tail, kept, mnemonic, saved_count));
            }
            earlier_ends.push(end);
        }
        hints
    }

    /// Counts the instructions at the end of `later` that a jump into `earlier` can replace.
    fn count_shared(&self, earlier: &[TailInstruction], later: &[TailInstruction]) -> usize {
        let (mut count, mut successors): (_, Option<[&SourceMapEntry; 2]>) = (0, None);
        for (kept, removed) in earlier.iter().rev().zip(later.iter().rev()) {
            let is_connected = successors.is_none_or(|[after_kept, after_removed]| {
                kept.can_fall_through
                    && kept.entry.addresses().end == u32::from(after_kept.address)
                    && removed.entry.addresses().end == u32::from(after_removed.address)
                    && self.is_removable(after_removed)
            });
            // Equal bytes from other text, such as two constants, may be equal only by coincidence.
            let is_equal = self.assembly.entry_bytes(kept.entry) == self.assembly.entry_bytes(removed.entry)
                && self.assembly.source_text(kept.entry.span) == self.assembly.source_text(removed.entry.span);
            let is_editable = self.is_editable(kept.entry) && self.is_editable(removed.entry);
            if !(is_connected && is_equal && kept.is_movable && is_editable) {
                break;
            }
            (count, successors) = (count + 1, Some([kept.entry, removed.entry]));
        }
        count
    }

    fn build_tail_hint(
        &self,
        tail: &[TailInstruction],
        kept: &SourceMapEntry,
        mnemonic: &str,
        saved_count: u32,
    ) -> Diagnostic {
        let (assembly, first) = (self.assembly, tail[0].entry);
        let kept_span = assembly.resolve_span(kept.span);
        let preceding_text = &assembly.files[kept_span.file].text[..kept_span.span.start];
        let (row, indent) = (preceding_text.matches('\n').count() + 1, preceding_text.rsplit('\n').next());
        let noun = if saved_count == 1 { "byte" } else { "bytes" };
        let message = format!(
            "the {} instructions from here repeat those from row {row}: a `{mnemonic}` there saves {saved_count} {noun}",
            tail.len()
        );
        // A new label must be visible from the jump, and must not start a new scope for local labels.
        let has_scopes = assembly.symbols.iter().any(|symbol| {
            symbol.name.contains(['.', '@']) || assembly.source_text(symbol.span).starts_with(['.', '@', '_'])
        });
        let label = (1..).map(|number| format!("tail{number}")).find(|name| assembly.find_symbol(name).is_none());
        let Some((label, indent)) = label.zip(indent).filter(|_| !has_scopes) else {
            return self.build_hint("shared-tail", first.span, message, &[]);
        };
        let row_start = kept.span.start - indent.len() as u32;
        let (definition, jump) = (format!("{label}:\n"), format!("{mnemonic} {label}"));
        let mut edits = vec![(GlobalSpan { start: row_start, end: row_start }, &*definition), (first.span, &*jump)];
        edits.extend(tail[1..].iter().map(|instruction| (instruction.entry.span, "")));
        let starts_row =
            assembly.source_map.iter().all(|other| !(row_start..kept.span.start).contains(&other.span.start));
        self.build_hint("shared-tail", first.span, message, if starts_row { &edits } else { &[] })
    }
}
