//! Any save state or list of saved files is refused or runs. The input is tried as a file, and as changes to the
//! devices of a valid state, which a checksum would otherwise protect.
#![no_main]

use std::path::Path;

use tenliner::common::Model;
use tenliner::formats::medium::FileChanges;
use tenliner::machine::create_machine;
use tenliner::project::{Program, ProgramOptions, SourceFiles};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = Program::from_bytes(input, Path::new("fuzz.state"), &ProgramOptions::default(), &SourceFiles::default());
    let _ = FileChanges::decode(input);

    let Some((&[model_selector, cycle_low, cycle_high], changes)) = input.split_first_chunk() else { return };
    let model = Model::ALL[usize::from(model_selector) % Model::ALL.len()];
    let mut machine = create_machine(model);
    let mut instrumentation = machine.create_instrumentation();
    machine.run(u16::from_le_bytes([cycle_low, cycle_high]).into(), &mut instrumentation);
    let mut json = machine.encode_devices();
    // Each change inserts a digit.
    for &[low, high, digit] in changes.as_chunks().0 {
        json.insert(usize::from(u16::from_le_bytes([low, high])) % json.len(), b'0' + digit % 10);
    }
    if machine.decode_devices(&json).is_ok() {
        instrumentation.frame_buffer = Some(machine.render_frame());
        machine.run(machine.cycle() + model.cycles_per_frame(), &mut instrumentation);
    }
});
