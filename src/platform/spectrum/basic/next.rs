//! Recognises the text of NextBASIC, whose machine is not emulated.

use crate::common::{Diagnostic, Span};

/// The starts of rows and statements that only NextBASIC has.
const DISTINCTIVE_STARTS: [&str; 13] = [
    "#autoline",
    "#program ",
    "#bank ",
    "RUN AT ",
    "LAYER ",
    "SPRITE ",
    "BANK ",
    "TILE ",
    "PALETTE ",
    "REG ",
    "LET %",
    "FOR %",
    "IF %",
];
/// Those that it shares with other structured BASICs.
const SHARED_STARTS: [&str; 5] = ["DEFPROC ", "ENDPROC", "PROC ", "LOCAL ", "REPEAT UNTIL "];

/// Requires two different signs, one of them distinctive, so that one misspelt statement keeps its own error.
pub fn identify_next_basic(text: &str) -> Option<Diagnostic> {
    let (mut signs, mut first_span): (Vec<&str>, Option<Span>) = (Vec::new(), None);
    for row in text.lines() {
        let code = row.trim_start_matches(|character: char| character.is_ascii_digit() || character.is_whitespace());
        // A string or a remark can hold any text.
        let code =
            ["\"", "REM ", ";"].iter().filter_map(|start| code.find(start)).min().map_or(code, |end| &code[..end]);
        for statement in code.split(':').map(str::trim_start) {
            let mut starts = DISTINCTIVE_STARTS.into_iter().chain(SHARED_STARTS);
            let Some(sign) = starts.find(|start| statement.starts_with(start)) else { continue };
            if !signs.contains(&sign) {
                signs.push(sign);
            }
            if DISTINCTIVE_STARTS.contains(&sign) {
                let start = statement.as_ptr().addr() - text.as_ptr().addr();
                first_span.get_or_insert(start..start + sign.trim_end().len());
            }
        }
    }
    let message = "this is NextBASIC, for the ZX Spectrum Next, which tenliner does not emulate";
    first_span.filter(|_| signs.len() > 1).map(|span| Diagnostic::error("other-basic", span, message))
}
