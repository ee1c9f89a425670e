//! The literal that determines a byte. It is identified by the program's structure, so it stays valid when values
//! change.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHasher;

use super::notation;
use crate::asm::{Assembly, ContentKind, z80};
use crate::basic::interpreter::StatementLocation;
use crate::basic::{Expr, ExprKind, Listing, Operator};
use crate::common::{FileSpan, Span};
use crate::cpu::InstructionSet;
use crate::formats::hex_dump;
use crate::project::Program;

pub type ByteSource = Result<LiteralSite, ReadOnlyReason>;

/// Why a byte cannot be edited in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadOnlyReason {
    Computed(StatementLocation),
    FromRom,
    /// The value passes through this variable, which has other uses.
    Variable(String),
    MachineCode,
    /// The machine reads the bitmap from the tokenised line with this number, such as a REM.
    InLine(u16),
    /// The assembler computes the byte from this source text.
    Assembled(String),
    NoSource,
    Uninitialized,
}

impl ReadOnlyReason {
    /// Replaces the interpreter's location or name with that in the source of `program`.
    pub(super) fn restate(&mut self, program: &Program) {
        match self {
            ReadOnlyReason::Computed(location) => *location = program.debug_info().to_source_location(*location),
            ReadOnlyReason::Variable(name) => *name = program.basic().format_variable(name),
            _ => {}
        }
    }
}

impl fmt::Display for ReadOnlyReason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReadOnlyReason::Computed(location) => write!(out, "it is computed at {location}"),
            ReadOnlyReason::FromRom => write!(out, "it is copied from the ROM"),
            ReadOnlyReason::Variable(name) => write!(out, "it comes from {name}, which the program uses elsewhere too"),
            ReadOnlyReason::MachineCode => write!(out, "it is loaded from a file or made by machine code"),
            ReadOnlyReason::InLine(number) => write!(out, "it is read straight from the stored text of line {number}"),
            ReadOnlyReason::Assembled(text) => write!(out, "it comes from `{text}`"),
            ReadOnlyReason::NoSource => write!(out, "it is in the image, not in a listing"),
            ReadOnlyReason::Uninitialized => write!(out, "the program does not set it"),
        }
    }
}

/// Identifies an expression by four indices: line, statement, part of the statement, and position in a walk of that
/// part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExprPath([usize; 4]);

impl ExprPath {
    pub(super) fn from_expr(listing: &Listing, expr: &Expr) -> Option<ExprPath> {
        let line = listing.lines.partition_point(|line| line.range.end <= expr.range.start);
        let statement = listing.locate_byte(expr.range.start)?.1 - 1;
        let parts = listing.lines[line].statements[statement].list_operands();
        let contains_expr = |part: &Expr| part.range.start <= expr.range.start && expr.range.end <= part.range.end;
        parts.iter().enumerate().filter(|(_, (part, _))| contains_expr(part)).find_map(|(index, (part, _))| {
            let walk_index =
                list_subexpressions(part).into_iter().position(|subexpression| std::ptr::eq(subexpression, expr))?;
            Some(ExprPath([line, statement, index, walk_index]))
        })
    }

    pub(super) fn resolve(self, listing: &Listing) -> Option<&Expr> {
        let ExprPath([line, statement, part, walk_index]) = self;
        let (part, _) = *listing.lines.get(line)?.statements.get(statement)?.list_operands().get(part)?;
        list_subexpressions(part).get(walk_index).copied()
    }
}

fn list_subexpressions(expr: &Expr) -> Vec<&Expr> {
    let mut subexpressions = Vec::new();
    expr.walk(&mut |subexpression| subexpressions.push(subexpression));
    subexpressions
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LiteralSite {
    /// The byte is the number times `scale`, plus `offset`.
    Number { path: ExprPath, scale: i32, offset: i32 },
    /// The byte is the code of the string's character at `index` times `scale`, plus `offset`.
    Character { path: ExprPath, index: usize, scale: i32, offset: i32 },
    /// The string's characters at `indices` are the digits of the byte.
    Digits { path: ExprPath, indices: Range<usize>, alphabet: Vec<u8> },
    /// One byte of an item of `.byte` or `.word`, or an immediate operand.
    Assembled { entry_index: usize, item: usize, byte: usize },
    /// One byte that `.import` emits from a binary file. Its literal is in the file's hex dump.
    Imported { entry_index: usize, offset: usize },
}

impl LiteralSite {
    /// Computes the byte from the current text of `program`.
    pub(super) fn read(&self, program: &Program) -> Option<u8> {
        let expr = |path: &ExprPath| path.resolve(program.listing()?);
        let text = |path: &ExprPath| if let ExprKind::String(text) = &expr(path)?.kind { Some(text) } else { None };
        Some(match self {
            LiteralSite::Number { path, scale, offset } => {
                (literal_value(expr(path)?)?.round() * f64::from(*scale) + f64::from(*offset)) as i64 as u8
            }
            LiteralSite::Character { path, index, scale, offset } => {
                (i32::from(*text(path)?.get(*index)?) * scale + offset) as u8
            }
            LiteralSite::Digits { path, indices, alphabet } => {
                notation::decode_digits(text(path)?.get(indices.clone())?, alphabet)?
            }
            LiteralSite::Assembled { byte, .. } => {
                notation::parse_assembly_number(program.source_text(&self.span(program)?))?.to_le_bytes()[*byte]
            }
            LiteralSite::Imported { entry_index, offset } => {
                let assembly = program.assembly()?;
                *assembly.entry_bytes(assembly.source_map.get(*entry_index)?).get(*offset)?
            }
        })
    }

    /// Returns the span of the literal in the files of `program`.
    pub fn span(&self, program: &Program) -> Option<FileSpan> {
        let (path, indices) = match self {
            LiteralSite::Assembled { entry_index, item, .. } => {
                let assembly = program.assembly()?;
                let (span, _) = list_assembled_items(assembly, *entry_index).into_iter().nth(*item)?;
                return Some(FileSpan { span, ..assembly.resolve_span(assembly.source_map[*entry_index].span) });
            }
            LiteralSite::Imported { entry_index, offset } => {
                let assembly = program.assembly()?;
                let import = assembly.find_binary_import(*entry_index)?;
                let file = assembly.files.len() + import.file_index;
                let span = hex_dump::find_byte_span(program.source_file(file).1, import.file_offset + offset)?;
                return Some(FileSpan { file, span });
            }
            LiteralSite::Number { path, .. } => (path, None),
            LiteralSite::Character { path, index, .. } => (path, Some(*index..index + 1)),
            LiteralSite::Digits { path, indices, .. } => (path, Some(indices.clone())),
        };
        let listing = program.listing()?.expanded();
        let expr = path.resolve(listing)?;
        Some(program.listing()?.resolve_span(match indices {
            Some(indices) => listing.span(&find_character_range(listing, expr, indices)?),
            // The C64 includes trailing spaces in a DATA item.
            None => listing.span(&(expr.range.start..expr.range.start + trimmed_length(listing, expr))),
        }))
    }
}

fn trimmed_length(listing: &Listing, expr: &Expr) -> usize {
    let bytes = &listing.program.bytes[expr.range.clone()];
    if listing.model.dialect().grammar().has_literal_data { bytes.trim_ascii_end().len() } else { bytes.len() }
}

/// Returns the value of a number literal with an optional minus sign.
pub(super) fn literal_value(expr: &Expr) -> Option<f64> {
    match &expr.kind {
        ExprKind::Number(value) => Some(*value),
        ExprKind::Unary(Operator::Negate, inner) => literal_value(inner).map(|value| -value),
        _ => None,
    }
}

/// Returns the range in the tokenised program of the characters `indices` of the string `expr`. A quote may be stored
/// twice.
pub(super) fn find_character_range(listing: &Listing, expr: &Expr, indices: Range<usize>) -> Option<Range<usize>> {
    let ExprKind::String(text) = &expr.kind else { return None };
    let first = expr.range.start + usize::from(listing.program.bytes[expr.range.start] == b'"');
    let is_doubled = |byte: &&u8| **byte == b'"' && listing.dialect().grammar().doubles_quotes;
    let offset_of = |index: usize| Some(first + index + text.get(..index)?.iter().filter(is_doubled).count());
    Some(offset_of(indices.start)?..offset_of(indices.end)?)
}

/// Returns the span of each item of a source map entry, with the range of the entry's bytes that the item emits.
pub(super) fn list_assembled_items(assembly: &Assembly, entry_index: usize) -> Vec<(Span, Range<usize>)> {
    let Some(entry) = assembly.source_map.get(entry_index) else { return Vec::new() };
    let (text, start, length) =
        (assembly.source_text(entry.span), assembly.resolve_span(entry.span).span.start, entry.length as usize);
    if assembly.instruction_set == InstructionSet::Z80 {
        // A list with a string in it has more bytes than items, and is not editable.
        let found = z80::list_data_items(text).map(|(size, items)| (usize::from(size), items));
        let (size, items) = found.filter(|(size, items)| size * items.len() == length).unwrap_or_default();
        let to_item =
            |(index, span): (usize, Span)| (start + span.start..start + span.end, index * size..(index + 1) * size);
        return items.into_iter().enumerate().map(to_item).collect();
    }
    let (operands, skipped) = match (entry.kind, text.split_once(|c: char| c.is_whitespace() || "#$%".contains(c))) {
        (ContentKind::Code, _) if length == 2 => (text.find('#').map(|offset| offset + 1), 1),
        (ContentKind::Data, Some((word @ (".byte" | ".by" | ".word" | ".wo" | ".dword" | ".dw"), _))) => {
            (Some(word.len()), 0)
        }
        _ => (None, 0),
    };
    let items = operands.map_or(Vec::new(), |from| notation::split_items(text, from));
    let width = (length - skipped) / items.len().max(1);
    let item = |(index, span): (usize, Span)| {
        (start + span.start..start + span.end, skipped + index * width..skipped + (index + 1) * width)
    };
    items.into_iter().enumerate().map(item).collect()
}

/// Hashes the program structure that the sites depend on.
pub(super) fn compute_structure_hash(program: &Program) -> u64 {
    let mut hasher = FxHasher::default();
    for entry in program.assembly().iter().flat_map(|assembly| &assembly.source_map) {
        (entry.address, entry.length, entry.kind as u8).hash(&mut hasher);
    }
    for (_, number, statement) in program.listing().into_iter().flat_map(Listing::statements) {
        (number, statement.keyword).hash(&mut hasher);
        for (part, _) in statement.list_operands() {
            // An edit may replace an expression in a DATA item with a number.
            let is_item = statement.keyword == "DATA" && !part.is_string();
            (if is_item || literal_value(part).is_some() { 1 } else { list_subexpressions(part).len() })
                .hash(&mut hasher);
        }
    }
    hasher.finish()
}
