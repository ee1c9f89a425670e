//! What a platform provides to the sound designer and to hover.

use std::ops::Range;

use super::{Effect, PlayerContext, Score, SoundError, ToneDelays};
use crate::basic::analysis::ConstantSets;
use crate::basic::{Expr, Listing, Statement, StatementKind, VariableAccess};
use crate::common::Model;
use crate::design::Encoding;
use crate::machine::{Cycle, SoundWrite};

pub trait SoundAdapter: Sync {
    /// The first is the default.
    fn instruments(&self) -> &'static [&'static dyn Instrument];
    fn max_string_length(&self) -> usize;
    /// The shortest DATA item that is read as 0.
    fn zero_data_item(&self) -> &'static str;
    /// Returns the statements that start and end a loop in which `name` counts from 1 to `limit`.
    fn format_loop(&self, name: char, limit: &str) -> (String, String);
    /// Describes the statement at `site`, if it makes a sound or sets a sound register.
    fn describe_statement(&self, site: &StatementSite) -> Option<SoundDescription>;
}

impl dyn SoundAdapter {
    pub fn find_instrument(&self, id: &str) -> Result<&'static dyn Instrument, SoundError> {
        let instruments = self.instruments().iter().copied();
        instruments.clone().find(|instrument| instrument.id().eq_ignore_ascii_case(id)).ok_or_else(|| {
            let expected = instruments.map(|instrument| instrument.id()).collect::<Vec<_>>().join(", ");
            SoundError::UnknownInstrument { id: id.to_owned(), expected }
        })
    }
}

/// One way of making sound on a model.
pub trait Instrument: Sync {
    /// Names the instrument on the command line and in a source's comments, so it must never change.
    fn id(&self) -> &'static str;
    fn display_name(&self) -> &'static str;
    /// Instruments of one device differ only in timbre.
    fn device(&self) -> &'static str;
    fn max_pitch(&self) -> u8;
    /// Whether [`PlayerContext::includes_setup`] makes a difference.
    fn has_setup(&self) -> bool {
        false
    }
    /// Whether [`Effect::fades_out`] makes a difference.
    fn has_volume(&self) -> bool;

    fn tune_variant_count(&self) -> usize;
    /// Writes a player for `score`, or returns `None` if `variant` does not apply. `delays` has an entry for each tone.
    fn write_tune_player(
        &self,
        variant: usize,
        score: &Score,
        delays: &[ToneDelays],
        context: PlayerContext,
    ) -> Option<Encoding>;
    fn write_effect_players(&self, effect: &Effect, context: PlayerContext) -> Vec<Encoding>;
    /// Returns the cycles during which each tone of a tune's player sounded.
    fn decode_tones(&self, writes: &[SoundWrite], model: Model) -> Vec<Range<Cycle>>;
    /// Returns the value that makes the device play `frequency` hertz, for a table in machine code.
    fn encode_frequency(&self, frequency: f64, model: Model) -> u16;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SoundDescription {
    pub title: String,
    pub detail: String,
    /// Statements that play the sound by themselves. Empty if too little is known about it.
    pub preview: Vec<String>,
}

/// A statement, with the values that can be inferred for the expressions of its listing.
pub struct StatementSite<'a> {
    pub model: Model,
    /// All statements in source order, each with the number of its line.
    pub statements: Vec<(u16, &'a Statement)>,
    pub index: usize,
    constants: ConstantSets,
}

impl<'a> StatementSite<'a> {
    /// Returns `None` if no statement is at the source `offset`.
    pub fn new(listing: &'a Listing, offset: usize) -> Option<StatementSite<'a>> {
        let (line, number) = listing.locate_text(offset)?;
        let statement = line.statements.get(number - 1)?;
        let statements: Vec<_> = listing.statements().map(|(line, _, statement)| (line.number, statement)).collect();
        let index = statements.iter().position(|&(_, other)| std::ptr::eq(other, statement))?;
        let is_command = matches!(statement.kind, StatementKind::Command(_));
        (is_command && listing.span(&statement.range).contains(&offset)).then(|| StatementSite {
            model: listing.model,
            statements,
            index,
            constants: ConstantSets::new(listing),
        })
    }

    /// Returns the value of `expr`, an operand of statement `index`. A variable that has several values in the program
    /// is taken to have the one that the nearest earlier statement assigns.
    pub fn evaluate(&self, index: usize, expr: &Expr) -> Option<f64> {
        self.constants.evaluate_constant(expr).or_else(|| {
            let (dialect, mut variables) = (self.model.dialect(), Vec::new());
            expr.walk(&mut |part| variables.extend(part.variable_name().map(|_| part)));
            variables.into_iter().find_map(|variable| {
                let key = variable.variable_key(dialect);
                let is_assignment = |statement: &&Statement| {
                    let operands = statement.list_operands();
                    operands
                        .iter()
                        .any(|(target, access)| *access == VariableAccess::Write && target.variable_key(dialect) == key)
                };
                let assignment = self.statements[..index].iter().map(|&(_, other)| other).rfind(is_assignment)?;
                let StatementKind::Let { value, .. } = &assignment.kind else { return None };
                let substitution = (variable, self.constants.evaluate_constant(value)?);
                let values = self.constants.list_values_with(expr, Some(substitution))?;
                (values.len() == 1).then(|| values[0])
            })
        })
    }
}
