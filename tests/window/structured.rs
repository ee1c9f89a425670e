//! Writing, debugging and entering a structured source.

use super::*;

const SOURCE: &str = "# tenliner: spectrum48 pur-80 structured
# total: the sum so far
total=0
FOR round=1 TO 4
  CALL add_round
NEXT round
PRINT \"sum \";total

SUB add_round
  total=total+round
  PRINT total
END SUB
";

#[test]
fn the_margin_and_the_strip_show_the_build() {
    let mut ui = UiHarness::with_file("game.bas", SOURCE);
    ui.wait_for_label("of 10 lines");
    ui.wait_for_label("in line 1 of the build");
    ui.click("Lines of the build");
    ui.wait_for_label("The build fits");
    ui.run_action("Use the unoptimised build");
    ui.wait_for_label("Unoptimised, it");
    assert!(ui.text().starts_with("# tenliner: spectrum48 pur-80 structured unoptimised\n"));
}

#[test]
fn a_breakpoint_stops_at_its_row_with_the_source_names() {
    let mut ui = UiHarness::with_file("game.bas", SOURCE);
    ui.select_text("PRINT total");
    ui.press_key(Key::F9);
    ui.press_key(Key::F5);
    ui.wait_for_label("Breakpoint at 11:1");
    let mut names: Vec<&str> = ui.snapshot().variables.iter().map(|(name, _)| name.as_str()).collect();
    names.sort_unstable();
    assert_eq!(names, ["round", "total"]);
}

#[test]
fn renaming_a_variable_also_renames_its_description() {
    let mut ui = UiHarness::with_file("game.bas", SOURCE);
    ui.select_text("total=0");
    ui.press_key(Key::F2);
    ui.wait_for_label("New name");
    ui.type_text("grand_sum\n");
    ui.wait_until("the new name", |ui| ui.text() == SOURCE.replace("total", "grand_sum"));
}

#[test]
fn a_plain_listing_is_converted_in_one_undo_step() {
    let plain = "# tenliner: c64\n10 print1:goto10\n";
    let mut ui = UiHarness::with_file("game.bas", plain);
    ui.run_action("Convert to structured source");
    ui.wait_until("the conversion", |ui| ui.text() == "# tenliner: c64 structured\n@line10:\nprint 1\ngoto @line10\n");
    ui.press_shortcut(CTRL, Key::Z);
    assert_eq!(ui.text(), plain);
}

#[test]
fn the_entry_has_the_screenshots_that_the_preview_lists() {
    let mut ui = UiHarness::with_file("game.bas", SOURCE);
    ui.run_action("Export the contest entry");
    ui.click("Add a screenshot");
    ui.click("Description");
    ui.wait_for_label("the sum so far");
    ui.click("Save the ZIP…");
    ui.wait_for_label("Name or path");
    ui.press_key(Key::Enter);
    ui.wait_for_label("Wrote game.zip");
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(ui.read_file("game.zip"))).unwrap();
    for name in ["game.tap", "screenshot.png", "screenshot-2.png", "source/game.bas"] {
        assert!(zip.by_name(name).is_ok_and(|member| member.last_modified().unwrap().year() > 1980), "{name}");
    }
}
