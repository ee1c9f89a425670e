//! Address decoding, and synchronisation of the lazily updated devices with the CPU.

use serde::{Deserialize, Serialize};

use super::cia::{Cia, PORT_A, PORT_B};
use super::keyboard::{InputPorts, RESTORE};
use super::memory::{C64Memory, CpuPort};
use super::sid::Sid;
use super::vic::registers::{BACKGROUND_COLLISIONS, BORDER_COLOUR, SPRITE_COLLISIONS};
use super::vic::{Vic, VicBus};
use super::{CpuFault, Roms, VideoStandard};
use crate::machine::{Cycle, FrameBuffer, InputState, SoundWrite};

/// The debug cartridge's register, as in VICE.
const DEBUG_CART: u16 = 0xD7FF;
/// The bits of `write_hook_blocks` for $D000 to $DFFF.
const IO_BLOCKS: u64 = 0xF << 52;
const LIGHT_PEN_PIN: u8 = 0x10;

/// All state of the board except memory.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Devices {
    pub clock: Cycle,
    pub port: CpuPort,
    pub vic: Vic,
    #[serde(with = "crate::machine::state::long_array")]
    pub colour_ram: [u8; 1024],
    pub cias: [Cia; 2],
    pub sid: Sid,
    pub controls: InputPorts,
    /// The cycle of the falling edge on NMI, if the CPU has not yet taken the interrupt.
    pub nmi: Option<Cycle>,
    pub debug_cart: Option<u8>,
    pub fault: Option<CpuFault>,
}

#[derive(Clone)]
pub struct Board {
    pub memory: C64Memory,
    pub devices: Devices,
    /// The earliest cycles at which BA can stall the CPU, the VIC can interrupt, and a CIA or the CPU port has an
    /// event.
    pub next_stall_cycle: Cycle,
    next_vic_interrupt_cycle: Cycle,
    next_other_event_cycle: Cycle,
    /// A bit for each 1K block in which a write may have side effects.
    pub write_hook_blocks: u64,
    /// The port of CIA 1 that this instruction read, while the program's joystick port is still undetermined.
    pub pending_port_read: Option<usize>,
    /// The output buffers, swapped in from the `Instrumentation` during a run.
    pub frame_buffer: Option<FrameBuffer>,
    pub sound_writes: Option<Vec<SoundWrite>>,
}

impl Board {
    pub fn new(standard: VideoStandard, roms: &Roms) -> Self {
        let devices = Devices {
            clock: 0,
            port: CpuPort::default(),
            vic: Vic::new(standard),
            colour_ram: [0; 1024],
            cias: [Cia::new(standard), Cia::new(standard)],
            sid: Sid::new(),
            controls: InputPorts::default(),
            nmi: None,
            debug_cart: None,
            fault: None,
        };
        let memory = C64Memory::new(roms);
        let mut board = Board {
            memory,
            devices,
            next_stall_cycle: 0,
            next_vic_interrupt_cycle: 0,
            next_other_event_cycle: 0,
            write_hook_blocks: 0,
            pending_port_read: None,
            frame_buffer: None,
            sound_writes: None,
        };
        board.rebuild_derived_state();
        board
    }

    /// Recomputes the banking, the event schedule and `write_hook_blocks` from `devices`.
    pub fn rebuild_derived_state(&mut self) {
        self.memory.update_banking(&self.devices.port);
        self.schedule_vic_events();
        self.schedule_other_events();
        self.update_write_hook_blocks();
    }

    fn schedule_vic_events(&mut self) {
        self.next_stall_cycle = self.devices.vic.next_stall_cycle();
        self.next_vic_interrupt_cycle = self.devices.vic.next_interrupt_cycle();
    }

    fn schedule_other_events(&mut self) {
        let Devices { cias: [first, second], nmi, port, .. } = &mut self.devices;
        *nmi = nmi.or(second.pending_edge.take());
        first.pending_edge = None;
        self.next_other_event_cycle =
            first.next_event_cycle().min(second.next_event_cycle()).min(port.next_decay_cycle());
    }

    fn update_write_hook_blocks(&mut self) {
        self.write_hook_blocks = self.devices.vic.compute_fetch_blocks() | IO_BLOCKS;
    }

    /// The earliest cycle at which any device can affect the CPU.
    #[inline]
    pub fn next_event_cycle(&self) -> Cycle {
        self.next_stall_cycle.min(self.next_vic_interrupt_cycle).min(self.next_other_event_cycle)
    }

    #[inline]
    pub fn is_irq_asserted(&self) -> bool {
        self.devices.vic.irq.is_asserted() || self.devices.cias[0].interrupt_line.is_asserted()
    }

    /// Brings the interrupt lines up to date for the cycles before `until`.
    #[inline]
    pub fn update_interrupts(&mut self, until: Cycle) {
        if self.next_vic_interrupt_cycle < until {
            self.advance_vic(until);
            self.schedule_vic_events();
        }
        if self.next_other_event_cycle < until {
            self.advance_other_devices(until);
        }
    }

    fn advance_other_devices(&mut self, until: Cycle) {
        for cia in &mut self.devices.cias {
            cia.advance(until);
        }
        if self.devices.port.next_decay_cycle() < until {
            self.devices.port.apply_decay(until);
            self.memory.update_banking(&self.devices.port);
        }
        self.schedule_other_events();
    }

    fn borrow_vic(&mut self) -> (&mut Vic, VicBus<'_>) {
        let Devices { vic, colour_ram: colours, .. } = &mut self.devices;
        (vic, VicBus { memory: &self.memory, colour_ram: colours, frame_buffer: self.frame_buffer.as_mut() })
    }

    pub fn advance_vic(&mut self, until: Cycle) {
        let (vic, mut vic_bus) = self.borrow_vic();
        vic.advance(until, &mut vic_bus);
    }

    /// Runs all devices up to the CPU clock. They are always synchronised between runs.
    pub fn synchronize_devices(&mut self) {
        let now = self.devices.clock;
        self.advance_vic(now);
        self.advance_other_devices(now);
        self.devices.sid.advance(now);
    }

    /// Stalls a read of `address` until BA is high. Returns the cycle of the read.
    pub fn wait_for_bus(&mut self, address: u16, now: Cycle) -> Cycle {
        self.devices.vic.cpu_data = self.memory.read(address).unwrap_or(0xFF);
        let (vic, mut vic_bus) = self.borrow_vic();
        let read_cycle = vic.wait_for_bus(now, &mut vic_bus);
        self.schedule_vic_events();
        read_cycle
    }

    /// Returns the value of a read in cycle `now`. The device at `address` must have run through that cycle.
    #[inline]
    pub fn peek_io(&self, address: u16, now: Cycle) -> u8 {
        let (devices, register) = (&self.devices, usize::from(address));
        match address >> 8 {
            0xD0..=0xD3 => devices.vic.peek(address as u8 & 63, now),
            0xD4..=0xD7 => devices.sid.peek(register & 31),
            0xD8..=0xDB => devices.colour_ram[register & 0x3FF] | devices.vic.bus_value(&self.memory) & 0xF0,
            0xDC if register & 15 <= PORT_B => self.scan_keyboard()[register & 1],
            0xDD if register & 15 == PORT_A => {
                // The serial bus's CLK and DATA outputs read back inverted, and no other device drives them.
                let pins = devices.cias[1].output(PORT_A);
                pins & (!pins << 2 | 0x3F)
            }
            0xDC | 0xDD => devices.cias[register >> 8 & 1].peek(register & 15),
            _ => devices.vic.bus_value(&self.memory),
        }
    }

    pub fn peek(&self, address: u16) -> u8 {
        self.memory.read(address).unwrap_or_else(|| self.peek_io(address, self.devices.clock))
    }

    /// Returns the contents of the register at `address`, even if it is write-only.
    pub fn inspect_io(&self, address: u16) -> u8 {
        match address >> 8 {
            0xD4..=0xD7 => self.devices.sid.inspect(usize::from(address & 31)),
            0xD8..=0xDB => self.devices.colour_ram[usize::from(address & 0x3FF)],
            _ => self.peek_io(address, self.devices.clock),
        }
    }

    /// The value that a write to `address` would replace.
    pub fn peek_write_target(&self, address: u16) -> u8 {
        if self.memory.is_io(address) { self.inspect_io(address) } else { self.memory.ram()[usize::from(address)] }
    }

    fn scan_keyboard(&self) -> [u8; 2] {
        self.devices.controls.compute_port_levels([PORT_A, PORT_B].map(|port| self.devices.cias[0].output(port)))
    }

    pub fn read_io(&mut self, address: u16, now: Cycle) -> u8 {
        match address >> 8 {
            0xD0..=0xD3 => self.read_vic(address as u8 & 63, now),
            0xD4..=0xD7 => self.devices.sid.read(usize::from(address & 31), now),
            0xDC | 0xDD => self.read_cia(address, now),
            _ => {
                self.advance_vic(now + 1);
                self.peek_io(address, now)
            }
        }
    }

    #[inline(always)]
    pub fn read_vic(&mut self, register: u8, now: Cycle) -> u8 {
        if self.devices.vic.read_needs_sync(register, now) {
            self.advance_vic(now + 1);
        }
        let value = self.devices.vic.read(register, now);
        if matches!(register, SPRITE_COLLISIONS | BACKGROUND_COLLISIONS) && self.devices.vic.is_collision_irq_enabled()
        {
            self.next_vic_interrupt_cycle = self.devices.vic.next_interrupt_cycle();
        }
        value
    }

    fn read_cia(&mut self, address: u16, now: Cycle) -> u8 {
        let (cia, register) = (usize::from(address >> 8 & 1), usize::from(address & 15));
        self.devices.cias[cia].advance(now + 1);
        let value = self.peek_io(address, now);
        self.devices.cias[cia].apply_read_effects(register);
        let ports_read = self.devices.controls.ports_read;
        if cia == 0 && register <= PORT_B && !ports_read[PORT_A] && !ports_read[register] {
            self.pending_port_read = Some(register);
        }
        self.schedule_other_events();
        value
    }

    /// Handles any write. Outside `write_hook_blocks` and the CPU port, this is equivalent to [`C64Memory::store`].
    pub fn write(&mut self, address: u16, value: u8, now: Cycle) {
        if address < 2 {
            self.devices.port.apply_decay(now);
            self.devices.port.write(address, value, now);
            self.memory.update_banking(&self.devices.port);
            self.next_other_event_cycle = self.next_other_event_cycle.min(self.devices.port.next_decay_cycle());
        } else if self.memory.is_io(address) {
            self.write_io(address, value, now);
        } else {
            let vic = &self.devices.vic;
            let can_observe_write = self.frame_buffer.is_some() || vic.has_sprites() || vic.is_idle_address(address);
            if can_observe_write && vic.compute_fetch_blocks() >> (address >> 10) & 1 != 0 {
                self.advance_vic(now + 1);
            }
            self.memory.store(address, value);
        }
    }

    fn write_io(&mut self, address: u16, value: u8, now: Cycle) {
        match address >> 8 {
            0xD0..=0xD3 => self.write_vic(address as u8 & 63, value, now),
            0xD4..=0xD7 => {
                let register = address as u8 & 31;
                self.devices.sid.write(register.into(), value, now);
                if let Some(sound_writes) = &mut self.sound_writes {
                    sound_writes.push(SoundWrite { cycle: now, register, value });
                }
                if address == DEBUG_CART {
                    self.devices.debug_cart.get_or_insert(value);
                }
            }
            0xD8..=0xDB => self.devices.colour_ram[usize::from(address & 0x3FF)] = value & 15,
            0xDC | 0xDD => self.write_cia(usize::from(address >> 8 & 1), usize::from(address & 15), value, now),
            _ => {}
        }
    }

    fn write_vic(&mut self, register: u8, value: u8, now: Cycle) {
        if register >= BORDER_COLOUR && self.frame_buffer.is_none() {
            return self.devices.vic.write_colour_without_sync(register, value, now);
        }
        self.advance_vic(now + 1);
        self.devices.vic.write(register, value);
        self.schedule_vic_events();
        self.update_write_hook_blocks();
    }

    fn write_cia(&mut self, cia: usize, register: usize, value: u8, now: Cycle) {
        self.devices.cias[cia].advance(now + 1);
        self.devices.cias[cia].write(register, value);
        self.schedule_other_events();
        let bank = u16::from(!self.devices.cias[1].output(PORT_A) & 3) << 14;
        if bank != self.devices.vic.bank {
            self.advance_vic(now + 1);
            self.devices.vic.bank = bank;
            self.update_write_hook_blocks();
        } else if cia == 0 && register < 4 {
            self.update_light_pen(now + 1);
        }
    }

    fn update_light_pen(&mut self, from: Cycle) {
        let asserted = self.scan_keyboard()[PORT_B] & LIGHT_PEN_PIN == 0;
        if asserted != self.devices.vic.is_light_pen_asserted() {
            self.advance_vic(from);
            self.devices.vic.set_light_pen(asserted);
            self.schedule_vic_events();
        }
    }

    pub fn set_input(&mut self, input: InputState) {
        let devices = &mut self.devices;
        // RESTORE sends one pulse, which causes no edge while CIA 2 asserts NMI.
        if input.contains(RESTORE)
            && !devices.controls.input.contains(RESTORE)
            && !devices.cias[1].interrupt_line.is_asserted()
        {
            devices.nmi.get_or_insert(devices.clock);
        }
        devices.controls.input = input;
        self.update_light_pen(self.devices.clock);
    }
}
