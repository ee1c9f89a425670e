//! Selecting one program of a tape or disk, by name or by number.

use std::collections::HashSet;

use super::{FormatError, Result};

const MAX_LISTED_NAME_COUNT: usize = 20;

/// Returns the index in `names` that `selector` means. The first rule that matches decides: the exact name, the name
/// in any letter case, a prefix followed by `*`, a number counted from 1. `medium` is for the error message.
pub fn find_index(names: &[String], selector: &str, medium: &str) -> Result<usize> {
    let folded = fold_name(selector);
    let find_by_prefix = || {
        let prefix = folded.strip_suffix('*')?;
        names.iter().position(|name| name.to_lowercase().starts_with(prefix))
    };
    let find_by_number = || {
        let number: usize = folded.parse().ok()?;
        (1..=names.len()).contains(&number).then(|| number - 1)
    };
    let index = (names.iter().position(|name| name == selector))
        .or_else(|| names.iter().position(|name| fold_name(name) == folded))
        .or_else(find_by_prefix)
        .or_else(find_by_number);
    index.ok_or_else(|| {
        let listed: Vec<String> = names.iter().take(MAX_LISTED_NAME_COUNT).map(|name| format!("{name:?}")).collect();
        let listed = if listed.is_empty() { "none".to_owned() } else { listed.join(", ") };
        FormatError::new(format!("the {medium} has no program named {selector:?}; it has {listed}"))
    })
}

/// Returns a selector for each of `names`: the name itself, or its number if an earlier program has the same name.
pub fn create_selectors(names: &[String]) -> Vec<String> {
    let folded_names: HashSet<String> = names.iter().map(|name| fold_name(name)).collect();
    let mut seen_names = HashSet::new();
    let mut selectors = Vec::new();
    for (number, name) in (1..).zip(names) {
        if seen_names.insert(name) {
            selectors.push(name.clone());
            continue;
        }
        // A name outranks a number, so leading zeros distinguish the number 2 from a program named "2".
        let mut selector = format!("{number}");
        while folded_names.contains(&selector) {
            selector.insert(0, '0');
        }
        selectors.push(selector);
    }
    selectors
}

fn fold_name(name: &str) -> String {
    name.trim().to_lowercase()
}
