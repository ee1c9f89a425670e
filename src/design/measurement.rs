//! Measures what each encoding of a design costs in its program, and how long it runs.

use super::{DesignError, DesignSite, Encoding, build_standalone, run_to_end};
use crate::basic::count::{self, ProgramSize};
use crate::common::{Edit, apply_edits};
use crate::project::{BootOptions, Program};

/// An encoding with its cost, or the reason why it does not apply.
#[derive(Clone, Debug, PartialEq)]
pub struct Alternative {
    pub encoding: Encoding,
    pub cost: Result<EncodingCost, DesignError>,
}

/// The difference from the program without the design.
#[derive(Clone, Debug, PartialEq)]
pub struct EncodingCost {
    /// Characters by the program's counting method, or bytes for assembly.
    pub length: usize,
    pub line_count: usize,
    /// Whether the whole program is within the limits of its category.
    pub fits: bool,
    /// The emulated run time; `None` for assembly, whose design is only data.
    pub seconds: Option<f64>,
}

impl DesignSite<'_> {
    /// Builds the program with each of `encodings`, and runs each by itself. The result is sorted by length, with those
    /// that fit the category first and those that do not apply last.
    pub fn measure_encodings(&self, encodings: Vec<Encoding>, options: &BootOptions) -> Vec<Alternative> {
        let removal = Edit { span: self.region.span.clone(), text: String::new() };
        let baseline =
            if removal.span.is_empty() { measure_program(self.program) } else { self.measure_edits(&[removal]) };
        let measure = |encoding: Encoding| Alternative {
            cost: self.measure_encoding(&encoding, baseline.as_ref(), options),
            encoding,
        };
        let mut alternatives: Vec<Alternative> = encodings.into_iter().map(measure).collect();
        alternatives.sort_by_key(|alternative| {
            alternative.cost.as_ref().map_or((true, usize::MAX), |cost| (!cost.fits, cost.length))
        });
        alternatives
    }

    fn measure_encoding(
        &self,
        encoding: &Encoding,
        baseline: Option<&ProgramSize>,
        options: &BootOptions,
    ) -> Result<EncodingCost, DesignError> {
        let (edits, context) = (self.compute_edits(encoding)?, self.create_context());
        let Some((baseline, size)) = baseline.and_then(|baseline| Some((baseline, self.measure_edits(&edits)?))) else {
            return Ok(EncodingCost {
                length: context.estimate_length(encoding),
                line_count: 0,
                fits: true,
                seconds: None,
            });
        };
        let seconds = match encoding.statements.is_empty() {
            true => 0.0,
            false => run_to_end(&build_standalone(encoding, &context)?, options, |_| {})?.1,
        };
        Ok(EncodingCost {
            length: size.count_characters().saturating_sub(baseline.count_characters()),
            line_count: size.lines.len().saturating_sub(baseline.lines.len()),
            fits: size.fits,
            seconds: Some(seconds),
        })
    }

    fn measure_edits(&self, edits: &[Edit]) -> Option<ProgramSize> {
        self.program.listing()?;
        measure_program(&self.program.with_text(apply_edits(self.program.text(), edits)))
    }
}

fn measure_program(program: &Program) -> Option<ProgramSize> {
    let listing = program.built_listing()?;
    Some(count::measure_by_method(listing, program.read_settings().category, count::select_method(listing)))
}
