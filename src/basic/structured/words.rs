//! Decides whether a word is a keyword, a variable, a function, a SUB or a label.

use rustc_hash::FxHashSet;

use super::lexer::{Lexeme, LexemeKind, continues_assignment, is_statement_start, join_origins};
use super::{StructuredRow, list_keywords};
use crate::basic::{Dialect, Keyword, KeywordClass};

/// The first words of keywords that have two.
const KEYWORD_PREFIXES: [&str; 4] = ["go", "def", "end", "exit"];

/// The names that a source declares, in lower case. They are needed before any word can be classified.
#[derive(Clone, Debug, Default)]
pub struct DeclaredNames {
    /// Scalars that are assigned, and arrays that are dimensioned, with `()`.
    assigned: FxHashSet<String>,
    /// Functions that are defined without a space, as in `DEF FNarea`, with their `fn`.
    joined_functions: FxHashSet<String>,
    labels: FxHashSet<String>,
    pub subroutines: FxHashSet<String>,
}

impl DeclaredNames {
    pub(super) fn collect(rows: &[StructuredRow]) -> DeclaredNames {
        let mut names = DeclaredNames::default();
        for row in rows {
            match row {
                StructuredRow::Label(label) => _ = names.labels.insert(label.key.clone()),
                StructuredRow::Code(lexemes) => names.add_row(lexemes),
            }
        }
        names
    }

    fn add_row(&mut self, lexemes: &[Lexeme]) {
        for (index, word) in lexemes.iter().enumerate().filter(|(_, lexeme)| lexeme.kind == LexemeKind::Word) {
            let (previous, next) = (&lexemes[..index], lexemes.get(index + 1));
            let follows = |keys: &[&str]| {
                previous.split_last().is_some_and(|(last, before)| last.is_word(keys) && is_statement_start(before))
            };
            let is_next = |key: &str| next.is_some_and(|next| next.is(key));
            let ends_item = next.is_none() || is_next(",") || is_next(":");
            if follows(&["sub"]) {
                self.subroutines.insert(word.key.clone());
            } else if follows(&["def"]) && word.key.len() > 2 && word.key.starts_with("fn") {
                self.joined_functions.insert(word.key.clone());
            } else if follows(&["dim"]) {
                self.assigned.insert(format!("{}()", word.key));
            } else if is_next("=") && (is_statement_start(previous) || follows(&["let", "for", "const"]))
                || ends_item && follows(&["read", "get", "input"])
            {
                self.assigned.insert(word.key.clone());
            }
        }
    }

    /// Whether the word `lexemes[0]`, which spells `keyword`, is a variable here. It can be only if it is assigned.
    fn shadows_keyword(
        &self,
        keyword: &Keyword,
        previous: &[Lexeme],
        lexemes: &[Lexeme],
        dialect: &dyn Dialect,
    ) -> bool {
        let (word, next) = (&lexemes[0], lexemes.get(1));
        let is_function = keyword.class == KeywordClass::Function;
        let is_array =
            !is_function && next.is_some_and(|next| next.is("(")) && self.assigned.contains(&format!("{}()", word.key));
        // A function without arguments stands exactly where a variable does.
        if !is_array && (!self.assigned.contains(&word.key) || is_function && keyword.signature.is_empty()) {
            return false;
        }
        if is_statement_start(previous) {
            return continues_assignment(&lexemes[1..]);
        }
        !previous.last().is_some_and(ends_operand)
            && (is_array || !next.is_some_and(|next| self.begins_operand(next, dialect)))
    }

    fn begins_operand(&self, lexeme: &Lexeme, dialect: &dyn Dialect) -> bool {
        match lexeme.kind {
            LexemeKind::Word => find_keyword(&lexeme.key, dialect).is_none_or(|keyword| {
                let is_variable = self.assigned.contains(&lexeme.key) && !matches!(keyword.name, "TO" | "STEP");
                keyword.class == KeywordClass::Function || keyword.name == "NOT" || is_variable
            }),
            LexemeKind::Symbol => lexeme.is("("),
            _ => true,
        }
    }

    /// `GO SUB @name` may also name a SUB.
    fn classify_jump_target(&self, key: &str) -> LexemeKind {
        if self.subroutines.contains(key) && !self.labels.contains(key) {
            LexemeKind::Subroutine
        } else {
            LexemeKind::Label
        }
    }
}

fn ends_operand(lexeme: &Lexeme) -> bool {
    match lexeme.kind {
        LexemeKind::Keyword(keyword) => keyword.class == KeywordClass::Function && keyword.signature.is_empty(),
        LexemeKind::Symbol => lexeme.is(")"),
        _ => true,
    }
}

/// Finds the keyword of `dialect` or of structured source that `word`, in lower case, spells without spaces.
pub fn find_keyword(word: &str, dialect: &dyn Dialect) -> Option<&'static Keyword> {
    let word = if word == "randomise" { "randomize" } else { word };
    let spells_word = |keyword: &&Keyword| {
        keyword.name.bytes().filter(|&byte| byte != b' ').map(|byte| byte.to_ascii_lowercase()).eq(word.bytes())
    };
    let native = dialect.find_keyword(word).filter(|keyword| dialect.is_reserved(keyword));
    native.or_else(|| list_keywords().iter().find(spells_word))
}

/// Matches a keyword at the start of `lexemes`, and returns it with the number of lexemes that spell it.
fn match_keyword(lexemes: &[Lexeme], dialect: &dyn Dialect) -> Option<(&'static Keyword, usize)> {
    let first = &lexemes[0];
    if let Some(second) = lexemes.get(1)
        && (second.is("#") || second.is("(") || second.kind == LexemeKind::Word && first.is_word(&KEYWORD_PREFIXES))
        && let Some(keyword) = find_keyword(&format!("{}{}", first.key, second.key), dialect)
    {
        return Some((keyword, 2));
    }
    Some((find_keyword(&first.key, dialect)?, 1))
}

/// Gives each word of a row its kind, and joins those that spell one keyword.
pub fn classify(lexemes: Vec<Lexeme>, declared: &DeclaredNames, dialect: &dyn Dialect) -> Vec<Lexeme> {
    let mut output: Vec<Lexeme> = Vec::with_capacity(lexemes.len());
    let mut rest = &lexemes[..];
    while let Some(lexeme) = rest.first() {
        let follows = |key: &str| output.last().is_some_and(|last| last.is(key));
        let with_kind = |kind| Lexeme { kind, ..lexeme.clone() };
        let mut length = 1;
        let classified = match lexeme.kind {
            LexemeKind::Label => with_kind(declared.classify_jump_target(&lexeme.key)),
            LexemeKind::Symbol
                if let Some(print) = dialect.find_keyword("PRINT")
                    && lexeme.is("?")
                    && dialect.abbreviate(print) == "?" =>
            {
                Lexeme::create_keyword(print, lexeme.origin)
            }
            LexemeKind::Word if follows("SUB") || follows("CALL") => with_kind(LexemeKind::Subroutine),
            LexemeKind::Word if follows("FN") || follows("DEFFN") => create_function(lexeme.clone()),
            LexemeKind::Word if is_bare_label(&output, rest, declared, dialect) => {
                with_kind(declared.classify_jump_target(&lexeme.key))
            }
            LexemeKind::Word if declared.joined_functions.contains(&lexeme.key) => {
                let (prefix, name) = split_function_prefix(lexeme);
                let definition = output.pop_if(|last| last.key == "def");
                let keywords: Vec<Lexeme> = definition.into_iter().chain([prefix]).collect();
                output.extend(classify(keywords, declared, dialect));
                create_function(name)
            }
            LexemeKind::Word => match match_keyword(rest, dialect) {
                Some((keyword, count)) if count > 1 || !declared.shadows_keyword(keyword, &output, rest, dialect) => {
                    length = count;
                    let keyword = Lexeme::create_keyword(keyword, join_origins(&rest[..count]));
                    Lexeme { chars: lexeme.chars.clone(), ..keyword }
                }
                _ if lexeme.key == "def"
                    && rest.get(1).is_some_and(|next| declared.joined_functions.contains(&next.key)) =>
                {
                    lexeme.clone()
                }
                _ => {
                    let is_slice = dialect.grammar().has_string_slices && lexeme.key.ends_with('$');
                    let is_array = !is_slice && rest.get(1).is_some_and(|next| next.is("("));
                    let key = format!("{}{}", lexeme.key, if is_array { "()" } else { "" });
                    Lexeme { key, ..with_kind(LexemeKind::Variable) }
                }
            },
            _ => lexeme.clone(),
        };
        output.push(classified);
        rest = &rest[length..];
    }
    output
}

/// Functions have their own namespace, which the prefix of the key keeps apart from variables.
fn create_function(name: Lexeme) -> Lexeme {
    Lexeme { kind: LexemeKind::Function, key: format!("fn {}", name.key), ..name }
}

/// Splits `FNarea` into the words `FN` and `area`.
fn split_function_prefix(word: &Lexeme) -> (Lexeme, Lexeme) {
    let create_part = |range: std::ops::Range<usize>| Lexeme {
        kind: LexemeKind::Word,
        key: word.key[range.clone()].to_owned(),
        origin: word.chars[range.start].origin.extend_to(word.chars[range.end - 1].origin),
        chars: word.chars[range].to_vec(),
    };
    (create_part(0..2), create_part(2..word.chars.len()))
}

/// Whether the word `lexemes[0]` is a label without its `@`.
fn is_bare_label(previous: &[Lexeme], lexemes: &[Lexeme], declared: &DeclaredNames, dialect: &dyn Dialect) -> bool {
    let ends_statement = lexemes.get(1).is_none_or(|next| next.is(":") || next.is_word(&["else"]));
    dialect.conventions().has_bare_labels
        && match previous {
            [.., last] if last.is("GOTO") || last.is("GOSUB") || last.is("RUN") => !lexemes[0].is_word(&["else"]),
            [.., last] if last.is("THEN") || last.is("ELSE") => {
                ends_statement
                    && declared.labels.contains(&lexemes[0].key)
                    && dialect.find_keyword(&lexemes[0].key).is_none()
            }
            [.., target, last] => last.is(",") && matches!(target.kind, LexemeKind::Label | LexemeKind::Subroutine),
            _ => false,
        }
}
