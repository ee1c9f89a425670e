//! Any picture is refused, or gives a screen that can be written as a listing.
#![no_main]

use std::sync::LazyLock;

use tenliner::common::Model;
use tenliner::graphics::screen::{self, ScreenEnvironment};

/// The length of a `.scr` file, which the fuzzer is unlikely to generate.
const SCR_LENGTH: usize = 6912;

static ENVIRONMENTS: LazyLock<[Vec<ScreenEnvironment>; 2]> = LazyLock::new(|| {
    [Model::Spectrum48, Model::C64].map(|model| ScreenEnvironment::list_defaults(model, &Default::default()).unwrap())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let repeated: Vec<u8> = input.iter().copied().cycle().take(SCR_LENGTH).collect();
    for environments in &*ENVIRONMENTS {
        for picture in [input, &repeated] {
            if let Ok(imported) = screen::import_picture(picture, environments, true) {
                let _ = screen::format_screen_listing(&imported, environments[0].mode);
            }
        }
    }
});
