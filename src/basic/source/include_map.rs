//! The expanded text of a listing, in which each included file follows its `#include` directive.

use super::IncludedFile;
use crate::common::{Diagnostic, FileSpan, MAIN_FILE, Span};

/// A part of one file that is contiguous in the expanded text.
#[derive(Clone, Debug)]
struct Segment {
    source: FileSpan,
    expanded_start: usize,
}

/// The expanded text, and the mapping between its offsets and those of the files.
#[derive(Clone, Debug, Default)]
pub struct IncludeMap {
    pub text: String,
    /// Sorted by `expanded_start`. A line break separates each from the next.
    segments: Vec<Segment>,
}

impl IncludeMap {
    /// The file index of `included_files[i]` is `i + 1`.
    pub fn new(main_text: &str, included_files: &[IncludedFile]) -> IncludeMap {
        let mut map = IncludeMap::default();
        map.append_file(MAIN_FILE, main_text, included_files);
        map
    }

    fn append_file(&mut self, file: usize, text: &str, included_files: &[IncludedFile]) {
        let mut start = 0;
        for (index, included) in (1..).zip(included_files).filter(|(_, included)| included.directive.file == file) {
            let end = included.directive.span.end;
            self.append_segment(file, text, start..end);
            self.append_file(index, &included.text, included_files);
            start = end;
        }
        self.append_segment(file, text, start..text.len());
    }

    fn append_segment(&mut self, file: usize, text: &str, span: Span) {
        self.segments.push(Segment { source: FileSpan { file, span: span.clone() }, expanded_start: self.text.len() });
        self.text.push_str(&text[span]);
        self.text.push('\n');
    }

    /// Returns `None` if `offset` is outside `file`.
    pub fn expand_offset(&self, file: usize, offset: usize) -> Option<usize> {
        let Segment { source, expanded_start } =
            self.segments.iter().find(|segment| segment.source.file == file && offset <= segment.source.span.end)?;
        Some(expanded_start + offset - source.span.start)
    }

    pub fn expand_span(&self, file: usize, span: &Span) -> Span {
        let [start, end] = [span.start, span.end].map(|offset| self.expand_offset(file, offset).unwrap_or(0));
        start..end.max(start)
    }

    /// Converts a diagnostic of any file to one of the expanded text.
    pub fn expand_diagnostic(&self, diagnostic: &mut Diagnostic) {
        let file = std::mem::replace(&mut diagnostic.file, MAIN_FILE);
        diagnostic.span = self.expand_span(file, &diagnostic.span);
        for edit in diagnostic.fix.iter_mut().flat_map(|fix| &mut fix.edits) {
            edit.span = self.expand_span(file, &edit.span);
        }
    }

    /// A span that crosses a directive is cut off there.
    pub fn resolve_span(&self, span: &Span) -> FileSpan {
        let index = self.segments.partition_point(|segment| segment.expanded_start <= span.start) - 1;
        let Segment { source, expanded_start } = &self.segments[index];
        let resolve_offset = |offset: usize| (source.span.start + offset - expanded_start).min(source.span.end);
        FileSpan { file: source.file, span: resolve_offset(span.start)..resolve_offset(span.end.max(span.start)) }
    }
}
