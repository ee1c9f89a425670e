//! The machine-level views, driven through their widgets.

use tenliner::app::commands::InspectCommand;

use super::*;

const RASTER_PROGRAM: &str = "BasicUpstart2(start)\n\
    start: sei\n lda #$7f\n sta $dc0d\n lda $dc0d\n lda #$35\n sta 1\n lda #<irq\n sta $fffe\n lda #>irq\n sta $ffff\n\
    lda #$1b\n sta $d011\n lda #100\n sta $d012\n lda #1\n sta $d019\n sta $d01a\n cli\n jmp *\n\
    irq: lda #2\n sta $d020\n dec the_frames_that_are_left\n asl $d019\n rti\nthe_frames_that_are_left: .word 1000\n";

impl UiHarness {
    fn run_until_paused(&mut self, command: &str) {
        let find_cycle = |ui: &UiHarness| Some(ui.app().workspace.emulator.as_ref()?.snapshot.machine.cycle());
        let cycle_before = find_cycle(self);
        self.run_console_line(command);
        self.wait_until(command, |ui| find_cycle(ui) != cycle_before && ui.snapshot().stop_status.is_some());
    }

    fn was_text_painted(&self, expected: &str) -> bool {
        let is_match = |shape: &egui::Shape| matches!(shape, egui::Shape::Text(text) if text.galley.text() == expected);
        self.harness.output().shapes.iter().any(|clipped| is_match(&clipped.shape))
    }
}

#[test]
fn a_word_with_a_long_name_shows_its_value_and_its_writes() {
    let mut ui = UiHarness::with_file("game.asm", RASTER_PROGRAM);
    ui.run_until_paused("continue 10");
    let value = ui.snapshot().variables[0].1.as_number().unwrap();
    assert!((990.0..=991.0).contains(&value), "{value}");
    ui.wait_until("the value", |ui| {
        ui.was_text_painted("the_frames_that_are_left") && ui.was_text_painted(&value.to_string())
    });
    ui.click_containing("the_frames_that_are_left = ");
    ui.click("Find writes");
    ui.wait_for_label(&format!(": {} to {value}", value + 1.0));
}

#[test]
fn an_event_and_a_trace_row_go_to_their_instructions() {
    let mut ui = UiHarness::with_file("game.asm", RASTER_PROGRAM);
    ui.run_until_paused("continue 10");
    ui.run_action("Show Events");
    ui.wait_for_label("Line 100: raster IRQ");
    ui.click("Line 100: VIC-II $D020 border");
    ui.wait_until("the write", |ui| ui.current_statement_text() == "sta $d020");
    ui.click("VIC-II");
    assert!(!ui.has_label("VIC-II $D020"));

    ui.run_action("Show Trace");
    ui.click_containing("lda #$02");
    ui.wait_until("the handler", |ui| ui.current_statement_text() == "lda #2");
    assert!(ui.has_label("lda #$02"), "the rows after the cursor must stay");
    ui.run_action("Show Chips");
    ui.wait_for_label("Compare: line 100");
}

#[test]
fn a_memory_search_finds_the_counter() {
    let mut ui = UiHarness::with_file("game.asm", RASTER_PROGRAM);
    ui.run_until_paused("continue 10");
    ui.run_action("Show Memory search");
    ui.wait_for_label("65536 candidates");
    ui.run_until_paused("continue 3");
    ui.run_action("Show Memory search");
    ui.click("Went down");
    ui.wait_until("the counter", |ui| ui.was_text_painted("the_frames_that_are_left"));
    ui.click("Undo filter");
    ui.wait_for_label("65536 candidates");
}

#[test]
fn memory_shows_and_edits_a_bank_that_is_paged_out() {
    let mut ui = UiHarness::with_file("game.bas", "# tenliner: spectrum128\n10 PAUSE 0\n");
    ui.run_until_paused("continue 2");
    ui.run_console_line("poke 3:$C010 77");
    ui.run_action("Show Memory");
    ui.click("Address or name");
    ui.type_text("3:$C010");
    ui.wait_for_label("3:$C010 (49168) holds 77");
    ui.click("Find writes to this byte");
    ui.wait_for_label("you: 0 to 77");
}

#[test]
fn labels_and_the_symbol_file_survive_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    let listing = "# tenliner: spectrum48\n10 POKE 40000,195: POKE 40001,64: POKE 40002,156: RANDOMIZE USR 40000\n";
    std::fs::write(directory.path().join("game.bas"), listing).unwrap();
    std::fs::write(directory.path().join("game.sym"), "after: EQU 0x9C43\n").unwrap();
    let mut ui = UiHarness::in_directory(directory.path());
    ui.open_file("game.bas");
    ui.run_until_paused("continue 10");
    ui.run_console_line("label 40004 typed_in_console");
    ui.wait_until("the label", |ui| !ui.app().workspace.preferences.labels.is_empty());
    let document_id = ui.app().workspace.active().unwrap().id;
    ui.harness.state_mut().queue_command(InspectCommand::EditLabel(document_id, 40000));
    ui.wait_until_idle();
    ui.type_text("forever\n");
    ui.harness.state_mut().queue_command(InspectCommand::ReadSymbolFile(directory.path().join("game.sym")));
    ui.wait_for_label("Loaded 1 label from game.sym");
    drop(ui);

    let mut ui = UiHarness::in_directory(directory.path());
    ui.open_file("game.bas");
    ui.run_until_paused("continue 10");
    ui.run_action("Show CPU");
    ui.click("Address or label");
    ui.type_text("forever");
    for label in ["$9C40 jp forever", "after:", "typed_in_console:"] {
        ui.wait_for_label(label);
    }
}

#[test]
fn a_code_block_opens_as_a_disassembly() {
    use tenliner::formats::tape::{Tape, TapeHeader};
    use tenliner::formats::{Format, Image};
    let mut tape = Tape::default();
    tape.push_file(TapeHeader::code("game", 32768), &[0xCD, 0x6B, 0x0D, 0x18, 0xFB]).unwrap();
    let mut ui = UiHarness::with_file("game.tap", Image::Tape(tape).write(Format::Tap).unwrap());
    ui.click("Files on this image: 1 file");
    ui.click("game");
    ui.wait_for_label("$8000 call CLS");
    ui.click("code_8000:");
    ui.type_text("main\n");
    ui.wait_for_label("$8003 jr main");
}

#[test]
fn stepping_in_a_code_block_keeps_its_listing_in_view() {
    let mut ui = UiHarness::with_file(
        "game.bas",
        "# tenliner: spectrum48\n10 POKE 40000,60: POKE 40001,201: SAVE \"inc\"CODE 40000,2\n20 RANDOMIZE USR 40000\n",
    );
    ui.run_until_paused("continue 20");
    ui.run_console_line("break 40000");
    ui.run_until_paused("press x");
    ui.run_console_line("continue");
    ui.wait_for_label("Breakpoint at $9C40");
    ui.run_action("Show Tape and disk");
    ui.click("Disassemble inc");
    ui.step_with_key(Key::F8);
    ui.wait_for_label("Paused at $9C41");
    ui.wait_for_label("$9C41 ret");
}

#[test]
fn the_private_use_characters_of_c64_studio_are_drawn_as_glyphs() {
    // Screen code $D3 is the reversed heart that stands for CLR.
    let ui = UiHarness::with_file("game.bas", "# tenliner: c64\n10 PRINT\"\u{EED3}A\":REM \u{EE53}\n");
    let glyphs = &ui.app().workspace.active().unwrap().analysis.glyphs;
    assert_eq!(glyphs.iter().map(|glyph| glyph.code).collect::<Vec<_>>(), [147, 211]);
}
