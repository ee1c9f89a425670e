//! The Spectrums and the Timex Sinclair 2068. Sinclair's models have early ULA timings and an issue 3 keyboard port.

mod bus;
mod chips;
mod config;
mod disk_controller;
mod keyboard;
mod paging;
mod ports;
mod roms;
mod snapshot;
mod sound;
mod start;
mod state;
mod tape_deck;
mod tape_hooks;
mod tape_player;
mod text;
mod timing;
mod video;

pub(super) use chips::SpectrumChips;
pub(super) use config::SpectrumConfig;
pub use keyboard::KEYBOARD;
pub(super) use paging::{PAGING_LOCK, ROM_LOW_BIT, bank_offset};
pub(super) use ports::BEEPER;
pub(super) use roms::{ROM_48, ROMS_2068, ROMS_PLUS_2, ROMS_PLUS_3};
pub(super) use start::FLAGS_128_MODE;
pub use timing::{VIDEO_TIMING_48, VIDEO_TIMING_128, VIDEO_TIMING_2068};
pub use video::{PALETTE, attribute_address, pixel_address};

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;

use self::bus::{FastBus, InstrumentedBus};
use self::config::Chipset;
use self::paging::{
    EMPTY_DOCK_OFFSET, INTERRUPT_DISABLED, PAGE_SIZE, PAGED_MEMORY_SIZE, PagingPorts, RAM_128_END, ROM_HIGH_BIT,
    rom_offset,
};
use self::ports::{EXIT_OFFSET, Ports};
use crate::common::Model;
use crate::cpu::z80::{TStates, Z80};
use crate::formats::FormatError;
use crate::formats::medium::{FileChanges, Medium};
use crate::formats::snapshot::Snapshot;
use crate::machine::{
    BusAccess, Cycle, DeviceRegister, DeviceState, FrameBuffer, InputState, Instrumentation, Machine, PhysicalAddress,
    Synth,
};

/// The bitmaps of characters 32 to 127 in the ROM.
pub const FONT: &[u8] = ROM_48.split_at(0x3D00).1;

const BANK_SIZE: usize = 0x4000;

#[derive(Clone)]
pub struct Spectrum {
    /// The 64K address space of the 48K; on the other models, further RAM banks and ROMs follow.
    memory: Vec<u8>,
    state: SpectrumDeviceState,
}

#[derive(Clone, Hash)]
struct SpectrumDeviceState {
    cpu: Z80,
    ports: Ports,
    frame: u64,
    /// T-states since the frame's interrupt.
    now: TStates,
}

impl Spectrum {
    /// Creates a Spectrum in its power-on state, with RAM cleared. Built-in ROMs stand in for missing ones.
    pub fn new(model: Model) -> Self {
        let config = SpectrumConfig::of(model);
        let ports = Ports::new(config);
        let mut memory = vec![0; if config.chipset == Chipset::Ula48 { 4 * BANK_SIZE } else { PAGED_MEMORY_SIZE }];
        for index in 0..config.rom_count() {
            let rom = config.get_rom(index);
            memory[rom_offset(index)..][..rom.len()].copy_from_slice(rom);
        }
        if ports.is_timex() {
            memory[EMPTY_DOCK_OFFSET..][..PAGE_SIZE].fill(0xFF);
        }
        Spectrum { memory, state: SpectrumDeviceState { cpu: Z80::power_on(), ports, frame: 0, now: 0 } }
    }

    pub fn cpu(&self) -> &Z80 {
        &self.state.cpu
    }

    /// False while RAM or another ROM, such as the 128K's editor, is paged in.
    pub(crate) fn is_basic_rom_paged(&self) -> bool {
        self.state.ports.sees_basic_rom()
    }

    /// The physical address of the displayed screen.
    pub(crate) fn screen_offset(&self) -> PhysicalAddress {
        self.state.ports.screen_offset()
    }

    /// The number of the ROM at address 0.
    pub(crate) fn find_paged_rom(&self) -> Option<usize> {
        self.state.ports.find_paged_rom()
    }

    /// Pages ROM number `rom` in, even if paging is locked.
    fn page_rom(&mut self, rom: usize) {
        let ports = &mut self.state.ports;
        let port_7ffd = ports.paging.port_7ffd & !ROM_LOW_BIT | if rom & 1 != 0 { ROM_LOW_BIT } else { 0 };
        let port_1ffd = ports.paging.port_1ffd & !7 | if rom & 2 != 0 { ROM_HIGH_BIT } else { 0 };
        ports.set_paging(PagingPorts { port_7ffd, port_1ffd, port_f4: 0, ..ports.paging });
    }

    pub(crate) fn page_basic_rom(&mut self) {
        self.page_rom(self.state.ports.config.rom_count() - 1);
    }

    pub fn push_word(&mut self, word: u16) {
        self.state.cpu.sp = self.state.cpu.sp.wrapping_sub(2);
        self.poke_word(self.state.cpu.sp, word);
    }

    fn frame_start(&self) -> Cycle {
        self.state.frame * Cycle::from(self.state.ports.timing().frame_cycles)
    }

    fn ram_end(&self) -> usize {
        if self.state.ports.has_paging() { RAM_128_END } else { 4 * BANK_SIZE }
    }

    /// Takes one step, and then more until `limit`, a trap or the end of the frame.
    fn advance(
        &mut self,
        limit: TStates,
        instrumentation: &mut Instrumentation,
        accesses: Option<&mut Vec<BusAccess>>,
    ) {
        let SpectrumDeviceState { cpu, ports, frame, now } = &mut self.state;
        let timing = ports.timing();
        // The interrupt line is sampled after every instruction while it is low.
        let limit = if *now < timing.interrupt_length { 0 } else { limit.min(timing.frame_cycles) };
        let is_instrumented = accesses.is_some() || instrumentation.frame_buffer.is_some();
        let mut bus = InstrumentedBus {
            memory: &mut self.memory,
            ports,
            instrumentation,
            accesses,
            frame: *frame,
            drawn_until: *now,
        };

        *now = if cpu.halted {
            bus.run_halted(cpu, *now, limit)
        } else if tape_hooks::run_hook(cpu, &mut bus, *now) {
            *now + tape_hooks::HOOK_CYCLES
        } else if cfg!(target_family = "wasm") || is_instrumented {
            // The web player always draws, and the fast buses would triple the size of its Z80.
            bus.run(cpu, *now, limit)
        } else if bus.ports.has_flat_memory() {
            FastBus::<{ 4 * BANK_SIZE }>::run(cpu, &mut bus, *now, limit)
        } else {
            FastBus::<PAGED_MEMORY_SIZE>::run(cpu, &mut bus, *now, limit)
        };
        if *now >= EXIT_OFFSET {
            *now -= EXIT_OFFSET;
            let code =
                std::array::from_fn(|offset| bus.memory[bus.ports.map.offset(cpu.pc.wrapping_add(offset as u16))]);
            bus.ports.tape.player.classify_read(cpu, code);
        }

        bus.draw_until(*now);
        if *now >= timing.frame_cycles {
            *now -= timing.frame_cycles;
            *frame += 1;
        }
        if *now < timing.interrupt_length
            && cpu.accepts_interrupt()
            && bus.ports.paging.port_ff & INTERRUPT_DISABLED == 0
        {
            *now = cpu.enter_interrupt(&mut bus, *now);
        }
    }
}

impl Machine for Spectrum {
    fn model(&self) -> Model {
        self.state.ports.config.model
    }

    fn clone_box(&self) -> Box<dyn Machine> {
        Box::new(self.clone())
    }

    fn cycle(&self) -> Cycle {
        self.frame_start() + Cycle::from(self.state.now)
    }

    fn create_instrumentation(&self) -> Instrumentation {
        let routines = self.state.ports.config.tape_routines();
        Instrumentation::new(&[routines.load_start, routines.save_start])
    }

    fn run(&mut self, until: Cycle, instrumentation: &mut Instrumentation) -> bool {
        while self.cycle() < until {
            let limit = until - self.frame_start();
            self.advance(limit.try_into().unwrap_or(TStates::MAX), instrumentation, None);
            if !self.state.cpu.halted && instrumentation.is_trapped(self.state.cpu.pc) {
                return true;
            }
        }
        false
    }

    fn step(&mut self, instrumentation: &mut Instrumentation, accesses: &mut Vec<BusAccess>) {
        self.advance(0, instrumentation, Some(accesses));
    }

    fn describe_fault(&self) -> Option<String> {
        let cpu = &self.state.cpu;
        (cpu.halted && !cpu.iff1).then(|| format!("HALT at ${:04X} with interrupts disabled", cpu.pc.wrapping_sub(1)))
    }

    fn is_loading_tape(&self) -> bool {
        self.state.ports.tape.player.is_loading(self.cycle())
    }

    fn set_input(&mut self, input: InputState) {
        self.state.ports.set_input(input);
    }

    fn peek(&self, address: u16) -> u8 {
        self.memory[self.state.ports.map.offset(address)]
    }

    fn poke(&mut self, address: u16, value: u8) {
        if !self.is_rom(address) {
            self.memory[self.state.ports.map.offset(address)] = value;
        }
    }

    fn is_rom(&self, address: u16) -> bool {
        !self.state.ports.map.is_writable(address)
    }

    fn is_io(&self, _address: u16) -> bool {
        false
    }

    fn physical_address(&self, address: u16) -> PhysicalAddress {
        self.state.ports.map.offset(address)
    }

    fn find_aliases(&self, address: u16) -> Vec<u16> {
        let offset = self.physical_address(address);
        if !self.state.ports.has_paging() || self.is_rom(address) {
            return vec![address];
        } else if self.state.ports.config.chipset == Chipset::GateArray {
            // The all-RAM modes map banks into every quarter of the address space.
            return (0..4).map(|slot| slot << 14 | address & 0x3FFF).collect();
        }
        // Any bank can be paged in at $C000. Banks 5 and 2 are also always mapped, at their offsets in `memory`.
        let fixed_address = (offset < 3 * BANK_SIZE).then_some(offset as u16);
        fixed_address.into_iter().chain([address | 0xC000]).collect()
    }

    fn ram(&self) -> &[u8] {
        &self.memory[BANK_SIZE..self.ram_end()]
    }

    fn ram_mut(&mut self) -> &mut [u8] {
        let end = self.ram_end();
        &mut self.memory[BANK_SIZE..end]
    }

    fn save_device_state(&self) -> DeviceState {
        Arc::new(self.state.clone())
    }

    fn restore_device_state(&mut self, device_state: &DeviceState) {
        self.state = device_state
            .downcast_ref::<SpectrumDeviceState>()
            .expect("the device state must come from a Spectrum")
            .clone();
    }

    fn encode_devices(&self) -> Vec<u8> {
        self.encode_stored_devices()
    }

    fn decode_devices(&mut self, json: &[u8]) -> Result<(), FormatError> {
        self.decode_stored_devices(json)
    }

    fn list_roms(&self) -> Vec<(&'static str, &[u8])> {
        let config = self.state.ports.config;
        let roms =
            (0..config.rom_count()).map(|index| &self.memory[rom_offset(index)..][..config.get_rom(index).len()]);
        ["ROM 0", "ROM 1", "ROM 2", "ROM 3"].into_iter().zip(roms).collect()
    }

    fn capture_snapshot(&self) -> Option<Snapshot> {
        Some(self.to_snapshot())
    }

    fn read_medium(&self) -> Medium {
        let Ports { disk_controller, tape, .. } = &self.state.ports;
        match disk_controller.as_ref().filter(|controller| controller.is_program_disk) {
            Some(controller) if let Some(disk) = &controller.disk => Medium::Dsk(disk.clone()),
            _ => tape.read_medium(),
        }
    }

    fn apply_file_changes(&mut self, changes: &FileChanges) {
        let Ports { disk_controller, tape, .. } = &mut self.state.ports;
        match disk_controller
            .as_mut()
            .filter(|controller| controller.is_program_disk)
            .and_then(|controller| controller.disk.as_mut())
        {
            Some(disk) => {
                if let Err(error) = changes.apply_to_dsk(Arc::make_mut(disk)) {
                    log::warn!("cannot restore the saved files: {error}");
                }
            }
            None => tape.apply_changes(changes),
        }
    }

    fn compute_state_hash(&self) -> u64 {
        let mut hasher = FxHasher::default();
        (&self.state, self.ram()).hash(&mut hasher);
        hasher.finish()
    }

    fn is_halted(&self) -> bool {
        self.state.cpu.halted
    }

    fn pc(&self) -> u16 {
        self.state.cpu.pc.wrapping_sub(self.state.cpu.halted.into())
    }

    fn stack_pointer(&self) -> u16 {
        self.state.cpu.sp
    }

    fn read_register(&self, name: &str) -> Option<u16> {
        if name == "pc" { Some(self.pc()) } else { self.state.cpu.read_register(name) }
    }

    fn set_register(&mut self, name: &str, value: u16) -> bool {
        self.state.cpu.set_register(name, value)
    }

    fn list_device_registers(&self) -> Vec<DeviceRegister> {
        self.state.ports.list_registers()
    }

    fn raster_position(&self) -> (u16, u16) {
        let line = self.state.ports.timing().line_cycles;
        ((self.state.now / line) as u16, (self.state.now % line) as u16)
    }

    fn render_frame(&self) -> FrameBuffer {
        let mut frame_buffer = video::create_frame_buffer();
        let SpectrumDeviceState { ports, frame, .. } = &self.state;
        video::draw(&mut frame_buffer, &self.memory, ports, *frame, 0..ports.timing().frame_cycles);
        frame_buffer
    }

    fn read_screen_text(&self) -> Vec<String> {
        text::read_screen_text(self)
    }

    fn list_cell_addresses(&self, row: u8, column: u8) -> Vec<u16> {
        (0..8).map(|line| pixel_address(row.wrapping_mul(8) + line, column)).collect()
    }

    fn cell_colour_address(&self, row: u8, column: u8) -> u16 {
        attribute_address(row, column)
    }

    fn create_synth(&self, sample_rate: u32) -> Box<dyn Synth> {
        Box::new(sound::SpectrumSynth::new(&self.state.ports, self.cycle(), sample_rate))
    }
}
