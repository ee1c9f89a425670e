//! Messages about a span of a source text, and the edits that fix them.

use std::collections::BTreeMap;
use std::ops::Range;

/// Byte offsets into a source text.
pub type Span = Range<usize>;

/// The index of the main source among the source files of a build.
pub const MAIN_FILE: usize = 0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileSpan {
    /// An index into the source files of a build.
    pub file: usize,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Hint,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Hint => "hint",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEdit {
    /// An index into the source files of a build.
    pub file: usize,
    pub edit: Edit,
}

impl FileEdit {
    pub fn group_by_file(edits: &[FileEdit]) -> BTreeMap<usize, Vec<Edit>> {
        let mut groups: BTreeMap<usize, Vec<Edit>> = BTreeMap::new();
        for FileEdit { file, edit } in edits {
            groups.entry(*file).or_default().push(edit.clone());
        }
        groups
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// A stable kebab-case name that scripts can match.
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    /// The index of the source file that `span` is in.
    pub file: usize,
    pub span: Span,
    pub fix: Option<Fix>,
}

impl Diagnostic {
    pub fn new(severity: Severity, rule: &'static str, span: Span, message: impl Into<String>) -> Self {
        Diagnostic { rule, severity, message: message.into(), file: MAIN_FILE, span, fix: None }
    }

    pub fn error(rule: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, rule, span, message)
    }

    pub fn warning(rule: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, rule, span, message)
    }

    pub fn with_fix(self, title: impl Into<String>, edits: Vec<Edit>) -> Self {
        Diagnostic { fix: Some(Fix { title: title.into(), edits }), ..self }
    }
}

/// The edits may come in any order, but must not overlap.
pub fn apply_edits(text: &str, edits: &[Edit]) -> String {
    let mut sorted: Vec<&Edit> = edits.iter().collect();
    sorted.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let mut edited = String::with_capacity(text.len());
    let mut copied = 0;
    for edit in sorted {
        edited.push_str(&text[copied..edit.span.start]);
        edited.push_str(&edit.text);
        copied = edit.span.end;
    }
    edited + &text[copied..]
}

/// Returns the 1-based line and column of `offset`. The column counts characters.
pub fn offset_to_line_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
}
