//! The size and the speed of optimised games, and what is reported about them.

use tenliner::basic::layout::AddressPolicy;
use tenliner::basic::{Listing, StatementKind};
use tenliner::common::{Category, Model};
use tenliner::debug::compare;
use tenliner::optimizer::{OptimizedListing, estimate_statement_cycles, optimize_listing};
use tenliner::project::BootOptions;

use super::SPECTRUM;
use crate::support::{create_directory, create_program, run_successfully};

const FLOE: &str = include_str!("../../fixtures/shrink/floe.bas");

fn optimize(text: &str, model: Model, category: Category) -> OptimizedListing {
    optimize_listing(text, &Listing::new(text, model), Some(category), AddressPolicy::RequireProof)
}

/// The run time of `result` as a multiple of that of `text`, which it must match.
fn measure_time_ratio(text: &str, model: Model, result: &OptimizedListing) -> f64 {
    let source = create_program(text, model);
    let comparison = compare(&source, &source.with_text(result.text.clone()), &BootOptions::default(), 2, 40).unwrap();
    assert_eq!(comparison.difference, None, "{}", result.text);
    comparison.time_ratio
}

#[test]
fn floe_is_small_and_keeps_its_speed() {
    let result = optimize(FLOE, SPECTRUM, Category::Pur120);
    assert!(result.size.fits && result.size.count_characters() <= 790, "{:?}\n{}", result.size, result.text);
    assert!(measure_time_ratio(FLOE, SPECTRUM, &result) <= 1.05);
    assert_eq!(optimize(FLOE, SPECTRUM, Category::Pur120).text, result.text);
}

#[test]
fn games_with_many_blocks_fit() {
    for (model, text, category) in [
        (SPECTRUM, include_str!("../../fixtures/shrink/floe-fast.bas"), Category::Pur120),
        (SPECTRUM, include_str!("../../fixtures/shrink/blocks-spectrum.bas"), Category::Pur80),
        (Model::C64, include_str!("../../fixtures/shrink/blocks-c64.bas"), Category::Pur80),
    ] {
        let result = optimize(text, model, category);
        assert!(result.size.fits, "{:?}\n{}", result.remarks, result.text);
        let is_named = result.remarks.iter().any(|remark| remark.contains("of the speed"));
        assert!(measure_time_ratio(text, model, &result) <= 1.05 || is_named, "{}", result.text);
    }
}

#[test]
fn spare_room_is_spent_on_the_main_loop() {
    let setup: String =
        ('a'..='l').zip(1..).map(|(name, line)| format!("{line} {name}=rnd(1):print {name};{name}\n")).collect();
    let text = setup
        + "20 k=peek(56320)\n21 x=x+1 and 255\n22 poke 1024+x,k\n23 poke 55296+x,x\n24 poke 53280,k\n25 goto 20\n";
    let result = optimize(&text, Model::C64, Category::Pur80);
    assert!(result.size.fits && measure_time_ratio(&text, Model::C64, &result) < 0.7, "{}", result.text);
}

#[test]
fn each_statement_names_its_source() {
    let text = "10 LET a=RND\n20 IF a>.5 THEN GO TO 50\n30 GO SUB 70\n40 PRINT a: REM why\n50 BEEP a,0\n60 GO TO 10\n70 CLS\n80 RETURN";
    let (source, result) = (Listing::new(text, SPECTRUM), optimize(text, SPECTRUM, Category::Pur80));
    let source_keywords: Vec<&str> = source.statements().map(|(.., statement)| statement.keyword).collect();
    let keywords: Vec<&str> =
        Listing::new(&result.text, SPECTRUM).statements().map(|(.., statement)| statement.keyword).collect();
    assert_eq!(keywords, ["LET", "IF", "CLS", "PRINT", "BEEP", "GO TO"]);
    assert_eq!(result.statement_origins, [vec![0], vec![1, 2], vec![8, 3], vec![4], vec![6], vec![7]]);
    assert!(
        result.statement_origins.iter().zip(keywords).all(|(origins, keyword)| source_keywords[origins[0]] == keyword)
    );
}

#[test]
fn removed_and_renamed_variables_are_listed() {
    let result =
        optimize("10 LET idle=1: LET once=RND: LET total=once+RND: PRINT total;total", SPECTRUM, Category::Pur80);
    assert_eq!(result.removed_variables, ["idle"]);
    assert_eq!(result.renamed_variables, [("once".to_owned(), "o".to_owned()), ("total".to_owned(), "t".to_owned())]);
}

#[test]
fn removed_code_is_reported() {
    let result = optimize("10 PRINT 1: STOP\n20 PRINT 2\n30 PRINT 3", SPECTRUM, Category::Pur80);
    assert_eq!(result.remarks, ["code that no run reaches is removed, beginning in line 20"]);
}

#[test]
fn the_statements_in_the_way_are_named() {
    let text: String = (1..=12).map(|line| format!("{line} if rnd(1)>.5 then print rnd(1)\n")).collect();
    let (listing, result) =
        (Listing::new(&text, Model::C64), optimize(&(text.clone() + "99 print 1"), Model::C64, Category::Pur80));
    let statements: Vec<_> = listing.statements().collect();
    assert!(!result.size.fits && !result.blocking_statements.is_empty());
    for &index in &result.blocking_statements {
        assert!(matches!(statements[index].2.kind, StatementKind::If(_)));
        assert!(result.remarks[0].contains(&format!("line {}", statements[index].0.number)), "{:?}", result.remarks);
    }
}

#[test]
fn an_assignment_moves_into_spare_room_only_if_that_makes_the_program_fit() {
    // The first line has no room for `b`, and each subroutine needs a line.
    let create_text = |call_count: usize| {
        let numbers: Vec<String> = (0..call_count).map(|index| (20 + index).to_string()).collect();
        let routines: String = numbers.iter().map(|number| format!("{number} print {number}:return\n")).collect();
        let (title, numbers) = ("x".repeat(64), numbers.join(","));
        let wait = "2 get k$:if k$=\"\" then 2\n3 if k$=\"x\" then 2";
        format!("1 a=rnd(1):print \"{title}\":b=a+a*7\n{wait}\n4 on a*9 gosub {numbers}:print b;b:end\n{routines}")
    };
    for call_count in [2, 8] {
        let (text, category) = (create_text(call_count), Category::Pur80);
        let result = optimize(&text, Model::C64, category);
        let find_statement =
            |origin: usize| result.statement_origins.iter().position(|origins| origins.contains(&origin));
        assert!(result.size.fits, "{}", result.text);
        assert_eq!(find_statement(2) > find_statement(3), call_count == 8, "{}", result.text);
        measure_time_ratio(&text, Model::C64, &result);
    }
}

#[test]
fn the_cycle_model_agrees_with_the_roms() {
    let setup = "La=rnd(1)+5: Lb=7: Lc=900: Ld=1: Le=2: Lf=3: Lx=0";
    let statements = "Lx=a|Lx=12345|Lx=a+b-c|Lx=a*b|Lx=a/c|Lx=(a<b) and (c>d)|Lx=int(a*.25)|Lx=peek(c)|Lx=rnd(1)*f|poke 30000,b|print \"abcdefgh\";|print c;|if a=b then Lx=a";
    for model in [SPECTRUM, Model::C64] {
        let rows = [setup].into_iter().chain(statements.split('|')).chain(["stop"]).zip(1..);
        let text: String = rows.map(|(row, line)| format!("{line} {row}\n")).collect();
        let text =
            if model == SPECTRUM { text.replace('L', "let ").replace("rnd(1)", "rnd") } else { text.replace('L', "") };
        let program = create_program(&text, model);
        let listing = program.listing().unwrap();
        let estimates = listing
            .statements()
            .zip(estimate_statement_cycles(listing))
            .filter(|((line, number, _), _)| line.number > 1 && *number == 1);
        let estimates: Vec<f64> = estimates.map(|(_, cycles)| cycles).collect();
        let directory = create_directory(&[("timed.bas", &text)]);
        let report =
            run_successfully(&directory, &format!("profile timed.bas --machine {} --frames 60 --json", model.name()));
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        let measure = |line: usize| {
            let rows = report["statements"].as_array().unwrap();
            rows.iter().find(|row| row["line"] == line && row["statement"] == 1).unwrap()["cycles"].as_f64().unwrap()
        };
        let errors: Vec<f64> = (2..15).zip(estimates).map(|(line, estimate)| estimate / measure(line) - 1.0).collect();
        let mean_error = errors.iter().map(|error| error.abs()).sum::<f64>() / errors.len() as f64;
        assert!(mean_error < 0.15 && errors.iter().all(|error| error.abs() < 0.4), "{model:?}: {errors:.2?}");
    }
}
