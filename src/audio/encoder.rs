//! Lists the players of a sound, and writes the best as a listing of its own.

use rayon::prelude::*;

use super::calibration::Calibration;
use super::{Instrument, PlayerContext, Score, Sound, SoundDesign, SoundError, TUNE_KIND, mml, table};
use crate::common::{Model, TaskProgress};
use crate::design::{CodeContext, Encoding, format_standalone};
use crate::project::BootOptions;

#[derive(Clone, Debug)]
pub struct SoundEncoding {
    pub encoding: Encoding,
    /// The largest timing error that was measured, as a multiple of its tolerance.
    pub error: f64,
}

impl SoundEncoding {
    pub fn is_accurate(&self) -> bool {
        self.error <= 1.0
    }
}

/// Returns at least one encoding, each with its own title. The accurate ones come first, from the shortest, and then the
/// others from the most accurate.
pub fn encode_design(
    design: &SoundDesign,
    code: &CodeContext,
    boot_options: &BootOptions,
    progress: &TaskProgress,
) -> Result<Vec<SoundEncoding>, SoundError> {
    let (instrument, context) = (design.instrument, PlayerContext { code, includes_setup: design.includes_setup });
    let players: Vec<(Encoding, f64)> = match &design.sound {
        _ if code.is_assembly => vec![(table::encode_table(design, code.model), 0.0)],
        Sound::Tune(tune) if tune.notes.is_empty() => vec![(Encoding { title: "Empty", ..Encoding::default() }, 0.0)],
        Sound::Tune(tune) => {
            let calibration = Calibration { instrument, score: &Score::new(tune), context, boot_options, progress };
            let variants = (0..instrument.tune_variant_count()).into_par_iter();
            variants
                .filter_map(|variant| calibration.calibrate_variant(variant).transpose())
                .collect::<Result<_, _>>()?
        }
        Sound::Effect(effect) => {
            instrument.write_effect_players(effect, context).into_iter().map(|player| (player, 0.0)).collect()
        }
    };
    let mut candidates: Vec<SoundEncoding> =
        players.into_iter().map(|(encoding, error)| SoundEncoding { encoding, error }).collect();
    candidates.sort_by_cached_key(|candidate| compute_rank(candidate, code));
    let mut titles = std::collections::HashSet::new();
    candidates.retain(|candidate| titles.insert(candidate.encoding.title));
    if candidates.is_empty() { Err(SoundError::NoPlayer) } else { Ok(candidates) }
}

/// Returns the first of [`encode_design`], without running the players that are too long to be it.
pub fn encode_best_player(
    design: &SoundDesign,
    code: &CodeContext,
    boot_options: &BootOptions,
    progress: &TaskProgress,
) -> Result<SoundEncoding, SoundError> {
    let score = match &design.sound {
        Sound::Tune(tune) if !code.is_assembly && !tune.notes.is_empty() => Score::new(tune),
        _ => return Ok(encode_design(design, code, boot_options, progress)?.swap_remove(0)),
    };
    let (instrument, context) = (design.instrument, PlayerContext { code, includes_setup: design.includes_setup });
    let calibration = Calibration { instrument, score: &score, context, boot_options, progress };
    let variants = 0..instrument.tune_variant_count();
    let mut variants: Vec<_> =
        variants.filter_map(|variant| Some((calibration.estimate_length(variant)?, variant))).collect();
    variants.sort_unstable();
    let mut best: Option<SoundEncoding> = None;
    for (length, variant) in variants {
        // Calibration shortens a player by a few digits at most.
        if best.as_ref().is_some_and(|best| best.is_accurate() && code.estimate_length(&best.encoding) + 4 < length) {
            break;
        }
        let candidate =
            calibration.calibrate_variant(variant)?.map(|(encoding, error)| SoundEncoding { encoding, error });
        best = best.into_iter().chain(candidate).min_by_key(|candidate| compute_rank(candidate, code));
    }
    best.ok_or(SoundError::NoPlayer)
}

/// A lower rank is better. Errors within a quarter of the tolerance of each other count as equal.
fn compute_rank(candidate: &SoundEncoding, code: &CodeContext) -> (u32, usize) {
    ((4.0 * candidate.error.max(1.0)).ceil() as u32, code.estimate_length(&candidate.encoding))
}

/// Returns a listing that plays the tune `notation` and ends, and the player in it. Without `instrument`, it uses the
/// model's device that has the best player.
pub fn format_tune_listing(
    notation: &str,
    model: Model,
    instrument: Option<&'static dyn Instrument>,
    boot_options: &BootOptions,
) -> Result<(String, SoundEncoding), SoundError> {
    let mut instruments = instrument.map_or_else(|| model.spec().sound.instruments().to_vec(), |chosen| vec![chosen]);
    instruments.dedup_by_key(|instrument| instrument.device());
    let max_pitch = instruments.iter().map(|instrument| instrument.max_pitch()).max().unwrap_or_default();
    let tune = mml::parse_tune(notation, max_pitch)?;
    if tune.notes.is_empty() {
        return Err(SoundError::EmptyTune);
    }
    let highest_pitch = tune.notes.iter().filter_map(|note| note.pitch).max().unwrap_or_default();
    let (code, mut candidates) = (CodeContext::standalone(model), Vec::new());
    for instrument in instruments.into_iter().filter(|instrument| instrument.max_pitch() >= highest_pitch) {
        let design = SoundDesign { sound: Sound::Tune(tune.clone()), instrument, includes_setup: true };
        match encode_best_player(&design, &code, boot_options, &TaskProgress::default()) {
            Ok(player) => candidates.push((player, design)),
            Err(SoundError::NoPlayer) => {}
            Err(error) => return Err(error),
        }
    }
    let best = candidates.into_iter().min_by_key(|(candidate, _)| compute_rank(candidate, &code));
    let (player, design) = best.ok_or(SoundError::NoPlayer)?;
    let listing = format_standalone(&player.encoding, &code);
    let (settings, lines) = listing.split_once('\n').unwrap_or_default();
    let header = format!("# {TUNE_KIND}: melody {}", design.format_parameters());
    Ok((format!("{settings}\n{header}\n{}\n# end {TUNE_KIND}\n", lines.trim()), player))
}
