//! Decides whether a source follows pasmo's rules or sjasmplus's, from the constructs that only one of them accepts.

use std::path::Path;

use super::cursor::Cursor;
use super::{StatementResult, Z80Assembler};
use crate::asm::{Assembly, FileProvider};
use crate::common::{Diagnostic, FileSpan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AsmDialect {
    Pasmo,
    Sjasmplus,
}

#[derive(Clone, Copy, Default)]
pub(super) struct DialectEvidence {
    /// Syntax that pasmo accepts and sjasmplus refuses.
    pub has_pasmo_syntax: bool,
    /// Syntax that pasmo refuses, and that sjasmplus and other assemblers accept.
    pub has_extended_syntax: bool,
    /// A directive that identifies sjasmplus, such as `DEVICE`.
    pub has_sjasmplus_directive: bool,
    /// An expression whose value can depend on the dialect.
    pub has_sensitive_expression: bool,
    /// A repeated label that starts with `_`, which pasmo's `--alocal` makes local.
    pub has_automatic_locals: bool,
}

/// What sjasmplus's `OPT` sets.
#[derive(Clone, Copy, Default)]
pub(super) struct SyntaxOptions {
    pub separates_with_double_comma: bool,
    pub requires_square_brackets: bool,
    pub has_register_m: bool,
    pub substitutes_whole_words: bool,
    pub reverses_pop: bool,
    pub allows_unindented_directives: bool,
}

pub fn assemble(text: &str, path: &Path, files: &dyn FileProvider) -> Assembly {
    let run = |dialect, evidence| Z80Assembler::new(files, dialect, evidence).run(text, path);
    let (mut pasmo, mut evidence) = run(AsmDialect::Pasmo, DialectEvidence::default());
    if evidence.has_automatic_locals && !evidence.has_sjasmplus_directive {
        (pasmo, evidence) = run(AsmDialect::Pasmo, evidence);
    }
    if evidence.has_sjasmplus_directive {
        return run(AsmDialect::Sjasmplus, evidence).0;
    }
    let exceeds_limit = pasmo.diagnostics.iter().any(|diagnostic| diagnostic.rule == "limit");
    if (exceeds_limit || !(pasmo.has_errors() || evidence.has_sensitive_expression)) && !evidence.has_extended_syntax {
        return pasmo;
    }
    // A comment that names one assembler, such as its command line, outweighs the syntax.
    let lowercase = text.to_ascii_lowercase();
    let (suggests_pasmo, suggests_sjasmplus) = match (lowercase.contains("pasmo"), lowercase.contains("sjasm")) {
        mentions @ ((true, false) | (false, true)) => mentions,
        _ => (evidence.has_pasmo_syntax, evidence.has_extended_syntax),
    };
    let sjasmplus = run(AsmDialect::Sjasmplus, evidence).0;
    let (mut preferred, other) =
        if suggests_sjasmplus && !suggests_pasmo { (sjasmplus, pasmo) } else { (pasmo, sjasmplus) };
    if preferred.has_errors() && !other.has_errors() {
        return other;
    }
    if suggests_pasmo == suggests_sjasmplus && !other.has_errors() {
        preferred.diagnostics.extend(describe_first_difference(&preferred, &other));
        preferred.diagnostics.sort_by_key(|diagnostic| (diagnostic.file, diagnostic.span.start));
    }
    preferred
}

fn describe_first_difference(pasmo: &Assembly, sjasmplus: &Assembly) -> Option<Diagnostic> {
    let mut pairs = pasmo.source_map.iter().zip(&sjasmplus.source_map);
    let (entry, _) = pairs.find(|(first, second)| pasmo.entry_bytes(first) != sjasmplus.entry_bytes(second))?;
    let FileSpan { file, span } = pasmo.resolve_span(entry.span);
    let message = "pasmo and sjasmplus give different bytes here, and pasmo's are used; add parentheses, or name one of \
                   the two in a comment";
    Some(Diagnostic { file, ..Diagnostic::warning("dialect", span, message) })
}

impl Z80Assembler<'_> {
    pub(super) fn is_pasmo(&self) -> bool {
        self.dialect == AsmDialect::Pasmo
    }

    /// Ends a run with pasmo's rules, whose result is then discarded.
    pub(super) fn require_sjasmplus(&mut self) {
        self.evidence.has_sjasmplus_directive = true;
        if self.is_pasmo() {
            self.pass.is_aborted = true;
            self.pass.has_ended = true;
        }
    }

    pub(super) fn set_options(&mut self, cursor: &mut Cursor) -> StatementResult {
        for word in cursor.take_rest().split_whitespace() {
            let options = &mut self.pass.options;
            match word.to_ascii_lowercase().as_str() {
                "push" => self.pass.saved_options.push(*options),
                "pop" => *options = self.pass.saved_options.pop().unwrap_or_default(),
                "reset" => *options = SyntaxOptions::default(),
                "--reversepop" => options.reverses_pop = true,
                "--dirbol" => options.allows_unindented_directives = true,
                "--nofakes" | "--cleanonerror" => {}
                other if ["list", "-w", "--zxnext"].iter().any(|prefix| other.starts_with(prefix)) => {}
                other if other.starts_with("--syntax=") => {
                    let letters = &word["--syntax=".len()..];
                    options.separates_with_double_comma |= letters.contains('a');
                    options.requires_square_brackets |= letters.contains('B');
                    options.has_register_m |= letters.contains('M');
                    options.substitutes_whole_words |= letters.contains('s');
                }
                _ => return Err(self.report("unsupported", format!("the option `{word}` is not supported"))),
            }
        }
        Ok(())
    }
}
