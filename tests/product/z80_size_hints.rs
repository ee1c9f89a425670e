//! Which Z80 programs get a size hint, and that applying one leaves the result unchanged.

use tenliner::common::{Diagnostic, apply_edits};
use tenliner::cpu::z80::{RegisterPair, TStates, Z80, Z80Bus};
use tenliner::project::Program;

/// `|` separates the rows of `code`.
fn assemble(code: &str) -> Program {
    let rows = code.split('|').map(|row| if row.contains(':') { format!("{row}\n") } else { format!(" {row}\n") });
    let text = format!("; tenliner: spectrum48\n org $8000\n{}", rows.collect::<String>());
    let program = Program::from_text(text, "test.asm".as_ref(), &Default::default(), &Default::default()).unwrap();
    assert_eq!(program.diagnostics(), [], "{code}");
    program
}

fn find_hints(program: &Program) -> Vec<Diagnostic> {
    program.model().spec().loader.find_size_hints(program.assembly().unwrap())
}

fn apply_hint(program: &Program, hint: &Diagnostic) -> Program {
    program.with_text(apply_edits(program.text(), &hint.fix.as_ref().unwrap().edits))
}

#[test]
fn each_hint_saves_the_stated_bytes() {
    for (rule, code, expected_text, saved_count) in [
        ("zero-accumulator", "LD A,0|out (254),a|ret", "XOR A", 1),
        ("zero-accumulator", "call clear|cp b|ret z|halt|ret|clear: ld a,0|ret", "xor a", 1),
        ("zero-accumulator", "start: ld a,0|ret|end start", "xor a", 1),
        ("zero-accumulator", "ld a,0|ld hl,score|ld l,(hl)|ld h,$58|ld (hl),a|ret|score: db 0", "xor a", 1),
        ("compare-zero", "cp 0|ret z|inc b|ret", "or a", 1),
        ("relative-jump", "top: inc a|jp nz,top|ret", "jr nz,top", 1),
        ("jump-to-next", "jp next|next: ret", "next: ret", 3),
        ("tail-call", "call $0d6b|ret", "jp $0d6b", 1),
        ("djnz", "top: inc hl|dec b|jr nz,top|ret", "djnz top", 1),
        ("known-register", "ld b,7|ld c,7|ret", "ld c,b", 1),
        ("known-register", "top: djnz top|ld bc,5|ret", "ld c,5", 1),
        ("known-register", "ld e,4|ld (hl),e|ld e,5|ret", "inc e", 1),
        ("shared-tail", "jr z,other|inc (hl)|inc hl|ret|other: cpl|inc (hl)|inc hl|ret", "jr tail1", 1),
    ] {
        let program = assemble(code);
        let [hint] = &find_hints(&program)[..] else { panic!("{code}: {:?}", find_hints(&program)) };
        let edited = apply_hint(&program, hint);
        assert!(edited.text().contains(expected_text) && edited.diagnostics().is_empty(), "{}", edited.text());
        assert_eq!((hint.rule, edited.measure_code().unwrap() + saved_count), (rule, program.measure_code().unwrap()));
        assert!(hint.message.contains(&format!("saves {saved_count} byte")), "{}", hint.message);
    }
}

#[test]
fn an_edit_that_could_be_observed_gets_no_hint() {
    for code in [
        "cp b|ld a,0|adc a,a|ret",
        "call clear|ret c|halt|ret|clear: ld a,0|ret",
        "ld a,0|push af|pop bc|ret",
        "ld a,0|call $1234|halt|ret",
        "cp 0|ret pe|inc b|ret",
        "top: dec b|jr nz,top|ret z|halt|ret",
        "call skip|ret|skip: pop hl|ret",
        "top: ld a,0|inc a|ld (top+1),a|ret",
        "top: ld a,0|ld (top),a|ret",
        "ld a,0|db $21|other: inc a|inc a|ret",
        "jr $+3|ld a,0|ret",
        "ld a,0|ld h,b|ld l,9|ld a,(hl)|ret",
        "ld a,0|ld a,($8006)|ret|db 1",
        "ld a,0|ld hl,table|inc l|ret|table: db 1,2",
        "ld a,0|ld hl,table|ld l,b|ld e,(hl)|ret|table: db 1,2",
        "ld hl,code|ld de,$4000|ldi|ret|code: ld a,0|ret",
    ] {
        assert_eq!(find_hints(&assemble(code)), [], "{code}");
    }
}

struct RamBus(Vec<u8>);

impl Z80Bus for RamBus {
    fn contend(&mut self, _: u16, now: TStates) -> TStates {
        now
    }

    fn idle(&mut self, _: u16, now: TStates, cycles: TStates) -> TStates {
        now + cycles
    }

    fn read_code(&mut self, address: u16) -> u8 {
        self.read(address)
    }

    fn read(&mut self, address: u16) -> u8 {
        self.0[usize::from(address)]
    }

    fn write(&mut self, address: u16, value: u8, _: TStates) {
        self.0[usize::from(address)] = value;
    }

    fn input(&mut self, _: u16, now: TStates) -> (u8, TStates) {
        (0xFF, now + 4)
    }

    fn output(&mut self, _: u16, _: u8, now: TStates) -> TStates {
        now + 4
    }

    fn should_stop_at(&self, address: u16) -> bool {
        address == 0
    }
}

/// Calls the program with `flags` in F. Returns A, BC, DE and HL, or `None` if it does not return.
fn run_subroutine(program: &Program, flags: u8) -> Option<[u16; 4]> {
    let (mut bus, mut cpu, code) =
        (RamBus(vec![0; 0x1_0000]), Z80::power_on(), program.assembly().unwrap().output_file());
    bus.0[0x8000..][..code.len()].copy_from_slice(code);
    (cpu.pc, cpu.sp) = (0x8000, 0x7000);
    cpu.set_f(flags);
    cpu.run(&mut bus, 0, 20_000);
    (cpu.pc == 0)
        .then(|| [cpu.a().into(), cpu.pair(RegisterPair::BC), cpu.pair(RegisterPair::DE), cpu.pair(RegisterPair::HL)])
}

#[test]
fn applying_a_hint_to_a_random_program_keeps_its_result() {
    const STATEMENTS: &str = "ld a,0;ld a,0;ld a,1;ld b,1;ld c,0;ld e,2;ld bc,1;ld de,$0102;ld hl,2;cp 0;cp 0;xor a;inc a;\
        dec e;inc de;adc a,e;sbc hl,de;add hl,de;rla;rrca;rr c;srl e;daa;cpl;scf;ccf;neg;bit 0,a;res 0,c;ex de,hl;exx;\
        push af|pop de;push bc|pop af;dec b|jr nz,L;dec b|jp nz,L;djnz L;jp L;jp c,L;jr z,L;jp pe,L;jp m,L;ret nc;\
        ret po;call L;call L|ret;call z,L;inc hl|inc hl|ret;inc hl|inc hl|ret;ld a,(data);ld (data),a";
    let statements: Vec<&str> = STATEMENTS.split(';').collect();
    let (mut rng, mut checked_count) = (fastrand::Rng::with_seed(21), 0);
    for _ in 0..1500 {
        let mut code = String::new();
        for index in 0..4 {
            code += &format!("label{index}:|");
            for _ in 0..4 {
                code += &rng.choice(&statements).unwrap().replace('L', &format!("label{}", rng.u8(index + 1..5)));
                code.push('|');
            }
        }
        let program = assemble(&(code.clone() + "label4: ret|data: db 9"));
        for hint in find_hints(&program) {
            let (edited, flags) = (apply_hint(&program, &hint), rng.u8(..));
            assert!(
                edited.diagnostics().is_empty() && edited.measure_code().unwrap() < program.measure_code().unwrap()
            );
            if let Some(expected) = run_subroutine(&program, flags) {
                assert_eq!(run_subroutine(&edited, flags), Some(expected), "{code}\n{hint:?}");
                checked_count += 1;
            }
        }
    }
    assert!(checked_count > 1000, "only {checked_count} hints were checked");
}
