//! Each rewrite applies where it is safe, gives the same output on the ROM, and is withheld where it is not safe.

use tenliner::common::{Category, Model};
use tenliner::debug::compare;
use tenliner::shrink;

use super::SPECTRUM;
use crate::support::{create_program, list_boot_options};

/// Returns the lines of the shrunk `text`, after it has matched the original on every available ROM.
fn shrink_checked(text: &str, model: Model, category: Option<Category>) -> String {
    let source = create_program(text, model);
    assert!(!source.listing().unwrap().has_errors(), "{text}: {:?}", source.diagnostics());
    let shrunk = shrink::shrink_unverified(&source, category).unwrap();
    for boot_options in list_boot_options(model) {
        let comparison = compare(&source, &source.with_text(shrunk.text.clone()), &boot_options, 1, 5).unwrap();
        assert_eq!(comparison.difference, None, "{text}\n{}", shrunk.text);
    }
    shrunk.text.lines().filter(|row| !row.starts_with('#')).collect::<Vec<_>>().join("\n")
}

fn assert_contains(model: Model, cases: &[(&str, &str)]) {
    let results = cases.iter().map(|(text, expected)| (text, expected, shrink_checked(text, model, None)));
    let failures: Vec<_> = results.filter(|(_, expected, actual)| !actual.contains(*expected)).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn spectrum_rewrites_apply() {
    assert_contains(
        SPECTRUM,
        &[
            ("10 LET unused=5: LET a=RND: LET b=a*2: PRINT a;b", "1 LET a=RND: PRINT a;a*2"),
            ("10 PAPER 7: INK 0: CLS: PRINT AT 0,0;\"a\"", "1 CLS: PRINT \"a\""),
            ("10 PRINT INK 2;AT 1,1;\"a\"", "PRINT AT 1,1;\"\\{16}\\{2}a\""),
            ("10 PRINT \"a\": PRINT \"b\"", "PRINT \"a\"'\"b\""),
            ("10 PRINT AT 1,1;\"a\": PRINT AT 2,2;\"b\"", "\"a\";AT 2,2"),
            ("10 PRINT AT 2+INT (RND*19),1+INT (RND*30);\"a\"", "AT 1.5+RND*19,.5+RND*30"),
            ("10 LET c=RND>.5: LET y=0: IF RND>.5 THEN LET y=1\n20 PRINT c;y;c;y", "LET y=RND>.5"),
            ("10 LET y=INT (RND*3): PRINT y;(y>0)*y", "y AND y"),
            ("10 IF INKEY$<>\"\" THEN PRINT 1000*(2+3)", "THEN PRINT 5e3"),
            ("10 FOR n=1 TO 8: READ p: BEEP .01,p: NEXT n: DATA 10,14,17,12,17,12,16,12", "BEEP .01,CODE \""),
            (
                "10 RESTORE 30: READ a: RESTORE 20: READ b: PRINT a;b\n20 DATA 1\n30 DATA 2",
                "1 READ a,b: PRINT a;b: DATA 2,1",
            ),
            // VAL reads the last item after the loop.
            (
                "10 FOR n=1 TO 9: READ a: POKE 3e4+n,a: NEXT n: PRINT VAL \"a\": DATA 255,254,100,100,0,100,100,100,110",
                "a=CODE",
            ),
            ("10 GO SUB 30: PRINT 2: STOP\n30 PRINT 1: RETURN", "1 PRINT 1'2: STOP"),
            ("10 GO TO 30\n20 PRINT 2: STOP\n30 PRINT 1: GO TO 20", "1 PRINT 1'2: STOP"),
            ("10 IF NOT (RND>.5) THEN GO TO 40\n20 PRINT 1\n30 BEEP .01,0\n40 PRINT 2", "IF RND>.5 THEN PRINT 1: BEEP"),
        ],
    );
}

#[test]
fn c64_rewrites_apply() {
    assert_contains(
        Model::C64,
        &[
            ("10 read a,b,c:print a;b;c:data 0,5,0", "data,5,"),
            ("10 x=peek(162):d=peek(161):x=x+d:x=x and 255:print x;x", "+peek(161)and255"),
            ("10 v=53248:poke v,1:poke v+1,1:poke v+2,1:poke 53280,0", "pokev+32,0"),
            ("10 for i=1 to 2:x=200:y=200:print x;y:x=x+i:y=y+i:print x;y;x;y:next i", "next"),
            ("10 print 1:goto 10", "0 print1:goto"),
            ("10 get a$:if a$<>\"\" then print a$", "a$>\"\""),
            ("10 poke 1024+int(rnd(1)*1000),81", "poke1024+rnd(1)*1e3,81"),
            ("10 print .0005", "5e-4"),
            ("10 a=0:for i=1 to 3:a=a+i:next:print a", "0 fori=1to3"),
            (
                "10 for i=1 to 12:read a:poke 1024+i,a:next:data 140,141,142,143,144,145,146,147,148,149,150,151",
                "asc(mid$(\"",
            ),
        ],
    );
}

#[test]
fn joystick_tests_become_one_sum_if_only_size_matters() {
    let text =
        "10 y=50:for i=1 to 9:j=peek(56320)\n20 if j and 1 then y=y+6\n30 if j and 2 then y=y-6\n40 print y:next";
    let shrunk = shrink_checked(text, Model::C64, Some(Category::Bytes(256)));
    assert!(shrunk.contains("y=y+6*(jand1)-3*(jand2)"), "{shrunk}");
}

#[test]
fn an_array_of_literals_is_read_from_data() {
    for (model, keyword) in [(SPECTRUM, "let "), (Model::C64, "")] {
        let fill = |values: [&str; 8], name: &str| -> String {
            (1..9).rev().zip(values).map(|(index, value)| format!("{keyword}{name}({index})={value}:")).collect()
        };
        let numbers = fill(["0", "-1", "300", "4", "5", "6", "7", "8"], "a");
        let strings = fill(["\"a,\"", "\"b:\"", "\"\"", "\" d\"", "\"e\"", "\"f\"", "\"g\"", "\"h\""], "a$");
        let string_array = if model == SPECTRUM { "a$(8,2)" } else { "a$(8)" };
        for (array, assignments, name) in [("a(8)", numbers, "a"), (string_array, strings, "a$")] {
            // The second pass needs a RESTORE.
            let text =
                format!("10 dim {array}:for p=1 to 2\n20 {assignments}for j=1 to 8:print {name}(j);:next j:next p");
            let shrunk = shrink_checked(&text, model, None).to_lowercase();
            assert!(shrunk.contains("restore") && shrunk.contains("read"), "{shrunk}");
        }
    }
}

/// The reader joins the rows of a printout whose width is that of a screen.
#[test]
fn a_comment_is_not_read_as_the_rest_of_an_open_string() {
    for length in 20..76 {
        let text =
            format!("10 print (1):print \"{}\"\n20 print 2:rem why\n30 if rnd(1)<.5 then 20", "a".repeat(length));
        assert!(shrink_checked(&text, Model::C64, None).contains("a\n"), "{text}");
    }
}

#[test]
fn rewrites_are_withheld_where_the_program_would_notice() {
    assert_contains(
        SPECTRUM,
        &[
            // The errors of a dead store and of an unassigned variable remain.
            ("10 LET a=1/(RND>2): PRINT (1)", "1/"),
            ("10 IF RND>2 THEN LET a=1\n20 LET b=a: PRINT (1)", "=a"),
            ("10 LET a=RND: PRINT (RND)", "LET a=RND"),
            ("10 LET a=5: PRINT (VAL \"a\")", "LET a=5"),
            ("10 DIM a$(3): LET a$=\"x\": PRINT (a$);1", "LET a$=\"x\""),
            ("10 PAPER 2: PRINT (1): PAPER 7: PRINT 2", "PAPER 7"),
            ("10 PRINT INK 2;(1): PRINT 2", ": PRINT 2"),
            // STR$ resets the colours of a PRINT.
            ("10 LET t=INT (RND*99): LET c=LEN STR$ t: PRINT INK 2;AT 1,c;t;(t)", "LET c=LEN STR$ t"),
            ("10 PRINT INK 2;AT 1,LEN STR$ INT (RND*99);(\"a\")", "INK 2"),
            // No key enters the control codes for OVER and for INK 8.
            ("10 PRINT OVER 1;INK 8;(\"a\")", "OVER 1;INK 8;"),
            ("10 PRINT AT 1+INT (RND*RND*9),(1);\"a\"", "INT"),
        ],
    );
    assert_contains(
        Model::C64,
        &[
            ("10 read a$:print (a$):data 0", "data0"),
            ("10 get a$:print (a$>\"a\")<(rnd(1)),a$", "(a$>\"a\")<"),
            // Assignment rounds the quotient.
            ("10 b=peek(162)+3:a=1/b:print (a*1e9-int(1e9/b))", "a=1/b"),
            ("10 a%=rnd(1)*9:print (a%)", "a%="),
        ],
    );
}

#[test]
fn generated_strings_can_be_typed() {
    let items: Vec<String> = (0..40).map(|index| (index * 37 % 200).to_string()).collect();
    for (model, loader) in [(SPECTRUM, "POKE 30000+i,a: NEXT i"), (Model::C64, "poke 1024+i,a and 31:next")] {
        let items: Vec<&str> =
            items.iter().map(|item| if model == SPECTRUM { item } else { &item[item.len() - 1..] }).collect();
        let shrunk = shrink_checked(
            &format!("10 for i=0 to 39: read a: {loader}\n20 data {}", items.join(",")).to_lowercase(),
            model,
            None,
        );
        let listing = tenliner::basic::Listing::new(&shrunk, model);
        let strings: Vec<_> =
            listing.tokens().filter(|token| token.kind == tenliner::basic::TokenKind::String).collect();
        assert!(!shrunk.to_lowercase().contains("data") && strings.len() == 1, "{shrunk}");
        assert!(model.dialect().find_untypeable(&listing.program.bytes[strings[0].range.clone()]).is_empty());
    }
}

/// RND is 0 or one half in one call of 32,768, and only then is the sum at a boundary of the rounding.
#[test]
fn at_rounds_like_int_at_the_boundaries_of_rnd() {
    // Each seed precedes the generator's state 0, 1, 32767, 32768 and 65535.
    for state in [0u64, 1, 32767, 32768, 65535] {
        let seed = (1..65536).find(|seed| ((seed + 1) * 75 % 65537 - 1) == state).unwrap();
        let prints: String = [(1, 30), (2, 18), (1, 2), (9, 12)]
            .map(|(offset, count)| format!("RANDOMIZE {seed}: PRINT AT 0,{offset}+INT (RND*{count});\"a\": "))
            .concat();
        assert!(!shrink_checked(&format!("10 {prints}CLS"), SPECTRUM, None).contains("INT ("));
    }
}
