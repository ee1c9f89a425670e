use super::*;

const COUNTER: &str = "# tenliner: spectrum48\n10 LET a=0\n20 LET a=a+1: PRINT AT 3,4;a: GO TO 20\n";

impl UiHarness {
    pub fn run_console_line(&mut self, command: &str) {
        self.run_action("Show Console");
        self.click("Debugger command");
        self.type_text(&format!("{command}\n"));
    }

    fn click_cell(&mut self, row: usize, column: usize) {
        let screen = self.harness.get_by_label("Screen").rect();
        let grid = self.snapshot().frame_buffer.grid;
        let paper = egui::vec2(grid.columns.into(), grid.rows.into()) * 8.0;
        let scale = (screen.size() / paper).min_elem().floor();
        self.click_at(
            screen.center() + (egui::vec2(column as f32 + 0.5, row as f32 + 0.5) * 8.0 - paper / 2.0) * scale,
        );
    }

    pub fn current_statement_text(&self) -> &str {
        let workspace = &self.app().workspace;
        let current = workspace.emulator.as_ref().unwrap().find_current_statement(workspace.active().unwrap());
        &self.text()[current.unwrap().0]
    }
}

#[test]
fn a_breakpoint_survives_edits_and_stepping_is_reversible() {
    let mut ui = UiHarness::with_file("game.bas", COUNTER);
    ui.select_text("PRINT");
    ui.press_shortcut(Modifiers::SHIFT, Key::F9);
    ui.type_text("a=3\n");
    ui.select_text("LET a=a+1");
    ui.type_text("BORDER 2: LET a=a+1");
    ui.press_key(Key::F5);
    ui.wait_for_label("Breakpoint at 20:3");
    ui.wait_for_label("a = 3");
    assert_eq!(ui.current_statement_text(), "PRINT AT 3,4;a");
    ui.step_with_key(Key::F7);
    ui.wait_for_label("a = 2");
    ui.run_action("Show Explain");
    ui.wait_for_label("Sets a to a+1 (now 3). It was 2.");
    ui.step_with_key(Key::F8);
    ui.wait_for_label("a = 3");
}

#[test]
fn run_stops_at_a_breakpoint_on_the_first_statement() {
    let mut ui = UiHarness::with_file("game.bas", "# tenliner: spectrum48\n10 PRINT 1\n20 CLS\n");
    ui.select_text("PRINT");
    ui.press_key(Key::F9);
    ui.press_key(Key::F5);
    ui.wait_for_label("Breakpoint at 10:1");
}

#[test]
fn a_break_directive_stops_the_program() {
    let mut ui = UiHarness::with_file("game.asm", "BasicUpstart2(go)\ngo: ldx #0\n inx\n .break\n inx\n jmp *\n");
    ui.press_key(Key::F5);
    ui.wait_for_label("Breakpoint at");
    assert_eq!(ui.snapshot().machine.read_register("x"), Some(1));
}

#[test]
fn the_timeline_seeks_to_the_start() {
    let mut ui = UiHarness::with_file("game.bas", COUNTER);
    ui.run_console_line("continue 100");
    ui.wait_for_label("Paused at 20");
    ui.click_at(ui.harness.get_by_label("Timeline").rect().left_center() + egui::vec2(2.0, 0.0));
    ui.wait_for_label("Paused at 10:1");
    assert!(ui.snapshot().variables.is_empty());
}

#[test]
#[ignore = "needs ../shared"]
fn bastilude_as_printed_fails_because_its_peek_misses() {
    let mut ui = UiHarness::with_shared("bastilude-as-printed.bas");
    ui.press_key(Key::F5);
    ui.wait_for_label("2 Variable not found, 10:1");
    assert_eq!(ui.current_statement_text(), "LET t=t*(t>s)+s*(t<=s)");
    ui.wait_for_label("A variable is used before");
    ui.click_containing("t: Variable not found");
    ui.wait_for_label("Nothing has written t");

    ui.run_action("Show Profile");
    ui.click("Sort by: Time");
    ui.click("Location");
    ui.wait_until("the profile", |ui| ui.app().workspace.emulator.as_ref().unwrap().profile.is_some());
    let game = ui.app().workspace.emulator.as_ref().unwrap();
    let mut rows = game.profile.as_ref().unwrap().rows.iter();
    assert_eq!(rows.find(|row| game.find_source_text(row.location) == "LET t=0").unwrap().hits, 0);

    ui.select_text("PEEK 25102");
    ui.press_key(Key::F9);
    ui.press_shortcut(Modifiers::SHIFT, Key::F6);
    ui.wait_for_label("Breakpoint at 1:10");
    ui.run_action("Watch this expression");
    let read = ui.snapshot().machine.peek(25102);
    assert_ne!(read, 128);
    ui.wait_for_label(&format!("PEEK 25102 = {read}"));
}

#[test]
#[ignore = "needs ../shared"]
fn buster_bills_countdown_leads_to_the_mistyped_line() {
    let mut ui = UiHarness::with_shared("buster-bill.bas");
    for command in ["continue 300", "press x 20", "break 500 if t>10 AND t<44", "continue 20000"] {
        ui.run_console_line(command);
    }
    ui.wait_for_label("Breakpoint at 500:1");
    let number = |name: &str| {
        ui.snapshot().variables.iter().find(|(known, _)| known == name).unwrap().1.as_number().unwrap() as usize
    };
    let (row, column) = (number("b1") + 1 - number("t") % 2, number("b2"));
    ui.click_cell(row, column);
    ui.wait_for_label("Paused at 190:3");
    assert!(ui.current_statement_text().starts_with("PRINT AT b1,b2"));
    ui.click_containing("t = 4");
    ui.click("Find writes");
    ui.click_containing("200:4: ");
    ui.wait_for_label("Paused at 200:4");
    assert_eq!(ui.current_statement_text(), "LET t=50-1*4");
}

#[test]
fn a_watchpoint_stops_at_a_collision_and_stepping_back_precedes_it() {
    let source = "// tenliner: c64 256\nBasicUpstart2(start)\n.var hit=$fb\n\
        start: sei\n ldx #63\n lda #$ff\nfill: sta $340,x\n dex\n bpl fill\n\
        lda #13\n sta $7f8\n sta $7f9\n lda #100\n sta $d001\n sta $d003\n sta $d002\n lda #40\n sta $d000\n\
        lda #3\n sta $d015\n\
        wait: lda $d012\n cmp #250\n bne wait\n inc $d000\n lda $d01e\n sta hit\n\
        leave: lda $d012\n cmp #250\n beq leave\n bne wait\n";
    let mut ui = UiHarness::with_file("shooter.asm", source);
    ui.run_console_line("watch hit if [hit]>0");
    ui.press_key(Key::F6);
    ui.wait_for_label("0 -> 3");
    let gap = |ui: &UiHarness| ui.snapshot().list_sprites()[1].x - ui.snapshot().list_sprites()[0].x;
    assert_eq!(gap(&ui), 22, "they met 23 apart, and the first has moved once since");
    for _ in 0..3 {
        ui.step_with_key(Key::F7);
    }
    assert_eq!((ui.current_statement_text(), gap(&ui)), ("inc $d000", 23));
    ui.run_action("Show Video");
    ui.wait_for_label("Sprite 0 hit");
}

#[test]
fn a_game_is_saved_as_a_script_that_replays_it() {
    let mut ui =
        UiHarness::with_file("game.bas", "# tenliner: spectrum48\n10 RANDOMIZE: PAUSE 0: PRINT RND: PAUSE 0\n");
    ui.press_key(Key::F5);
    ui.wait_for_label("Waiting for a key");
    ui.press_key(Key::J);
    ui.wait_for_screen_text(".");
    ui.step_with_key(Key::F6);
    let played = ui.snapshot().machine.compute_state_hash();
    ui.run_action("Save the game as a script");
    ui.wait_for_label("Name or path");
    ui.press_key(Key::Enter);
    ui.wait_for_label("Wrote game.play");
    ui.open_file("game.play");
    ui.wait_for_label("The script has ended");
    assert_eq!(ui.snapshot().machine.compute_state_hash(), played);
}

#[test]
fn a_playtest_finding_opens_at_its_fault() {
    let listing = "# tenliner: spectrum48\n10 LET x=28\n20 LET x=x+(INKEY$=\"p\"): PRINT AT 0,x;: GO TO 20\n";
    let mut ui = UiHarness::with_file("game.bas", listing);
    ui.click("Playtest");
    ui.wait_until("a finding", |ui| ui.has_label("1 fault") || ui.has_label("reached"));
    if ui.has_label("Stop playtest") {
        ui.click("Stop playtest");
    }
    ui.click_containing("Integer out of range");
    ui.wait_for_label("x = 32");
    assert_eq!(ui.current_statement_text(), "PRINT AT 0,x;");
}
