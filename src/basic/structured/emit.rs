//! Converts lexemes to the text that a dialect tokenises.

use super::constants::mark_constants;
use super::lexer::{self, Lexeme, LexemeKind};
use super::{RULE, SymbolTable, statement, words};
use crate::basic::Dialect;
use crate::basic::source::SourceChar;
use crate::basic::tokenizer::CompactSpan;
use crate::common::{Diagnostic, Model};

/// Writes lexemes with the interpreter's names, and with values in place of constants and jump targets.
pub struct Emitter<'a> {
    dialect: &'a dyn Dialect,
    symbols: &'a SymbolTable,
    line_numbers: &'a [u16],
    has_upper_case_keywords: bool,
}

impl<'a> Emitter<'a> {
    pub fn new(dialect: &'a dyn Dialect, symbols: &'a SymbolTable, line_numbers: &'a [u16]) -> Emitter<'a> {
        let has_upper_case_keywords = !dialect.conventions().has_lower_case_keywords;
        Emitter { dialect, symbols, line_numbers, has_upper_case_keywords }
    }

    /// Follows the letter case of most keywords in `lexemes`, from which the dialect infers what capitals in strings mean.
    pub fn with_case_of<'l>(mut self, lexemes: impl Iterator<Item = &'l Lexeme>) -> Emitter<'a> {
        let keywords = lexemes.filter(|lexeme| matches!(lexeme.kind, LexemeKind::Keyword(_)));
        let vote =
            |keyword: &Lexeme| if keyword.chars[0].value.is_ascii_uppercase() && !keyword.is("?") { 1 } else { -1 };
        self.has_upper_case_keywords |= keywords.map(vote).sum::<isize>() > 0;
        self
    }

    /// Appends one line to `output`. Returns false if that exceeds `max_length` characters.
    pub fn emit(&self, lexemes: &[Lexeme], output: &mut Vec<SourceChar>, max_length: usize) -> bool {
        let start = output.len();
        lexemes.iter().all(|lexeme| {
            self.emit_lexeme(lexeme, None, start, output);
            output.len() <= max_length
        })
    }

    /// `constant_origin` is the use of the constant that `lexeme` is part of.
    fn emit_lexeme(
        &self,
        lexeme: &Lexeme,
        constant_origin: Option<CompactSpan>,
        start: usize,
        output: &mut Vec<SourceChar>,
    ) {
        let origin = constant_origin.unwrap_or(lexeme.origin);
        let text = match lexeme.kind {
            LexemeKind::Constant => {
                for part in &self.symbols.constants[&lexeme.key].value {
                    self.emit_lexeme(part, Some(origin), start, output);
                }
                return;
            }
            LexemeKind::Keyword(keyword) if self.has_upper_case_keywords => Some(keyword.name.to_owned()),
            LexemeKind::Keyword(keyword) => Some(keyword.name.to_ascii_lowercase()),
            LexemeKind::Variable | LexemeKind::Function => Some(self.format_name(&lexeme.key)),
            LexemeKind::Target(target) => Some(self.line_numbers[target].to_string()),
            _ => None,
        };
        let chars: Vec<SourceChar> = match text {
            Some(text) => text.chars().map(|value| SourceChar { value, origin }).collect(),
            None if constant_origin.is_some() => {
                lexeme.chars.iter().map(|&character| SourceChar { origin, ..character }).collect()
            }
            None => lexeme.chars.clone(),
        };
        let is_word_part =
            |character: &SourceChar| character.value.is_ascii_alphanumeric() || ".$%".contains(character.value);
        if output[start..].last().is_some_and(is_word_part) && chars.first().is_some_and(is_word_part) {
            output.push(SourceChar { value: ' ', origin: CompactSpan { end: origin.start, ..origin } });
        }
        output.extend(chars);
    }

    /// A name that could not be allocated has been reported, and any valid name does in its place.
    fn format_name(&self, source_key: &str) -> String {
        let key = self.symbols.find_variable(source_key).and_then(|variable| variable.key.as_deref());
        let name = key.unwrap_or(if source_key.contains('$') { "z$" } else { "z" }).trim_end_matches("()");
        let is_upper_case = self.has_upper_case_keywords && self.dialect.program_format().has_upper_case_names;
        if is_upper_case { name.to_ascii_uppercase() } else { name.to_owned() }
    }
}

/// Translates an expression or statements that use source names, such as those typed into the debugger.
pub fn translate_fragment(
    chars: &[SourceChar],
    symbols: &SymbolTable,
    model: Model,
) -> Result<Vec<SourceChar>, Diagnostic> {
    let dialect = model.dialect();
    let mut lexemes = words::classify(lexer::scan(chars, dialect), &symbols.declared, dialect);
    mark_constants(&mut lexemes, &symbols.constants, model);
    let mut completed = Vec::new();
    for part in lexemes.split_inclusive(|lexeme| lexeme.is(":") || lexeme.is("THEN")) {
        completed.extend(statement::complete_statement(part, &symbols.declared, dialect)?);
    }
    let mut output = Vec::new();
    for lexeme in &completed {
        let name = lexeme.spelling();
        let message = match (lexeme.kind, symbols.find_variable(&lexeme.key)) {
            (LexemeKind::Variable, None) if dialect.semantics().is_system_variable(&lexeme.key) => None,
            (LexemeKind::Variable | LexemeKind::Function, None) => Some(format!("the program has no `{name}`")),
            (LexemeKind::Variable, Some(variable)) if variable.key.is_none() => {
                return Err(Diagnostic::error(
                    super::REMOVED_VARIABLE_RULE,
                    lexeme.span(),
                    variable.describe_removal(),
                ));
            }
            (LexemeKind::Label | LexemeKind::Subroutine, _) => {
                Some(format!("use the command `goto` to go to `{name}`"))
            }
            (LexemeKind::Keyword(keyword), _) if dialect.find_keyword(keyword.name).is_none() => {
                Some(format!("{} can stand only in the source", keyword.name))
            }
            _ => None,
        };
        if let Some(message) = message {
            return Err(Diagnostic::error(RULE, lexeme.span(), message));
        }
        let is_system_variable = lexeme.kind == LexemeKind::Variable && symbols.find_variable(&lexeme.key).is_none();
        let plain = is_system_variable.then(|| Lexeme::generate(LexemeKind::Text, &lexeme.key, lexeme.origin));
        Emitter::new(dialect, symbols, &[]).emit_lexeme(plain.as_ref().unwrap_or(lexeme), None, 0, &mut output);
    }
    Ok(output)
}
