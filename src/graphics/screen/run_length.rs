//! Prints a string of characters from pairs of a count and a character.

use super::print_writer::PrintFormatter;

/// Counts are stored as the characters from `#` to `Z`, which every dialect can type.
const COUNT_OFFSET: u8 = b'"';
const MAX_COUNT: usize = (b'Z' - COUNT_OFFSET) as usize;
/// What a DATA statement adds to the content of its one string, at most.
const DATA_OVERHEAD: usize = 8;

/// Returns the statements and the DATA that print `codes`, or `None` if they would not be fewer than `codes`.
pub(super) fn encode_runs(formatter: &PrintFormatter, codes: &[u8]) -> Option<(Vec<String>, Vec<String>)> {
    let (context, syntax) = (formatter.context, formatter.syntax);
    let &[outer, inner, counter, string] = context.variable_names.first_chunk()?;
    let runs = codes.chunk_by(PartialEq::eq).flat_map(|run| run.chunks(MAX_COUNT));
    let pairs: Vec<u8> = runs.flat_map(|run| [COUNT_OFFSET + run.len() as u8, run[0]]).collect();
    if pairs.len() >= codes.len() || codes.contains(&b'"') {
        return None;
    }
    let chunk_length = (context.max_statement_length - DATA_OVERHEAD) / 2 * 2;
    let data: Vec<String> = pairs.chunks(chunk_length).map(|chunk| formatter.format_string(chunk)).collect();
    let string = format!("{string}$");
    let decoder = formatter.adapter.format_run_length_decoder(&string, [outer, inner], COUNT_OFFSET);
    if let [only] = &data[..] {
        return Some((vec![(syntax.format_assignment)(&string, only), decoder], Vec::new()));
    }
    let body = [(syntax.format_statement)("READ", &string), decoder].join(syntax.separator);
    Some((split_statements(&(syntax.format_loop)(counter, 1, data.len(), &body)), data))
}

/// Splits `code`, which has no strings and no IF, so that its statements may go on separate lines.
fn split_statements(code: &str) -> Vec<String> {
    code.split(':').map(|statement| statement.trim().to_owned()).collect()
}
