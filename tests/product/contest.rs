//! Counting, rules, lints, renumbering, renaming and the entry.

use std::fs;
use std::io::{Cursor, Read};

use tenliner::basic::{self, Listing, refactor};
use tenliner::common::{Category, CountingMethod, Model, Severity, apply_edits};
use tenliner::contest::{self, EntryError};
use tenliner::project::{BootOptions, Program, ProgramOptions};
use tenliner::{host, shrink};

use crate::support::{create_program, get_shared_path, list_boot_options};

const SPECTRUM: Model = Model::Spectrum48;

fn count_line_lengths(text: &str, model: Model, method: CountingMethod) -> Vec<usize> {
    contest::measure_listing(&Listing::new(text, model), None, Some(method))
        .unwrap()
        .lines
        .iter()
        .map(|line| line.length)
        .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn bastilude_line_lengths_match_the_published_counts() {
    let path = get_shared_path("listings/bastilude.bas");
    let text = fs::read_to_string(path).unwrap();
    assert_eq!(count_line_lengths(&text, SPECTRUM, CountingMethod::Letters), [77, 74, 78, 80, 80, 64, 77, 71, 75, 79]);
    assert_eq!(count_line_lengths(&text, SPECTRUM, CountingMethod::Tokens), [78, 75, 78, 81, 81, 65, 77, 70, 75, 79]);
}

#[test]
fn each_counting_method_gives_the_expected_length() {
    let line = "10 printchr$(5)\"{clr}\":gosub5:inputa";
    assert_eq!(count_line_lengths(line, Model::C64, CountingMethod::Abbreviated), ["10?cH(5)\"c\":goS5:inputa".len()]);
    assert_eq!(
        count_line_lengths(line, Model::C64, CountingMethod::Listed),
        ["10 printchr$(5)\"c\":gosub5:inputa".len()]
    );
    assert_eq!(
        count_line_lengths("10 if rnd<>1 then cls:goto 5", SPECTRUM, CountingMethod::Listed),
        ["10 IF RND<>1 THEN CLS : GO TO 5".len()]
    );
    assert!(contest::measure_listing(&Listing::new(line, Model::C64), None, Some(CountingMethod::Tokens)).is_err());
}

#[test]
fn each_lint_reports_its_span_and_fix() {
    for (model, text, rule, expected_span, fixed) in [
        (SPECTRUM, "10 GO TO 15\n20 CLS", "missing-line", "15", Some("10 GO TO 20\n20 CLS")),
        (Model::C64, "10 gosub 15", "missing-line", "15", None),
        (SPECTRUM, "10 PRINT a: LET a=1", "unset-variable", "a", None),
        (SPECTRUM, "10 LET s=s+1: GO TO 10", "unset-variable", "s", None),
        (Model::C64, "10 print q", "unset-variable", "q", None),
        (SPECTRUM, "10 LET j=1: FOR i=1 TO 2: NEXT j", "next-without-for", "NEXT j", None),
        (Model::C64, "10 next", "next-without-for", "next", None),
        (SPECTRUM, "10 RETURN", "return-without-gosub", "RETURN", None),
        (SPECTRUM, "10 GO TO 10: CLS", "unreachable", "CLS", None),
        (SPECTRUM, "10 FOR i=0 TO 2: READ a: NEXT i: DATA 1,2", "too-little-data", "READ a", None),
        (SPECTRUM, "10 LET l=2: PRINT 50-1*4", "one-for-l", "1", Some("10 LET l=2: PRINT 50-l*4")),
        (SPECTRUM, "10 a=1", "syntax", "a", Some("10 LET a=1")),
        (SPECTRUM, "10 LET name$=\"\"", "long-name", "name$", Some("10 LET n$=\"\"")),
        (Model::C64, "10 score=1:print score", "keyword-in-name", "score", Some("10 so=1:print so")),
        (Model::C64, "10 t=1:iftand1then10", "keyword-in-name", "tan", Some("10 t=1:ift and1then10")),
        (Model::C64, "10 lives=1:line=2", "same-variable", "line", Some("10 lives=1:l=2")),
        (Model::C64, "10 stick=1:print stick,st", "reserved-name", "stick", Some("10 s=1:print s,st")),
        (Model::C64, "10 print peek(2052)", "fixed-address", "2052", None),
        (SPECTRUM, "20 CLS\n10 CLS", "line-order", "10", None),
    ] {
        let diagnostics = contest::check_listing(text, &Listing::new(text, model), None);
        let diagnostics: Vec<_> = diagnostics
            .iter()
            .map(|diagnostic| {
                (
                    diagnostic.rule,
                    &text[diagnostic.span.clone()],
                    diagnostic.fix.as_ref().map(|fix| apply_edits(text, &fix.edits)),
                )
            })
            .collect();
        assert_eq!(diagnostics, [(rule, expected_span, fixed.map(str::to_owned))], "{text}");
    }
}

#[test]
fn one_unset_variable_is_found_among_hundreds() {
    let line = |n: usize| format!("{n} LET v{n}={n}: PRINT v{}\n", if n == 200 { 201 } else { n });
    let text: String = (1..=300).map(line).collect();
    let diagnostics = contest::check_listing(&text, &Listing::new(&text, SPECTRUM), None);
    assert!(
        diagnostics.len() == 1 && diagnostics[0].message.starts_with("nothing can set `v201` before"),
        "{diagnostics:?}"
    );
}

#[test]
fn pur_80_rules_do_not_apply_to_wild() {
    let long_line = format!("1 REM {}", "x".repeat(78));
    let eleven_lines: String = (1..=11).map(|number| format!("{number} CLS\n")).collect();
    for (model, text, rule) in [
        (SPECTRUM, &long_line[..], "line-too-long"),
        (SPECTRUM, &eleven_lines, "too-many-lines"),
        (SPECTRUM, "1 LOAD \"\"CODE", "loads-data"),
        (SPECTRUM, "1 RANDOMIZE USR 40000", "machine-code"),
        (Model::C64, "1 sys49152", "machine-code"),
        (SPECTRUM, "1 POKE 23760,0", "self-modifying"),
        (SPECTRUM, "1 PRINT 0\\{=16384}", "hidden-initialisation"),
        (SPECTRUM, "Var a: Num = 3\n1 PRINT a", "hidden-initialisation"),
    ] {
        let violates_rule = |category| {
            contest::check_listing(text, &Listing::new(text, model), Some(category))
                .iter()
                .any(|diagnostic| diagnostic.rule == rule)
        };
        assert!(violates_rule(Category::Pur80) && !violates_rule(Category::Wild), "{text}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_size_dependent_address_in_bastilude_is_reported_and_fixed() {
    let path = get_shared_path("listings/bastilude-as-printed.bas");
    let text = fs::read_to_string(path).unwrap();
    let diagnostics = contest::check_listing(&text, &Listing::new(&text, SPECTRUM), None);
    assert!(
        diagnostics.len() == 1 && diagnostics[0].message.contains("written for a program of 1316 bytes"),
        "{diagnostics:?}"
    );
    let fixed = create_program(&apply_edits(&text, &diagnostics[0].fix.as_ref().unwrap().edits), SPECTRUM);
    assert!(contest::build_entry(&fixed, Some(Category::Pur120), &BootOptions::default(), None).is_ok());
    let refusal =
        contest::build_entry(&create_program(&text, SPECTRUM), None, &BootOptions::default(), None).unwrap_err();
    assert!(refusal.to_string().contains("Variable not found"), "{refusal}");
}

#[test]
fn renumbering_updates_jump_targets_and_rejects_computed_jumps() {
    let renumber = |text: &str, model| {
        refactor::renumber_lines(text, &Listing::new(text, model), 1, 1).map(|edits| apply_edits(text, &edits))
    };
    assert_eq!(
        renumber("10 GO SUB 25: RESTORE VAL \"30\"\n30 RUN 10", SPECTRUM).unwrap(),
        "1 GO SUB 2: RESTORE VAL \"2\"\n2 RUN 1"
    );
    assert_eq!(renumber("0 onagoto,20\n20 ifathen20", Model::C64).unwrap(), "1 onagoto1,2\n2 ifathen2");
    assert!(renumber("10 GO SUB 1+VAL INKEY$", SPECTRUM).unwrap_err().to_string().contains("1+VAL INKEY$"));
}

#[test]
fn renaming_changes_one_variable_and_rejects_unsafe_names() {
    let rename = |text: &str, model, key, name| {
        refactor::rename_variable(text, &Listing::new(text, model), key, name).map(|edits| apply_edits(text, &edits))
    };
    assert_eq!(
        rename("1 LET a=a(1): DEF FN f(a)=a: PRINT a;a$", SPECTRUM, "a", "age").unwrap(),
        "1 LET age=a(1): DEF FN f(a)=a: PRINT age;a$"
    );
    assert_eq!(rename("1 a=1:ifaandbthen1", Model::C64, "a", "t").unwrap(), "1 t=1:ift andbthen1");
    assert!(
        rename("1 LET a1=1: PRINT VAL (\"a\"+STR$ i)", SPECTRUM, "a1", "b").unwrap_err().to_string().contains("VAL")
    );
    assert!(rename("1 FOR i=1 TO 2: NEXT i", SPECTRUM, "i", "row").is_err());
    assert!(rename("1 a=b", Model::C64, "a", "b").is_err() && rename("1 a=b", Model::C64, "a", "score").is_err());
}

#[test]
fn spreading_indents_loops_and_packing_undoes_it() {
    let text = "10 FOR i=1 TO 2: IF i THEN CLS\n20 NEXT i: STOP\n";
    let spread = apply_edits(text, &basic::spread_lines(text, &Listing::new(text, SPECTRUM)));
    assert_eq!(spread, "10 FOR i=1 TO 2:\\\n     IF i THEN\\\n       CLS\n20 NEXT i:\\\n   STOP\n");
    assert_eq!(apply_edits(&spread, &basic::pack_lines(&spread, &Listing::new(&spread, SPECTRUM))), text);
}

#[test]
fn an_entry_contains_every_required_file() {
    for (model, text, image) in [
        (SPECTRUM, include_str!("listings/orchard-spectrum.bas"), "test.tap"),
        (Model::C64, include_str!("listings/orchard-c64.bas"), "test.d64"),
    ] {
        let (source, category) = (create_program(text, model), Some(Category::Pur120));
        assert!(matches!(
            contest::build_entry(&source, category, &BootOptions::default(), None),
            Err(EntryError::Rules(_))
        ));
        let shrunk = shrink::shrink_unverified(&source, category).unwrap();
        let zip =
            contest::build_entry(&source.with_text(shrunk.text), category, &BootOptions::default(), None).unwrap();
        let mut zip = zip::ZipArchive::new(Cursor::new(zip)).unwrap();
        let mut read_member = |name: &str| {
            let mut bytes = Vec::new();
            zip.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        };
        assert!(!read_member(image).is_empty() && read_member("game.gif").starts_with("GIF89a"));
        assert!(read_member("screenshot.png").contains("PNG") && read_member("listing.png").contains("PNG"));
        assert!(
            ["Orchard", "the basket's column", "The main loop", image]
                .iter()
                .all(|part| read_member("description.txt").contains(part))
        );
        let proof = read_member("proof.txt");
        // A judge counts the cells of a table, or the characters under the ruler.
        let count_cells =
            |row: &str| row.rsplit_once('|').unwrap().0.split("  ").filter(|cell| !cell.trim().is_empty()).count();
        let lengths: Vec<usize> = match proof.split_once("..10") {
            Some((_, rows)) => rows.lines().skip(1).map(|row| row.chars().count()).collect(),
            None => proof.split("\nLine ").skip(1).map(|table| table.lines().skip(1).map(count_cells).sum()).collect(),
        };
        assert!(lengths.iter().eq(shrunk.size.lines.iter().map(|line| &line.length)), "{proof}");
        let typed = Listing::new(&read_member("listing.txt"), model);
        assert_eq!(typed.program.bytes, Listing::new(&read_member("source/test.bas"), model).program.bytes);
    }
}

#[test]
fn an_entry_that_loads_files_is_in_plus_and_must_include_them() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("title.scr"), [0x38; 6912]).unwrap();
    let build_entry = |settings: &str| {
        let text = format!("# tenliner: spectrum48 {settings}\n1 LOAD \"\"SCREEN$\n2 PRINT AT 0,0;RND: GO TO 2\n");
        let program = Program::from_text(
            text,
            &directory.path().join("game.bas"),
            &ProgramOptions::default(),
            &host::create_source_files(),
        )
        .unwrap();
        contest::build_entry(&program, None, &BootOptions::default(), None)
    };
    let mut zip = zip::ZipArchive::new(Cursor::new(build_entry("title.scr").unwrap())).unwrap();
    assert!(std::io::read_to_string(zip.by_name("description.txt").unwrap()).unwrap().contains("category PLUS"));
    assert!(zip.by_name("game.tap").unwrap().size() > 6912);
    let refusal = build_entry("").unwrap_err();
    assert!(refusal.to_string().contains("waits at 1:1 for a file"), "{refusal}");
}

fn find_errors(text: &str, model: Model, category: Category) -> Vec<&'static str> {
    let diagnostics = contest::check_listing(text, &Listing::new(text, model), Some(category));
    diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.severity == Severity::Error)
        .map(|diagnostic| diagnostic.rule)
        .collect()
}

#[test]
fn indirect_violations_in_the_text_are_errors() {
    for (model, text, rule) in [
        (Model::C64, "1 poke788,60:poke789,3", "machine-code"),
        (Model::C64, "1 v=776:pokev+1,192", "machine-code"),
        (SPECTRUM, "1 POKE 23740,255", "machine-code"),
        (Model::C64, "1 d=peek(186):open 2,d,2,\"level,s,r\"", "loads-data"),
        (Model::C64, "1 open 1:input#1,a$", "loads-data"),
        (Model::C64, "1 sys57812\"font\",8,1:poke780,0:sys65493", "loads-data"),
        (SPECTRUM, "1 RANDOMIZE USR 1366", "loads-data"),
        (Model::C64, "1 for i=2049 to 2060:poke i,1:next", "self-modifying"),
        (Model::C64, "1 for i=2000 to 2060:read a:poke i,a:next", "self-modifying"),
        (SPECTRUM, "1 FOR i=0 TO 9: POKE i+23760,1: NEXT i", "self-modifying"),
    ] {
        assert_eq!(find_errors(text, model, Category::Pur80), [rule], "{text}");
        assert!(find_errors(text, model, Category::Wild).is_empty(), "{text}");
    }
}

#[test]
fn similar_legal_programs_have_no_errors() {
    for (model, text) in [
        (Model::C64, "1 poke788,52:poke808,234:poke789,234"),
        (Model::C64, "1 open 1,0:input#1,a$"),
        (Model::C64, "1 input d:open 4,d:cmd 4"),
        (Model::C64, "1 for i=1024 to 2047:poke i,1:next"),
        (Model::C64, "1 for i=0 to 3000:if i<1000 then poke 1024+i,1:next"),
        (SPECTRUM, "1 POKE 23739,111: FOR i=22528 TO 23295: POKE i,7: NEXT i"),
    ] {
        assert!(find_errors(text, model, Category::Pur80).is_empty(), "{text}");
    }
}

#[test]
fn plus_may_load_data_but_not_basic() {
    for (model, text, expected) in [
        (SPECTRUM, "1 LOAD \"\"", &["loads-data"][..]),
        (SPECTRUM, "1 MERGE \"more\"", &["loads-data"]),
        (Model::C64, "1 load\"part2\",8", &["loads-data"]),
        (SPECTRUM, "1 LOAD \"\"SCREEN$: LOAD \"\"CODE 65368: LOAD \"\"DATA a()", &[]),
        (Model::C64, "1 load\"font\",8,1", &[]),
    ] {
        assert_eq!(find_errors(text, model, Category::Plus), expected, "{text}");
    }
}

#[test]
fn bytes_that_the_editor_cannot_enter_get_a_warning() {
    let find_warning = |text: &str, model: Model| {
        let diagnostics = contest::check_listing(text, &Listing::new(text, model), Some(Category::Pur80));
        diagnostics.into_iter().find(|diagnostic| diagnostic.rule == "untypeable").map(|diagnostic| diagnostic.message)
    };
    let message = find_warning("0 printasc(\"{$78}\"),asc(\"{$fc}\"),asc(\"{$0d}\")", Model::C64).unwrap();
    assert!(message.ends_with(": 13, 120, 252"), "{message}");
    assert!(find_warning(r#"1 PRINT "\{8}""#, SPECTRUM).unwrap().ends_with(": 8"));
    assert_eq!(find_warning("0 print\"{clr}{cbm-a}A{pi}\"", Model::C64), None);
    assert_eq!(find_warning(r#"1 PRINT "\{i2}\a""#, SPECTRUM), None);
}

#[test]
fn the_organisers_spelling_of_a_category_is_accepted() {
    for name in ["extrem-256", "EXTREM-256", "extreme-256", "extrem256"] {
        assert_eq!(name.parse(), Ok(Category::Extreme256));
    }
}

#[test]
fn entry_rejects_violations_that_occur_only_at_run_time() {
    for (model, text, expected) in [
        (
            Model::C64,
            "1 reada,b,c:pokea,b:sysa:data828,96,0",
            "line 1: when played, the program runs machine code at 828",
        ),
        (
            Model::C64,
            "1 poke56334,0:fori=1to5:reada,b:pokea,b:next:poke56334,1\n2 data828,76,829,49,830,234,788,60,789,3",
            "runs machine code at 828",
        ),
        (Model::C64, "1 rem abc\n2 geta$:ifa$<>\"x\"then2\n3 pokepeek(43)+256*peek(44)+6,42", "line 3: when played"),
        (Model::C64, "1 reada:sys57812\"font\",8,1:poke780,0:sysa:data65493", "loads a file"),
        (Model::C64, "1 load\"level\",8,1\n2 save\"level\",8", "loads a file"),
        (SPECTRUM, "1 READ a: POKE a,201: RANDOMIZE USR a: DATA 40000", "runs machine code at 40000"),
        (SPECTRUM, "1 REM abc\n2 POKE PEEK 23635+256*PEEK 23636+5,42", "changes its own lines by a POKE to 23760"),
        (SPECTRUM, "1 READ a: RANDOMIZE USR a: DATA 1366", "loads a file"),
    ] {
        for boot_options in list_boot_options(model) {
            let error = contest::build_entry(&create_program(text, model), Some(Category::Pur80), &boot_options, None)
                .unwrap_err();
            assert!(matches!(error, EntryError::Rules(_)) && error.to_string().contains(expected), "{text}: {error}");
        }
    }
}

#[test]
fn entry_accepts_code_that_the_firmware_runs_in_ram() {
    for (model, text) in [
        (Model::Spectrum128, "1 DEF FN f(x)=x: PLAY \"T200cde\": PRINT FN f(RND)"),
        (Model::C64, "1 poke785,158:poke786,224:printint(rnd(1));usr(1):sys58692"),
    ] {
        contest::build_entry(&create_program(text, model), Some(Category::Pur80), &BootOptions::default(), None)
            .unwrap();
    }
}

#[test]
fn a_plus_entry_that_loads_a_program_as_data_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let second_part = Listing::new("1 print 2:goto 1", Model::C64).program.to_prg();
    fs::write(directory.path().join("part.prg"), second_part).unwrap();
    let text = "# tenliner: c64 plus part.prg\n1 rem a longer first part\n2 load\"part\",8,1\n".to_owned();
    let program = Program::from_text(
        text,
        &directory.path().join("game.bas"),
        &ProgramOptions::default(),
        &host::create_source_files(),
    )
    .unwrap();
    let error = contest::build_entry(&program, None, &BootOptions::default(), None).unwrap_err();
    assert!(error.to_string().contains("loads or enters more BASIC"), "{error}");
}

#[test]
fn a_rename_fix_names_the_line_that_it_cannot_rename() {
    let text = "10 score=1\n20 printscore";
    let diagnostics = contest::check_listing(text, &Listing::new(text, Model::C64), None);
    let fix = diagnostics.into_iter().find_map(|diagnostic| diagnostic.fix).unwrap();
    assert!(fix.title.ends_with("as in line 20"), "{}", fix.title);
}
