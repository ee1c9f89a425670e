//! A listing with its included files.
//!
//! The spans of a [`Listing`] refer to its main text, so an included line maps to its directive, and a rewrite of that
//! text leaves it alone. The expanded listing has the same program, but its spans refer to a text in which each file
//! follows its directive, and these resolve to any file. Without includes, a listing is its own expansion.

use super::Listing;
use super::source::IncludeMap;
use crate::common::{Diagnostic, Edit, FileEdit, FileSpan, MAIN_FILE, Span};

#[derive(Clone, Debug)]
pub(super) struct Expansion {
    pub listing: Listing,
    pub map: IncludeMap,
    /// The diagnostics of `listing`, each in its own file.
    pub diagnostics: Vec<Diagnostic>,
}

impl Listing {
    pub fn expanded(&self) -> &Listing {
        self.expansion.as_ref().map_or(self, |expansion| &expansion.listing)
    }

    /// The text that the spans of [`Listing::expanded`] refer to. `main_text` is that of this listing.
    pub fn expanded_text<'a>(&'a self, main_text: &'a str) -> &'a str {
        self.expansion.as_ref().map_or(main_text, |expansion| &expansion.map.text)
    }

    /// Like `self.diagnostics`, but each is in the file that causes it.
    pub fn file_diagnostics(&self) -> &[Diagnostic] {
        self.expansion.as_ref().map_or(&self.diagnostics, |expansion| &expansion.diagnostics)
    }

    /// Converts `offset` in `file` to an offset in the expanded text.
    pub fn expand_offset(&self, file: usize, offset: usize) -> Option<usize> {
        match &self.expansion {
            Some(expansion) => expansion.map.expand_offset(file, offset),
            None => (file == MAIN_FILE).then_some(offset),
        }
    }

    /// Converts a span of the expanded text to one of a file.
    pub fn resolve_span(&self, span: Span) -> FileSpan {
        match &self.expansion {
            Some(expansion) => expansion.map.resolve_span(&span),
            None => FileSpan { file: MAIN_FILE, span },
        }
    }

    pub fn resolve_edit(&self, edit: Edit) -> FileEdit {
        let FileSpan { file, span } = self.resolve_span(edit.span);
        FileEdit { file, edit: Edit { span, text: edit.text } }
    }

    /// Converts a diagnostic of the expanded text to one of a file. A fix that edits another file is dropped.
    pub fn resolve_diagnostic(&self, diagnostic: Diagnostic) -> Diagnostic {
        let FileSpan { file, span } = self.resolve_span(diagnostic.span);
        let fix = diagnostic.fix.and_then(|mut fix| {
            let edits = fix.edits.into_iter().map(|edit| self.resolve_edit(edit));
            fix.edits =
                edits.map(|resolved| (resolved.file == file).then_some(resolved.edit)).collect::<Option<_>>()?;
            Some(fix)
        });
        Diagnostic { file, span, fix, ..diagnostic }
    }
}
