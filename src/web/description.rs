//! The text below the game: its title, its instructions, and its listing with lengths and notes.

use super::html::escape_html;
use crate::basic::annotations::Annotations;
use crate::basic::{self, Highlight, Line, Listing, count};
use crate::common::{Category, MAIN_FILE};
use crate::project::Program;

/// A line of BASIC, or a row of assembly source.
#[derive(Clone, Debug)]
struct ListingRow {
    notes: Vec<String>,
    code_html: String,
    /// In counted characters or in bytes. It is 0 for a row that produces nothing.
    length: usize,
}

#[derive(Clone, Debug)]
pub struct GameDescription {
    pub title: String,
    pub author: Option<String>,
    /// The machine, the category and the size.
    pub facts: Vec<String>,
    pub paragraphs: Vec<String>,
    rows: Vec<ListingRow>,
    /// Explains the `length` of the rows.
    length_caption: String,
    variables: Vec<(String, String)>,
}

impl GameDescription {
    /// `category` overrides that of the settings line. `program` is not a structured source.
    pub fn extract(program: &Program, category: Option<Category>) -> GameDescription {
        let category = category.or(program.read_settings().category);
        let annotations = match program.listing() {
            Some(listing) => Annotations::extract(program.text(), listing),
            None if program.image().is_none() => Annotations::extract_header(program.text()),
            None => Annotations::default(),
        };
        let paragraphs = annotations.description.split(String::is_empty).filter(|rows| !rows.is_empty());
        let mut description = GameDescription {
            title: annotations.title.clone().unwrap_or_else(|| program.name()),
            author: annotations.author.clone(),
            facts: vec![program.model().display_name().to_owned()],
            paragraphs: paragraphs.map(|rows| rows.join(" ")).collect(),
            rows: Vec::new(),
            length_caption: String::new(),
            variables: annotations.variables.clone(),
        };
        if let Some(listing) = program.listing() {
            description.add_basic_listing(listing, &annotations, category);
        } else if program.image().is_none() {
            description.add_assembly_source(program);
        }
        description
    }

    fn add_basic_listing(&mut self, listing: &Listing, annotations: &Annotations, category: Option<Category>) {
        let size = count::measure_by_method(listing, category, count::select_method(listing));
        self.facts.push(format!("{} line{} of BASIC", size.lines.len(), if size.lines.len() == 1 { "" } else { "s" }));
        self.facts.extend(category.filter(|_| size.fits).map(Category::title));
        let limit = size.max_line_length.map_or(String::new(), |limit| format!(" The limit is {limit}."));
        self.length_caption = format!("Beside each line is its length: {}.{limit}", size.method.description());
        for ((line, line_size), notes) in listing.lines.iter().zip(&size.lines).zip(&annotations.lines) {
            let code_html = highlight_line(listing, line);
            self.rows.push(ListingRow { notes: notes.clone(), code_html, length: line_size.length });
        }
    }

    fn add_assembly_source(&mut self, program: &Program) {
        let Some(assembly) = program.assembly() else { return };
        self.facts.push(format!("{} bytes of machine code", assembly.output_file().len()));
        self.length_caption = "Beside each row is the number of bytes that it assembles to.".to_owned();
        let mut row_starts = Vec::new();
        let mut offset = 0;
        for row in program.text().split_inclusive('\n') {
            row_starts.push(offset);
            offset += row.len();
            self.rows.push(ListingRow { notes: Vec::new(), code_html: escape_html(row.trim_end()), length: 0 });
        }
        for entry in &assembly.source_map {
            let source = assembly.resolve_span(assembly.expansion_stack(entry).last().unwrap_or(entry.span));
            if source.file == MAIN_FILE
                && let Some(index) = row_starts.partition_point(|&start| start <= source.span.start).checked_sub(1)
            {
                self.rows[index].length += entry.length as usize;
            }
        }
    }

    /// Formats everything but the listing as plain text.
    pub fn format_text(&self) -> String {
        let attribution = self.author.as_ref().map_or(String::new(), |author| format!(", by {author}"));
        let heading = format!("{}{attribution}", self.title);
        [&[heading][..], &self.paragraphs, &[self.facts.join(", ") + "."]].concat().join("\n\n") + "\n"
    }

    pub(super) fn format_header_html(&self) -> String {
        let format_all = |tag: &str, texts: &[String]| -> String {
            texts.iter().map(|text| format!("<{tag}>{}</{tag}>", escape_html(text))).collect()
        };
        let attribution = self
            .author
            .as_deref()
            .map_or(String::new(), |author| format!(" <small>by {}</small>", escape_html(author)));
        format!(
            r#"<h1>{}{attribution}</h1><ul class="facts">{}</ul>{}"#,
            escape_html(&self.title),
            format_all("li", &self.facts),
            format_all("p", &self.paragraphs)
        )
    }

    /// Returns an empty string for a game without a source.
    pub(super) fn format_listing_html(&self) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let mut html = r#"<h2>Listing</h2><div class="listing">"#.to_owned();
        for row in &self.rows {
            if !row.notes.is_empty() {
                html += &format!("<p>{}</p>", escape_html(&row.notes.join(" ")));
            }
            let length = if row.length == 0 { String::new() } else { row.length.to_string() };
            html += &format!("<div><code>{}</code><span>{length}</span></div>\n", row.code_html);
        }
        html += &format!(r#"</div><p class="caption">{}</p>"#, escape_html(&self.length_caption));
        if !self.variables.is_empty() {
            let format_variable = |(name, text): &(String, String)| {
                format!("<div><dt>{}</dt><dd>{}</dd></div>", escape_html(name), escape_html(text))
            };
            html += &format!(
                "<h2>Variables</h2><dl>{}</dl>",
                self.variables.iter().map(format_variable).collect::<String>()
            );
        }
        html
    }
}

/// Formats `line` as the machine stores it, with a class for each highlighted token.
fn highlight_line(listing: &Listing, line: &Line) -> String {
    let statements = basic::detokenize_statements(listing.dialect(), &listing.program.bytes[line.body.clone()]);
    let text = format!("{} {statements}", line.number);
    let (mut html, mut end) = (String::new(), 0);
    for (span, highlight) in Listing::new(&text, listing.model).compute_highlights(&text) {
        let class = match highlight {
            Highlight::LineNumber | Highlight::Remark | Highlight::Comment => "faint",
            Highlight::Keyword => "keyword",
            Highlight::Function => "function",
            Highlight::Number => "number",
            Highlight::String | Highlight::Escape => "string",
            _ => continue,
        };
        html += &escape_html(&text[end..span.start]);
        html += &format!(r#"<span class="{class}">{}</span>"#, escape_html(&text[span.clone()]));
        end = span.end;
    }
    html + &escape_html(&text[end..])
}
