//! Finding the game loop, and measuring speed-ups.

use tenliner::common::{Model, apply_edits};
use tenliner::debug::{Debugger, MainLoop, Profile, TaskProgress, find_speed_ups};
use tenliner::project::BootOptions;

use crate::support::{create_program, run_script};

fn play(text: &str, model: Model, frame_count: u64) -> (Debugger, MainLoop) {
    let mut debugger = Debugger::new(create_program(text, model), BootOptions::default()).unwrap();
    run_script(&mut debugger, &format!("continue {frame_count}"));
    let main_loop = Profile::measure(debugger.history(), debugger.history().range()).main_loop.unwrap();
    (debugger, main_loop)
}

#[test]
fn the_rate_is_that_of_the_game_loop_alone() {
    // PAUSE ends at an interrupt, so each iteration takes exactly five frames.
    let text = "10 FOR i=0 TO 600: POKE 40000+i,0: NEXT i\n\
                20 FOR n=1 TO 20\n\
                30 LET k$=INKEY$: POKE 40000,n: PAUSE 5: NEXT n\n\
                40 FOR d=1 TO 1500: NEXT d: GO TO 20";
    let (_, main_loop) = play(text, Model::Spectrum48, 3000);
    assert!(main_loop.is_game_loop && main_loop.location.line == 30, "{main_loop:?}");
    assert!(
        (main_loop.iterations_per_second - Model::Spectrum48.frames_per_second() / 5.0).abs() < 0.1,
        "{main_loop:?}"
    );
}

#[test]
fn a_speed_up_has_the_gain_that_the_edited_game_shows() {
    let text = "1 get k$:x=x+1:poke1024,x and 63\n2 if x<0 and sqr(x)>sqr(x+9) then print x\n3 goto1";
    let (debugger, main_loop) = play(text, Model::C64, 500);
    let speed_ups = find_speed_ups(&debugger, &main_loop, &TaskProgress::default()).unwrap();
    let speed_up = speed_ups.iter().find(|speed_up| speed_up.title.contains("in line 2")).unwrap();
    let edited = apply_edits(text, &speed_up.edits);
    assert!(edited.contains("if x<0 then if sqr"), "{edited}");
    let ratio = play(&edited, Model::C64, 500).1.iterations_per_second / main_loop.iterations_per_second;
    assert!(ratio > 1.5 && (ratio / (1.0 + speed_up.gain) - 1.0).abs() < 0.05, "{ratio} {speed_up:?}");
}
