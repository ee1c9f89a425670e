//! Converts a plain listing to structured source: labels for line numbers, a row for each statement, and block IFs.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::words::find_keyword;
use super::{LexemeKind, format_with_names};
use crate::basic::analysis::{ControlFlowGraph, EvaluatedStrings, LineReference};
use crate::basic::layout::find_program_addresses;
use crate::basic::refactor::find_evident_dependency;
use crate::basic::{ByteRange, Listing, Statement, StatementKind, Token, TokenKind, compute_indent_depths};
use crate::common::{Edit, Settings, Severity, apply_edits, offset_to_line_column};

/// A computed jump becomes an IF with a part for each of at most this many lines.
const MAX_TARGET_COUNT: usize = 16;
/// The variable that holds the line number of a computed jump. No plain listing can have this name.
const TARGET_VARIABLE: &str = "jump_target";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConversionError {
    #[error("the source is structured already")]
    AlreadyStructured,
    #[error("row {row} has an error: {message}")]
    InvalidSource { row: usize, message: String },
    #[error("a listing with `#include` cannot be converted")]
    IncludedLines,
    #[error("the listing cannot be converted, because {0}")]
    DependsOnListing(String),
}

/// Returns a structured source that behaves like `listing`, with the comments of its `text`.
pub fn convert_to_structured(text: &str, listing: &Listing) -> Result<String, ConversionError> {
    if listing.structure.is_some() {
        return Err(ConversionError::AlreadyStructured);
    }
    if listing.comments.iter().any(|span| text[span.clone()].starts_with("#include")) {
        return Err(ConversionError::IncludedLines);
    }
    if listing.has_errors() {
        // Its errors may be the long names that a structured source allows.
        let marked = mark_as_structured(text, listing);
        let is_valid = !listing.reparse(&marked).has_errors();
        return if is_valid { Ok(marked) } else { Err(find_error(text, listing).expect("the listing has errors")) };
    }
    let graph = ControlFlowGraph::new(listing);
    check_independence(&graph).map_err(ConversionError::DependsOnListing)?;
    let marked = mark_as_structured(text, listing);
    if has_same_words(&graph, &listing.reparse(&marked), marked.len() as isize - text.len() as isize) {
        return Ok(marked);
    }
    let edits = Converter::new(&graph).and_then(|converter| converter.create_edits(text));
    let converted = mark_as_structured(&apply_edits(text, &edits.map_err(ConversionError::DependsOnListing)?), listing);
    match find_error(&converted, &listing.reparse(&converted)) {
        Some(ConversionError::InvalidSource { message, .. }) => Err(ConversionError::DependsOnListing(message)),
        _ => Ok(converted),
    }
}

fn mark_as_structured(text: &str, listing: &Listing) -> String {
    let settings = Settings { model: Some(listing.model), is_structured: true, ..Settings::parse(text) };
    apply_edits(text, &[settings.to_edit("#")])
}

fn find_error(text: &str, listing: &Listing) -> Option<ConversionError> {
    let error = listing.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error)?;
    let row = offset_to_line_column(text, error.span.start).0;
    Some(ConversionError::InvalidSource { row, message: error.message.clone() })
}

/// Fails with the reason if the program depends on its own text, addresses or names.
fn check_independence(graph: &ControlFlowGraph) -> Result<(), String> {
    let evaluated = EvaluatedStrings::new(graph.listing);
    let mut long_names =
        graph.uses.iter().filter(|variable_use| variable_use.key.trim_end_matches(['$', '(', ')']).len() > 1);
    if let Some(node) = graph.poked_jump {
        Err(format!("line {} jumps by a POKE", graph.line_number(node)))
    } else if let Some(address_use) = find_program_addresses(graph).first() {
        Err(format!("line {} uses an address inside the program", graph.line_number(address_use.node)))
    } else if let Some(dependency) = find_evident_dependency(graph) {
        Err(dependency.to_string())
    } else if let Some(key) = graph.listing.list_saved_variables().first() {
        Err(format!("the variable `{key}` is saved with it"))
    } else if let Some(line) = long_names.find_map(|variable_use| evaluated.find_reference(&variable_use.key)) {
        Err(format!("VAL in line {line} can read a long name from a string"))
    } else {
        Ok(())
    }
}

/// Whether `structured`, whose code is the same text `shift` bytes later, has the names and keywords of the plain listing.
fn has_same_words(graph: &ControlFlowGraph, structured: &Listing, shift: isize) -> bool {
    let (plain, Some(structure)) = (graph.listing, &structured.structure) else { return false };
    let is_same = |token: &Token| {
        let span = plain.span(&token.range);
        let word = structure.find_word(span.start.saturating_add_signed(shift));
        word.is_some_and(|word| word.span.len() == span.len() && word.kind.is_name() == (token.kind == TokenKind::Name))
    };
    let is_word = |token: &&Token| token.kind == TokenKind::Name || token.lexeme().starts_with(char::is_alphabetic);
    let plain_keys: FxHashSet<&str> = graph.uses.iter().map(|variable_use| &*variable_use.key).collect();
    let variables = structure.words.iter().filter(|word| word.kind == LexemeKind::Variable);
    let uses_labels = |jump: &LineReference| {
        let span = plain.span(&jump.target.range);
        plain.labels.iter().any(|label| label.uses.contains(&span))
    };
    !structured.has_errors()
        && !plain.has_explicit_autostart
        && graph.line_references.iter().all(uses_labels)
        && plain.tokens().filter(is_word).all(is_same)
        && variables.map(|word| &word.key).collect::<FxHashSet<_>>().len() == plain_keys.len()
}

struct Converter<'a> {
    graph: &'a ControlFlowGraph<'a>,
    /// The indices of the lines that need a label. The number of lines stands for the end.
    target_lines: BTreeSet<usize>,
    /// One spelling for each variable key.
    names: FxHashMap<String, String>,
}

impl<'a> Converter<'a> {
    fn new(graph: &'a ControlFlowGraph<'a>) -> Result<Converter<'a>, String> {
        let (listing, dialect) = (graph.listing, graph.listing.dialect());
        let mut target_lines = BTreeSet::new();
        for jump in &graph.line_references {
            let line = graph.line_number(jump.node);
            let numbers =
                jump.line_numbers.as_deref().filter(|numbers| (1..=MAX_TARGET_COUNT).contains(&numbers.len()));
            for &number in
                numbers.ok_or_else(|| format!("line {line} computes a line number that has too many values"))?
            {
                if dialect.semantics().requires_existing_target() && !graph.has_line(number) {
                    return Err(format!("line {line} jumps to line {number}, which does not exist"));
                }
                target_lines.insert(graph.find_target_line(number));
            }
        }
        target_lines.extend(find_start_line(graph));
        let mut names = FxHashMap::default();
        for variable_use in &graph.uses {
            let is_system = dialect.semantics().is_system_variable(&variable_use.key);
            let name = if is_system { &variable_use.key } else { &*variable_use.name.text };
            let (stem, suffix) = name.split_at(name.find(['$', '%']).unwrap_or(name.len()));
            let separator = if find_keyword(name, dialect).is_some() { "_" } else { "" };
            let name = format!("{stem}{separator}{suffix}");
            let is_upper_case = listing.style.has_upper_case_keywords && dialect.program_format().has_upper_case_names;
            names.entry(variable_use.key.to_string()).or_insert(if is_upper_case {
                name.to_ascii_uppercase()
            } else {
                name
            });
        }
        Ok(Converter { graph, target_lines, names })
    }

    fn format_label(&self, line_index: usize) -> String {
        let listing = self.graph.listing;
        let Some(line) = listing.lines.get(line_index) else { return "@program_end".to_owned() };
        let label = listing.labels.iter().find(|label| label.number == line.number);
        label.map_or_else(|| format!("@line{}", line.number), |label| format!("@{}", label.name))
    }

    /// Writes `keywords` in the letter case of the listing.
    fn spell(&self, keywords: &str) -> String {
        let listing = self.graph.listing;
        let is_lower_case =
            listing.dialect().conventions().has_lower_case_keywords && !listing.style.has_upper_case_keywords;
        if is_lower_case { keywords.to_ascii_lowercase() } else { keywords.to_owned() }
    }

    fn format_code(&self, range: ByteRange) -> String {
        let listing = self.graph.listing;
        format_with_names(listing, &listing.program.bytes[range], |key| self.names.get(key).map(String::as_str))
    }

    /// Returns the rows of the statement with the index `node`.
    fn format_statement(&self, node: usize, statement: &Statement) -> Vec<String> {
        let references = &self.graph.line_references;
        let jumps: Vec<&LineReference> = references.iter().filter(|jump| jump.node == node).collect();
        let format_target = |number: u16| self.format_label(self.graph.find_target_line(number));
        let list_numbers = |jump: &LineReference| jump.line_numbers.clone().unwrap_or_default();
        let Some(first) = jumps.first() else {
            return vec![match &statement.kind {
                StatementKind::If(condition) => {
                    [self.spell("IF"), self.format_code(condition.range.clone()), self.spell("THEN")].join(" ")
                }
                StatementKind::Let { target, .. } => self.format_code(target.range.start..statement.range.end),
                _ => self.format_code(statement.range.clone()),
            }];
        };
        let command = match statement.keyword {
            "" => self.spell("GOTO"),
            _ => self.format_code(statement.range.start..first.target.range.start),
        };
        if jumps.iter().all(|jump| list_numbers(jump).len() == 1) {
            let targets: Vec<String> = jumps.iter().map(|jump| format_target(list_numbers(jump)[0])).collect();
            return vec![format!("{command} {}", targets.join(","))];
        }
        // Only the Spectrum computes line numbers, and it rounds them.
        let mut rows = vec![format!("{TARGET_VARIABLE}=INT (({})+.5)", self.format_code(first.target.range.clone()))];
        let numbers = list_numbers(first);
        for (index, &number) in numbers.iter().enumerate() {
            rows.push(match index {
                0 => format!("IF {TARGET_VARIABLE}={number} THEN"),
                _ if index + 1 == numbers.len() => "ELSE".to_owned(),
                _ => format!("ELSEIF {TARGET_VARIABLE}={number} THEN"),
            });
            rows.push(format!("  {command} {}", format_target(number)));
        }
        rows.push("END IF".to_owned());
        rows
    }

    /// Returns the rows for `statements`, which are those of one line, each with its node and its depth.
    fn format_line(&self, statements: &[(usize, &Statement, usize)]) -> Vec<String> {
        let (mut rows, mut closing_rows) = (Vec::<String>::new(), Vec::new());
        let mut joins_row = false;
        for (index, &(node, statement, depth)) in statements.iter().enumerate() {
            let (indent, code) = ("  ".repeat(depth), self.format_statement(node, statement));
            match rows.last_mut() {
                Some(row) if joins_row => *row += &format!(" {}", code[0]),
                _ => rows.extend(code.iter().map(|row| format!("{indent}{row}"))),
            }
            let guards_one_row = matches!(
                statements[index + 1..],
                [(node, last, _)] if !matches!(last.keyword, "IF" | "REM") && self.format_statement(node, last).len() == 1
            );
            joins_row = statement.keyword == "IF" && guards_one_row;
            if statement.keyword == "IF" && !guards_one_row {
                closing_rows.insert(0, indent + &self.spell("END IF"));
            }
        }
        [rows, closing_rows].concat()
    }

    fn create_edits(&self, text: &str) -> Result<Vec<Edit>, String> {
        let listing = self.graph.listing;
        let mut depths = compute_indent_depths(listing).into_iter().map(|(.., depth)| depth);
        let is_marked = |comment: &str| ["#", "//", "!-", ";"].iter().any(|mark| comment.starts_with(mark));
        let format_comment = |comment: &str| match comment {
            _ if comment.starts_with("#!autostart") => String::new(),
            _ if is_marked(comment) => comment.to_owned(),
            _ => comment.lines().map(|row| format!("# {row}")).collect::<Vec<_>>().join("\n"),
        };
        let mut comments = listing.comments.iter().peekable();
        let mut edits: Vec<Edit> = listing
            .labels
            .iter()
            .map(|label| Edit { span: label.span.clone(), text: format!("@{}:", label.name) })
            .collect();
        for (index, line) in listing.lines.iter().enumerate() {
            let mut rows = Vec::new();
            while let Some(span) = comments.next_if(|span| span.start < line.span.end) {
                let comment = format_comment(&text[span.clone()]);
                if span.start < line.span.start {
                    edits.push(Edit { span: span.clone(), text: comment });
                } else {
                    rows.push(comment);
                }
            }
            if let Some(start) = find_start_line(self.graph).filter(|_| index == 0) {
                rows.push(format!("GO TO {}", self.format_label(start)));
            }
            if self.target_lines.contains(&index) && listing.labels.iter().all(|label| label.number != line.number) {
                rows.push(format!("{}:", self.format_label(index)));
            }
            let statements = (self.graph.first_node(index)..).zip(&line.statements);
            let statements = statements.filter(|(_, statement)| statement.kind != StatementKind::Empty);
            rows.extend(
                self.format_line(
                    &statements
                        .zip(&mut depths)
                        .map(|((node, statement), depth)| (node, statement, depth))
                        .collect::<Vec<_>>(),
                ),
            );
            if index + 1 == listing.lines.len() && self.target_lines.contains(&(index + 1)) {
                rows.push(format!("{}:", self.format_label(index + 1)));
            }
            let before = text[..line.span.start].trim_end_matches([' ', '\t']);
            let separator = if before.is_empty() || before.ends_with(['\n', '\r', '\u{FEFF}']) { "" } else { "\n" };
            edits.push(Edit { span: before.len()..line.span.end, text: separator.to_owned() + &rows.join("\n") });
        }
        edits.extend(comments.map(|span| Edit { span: span.clone(), text: format_comment(&text[span.clone()]) }));
        edits.sort_by_key(|edit| edit.span.start);
        match edits.array_windows().all(|[first, second]| first.span.end <= second.span.start) {
            true => Ok(edits),
            false => Err("its lines overlap; give each line its own row first".to_owned()),
        }
    }
}

/// The index of the line at which the program starts, unless that is the first.
fn find_start_line(graph: &ControlFlowGraph) -> Option<usize> {
    Some(graph.find_target_line(graph.listing.program.autostart?)).filter(|&index| index > 0)
}
