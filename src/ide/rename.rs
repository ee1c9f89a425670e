//! Renames a variable, a label or another symbol in all files of a program.

use super::{AnalyzedFile, find_references, find_variable_key};
use crate::basic::Listing;
use crate::basic::refactor::{self, RefactorError};
use crate::basic::structured::rename_word;
use crate::common::{Edit, FileEdit, FileSpan, Span};
use crate::project::Program;

#[derive(Debug, thiserror::Error)]
pub enum RenameError {
    #[error(transparent)]
    Variable(#[from] RefactorError),
    #[error("`{0}` is not a valid name: it must consist of letters, digits and `_`, and not start with a digit")]
    InvalidName(String),
    #[error("the program has errors, which can hide uses of the name; fix them first")]
    HasErrors,
    #[error("`{name}` cannot be used: {message}")]
    CausesError { name: String, message: String },
    #[error("`{0}` cannot be used: it hides another symbol or is hidden by one, which changes the program's bytes")]
    ChangesProgram(String),
}

#[derive(Clone, Debug)]
pub enum RenameTarget {
    /// The key of a BASIC variable.
    Variable(String),
    /// A name of a structured source, with its offset in the expanded text.
    Word(String, usize),
    /// A name that is not part of the built program, with the span of each of its occurrences.
    Symbol(String, Vec<FileSpan>),
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Lists the spans of the names in the `span` of `text`.
fn list_names(text: &str, span: Span) -> impl DoubleEndedIterator<Item = Span> {
    let names = text[span].split(|character| !is_name_character(character)).filter(|name| !name.is_empty());
    names.map(move |name| {
        let start = name.as_ptr().addr() - text.as_ptr().addr();
        start..start + name.len()
    })
}

impl RenameTarget {
    pub fn find(file: AnalyzedFile, offset: usize) -> Option<RenameTarget> {
        if let Some(word) = file.find_structured_word(offset) {
            let spelling = &file.program.listing()?.expanded_text(file.program.text())[word.span.clone()];
            let name = spelling.trim_matches(['@', ':']).to_owned();
            return word.kind.is_name().then_some(RenameTarget::Word(name, word.span.start));
        }
        if let Some(key) = find_variable_key(file, offset) {
            return Some(RenameTarget::Variable(key));
        }
        let references = find_references(file, offset);
        let definition = references.iter().find(|reference| reference.is_write)?;
        let text = file.program.source_file(definition.file).1;
        let name = &text[list_names(text, definition.span.clone()).next_back()?];
        let mut spans = Vec::new();
        for reference in &references {
            // A reference can be a qualified name, or a call with its arguments.
            let text = file.program.source_file(reference.file).1;
            let head_length = text[reference.span.clone()].find(['(', ' ']).unwrap_or(reference.span.len());
            let mut names = list_names(text, reference.span.start..reference.span.start + head_length);
            let span = names.rfind(|span| text[span.clone()].eq_ignore_ascii_case(name));
            spans.extend(span.map(|span| FileSpan { file: reference.file, span }));
        }
        spans.sort_by_key(|found| (found.file, found.span.start));
        spans.dedup();
        Some(RenameTarget::Symbol(name.to_owned(), spans))
    }

    pub fn name(&self) -> &str {
        match self {
            RenameTarget::Variable(key) => key.trim_end_matches("()"),
            RenameTarget::Word(name, _) | RenameTarget::Symbol(name, _) => name,
        }
    }

    /// `program` is the one in which the target was found. Renaming a symbol is verified by a build, which can take
    /// seconds.
    pub fn compute_edits(&self, program: &Program, new_name: &str) -> Result<Vec<FileEdit>, RenameError> {
        let spans = match self {
            RenameTarget::Variable(key) => {
                return edit_listing(program, |text, listing| refactor::rename_variable(text, listing, key, new_name));
            }
            RenameTarget::Word(_, offset) => {
                return edit_listing(program, |text, listing| rename_word(text, listing, *offset, new_name));
            }
            RenameTarget::Symbol(_, spans) => spans,
        };
        if !new_name.chars().all(is_name_character)
            || new_name.chars().next().is_none_or(|first| first.is_ascii_digit())
        {
            return Err(RenameError::InvalidName(new_name.to_owned()));
        }
        if program.fatal_diagnostics().next().is_some() {
            return Err(RenameError::HasErrors);
        }
        let create_edit = |found: &FileSpan| FileEdit {
            file: found.file,
            edit: Edit { span: found.span.clone(), text: new_name.to_owned() },
        };
        let edits: Vec<FileEdit> = spans.iter().map(create_edit).collect();
        let renamed = program.with_edits(&edits);
        if let Some(error) = renamed.fatal_diagnostics().next() {
            return Err(RenameError::CausesError { name: new_name.to_owned(), message: error.message.clone() });
        }
        if find_built_bytes(&renamed) != find_built_bytes(program) {
            return Err(RenameError::ChangesProgram(new_name.to_owned()));
        }
        Ok(edits)
    }
}

/// Converts the edits that `compute_edits` gives for the expanded listing to edits of its files.
fn edit_listing(
    program: &Program,
    compute_edits: impl FnOnce(&str, &Listing) -> Result<Vec<Edit>, RefactorError>,
) -> Result<Vec<FileEdit>, RenameError> {
    let Some(listing) = program.listing() else { return Ok(Vec::new()) };
    let edits = compute_edits(listing.expanded_text(program.text()), listing.expanded())?;
    Ok(edits.into_iter().map(|edit| listing.resolve_edit(edit)).collect())
}

fn find_built_bytes(program: &Program) -> Vec<&[u8]> {
    let assembled = program.iter_assembly_units().map(|unit| &unit.assembly.prg[..]);
    assembled.chain(program.listing().map(|listing| &listing.program.bytes[..])).collect()
}
