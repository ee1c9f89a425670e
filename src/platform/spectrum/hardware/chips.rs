//! Decodes the Spectrum's chips for the Chips and Events panels.

use super::config::Chipset;
use super::paging::{ALL_RAM, DISK_MOTOR, INTERRUPT_DISABLED, PAGE_SIZE, PAGING_LOCK, PageContent, SHADOW_SCREEN};
use super::ports::{AY_REGISTERS, OutputDevice, Ports};
use super::{Spectrum, video};
use crate::cpu::FlowKind;
use crate::formats::screen;
use crate::machine::chips::{
    ChipDecoder, ChipField, ChipSection, ChipState, FieldDecoration, FramePlacement, Interrupt, RegisterWrite,
    create_curve, create_noise_curve, create_pulse_curve,
};
use crate::machine::{BusAccess, BusAccessKind, Joystick, Machine, MemoryAddress};
use crate::platform::spectrum::video::COLOUR_NAMES;

const MODE_1_HANDLER: u16 = 0x38;
const PIXEL_BYTE_COUNT: usize = 6144;

pub struct SpectrumChips;

fn as_spectrum(machine: &dyn Machine) -> &Spectrum {
    machine.downcast().expect("a Spectrum adapter requires a Spectrum")
}

impl ChipDecoder for SpectrumChips {
    fn decode_chips(&self, machine: &dyn Machine) -> Vec<ChipState> {
        let spectrum = as_spectrum(machine);
        let ports = &spectrum.state.ports;
        let mut chips = vec![ChipState { name: "ULA", sections: decode_ula(spectrum) }];
        if ports.config.has_ay() {
            chips.push(ChipState { name: "AY", sections: decode_ay(ports) });
        }
        if let Some(controller) = &ports.disk_controller {
            let fields = [
                ChipField::new("Motor", if ports.paging.port_1ffd & DISK_MOTOR == 0 { "off" } else { "on" }),
                ChipField::new("Track", controller.cylinder.to_string()),
                ChipField::from_bits(
                    "Status",
                    controller.peek_status() >> 4,
                    &["busy", "executing", "output", "ready"],
                    "",
                ),
            ];
            chips.push(ChipState { name: "µPD765", sections: vec![ChipSection::new("Drive A", fields)] });
        }
        if ports.is_timex() {
            let decode_joystick = |(lines, number): (u8, u8)| {
                let pressed = ChipField::from_bits("Pressed", lines & 0x0F | lines >> 7 << 4, &Joystick::LINES, "none");
                ChipSection::new(format!("Joystick {number}"), [pressed])
            };
            let sections = ports.timex_joysticks.into_iter().zip(1..).map(decode_joystick).collect();
            chips.extend([
                ChipState { name: "SCLD", sections: decode_scld(ports) },
                ChipState { name: "Joysticks", sections },
            ]);
            return chips;
        }
        let lines = ChipField::from_bits("Pressed", ports.kempston, &["right", "left", "down", "up", "fire"], "none");
        chips.push(ChipState { name: "Kempston", sections: vec![ChipSection::new("Joystick", [lines])] });
        chips
    }

    fn written_devices(&self) -> &'static [&'static str] {
        &["ULA", "AY", "Paging", "Attributes", "Pixels"]
    }

    fn decode_write(&self, machine: &dyn Machine, access: BusAccess) -> Option<RegisterWrite> {
        let (ports, port) = (&as_spectrum(machine).state.ports, access.address);
        let (device, register) = match access.kind {
            BusAccessKind::Write => {
                match machine.physical_address(access.address).checked_sub(ports.screen_offset())? {
                    ..PIXEL_BYTE_COUNT => ("Pixels", "displayed screen"),
                    PIXEL_BYTE_COUNT..screen::LENGTH => ("Attributes", "displayed screen"),
                    _ => return None,
                }
            }
            BusAccessKind::Read | BusAccessKind::PortIn => return None,
            _ if ports.is_selected(OutputDevice::Ula, port) => ("ULA", "border and speaker"),
            _ if ports.is_selected(OutputDevice::PortFf, port) => ("ULA", "screen mode"),
            _ if ports.is_selected(OutputDevice::Port7ffd, port) => ("Paging", "bank, screen and ROM"),
            _ if ports.is_selected(OutputDevice::Port1ffd, port) => ("Paging", "all-RAM mode, ROM and motor"),
            _ if ports.is_selected(OutputDevice::PortF4, port) => ("Paging", "dock or extension ROM"),
            _ if ports.is_selected(OutputDevice::AySelect, port) => ("AY", "register select"),
            _ if ports.is_selected(OutputDevice::AyData, port) => {
                ("AY", AY_REGISTERS[usize::from(ports.ay_selected)].0)
            }
            _ => return None,
        };
        Some(RegisterWrite { device, register })
    }

    /// An interrupt disables interrupts, pushes the PC and, in mode 2, reads its vector.
    fn detect_interrupt(&self, machine: &dyn Machine, previous_pc: u16, accesses: &[BusAccess]) -> Option<Interrupt> {
        let cpu = as_spectrum(machine).cpu();
        let (source, access_count, cycle_count) =
            if cpu.im == 2 { ("frame interrupt, IM 2", 4, 19) } else { ("frame interrupt, IM 1", 2, 13) };
        let start = accesses.len().checked_sub(access_count).filter(|_| !cpu.iff1)?;
        let (pushes, vector_reads) = accesses[start..].split_at(2);
        let is_push = |(access, offset): (&BusAccess, u16)| {
            access.kind == BusAccessKind::Write && access.address == cpu.sp.wrapping_add(offset)
        };
        let is_handler_entered = match vector_reads.first() {
            Some(read) => read.kind == BusAccessKind::Read && read.address == u16::from_be_bytes([cpu.i, 0xFF]),
            // A call to the handler makes the same accesses. It is the only instruction in a step with two of them.
            None if cpu.pc == MODE_1_HANDLER => {
                let instruction = machine.disassemble(previous_pc);
                start > 0 || instruction.flow != FlowKind::Call || instruction.target != Some(MODE_1_HANDLER)
            }
            None => false,
        };
        (is_handler_entered && pushes.iter().zip([1, 0]).all(is_push)).then_some(Interrupt {
            source,
            access_count,
            cycle_count,
        })
    }

    fn locate_frame_buffer(&self, machine: &dyn Machine) -> FramePlacement {
        let first_cycle = video::compute_first_cycle(as_spectrum(machine).state.ports.timing());
        FramePlacement { first_cycle: first_cycle.into(), pixels_per_cycle: 2 }
    }
}

fn decode_ula(spectrum: &Spectrum) -> Vec<ChipSection> {
    let (ports, cpu) = (&spectrum.state.ports, spectrum.cpu());
    let border = ports.fe & 7;
    let screen_index = ports.screen_offset() - spectrum.model().spec().memory_map.first_ram_physical;
    let locate = |offset: usize| MemoryAddress::from_ram_index(spectrum, screen_index + offset);
    let (line, cycle) = spectrum.raster_position();
    let display_fields = [
        ChipField::new("Border", format!("{border} {}", COLOUR_NAMES[usize::from(border)]))
            .with_decoration(FieldDecoration::Colour(border)),
        ChipField::from_address("Pixels", locate(0), ""),
        ChipField::from_address("Attributes", locate(PIXEL_BYTE_COUNT), ""),
        ChipField::new("Beam", format!("line {line}, T-state {cycle}")),
        ChipField::from_bits("Sound output", ports.fe >> 3, &["MIC", "EAR"], "low"),
    ];
    let vector = u16::from_be_bytes([cpu.i, 0xFF]);
    let interrupt_fields = [
        ChipField::new("Interrupts", format!("{}, IM {}", if cpu.iff1 { "enabled" } else { "disabled" }, cpu.im)),
        match cpu.im {
            2 => ChipField::from_address("Handler", spectrum.peek_word(vector), &format!("from ${vector:04X}")),
            _ => ChipField::from_address("Handler", MODE_1_HANDLER, ""),
        },
    ];
    let mut sections =
        vec![ChipSection::new("Display", display_fields), ChipSection::new("Frame interrupt", interrupt_fields)];
    if ports.has_paging() {
        let slots = [("$0000–$3FFF", 0), ("$4000–$7FFF", 0x4000), ("$8000–$BFFF", 0x8000), ("$C000–$FFFF", 0xC000)];
        let switched_slots = slots.into_iter().step_by(if ports.paging.port_1ffd & ALL_RAM == 0 { 3 } else { 1 });
        let port_7ffd = ports.paging.port_7ffd;
        let paging_fields =
            switched_slots.map(|(name, address)| ChipField::new(name, describe_page(ports, address))).chain([
                ChipField::new("Screen", if port_7ffd & SHADOW_SCREEN == 0 { "bank 5" } else { "bank 7, shadow" }),
                ChipField::new("Port $7FFD", if port_7ffd & PAGING_LOCK == 0 { "unlocked" } else { "locked" }),
            ]);
        sections.push(ChipSection::new("Paging", paging_fields));
    }
    sections
}

fn describe_page(ports: &Ports, address: u16) -> String {
    match (ports.paging.find_content(address), ports.config.chipset) {
        (PageContent::ExtensionRom, _) => "extension ROM".to_owned(),
        (PageContent::Dock, _) => "dock".to_owned(),
        (PageContent::Rom(_), Chipset::Scld) => "home ROM".to_owned(),
        (PageContent::Ram(_), Chipset::Scld) => "RAM".to_owned(),
        (PageContent::Rom(rom), _) if ports.sees_basic_rom() => format!("ROM {rom}, BASIC"),
        (PageContent::Rom(rom), _) => format!("ROM {rom}, {}", ["editor", "+3 BASIC", "+3DOS"][rom]),
        (PageContent::Ram(bank), _) => {
            format!("bank {bank}{}", if ports.map.is_contended(address) { ", contended" } else { "" })
        }
    }
}

fn decode_scld(ports: &Ports) -> Vec<ChipSection> {
    const PAGE_NAMES: [&str; 8] = ["$0000", "$2000", "$4000", "$6000", "$8000", "$A000", "$C000", "$E000"];
    let mode = ports.paging.port_ff;
    let fields = [
        ChipField::from_bits("Mode", mode & 7, &["second screen", "high colour", "high resolution"], "standard"),
        ChipField::new("Frame interrupt", if mode & INTERRUPT_DISABLED == 0 { "enabled" } else { "disabled" }),
    ];
    let pages = PAGE_NAMES.into_iter().enumerate();
    let pages = pages.map(|(page, name)| ChipField::new(name, describe_page(ports, (page * PAGE_SIZE) as u16)));
    vec![ChipSection::new("Port $FF", fields), ChipSection::new("Paging", pages)]
}

fn decode_ay(ports: &Ports) -> Vec<ChipSection> {
    let registers = &ports.ay;
    let read_period = |low: usize| u16::from_le_bytes([registers[low], registers[low + 1]]);
    // The AY runs at half the CPU's clock and divides that by 16. A period of 0 acts as 1.
    let to_hertz = |period: u16| ports.config.model.cycles_per_second() as f64 / 32.0 / f64::from(period.max(1));
    let decode_channel = |(channel, name): (usize, char)| {
        // A clear bit of the mixer enables its source.
        let sources = !registers[7] >> channel & 1 | !registers[7] >> (channel + 2) & 2;
        let curve = match sources {
            0 => FieldDecoration::None,
            1 => create_pulse_curve(0.5),
            _ => create_noise_curve(),
        };
        let fields = [
            ChipField::from_pitch(to_hertz(read_period(2 * channel))),
            ChipField::from_bits("Waveform", sources, &["square", "noise"], "none").with_decoration(curve),
            match registers[8 + channel] {
                level @ ..16 => ChipField::from_level("Volume", level, 15),
                _ => ChipField::new("Volume", "envelope"),
            },
        ];
        ChipSection::new(format!("Channel {name}"), fields)
    };
    let mut sections: Vec<ChipSection> = ('A'..='C').enumerate().map(decode_channel).collect();
    let sawtooth = |from: f32, to: f32| FieldDecoration::Curve(vec![[0.0, from], [0.5, to], [0.5, from], [1.0, to]]);
    let (shape, curve) = match registers[13] {
        0..4 | 9 => ("falls once", create_curve(&[1.0, 0.0, 0.0, 0.0])),
        8 => ("falling sawtooth", sawtooth(1.0, 0.0)),
        10 => ("triangle, falling first", create_curve(&[1.0, 0.0, 1.0, 0.0])),
        11 => ("falls, then full", FieldDecoration::Curve(vec![[0.0, 1.0], [0.3, 0.0], [0.3, 1.0], [1.0, 1.0]])),
        12 => ("rising sawtooth", sawtooth(0.0, 1.0)),
        13 => ("rises and holds", create_curve(&[0.0, 1.0, 1.0, 1.0])),
        14 => ("triangle, rising first", create_curve(&[0.0, 1.0, 0.0, 1.0])),
        _ => ("rises once", FieldDecoration::Curve(vec![[0.0, 0.0], [0.3, 1.0], [0.3, 0.0], [1.0, 0.0]])),
    };
    let shared_fields = [
        ChipField::new("Shape", shape).with_decoration(curve),
        ChipField::new("Ramp", format!("{:.1} ms", 16_000.0 / to_hertz(read_period(11)))),
        ChipField::new("Noise", format!("{:.0} Hz", to_hertz(registers[6].into()))),
    ];
    sections.push(ChipSection::new("Envelope and noise", shared_fields));
    sections
}
