//! Packs the statements and the DATA of an encoding into tokenised lines.

use super::{CodeContext, Encoding};

/// Stands for the number of the design's first line until that is known. No line number is longer.
pub(super) const FIRST_LINE_PLACEHOLDER: &str = "9999";

/// Whether RESTORE takes a line number, so that a design can find its DATA among the program's.
pub(super) fn restores_to_line(context: &CodeContext) -> bool {
    context.model.spec().graphics.loader_syntax().restores_to_line
}

/// Returns each entry of `encoding.statements`, followed by the DATA statements. If `restores` is set and there is
/// DATA, a RESTORE comes first.
pub(super) fn tokenize_encoding(encoding: &Encoding, context: &CodeContext, restores: bool) -> Vec<Vec<u8>> {
    let syntax = context.model.spec().graphics.loader_syntax();
    let mut statements = Vec::new();
    if restores && !encoding.data.is_empty() {
        let target = if syntax.restores_to_line { FIRST_LINE_PLACEHOLDER } else { "" };
        statements.push(context.tokenize(&(syntax.format_statement)("RESTORE", target)));
    }
    statements.extend(encoding.statements.iter().map(|text| context.tokenize(text)));
    let tokenize_data = |items: &[String]| context.tokenize(&(syntax.format_statement)("DATA", &items.join(",")));
    let mut items = &encoding.data[..];
    while !items.is_empty() {
        let counts: Vec<usize> = (1..=items.len().min(context.max_statement_length)).collect();
        let fits =
            |&count: &usize| context.measure_bytes(&tokenize_data(&items[..count])) <= context.max_statement_length;
        let (taken, rest) = items.split_at(counts.partition_point(fits).max(1));
        statements.push(tokenize_data(taken));
        items = rest;
    }
    statements
}

/// Joins consecutive `statements` as far as the line limit allows.
pub(super) fn pack_statements(statements: Vec<Vec<u8>>, context: &CodeContext) -> Vec<Vec<u8>> {
    /// The Spectrum counts the statements of a line in seven bits.
    const MAX_STATEMENT_COUNT: usize = 120;
    let can_extend = |line: &[u8]| {
        let tokens = context.model.dialect().scan(line, 0..line.len());
        tokens.iter().all(|token| !matches!(token.lexeme(), "IF" | "REM"))
            && tokens.iter().filter(|token| token.lexeme() == ":").count() < MAX_STATEMENT_COUNT
    };
    let mut lines: Vec<Vec<u8>> = Vec::new();
    for statement in statements {
        if let Some(line) = lines.last_mut() {
            let joined = [&line[..], b":", &statement].concat();
            if can_extend(line) && context.measure_bytes(&joined) <= context.max_statement_length {
                *line = joined;
                continue;
            }
        }
        lines.push(statement);
    }
    lines
}
