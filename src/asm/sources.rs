//! The source files of a build, spans in them, and the diagnostics for those spans.

use std::path::PathBuf;
use std::sync::Arc;

use crate::common::{Diagnostic, FileSpan, Severity, Span, offset_to_line_column};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
    /// The offset of `text` in the concatenation that [`GlobalSpan`] refers to.
    pub(super) base: u32,
    /// The index of the first import of `path`, which the [`FileSpan`]s of all its imports have.
    pub first_index: usize,
}

/// A byte range in the concatenation of all source files: the compact form of a [`FileSpan`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalSpan {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl GlobalSpan {
    pub(super) fn extend_to(self, last: GlobalSpan) -> GlobalSpan {
        GlobalSpan { start: self.start, end: last.end }
    }
}

pub(super) fn resolve_span(files: &[SourceFile], span: GlobalSpan) -> FileSpan {
    let SourceFile { base, first_index: file, .. } = files[files.partition_point(|file| file.base <= span.start) - 1];
    FileSpan { file, span: (span.start - base) as usize..(span.end - base) as usize }
}

/// Diagnostics beyond this count are dropped, because a loop could produce millions.
const MAX_DIAGNOSTIC_COUNT: usize = 500;

/// Appended to an error in text that other assemblers would treat as a comment.
pub(super) const SEMICOLON_ADVICE: &str = "a comment starts with `//`, and `;` only separates statements";

#[derive(Default)]
pub(super) struct SourceSet {
    pub files: Vec<SourceFile>,
    pub diagnostics: Vec<Diagnostic>,
}

impl SourceSet {
    pub fn total_size(&self) -> usize {
        self.files.last().map_or(0, |last| last.base as usize + last.text.len() + 1)
    }

    pub fn add_file(&mut self, path: PathBuf, text: &str) -> usize {
        let is_same = |file: &SourceFile| file.path.as_os_str() == path && *file.text == *text;
        let first_index = self.files.iter().position(is_same).unwrap_or(self.files.len());
        self.files.push(SourceFile { path, text: text.into(), base: self.total_size() as u32, first_index });
        self.files.len() - 1
    }

    pub fn find_file(&self, span: GlobalSpan) -> &SourceFile {
        &self.files[resolve_span(&self.files, span).file]
    }

    /// Returns the line number of `span`, starting at 1.
    pub fn compute_line_number(&self, span: GlobalSpan) -> usize {
        let FileSpan { file, span } = resolve_span(&self.files, span);
        offset_to_line_column(&self.files[file].text, span.start).0
    }

    pub fn source_text(&self, span: GlobalSpan) -> &str {
        let FileSpan { file, span } = resolve_span(&self.files, span);
        &self.files[file].text[span]
    }

    pub fn follows_semicolon(&self, span: GlobalSpan) -> bool {
        let FileSpan { file, span } = resolve_span(&self.files, span);
        self.files[file].text[..span.start].trim_end_matches([' ', '\t']).ends_with(';')
    }

    /// Returns the error for the definition of `name` at `span`, which repeats that at `first`.
    pub fn describe_duplicate(&self, name: &str, span: GlobalSpan, first: GlobalSpan) -> String {
        let (file, line) = (self.find_file(first), self.compute_line_number(first));
        let file_suffix = match file.path.file_name() {
            Some(name) if file.base != self.find_file(span).base => format!(" of {}", name.display()),
            _ => String::new(),
        };
        format!("`{name}` is already defined, on line {line}{file_suffix}")
    }

    /// Appends the location of `call` to each diagnostic from `first_diagnostic_index` on.
    #[cold]
    pub fn append_call_site(&mut self, first_diagnostic_index: usize, call: GlobalSpan) {
        let (file, line) = (self.find_file(call), self.compute_line_number(call));
        let caller = format!(" (called from line {line} of {})", file.path.file_name().unwrap_or_default().display());
        for diagnostic in &mut self.diagnostics[first_diagnostic_index..] {
            diagnostic.message.push_str(&caller);
        }
    }

    /// Adds `diagnostic` at `span`, unless that span already has a diagnostic with the same rule.
    #[cold]
    pub fn report(&mut self, span: GlobalSpan, diagnostic: impl FnOnce(Span) -> Diagnostic) {
        if self.diagnostics.len() < MAX_DIAGNOSTIC_COUNT {
            let FileSpan { file, span } = resolve_span(&self.files, span);
            let new_diagnostic = Diagnostic { file, ..diagnostic(span) };
            // Warnings may use only half of `MAX_DIAGNOSTIC_COUNT`, so that an error is never dropped because of them.
            let is_within_limit =
                new_diagnostic.severity == Severity::Error || self.diagnostics.len() < MAX_DIAGNOSTIC_COUNT / 2;
            let is_same = |existing: &Diagnostic| {
                (existing.file, &existing.span, existing.rule) == (file, &new_diagnostic.span, new_diagnostic.rule)
            };
            if is_within_limit && !self.diagnostics.iter().any(is_same) {
                self.diagnostics.push(new_diagnostic);
            }
        }
    }

    pub fn report_error(&mut self, rule: &'static str, span: GlobalSpan, message: impl Into<String>) {
        self.report(span, |span| Diagnostic::error(rule, span, message));
    }

    pub fn report_warning(&mut self, rule: &'static str, span: GlobalSpan, message: impl Into<String>) {
        self.report(span, |span| Diagnostic::warning(rule, span, message));
    }
}
