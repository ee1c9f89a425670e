//! The screens in a source: regions that the designer wrote, and the program's own runs of constant PRINTs.

use super::{EncodingTarget, PrintAnchor, Screen, ScreenAdapter, ScreenError, encode_screen};
use crate::basic::analysis::ControlFlowGraph;
use crate::basic::{
    Expr, ExprKind, Fragment, IoItem, Listing, Statement, StatementKind, VariableAccess, detokenize_statements,
};
use crate::common::{Span, offset_to_line_column};
use crate::design::{self, CodeContext, DesignError, DesignRegion, DesignSite, Encoding};
use crate::project::Program;

pub const REGION_KIND: &str = "screen";
/// The parameter of a region after which the program prints at the cursor.
const KEEPS_CURSOR: &str = "keeps-cursor";
/// The statements that the encoders generate.
const DRAWING_KEYWORDS: [&str; 14] = [
    "PRINT", "CLS", "BORDER", "PAPER", "INK", "BRIGHT", "FLASH", "FOR", "NEXT", "READ", "DATA", "RESTORE", "POKE",
    "LET",
];

#[derive(Clone, Debug, PartialEq)]
pub struct ScreenSource {
    /// For constant PRINTs, its span is theirs and its name is the one that they would get.
    pub region: DesignRegion,
    /// Whether the comments of `region` are in the source.
    pub is_marked: bool,
    /// The PRINTs share their line with other code, so they are replaced by PRINTs only.
    pub is_inline: bool,
}

/// Lists the screens of the main source in source order.
pub fn find_screens(program: &Program) -> Vec<ScreenSource> {
    let regions = design::find_regions(program, REGION_KIND).into_iter();
    let mut sources: Vec<_> =
        regions.map(|region| ScreenSource { region, is_marked: true, is_inline: false }).collect();
    let mut runs = program.listing().map_or_default(|listing| find_print_runs(program, listing));
    runs.retain(|run| sources.iter().all(|source| !source.region.span.contains(&run.region.span.start)));
    sources.extend(runs);
    sources.sort_by_key(|source| source.region.span.start);
    sources
}

impl ScreenSource {
    /// Returns the source of a screen that is to be inserted at the offset `caret`.
    pub fn create(program: &Program, caret: usize) -> Result<ScreenSource, DesignError> {
        let site = DesignSite::new(program, REGION_KIND, &design::find_free_name(program, "title"), caret)?;
        Ok(ScreenSource { region: site.region().clone(), is_marked: false, is_inline: false })
    }

    pub fn create_site<'a>(&self, program: &'a Program) -> DesignSite<'a> {
        match self.is_inline {
            true => DesignSite::from_statements(program, self.region.span.clone()),
            false => DesignSite::from_region(program, self.region.clone()),
        }
    }

    /// Returns the encodings of `screen` that can replace this source, when that starts in the mode `inherited`.
    pub fn encode(
        &self,
        program: &Program,
        screen: &Screen,
        inherited: super::DisplayMode,
    ) -> Result<Vec<Encoding>, ScreenError> {
        let context = self.create_site(program).create_context();
        let mut encodings = encode_screen(screen, &EncodingTarget { context, inherited, is_standalone: false })?;
        let is_constant = |text: &String| {
            let statements = Fragment::parse_statements(text, screen.model).syntax;
            statements.iter().all(|statement| classify_constant(screen.adapter(), statement).is_some())
        };
        encodings.retain(|encoding| {
            !self.is_inline || !encoding.statements.is_empty() && encoding.statements.iter().all(is_constant)
        });
        if encodings.is_empty() { Err(ScreenError::NotConstant) } else { Ok(encodings) }
    }

    pub(super) fn keeps_cursor(&self) -> bool {
        self.region.parameters == KEEPS_CURSOR
    }

    fn iter_statements<'a>(&self, listing: &'a Listing) -> impl Iterator<Item = &'a Statement> {
        let statements = listing.statements().map(|(_, _, statement)| statement);
        statements.filter(|statement| self.region.span.contains(&listing.span(&statement.range).start))
    }

    pub(super) fn clears_screen(&self, program: &Program) -> bool {
        let adapter = program.model().spec().screen;
        let mut statements = program.listing().into_iter().flat_map(|listing| self.iter_statements(listing));
        statements.any(|statement| adapter.classify_statement(statement) == Some(PrintAnchor::Clears))
    }

    /// Builds a program of this source's statements. Fails at one that an encoder would not write back.
    pub(super) fn extract_program(&self, program: &Program) -> Result<Program, DesignError> {
        let listing = program.listing().ok_or(DesignError::NoSource)?;
        let mut assigned = Vec::new();
        for statement in self.iter_statements(listing) {
            let targets = statement.list_operands().into_iter().filter(|(_, access)| *access == VariableAccess::Write);
            assigned.extend(targets.filter_map(|(expr, _)| expr.variable_name()).map(|name| &name.text));
            let is_foreign = |expr: &Expr| {
                expr.variable_name().is_some_and(|name| !assigned.contains(&&name.text))
                    || matches!(expr.kind, ExprKind::Call("RND", _))
            };
            let is_assignment = matches!(statement.kind, StatementKind::Let { .. } | StatementKind::Empty);
            if statement.any(&is_foreign) || !is_assignment && !DRAWING_KEYWORDS.contains(&statement.keyword) {
                return Err(DesignError::ForeignRow(
                    offset_to_line_column(program.text(), listing.span(&statement.range).start).0,
                ));
            }
        }
        if self.is_marked {
            return design::extract_region(program, &self.region);
        }
        let format_statement = |statement: &Statement| {
            let mut bytes = listing.program.bytes[statement.range.clone()].to_vec();
            // A string that the end of its line closes would absorb the next statement.
            let last_token = listing.dialect().scan(&bytes, 0..bytes.len()).pop();
            if last_token.is_some_and(|token| {
                bytes[token.range.start] == b'"' && (token.range.len() == 1 || !bytes.ends_with(b"\""))
            }) {
                bytes.push(b'"');
            }
            detokenize_statements(listing.dialect(), &bytes)
        };
        let encoding = Encoding {
            statements: self.iter_statements(listing).map(format_statement).collect(),
            ..Encoding::default()
        };
        design::build_standalone(&encoding, &CodeContext::standalone(listing.model))
    }
}

/// Returns `None` unless `statement` always draws the same.
fn classify_constant(adapter: &dyn ScreenAdapter, statement: &Statement) -> Option<PrintAnchor> {
    let to_number = |expr: &Expr| if let ExprKind::Number(value) = expr.kind { Some(value) } else { None };
    let is_constant = |item: &IoItem| match item {
        IoItem::Value(expr) => match &expr.kind {
            ExprKind::Call("CHR$", arguments) => arguments.iter().all(|argument| to_number(argument).is_some()),
            kind => matches!(kind, ExprKind::String(_)),
        },
        IoItem::Control(keyword, arguments) => {
            let values: Option<Vec<f64>> = arguments.iter().map(to_number).collect();
            values.is_some_and(|values| adapter.is_opaque_clause(keyword, &values))
        }
        IoItem::Separator(_) => true,
        IoItem::Target(_) => false,
    };
    match &statement.kind {
        StatementKind::Print(items) if !items.iter().all(is_constant) => None,
        _ => adapter.classify_statement(statement).filter(|_| statement.is_valid),
    }
}

/// A run starts at a known cursor position. It continues in the next line only if both lines hold nothing else.
fn find_print_runs(program: &Program, listing: &Listing) -> Vec<ScreenSource> {
    let (text, adapter) = (program.text(), listing.model.spec().screen);
    let graph = ControlFlowGraph::new(listing);
    let numbers = graph.line_references.iter().flat_map(|reference| reference.line_numbers.iter().flatten());
    let jump_targets: Vec<usize> = numbers.map(|&number| graph.find_target_line(number)).collect();
    let is_layout = |text: &str| text.chars().all(|character| character.is_whitespace() || character.is_ascii_digit());
    let expand_to_rows = |span: &Span| {
        let start = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
        let end = text[span.end..].find('\n').map_or(text.len(), |newline| span.end + newline + 1);
        let is_whole_line = |offset: usize| {
            listing.locate_text(offset).is_some_and(|(line, _)| start <= line.span.start && line.span.end <= end)
        };
        let is_alone = is_layout(&text[start..span.start]) && is_layout(&text[span.end..end]);
        (is_alone && is_whole_line(span.start) && is_whole_line(span.end)).then_some(start..end)
    };
    // Each run has its span, and whether it prints a string.
    let (mut runs, mut is_open) = (Vec::<(Span, bool)>::new(), false);
    for (index, line) in listing.lines.iter().enumerate() {
        let is_constant_line = line.statements.iter().all(|statement| classify_constant(adapter, statement).is_some());
        is_open &= is_constant_line
            && !jump_targets.contains(&index)
            && runs.last().is_some_and(|(span, _)| {
                expand_to_rows(span).is_some() && text.get(span.end..line.span.start).is_some_and(is_layout)
            });
        for statement in &line.statements {
            let span = listing.span(&statement.range);
            let has_string = statement.any(&|expr| matches!(expr.kind, ExprKind::String(_)));
            let anchor = classify_constant(adapter, statement).filter(|_| !line.rows.is_empty() && !span.is_empty());
            match (anchor, runs.last_mut().filter(|_| is_open)) {
                (Some(PrintAnchor::Positions | PrintAnchor::Continues), Some(run)) => {
                    *run = (run.0.start..span.end, run.1 || has_string)
                }
                (Some(PrintAnchor::Clears | PrintAnchor::Positions), _) => {
                    runs.push((span, has_string));
                    is_open = true;
                }
                _ => is_open = false,
            }
        }
    }
    let name = design::find_free_name(program, "title");
    let create_source = |(span, _): (Span, bool)| {
        let uses_cursor = listing.statements().any(|(_, _, statement)| {
            adapter.classify_statement(statement) == Some(PrintAnchor::Continues)
                && !span.contains(&listing.span(&statement.range).start)
        });
        let (rows, parameters) = (expand_to_rows(&span), if uses_cursor { KEEPS_CURSOR } else { "" }.to_owned());
        let is_inline = rows.is_none();
        let region =
            DesignRegion { kind: REGION_KIND.to_owned(), name: name.clone(), parameters, span: rows.unwrap_or(span) };
        ScreenSource { region, is_marked: false, is_inline }
    };
    runs.into_iter().filter(|&(_, has_string)| has_string).map(create_source).collect()
}
