//! Any text assembles or gives diagnostics with valid spans, and any disassembly assembles to the original bytes.
#![no_main]

use std::path::Path;

use tenliner::asm::z80::{detect_instruction_set, disassemble_block};
use tenliner::asm::{NoFiles, assemble_z80};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let build = |text: &str| assemble_z80(text, Path::new("fuzz.asm"), &NoFiles);
    let text = String::from_utf8_lossy(bytes);
    detect_instruction_set(&text, 1);
    let assembly = build(&text);
    for diagnostic in &assembly.diagnostics {
        assert!(assembly.files[diagnostic.file].text.get(diagnostic.span.clone()).is_some());
    }
    assembly.compute_line_metrics(0);
    assembly.compute_label_sizes();
    assembly.variables();

    if bytes.len() <= 0x8000 {
        assert_eq!(build(&disassemble_block(0x8000, bytes, 0x8000)).output_file(), bytes);
    }
});
