//! The emulated computers, behind the [`Machine`] trait.

mod address_map;
mod arrow_keys;
mod banks;
pub mod chips;
pub mod firmware;
pub mod font;
mod frame_buffer;
mod input;
mod input_queue;
mod input_spec;
mod instrumentation;
mod sound;
pub mod state;
pub mod system_names;
mod timing;
mod video;

pub use address_map::{AddressMap, BreakHandler, MemoryRegion, RegionStart};
pub use arrow_keys::ArrowKeyMapping;
pub use banks::{MemoryAddress, MemoryBank};
pub use frame_buffer::{CharacterGrid, FrameBuffer};
pub use input::{InputState, Joystick, KeyboardLayout, MachineKey};
pub use input_queue::{HostInputId, InputQueue};
pub use input_spec::{InputSpec, PolledValue};
pub(crate) use instrumentation::AddressTables;
pub use instrumentation::{BusAccess, BusAccessKind, Instrumentation};
pub use sound::{SoundWrite, Synth};
pub use timing::VideoTiming;
pub use video::{GlyphSet, SpriteState, VideoAdapter};

use std::any::Any;
use std::sync::Arc;

use crate::common::Model;
use crate::cpu::Instruction;
use crate::formats::FormatError;
use crate::formats::medium::{FileChanges, Medium};
use crate::formats::snapshot::Snapshot;

/// CPU cycles since power-on. At an instruction boundary, it identifies one state of a run.
pub type Cycle = u64;

/// Identifies a byte of storage or a device register, independently of the paging.
pub type PhysicalAddress = usize;

/// All state except RAM, which is saved separately so that keyframes can share unchanged pages.
pub type DeviceState = Arc<dyn Any + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CpuRegister {
    /// Lower case.
    pub name: &'static str,
    pub value: u16,
    pub bit_count: u8,
}

/// A register of a video, sound or I/O chip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceRegister {
    pub device: &'static str,
    /// The memory address, port or register number.
    pub address: u16,
    pub name: &'static str,
    pub value: u8,
}

/// A deterministic computer: its next state depends only on its current state and its inputs.
///
/// A *step* is one instruction followed by the entry to any interrupt that is due, so a machine stops only before an
/// instruction that really runs next. Every step takes at least one cycle, even in a halted or jammed CPU. The
/// resulting state depends neither on how a run is split into calls nor on the [`Instrumentation`].
pub trait Machine: Any + Send + Sync {
    fn model(&self) -> Model;
    fn clone_box(&self) -> Box<dyn Machine>;

    /// Frame `n` starts at `n * model.cycles_per_frame()`.
    fn cycle(&self) -> Cycle;

    /// Creates instrumentation whose only traps are the machine's ROM hooks, such as those that load files.
    fn create_instrumentation(&self) -> Instrumentation;

    /// Takes steps while the clock is before `until`. Returns true as soon as a step ends on a trapped address, even if
    /// it was the last step. A trap at the initial PC is ignored.
    fn run(&mut self, until: Cycle, instrumentation: &mut Instrumentation) -> bool;

    /// Takes one step and appends its data accesses to `accesses`, excluding instruction fetches and dummy accesses.
    fn step(&mut self, instrumentation: &mut Instrumentation, accesses: &mut Vec<BusAccess>);

    /// Describes the fault, if the CPU has jammed or jumped to an address without code. The clock still advances.
    fn describe_fault(&self) -> Option<String>;

    /// The address that the program has called, if the fault is that only the original ROMs have a routine there.
    fn find_missing_routine(&self) -> Option<u16> {
        None
    }

    /// The exit code that a test program has written to the debug cartridge. The outer `None` means that the machine
    /// has no such cartridge.
    fn poll_debug_cart(&self) -> Option<Option<u8>> {
        None
    }

    /// Whether a loader is reading a tape's signal, which the user need not wait for in real time.
    fn is_loading_tape(&self) -> bool {
        false
    }

    fn set_input(&mut self, input: InputState);

    /// Reads `address` as the CPU would, without side effects.
    fn peek(&self, address: u16) -> u8;
    /// Writes `address` as the CPU would, taking no cycles.
    fn poke(&mut self, address: u16, value: u8);
    /// Whether ROM is currently mapped at `address`.
    fn is_rom(&self, address: u16) -> bool;
    /// Whether a device register is now mapped at `address`.
    fn is_io(&self, address: u16) -> bool;
    /// Where a CPU write to `address` goes under the current paging.
    fn physical_address(&self, address: u16) -> PhysicalAddress;
    /// Lists the CPU addresses at which the byte that is now at `address` can be mapped under any paging.
    fn find_aliases(&self, address: u16) -> Vec<u16>;

    /// All banks; the length is a multiple of 256.
    fn ram(&self) -> &[u8];
    fn ram_mut(&mut self) -> &mut [u8];
    fn save_device_state(&self) -> DeviceState;
    /// Restores the device state that [`Machine::save_device_state`] returned for a machine of the same model.
    fn restore_device_state(&mut self, device_state: &DeviceState);
    /// Hashes the whole state. The hash does not depend on how far the lazily updated devices have run.
    fn compute_state_hash(&self) -> u64;

    /// Encodes all state except RAM and ROM as JSON, for a save state.
    fn encode_devices(&self) -> Vec<u8>;
    /// The inverse of [`Machine::encode_devices`]. It must reject every value with which a run could panic or hang.
    fn decode_devices(&mut self, json: &[u8]) -> Result<(), FormatError>;
    /// The name and the image of each ROM.
    fn list_roms(&self) -> Vec<(&'static str, &[u8])>;
    /// The SHA-1 hashes of earlier versions of the ROMs, whose states this machine can continue.
    fn list_superseded_roms(&self) -> &'static [&'static str] {
        &[]
    }
    /// Adapts a state that was saved on one of [`Machine::list_superseded_roms`], and has just been loaded.
    fn upgrade_superseded_state(&mut self) {}
    /// Returns `None` if no snapshot format of other emulators holds this machine.
    fn capture_snapshot(&self) -> Option<Snapshot> {
        None
    }

    /// The tape or disk that SAVE writes to.
    fn read_medium(&self) -> Medium;
    fn apply_file_changes(&mut self, changes: &FileChanges);

    /// Whether the CPU has executed the instruction at [`Machine::pc`], and repeats it until an interrupt.
    fn is_halted(&self) -> bool {
        false
    }

    fn pc(&self) -> u16;
    fn stack_pointer(&self) -> u16;
    /// Reads one of [`Machine::list_registers`], or a part of one, by `name`.
    fn read_register(&self, name: &str) -> Option<u16>;
    /// Returns false if no register is called `name`.
    fn set_register(&mut self, name: &str, value: u16) -> bool;
    fn list_device_registers(&self) -> Vec<DeviceRegister>;
    /// The raster line, and the cycle within it.
    fn raster_position(&self) -> (u16, u16);

    /// Renders a frame from the current state, as if the CPU were stopped.
    fn render_frame(&self) -> FrameBuffer;
    /// Returns the screen's rows at full width, one character for each cell, ignoring inverse video.
    fn read_screen_text(&self) -> Vec<String>;
    /// Returns the addresses that hold the content of the cell at `row` and `column`, top line first.
    fn list_cell_addresses(&self, row: u8, column: u8) -> Vec<u16>;
    /// Returns the address that holds the colours of the cell at `row` and `column`.
    fn cell_colour_address(&self, row: u8, column: u8) -> u16;

    /// Creates a synthesiser that starts from the current sound state and cycle.
    fn create_synth(&self, sample_rate: u32) -> Box<dyn Synth>;

    fn keyboard(&self) -> &'static KeyboardLayout {
        self.model().runtime().input.keyboard
    }

    fn list_registers(&self) -> Vec<CpuRegister> {
        let read_register =
            |&(name, bit_count)| Some(CpuRegister { name, value: self.read_register(name)?, bit_count });
        self.model().runtime().cpu.registers.iter().filter_map(read_register).collect()
    }

    /// The address of the most recently pushed byte.
    fn stack_top(&self) -> u16 {
        self.model().runtime().cpu.stack.top_address(self.stack_pointer())
    }

    fn disassemble(&self, address: u16) -> Instruction {
        (self.model().runtime().cpu.disassemble)(address, &|address| self.peek(address))
    }

    fn peek_word(&self, address: u16) -> u16 {
        u16::from_le_bytes([self.peek(address), self.peek(address.wrapping_add(1))])
    }

    fn poke_word(&mut self, address: u16, value: u16) {
        self.poke_bytes(address, &value.to_le_bytes());
    }

    fn peek_bytes(&self, address: u16, length: usize) -> Vec<u8> {
        (0..length).map(|offset| self.peek(address.wrapping_add(offset as u16))).collect()
    }

    fn poke_bytes(&mut self, address: u16, bytes: &[u8]) {
        for (offset, &byte) in bytes.iter().enumerate() {
            self.poke(address.wrapping_add(offset as u16), byte);
        }
    }
}

/// Creates a `model` in its power-on state, with the built-in firmware.
pub fn create_machine(model: Model) -> Box<dyn Machine> {
    (model.runtime().create_machine)()
}

impl dyn Machine {
    /// Returns the concrete machine, for model-specific operations.
    pub fn downcast<M: Machine>(&self) -> Option<&M> {
        (self as &dyn Any).downcast_ref()
    }

    pub fn downcast_mut<M: Machine>(&mut self) -> Option<&mut M> {
        (self as &mut dyn Any).downcast_mut()
    }

    /// Copies the state of `other`, which must be the same model, reusing the RAM allocation.
    pub fn copy_from(&mut self, other: &dyn Machine) {
        self.ram_mut().copy_from_slice(other.ram());
        self.restore_device_state(&other.save_device_state());
    }
}

impl Clone for Box<dyn Machine> {
    fn clone(&self) -> Self {
        self.clone_box()
    }
}
