//! Tests that are recorded from a played game, and the `feed` command that they use.

use tenliner::common::Model;
use tenliner::debug::{Console, Debugger, InputFeed, TaskProgress, split_script};
use tenliner::project::BootOptions;

use crate::support::{create_debuggers, create_program, run_script};

/// The score counts the iterations in which P is down, so it depends on the loop's speed. Line 35 is for edits.
const SPECTRUM_GAME: &str = "10 RANDOMIZE: LET r=RND: PRINT \"READY\": PAUSE 0: INPUT n$: CLS: LET s=0\n\
                             20 IF INKEY$=\"p\" THEN LET s=s+1\n30 PAUSE 1: LET r=r+.1\n35 REM\n\
                             40 IF INKEY$<>\"q\" THEN GO TO 20\n50 PRINT \"OVER \";n$";
const C64_GAME: &str = "10 r=rnd(-ti):print \"ready\":wait 198,1:get n$:input n$:print chr$(147):s=0\n\
                        20 if peek(197)=41 then s=s+1\n30 t=ti:r=r+.1\n35 rem\n\
                        40 get k$:if k$<>\"q\" then 20\n50 print \"over \";n$";

fn run_test(program_text: &str, original: &Debugger, script: &str) -> Result<(), String> {
    let program = create_program(program_text, original.history().model());
    let mut debugger = Debugger::new(program, original.history().boot_options().clone()).unwrap();
    let result = Console::default().run_script(&mut debugger, split_script(script), &TaskProgress::default(), |_| {});
    result.map_err(|error| error.to_string())
}

#[test]
fn a_recorded_test_survives_a_change_of_timing_and_catches_a_change_of_behaviour() {
    for mut debugger in create_debuggers(SPECTRUM_GAME, C64_GAME) {
        run_script(&mut debugger, "clock 77|continue 20");
        let mut expectations = vec![debugger.expect_screen_text("READY").unwrap()];
        run_script(&mut debugger, "press space 4|continue 20|type \"al\\n\"|continue 30|press p 25|continue 9");
        expectations.extend(["s", "r", "n$"].map(|name| debugger.expect_value(name).unwrap()));
        run_script(&mut debugger, "press q 9|continue 30");
        expectations.push(debugger.expect_screen_text("OVER").unwrap());
        let test = debugger.record_test(&expectations, &TaskProgress::default()).unwrap();
        assert!(test.is_timing_independent, "{}", test.script);

        let text = debugger.program().text();
        let slower = text
            .replace("35 REM", "35 FOR d=1 TO 9: NEXT d: PAUSE 3")
            .replace("35 rem", "35 d=ti+3:for e=0 to 1:e=-(ti>d):next");
        for edited in [text, &slower, &text.replace("PAUSE 1: ", "").replace("t=ti:", "")] {
            assert_eq!(run_test(edited, &debugger, &test.script), Ok(()), "{edited}\n{}", test.script);
        }
        let error = run_test(&text.replace("s=s+1", "s=s+2"), &debugger, &test.script).unwrap_err();
        assert!(error.contains("expected s="), "{error}");
    }
}

#[test]
fn a_test_of_assembly_survives_a_longer_start_and_a_slower_loop() {
    let text = "BasicUpstart2(start)\nstart: sei\n lda #$ff\n sta $dc00\n // start-up\n\
                loop: jsr wait\n // loop\n jsr input\n jmp loop\n\
                input: nop\n lda $dc00\n and #4\n bne idle\n inc steps\nidle: rts\n\
                wait: bit $d011\n bpl wait\nlow: bit $d011\n bmi low\n rts\nsteps: .byte 0";
    let mut debugger = Debugger::new(create_program(text, Model::C64), BootOptions::default()).unwrap();
    run_script(&mut debugger, "continue 10|press joy2-left 20|continue 7|hold joy2-left|continue 9");
    let expectation = debugger.expect_value("[steps]").unwrap();
    assert_eq!(expectation.line, "expect [steps]=29");
    let test = debugger.record_test(&[expectation], &TaskProgress::default()).unwrap();
    assert!(test.is_timing_independent && test.script.contains("until input hit 20\nrelease"), "{}", test.script);

    let slower = text.replace("// start-up", ".for (var i=0; i<30; i++) { jsr wait }").replace("// loop", "jsr wait");
    assert_eq!(run_test(&slower.replace("input: nop", "input:"), &debugger, &test.script), Ok(()));
    assert!(run_test(&text.replace("inc steps", "dec steps"), &debugger, &test.script).is_err());
}

#[test]
fn a_game_with_debugger_edits_is_recorded_with_fixed_times() {
    let text = "BasicUpstart2(start)\nstart: lda 197\nsta key\njmp start\nkey: .byte 0";
    let mut debugger = Debugger::new(create_program(text, Model::C64), BootOptions::default()).unwrap();
    let mut expectations = Vec::new();
    for script in ["continue 5", "hold p|continue 5", "release p|continue 5|poke 2 9"] {
        run_script(&mut debugger, script);
        expectations.push(debugger.expect_value("[key]").unwrap());
    }
    expectations.push(debugger.expect_value("[2]").unwrap());
    let test = debugger.record_test(&expectations, &TaskProgress::default()).unwrap();
    assert!(!test.is_timing_independent && test.script.contains("expect [key]=41\nat 15"), "{}", test.script);
    assert_eq!(run_test(text, &debugger, &test.script), Ok(()));
}

#[test]
fn a_feed_round_trips_and_its_mutations_do_not_panic() {
    let text = "key 0*35 112, port 31 0*2 16, peek 197 64, clock 4294967295, typed 13, pause 0, seed 9";
    assert_eq!(text.parse::<InputFeed>().unwrap().to_string(), text);
    for invalid in ["joy 1", "key 1*0", "port x", "key -1"] {
        assert!(invalid.parse::<InputFeed>().is_err(), "{invalid}");
    }
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..2000 {
        let mut mutated = text.to_owned();
        mutated.insert(random.usize(..text.len()), random.choice("*, 09é-".chars().collect::<Vec<_>>()).unwrap());
        if let Ok(feed) = mutated.parse::<InputFeed>() {
            assert_eq!(feed.to_string().parse(), Ok(feed));
        }
    }
}
