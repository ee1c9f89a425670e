//! Structured source: its meaning on both machines, its errors, its debugging, and conversion to it.

mod conversion;
mod debugging;
mod errors;
mod generated;

use std::sync::Arc;

use tenliner::common::Model;
use tenliner::debug::Debugger;
use tenliner::project::{BootOptions, Program};

use crate::support::{create_directory, create_program, run_binary, run_script, run_successfully};

const MODELS: [Model; 2] = [Model::Spectrum48, Model::C64];

/// The settings line is row 1, so `rows` start at row 2.
fn build_source(rows: &str, model: Model, settings: &str) -> Arc<Program> {
    create_program(&format!("# tenliner: {model} structured {settings}\n{rows}\n"), model)
}

fn start_debugger(rows: &str, model: Model, settings: &str) -> Debugger {
    Debugger::new(build_source(rows, model, settings), BootOptions::default()).unwrap()
}

/// Checks that every build of `rows` prints `expected` between `<` and `>`, apart from spaces, and ends without error.
#[track_caller]
fn assert_output(rows: &str, models: &[Model], expected: &str) {
    for (&model, settings) in
        models.iter().flat_map(|model| ["unoptimised", "", "pur-80"].map(|settings| (model, settings)))
    {
        let mut debugger = start_debugger(&format!("print \"<\";\n{rows}"), model, settings);
        let screen = run_script(&mut debugger, "continue 3000|screen").concat().replace(' ', "");
        let built = &debugger.program().structured().unwrap().compiled.text;
        let termination = debugger.history().termination();
        assert!(termination.is_some_and(|termination| !termination.is_error), "{termination:?}\n{rows}\n{built}");
        let output = screen.split_once('<').and_then(|(_, rest)| rest.split_once('>')).map(|(output, _)| output);
        assert_eq!(output, Some(expected), "{model} {settings}\n{rows}\n{built}");
    }
}

#[test]
fn block_if_runs_exactly_one_part() {
    let rows = "for n=1 to 4
          if n=1 then
            print 10;
          elseif n=2 then
            print 20;
          ELSEIF n<4 THEN
            print 30;
          else
            print 40;
          end if
        next n
        print \">\"";
    assert_output(rows, &MODELS, "10203040");
}

#[test]
fn any_nonzero_condition_is_true() {
    let rows =
        "read flag\nif flag then\nprint 1;\nelse\nprint 0;\nend if\ndo\nprint 2;\nloop until flag\nprint \">\"\ndata 2";
    assert_output(rows, &MODELS, "12");
}

#[test]
fn else_on_one_row_belongs_to_the_nearest_if() {
    let rows = "for a=0 to 1: for b=0 to 1
        if a then if b then print 1; else print 2; else print 3;: print 4;
        if a then if b then print 5; else print 6;
        next b: next a: print \">\"";
    assert_output(rows, &MODELS, "34342615");
}

#[test]
fn loops_test_their_conditions_where_they_stand() {
    let rows = "n=0
        do while n>0: print 9;: loop
        do: print 1;: loop while n>0
        do until n=2: n=n+1: print 2;: loop
        do: n=n+1: print 3;: loop until n>3
        while n>2: n=n-1: print 4;: wend
        do
          n=n+1
          while n<9
            if n=5 then exit do
            n=n+1
          wend
        loop
        print n;\">\"";
    assert_output(rows, &MODELS, "12233445");
}

#[test]
fn exit_do_ends_the_for_loops_that_it_leaves() {
    let rows = "do: for inner=3 to 9: if inner=4 then exit do
        next inner: loop
        print inner;
        for outer=1 to 2: for inner=1 to 2: print outer;: next inner: next outer
        print \">\"";
    assert_output(rows, &MODELS, "41122");
}

#[test]
fn control_never_falls_into_a_sub() {
    let rows = "sub first\nprint 1;\nend sub
        call second
        sub second\nprint 2;\ncall first\nexit sub\nprint 9;\nend sub
        read item: print item;\">\"
        sub draw\nprint 9;\nend sub
        data 3
        sub unused\nprint 9;\nend sub";
    assert_output(rows, &MODELS, "213");
}

#[test]
fn names_are_distinct_whatever_they_contain() {
    let rows = "score=1: score2=2: Total_To_Print=3: time=4: status=5: remaining=6: data_count=7
        first$=\"8\": first_name$=\"9\"
        dim scores(2): dim scored(2): scores(1)=10: scored(1)=11
        def fn double(value)=value*2
        for fortune=12 to 12: next fortune
        print SCORE;score2;total_to_print;time;status;remaining;data_count;first$;first_name$;
        print scores(1);scored(1);fn double(6);fortune;\">\"";
    assert_output(rows, &MODELS, "12345678910111213");
}

#[test]
fn an_assigned_keyword_is_a_name_where_it_cannot_be_the_keyword() {
    let rows = "len=len(\"abc\"): step=2: over=0: free=1: list=5
        for i=1 to len step step: print i;: next i
        if over then print 9; else print free+list;
        print \">\"";
    assert_output(rows, &MODELS, "136");
}

#[test]
fn a_constant_is_a_value_and_not_text() {
    let rows =
        "const base=1+2, twice=base*2\nconst minus=-base\nconst name$=\"7\"+\"8\"\nprint twice;10-minus;name$;\">\"";
    assert_output(rows, &MODELS, "61378");
}

#[test]
fn labels_are_written_as_in_a_plain_listing() {
    assert_output(
        "n=0\n@loop: n=n+1: gosub @show\nif n<2 then goto @loop\nprint \">\": end\n@show:\nprint n;: return",
        &MODELS,
        "12",
    );
    assert_output(
        "n=0\nloop:\nn=n+1: on n gosub one,two\nif n<2 then loop\nprint \">\": end\none:\nprint 1;:return\nTWO\nprint 2;:return",
        &[Model::C64],
        "12",
    );
}

#[test]
fn only_the_exact_names_are_the_clock_and_the_status_of_the_c64() {
    // After LOAD, ST has its end-of-file bit, 64.
    assert_output(
        "ti$=\"010000\": title$=\"5\": stars=6\nprint left$(ti$,2);title$;stars;st;\">\"",
        &[Model::C64],
        "015664",
    );
}

#[test]
fn every_command_uses_the_same_build() {
    let source = "# tenliner: c64 pur-80 structured\n# Dots\n# position: the cell of the dot\nconst screen=1024\n\
                  do\n  get key$\n  if key$=\"a\" then position=position+1\n  poke screen+(position and 255),81\nloop\n";
    let directory = create_directory(&[("dots.bas", source)]);
    let read = |name: &str| std::fs::read(directory.path().join(name)).unwrap();
    for command in [
        "build dots.bas -o dots.prg",
        "shrink dots.bas -o plain.bas",
        "build plain.bas -o plain.prg",
        "entry dots.bas -o dots.zip",
    ] {
        run_successfully(&directory, command);
    }
    assert_eq!(read("dots.prg"), read("plain.prg"));
    assert_eq!(
        run_successfully(&directory, "count dots.bas --json"),
        run_successfully(&directory, "count plain.bas --json")
    );
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(read("dots.zip"))).unwrap();
    let mut read_member = |name: &str| {
        std::io::Read::bytes(std::io::BufReader::new(zip.by_name(name).unwrap()))
            .map(Result::unwrap)
            .collect::<Vec<u8>>()
    };
    assert_eq!(read_member("dots.prg"), read("dots.prg"));
    assert_eq!(read_member("source/dots.bas"), source.as_bytes());
    let description = String::from_utf8(read_member("description.txt")).unwrap();
    assert!(description.contains("the cell of the dot") && description.contains("key$"), "{description}");
    assert_eq!(run_binary(&directory, "run dots.zip --frames 5").0, 0);
}
