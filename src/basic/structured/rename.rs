//! Renames a variable, constant, function, SUB or label of a structured source.

use super::lexer::LexemeKind;
use super::words::find_keyword;
use crate::basic::Listing;
use crate::basic::annotations::find_documented_name;
use crate::basic::refactor::RefactorError;
use crate::common::{Edit, Span};

/// Renames the name at `offset`, also in the comment that describes it. The `$` or `%` of `name` is optional.
pub fn rename_word(text: &str, listing: &Listing, offset: usize, name: &str) -> Result<Vec<Edit>, RefactorError> {
    let (dialect, stem) = (listing.dialect(), name.trim().trim_start_matches('@').trim_end_matches(['$', '%']));
    let Some(structure) = &listing.structure else { return Ok(Vec::new()) };
    let Some(word) = structure.find_occurrences(offset).next() else { return Ok(Vec::new()) };
    let old_stem = text[find_stem(text, &word.span)].to_ascii_lowercase();
    let (namespace, suffix) = word.key.rsplit_once(&old_stem).unwrap_or_default();
    let new_key = format!("{namespace}{}{suffix}", stem.to_ascii_lowercase());
    let is_value = |kind| matches!(kind, LexemeKind::Variable | LexemeKind::Constant);
    let is_word =
        stem.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') && stem.chars().all(is_name_part);
    if !is_word || is_value(word.kind) && find_keyword(new_key.trim_end_matches("()"), dialect).is_some() {
        return Err(RefactorError::InvalidWord(name.to_owned()));
    }
    if let Some(key) = [&word.key, &new_key].into_iter().find(|key| dialect.semantics().is_system_variable(key))
        && is_value(word.kind)
    {
        return Err(RefactorError::SystemVariable(key.to_ascii_uppercase()));
    }
    let shares_namespace = |kind| kind == word.kind || is_value(kind) && is_value(word.kind);
    if new_key != word.key && structure.words.iter().any(|other| shares_namespace(other.kind) && other.key == new_key) {
        return Err(RefactorError::NameInUse(new_key));
    }
    let mut spans: Vec<Span> = structure.find_occurrences(offset).map(|word| word.span.clone()).collect();
    if is_value(word.kind) {
        spans.extend(find_documented_name(text, listing, word.key.trim_end_matches("()")));
    }
    Ok(spans.iter().map(|span| Edit { span: find_stem(text, span), text: stem.to_owned() }).collect())
}

fn is_name_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Returns `span` without the `@` and colon of a label, and without a type suffix.
fn find_stem(text: &str, span: &Span) -> Span {
    let start = span.start + usize::from(text[span.clone()].starts_with('@'));
    start..start + text[start..span.end].trim_end_matches(|character| !is_name_part(character)).len()
}
