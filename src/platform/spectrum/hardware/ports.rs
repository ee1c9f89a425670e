//! The I/O ports: the ULA, the joysticks, the paging latches, the AY and the disk controller.

use super::config::{Chipset, SpectrumConfig};
use super::disk_controller::DiskController;
use super::paging::{
    DISK_MOTOR, PAGE_SIZE, PAGING_LOCK, PageContent, PageMap, PagingPorts, SHADOW_SCREEN, bank_offset,
};
use super::tape_deck::TapeDeck;
use super::timing::UlaTiming;
use super::video::{SECOND_SCREEN, attribute_address, pixel_address};
use super::{BANK_SIZE, keyboard};
use crate::cpu::z80::TStates;
use crate::machine::{Cycle, DeviceRegister, InputState, Joystick, SoundWrite};

/// Added to the time at the end of an I/O cycle, it ends the CPU's run after that instruction, so the run loop needs no
/// further test. It is a multiple of the contention tables' size, so it does not change the rest of the instruction.
pub const EXIT_OFFSET: TStates = 1 << 24;
const EAR_INPUT: u8 = 0x40;
/// The AY register whose pins are the 2068's joystick lines.
const AY_PORT_A: u8 = 14;

/// The register number of port $FE in a [`SoundWrite`]; the AY's are 0 to 15.
pub const BEEPER: u8 = 16;
const SPEAKER_BITS: u8 = 0x18;

/// The name and the implemented bits of each AY register.
pub const AY_REGISTERS: [(&str, u8); 16] = [
    ("A period, low", 0xFF),
    ("A period, high", 0x0F),
    ("B period, low", 0xFF),
    ("B period, high", 0x0F),
    ("C period, low", 0xFF),
    ("C period, high", 0x0F),
    ("noise period", 0x1F),
    ("mixer", 0xFF),
    ("A volume", 0x1F),
    ("B volume", 0x1F),
    ("C volume", 0x1F),
    ("envelope period, low", 0xFF),
    ("envelope period, high", 0xFF),
    ("envelope shape", 0x0F),
    ("port A", 0xFF),
    ("port B", 0xFF),
];

/// A device that can be written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputDevice {
    Ula,
    Port7ffd,
    Port1ffd,
    PortF4,
    PortFf,
    AySelect,
    AyData,
    DiskData,
}

#[derive(Clone, Hash)]
pub struct Ports {
    pub config: &'static SpectrumConfig,
    /// The last value written to port $FE.
    pub fe: u8,
    /// Determines `map`. [`Ports::set_paging`] changes both.
    pub paging: PagingPorts,
    pub ay_selected: u8,
    pub ay: [u8; 16],
    pub keys: u64,
    pub kempston: u8,
    /// The active lines of the 2068's two joysticks.
    pub timex_joysticks: [u8; 2],
    pub map: PageMap,
    pub tape: TapeDeck,
    pub disk_controller: Option<DiskController>,
}

impl Ports {
    pub fn new(config: &'static SpectrumConfig) -> Self {
        Ports {
            config,
            fe: 0,
            paging: PagingPorts::default(),
            ay_selected: 0,
            ay: [0; 16],
            keys: 0,
            kempston: 0,
            timex_joysticks: [0; 2],
            map: PageMap::new(config.chipset, PagingPorts::default()),
            tape: TapeDeck::default(),
            disk_controller: config.has_disk_drive.then(DiskController::default),
        }
    }

    pub fn has_paging(&self) -> bool {
        self.config.has_paging()
    }

    pub fn is_timex(&self) -> bool {
        self.config.chipset == Chipset::Scld
    }

    pub fn timing(&self) -> &'static UlaTiming {
        self.config.timing
    }

    /// Whether every address equals its offset in memory, as on the 48K.
    pub fn has_flat_memory(&self) -> bool {
        !self.has_paging() && self.paging.port_f4 == 0
    }

    /// The number of the ROM at address 0.
    pub fn find_paged_rom(&self) -> Option<usize> {
        if let PageContent::Rom(rom) = self.paging.find_content(0) { Some(rom) } else { None }
    }

    /// Whether 48 BASIC, which is the last ROM of a model with 128 BASIC, is paged in.
    pub fn sees_basic_rom(&self) -> bool {
        match self.has_paging() {
            true => self.find_paged_rom() == Some(self.config.rom_count() - 1),
            false => self.paging.port_f4 & 3 == 0,
        }
    }

    /// Whether the ROM with the tape routines is paged in.
    pub fn sees_tape_rom(&self) -> bool {
        if self.is_timex() { self.paging.find_content(0) == PageContent::ExtensionRom } else { self.sees_basic_rom() }
    }

    /// The offset in memory of the displayed screen.
    pub fn screen_offset(&self) -> usize {
        let bank = if self.paging.port_7ffd & SHADOW_SCREEN == 0 { 5 } else { 7 };
        bank_offset(bank) + PAGE_SIZE * usize::from(self.paging.port_ff & SECOND_SCREEN)
    }

    pub fn set_paging(&mut self, paging: PagingPorts) {
        self.paging = paging.restrict_to(self.config.chipset);
        self.map = PageMap::new(self.config.chipset, self.paging);
    }

    pub fn set_input(&mut self, input: InputState) {
        let [lines, first, second] = Joystick::ALL.map(|joystick| input.joystick_lines(joystick));
        if self.is_timex() {
            self.keys = input.matrix();
            // Fire is bit 7.
            self.timex_joysticks = [lines | first, second].map(|lines| lines & 0x0F | (lines & 0x10) << 3);
        } else {
            self.keys = input.matrix() | keyboard::map_interface_2_keys(input);
            // Kempston has the four directions in the opposite order.
            self.kempston = lines & 0x10 | (lines << 4).reverse_bits();
        }
    }

    /// The end of an I/O cycle's first T-state, which looks like a memory access to the ULA.
    pub fn end_of_first_cycle(&self, port: u16, now: TStates) -> TStates {
        1 + if self.map.is_contended_without_access(port) { self.timing().after_contention(now) } else { now }
    }

    /// The start of an I/O cycle's last T-state.
    fn start_of_last_cycle(&self, port: u16, now: TStates) -> TStates {
        let timing = self.timing();
        let waits_for_ula = match self.config.chipset {
            Chipset::Ula48 | Chipset::Ula128 => port & 1 == 0,
            Chipset::GateArray => false,
            Chipset::Scld => matches!(port as u8, 0xF4 | 0xFE | 0xFF),
        };
        if waits_for_ula {
            timing.after_contention(now) + 2
        } else if self.map.is_contended_without_access(port) {
            timing.after_contention(timing.after_contended_cycles(now, 2))
        } else {
            now + 2
        }
    }

    /// Whether `device` responds to a write to `port`. Decoding is partial, so several can.
    #[inline(always)]
    pub fn is_selected(&self, device: OutputDevice, port: u16) -> bool {
        use {Chipset::*, OutputDevice::*};
        let (mask, value) = match (device, self.config.chipset) {
            (Ula, Scld) => (0x00FF, 0x00FE),
            (PortF4, Scld) => (0x00FF, 0x00F4),
            (PortFf, Scld) => (0x00FF, 0x00FF),
            (AySelect, Scld) => (0x00FF, 0x00F5),
            (AyData, Scld) => (0x00FF, 0x00F6),
            (Ula, _) => (0x0001, 0x0000),
            (Port7ffd, Ula128) => (0x8002, 0x0000),
            (Port7ffd, GateArray) => (0xC002, 0x4000),
            (Port1ffd, GateArray) => (0xF002, 0x1000),
            (DiskData, GateArray) if self.config.has_disk_drive => (0xF002, 0x3000),
            (AySelect, Ula128 | GateArray) => (0xC002, 0xC000),
            (AyData, Ula128 | GateArray) => (0xC002, 0x8000),
            _ => return false,
        };
        port & mask == value
    }

    fn compute_cycle(&self, frame: u64, now: TStates) -> Cycle {
        frame * Cycle::from(self.timing().frame_cycles) + Cycle::from(now)
    }

    /// The returned time can include [`EXIT_OFFSET`].
    #[inline(never)]
    pub fn input(&mut self, port: u16, now: TStates, frame: u64, memory: &[u8]) -> (u8, TStates) {
        let now = self.start_of_last_cycle(port, self.end_of_first_cycle(port, now));
        let (cycle, mut end) = (self.compute_cycle(frame, now), now + 1);
        let value = match self.config.chipset {
            _ if self.is_selected(OutputDevice::Ula, port) => {
                let is_tape_high = self.tape.is_armed() && {
                    end += EXIT_OFFSET;
                    self.tape.read_level(cycle)
                };
                self.read_ula(port) ^ if is_tape_high { EAR_INPUT } else { 0 }
            }
            Chipset::Scld => self.read_timex_port(port),
            _ if port & 0xE0 == 0 => self.kempston,
            _ if self.is_selected(OutputDevice::AySelect, port) => self.read_ay(),
            Chipset::GateArray => match (&mut self.disk_controller, port & 0xF002) {
                (Some(controller), 0x2000) => controller.read_status(cycle),
                (Some(controller), 0x3000) => controller.read_data(cycle),
                _ if port & 0xC002 == 0x8000 => self.read_ay(),
                _ => 0xFF,
            },
            Chipset::Ula48 | Chipset::Ula128 => self.read_floating_bus(now, memory),
        };
        // The 128K's paging latch does not distinguish reads from writes.
        if self.config.chipset == Chipset::Ula128 {
            self.latch_paging(port, value);
        }
        (value, end)
    }

    fn read_ula(&self, port: u16) -> u8 {
        let selected = (0..8).filter(|row| port >> 8 & 1 << row == 0);
        let pressed = selected.fold(0, |pressed, row| pressed | (self.keys >> (8 * row)) as u8);
        let high_bits = match self.config.chipset {
            // With no tape playing, the EAR input follows the EAR output.
            Chipset::Ula48 | Chipset::Ula128 => 0xA0 | (self.fe & 0x10) << 2,
            Chipset::GateArray => 0xA0,
            Chipset::Scld => 0x40,
        };
        high_bits | !pressed & 0x1F
    }

    fn read_timex_port(&self, port: u16) -> u8 {
        match (port as u8, self.ay_selected) {
            (0xF4, _) => self.paging.port_f4,
            (0xFF, _) => self.paging.port_ff,
            (0xF5, AY_PORT_A) => 0xFF,
            // Address lines 8 and 9 each select a joystick.
            (0xF6, AY_PORT_A) => (0..2)
                .filter(|index| port >> 8 & 1 << index != 0)
                .fold(self.read_ay_port_a(), |value, index| value & !self.timex_joysticks[index]),
            (0xF5 | 0xF6, _) => self.read_ay(),
            _ => 0xFF,
        }
    }

    fn read_ay_port_a(&self) -> u8 {
        if self.ay[7] & 0x40 == 0 { 0xFF } else { self.ay[usize::from(AY_PORT_A)] }
    }

    fn read_ay(&self) -> u8 {
        match self.ay_selected {
            // Port A reads the idle keypad and serial lines.
            AY_PORT_A => 0xBF & self.read_ay_port_a(),
            15 if self.ay[7] & 0x80 == 0 => 0xFF,
            register => self.ay[usize::from(register)],
        }
    }

    fn read_floating_bus(&self, now: TStates, memory: &[u8]) -> u8 {
        self.timing().find_fetch(now).map_or(0xFF, |(line, column, attribute)| {
            let address = if attribute { attribute_address(line / 8, column) } else { pixel_address(line, column) };
            memory[self.screen_offset() + usize::from(address) - BANK_SIZE]
        })
    }

    fn latch_paging(&mut self, port: u16, value: u8) {
        let mut paging = self.paging;
        let is_locked = paging.port_7ffd & PAGING_LOCK != 0;
        if self.is_selected(OutputDevice::Port7ffd, port) && !is_locked {
            let changed_bits = std::mem::replace(&mut self.paging.port_7ffd, value) ^ value;
            return self.map.apply_port_7ffd(self.config.chipset, self.paging, changed_bits);
        } else if self.is_selected(OutputDevice::Port1ffd, port) {
            // The lock does not hold the disk motor and the printer's strobe.
            paging.port_1ffd = if is_locked { paging.port_1ffd & 7 | value & !7 } else { value };
        } else if self.is_selected(OutputDevice::PortF4, port) {
            paging.port_f4 = value;
        } else if self.is_selected(OutputDevice::PortFf, port) {
            paging.port_ff = value;
        }
        if paging != self.paging {
            self.set_paging(paging);
        }
    }

    /// The returned time can include [`EXIT_OFFSET`].
    #[inline(never)]
    pub fn output(
        &mut self,
        port: u16,
        value: u8,
        now: TStates,
        frame: u64,
        sound: &mut Option<Vec<SoundWrite>>,
    ) -> TStates {
        let now = self.end_of_first_cycle(port, now);
        let cycle = self.compute_cycle(frame, now);
        let mut log_write = |register: u8| {
            if let Some(sound) = sound {
                sound.push(SoundWrite { cycle, register, value });
            }
        };
        if self.is_selected(OutputDevice::Ula, port) {
            if (self.fe ^ value) & SPEAKER_BITS != 0 {
                log_write(BEEPER);
            }
            self.fe = value;
        }
        if self.is_selected(OutputDevice::AySelect, port) {
            self.ay_selected = value & 15;
        } else if self.is_selected(OutputDevice::AyData, port) {
            let register = usize::from(self.ay_selected);
            self.ay[register] = value & AY_REGISTERS[register].1;
            log_write(self.ay_selected);
        } else if self.is_selected(OutputDevice::DiskData, port)
            && let Some(controller) = &mut self.disk_controller
        {
            controller.write_data(value, cycle, self.paging.port_1ffd & DISK_MOTOR != 0);
        }
        let had_flat_memory = self.has_flat_memory();
        self.latch_paging(port, value);
        // Flat and paged memory have different buses.
        let exit_offset = if had_flat_memory == self.has_flat_memory() { 0 } else { EXIT_OFFSET };
        self.start_of_last_cycle(port, now) + 1 + exit_offset
    }

    pub fn list_registers(&self) -> Vec<DeviceRegister> {
        let PagingPorts { port_7ffd, port_1ffd, port_f4, port_ff } = self.paging;
        let mut registers = vec![("ULA", 0xFE, "border and speaker", self.fe)];
        if self.is_timex() {
            registers.extend([("SCLD", 0xF4, "paging", port_f4), ("SCLD", 0xFF, "screen mode", port_ff)]);
        } else {
            registers.push(("Kempston", 0x1F, "joystick", self.kempston));
        }
        if self.has_paging() {
            registers.push(("ULA", 0x7FFD, "paging", port_7ffd));
        }
        if self.config.chipset == Chipset::GateArray {
            registers.push(("ULA", 0x1FFD, "paging and motor", port_1ffd));
        }
        if let Some(controller) = &self.disk_controller {
            registers.push(("Disk", 0x2FFD, "status", controller.peek_status()));
        }
        if self.config.has_ay() {
            let ay = AY_REGISTERS.iter().zip(self.ay).zip(0..);
            registers.extend(ay.map(|((&(name, _), value), address)| ("AY", address, name, value)));
        }
        registers
            .into_iter()
            .map(|(device, address, name, value)| DeviceRegister { device, address, name, value })
            .collect()
    }
}
