//! Input and external events that must not change the text or give a wrong result.

use std::fs;

use super::*;

const LISTING: &str = "# tenliner: spectrum48\n10 LET a=0\n20 LET a=a+1: GO TO 20\n";
/// Reads its glyph up to the first zero.
const ZERO_TERMINATED: &str = include_str!("../fixtures/debugger/zero.bas");

/// Sends the events that egui makes of a key press which also types `text`.
fn press_with_text(ui: &mut UiHarness, modifiers: Modifiers, key: Key, text: &str) {
    let create_event = |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
    ui.harness.input_mut().events.extend([create_event(true), Event::Text(text.to_owned()), create_event(false)]);
    ui.wait_until_idle();
}

#[test]
fn alt_chords_do_not_edit_the_text() {
    let mut ui = UiHarness::with_file("a.bas", LISTING);
    press_with_text(&mut ui, Modifiers::ALT, Key::W, "w");
    press_with_text(&mut ui, Modifiers::ALT, Key::X, "x");
    ui.press_key(Key::F5);
    ui.wait_for_label("Keys go to the game");
    ui.press_shortcut(Modifiers::ALT, Key::ArrowDown);
    ui.press_shortcut(CTRL, Key::Slash);
    assert_eq!(ui.text(), LISTING);
}

#[test]
fn every_printable_key_types_its_character_when_shift_is_released_first() {
    let common = "++!!#$%&'()*,-./0123456789::;<=>??@[]";
    for (listing, extra) in [
        ("# tenliner: spectrum48\n10 INPUT LINE a$\n", "_{}|~\\abcdefghijklmnopqrstuvwxyz"),
        ("# tenliner: c64\n10 print chr$(147);:input a$\n", "£abcdefghijklmnopqrstuvwxyz"),
    ] {
        let mut ui = UiHarness::with_file("a.bas", listing);
        ui.press_key(Key::F5);
        ui.wait_for_label("Waiting for a key");
        let mut typed = String::new();
        for character in common.chars().chain(extra.chars()).chain(['"']) {
            let text = character.to_string();
            let physical_key = Some(Key::Equals);
            let create_event =
                |key, pressed| Event::Key { key, physical_key, pressed, repeat: false, modifiers: Modifiers::NONE };
            let logical_key = Key::from_name(&text).unwrap_or(Key::Equals);
            let events = [create_event(logical_key, true), Event::Text(text), create_event(Key::Equals, false)];
            ui.harness.input_mut().events.extend(events);
            typed.push(character);
            ui.wait_until(&typed, |ui| {
                ui.snapshot().machine.read_screen_text().concat().to_lowercase().contains(&typed)
            });
            // The Spectrum takes a second press of one key for the first unless five frames pass between them.
            let typed_at = ui.snapshot().machine.cycle();
            let gap = 10 * ui.snapshot().machine.model().cycles_per_frame();
            ui.wait_until("the gap", |ui| ui.snapshot().machine.cycle() > typed_at + gap);
        }
    }
}

#[test]
fn a_mistyped_condition_in_assembly_is_refused() {
    let mut ui = UiHarness::with_file("a.asm", "BasicUpstart2(go)\ngo: inx\njmp go\n");
    ui.select_text("inx");
    ui.press_shortcut(Modifiers::SHIFT, Key::F9);
    ui.type_text("xx=3\n");
    ui.wait_for_label("neither a register nor a label");
    assert!(ui.app().workspace.active().unwrap().breakpoints.is_empty());
}

#[test]
fn a_png_that_would_damage_a_glyph_is_refused() {
    let mut ui = UiHarness::with_file("zero.bas", ZERO_TERMINATED);
    fs::write(ui.root_directory.join("zero.png"), include_bytes!("../fixtures/debugger/zero.png")).unwrap();
    ui.run_action("Edit graphics");
    ui.click("Import and export: More");
    ui.click("Import a PNG, SpritePad or CharPad file…");
    ui.type_text(&format!("{}\n", ui.root_directory.join("zero.png").display()));
    ui.wait_for_label("cannot be changed in place");
    assert_eq!(ui.text(), ZERO_TERMINATED);
}

#[test]
fn a_stroke_that_would_damage_a_glyph_is_reverted() {
    let mut ui = UiHarness::with_file("zero.bas", ZERO_TERMINATED);
    ui.run_action("Edit graphics");
    // Row 3 becomes 0 when it is inverted.
    let id = ui.app().workspace.active().unwrap().id;
    let text = ZERO_TERMINATED.replace("126", "255");
    ui.harness.state_mut().workspace.document_mut(id).unwrap().buffer.set_text(&text);
    ui.wait_until_idle();
    ui.click("Invert");
    ui.wait_for_label("cannot be changed in place");
    assert_eq!(ui.text(), text);
}

#[test]
fn a_file_is_reloaded_after_it_or_its_directory_is_replaced() {
    let mut ui = UiHarness::new();
    let directory = ui.root_directory.join("project");
    let write_version = |version: u32| {
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("a.bas"), format!("{LISTING}30 REM version {version}\n")).unwrap();
    };
    write_version(0);
    ui.open_file("project/a.bas");
    for version in 1..=3 {
        match version {
            1 => fs::remove_file(directory.join("a.bas")).unwrap(),
            _ => fs::rename(&directory, ui.root_directory.join(format!("old-{version}"))).unwrap(),
        }
        ui.wait_until("the removal", |ui| ui.app().workspace.active().unwrap().is_modified());
        write_version(version);
        ui.wait_until("the reload", |ui| ui.text().contains(&format!("version {version}")));
        let document = ui.app().workspace.active().unwrap();
        assert!(!document.has_conflict && !document.is_modified());
    }
}
