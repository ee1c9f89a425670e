//! Chooses unused variable names, and writes them so that the tokeniser reads no keyword in them.

use rustc_hash::FxHashSet;

use super::analysis::{ControlFlowGraph, EvaluatedStrings};
use super::{Dialect, Listing, StatementKind};
use crate::common::{Edit, Span};

/// Replaces `span` with `name`, and adds a space if `name` would form a keyword with the following text.
pub fn create_rename_edit(text: &str, listing: &Listing, span: Span, name: &str) -> Edit {
    let dialect = listing.dialect();
    let following = text[span.end..].split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let format = dialect.program_format();
    let mut replacement =
        if format.has_upper_case_names { listing.detokenize(&format.encode_name(name)) } else { name.to_owned() };
    if contains_keyword(dialect, name, following) {
        replacement.push(' ');
    }
    Edit { span, text: replacement }
}

/// Whether the tokeniser matches a keyword that starts inside `name` when `following` comes after it.
pub fn contains_keyword(dialect: &dyn Dialect, name: &str, following: &str) -> bool {
    let joined = format!("{name}{following}").to_ascii_uppercase();
    let keywords = dialect.embedded_keywords();
    (0..name.len()).any(|offset| keywords.iter().any(|keyword| joined[offset..].starts_with(keyword.name)))
}

/// Returns the keys of the parameters of all user functions.
pub fn list_parameter_keys(listing: &Listing) -> Vec<String> {
    let mut keys = Vec::new();
    for (_, _, statement) in listing.statements() {
        if let StatementKind::DefFn { parameters, .. } = &statement.kind {
            keys.extend(parameters.iter().map(|name| listing.dialect().to_variable_key(&name.text, false)));
        }
    }
    keys
}

/// Allocates short names that the program does not use.
#[derive(Clone)]
pub struct NameAllocator {
    dialect: &'static dyn Dialect,
    used_keys: FxHashSet<String>,
}

impl NameAllocator {
    pub fn new(graph: &ControlFlowGraph) -> NameAllocator {
        let listing = graph.listing;
        let mut used_keys: FxHashSet<String> =
            graph.uses.iter().map(|variable_use| variable_use.key.to_string()).collect();
        used_keys.extend(list_parameter_keys(listing));
        used_keys.extend(listing.list_saved_variables());
        let evaluated = EvaluatedStrings::new(listing);
        for letter in 'a'..='z' {
            let suffixes = ["", "$", "()"].map(str::to_owned).into_iter().chain(('0'..='9').map(String::from));
            let keys = suffixes.map(|suffix| format!("{letter}{suffix}"));
            used_keys.extend(keys.filter(|key| evaluated.find_reference(key).is_some()));
        }
        NameAllocator { dialect: listing.dialect(), used_keys }
    }

    /// Allocates a one-letter name with the type of `key`, preferably a letter of `key`.
    pub fn allocate_letter(&mut self, key: &str) -> Option<String> {
        let suffix = key.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
        let mut letters = key.chars().filter(char::is_ascii_lowercase).chain(('a'..='z').rev());
        let letter = letters.find(|letter| self.used_keys.insert(format!("{letter}{suffix}")))?;
        Some(format!("{letter}{}", suffix.trim_end_matches("()")))
    }

    /// Allocates a one-letter name with the type of `key`, or else a letter and a digit if the dialect allows that.
    pub fn allocate_short_name(&mut self, key: &str) -> Option<String> {
        let suffix = key.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
        self.allocate_letter(key).or_else(|| self.allocate_long_name(suffix))
    }

    /// Allocates a letter and a digit with the type `suffix`, if the dialect allows that.
    pub fn allocate_long_name(&mut self, suffix: &str) -> Option<String> {
        if self.dialect.grammar().requires_single_letter_names && !suffix.is_empty() {
            return None;
        }
        let mut names = ('a'..='z').flat_map(|letter| ('0'..='9').map(move |digit| format!("{letter}{digit}")));
        let name = names.find(|name| self.used_keys.insert(format!("{name}{suffix}")))?;
        Some(name + suffix.trim_end_matches("()"))
    }

    /// Allocates two characters, derived from `word`, that are unused with every type suffix.
    pub fn allocate_for_any_type(&mut self, word: &str) -> Option<String> {
        let first = word.chars().next()?;
        let is_available = |name: &String| {
            !contains_keyword(self.dialect, name, "")
                && !self.dialect.semantics().is_system_variable(name)
                && !self.used_keys.iter().any(|key| key.starts_with(name))
        };
        let name = word.chars().skip(1).chain('0'..='9').map(|second| format!("{first}{second}")).find(is_available)?;
        self.used_keys.extend(["", "$", "%", "()", "$()", "%()"].map(|suffix| format!("{name}{suffix}")));
        Some(name)
    }

    pub fn release(&mut self, key: &str) {
        self.used_keys.remove(key);
    }
}
