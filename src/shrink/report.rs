//! The report on a shrunk program.

use super::ShrinkResult;
use crate::basic::count::ProgramSize;
use crate::debug::Comparison;

/// The maximum number of unreached statements that the report lists.
const MAX_LISTED_STATEMENT_COUNT: usize = 20;

impl ShrinkResult {
    /// Formats the sizes, the result of the comparison and the remarks, one sentence per row.
    pub fn format_report(&self) -> Vec<String> {
        let size = |count: &ProgramSize| {
            let plural = if count.lines.len() == 1 { "" } else { "s" };
            format!(
                "{} characters in {} line{plural} ({} bytes)",
                count.count_characters(),
                count.lines.len(),
                count.byte_count
            )
        };
        let mut rows = vec![format!(
            "From {} to {}, by the {} method.",
            size(&self.original_size),
            size(&self.size),
            self.size.method
        )];
        rows.extend(self.size.category.map(|category| {
            format!("It {} {}.", if self.size.fits { "fits" } else { "does not fit" }, category.title())
        }));
        if let Some(comparison) = &self.comparison {
            rows.extend(describe_comparison(comparison));
        }
        rows.extend(self.remarks.iter().map(|remark| {
            format!("{}{}{}", remark[..1].to_uppercase(), &remark[1..], if remark.ends_with('?') { "" } else { "." })
        }));
        rows
    }
}

fn describe_comparison(comparison: &Comparison) -> Vec<String> {
    let Comparison { time_ratio, outputs, game_count, statement_count, unreached, errors, .. } = comparison;
    let speed = match (100.0 / time_ratio - 100.0).round() {
        0.0 => "at the same speed".to_owned(),
        change => format!("{}% {}", change.abs(), if change > 0.0 { "faster" } else { "slower" }),
    };
    let mut rows = vec![match (errors.first(), outputs) {
        (Some(error), _) => format!(
            "The check is inconclusive: {} of {game_count} games ended in an error in both versions, the first with {error} in the original. {outputs} prints, pokes and sounds were compared.",
            errors.len()
        ),
        (None, 0) => format!(
            "{game_count} games reached no print, poke or sound to compare with the original's. None ended in an error."
        ),
        (None, _) => format!(
            "In {game_count} games, all {outputs} prints, pokes and sounds matched the original's, as did the displayed memory. No game ended in an error. It runs {speed}."
        ),
    }];
    let mut coverage =
        format!("The games compared {} of {statement_count} statements.", statement_count - unreached.len());
    if !unreached.is_empty() {
        let locations: Vec<String> =
            unreached.iter().take(MAX_LISTED_STATEMENT_COUNT).map(ToString::to_string).collect();
        coverage += &format!(" Never reached: {}", locations.join(", "));
        if unreached.len() > locations.len() {
            coverage += &format!(" and {} more", unreached.len() - locations.len());
        }
        coverage.push('.');
    }
    rows.push(coverage);
    rows
}
