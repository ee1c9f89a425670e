//! An editable text with its selection and undo history.

use std::ops::RangeInclusive;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use crate::common::{Edit, Span, apply_edits};

/// After this time, the diff is approximate instead of minimal.
const DIFF_TIMEOUT: Duration = Duration::from_millis(20);

/// A range of byte offsets. Extending the selection moves `caret` and keeps `anchor`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub anchor: usize,
    pub caret: usize,
}

impl Selection {
    pub fn at(offset: usize) -> Self {
        Selection { anchor: offset, caret: offset }
    }

    pub fn span(self) -> Span {
        self.anchor.min(self.caret)..self.anchor.max(self.caret)
    }

    pub fn is_empty(self) -> bool {
        self.anchor == self.caret
    }
}

impl From<Span> for Selection {
    fn from(span: Span) -> Self {
        Selection { anchor: span.start, caret: span.end }
    }
}

/// Identifies one state of a buffer's text. Every edit creates a new revision, including an undo.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Revision(usize);

struct UndoStep {
    /// Applying the batches in reverse order restores the previous text.
    batches: Vec<Vec<Edit>>,
    selection: Selection,
}

/// One replacement in the text, recorded so that spans can be mapped between revisions.
struct Splice {
    removed: Span,
    inserted_length: usize,
}

impl Splice {
    fn map_span(&self, span: Span) -> Span {
        let Splice { removed, inserted_length } = self;
        let shifted = |offset: usize| offset - removed.len() + inserted_length;
        let start = if span.start >= removed.end { shifted(span.start) } else { span.start.min(removed.start) };
        let end = if span.end <= removed.start { span.end } else { shifted(span.end.max(removed.end)) };
        start..end.max(start)
    }
}

pub struct TextBuffer {
    text: String,
    line_starts: Vec<usize>,
    selection: Selection,
    undo: Vec<UndoStep>,
    redo: Vec<UndoStep>,
    /// Whether the next keystroke is merged into the last undo step.
    is_typing: bool,
    splices: Vec<Splice>,
}

impl TextBuffer {
    pub fn new(text: String) -> Self {
        TextBuffer {
            line_starts: line_starts(&text),
            text,
            selection: Selection::default(),
            undo: Vec::new(),
            redo: Vec::new(),
            is_typing: false,
            splices: Vec::new(),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn revision(&self) -> Revision {
        Revision(self.splices.len())
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// Returns the zero-based index of the line that contains `offset`.
    pub fn find_line_index(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// The span of line `index`, excluding the line break.
    pub fn line_span(&self, index: usize) -> Span {
        self.line_starts[index]..self.line_starts.get(index + 1).map_or(self.text.len(), |next| next - 1)
    }

    pub fn selection(&self) -> Selection {
        self.selection
    }

    pub fn selected_text(&self) -> &str {
        &self.text[self.selection.span()]
    }

    pub fn select(&mut self, selection: impl Into<Selection>) {
        let Selection { anchor, caret } = selection.into();
        let clamp_offset = |offset| self.text.floor_char_boundary(offset);
        self.selection = Selection { anchor: clamp_offset(anchor), caret: clamp_offset(caret) };
        self.is_typing = false;
    }

    /// Applies `edits` as one undo step. They can be in any order, but must not overlap.
    pub fn apply(&mut self, edits: Vec<Edit>) {
        self.record_edits(edits, false);
        self.is_typing = false;
    }

    /// Like [`TextBuffer::apply`], but merges `edits` into the previous undo step.
    pub fn amend(&mut self, edits: Vec<Edit>) {
        self.record_edits(edits, true);
        self.is_typing = false;
    }

    /// Replaces `span` as one undo step, and puts the caret after `text`.
    pub fn replace(&mut self, span: Span, text: &str) {
        let end = span.start + text.len();
        self.apply(vec![Edit { span, text: text.to_owned() }]);
        self.selection = Selection::at(end);
    }

    /// Like [`TextBuffer::replace`], but merges the keystrokes of one word into one undo step.
    pub fn type_text(&mut self, span: Span, text: &str) {
        let end = span.start + text.len();
        let merges_with_previous = self.is_typing && !text.starts_with(char::is_whitespace);
        self.record_edits(vec![Edit { span, text: text.to_owned() }], merges_with_previous);
        self.selection = Selection::at(end);
        self.is_typing = true;
    }

    /// Moves the caret without ending the word's undo step.
    pub fn move_typing_caret(&mut self, offset: usize) {
        self.selection = Selection::at(offset);
    }

    /// Replaces the whole text as one undo step. Only the differences are edited, which preserves the caret and the
    /// breakpoints.
    pub fn set_text(&mut self, text: &str) {
        self.apply(compute_diff_edits(&self.text, text));
    }

    /// The indices of the lines that overlap the selection.
    pub fn selected_lines(&self) -> RangeInclusive<usize> {
        let span = self.selection.span();
        self.find_line_index(span.start)..=self.find_line_index(span.end.saturating_sub(1).max(span.start))
    }

    /// Inserts `prefix` at the start of each selected line. If `add` is false, removes the matching part of `prefix`.
    pub fn prefix_lines(&mut self, prefix: &str, add: bool) {
        let edit = |line: Span| {
            let shared =
                self.text[line.clone()].bytes().zip(prefix.bytes()).take_while(|(actual, expected)| actual == expected);
            let (removed, text) = if add { (0, prefix) } else { (shared.count(), "") };
            Edit { span: line.start..line.start + removed, text: text.to_owned() }
        };
        self.apply(self.selected_lines().map(|index| edit(self.line_span(index))).collect());
    }

    /// The selected lines, without the last line break.
    fn selected_line_span(&self) -> Span {
        self.line_span(*self.selected_lines().start()).start..self.line_span(*self.selected_lines().end()).end
    }

    /// Inserts a copy of the selected lines below them, and moves the selection into it.
    pub fn duplicate_lines(&mut self) {
        let (lines, Selection { anchor, caret }) = (self.selected_line_span(), self.selection);
        self.apply(vec![Edit { span: lines.end..lines.end, text: format!("\n{}", &self.text[lines.clone()]) }]);
        self.select(Selection { anchor: anchor + lines.len() + 1, caret: caret + lines.len() + 1 });
    }

    pub fn delete_lines(&mut self) {
        let Span { start, end } = self.selected_line_span();
        self.replace(if end < self.text.len() { start..end + 1 } else { start.saturating_sub(1)..end }, "");
    }

    /// Moves the selected lines up or down by one line.
    pub fn move_lines(&mut self, down: bool) {
        let (first, last) = self.selected_lines().into_inner();
        let neighbour =
            if down { Some(last + 1).filter(|&next| next < self.line_count()) } else { first.checked_sub(1) };
        let Some(neighbour) = neighbour.map(|index| self.line_span(index)) else { return };
        let (start, end, text) = (self.line_span(first).start, self.line_span(last).end, &self.text[neighbour.clone()]);
        let (removed, at, text) = if down {
            (end..neighbour.end, start, format!("{text}\n"))
        } else {
            (neighbour.start..start, end, format!("\n{text}"))
        };
        let moved = |offset: usize| if down { offset + neighbour.len() + 1 } else { offset - neighbour.len() - 1 };
        let selection = Selection { anchor: moved(self.selection.anchor), caret: moved(self.selection.caret) };
        self.apply(vec![Edit { span: removed, text: String::new() }, Edit { span: at..at, text }]);
        self.select(selection);
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn undo(&mut self) {
        let inverse = self.undo.pop().map(|step| self.revert_step(step));
        self.redo.extend(inverse);
    }

    pub fn redo(&mut self) {
        let inverse = self.redo.pop().map(|step| self.revert_step(step));
        self.undo.extend(inverse);
    }

    /// Maps `span` from `revision` to the current revision. The result is empty if the text was deleted.
    pub fn map_span(&self, revision: Revision, span: Span) -> Span {
        self.splices[revision.0..].iter().fold(span, |span, splice| splice.map_span(span))
    }

    /// Maps `span` from the current revision back to `revision`. The result is empty if the text was inserted since.
    pub fn unmap_span(&self, revision: Revision, span: Span) -> Span {
        self.splices[revision.0..].iter().rev().fold(span, |span, Splice { removed, inserted_length }| {
            Splice { removed: removed.start..removed.start + inserted_length, inserted_length: removed.len() }
                .map_span(span)
        })
    }

    /// Starts a new revision with the same text.
    pub(super) fn advance_revision(&mut self) {
        self.splices.push(Splice { removed: 0..0, inserted_length: 0 });
    }

    fn record_edits(&mut self, mut edits: Vec<Edit>, merges_with_previous: bool) {
        edits.retain(|edit| self.text[edit.span.clone()] != edit.text);
        if edits.is_empty() {
            return;
        }
        let (selection, before) = (self.selection, self.revision());
        let inverse = self.splice_edits(edits);
        let moved = |offset| self.map_span(before, offset..offset).start;
        self.selection = Selection { anchor: moved(selection.anchor), caret: moved(selection.caret) };
        self.redo.clear();
        match self.undo.last_mut() {
            Some(step) if merges_with_previous => step.batches.push(inverse),
            _ => self.undo.push(UndoStep { batches: vec![inverse], selection }),
        }
    }

    fn revert_step(&mut self, step: UndoStep) -> UndoStep {
        let batches = step.batches.into_iter().rev().map(|edits| self.splice_edits(edits)).collect();
        let inverse = UndoStep { batches, selection: self.selection };
        self.select(step.selection);
        inverse
    }

    /// Applies `edits`, and returns their inverse.
    fn splice_edits(&mut self, mut edits: Vec<Edit>) -> Vec<Edit> {
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
        let (mut removed, mut inserted) = (0, 0);
        let mut inverse = Vec::with_capacity(edits.len());
        for Edit { span, text } in &edits {
            let start = span.start + inserted - removed;
            inverse.push(Edit { span: start..start + text.len(), text: self.text[span.clone()].to_owned() });
            self.splices.push(Splice { removed: start..start + span.len(), inserted_length: text.len() });
            removed += span.len();
            inserted += text.len();
        }
        self.text = apply_edits(&self.text, &edits);
        self.line_starts = line_starts(&self.text);
        inverse
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    std::iter::once(0).chain(text.match_indices('\n').map(|(newline, _)| newline + 1)).collect()
}

/// Returns the edits that transform `old` into `new`.
fn compute_diff_edits(old: &str, new: &str) -> Vec<Edit> {
    let offsets = |text: &str| text.char_indices().map(|(offset, _)| offset).chain([text.len()]).collect::<Vec<_>>();
    let (old_offsets, new_offsets) = (offsets(old), offsets(new));
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_chars(old, new);
    let mut edits = Vec::new();
    let (mut old_index, mut new_index) = (0, 0);
    for change in diff.ops() {
        let (old_end, new_end) = (old_index + change.old_range().len(), new_index + change.new_range().len());
        if change.tag() != DiffTag::Equal {
            let text = new[new_offsets[new_index]..new_offsets[new_end]].to_owned();
            edits.push(Edit { span: old_offsets[old_index]..old_offsets[old_end], text });
        }
        old_index = old_end;
        new_index = new_end;
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typing_a_word_is_one_undo_step() {
        let mut buffer = TextBuffer::new(String::new());
        for character in "10 CLS".split_inclusive(|_| true) {
            buffer.type_text(buffer.selection().span(), character);
        }
        buffer.undo();
        assert_eq!((buffer.text(), buffer.selection()), ("10", Selection::at(2)));
        buffer.redo();
        assert_eq!((buffer.text(), buffer.selection()), ("10 CLS", Selection::at(6)));
    }

    #[test]
    fn spans_are_mapped_through_edits() {
        let mut buffer = TextBuffer::new("10 CLS: STOP".into());
        let before = buffer.revision();
        buffer.set_text("5 REM £\n10 CLS:\n   STOP: RUN");
        assert_eq!(&buffer.text()[buffer.map_span(before, 8..12)], "STOP");
    }

    #[test]
    fn random_replacements_can_be_undone_and_redone() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = || (0..random.usize(..30)).map(|_| ['a', 'b', '£', '\n'][random.usize(..4)]).collect();
        let mut versions: Vec<String> = (0..300).map(|_| text()).collect();
        versions.dedup();
        let mut buffer = TextBuffer::new(versions[0].clone());
        for version in &versions[1..] {
            buffer.set_text(version);
        }
        for version in versions.iter().rev() {
            assert_eq!(buffer.text(), version);
            buffer.undo();
        }
        for version in &versions {
            assert_eq!(buffer.text(), version);
            buffer.redo();
        }
    }
}
