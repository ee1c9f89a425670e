//! Paging, contention, ports and screen modes, which need no ROM. The expected values are Fuse's.

use tenliner::common::Model::{self, *};
use tenliner::machine::{Joystick, Machine};
use tenliner::platform::spectrum::hardware::Spectrum;

/// Bank 2 under normal paging. Without paging, it stays RAM.
const CODE_ADDRESS: u16 = 0x8000;

/// Executes one instruction with BC at `port`, and returns its T-states.
fn execute(machine: &mut Spectrum, code: [u8; 2], port: u16) -> u64 {
    let (saved_bytes, start) = (machine.peek_bytes(CODE_ADDRESS, 2), machine.cycle());
    let index = machine.physical_address(CODE_ADDRESS) - 0x4000;
    machine.poke_bytes(CODE_ADDRESS, &code);
    machine.set_register("pc", CODE_ADDRESS);
    machine.set_register("bc", port);
    machine.run(start + 1, &mut machine.create_instrumentation());
    machine.ram_mut()[index..][..2].copy_from_slice(&saved_bytes);
    machine.cycle() - start
}

pub fn write_port(machine: &mut Spectrum, port: u16, value: u8) {
    machine.set_register("a", value.into());
    execute(machine, [0xED, 0x79], port);
}

pub fn read_port(machine: &mut Spectrum, port: u16) -> u8 {
    execute(machine, [0xED, 0x78], port);
    machine.read_register("a").unwrap() as u8
}

fn create_at_cycle(model: Model, frame_cycle: u32, port_7ffd: u8) -> Spectrum {
    let mut snapshot = Spectrum::new(model).to_snapshot();
    (snapshot.frame_cycle, snapshot.port_7ffd) = (frame_cycle, port_7ffd);
    Spectrum::from_snapshot(&snapshot)
}

#[test]
fn port_1ffd_selects_the_all_ram_modes_until_paging_is_locked() {
    let mut machine = Spectrum::new(SpectrumPlus2A);
    for bank in 0..8 {
        write_port(&mut machine, 0x7FFD, bank);
        machine.poke(0xC100, bank);
    }
    let read_banks = |machine: &Spectrum| [0x0100, 0x4100, 0x8100, 0xC100].map(|address| machine.peek(address));
    for (value, expected_banks) in [(1, [0, 1, 2, 3]), (3, [4, 5, 6, 7]), (5, [4, 5, 6, 3]), (7, [4, 7, 6, 3])] {
        write_port(&mut machine, 0x1FFD, value);
        assert_eq!(read_banks(&machine), expected_banks);
    }
    // LD (BC),A writes to the lowest 16K.
    machine.set_register("a", 99);
    execute(&mut machine, [0x02, 0], 0x0100);
    write_port(&mut machine, 0x7FFD, 0x20);
    write_port(&mut machine, 0x1FFD, 0);
    assert_eq!(read_banks(&machine), [99, 7, 6, 3]);
}

#[test]
fn each_model_has_its_own_contention() {
    // LD A,(BC) reads after 4 of its 7 T-states.
    let measure_delays = |model, first_cycle: u32, port_7ffd, address| {
        [0, 1, 2, 3, 4, 5, 6, 7, 8].map(|offset| {
            execute(&mut create_at_cycle(model, first_cycle - 5 + offset, port_7ffd), [0x0A, 0], address) - 7
        })
    };
    assert_eq!(measure_delays(SpectrumPlus3, 14_361, 4, 0xC000), [0, 1, 0, 7, 6, 5, 4, 3, 2]);
    assert_eq!(measure_delays(SpectrumPlus3, 14_361, 1, 0xC000), [0; 9]);
    assert_eq!(measure_delays(SpectrumPlus2, 14_361, 1, 0xC000), [0, 6, 5, 4, 3, 2, 1, 0, 0]);
    assert_eq!(measure_delays(Ts2068, 9168, 0, 0x4000), [0, 6, 5, 4, 3, 2, 1, 0, 0]);

    // The gate array delays no I/O, and has no floating bus.
    for cycle in 14_400..14_408 {
        assert_eq!(execute(&mut create_at_cycle(SpectrumPlus3, cycle, 0), [0xED, 0x78], 0x40FE), 12);
        assert_eq!(read_port(&mut create_at_cycle(SpectrumPlus3, cycle, 0), 0xFF), 0xFF);
    }
}

#[test]
fn the_2068_pages_8k_at_a_time_within_one_run() {
    let mut machine = Spectrum::new(Ts2068);
    machine.poke(0xDFFF, 1);
    machine.poke(0xE000, 2);
    // LD A,$80; OUT ($F4),A; LD HL,($DFFF); LD ($E000),A; JR $
    machine.poke_bytes(CODE_ADDRESS, &[0x3E, 0x80, 0xD3, 0xF4, 0x2A, 0xFF, 0xDF, 0x32, 0x00, 0xE0, 0x18, 0xFE]);
    machine.run(100, &mut machine.create_instrumentation());
    machine.set_register("pc", CODE_ADDRESS);
    machine.run(1000, &mut machine.create_instrumentation());
    assert_eq!((machine.read_register("hl"), read_port(&mut machine, 0xF4)), (Some(0xFF01), 0x80));
    write_port(&mut machine, 0xFF, 0x80);
    assert_eq!(machine.peek_bytes(0xE000, 0x2000), machine.list_roms()[1].1);
    write_port(&mut machine, 0xF4, 0);
    assert_eq!(machine.peek(0xE000), 2);
}

#[test]
fn the_2068_reads_its_joysticks_through_the_ay() {
    let mut machine = Spectrum::new(Ts2068);
    write_port(&mut machine, 0xF5, 14);
    machine.set_input(Joystick::Auto.line(0) | Joystick::Port2.line(3) | Joystick::Port2.line(4));
    assert_eq!([0x01F6, 0x02F6, 0x00FE].map(|port| read_port(&mut machine, port)), [0xFE, 0x77, 0x5F]);
}

#[test]
fn the_2068_has_four_screen_modes() {
    let mut machine = Spectrum::new(Ts2068);
    for (address, value) in [(0x4000, 0x80), (0x5800, 0x0A), (0x6000, 0x63), (0x7800, 0x2E)] {
        machine.poke(address, value);
    }
    for (mode, expected_pixels) in [
        (0x00, &[2, 1, 1, 1, 1, 1, 1, 1][..]),
        (0x01, &[5, 6, 6, 5, 5, 5, 6, 6]),
        (0x02, &[11, 12, 12, 12, 12, 12, 12, 12]),
        (0x0E, &[9, 14, 14, 14, 14, 14, 14, 14, 14, 9, 9, 14, 14, 14, 9, 9]),
    ] {
        write_port(&mut machine, 0xFF, mode);
        let frame = machine.render_frame().expand_half_pixels().into_owned();
        let scale = expected_pixels.len() / 8;
        let start = scale * (frame.grid.top * frame.width + frame.grid.left);
        assert_eq!(&frame.pixels[start..][..8 * scale], expected_pixels, "mode {mode}");
    }
}

#[test]
fn a_state_restores_the_ports_and_runs_as_the_original() {
    for (seed, model) in (0..12).zip([SpectrumPlus2A, SpectrumPlus3, Ts2068].into_iter().cycle()) {
        let (mut rng, mut fast) = (fastrand::Rng::with_seed(seed), Spectrum::new(model));
        // Each group is LD BC,port; LD A,value; OUT (C),A; and two random bytes.
        for group in fast.ram_mut().as_chunks_mut::<16>().0 {
            let [low, high] = rng.choice([0x7FFD_u16, 0x1FFD, 0x3FFD, 0xF4, 0xFF, 0x01F6]).unwrap().to_le_bytes();
            group[..9].copy_from_slice(&[
                0x01,
                low,
                high,
                0x3E,
                rng.u8(..) & !0x20,
                0xED,
                0x79,
                rng.u8(..0x70),
                rng.u8(..0x70),
            ]);
        }
        fast.set_register("pc", CODE_ADDRESS);
        fast.run(5000, &mut fast.create_instrumentation());
        let mut stepped = Spectrum::new(model);
        stepped.ram_mut().copy_from_slice(fast.ram());
        stepped.decode_devices(&fast.encode_devices()).unwrap();

        let (end_cycle, mut instrumentation) = (2 * model.cycles_per_frame(), stepped.create_instrumentation());
        fast.run(end_cycle, &mut fast.create_instrumentation());
        instrumentation.frame_buffer = Some(stepped.render_frame());
        while stepped.cycle() < end_cycle {
            stepped.step(&mut instrumentation, &mut Vec::new());
        }
        assert_eq!(fast.compute_state_hash(), stepped.compute_state_hash(), "seed {seed}");
    }
}
