//! The rows of a source that hold a design: from a comment such as `# screen: title` to `# end screen`.

use crate::basic::{Line, Listing};
use crate::common::Span;
use crate::project::Program;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DesignRegion {
    pub kind: String,
    pub name: String,
    /// The rest of the opening comment, which is free for the designer's use.
    pub parameters: String,
    /// Whole rows, including both comments and the last line ending.
    pub span: Span,
}

impl DesignRegion {
    /// Yields the lines of `listing` that are written in this region.
    pub fn iter_lines<'a>(&self, listing: &'a Listing) -> impl Iterator<Item = &'a Line> + Clone + use<'a> {
        let span = self.span.clone();
        listing.lines.iter().filter(move |line| span.contains(&line.span.start))
    }
}

/// Lists the regions of `kind` in the main source of `program`.
pub fn find_regions(program: &Program, kind: &str) -> Vec<DesignRegion> {
    let mut regions = find_all_regions(program);
    regions.retain(|region| region.kind == kind);
    regions
}

/// An opening comment without its closing comment is an ordinary comment.
pub fn find_all_regions(program: &Program) -> Vec<DesignRegion> {
    let (mut regions, mut candidates, mut end) = (Vec::new(), Vec::<DesignRegion>::new(), 0);
    for row in program.text().split_inclusive('\n') {
        let start = end;
        end += row.len();
        let Some(comment) = row.trim().strip_prefix(program.comment_prefix()).map(str::trim) else {
            continue;
        };
        if let Some(kind) = comment.strip_prefix("end ")
            && let Some(region) = candidates.iter().rfind(|region| region.kind == kind)
        {
            regions.push(DesignRegion { span: region.span.start..end, ..region.clone() });
            candidates.clear();
        } else if let Some((kind, rest)) = comment.split_once(": ") {
            let (name, parameters) = rest.trim().split_once(' ').unwrap_or((rest.trim(), ""));
            let [kind, name, parameters] = [kind, name, parameters.trim()].map(str::to_owned);
            candidates.push(DesignRegion { kind, name, parameters, span: start..end });
        }
    }
    regions
}

/// Returns `stem`, with a number if a design or a symbol of `program` already has that name.
pub fn find_free_name(program: &Program, stem: &str) -> String {
    let regions = find_all_regions(program);
    let is_free = |name: &String| {
        regions.iter().all(|region| region.name != *name)
            && program.assembly().is_none_or(|assembly| assembly.find_symbol(name).is_none())
    };
    let numbered = (2..).map(|number| format!("{stem}{number}"));
    std::iter::once(stem.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
}
