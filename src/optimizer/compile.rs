//! Builds a structured source: writes its lowered program as a plain listing, and optimises that.

use super::{Objective, OptimizedListing, rank_candidates};
use crate::basic::annotations::{Annotations, format_comment};
use crate::basic::count::{self, ProgramSize};
use crate::basic::layout::AddressPolicy;
use crate::basic::{self, Listing};
use crate::common::{Category, Settings};

/// The plain listing that a structured source is built as.
#[derive(Clone, Debug)]
pub struct CompiledListing {
    /// With the settings line, the author's comments and the meaning of each variable.
    pub text: String,
    /// Its spans refer to `text`. Expressions that it parses use the names of the source.
    pub listing: Listing,
    pub size: ProgramSize,
    /// As in [`OptimizedListing`], with the indices of the source's statements.
    pub statement_origins: Vec<Vec<usize>>,
    pub blocking_statements: Vec<usize>,
    /// In the rows and names of the source.
    pub remarks: Vec<String>,
    pub is_optimized: bool,
}

/// Builds `source`, which was parsed from the structured `text`. A source with errors is not optimised.
pub fn compile_listing(text: &str, source: &Listing, category: Option<Category>, optimizes: bool) -> CompiledListing {
    let lowered_text = format_lowered_listing(text, source, category);
    let lowered = Listing::new(&lowered_text, source.model);
    if !optimizes || source.has_errors() || source.find_unanalyzable_keyword().is_some() {
        return CompiledListing {
            size: count::measure_by_method(&lowered, category, count::select_method(&lowered)),
            statement_origins: (0..source.statements().count()).map(|index| vec![index]).collect(),
            listing: lowered.with_names_of(source, |key| Some(key.to_owned())),
            text: lowered_text,
            blocking_statements: Vec::new(),
            remarks: Vec::new(),
            is_optimized: false,
        };
    }
    // The author cannot know where the build stores a line or a variable, so no address can be meant to reach one.
    let OptimizedListing {
        text: built_text,
        size,
        statement_origins,
        renamed_variables,
        removed_variables,
        blocking_statements,
        remarks,
    } = rank_candidates(&lowered_text, &lowered, category, AddressPolicy::AssumeSafe, Objective::Speed)
        .swap_remove(0)
        .listing;
    let map_key = |key: &str| {
        let new_key = renamed_variables.iter().find(|(old, _)| old == key).map_or(key, |(_, new)| new);
        removed_variables.iter().all(|removed| removed != key).then(|| new_key.to_owned())
    };
    CompiledListing {
        listing: Listing::new(&built_text, source.model).with_names_of(source, map_key),
        text: built_text,
        size,
        statement_origins,
        blocking_statements,
        remarks: remarks.iter().map(|remark| source.translate_message(text, remark)).collect(),
        is_optimized: true,
    }
}

fn format_lowered_listing(text: &str, source: &Listing, category: Option<Category>) -> String {
    let annotations = Annotations::extract(text, source);
    let settings = Settings {
        model: Some(source.model),
        category,
        is_structured: false,
        is_unoptimized: false,
        ..source.settings.clone()
    };
    let mut lowered_text = format!("{}\n{}", settings.format_line("#"), annotations.format_header());
    let mut line_comments = annotations.lines.iter();
    for row in basic::format_listing(&source.program, source.model).lines() {
        if !row.starts_with('#') {
            lowered_text.extend(line_comments.next().into_iter().flatten().map(|comment| format_comment(comment)));
        }
        lowered_text.extend([row, "\n"]);
    }
    lowered_text
}
