//! The +2, +2A, +3 and 2068: inference, missing ROMs, and "Try on every model".

mod disk;
mod hardware;
mod with_roms;

use std::path::Path;

use tenliner::basic::{Listing, detect_model};
use tenliner::common::Model::{self, *};
use tenliner::formats::snapshot::{Snapshot, SnapshotMachine};
use tenliner::formats::{Format, Image};
use tenliner::project::{Program, ProgramOptions, SourceFiles};

use crate::support::{create_directory, create_program, run_binary};

pub fn open_image(bytes: &[u8], name: &str) -> Program {
    Program::from_bytes(bytes, Path::new(name), &ProgramOptions::default(), &SourceFiles::default()).unwrap()
}

#[test]
fn the_model_is_inferred_from_keywords_that_can_run() {
    for (text, expected_model) in [
        ("10 SOUND 7,62;8,15: PRINT AT 0,0;1", Ts2068),
        ("10 PRINT AT 0,0;STICK (1,1)", Ts2068),
        ("10 ON ERR GO TO 30\n20 STOP\n30 PRINT AT 0,0;1", Ts2068),
        ("10 PRINT AT 0,0;1: STOP\n20 SOUND 7,62", Spectrum48),
        ("10 PRINT AT 0,0;\"{|}\": REM SOUND 7,62", Spectrum48),
        ("10 BORDER 1: SAVE \"a:game\"", SpectrumPlus3),
        ("10 BORDER 1: PRINT \"a:game\"", Spectrum48),
    ] {
        assert_eq!(detect_model(text), Some(expected_model), "{text}");
        let tape = create_program(text, expected_model).encode_image(Format::Tap).unwrap();
        let program = open_image(&tape, "game.tap");
        assert_eq!((program.model(), program.encode_image(Format::Tap).unwrap()), (expected_model, tape), "{text}");
    }
    let tapes =
        ["10 LOAD \"\"", "10 SOUND 7,62"].map(|text| create_program(text, Ts2068).encode_image(Format::Tap).unwrap());
    assert_eq!(open_image(&tapes.concat(), "game.tap").model(), Ts2068);
}

#[test]
fn each_dialect_accepts_its_own_commands() {
    let timex = "10 ON ERR CONTINUE: ON ERR RESET: SOUND 0,FREE;1,2: DELETE ,5: DELETE 1,: RESET #4: RESET";
    let plus_3 = "10 CAT #3,\"m:\" EXP: COPY \"a\" TO \"m:\": MOVE \"a\" TO \"b\": FORMAT \"a:\": PLAY \"c\"";
    for (text, model) in [(timex, Ts2068), (plus_3, SpectrumPlus3)] {
        assert_eq!(Listing::new(text, model).diagnostics, []);
        assert!(Listing::new(text, Spectrum128).has_errors());
    }
    for (text, model) in [("10 ON ERR STOP", Ts2068), ("10 SOUND 1", Ts2068), ("10 SAVE !\"a\"", SpectrumPlus3)] {
        assert!(Listing::new(text, model).has_errors(), "{text}");
    }
}

/// The machine ids are those of the two formats' specifications.
#[test]
fn a_snapshot_keeps_its_model_and_ports() {
    for (machine, model, z80_id, szx_id) in [
        (SnapshotMachine::Plus2, SpectrumPlus2, 12, 3),
        (SnapshotMachine::Plus2A, SpectrumPlus2A, 13, 4),
        (SnapshotMachine::Plus3, SpectrumPlus3, 7, 5),
        (SnapshotMachine::Ts2068, Ts2068, 128, 12),
    ] {
        let mut snapshot = Snapshot::new(machine);
        snapshot.port_7ffd = 0x13 * u8::from(machine.has_paging());
        snapshot.port_1ffd = 0x0B * u8::from(machine.has_port_1ffd());
        [snapshot.port_f4, snapshot.port_ff] = if model == Ts2068 { [0x81, 0x86] } else { [0; 2] };
        for (bytes, name, offset, id) in
            [(snapshot.to_z80(), "a.z80", 34, z80_id), (snapshot.to_szx(), "a.szx", 6, szx_id)]
        {
            let program = open_image(&bytes, name);
            assert_eq!((bytes[offset], program.model()), (id, model));
            assert_eq!(program.image(), Some(&Image::Snapshot(snapshot.clone())));
        }
    }
}

#[test]
fn without_its_roms_a_model_is_replaced_or_its_files_are_named() {
    let directory = create_directory(&[
        ("plain.bas", "10 PRINT \"ready\""),
        ("sound.bas", "10 BORDER 1: SOUND 7,62"),
        ("mode.bas", "10 OUT 255,6"),
        ("disk.bas", "10 CAT"),
    ]);
    let run = |arguments: &str| run_binary(&directory, &format!("run {arguments} --roms builtin --frames 50 --text"));
    for (model, substitute, file_name) in [
        (SpectrumPlus2, "128K", "plus2-0.rom and plus2-1.rom"),
        (SpectrumPlus3, "128K", "plus3-3.rom"),
        (Ts2068, "48K", "tc2068-0.rom and tc2068-1.rom"),
    ] {
        let (status, stdout, stderr) = run(&format!("plain.bas --machine {model}"));
        assert!(status == 0 && stdout.contains("ready"), "{stderr}");
        assert!(
            stderr.contains(&format!("running on the ZX Spectrum {substitute}")) && stderr.contains(file_name),
            "{stderr}"
        );
    }
    for (arguments, expected_texts) in [
        ("sound.bas", ["2068 for SOUND", "tc2068-0.rom", "Fuse"]),
        ("mode.bas --machine ts2068", ["port 255", "tc2068-0.rom", "--roms"]),
        ("disk.bas --machine spectrum-plus3", ["CAT", "plus3-0.rom", "spectrum-roms"]),
    ] {
        let (status, _, stderr) = run(arguments);
        assert!(status == 2 && expected_texts.iter().all(|text| stderr.contains(text)), "{stderr}");
    }
}

#[test]
fn next_basic_is_named_once() {
    let text = "#autoline 10\nRUN AT 3\nLAYER 2,1\nPROC draw(4)\nDEFPROC draw(n)\nLET %x=%n*2\nENDPROC\n";
    let directory = create_directory(&[("next.bas", text)]);
    let (status, stdout, stderr) = run_binary(directory.path(), "check next.bas");
    let output = stdout + &stderr;
    assert_eq!((status, output.matches("NextBASIC").count(), output.matches("error[").count()), (1, 1, 1), "{output}");
    let listing = Listing::new("10 BANK 1\n20 PRINT \"x: LAYER 2\"", Spectrum48);
    assert!(listing.diagnostics.iter().all(|diagnostic| !diagnostic.message.contains("NextBASIC")));
}

#[test]
fn a_trial_shows_where_a_game_fails_or_changes_speed() {
    let directory = create_directory(&[
        ("udg.bas", "# tenliner: spectrum48\n10 PRINT AT 0,0;\"\\t\";INKEY$\n20 GO TO 10\n"),
        ("pal.bas", "# tenliner: c64\n10 get k$:print 1/peek(678):goto 10\n"),
        ("game.play", "at 100\n"),
    ]);
    let (status, stdout, _) = run_binary(&directory, "try udg.bas --script game.play --roms builtin");
    let rows: Vec<&str> = stdout.lines().collect();
    assert!(status == 1 && rows[0].starts_with("ZX Spectrum 48K: passed"), "{stdout}");
    assert!(rows[1].starts_with("ZX Spectrum 128K: failed") && rows[1].ends_with("slower"), "{stdout}");
    assert_eq!(rows[2], "  UDG T is printed as the keyword SPECTRUM, in line 10");
    let skipped_count = Model::ALL.iter().filter(|model| model.spec().required_roms.is_some()).count();
    assert_eq!(stdout.matches("not tried").count(), skipped_count);

    let (status, stdout, _) = run_binary(&directory, "try pal.bas --script game.play --roms builtin");
    assert!(
        status == 1 && stdout.contains("NTSC: failed") && stdout.matches("DIVISION BY ZERO").count() == 1,
        "{stdout}"
    );
}

#[test]
fn an_edited_plus_2_snapshot_keeps_its_memory_on_the_128k() {
    let bytes = create_program("10 PRINT 1\n", Spectrum128).encode_image(Format::Z80).unwrap();
    let mut snapshot = Snapshot { machine: SnapshotMachine::Plus2, ..Snapshot::from_z80(&bytes).unwrap() };
    snapshot.bank_mut(2)[0] = 42;
    snapshot.registers.pc = 0x8001;
    let program = open_image(&snapshot.to_z80(), "game.z80").with_model(Spectrum128).unwrap();
    let machine = program.with_text("10 PRINT 2\n".to_owned()).boot(&Default::default()).unwrap();
    assert_eq!((machine.model(), machine.peek(0x8000)), (Spectrum128, 42));
}
