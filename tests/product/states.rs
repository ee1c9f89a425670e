//! Save states: exact resumption, the stored format, and damaged files.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use tenliner::common::Model;
use tenliner::debug::{Console, DebugError, Debugger, TaskProgress, export};
use tenliner::formats::Image;
use tenliner::formats::state::{SaveState, StateManifest, StoredStatement, StoredTermination};
use tenliner::machine::create_machine;
use tenliner::platform::c64::hardware::Roms;
use tenliner::project::{BootOptions, OpenBuffer, Program, ProgramOptions, SourceFiles};

use crate::support::{create_debuggers, create_directory, create_program, run_binary, run_script, run_successfully};

const SPECTRUM_GAME: &str = "10 FOR i=1 TO 999: BORDER RND*7: PRINT AT 3,3; FLASH 1;i;INKEY$: OUT 65533,RND*13: \
                             OUT 49149,i-256*INT (i/256): BEEP .002,9: NEXT i";
/// Moves expanded and multicolour sprites over text, and uses the SID, both CIAs and an open file.
const C64_GAME: &str = "10 v=53248:s=54272:for i=0 to 7:poke 2040+i,64+i:poke v+2*i,30+i*9:poke v+1+2*i,50+i*20:next\n\
                        20 poke v+21,255:poke v+23,9:poke v+28,5:poke v+29,3:poke s+15,9:poke s+19,170:poke s+18,129\n\
                        30 poke 56584,0:poke 56590,129:open 2,8,2,\"log,s,w\"\n\
                        40 get k$:print k$;peek(s+27);peek(s+28);peek(v+30);peek(v+31);:print#2,ti\n\
                        50 n=n+7 and 255:poke v,n:poke v+32,n:poke v+22,n and 31:goto 40";
const FIXTURE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/states");

fn open_state(bytes: &[u8], boot_options: &BootOptions) -> Result<Debugger, String> {
    let program = Program::from_bytes(bytes, Path::new("x.state"), &ProgramOptions::default(), &SourceFiles::default());
    let program = program.map_err(|error| error.to_string())?;
    Debugger::new(Arc::new(program), boot_options.clone()).map_err(|error| error.to_string())
}

fn save_state(debugger: &mut Debugger) -> Vec<u8> {
    export::export_machine(debugger, Path::new("x.state")).unwrap()
}

fn create_playing_debuggers() -> Vec<Debugger> {
    let mut debuggers = create_debuggers(SPECTRUM_GAME, C64_GAME);
    for debugger in &mut debuggers {
        run_script(debugger, "continue 60|hold p|continue 2");
    }
    debuggers
}

#[test]
fn a_state_resumes_as_the_identical_machine_at_any_cycle() {
    let mut random = fastrand::Rng::with_seed(1);
    for mut original in create_playing_debuggers() {
        let frame_length = original.history().model().cycles_per_frame();
        for _ in 0..25 {
            original.run_to(original.history().cycle() + random.u64(1..frame_length));
            let mut resumed = open_state(&save_state(&mut original), original.history().boot_options()).unwrap();
            assert_eq!(resumed.machine().encode_devices(), original.machine().encode_devices());
            assert_eq!(run_script(&mut resumed, "where|vars"), run_script(&mut original, "where|vars"));
            let end = original.history().cycle() + 3 * frame_length;
            original.run_to(end);
            resumed.run_to(end);
            assert_eq!(resumed.machine().compute_state_hash(), original.machine().compute_state_hash());
            assert!(resumed.machine().render_frame() == original.machine().render_frame());
        }
    }
}

#[test]
fn a_resumed_state_can_be_debugged_in_both_directions() {
    for mut original in create_playing_debuggers() {
        run_script(&mut original, "stepi 7");
        let mut resumed = open_state(&save_state(&mut original), original.history().boot_options()).unwrap();
        run_script(&mut resumed, "back|backi|reverse|who i|release p|step 5|back 9");
        assert_eq!(resumed.history().cycle(), original.history().cycle());
        assert_eq!(run_script(&mut resumed, "set i=3|print i"), ["3"]);
    }
}

/// Asserts that `captured` has each field of `stored`, which is at `path`, with the same value.
fn assert_keeps_fields(stored: &serde_json::Value, captured: &serde_json::Value, path: &str) {
    match stored {
        // The C64's tape now shares the disk's files.
        _ if path == "/datasette/files" => {}
        serde_json::Value::Object(fields) => {
            for (name, value) in fields {
                assert_keeps_fields(value, &captured[name], &format!("{path}/{name}"));
            }
        }
        serde_json::Value::Array(elements) if Some(elements.len()) == captured.as_array().map(Vec::len) => {
            for (index, value) in elements.iter().enumerate() {
                assert_keeps_fields(value, &captured[index], path);
            }
        }
        _ => assert_eq!(captured, stored, "{path}"),
    }
}

/// The fixtures were written by the first release of version 1, and must never be regenerated.
#[test]
fn states_of_version_1_keep_opening() {
    for name in ["spectrum48", "spectrum128", "c64", "ended-disk", "tape", "include"] {
        let bytes = fs::read(format!("{FIXTURE_DIRECTORY}/version-1-{name}.state")).unwrap();
        let mut debugger = open_state(&bytes, &BootOptions::default()).unwrap();
        // A renamed optional field would be read as `None`, and written under its new name.
        let (stored, captured) = (SaveState::decode(&bytes).unwrap(), export::capture_state(&mut debugger).unwrap());
        let [stored_devices, captured_devices] =
            [&stored, &captured].map(|state| serde_json::from_slice(&state.devices).unwrap());
        assert_keeps_fields(&stored_devices, &captured_devices, "");
        // The built-in firmware has been revised since.
        assert_eq!(StateManifest { roms: stored.manifest.roms.clone(), ..captured.manifest }, stored.manifest);
        // The program sums the numbers from 1 to 100.
        assert_eq!(run_script(&mut debugger, "continue|print s"), ["5050"]);
    }
}

#[test]
fn unusable_states_are_refused_with_the_reason() {
    let bytes = save_state(&mut create_playing_debuggers().remove(0));
    let find_error = |bytes: &[u8]| open_state(bytes, &BootOptions::default()).err().unwrap();
    for length in (0..40).chain([bytes.len() / 2]).chain(bytes.len() - 12..bytes.len()) {
        assert!(find_error(&bytes[..length]).contains("truncated"), "{length}: {}", find_error(&bytes[..length]));
    }
    let change_byte = |offset: usize, value: u8| [&bytes[..offset], &[value], &bytes[offset + 1..]].concat();
    assert!(find_error(&change_byte(16, 2)).contains("needs a newer tenliner"));
    assert!(find_error(&change_byte(bytes.len() - 6, !bytes[bytes.len() - 6])).contains("corrupt"));
    assert!(find_error(b"10 PRINT 1, 2, 3, 4, 5").contains("starts with"));
}

#[test]
fn a_state_names_its_roms_and_needs_the_same_ones() {
    let builtin = Roms::builtin();
    let roms = Roms::new(builtin.basic(), builtin.kernal(), &[0x5A; 0x1000]).unwrap();
    let boot_options = BootOptions { firmware: roms.to_firmware(), ..BootOptions::default() };
    let bytes = save_state(&mut Debugger::new(create_program("10 goto 10", Model::C64), boot_options.clone()).unwrap());
    assert!(open_state(&bytes, &boot_options).is_ok());
    let error = open_state(&bytes, &BootOptions::default()).err().unwrap();
    assert!(
        error.contains(&format!("character (SHA-1 {})", sha1_smol::Sha1::from([0x5A; 0x1000]).digest())),
        "{error}"
    );
}

fn list_leaves<'a>(value: &'a mut Value, leaves: &mut Vec<&'a mut Value>) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(|field| list_leaves(field, leaves)),
        // The elements of a long array are alike, and would crowd out the other fields.
        Value::Array(items) => items.iter_mut().take(8).for_each(|item| list_leaves(item, leaves)),
        leaf => leaves.push(leaf),
    }
}

#[test]
fn no_value_of_a_device_field_panics_or_hangs_the_emulator() {
    let mut random = fastrand::Rng::with_seed(2);
    for mut debugger in create_playing_debuggers() {
        let (model, mut accepted_count) = (debugger.history().model(), 0);
        let (mut machine, mut state) = (create_machine(model), export::capture_state(&mut debugger).unwrap());
        let mut instrumentation = machine.create_instrumentation();
        for _ in 0..if model == Model::C64 { 1500 } else { 150 } {
            debugger.run_to(debugger.history().cycle() + random.u64(1..500));
            let mut devices: Value = serde_json::from_slice(&debugger.machine().encode_devices()).unwrap();
            let mut leaves = Vec::new();
            list_leaves(&mut devices, &mut leaves);
            for _ in 0..3 {
                let leaf = &mut *leaves.swap_remove(random.usize(..leaves.len()));
                let maximum = u64::MAX >> random.choice([0, 32, 48, 56, 56, 58, 61]).unwrap();
                *leaf = match leaf {
                    Value::Bool(flag) => (!*flag).into(),
                    _ if random.bool() => maximum.into(),
                    _ => random.u64(..maximum).into(),
                };
            }
            state.devices = serde_json::to_vec(&devices).unwrap();
            if machine.load_state(&state).is_ok() {
                accepted_count += 1;
                instrumentation.frame_buffer = random.bool().then(|| machine.render_frame());
                machine.run(machine.cycle() + model.cycles_per_frame() / 2, &mut instrumentation);
                machine.create_synth(8000).render(&[], machine.cycle() + 500, &mut Vec::new());
            }
        }
        assert!(accepted_count > 10, "{model}: {accepted_count}");
    }
}

#[test]
fn no_position_in_the_manifest_panics_the_debugger() {
    let mut random = fastrand::Rng::with_seed(5);
    for mut debugger in create_playing_debuggers() {
        let mut state = export::capture_state(&mut debugger).unwrap();
        for word in [0, 1, 0xFF, 0x7FFF, 0xFFFF] {
            let (location, cycle) = ([random.choice([10, word]).unwrap(), word], debugger.history().cycle());
            let cycle = random.choice([0, cycle]).unwrap();
            state.manifest.input = random.u128(..);
            state.manifest.statement = Some(StoredStatement { location, cycle, stack_pointer: word });
            state.manifest.termination = random.bool().then(|| StoredTermination {
                location,
                cycle,
                is_error: random.bool(),
                code: None,
                message: String::new(),
            });
            let mut resumed = open_state(&state.encode().unwrap(), debugger.history().boot_options()).unwrap();
            for line in ["where", "vars", "screen", "set i=1", "back", "continue 2", "who i"] {
                let result = Console::default().run_line(&mut resumed, line, &TaskProgress::default());
                assert!(!matches!(result, Err(DebugError::Invalid(_))), "{line}");
            }
        }
        state.manifest.statement = Some(StoredStatement { location: [10, 1], cycle: u64::MAX, stack_pointer: 0 });
        assert!(open_state(&state.encode().unwrap(), debugger.history().boot_options()).is_err());
    }
}

#[test]
fn only_a_change_of_the_code_makes_a_state_start_again() {
    let bytes = fs::read(format!("{FIXTURE_DIRECTORY}/version-1-include.state")).unwrap();
    let program = open_state(&bytes, &BootOptions::default()).unwrap().program().clone();
    assert!(program.with_text(format!("# comment\n{}", program.text())).resumable_state().is_some());
    let buffer = OpenBuffer { text: "10 LET s=1\n".into(), is_hex_dump: false };
    let edited = program.with_open_buffers([(program.source_file(1).0.to_owned(), buffer)].into());
    assert!(edited.resumable_state().is_none());
    let mut debugger = Debugger::new(Arc::new(edited), BootOptions::default()).unwrap();
    assert_eq!(run_script(&mut debugger, "continue|print s"), ["5051"]);
}

#[test]
fn a_state_holds_its_source_files_and_opens_in_every_command() {
    let directory = create_directory(&[
        ("main.asm", "BasicUpstart2(start)\nstart: jsr tick\njmp start\n#import \"tick.asm\"\n"),
        ("tick.asm", "tick: inc count\nrts\ncount: .import binary \"count.bin\"\n"),
        ("count.bin", "A"),
        ("save.play", "break tick hit 3\ncontinue\nsave \"a #1.state\"\nsave a.state\n"),
        ("resume.play", "expect at tick\nexpect [count]==67\nsave b.state\n"),
    ]);
    run_successfully(&directory, "debug main.asm --script save.play --roms builtin");
    run_successfully(&directory, "build main.asm -o main.prg");
    for name in ["a #1.state", "main.asm", "tick.asm", "count.bin"] {
        fs::remove_file(directory.path().join(name)).unwrap();
    }
    run_successfully(&directory, "debug a.state --script resume.play");
    assert!(run_successfully(&directory, "list b.state").contains("jsr tick"));
    run_successfully(&directory, "build b.state -o b.prg");
    assert_eq!(fs::read(directory.path().join("b.prg")).unwrap(), fs::read(directory.path().join("main.prg")).unwrap());
    for command in ["check b.state", "count b.state", "run b.state --frames 2", "profile b.state --frames 2"] {
        run_successfully(&directory, command);
    }
    let (status, _, stderr) = run_binary(&directory, "debug b.state --script resume.play");
    assert!(status == 2 && stderr.contains("is the input file"), "{stderr}");
}

#[test]
fn snapshots_and_screens_hold_the_machine_at_the_cursor() {
    for mut debugger in create_playing_debuggers() {
        let Some(snapshot) = debugger.machine().capture_snapshot() else {
            assert!(export::export_machine(&mut debugger, Path::new("x.z80")).is_err());
            continue;
        };
        let mut save =
            |name: &str| Image::read(&export::export_machine(&mut debugger, name.as_ref()).unwrap(), name).unwrap();
        assert!(matches!(save("x.z80"), Image::Snapshot(read) if read.ram == snapshot.ram));
        assert!(save("x.scr") == Image::Screen(snapshot.extract_screen()));
        assert!(save("x.szx") == Image::Snapshot(snapshot));
    }
}
