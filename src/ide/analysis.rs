//! The language-independent results of analysing a file: tokens, statements, line metrics and diagnostics.

use syntect::parsing::Scope;

use super::OutlineSymbol;
use crate::common::{Diagnostic, Span};
use crate::cpu::InstructionSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenClass {
    Label,
    Keyword,
    Function,
    Directive,
    Number,
    String,
    Escape,
    Identifier,
    Punctuation,
    Comment,
}

impl TokenClass {
    pub const ALL: [TokenClass; 10] = {
        use TokenClass::*;
        [Label, Keyword, Function, Directive, Number, String, Escape, Identifier, Punctuation, Comment]
    };

    /// The scope of this class in syntect grammars and themes.
    pub fn scope(self) -> Scope {
        let name = match self {
            TokenClass::Label => "entity.name.label",
            TokenClass::Keyword => "keyword.other",
            TokenClass::Function => "support.function",
            TokenClass::Directive => "keyword.control",
            TokenClass::Number => "constant.numeric",
            TokenClass::String => "string",
            TokenClass::Escape => "constant.character.escape",
            TokenClass::Identifier => "variable",
            TokenClass::Punctuation => "punctuation",
            TokenClass::Comment => "comment",
        };
        Scope::new(name).expect("no name has more than eight parts")
    }
}

/// An escape that encodes one character of the machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlyphEscape {
    pub span: Span,
    pub code: u8,
}

/// A BASIC statement, or an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatementSpan {
    pub span: Span,
    /// The number of enclosing loops and conditions.
    pub depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LineMeasurement {
    Length {
        number: u16,
        length: usize,
        limit: Option<usize>,
    },
    Code(CodeCost),
    /// What a row of structured source adds to the build. `line_number` is `None` if its code has been removed.
    Cost {
        size: usize,
        counts_bytes: bool,
        line_number: Option<u16>,
    },
}

/// The measurement that is displayed in the gutter beside a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineAnnotation {
    pub span: Span,
    pub measurement: LineMeasurement,
    /// The part of the line that exceeds the length limit.
    pub excess: Option<Span>,
}

impl LineAnnotation {
    pub fn describe(&self) -> String {
        match &self.measurement {
            LineMeasurement::Length { number, length, limit } => {
                let suffix = match limit.map(|limit| (limit >= *length, limit.abs_diff(*length))) {
                    Some((true, remaining)) => format!(", {remaining} left"),
                    Some((false, excess)) => format!(", {excess} too many"),
                    None => String::new(),
                };
                format!("Line {number}: {length} characters{suffix}")
            }
            LineMeasurement::Cost { line_number: None, .. } => "The optimiser has removed this row's code".to_owned(),
            LineMeasurement::Cost { size, counts_bytes, line_number: Some(number) } => {
                let unit = if *counts_bytes { "byte" } else { "character" };
                format!("Costs {size} {unit}{} in line {number} of the build", if *size == 1 { "" } else { "s" })
            }
            LineMeasurement::Code(cost) => cost.describe(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProgramTotals {
    pub line_count: usize,
    pub line_limit: Option<usize>,
    pub byte_count: usize,
    pub byte_limit: Option<usize>,
    /// `None` if there is no limit.
    pub fits: Option<bool>,
    pub error_count: usize,
    /// For a structured source, the length of each line of its build.
    pub built_lengths: Vec<usize>,
    pub length_limit: Option<usize>,
}

impl ProgramTotals {
    /// Whether the author is likely to count bytes: the program is tiny, or has a byte limit.
    pub fn is_size_coded(&self) -> bool {
        const MAX_TINY_BYTE_COUNT: usize = 1024;
        self.byte_limit.is_some() || self.byte_count <= MAX_TINY_BYTE_COUNT
    }
}

/// What the editor numbers in its left margin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MarginNumbers {
    /// Each BASIC line begins with its number.
    #[default]
    None,
    Rows,
    /// The BASIC lines are numbered automatically.
    Lines,
}

/// The part of a program's analysis that is in one file. Every list except `diagnostics` is sorted by offset.
#[derive(Clone, Debug, Default)]
pub struct DocumentAnalysis {
    pub tokens: Vec<(Span, TokenClass)>,
    pub glyphs: Vec<GlyphEscape>,
    pub statements: Vec<StatementSpan>,
    pub line_annotations: Vec<LineAnnotation>,
    pub diagnostics: Vec<Diagnostic>,
    pub symbols: Vec<OutlineSymbol>,
    pub margin_numbers: MarginNumbers,
    /// Those of the whole program.
    pub totals: ProgramTotals,
}

impl DocumentAnalysis {
    pub fn find_token_at(&self, offset: usize) -> Option<&(Span, TokenClass)> {
        let next = self.tokens.get(self.tokens.partition_point(|(span, _)| span.end <= offset));
        next.filter(|(span, _)| span.start <= offset)
    }

    /// Returns the span of the first statement that overlaps `span`, or `span` if there is none.
    pub fn snap_to_statement(&self, span: Span) -> Span {
        let next = self.statements.get(self.statements.partition_point(|statement| statement.span.end <= span.start));
        next.filter(|statement| statement.span.start < span.end).map_or(span, |statement| statement.span.clone())
    }

    /// Returns the statement on `line` that contains or precedes `offset`, or else the first one on `line`.
    pub fn find_statement_near(&self, offset: usize, line: &Span) -> Option<&StatementSpan> {
        let after = self.statements.partition_point(|statement| statement.span.start <= offset);
        let mut candidates = self.statements[after.saturating_sub(1)..].iter().take(2);
        candidates.find(|statement| statement.span.end >= line.start && statement.span.start <= line.end)
    }

    /// Moves all spans through an edit, until the new text has been analysed. Fixes are dropped, because they may be
    /// stale.
    pub fn map_spans(&mut self, map_span: impl Fn(&Span) -> Span) {
        let shift = |span: &mut Span| *span = map_span(span);
        for (span, _) in &mut self.tokens {
            shift(span);
        }
        for statement in &mut self.statements {
            shift(&mut statement.span);
        }
        self.glyphs.retain_mut(|glyph| {
            let length = glyph.span.len();
            shift(&mut glyph.span);
            glyph.span.len() == length
        });
        for annotation in &mut self.line_annotations {
            shift(&mut annotation.span);
            if let Some(excess) = &mut annotation.excess {
                shift(excess);
            }
        }
        for symbol in &mut self.symbols {
            shift(&mut symbol.span);
        }
        for diagnostic in &mut self.diagnostics {
            shift(&mut diagnostic.span);
            diagnostic.fix = None;
        }
    }
}

/// The size of assembled lines, and the time to execute each of their instructions once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeCost {
    pub byte_count: usize,
    pub min_cycles: u32,
    pub max_cycles: u32,
    pub instruction_set: InstructionSet,
}

impl CodeCost {
    /// Returns an empty string for data.
    pub fn format_cycles(&self) -> String {
        match (self.min_cycles, self.max_cycles) {
            (0, 0) => String::new(),
            (min, max) if min < max => format!("{min}-{max}"),
            (cycles, _) => cycles.to_string(),
        }
    }

    pub fn describe(&self) -> String {
        let unit = if self.instruction_set == InstructionSet::Z80 { "T-states" } else { "cycles" };
        let cycles = if self.max_cycles == 0 { String::new() } else { format!(", {} {unit}", self.format_cycles()) };
        format!("{} byte{}{cycles}", self.byte_count, if self.byte_count == 1 { "" } else { "s" })
    }
}

impl DocumentAnalysis {
    /// Returns the total for the assembled lines that start in `span`, if there are any.
    pub fn sum_code_costs(&self, span: Span) -> Option<CodeCost> {
        let costs = self.line_annotations.iter().filter_map(|annotation| match annotation.measurement {
            LineMeasurement::Code(cost) if span.contains(&annotation.span.start) => Some(cost),
            _ => None,
        });
        costs.reduce(|total, cost| CodeCost {
            byte_count: total.byte_count + cost.byte_count,
            min_cycles: total.min_cycles + cost.min_cycles,
            max_cycles: total.max_cycles + cost.max_cycles,
            ..total
        })
    }
}
