//! Converts changed bytes to edits of the source text.

use std::collections::BTreeMap;

use super::site::{ExprPath, LiteralSite, find_character_range};
use super::{GraphicEditError, GraphicSet, LiteralError, notation};
use crate::basic::{ExprKind, Listing};
use crate::common::{Edit, FileEdit, FileSpan};
use crate::contest;
use crate::project::Program;

/// The requested changes of literals.
#[derive(Default)]
struct PendingEdits {
    /// New values, keyed by the file, the start and the end of the literal.
    numbers: BTreeMap<(usize, usize, usize), i64>,
    /// New character codes, keyed by the string literal and the index in it.
    characters: BTreeMap<(ExprPath, usize), u8>,
}

impl GraphicSet {
    /// Computes the edits for `changes`, each an index into `self.items` with new bytes. Only the literals of changed
    /// bytes are edited.
    pub fn compute_edits(
        &self,
        program: &Program,
        changes: &[(usize, Vec<u8>)],
    ) -> Result<Vec<FileEdit>, GraphicEditError> {
        if !self.matches_structure(program) {
            return Err(GraphicEditError::StructureChanged);
        }
        let (mut pending_edits, mut rows_by_literal) = (PendingEdits::default(), BTreeMap::new());
        for (graphic, bytes) in changes.iter().map(|(index, bytes)| (&self.items[*index], bytes)) {
            for (offset, &byte) in bytes.iter().enumerate().filter(|&(offset, &byte)| byte != graphic.bytes[offset]) {
                let row = format!("row {} of {}", offset / (graphic.kind.size().0 / 8) + 1, graphic.format_title());
                let create_error = |cause| GraphicEditError::Row { row: row.clone(), cause };
                let site = graphic.sources[offset]
                    .as_ref()
                    .map_err(|reason| create_error(LiteralError::ReadOnly(reason.clone())))?;
                let span = site.span(program).ok_or_else(|| create_error(LiteralError::Missing))?;
                let is_consistent = pending_edits.add(program, site, &span, byte).map_err(create_error)?;
                let other = rows_by_literal.entry((span.file, span.span.start)).or_insert_with(|| row.clone());
                if !is_consistent {
                    return Err(GraphicEditError::SharedLiteral { first_row: other.clone(), second_row: row });
                }
            }
        }
        let mut edits = Vec::new();
        for ((file, start, end), value) in pending_edits.numbers {
            let text = match program.is_binary_file(file) {
                true => format!("{value:02X}"),
                false => notation::format_like(&program.source_file(file).1[start..end], value),
            };
            edits.push(FileEdit { file, edit: Edit { span: start..end, text } });
        }
        if let Some(listing) = program.listing() {
            let string_edits = build_string_edits(listing.expanded(), &pending_edits.characters);
            edits.extend(string_edits.into_iter().map(|edit| listing.resolve_edit(edit)));
        }
        Ok(edits)
    }
}

impl PendingEdits {
    /// Requests that `site` produce `byte`. Returns false if that conflicts with an earlier request.
    fn add(&mut self, program: &Program, site: &LiteralSite, span: &FileSpan, byte: u8) -> Result<bool, LiteralError> {
        let solve = |scale: i32, offset: i32| {
            let scaled_value = i32::from(byte) - offset;
            (scaled_value % scale == 0)
                .then_some(scaled_value / scale)
                .ok_or(LiteralError::NotDivisible { scale, byte })
        };
        let key = (span.file, span.span.start, span.span.end);
        let (path, first, codes) = match site {
            LiteralSite::Imported { .. } => {
                return Ok(*self.numbers.entry(key).or_insert(byte.into()) == i64::from(byte));
            }
            LiteralSite::Number { scale, offset, .. } => {
                let value = solve(*scale, *offset)?.into();
                return Ok(*self.numbers.entry(key).or_insert(value) == value);
            }
            LiteralSite::Assembled { byte: index, .. } => {
                let old = notation::parse_assembly_number(program.source_text(span)).ok_or(LiteralError::NotANumber)?;
                let (shift, value) = (8 * index, self.numbers.entry(key).or_insert(old));
                let is_consistent = [byte, (old >> shift) as u8].contains(&((*value >> shift) as u8));
                let other_bytes = if (-128..0).contains(&old) { 0 } else { *value & !(0xFF << shift) };
                *value = other_bytes | i64::from(byte) << shift;
                return Ok(is_consistent);
            }
            LiteralSite::Character { path, index, scale, offset } => (path, *index, vec![solve(*scale, *offset)?]),
            LiteralSite::Digits { path, indices, alphabet } => {
                let digits = notation::encode_digits(byte, indices.len(), alphabet);
                let digits = digits.ok_or(LiteralError::TooFewDigits { byte, digit_count: indices.len() })?;
                (path, indices.start, digits.into_iter().map(i32::from).collect())
            }
        };
        let listing = program.listing().ok_or(LiteralError::NotInListing)?;
        let is_quoted = path.resolve(listing).is_some_and(|expr| listing.program.bytes[expr.range.start] == b'"');
        let reserved_codes = listing.dialect().grammar().reserved_string_codes;
        let mut is_consistent = true;
        for (index, code) in (first..).zip(codes) {
            let fits = |&code: &u8| !reserved_codes.contains(&code) && (is_quoted || !b" ,:".contains(&code));
            let code = u8::try_from(code).ok().filter(fits).ok_or(LiteralError::InvalidCode(code))?;
            is_consistent &= *self.characters.entry((*path, index)).or_insert(code) == code;
        }
        Ok(is_consistent)
    }
}

/// Builds one edit for each changed character, or one for all the characters of an escape sequence.
fn build_string_edits(listing: &Listing, characters: &BTreeMap<(ExprPath, usize), u8>) -> Vec<Edit> {
    let mut runs: Vec<(ExprPath, std::ops::Range<usize>, Edit)> = Vec::new();
    for &(path, index) in characters.keys() {
        let Some(expr) = path.resolve(listing) else { continue };
        let ExprKind::String(text) = &expr.kind else { continue };
        let edit = |indices: std::ops::Range<usize>| {
            let codes: Vec<u8> =
                indices.clone().map(|offset| *characters.get(&(path, offset)).unwrap_or(&text[offset])).collect();
            Some((
                path,
                indices.clone(),
                listing.replace_in_string(&find_character_range(listing, expr, indices)?, &codes),
            ))
        };
        let Some(character_edit) = edit(index..index + 1) else { continue };
        if characters[&(path, index)] == text[index] {
            continue;
        }
        let joined =
            runs.pop_if(|(before, _, earlier)| *before == path && earlier.span.end > character_edit.2.span.start);
        runs.extend(joined.map_or(Some(character_edit), |(_, indices, _)| edit(indices.start..index + 1)));
    }
    runs.into_iter().map(|(.., edit)| edit).collect()
}

/// The change in a line's length, by the program's counting method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineCost {
    pub number: u16,
    pub length: usize,
    pub length_change: isize,
    /// The number of characters over the category's limit.
    pub excess: usize,
}

impl std::fmt::Display for LineCost {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "line {}: {} characters ({:+})", self.number, self.length, self.length_change)?;
        if self.excess > 0 { write!(out, ", {} too many", self.excess) } else { Ok(()) }
    }
}

pub(super) fn count_characters(program: &Program) -> Option<contest::ProgramSize> {
    let (listing, settings) = (program.built_listing()?, program.read_settings());
    let count_with = |method| contest::measure_listing(listing, settings.category, method).ok();
    count_with(settings.method).or_else(|| count_with(None))
}

/// Computes the cost of each line of `after` that is new or differs from `before`.
pub fn compute_line_costs(before: &Program, after: &Program) -> Vec<LineCost> {
    let (Some((old, old_count)), Some((new, count))) =
        (before.built_listing().zip(count_characters(before)), after.built_listing().zip(count_characters(after)))
    else {
        return Vec::new();
    };
    let old_lines: BTreeMap<u16, _> = old
        .lines
        .iter()
        .zip(&old_count.lines)
        .map(|(line, count)| (line.number, (&old.program.bytes[line.body.clone()], count.length)))
        .collect();
    let cost = |(line, &contest::LineSize { number, length, .. }): (&crate::basic::Line, _)| {
        let (old_body, old_length) = old_lines.get(&number).copied().unwrap_or_default();
        let excess = count.max_line_length.map_or(0, |limit| length.saturating_sub(limit));
        (old_body != &new.program.bytes[line.body.clone()]).then_some(LineCost {
            number,
            length,
            length_change: length as isize - old_length as isize,
            excess,
        })
    };
    new.lines.iter().zip(&count.lines).filter_map(cost).collect()
}
