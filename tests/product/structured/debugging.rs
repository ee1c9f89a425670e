//! The debugger speaks in the rows and names of the source, with and without the optimiser.

use tenliner::common::Model;
use tenliner::debug::{Console, DebugError, Debugger, Profile, TaskProgress, live_edit};

use super::{MODELS, build_source, start_debugger};
use crate::support::run_script;

const GAME: &str = "const bonus=10
dim table(3)
high_score=0: round_count=0
do
  round_count=round_count+1
  if round_count=2 then
    call reward
  else
    print round_count
  end if
  table(round_count)=high_score
  print table(round_count);high_score
loop

sub reward
  high_score=high_score+bonus*round_count
  print high_score
end sub";

fn list_debuggers() -> impl Iterator<Item = Debugger> {
    MODELS.into_iter().flat_map(|model| ["unoptimised", "pur-80"].map(|settings| start_debugger(GAME, model, settings)))
}

fn find_row(debugger: &Debugger) -> u16 {
    debugger.program().debug_info().to_source_location(debugger.inspect().current_statement().unwrap()).line
}

fn run_failing(debugger: &mut Debugger, line: &str) -> String {
    Console::default().run_line(debugger, line, &TaskProgress::default()).unwrap_err().to_string()
}

#[test]
fn locations_are_rows_labels_and_subs() {
    for mut debugger in list_debuggers() {
        run_script(&mut debugger, "break reward|continue|expect at 17|expect round_count=2|delete");
        let position =
            run_script(&mut debugger, "break 13 if high_score>bonus|continue|expect at 13|expect ROUND_COUNT=2|where");
        assert_eq!(position[0], "13:1 print table(round_count);high_score");
        assert!(run_failing(&mut debugger, "break 15").contains("15"));
    }
}

#[test]
fn variables_have_their_source_names() {
    for mut debugger in list_debuggers() {
        let mut lines = run_script(&mut debugger, "break 13|continue|continue|vars");
        lines.sort();
        assert!(
            matches!(&lines[..], [score, count, table] if score == "high_score = 20" && count == "round_count = 2" && table.starts_with("table() = [")),
            "{lines:?}"
        );
        let writes = run_script(&mut debugger, "who high_score");
        assert!(writes[0].starts_with("17:1 ") && writes[0].ends_with(" -> 20"), "{writes:?}");
        assert_eq!(run_script(&mut debugger, "set high_score=bonus+1|print high_score|print table(2)"), ["11", "20"]);
        assert!(run_failing(&mut debugger, "print h").contains("no `h`"));
    }
}

#[test]
fn an_error_is_reported_at_its_row() {
    for mut debugger in list_debuggers() {
        let position = run_script(&mut debugger, "continue|expect error|expect at 12|where");
        assert!(position[1].contains("12:1"), "{position:?}");
    }
}

#[test]
fn steps_visit_only_written_statements_in_both_directions() {
    for model in MODELS {
        let mut debugger = start_debugger(GAME, model, "unoptimised");
        run_script(&mut debugger, "break 6|continue|delete");
        let mut step = |command: &str| {
            run_script(&mut debugger, command);
            find_row(&debugger)
        };
        let forwards: Vec<u16> = (0..12).map(|_| step("step")).collect();
        assert_eq!(forwards, [7, 10, 12, 13, 14, 6, 7, 8, 17, 18, 19, 12]);
        let backwards: Vec<u16> = (0..11).map(|_| step("back")).collect();
        assert!(backwards.iter().eq(forwards[..11].iter().rev()), "{backwards:?}");
    }
}

#[test]
fn the_profile_has_one_row_for_each_source_statement() {
    for mut debugger in list_debuggers() {
        run_script(&mut debugger, "continue");
        let profile = Profile::measure(debugger.history(), debugger.history().range());
        let find_hits = |location: &str| {
            let rows = profile.rows.iter().filter(|row| debugger.program().format_location(row.location) == location);
            rows.map(|row| row.hits).collect::<Vec<_>>()
        };
        assert_eq!([find_hits("6:1"), find_hits("13:1")], [[4], [3]]);
    }
}

#[test]
fn variables_are_kept_only_if_the_builds_agree_on_them() {
    for model in MODELS {
        let mut debugger = start_debugger(GAME, model, "unoptimised");
        run_script(&mut debugger, "break 13|continue|delete");
        let location = debugger.inspect().current_statement().unwrap();
        let reload = |from: &str, to: &str| {
            let edited = debugger.program().with_text(debugger.program().text().replace(from, to));
            live_edit::hot_reload(&debugger, edited.into(), location)
        };
        run_script(&mut reload("bonus=10", "bonus=7").unwrap(), "break 18|continue|expect high_score=14");
        assert!(reload("dim table(3)", "hits=1: dim table(3)").is_err());
    }
}

#[test]
fn a_removed_variable_says_so_and_does_not_end_a_script() {
    let mut debugger = start_debugger("never_read=5\ndo\nprint 1\nloop", Model::Spectrum48, "pur-80");
    run_script(&mut debugger, "continue 5");
    let error = debugger.inspect().evaluate("never_read").unwrap_err();
    assert!(
        matches!(&error, DebugError::Runtime(message) if message.contains("the optimiser has removed `never_read`"))
    );
}

#[test]
fn loops_and_writes_that_the_optimiser_adds_are_hidden() {
    // So many IFs fit into ten lines only as arithmetic or as loops.
    let conditions: String = (1..=14).map(|step| format!("if count={step}0 then total=total+{step}\n")).collect();
    let rows =
        format!("total=1: count=9\ndo\ncount=count+1\n{conditions}print total\nloop until count>11\nprint count");
    for model in MODELS {
        let mut debugger = start_debugger(&rows, model, "pur-80");
        assert!(debugger.program().structured().unwrap().compiled.size.fits);
        run_script(&mut debugger, "break 19|continue|continue");
        assert_eq!(debugger.inspect().read_backtrace().basic_frames, []);
        let writes = run_script(&mut debugger, "who total");
        assert!(writes.len() == 2 && writes.iter().any(|write| write.ends_with("1 -> 2")), "{writes:?}");
    }
}

#[test]
fn a_breakpoint_after_then_never_stops_while_the_condition_is_false() {
    let blocks: String = (1..=14).map(|step| format!("if count={step}00 then\ntotal=total+{step}\nend if\n")).collect();
    let rows = format!("total=1: count=9\ndo\ncount=count+1\n{blocks}print total\nloop until count>100");
    for model in MODELS {
        let mut debugger = start_debugger(&rows, model, "pur-80");
        let mut merged_count = 0;
        for row in (1..14).map(|block| 6 + 3 * block) {
            match Console::default().run_line(&mut debugger, &format!("break {row}"), &TaskProgress::default()) {
                Ok(_) => {}
                Err(error) => merged_count += usize::from(error.to_string().contains("merged it with its IF")),
            }
        }
        assert!(merged_count > 0);
        run_script(&mut debugger, "break 47|continue|expect at 47");
    }
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    for name in ["colum", "colunm", "collumn", "colomn"] {
        let program = build_source(&format!("column=1\nprint column;{name}"), Model::Spectrum48, "pur-80");
        let diagnostics = tenliner::contest::check_program(&program, None);
        assert!(diagnostics.iter().any(|found| found.message.ends_with("was `column` meant?")), "{diagnostics:?}");
    }
}
