//! Any text, plain or structured, is tokenised, parsed and checked, and every diagnostic has a valid span.
#![no_main]

use tenliner::basic::Listing;
use tenliner::common::Model;
use tenliner::contest;
use tenliner::formats::text::decode;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (text, _) = decode(bytes);
    for text in [format!("# tenliner: structured\n{text}"), text] {
        for model in [Model::Spectrum128, Model::C64] {
            for diagnostic in contest::check_listing(&text, &Listing::new(&text, model), None) {
                assert!(text.get(diagnostic.span).is_some(), "{}", diagnostic.message);
            }
        }
    }
});
