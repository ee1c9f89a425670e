//! Playing a tape's signal, and writing it as WAV. The block layouts are those of TZX 1.20, and the ROM is the reader.

use std::io::Write;

use tenliner::common::Model::Spectrum48;
use tenliner::debug::{Debugger, export};
use tenliner::formats::Format;
use tenliner::formats::tape::{Tape, TapeHeader};
use tenliner::machine::create_machine;
use tenliner::project::BootOptions;

use crate::models::open_image;
use crate::support::{create_directory, create_program, run_binary, run_script, run_successfully};

/// The flag, the content and the checksum.
const BLOCK: [u8; 6] = [0xFF, 0x12, 0x80, 0x01, 0xFF, 0x93];
const LD_BYTES: u16 = 0x0556;
/// The address of a copy of LD-BYTES, which the emulator does not replace.
const LOADER_COPY: u16 = 0x8556;

fn encode_words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The pulses of `BLOCK`, as the ROM saves it.
fn list_pulses() -> Vec<u16> {
    let bits = BLOCK.into_iter().flat_map(|byte| (0..8).map(move |index| byte << index & 0x80 != 0));
    [2168; 3223].into_iter().chain([667, 735]).chain(bits.flat_map(|bit| [if bit { 1710 } else { 855 }; 2])).collect()
}

fn create_direct_recording(samples: &[bool], sample_length: u16) -> Vec<u8> {
    let pack = |bits: &[bool]| (0..8).fold(0, |byte, index| byte << 1 | u8::from(bits.get(index) == Some(&true)));
    let bytes: Vec<u8> = samples.chunks(8).map(pack).collect();
    [&[0x15][..], &encode_words(&[sample_length, 10]), &[8], &bytes.len().to_le_bytes()[..3], &bytes].concat()
}

/// `BLOCK` in each kind of TZX block.
fn list_encodings() -> Vec<Vec<u8>> {
    let with_length = |id: u8, body: Vec<u8>| [&[id][..], &(body.len() as u32).to_le_bytes(), &body].concat();
    // At 50 T-states a sample, which is 70,000 Hz.
    let sample_counts: Vec<u8> = list_pulses().iter().map(|length| (length / 50) as u8).collect();
    let samples: Vec<bool> =
        (0..).zip(&sample_counts).flat_map(|(index, &count)| vec![index % 2 == 0; count.into()]).collect();
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(&sample_counts).unwrap();
    let create_csw = |method: u8, data: &[u8]| {
        with_length(
            0x18,
            [&[10, 0, 0x70, 0x11, 0x01, method][..], &(sample_counts.len() as u32).to_le_bytes(), data].concat(),
        )
    };
    let generalized = [
        &[10, 0, 2, 0, 0, 0, 2, 2, 48, 0, 0, 0, 2, 2][..],
        &[0],
        &encode_words(&[2168, 0]),
        &[0],
        &encode_words(&[667, 735]),
        &[0, 0x97, 0x0C, 1, 1, 0],
        &[0],
        &encode_words(&[855, 855]),
        &[0],
        &encode_words(&[1710, 1710]),
        &BLOCK,
    ];
    vec![
        [&[0x10, 0, 0, 6, 0][..], &BLOCK].concat(),
        [&[0x11][..], &encode_words(&[2168, 667, 735, 600, 1710, 3223]), &[8, 0, 0, 6, 0, 0], &BLOCK].concat(),
        // A loop of 40 tones, a jump over a pause, the sync pulses and pure data.
        [
            &b"\x24\x28\0\x12\x78\x08\x51\0\x25\x23\x02\0\x20\x64\0\x13\x02\x9B\x02\xDF\x02"[..],
            b"\x14\x57\x03\xAE\x06\x08\0\0\x06\0\0",
            &BLOCK,
        ]
        .concat(),
        create_direct_recording(&samples, 50),
        create_csw(1, &sample_counts),
        create_csw(2, &encoder.finish().unwrap()),
        with_length(0x19, generalized.concat()),
    ]
}

/// A tape whose program calls `loader` to read `tzx_blocks` to 40000, and then loads one byte to 40004 with the ROM.
fn create_tape(loader: u16, tzx_blocks: &[u8]) -> Vec<u8> {
    let mut code = vec![0; 0x610];
    code[0x556..0x605].copy_from_slice(&create_machine(Spectrum48).peek_bytes(LD_BYTES, 0xAF));
    for offset in 0x556..0x603 {
        if matches!(code[offset], 0xCD | 0xD2) && code[offset + 2] == 0x05 {
            code[offset + 2] = 0x85;
        }
    }
    // LD IX,40000; LD DE,4; LD A,$FF; SCF; JP loader
    code[..13].copy_from_slice(
        &[&[0xDD, 0x21, 0x40, 0x9C, 0x11, 4, 0, 0x3E, 0xFF, 0x37, 0xC3][..], &loader.to_le_bytes()].concat(),
    );
    let program = create_program("10 CLEAR 32767: LOAD \"\" CODE: RANDOMIZE USR 32768: LOAD \"\" CODE", Spectrum48);
    let (mut tape, mut last_file) =
        (Tape::from_tap(&program.encode_image(Format::Tap).unwrap()).unwrap(), Tape::default());
    tape.push_file(TapeHeader::code("loader", 0x8000), &code).unwrap();
    last_file.push_file(TapeHeader::code("last", 40_004), &[42]).unwrap();
    [&tape.to_tzx(), tzx_blocks, &last_file.to_tzx()[10..]].concat()
}

fn debug_file(bytes: &[u8], name: &str) -> Debugger {
    Debugger::new(open_image(bytes, name).into(), BootOptions::default()).unwrap()
}

#[track_caller]
fn assert_loads(debugger: &mut Debugger, description: &str) {
    run_script(debugger, "continue 500");
    assert_eq!(debugger.machine().peek_bytes(40_000, 5), [0x12, 0x80, 0x01, 0xFF, 42], "{description}");
}

#[test]
fn every_kind_of_block_loads_by_the_rom_and_by_a_custom_loader() {
    for (index, blocks) in list_encodings().iter().enumerate() {
        for loader in [LD_BYTES, LOADER_COPY] {
            let mut debugger = debug_file(&create_tape(loader, blocks), "game.tzx");
            assert_loads(&mut debugger, &format!("encoding {index} by ${loader:04X}"));
            // The signal and the loader's delays last five seconds. The standard blocks around it would add twenty.
            let is_instant = loader == LD_BYTES && index < 3;
            let frame = debugger.history().frame();
            assert!(frame < if is_instant { 50 } else { 400 }, "encoding {index} by ${loader:04X} took {frame} frames");
        }
    }
}

#[test]
fn a_playing_tape_is_part_of_the_history_and_of_a_state() {
    let bytes = create_tape(LOADER_COPY, &list_encodings()[3]);
    let mut debugger = debug_file(&bytes, "game.tzx");
    run_script(&mut debugger, "at 100");
    assert!(debugger.machine().is_loading_tape());
    let (hash, state) = (debugger.machine().compute_state_hash(), export::capture_state(&mut debugger).unwrap());
    assert_loads(&mut debugger, "the first run");
    run_script(&mut debugger, "at 100|stepi 200|backi 200");
    assert_eq!(debugger.machine().compute_state_hash(), hash);
    assert_loads(&mut debug_file(&state.encode().unwrap(), "game.state"), "the state");
    let snapshot = open_image(&bytes, "game.tzx").encode_image(Format::Z80).unwrap();
    assert_loads(&mut debug_file(&snapshot, "game.z80"), "the snapshot");
}

#[test]
fn the_rom_loads_an_exported_wav() {
    let directory = create_directory(&[]);
    std::fs::write(directory.path().join("in.tzx"), Tape::from_data_blocks(&[BLOCK]).unwrap().to_tzx()).unwrap();
    run_successfully(&directory, "build in.tzx -o out.wav");
    let mut reader = hound::WavReader::open(directory.path().join("out.wav")).unwrap();
    let sample_length = (3_500_000 / reader.spec().sample_rate) as u16;
    let samples: Vec<bool> = reader.samples::<i8>().map(|sample| sample.unwrap() > 0).collect();
    assert_loads(
        &mut debug_file(&create_tape(LD_BYTES, &create_direct_recording(&samples, sample_length)), "game.tzx"),
        "WAV",
    );
}

#[test]
fn an_endless_or_truncated_tape_gets_a_message() {
    let directory = create_directory(&[]);
    let tape = create_tape(LD_BYTES, &list_encodings()[0]);
    std::fs::write(directory.path().join("endless.tzx"), [&tape[..], b"\x23\xFE\xFF"].concat()).unwrap();
    std::fs::write(directory.path().join("short.tzx"), &tape[..tape.len() - 8]).unwrap();
    std::fs::write(directory.path().join("cut.tzx"), &tape[..tape.len() - 1]).unwrap();
    std::fs::write(directory.path().join("long.tzx"), [&tape[..], b"\x24\xFF\xFF\x20\xFF\xFF\x25"].concat()).unwrap();
    for (arguments, expected_status, expected_text) in [
        ("run endless.tzx --frames 50", 0, "never ends: block 8 leads back to block 6"),
        ("build endless.tzx -o out.wav", 2, "never ends"),
        ("build long.tzx -o out.wav", 2, "at most 60"),
        ("run short.tzx --frames 50", 0, "truncated: it ends after 0 of the 1 bytes of \"last\""),
        ("run cut.tzx --frames 50", 2, "truncated: block 7"),
    ] {
        let (status, _, stderr) = run_binary(&directory, arguments);
        assert!(status == expected_status && stderr.contains(expected_text), "{arguments}: {stderr}");
    }
}

#[test]
fn a_mutated_block_gives_a_signal_or_an_error() {
    let (encodings, mut rng, mut rendered_count) = (list_encodings(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..400 {
        let mut bytes = [&Tape::default().to_tzx()[..], rng.choice(&encodings).unwrap()].concat();
        let offset = rng.usize(10..bytes.len().min(60));
        bytes[offset] = rng.u8(..);
        if let Ok(tape) = Tape::from_tzx(&bytes)
            && let Ok(signal) = tape.render_signal(0)
        {
            rendered_count += 1;
            assert!(signal.runs.iter().all(|run| run.length > 0 && run.count > 0));
            assert_eq!(signal.data_spans.len(), tape.play_from(0).0.len());
        }
    }
    assert!(rendered_count > 100);
}
