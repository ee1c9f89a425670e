//! A sound with its instrument, and its text in the comment that opens its region of the source.

use super::{Effect, Instrument, SoundError, Tune, mml};
use crate::common::Model;
use crate::design::DesignRegion;

/// The kinds of [`DesignRegion`].
pub const TUNE_KIND: &str = "tune";
pub const EFFECT_KIND: &str = "effect";
/// Follows the instrument's id if the player relies on the set-up of another.
const SHARED_SETUP_SUFFIX: &str = ",shared";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sound {
    Tune(Tune),
    Effect(Effect),
}

#[derive(Clone)]
pub struct SoundDesign {
    pub sound: Sound,
    pub instrument: &'static dyn Instrument,
    /// Whether the player sets the registers that all players share, such as the volume.
    pub includes_setup: bool,
}

impl SoundDesign {
    /// Uses the default instrument of `model`.
    pub fn new(sound: Sound, model: Model) -> SoundDesign {
        SoundDesign { sound, instrument: model.spec().sound.instruments()[0], includes_setup: true }
    }

    pub fn kind(&self) -> &'static str {
        match self.sound {
            Sound::Tune(_) => TUNE_KIND,
            Sound::Effect(_) => EFFECT_KIND,
        }
    }

    /// Returns the text for [`DesignRegion::parameters`].
    pub fn format_parameters(&self) -> String {
        let sound = match &self.sound {
            Sound::Tune(tune) => mml::format_tune(tune),
            Sound::Effect(effect) => effect.to_string(),
        };
        format!("{}{} {sound}", self.instrument.id(), if self.includes_setup { "" } else { SHARED_SETUP_SUFFIX })
    }

    /// The inverse of [`SoundDesign::format_parameters`]. `kind` is `TUNE_KIND` or `EFFECT_KIND`.
    pub fn parse(kind: &str, parameters: &str, model: Model) -> Result<SoundDesign, SoundError> {
        let (head, text) = parameters.split_once(' ').unwrap_or((parameters, ""));
        let shared_id = head.strip_suffix(SHARED_SETUP_SUFFIX);
        let instrument = model.spec().sound.find_instrument(shared_id.unwrap_or(head))?;
        let sound = match kind {
            TUNE_KIND => Sound::Tune(mml::parse_tune(text, instrument.max_pitch())?),
            _ => Sound::Effect(Effect::parse(text, instrument.max_pitch())?),
        };
        Ok(SoundDesign { sound, instrument, includes_setup: shared_id.is_none() })
    }

    pub fn from_region(region: &DesignRegion, model: Model) -> Result<SoundDesign, SoundError> {
        SoundDesign::parse(&region.kind, &region.parameters, model)
    }
}
