//! Parsing a tune or an effect never panics, and a formatted one is parsed to the same value.
#![no_main]

use tenliner::audio::{Effect, PITCH_COUNT, mml};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let max_pitch = PITCH_COUNT - 1;
    if let Ok(tune) = mml::parse_tune(text, max_pitch) {
        assert_eq!(mml::parse_tune(&mml::format_tune(&tune), max_pitch), Ok(tune));
    }
    if let Ok(effect) = Effect::parse(text, max_pitch) {
        assert_eq!(Effect::parse(&effect.to_string(), max_pitch).ok(), Some(effect));
    }
});
