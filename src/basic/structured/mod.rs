//! Structured source: long names, constants, blocks and SUBs, lowered to the machine's own BASIC.
//!
//! Lowering sits between reading the rows and tokenising them. Every character that it produces keeps the span of the
//! source that it stands for, so the result is an ordinary [`Listing`] whose spans refer to the structured text. Code
//! that the author did not write has an empty span.

mod blocks;
mod constants;
mod convert;
mod detokenize;
mod emit;
mod lexer;
mod messages;
mod rename;
mod statement;
mod symbols;
mod words;

pub use convert::{ConversionError, convert_to_structured};
pub use detokenize::format_with_names;
pub(super) use emit::translate_fragment;
pub use lexer::LexemeKind;
pub use rename::rename_word;
pub use symbols::{SourceVariable, SymbolTable};

use std::sync::LazyLock;

use super::keyword::KeywordTable;
use super::source::{ParsedSource, SourceEntry, SourceLine, translate_symbols};
use super::{ExternalLabels, Highlight, Keyword, KeywordClass, Label};
use crate::common::{Diagnostic, Model, Span};
use blocks::BlockLowerer;
use emit::Emitter;
use lexer::Lexeme;
use words::DeclaredNames;

/// The rule of the error for a fragment that uses a variable which the build lacks.
pub const REMOVED_VARIABLE_RULE: &str = "removed-variable";
/// The rule of the errors in blocks, constants and names.
const RULE: &str = "structure";
/// Bounds the expansion of constants. Neither machine's memory holds a tenth of this.
const MAX_LOWERED_LENGTH: usize = 1 << 20;

static KEYWORDS: LazyLock<KeywordTable> = LazyLock::new(|| KeywordTable::parse(include_str!("keywords.txt")));

/// The keywords that structured source adds to every dialect.
pub fn list_keywords() -> &'static [Keyword] {
    &KEYWORDS.all
}

/// A lexeme of the source.
#[derive(Clone, Debug)]
pub struct SourceWord {
    pub span: Span,
    pub kind: LexemeKind,
    /// Equal for all occurrences of one name of this `kind`.
    pub key: String,
}

/// What a [`super::Listing`] knows of its structured source.
#[derive(Clone, Debug, Default)]
pub struct SourceStructure {
    pub symbols: SymbolTable,
    /// In source order.
    pub words: Vec<SourceWord>,
    /// Each statement in source order, with the number of blocks that enclose it.
    pub statements: Vec<(Span, usize)>,
}

impl SourceStructure {
    /// Returns the word that contains `offset` or, unless a word starts there, ends at it.
    pub fn find_word(&self, offset: usize) -> Option<&SourceWord> {
        let end = self.words.partition_point(|word| word.span.start <= offset);
        let mut candidates = self.words[..end].iter().rev().take(2).filter(|word| offset <= word.span.end);
        candidates.find(|word| word.kind != LexemeKind::Symbol)
    }

    /// Returns all occurrences of the name at `offset`.
    pub fn find_occurrences(&self, offset: usize) -> impl Iterator<Item = &SourceWord> {
        let name = self.find_word(offset).filter(|word| word.kind.is_name());
        self.words.iter().filter(move |word| name.is_some_and(|name| name.kind == word.kind && name.key == word.key))
    }
}

impl SourceWord {
    pub(super) fn highlight(&self) -> Highlight {
        match self.kind {
            LexemeKind::Keyword(keyword) => match keyword.class {
                KeywordClass::Command | KeywordClass::Clause => Highlight::Keyword,
                KeywordClass::Function => Highlight::Function,
                KeywordClass::Operator => Highlight::Operator,
            },
            LexemeKind::Word | LexemeKind::Variable | LexemeKind::Function => Highlight::Variable,
            LexemeKind::Label | LexemeKind::Subroutine | LexemeKind::Target(_) => Highlight::Label,
            LexemeKind::Constant | LexemeKind::Number => Highlight::Number,
            LexemeKind::String | LexemeKind::Text => Highlight::String,
            LexemeKind::Symbol => Highlight::Punctuation,
        }
    }
}

/// A row of code, or the definition of a label.
enum StructuredRow {
    Code(Vec<Lexeme>),
    Label(Lexeme),
}

impl StructuredRow {
    fn lexemes(&self) -> &[Lexeme] {
        match self {
            StructuredRow::Code(lexemes) => lexemes,
            StructuredRow::Label(label) => std::slice::from_ref(label),
        }
    }
}

/// Replaces each `@name` that is not a label of `rows` with its external address, and returns those uses.
fn resolve_external_labels(rows: &mut [StructuredRow], external_labels: &ExternalLabels) -> Vec<(String, Span)> {
    let own_keys: Vec<String> = rows
        .iter()
        .filter_map(|row| if let StructuredRow::Label(label) = row { Some(label.key.clone()) } else { None })
        .collect();
    let mut uses = Vec::new();
    for row in rows {
        let StructuredRow::Code(lexemes) = row else { continue };
        for lexeme in lexemes.iter_mut().filter(|lexeme| lexeme.kind == LexemeKind::Label) {
            if let Some(address) = external_labels.find_address(&lexeme.key).filter(|_| !own_keys.contains(&lexeme.key))
            {
                uses.push((std::mem::take(&mut lexeme.key), lexeme.span()));
                let number = Lexeme::generate(LexemeKind::Number, &address.to_string(), lexeme.origin);
                *lexeme = Lexeme { key: String::new(), ..number };
            }
        }
    }
    uses
}

/// Lowers `entries` to numbered lines, and stores them in `source`.
pub(super) fn lower_entries(
    entries: Vec<SourceEntry>,
    model: Model,
    external_labels: &ExternalLabels,
    source: &mut ParsedSource,
) {
    let (dialect, diagnostics) = (model.dialect(), &mut source.diagnostics);
    let scan_entry = |entry| match entry {
        SourceEntry::Label(name, span) => StructuredRow::Label(Lexeme::create_label(&name, &span)),
        SourceEntry::Line(line) => {
            StructuredRow::Code(lexer::scan(&translate_symbols(line.chars, dialect, diagnostics), dialect))
        }
    };
    let mut rows: Vec<StructuredRow> = entries.into_iter().map(scan_entry).collect();
    source.external_uses = resolve_external_labels(&mut rows, external_labels);
    let declared = DeclaredNames::collect(&rows);
    for row in &mut rows {
        if let StructuredRow::Code(lexemes) = row {
            *lexemes = words::classify(std::mem::take(lexemes), &declared, dialect);
        }
    }
    let constants = constants::define_constants(&mut rows, model, diagnostics);
    let symbols = SymbolTable::new(&rows, declared, constants, dialect, diagnostics);
    let lowered = BlockLowerer::new(&rows, dialect, &symbols.declared, diagnostics).lower_rows(&rows);

    let lexemes = || rows.iter().flat_map(StructuredRow::lexemes);
    let emitter = Emitter::new(dialect, &symbols, &lowered.line_numbers).with_case_of(lexemes());
    for (number, line) in (1..).zip(&lowered.lines) {
        let start = source.chars.len();
        let span = line[0].origin.extend_to(line[line.len() - 1].origin).span();
        if number >= dialect.grammar().max_line_number || !emitter.emit(line, &mut source.chars, MAX_LOWERED_LENGTH) {
            diagnostics.push(Diagnostic::error("too-big", span, "the machine's memory is full before this statement"));
            break;
        }
        let (rows, chars) = (vec![span.clone()], start..source.chars.len());
        source.lines.push(SourceLine { number, number_span: None, span, rows, break_widths: vec![0], chars });
    }
    let words: Vec<SourceWord> = lexemes()
        .map(|lexeme| SourceWord { span: lexeme.span(), kind: lexeme.kind, key: lexeme.key.clone() })
        .collect();
    let to_label = |definition: blocks::LabelDefinition| Label {
        name: definition.name,
        span: definition.span,
        number: lowered.line_numbers[definition.target],
        uses: definition.uses,
    };
    source.labels = lowered.labels.into_iter().map(to_label).collect();
    source.structure = Some(SourceStructure { symbols, words, statements: lowered.statements });
}
