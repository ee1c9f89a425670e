//! C64 hardware: fast paths, input, video and audio. These tests run without firmware.

use std::path::Path;

use fastrand::Rng;
use tenliner::asm::{NoFiles, assemble};
use tenliner::common::Model;
use tenliner::machine::{Cycle, InputState, Joystick, Machine};
use tenliner::platform::c64::hardware::{C64, KEYBOARD, Roms, VideoStandard};

const FRAME_CYCLES: Cycle = Model::C64.cycles_per_frame();
const SECOND_CYCLES: Cycle = Model::C64.cycles_per_second();
const IDLE_SOURCE: &str = "*=$c000\nstart: jmp start";

fn create_c64(source: &str) -> C64 {
    create_c64_with_standard(VideoStandard::Pal, source)
}

/// Returns a C64 with `source` loaded, the PC at its label `start`, and the ROMs banked out.
fn create_c64_with_standard(standard: VideoStandard, source: &str) -> C64 {
    let assembly = assemble(source, Path::new("test.asm"), &NoFiles);
    assert!(!assembly.has_errors(), "{:?}", assembly.diagnostics);
    let characters: Vec<u8> = (0..0x1000_u32).map(|index| (index * index / 7) as u8).collect();
    let mut c64 = C64::with_standard(standard, Roms::new(&[0; 0x2000], &[0; 0x2000], &characters).unwrap());
    c64.poke_bytes(0, &[0x2F, 0x35]);
    c64.poke_bytes(0xDD00, &[3, 0, 3]);
    c64.poke(0xD018, 0x14);
    c64.poke_bytes(u16::from_le_bytes([assembly.prg[0], assembly.prg[1]]), &assembly.prg[2..]);
    c64.set_register("pc", assembly.find_symbol("start").and_then(|start| start.value).unwrap());
    c64
}

fn create_idle_c64() -> C64 {
    create_c64(IDLE_SOURCE)
}

fn run_for(c64: &mut C64, cycles: Cycle) {
    c64.run(c64.cycle() + cycles, &mut c64.create_instrumentation());
}

/// Asserts that an uninstrumented run, and an instrumented run in random time slices, both equal single steps.
fn assert_fast_paths_are_exact(initial: &C64, frames: Cycle, rng: &mut Rng, name: &str) {
    let end_cycle = initial.cycle() + frames * FRAME_CYCLES;
    let [mut stepped, mut fast, mut sliced] = [(); 3].map(|()| initial.clone());
    let mut step_instrumentation = initial.create_instrumentation();
    step_instrumentation.frame_buffer = Some(initial.render_frame());
    step_instrumentation.sound_writes = Some(Vec::new());
    let (mut slice_instrumentation, mut accesses) = (step_instrumentation.clone(), Vec::new());
    while stepped.cycle() < end_cycle {
        accesses.clear();
        stepped.step(&mut step_instrumentation, &mut accesses);
    }
    fast.run(end_cycle, &mut initial.create_instrumentation());
    while sliced.cycle() < end_cycle {
        sliced.run(end_cycle.min(sliced.cycle() + rng.u64(1..9000)), &mut slice_instrumentation);
    }
    for (fast, path_name) in [(&fast, "uninstrumented"), (&sliced, "instrumented")] {
        assert_eq!(
            (fast.cycle(), fast.list_registers()),
            (stepped.cycle(), stepped.list_registers()),
            "{name}, {path_name}"
        );
        assert_eq!(fast.list_device_registers(), stepped.list_device_registers(), "{name}, {path_name}");
        assert!(fast.ram() == stepped.ram(), "{name}, {path_name}: the RAM differs");
        assert_eq!(fast.compute_state_hash(), stepped.compute_state_hash(), "{name}, {path_name}");
    }
    assert!(
        slice_instrumentation.frame_buffer == step_instrumentation.frame_buffer,
        "{name}: the frame buffers differ"
    );
    assert!(slice_instrumentation.sound_writes == step_instrumentation.sound_writes, "{name}: the sound writes differ");
    assert!(
        slice_instrumentation.write_flags_mut() == step_instrumentation.write_flags_mut(),
        "{name}: different addresses were written"
    );
}

/// Generates a loop that reads and writes random device registers and video memory, and checksums the reads in $02.
fn generate_program(rng: &mut Rng) -> String {
    let mut source = String::from("*=$c000\nhandler: inc $03\nasl $d019\nbit $dc0d\nbit $dd0d\nrti\nstart:\n");
    // Each program omits some address ranges, so that lazily updated devices also lag far behind the CPU.
    let address_ranges = [
        0xD000..0xD011,
        0xD011..0xD013,
        0xD015..0xD019,
        0xD019..0xD01B,
        0xD01B..0xD01E,
        0xD01E..0xD020,
        0xD01E..0xD020,
        0xD020..0xD02F,
        0xD40E..0xD41D,
        0xDC00..0xDC10,
        0xDD00..0xDD10,
        0xD800..0xDC00,
        0xDE00..0xDE01,
        0x0400..0x0800,
        0x2000..0x4000,
        0x3FFF..0x4000,
    ];
    let mut address_ranges: Vec<_> = address_ranges.into_iter().filter(|_| rng.u8(..5) < 2).collect();
    address_ranges.push(0x0004..0x0008);
    for _ in 0..rng.usize(1..60) {
        let address_range = address_ranges[rng.usize(..address_ranges.len())].clone();
        let (address, value) = (rng.u16(address_range), rng.u8(..));
        source += &match rng.u8(..16) {
            0..4 => format!("lda #{value}\nsta {address}\n"),
            4..9 => format!("lda {address}\nadc $02\nrol\nsta $02\n"),
            9 => format!("inc {address}\n"),
            10 => format!("lda $02\nsta {address}\n"),
            11 => format!("ldx #{}\n!: dex\nbne !-\n", value / 4 + 1),
            12 => format!("lda #{value}\n!: cmp $d012\nbne !-\n"),
            13 => format!("ldx #{value}\nlda {},x\n", address.saturating_sub(value.into())),
            _ => ["cli\n", "sei\n", "php\nplp\n", "jsr return\n"][rng.usize(..4)].into(),
        };
    }
    source + "jmp start\nreturn: rts"
}

#[test]
fn fast_paths_equal_single_steps_on_random_programs() {
    let seeds = std::env::var("TENLINER_SEEDS").map_or(150, |seeds| seeds.parse().unwrap());
    for (seed, standard) in (0..seeds).flat_map(|seed| VideoStandard::ALL.map(|standard| (seed, standard))) {
        let mut rng = Rng::with_seed(seed);
        let mut c64 = create_c64_with_standard(standard, &generate_program(&mut rng));
        c64.ram_mut()[0x200..0xC000].fill_with(|| rng.u8(..) & rng.u8(..));
        c64.poke_bytes(0xFFFA, &[0x00, 0xC0].repeat(3));
        for register in (0xD000..0xD02F).chain(0xD800..0xDC00) {
            c64.poke(register, rng.u8(..));
        }
        c64.poke(0xD011, rng.u8(..) | 0x10);
        c64.poke(0xD01A, rng.u8(..) & rng.u8(..));
        assert_fast_paths_are_exact(&c64, 4, &mut rng, &format!("seed {seed}, {standard:?}"));
    }
}

#[test]
fn fast_paths_equal_single_steps_on_the_benchmarks() {
    for name in ["raster", "collisions", "scroll", "bitmap"] {
        let path = format!("{}/benches/programs/c64-{name}.asm", env!("CARGO_MANIFEST_DIR"));
        let c64 = create_c64(&std::fs::read_to_string(path).unwrap());
        assert_fast_paths_are_exact(&c64, 12, &mut Rng::with_seed(0), name);
    }
}

#[test]
fn restored_device_state_and_ram_give_the_same_run() {
    let mut original = create_c64(include_str!("../../benches/programs/c64-raster.asm"));
    run_for(&mut original, 3 * FRAME_CYCLES + 7000);
    let mut restored = create_idle_c64();
    restored.ram_mut().copy_from_slice(original.ram());
    restored.restore_device_state(&original.save_device_state());
    for c64 in [&mut original, &mut restored] {
        run_for(c64, 2 * FRAME_CYCLES);
    }
    assert_eq!(restored.compute_state_hash(), original.compute_state_hash());
}

#[test]
fn bad_lines_and_sprite_dma_stall_the_cpu() {
    // From Christian Bauer's article: 43 for each of 25 bad lines, and 19 for each of 21 lines of eight sprites.
    let cases = [(0x0B, 0x00, 0), (0x1B, 0x00, 25 * 43), (0x0B, 0xFF, 21 * 19), (0x0B, 1, 21 * 5)];
    let frames = [(VideoStandard::Pal, 63 * 312), (VideoStandard::Ntsc, 65 * 263)];
    for ((control, sprites, stall_cycles), (standard, frame_cycles)) in
        cases.into_iter().flat_map(|case| frames.map(|frame| (case, frame)))
    {
        let mut c64 = create_c64_with_standard(standard, IDLE_SOURCE);
        c64.poke_bytes(0xD000, &[100; 16]);
        c64.poke(0xD011, control);
        c64.poke(0xD015, sprites);
        let (mut instrumentation, mut jump_count) = (c64.create_instrumentation(), 0);
        while c64.cycle() < 3 * frame_cycles {
            c64.step(&mut instrumentation, &mut Vec::new());
            jump_count += 1;
        }
        assert_eq!(frame_cycles - jump_count, stall_cycles);
    }
}

#[test]
fn sprites_collide_only_if_their_pixels_overlap() {
    for (second_x, expected_collisions) in [(123, 3), (124, 0)] {
        let mut c64 = create_idle_c64();
        c64.poke_bytes(0x0340, &[0xFF; 63]);
        c64.poke_bytes(0x07F8, &[13, 13]);
        c64.poke_bytes(0xD000, &[100, 100, second_x, 120]);
        c64.poke(0xD015, 3);
        run_for(&mut c64, FRAME_CYCLES);
        assert_eq!(c64.peek(0xD01E), expected_collisions);
    }
}

#[test]
fn a_sprite_at_24_50_fills_the_corner_of_the_text_area() {
    assert_sprite_fills_corner(VideoStandard::Pal, 272);
    assert_sprite_fills_corner(VideoStandard::Ntsc, 247);
}

fn assert_sprite_fills_corner(standard: VideoStandard, frame_height: usize) {
    let mut c64 = create_c64_with_standard(standard, IDLE_SOURCE);
    c64.poke_bytes(0x0340, &[0xFF; 63]);
    for (address, value) in
        [(0x07F8, 13), (0xD000, 24), (0xD001, 50), (0xD011, 0x1B), (0xD015, 1), (0xD016, 8), (0xD027, 7)]
    {
        c64.poke(address, value);
    }
    let frame_buffer = c64.render_frame();
    assert_eq!((frame_buffer.width, frame_buffer.height), (384, frame_height));
    let yellow = (0..frame_buffer.pixels.len()).filter(|&index| frame_buffer.pixels[index] == 7);
    let corner = frame_buffer.grid.top * frame_buffer.width + frame_buffer.grid.left;
    assert!(yellow.eq((0..21).flat_map(|y| (0..24).map(move |x| corner + y * frame_buffer.width + x))));
}

#[test]
fn keys_and_joysticks_pull_cia_1_port_lines_low() {
    // Space is row 7, column 4. Joystick 1 shares port B with the keys.
    for (name, ports) in
        [("space", [0x7F, 0xEF]), ("a", [0x7F, 0xFF]), ("joy1-up", [0x7F, 0xFE]), ("joy2-fire", [0x6F, 0xFF])]
    {
        let mut c64 = create_idle_c64();
        c64.poke_bytes(0xDC00, &[0x7F, 0, 0xFF, 0]);
        c64.set_input(KEYBOARD.parse_input(name).unwrap());
        assert_eq!(c64.peek_bytes(0xDC00, 2), ports, "{name}");
    }
}

#[test]
fn the_auto_joystick_uses_the_port_that_the_program_reads() {
    for (port, expected) in [("$dc00", Joystick::Port2), ("$dc01", Joystick::Port1)] {
        let mut c64 = create_c64(&format!("*=$c000\nstart: lda {port}\njmp start"));
        c64.set_input(Joystick::Auto.line(4));
        run_for(&mut c64, 100);
        assert_eq!((c64.auto_joystick_port(), c64.read_register("a")), (expected, Some(0xEF)));
    }
}

#[test]
fn restore_gives_one_nmi_for_each_press() {
    let mut c64 = create_c64("*=$c000\ninx\nrti\nstart: jmp start");
    c64.poke_word(0xFFFA, 0xC000);
    let restore = KEYBOARD.parse_input("restore").unwrap();
    for input in [restore, restore, InputState::NONE, restore] {
        c64.set_input(input);
        run_for(&mut c64, 100);
    }
    assert_eq!(c64.read_register("x"), Some(2));
}

#[test]
fn a_jam_is_reported_and_the_clock_keeps_running() {
    let mut c64 = create_c64("*=$c000\nstart: nop\n.byte 2");
    run_for(&mut c64, FRAME_CYCLES);
    assert_eq!(
        (c64.describe_fault().unwrap().as_str(), c64.cycle()),
        ("the CPU jammed on opcode $02 at $C001", FRAME_CYCLES)
    );
}

/// Returns one second of samples of voice 1 at 440 Hz, which is frequency register value 7,493 on a PAL machine.
fn render_concert_a(control: u8, routing: u8, mode: u8) -> Vec<f32> {
    let mut c64 = create_idle_c64();
    c64.poke_bytes(0xD400, &[0x45, 0x1D, 0x00, 0x08, control, 0x00, 0xF0]);
    c64.poke_bytes(0xD415, &[0, 0xFF, routing, mode]);
    let mut samples = Vec::new();
    c64.create_synth(48_000).render(&[], SECOND_CYCLES * 5 / 4, &mut samples);
    samples.split_off(12_000)
}

#[test]
fn sid_waveforms_have_the_programmed_frequency() {
    for control in [0x11, 0x21, 0x41] {
        let rising_edge_count =
            render_concert_a(control, 0, 15).windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
        assert!(rising_edge_count.abs_diff(440) <= 1, "waveform {control:#x}: {rising_edge_count} Hz");
    }
}

#[test]
fn a_low_note_passes_the_low_pass_filter_and_not_the_high_pass() {
    let compute_power =
        |routing, mode| render_concert_a(0x11, routing, mode).iter().map(|sample| sample * sample).sum::<f32>();
    assert!(compute_power(1, 0x1F) > 0.8 * compute_power(0, 0x0F));
    assert!(compute_power(1, 0x4F) < 0.01 * compute_power(0, 0x0F));
}

#[test]
fn an_ntsc_machine_has_its_own_pitch_and_mains_frequency() {
    let mut c64 = create_c64_with_standard(VideoStandard::Ntsc, IDLE_SOURCE);
    // The SID's data sheet gives 440 Hz as 440 * 2^24 / 1,022,727 = 7,218.
    c64.poke_bytes(0xD400, &[0x32, 0x1C, 0x00, 0x08, 0x11, 0x00, 0xF0]);
    c64.poke(0xD418, 15);
    let mut samples = Vec::new();
    c64.create_synth(48_000).render(&[], 2 * 1_022_727, &mut samples);
    assert!(samples.len().abs_diff(96_000) <= 1);
    assert!(samples[48_000..].windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count().abs_diff(440) <= 1);

    // After a reset, the time of day divides the mains frequency by 6. A write of the tenths starts it.
    c64.poke(0xDC08, 0);
    run_for(&mut c64, 3 * 1_022_727 + 1000);
    assert_eq!(c64.peek_bytes(0xDC08, 2), [0, 3]);
}

#[test]
fn stored_devices_give_the_same_ntsc_run() {
    let mut original = create_c64_with_standard(VideoStandard::Ntsc, &generate_program(&mut Rng::with_seed(1)));
    run_for(&mut original, 3 * FRAME_CYCLES + 7000);
    let mut restored = create_c64_with_standard(VideoStandard::Ntsc, IDLE_SOURCE);
    restored.ram_mut().copy_from_slice(original.ram());
    restored.decode_devices(&original.encode_devices()).unwrap();
    for c64 in [&mut original, &mut restored] {
        run_for(c64, 2 * FRAME_CYCLES);
    }
    assert_eq!((restored.model(), restored.compute_state_hash()), (Model::C64Ntsc, original.compute_state_hash()));
}

/// VICE's `cia-sdr-icr` programs measure the flag four cycles after the 15th underflow, on real chips.
#[test]
fn the_serial_port_interrupts_after_fifteen_underflows() {
    let read_flags = |delay: usize| {
        let padding = if delay % 2 == 1 { "bit 0\n" } else { "nop\n" };
        let nops = "nop\n".repeat(delay / 2 - 1);
        let mut c64 =
            create_c64(&format!("*=$c000\nstart: lda #$51\nsta $dd0e\nsta $dd0c\n{padding}{nops}ldx $dd0d\n!: jmp !-"));
        c64.poke_word(0xDD04, 19);
        run_for(&mut c64, 1000);
        c64.read_register("x").unwrap()
    };
    let [underflow, interrupt] = [1, 8].map(|flag| (2..400).find(|&delay| read_flags(delay) & flag != 0).unwrap());
    assert_eq!(interrupt - underflow, 14 * 20 + 4);
}

/// VICE's `env_test_ra_0000` reads the first step 4 to 12 cycles after the gate is set, on real chips.
#[test]
fn an_attack_steps_between_four_and_twelve_cycles_after_the_gate() {
    let read_level = |phase: usize, wait: &str| {
        let nops = "nop\n".repeat(phase);
        let mut c64 = create_c64(&format!("*=$c000\nstart: {nops}lda #1\nsta $d412\n{wait}ldx $d41c\n!: jmp !-"));
        run_for(&mut c64, 100);
        c64.read_register("x").unwrap()
    };
    // The reads are 4, 11 and 12 cycles after the write, at each of the rate counter's nine phases.
    let level_sums = ["", "nop\nnop\nbit 0\n", "nop\nnop\nnop\nnop\n"]
        .map(|wait| (0..9).map(|phase| read_level(phase, wait)).sum::<u16>());
    assert_eq!(level_sums, [1, 8, 9]);
}
