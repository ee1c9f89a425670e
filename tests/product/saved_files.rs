//! The files that a program saves: in later runs, in scripts and in exported images.

use std::fs;
use std::sync::Arc;

use tenliner::debug::Debugger;
use tenliner::formats::Image;
use tenliner::formats::medium::{FileChanges, MediumFile};
use tenliner::project::BootOptions;

use crate::support::{create_debuggers, create_directory, run_binary, run_script, run_successfully};

/// Each adds 100 to the saved score `h`. The Spectrum would wait for a missing file, so the key `l` loads it.
const SPECTRUM_GAME: &str = "10 DIM s(1): PAUSE 0: IF INKEY$=\"l\" THEN LOAD \"hi\" DATA s()\n\
                             20 LET s(1)=s(1)+100: SAVE \"hi\" DATA s()\n\
                             30 LET s(1)=0: LOAD \"hi\" DATA s(): LET h=s(1)";
const C64_GAME: &str = "10 open 15,8,15:open 2,8,2,\"hi,s,r\":input#15,e:if e=0 then input#2,h\n\
                        20 close 2:open 2,8,2,\"@0:hi,s,w\":print#2,h+100:close 2\n\
                        30 open 2,8,2,\"hi,s,r\":input#2,h:close 15";

#[test]
fn a_saved_file_is_there_in_the_next_run_and_in_its_script() {
    for first in create_debuggers(SPECTRUM_GAME, C64_GAME) {
        let mut saved_files = FileChanges::default();
        for (key, score) in [("n", "100"), ("l", "200"), ("l", "300")] {
            let boot_options =
                BootOptions { saved_files: Arc::new(saved_files.clone()), ..first.history().boot_options().clone() };
            let mut debugger = Debugger::new(first.program().clone(), boot_options).unwrap();
            let medium_at_start = debugger.machine().read_medium();
            let script = format!("at 20|press {key} 10|at 60|press n 5|at 300|print h");
            assert_eq!(run_script(&mut debugger, &script), [score]);
            let medium = debugger.machine().read_medium();
            assert_eq!(medium.list_files().len(), 2);
            saved_files = saved_files.merge(FileChanges::compute(&medium_at_start, &medium));
            saved_files = FileChanges::decode(&saved_files.encode().unwrap()).unwrap();

            let mut replay = first.clone();
            run_script(&mut replay, &debugger.history().export_script().unwrap());
            assert_eq!(replay.machine().compute_state_hash(), debugger.machine().compute_state_hash());
        }
    }
}

#[test]
fn export_writes_the_saved_files_and_never_the_input() {
    for (settings, game, extension) in [("spectrum48", SPECTRUM_GAME, "tap"), ("c64", C64_GAME, "d64")] {
        let play = |key: &str, score: u32, output: &str| {
            format!("at 20\npress {key} 10\nat 60\npress n 5\nat 300\nexpect h={score}\nexport {output}.{extension}\n")
        };
        let directory = create_directory(&[
            ("game.bas", &format!("# tenliner: {settings}\n{game}")),
            ("first.play", &play("n", 100, "saved")),
            ("second.play", &play("l", 200, "saved")),
            ("wrong.play", "export saved.prg"),
        ]);
        run_successfully(&directory, "debug game.bas --script first.play");
        let bytes = fs::read(directory.path().join(format!("saved.{extension}"))).unwrap();
        let (status, _, stderr) = run_binary(&directory, &format!("debug saved.{extension} --script second.play"));
        assert!(status == 2 && stderr.contains("line 7") && stderr.contains("is the input file"), "{stderr}");
        assert_eq!(fs::read(directory.path().join(format!("saved.{extension}"))).unwrap(), bytes);
        let (status, _, stderr) = run_binary(&directory, "debug game.bas --script wrong.play");
        assert!(status == 2 && stderr.contains(&format!("must end in .{extension}")), "{stderr}");
    }
}

#[test]
fn a_program_that_saves_itself_does_not_replace_its_build() {
    let mut debugger = create_debuggers("10 LET h=7: SAVE \"test\" LINE 20: SAVE \"test\" LINE 30", "10 end").remove(0);
    let before = debugger.machine().read_medium();
    run_script(&mut debugger, "at 20|press n 5|at 120|press n 5|at 300");
    let files = debugger.machine().read_medium().list_files();
    assert!(files.len() == 2 && files[0] == before.list_files()[0] && files.iter().all(MediumFile::is_program));

    let mut image = Image::read(&before.encode("x.tzx".as_ref()).unwrap(), "x.tzx").unwrap();
    FileChanges::compute(&before, &debugger.machine().read_medium()).apply_to_image(&mut image).unwrap();
    let Image::Tape(tape) = image else { panic!("not a tape") };
    assert_eq!(tape.list_files()[1].header.autostart(), Some(30));
}

#[test]
fn the_stored_list_of_version_1_is_read_and_its_mutations_do_not_panic() {
    use std::io::Read;

    let json = br#"{"written":[{"Disk":{"name":[72,73],"kind":"Seq","bytes":[49,13],"damage":null}},
        {"Tape":{"header":[0,3,104,105,32,32,32,32,32,32,32,32,1,0,0,128,0,128,3],"data":[255,7,248]}}],"deleted":[]}"#;
    let decode_json = |json: &[u8]| {
        let mut bytes = vec![1];
        flate2::read::GzEncoder::new(json, flate2::Compression::fast()).read_to_end(&mut bytes).unwrap();
        FileChanges::decode(&bytes)
    };
    let debuggers = create_debuggers("10 STOP", "10 end");
    let list_names = |changes: &FileChanges, debugger: &Debugger| {
        let mut machine = debugger.machine().clone_box();
        machine.apply_file_changes(changes);
        machine.read_medium().list_files().iter().map(|file| file.format_name().to_lowercase()).collect::<Vec<_>>()
    };
    for debugger in &debuggers {
        assert_eq!(list_names(&decode_json(json).unwrap(), debugger), ["test", "hi"]);
    }
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let (mut mutated, start) = (json.to_vec(), random.usize(..json.len() - 9));
        mutated.drain(start..start + random.usize(1..9));
        if let Ok(changes) = decode_json(&mutated) {
            assert!(!list_names(&changes, &debuggers[random.usize(..debuggers.len())]).is_empty());
        }
    }
}
