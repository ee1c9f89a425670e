//! Disassembly, labels and symbol files, and stepping through the machine code of a BASIC program.

use std::collections::BTreeSet;

use tenliner::common::Model;
use tenliner::debug::disassembly::{CodeCoverage, Disassembler};
use tenliner::debug::{Debugger, SymbolFileError, parse_symbol_file};
use tenliner::formats::tape::{Tape, TapeHeader};
use tenliner::formats::{Format, Image};
use tenliner::machine::create_machine;

use crate::support::{create_directory, create_program, run_binary, run_script, run_successfully};
use crate::views::{create_debugger, get_error};

/// At 40000: a jump over one byte of data that would decode as a three-byte instruction, and a call of the ROM.
#[rustfmt::skip]
const CODE: [u8; 16] = [
    0x18, 0x01,         // jr $9C43
    0x21,
    0x21, 0x4E, 0x9C,   // ld hl,$9C4E
    0x34,               // inc (hl)
    0x01, 0x10, 0x00,   // ld bc,$0010
    0xCD, 0x8E, 0x02,   // call KEY_SCAN
    0xC9,               // ret
    0x00, 0xFF,
];
const CALLER: &str = "10 LET a=USR 40000\n20 GO TO 10\n";
const SYMBOL_FILES: [&str; 7] = [
    "al C:9c40 .start\nbreak 9c40\n",
    ".namespace player {\n.label move=$1000 {\n.label loop=$1002\n}\n}\n.label start=$9c40\n",
    "; sjasmplus\nstart: EQU 0x00009C40\nbig: EQU 0x00010000\n",
    "start\t\tEQU 09C40H\n",
    "start = $9C40 ; addr, public, , main\n",
    "\tstart\t= 40000\r\n",
    "00:9C40 start\n",
];

fn create_caller() -> Debugger {
    let mut debugger = create_debugger(CALLER, Model::Spectrum48);
    run_script(&mut debugger, &format!("poke 40000 {}", CODE.map(|byte| byte.to_string()).join(" ")));
    debugger
}

#[test]
fn z80_cycle_counts_are_those_of_execution() {
    let prefixes: [&[u8]; 6] = [&[], &[0xCB], &[0xED], &[0xDD], &[0xFD], &[0xDD, 0xCB, 0]];
    let initial = create_machine(Model::Spectrum48);
    let mut instrumentation = initial.create_instrumentation();
    for (prefix, opcode) in prefixes.into_iter().flat_map(|prefix| (0..=255).map(move |opcode| (prefix, opcode))) {
        // A prefix before another prefix is a row of its own, but the CPU runs both in one step.
        if matches!((prefix, opcode), ([] | [0xDD | 0xFD], 0xDD | 0xFD) | ([0xDD | 0xFD], 0xED)) {
            continue;
        }
        let mut machine = initial.clone_box();
        machine.poke_bytes(0x8000, &[prefix, &[opcode]].concat());
        let cycles = machine.disassemble(0x8000).cycles;
        // The top border has no contention. These states take each branch and each repeat both ways.
        let measure = |(flags, counter): (u16, u16)| {
            let mut machine = machine.clone_box();
            for (name, value) in [("pc", 0x8000), ("sp", 0x9000), ("hl", 0xA000), ("f", flags), ("bc", counter)] {
                machine.set_register(name, value);
            }
            machine.step(&mut instrumentation, &mut Vec::new());
            machine.cycle() as u8
        };
        let measured = BTreeSet::from([(0x00, 0x0100), (0xFF, 0x0001)].map(measure));
        assert_eq!(BTreeSet::from([cycles.min, cycles.max]), measured, "{prefix:02X?} {opcode:02X}");
    }
}

#[test]
fn a_6510_instruction_shows_the_penalties_that_it_can_have() {
    let mut debugger =
        create_debugger("* = $10F0\n lda $2000,x\n lda $2001,x\n bne *\n bne *+20\n jsr $ffd2", Model::C64);
    let lines = run_script(&mut debugger, "disassemble $10F0 5");
    let cycles: Vec<&str> = lines.iter().map(|line| line.split_once("; ").unwrap().1).collect();
    assert_eq!(cycles, ["4 cycles", "4/5 cycles", "2/3 cycles", "2/4 cycles", "6 cycles"]);
    assert!(lines[4].starts_with("$10FA  20 D2 FF     jsr CHROUT "), "{lines:?}");
    // Without the KERNAL, the address is RAM.
    assert!(run_script(&mut debugger, "poke 1 $35|disassemble $10FA 1")[0].contains("jsr $FFD2"));
}

#[test]
fn the_disassembly_stays_aligned_on_code_that_ran() {
    let mut debugger = create_caller();
    let lines = run_script(&mut debugger, "break 20|continue|label $9C4E counter|disassemble 40000 7");
    let expected = [
        "$9C40  18 01        jr $9C43                 ; 12 cycles",
        "$9C42  21           defb $21",
        "$9C43  21 4E 9C     ld hl,counter            ; 10 cycles",
        "$9C46  34           inc (hl)                 ; 11 cycles",
        "$9C47  01 10 00     ld bc,$0010              ; 10 cycles",
        "$9C4A  CD 8E 02     call KEY_SCAN            ; 17 cycles",
        "$9C4D  C9           ret                      ; 10 cycles",
    ];
    assert_eq!(lines, expected);

    let mut coverage = CodeCoverage::default();
    coverage.extend_from_history(debugger.history(), 1);
    let disassembler = Disassembler::new(debugger.inspect().address_names(), &coverage);
    let rows_above: Vec<u16> = (1..=6).map(|count| disassembler.find_row_address(0x9C4D, -count)).collect();
    assert_eq!(rows_above, [0x9C4A, 0x9C47, 0x9C46, 0x9C43, 0x9C42, 0x9C40]);
    assert_eq!(disassembler.find_row_address(0, -3), 0);
    assert_eq!(disassembler.iter_rows(0xFFFF).count(), 1);
}

#[test]
fn a_step_from_machine_code_follows_it_and_then_returns_to_basic() {
    let mut debugger = create_caller();
    run_script(&mut debugger, "break 40000|continue|delete");
    let mut list_positions = |command: &str| -> Vec<String> {
        let step = |_| run_script(&mut debugger, &format!("{command}|where"))[0].split(' ').next().unwrap().to_owned();
        (0..6).map(step).collect()
    };
    assert_eq!(list_positions("step"), ["$9C43", "$9C46", "$9C47", "$9C4A", "$9C4D", "20:1"]);
    run_script(&mut debugger, "break $9C4D|continue|delete");
    let lines = run_script(&mut debugger, "back|where|back 5|where");
    assert!(lines[0].starts_with("$9C4A") && lines.last().unwrap().starts_with("10:1"), "{lines:?}");
    assert_eq!(get_error(&mut debugger, "break 30"), "there is no line 30");
}

#[test]
fn a_label_works_wherever_an_address_does() {
    let mut debugger = create_caller();
    let script = "label 40000 entry|label $9C4E counter|break entry if [counter]=2|continue|where|who counter";
    let lines = run_script(&mut debugger, script);
    assert!(lines[0].starts_with("$9C40 entry "), "{lines:?}");
    assert!(lines[1].ends_with("1 -> 2 at $9C4E counter"), "{lines:?}");
    run_script(&mut debugger, "clock 5|break KEY_SCAN|label entry");
    assert!(get_error(&mut debugger, "break entry").contains("neither a register nor a label"));
    assert!(get_error(&mut debugger, "label 40000 hl").contains("the name of a register"));
    assert!(get_error(&mut debugger, "label 40000 2x").starts_with("invalid label `2x`"));
}

#[test]
fn the_rom_routine_tables_are_sorted_and_have_distinct_names() {
    for model in Model::ALL {
        let routines = model.spec().memory_map.rom_routines;
        assert!(routines.is_sorted_by(|first, second| first.0 < second.0));
        let machine = create_machine(model);
        for &(address, name) in routines {
            assert_eq!(tenliner::machine::system_names::find_system_address(&*machine, name), Some(address), "{name}");
        }
    }
}

#[test]
fn the_symbol_files_of_common_assemblers_are_read() {
    for text in SYMBOL_FILES {
        assert_eq!(parse_symbol_file(text).unwrap().addresses().get("start"), Some(&40000), "{text}");
    }
    assert_eq!(parse_symbol_file(SYMBOL_FILES[1]).unwrap().find_name(0x1002), Some("player.move.loop"));
    assert_eq!(parse_symbol_file(SYMBOL_FILES[2]).unwrap().addresses().len(), 1);
    assert!(matches!(parse_symbol_file("a = 1\n\nld a,(hl)\n"), Err(SymbolFileError::Syntax { line_number: 3, .. })));
    assert_eq!(parse_symbol_file(&"{\n".repeat(200)), Err(SymbolFileError::TooDeep { line_number: 101 }));
    assert_eq!(parse_symbol_file("; nothing"), Err(SymbolFileError::Empty));
}

#[test]
fn a_mutated_symbol_file_is_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let alphabet: Vec<char> = "{}=:;.$#&hHx09fF-+ \t\n/é".chars().collect();
    for _ in 0..5000 {
        let mut characters: Vec<char> = random.choice(SYMBOL_FILES).unwrap().chars().collect();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..characters.len());
            characters.splice(start..start + random.usize(..2), [alphabet[random.usize(..alphabet.len())]]);
        }
        let text: String = characters.into_iter().collect();
        match parse_symbol_file(&text) {
            Ok(table) => assert!(table.addresses().values().all(|&address| table.find_name(address).is_some())),
            Err(SymbolFileError::Syntax { line_number, .. }) => assert!(line_number <= text.lines().count()),
            Err(error) => assert_eq!(error, SymbolFileError::Empty),
        }
    }
}

#[test]
fn the_command_line_lists_a_code_block_and_reads_a_symbol_file() {
    let program = create_program(&format!("5 LOAD \"\"CODE\n{CALLER}"), Model::Spectrum48);
    let Image::Tape(mut tape): Image = Image::read(&program.encode_image(Format::Tap).unwrap(), "usr.tap").unwrap()
    else {
        panic!("the image is not a tape")
    };
    Tape::push_file(&mut tape, TapeHeader::code("code", 40000), &CODE).unwrap();
    let directory = create_directory(&[("usr.sym", SYMBOL_FILES[2]), ("s.play", "break start\ncontinue\nwhere\n")]);
    std::fs::write(directory.path().join("usr.tap"), Image::Tape(tape).write(Format::Tap).unwrap()).unwrap();

    let listing = run_successfully(&directory, "list usr.tap --file code");
    for expected in ["code_9c40:\n", "defb $21\ncode_9c43:\n", "ld hl,data_9c4e ", "data_9c4e:\n$9C4E  00 FF "] {
        assert!(listing.contains(expected), "{expected} is not in\n{listing}");
    }
    let output = run_successfully(&directory, "debug usr.tap --symbols usr.sym --script s.play");
    assert!(output.starts_with("$9C40 start "), "{output}");
    let (status, _, message) = run_binary(&directory, "debug usr.tap --symbols s.play --script s.play");
    assert!(status == 2 && message.contains("s.play") && message.contains("line 2"), "{message}");
}
