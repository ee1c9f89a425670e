//! Programs of several files, their breakpoints, and what comes back after a restart.

use std::fs;

use tenliner::workspace::Document;

use super::*;

const MAIN: &str = "// tenliner: c64\nBasicUpstart2(start)\n.const BORDER=$d020\nstart: ldx #0\nloop: jsr flash\n  inx\n  \
    jmp loop\n#import \"lib/all.asm\"\n";
const LIBRARY: &str = "// Changes the border.\nflash: lda #1\n  sta BORDER\n  rts\n.macro unused() {\n  nop\n}\n";
const ASSEMBLY_FILES: [(&str, &str); 3] =
    [("game/main.asm", MAIN), ("game/lib/all.asm", "#import \"flash.asm\"\n"), ("game/lib/flash.asm", LIBRARY)];
const LISTING_FILES: [(&str, &str); 2] = [
    ("game.bas", "# tenliner: spectrum48\n10 LET n=0\n20 GO SUB 100: GO TO 20\n#include \"part.bas\"\n"),
    ("part.bas", "# Counts.\n100 LET n=n+1: PRINT AT 0,0;\"old\";n\n110 RETURN\n"),
];

impl UiHarness {
    fn write_files(&self, files: &[(&str, &str)]) {
        for (name, text) in files {
            let path = self.root_directory.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    fn with_project(files: &[(&str, &str)], opened_name: &str) -> UiHarness {
        let mut ui = UiHarness::new();
        ui.write_files(files);
        ui.open_file(opened_name);
        ui
    }

    fn restart(mut self) -> UiHarness {
        let (root_directory, temporary_directory) = (self.root_directory.clone(), self._temporary_directory.take());
        drop(self);
        let mut ui = UiHarness::in_directory(&root_directory);
        ui._temporary_directory = temporary_directory;
        ui.wait_until_idle();
        ui
    }

    fn active_document(&self) -> &Document {
        self.app().workspace.active().unwrap()
    }

    fn list_tab_titles(&self) -> Vec<String> {
        let workspace = &self.app().workspace;
        let documents = workspace.documents().iter().filter(|document| document.has_tab());
        documents.map(|document| workspace.format_title(document)).collect()
    }

    fn list_breakpoints(&self) -> Vec<String> {
        let summaries = self.app().workspace.list_breakpoints(self.active_document().id);
        summaries.iter().map(ToString::to_string).collect()
    }

    fn set_condition(&mut self, statement: &str, condition: &str) {
        self.select_text(statement);
        self.press_shortcut(Modifiers::SHIFT, Key::F9);
        self.type_text(&format!("{condition}\n"));
    }

    /// Presses a key that starts a new run, and waits until that has stopped.
    #[track_caller]
    fn run_until_stopped(&mut self, modifiers: Modifiers, key: Key) {
        let find_run_id = |ui: &UiHarness| ui.app().workspace.emulator.as_ref().map(|emulator| emulator.run_id);
        let previous_id = find_run_id(self);
        self.press_shortcut(modifiers, key);
        self.wait_until("the stop", |ui| find_run_id(ui) != previous_id && ui.snapshot().stop_status.is_some());
        self.wait_until_idle();
    }
}

#[test]
fn an_imported_file_that_is_opened_first_is_debugged_and_live_edited_as_a_part_of_its_program() {
    let mut ui = UiHarness::with_project(&ASSEMBLY_FILES, "game/lib/flash.asm");
    ui.wait_for_label("Program: Part of main.asm");
    ui.wait_for_label("3 bytes, 4 cycles");
    assert_eq!(ui.active_document().analysis.totals.error_count, 0);
    assert_eq!(ui.list_tab_titles(), ["flash.asm"]);

    ui.set_condition("rts", "x=3");
    ui.run_until_stopped(Modifiers::NONE, Key::F5);
    assert_eq!((ui.current_statement_text(), ui.snapshot().machine.read_register("x")), ("rts", Some(3)));

    ui.select_text("#1");
    ui.type_text("#7");
    ui.wait_for_label("Edited: replay");
    ui.press_shortcut(CTRL, Key::R);
    ui.wait_until("the replay", |ui| ui.snapshot().machine.read_register("a") == Some(7));
    assert_eq!(ui.read_file("game/lib/flash.asm"), LIBRARY.as_bytes());

    ui.step_with_key(Key::F8);
    ui.wait_until_idle();
    assert_eq!((ui.active_document().name(), ui.current_statement_text()), ("main.asm", "inx"));
}

#[test]
fn a_condition_that_compares_an_address_with_a_number_is_refused() {
    let mut ui = UiHarness::with_project(&ASSEMBLY_FILES, "game/lib/flash.asm");
    ui.wait_for_label("3 bytes, 4 cycles");
    ui.set_condition("rts", "BORDER==3");
    ui.wait_for_label("write [label] for the byte");
    assert!(ui.list_breakpoints().is_empty());
}

#[test]
fn an_included_listing_has_its_own_breakpoints_diagnostics_and_hot_reload() {
    let mut ui = UiHarness::with_project(&LISTING_FILES, "part.bas");
    ui.wait_for_label("Line 110:");
    ui.set_condition("PRINT", "n=3");
    ui.run_until_stopped(Modifiers::NONE, Key::F5);
    assert_eq!(ui.current_statement_text(), "PRINT AT 0,0;\"old\";n");

    ui.select_text("old");
    ui.type_text("new");
    ui.press_shortcut(CTRL | Modifiers::SHIFT, Key::R);
    ui.wait_until("the reload", |ui| ui.snapshot().program.source_file(1).1.contains("new"));
    ui.step_with_key(Key::F8);
    ui.wait_for_screen_text("new3");

    ui.select_text("RETURN");
    ui.type_text("RETURN )");
    ui.wait_for_label("part.bas:3");
}

#[test]
fn console_and_gutter_share_one_set_of_breakpoints_across_runs() {
    let mut ui = UiHarness::with_project(&ASSEMBLY_FILES, "game/main.asm");
    ui.run_console_line("break flash.asm:3 if x=2");
    ui.run_console_line("watch BORDER if x=5");
    ui.wait_until("the breakpoints", |ui| ui.list_breakpoints().len() == 2);
    assert_eq!(ui.list_breakpoints(), ["1: break flash.asm:3 if x=2", "2: watch BORDER if x=5"]);

    ui.run_until_stopped(Modifiers::NONE, Key::F5);
    assert_eq!((ui.active_document().breakpoints.len(), ui.current_statement_text()), (1, "sta BORDER"));
    ui.run_console_line("delete 1");
    assert!(ui.active_document().breakpoints.is_empty());
    ui.run_until_stopped(Modifiers::NONE, Key::F5);
    assert_eq!(ui.snapshot().machine.read_register("x"), Some(5));
    ui.run_console_line("delete 1");
    ui.wait_for_label("there is no breakpoint or watch 1");
}

#[test]
fn an_unresolved_breakpoint_says_why() {
    let mut ui = UiHarness::with_project(&ASSEMBLY_FILES, "game/lib/flash.asm");
    ui.select_text("nop");
    ui.press_key(Key::F9);
    ui.run_action("Show Breakpoints");
    ui.wait_for_label("break flash.asm:6 (unresolved: no instruction is assembled here");

    ui.press_key(Key::F8);
    ui.open_file("game/lib/flash.asm");
    ui.select_text("  rts");
    ui.press_key(Key::ArrowLeft);
    ui.type_text("iny\n");
    ui.select_text("iny");
    ui.press_key(Key::F9);
    ui.wait_for_label("break flash.asm:4 (unresolved: the running build does not contain this code");
    ui.run_until_stopped(Modifiers::NONE, Key::F5);
    assert_eq!(ui.current_statement_text(), "iny");
}

#[test]
fn a_log_point_prints_without_stopping() {
    let mut ui = UiHarness::with_project(&LISTING_FILES, "part.bas");
    ui.select_text("PRINT");
    ui.run_action("Log point");
    ui.type_text("twice n is {2*n}\n");
    ui.set_condition("RETURN", "n=3");
    ui.run_action("Show Console");
    ui.run_until_stopped(Modifiers::NONE, Key::F5);
    assert_eq!(ui.current_statement_text(), "RETURN");
    for value in [2, 4, 6] {
        ui.wait_for_label(&format!("twice n is {value}"));
    }
}

#[test]
fn tabs_carets_breakpoints_and_watches_come_back_after_a_restart() {
    let mut ui = UiHarness::with_project(&ASSEMBLY_FILES, "game/lib/flash.asm");
    ui.set_condition("rts", "x=3");
    ui.run_console_line("watch $fb");
    ui.click("Watch an expression");
    ui.type_text("x+100\n");
    ui.open_file("game/main.asm");
    ui.open_file("game/lib/flash.asm");
    ui.select_text("sta");
    let mut ui = ui.restart();
    assert_eq!(ui.list_tab_titles(), ["main.asm", "flash.asm"]);
    assert_eq!((ui.active_document().name(), ui.active_document().buffer.selected_text()), ("flash.asm", "sta"));

    // The breakpoint of a closed file finds its row after another program has moved it.
    ui.press_shortcut(CTRL, Key::W);
    ui.press_shortcut(CTRL, Key::W);
    ui.write_files(&[("game/lib/flash.asm", &format!("// One\n// Two\n{LIBRARY}"))]);
    let mut ui = ui.restart();
    ui.open_file("game/main.asm");
    assert_eq!(ui.list_breakpoints(), ["2: break flash.asm:6 if x=3", "1: watch $fb"]);
    ui.run_until_stopped(Modifiers::NONE, Key::F5);
    assert_eq!(ui.current_statement_text(), "rts");
    ui.wait_for_label("x+100 = 103");
}

#[test]
fn a_session_that_cannot_be_read_is_reported_and_kept() {
    for (content, message, kept_name) in [
        ("{\"version\": 2, \"tabs\": 1}", "they are in format 2", "session.json"),
        ("{\"tabs\": [", "They are kept in", "session.unreadable-1.json"),
    ] {
        let directory = tempfile::tempdir().unwrap();
        fs::create_dir(directory.path().join("tenliner")).unwrap();
        fs::write(directory.path().join("tenliner/session.json"), content).unwrap();
        let mut ui = UiHarness::in_directory(directory.path());
        ui.wait_for_label(message);
        ui.write_files(&LISTING_FILES);
        ui.open_file("game.bas");
        drop(ui);
        assert_eq!(fs::read_to_string(directory.path().join("tenliner").join(kept_name)).unwrap(), content);
    }
}

#[test]
fn definition_rename_search_and_outline_cross_files() {
    let mut ui = UiHarness::with_project(&ASSEMBLY_FILES, "game/main.asm");
    ui.select_text("flash");
    ui.press_key(Key::F12);
    assert_eq!((ui.active_document().name(), ui.active_document().buffer.selected_text()), ("flash.asm", "flash"));

    ui.press_key(Key::F2);
    ui.type_text("loop\n");
    ui.wait_for_label("`loop` cannot be used");
    ui.type_text("blink\n");
    assert_eq!(ui.text(), LIBRARY.replace("flash", "blink"));

    ui.press_shortcut(CTRL | Modifiers::SHIFT, Key::F);
    ui.wait_for_label("2 results in 2 files");
    ui.click_containing("main.asm:5 loop: jsr blink");
    assert_eq!(ui.text(), MAIN.replace("flash", "blink"));

    ui.press_shortcut(CTRL, Key::P);
    ui.type_text("unus\n");
    assert_eq!(ui.active_document().buffer.selected_text(), "unused");
}

#[test]
fn a_basic_variable_is_renamed_in_files_that_are_not_open() {
    let mut ui = UiHarness::with_project(&LISTING_FILES, "game.bas");
    ui.select_text("n=0");
    ui.press_key(Key::F2);
    ui.type_text("k\n");
    assert_eq!(ui.list_tab_titles(), ["game.bas", "part.bas"]);
    ui.open_file("part.bas");
    ui.press_shortcut(CTRL, Key::S);
    assert_eq!(ui.read_file("part.bas"), b"# Counts.\n100 LET k=k+1: PRINT AT 0,0;\"old\";k\n110 RETURN\n");
}

#[test]
fn closing_an_imported_file_without_saving_builds_the_stored_text_again() {
    let mut ui = UiHarness::with_project(&ASSEMBLY_FILES, "game/main.asm");
    ui.open_file("game/lib/flash.asm");
    ui.select_text("rts");
    ui.type_text("bad");
    ui.wait_for_label("flash.asm:4");
    ui.press_shortcut(CTRL, Key::W);
    ui.click("Don't save");
    ui.wait_until("the rebuild", |ui| ui.active_document().analysis.totals.error_count == 0);
    assert_eq!(ui.list_tab_titles(), ["main.asm"]);

    ui.write_files(&[("game/lib/flash.asm", "flash: bad\n")]);
    ui.wait_for_label("flash.asm:1");
}

#[test]
fn stepping_in_another_program_starts_that_program() {
    let mut ui = UiHarness::with_project(&ASSEMBLY_FILES, "game/main.asm");
    ui.step_with_key(Key::F8);
    ui.write_files(&[("other/main.asm", "BasicUpstart2(go)\ngo: ldy #9\n  jmp *\n")]);
    ui.open_file("other/main.asm");
    assert_eq!(ui.list_tab_titles(), ["game/main.asm", "other/main.asm"]);
    ui.step_with_key(Key::F8);
    assert_eq!(ui.current_statement_text(), "ldy #9");
    ui.wait_for_label("Game: other/main.asm");
}

#[test]
fn an_imported_file_can_be_built_on_its_own() {
    let mut ui = UiHarness::with_project(&LISTING_FILES, "part.bas");
    ui.click("Program: Part of game.bas");
    ui.click("Own program");
    assert_eq!(ui.active_document().analysis.totals.line_count, 2);
    assert!(ui.restart().active_document().is_main());
}

#[test]
fn a_sprite_in_a_binary_file_is_drawn_undone_and_saved() {
    let source = "BasicUpstart2(go)\ngo: lda #$80\n sta $7f8\n lda #1\n sta $d015\n lda #99\n sta $d000\n sta $d001\n \
        jmp *\n*=$2000\n.import binary \"ship.bin\", 1\n";
    let mut ui = UiHarness::new();
    let mut bytes = [0x18; 65];
    fs::write(ui.root_directory.join("ship.bin"), bytes).unwrap();
    ui.write_files(&[("main.asm", source)]);
    ui.open_file("main.asm");
    ui.run_action("Edit graphics");
    ui.click("Sprite 128");
    ui.press_key(Key::Space);
    ui.wait_for_label("row 1: 152");
    ui.press_shortcut(CTRL, Key::Z);
    ui.wait_for_label("row 1: 24");
    ui.press_key(Key::Space);
    ui.wait_for_label("row 1: 152");
    assert_eq!(ui.read_file("ship.bin"), bytes);
    ui.press_shortcut(CTRL, Key::S);
    bytes[1] = 0x98;
    assert_eq!(ui.read_file("ship.bin"), bytes);
    assert!(ui.restart().active_document().is_hex_dump());
}
