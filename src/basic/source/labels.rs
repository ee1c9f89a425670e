//! Line labels: `@top` in any expression, and in some dialects a bare `Top` after a jump keyword.

use rustc_hash::FxHashMap;

use super::reader::SourceEntry;
use super::{ParsedSource, SourceChar};
use crate::basic::{ExternalLabels, Label, SourceConventions};
use crate::common::Diagnostic;

pub fn is_name_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub fn define_labels(entries: &[SourceEntry], numbers: &[u16], source: &mut ParsedSource) {
    for (entry, &number) in entries.iter().zip(numbers) {
        if let SourceEntry::Label(name, span) = entry {
            source.labels.push(Label { name: name.clone(), span: span.clone(), number, uses: Vec::new() });
        }
    }
    let mut defined_names = FxHashMap::default();
    for label in &source.labels {
        if defined_names.insert(&label.name, ()).is_some() {
            let message = format!("there is already a label `{}`", label.name);
            source.diagnostics.push(Diagnostic::error("label", label.span.clone(), message));
        }
    }
}

pub struct LabelResolver {
    /// The index of each label by its name and, if bare labels are allowed, by its lower-case name.
    indices: FxHashMap<String, usize>,
    allows_bare: bool,
}

impl LabelResolver {
    pub fn new(labels: &[Label], conventions: &SourceConventions) -> LabelResolver {
        let allows_bare = conventions.has_bare_labels && !labels.is_empty();
        let mut indices = FxHashMap::default();
        if allows_bare {
            indices.extend(labels.iter().map(|label| label.name.to_ascii_lowercase()).zip(0..));
        }
        indices.extend(labels.iter().map(|label| label.name.clone()).zip(0..));
        LabelResolver { indices, allows_bare }
    }

    /// Appends `line` to `source.chars`, with line numbers and addresses in place of labels.
    pub fn resolve(&mut self, line: &[SourceChar], external_labels: &ExternalLabels, source: &mut ParsedSource) {
        if !self.allows_bare && line.iter().all(|character| character.value != '@') {
            return source.chars.extend_from_slice(line);
        }
        let (mut in_string, mut in_remark, mut in_data) = (false, false, false);
        // The preceding text of the statement, in lower case and without spaces.
        let mut prefix = String::new();
        let mut position = 0;
        while let Some(&character) = line.get(position) {
            let is_code = !in_string && !in_remark && !in_data;
            let has_sigil = character.value == '@' && !in_string && !in_remark && !prefix.ends_with('\\');
            let follows_jump =
                self.allows_bare && is_code && character.value.is_ascii_alphabetic() && ends_in_jump(&prefix);
            if has_sigil || follows_jump {
                let start = position + usize::from(has_sigil);
                let name: String =
                    line[start..].iter().map(|character| character.value).take_while(|&c| is_name_part(c)).collect();
                let end = start + name.len();
                let origin = character.origin.extend_to(line[end - 1].origin);
                let ends_item = matches!(
                    line[end..].iter().map(|character| character.value).find(|&c| c != ' '),
                    None | Some(':' | ',' | '-')
                );
                let index = self.indices.get(&name).or_else(|| self.indices.get(&name.to_ascii_lowercase()));
                let number = match index {
                    Some(&index) if has_sigil || ends_item => {
                        source.labels[index].uses.push(origin.span());
                        Some(source.labels[index].number)
                    }
                    None if has_sigil && let Some(address) = external_labels.find_address(&name) => {
                        source.external_uses.push((name.clone(), origin.span()));
                        Some(address)
                    }
                    _ => None,
                };
                if let Some(number) = number {
                    source.chars.extend(number.to_string().chars().map(|value| SourceChar { value, origin }));
                    prefix.push('0');
                    position = end;
                    continue;
                }
                if !name.is_empty() && !in_data && (has_sigil || ends_item && !prefix.ends_with("then")) {
                    source.diagnostics.push(Diagnostic::error(
                        "label",
                        origin.span(),
                        format!("there is no label `{name}`"),
                    ));
                }
            }
            source.chars.push(character);
            position += 1;
            match character.value {
                '"' => in_string = !in_string,
                _ if in_string || in_remark => {}
                ' ' => {}
                ':' => {
                    prefix.clear();
                    in_data = false;
                }
                other => prefix.push(other.to_ascii_lowercase()),
            }
            in_remark |= prefix == "rem" || prefix.ends_with("thenrem");
            in_data |= prefix == "data";
        }
    }
}

fn ends_in_jump(prefix: &str) -> bool {
    let head =
        if prefix.ends_with(',') { prefix.trim_end_matches(|c: char| c.is_ascii_digit() || c == ',') } else { prefix };
    ["goto", "gosub", "then"].iter().any(|word| head.ends_with(word))
        || head == "run"
        || prefix.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-') == "list"
}
