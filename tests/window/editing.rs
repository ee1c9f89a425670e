use super::*;
use tenliner::common::Model;

const SETTINGS_LINE: &str = "# tenliner: spectrum48 pur-80\n";

#[test]
fn lines_are_counted_as_they_are_typed() {
    let mut ui = UiHarness::with_file("game.bas", SETTINGS_LINE);
    ui.press_shortcut(CTRL, Key::End);
    ui.type_text("1 PRINT \"hello\"\n");
    // The number, a space, the keyword and seven characters.
    ui.wait_for_label("Line 1: 10 characters, 70 left");
    ui.wait_for_label("Fits");
    ui.type_text(&format!("2 REM {}", "x".repeat(80)));
    ui.wait_for_label("Line 2: 83 characters, 3 too many");
    ui.wait_for_label("2 of 10 lines");
    ui.wait_for_label("Too long");
    ui.click("Category: PUR-80");
    ui.click("PUR-120");
    ui.wait_for_label("Line 2: 83 characters, 37 left");
    assert!(ui.text().starts_with("# tenliner: spectrum48 pur-120\n"));
    ui.press_shortcut(CTRL, Key::Z);
    ui.wait_for_label("Too long");
}

#[test]
fn a_keyword_is_completed_and_enter_still_ends_a_line() {
    let mut ui = UiHarness::with_file("game.bas", SETTINGS_LINE);
    ui.press_shortcut(CTRL, Key::End);
    ui.type_text("1 bord");
    ui.press_key(Key::Tab);
    ui.type_text("in");
    ui.type_text("\n");
    assert_eq!(ui.text(), format!("{SETTINGS_LINE}1 BORDER in\n"));
}

/// Sends one event for each character, as a keyboard does.
fn type_keys(ui: &mut UiHarness, text: &str) {
    for character in text.chars() {
        ui.type_text(&character.to_string());
    }
}

#[test]
fn new_lines_are_numbered_and_parentheses_are_closed() {
    let mut ui = UiHarness::with_file("game.bas", format!("{SETTINGS_LINE}10 CLS\n20 CLS\n33 STOP"));
    ui.select_text("20 CLS");
    ui.press_key(Key::End);
    type_keys(&mut ui, "\nINK (1+(2))*3\nPRINT \"(\":\nPAPER (4");
    let expected = "10 CLS\n20 CLS\n30 INK (1+(2))*3\n31 PRINT \"(\":\nPAPER (4)\n33 STOP";
    assert_eq!(ui.text(), format!("{SETTINGS_LINE}{expected}"));
}

#[test]
fn blocks_are_indented_and_rows_are_duplicated_and_deleted() {
    let settings = "# tenliner: c64 structured\n";
    let mut ui = UiHarness::with_file("game.bas", settings);
    ui.press_shortcut(CTRL, Key::End);
    type_keys(&mut ui, "DO\nx=1");
    ui.press_shortcut(egui::Modifiers::ALT | egui::Modifiers::SHIFT, Key::ArrowDown);
    type_keys(&mut ui, "2");
    assert_eq!(ui.text(), format!("{settings}DO\n    x=1\n    x=12"));
    ui.press_shortcut(CTRL | egui::Modifiers::SHIFT, Key::K);
    assert_eq!(ui.text(), format!("{settings}DO\n    x=1"));
}

#[test]
fn replace_all_is_one_undo_step() {
    let listing = format!("{SETTINGS_LINE}1 INK 2: PRINT INK 2;\"a\"\n");
    let mut ui = UiHarness::with_file("game.bas", &listing);
    ui.press_shortcut(CTRL, Key::H);
    ui.type_text("ink 2");
    ui.wait_for_label("1 of 2");
    ui.press_key(Key::Tab);
    ui.type_text("PAPER 5");
    ui.click("Replace all");
    assert_eq!(ui.text(), format!("{SETTINGS_LINE}1 PAPER 5: PRINT PAPER 5;\"a\"\n"));
    ui.run_action("Undo");
    assert_eq!(ui.text(), listing);
}

#[test]
fn assembly_shows_its_costs_its_labels_and_a_fix() {
    let source = "// tenliner: c64 256\n*=$c000\nstart: lda $1001,x\n jsr there\n rts\nthere: inx\n rts\n";
    let mut ui = UiHarness::with_file("game.asm", source);
    ui.wait_for_label("3 bytes, 4-5 cycles");
    ui.wait_for_label("11 of 256 bytes");
    ui.select_text("there");
    ui.press_key(Key::F12);
    let buffer = &ui.app().workspace.active().unwrap().buffer;
    assert_eq!(buffer.find_line_index(buffer.selection().caret), 5);
    ui.click_containing("Fix: ");
    assert!(!ui.text().contains("jsr"));
}

#[test]
fn the_spread_view_moves_by_statement_and_changes_no_byte() {
    let listing = format!("{SETTINGS_LINE}1 FOR i=1 TO 3: PRINT i: NEXT i\n");
    let mut ui = UiHarness::with_file("game.bas", &listing);
    ui.press_shortcut(CTRL, Key::E);
    ui.select_text("i=1");
    ui.press_key(Key::ArrowDown);
    let document = ui.app().workspace.active().unwrap();
    assert_eq!(&ui.text()[document.find_statement_at_caret().unwrap()], "PRINT i");
    assert_eq!(ui.text(), listing);
}

#[test]
fn the_layout_and_the_theme_persist() {
    let root_directory = tempfile::tempdir().unwrap();
    let mut ui = UiHarness::in_directory(root_directory.path());
    ui.run_action("Light theme");
    ui.run_action("Show Chips");
    drop(ui);
    let mut ui = UiHarness::in_directory(root_directory.path());
    ui.wait_for_label("its chips");
    assert_eq!(ui.harness.ctx.theme(), egui::Theme::Light);
}

#[test]
fn an_idle_window_requests_no_repaint() {
    let mut ui = UiHarness::with_file("game.bas", format!("{SETTINGS_LINE}1 CLS\n"));
    // A background task requests one repaint when it finishes, which restarts the count.
    let idle_frame_count = std::cell::Cell::new(0);
    ui.wait_until("20 consecutive frames without a repaint request", |ui| {
        idle_frame_count.update(|count| if ui.harness.ctx.has_requested_repaint() { 0 } else { count + 1 });
        idle_frame_count.get() >= 20
    });
}

#[test]
fn renaming_and_renumbering_update_every_reference() {
    let mut ui = UiHarness::with_file(
        "game.bas",
        format!("{SETTINGS_LINE}10 LET score=0\n20 PRINT \"score\";score: GO TO 20\n"),
    );
    ui.select_text("score");
    ui.press_key(Key::F2);
    ui.type_text("s\n");
    ui.run_action("Renumber");
    ui.press_key(Key::Enter);
    assert_eq!(ui.text(), format!("{SETTINGS_LINE}1 LET s=0\n2 PRINT \"score\";s: GO TO 2\n"));
}

#[test]
fn graphic_characters_and_screen_positions_can_be_inserted() {
    let mut ui = UiHarness::with_file("game.bas", format!("{SETTINGS_LINE}1 PAUSE 0: PRINT \"?\"\n"));
    ui.press_key(Key::F5);
    ui.select_text("?");
    ui.press_shortcut(CTRL, Key::G);
    ui.type_text("ab");
    ui.run_action("Insert a character");
    ui.click("Character 143");
    assert!(ui.text().ends_with("PRINT \"\\a\\b\\::\"\n"), "{}", ui.text());
    ui.harness.get_by_label("Screen").click_secondary();
    ui.wait_until_idle();
    ui.click_containing("Insert POKE 22");
    assert!(ui.text().contains("::POKE 22"));
}

#[test]
fn the_editor_shows_udg_bitmaps_without_a_running_game() {
    let loader = "1 FOR i=0 TO 7: READ b: POKE USR \"b\"+i,b: NEXT i: PRINT \"\\b\"\n2 DATA 1,2,3,4,5,6,7,88\n";
    let mut ui = UiHarness::with_file("game.bas", format!("{SETTINGS_LINE}{loader}"));
    let shape = |ui: &UiHarness| {
        ui.app().workspace.active().unwrap().graphics.find_udg_bitmap(Model::Spectrum48.spec().font, 145)
    };
    ui.wait_until("the shape", |ui| shape(ui) == Some([1, 2, 3, 4, 5, 6, 7, 88]));
    ui.select_text("88");
    ui.type_text("255");
    ui.wait_until("the new shape", |ui| shape(ui) == Some([1, 2, 3, 4, 5, 6, 7, 255]));
}

#[test]
fn focus_is_restored_after_a_dialog() {
    let mut ui = UiHarness::with_file("game.bas", SETTINGS_LINE);
    ui.press_shortcut(CTRL, Key::End);
    ui.run_action("Dark theme");
    ui.type_text("1 CLS");
    assert_eq!(ui.text(), format!("{SETTINGS_LINE}1 CLS"));
}

#[test]
fn completions_are_ranked_by_use_and_length() {
    let mut ui = UiHarness::with_file("game.bas", "# tenliner: c64\n1 return\n2 ");
    ui.press_shortcut(CTRL, Key::End);
    for start in ["pr", ":re"] {
        ui.type_text(start);
        ui.press_key(Key::Tab);
    }
    assert!(ui.text().ends_with("2 print:return"), "{}", ui.text());
}

#[test]
fn the_split_is_restored_when_a_tall_panel_is_hidden() {
    let mut ui = UiHarness::with_file("game.bas", format!("{SETTINGS_LINE}1 CLS\n"));
    let height = |ui: &UiHarness| ui.harness.get_by_label("Editor").rect().height();
    let at_first = height(&ui);
    ui.run_action("Edit graphics");
    assert!(height(&ui) < at_first);
    ui.run_action("Show Problems");
    assert_eq!(height(&ui), at_first);
}
