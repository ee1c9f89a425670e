//! A tape as audio, for the EAR socket of a real machine.

use std::io::Cursor;
use std::path::Path;

use super::{TAPE_CLOCK_HZ, Tape};
use crate::formats::{FormatError, Result};

const SAMPLE_RATE: u32 = 44_100;
/// One side of the longest cassette.
const MAX_MINUTES: u64 = 60;
/// Leaves room for the overshoot of a player's resampler.
const AMPLITUDE: i8 = 112;
/// The silence at both ends, which some players drop.
const MARGIN_CYCLES: u64 = TAPE_CLOCK_HZ / 2;

pub fn has_wav_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wav"))
}

impl Tape {
    /// Encodes the signal as a mono 8-bit WAV file.
    pub fn to_wav(&self) -> Result<Vec<u8>> {
        if let Some(description) = self.describe_endless_loop() {
            return Err(FormatError::new(format!("{description}, so a WAV file cannot hold it")));
        }
        let runs = self.render_signal(0)?.runs;
        let duration =
            runs.iter().fold(0u64, |sum, run| sum.saturating_add(u64::from(run.length) * u64::from(run.count)));
        let minutes = duration.div_ceil(60 * TAPE_CLOCK_HZ);
        if minutes > MAX_MINUTES {
            let message =
                format!("the tape plays for {minutes} minutes, but a WAV file may have at most {MAX_MINUTES}");
            return Err(FormatError::new(message));
        }
        let pulses = runs.iter().flat_map(|run| (0..run.count).map(|index| (run.length.into(), run.is_high_at(index))));
        let pulses = [(MARGIN_CYCLES, false)].into_iter().chain(pulses).chain([(MARGIN_CYCLES, false)]);
        encode_pulses(pulses).map_err(|error| FormatError::new(format!("cannot encode the WAV: {error}")))
    }
}

/// Each of `pulses` is a length in T-states and a level.
fn encode_pulses(pulses: impl Iterator<Item = (u64, bool)>) -> hound::Result<Vec<u8>> {
    let sample_format = hound::SampleFormat::Int;
    let spec = hound::WavSpec { channels: 1, sample_rate: SAMPLE_RATE, bits_per_sample: 8, sample_format };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec)?;
    let mut end_cycle = 0;
    for (length, is_high) in pulses {
        end_cycle += length;
        for _ in u64::from(writer.len())..end_cycle * u64::from(SAMPLE_RATE) / TAPE_CLOCK_HZ {
            writer.write_sample(if is_high { AMPLITUDE } else { -AMPLITUDE })?;
        }
    }
    writer.finalize()?;
    Ok(bytes.into_inner())
}
