//! The Graphics panel, with a listing and a running program.

use egui::{Key, Modifiers};

use crate::{CTRL, UiHarness};

const GAME: &str = "# tenliner: spectrum48 pur-80\n\
    1 FOR i=0 TO 7: READ a: POKE USR \"a\"+i,a: NEXT i: PRINT \"\\a\": PAUSE 0\n\
    2 DATA 24,60,126,219,255,36,90,129\n";

fn open_designer(text: &str) -> UiHarness {
    let mut ui = UiHarness::with_file("game.bas", text);
    ui.run_action("Edit graphics");
    ui
}

#[test]
fn drawing_a_pixel_edits_one_literal_and_can_be_undone() {
    let mut ui = open_designer(GAME);
    ui.click("UDG a");
    ui.press_key(Key::Space);
    assert_eq!(ui.text(), GAME.replace("24", "152"));
    ui.wait_for_label("Line 2: 31 characters (+1)");
    ui.press_shortcut(CTRL, Key::Z);
    assert_eq!(ui.text(), GAME);
    ui.wait_for_label("UDG a, row 1: 24");
}

#[test]
fn a_typed_number_redraws_the_glyph_and_the_running_game() {
    let mut ui = open_designer(GAME);
    ui.wait_for_label("UDG a, row 1: 24");
    ui.press_key(Key::F5);
    ui.wait_until("the glyph on the screen", |ui| ui.snapshot().machine.peek(0x4000) == 24);
    ui.select_text("24");
    ui.type_text("7");
    ui.wait_for_label("UDG a, row 1: 7");
    ui.wait_until("the new glyph", |ui| [0x4000, 65368].map(|address| ui.snapshot().machine.peek(address)) == [7, 7]);
}

#[test]
fn a_computed_row_is_refused_with_its_reason() {
    let text = "10 FOR i=0 TO 7: POKE USR \"a\"+i,i*i+1: NEXT i\n";
    let mut ui = open_designer(text);
    ui.click("UDG a");
    ui.press_key(Key::I);
    ui.wait_for_label("Row 1 of UDG a cannot be changed: it is computed at 10:2");
    assert_eq!(ui.text(), text);
}

#[test]
fn added_glyphs_share_one_loader() {
    let mut ui = open_designer("# tenliner: spectrum48\n10 PRINT \"\\a\\b\"\n");
    ui.click("Add graphics: New");
    ui.click("New UDGs");
    ui.click("Add a UDG");
    ui.press_key(Key::I);
    ui.click("Add a UDG");
    ui.click("Remove the last");
    ui.click("UDG 1");
    ui.press_key(Key::Space);
    ui.click("Decimal DATA");
    assert!(ui.text().contains("DATA 128,0,0,0,0,0,0,0,255,255,255,255,255,255,255,255\n"), "{}", ui.text());
}

#[test]
fn a_new_tile_is_drawn_from_the_keyboard_and_gets_a_loader() {
    let mut ui = open_designer("# tenliner: spectrum48\n10 PRINT \"\\a\\b\"\n");
    ui.click("Add graphics: New");
    ui.click("New UDGs");
    ui.click("Tile size: 1×1");
    ui.click("2×1");
    ui.click("Pixels");
    ui.press_key(Key::Delete);
    for _ in 0..16 {
        ui.press_key(Key::ArrowLeft);
    }
    for _ in 0..8 {
        ui.press_key(Key::ArrowUp);
    }
    ui.press_key(Key::L);
    ui.press_key(Key::Space);
    for _ in 0..11 {
        ui.press_key(Key::ArrowRight);
    }
    ui.press_key(Key::Space);
    ui.press_shortcut(Modifiers::SHIFT, Key::ArrowDown);
    ui.press_key(Key::I);
    ui.press_shortcut(CTRL, Key::Z);
    ui.press_shortcut(CTRL, Key::Q);
    ui.click("Keep working");
    ui.click("Decimal DATA");
    assert!(ui.text().contains("DATA 0,255,0,0,0,0,0,0,0,240,0,0,0,0,0,0"), "{}", ui.text());
    ui.wait_for_label("UDG b");
}
