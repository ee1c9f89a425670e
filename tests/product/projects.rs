//! Programs of several files: their source maps, graphics and analysis, and the breakpoint commands.

use std::fs;
use std::sync::Arc;

use tenliner::common::{Severity, TaskProgress};
use tenliner::debug::{Command, Console, DebugError, Debugger, Expression, LogMessage};
use tenliner::formats::hex_dump;
use tenliner::ide::{AnalysisDetail, analyze_program};
use tenliner::project::{BootOptions, Program, ProgramOptions, parse_import_name};
use tenliner::{contest, graphics, host};

/// The first of `files` is the main source.
fn build_project(files: &[(&str, &str)]) -> (Program, tempfile::TempDir) {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    (host::open_program(&directory.path().join(files[0].0), &ProgramOptions::default()).unwrap(), directory)
}

/// Returns the lines that `script` prints.
fn run_script(program: &Program, script: &str) -> Result<Vec<String>, DebugError> {
    let mut debugger = Debugger::new(Arc::new(program.clone()), BootOptions::default())?;
    let mut lines = Vec::new();
    for line in script.lines() {
        lines.extend(Console::default().run_line(&mut debugger, line, &TaskProgress::default())?.lines);
    }
    Ok(lines)
}

const LISTING_FILES: [(&str, &str); 3] = [
    ("main.bas", "# tenliner: spectrum48\n10 LET n=0\n#include \"outer.bas\"\n50 GO TO 20\n"),
    ("outer.bas", "20 LET n=n+1\n#include \"inner.bas\"\n# é\n40 LET a$=\"x\""),
    ("inner.bas", "\n\n30 LET m=n*2: BORDER 1\n"),
];

#[test]
fn statements_of_nested_includes_map_to_their_files_and_back() {
    let (program, _directory) = build_project(&LISTING_FILES);
    let mut actual = Vec::new();
    for location in program.debug_info().list_code_locations() {
        let span = program.find_source_span(location).unwrap();
        assert_eq!(program.debug_info().find_code_locations(&span), [location]);
        let row = program.find_row(location, span.file).unwrap();
        actual.push(format!("{}:{row} {}", program.format_file_name(span.file), program.source_text(&span)));
    }
    let expected = [
        "main.bas:2 LET n=0",
        "outer.bas:1 LET n=n+1",
        "inner.bas:3 LET m=n*2",
        "inner.bas:3 BORDER 1",
        "outer.bas:4 LET a$=\"x\"",
        "main.bas:4 GO TO 20",
    ];
    assert_eq!(actual, expected);
    assert_eq!(run_script(&program, "break INNER.bas:3 if n=4\ncontinue\nprint m").unwrap(), ["6"]);
}

#[test]
fn a_diagnostic_names_the_included_file() {
    let (program, _directory) = build_project(&[LISTING_FILES[0], ("outer.bas", "20 CLS\n30 GO TO @nowhere\n")]);
    let diagnostics = contest::check_program(&program, None);
    assert_eq!(program.format_file_name(diagnostics[0].file), "outer.bas");
    assert!(program.ensure_built().unwrap_err().to_string().contains("outer.bas:2"));
}

#[test]
fn a_row_of_a_file_that_is_imported_twice_stops_at_both_copies() {
    let main = "BasicUpstart2(go)\ngo: ldx #0\n#import \"a/step.asm\"\n#import \"a/step.asm\"\n#import \"b/step.asm\"\njmp *\n";
    let (program, _directory) =
        build_project(&[("main.asm", main), ("a/step.asm", "// A\ninx\n"), ("b/step.asm", "iny\n")]);
    assert_eq!(run_script(&program, "break a/step.asm:2\ncontinue\nprint x\ncontinue\nprint x").unwrap(), ["0", "1"]);
    for (location, expected) in [
        ("step.asm:1", "is ambiguous"),
        ("a\\step.asm:1", "has no code"),
        ("a/step.asm:9", "there is no row 9"),
        ("other.asm:1", "is not a source file"),
    ] {
        let error = run_script(&program, &format!("break {location}")).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn log_points_print_in_order_and_stop_in_neither_direction() {
    let (program, _directory) = build_project(&LISTING_FILES);
    let script = "break 40 log \"if {{m}} {m} {m*8:x} {\"\"hit\"\"}\" hit 2 if n<4\nbreak 50 if n=5\ncontinue\npoints\nreverse\nwhere";
    let expected = [
        "if {m} 4 $20 hit",
        "if {m} 6 $30 hit",
        "1: break 40:1 log \"if {{m}} {m} {m*8:x} {\"\"hit\"\"}\" hit 2 if n<4",
        "2: break 50:1 if n=5",
        "10:1 LET n=0",
    ];
    assert_eq!(run_script(&program, script).unwrap(), expected);
    assert_eq!(run_script(&program, "watch n log \"{n}\"\nbreak 50 hit 2\ncontinue").unwrap(), ["0", "1", "2"]);
    assert!(run_script(&program, "break 40 log \"{n\"").unwrap_err().to_string().contains("column 1"));
}

#[test]
fn graphics_in_an_included_listing_are_edited_there() {
    let main = "# tenliner: spectrum48\n10 FOR i=0 TO 7: READ b: POKE USR \"a\"+i,b: NEXT i\n#include \"data.bas\"\n";
    let (program, _directory) = build_project(&[("main.bas", main), ("data.bas", "20 DATA 1,2,3,4,5,6,7,8\n")]);
    let found = graphics::find_graphics(&program, &BootOptions::default()).unwrap();
    let edited = program.with_edits(&found.compute_edits(&program, &[(0, vec![1, 2, 255, 4, 5, 6, 7, 8])]).unwrap());
    assert_eq!((edited.text(), edited.source_file(1).1), (main, "20 DATA 1,2,255,4,5,6,7,8\n"));
}

#[test]
fn a_large_program_gets_size_hints_only_with_a_byte_limit() {
    let count_hints = |settings: &str, padding: usize| {
        let text = format!(
            "// tenliner: c64 {settings}\nBasicUpstart2(go)\ngo: jsr end\n rts\nend: rts\n.fill {padding}, 0\n"
        );
        let analyses = analyze_program(&build_project(&[("main.asm", &text)]).0, |_| AnalysisDetail::Summary);
        analyses[0].diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Hint).count()
    };
    assert_eq!(
        [count_hints("", 1), count_hints("4096", 3000), count_hints("", 3000)].map(|count| count > 0),
        [true, true, false]
    );
}

#[test]
fn random_text_does_not_break_the_parsers_of_projects() {
    let words = [
        "{",
        "}",
        "\"",
        " log ",
        " if ",
        " hit ",
        "é",
        "n",
        "0A",
        " ",
        "\n",
        ":x",
        "#include ",
        "#import",
        "//",
        "10 ",
        "\\",
        "PRINT ",
        "@a",
        ":",
        "#include outer.bas\n",
        "#include inner.bas\n",
    ];
    let mut random = fastrand::Rng::with_seed(18);
    let mut generate = || -> String { (0..random.usize(..14)).map(|_| words[random.usize(..words.len())]).collect() };
    let (program, _directory) = build_project(&LISTING_FILES);
    let machine = tenliner::machine::create_machine(program.model());
    for _ in 0..600 {
        let text = generate();
        assert!(parse_import_name(&text).is_none_or(|name| text.contains(name)));
        assert_eq!(hex_dump::decode(&hex_dump::encode(text.as_bytes())).unwrap(), text.as_bytes());
        if let Ok(bytes) = hex_dump::decode(&text) {
            assert_eq!(hex_dump::find_byte_span(&text, bytes.len()), None);
        }
        let names =
            tenliner::debug::AddressNames { labels: &Default::default(), program: &program, machine: &*machine };
        if let Ok(message) = LogMessage::compile(&text, |source| Expression::compile(source, names, false)) {
            assert_eq!(message.template, text);
        }
        if let Ok(Some(Command::Break(operands))) = Command::parse(&format!("break {text}")) {
            assert!(text.contains(operands.target));
        }

        let buffers = [1, 2].map(|file| {
            let buffer = tenliner::project::OpenBuffer { text: generate().into(), is_hex_dump: false };
            (program.source_file(file).0.to_owned(), buffer)
        });
        let edited =
            program.with_sources(format!("{text}\n#include outer.bas\n{}", generate()), buffers.clone().into());
        let listing = edited.listing().unwrap();
        assert_eq!(listing.expanded().program.bytes, listing.program.bytes, "{:?} {buffers:?}", edited.text());
        for (file, analysis) in analyze_program(&edited, |_| AnalysisDetail::Full).into_iter().enumerate() {
            let spans = analysis.tokens.into_iter().map(|(span, _)| span);
            for span in spans.chain(analysis.diagnostics.into_iter().map(|diagnostic| diagnostic.span)) {
                assert!(edited.source_file(file).1.get(span).is_some(), "{:?} {buffers:?}", edited.text());
            }
        }
    }
}
