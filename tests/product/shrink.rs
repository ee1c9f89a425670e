//! Shrinking never changes what a program does.

mod analysis;
mod generated;
mod rewrites;
mod safety;
mod targets;

use tenliner::basic::Listing;
use tenliner::common::{Category, Model, apply_edits};
use tenliner::debug::compare;
use tenliner::project::BootOptions;
use tenliner::{optimizer, shrink};

use crate::support::create_program;

const SPECTRUM: Model = Model::Spectrum48;

#[test]
fn a_readable_game_becomes_a_pur_120_entry() {
    for (model, text) in [
        (SPECTRUM, include_str!("listings/orchard-spectrum.bas")),
        (Model::C64, include_str!("listings/orchard-c64.bas")),
    ] {
        let shrunk =
            shrink::shrink_program(&create_program(text, model), Some(Category::Pur120), &BootOptions::default())
                .unwrap();
        let has_problem = shrunk.remarks.iter().any(|remark| !remark.contains("of the speed"));
        assert!(shrunk.size.fits && !has_problem, "{:?}", shrunk.format_report());
        assert!(shrunk.comparison.unwrap().outputs > 1000);
    }
}

#[test]
fn a_peek_of_the_end_marker_moves_with_the_variables() {
    let format_listing = |address: usize| format!("10 LET a=(1)\n20 REM padding\n30 PRINT PEEK {address}=128\n");
    // The variable `a` takes six bytes, and the end marker follows it.
    let length = Listing::new(&format_listing(23800), SPECTRUM).program.bytes.len();
    let shrunk = shrink::shrink_program(
        &create_program(&format_listing(23755 + length + 6), SPECTRUM),
        None,
        &BootOptions::default(),
    )
    .unwrap();
    let expected = format!("PEEK {}=128", 23755 + shrunk.size.byte_count + 6);
    assert!(shrunk.size.byte_count < length && shrunk.text.contains(&expected), "{}", shrunk.text);
}

#[test]
fn a_program_that_reads_its_own_bytes_is_unchanged_with_the_reason() {
    for (model, text, reason) in [
        (SPECTRUM, "10 POKE 23760,(1)\n20 CLS\n", "23760"),
        (SPECTRUM, "10 REM text\n20 FOR a=23760 TO 23763: PRINT CHR$ PEEK a: NEXT a\n", "23760"),
        (SPECTRUM, "10 REM text\n20 DEF FN d(a)=PEEK a+256*PEEK (a+1): PRINT FN d(23635)\n", "23635"),
        (Model::C64, "10 rem text\n20 p=2055\n30 print peek(p):p=p+1:goto 30\n", "cannot be bounded"),
    ] {
        let shrunk = shrink::shrink_unverified(&create_program(text, model), None).unwrap();
        assert!(shrunk.text == text && shrunk.remarks[0].contains(reason), "{}", shrunk.text);
    }
}

#[test]
fn a_c64_program_that_runs_other_basic_is_unchanged() {
    for (text, reason) in [
        ("10 sc=5\n20 load\"part2\",8\n", "loads another program"),
        ("10 print\"{clr}goto 30\"\n20 poke 631,19:poke 632,13:poke 198,2:end\n30 print 1\n", "RETURN"),
    ] {
        let shrunk = shrink::shrink_unverified(&create_program(text, Model::C64), None).unwrap();
        assert!(shrunk.text == text && shrunk.remarks[0].contains(reason), "{:?}", shrunk.remarks);
    }
}

#[test]
fn names_that_are_read_from_outside_the_listing_are_kept() {
    for (model, text, kept) in [
        (SPECTRUM, "10 LET yes=1: LET total=0: INPUT \"yes or 0? \";total: PRINT total", "yes=1"),
        (SPECTRUM, "10 LET yes=1: INPUT \"Again? \";answer: PRINT answer", "yes=1"),
        (SPECTRUM, "10 LET yes=1: INPUT \"Again? \";answer: IF answer=yes THEN PRINT 1", "yes=1"),
        (Model::C64, "10 xx=1:yy=2:sys 58732 xx;yy", "x;y"),
    ] {
        let shrunk = shrink::shrink_unverified(&create_program(text, model), None).unwrap();
        assert!(shrunk.text != text && shrunk.text.contains(kept), "{}", shrunk.text);
    }
}

/// Each program is broken by a rewrite that is usually valid, and is padded so that it fits only with rewrites.
#[test]
fn shrinking_preserves_behaviour_that_depends_on_rom_quirks() {
    let boot_options = BootOptions::default();
    for (model, text) in [
        // SCREEN$ and STR$ leave a stray value on the calculator's stack.
        (SPECTRUM, "1 LET s=5: PRINT AT 0,0;\"x\"\n2 IF SCREEN$ (0,0)=\"x\" THEN LET s=s+2\n3 PRINT s"),
        (SPECTRUM, "1 LET s=.5\n2 IF LEN STR$ s>9 THEN PRINT 1\n3 IF LEN STR$ s THEN PRINT 2"),
        // A loop with no iterations skips to its NEXT, even if the NEXT is inside an IF.
        (SPECTRUM, "1 LET n=0: FOR i=1 TO n: PRINT i\n2 IF n THEN NEXT i: PRINT \"a\"\n3 PRINT \"b\""),
        // A subroutine's FOR leaves the caller's loop of the same variable open.
        (Model::C64, "1 for i=1 to 3:gosub 3:next:print i:goto 5\n3 for i=i to i:print i:next\n4 return\n5 rem"),
        // Address 2 is free for a program to use.
        (Model::C64, "1 for p=2 to 2:poke p,7:if a then poke 1024,1\n2 print peek(p):next"),
        // A fraction's last bit depends on the order of the operations.
        (Model::C64, "1 a=1/3:b=1/7:c=1\n2 if c then a=a+b*b*b\n3 print a*1e9-336248000"),
    ] {
        let padding = |line: usize| match model {
            Model::C64 => format!("\n{line} if q={line} then poke 1025,q"),
            _ => format!("\n{line} IF RND>.5 THEN PRINT {line};"),
        };
        let source = create_program(&(text.to_owned() + &(10..22).map(padding).collect::<String>()), model);
        let shrunk = shrink::shrink_unverified(&source, Some(Category::Pur80)).unwrap();
        let comparison = compare(&source, &source.with_text(shrunk.text.clone()), &boot_options, 1, 10).unwrap();
        assert!(shrunk.size.fits && comparison.difference.is_none(), "{}{comparison:?}", shrunk.text);
    }
}

#[test]
fn a_byte_limit_replaces_numeric_literals_on_the_spectrum() {
    let text = "10 BORDER 0: PAPER 1: INK 3\n20 PRINT AT 10,65/5;65;\"a\";\"b\"\n30 GO TO 20\n";
    let shrunk =
        shrink::shrink_program(&create_program(text, SPECTRUM), Some(Category::Bytes(64)), &BootOptions::default())
            .unwrap();
    let lines: Vec<&str> = shrunk.text.lines().skip(1).collect();
    assert_eq!(
        lines,
        [
            "1 BORDER NOT PI: PAPER SGN PI: INK INT PI",
            "2 PRINT AT VAL \"10\",VAL \"13\";CODE \"A\";\"ab\": GO TO VAL \"2\""
        ]
    );
    assert!(shrunk.size.fits && shrunk.comparison.is_some());
}

#[test]
fn a_jump_target_that_uses_screen_string_keeps_every_line_number() {
    let text = "10 GO TO 20+(10 AND SCREEN$ (0,0)=\"x\")\n20 PRINT (1)\n25 PRINT 2\n30 PRINT 3";
    let shrunk = shrink::shrink_unverified(&create_program(text, SPECTRUM), None).unwrap();
    assert_eq!(shrunk.size.lines.iter().map(|line| line.number).collect::<Vec<_>>(), [10, 20, 25, 30]);
}

#[test]
fn a_shrunk_function_lists_without_parameter_slot_bytes() {
    let shrunk =
        shrink::shrink_unverified(&create_program("10 DEF FN f(x)=(x*2)\n20 PRINT FN f(1)", SPECTRUM), None).unwrap();
    assert!(shrunk.text.contains("DEF FN f(x)=x*2"), "{}", shrunk.text);
}

#[test]
fn savings_are_listed_for_a_line() {
    let text = "10 let score=(0.5*1000): for i=1 to 2 step 1: next i: print score\n20 print i\n";
    let savings = optimizer::find_size_hints(text, &Listing::new(text, SPECTRUM), 0).unwrap();
    let mut actual: Vec<(&str, usize)> =
        savings.iter().map(|saving| (saving.fix.title.as_str(), saving.saved_length)).collect();
    actual.sort();
    let expected = [
        ("Move the last statement to line 20", 7),
        ("Remove redundant keywords", 2),
        ("Remove redundant parentheses", 2),
        ("Rename score to s", 8),
        ("Shorten numeric literals", 2),
    ];
    assert_eq!(actual, expected);
    assert!(apply_edits(text, &savings[0].fix.edits).starts_with("10 let s=("));
}
