//! Infers the model of a listing from its content.

use std::cmp::Reverse;

use super::{ExprKind, Listing, TokenKind};
use crate::common::{Model, Settings, Severity};

/// Returns `None` if several dialects match `text` equally well.
pub fn detect_model(text: &str) -> Option<Model> {
    if let Some(model) = Settings::parse(text).model {
        return Some(model);
    }
    let mut models: Vec<Model> = Model::ALL.into_iter().filter(|model| !model.dialect().is_subset()).collect();
    // The first stands for its family, and `select_model` then chooses among that.
    models.dedup_by_key(|model| model.family());
    let mut listings: Vec<Listing> = models.into_iter().map(|model| Listing::new(text, model)).collect();
    let is_other_basic =
        |listing: &&Listing| listing.diagnostics.iter().any(|diagnostic| diagnostic.rule == "other-basic");
    if let Some(listing) = listings.iter().find(is_other_basic) {
        return Some(listing.model.family().base_model());
    }
    if listings.iter().all(|listing| listing.lines.is_empty()) {
        // Any model will do, so that the caller reports an empty program and not an ambiguous one.
        return Some(Model::ALL[0]);
    }
    retain_minima(&mut listings, count_errors);
    if listings.len() > 1 {
        retain_minima(&mut listings, |listing| Reverse(listing.dialect().score_hints(listing, text)));
    }
    let [listing] = &listings[..] else { return None };
    Some(listing.dialect().select_model(&listing.program))
}

fn retain_minima<K: Ord>(listings: &mut Vec<Listing>, compute_key: impl Fn(&Listing) -> K) {
    let keys: Vec<K> = listings.iter().map(compute_key).collect();
    let min_key = keys.iter().min();
    let mut remaining_keys = keys.iter();
    listings.retain(|_| remaining_keys.next() == min_key);
}

/// Counts the errors in code and the unknown escapes. The latter rank lower, since one tool's notation can cause many.
fn count_errors(listing: &Listing) -> (usize, usize) {
    let errors = listing.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    errors.fold((0, 0), |(code_count, escape_count), error| match error.rule {
        "timex-keyword" => (code_count, escape_count),
        "unknown-escape" => (code_count, escape_count + 1),
        _ => (code_count + 1, escape_count),
    })
}

/// Counts the numbers for which `is_system_address` holds, and the strings whose source contains `escape_marker`.
pub fn count_literal_hints(
    listing: &Listing,
    text: &str,
    is_system_address: fn(u32) -> bool,
    escape_marker: char,
) -> usize {
    let mut address_count = 0;
    for (_, _, statement) in listing.statements() {
        statement.walk(&mut |expr| {
            address_count +=
                usize::from(matches!(expr.kind, ExprKind::Number(value) if is_system_address(value as u32)));
        });
    }
    let strings = listing.tokens().filter(|token| token.kind == TokenKind::String);
    address_count + strings.filter(|token| text[listing.span(&token.range)].contains(escape_marker)).count()
}
