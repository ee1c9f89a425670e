//! Computes the [`DocumentAnalysis`] of a program.

use super::analysis::{
    DocumentAnalysis, GlyphEscape, LineAnnotation, LineMeasurement, MarginNumbers, ProgramTotals, StatementSpan,
    TokenClass,
};
use super::{assembly_highlighting, build_costs, outline};
use crate::asm::{Assembly, ContentKind};
use crate::basic::{self, Highlight, Listing, TokenKind};
use crate::common::{FileSpan, Settings, Severity, Span};
use crate::contest;
use crate::project::{Program, StructuredBuild};

/// How much of an assembly file is analysed. A listing is always analysed in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AnalysisDetail {
    /// Diagnostics, statements and symbols.
    Summary,
    /// Also the line annotations.
    Metrics,
    /// Also the tokens.
    Full,
}

/// Returns the analysis of each file index of `program`.
pub fn analyze_program(program: &Program, select_detail: impl Fn(usize) -> AnalysisDetail) -> Vec<DocumentAnalysis> {
    let settings = Settings::parse(program.text());
    let mut files = vec![DocumentAnalysis::default(); program.file_count()];
    for unit in program.iter_assembly_units() {
        analyze_assembly(unit.assembly, |file| select_detail(unit.first_file + file), &mut files[unit.file_indices()]);
    }
    let mut totals = match (program.listing(), program.assembly()) {
        (Some(listing), _) => analyze_listing(program, listing, &settings, &mut files),
        (_, Some(assembly)) => measure_assembly(program, assembly, &settings),
        _ => ProgramTotals::default(),
    };
    let mut diagnostics = if totals.is_size_coded() {
        contest::check_program(program, settings.category)
    } else {
        contest::check_program_without_size_hints(program, settings.category)
    };
    diagnostics.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
    totals.error_count = diagnostics.partition_point(|diagnostic| diagnostic.severity == Severity::Error);
    for diagnostic in diagnostics {
        files[diagnostic.file].diagnostics.push(diagnostic);
    }
    for (file, symbol) in outline::list_symbols(program) {
        files[file].symbols.push(symbol);
    }
    for file in &mut files {
        file.totals = totals.clone();
    }
    files
}

fn analyze_listing(
    program: &Program,
    main: &Listing,
    settings: &Settings,
    files: &mut [DocumentAnalysis],
) -> ProgramTotals {
    let (text, listing) = (main.expanded_text(program.text()), main.expanded());
    let count = contest::measure_listing(listing, settings.category, settings.method);
    let count = count.or_else(|_| contest::measure_listing(listing, settings.category, None)).ok();
    let limit = settings.category.and_then(|category| category.max_line_length());
    for (span, highlight) in listing.compute_highlights(text) {
        let FileSpan { file, span } = main.resolve_span(span);
        files[file].tokens.push((span, classify_highlight(highlight)));
    }
    for GlyphEscape { span, code } in find_glyph_escapes(text, listing) {
        let FileSpan { file, span } = main.resolve_span(span);
        files[file].glyphs.push(GlyphEscape { span, code });
    }
    for StatementSpan { span, depth } in list_statement_spans(listing) {
        let FileSpan { file, span } = main.resolve_span(span);
        files[file].statements.push(StatementSpan { span, depth });
    }
    if let Some(build) = program.structured() {
        return analyze_build(program, build, files);
    }
    for (line, size) in listing.lines.iter().zip(count.iter().flat_map(|count| &count.lines)) {
        let FileSpan { file, span } = main.resolve_span(line.span.clone());
        if line.number_span.is_none() {
            files[file].margin_numbers = MarginNumbers::Lines;
        }
        files[file].line_annotations.push(LineAnnotation {
            span,
            measurement: LineMeasurement::Length { number: line.number, length: size.length, limit },
            excess: size.excess.clone().map(|excess| main.resolve_span(excess).span),
        });
    }
    ProgramTotals {
        line_count: listing.lines.len(),
        line_limit: settings.category.and_then(|category| category.max_line_count()),
        byte_count: count.as_ref().map_or(0, |count| count.byte_count),
        byte_limit: settings.category.and_then(|category| category.byte_limit()),
        fits: settings.category.and(count).map(|count| count.fits),
        ..ProgramTotals::default()
    }
}

/// A source with errors has no build, and so neither costs nor totals.
fn analyze_build(program: &Program, build: &StructuredBuild, files: &mut [DocumentAnalysis]) -> ProgramTotals {
    for file in files.iter_mut() {
        file.margin_numbers = MarginNumbers::Rows;
    }
    if build.source.has_errors() {
        return ProgramTotals::default();
    }
    for (file, annotation) in build_costs::list_row_costs(program, build) {
        files[file].line_annotations.push(annotation);
    }
    let size = &build.compiled.size;
    ProgramTotals {
        line_count: size.lines.len(),
        line_limit: size.category.and_then(|category| category.max_line_count()),
        byte_count: size.byte_count,
        byte_limit: size.category.and_then(|category| category.byte_limit()),
        fits: size.category.map(|_| size.fits),
        error_count: 0,
        built_lengths: size.lines.iter().map(|line| line.length).collect(),
        length_limit: size.max_line_length,
    }
}

fn classify_highlight(highlight: Highlight) -> TokenClass {
    match highlight {
        Highlight::LineNumber | Highlight::Label => TokenClass::Label,
        Highlight::Keyword => TokenClass::Keyword,
        Highlight::Function => TokenClass::Function,
        Highlight::Operator | Highlight::Punctuation => TokenClass::Punctuation,
        Highlight::Number => TokenClass::Number,
        Highlight::Variable => TokenClass::Identifier,
        Highlight::String => TokenClass::String,
        Highlight::Escape => TokenClass::Escape,
        Highlight::Remark | Highlight::Comment => TokenClass::Comment,
    }
}

pub fn is_private_use_character(character: char) -> bool {
    ('\u{E000}'..='\u{F8FF}').contains(&character)
}

/// Finds the escapes that encode exactly one byte: those in strings, and stored spaces between tokens.
fn find_glyph_escapes(text: &str, listing: &Listing) -> Vec<GlyphEscape> {
    let mut glyphs = Vec::new();
    for line in &listing.lines {
        let is_in_string = |at: usize| {
            let token = line.tokens.get(line.tokens.partition_point(|token| token.range.end <= at));
            token.is_some_and(|token| token.range.contains(&at) && token.kind == TokenKind::String)
        };
        let origin = |at: usize| listing.span(&(at..at + 1));
        for at in line.body.clone() {
            let (span, code) = (origin(at), listing.program.bytes[at]);
            let is_escape = span.len() > 1 && text[span.clone()].starts_with(['\\', '{']);
            // The hidden bytes of a number map to the last character of its text, which can be a stored space.
            let is_single_byte = || origin(at - 1) != span && (code == b' ' || origin(at + 1) != span);
            // C64 Studio and VS64 store control codes and graphics as private-use characters, which no font has.
            let is_private_use = || text[span.clone()].parse().is_ok_and(is_private_use_character);
            if is_escape && (code == b' ' || is_in_string(at)) && is_single_byte() || is_private_use() {
                glyphs.push(GlyphEscape { span, code });
            }
        }
    }
    glyphs
}

fn list_statement_spans(listing: &Listing) -> Vec<StatementSpan> {
    if let Some(structure) = &listing.structure {
        return structure
            .statements
            .iter()
            .map(|(span, depth)| StatementSpan { span: span.clone(), depth: *depth })
            .collect();
    }
    let statement = |(_, statement, depth): (_, &basic::Statement, usize)| StatementSpan {
        span: listing.span(&statement.range),
        depth,
    };
    basic::compute_indent_depths(listing).into_iter().map(statement).collect()
}

fn analyze_assembly(
    assembly: &Assembly,
    select_detail: impl Fn(usize) -> AnalysisDetail,
    files: &mut [DocumentAnalysis],
) {
    let code = assembly.source_map.iter().filter(|entry| entry.kind == ContentKind::Code);
    for FileSpan { file, span } in
        code.flat_map(|entry| assembly.expansion_stack(entry)).map(|at| assembly.resolve_span(at))
    {
        files[file].statements.push(StatementSpan { span, depth: 0 });
    }
    for (file, (analysis, source)) in files.iter_mut().zip(&assembly.files).enumerate() {
        analysis.statements.sort_by_key(|statement| statement.span.start);
        analysis.statements.dedup();
        let detail = select_detail(file);
        if detail >= AnalysisDetail::Metrics {
            analysis.line_annotations = list_code_annotations(assembly, file);
        }
        if detail == AnalysisDetail::Full {
            analysis.tokens = assembly_highlighting::highlight_assembly(&source.text, assembly.instruction_set);
        }
    }
}

fn measure_assembly(program: &Program, assembly: &Assembly, settings: &Settings) -> ProgramTotals {
    let byte_count = program.measure_code().unwrap_or(assembly.output_file().len());
    let byte_limit = settings.category.and_then(|category| category.byte_limit());
    let fits = if assembly.has_errors() { None } else { byte_limit.map(|limit| byte_count <= limit) };
    ProgramTotals { byte_count, byte_limit, fits, ..ProgramTotals::default() }
}

fn list_code_annotations(assembly: &Assembly, file: usize) -> Vec<LineAnnotation> {
    let newlines = assembly.files[file].text.match_indices('\n');
    let starts: Vec<usize> = std::iter::once(0).chain(newlines.map(|(at, _)| at + 1)).collect();
    let annotation = |cost: crate::asm::LineMetrics| {
        let (min_cycles, max_cycles) = cost.cycles.map_or((0, 0), |cycles| cycles.into_inner());
        let (byte_count, instruction_set) = (cost.bytes.len(), assembly.instruction_set);
        let span: Span = starts[cost.line - 1]..starts[cost.line - 1];
        LineAnnotation {
            span,
            measurement: LineMeasurement::Code(super::CodeCost { byte_count, min_cycles, max_cycles, instruction_set }),
            excess: None,
        }
    };
    assembly.compute_line_metrics(file).into_iter().map(annotation).collect()
}
