//! Save state slots, saved files and recorded tests.

use std::fs;

use super::*;

const HIGH_SCORE: &str = "# tenliner: c64\n\
    10 open 15,8,15:open 2,8,2,\"hi,s,r\":input#15,e:if e=0 then input#2,h\n\
    20 close 2:open 2,8,2,\"@0:hi,s,w\":print#2,h+100:close 2:close 15:print \"best\";h+100\n";
const COUNTER: &str =
    "# tenliner: spectrum48\n10 LET n=0\n20 PRINT AT 0,0;\"COUNT \";n: PAUSE 0: LET n=n+1: GO TO 20\n";

impl UiHarness {
    /// Closes the window, starts another with the same directories, and opens the file `name` in it.
    fn restart_with_file(self, name: &str) -> UiHarness {
        let UiHarness { harness, root_directory, _temporary_directory } = self;
        drop(harness);
        let mut ui = UiHarness { _temporary_directory, ..UiHarness::in_directory(&root_directory) };
        ui.open_file(name);
        ui
    }

    fn open_panel(&mut self, id: &str) {
        let command = tenliner::app::commands::ViewCommand::ShowPanel(tenliner::app::find_panel(id).unwrap());
        self.harness.state_mut().queue_command(command);
        self.wait_until_idle();
    }

    /// Presses a key in the counter, and waits until it shows `count` and waits again.
    fn count_to(&mut self, count: u32) {
        self.press_key(Key::A);
        self.wait_for_screen_text(&format!("COUNT {count}"));
        self.wait_until("the next PAUSE", |ui| ui.snapshot().is_waiting_for_key && ui.snapshot().input.is_empty());
    }

    fn start_counter(&mut self) {
        self.wait_for_screen_text("COUNT 0");
        self.wait_until("the PAUSE", |ui| ui.snapshot().is_waiting_for_key);
    }
}

#[test]
fn a_slot_survives_a_restart_and_an_edit() {
    let mut ui = UiHarness::with_file("counter.bas", COUNTER);
    ui.press_key(Key::F5);
    ui.start_counter();
    ui.count_to(1);
    ui.press_shortcut(CTRL, Key::F6);
    ui.count_to(2);

    let mut ui = ui.restart_with_file("counter.bas");
    ui.open_panel("States");
    ui.click("Load slot 1");
    ui.wait_for_screen_text("COUNT 1");
    assert_eq!(ui.app().workspace.documents().len(), 1);

    ui.harness.state_mut().workspace.active_mut().unwrap().buffer.set_text("# tenliner: spectrum48\n10 STOP\n");
    ui.press_shortcut(CTRL, Key::F7);
    ui.wait_for_screen_text("COUNT 1");
    assert_eq!((ui.app().workspace.documents().len(), ui.text()), (2, COUNTER));
}

#[test]
fn a_high_score_survives_runs_and_restarts_until_it_is_discarded() {
    let mut ui = UiHarness::with_file("game.bas", HIGH_SCORE);
    for score in ["BEST 100", "BEST 200"] {
        ui.press_key(Key::F5);
        ui.wait_for_screen_text(score);
    }
    let mut ui = ui.restart_with_file("game.bas");
    ui.open_panel("Medium");
    ui.press_key(Key::F5);
    ui.wait_for_screen_text("BEST 300");
    ui.wait_for_label("HI, SEQ, 6 bytes, saved");
    ui.click("Reset…");
    ui.click("Discard");
    ui.wait_for_screen_text("BEST 100");
}

#[test]
fn an_image_changes_only_when_asked_and_its_files_can_be_added_and_opened() {
    use tenliner::app::commands::MediumCommand;
    use tenliner::formats::Format;
    use tenliner::formats::disk::Disk;
    use tenliner::project::Program;

    let build = |text: &str, format| {
        let program =
            Program::from_text(text.to_owned(), Path::new("game.bas"), &Default::default(), &Default::default());
        program.unwrap().encode_image(format).unwrap()
    };
    let image = build(HIGH_SCORE, Format::D64);
    let mut ui = UiHarness::with_file("game.d64", &image);
    ui.open_panel("Medium");
    ui.press_key(Key::F5);
    ui.wait_for_screen_text("BEST 100");
    let path = ui.root_directory.join("extra.prg");
    fs::write(&path, build("# tenliner: c64\n10 print 42\n", Format::Prg)).unwrap();
    ui.harness.state_mut().queue_command(MediumCommand::Add(path));
    ui.wait_for_label("EXTRA, PRG, 13 bytes, saved");
    assert_eq!(ui.read_file("game.d64"), image);

    ui.click("Write into the image…");
    ui.click("Write");
    let names: Vec<String> =
        Disk::from_d64(&ui.read_file("game.d64")).unwrap().files.iter().map(|file| file.format_name()).collect();
    assert_eq!(names, ["GAME", "HI", "EXTRA"]);
    ui.click("Open EXTRA");
    assert_eq!(ui.text().to_lowercase(), "# tenliner: c64\n10 print 42\n");
}

#[test]
fn a_program_typed_at_the_prompt_opens_as_an_unsaved_document() {
    for (model, keys) in [("c64", "20 print 7"), ("spectrum48", "20p7")] {
        let mut ui = UiHarness::with_file("empty.bas", format!("# tenliner: {model}\n10 REM\n"));
        let presses: String = keys.chars().map(|key| format!("press \"{key}\" 3\n")).collect();
        let script = format!("at 50\n{presses}press enter 3\nat 400\n");
        fs::write(ui.root_directory.join("empty.play"), script).unwrap();
        ui.open_file("empty.play");
        ui.wait_until("the script", |ui| ui.snapshot().compute_elapsed_seconds(ui.snapshot().machine.cycle()) > 7.0);
        ui.run_action("Open the BASIC in the machine's memory");
        assert_eq!(ui.text().to_lowercase(), format!("# tenliner: {model}\n10 rem\n20 print 7\n"));
        assert!(ui.app().workspace.active().unwrap().is_modified());
    }
}

#[test]
fn a_recorded_test_passes_and_shows_its_row_after_a_wrong_edit() {
    let mut ui = UiHarness::with_file("counter.bas", COUNTER);
    ui.run_action("Record a test");
    ui.start_counter();
    ui.count_to(1);
    ui.click("Expect \"COUNT 1\"");
    ui.click("Expect n=1");
    ui.wait_for_label("expect n=1");
    ui.click("Save the test");
    ui.wait_for_label("counter.test.play passed");
    let script = String::from_utf8(ui.read_file("counter.test.play")).unwrap();
    assert!(script.ends_with("feed pause 0\nexpect screen \"COUNT 1\"\nexpect n=1\n"), "{script}");

    ui.harness.state_mut().workspace.active_mut().unwrap().buffer.set_text(&COUNTER.replace("n+1", "n+10"));
    ui.click("Run tests");
    ui.wait_for_label("counter.test.play failed at row 6");
}

#[test]
fn the_variables_panel_expects_a_word_of_assembly() {
    let source = "BasicUpstart2(start)\nstart: lda score\nloop: jmp loop\nscore: .word 1000\n";
    let mut ui = UiHarness::with_file("game.asm", source);
    ui.press_key(Key::F8);
    ui.wait_for_label("score = 1000");
    ui.harness.get_by_label("score = 1000").click_secondary();
    ui.click("Expect this value");
    ui.wait_for_label("expect word score=1000");
}

#[test]
fn a_state_file_opens_with_its_imports_and_resumes() {
    let mut ui = UiHarness::with_file("sum.state", include_bytes!("../fixtures/states/version-1-include.state"));
    assert!(ui.app().workspace.active().unwrap().save_path().is_none());
    ui.press_key(Key::F8);
    assert!(ui.snapshot().variables.iter().any(|(name, _)| name == "i"), "the program has started again");
    ui.press_key(Key::F6);
    ui.wait_until("the sum", |ui| ui.snapshot().variables.iter().any(|(_, value)| value.as_number() == Some(5050.0)));
}
