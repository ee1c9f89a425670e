//! Tunes and sound effects, and the code that plays them.
//!
//! A [`SoundDesign`] is a [`Tune`] or an [`Effect`] for one of a model's [`Instrument`]s. The instrument writes several
//! players for it. A tune's players are run on the emulator, and their delays are corrected by what was measured.

mod adapter;
mod calibration;
mod column;
mod design;
mod effect;
mod encoder;
pub mod mml;
mod playback;
mod player;
mod roll;
mod score;
mod source;
mod table;
mod tune;

pub use adapter::{Instrument, SoundAdapter, SoundDescription, StatementSite};
pub use calibration::ToneDelays;
pub use column::{Cell, format_shortest_number};
pub use design::{EFFECT_KIND, Sound, SoundDesign, TUNE_KIND};
pub use effect::Effect;
pub use encoder::{SoundEncoding, encode_best_player, encode_design, format_tune_listing};
pub use playback::SoundRun;
pub use player::{DEFAULT_TITLES, PlayerContext, PlayerTitles, PlayerWriter, Storage};
pub use roll::ROLL_STEPS_PER_WHOLE_NOTE;
pub use score::{Score, Tone, ToneTiming};
pub use source::{SoundAlternatives, SoundSite, find_sound_regions};
pub use tune::{Articulation, Note, NoteValue, PITCH_COUNT, Tune, compute_frequency, format_pitch};

use crate::design::DesignError;
use crate::project::ProjectError;

#[derive(Debug, thiserror::Error)]
pub enum SoundError {
    #[error(transparent)]
    Notation(#[from] mml::MmlError),
    #[error("`{id}` is not an instrument of this machine; expected one of: {expected}")]
    UnknownInstrument { id: String, expected: String },
    #[error("`{0}` is not a setting of an effect, or its value is out of range")]
    InvalidSetting(String),
    #[error("the tune has no notes")]
    EmptyTune,
    #[error("no player applies: a note is out of the instrument's range, or too few variable names are free")]
    NoPlayer,
    #[error("the encoding was cancelled")]
    Cancelled,
    #[error(transparent)]
    Project(#[from] ProjectError),
    #[error("the sound cannot be written: {0}")]
    Design(DesignError),
}

impl From<DesignError> for SoundError {
    fn from(error: DesignError) -> SoundError {
        SoundError::Design(error)
    }
}
