//! Each mistake gets one error at its row, and the rest of the source is still checked.

use tenliner::common::{Model, Severity, offset_to_line_column};
use tenliner::{contest, ide};

use super::{MODELS, build_source};
use crate::support::{create_directory, run_binary};

/// Returns the row and the message of each diagnostic with at least `severity`.
fn list_messages(rows: &str, model: Model, severity: Severity) -> Vec<(usize, String)> {
    let program = build_source(rows, model, "");
    let diagnostics = contest::check_program(&program, None).into_iter().filter(|found| found.severity >= severity);
    diagnostics.map(|found| (offset_to_line_column(program.text(), found.span.start).0, found.message)).collect()
}

#[test]
fn a_mistake_is_reported_once_at_its_row() {
    let cases = [
        ("x=1\ndo\nx=x+1", 3, "DO has no LOOP"),
        ("do\nif 1 then\nx=1\nloop", 3, "IF has no END IF"),
        ("sub a\nwhile 1\nend sub", 3, "WHILE has no WEND"),
        ("sub a\nx=1\nsub b\nend sub", 2, "SUB has no END SUB"),
        ("x=1\nfor i=1 to 3\nx=x+i", 3, "FOR has no NEXT"),
        ("do\nx=1\nwend", 4, "DO is closed by LOOP"),
        ("x=1\nloop", 3, "LOOP has no DO"),
        ("if 1 then x=1\nend if", 3, "END IF has no block IF"),
        ("if 1 then\nelse\nelse\nend if", 4, "already has an ELSE"),
        ("if 1\nx=1\nend if", 2, "no THEN"),
        ("exit do", 2, "outside a DO"),
        ("do\nloop when 1", 3, "expected WHILE, UNTIL"),
        ("x=1\nprnt x", 3, "PRINT"),
        ("x=7 mod 2", 2, "MOD belongs to another BASIC"),
        ("x=1 2", 2, "expected an operator"),
        ("call missing", 2, "no SUB `missing`"),
        ("greet\nsub greet\nend sub", 2, "needs CALL"),
        ("sub move(x)\nend sub", 2, "no parameters"),
        ("const a=1\na=2", 3, "is a constant"),
        ("x=1\nconst a=x+1\nprint a", 3, "not a constant"),
        ("const a=rnd(1)", 2, "RND"),
        ("10 print 1", 2, "no line numbers"),
        ("goto 10", 2, "no line numbers"),
        ("goto @nowhere", 2, "no label `nowhere`"),
        ("print 1\nname$=3", 3, "expected a string"),
    ];
    for (model, (rows, row, expected)) in MODELS.into_iter().flat_map(|model| cases.map(|case| (model, case))) {
        let errors = list_messages(rows, model, Severity::Error);
        assert!(
            matches!(&errors[..], [(found, message)] if *found == row && message.contains(expected)),
            "{model} {rows}: {errors:?}"
        );
        assert!(build_source(rows, model, "").ensure_built().is_err());
    }
}

#[test]
fn parsing_recovers_after_each_error() {
    let rows: Vec<usize> = list_messages("do\nprnt 1\nif 1 then\nx=(\nloop\nwend", Model::C64, Severity::Error)
        .into_iter()
        .map(|(row, _)| row)
        .collect();
    assert_eq!(rows, [3, 4, 5, 7]);
}

#[test]
fn lints_use_source_names_and_ignore_generated_code() {
    let warnings =
        list_messages("print high_score\ncall a\nsub a\nprint 1\nend sub", Model::Spectrum48, Severity::Warning);
    assert!(matches!(&warnings[..], [(2, message)] if message.contains("`high_score`")), "{warnings:?}");
}

#[test]
fn limits_are_reported_before_they_cost_time_or_memory() {
    let doubling: String = (0..40).map(|index| format!("const c{}=c{index}+c{index}\n", index + 1)).collect();
    let strings: String = (0..27).map(|index| format!("text{index}$=\"\"\n")).collect();
    for (rows, expected) in [
        (format!("const c0=1\n{doubling}"), "may expand to at most"),
        ("do\n".repeat(5000), "nest at most"),
        (strings, "no name is left"),
    ] {
        let errors = list_messages(&rows, Model::Spectrum48, Severity::Error);
        assert!(errors[0].1.contains(expected), "{errors:?}");
    }
}

#[test]
fn val_cannot_silently_read_a_renamed_variable() {
    let errors =
        list_messages("score=1: x=2\nprint val \"x+1\"\nprint val \"score\"", Model::Spectrum48, Severity::Error);
    assert!(matches!(&errors[..], [(4, _)]), "{errors:?}");
}

#[test]
fn check_fix_writes_the_corrected_source() {
    let directory = create_directory(&[("a.bas", "# tenliner: c64 structured\nprnt 1\ngreet\nsub greet\nend sub\n")]);
    let (status, json, _) = run_binary(&directory, "check a.bas --json");
    let edits = &serde_json::from_str::<serde_json::Value>(&json).unwrap()["diagnostics"][0]["edits"];
    assert_eq!(
        (status, edits),
        (1, &serde_json::json!([{"row": 2, "column": 1, "end_row": 2, "end_column": 5, "text": "print"}]))
    );
    assert_eq!(run_binary(&directory, "check a.bas --fix -o b.bas").0, 0);
    let fixed = std::fs::read_to_string(directory.path().join("b.bas")).unwrap();
    assert_eq!(fixed, "# tenliner: c64 structured\nprint 1\ncall greet\nsub greet\nend sub\n");
    assert_eq!(run_binary(&directory, "check a.bas --fix -o a.bas").0, 2);
}

#[test]
fn random_words_never_panic_and_give_valid_spans() {
    let words: Vec<&str> = "if then else elseif end do loop while until wend sub call exit const for next to step goto gosub on print data rem \
         dim def fn fna let a b$ long_name @a @a: a: 1 .5e-3 \"x\" \" ( ) , ; : = < + - ? π ≠ { {pi} \\ # \n \n \n \n"
        .split(' ')
        .collect();
    let mut rng = fastrand::Rng::with_seed(19);
    for case in 0..3000 {
        let rows: String = (0..rng.usize(1..14))
            .flat_map(|_| [words[rng.usize(..words.len())], if rng.u8(..8) == 0 { "" } else { " " }])
            .collect();
        let program = build_source(&rows, MODELS[case % 2], "pur-80");
        let analysis = ide::analyze_program(&program, |_| ide::AnalysisDetail::Full).remove(0);
        let spans =
            analysis.diagnostics.iter().map(|found| &found.span).chain(analysis.tokens.iter().map(|(span, _)| span));
        for span in spans {
            assert!(program.text().get(span.clone()).is_some(), "{rows:?}: {span:?}");
        }
    }
}
