//! Attributes the size of a structured source's build to its rows.

use std::collections::BTreeMap;

use super::{LineAnnotation, LineMeasurement};
use crate::basic::count::measure_bytes;
use crate::common::{Category, FileSpan};
use crate::project::{Program, StructuredBuild};

/// Returns the file index and the annotation of each row that has code, in source order.
pub(super) fn list_row_costs(program: &Program, build: &StructuredBuild) -> Vec<(usize, LineAnnotation)> {
    let (listing, size) = (&build.compiled.listing, &build.compiled.size);
    let counts_bytes = size.category.and_then(Category::byte_limit).is_some();
    let locate_row = |FileSpan { file, span }: &FileSpan| {
        (*file, program.source_file(*file).1[..span.start].rfind('\n').map_or(0, |newline| newline + 1))
    };
    // The size of each row, and the first built line with its code. A row whose code is removed has neither.
    let mut rows: BTreeMap<(usize, usize), (f64, Option<u16>)> =
        build.list_statement_spans().map(|span| (locate_row(span), (0.0, None))).collect();
    let mut indices = 0..;
    for line in &listing.lines {
        let body = &listing.program.bytes[line.body.clone()];
        let widths = match counts_bytes {
            true => vec![1; body.len()],
            false => measure_bytes(body, line.body.start, &line.tokens, listing.model, size.method),
        };
        let ends = line.statements.iter().skip(1).map(|next| next.range.start).chain([line.body.end]);
        for ((statement, end), index) in line.statements.iter().zip(ends).zip(&mut indices) {
            let width: usize = widths[statement.range.start - line.body.start..end - line.body.start].iter().sum();
            let total_weight: usize = build.list_weighted_origins(index).map(|(_, weight)| weight).sum();
            for (origin, weight) in build.list_weighted_origins(index) {
                let (cost, number) = rows.entry(locate_row(origin)).or_default();
                *cost += (width * weight) as f64 / total_weight as f64;
                number.get_or_insert(line.number);
            }
        }
    }
    let annotate = |((file, start), (cost, line_number)): ((usize, usize), (f64, Option<u16>))| {
        let measurement = LineMeasurement::Cost { size: cost.round() as usize, counts_bytes, line_number };
        (file, LineAnnotation { span: start..start, measurement, excess: None })
    };
    rows.into_iter().map(annotate).collect()
}
