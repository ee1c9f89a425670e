//! The web page: its controls, its export, and its behaviour in Chromium, which `tests/web` drives.

use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use tenliner::common::{Family, Model, TaskProgress};
use tenliner::debug::{Debugger, GameControls};
use tenliner::formats::media;
use tenliner::machine::InputState;
use tenliner::project::{BootOptions, Program, SAMPLES};
use tenliner::web::is_player_embedded;

use crate::layers::list_source_files;
use crate::support::{create_directory, create_program, run_binary, run_successfully};

/// Long enough that the page's input queue extends no press.
const PRESS_FRAME_COUNT: u64 = 55;
const MAX_GZIPPED_PAGE_SIZE: usize = 500_000;
const MARKUP: &str = r#"</script><img src=x onerror="alert(1)">{script}&amp;"#;

/// A host key, the label of a touch button, and the input that both stand for.
type Press = (&'static str, &'static str, &'static str);

/// For each sample: the inputs that its instructions name, the frames before it reads any, and some presses.
#[rustfmt::skip]
const SAMPLE_GAMES: [(&str, &str, u64, [Press; 2]); 8] = [
    ("hopper.bas", "m o p", 150, [("m", "M", "m"), ("ArrowLeft", "O", "o")]),
    ("duel.bas", "g r z", 400, [("r", "R", "r"), ("z", "Z", "z")]),
    ("crypt.bas", "a o p q", 500, [("ArrowDown", "A", "a"), ("p", "P", "p")]),
    ("crates.bas", "a o p q r", 500, [("ArrowRight", "P", "p"), ("q", "Q", "q")]),
    ("rapids.bas", "a d", 100, [("a", "A", "a"), ("ArrowRight", "D", "d")]),
    ("balloon.bas", "joy2-fire joy2-left joy2-right", 200, [("Space", "Fire", "joy2-fire"), ("ArrowLeft", "Left", "joy2-left")]),
    ("swarm.asm", "joy2-left joy2-right", 10, [("ArrowRight", "Right", "joy2-right"), ("ArrowRight", "Right", "joy2-right")]),
    ("swarm-384.asm", "joy2-fire joy2-left joy2-right", 10, [("Space", "Fire", "joy2-fire"), ("ArrowRight", "Right", "joy2-right")]),
];

fn detect_controls(program: &Program) -> GameControls {
    GameControls::detect(program, program.boot(&BootOptions::default()).unwrap(), &TaskProgress::default())
}

/// Returns the names of the detected inputs, sorted and separated by spaces.
fn detect_input_names(program: &Program) -> String {
    let keyboard = program.model().spec().input.keyboard;
    let inputs = detect_controls(program).inputs.into_iter();
    let mut names: Vec<String> = inputs.map(|input| keyboard.list_input_names(input).join("+")).collect();
    names.sort();
    names.join(" ")
}

#[test]
fn the_controls_of_each_sample_are_those_of_its_instructions() {
    let detect_sample = |name: &str| {
        detect_input_names(&SAMPLES.iter().find(|sample| sample.name == name).unwrap().build_program().unwrap())
    };
    assert_eq!(
        SAMPLE_GAMES.map(|(name, ..)| (name, detect_sample(name))),
        SAMPLE_GAMES.map(|(name, expected, ..)| (name, expected.to_owned()))
    );
}

#[test]
fn controls_are_found_however_a_game_reads_them() {
    let (spectrum, c64) = (Model::Spectrum48, Model::C64);
    for (model, text, expected) in [
        (spectrum, "1 IF IN 64510=190 THEN PLOT 1,1\n2 IF IN 31=16 THEN PLOT 2,2\n3 GO TO 1", "joy-fire q"),
        (spectrum, "1 LET k$=INKEY$: IF k$>=\"1\" AND k$<\"4\" THEN PRINT AT 0,0;k$\n2 GO TO 1", "1 2 3"),
        (spectrum, "1 LET a$=\"#\": LET k=CODE INKEY$: IF k=8 OR a$=\"x\" THEN PLOT 1,1\n2 GO TO 1", "5+shift"),
        (spectrum, "1 PAUSE 0: PLOT 1,1: GO TO 1", ""),
        (c64, "1 geta$:ifa$=\"{f1}\"ora$=\"y\"ora$=\"Y\"thenprint1\n2 goto1", "f1 y"),
        (
            c64,
            &format!(
                "1 j=255-peek(56320):x=x+h:poke2,x and 255:h=h+(j and 8){}\n2 goto1\n3 wait56320,16,16",
                ":a=sin(1)".repeat(10)
            ),
            "joy2-fire joy2-right",
        ),
        (c64, "1 printrnd(0);ti:if(peek(56320)and1)=0thenprint1\n2 goto1", "joy2-up"),
    ] {
        assert_eq!(detect_input_names(&create_program(text, model)), expected, "{text}");
    }
    assert!(detect_controls(&create_program("1 INPUT a$", spectrum)).reads_text);
}

#[test]
fn the_code_that_runs_a_frame_uses_no_machine_spec() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/platform");
    for directory in ["c64/hardware", "c64/interpreter", "spectrum/hardware", "spectrum/interpreter"] {
        // A `chips.rs` decodes the chips for the window.
        for path in list_source_files(&root.join(directory)).into_iter().filter(|path| !path.ends_with("chips.rs")) {
            let source = std::fs::read_to_string(&path).unwrap();
            let code = source.split("mod tests {").next().unwrap_or_default();
            assert!(!code.contains(".spec()"), "{} must use Model::runtime, as the web player does", path.display());
        }
    }
}

#[test]
fn a_page_is_exported_or_else_the_missing_target_is_named() {
    let directory = create_directory(&[("game.bas", "# tenliner: c64 pur-80\n1 print\"hello\"\n")]);
    let (status, _, build_message) = run_binary(&directory, "build game.bas -o game.html");
    let (entry_status, _, entry_message) = run_binary(&directory, "entry game.bas -o entry.zip");
    assert_eq!((status, entry_status), (if is_player_embedded() { 0 } else { 2 }, 0), "{build_message}");
    let entry = zip::ZipArchive::new(std::fs::File::open(directory.path().join("entry.zip")).unwrap()).unwrap();
    assert_eq!(entry.index_for_name("index.html").is_some(), is_player_embedded());
    assert_eq!(directory.path().join("game.html").exists(), is_player_embedded());
    for message in [build_message, entry_message] {
        assert_eq!(message.contains("rustup target add wasm32-unknown-unknown"), !is_player_embedded(), "{message}");
    }
}

#[test]
#[ignore = "needs TENLINER_HAS_PLAYER"]
fn a_game_that_needs_commodores_roms_is_refused() {
    // The address is inside the cold start of Commodore's BASIC.
    let directory = create_directory(&[("game.bas", "# tenliner: c64\n1 geta$:ifa$<>\"x\"then1\n2 sys58267\n")]);
    let (status, _, message) = run_binary(&directory, "build game.bas -o game.html");
    assert!(status == 2 && message.contains("58267") && message.contains("may not be redistributed"), "{message}");
}

#[test]
#[ignore = "needs TENLINER_HAS_PLAYER"]
fn the_publishing_kit_has_the_page_the_pictures_and_the_text() {
    let source = "# tenliner: spectrum48\n# Stars\n# author: Ada\n# Watch them.\n\n1 PLOT RND*255,RND*175: GO TO 1\n";
    let directory = create_directory(&[("game.bas", source), ("game.play", "continue 100\n")]);
    run_successfully(&directory, "publish game.bas --script game.play -o kit.zip");
    run_successfully(&directory, "run game.bas --frames 1 --screenshot frame.png");
    let read_file = |name: &str| std::fs::read(directory.path().join(name)).unwrap();
    let mut zip = zip::ZipArchive::new(Cursor::new(read_file("kit.zip"))).unwrap();
    let mut read_member = |name: &str| {
        let mut bytes = Vec::new();
        zip.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
        bytes
    };
    let measure_picture =
        |bytes: &[u8]| media::read_png_or_gif(bytes).map(|image| [image.width, image.height]).unwrap();
    assert_eq!(measure_picture(&read_member("cover.png")), [630, 500]);
    assert_eq!(
        measure_picture(&read_member("game.gif")),
        measure_picture(&read_file("frame.png")).map(|side| side * 2)
    );
    assert!(read_member("description.txt").starts_with(b"Stars, by Ada\n\nWatch them.\n"));
    assert!(String::from_utf8(read_member("index.html")).unwrap().contains("Amstrad have kindly given"));
    assert!(zip.by_name("index.html").unwrap().compressed_size() < MAX_GZIPPED_PAGE_SIZE as u64);
}

/// Returns the SHA-1 of the picture and of the machine, after `start_frame_count` frames and a press of each of `inputs`.
fn play_natively(program: &Arc<Program>, start_frame_count: u64, inputs: [InputState; 2]) -> [String; 2] {
    let mut debugger = Debugger::new(program.clone(), BootOptions::default()).unwrap();
    // The input queue ends a press after the frame in which it is released.
    let presses = inputs
        .into_iter()
        .flat_map(|input| [(input, PRESS_FRAME_COUNT + 1), (InputState::NONE, PRESS_FRAME_COUNT - 1)]);
    for (input, frame_count) in [(InputState::NONE, start_frame_count)].into_iter().chain(presses) {
        for _ in 0..frame_count {
            debugger.play_frame(Some(input), true);
        }
    }
    let machine = [&debugger.machine().encode_devices(), debugger.machine().ram()].concat();
    [debugger.render_frame().to_rgb(), machine].map(|bytes| sha1_smol::Sha1::from(bytes).digest().to_string())
}

/// Returns the `Playthrough`s of `tests/web/pages.test.ts`.
fn describe_playthroughs(name: &str, program: Program, start_frame_count: u64, presses: [Press; 2]) -> [Value; 2] {
    let (keyboard, program) = (program.model().spec().input.keyboard, Arc::new(program));
    let [idle_picture, _] = play_natively(&program, start_frame_count, [InputState::NONE; 2]);
    [false, true].map(|is_touch| {
        let inputs = presses.map(|(key, _, input)| {
            let space = if key == "Space" && !is_touch { "space+" } else { "" };
            keyboard.parse_input(&format!("{space}{input}")).unwrap()
        });
        let [picture, machine] = play_natively(&program, start_frame_count, inputs);
        assert_ne!(picture, idle_picture, "the presses have no effect on {name}");
        json!({
            "name": name,
            "isTouch": is_touch,
            "startFrameCount": start_frame_count,
            "pressFrameCount": PRESS_FRAME_COUNT,
            "presses": presses.map(|(key, label, _)| if is_touch { label } else { key }),
            "expectedPicture": picture,
            "expectedMachine": machine,
        })
    })
}

#[test]
#[ignore = "needs TENLINER_HAS_PLAYER, chromium, node, tests/web/node_modules"]
fn pages_play_in_chromium_as_the_games_do_natively() {
    let probe = format!(
        "# tenliner: spectrum48\n# title: {MARKUP}\n# {MARKUP}\n# n: {MARKUP}\n\n1 LET n=0\n# {MARKUP}\n\
         2 LET k$=INKEY$: POKE 40000,CODE k$: LET n=n+1-255*(n=255): POKE 40001,n: BEEP .02,0\n\
         3 IF k$=\"o\" OR k$=\"p\" OR k$=\"m\" THEN BORDER 1\n4 GO TO 2: REM {MARKUP}\n"
    );
    // The pages are kept, so that a failure can be examined in a browser.
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("web");
    std::fs::create_dir_all(&directory).unwrap();
    std::fs::write(directory.join("probe.bas"), probe).unwrap();
    run_successfully(&directory, "build probe.bas -o probe.html");
    run_successfully(&directory, "build probe.bas -o probe.tap");
    let mut playthroughs = Vec::new();
    for sample in SAMPLES {
        let Some((name, _, start_frame_count, presses)) = SAMPLE_GAMES.into_iter().find(|game| game.0 == sample.name)
        else {
            panic!("SAMPLE_GAMES has no row for {}", sample.name)
        };
        std::fs::write(directory.join(name), sample.text).unwrap();
        run_successfully(&directory, &format!("build {name} -o {name}.html"));
        playthroughs.extend(describe_playthroughs(name, sample.build_program().unwrap(), start_frame_count, presses));
    }
    // The samples cover the base models. Those without built-in ROMs are played if their ROMs are installed.
    tenliner::host::create_boot_options(None);
    for model in
        Model::ALL.into_iter().filter(|&model| model != model.family().base_model() && model.ensure_bootable().is_ok())
    {
        let text = match model.family() {
            Family::Spectrum => "1 LET k$=INKEY$: IF k$=\"o\" OR k$=\"p\" THEN PRINT AT 0,0;k$\n2 GO TO 1\n",
            Family::Commodore => "1 getk$:ifk$=\"o\"ork$=\"p\"thenprintk$\n2 goto1\n",
        };
        // `create_program` gives this name to the tape or disk, which is part of the state.
        std::fs::write(directory.join("test.bas"), text).unwrap();
        // Another test may have supplied these ROMs to this process, but not to the binary.
        let roms = std::env::var("TENLINER_TIMEX_ROMS").ok().filter(|_| model == Model::Ts2068);
        let roms_option = roms.map_or_default(|directory| format!("--roms {directory}"));
        run_successfully(&directory, &format!("build test.bas --machine {model} {roms_option} -o {model}.html"));
        let (program, presses) = ((*create_program(text, model)).clone(), [("o", "O", "o"), ("p", "P", "p")]);
        let [by_keyboard, _] = describe_playthroughs(model.name(), program, 10, presses);
        playthroughs.push(by_keyboard);
    }
    std::fs::write(directory.join("games.json"), Value::from(playthroughs).to_string()).unwrap();
    let output = std::process::Command::new("node")
        .args(["--test", "--test-timeout=120000", "pages.test.ts"])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/web"))
        .env("TENLINER_PAGES", &directory)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}
