//! Finds the rows of equal length in a source that look like a level.

use std::collections::BTreeSet;

use super::{MapSource, RowSite};
use crate::basic::{Expr, ExprKind, Listing, StatementKind};
use crate::common::Span;
use crate::design;
use crate::graphics::Canvas;
use crate::project::Program;

const MIN_SIDE_LENGTH: usize = 3;
/// A level repeats its symbols, unlike a list of words or a bitmap.
const MIN_CELLS_PER_SYMBOL: usize = 3;
const MAX_NUMBER_SYMBOL_COUNT: usize = 16;

struct MapRow {
    site: RowSite,
    span: Span,
    symbols: Vec<u8>,
}

/// Lists the maps of the main source in source order.
pub fn find_maps(program: &Program) -> Vec<MapSource> {
    let rows = match program.listing() {
        Some(listing) => list_basic_rows(program.text(), listing),
        None => list_assembly_rows(program.text()),
    };
    let is_continued = |first: &Option<MapRow>, second: &Option<MapRow>| {
        first.as_ref().zip(second.as_ref()).is_some_and(|(first, second)| {
            first.symbols.len() == second.symbols.len()
                && std::mem::discriminant(&first.site) == std::mem::discriminant(&second.site)
        })
    };
    let regions = design::find_all_regions(program);
    let maps = rows.chunk_by(is_continued).filter_map(|rows| create_map(&rows.iter().flatten().collect::<Vec<_>>()));
    maps.filter(|map| regions.iter().all(|region| !region.span.contains(&map.span.start))).collect()
}

fn create_map(rows: &[&MapRow]) -> Option<MapSource> {
    let (first, last) = (rows.first()?, rows.last()?);
    let pixels: Vec<u8> = rows.iter().flat_map(|row| &row.symbols).copied().collect();
    let symbol_count = pixels.iter().collect::<BTreeSet<_>>().len();
    let map = MapSource {
        span: first.span.start..last.span.end,
        symbols: Canvas { width: first.symbols.len(), height: rows.len(), pixels },
        rows: rows.iter().map(|row| row.site.clone()).collect(),
    };
    let is_level = map.symbols.width.min(map.symbols.height) >= MIN_SIDE_LENGTH
        && symbol_count * MIN_CELLS_PER_SYMBOL <= map.symbols.pixels.len()
        && (map.is_text() || symbol_count <= MAX_NUMBER_SYMBOL_COUNT);
    is_level.then_some(map)
}

/// `None` stands for anything that ends a map.
fn list_basic_rows(text: &str, listing: &Listing) -> Vec<Option<MapRow>> {
    let to_string_row = |expr: &Expr| {
        let (ExprKind::String(symbols), span) = (&expr.kind, listing.span(&expr.range)) else { return None };
        let content = expr.range.start + 1..expr.range.start + 1 + symbols.len();
        let is_literal =
            text.get(span.clone())?.starts_with('"') && listing.program.bytes.get(content.clone())? == &symbols[..];
        is_literal.then(|| MapRow { site: RowSite::String(content), span, symbols: symbols.clone() })
    };
    let mut rows = Vec::new();
    for (line, _, statement) in listing.statements() {
        match &statement.kind {
            _ if line.rows.is_empty() => rows.push(None),
            StatementKind::Let { value, .. } => rows.push(to_string_row(value)),
            StatementKind::Data(items) => {
                match create_number_row(text, items.iter().map(|item| listing.span(&item.range))) {
                    Some(row) => rows.push(Some(row)),
                    None => rows.extend(items.iter().map(to_string_row)),
                }
            }
            _ => rows.push(None),
        }
    }
    rows
}

fn list_assembly_rows(text: &str) -> Vec<Option<MapRow>> {
    let to_span = |part: &str| text.substr_range(part).map(Span::from);
    let parse_row = |row: &str| {
        let (directive, operands) = row.trim().split_once([' ', '\t'])?;
        let is_z80_bytes = ["db", "defb", "defm"].iter().any(|name| directive.eq_ignore_ascii_case(name));
        let (name, comment_prefix) = match is_z80_bytes {
            true => (if operands.trim_start().starts_with('"') { "text" } else { "byte" }, ";"),
            false => (directive.strip_prefix(['.', '!'])?, "//"),
        };
        match name {
            "byte" => create_number_row(
                text,
                operands.split(comment_prefix).next()?.split(',').filter_map(|item| to_span(item.trim())),
            ),
            "text" => {
                let (content, rest) = operands.trim().strip_prefix('"')?.split_once('"')?;
                let is_plain = content.is_ascii()
                    && !content.contains('\\')
                    && (rest.is_empty() || rest.trim().starts_with(comment_prefix));
                let span = to_span(content).filter(|_| is_plain)?;
                Some(MapRow { site: RowSite::Text(span.clone()), span, symbols: content.into() })
            }
            _ => None,
        }
    };
    text.lines().map(parse_row).collect()
}

/// Returns `None` unless each of `spans` is a byte in decimal or hexadecimal.
fn create_number_row(text: &str, spans: impl Iterator<Item = Span>) -> Option<MapRow> {
    let spans: Vec<Span> = spans.collect();
    let parse_number = |span: &Span| {
        let literal = text.get(span.clone())?;
        literal.strip_prefix('$').map_or_else(|| literal.parse(), |digits| u8::from_str_radix(digits, 16)).ok()
    };
    let symbols = spans.iter().map(parse_number).collect::<Option<_>>()?;
    Some(MapRow { span: spans.first()?.start..spans.last()?.end, site: RowSite::Numbers(spans), symbols })
}
