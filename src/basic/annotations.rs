//! Extracts the title, the author and the descriptions of lines and variables from source comments.

use rustc_hash::FxHashSet;

use crate::basic::Listing;
use crate::basic::analysis::collect_variable_uses;
use crate::common::Span;

const COMMENT_MARKS: [&str; 5] = ["#", "!-", "//", ";", "'"];
/// What stands between a name and its description.
const NAME_SEPARATORS: [&str; 3] = [":", " - ", "="];

/// Returns the text of the comment `row` without its mark.
fn strip_comment_mark(row: &str) -> &str {
    COMMENT_MARKS.iter().find_map(|mark| row.strip_prefix(mark)).unwrap_or(row).trim()
}

/// Splits a comment such as `x: the column` into the name and its description.
fn split_description(comment: &str) -> (&str, &str) {
    let splits = NAME_SEPARATORS.iter().filter_map(|separator| comment.split_once(separator));
    splits.min_by_key(|(name, _)| name.len()).unwrap_or_default()
}

/// Returns the span of `name` in each comment that describes that variable. An array's `name` has no parentheses.
pub fn find_documented_name(text: &str, listing: &Listing, name: &str) -> Vec<Span> {
    let find_name = |span: &Span| {
        let comment = strip_comment_mark(&text[span.clone()]);
        let documented = split_description(comment).0.split('(').next()?.trim_end();
        documented.eq_ignore_ascii_case(name).then(|| text.substr_range(documented).map(Span::from))?
    };
    listing.comments.iter().filter_map(find_name).collect()
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotations {
    pub title: Option<String>,
    pub author: Option<String>,
    /// The header comments that belong to no line.
    pub description: Vec<String>,
    /// The key and the description of each documented variable.
    pub variables: Vec<(String, String)>,
    /// For each line, the comments just above it and within it.
    pub lines: Vec<Vec<String>>,
}

impl Annotations {
    pub fn extract(text: &str, listing: &Listing) -> Annotations {
        let mut annotations = Annotations { lines: vec![Vec::new(); listing.lines.len()], ..Annotations::default() };
        // On the C64 `note` has the key of a variable `no`, but is not its name.
        let uses = collect_variable_uses(listing);
        let used_names: FxHashSet<(&str, &str)> =
            uses.iter().map(|variable_use| (&*variable_use.name.text, &*variable_use.key)).collect();
        let first = listing.lines.first().map_or(text.len(), |line| line.span.start);
        // A blank row separates the description from the comment of the first line.
        let header_end = text[..first]
            .trim_end_matches([' ', '\t'])
            .replace('\r', " ")
            .split_inclusive('\n')
            .fold((0, None), |(offset, blank), row| {
                (offset + row.len(), if row.trim().is_empty() { Some(offset) } else { blank })
            });
        for span in listing.comments.iter().filter(|span| Some(*span) != listing.settings.span.as_ref()) {
            let row = &text[span.clone()];
            let is_directive = ["#!", "#include", "#Retro", "#C64Studio", "Check ", "Auto ", "Var "]
                .iter()
                .any(|prefix| row.starts_with(prefix));
            let row = strip_comment_mark(row);
            let (name, value) = split_description(row);
            let (name, value) = (name.trim().to_ascii_lowercase(), value.trim().to_owned());
            let base_name = name
                .split('(')
                .next()
                .filter(|base_name| base_name.is_ascii() && !base_name.contains(' '))
                .unwrap_or_default();
            let find_key = |is_array: bool| match &listing.structure {
                Some(structure) => {
                    let array = structure.symbols.find_variable(&format!("{base_name}()")).filter(|_| is_array);
                    array.or_else(|| structure.symbols.find_variable(base_name))?.key.clone()
                }
                None => Some(listing.dialect().to_variable_key(base_name, is_array))
                    .filter(|key| used_names.contains(&(base_name, key.as_str()))),
            };
            let key = [base_name.len() < name.len(), true].into_iter().find_map(find_key);
            let line = listing.lines.partition_point(|line| line.span.end < span.start);
            match (name.as_str(), key) {
                _ if is_directive => {}
                ("title", _) => annotations.title = Some(value),
                ("author", _) => annotations.author = Some(value),
                (_, Some(key)) => annotations.variables.push((key, value)),
                _ if span.start < header_end.1.unwrap_or(first) || line == listing.lines.len() => {
                    annotations.description.push(row.to_owned())
                }
                _ => annotations.lines[line].extend((!row.is_empty()).then(|| row.to_owned())),
            }
        }
        for variable in listing.structure.iter().flat_map(|structure| structure.symbols.variables()) {
            let is_described = |key: &&String| annotations.variables.iter().any(|(described, _)| described == *key);
            if let Some(key) =
                variable.key.as_ref().filter(|key| !is_described(key) && !key.eq_ignore_ascii_case(&variable.name))
            {
                annotations.variables.push((key.clone(), variable.name.clone()));
            }
        }
        annotations.with_default_title()
    }

    /// Reads the title, the author and the description from the comments at the start of an assembly source.
    pub fn extract_header(text: &str) -> Annotations {
        let mut annotations = Annotations::default();
        let is_comment = |row: &&str| row.starts_with(';') || row.starts_with("//");
        for row in text.trim_start().lines().map(str::trim).take_while(is_comment).map(strip_comment_mark) {
            let (name, value) = split_description(row);
            match name.trim().to_ascii_lowercase().as_str() {
                "tenliner" => {}
                // A ruler has no letter or digit.
                _ if !row.is_empty() && !row.contains(char::is_alphanumeric) => {}
                "title" => annotations.title = Some(value.trim().to_owned()),
                "author" => annotations.author = Some(value.trim().to_owned()),
                _ => annotations.description.push(row.to_owned()),
            }
        }
        annotations.with_default_title()
    }

    /// A short first row without a full stop is the title.
    fn with_default_title(mut self) -> Annotations {
        let is_title = |row: &String| (1..=40).contains(&row.chars().count()) && !row.ends_with('.');
        if self.title.is_none() && self.description.first().is_some_and(is_title) {
            self.title = Some(self.description.remove(0));
        }
        self
    }

    /// Formats the header comments of a listing, followed by a blank row.
    pub fn format_header(&self) -> String {
        let metadata = [("title", &self.title), ("author", &self.author)]
            .into_iter()
            .filter_map(|(name, value)| Some(format!("{name}: {}", value.as_ref()?)));
        let variables = self.variables.iter().map(|(key, description)| format!("{key}: {description}"));
        let rows: String =
            metadata.chain(self.description.iter().cloned()).chain(variables).map(|row| format_comment(&row)).collect();
        if rows.is_empty() && self.lines.iter().all(Vec::is_empty) { rows } else { rows + "\n" }
    }
}

pub fn format_comment(text: &str) -> String {
    text.lines()
        .chain(text.is_empty().then_some(""))
        .map(|row| format!("# {row}").trim_end().to_owned() + "\n")
        .collect()
}
