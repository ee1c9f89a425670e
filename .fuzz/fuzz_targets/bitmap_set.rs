//! Any SpritePad or CharPad file is refused, or gives whole bitmaps.
#![no_main]

use tenliner::formats::bitmap_set::{read_charpad, read_spritepad};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert!(read_spritepad(input).iter().flatten().all(|sprite| sprite.len() == 63));
    assert!(read_charpad(input).iter().flatten().all(|character| character.len() == 8));
});
