//! The Sound panel, and hover on a sound statement.

use egui::{Key, vec2};
use egui_kittest::kittest::Queryable;

use crate::{CTRL, UiHarness};

const SOURCE: &str = "# tenliner: spectrum48 pur-80\n10 PRINT \"hi\"\n";

#[track_caller]
fn wait_for_text(ui: &mut UiHarness, text: &str) {
    ui.wait_until(text, |ui| ui.text().contains(text));
    ui.wait_until_idle();
}

#[test]
fn a_drawn_note_is_one_undo_step() {
    let mut ui = UiHarness::with_file("game.bas", SOURCE);
    ui.run_action("Edit sounds");
    ui.click("New tune");
    wait_for_text(&mut ui, "# tune: melody beep\n");
    // The roll has 84 rows of 12 points, from B6 down. G4 is the row in the middle of the view.
    let position = ui.harness.get_by_label("Piano roll").rect().min + vec2(8.0, 52.5 * 12.0);
    ui.click_at(position);
    wait_for_text(&mut ui, "# tune: melody beep O2 G8\n");
    assert!(ui.text().contains("BEEP .2"), "{}", ui.text());
    ui.wait_for_label("Cost: ");
    ui.press_shortcut(CTRL, Key::Z);
    assert!(ui.text().contains("# tune: melody beep\n") && !ui.text().contains("BEEP"), "{}", ui.text());
    ui.click_at(position + vec2(32.0, -12.0));
    wait_for_text(&mut ui, "# tune: melody beep P8 O2 G#8\n");
}

#[test]
fn an_effect_is_reopened_from_the_text_and_edited_code_is_kept() {
    let mut ui = UiHarness::with_file("game.bas", SOURCE);
    ui.run_action("Edit sounds");
    ui.click("Add: New effect");
    ui.click_containing("New jump");
    wait_for_text(&mut ui, "# end effect");
    let text = ui.text().to_owned();

    let mut reopened = UiHarness::with_file("game.bas", &text);
    reopened.run_action("Edit sounds");
    reopened.click("Noise");
    wait_for_text(&mut reopened, "RND");

    let edited_text = text.replace("\n# end effect", ": BORDER 2\n# end effect");
    let mut edited = UiHarness::with_file("game.bas", &edited_text);
    edited.run_action("Edit sounds");
    edited.click("Noise");
    edited.wait_for_label("Replace the code");
    assert_eq!(edited.text(), edited_text);
    edited.click("Replace the code");
    wait_for_text(&mut edited, "RND");
}

#[test]
fn hover_names_a_beep_and_offers_to_play_it() {
    let mut ui = UiHarness::with_file("game.bas", "10 BEEP .500000000000000000000000,9\n");
    let position = ui.harness.get_by_label("Editor").rect().min + vec2(130.0, 14.0);
    ui.harness.hover_at(position);
    ui.wait_for_label("BEEP: A4");
    assert!(ui.has_label("Play this sound"));
}
