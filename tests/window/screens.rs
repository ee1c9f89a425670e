//! The Screens panel.

use egui::Key;

use crate::{CTRL, UiHarness};

fn open_designer(text: &str) -> UiHarness {
    let mut ui = UiHarness::with_file("game.bas", text);
    ui.run_action("Edit screens and maps");
    ui
}

#[test]
fn a_title_is_typed_undone_and_changed_after_a_restart() {
    for (text, expected) in [
        ("# tenliner: spectrum48 pur-80\n10 PAUSE 0\n", "\"hi!\""),
        ("# tenliner: c64 pur-80 structured\ndo\nloop\n", "hi!"),
    ] {
        let mut ui = open_designer(text);
        ui.click("New screen");
        ui.click("Text");
        ui.type_text("hi");
        assert!(ui.text().contains("# screen: title"), "{}", ui.text());
        ui.wait_for_label("characters, ");
        let written = ui.text().to_owned();
        ui.press_shortcut(CTRL, Key::Z);
        assert_eq!(ui.text(), text);

        let mut ui = open_designer(&written);
        ui.wait_for_label("Design: Screen title");
        ui.click("Text");
        ui.press_key(Key::ArrowRight);
        ui.press_key(Key::ArrowRight);
        ui.type_text("!");
        assert!(ui.text().contains(expected), "{}", ui.text());
        ui.press_key(Key::F5);
        ui.wait_until("the title", |ui| {
            let emulator = ui.app().workspace.emulator.as_ref();
            emulator.is_some_and(|emulator| {
                emulator.snapshot.machine.read_screen_text()[0].to_lowercase().starts_with("hi!")
            })
        });
    }
}

#[test]
fn a_room_is_painted_as_one_undo_step() {
    let text = "10 FOR i=1 TO 3: READ a$: PRINT a$: NEXT i: PAUSE 0\n20 DATA \"#####\",\"#  o#\",\"#####\"\n";
    let mut ui = open_designer(&format!("# tenliner: spectrum48\n{text}"));
    ui.click("Tile o");
    ui.click("Fill");
    ui.click("Map cells");
    assert!(ui.text().contains("\"#ooo#\""), "{}", ui.text());
    ui.press_shortcut(CTRL, Key::Z);
    assert!(ui.text().ends_with(text));
}
