//! What the debugger's views show: variables, chips, raster events, traces, memory search and banks.

use tenliner::common::Model;
use tenliner::debug::{
    Console, Debugger, MemorySearch, RasterEventKind, SearchFilter, TaskProgress, ValueSize, list_raster_events,
};
use tenliner::machine::chips::FieldDecoration;
use tenliner::project::BootOptions;

use crate::support::{create_debuggers, create_program, run_script};

const RASTER_PROGRAM: &str = "BasicUpstart2(start)\n\
    start: sei\n lda #$7f\n sta $dc0d\n lda $dc0d\n lda #$35\n sta 1\n lda #<irq\n sta $fffe\n lda #>irq\n sta $ffff\n\
    lda #$1b\n sta $d011\n lda #100\n sta $d012\n lda #1\n sta $d019\n sta $d01a\n cli\n jmp *\n\
    irq: lda #2\nborder: sta $d020\n asl $d019\n rti\n";
/// Writes 11 to bank 0 and 22 to bank 1 at one address, then the screen through bank 5 at $C000.
const BANKS_PROGRAM: &str = "10 CLEAR 32767: POKE 50000,11\n20 POKE 23388,17: OUT 32765,17: POKE 50000,22\n\
    30 POKE 23388,21: OUT 32765,21: POKE 49152,255\n40 POKE 23388,16: OUT 32765,16\n50 PAUSE 0\n";

pub fn create_debugger(text: &str, model: Model) -> Debugger {
    Debugger::new(create_program(text, model), BootOptions::default()).unwrap()
}

#[track_caller]
pub fn get_error(debugger: &mut Debugger, line: &str) -> String {
    Console::default().run_line(debugger, line, &TaskProgress::default()).unwrap_err().to_string()
}

/// Lists each field of the chip `name` as `section/label: text`.
fn list_fields(debugger: &Debugger, name: &str) -> Vec<(String, FieldDecoration)> {
    let chips = debugger.machine().model().spec().chips.decode_chips(debugger.machine());
    let sections = chips.into_iter().find(|chip| chip.name == name).unwrap().sections;
    let mut fields = Vec::new();
    for section in sections {
        for field in section.fields {
            fields.push((format!("{}/{}: {}", section.title, field.label, field.text), field.decoration));
        }
    }
    fields
}

#[track_caller]
fn assert_fields(debugger: &Debugger, name: &str, expected_fields: &[&str]) {
    let fields: Vec<String> = list_fields(debugger, name).into_iter().map(|(text, _)| text).collect();
    for expected in expected_fields {
        assert!(fields.iter().any(|field| field == expected), "{expected} is not in {fields:#?}");
    }
}

#[test]
fn assembly_variables_have_their_sizes_and_exclude_constants_and_code() {
    let source = ".const LIVES = 2\n.const BORDER = $d020\n.const SCREEN = $0400\n.const lives = 2\n.const pointer = $fb\n\
        .label count = $20\n.macro Increment(word) { inc word+1\n inc word }\nBasicUpstart2(start)\n\
        start: lda #LIVES\n sta lives\n sta BORDER\n sta SCREEN,x\n lda #$34\n sta pointer\n sta count\n lda #$12\n\
        sta pointer+1\n sta count+1\n lda (pointer),y\n Increment(player_high_score)\n ldx #1\n lda sine,x\n\
        sta enemy_x,x\npatch: lda #0\n inc patch+1\n lda patch\ndone: jmp done\n\
        player_high_score: .word 1000\nsine: .byte 5, 6\nenemy_x: .byte 1, 2\n .byte 3\nunused: .byte 9\n";
    let mut debugger = create_debugger(source, Model::C64);
    run_script(&mut debugger, "break done|continue");
    let format_variables = |debugger: &Debugger| -> Vec<String> {
        let variables = debugger.inspect().list_typed_variables().into_iter();
        variables.map(|(name, value)| format!("{name}={}", debugger.formatter().format_value(&value))).collect()
    };
    let expected = ["lives=2", "count=4660", "pointer=4660", "player_high_score=1257", "enemy_x=[1, 6, 3]"];
    assert_eq!(format_variables(&debugger), expected);
    run_script(&mut debugger, "set word player_high_score=513");
    assert_eq!(format_variables(&debugger)[3], "player_high_score=513");

    // The reference table calls $FB FREKZP.
    let listing = run_script(&mut debugger, "disassemble start 12").join("\n");
    assert!(listing.contains("sta pointer ") && listing.contains("sta pointer+1 "), "{listing}");
}

#[test]
fn a_scope_is_not_a_variable_and_is_left_out_of_a_unique_name() {
    let source = "BasicUpstart2(game)\ngame: {\n inc ship.x\n inc alien.x\n inc alien.speed\n rts\n\
        ship: { x: .byte 0 }\nalien: { x: .byte 0\n speed: .byte 0 }\n}";
    let mut debugger = create_debugger(source, Model::C64);
    let names: Vec<String> = debugger.inspect().list_typed_variables().into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["game.ship.x", "game.alien.x", "game.alien.speed"]);
    let listing = run_script(&mut debugger, "disassemble game 3").join("\n");
    assert!(["inc ship.x ", "inc alien.x ", "inc speed "].iter().all(|text| listing.contains(text)), "{listing}");
    // MAIN is a routine of the ROM.
    assert!(get_error(&mut debugger, "break main").contains("neither a register nor a label"));
}

#[test]
fn a_cell_of_the_shadow_screen_is_traced_to_its_bank() {
    let listing = "10 CLEAR 32767: PRINT \"A\"\n20 POKE 23388,23: OUT 32765,23: FOR i=0 TO 7: POKE 49152+256*i,PEEK (15888+i): NEXT i\n\
        30 POKE 23388,24: OUT 32765,24\n40 PAUSE 0";
    let mut debugger = create_debugger(listing, Model::Spectrum128);
    let lines = run_script(&mut debugger, "break 40|continue|who cell 0,0");
    assert!(lines[0].starts_with("20:4 ") && lines[0].ends_with("-> \"B\""), "{lines:?}");
}

#[test]
fn a_breakpoint_can_depend_on_the_bank() {
    let mut debugger = create_debugger(BANKS_PROGRAM, Model::Spectrum128);
    run_script(&mut debugger, "break $1E80 if bank=1|continue|expect at 20:3");
}

#[test]
fn a_loop_is_shown_as_written_with_the_current_value_beside_it() {
    for mut debugger in create_debuggers("10 FOR y=1 TO 19\n20 NEXT y", "10 FOR Y=1 TO 19\n20 NEXT Y") {
        let lines = run_script(&mut debugger, "break 20 hit 14|continue|where");
        assert_eq!(lines[1].to_lowercase(), "  in for y=1 to 19 from 10:1: y is 14, limit 19");
    }
}

#[test]
fn the_c64_chips_are_decoded() {
    // The Programmer's Reference Guide gives 7493 for A4 on a PAL machine.
    let listing = "10 poke56576,peek(56576)and252or2:poke53272,56:poke53265,59:poke53270,216:poke53280,14\n\
        20 s=54272:pokes,7493and255:pokes+1,7493/256:pokes+3,8:pokes+5,41:pokes+4,65:pokes+24,31\n30 goto30";
    let mut debugger = create_debugger(listing, Model::C64);
    run_script(&mut debugger, "break 30|continue");
    let display = ["Display/Mode: multicolour bitmap", "Display/Screen: $4C00", "Display/Bitmap: $6000"];
    assert_fields(&debugger, "VIC-II", &display);
    let border = ("Colours/Border: 14 light blue".to_owned(), FieldDecoration::Colour(14));
    assert!(list_fields(&debugger, "VIC-II").contains(&border));
    let voice = [
        "Voice 1/Note: A4 +0 cents, 440.0 Hz",
        "Voice 1/Waveform: pulse",
        "Voice 1/Pulse width: 50.0%",
        "Voice 1/Attack, decay: 16 ms, 750 ms",
        "Filter and volume/Mode: low-pass",
    ];
    assert_fields(&debugger, "SID", &voice);
    assert_fields(&debugger, "CIA 1", &["Timer A/State: running, continuous", "Interrupts (IRQ)/Enabled: timer A"]);
    assert_fields(&debugger, "6510", &["Memory map/$A000–$BFFF: BASIC ROM", "Memory map/$D000–$DFFF: I/O"]);
}

#[test]
fn the_spectrum_chips_are_decoded() {
    // 1,773,450 Hz / 16 / 252 is 439.8 Hz. The ROM's interrupt handler selects another register, so PAUSE waits for it.
    let listing = "10 BORDER 2: FOR i=1 TO 3: READ r,v: PAUSE 1: OUT 65533,r: OUT 49149,v: NEXT i: DATA 2,252,7,221,9,12\n\
        20 POKE 23388,24: OUT 32765,24\n30 GO TO 30";
    let mut debugger = create_debugger(listing, Model::Spectrum128);
    run_script(&mut debugger, "break 30|continue");
    assert_fields(
        &debugger,
        "ULA",
        &["Display/Border: 2 red", "Display/Pixels: 7:$C000", "Paging/Screen: bank 7, shadow"],
    );
    let channels = [
        "Channel A/Waveform: none",
        "Channel B/Note: A4 -1 cents, 439.8 Hz",
        "Channel B/Waveform: square",
        "Channel B/Volume: 12 of 15",
        "Channel C/Waveform: noise",
    ];
    assert_fields(&debugger, "AY", &channels);
}

#[test]
fn a_raster_interrupt_and_its_writes_are_on_their_line() {
    let mut debugger = create_debugger(RASTER_PROGRAM, Model::C64);
    run_script(&mut debugger, "continue 5");
    let (events, timing) = (list_raster_events(debugger.history()), Model::C64.spec().timing);
    let [interrupt, border, acknowledge] = events[..] else { panic!("{events:#?}") };
    assert_eq!(interrupt.kind, RasterEventKind::Interrupt { source: "raster IRQ" });
    assert!(
        matches!(border.kind, RasterEventKind::Write { target, address: 0xD020, value: 2 } if target.register == "border")
    );
    assert!(matches!(acknowledge.kind, RasterEventKind::Write { address: 0xD019, .. }));
    assert_eq!(timing.to_raster_position(interrupt.cycle).0, 100);
    // The entry takes 7 cycles and LDA 2, and STA writes in its fourth.
    assert_eq!(border.cycle - interrupt.cycle, 7 + 2 + 3);

    debugger.seek(border.instruction_cycle);
    run_script(&mut debugger, "expect at border");
    assert_eq!(list_raster_events(debugger.history()), events);
}

#[test]
fn a_spectrum_frame_has_one_interrupt_and_its_border_writes() {
    for model in [Model::Spectrum48, Model::Spectrum128] {
        let mut debugger = create_debugger("10 BORDER 5: GO TO 10", model);
        for _ in 0..10 {
            run_script(&mut debugger, "continue 2");
            let events = list_raster_events(debugger.history());
            let (interrupts, writes): (Vec<_>, Vec<_>) =
                events.into_iter().partition(|event| matches!(event.kind, RasterEventKind::Interrupt { .. }));
            assert_eq!(interrupts.len(), 1, "{model}");
            assert_eq!(interrupts[0].instruction_address, 0x38);
            assert_eq!(model.spec().timing.to_raster_position(interrupts[0].cycle).0, 0);
            let is_border_write =
                |kind| matches!(kind, RasterEventKind::Write { target, value: 5, .. } if target.device == "ULA");
            assert!(writes.iter().any(|event| is_border_write(event.kind)), "{model}");
        }
    }
}

#[test]
fn a_trace_lists_statements_with_their_changes() {
    let spectrum = "10 DIM g(3): LET a=1\n20 LET a=a+1: LET g(2)=7: POKE 30000,0: POKE 30000,9\n30 STOP";
    let c64 = "10 dim g(3):a=1\n20 a=a+1:g(2)=7:poke 30000,0:poke 30000,9\n30 stop";
    for mut debugger in create_debuggers(spectrum, c64) {
        assert!(run_script(&mut debugger, "trace 5").is_empty());
        let lines = run_script(&mut debugger, "step 2|set a=40|step 4|trace 100");
        let summarize = |line: &String| format!("{} {}", &line[..4], line.split_once(" ; ").unwrap().1.to_lowercase());
        let rows: Vec<String> = lines.iter().map(summarize).collect();
        assert_eq!(rows[..4], ["10:1 g() created", "10:2 a: unset -> 1", "20:1 a: 40 -> 41", "20:2 g(2): 0 -> 7"]);
        assert_eq!(rows[5..], ["20:4 [$7530]: 0 -> 9"]);
        assert_eq!(run_script(&mut debugger, "trace 2"), lines[4..]);
        assert!(get_error(&mut debugger, "trace 100001").contains("the limit is 100000"));
    }
}

#[test]
fn a_trace_lists_instructions_as_they_were_when_they_ran() {
    let source = "BasicUpstart2(start)\nstart: sei\n ldx #1\nload: ldx #0\n inc load+1\n stx $fb\ndone: jmp done";
    let mut debugger = create_debugger(source, Model::C64);
    let lines = run_script(&mut debugger, "poke $fb 5|break done|continue|trace 3");
    let rows: Vec<&str> = lines.iter().map(|line| line.split_once(": ").unwrap().1).collect();
    let expected = [
        "ldx #$00  ; x: 1 -> 0, flags: Z=1",
        "inc $0812  ; flags: Z=0, [$0812]: 0 -> 1",
        "stx FREKZP  ; [$00FB]: 5 -> 0",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn a_halt_is_one_row_of_a_trace() {
    let mut debugger = create_debugger("10 PAUSE 0", Model::Spectrum48);
    let lines = run_script(&mut debugger, "continue 5|break $38|continue|tracei 2");
    assert!(
        !lines[0].contains("halt") && lines[1].contains("halt") && lines[1].ends_with("then frame interrupt, IM 1"),
        "{lines:?}"
    );
}

#[test]
fn a_memory_search_narrows_to_a_counter() {
    let spectrum = "10 FOR i=200 TO 1 STEP -1: POKE 50000,i\n20 NEXT i";
    let c64 = "10 for i=200 to 1 step -1:poke 50000,i\n20 next i";
    for mut debugger in create_debuggers(spectrum, c64) {
        run_script(&mut debugger, "break 20|continue");
        let mut search = MemorySearch::new(debugger.machine(), ValueSize::Byte);
        let filters =
            [SearchFilter::Decreased, SearchFilter::Changed, SearchFilter::parse("-1", ValueSize::Byte).unwrap()];
        for filter in filters.into_iter().cycle().take(30) {
            run_script(&mut debugger, "continue");
            search.apply_filter(debugger.machine(), filter);
        }
        let count_before = search.candidate_count();
        search.apply_filter(debugger.machine(), SearchFilter::Increased);
        assert_eq!(search.candidate_count(), 0);
        search.undo_filter();
        assert_eq!(search.candidate_count(), count_before);
        search.apply_filter(debugger.machine(), SearchFilter::EqualTo(170));
        // The interpreter's own copies of the counter remain too.
        assert!(search.candidate_count() < 10);
        let mut candidates =
            (0..search.candidate_count()).map(|index| search.read_candidate(debugger.machine(), index));
        let expected = if debugger.machine().model() == Model::Spectrum128 { "0:$C350" } else { "$C350" };
        assert!(candidates.any(|candidate| candidate.address.to_string() == expected));
    }
    assert!(SearchFilter::parse("256", ValueSize::Byte).is_err());
}

#[test]
fn a_bank_can_be_read_written_and_searched_while_it_is_paged_out() {
    let mut debugger = create_debugger(BANKS_PROGRAM, Model::Spectrum128);
    let lines =
        run_script(&mut debugger, "break 50|continue|print [0:50000]|print [1:$0350]|print peek 5:$4000|who 1:50000");
    assert_eq!(lines[..3], ["11", "22", "255"]);
    assert!(lines.len() == 4 && lines[3].starts_with("20:3 ") && lines[3].contains("0 -> 22"), "{lines:?}");

    let lines = run_script(&mut debugger, "poke 3:$C000 1 2|print word 3:$C000|print [$C000]|who 3:$C001");
    assert_eq!(lines[..2], ["513", "0"]);
    assert!(lines[2].starts_with("debugger ") && lines[2].ends_with("by poke 3:$C000 1 2"), "{lines:?}");
    let mut replayed = create_debugger(BANKS_PROGRAM, Model::Spectrum128);
    run_script(&mut replayed, &debugger.history().export_script().unwrap());
    assert_eq!(replayed.machine().compute_state_hash(), debugger.machine().compute_state_hash());

    assert_eq!(get_error(&mut debugger, "who 8:$C000"), "there is no bank 8; banks are 0 to 7");
    assert_eq!(get_error(&mut debugger, "who 3:$8000"), "$8000 is not in bank 3; write $C000 to $FFFF");
    assert!(get_error(&mut debugger, "watch 3:$3000..$C000").contains("past the end of its bank"));
    assert!(get_error(&mut create_debugger("10 STOP", Model::Spectrum48), "who 1:$C000").contains("has no banks"));
}

#[test]
fn a_watchpoint_follows_its_bank() {
    for (target, expected_writers) in [
        ("50000", &["10:2"][..]),
        ("1:50000", &["20:3"]),
        ("any:50000", &["10:2", "20:3"]),
        ("any:50000 if [1:50000]=22", &["20:3"]),
        ("16384 if PEEK 16384=255", &["30:3"]),
    ] {
        let mut debugger = create_debugger(BANKS_PROGRAM, Model::Spectrum128);
        run_script(&mut debugger, &format!("watch {target}|break 50"));
        let mut writers = Vec::new();
        while !run_script(&mut debugger, "continue|where")[0].starts_with("50:1") {
            writers.push(debugger.inspect().current_statement().unwrap().to_string());
        }
        assert_eq!(writers, expected_writers, "{target}");
    }
}
