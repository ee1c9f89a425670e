//! The entry's description.

use crate::basic::annotations::Annotations;
use crate::basic::{self, Line, Listing};
use crate::common::Category;

fn format_line(listing: &Listing, line: &Line) -> String {
    format!(
        "{} {}",
        line.number,
        basic::detokenize_statements(listing.dialect(), &listing.program.bytes[line.body.clone()])
    )
}

pub fn format_heading(text: &str) -> String {
    format!("{text}\n{}", "-".repeat(text.chars().count()))
}

pub fn format_description(
    title: &str,
    instructions: String,
    listing: &Listing,
    category: Category,
    annotations: &Annotations,
    variable_table: Option<String>,
) -> String {
    let attribution = annotations.author.as_ref().map_or(String::new(), |author| format!(", by {author}"));
    let mut sections = vec![
        format_heading(&format!("{title}{attribution}")),
        format!(
            "For the {}. An entry to the BASIC 10 Liner Contest, in the category {}.",
            listing.model.display_name(),
            category.title()
        ),
        annotations.description.join("\n"),
        format_heading("How to start it"),
        instructions,
    ];
    if let Some(table) = variable_table {
        sections.extend([format_heading("Variables"), table]);
    }
    sections.push(format_heading("Line by line"));
    for (line, rows) in listing.lines.iter().zip(&annotations.lines) {
        sections.push(rows.iter().fold(format_line(listing, line), |text, row| format!("{text}\n    {row}")));
    }
    sections.retain(|part| !part.trim().is_empty());
    sections.join("\n\n") + "\n"
}
