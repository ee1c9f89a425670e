//! Tunes and effects: the notation, the players as they sound on the emulator, and their regions in a source.

use std::ops::Range;

use tenliner::audio::mml::{format_tune, parse_tune};
use tenliner::audio::{
    Effect, PITCH_COUNT, Sound, SoundDescription, SoundDesign, SoundRun, SoundSite, StatementSite, Tune, encode_design,
    find_sound_regions, format_tune_listing,
};
use tenliner::common::{Model, TaskProgress, apply_edits};
use tenliner::design::{CodeContext, Encoding, build_standalone};
use tenliner::project::{BootOptions, Program};

use crate::support::{create_directory, create_program, list_boot_options, run_binary, run_successfully};

const SAMPLE_RATE: f64 = 44_100.0;
/// A sample beyond this level is sound.
const SOUND_THRESHOLD: f32 = 0.02;

fn parse(text: &str) -> Tune {
    parse_tune(text, PITCH_COUNT - 1).unwrap()
}

/// Renders the audio of `program`, which must end without an error, and of 60 frames after its end.
fn render_audio(program: &Program, boot_options: &BootOptions) -> Vec<f32> {
    let mut run = SoundRun::new(program, boot_options).unwrap();
    let (mut synth, mut samples, mut tail_count) = (run.machine().create_synth(SAMPLE_RATE as u32), Vec::new(), 60);
    while tail_count > 0 {
        let writes = run.run_frame();
        synth.render(&writes, run.machine().cycle(), &mut samples);
        tail_count -= u32::from(run.has_ended());
        assert!(samples.len() < 30 * SAMPLE_RATE as usize, "the program does not end:\n{}", program.text());
    }
    assert!(run.has_succeeded(), "{}", program.text());
    samples
}

/// Returns the times at which `samples` rise through the threshold after having been below its negative.
fn find_rising_edges(samples: &[f32]) -> Vec<f64> {
    let (mut edges, mut is_high) = (Vec::new(), true);
    for (index, &sample) in samples.iter().enumerate() {
        if sample.abs() > SOUND_THRESHOLD && std::mem::replace(&mut is_high, sample > 0.0) != is_high && is_high {
            edges.push(index as f64 / SAMPLE_RATE);
        }
    }
    edges
}

fn select_edges(edges: &[f64], seconds: Range<f64>) -> Vec<f64> {
    edges.iter().copied().filter(|edge| seconds.contains(edge)).collect()
}

/// Checks the pitch in the middle of each note of `notation`, the silence in each rest, and the total duration.
#[track_caller]
fn assert_plays_tune(program: &Program, boot_options: &BootOptions, notation: &str) {
    let edges = find_rising_edges(&render_audio(program, boot_options));
    let first_edge = edges.windows(3).find(|edges| edges[2] - edges[0] < 0.032).unwrap()[0];
    let (mut start, mut end) = (first_edge, 0.0);
    for note in parse(notation).notes.into_iter().skip_while(|note| note.pitch.is_none()) {
        let (length, context) = (note.to_seconds(), format!("{notation} at {start:.2} s:\n{}", program.text()));
        let middle = select_edges(&edges, start + 0.3 * length..start + 0.55 * length);
        if let Some(pitch) = note.pitch {
            assert!(middle.len() > 2, "silence in {context}");
            let frequency = (middle.len() - 1) as f64 / (middle[middle.len() - 1] - middle[0]);
            let expected = 440.0 * 2f64.powf((f64::from(pitch) - 33.0) / 12.0);
            assert!((frequency / expected - 1.0).abs() < 0.012, "{frequency} Hz for {expected} Hz in {context}");
            end = start + length * note.articulation.sound_fraction();
        } else {
            assert!(middle.len() < 2, "sound in a rest of {context}");
        }
        start += length;
    }
    let error = edges[edges.len() - 1] - end;
    assert!(error.abs() < 0.06 + 0.025 * end, "{notation} ends {error} s late:\n{}", program.text());
}

#[test]
fn notation_has_the_meaning_of_qbasic() {
    let describe = |text: &str| -> Vec<(Option<u8>, f64)> {
        parse(text).notes.iter().map(|note| (note.pitch, note.to_seconds())).collect()
    };
    assert_eq!(describe("o2a N34 n0 C"), [(Some(33), 0.5), (Some(33), 0.5), (None, 0.5), (Some(24), 0.5)]);
    assert_eq!(describe("C#;D-8 C+ 2."), [(Some(49), 0.5), (Some(49), 0.25), (Some(49), 1.5)]);
    assert_eq!(describe("MB T60 L2 A.. P8. MF"), [(Some(57), 3.5), (None, 0.75)]);
    assert_eq!(describe("O6>C O0<C >C"), [(Some(72), 0.5), (Some(0), 0.5), (Some(12), 0.5)]);
}

#[test]
fn notation_errors_name_their_column() {
    let cases = [("C D H", 5), ("é", 1), ("C O7", 3), ("CL0", 2), ("C T31", 3), (" P", 2), ("N85", 1), ("AC65", 2)];
    for (text, column) in cases.into_iter().chain([("MX", 1), ("O0C-", 3), ("L99999999999", 1), ("C##", 3)]) {
        assert_eq!(parse_tune(text, PITCH_COUNT - 1).unwrap_err().column, column, "{text}");
    }
    assert_eq!(parse_tune(&"C".repeat(100_000), PITCH_COUNT - 1).unwrap_err().column, 1001);
}

#[test]
fn random_notation_is_rejected_or_survives_formatting() {
    let mut random = fastrand::Rng::with_seed(1);
    let alphabet: Vec<char> = "ABCDEFGcdeNOLPTMS<>#+-..  1248é".chars().collect();
    let mut valid_count = 0;
    for _ in 0..20_000 {
        let text: String = (0..random.usize(1..9)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
        match parse_tune(&text, PITCH_COUNT - 1) {
            Ok(tune) => {
                assert_eq!(parse(&format_tune(&tune)), tune, "{text}");
                valid_count += 1;
            }
            Err(error) => assert!((1..=text.chars().count()).contains(&error.column), "{text}"),
        }
        if let Ok(effect) = Effect::parse(&format!("from={text}"), PITCH_COUNT - 1) {
            assert_eq!(Effect::parse(&effect.to_string(), PITCH_COUNT - 1).unwrap(), effect);
        }
    }
    assert!(valid_count > 1000);
}

#[test]
fn drawing_a_note_keeps_the_positions_of_the_others() {
    let mut tune = parse("O2 C2 D4 E4");
    tune.insert_note(0.25, 0.375, 33);
    assert_eq!(format_tune(&tune), "O2 C4 A4. P8 E4");
    tune.insert_note(1.5, 0.3125, 36);
    assert_eq!(format_tune(&tune), "O2 C4 A4. P8 E4 P2 O3 C4");
    tune.erase_note(5);
    tune.erase_note(0);
    assert_eq!(format_tune(&tune), "P4 O2 A4. P8 E4");
}

#[test]
fn listings_play_their_tunes_on_every_machine_and_firmware() {
    let tunes = [
        "O2 A",
        "O2 L8 C D E F G A B >C",
        "T150 O3 E8 E8 P8 C8. D16 G2 P4 <G4",
        "MS T100 O1 L4 G >C8 C8 ML E D T200 C2",
        "P8 T180 L12 O4 C E G L4 >C <B- MS A",
        "ML O2 L16 C E G >C <G E C4",
        "O0 A4 O4 A8 O2 E4. D8 D2",
    ];
    for (model, notation) in iter_builtin_models().flat_map(|model| tunes.map(|notation| (model, notation))) {
        let (text, player) = format_tune_listing(notation, model, None, &BootOptions::default()).unwrap();
        assert!(player.is_accurate(), "error {} in\n{text}", player.error);
        for boot_options in list_boot_options(model) {
            assert_plays_tune(&create_program(&text, model), &boot_options, notation);
        }
    }
}

#[test]
fn every_accurate_player_of_random_tunes_plays_them() {
    let mut random = fastrand::Rng::with_seed(2);
    for model in iter_builtin_models() {
        for &instrument in model.spec().sound.instruments() {
            let mut notation = format!("T{} N30", random.u8(100..180));
            for _ in 0..6 {
                let note = if random.u8(..5) == 0 { 0 } else { random.u8(20..50) };
                notation += &format!(" L{} N{note}", [4, 8][random.usize(..2)]);
            }
            let design = SoundDesign { sound: Sound::Tune(parse(&notation)), instrument, includes_setup: true };
            let (context, options) = (CodeContext::standalone(model), BootOptions::default());
            let players = encode_design(&design, &context, &options, &TaskProgress::default()).unwrap();
            assert!(players[0].is_accurate(), "{notation}: {players:?}");
            for player in players.iter().filter(|player| player.is_accurate()) {
                assert_plays_tune(&build_standalone(&player.encoding, &context).unwrap(), &options, &notation);
            }
        }
    }
}

#[test]
fn a_long_fast_tune_is_not_unrolled() {
    let notation = format!("O2 L16 T200 {}", "CEGEDFAF".repeat(15));
    let (text, player) = format_tune_listing(&notation, Model::C64, None, &BootOptions::default()).unwrap();
    assert!(player.is_accurate() && player.encoding.statements.len() < 20, "{text}");
}

#[test]
fn every_preset_sounds_and_then_falls_silent() {
    for model in iter_builtin_models() {
        let (context, options) = (CodeContext::standalone(model), BootOptions::default());
        let instruments = model.spec().sound.instruments().iter();
        for (&instrument, (_, effect)) in instruments.flat_map(|next| Effect::PRESETS.map(|preset| (next, preset))) {
            let design = SoundDesign { sound: Sound::Effect(effect), instrument, includes_setup: true };
            let reopened = SoundDesign::parse(design.kind(), &design.format_parameters(), model).unwrap();
            assert_eq!(reopened.sound, design.sound);
            let players = encode_design(&design, &context, &options, &TaskProgress::default()).unwrap();
            let program = build_standalone(&players[0].encoding, &context).unwrap();
            let samples = render_audio(&program, &options);
            assert!(find_rising_edges(&samples).len() > 5, "{}", program.text());
            assert_eq!(find_rising_edges(&samples[samples.len() - 4000..]).len(), 0, "{}", program.text());
        }
    }
}

/// Writes `design` at the end of `program`, and checks that it is found again.
fn write_design(program: &Program, name: &str, design: &SoundDesign) -> Program {
    let site = SoundSite::new(program, design, name, program.text().len()).unwrap();
    let players = site.list_alternatives(&BootOptions::default(), &TaskProgress::default()).unwrap();
    let encoding = &players.alternatives[0].encoding;
    let edited = program.with_text(apply_edits(program.text(), &site.compute_edits(encoding).unwrap()));
    let region = find_sound_regions(&edited).into_iter().find(|region| region.name == name).unwrap();
    let reopened = SoundDesign::from_region(&region, edited.model()).unwrap();
    assert_eq!(reopened.sound, design.sound);
    assert!(SoundSite::new(&edited, &reopened, name, 0).unwrap().contains_encoding(encoding), "{}", edited.text());
    edited
}

#[test]
fn a_tune_is_written_and_replaced_in_plain_and_structured_sources() {
    for (model, text) in [
        (Model::Spectrum48, "# tenliner: spectrum48 pur-80\n10 READ i: DATA 7\n"),
        (Model::Spectrum128, "# tenliner: spectrum128 pur-80 structured\nscore=1: PRINT score\n"),
        (Model::C64, "# tenliner: c64 pur-80\n10 read i:data 7\n"),
        (Model::C64, "# tenliner: c64 pur-80 structured\nscore=1: PRINT score\n"),
    ] {
        let mut program = Program::clone(&create_program(text, model));
        for notation in ["O2 C E", "O2 L8 G E C4 P8 D F A4 G"] {
            program = write_design(&program, "melody", &SoundDesign::new(Sound::Tune(parse(notation)), model));
            assert!(program.text().starts_with(text), "{}", program.text());
            assert_plays_tune(&program, &BootOptions::default(), notation);
        }
    }
}

#[test]
fn assembly_gets_a_table_under_a_label() {
    let program = create_program("* = $c000\n    lda #0\n    rts\n", Model::C64);
    let design = SoundDesign::new(Sound::Tune(parse("ML O2 A P8")), Model::C64);
    // 440 Hz is 440 * 2^24 / 985,248 = 7492.5, and a PAL frame lasts 19.95 ms.
    let text = write_design(&program, "melody", &design).text().to_owned();
    assert!(text.contains("melody:\n    .byte $45,$1d,$19,$0d\n    .byte $00,$00,$00,$00\n"), "{text}");
}

fn describe_sound(text: &str, model: Model, needle: &str) -> Option<SoundDescription> {
    let program = create_program(text, model);
    let site = StatementSite::new(program.listing().unwrap(), text.find(needle).unwrap())?;
    model.spec().sound.describe_statement(&site)
}

#[test]
fn beeps_and_sid_pokes_are_named_and_can_be_played() {
    let structured = "# tenliner: c64 structured\nCONST sid=54272\nPOKE sid+11,129\n";
    for (text, model, needle, expected) in [
        ("10 BEEP .5,9", Model::Spectrum48, "BEEP", "A4 +0 cents, 440.0 Hz"),
        ("10 LET p=-12: BEEP 1/4,p", Model::Spectrum48, "1/4", "C3"),
        ("10 s=54272:poke s+1,29:poke s,69", Model::C64, "s+1", "frequency 1 high\nNote: A4"),
        ("10 s=54272:poke s+4,33:s=rnd(1)", Model::C64, "s+4", "control 1\nWaveform: sawtooth\nControl: gate"),
        ("10 poke 54296,15", Model::C64, "54296", "Volume: 15 of 15"),
        (structured, Model::C64, "sid+11", "control 2\nWaveform: noise"),
    ] {
        let sound = describe_sound(text, model, needle).unwrap_or_else(|| panic!("no sound in {text}"));
        assert!(format!("{}\n{}", sound.title, sound.detail).contains(expected), "{sound:?}");
        let encoding = Encoding { statements: sound.preview, ..Encoding::default() };
        let preview = build_standalone(&encoding, &CodeContext::standalone(model)).unwrap();
        assert!(find_rising_edges(&render_audio(&preview, &BootOptions::default())).len() > 20, "{}", preview.text());
    }
    assert_eq!(describe_sound("10 poke 53280,1", Model::C64, "53280"), None);
}

#[test]
fn the_command_writes_a_listing_or_names_a_column() {
    let directory = create_directory(&[]);
    run_successfully(&directory, "tune O2L8CEG --machine c64 -o tune.bas");
    let text = std::fs::read_to_string(directory.path().join("tune.bas")).unwrap();
    assert_plays_tune(&create_program(&text, Model::C64), &BootOptions::default(), "O2L8CEG");
    for (arguments, expected) in [("CDH --machine spectrum48", "column 3"), ("CO6C --machine c64", "column 4")] {
        let (status, _, stderr) = run_binary(&directory, &format!("tune {arguments} -o tune.bas"));
        assert!(status == 2 && stderr.contains(expected), "{stderr}");
    }
    assert_eq!(std::fs::read_to_string(directory.path().join("tune.bas")).unwrap(), text);
}

fn iter_builtin_models() -> impl Iterator<Item = Model> {
    Model::ALL.into_iter().filter(|model| model.spec().required_roms.is_none())
}
