//! Runs the public Z80 and Spectrum test programs in a directory. `docs/accuracy-spectrum.md` lists their sources.

use std::path::Path;

use anyhow::{Context, Result, bail};
use tenliner::common::Model::{self, Spectrum48, Spectrum128, SpectrumPlus2, SpectrumPlus2A, SpectrumPlus3};
use tenliner::cpu::z80::{RegisterPair, TStates, Z80, Z80Bus};
use tenliner::formats::Image;
use tenliner::machine::{InputState, Machine};
use tenliner::platform::spectrum::hardware::{KEYBOARD, Spectrum};

/// File name, model, key that starts the test, timeout in frames, text of a pass, and text of a failure.
const PROGRAMS: [(&str, Model, &str, u64, &str, &str); 16] = [
    ("z80full.tap", Spectrum48, "", 60_000, "all tests passed", "FAILED"),
    ("z80doc.tap", Spectrum48, "", 60_000, "all tests passed", "FAILED"),
    ("z80flags.tap", Spectrum48, "", 60_000, "all tests passed", "FAILED"),
    ("z80docflags.tap", Spectrum48, "", 60_000, "all tests passed", "FAILED"),
    ("z80ccf.tap", Spectrum48, "", 60_000, "all tests passed", "FAILED"),
    ("z80memptr.tap", Spectrum48, "", 60_000, "all tests passed", "FAILED"),
    ("timing_tests_48k_v1.0.z80", Spectrum48, "enter", 10_000, "100% Pass", "Fail"),
    ("fusetest.tap", Spectrum48, "", 2_000, "0 OK", "failed"),
    ("fusetest.tap", Spectrum128, "", 2_000, "0 OK", "failed"),
    ("fusetest.tap", SpectrumPlus2, "", 2_000, "0 OK", "failed"),
    ("fusetest.tap", SpectrumPlus2A, "", 2_000, "0 OK", "failed"),
    ("fusetest.tap", SpectrumPlus3, "", 2_000, "0 OK", "failed"),
    ("floatspy.tap", Spectrum48, "t", 30_000, "OK  for ULA 48K", "errors"),
    ("floatspy.tap", Spectrum128, "t", 30_000, "OK  for ULA 128K", "errors"),
    ("halt2int.tap", Spectrum48, "", 400, "HALT: Early", "Unknown"),
    ("halt2int128.tap", Spectrum128, "", 400, "HALT: Early", "Unknown"),
];
const SCROLL_COUNT: u16 = 23692;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let directory = arguments.next().context("usage: spectrum_accuracy DIRECTORY [NAME_FILTER]")?;
    let (directory, filter) = (Path::new(&directory), arguments.next().unwrap_or_default());
    tenliner::host::load_required_roms(Some(directory));
    let mut failure_count = 0;
    let mut report = |name: String, (passed, output): (bool, String)| {
        println!("{name}: {}", if passed { "passed".to_owned() } else { format!("FAILED\n{output}") });
        failure_count += usize::from(!passed);
    };
    for (name, model, key, timeout_frames, expected, failure_text) in
        PROGRAMS.into_iter().filter(|test| test.0.contains(&filter))
    {
        let machine = load_image(&std::fs::read(directory.join(name)).context(name)?, name, model)?;
        report(format!("{name} on {model}"), run_test_program(machine, key, timeout_frames, expected, failure_text));
    }
    for name in ["zexdoc.com", "zexall.com"].into_iter().filter(|name| name.contains(&filter)) {
        let output = run_under_cpm(&std::fs::read(directory.join(name)).context(name)?);
        report(name.to_owned(), (output.matches("OK").count() == 67 && !output.contains("ERROR"), output));
    }
    if failure_count > 0 {
        bail!("{failure_count} test programs failed");
    }
    Ok(())
}

fn load_image(bytes: &[u8], name: &str, model: Model) -> Result<Spectrum> {
    match Image::read(bytes, name)? {
        Image::Snapshot(snapshot) => Ok(Spectrum::from_snapshot(&snapshot)),
        Image::Tape(tape) => {
            model.ensure_bootable()?;
            let mut machine = Spectrum::boot_to_tape_loader(model);
            machine.insert_tape(&tape, 0);
            Ok(machine)
        }
        _ => bail!("{name} is not a tape or snapshot"),
    }
}

fn run_test_program(
    mut machine: Spectrum,
    key: &str,
    timeout_frames: u64,
    expected: &str,
    failure_text: &str,
) -> (bool, String) {
    let (mut instrumentation, mut screen) = (machine.create_instrumentation(), String::new());
    let strip_whitespace = |text: &str| text.split_whitespace().collect::<String>();
    for iteration in 0..timeout_frames / 10 {
        // The key only starts the test. Later presses would disturb the tests that read the keyboard port.
        let is_down = iteration % 4 < 2 && iteration < 20;
        machine.set_input(if is_down {
            KEYBOARD.parse_input(key).unwrap_or(InputState::NONE)
        } else {
            InputState::NONE
        });
        machine.poke(SCROLL_COUNT, 255);
        machine.run(machine.cycle() + 10 * machine.model().cycles_per_frame(), &mut instrumentation);
        screen = machine.read_screen_text().join("\n");
        if screen.contains(failure_text) || strip_whitespace(&screen).contains(&strip_whitespace(expected)) {
            return (!screen.contains(failure_text), screen);
        }
    }
    (false, screen)
}

struct RamBus(Box<[u8; 1 << 16]>);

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
        address <= 5
    }
}

/// Runs a CP/M `program` with BDOS calls 2 and 9 emulated, and returns its output.
fn run_under_cpm(program: &[u8]) -> String {
    let (mut bus, mut cpu, mut output) = (RamBus(Box::new([0; 1 << 16])), Z80::default(), String::new());
    bus.0[0x100..][..program.len()].copy_from_slice(program);
    bus.0[5..8].copy_from_slice(&[0xC9, 0x00, 0xF0]);
    cpu.pc = 0x100;
    while cpu.pc != 0 {
        cpu.run(&mut bus, 0, 1 << 30);
        let de = cpu.pair(RegisterPair::DE);
        match (cpu.pc, cpu.pair(RegisterPair::BC) as u8) {
            (5, 2) => output.push(char::from(de as u8)),
            (5, 9) => output.extend(bus.0[de.into()..].iter().map(|&byte| char::from(byte)).take_while(|&c| c != '$')),
            _ => {}
        }
    }
    output
}
