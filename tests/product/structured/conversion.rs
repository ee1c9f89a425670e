//! A plain listing that is converted to structured source plays the same.

use tenliner::basic::structured::convert_to_structured;
use tenliner::common::Model;
use tenliner::debug::compare;
use tenliner::project::{BootOptions, Program, SAMPLES};

use crate::support::create_program;

fn convert(program: &Program) -> Result<String, String> {
    convert_to_structured(program.text(), program.listing().unwrap()).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_plays_the_same(original: &Program, text: String) {
    let converted = original.with_text(text);
    let comparison = compare(original, &converted, &BootOptions::default(), 1, 20).unwrap();
    assert_eq!(comparison.difference, None, "{}", converted.text());
    assert!(comparison.outputs > 0);
}

#[test]
fn line_numbers_become_labels_and_guarded_statements_a_block() {
    let program = create_program(
        "# Title\n10 fori=1to3:do=do+i:next\n# the test\n20 ifdo<9thenprintdots:goto10\n30 ifdo>99then30",
        Model::C64,
    );
    let expected = "# tenliner: c64 structured\n# Title\n@line10:\nfor i=1 to 3\n  do_=do_+i\nnext\n# the test\n\
                    if do_<9 then\n  print do_\n  goto @line10\nend if\n@line30:\nif do_>99 then goto @line30";
    assert_eq!(convert(&program).unwrap(), expected);
}

#[test]
fn a_readable_listing_keeps_its_layout() {
    let rows = "LET  lives=3:   CLS\n@top:\n  PRINT lives: GO TO @top\n";
    assert_eq!(
        convert(&create_program(rows, Model::Spectrum48)).unwrap(),
        format!("# tenliner: spectrum48 structured\n{rows}")
    );
}

#[test]
fn a_computed_jump_becomes_an_if() {
    let program =
        create_program("1 LET n=0\n2 LET n=n+1: PRINT n: GO TO 2+(8 AND n>3)\n10 PRINT \"end\"", Model::Spectrum48);
    assert_plays_the_same(&program, convert(&program).unwrap());
}

#[test]
fn a_program_that_reads_its_own_text_is_refused() {
    let error = convert(&create_program("1 REM abc\n2 PRINT PEEK 23760", Model::Spectrum48)).unwrap_err();
    assert!(error.contains("line 2"), "{error}");
}

#[test]
fn the_samples_play_the_same_after_conversion() {
    let mut converted_count = 0;
    for program in
        SAMPLES.iter().map(|sample| sample.build_program().unwrap()).filter(|program| program.listing().is_some())
    {
        if let Ok(text) = convert(&program) {
            assert_plays_the_same(&program, text);
            converted_count += 1;
        }
    }
    assert!(converted_count >= 4, "{converted_count}");
}
