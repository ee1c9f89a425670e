//! A design in an assembly source: rows of bytes under labels.

use super::{DataTable, DesignError, DesignRegion};
use crate::common::offset_to_line_column;
use crate::project::Program;

pub(super) fn format_tables(program: &Program, name: &str, tables: &[DataTable]) -> Vec<String> {
    let directive = program.model().spec().cpu.data_directive;
    let mut rows = Vec::new();
    for table in tables {
        rows.push(format!("{name}{}:", table.suffix));
        for bytes in table.bytes.chunks(table.row_length.max(1)) {
            let values: Vec<String> = bytes.iter().map(|byte| format!("${byte:02x}")).collect();
            rows.push(format!("    {directive} {}", values.join(",")));
        }
    }
    rows
}

/// Reads the tables in `region` of an assembly source. Fails at a row that is neither a label nor literal bytes.
pub fn read_tables(program: &Program, region: &DesignRegion) -> Result<Vec<DataTable>, DesignError> {
    let first_row = offset_to_line_column(program.text(), region.span.start).0;
    let mut tables: Vec<DataTable> = Vec::new();
    for (row_number, row) in (first_row..).zip(program.text()[region.span.clone()].lines()) {
        let row = row.split(program.comment_prefix()).next().unwrap_or_default().trim();
        if let Some(suffix) = row.strip_suffix(':').and_then(|label| label.strip_prefix(&region.name)) {
            tables.push(DataTable { suffix: suffix.to_owned(), bytes: Vec::new(), row_length: 0 });
        } else if !row.is_empty() {
            let bytes: Option<Vec<u8>> = row
                .strip_prefix(program.model().spec().cpu.data_directive)
                .and_then(|values| values.split(',').map(parse_byte).collect());
            let (bytes, table) = bytes.zip(tables.last_mut()).ok_or(DesignError::ForeignRow(row_number))?;
            table.row_length = table.row_length.max(bytes.len());
            table.bytes.extend(bytes);
        }
    }
    Ok(tables)
}

fn parse_byte(text: &str) -> Option<u8> {
    match text.trim().split_at_checked(1)? {
        ("$", digits) => u8::from_str_radix(digits, 16).ok(),
        ("%", digits) => u8::from_str_radix(digits, 2).ok(),
        _ => text.trim().parse().ok(),
    }
}
