//! Decodes the C64's chips for the Chips and Events panels.

use super::vic::registers::{self, *};
use super::{C64, cia, sid, vic};
use crate::cpu::mos6510::{IRQ_VECTOR, NMI_VECTOR};
use crate::machine::chips::{
    ChipDecoder, ChipField, ChipSection, ChipState, FieldDecoration, FramePlacement, Interrupt, RegisterWrite,
    create_curve, create_noise_curve, create_pulse_curve,
};
use crate::machine::{BusAccess, BusAccessKind, Machine};
use crate::platform::c64::as_c64;

#[rustfmt::skip]
const COLOUR_NAMES: [&str; 16] = [
    "black", "white", "red", "cyan", "purple", "green", "blue", "yellow", "orange", "brown", "light red", "dark grey",
    "grey", "light green", "light blue", "light grey",
];
const VIC_INTERRUPT_SOURCES: [&str; 4] = ["raster", "sprite-background", "sprite-sprite", "light pen"];
const CIA_INTERRUPT_SOURCES: [&str; 5] = ["timer A", "timer B", "alarm", "serial", "FLAG"];
/// The data sheet's attack times at 1 MHz. A decay or a release takes three times as long.
const ATTACK_MILLISECONDS: [u32; 16] = [2, 8, 16, 24, 38, 56, 68, 80, 100, 250, 500, 800, 1000, 3000, 5000, 8000];
pub const SID_PHASE_STEPS: f64 = (1 << 24) as f64;
const BREAK_FLAG: u8 = 0x10;

pub struct C64Chips;

impl ChipDecoder for C64Chips {
    fn decode_chips(&self, machine: &dyn Machine) -> Vec<ChipState> {
        let c64 = as_c64(machine);
        let [first_cia, second_cia] = &c64.board.devices.cias;
        let clock_hz = c64.standard().timing().clock_hz;
        vec![
            ChipState { name: "VIC-II", sections: decode_vic(c64) },
            ChipState { name: "SID", sections: decode_sid(&c64.board.devices.sid, clock_hz) },
            ChipState { name: "CIA 1", sections: decode_cia(first_cia, "IRQ", clock_hz) },
            ChipState { name: "CIA 2", sections: decode_cia(second_cia, "NMI", clock_hz) },
            ChipState { name: "6510", sections: decode_banking(c64) },
        ]
    }

    fn written_devices(&self) -> &'static [&'static str] {
        &["VIC-II", "SID", "CIA 1", "CIA 2", "6510"]
    }

    fn decode_write(&self, machine: &dyn Machine, access: BusAccess) -> Option<RegisterWrite> {
        let address = usize::from(access.address);
        let (device, name) = match address {
            _ if access.kind != BusAccessKind::Write => return None,
            0 | 1 => ("6510", ["port direction", "port"].get(address)),
            _ if !machine.is_io(access.address) => return None,
            0xD000..0xD400 => ("VIC-II", registers::NAMES.get(address & 63)),
            0xD400..0xD800 => ("SID", sid::REGISTER_NAMES.get(address & 31)),
            0xDC00..0xDD00 => ("CIA 1", cia::REGISTER_NAMES.get(address & 15)),
            0xDD00..0xDE00 => ("CIA 2", cia::REGISTER_NAMES.get(address & 15)),
            _ => return None,
        };
        Some(RegisterWrite { device, register: name.copied().unwrap_or("unused") })
    }

    /// An interrupt pushes three bytes and reads its vector. So does BRK, which sets a bit in the pushed flags.
    fn detect_interrupt(&self, machine: &dyn Machine, _: u16, accesses: &[BusAccess]) -> Option<Interrupt> {
        let [pushes @ .., flags, vector, _] = accesses.last_chunk::<5>()?;
        let is_entry = pushes.iter().chain([flags]).all(|push| push.kind == BusAccessKind::Write)
            && vector.kind == BusAccessKind::Read
            && flags.value & BREAK_FLAG == 0;
        let devices = &as_c64(machine).board.devices;
        let vic_sources = devices.vic.peek(INTERRUPTS, devices.clock) & devices.vic.registers.interrupt_mask();
        let source = match vector.address {
            _ if !is_entry => return None,
            NMI_VECTOR => "NMI",
            IRQ_VECTOR if vic_sources & 1 != 0 => "raster IRQ",
            IRQ_VECTOR if vic_sources != 0 => "collision or light pen IRQ",
            IRQ_VECTOR if devices.cias[0].interrupt_line.is_asserted() => "CIA 1 IRQ",
            IRQ_VECTOR => "IRQ",
            _ => return None,
        };
        Some(Interrupt { source, access_count: 5, cycle_count: 7 })
    }

    fn locate_frame_buffer(&self, machine: &dyn Machine) -> FramePlacement {
        FramePlacement {
            first_cycle: vic::compute_first_visible_cycle(as_c64(machine).standard()),
            pixels_per_cycle: 8,
        }
    }
}

fn create_colour_field(label: impl Into<String>, colour: u8) -> ChipField {
    ChipField::new(label, format!("{colour} {}", COLOUR_NAMES[usize::from(colour)]))
        .with_decoration(FieldDecoration::Colour(colour))
}

fn decode_vic(c64: &C64) -> Vec<ChipSection> {
    let (vic, display) = (&c64.board.devices.vic, c64.read_display_state());
    let (control_1, control_2) = (vic.registers[CONTROL_1], vic.registers[CONTROL_2]);
    let mode = match (display.extended_colour, display.bitmap_address.is_some(), display.multicolour) {
        (false, false, false) => "text",
        (false, false, true) => "multicolour text",
        (false, true, false) => "bitmap",
        (false, true, true) => "multicolour bitmap",
        (true, false, false) => "extended-colour text",
        (true, ..) => "invalid (black)",
    };
    let column_count = if control_2 & FULL_SIZE != 0 { 40 } else { 38 };
    let row_count = if control_1 & FULL_SIZE != 0 { 25 } else { 24 };
    let display_fields = [
        ChipField::new("Mode", format!("{mode}{}", if control_1 & DISPLAY_ENABLE == 0 { ", blanked" } else { "" })),
        ChipField::from_address("Screen", display.screen_address, ""),
        match display.bitmap_address {
            Some(address) => ChipField::from_address("Bitmap", address, ""),
            None if display.characters_in_rom => {
                ChipField::new("Characters", format!("${:04X} (character ROM)", display.character_address))
            }
            None => ChipField::from_address("Characters", display.character_address, ""),
        },
        ChipField::from_address("Bank", vic.bank, &format!("to ${:04X}", vic.bank + 0x3FFF)),
        ChipField::new("Size", format!("{column_count} columns, {row_count} rows")),
        ChipField::new("Scroll", format!("X {}, Y {} pixels", control_2 & 7, control_1 & 7)),
    ];
    let shared_colour = |index: u8| {
        create_colour_field(format!("Sprite shared {index}"), vic.registers.colour(SPRITE_SHARED_COLOURS + index))
    };
    let backgrounds = (0..).zip(display.backgrounds);
    let colour_fields = std::iter::once(create_colour_field("Border", display.border))
        .chain(backgrounds.map(|(index, colour): (u8, u8)| create_colour_field(format!("Background {index}"), colour)))
        .chain([0, 1].map(shared_colour));
    let (line, cycle) = c64.raster_position();
    let raster_fields = [
        ChipField::new("Beam", format!("line {line}, cycle {cycle}")),
        ChipField::new("Compare", format!("line {}", vic.registers.raster_compare())),
        ChipField::from_bits("IRQ enabled", vic.registers.interrupt_mask(), &VIC_INTERRUPT_SOURCES, "none"),
        ChipField::from_bits("IRQ latched", vic.peek(INTERRUPTS, c64.cycle()), &VIC_INTERRUPT_SOURCES, "none"),
    ];
    let sprite_fields = c64.read_sprites().into_iter().enumerate().map(|(number, sprite)| {
        let text = format!("X {}, Y {}, data ${:04X}", sprite.x, sprite.y, sprite.address);
        let field = ChipField::new(format!("Sprite {number}"), if sprite.enabled { text } else { "off".to_owned() });
        if sprite.enabled { field.with_decoration(FieldDecoration::Colour(sprite.colour)) } else { field }
    });
    vec![
        ChipSection::new("Display", display_fields),
        ChipSection::new("Colours", colour_fields),
        ChipSection::new("Raster", raster_fields),
        ChipSection::new("Sprites", sprite_fields),
    ]
}

fn decode_sid(sid: &sid::Sid, clock_hz: u64) -> Vec<ChipSection> {
    let read_register = |register: usize| sid.inspect(register);
    let decode_voice = |voice: usize| {
        let mut section = decode_sid_voice(&read_register, voice, clock_hz);
        section.fields.push(ChipField::from_level("Envelope", sid.envelope_level(voice), u8::MAX));
        section
    };
    (0..3).map(decode_voice).chain([decode_sid_filter(&read_register)]).collect()
}

pub fn decode_sid_filter(read_register: &dyn Fn(usize) -> u8) -> ChipSection {
    let cutoff = u16::from(read_register(sid::CUTOFF_HIGH)) << 3 | u16::from(read_register(sid::CUTOFF_LOW) & 7);
    let (routing, volume) = (read_register(sid::ROUTING), read_register(sid::VOLUME));
    let filter_fields = [
        ChipField::from_level("Volume", volume & 15, 15),
        ChipField::from_bits("Mode", volume >> 4, &["low-pass", "band-pass", "high-pass", "voice 3 off"], "none"),
        ChipField::from_bits("Input", routing, &["voice 1", "voice 2", "voice 3", "external"], "none"),
        ChipField::new("Cutoff", format!("{cutoff} of 2047"))
            .with_decoration(FieldDecoration::Level(f32::from(cutoff) / 2047.0)),
        ChipField::from_level("Resonance", routing >> 4, 15),
    ];
    ChipSection::new("Filter and volume", filter_fields)
}

pub fn decode_sid_voice(read_register: &dyn Fn(usize) -> u8, voice: usize, clock_hz: u64) -> ChipSection {
    let [frequency_low, frequency_high, width_low, width_high, control, attack_decay, sustain_release] =
        std::array::from_fn(|register| read_register(voice * sid::VOICE_REGISTERS + register));
    let frequency = f64::from(u16::from_le_bytes([frequency_low, frequency_high]));
    let width = f32::from(u16::from_le_bytes([width_low, width_high & 15])) / 4096.0;
    let curve = match control >> 4 {
        0 => FieldDecoration::None,
        1 => create_curve(&[0.0, 1.0, 0.0, 1.0, 0.0]),
        2 | 3 => FieldDecoration::Curve(vec![[0.0, 0.0], [0.5, 1.0], [0.5, 0.0], [1.0, 1.0], [1.0, 0.0]]),
        // The output is high while the phase is at or above the pulse width.
        4..8 => create_pulse_curve(1.0 - width),
        _ => create_noise_curve(),
    };
    let get_milliseconds = |rate: u8| ATTACK_MILLISECONDS[usize::from(rate & 15)];
    let (attack, decay) = (get_milliseconds(attack_decay >> 4), 3 * get_milliseconds(attack_decay));
    let (sustain, release) = (sustain_release >> 4, 3 * get_milliseconds(sustain_release));
    let fields = [
        ChipField::from_pitch(frequency * clock_hz as f64 / SID_PHASE_STEPS),
        ChipField::from_bits("Waveform", control >> 4, &["triangle", "sawtooth", "pulse", "noise"], "none")
            .with_decoration(curve),
        ChipField::new("Pulse width", format!("{:.1}%", width * 100.0)),
        ChipField::from_bits("Control", control, &["gate", "sync", "ring", "test"], "released"),
        ChipField::new("Attack, decay", format!("{attack} ms, {decay} ms")),
        ChipField::new("Sustain, release", format!("{sustain} of 15, {release} ms")),
    ];
    ChipSection::new(format!("Voice {}", voice + 1), fields)
}

/// `interrupt_line` is the CPU's input to which the CIA is connected.
fn decode_cia(cia: &cia::Cia, interrupt_line: &str, clock_hz: u64) -> Vec<ChipSection> {
    let decode_timer = |(index, title): (usize, &str)| {
        let (control, latch) = (cia.peek(14 + index), cia.timer_latch(index));
        let counter = u16::from_le_bytes([4, 5].map(|register| cia.peek(register + 2 * index)));
        let input = control >> 5 & [1, 3][index];
        let period = u32::from(latch) + 1;
        let period = match input {
            0 => format!("{period} cycles, {:.2} Hz", clock_hz as f64 / f64::from(period)),
            1 => format!("{period} CNT pulses"),
            _ => format!("{period} timer A underflows"),
        };
        let state = if control & 1 != 0 { "running" } else { "stopped" };
        let fields = [
            ChipField::new("State", format!("{state}, {}", if control & 8 != 0 { "one-shot" } else { "continuous" })),
            ChipField::new("Counter", format!("{counter} of {latch}")),
            ChipField::new("Period", period),
        ];
        ChipSection::new(title, fields)
    };
    let mut sections = Vec::from([(0, "Timer A"), (1, "Timer B")].map(decode_timer));
    let interrupt_fields = [
        ChipField::from_bits("Enabled", cia.interrupt_mask(), &CIA_INTERRUPT_SOURCES, "none"),
        ChipField::from_bits("Latched", cia.peek(13), &CIA_INTERRUPT_SOURCES, "none"),
    ];
    sections.push(ChipSection::new(format!("Interrupts ({interrupt_line})"), interrupt_fields));
    let [tenths, seconds, minutes, hours] = [8, 9, 10, 11].map(|register| cia.peek(register));
    let half_day = if hours & 0x80 != 0 { "PM" } else { "AM" };
    let time = format!("{:X}:{minutes:02X}:{seconds:02X}.{tenths:X} {half_day}", hours & 0x1F);
    sections.push(ChipSection::new("Clock", [ChipField::new("Time of day", time)]));
    sections
}

fn decode_banking(c64: &C64) -> Vec<ChipSection> {
    let areas = [(0xA000, 0xBFFF, "BASIC ROM"), (0xD000, 0xDFFF, "character ROM"), (0xE000, 0xFFFF, "KERNAL ROM")];
    let banking_fields = areas.map(|(first, last, rom_name): (u16, u16, &str)| {
        let content = match (c64.is_io(first), c64.is_rom(first)) {
            (true, _) => "I/O",
            (_, true) => rom_name,
            _ => "RAM",
        };
        ChipField::new(format!("${first:04X}–${last:04X}"), content)
    });
    let vectors = [("IRQ", IRQ_VECTOR), ("NMI", NMI_VECTOR), ("KERNAL IRQ", 0x0314), ("KERNAL NMI", 0x0318)];
    let vector_fields = vectors
        .map(|(name, vector)| ChipField::from_address(name, c64.peek_word(vector), &format!("from ${vector:04X}")));
    vec![ChipSection::new("Memory map", banking_fields), ChipSection::new("Interrupt handlers", vector_fields)]
}
