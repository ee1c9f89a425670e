//! A rewrite runs only where the program cannot observe it, and the check reports what it covered.

use std::fs;
use std::path::{Path, PathBuf};

use tenliner::basic::Listing;
use tenliner::basic::interpreter::StatementLocation;
use tenliner::common::{Category, Model};
use tenliner::debug::{Comparator, Debugger, compare};
use tenliner::optimizer;
use tenliner::project::BootOptions;
use tenliner::shrink::{self, ShrinkResult};

use super::SPECTRUM;
use crate::support::{create_command, create_program, run_script};

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/shrink").join(name)
}

fn read_fixture(name: &str) -> String {
    fs::read_to_string(get_fixture_path(name)).unwrap()
}

fn shrink_text(text: &str, model: Model, category: Option<Category>) -> ShrinkResult {
    shrink::shrink_program(&create_program(text, model), category, &BootOptions::default()).unwrap()
}

/// Runs `text`, types the password, and returns the screen's rows without line numbers, and any error.
pub fn run_with_password(text: &str, model: Model) -> Vec<String> {
    let mut debugger = Debugger::new(create_program(text, model), BootOptions::default()).unwrap();
    let script = format!("continue|{}|continue 300|screen", read_fixture("password.play").trim());
    let mut rows = run_script(&mut debugger, &script);
    let is_report = |row: &str| {
        ["break in", "error", "ready.", "stop statement", "0 ok"].iter().any(|word| row.to_lowercase().contains(word))
    };
    if model == SPECTRUM {
        rows.truncate(22);
    }
    rows.retain(|row| !row.trim().is_empty() && !is_report(row));
    rows.extend(debugger.history().termination().filter(|report| report.is_error).map(|report| report.message.clone()));
    rows.into_iter().map(|row| row.trim().to_lowercase()).collect()
}

#[test]
fn behaviour_that_the_check_cannot_reach_is_preserved() {
    for (name, model, category, expected) in [
        ("rounded-jump.bas", SPECTRUM, None, "hard"),
        ("val-through-fn.bas", SPECTRUM, None, "6"),
        ("rem-read-through-variable.bas", Model::C64, None, "abcd"),
        ("keyboard-buffer.bas", Model::C64, None, "level 2"),
        ("sys-computed-goto.bas", Model::C64, None, "two"),
        ("overflow.bas", Model::C64, Some(Category::Pur80), "1"),
    ] {
        let shrunk = shrink_text(&read_fixture(name), model, category);
        let rows = run_with_password(&shrunk.text, model);
        assert_eq!(rows.last().map(String::as_str), Some(expected), "{name}: {rows:?}\n{}", shrunk.text);
    }
}

#[test]
fn no_string_allocation_is_added_above_a_sprite() {
    let shrunk = shrink_text(&read_fixture("string-garbage.bas"), Model::C64, Some(Category::Pur80));
    let mut debugger = Debugger::new(create_program(&shrunk.text, Model::C64), BootOptions::default()).unwrap();
    // FRETOP stays at the end of BASIC's memory while no string is allocated.
    assert_eq!(
        run_script(&mut debugger, "continue 500|print peek(51)+256*peek(52)|print peek(16320)"),
        ["40960", "255"]
    );
    assert!(
        shrunk.size.lines.len() < shrunk.original_size.lines.len()
            && shrunk.format_report().join(" ").contains("strings can overwrite")
    );
}

#[test]
fn a_program_that_can_observe_its_text_is_unchanged_and_gets_no_hints() {
    for (model, text, reason) in [
        (Model::C64, "10 input a\n20 print (peek(a))", "cannot be bounded"),
        (Model::C64, "10 for i=0 to 1100:a=(peek(1024+i)):next", "1024 to 2124"),
        (Model::C64, "10 read a:wait a,(1)\n20 data 2060", "2060"),
        (Model::C64, "10 a=57:print (peek(a))", "interpreter"),
        (Model::C64, "10 print (peek(45))", "interpreter"),
        (Model::C64, "10 print (peek(51))", "interpreter"),
        (Model::C64, "10 a$=chr$(65):print (peek(40959))", "strings"),
        (Model::C64, "10 poke 2040,(32):poke 53269,1", "displays or prints"),
        (Model::C64, "10 poke 648,(8):print \"a\"", "displays or prints"),
        (SPECTRUM, "10 POKE 23685,(93): PRINT \"a\"", "displays or prints"),
        (Model::C64, "10 print (fre(0))", "FRE"),
        (Model::C64, "10 print (1):list", "LIST"),
        (Model::C64, "10 sys (49152)", "machine code"),
        (Model::C64, "10 poke 789,(192)", "machine code"),
        (Model::C64, "10 read a,k:poke 600+a,(k)\n20 data 31,13", "keyboard buffer"),
        (SPECTRUM, "10 POKE 23675,208: POKE 23676,(92)", "displays or prints"),
        (SPECTRUM, "10 PRINT (USR 7962)", "machine code"),
        (SPECTRUM, "10 LET a=23618: POKE a,(20)", "interpreter"),
        (SPECTRUM, "10 READ a: PRINT (a)\n20 DATA PEEK 23760", "23760"),
        (SPECTRUM, "10 PRINT (VAL (CHR$ 190+\"23760\"))", "VAL"),
        (SPECTRUM, "10 PRINT (1): LIST", "LIST"),
    ] {
        let shrunk = shrink::shrink_unverified(&create_program(text, model), None).unwrap();
        assert!(shrunk.text == text && shrunk.remarks[0].contains(reason), "{text}: {:?}", shrunk.remarks);
        let error = optimizer::find_size_hints(text, &Listing::new(text, model), 0).unwrap_err();
        assert!(error.to_string().contains(reason), "{text}: {error}");
    }
}

#[test]
fn an_unproven_program_is_shrunk_on_request() {
    let directory = tempfile::tempdir().unwrap();
    let (input, output) = (directory.path().join("in.bas"), directory.path().join("out.bas"));
    let text = "# tenliner: c64\n10 p=1500\n20 poke p,81\n30 p=p+1\n40 if peek(p)=32 and rnd(1)>.2 then 20\n";
    fs::write(&input, text).unwrap();
    for (flag, is_changed) in [("", false), ("--assume-safe-addresses", true)] {
        create_command(&format!("shrink {flag} -o")).arg(&output).arg(&input).assert().success();
        assert_eq!(fs::read_to_string(&output).unwrap() != text, is_changed);
        fs::remove_file(&output).unwrap();
    }
}

#[test]
fn ordinary_games_are_shrunk() {
    let floe =
        shrink::shrink_unverified(&create_program(&read_fixture("floe.bas"), SPECTRUM), Some(Category::Extreme256))
            .unwrap();
    assert!(floe.size.fits && floe.remarks.is_empty(), "{:?}", floe.format_report());
    let list =
        shrink::shrink_unverified(&create_program(&read_fixture("list-without-reason.bas"), SPECTRUM), None).unwrap();
    assert!(list.size.count_characters() < list.original_size.count_characters(), "{:?}", list.format_report());
}

#[test]
fn an_invalid_statement_that_cannot_run_is_removed() {
    for (model, text) in [
        (Model::C64, "10 print 1:goto 20:not basic\n20 print 2"),
        (SPECTRUM, "10 PRINT 1: GO TO 20: not basic\n20 PRINT 2"),
    ] {
        let shrunk = shrink_text(text, model, None);
        assert!(shrunk.comparison.is_some() && !shrunk.text.contains("basic"), "{:?}", shrunk.format_report());
    }
}

#[test]
fn ambiguous_names_are_reported() {
    let error =
        shrink::shrink_unverified(&create_program(&read_fixture("half-renamed.bas"), Model::C64), None).unwrap_err();
    assert!(error.to_string().starts_with("line 20 has `world`"), "{error}");
    let report = shrink_text(&read_fixture("two-letter-merge.bas"), Model::C64, None).format_report().join("\n");
    assert!(report.contains("`dogx` and `dogy` are one variable"), "{report}");
}

#[test]
fn an_entry_script_uses_the_names_of_the_source() {
    let directory = tempfile::tempdir().unwrap();
    let failing = directory.path().join("failing.play");
    fs::write(&failing, "continue 150\nexpect score<3\n").unwrap();
    for (index, (script, status)) in [(get_fixture_path("entry-script.play"), 0), (failing, 1)].into_iter().enumerate()
    {
        let mut command = create_command("entry --shrink --script");
        command
            .arg(script)
            .arg(get_fixture_path("entry-script.bas"))
            .arg("-o")
            .arg(directory.path().join(format!("{index}.zip")));
        command.assert().code(status);
    }
}

#[test]
fn the_report_gives_coverage_and_errors() {
    let report = shrink_text(&read_fixture("rounded-jump.bas"), SPECTRUM, None).format_report().join("\n");
    assert!(report.contains("compared 4 of 12 statements. Never reached: 10:1, 50:1, 100:1"), "{report}");
    let report = shrink_text("10 print (1)\n20 print 1/a", Model::C64, None).format_report().join("\n");
    assert!(report.contains("4 of 4 games ended in an error") && !report.contains("matched"), "{report}");
}

#[test]
fn the_check_compares_displayed_memory() {
    // The changed program's strings overwrite a sprite at the end of the memory that the video chip sees.
    let text = "10 poke 56,64:clr:poke 2040,255:poke 53269,1\n20 a$=\"x\"\n30 print 1:goto 20";
    let original = create_program(text, Model::C64);
    let changed = original.with_text(text.replace("\"x\"", "\"x\"+\"y\""));
    let difference = compare(&original, &changed, &BootOptions::default(), 1, 10).unwrap().difference.unwrap();
    assert!(difference.message.contains("at address 163"), "{}", difference.message);
}

#[test]
fn a_cancelled_comparison_stops_with_an_error() {
    let (program, boot_options) = (create_program("10 PRINT 1: GO TO 10", SPECTRUM), BootOptions::default());
    let progress = tenliner::common::TaskProgress::default();
    progress.cancel();
    let error = Comparator::new(&program, &boot_options, 1, 5).with_progress(&progress).compare(&program).unwrap_err();
    assert_eq!(error.to_string(), "the comparison was cancelled");
}

#[test]
fn the_playtester_reaches_what_random_input_does_not() {
    // Random input holds a key for too few reads.
    let text = "10 LET n=0\n20 LET n=(n+1)*(INKEY$=\"p\"): IF n<60 THEN GO TO 20\n30 PRINT \"a\"";
    let (original, boot_options) = (create_program(text, SPECTRUM), BootOptions::default());
    let changed = original.with_text(text.replace("\"a\"", "\"b\""));
    assert_eq!(compare(&original, &changed, &boot_options, 1, 5).unwrap().unreached, [StatementLocation::new(30, 1)]);
    let comparison = Comparator::new(&original, &boot_options, 1, 5).with_playtest().compare(&changed).unwrap();
    assert_eq!(comparison.difference.unwrap().locations[0], Some(StatementLocation::new(30, 1)));
}
