//! Statement timing. The interpreter's speed sets the speed of a BASIC game.

use tenliner::machine::{Cycle, Machine};
use tenliner::platform::c64::hardware::Roms;

use super::console::TestConsole;
use crate::support::load_original_roms;

pub const SETUP_LINES: &str = "1 a=3:b=7.25:c=1024:d=-.37:e%=5:a$=\"hello\":b$=a$+\" world\"
2 dim n(20),m(5,5),s$(30),k%(9):def fnf(x)=x+1:goto 10
3 return
4 data 12,345,word,\"two words\"";

/// Returns the cycle count of `statement` per loop iteration.
fn measure_statement_cycles(roms: &Roms, statement: &str) -> Cycle {
    const ITERATION_COUNT: Cycle = 100;
    let run = |statement: &str| {
        let mut console = TestConsole::new(roms.clone());
        console.enter_lines(&format!("{SETUP_LINES}\n10 for i=1 to {ITERATION_COUNT}\n20 {statement}\n30 next"));
        let start = console.c64.cycle();
        assert!(!console.enter_lines("run").contains("ERROR"), "{statement}");
        console.c64.cycle() - start
    };
    (run(statement) - run("")) / ITERATION_COUNT
}

/// Each line of `timings.txt` is the cycles on Commodore's ROMs, then a statement.
#[test]
fn statement_cycle_counts_are_within_ten_percent_of_the_original_roms() {
    let (builtin, original) = (Roms::builtin(), load_original_roms());
    let mut failures = Vec::new();
    for (recorded, statement) in include_str!("timings.txt").lines().filter_map(|line| line.split_once(' ')) {
        let expected = original
            .as_ref()
            .map_or_else(|| recorded.parse().unwrap(), |original| measure_statement_cycles(original, statement));
        let actual = measure_statement_cycles(&builtin, statement);
        println!("{expected} {actual} {statement}");
        if actual.abs_diff(expected) * 10 > expected {
            failures.push(statement);
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
}
