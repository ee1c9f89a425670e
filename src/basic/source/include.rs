//! The `#include` directive.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::IncludeMap;
use super::reader::{SourceEntry, SourceReader};
use crate::basic::tokenizer::CompactSpan;
use crate::common::{Diagnostic, FileSpan, MAIN_FILE, Span};

const MAX_INCLUDE_COUNT: usize = 64;

/// Returns the path and the text of the file that an `#include` names.
pub type IncludeReader<'a> = &'a dyn Fn(&str) -> Result<(PathBuf, Arc<str>), IncludeError>;

#[derive(Debug, thiserror::Error)]
pub enum IncludeError {
    #[error("the listing has no directory; save it first")]
    NoDirectory,
    #[error("there is no such file beside the listing")]
    NotFound,
    #[error("the file cannot be read: {0}")]
    Unreadable(Box<dyn std::error::Error + Send + Sync>),
    #[error("it is included already")]
    Duplicate,
    #[error("a listing may include at most {MAX_INCLUDE_COUNT} files")]
    TooManyFiles,
}

#[derive(Clone, Debug)]
pub struct IncludedFile {
    /// The operand of the directive.
    pub name: String,
    pub path: PathBuf,
    pub text: Arc<str>,
    pub directive: FileSpan,
}

/// The items of included files, each with its file index and with its spans in that file.
#[derive(Default)]
pub struct IncludedItems {
    /// The index of the file that is being read.
    current_file: usize,
    /// Keyed by the index in `SourceReader::entries`.
    entries: BTreeMap<usize, (usize, SourceEntry)>,
    /// Keyed by the index in `ParsedSource::diagnostics`.
    diagnostics: BTreeMap<usize, Diagnostic>,
    comments: Vec<FileSpan>,
}

impl SourceReader<'_> {
    /// Reads the lines of the file that `row` names. They all map to `span`, the directive.
    pub fn read_include(&mut self, row: &str, span: &Span) {
        let name = row["#include".len()..].trim().trim_matches(['"', '\'', '<', '>']).to_owned();
        let result = if self.included_names.len() >= MAX_INCLUDE_COUNT {
            Err(IncludeError::TooManyFiles)
        } else if self.included_names.contains(&name) {
            Err(IncludeError::Duplicate)
        } else {
            (self.include)(&name)
        };
        self.included_names.push(name.clone());
        match result {
            Ok((path, text)) => {
                let directive = FileSpan { file: self.included_items.current_file, span: span.clone() };
                self.read_included_file(IncludedFile { name, path, text, directive });
            }
            Err(reason) => {
                let message = format!("cannot include {name}: {reason}");
                self.source.diagnostics.push(Diagnostic::error("include", span.clone(), message));
            }
        }
        self.source.comments.push(span.clone());
    }

    fn read_included_file(&mut self, included: IncludedFile) {
        let entry_count = self.entries.len();
        let comment_count = self.source.comments.len();
        let diagnostic_count = self.source.diagnostics.len();
        self.source.included_files.push(included.clone());
        let file = self.source.included_files.len();
        self.included_items.current_file = file;
        self.read(&included.text);

        let (items, directive) = (&mut self.included_items, included.directive);
        items.current_file = directive.file;
        items.comments.extend(self.source.comments.drain(comment_count..).map(|span| FileSpan { file, span }));
        // An item of a nested file has been recorded already.
        for (index, diagnostic) in self.source.diagnostics.iter_mut().enumerate().skip(diagnostic_count) {
            items.diagnostics.entry(index).or_insert_with(|| Diagnostic { file, ..diagnostic.clone() });
            diagnostic.span = directive.span.clone();
            diagnostic.fix = None;
        }
        for (index, entry) in self.entries.iter_mut().enumerate().skip(entry_count) {
            items.entries.entry(index).or_insert_with(|| (file, entry.clone()));
            map_entry_spans(entry, |_| directive.span.clone());
            if let SourceEntry::Line(line) = entry {
                line.rows.clear();
            }
        }
    }

    /// Changes every span that has been read to its position in the expanded text that `map` describes.
    pub fn expand_spans(&mut self, map: &IncludeMap) {
        let mut items = std::mem::take(&mut self.included_items);
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let mut file = MAIN_FILE;
            if let Some((included_file, mut original)) = items.entries.remove(&index) {
                // A row after the directive can continue the file's last line.
                if let (SourceEntry::Line(original), SourceEntry::Line(line)) = (&mut original, &mut *entry) {
                    let end = CompactSpan::from_span(&(original.span.end..original.span.end));
                    let continuation = line.chars.iter().skip(original.chars.len());
                    original
                        .chars
                        .extend(continuation.map(|&character| super::SourceChar { origin: end, ..character }));
                }
                (file, *entry) = (included_file, original);
            }
            map_entry_spans(entry, |span| map.expand_span(file, span));
        }
        for (index, diagnostic) in self.source.diagnostics.iter_mut().enumerate() {
            if let Some(original) = items.diagnostics.remove(&index) {
                *diagnostic = original;
            }
            map.expand_diagnostic(diagnostic);
        }
        for comment in &mut self.source.comments {
            *comment = map.expand_span(MAIN_FILE, comment);
        }
        self.source.comments.extend(items.comments.iter().map(|comment| map.expand_span(comment.file, &comment.span)));
    }
}

fn map_entry_spans(entry: &mut SourceEntry, map_span: impl Fn(&Span) -> Span) {
    match entry {
        SourceEntry::Label(_, span) => *span = map_span(span),
        SourceEntry::Line(line) => {
            let number_span = line.number.as_mut().map(|(_, span)| span);
            for span in line.rows.iter_mut().chain(number_span).chain([&mut line.span]) {
                *span = map_span(span);
            }
            for character in &mut line.chars {
                character.origin = CompactSpan::from_span(&map_span(&character.origin.span()));
            }
        }
    }
}
