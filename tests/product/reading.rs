//! No row of a listing is dropped, joined or given another meaning without a diagnostic that `build` shows.

use tenliner::basic::{self, Listing};
use tenliner::common::{Model, Severity};
use tenliner::debug::Debugger;
use tenliner::machine::Machine;
use tenliner::platform::c64::hardware::{C64, Roms};
use tenliner::project::BootOptions;
use tenliner::shrink;

use crate::support::{create_command, create_program, list_c64_boot_options, tokenize_first_line};

const SPECTRUM: Model = Model::Spectrum48;
const C64_MODEL: Model = Model::C64;

/// The rules of the warnings and errors, which are what `build` shows.
fn list_rules(listing: &Listing) -> Vec<&'static str> {
    listing
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.severity > Severity::Hint)
        .map(|diagnostic| diagnostic.rule)
        .collect()
}

/// Asserts that `text` stores the program of `expected`, with diagnostics of `expected_rules` only.
#[track_caller]
fn assert_reads_as(model: Model, text: &str, expected: &str, expected_rules: &[&str]) {
    let listing = Listing::new(text, model);
    let expected = Listing::new(expected, model);
    assert_eq!(
        basic::format_listing(&listing.program, model),
        basic::format_listing(&expected.program, model),
        "{text}"
    );
    assert_eq!(list_rules(&listing), expected_rules, "{text}");
}

fn run_program(text: &str, model: Model) -> Debugger {
    let mut debugger = Debugger::new(create_program(text, model), BootOptions::default()).unwrap();
    debugger.run_to(debugger.history().frame_to_cycle(30));
    debugger
}

fn run_to_screen(text: &str, model: Model) -> String {
    run_program(text, model).machine().read_screen_text().join("\n")
}

#[test]
fn a_final_backslash_does_not_consume_the_next_line() {
    let rules = ["stray-backslash"];
    assert_reads_as(SPECTRUM, "10 REM ship: /\\\n20 LET a=3", "10 REM ship: /\\{92}\n20 LET a=3", &rules);
    assert_reads_as(SPECTRUM, "10 IF a THEN REM /\\\n\n# note\n20 CLS", "10 IF a THEN REM /\\{92}\n20 CLS", &rules);
    assert_reads_as(SPECTRUM, "10 REM /\\", "10 REM /\\{92}", &rules);
    assert_reads_as(SPECTRUM, "REM /\\\n@top:\nGO TO @top", "10 REM /\\{92}\n12 GO TO 12", &rules);
    assert_reads_as(SPECTRUM, "10 CLS:\\\n20 STOP", "10 CLS:\n20 STOP", &rules);
    assert_reads_as(C64_MODEL, "10 goto 1\\\n20 print", "10 goto 1\n20 print", &rules);
    assert_reads_as(C64_MODEL, "10 if a then rem /\\\n20 print", "10 if a then rem /£\n20 print", &[]);
    assert_reads_as(C64_MODEL, "10 if a=\\\n20 goto 10", "10 if a=20 goto 10", &[]);
    assert_reads_as(SPECTRUM, "10 REM two \\\nrows", "10 REM two rows", &[]);
}

#[test]
fn code_that_is_joined_to_the_line_above_gets_a_warning() {
    for (model, text) in [
        (SPECTRUM, "REM /\\\nLET lives=3"),
        (SPECTRUM, "10 REM title\nPRINT 1\n20 CLS"),
        (SPECTRUM, "10 REM demo 20 PRINT 1"),
        (C64_MODEL, "10 print a\nb=3\n20 end"),
        (C64_MODEL, "10 goto 20\nprint 1\n20 end"),
        (C64_MODEL, "10 if a then 20\nprint 1\n20 end"),
        (C64_MODEL, "10 data 1,2\nprint 1\n20 end"),
    ] {
        assert_eq!(list_rules(&Listing::new(text, model)), ["joined-row"], "{text}");
    }
    assert_reads_as(SPECTRUM, "10 PRINT 1;\nINK 2\n20 CLS:\nSTOP", "10 PRINT 1;INK 2\n20 CLS: STOP", &[]);
}

#[test]
fn code_that_is_left_out_gets_a_warning() {
    for (model, text, rule) in [
        (SPECTRUM, "l0 BORDER 2\n20 CLS", "no-line-number"),
        (SPECTRUM, "> 10 BORDER 2\n20 CLS", "no-line-number"),
        (SPECTRUM, "10a=1\n20 CLS", "no-line-number"),
        (SPECTRUM, "```\n10 PRINT \"the longest\"\n```\nThen:\n```\n20 CLS\n```", "skipped-code"),
        (C64_MODEL, "a=1\nprinta:\nend", "unused-label"),
    ] {
        assert_eq!(list_rules(&Listing::new(text, model)), [rule], "{text}");
    }
    assert_reads_as(SPECTRUM, "My game\n10 CLS", "10 CLS", &[]);
    assert_reads_as(SPECTRUM, "PRINT \"```\"\nPRINT \"```\"", "10 PRINT \"£££\"\n12 PRINT \"£££\"", &[]);
}

#[test]
fn a_line_number_may_end_with_a_dot_or_a_bracket() {
    assert_reads_as(SPECTRUM, "10. BORDER 2\n20.CLS\n30) PRINT 1", "10 BORDER 2\n20 CLS\n30 PRINT 1", &[]);
    assert_reads_as(C64_MODEL, "10. a=1\n20. print a", "10 a=1\n20 print a", &[]);
    assert_reads_as(SPECTRUM, "1. Load the tape\n10 CLS", "10 CLS", &["no-line-number"]);
}

#[test]
fn a_semicolon_begins_a_comment_unless_it_continues_print() {
    for comment in ["; a comment", ";comment", ";; prints the score", "; ----", ";\n; note\n;"] {
        assert_reads_as(SPECTRUM, &format!("10 PRINT 1\n{comment}\n20 CLS"), "10 PRINT 1\n20 CLS", &[]);
        assert_reads_as(C64_MODEL, &format!("10 print 1\n{comment}\n20 end"), "10 print 1\n20 end", &[]);
    }
    assert_reads_as(SPECTRUM, "CLS\n; a\nSTOP", "10 CLS\n12 STOP", &[]);
    assert_reads_as(SPECTRUM, "10 PRINT 1\n;\"b\"\n;AT 1,2;3", "10 PRINT 1;\"b\";AT 1,2;3", &[]);
    assert_reads_as(SPECTRUM, "10 PRINT 1\n; a", "10 PRINT 1;a", &["joined-row"]);
}

#[test]
fn a_wrapped_string_may_continue_with_a_comment_mark() {
    let line = format!("10 print\"{}\":end", "#".repeat(40));
    assert_reads_as(C64_MODEL, &format!("{}\n{}", &line[..40], &line[40..]), &line, &[]);
}

#[test]
fn build_shows_the_warnings_about_layout() {
    let directory = tempfile::tempdir().unwrap();
    let source = "10 PRINT 1\n; a comment\n20 PRINT \"{A}\"\n30 PRINT \"\\a\"\n10 PRINT 2\n";
    std::fs::write(directory.path().join("game.bas"), source).unwrap();
    let result = create_command("build game.bas -o game.tap").current_dir(directory.path()).assert().success();
    let messages = String::from_utf8_lossy(&result.get_output().stderr).into_owned();
    assert_eq!(messages.matches("warning[").count(), 2, "{messages}");
    assert!(messages.contains("[mixed-escapes]") && messages.contains("[line-order]"), "{messages}");
}

#[test]
fn a_few_lower_case_letters_do_not_shift_the_capitals_of_a_file() {
    for (text, expected_body, expected_rules) in [
        ("1 PRINT\"PRESS Y\"\n2 PRINT\"km\"", &b"\x99\"PRESS Y\""[..], &["letter-case"][..]),
        ("1 PRINT\"Press Y\"\n2 IF A$<>\"Y\" THEN 2", b"\x99\"PRESS Y\"", &["letter-case"]),
        ("1 PRINT\"Press Y\"\n2 IF A$<>\"y\" THEN 2", b"\x99\"\xD0RESS \xD9\"", &["letter-case"]),
        ("1 PRINT\"ABc\"\n2 PRINT CHR$(14)", b"\x99\"\xC1\xC2C\"", &[]),
        ("#!capitals shifted\n1 PRINT\"ABc\"", b"\x99\"\xC1\xC2C\"", &[]),
        ("#!capitals plain\n1 print\"Abc\"", b"\x99\"ABC\"", &[]),
    ] {
        assert_eq!(tokenize_first_line(text, C64_MODEL), expected_body, "{text}");
        assert_eq!(list_rules(&Listing::new(text, C64_MODEL)), expected_rules, "{text}");
    }
}

#[test]
fn mathematical_symbols_in_code_are_operators() {
    let expected = "1 IF a<>1 AND b<=2 OR c>=3 THEN DATA 2*PI/4,a<>b";
    assert_reads_as(SPECTRUM, "1 IF a≠1 AND b≤2 OR c≥3 THEN DATA 2×π÷4,a=\u{338}b", expected, &[]);
    assert_reads_as(C64_MODEL, "1 data 1:if a≠1 then print 2×π", "1 data 1:if a<>1 then print 2*{pi}", &[]);
    assert_reads_as(SPECTRUM, "1 LET tremor=2×3", "1 LET tremor=2*3", &[]);
    assert_reads_as(SPECTRUM, "1 PRINT \"2×3\"", "1 PRINT \"2x3\"", &["foreign-character"]);
    for (model, text) in [(SPECTRUM, "1 PRINT √4"), (SPECTRUM, "1 PRINT α"), (C64_MODEL, "1 print 1½")] {
        let error = create_program(text, model).ensure_built().unwrap_err().to_string();
        assert!(error.contains("has no equivalent"), "{error}");
    }
}

#[test]
fn typographic_quotes_inside_a_string_do_not_end_it() {
    assert_reads_as(C64_MODEL, "1 print\"a “b” c\"", "1 print\"a 'b' c\"", &["foreign-character"; 2]);
    assert_reads_as(C64_MODEL, "1 print\"a”;“b\"", "1 print\"a\";\"b\"", &[]);
}

#[test]
fn key_names_give_the_codes_of_the_keyboard_tables() {
    const UNSHIFTED_TABLE: u16 = 0xEB81;
    const MODIFIER_TABLES: [(&str, u16); 3] = [("shift", 0xEBC2), ("cbm", 0xEC03), ("ctrl", 0xEC78)];
    for boot_options in list_c64_boot_options() {
        let c64 = C64::boot(Roms::from_firmware(&boot_options.firmware));
        let mut checked_count = 0;
        for index in 0..64 {
            let key = match c64.peek(UNSHIFTED_TABLE + index) {
                b' ' => "space".to_owned(),
                92 => "pound".to_owned(),
                95 => "arrow left".to_owned(),
                code @ b'!'..=b'^' => char::from(code).to_string(),
                _ => continue,
            };
            for (modifier, table) in MODIFIER_TABLES {
                let expected = c64.peek(table + index);
                if expected != 0xFF {
                    let body = tokenize_first_line(&format!("1 rem{{{modifier}-{key}}}"), C64_MODEL);
                    assert_eq!(body[1..], [expected], "{modifier}-{key}");
                    checked_count += 1;
                }
            }
        }
        assert_eq!(checked_count, 143);
    }
    assert_eq!(tokenize_first_line("1 ?\"{sh asterisk}\"", C64_MODEL), b"\x99\"\xC0\"");
    assert_eq!(tokenize_first_line("1 ?{shift-^}", C64_MODEL), b"\x99\xFF");
}

#[test]
fn the_spaces_that_end_an_open_string_are_stored() {
    assert_eq!(tokenize_first_line("10 print\"ab  \r\n20 print\"cd \"", C64_MODEL), b"\x99\"ab  ".to_ascii_uppercase());
    assert_eq!(tokenize_first_line("10 rem 5\" disk \n", C64_MODEL), b"\x8F 5\" DISK");
    assert_reads_as(C64_MODEL, "1 print\"a  \n2 end  \n3 end  ", "1 print\"a\n2 end\n3 end", &["trailing-spaces"]);
}

#[test]
fn setting_a_reserved_variable_is_an_error_that_names_it() {
    for (statement, name) in [
        ("stick=peek(56320)", "ST,"),
        ("time=5", "TI,"),
        ("for st=1 to 2:next", "ST,"),
        ("read a,ti:data 1,2", "TI,"),
        ("title$=\"hi\"", "TI$,"),
    ] {
        let text = format!("10 {statement}");
        let error = Listing::new(&text, C64_MODEL).diagnostics.remove(0);
        assert!(error.severity == Severity::Error && error.message.contains(name), "{error:?}");
        assert!(run_program(&text, C64_MODEL).history().termination().unwrap().is_error, "{text}");
    }
    let valid = "10 ti$=\"000000\":st$=\"a\":st%=1:ti(1)=st+ti";
    assert!(Listing::new(valid, C64_MODEL).diagnostics.is_empty());
    assert!(!run_program(valid, C64_MODEL).history().termination().unwrap().is_error);
}

#[test]
fn text_that_never_runs_is_a_warning_and_can_be_shrunk() {
    for (model, text) in [
        (C64_MODEL, "10 on 1 gosub 30menu:print 42:end\n30 return"),
        (C64_MODEL, "10 goto 20:skip this\n20 read a:print a:end:the end:data 42"),
        (C64_MODEL, "10 print 42:end\n20 written in 1984"),
        (SPECTRUM, "10 PRINT 42: STOP\n20 \\*me"),
        (SPECTRUM, "10 PRINT 42: STOP\n20 ON ERR GO TO 10"),
    ] {
        let listing = Listing::new(text, model);
        assert!(!listing.has_errors() && !listing.diagnostics.is_empty(), "{text}: {:?}", listing.diagnostics);
        let shrunk = shrink::shrink_unverified(&create_program(text, model), None).unwrap();
        assert!(shrunk.size.count_characters() < shrunk.original_size.count_characters(), "{text}");
        for version in [text, &shrunk.text] {
            assert!(run_to_screen(version, model).contains("42"), "{version}");
        }
    }
    assert!(Listing::new("10 STOP: DATA 1+", SPECTRUM).has_errors());
    assert!(Listing::new("10 if a then end\n20 not code", C64_MODEL).has_errors());
    assert!(run_to_screen("10 IF RND>2 THEN \\*1984\n20 PRINT 42", SPECTRUM).contains("42"));
    assert!(Debugger::new(create_program("10 ON ERR GO TO 10", SPECTRUM), BootOptions::default()).is_err());
}

#[test]
fn a_basin_starting_line_past_the_end_is_ignored() {
    let read_autostart = |text: &str| Listing::new(text, SPECTRUM).program.autostart;
    assert_eq!(read_autostart("Check 00000000\nAuto 8224\n\n10 CLS\n20 CLS"), Some(10));
    assert_eq!(read_autostart("Auto 15\n10 CLS\n20 CLS"), Some(15));
    assert_eq!(read_autostart("#!autostart 8224\n10 CLS"), Some(8224));
}

#[test]
fn keywords_that_the_c64_reads_as_names_identify_the_spectrum() {
    for text in ["10 PRINT BIN 00000101", "10 PRINT PI"] {
        assert_eq!(basic::detect_model(text), Some(SPECTRUM), "{text}");
    }
}

#[test]
fn edits_use_the_escapes_of_a_bas2tap_file() {
    assert_eq!(Listing::new("1 PRINT \"{A}\"", SPECTRUM).escape_string(&[145, 128, 92]), "{B}{80}{5C}");
}
