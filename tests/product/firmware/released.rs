//! Scripts give their input by frame and states hold addresses, so the firmware must keep the layout and the timing of
//! its first release, a694d02. The expected digests were recorded from that release's ROMs.

use std::fs;
use std::ops::Range;

use sha1_smol::Sha1;
use tenliner::formats::state::SaveState;
use tenliner::machine::Machine;
use tenliner::platform::c64::hardware::{C64, Roms};

use super::console::TestConsole;

const KEY_WAIT: u16 = 0xE5CD;
/// The instructions that have been replaced by others of the same length, the gaps that have been filled, and the
/// table of default vectors, which has moved.
const CHANGED_RANGES: [Range<usize>; 17] = [
    0xA662..0xA665,
    0xA79A..0xA7A0,
    0xA8EE..0xA90F,
    0xA93E..0xA950,
    0xA981..0xA9A1,
    0xAD0F..0xAD12,
    0xAD56..0xAD5B,
    0xAE17..0xAE23,
    0xAEC7..0xAECA,
    0xAF1C..0xAF36,
    0xB754..0xB764,
    0xE4D9..0xE4F9,
    0xED09..0xED0F,
    0xEEB3..0xEF00,
    0xF6E4..0xF6E7,
    0xF6FE..0xFCE2,
    0xFD15..0xFD19,
];
/// Together with the statements of `timings.txt`, these take each branch of the rewritten sequences.
const EXTRA_STATEMENTS: [&str; 6] = [
    "x=log(i/7)*-b^d+1*16777217",
    "x=(1<1+i/256)+(1<1+i/65536)+(1<1+i/16777216)+(1<1+i/1e9)+(-i>-2)",
    "x$=\"a\"+str$(-i)+\"\":restore:read x,y,x$,y$",
    "poke 631,49:poke 632,13:poke 198,2:input x",
    "poke 631,65:poke 632,13:poke 198,2:input\"name\";x$",
    "sys 58303:end",
];

fn format_digest(hasher: &Sha1) -> String {
    hasher.digest().to_string()[..8].to_owned()
}

#[test]
fn every_block_keeps_its_released_address() {
    let roms = Roms::builtin();
    let bytes = (0xA000..).zip(roms.basic()).chain((0xE000..).zip(roms.kernal()));
    let is_unchanged = |address: &usize| !CHANGED_RANGES.iter().any(|range| range.contains(address));
    let unchanged: Vec<u8> = bytes.filter(|(address, _)| is_unchanged(address)).map(|(_, &byte)| byte).collect();
    assert_eq!(format_digest(&Sha1::from(unchanged)), "9e8c6562");
}

/// Runs `statement` in a loop. Returns the last cycle, and a digest of the cycle at which each instruction ends. That
/// includes the interrupts and the VIC's stalls, which depend on the order of an instruction's reads and writes.
fn record_cycle_trace(console: &TestConsole, statement: &str) -> String {
    let mut console = console.clone();
    console.enter_lines(&format!("{}\n10 for i=1 to 10\n20 {statement}\n30 next", super::speed::SETUP_LINES));
    console.type_keys(b"RUN");
    let (mut c64, mut hasher, mut accesses) = (console.c64, Sha1::new(), Vec::new());
    c64.poke(631, b'\r');
    c64.poke(198, 1);
    let mut instrumentation = c64.create_instrumentation();
    while c64.pc() != KEY_WAIT || c64.peek(198) != 0 {
        accesses.clear();
        c64.step(&mut instrumentation, &mut accesses);
        hasher.update(&[c64.cycle() as u8]);
    }
    format!("{} {}", c64.cycle(), format_digest(&hasher))
}

/// Each line of `traces.txt` is the trace of one statement.
#[test]
fn every_instruction_ends_in_its_released_cycle() {
    let timed_statements = include_str!("timings.txt").lines().filter_map(|line| Some(line.split_once(' ')?.1));
    let statements: Vec<&str> = timed_statements.chain(EXTRA_STATEMENTS).collect();
    let (console, traces) = (TestConsole::new(Roms::builtin()), include_str!("traces.txt").lines());
    assert_eq!(traces.clone().count(), statements.len());
    for (statement, expected) in statements.into_iter().zip(traces) {
        assert_eq!(record_cycle_trace(&console, statement), expected, "{statement}");
    }
}

/// Each fixture stopped inside a rewritten sequence, or in an interrupt of one, where its registers need converting.
#[test]
fn states_of_the_released_firmware_continue_inside_rewritten_code() {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/released/firmware");
    for name in ["multiply", "zero-byte", "logarithm", "literal", "interrupt"] {
        let state = SaveState::decode(&fs::read(format!("{directory}/{name}.state")).unwrap()).unwrap();
        let mut machine: Box<dyn Machine> = Box::new(C64::new(Roms::builtin()));
        assert!(machine.accepts_roms(&state.manifest.roms));
        machine.load_state(&state).unwrap();
        machine.run(machine.cycle() + 3_000_000, &mut machine.create_instrumentation());
        // The program prints the sum of LOG(I)*3+LEN("AB") for I from 1 to 20, which is 3*LN(20!)+40.
        assert!(machine.read_screen_text().concat().contains(" 167.006849 "), "{name}");
    }
}
