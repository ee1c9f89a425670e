//! Checks a statement of the machine's BASIC for the mistakes that lowering would hide or make obscure.

use super::lexer::{Lexeme, LexemeKind, continues_assignment};
use super::words::DeclaredNames;
use super::{RULE, list_keywords};
use crate::basic::parser::find_foreign_keyword;
use crate::basic::{Dialect, KeywordClass};
use crate::common::{Diagnostic, Edit};

/// How similar a word must be to a keyword for that to be suggested, from 0 to 1.
const MIN_SIMILARITY: f32 = 0.6;

/// Returns `lexemes` with the LET, GOTO and semicolons that the author may omit.
pub fn complete_statement(
    lexemes: &[Lexeme],
    declared: &DeclaredNames,
    dialect: &dyn Dialect,
) -> Result<Vec<Lexeme>, Diagnostic> {
    let first = &lexemes[0];
    let create_keyword =
        |name: &str| dialect.find_keyword(name).map(|keyword| Lexeme::create_keyword(keyword, first.start()));
    let target = &lexemes[usize::from(lexemes.len() > 1 && (first.is("LET") || first.is("FOR")))..];
    let is_assignment = continues_assignment(&target[1..]);
    let prefix = match (first.kind, target[0].kind) {
        (_, LexemeKind::Constant) if is_assignment => {
            let message = format!("`{}` is a constant, and cannot be assigned", target[0].spelling());
            return Err(Diagnostic::error(RULE, target[0].span(), message));
        }
        (_, LexemeKind::Keyword(keyword)) if is_assignment && keyword.class == KeywordClass::Function => {
            let message = format!("{} is a keyword, and cannot be a name", keyword.name);
            return Err(Diagnostic::error(RULE, target[0].span(), message));
        }
        (LexemeKind::Variable, _) if is_assignment => {
            create_keyword("LET").filter(|_| !dialect.grammar().has_optional_let)
        }
        (LexemeKind::Variable | LexemeKind::Constant, _) => {
            return Err(explain_unknown_word(lexemes, declared, dialect));
        }
        (LexemeKind::Label, _) => create_keyword("GOTO"),
        (LexemeKind::Number, _) => return Err(report_line_number(first)),
        _ => None,
    };
    let takes_line = |lexeme: &Lexeme| ["GOTO", "GOSUB", "RESTORE", "RUN"].iter().any(|keyword| lexeme.is(keyword));
    if let Some(index) = lexemes.iter().position(takes_line) {
        let is_number = |lexeme: &&Lexeme| matches!(lexeme.kind, LexemeKind::Number | LexemeKind::Constant);
        let mut targets = lexemes[index + 1..].split(|lexeme| lexeme.is(",")).filter_map(<[Lexeme]>::first);
        if let Some(number) = targets.find(is_number) {
            return Err(report_line_number(number));
        }
        if index + 1 == lexemes.len() && lexemes[index].key.starts_with("GO") {
            return Err(Diagnostic::error("label", lexemes[index].span(), "expected a label, such as `@start`"));
        }
    }
    let mut completed = Vec::from_iter(prefix);
    let is_print = dialect.grammar().has_optional_semicolons && first.key.starts_with("PRINT");
    for lexeme in lexemes {
        if is_print && is_operand(lexeme) && completed.last().is_some_and(is_operand) {
            completed.push(Lexeme::generate(LexemeKind::Symbol, ";", lexeme.start()));
        }
        completed.push(lexeme.clone());
    }
    check_adjacent_operands(&completed, dialect)?;
    Ok(completed)
}

fn is_operand(lexeme: &Lexeme) -> bool {
    lexeme.kind.is_name() || lexeme.kind == LexemeKind::Number
}

/// Both ROMs ignore spaces, and would read two operands as one name or number.
pub fn check_adjacent_operands(lexemes: &[Lexeme], dialect: &dyn Dialect) -> Result<(), Diagnostic> {
    let has_binary_digits = lexemes.iter().any(|lexeme| lexeme.is("BIN"));
    let is_joined = |pair: &&[Lexeme; 2]| {
        pair.iter().all(is_operand)
            && !(has_binary_digits && pair.iter().all(|lexeme| lexeme.kind == LexemeKind::Number))
    };
    let Some([left, right]) = lexemes.array_windows().find(is_joined) else { return Ok(()) };
    Err(report_foreign_keyword(right, dialect).unwrap_or_else(|| {
        let message =
            format!("expected an operator or a colon between `{}` and `{}`", left.spelling(), right.spelling());
        Diagnostic::error("syntax", right.span(), message)
    }))
}

fn report_line_number(number: &Lexeme) -> Diagnostic {
    let message = "a structured source has no line numbers: mark a row with `@name:`, and jump to `@name`";
    Diagnostic::error("line-number", number.span(), message)
}

fn report_foreign_keyword(word: &Lexeme, dialect: &dyn Dialect) -> Option<Diagnostic> {
    let keyword = find_foreign_keyword(|keyword| keyword == word.key.trim_end_matches("()"))?;
    let message = format!("{keyword} belongs to another BASIC: {} has no such keyword", dialect.name());
    Some(Diagnostic::error("foreign-keyword", word.span(), message))
}

/// Explains a statement that begins with a name and is not an assignment.
fn explain_unknown_word(lexemes: &[Lexeme], declared: &DeclaredNames, dialect: &dyn Dialect) -> Diagnostic {
    let (word, spelling) = (&lexemes[0], lexemes[0].spelling());
    let create_error = |message: String| Diagnostic::error("unknown-keyword", word.span(), message);
    let with_replacement = |error: Diagnostic, text: String| {
        error.with_fix(format!("Change to {text}"), vec![Edit { span: word.span(), text }])
    };
    let match_case = |keyword: &str| {
        if spelling.contains(char::is_uppercase) { keyword.to_owned() } else { keyword.to_ascii_lowercase() }
    };
    if declared.subroutines.contains(word.key.trim_end_matches("()")) {
        let error = create_error(format!("`{spelling}` is a SUB, which needs CALL"));
        return with_replacement(error, format!("{} {spelling}", match_case("CALL")));
    }
    if word.key == "exit" {
        return create_error("expected EXIT DO or EXIT SUB".to_owned());
    }
    if let Some(error) = report_foreign_keyword(word, dialect) {
        return error;
    }
    let keywords = dialect.keywords().iter().filter(|keyword| dialect.is_reserved(keyword)).chain(list_keywords());
    let commands: Vec<&str> =
        keywords.filter(|keyword| keyword.class == KeywordClass::Command).map(|keyword| keyword.name).collect();
    // The comparison is quadratic, and no keyword has this many letters.
    let upper_case = spelling[..spelling.len().min(16)].to_ascii_uppercase();
    match similar::get_close_matches(upper_case.as_str(), &commands, 1, MIN_SIMILARITY).first() {
        Some(keyword) => with_replacement(
            create_error(format!("`{spelling}` is not a command; the most similar one is {keyword}")),
            match_case(keyword),
        ),
        None => create_error(format!("`{spelling}` is not a command, and no `=` follows it")),
    }
}
