//! A sound as data for machine code.
//!
//! A row holds the device's frequency value, low byte first, then the frames of sound and the frames of silence. A row
//! of zeros ends the table.

use super::{Score, Sound, SoundDesign, ToneTiming, compute_frequency};
use crate::common::Model;
use crate::design::{DataTable, Encoding};

const ROW_LENGTH: usize = 4;

pub(super) fn encode_table(design: &SoundDesign, model: Model) -> Encoding {
    let frames_per_second = model.frames_per_second();
    let encode_pitch = |pitch: f64| design.instrument.encode_frequency(compute_frequency(pitch), model);
    let tones: Vec<(u16, ToneTiming)> = match &design.sound {
        Sound::Tune(tune) => {
            let score = Score::new(tune);
            let tones = score.tones.iter().map(|tone| (encode_pitch(tone.pitch.into()), tone.timing));
            [(0, ToneTiming { sound: 0.0, silence: score.lead_in })].into_iter().chain(tones).collect()
        }
        Sound::Effect(effect) => {
            let (sound, positions) = effect.divide_into_steps(frames_per_second.recip());
            let pitches = positions.into_iter().map(|position| effect.interpolate_pitch(position));
            pitches.map(|pitch| (encode_pitch(pitch), ToneTiming { sound, silence: 0.0 })).collect()
        }
    };
    // Positions are rounded, not durations, so that the error does not accumulate.
    let (mut seconds, mut frame) = (0.0, 0);
    let mut count_frames = |duration: f64, min_count: u32| {
        seconds += duration;
        let count = ((seconds * frames_per_second).round() as u32).saturating_sub(frame).max(min_count);
        frame += count;
        count
    };
    let mut bytes = Vec::new();
    for (frequency, timing) in tones {
        let mut sound_count = count_frames(timing.sound, u32::from(timing.sound > 0.0));
        let mut silence_count = count_frames(timing.silence, 0);
        while sound_count + silence_count > 0 {
            let sound = sound_count.min(u8::MAX.into());
            sound_count -= sound;
            let silence = if sound_count == 0 { silence_count.min(u8::MAX.into()) } else { 0 };
            silence_count -= silence;
            bytes.extend(frequency.to_le_bytes().into_iter().chain([sound as u8, silence as u8]));
        }
    }
    bytes.extend([0; ROW_LENGTH]);
    let tables = vec![DataTable { suffix: String::new(), bytes, row_length: ROW_LENGTH }];
    Encoding { title: "Table", tables, ..Encoding::default() }
}
