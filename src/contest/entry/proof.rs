//! The lines of an entry as they are typed and counted, in forms that a judge can check by eye.

use super::documents::format_heading;
use crate::basic::count::{ProgramSize, measure_bytes, measure_line_number, render_list_output};
use crate::basic::{self, Line, Listing, TokenKind, TokenizedProgram};
use crate::common::CountingMethod;

const GRAPHIC_PLACEHOLDER: char = '·';
const SPACE_PLACEHOLDER: &str = "␣";
/// The number of counted characters in a row of the table.
const CELLS_PER_ROW: usize = 10;

/// Formats the lines without comments or an autostart directive, with abbreviations if those are counted.
pub fn format_typed_listing(listing: &Listing, method: CountingMethod) -> String {
    let autostart = listing.program.autostart.or(listing.lines.first().map(|line| line.number));
    let text = basic::format_listing(&TokenizedProgram { autostart, ..listing.program.clone() }, listing.model);
    if method != CountingMethod::Abbreviated {
        return text;
    }
    let format_line = |line: &Line| list_cells(listing, line, method).concat() + "\n";
    let directives = text.lines().filter(|row| row.starts_with('#')).map(|row| format!("{row}\n"));
    let typed: String = directives.chain(listing.lines.iter().map(format_line)).collect();
    // Bytes that cannot be typed need the escapes of the full form.
    if Listing::new(&typed, listing.model).program.bytes == listing.program.bytes { typed } else { text }
}

pub fn format_proof(title: &str, listing: &Listing, size: &ProgramSize) -> String {
    let limit = size.max_line_length.map_or(String::new(), |limit| format!(" The limit is {limit}."));
    let heading = format_heading(&format!("{title}: line lengths"));
    let mut text = format!(
        "{heading}\n\nCounted by the {} method: {}.{limit}\n\nline  length\n",
        size.method,
        size.method.description()
    );
    text.extend(size.lines.iter().map(|line| format!("{:>4}  {:>6}\n", line.number, line.length)));
    text + "\n"
        + &match size.method {
            CountingMethod::Abbreviated | CountingMethod::Listed => format_under_ruler(listing, size),
            CountingMethod::Tokens | CountingMethod::Letters => format_as_tables(listing, size),
        }
}

/// For the methods in which each counted character is visible as one.
fn format_under_ruler(listing: &Listing, size: &ProgramSize) -> String {
    let shift_note =
        if size.method == CountingMethod::Abbreviated { " A capital is a letter typed with SHIFT." } else { "" };
    let mut text = format!(
        "Each line is shown under a ruler. {GRAPHIC_PLACEHOLDER} is a graphic or a control code.{shift_note}\n\n"
    );
    let longest = size.lines.iter().map(|line| line.length).chain(size.max_line_length).max().unwrap_or(0);
    text.extend((1..=longest.div_ceil(10)).map(|tens| format!("{:.>10}", tens * 10)));
    for line in &listing.lines {
        text.push('\n');
        text.extend(
            list_cells(listing, line, size.method).iter().map(|cell| cell.parse().unwrap_or(GRAPHIC_PLACEHOLDER)),
        );
    }
    text + "\n"
}

/// For the methods in which a whole keyword counts as one character.
fn format_as_tables(listing: &Listing, size: &ProgramSize) -> String {
    let mut text = format!(
        "Each line is shown in rows of {CELLS_PER_ROW} counted characters, and each row ends with the count so far.\n\
         A keyword is one character, as is a graphic or a control code such as \\a. {SPACE_PLACEHOLDER} is a space.\n"
    );
    for line in &listing.lines {
        let mut cells = list_cells(listing, line, size.method);
        for cell in cells.iter_mut().filter(|cell| *cell == " ") {
            *cell = SPACE_PLACEHOLDER.to_owned();
        }
        let measure_column =
            |column| cells.iter().skip(column).step_by(CELLS_PER_ROW).map(|cell| cell.chars().count()).max();
        let widths: Vec<usize> = (0..CELLS_PER_ROW).map(|column| measure_column(column).unwrap_or(0)).collect();
        text += &format!("\nLine {}\n", line.number);
        for (index, row) in cells.chunks(CELLS_PER_ROW).enumerate() {
            let padded = row.iter().map(String::as_str).chain(std::iter::repeat("")).zip(&widths);
            text.extend(padded.map(|(cell, width)| format!("  {cell:<width$}")));
            text += &format!("  |{:>4}\n", index * CELLS_PER_ROW + row.len());
        }
    }
    text
}

/// Returns the source text of each character of `line` that `method` counts.
fn list_cells(listing: &Listing, line: &Line, method: CountingMethod) -> Vec<String> {
    let (dialect, body) = (listing.dialect(), &listing.program.bytes[line.body.clone()]);
    let format_byte = |byte: u8| if byte == b'"' { "\"".to_owned() } else { dialect.escape_string(&[byte]) };
    let split = |text: &str| text.chars().map(String::from).collect::<Vec<_>>();
    let number = split(&format!("{:<1$}", line.number, measure_line_number(line.number, listing.model, method)));
    if method == CountingMethod::Listed {
        return number.into_iter().chain(render_list_output(listing, line).into_iter().map(format_byte)).collect();
    }
    let widths = measure_bytes(body, line.body.start, &line.tokens, listing.model, method);
    let mut cells: Vec<Vec<String>> =
        body.iter().zip(widths).map(|(&byte, width)| vec![format_byte(byte); width]).collect();
    for token in &line.tokens {
        let first = &mut cells[token.range.start - line.body.start];
        // BIN is the first byte of its number.
        let keyword = match token.kind {
            TokenKind::Keyword(keyword) => Some(keyword),
            TokenKind::Number(_) => dialect.keyword_table().find_by_token(listing.program.bytes[token.range.start]),
            _ => None,
        };
        *first = match keyword {
            Some(keyword) if method == CountingMethod::Abbreviated => split(&dialect.abbreviate(keyword)),
            Some(keyword) if first.len() > 1 => split(keyword.name),
            Some(keyword) => vec![keyword.name.to_owned()],
            None => continue,
        };
    }
    [number, cells.concat()].concat()
}
