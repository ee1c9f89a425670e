//! Which programs get a size hint, and that applying a hint leaves the result unchanged.

use super::find_size_hints;
use crate::asm::tests::assemble_source;
use crate::common::apply_edits;
use crate::cpu::mos6510::{Mos6510, Mos6510Bus};

#[test]
fn each_hint_saves_the_stated_bytes() {
    for (rule, source, saved_byte_count) in [
        ("tail-call", "jsr $ffd2\nrts", 1),
        ("tail-call", "jsr io.out\nrts\nio: { out: pha\npla\nrts }", 1),
        ("jump-as-branch", "top: lda #1\njmp top", 1),
        ("jump-to-next", "jmp next\nnext: rts", 3),
        ("known-carry", "top: bcs top\nclc\nadc #1\nrts", 1),
        ("known-register", "lda #5\nldx #5\nrts", 1),
        (
            "known-register",
            "BasicUpstart2(go)\ngo: lda #0\nldx #0\n!: lda t,x\nsta $0400,x\ninx\nbne !-\nrts\nt: .byte 1",
            1,
        ),
        ("known-register", "lda #4\nsta $fc\nldy #4\nsta ($fb),y\nrts", 1),
        ("known-register", "lda #5\nldx #5\ntop: lda value:#0\ninc value\nbne top\nrts", 1),
        ("known-register", "top: lda #5\nldx #5\nbne top\n.byte 1", 1),
        ("shared-tail", "bne other\ninc $d020\nrts\nother: inx\ninc $d020\nrts", 1),
        ("late-zero-page", "lda spare\nrts\n.label spare = 2", 1),
    ] {
        let original = assemble_source(source);
        let [hint] = &find_size_hints(&original)[..] else { panic!("{source}: {:?}", find_size_hints(&original)) };
        let edited = assemble_source(&apply_edits(source, &hint.fix.as_ref().unwrap().edits));
        assert_eq!(
            (hint.rule, edited.has_errors(), edited.prg.len() + saved_byte_count),
            (rule, false, original.prg.len())
        );
    }
    for source in [".var lives = $3000\nlda lives\nsta lives\nrts", "sta lives\ninc lives\nrts\nlives: .byte 3"] {
        assert_eq!(find_size_hints(&assemble_source(source))[0].rule, "zero-page-variable", "{source}");
    }
}

#[test]
fn code_that_cannot_be_proved_safe_gets_no_hint() {
    for source in [
        // Control flow
        "jsr skip\nrts\nskip: pla\npla\nrts",
        "jsr text\nrts\ntext: tsx\ninc $0101,x\nrts",
        "beq done\njsr $ffd2\ndone: rts",
        "lda #5\nagain: ldx #5\nlsr\nbne again\nrts",
        "lda #0\n.byte $2c\nother: lda #1\nldx #1\nrts",
        "lda #1\n.byte $ea,$2c\nlda #2\nldx #2\nstx $c000\nrts",
        "lda #1\n.word $2cea\nlda #2\nldx #2\nrts",
        "top: dex\nbeq *+5\njmp top\ndone: rts",
        "top: lda #5\nldx #5\ndex\nbne top+4\nrts",
        "* = $1000\nlda #5\nldx #5\nloop: dex\nbne $1004\nrts",
        "lda #5\nldx #5\njmp ($fb)",
        "lda #5\nldx #5\npha\npha\nrts",
        "lda #5\nldx #5\njsr $c000\nnop\nrts",
        "* = $1000\nlda #5\nldx #5\n* = $1004\nrts",
        "lda #5\nldx #5\nlda $02\nsta $0314\nrts",
        // Data accesses
        "top: lda value:#1\ninc value\njmp top",
        "top: lda #5\nldx #5\nldy #0\ninc top+5\nrts",
        "lda #<(patch+1)\nsta $fb\nlda #>(patch+1)\nsta $fc\nldy #0\nlda #3\nsta ($fb),y\npatch: lda #9\nldx #9\nrts",
        "top: sta top,y\nlda #5\nldx #5\nrts",
        "top: lda #5\nldx #5\nlda top,y\nrts",
        "lda #5\nldx #5\nsta ($fb),y\nrts",
        "lda #4\nsta $fc\nldy #4\n!: sta ($fb),y\ninc $fc\nbne !-\nrts",
        "* = $1000\nlda #5\nldx #5\nlda $1008\nrts\n.byte 7",
        "* = $1000\nlda #5\nldx #5\nsta end,y\nlda $1080\nrts\nend:",
        "* = $0834\nlda #$21\nldx #$21\nsta $07f8\nsta $d015\nrts\n.fill 64, 255",
        // Addresses used as values
        "lda #5\nldx #5\nlda #<end\nend: rts",
        "top: lda #5\nldx #5\nend: rts\n.byte end - top",
        "lda #5\nldx #5\nrts\n.align 256\n.byte 1",
        ".pseudopc $c000 { lda #5\nldx #5\nrts }",
        // Source structure
        "clc\n.if (true) clc\nadc #1\nrts",
        "inc lives\nsta lives\nrts\nlives: .byte 3",
        ".var lives = $3000\nlda lives\nsta lives\nlda $2ff0,x\nrts",
        ".var lives = $3000\nlda lives\nsta lives\nsta lives+1\nrts",
    ] {
        let assembly = assemble_source(source);
        assert_eq!((&assembly.diagnostics, &find_size_hints(&assembly)), (&vec![], &vec![]), "{source}");
    }
}

struct RamBus(Vec<u8>);

impl Mos6510Bus for RamBus {
    fn read(&mut self, address: u16) -> u8 {
        self.0[usize::from(address)]
    }

    fn write(&mut self, address: u16, value: u8) {
        self.0[usize::from(address)] = value;
    }
}

/// Runs `prg` as a subroutine at $1000. Returns A, X, Y and P, or `None` if it does not return.
fn run_subroutine(prg: &[u8]) -> Option<[u8; 4]> {
    const RETURN_ADDRESS: u16 = 0xC003;
    let mut bus = RamBus(vec![0; 0x1_0000]);
    bus.0[0x1000..][..prg.len() - 2].copy_from_slice(&prg[2..]);
    bus.0[0xC000..0xC003].copy_from_slice(&[0x20, 0x00, 0x10]);
    let mut cpu = Mos6510::default();
    cpu.pc = 0xC000;
    cpu.s = 0xFF;
    for _ in 0..500 {
        cpu.step(&mut bus);
        if cpu.pc == RETURN_ADDRESS {
            return Some([cpu.a, cpu.x, cpu.y, cpu.p()]);
        }
    }
    None
}

#[test]
fn applying_a_hint_to_a_random_program_keeps_its_result() {
    const COMMON: &str =
        "lda #1|ldx #1|ldy #1|lda #0|ldx #0|clc|sec|adc #1|inx|tay|jmp L|jsr L\nrts|bne L|bcc L|lda data,x";
    const HAZARDOUS: &str = "lda L|lda L+1|inc L+1|stx L+1|lda L,y|lda #<L|.byte $2c|.byte $ea,$24|bne *+4|jmp L+2\
        |lda $1010|jmp $1008|pla|pha|lda #16\nsta $fc|lda ($fb),y|sta ($fb),y|lda data-2|rts";
    let common: Vec<&str> = COMMON.split('|').collect();
    let hazardous: Vec<&str> = HAZARDOUS.split('|').collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut checked_count = 0;
    for _ in 0..3000 {
        let mut source = "* = $1000\n".to_owned();
        for index in 0..4 {
            source += &format!("l{index}:\n");
            for _ in 0..3 {
                let choices = if rng.u8(..8) == 0 { &hazardous } else { &common };
                source += &rng.choice(choices).unwrap().replace('L', &format!("l{}", rng.u8(index..5)));
                source.push('\n');
            }
        }
        source += "l4: rts\ndata: .byte 1, 2, 3";
        let original = assemble_source(&source);
        for fix in find_size_hints(&original).into_iter().filter_map(|hint| hint.fix) {
            let edited = assemble_source(&apply_edits(&source, &fix.edits));
            assert!(!edited.has_errors() && edited.prg.len() < original.prg.len(), "{source}\n{fix:?}");
            if let Some(expected) = run_subroutine(&original.prg) {
                assert_eq!(run_subroutine(&edited.prg), Some(expected), "{source}\n{fix:?}");
                checked_count += 1;
            }
        }
    }
    assert!(checked_count > 300, "only {checked_count} hints were checked");
}
