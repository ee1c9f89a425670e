//! The mapping between source names and the names in the interpreter.

use rustc_hash::{FxHashMap, FxHashSet};

use super::constants::{Constant, Constants};
use super::lexer::{Lexeme, LexemeKind};
use super::words::DeclaredNames;
use super::{RULE, StructuredRow};
use crate::basic::Dialect;
use crate::common::Diagnostic;

/// A variable, an array or a user function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceVariable {
    /// As it is first spelled, with `()` for an array.
    pub name: String,
    /// The interpreter's key, or `None` if the optimiser has removed the variable.
    pub key: Option<String>,
    pub is_function: bool,
}

impl SourceVariable {
    pub fn describe_removal(&self) -> String {
        format!("the optimiser has removed `{}`; the unoptimised build has it", self.name)
    }
}

#[derive(Clone, Debug, Default)]
pub struct SymbolTable {
    /// In the order of their first use.
    variables: Vec<SourceVariable>,
    /// The index in `variables` for the key of each lexeme.
    indices: FxHashMap<String, usize>,
    pub(super) constants: Constants,
    pub(super) declared: DeclaredNames,
}

/// The first use of a name.
struct NameRequest<'a> {
    lexeme: &'a Lexeme,
    requires_letter: bool,
}

impl SymbolTable {
    /// Gives each variable and function of `rows` a distinct name that is valid in `dialect`.
    pub(super) fn new(
        rows: &[StructuredRow],
        declared: DeclaredNames,
        constants: Constants,
        dialect: &dyn Dialect,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> SymbolTable {
        let (requests, indices) = collect_requests(rows, dialect);
        let to_variable = |request: &NameRequest| SourceVariable {
            name: request.lexeme.spelling() + if request.lexeme.key.ends_with("()") { "()" } else { "" },
            key: None,
            is_function: request.lexeme.kind == LexemeKind::Function,
        };
        let mut variables: Vec<SourceVariable> = requests.iter().map(to_variable).collect();
        let mut order: Vec<usize> = (0..requests.len()).collect();
        order.sort_by_key(|&index| !requests[index].requires_letter);
        let mut allocated = FxHashSet::default();
        let mut has_failed = false;
        for index in order {
            let request = &requests[index];
            variables[index].key = allocate_key(request, &indices, &mut allocated, dialect);
            if variables[index].key.is_none() && !std::mem::replace(&mut has_failed, true) {
                let limit = if request.requires_letter { "26 names of this kind" } else { "286 names of each type" };
                let message = format!("no name is left for `{}`: the build can have {limit}", variables[index].name);
                diagnostics.push(Diagnostic::error(RULE, request.lexeme.span(), message));
            }
        }
        let symbols = SymbolTable { variables, indices, constants, declared };
        if dialect.semantics().evaluates_strings {
            diagnostics.extend(rows.iter().flat_map(|row| symbols.check_evaluated_strings(row.lexemes())));
        }
        symbols
    }

    /// Lists the variables and arrays, without the functions.
    pub fn variables(&self) -> impl Iterator<Item = &SourceVariable> {
        self.variables.iter().filter(|variable| !variable.is_function)
    }

    /// Finds a variable by its source `name` in any letter case. The name of an array ends with `()`.
    pub fn find_variable(&self, name: &str) -> Option<&SourceVariable> {
        Some(&self.variables[*self.indices.get(&name.to_ascii_lowercase())?])
    }

    /// Returns the name of another variable or a constant that differs from `name` by one character or one transposition.
    pub fn find_similar_name(&self, name: &str) -> Option<&str> {
        /// Most shorter names are one edit apart.
        const MIN_NAME_LENGTH: usize = 4;
        let is_similar = |other: &&str| {
            let (left, right) = (name.to_ascii_lowercase().into_bytes(), other.to_ascii_lowercase().into_bytes());
            let prefix_length = left.iter().zip(&right).take_while(|(left, right)| left == right).count();
            let (left, right) = (&left[prefix_length..], &right[prefix_length..]);
            let suffix_length =
                left.iter().rev().zip(right.iter().rev()).take_while(|(left, right)| left == right).count();
            match (&left[..left.len() - suffix_length], &right[..right.len() - suffix_length]) {
                ([], [_]) | ([_], [] | [_]) => true,
                ([first, second], other) => other == [*second, *first],
                _ => false,
            }
        };
        let variables = self.variables().map(|variable| variable.name.trim_end_matches("()"));
        let names = variables.chain(self.constants().map(|constant| &*constant.name));
        names.filter(|_| name.len() >= MIN_NAME_LENGTH).filter(is_similar).min()
    }

    /// Returns the source name of the variable with the interpreter's `key`.
    pub fn find_source_name(&self, key: &str) -> Option<&str> {
        Some(&self.variables().find(|variable| variable.key.as_deref() == Some(key))?.name)
    }

    pub fn constants(&self) -> impl Iterator<Item = &Constant> {
        self.constants.values()
    }

    pub fn find_constant(&self, name: &str) -> Option<&Constant> {
        self.constants.get(&name.to_ascii_lowercase())
    }

    /// Returns the table for a build in which `map_key` gives each variable's new key, or `None` if it is removed.
    pub fn map_keys(&self, map_key: impl Fn(&str) -> Option<String>) -> SymbolTable {
        let mut symbols = self.clone();
        for variable in symbols.variables.iter_mut().filter(|variable| !variable.is_function) {
            variable.key = variable.key.as_deref().and_then(&map_key);
        }
        symbols
    }

    /// Reports each `VAL "…"` whose text names a variable or constant that has another name at run time.
    fn check_evaluated_strings(&self, lexemes: &[Lexeme]) -> Vec<Diagnostic> {
        let check_call = |index: usize| {
            let argument = lexemes[index + 1..].iter().take(8).find(|lexeme| !lexeme.is("("))?;
            let text = (argument.kind == LexemeKind::String).then(|| argument.spelling().to_ascii_lowercase())?;
            let is_renamed =
                |name: &str| self.find_variable(name).is_some_and(|variable| variable.key.as_deref() != Some(name));
            let mut words =
                text.split(|character: char| !character.is_ascii_alphanumeric() && !"_$".contains(character));
            let name = words.find(|word| {
                is_renamed(word) || is_renamed(&format!("{word}()")) || self.constants.contains_key(*word)
            })?;
            let message = format!("VAL cannot find `{name}`, because only variables of one letter keep their names");
            Some(Diagnostic::error(RULE, argument.span(), message))
        };
        (0..lexemes.len())
            .filter(|&index| lexemes[index].is("VAL") || lexemes[index].is("VAL$"))
            .filter_map(check_call)
            .collect()
    }
}

/// Lists the names in the order of their first use, and returns the index for each key.
fn collect_requests<'a>(
    rows: &'a [StructuredRow],
    dialect: &dyn Dialect,
) -> (Vec<NameRequest<'a>>, FxHashMap<String, usize>) {
    let (mut requests, mut indices) = (Vec::new(), FxHashMap::default());
    for lexemes in rows.iter().map(StructuredRow::lexemes) {
        // FOR and DEF FN name their loop variable and their parameters before the equals sign.
        let mut in_declaration = false;
        for lexeme in lexemes {
            in_declaration = lexeme.is("FOR") || lexeme.is("DEFFN") || in_declaration && !lexeme.is("=");
            if !matches!(lexeme.kind, LexemeKind::Variable | LexemeKind::Function) {
                continue;
            }
            let index = *indices.entry(lexeme.key.clone()).or_insert_with(|| {
                requests.push(NameRequest { lexeme, requires_letter: false });
                requests.len() - 1
            });
            let is_numeric_scalar = lexeme.kind == LexemeKind::Variable && !lexeme.key.ends_with(['$', ')']);
            requests[index].requires_letter |=
                dialect.grammar().requires_single_letter_names && (in_declaration || !is_numeric_scalar);
        }
    }
    (requests, indices)
}

/// Allocates a letter, or a letter and a digit, which no dialect can read as a keyword. A name of that form is kept.
fn allocate_key(
    request: &NameRequest,
    source_keys: &FxHashMap<String, usize>,
    allocated: &mut FxHashSet<String>,
    dialect: &dyn Dialect,
) -> Option<String> {
    let key = request.lexeme.key.as_str();
    if dialect.semantics().is_system_variable(key) {
        return Some(key.to_owned());
    }
    let (namespace, name) = key.split_at(if request.lexeme.kind == LexemeKind::Function { "fn ".len() } else { 0 });
    let (stem, suffix) = name.split_at(name.find(['$', '%', '(']).unwrap_or(name.len()));
    let letters = || stem.chars().filter(char::is_ascii_lowercase).chain('a'..='z');
    let pairs = letters().flat_map(|letter| ('0'..='9').map(move |digit| format!("{letter}{digit}")));
    let stems = letters().map(String::from).chain(pairs.take_while(|_| !request.requires_letter));
    let mut candidates = stems.map(|stem| format!("{namespace}{stem}{suffix}")).filter(|key| !allocated.contains(key));
    let can_keep = match stem.as_bytes() {
        [b'a'..=b'z'] => true,
        [b'a'..=b'z', b'0'..=b'9'] => !request.requires_letter,
        _ => false,
    };
    let chosen = if can_keep && !allocated.contains(key) {
        key.to_owned()
    } else {
        candidates.clone().find(|key| !source_keys.contains_key(key)).or_else(|| candidates.next())?
    };
    allocated.insert(chosen.clone());
    Some(chosen[namespace.len()..].to_owned())
}
