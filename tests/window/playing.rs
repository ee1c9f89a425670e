use super::*;

const ECHO: &str = "# tenliner: spectrum48\n10 LET k$=INKEY$: FOR i=1 TO 40: NEXT i: PRINT k$;: GO TO 10\n";

#[test]
fn a_listing_is_typed_and_run() {
    let mut ui = UiHarness::with_file("game.bas", "# tenliner: spectrum48 pur-80\n");
    ui.press_shortcut(CTRL, Key::End);
    ui.type_text("1 PRINT \"sum \";6*7\n");
    ui.press_key(Key::F5);
    ui.wait_for_screen_text("sum 42");
    ui.wait_for_label("0 OK, 1:1");
}

#[test]
fn a_slow_loop_reads_a_short_key_press() {
    let mut ui = UiHarness::with_file("game.bas", ECHO);
    ui.press_key(Key::F5);
    ui.wait_for_label("Keys go to the game");
    ui.wait_until("a turn of the loop", |ui| {
        ui.snapshot().compute_elapsed_seconds(ui.snapshot().machine.cycle()) > 0.5
    });
    ui.press_key(Key::J);
    ui.wait_for_screen_text("j");
    assert_eq!(ui.text(), ECHO);
}

#[test]
fn keys_are_released_when_focus_is_lost() {
    let mut ui = UiHarness::with_file("game.bas", ECHO);
    ui.press_key(Key::F5);
    ui.wait_for_label("Keys go to the game");
    ui.harness.key_down(Key::J);
    ui.wait_until("the key", |ui| !ui.snapshot().input.is_empty());
    ui.press_key(Key::F4);
    ui.wait_until("its release", |ui| ui.snapshot().input.is_empty());
}

#[test]
fn the_arrow_key_mapping_persists_per_program() {
    let mut ui = UiHarness::with_file("game.bas", ECHO);
    ui.press_key(Key::F5);
    ui.click("Arrow key mapping: Cursor keys");
    ui.click("QAOP");
    ui.press_key(Key::F5);
    ui.wait_for_label("Arrow key mapping: QAOP");
    ui.wait_until("a turn of the loop", |ui| {
        ui.snapshot().compute_elapsed_seconds(ui.snapshot().machine.cycle()) > 0.5
    });
    ui.press_key(Key::ArrowRight);
    ui.wait_for_screen_text("p");
}

#[test]
fn each_run_has_a_new_seed_unless_the_same_seed_is_requested() {
    let mut ui = UiHarness::with_file("game.bas", "# tenliner: spectrum48\n10 RANDOMIZE: PRINT RND\n");
    let mut deal = |modifiers| {
        ui.press_shortcut(modifiers, Key::F5);
        ui.wait_for_label("0 OK");
        ui.snapshot().machine.read_screen_text().swap_remove(0)
    };
    let deals = [Modifiers::NONE, CTRL, Modifiers::NONE, Modifiers::NONE].map(&mut deal);
    assert_eq!(deals[0], deals[1]);
    assert!(deals[2..].iter().any(|deal| *deal != deals[0]));
}

#[test]
fn a_live_edit_resumes_at_the_same_position() {
    let listing = "# tenliner: spectrum48\n10 LET s=0\n20 IF INKEY$=\"\" THEN GO TO 20\n30 LET s=s+1\n40 IF INKEY$<>\"\" THEN GO TO 40\n50 GO TO 20\n";
    let mut ui = UiHarness::with_file("game.bas", listing);
    ui.press_key(Key::F5);
    ui.wait_for_label("s = 0");
    ui.press_key(Key::J);
    ui.wait_for_label("s = 1");
    ui.select_text("+1");
    ui.type_text("+100");
    ui.click("Edited: replay");
    ui.wait_for_label("s = 100");

    ui.select_text("s=0");
    ui.type_text("s=7");
    ui.run_action("Hot reload");
    ui.wait_until("the new code", |ui| ui.snapshot().program.text().contains("s=7"));
    ui.wait_for_label("s = 100");
}

#[test]
fn the_on_screen_keyboard_holds_a_key_while_stepping() {
    let mut ui = UiHarness::with_file("game.bas", ECHO);
    ui.press_key(Key::F8);
    ui.run_action("Show Keyboard");
    ui.click("Key q");
    ui.run_action("Show Variables");
    ui.press_key(Key::F8);
    ui.wait_for_label("k$ = \"q\"");
}

#[test]
fn the_tour_can_be_finished() {
    let mut ui = UiHarness::new();
    ui.click("Take the tour");
    while !ui.has_label("Play, and lose") {
        ui.step_with_key(Key::F8);
    }
    ui.press_key(Key::F5);
    ui.run_action("Faster");
    ui.wait_for_label("3 of 7");
    ui.wait_for_label("Prints at row");
    ui.click_containing("x = ");
    ui.click_containing("8:2: ");
    ui.wait_for_label("Fix the bug");
    for (old, new, next) in [
        ("x*l*2", "15", "Redraw the hero"),
        ("24,24", "60,24", "Fit the line"),
        (" with O and P to catch them", "!", "Tour complete"),
    ] {
        ui.select_text(old);
        ui.type_text(new);
        ui.press_key(Key::F5);
        ui.wait_for_label(next);
    }
}

#[test]
fn a_sample_plays_with_one_click() {
    let mut ui = UiHarness::new();
    ui.click("Hopper");
    ui.wait_for_screen_text("HOPPER");
    assert_eq!(ui.app().workspace.active().unwrap().path(), None);
}

#[test]
fn the_running_game_is_tried_on_every_model() {
    let mut ui = UiHarness::with_file("game.bas", "# tenliner: spectrum48\n10 PRINT \"\\u ready\": PAUSE 9\n");
    ui.press_key(Key::F5);
    ui.wait_for_label("0 OK, 10:2");
    ui.run_action("Try on every model");
    ui.wait_for_label("ZX Spectrum 48K: passed");
    assert!(ui.has_label("ZX Spectrum 128K: failed") && ui.has_label("UDG U is printed as the keyword PLAY"));
}
