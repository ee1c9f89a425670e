//! Recognises Sinclair BASIC, and the model that a program needs.

use super::{ENTER, is_timex, scan};
use crate::basic::analysis::ControlFlowGraph;
use crate::basic::detect::count_literal_hints;
use crate::basic::{Expr, ExprKind, Fragment, Listing, Statement, Token, TokenKind, TokenizedProgram, format_listing};
use crate::common::Model;

/// Returns the oldest model that has the commands of `program`.
pub fn select_model(program: &TokenizedProgram) -> Model {
    if find_timex_keyword(program).is_some() {
        Model::Ts2068
    } else if uses_plus_3_drive(program) {
        Model::SpectrumPlus3
    } else if requires_128k(program) {
        Model::Spectrum128
    } else {
        Model::Spectrum48
    }
}

fn iter_line_bodies(program: &TokenizedProgram) -> impl Iterator<Item = &[u8]> {
    let mut rest = &program.bytes[..];
    std::iter::from_fn(move || {
        let (_, length) = Model::Spectrum48.dialect().parse_line_header(rest)?;
        Some(rest.split_off(..length)?[4..].strip_suffix(&[ENTER]).unwrap_or_default())
    })
}

/// Returns the first result of `test` for a statement that is valid on `model` and that can run.
fn find_reachable<T>(program: &TokenizedProgram, model: Model, test: impl Fn(&Statement) -> Option<T>) -> Option<T> {
    let listing = Listing::new(&format_listing(program, model), model);
    let graph = ControlFlowGraph::new(&listing);
    let nodes = graph.nodes.iter().zip(&graph.is_reachable);
    nodes
        .filter(|&(node, &is_reachable)| is_reachable && node.statement.is_valid)
        .find_map(|(node, _)| test(node.statement))
}

/// Returns the first keyword of the 2068 that can run. Their tokens are characters that stray text also has.
pub fn find_timex_keyword(program: &TokenizedProgram) -> Option<String> {
    let is_candidate = |token: &Token| matches!(token.kind, TokenKind::Keyword(keyword) if is_timex(keyword));
    iter_line_bodies(program).find(|body| scan::scan(body, 0).iter().any(is_candidate))?;
    find_reachable(program, Model::Ts2068, |statement| {
        let mut names = vec![statement.keyword];
        statement.walk(&mut |expr| {
            if let ExprKind::Call(name, _) = expr.kind {
                names.push(name);
            }
        });
        names
            .into_iter()
            .find(|name| Model::Ts2068.dialect().find_keyword(name).is_some_and(is_timex))
            .map(str::to_owned)
    })
}

/// Whether a file command that can run names drive A, B or M.
fn uses_plus_3_drive(program: &TokenizedProgram) -> bool {
    let starts_with_drive = |bytes: &[u8]| matches!(bytes, [letter, b':', ..] if b"abmABM".contains(letter));
    let names_drive = |expr: &Expr| matches!(&expr.kind, ExprKind::String(bytes) if starts_with_drive(bytes));
    let uses_drive = |statement: &Statement| {
        let is_file_command =
            matches!(statement.keyword, "LOAD" | "SAVE" | "MERGE" | "CAT" | "COPY" | "ERASE" | "FORMAT" | "MOVE");
        (is_file_command && statement.any(&names_drive)).then_some(())
    };
    program.bytes.split(|&byte| byte == b'"').any(starts_with_drive)
        && find_reachable(program, Model::SpectrumPlus3, uses_drive).is_some()
}

/// Whether `program` uses SPECTRUM or PLAY, whose tokens are the last two UDGs of the 48K.
fn requires_128k(program: &TokenizedProgram) -> bool {
    const TOKENS: [u8; 2] = [0xA3, 0xA4];
    let is_128k = |statement: &Statement| statement.is_valid && matches!(statement.keyword, "PLAY" | "SPECTRUM");
    iter_line_bodies(program).any(|body| {
        body.iter().any(|byte| TOKENS.contains(byte))
            && Fragment::from_bytes(body, Model::Spectrum128).0.syntax.iter().any(is_128k)
    })
}

pub fn score_hints(listing: &Listing, text: &str) -> usize {
    // The C64 accepts `AT 1,2` and `INK 2` as variables with spaces in their names.
    let is_distinctive = |token: &&Token| match token.kind {
        // BIN is part of its number's token.
        TokenKind::Number(_) => !listing.program.bytes[token.range.start].is_ascii(),
        TokenKind::Keyword(keyword) => {
            keyword.name == "RND"
                || keyword.name == "PI" && text[listing.span(&token.range)].is_ascii()
                || keyword.name.starts_with(char::is_alphabetic)
                    && Model::C64.dialect().find_keyword(keyword.name).is_none()
        }
        _ => false,
    };
    // The bitmap, the attributes and the system variables.
    let is_system_address = |address| matches!(address, 16384 | 22528 | 23552..=23733);
    count_literal_hints(listing, text, is_system_address, '\\') + listing.tokens().filter(is_distinctive).count()
}
