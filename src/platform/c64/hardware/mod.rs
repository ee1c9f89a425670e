//! The Commodore 64, with its original chips: 6510, 6569 or 6567R8, two 6526 and 6581.
//!
//! Devices are updated lazily: each runs up to the CPU clock when it is accessed or its next scheduled event is due.
//! Between events, instructions run on a bus without stall or interrupt checks (see `bus.rs`).

mod board;
mod bus;
mod chips;
mod cia;
mod datasette;
mod drive;
mod inspect;
mod interrupt;
mod keyboard;
mod memory;
mod roms;
mod serial;
pub(super) mod sid;
mod standard;
mod start;
mod state;
mod upgrade;
mod vic;

pub(super) use chips::{C64Chips, SID_PHASE_STEPS, decode_sid_filter, decode_sid_voice};
pub use inspect::DisplayState;
pub(super) use inspect::{SPRITE_ORIGIN, cell_index};
pub use keyboard::KEYBOARD;
pub use roms::{FIRMWARE_SPEC, Roms};
pub use standard::VideoStandard;
pub use vic::PALETTE;

use std::hash::{Hash, Hasher};
use std::mem::swap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use rustc_hash::FxHasher;

use board::{Board, Devices};
use bus::ExactBus;
use datasette::Datasette;
use serial::SerialBus;
use sid::SidSynth;

use crate::common::Model;
use crate::cpu::mos6510::{FLAGS, Mos6510, RESET_VECTOR};
use crate::formats::FormatError;
use crate::formats::disk::Disk;
use crate::formats::medium::{FileChanges, Medium};
use crate::machine::{
    AddressTables, BusAccess, Cycle, DeviceRegister, DeviceState, FrameBuffer, InputState, Instrumentation, Joystick,
    Machine, PhysicalAddress, Synth,
};

const KERNAL_START: u16 = 0xE000;
const COLOUR_RAM: u16 = 0xD800;

/// Why the CPU has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum CpuFault {
    Jammed,
    NoSuchRoutine,
}

#[derive(Clone)]
pub struct C64 {
    cpu: Mos6510,
    board: Box<Board>,
    serial: SerialBus,
    datasette: Datasette,
    roms: Roms,
}

/// All state except RAM.
struct C64DeviceState {
    cpu: Mos6510,
    devices: Devices,
    serial: SerialBus,
    datasette: Datasette,
    roms: Roms,
}

impl C64 {
    /// Creates a PAL C64 in its power-on state, with an empty disk in drive 8.
    pub fn new(roms: Roms) -> C64 {
        C64::with_standard(VideoStandard::Pal, roms)
    }

    pub fn with_standard(standard: VideoStandard, roms: Roms) -> C64 {
        let mut c64 = C64 {
            cpu: Mos6510::default(),
            board: Box::new(Board::new(standard, &roms)),
            serial: SerialBus::new(),
            datasette: Datasette::default(),
            roms,
        };
        c64.cpu.pc = c64.peek_word(RESET_VECTOR);
        c64.cpu.s = 0xFD;
        c64.cpu.set_p(0x04);
        c64
    }

    pub fn standard(&self) -> VideoStandard {
        self.board.devices.vic.standard
    }

    pub fn roms(&self) -> &Roms {
        &self.roms
    }

    /// Inserts `disk` into drive 8.
    pub fn insert_disk(&mut self, disk: impl Into<Arc<Disk>>) {
        self.serial.drive.disk = disk.into();
    }

    /// The disk in drive 8, including the files saved to it.
    pub fn disk(&self) -> &Disk {
        &self.serial.drive.disk
    }

    /// Makes both CIAs behave as the 6526s with the date code 4485 do, for the test programs that require those.
    pub fn select_cia_batch_4485(&mut self) {
        for cia in &mut self.board.devices.cias {
            cia.serial.is_batch_4485 = true;
        }
    }

    /// The first byte written to $D7FF, which test programs use as their exit code.
    pub fn debug_cart_exit_code(&self) -> Option<u8> {
        self.board.devices.debug_cart
    }

    /// The port that [`Joystick::Auto`] is connected to: port 2, unless the program has read only port 1.
    pub fn auto_joystick_port(&self) -> Joystick {
        self.board.devices.controls.auto_port()
    }

    /// Runs `action` with the output buffers of `instrumentation` swapped into the board, and then synchronises the
    /// devices.
    fn with_instrumentation<T>(
        &mut self,
        instrumentation: &mut Instrumentation,
        action: impl FnOnce(&mut C64, &mut AddressTables) -> T,
    ) -> T {
        let swap_buffers = |board: &mut Board, instrumentation: &mut Instrumentation| {
            swap(&mut board.frame_buffer, &mut instrumentation.frame_buffer);
            swap(&mut board.sound_writes, &mut instrumentation.sound_writes);
        };
        swap_buffers(&mut self.board, instrumentation);
        let result = action(self, &mut instrumentation.tables);
        self.board.synchronize_devices();
        swap_buffers(&mut self.board, instrumentation);
        result
    }

    /// Takes one step, or as many as the fast path allows before `until`.
    #[inline]
    fn advance(&mut self, until: Cycle, tables: &mut AddressTables, accesses: Option<&mut Vec<BusAccess>>) {
        let C64 { cpu, board, serial, datasette, roms } = self;
        if board.devices.fault.is_some() {
            board.devices.clock = until;
            return;
        }
        let is_serial_hook = serial::is_hooked_routine(cpu.pc, &board.memory);
        let is_tape_hook = datasette::is_hooked_call(cpu, &board.memory);
        let use_fast_path =
            accesses.is_none() && !is_serial_hook && !is_tape_hook && bus::can_run_fast_path(cpu, board);
        let fast_path_poll = if use_fast_path { bus::run_fast_path(cpu, board, tables, roms, until) } else { None };
        let mut bus = ExactBus::new(board, tables, roms, accesses);
        let poll = match fast_path_poll {
            Some(poll) => poll,
            None if is_serial_hook => serial.run_hook(cpu, &mut bus, datasette),
            None if is_tape_hook => datasette.run_hook(cpu, &mut bus, &mut serial.drive),
            None => cpu.step(&mut bus),
        };
        let next_pc = cpu.pc;
        bus.finish_step(cpu, poll);
        if let Some(port) = board.pending_port_read.take() {
            board.devices.controls.ports_read[port] |= next_pc < KERNAL_START || board.memory.is_ram(next_pc);
        }
    }
}

impl Machine for C64 {
    fn model(&self) -> Model {
        self.standard().model()
    }

    fn clone_box(&self) -> Box<dyn Machine> {
        Box::new(self.clone())
    }

    fn cycle(&self) -> Cycle {
        self.board.devices.clock
    }

    fn create_instrumentation(&self) -> Instrumentation {
        Instrumentation::new(&[&serial::HOOK_ADDRESSES[..], &datasette::HOOK_ADDRESSES].concat())
    }

    fn run(&mut self, until: Cycle, instrumentation: &mut Instrumentation) -> bool {
        self.with_instrumentation(instrumentation, |c64, tables| {
            while c64.cycle() < until {
                let was_faulted = c64.board.devices.fault.is_some();
                c64.advance(until, tables, None);
                if !was_faulted && tables.is_trapped(c64.cpu.pc) {
                    return true;
                }
            }
            false
        })
    }

    fn step(&mut self, instrumentation: &mut Instrumentation, accesses: &mut Vec<BusAccess>) {
        self.with_instrumentation(instrumentation, |c64, tables| c64.advance(c64.cycle() + 1, tables, Some(accesses)));
    }

    fn describe_fault(&self) -> Option<String> {
        let pc = self.cpu.pc;
        Some(match self.board.devices.fault? {
            CpuFault::Jammed => format!("the CPU jammed on opcode ${:02X} at ${pc:04X}", self.peek(pc)),
            CpuFault::NoSuchRoutine => format!(
                "the program calls ${pc:04X} ({pc}), where the built-in firmware has no routine; \
                 it needs Commodore's own ROMs, which you can choose in the window or with --roms"
            ),
        })
    }

    fn find_missing_routine(&self) -> Option<u16> {
        matches!(self.board.devices.fault, Some(CpuFault::NoSuchRoutine)).then_some(self.cpu.pc)
    }

    fn poll_debug_cart(&self) -> Option<Option<u8>> {
        Some(self.debug_cart_exit_code())
    }

    fn set_input(&mut self, input: InputState) {
        self.board.set_input(input);
    }

    fn peek(&self, address: u16) -> u8 {
        self.board.peek(address)
    }

    fn poke(&mut self, address: u16, value: u8) {
        self.board.write(address, value, self.cycle().saturating_sub(1));
    }

    fn is_rom(&self, address: u16) -> bool {
        self.board.memory.is_rom(address)
    }

    fn is_io(&self, address: u16) -> bool {
        self.board.memory.is_io(address)
    }

    fn physical_address(&self, address: u16) -> PhysicalAddress {
        usize::from(address) | usize::from(self.is_io(address)) << 16
    }

    fn find_aliases(&self, address: u16) -> Vec<u16> {
        vec![address]
    }

    fn ram(&self) -> &[u8] {
        self.board.memory.ram()
    }

    fn ram_mut(&mut self) -> &mut [u8] {
        self.board.memory.ram_mut()
    }

    fn save_device_state(&self) -> DeviceState {
        let C64 { cpu, board, serial, datasette, roms } = self;
        Arc::new(C64DeviceState {
            cpu: *cpu,
            devices: board.devices.clone(),
            serial: serial.clone(),
            datasette: datasette.clone(),
            roms: roms.clone(),
        })
    }

    fn restore_device_state(&mut self, device_state: &DeviceState) {
        let C64DeviceState { cpu, devices, serial, datasette, roms } =
            device_state.downcast_ref().expect("the device state must come from a C64");
        self.datasette = datasette.clone();
        self.cpu = *cpu;
        self.board.devices = devices.clone();
        self.serial = serial.clone();
        self.roms = roms.clone();
        self.board.memory.load_roms(roms);
        self.board.rebuild_derived_state();
    }

    fn encode_devices(&self) -> Vec<u8> {
        self.encode_stored_devices()
    }

    fn decode_devices(&mut self, json: &[u8]) -> Result<(), FormatError> {
        self.decode_stored_devices(json)
    }

    fn list_roms(&self) -> Vec<(&'static str, &[u8])> {
        let images = [self.roms.basic(), self.roms.kernal(), self.roms.characters()];
        FIRMWARE_SPEC.roms.iter().map(|rom| rom.title).zip(images).collect()
    }

    fn list_superseded_roms(&self) -> &'static [&'static str] {
        if self.roms.is_builtin() { &upgrade::RELEASED_ROM_CHECKSUMS } else { &[] }
    }

    fn upgrade_superseded_state(&mut self) {
        self.upgrade_released_state();
    }

    fn read_medium(&self) -> Medium {
        Medium::Disk(self.serial.drive.disk.clone())
    }

    fn apply_file_changes(&mut self, changes: &FileChanges) {
        changes.apply_to_disk(Arc::make_mut(&mut self.serial.drive.disk));
    }

    fn compute_state_hash(&self) -> u64 {
        let (cpu, mut hasher) = (&self.cpu, FxHasher::default());
        (cpu.pc, [cpu.a, cpu.x, cpu.y, cpu.s, cpu.p()], &self.board.devices, &self.serial, &self.datasette, self.ram())
            .hash(&mut hasher);
        hasher.finish()
    }

    fn pc(&self) -> u16 {
        self.cpu.pc
    }

    fn stack_pointer(&self) -> u16 {
        self.cpu.s.into()
    }

    fn read_register(&self, name: &str) -> Option<u16> {
        let cpu = &self.cpu;
        Some(u16::from(match name {
            "pc" => return Some(cpu.pc),
            "sp" | "s" => cpu.s,
            "a" => cpu.a,
            "x" => cpu.x,
            "y" => cpu.y,
            "p" => cpu.p(),
            _ => u8::from(cpu.p() & find_flag_mask(name)? != 0),
        }))
    }

    fn set_register(&mut self, name: &str, value: u16) -> bool {
        let cpu = &mut self.cpu;
        match name {
            "pc" => {
                cpu.pc = value;
                self.board.devices.fault = None;
            }
            "sp" | "s" => cpu.s = value as u8,
            "a" => cpu.a = value as u8,
            "x" => cpu.x = value as u8,
            "y" => cpu.y = value as u8,
            "p" => cpu.set_p(value as u8),
            _ => {
                let Some(flag) = find_flag_mask(name) else { return false };
                cpu.set_p(cpu.p() & !flag | if value != 0 { flag } else { 0 });
            }
        }
        true
    }

    fn list_device_registers(&self) -> Vec<DeviceRegister> {
        self.list_chip_registers()
    }

    fn raster_position(&self) -> (u16, u16) {
        let (line, cycle) = self.standard().to_raster_position(self.cycle());
        (line, cycle.into())
    }

    fn render_frame(&self) -> FrameBuffer {
        let (mut board, frame) = (self.board.clone(), self.standard().timing().cycles_per_frame());
        // The current frame has state from before the latest register writes, so the next frame is rendered.
        let start = self.cycle().next_multiple_of(frame);
        board.advance_vic(start);
        board.frame_buffer = Some(vic::create_frame_buffer(self.standard()));
        board.advance_vic(start + frame);
        board.frame_buffer.unwrap_or_else(|| vic::create_frame_buffer(self.standard()))
    }

    fn read_screen_text(&self) -> Vec<String> {
        self.read_screen_text()
    }

    fn list_cell_addresses(&self, row: u8, column: u8) -> Vec<u16> {
        self.list_cell_addresses(row, column)
    }

    fn cell_colour_address(&self, row: u8, column: u8) -> u16 {
        let display = self.read_display_state();
        inspect::cell_index(row, column)
            | if display.bitmap_address.is_some() { display.screen_address } else { COLOUR_RAM }
    }

    fn create_synth(&self, sample_rate: u32) -> Box<dyn Synth> {
        let clock_hz = self.standard().timing().clock_hz;
        Box::new(SidSynth::new(self.board.devices.sid.clone(), self.cycle(), clock_hz, sample_rate))
    }
}

fn find_flag_mask(name: &str) -> Option<u8> {
    FLAGS.iter().find(|(flag, _)| *flag == name).map(|&(_, bit)| bit)
}
