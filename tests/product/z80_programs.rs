//! Tests of Z80 assembly programs: their outputs, their loaders, the commands and the editor's services.

use std::fs;
use std::path::Path;

use tenliner::common::{Model, apply_edits};
use tenliner::formats::{Format, Image};
use tenliner::graphics::{GraphicKind, find_graphics};
use tenliner::project::{Program, SourceFiles};

use crate::support::{create_directory, run_binary, run_successfully};

/// Prints `HI`, counts to 5 and returns to BASIC.
const COUNTER: &str = "        org 40000
start:  ld a,2
        call 5633
        ld a,'H'
        rst 16
        ld a,'I'
        rst 16
again:  ld a,(score)
        inc a
        ld (score),a
        cp 5
        jr nz,again
        ret
score:  defb 0
        end start
";

/// Copies one byte from each of two banks.
const BANKED: &str = " device zxspectrum128
 org $8000
start:
 ld bc,$7ffd
 ld a,17: out (c),a: ld a,(first): ld (result),a
 ld a,19: out (c),a: ld a,(second): ld (result+1),a
 ld a,16: out (c),a
 ret
result: dw 0
 org $c000,1
first: db 11
 org $c000,3
second: db 33
 savesna \"../banked.sna\",start
";

fn open_text(text: &str) -> Program {
    Program::from_text(text.to_owned(), Path::new("game.asm"), &Default::default(), &SourceFiles::default()).unwrap()
}

#[test]
fn every_command_works_without_a_settings_line() {
    let script = "break 10\ncontinue\ncontinue\nprint [score]\nreverse\nprint [score]\n";
    let directory = create_directory(&[("game.asm", COUNTER), ("game.z80", COUNTER), ("s.play", script)]);
    let run = |arguments: &str| run_successfully(&directory, arguments);
    run("check game.asm");
    assert!(run("count game.z80 --json").contains("\"bytes\": 24"));
    run("build game.asm -o game.bin --labels game.sym");
    assert_eq!(fs::read(directory.path().join("game.bin")).unwrap()[..5], [0x3E, 2, 0xCD, 0x01, 0x16]);
    assert!(fs::read_to_string(directory.path().join("game.sym")).unwrap().contains("score: EQU 0x9C57\n"));
    run("build game.asm -o game.tap");
    run("build game.asm -o snapshot.z80");
    for name in ["game.asm", "game.tap", "snapshot.z80"] {
        assert_eq!(
            run(&format!("run {name} --frames 50 --text")).lines().next().map(str::trim_end),
            Some("HI"),
            "{name}"
        );
    }
    let printed = run("debug game.asm --script s.play");
    let values: Vec<&str> = printed.lines().filter(|line| line.len() == 1).collect();
    assert_eq!(values, ["1", "0"], "{printed}");
    assert!(run("profile game.asm --frames 20").contains("ld (score),a"));
    run("playtest game.asm --seconds 1");

    let source = run("list game.tap --file game --source");
    assert!(source.contains("jr nz,code_9c4b"), "{source}");
    assert_eq!(open_text(&source).encode_prg().unwrap(), open_text(COUNTER).encode_prg().unwrap());
    let (status, _, message) = run_binary(&directory, "check game.asm --machine c64");
    assert!(status == 2 && message.contains("not for the CPU"), "{message}");
}

#[test]
fn a_128k_device_loads_its_banks_and_writes_no_other_file() {
    let directory = create_directory(&[("banked.asm", BANKED)]);
    assert_eq!(open_text(BANKED).model(), Model::Spectrum128);
    let report = run_successfully(&directory, "run banked.asm --frames 20 --json");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!((&report["variables"]["result"], &report["end"]["error"]), (&11.into(), &false.into()), "{report}");
    run_successfully(&directory, "build banked.asm -o banked.tap");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
    let (status, _, message) = run_binary(&directory, "run banked.asm --machine spectrum48 --frames 1");
    assert!(status == 2 && message.contains("bank 1"), "{message}");
}

#[test]
fn code_loads_and_starts_anywhere_in_ram() {
    for model in [Model::Spectrum48, Model::Spectrum128] {
        for (origin, length) in [(16384, 10), (23296, 200), (23600, 900), (23760, 41000), (24000, 9), (65500, 33)] {
            let program = open_text(&format!(" org {origin}\n jp $\n ds {length},255")).with_model(model).unwrap();
            let machine = program.boot(&Default::default()).unwrap();
            assert_eq!((machine.pc(), machine.peek(origin + 2 + length)), (origin, 255), "{model} {origin}");
        }
    }
    let program = open_text(" org 16384\n db 1\n org 30000\nstart: ret\n end start");
    let Ok(Image::Tape(tape)) = Image::read(&program.encode_image(Format::Tap).unwrap(), "game.tap") else { panic!() };
    assert_eq!(tape.list_files()[1..].iter().map(|file| file.header.parameter1).collect::<Vec<_>>(), [16384, 30000]);
    let Err(error) = open_text(" ld a,1\n ret").boot(&Default::default()) else { panic!("code in the ROM started") };
    assert!(error.to_string().contains("org 32768"), "{error}");
}

#[test]
fn a_halt_is_one_hit_of_its_breakpoint() {
    let source = " org 32768\nagain: halt\n ld hl,count\n inc (hl)\n jr again\ncount: db 0\n";
    let script = "break again\ncontinue\nstep\ncontinue\ncontinue\nprint [count]\n";
    let directory = create_directory(&[("game.asm", source), ("s.play", script)]);
    assert_eq!(run_successfully(&directory, "debug game.asm --script s.play").lines().last(), Some("3"));
}

#[test]
fn a_save_directive_selects_the_counted_bytes() {
    let program = open_text(" device zxspectrum48\n org 32768\nstart ret\nbuffer ds 99\n savebin \"a.bin\",start,1");
    assert_eq!(program.assembly().unwrap().output_file(), [0xC9]);
}

#[test]
fn lines_have_their_bytes_and_t_states() {
    let program = open_text(" org 32768\nx: ld a,(ix+1)\n djnz x\n ld de,hl\n");
    let metrics = program.assembly().unwrap().compute_line_metrics(0);
    let costs: Vec<_> = metrics.into_iter().map(|line| (line.bytes.len(), line.cycles.unwrap())).collect();
    assert_eq!(costs, [(3, 19..=19), (2, 8..=13), (2, 8..=8)]);
}

#[test]
fn graphics_are_edited_in_their_rows_and_keep_their_notation() {
    let wide_rows = " db %10000001,%00000000\n".repeat(16);
    let text = format!(
        " org 32768\n ld hl,shape\n ld de,65368\n ld bc,8\n ldir\n jr $\n\
         shape: defb 1,#02,03h,0x04,00000101b,6,7,8\nship:\n{wide_rows} end 32768\n"
    );
    let program = open_text(&text);
    let graphics = find_graphics(&program, &Default::default()).unwrap();
    let found: Vec<_> = graphics.items.iter().map(|graphic| (graphic.kind, graphic.name.as_str())).collect();
    assert_eq!(found, [(GraphicKind::Udg, "a"), (GraphicKind::WideBitmap, "ship")]);
    let edits = graphics.compute_edits(&program, &[(0, vec![9, 255, 255, 16, 3, 6, 7, 8])]).unwrap();
    let edits: Vec<_> = edits.into_iter().map(|edit| edit.edit).collect();
    assert!(apply_edits(&text, &edits).contains("defb 9,#ff,0ffh,0x10,00000011b,6,7,8\n"));
}
