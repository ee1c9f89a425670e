//! Tests of the Z80 assembler's language. Expected bytes come from Zilog's manual, pasmo 0.5.3 and sjasmplus 1.24.

use std::fs;
use std::path::Path;
use std::process::Command;

use tenliner::asm::z80::disassemble_block;
use tenliner::asm::{Assembly, NoFiles, assemble_z80};
use tenliner::cpu::z80::disassemble;
use tenliner::formats::Image;
use tenliner::formats::tape::TapeFileKind;
use tenliner::host;

use crate::support::{create_directory, read_corpus_table};

/// Each source, with `|` for a line end, and its bytes.
const PASMO_CASES: &[(&str, &str)] = &[
    ("ld a,(ix-1+2)|ld b,(iy+200)|ld c,(ix)|ld a,[hl]", "dd7efd fd46c8 dd4e00 7e"),
    ("dw -1+2,1+2<<3,HIGH 1234h+1,NOT 1+1,1=1,0 ? 2 : 3", "fdff 1100 1200 fdff ffff 0300"),
    ("db &h1f,&o17,&ff,#10,$11,%101,101b,17q,0x12,13h,1$0,9d", "1f0fff10110505 0f12130a09"),
    (r#"db "a\x41\101\n",'it''s',"a"+1"#, "6141410a 69742773 62"),
    ("org 10|  first: dw $,first|second ds 2,7|end second|db 1", "0a000a00 0707"),
    ("proc|local x|x: jr x|endp|proc|local x|nop|x: jr x|endp", "18fe 00 18fe"),
    ("put macro x,y|if nul y|db x|exitm|endif|db y|endm|put 1|put 1,2", "01 02"),
    ("macro put,x|db x|.shift|db x|endm|put 3,4|irp v,5,6|db v|endm", "0304 0506"),
    ("rept 3,n,10,2|db n|endm|v defl 1|v defl v+1|db v", "0a0c0e 02"),
    ("put macro y|name##y equ 7|endm|put x|db namex|if defined namex|db 1|else|db 2|endif", "07 01"),
    ("10 nop|20 ld a,size|size equ 3|text db 4", "00 3e03 04"),
];

const SJASMPLUS_CASES: &[(&str, &str)] = &[
    (" dw -1+2,1+2<<3,high $1234+1,not 1,-7/2,6^3,1<?2,-1>>>28", "0100 1800 1300 0000 fdff 0500 0100 0f00"),
    (r#" db 0b11,0q17,1'0,%1_1,"\e"Z,"ab"C: dw 'hl': dd 1: d24 2"#, "030f0a03 1b00 61e2 6c68 01000000 020000"),
    (r#" dz "a": dc "ab": dp "ab": dg #..#..##: dh "01 0203": abyte 1 2,3"#, "6100 61e2 026162 93 010203 0304"),
    (" ld de,hl: ld hl,ix: ld bc,(hl): ld (iy+1),de", "545d dde5e1 4e23462b fd7301fd7202"),
    (" ldi a,(de): ldd (hl),1: sub hl,bc: add de,hl: srl bc: sla hl", "1a13 36012b b7ed42 eb19eb cb38cb19 29"),
    (" push af,bc: ld a,b,c,d: inc a,b: exa: jp hl: sbc a: ld xh,1: sli a", "f5c5 784a 3c04 08 e9 9f dd2601 cb37"),
    (" rlc (ix+1),b: in f,(c): out (c),0: ld a,(1+2)*3: ld b,(1)", "ddcb0100 ed70 ed71 3e09 0601"),
    ("one|.x jr .x|two nop|.x dw one.x,.x|1 jr 1f|1 jr 1b: dw 1_b", "18fe 00 00000300 1800 18fe 0900"),
    (" module m|x nop|@y dw x,m.x,y| endmodule|x dw m.x,x", "00 000000000100 00000700"),
    (" macro m a_1?|.l djnz .l| db a_1?| endm| m 1| m <2,3>", "10fe01 10fe0203"),
    (" define N 2| defarray A 5,6| dup N,i| db A[i]| edup| .2 nop| ifdef N: db A[#]: endif", "0506 0000 02"),
    ("v = 0| while v<2| db v|v = v+1| endw| if 0| db 1| elseif 1| db 2| else| db 3| endif", "0001 02"),
    (" struct p|x byte 1|y word 2| ends|q p ,5| db p,p.y,q.y| p {7}", "010500 030101 070200"),
    (" org 1| disp 100|x jp x| ent| align 8,9| dw $|s+1 ld a,0| dw s,{b 1}", "c36400 09090909 0800 3e00 0b00c300"),
    (" disp 9: nop: ent: exa: nop", "00 08 00"),
    (" call used| ifused used|used ret| endif| ifused other|other nop| endif /* a|comment */ // b", "cd0300 c9"),
];

fn assemble_text(text: &str) -> Assembly {
    assemble_z80(text, Path::new("test.asm"), &NoFiles)
}

fn format_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Yields the assembler, the source and the expected bytes of each case.
fn iter_cases() -> impl Iterator<Item = (&'static str, String, String)> {
    let pasmo = PASMO_CASES.iter().map(|case| ("pasmo", "", case));
    let sjasmplus = SJASMPLUS_CASES.iter().map(|case| ("sjasmplus", " device zxspectrum48|", case));
    pasmo.chain(sjasmplus).map(|(tool, header, (source, expected))| {
        (tool, format!("{header}{source}|").replace('|', "\n"), expected.replace(' ', ""))
    })
}

/// Runs `tool`, which is pasmo or sjasmplus, and returns the bytes that it emits for the source at `path`.
fn run_peer(tool: &str, options: &[&str], path: &Path, output_directory: &Path) -> Option<Vec<u8>> {
    let output_path = output_directory.join("peer.raw");
    let mut command = Command::new(tool);
    command.args(options).current_dir(path.parent().unwrap());
    if tool == "pasmo" {
        command.arg(path).arg(&output_path);
    } else {
        let directory = output_directory.display();
        command.args([format!("--outprefix={directory}/"), format!("--raw={}", output_path.display())]).arg(path);
    }
    command.output().unwrap().status.success().then(|| fs::read(output_path).unwrap())
}

fn run_peer_on_text(tool: &str, options: &[&str], text: &str) -> Option<Vec<u8>> {
    let directory = create_directory(&[("test.asm", text)]);
    run_peer(tool, options, &directory.path().join("test.asm"), directory.path())
}

/// Returns every opcode with each prefix, followed by operand bytes.
fn list_instructions() -> Vec<Vec<u8>> {
    let prefixes: [&[u8]; 7] = [&[], &[0xCB], &[0xED], &[0xDD], &[0xFD], &[0xDD, 0xCB, 0xFB], &[0xFD, 0xCB, 0x05]];
    let encode = |prefix: &[u8], opcode: u8| {
        let bytes = [prefix, &[opcode, 0x85, 0x34, 0x12]].concat();
        bytes[..disassemble(0, |address| bytes[usize::from(address)]).length.into()].to_vec()
    };
    prefixes.iter().flat_map(|prefix| (0..=u8::MAX).map(|opcode| encode(prefix, opcode))).collect()
}

fn format_instruction(bytes: &[u8]) -> String {
    disassemble(0x8000, |address| bytes.get(usize::from(address - 0x8000)).copied().unwrap_or(0xDD)).text
}

#[test]
fn each_dialect_gives_its_assemblers_bytes() {
    for (_, source, expected) in iter_cases() {
        let assembly = assemble_text(&source);
        assert_eq!(assembly.diagnostics, [], "{source}");
        assert_eq!(format_hex(assembly.output_file()), expected, "{source}");
    }
}

#[test]
#[ignore = "needs pasmo, sjasmplus"]
fn the_expected_bytes_are_those_of_the_assemblers() {
    for (tool, source, expected) in iter_cases() {
        assert_eq!(run_peer_on_text(tool, &[], &source).map(|bytes| format_hex(&bytes)), Some(expected), "{source}");
    }
}

#[test]
fn every_opcode_round_trips_through_the_disassembler() {
    let mut distinct_texts = std::collections::BTreeSet::new();
    for bytes in list_instructions() {
        let text = format_instruction(&bytes);
        assert_eq!(format_instruction(assemble_text(&format!(" org $8000\n {text}")).output_file()), text);
        assert_eq!(assemble_text(&disassemble_block(0x8000, &bytes, 0x8000)).output_file(), bytes, "{text}");
        distinct_texts.insert(text);
    }
    assert!(distinct_texts.len() > 1100, "{}", distinct_texts.len());
}

#[test]
#[ignore = "needs pasmo, sjasmplus"]
fn every_opcode_agrees_with_pasmo_and_sjasmplus() {
    // pasmo has no indexed operation that also copies its result, no `in f,(c)` and no `out (c),0`.
    let is_in_pasmo = |text: &&String| {
        let is_copy = text.contains("),") && !text.starts_with("ld") && text.contains("(i");
        !is_copy && !["in f,(c)", "out (c),0"].contains(&text.as_str())
    };
    let texts: Vec<String> = list_instructions().iter().map(|bytes| format_instruction(bytes)).collect();
    for (tool, texts) in
        [("pasmo", texts.iter().filter(is_in_pasmo).collect::<Vec<_>>()), ("sjasmplus", texts.iter().collect())]
    {
        let source: String =
            texts.iter().map(|text| format!(" {}\n", text.replace("$7F87", "$-9").replace("$7F88", "$-9"))).collect();
        assert!(run_peer_on_text(tool, &[], &source).unwrap() == assemble_text(&source).output_file(), "{tool}");
    }
}

#[test]
fn the_dialect_follows_the_content() {
    let assemble_hex = |text: &str| {
        let assembly = assemble_text(text);
        (
            format_hex(assembly.output_file()),
            assembly.diagnostics.iter().map(|diagnostic| diagnostic.rule).collect::<Vec<_>>(),
        )
    };
    assert_eq!(assemble_hex(" db 1+2<<3"), ("11".to_owned(), vec!["dialect"]));
    assert_eq!(assemble_hex("; for sjasmplus\n db 1+2<<3"), ("18".to_owned(), vec![]));
    assert_eq!(assemble_hex("x = 1\n db x+2<<3"), ("18".to_owned(), vec![]));
    assert_eq!(assemble_hex("Loop: jr LOOP\none:\n_x: jr _x\ntwo:\n_x: jr _x"), ("18fe18fe18fe".to_owned(), vec![]));
    assert_eq!(assemble_hex("one:\n.x: jr .x\ntwo:\n.x: jr .x"), ("18fe18fe".to_owned(), vec![]));
}

#[test]
fn errors_name_their_cause() {
    for (source, expected) in [
        (" lua\n x = {\n }\n endlua", "`lua` is not supported"),
        (" nextreg 7,3", "`nextreg` is not supported: it belongs to the ZX Spectrum Next"),
        (" swapnib", "`swapnib` is not supported"),
        (" add hl,a", "only the ZX Spectrum Next"),
        (" device amstradcpc464", "`amstradcpc464` is not supported"),
        (" ld (bc),b", "the Z80 has no `ld (bc),b`"),
        (" ld ixh,(ix+1)", "the Z80 has no"),
        (" rst 1", "the Z80 has no `rst 1`"),
        (" jr po,$", "the Z80 has no"),
        (" jr $+130", "1 byte too far"),
        (" ld a,(ix-129)", "displacement"),
        (" jp nowhere", "`nowhere` is not defined"),
        ("x equ y\ny equ x\n db x", "depends on itself"),
        ("x nop\nx nop", "already defined, on line 1"),
        (" db 1/0", "division by zero"),
        (" if 1\n nop", "no `endif`"),
        (" rept 2\n nop", "no `endm`"),
        (" include \"none.asm\"", "cannot find the file \"none.asm\""),
        (" org 65535\n dw 0", "outside memory"),
        ("m macro\n m\n endm\n m", "nesting limit"),
        (" define X X+X\n db X", "nesting limit"),
        (" dup 1000000\n dup 1000000\n edup\n edup", "evaluation steps"),
        (" ds 1-(x&1)\nx nop", "did not converge"),
    ] {
        let assembly = assemble_text(source);
        let messages: Vec<&str> = assembly.diagnostics.iter().map(|diagnostic| &*diagnostic.message).collect();
        assert!(
            assembly.has_errors() && messages.iter().any(|message| message.contains(expected)),
            "{source}: {messages:?}"
        );
    }
}

#[test]
fn mutated_sources_give_diagnostics_with_valid_spans() {
    let sources: Vec<Vec<char>> = iter_cases().map(|(_, source, _)| source.chars().collect()).collect();
    let mut random = fastrand::Rng::with_seed(80);
    for _ in 0..500 {
        let mut characters = random.choice(&sources).unwrap().clone();
        for _ in 0..random.usize(1..5) {
            let (donor, index) = (random.choice(&sources).unwrap(), random.usize(..characters.len()));
            let inserted =
                donor.iter().copied().chain(['é']).skip(random.usize(..donor.len())).take(random.usize(1..9));
            let end = characters.len().min(index + random.usize(..4));
            characters.splice(index..end, inserted);
        }
        let text: String = characters.into_iter().collect();
        let assembly = assemble_text(&text);
        assert!(assembly.diagnostics.iter().all(|diagnostic| text.get(diagnostic.span.clone()).is_some()), "{text}");
        assert!(assembly.symbols.iter().all(|symbol| text.contains(assembly.source_text(symbol.span))), "{text}");
    }
}

#[test]
fn random_blocks_disassemble_to_source_with_the_same_bytes() {
    let mut random = fastrand::Rng::with_seed(21);
    for start in [0, 0x8000, 0xFF00].repeat(20) {
        let bytes: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(256).collect();
        let assembly = assemble_text(&disassemble_block(start, &bytes, start + random.u16(..256)));
        assert!(assembly.diagnostics.is_empty() && assembly.output_file() == bytes, "{:?}", assembly.diagnostics);
    }
}

#[test]
#[ignore = "needs ../shared, TENLINER_EXTRA_CORPUS, pasmo, sjasmplus"]
fn the_corpus_gives_the_bytes_of_its_tapes_or_its_assemblers() {
    let root = std::env::var_os("TENLINER_EXTRA_CORPUS").expect("TENLINER_EXTRA_CORPUS is not set");
    let rows = read_corpus_table("corpus-extra.tsv", Path::new(&root));
    for row in rows.iter().filter(|row| row.machine == "spectrum" && row.kind == "asm") {
        let (program, name) = (host::open_program(&row.path, &Default::default()).unwrap(), row.path.display());
        let assembly = program.assembly().unwrap();
        // The one exception: as committed, this source selects the Next and saves a .nex file.
        if row.note.contains("DeZog") {
            assert!(assembly.diagnostics[0].message.contains("ZXSPECTRUMNEXT"));
            continue;
        }
        assert!(!assembly.has_errors(), "{name}: {:?}", assembly.diagnostics);
        let directory = create_directory(&[]);
        let expected = if let Some(path) = &row.built_path {
            let Ok(Image::Tape(tape)) = Image::read(&fs::read(path).unwrap(), "built.tap") else { panic!("{name}") };
            tape.list_files().into_iter().rfind(|file| file.header.kind == TapeFileKind::Code).map(|file| file.data)
        } else if row.note.starts_with("sjasmplus") {
            // One source names an included file in the wrong letter case.
            for path in program.dependency_paths() {
                fs::copy(
                    path,
                    directory.path().join(path.file_name().unwrap().to_ascii_lowercase()).with_extension("asm"),
                )
                .unwrap();
            }
            let include_option = format!("-I{}", directory.path().display());
            let emitted = run_peer("sjasmplus", &[&include_option], &row.path, directory.path()).unwrap();
            assert!(assembly.source_map.iter().flat_map(|entry| assembly.entry_bytes(entry)).eq(&emitted), "{name}");
            let mut paths = fs::read_dir(directory.path()).unwrap().map(|entry| entry.unwrap().path());
            let Some(saved_path) = paths.find(|path| path.extension().is_some_and(|extension| extension == "bin"))
            else {
                continue;
            };
            fs::read(saved_path).ok()
        } else {
            // pasmo stands in for ASM80, whose two dotted directives it lacks.
            run_peer_on_text("pasmo", &["--nocase"], &program.text().replace(".ORG", "ORG").replace(".ENT", ";"))
        };
        assert!(expected.as_deref() == Some(assembly.output_file()), "{name}");
        program.boot(&Default::default()).unwrap();
    }
}
