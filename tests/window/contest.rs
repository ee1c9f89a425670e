use super::*;

/// Twelve short lines, which exceeds the limit of ten.
fn create_readable_listing() -> String {
    let lines: String = (2..=11).map(|line| format!("{line}0 LET total=total+{line}\n")).collect();
    format!("# tenliner: spectrum48 pur-80\n# Sums\n# It adds.\n10 LET total=0\n{lines}120 PRINT \"sum \";total\n")
}

#[test]
fn clicking_a_line_length_lists_its_savings() {
    let mut ui = UiHarness::with_file("game.bas", "# tenliner: spectrum48 pur-80\n1 PRINT (0.5)\n");
    ui.click_containing("Line 1: 8 characters");
    ui.wait_for_label("Save characters in line 1");
    while !ui.has_label("No rewrite") {
        ui.click_containing("Saves ");
        ui.wait_for_label("Save characters in line 1");
    }
    assert!(ui.text().ends_with(" .5\n"), "{}", ui.text());
}

#[test]
fn shrinking_shows_a_preview_and_is_one_undo_step() {
    let mut ui = UiHarness::with_file("game.bas", create_readable_listing());
    ui.run_action("Shrink the program");
    ui.wait_for_label("It fits PUR-80");
    assert_eq!(ui.text(), create_readable_listing());
    ui.click("Replace the text");
    ui.wait_for_label("Fits");
    ui.press_shortcut(CTRL, Key::Z);
    assert_eq!(ui.text(), create_readable_listing());
}

#[test]
fn a_readable_source_is_counted_run_and_entered_as_shrunk() {
    let mut ui = UiHarness::with_file("game.bas", create_readable_listing());
    ui.click("Too long");
    ui.wait_for_label("Shrunk, it fits");
    ui.click("Run the shrunk build");
    ui.wait_until("the game", |ui| ui.app().workspace.emulator.is_some());
    ui.wait_for_screen_text("sum 65");
    ui.click("Enter the shrunk build…");
    ui.click("Save the ZIP…");
    ui.wait_for_label("Name or path");
    ui.press_key(Key::Enter);
    ui.wait_for_label("Wrote game-shrunk.zip");
    assert!(ui.read_file("game-shrunk.zip").starts_with(b"PK"));
    assert_eq!(ui.read_file("game.bas"), create_readable_listing().as_bytes());
}

#[test]
fn exporting_an_oversized_entry_offers_to_shrink_it() {
    let mut ui = UiHarness::with_file("game.bas", create_readable_listing());
    ui.run_action("Export the contest entry");
    ui.click("Shrink the program…");
    ui.click("Replace the text");
    ui.wait_for_label("Fits");
    ui.run_action("Shrink the program");
    ui.wait_for_label("No rewrite makes it shorter");
}

#[test]
fn an_untitled_entry_is_named_after_its_zip() {
    let mut ui = UiHarness::new();
    ui.click("New Spectrum listing");
    ui.run_action("Export the contest entry");
    ui.click("Save the ZIP…");
    ui.wait_for_label("Name or path");
    ui.type_text(&format!("{}\n", ui.root_directory.join("stars").display()));
    ui.wait_for_label("Wrote stars.zip");
    assert!(
        zip::ZipArchive::new(std::io::Cursor::new(ui.read_file("stars.zip"))).unwrap().by_name("stars.tap").is_ok()
    );
}

#[test]
fn a_web_page_and_a_publishing_kit_are_exported_if_the_player_is_embedded() {
    for (action, name) in [("Export a web page", "game.html"), ("Publish", "game-web.zip")] {
        let mut ui = UiHarness::with_file("game.bas", "# tenliner: spectrum48\n1 PRINT 1\n");
        ui.run_action(action);
        ui.wait_for_label("Name or path");
        ui.press_key(Key::Enter);
        if tenliner::web::is_player_embedded() {
            ui.wait_for_label(&format!("Wrote {name}"));
            assert!(ui.read_file(name).starts_with(if name.ends_with("zip") { b"PK" } else { b"<!" }));
        } else {
            ui.wait_for_label("rustup target add");
        }
    }
}
