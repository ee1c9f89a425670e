//! The sounds in a program's source: finds them, and chooses and writes their players.

use super::{EFFECT_KIND, SoundDesign, SoundError, TUNE_KIND, encode_design};
use crate::basic::{ExprKind, Listing, StatementKind};
use crate::common::{Edit, TaskProgress, apply_edits};
use crate::design::{Alternative, DesignRegion, DesignSite, Encoding, find_regions};
use crate::project::{BootOptions, Program};

/// Lists the tunes and the effects in the main source of `program`, in source order.
pub fn find_sound_regions(program: &Program) -> Vec<DesignRegion> {
    let mut regions = [TUNE_KIND, EFFECT_KIND].map(|kind| find_regions(program, kind)).concat();
    regions.sort_by_key(|region| region.span.start);
    regions
}

/// The players of a sound at its site.
#[derive(Clone, Debug, Default)]
pub struct SoundAlternatives {
    /// The best comes first.
    pub alternatives: Vec<Alternative>,
    /// The titles of the players for which BASIC is too slow or too coarse to keep the tune's time.
    pub inaccurate_titles: Vec<&'static str>,
}

/// A design at its location in a program.
pub struct SoundSite<'a> {
    program: &'a Program,
    design: &'a SoundDesign,
    site: DesignSite<'a>,
}

impl<'a> SoundSite<'a> {
    /// If `program` has no sound called `name`, the site is above the row of the offset `caret`.
    pub fn new(program: &'a Program, design: &'a SoundDesign, name: &str, caret: usize) -> Result<Self, SoundError> {
        let site = DesignSite::new(program, design.kind(), name, caret)?.with_parameters(&design.format_parameters());
        Ok(SoundSite { program, design, site })
    }

    pub fn list_alternatives(
        &self,
        boot_options: &BootOptions,
        progress: &TaskProgress,
    ) -> Result<SoundAlternatives, SoundError> {
        let candidates = encode_design(self.design, &self.site.create_context(), boot_options, progress)?;
        let inaccurate = candidates.iter().filter(|candidate| !candidate.is_accurate());
        let inaccurate_titles: Vec<&str> = inaccurate.map(|candidate| candidate.encoding.title).collect();
        let encodings = candidates.into_iter().map(|candidate| candidate.encoding).collect();
        let mut alternatives = self.site.measure_encodings(encodings, boot_options);
        alternatives.sort_by_key(|alternative| {
            (alternative.cost.is_err(), inaccurate_titles.iter().position(|&title| title == alternative.encoding.title))
        });
        Ok(SoundAlternatives { alternatives, inaccurate_titles })
    }

    pub fn compute_edits(&self, encoding: &Encoding) -> Result<Vec<Edit>, SoundError> {
        Ok(self.site.compute_edits(encoding)?)
    }

    /// Whether the source has `encoding` at this site, apart from its layout, variable names and line numbers.
    pub fn contains_encoding(&self, encoding: &Encoding) -> bool {
        let (text, model) = (self.program.text(), self.program.model());
        let Ok(edits) = self.compute_edits(encoding) else { return false };
        let new_text = apply_edits(text, &edits);
        match self.program.listing() {
            Some(_) => list_literals(&Listing::new(text, model)) == list_literals(&Listing::new(&new_text, model)),
            None => text.split_whitespace().eq(new_text.split_whitespace()),
        }
    }
}

/// Lists the literals of `listing` other than line numbers, with a placeholder after each statement that executes.
fn list_literals(listing: &Listing) -> Vec<ExprKind> {
    let mut literals = Vec::new();
    for (_, _, statement) in listing.statements().filter(|(.., statement)| statement.keyword != "RESTORE") {
        if !matches!(statement.kind, StatementKind::Goto(_) | StatementKind::Gosub(_) | StatementKind::On { .. }) {
            statement.walk(&mut |expr| {
                if matches!(expr.kind, ExprKind::Number(_) | ExprKind::String(_)) {
                    literals.push(expr.kind.clone());
                }
            });
        }
        if !matches!(statement.kind, StatementKind::Data(_) | StatementKind::Empty) {
            literals.push(ExprKind::Missing);
        }
    }
    literals
}
