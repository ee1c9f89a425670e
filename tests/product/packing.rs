//! Packed machine code, and the release of a size-coded program.

use tenliner::common::Model;
use tenliner::formats::archive;
use tenliner::project::Program;

use crate::support::{create_directory, create_program, list_boot_options, run_binary, run_successfully};

/// Returns `length` bytes with repeats at short and long distances.
fn generate_bytes(rng: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![rng.u8(..)];
    while bytes.len() < length {
        let (distance, count) = (rng.usize(1..=bytes.len()), 1 + rng.usize(..600) / rng.usize(1..40));
        let is_match = rng.bool();
        for _ in 0..count {
            bytes.push(if is_match { bytes[bytes.len() - distance] } else { rng.u8(..) });
        }
    }
    bytes[..length].to_vec()
}

/// Boots the packed form, and checks memory and the registers `names` at the original's first instruction.
fn assert_unpacks(program: &Program, names: &[&str]) {
    let (&address, bytes) = program.assembly().unwrap().prg.split_first_chunk().unwrap();
    let packed = program.pack().unwrap();
    for options in list_boot_options(program.model()) {
        let expected = program.boot(&options).unwrap();
        let mut machine = packed.boot(&options).unwrap();
        let mut instrumentation = machine.create_instrumentation();
        instrumentation.set_trap(expected.pc(), true);
        assert!(machine.run(machine.cycle() + 10_000_000, &mut instrumentation));
        assert!(machine.peek_bytes(u16::from_le_bytes(address), bytes.len()) == bytes, "{address:?}, {}", bytes.len());
        for name in names {
            assert_eq!(machine.read_register(name), expected.read_register(name), "{name}");
        }
    }
}

#[test]
fn random_programs_unpack_to_their_bytes() {
    let mut rng = fastrand::Rng::with_seed(21);
    for (model, header, directive) in [
        (Model::C64, "BasicUpstart2(start)\nstart: jmp start", ".byte"),
        (Model::C64, "* = $c000\nstart: jmp start", ".byte"),
        (Model::C64, "* = $9000\nstart: jmp start", ".byte"),
        (Model::Spectrum48, " org 32768\nstart: jr start", "defb"),
        (Model::Spectrum48, " org 24300\n nop\nstart: jr start\n end start\n", "defb"),
        (Model::Spectrum128, " org 20000\nstart: jr start", "defb"),
    ] {
        for length in [1, 200, 700, 1500] {
            let items: Vec<String> = generate_bytes(&mut rng, length).iter().map(u8::to_string).collect();
            let (code, end) = header.split_at(header.find(" end ").unwrap_or(header.len()));
            assert_unpacks(&create_program(&format!("{code}\n {directive} {}\n{end}", items.join(",")), model), &[]);
        }
    }
}

#[test]
fn only_the_registers_that_a_program_reads_are_restored() {
    for (model, reading, overwriting, names) in [
        (
            Model::C64,
            "BasicUpstart2(go)\ngo: adc #1\nsta $0400,x\nsty $0401\njmp *",
            "BasicUpstart2(go)\ngo: clc\nlda #1\nadc #1\ntax\ntay\njmp *\nnop\nnop\nnop",
            &["a", "x", "y", "c"][..],
        ),
        (
            Model::Spectrum48,
            " org 32768\n push af\n push bc\n push de\n push hl\n jr $",
            " org 32768\n xor a\n ld b,a\n ld c,a\n ld d,a\n ld e,a\n ld h,a\n ld l,a\n jr $",
            &["af", "bc", "de", "hl"][..],
        ),
    ] {
        let [reading, overwriting] = [reading, overwriting].map(|text| create_program(text, model));
        assert_unpacks(&reading, names);
        let measure = |program: &Program| program.pack().unwrap().measure_code().unwrap();
        assert!(measure(&overwriting) + 6 <= measure(&reading));
    }
}

#[test]
fn a_packed_program_is_counted_built_and_released_in_its_packed_form() {
    let source = "// tenliner: c64 256 packed\n// Stripes\n// author: Nobody\nBasicUpstart2(go)\n\
        go: .for (var n = 0; n < 200; n++) { inc $0400 }\nrts\n";
    let directory = create_directory(&[("packed.asm", source), ("plain.asm", &source.replace(" packed", ""))]);
    assert_eq!(run_binary(&directory, "count plain.asm").0, 1);
    run_successfully(&directory, "count packed.asm");
    run_successfully(&directory, "build plain.asm --pack -o plain.prg");
    run_successfully(&directory, "entry packed.asm -o release.zip");
    let read = |name: &str| std::fs::read(directory.path().join(name)).unwrap();
    let zip = read("release.zip");
    let paths = archive::list_paths(&zip).unwrap();
    let member =
        |name: &str| archive::read_member(&zip, paths.iter().find(|(_, path)| path == name).unwrap().0).unwrap();
    assert_eq!(member("packed.prg"), read("plain.prg"));
    assert_eq!(member("source/packed.asm"), source.as_bytes());
    let proof = format!("{} bytes; the limit is 256 bytes", read("plain.prg").len());
    assert!(String::from_utf8(member("proof.txt")).unwrap().contains(&proof));
    assert!(member("description.txt").starts_with(b"Stripes, by Nobody"));
    assert!(member("screenshot.png").starts_with(b"\x89PNG") && member("game.gif").starts_with(b"GIF89a"));
}
