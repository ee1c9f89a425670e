//! CONST statements. A use of a constant is replaced with its expression, which the optimiser then folds.

use rustc_hash::FxHashMap;

use super::emit::Emitter;
use super::lexer::{Lexeme, LexemeKind, join_origins, measure_parentheses};
use super::{RULE, StructuredRow, SymbolTable, statement};
use crate::basic::{Fragment, KeywordClass};
use crate::common::{Diagnostic, Model, Span};

/// The maximum length of an expression in which all constants are replaced.
const MAX_LEXEME_COUNT: usize = 200;
/// The functions whose result depends only on their arguments.
const PURE_FUNCTIONS: &str =
    "ABS ACS ASC ASN ATN BIN CHR$ CODE COS EXP INT LEFT$ LEN LN LOG MID$ PI RIGHT$ SGN SIN SQR STR$ TAN";

#[derive(Clone, Debug)]
pub struct Constant {
    /// As it is spelled in its definition.
    pub name: String,
    pub name_span: Span,
    /// The expression as the author wrote it.
    pub value_span: Span,
    /// One literal or a parenthesised expression, without constants.
    pub(super) value: Vec<Lexeme>,
    is_string: bool,
}

/// The constants by their names in lower case.
pub type Constants = FxHashMap<String, Constant>;

/// Evaluates the CONST statements of `rows`, and marks all uses of their names.
pub(super) fn define_constants(
    rows: &mut [StructuredRow],
    model: Model,
    diagnostics: &mut Vec<Diagnostic>,
) -> Constants {
    let mut constants = Constants::default();
    for statement in rows.iter().flat_map(|row| row.lexemes().split(|lexeme| lexeme.is(":") || lexeme.is("ELSE"))) {
        let Some(index) = statement.iter().position(|lexeme| lexeme.is("CONST")) else { continue };
        let (mut separator, mut rest) = (&statement[index], &statement[index + 1..]);
        loop {
            let definition = &rest[..measure_item(rest)];
            if let Err(error) = define_constant(definition, separator, &mut constants, model) {
                diagnostics.push(error);
            }
            let [comma, tail @ ..] = &rest[definition.len()..] else { break };
            (separator, rest) = (comma, tail);
        }
    }
    for row in rows {
        if let StructuredRow::Code(lexemes) = row {
            mark_constants(lexemes, &constants, model);
            diagnostics.extend(check_literal_data(lexemes, &constants));
        }
    }
    constants
}

/// Returns the number of lexemes before the first comma outside parentheses.
fn measure_item(lexemes: &[Lexeme]) -> usize {
    let mut length = 0;
    while lexemes.get(length).is_some_and(|lexeme| !lexeme.is(",")) {
        length += measure_parentheses(&lexemes[length..]).max(1);
    }
    length
}

/// A constant with an invalid expression is defined as 0, so that its uses cause no further errors.
fn define_constant(
    definition: &[Lexeme],
    separator: &Lexeme,
    constants: &mut Constants,
    model: Model,
) -> Result<(), Diagnostic> {
    let (name, expression) = match definition {
        [name, equals, expression @ ..]
            if name.kind == LexemeKind::Variable && equals.is("=") && !expression.is_empty() =>
        {
            (name, expression)
        }
        _ => {
            let span = definition.first().unwrap_or(separator).span();
            return Err(Diagnostic::error(RULE, span, "expected a definition such as `CONST speed=3`"));
        }
    };
    if constants.contains_key(&name.key) || model.dialect().semantics().is_system_variable(&name.key) {
        return Err(Diagnostic::error(RULE, name.span(), format!("`{}` is already defined", name.spelling())));
    }
    let result = expand_expression(name, expression, constants, model);
    let (value, is_string) = result.clone().unwrap_or_else(|_| {
        let is_string = name.key.ends_with('$');
        let (kind, text) = if is_string { (LexemeKind::String, "\"\"") } else { (LexemeKind::Number, "0") };
        (vec![Lexeme::generate(kind, text, name.origin)], is_string)
    });
    let (name_span, value_span) = (name.span(), join_origins(expression).span());
    constants.insert(name.key.clone(), Constant { name: name.spelling(), name_span, value_span, value, is_string });
    result.map(drop)
}

/// Returns `expression` without constants, and whether it is a string.
fn expand_expression(
    name: &Lexeme,
    expression: &[Lexeme],
    constants: &Constants,
    model: Model,
) -> Result<(Vec<Lexeme>, bool), Diagnostic> {
    let origin = join_origins(expression);
    let create_error = |message: String| Diagnostic::error(RULE, origin.span(), message);
    let mut expression = expression.to_vec();
    mark_constants(&mut expression, constants, model);
    statement::check_adjacent_operands(&expression, model.dialect())?;
    let mut value = Vec::new();
    for (index, lexeme) in expression.iter().enumerate() {
        // The address of a user-defined graphic, as in `USR "a"`.
        let is_glyph_address =
            lexeme.is("USR") && expression.get(index + 1).is_some_and(|next| next.kind == LexemeKind::String);
        match lexeme.kind {
            LexemeKind::Constant => value.extend_from_slice(&constants[&lexeme.key].value),
            LexemeKind::Keyword(keyword)
                if keyword.class == KeywordClass::Function
                    && !is_glyph_address
                    && PURE_FUNCTIONS.split(' ').all(|function| function != keyword.name) =>
            {
                let message = format!("{} can give another value each time, so CONST cannot use it", keyword.name);
                return Err(Diagnostic::error(RULE, lexeme.span(), message));
            }
            kind if kind.is_name() => {
                let message = format!("`{}` is not a constant that is defined above", lexeme.spelling());
                return Err(Diagnostic::error(RULE, lexeme.span(), message));
            }
            _ => value.push(lexeme.clone()),
        }
        if value.len() > MAX_LEXEME_COUNT {
            return Err(create_error(format!("a constant may expand to at most {MAX_LEXEME_COUNT} numbers and signs")));
        }
    }
    let mut chars = Vec::new();
    Emitter::new(model.dialect(), &SymbolTable::default(), &[]).emit(&value, &mut chars, usize::MAX);
    let fragment =
        Fragment::parse_expression(&chars.iter().map(|character| character.value).collect::<String>(), model);
    if let Some(error) = fragment.first_error() {
        return Err(create_error(error.message.clone()));
    }
    if name.key.ends_with('$') && !fragment.syntax.is_string() {
        return Err(create_error("expected a string, found a number".to_owned()));
    }
    if value.len() > 1 && measure_parentheses(&value) < value.len() {
        value.insert(0, Lexeme::generate(LexemeKind::Symbol, "(", origin));
        value.push(Lexeme::generate(LexemeKind::Symbol, ")", origin));
    }
    Ok((value, fragment.syntax.is_string()))
}

/// Changes the kind of each variable in `lexemes` that names one of `constants`.
pub(super) fn mark_constants(lexemes: &mut [Lexeme], constants: &Constants, model: Model) {
    for lexeme in lexemes.iter_mut().filter(|lexeme| lexeme.kind == LexemeKind::Variable) {
        let name = lexeme.key.trim_end_matches("()");
        let can_be_sliced = |constant: &Constant| constant.is_string && model.dialect().grammar().has_string_slices;
        if constants.get(name).is_some_and(|constant| name == lexeme.key || can_be_sliced(constant)) {
            lexeme.key.truncate(name.len());
            lexeme.kind = LexemeKind::Constant;
        }
    }
}

/// Warns where an item of a literal DATA statement looks like the use of a constant.
fn check_literal_data(lexemes: &[Lexeme], constants: &Constants) -> Option<Diagnostic> {
    lexemes.array_windows().filter(|[data, items]| data.is("DATA") && items.kind == LexemeKind::Text).find_map(
        |[_, items]| {
            let text = items.spelling().to_ascii_lowercase();
            let name = text.split(',').map(str::trim).find(|item| constants.contains_key(*item))?;
            let message =
                format!("DATA holds text on this machine, so `{name}` is read as a string and not as the constant");
            Some(Diagnostic::warning("constant-in-data", items.span(), message))
        },
    )
}
