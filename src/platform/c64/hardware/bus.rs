//! The CPU's two buses: [`FastBus`] between device events, and [`ExactBus`] near them.

use super::board::Board;
use super::memory::COPY_MATCH_LENGTH;
use super::vic::registers::{BACKGROUND_COLLISIONS, CONTROL_1, RASTER_LINE, SPRITE_COLLISIONS};
use super::{CpuFault, Roms};
use crate::cpu::mos6510::opcodes::{AddressingMode, OPCODES, Opcode};
use crate::cpu::mos6510::{InterruptPoll, Mos6510, Mos6510Bus};
use crate::machine::AddressTables;
use crate::machine::{BusAccess, BusAccessKind, Cycle};

/// The cycles of the longest instruction.
const MAX_INSTRUCTION_CYCLES: Cycle = 8;
const FIRST_ROM: u16 = 0xA000;
/// SYS jumps through this pointer. The firmware's own jumps use others in the zero page.
const SYS_POINTER: u16 = 0x14;

/// A bus without stall or interrupt checks. It is used only when neither can occur within an instruction.
pub struct FastBus<'a> {
    board: &'a mut Board,
    tables: &'a mut AddressTables,
    roms: &'a Roms,
    clock: Cycle,
    /// An instruction must start before this cycle.
    limit: Cycle,
}

impl Board {
    /// An instruction that starts before the returned cycle can run on the [`FastBus`].
    #[inline]
    fn compute_fast_path_limit(&self) -> Cycle {
        let has_pending_work = self.devices.nmi.is_some() || self.pending_port_read.is_some();
        if has_pending_work { 0 } else { self.next_event_cycle().saturating_sub(MAX_INSTRUCTION_CYCLES - 1) }
    }

    /// Performs `access` for the [`FastBus`], and returns the new limit of the fast path.
    #[inline(always)]
    fn access_and_compute_limit(&mut self, access: impl FnOnce(&mut Board)) -> Cycle {
        let was_asserted = self.is_irq_asserted();
        access(self);
        if self.is_irq_asserted() && !was_asserted { 0 } else { self.compute_fast_path_limit() }
    }

    #[inline(never)]
    fn read_io_fast(&mut self, address: u16, now: Cycle) -> (u8, Cycle) {
        // Programs poll these registers heavily, and reading them cannot make an event earlier.
        match address {
            0xD011 => (self.devices.vic.read(CONTROL_1, now), Cycle::MAX),
            0xD012 => (self.devices.vic.read(RASTER_LINE, now), Cycle::MAX),
            0xD01E if !self.devices.vic.is_collision_irq_enabled() => {
                (self.read_vic(SPRITE_COLLISIONS, now), Cycle::MAX)
            }
            0xD01F if !self.devices.vic.is_collision_irq_enabled() => {
                (self.read_vic(BACKGROUND_COLLISIONS, now), Cycle::MAX)
            }
            _ => self.read_io_and_compute_limit(address, now),
        }
    }

    #[inline(never)]
    fn read_io_and_compute_limit(&mut self, address: u16, now: Cycle) -> (u8, Cycle) {
        let mut value = 0;
        let limit = self.access_and_compute_limit(|board| value = board.read_io(address, now));
        (value, limit)
    }

    #[inline(never)]
    fn write_and_compute_limit(&mut self, address: u16, value: u8, now: Cycle) -> Cycle {
        self.access_and_compute_limit(|board| board.write(address, value, now))
    }

    /// Raises a fault and returns true if a program jumps to a `target` that is not an entry point of the built-in
    /// firmware. `source` is the address from which the CPU read `target`.
    #[cold]
    fn fault_on_invalid_entry(&mut self, roms: &Roms, source: u16, target: u16) -> bool {
        let memory = &self.memory;
        let is_firmware_target = || {
            memory.is_rom(target)
                || memory.has_rom_code(target, COPY_MATCH_LENGTH) && roms.resolve_alias(target).is_some()
        };
        // A RAM copy of the firmware is not a program.
        let is_from_program = || (source >= 0x100 || source == SYS_POINTER) && !memory.has_rom_code(source, 2);
        let is_invalid = is_firmware_target() && !roms.is_entry_point(target) && is_from_program();
        if is_invalid {
            self.devices.fault = Some(CpuFault::NoSuchRoutine);
        }
        is_invalid
    }

    /// Clears the fault of a jump to `pc` if that is an alias, and returns the address of its routine.
    #[cold]
    fn redirect_alias(&mut self, roms: &Roms, pc: u16) -> Option<u16> {
        let routine = roms.resolve_alias(pc)?;
        self.devices.fault.take_if(|fault| *fault == CpuFault::NoSuchRoutine).map(|_| routine)
    }

    /// Consumes a pending NMI whose edge is no later than `sample_cycle`. Returns whether there was one.
    fn take_nmi(&mut self, sample_cycle: Cycle) -> bool {
        self.update_interrupts(sample_cycle + 1);
        self.devices.nmi.take_if(|edge_cycle| *edge_cycle <= sample_cycle).is_some()
    }
}

/// Runs instructions until `until`, a trap, or an event that needs the [`ExactBus`]. Returns the interrupt poll of the
/// last instruction, if any ran.
#[inline(never)]
pub fn run_fast_path(
    cpu: &mut Mos6510,
    board: &mut Board,
    tables: &mut AddressTables,
    roms: &Roms,
    until: Cycle,
) -> Option<InterruptPoll> {
    let mut registers = *cpu;
    let mut bus =
        FastBus { clock: board.devices.clock, limit: board.compute_fast_path_limit().min(until), board, tables, roms };
    let mut poll = None;
    while let Some(opcode) = bus.board.memory.read(registers.pc) {
        bus.clock += 1;
        registers.pc = registers.pc.wrapping_add(1);
        poll = Some(registers.execute_inline(&mut bus, opcode));
        if bus.tables.traps[usize::from(registers.pc)] != 0 {
            break;
        }
        if bus.clock >= bus.limit {
            std::hint::cold_path();
            // The limit allows for the longest instruction, but the next may be shorter.
            let cycles = bus.board.memory.read(registers.pc).map_or(MAX_INSTRUCTION_CYCLES, max_cycle_count);
            if bus.clock >= until || bus.clock + cycles >= bus.limit + MAX_INSTRUCTION_CYCLES {
                break;
            }
        }
    }
    *cpu = registers;
    bus.board.devices.clock = bus.clock;
    poll
}

#[inline(always)]
fn max_cycle_count(opcode: u8) -> Cycle {
    let Opcode { mode, cycles, has_page_penalty, .. } = OPCODES[usize::from(opcode)];
    Cycle::from(cycles + if mode == AddressingMode::Relative { 2 } else { has_page_penalty.into() })
}

/// Whether [`run_fast_path`] may be called.
#[inline]
pub fn can_run_fast_path(cpu: &Mos6510, board: &Board) -> bool {
    board.devices.clock < board.compute_fast_path_limit() && (cpu.interrupt_disable || !board.is_irq_asserted())
}

impl Mos6510Bus for FastBus<'_> {
    #[inline(always)]
    fn read(&mut self, address: u16) -> u8 {
        self.clock += 1;
        if let Some(value) = self.board.memory.read(address) {
            return value;
        }
        std::hint::cold_path();
        let (value, limit) = self.board.read_io_fast(address, self.clock - 1);
        self.limit = self.limit.min(limit);
        value
    }

    #[inline(always)]
    fn write(&mut self, address: u16, value: u8) {
        self.tables.written[usize::from(address)] = true;
        if address >= 2 && self.board.write_hook_blocks >> (address >> 10) & 1 == 0 {
            self.board.memory.store(address, value);
        } else {
            std::hint::cold_path();
            self.limit = self.limit.min(self.board.write_and_compute_limit(address, value, self.clock));
        }
        self.clock += 1;
    }

    #[inline(always)]
    fn fetch(&mut self, address: u16) -> u8 {
        self.read(address)
    }

    #[inline(always)]
    fn dummy_read(&mut self, address: u16) {
        self.read(address);
    }

    #[inline(always)]
    fn internal_read(&mut self, _: u16) {
        self.clock += 1;
    }

    #[inline(always)]
    fn dummy_write(&mut self, address: u16, value: u8) {
        self.write(address, value);
    }

    #[inline(always)]
    fn on_irq_unmasked(&mut self) {
        if self.board.is_irq_asserted() {
            self.limit = 0;
        }
    }

    #[inline(always)]
    fn on_jump(&mut self, source: u16, target: u16) {
        let enters_rom = target >= FIRST_ROM && self.board.memory.is_ram(source);
        if enters_rom && self.board.fault_on_invalid_entry(self.roms, source, target) {
            self.limit = 0;
        }
    }

    #[inline(always)]
    fn on_jam(&mut self) {
        self.board.devices.fault = Some(CpuFault::Jammed);
        self.limit = 0;
    }
}

/// A bus that applies BA stalls before each read, and can log accesses.
pub struct ExactBus<'a> {
    board: &'a mut Board,
    tables: &'a mut AddressTables,
    roms: &'a Roms,
    accesses: Option<&'a mut Vec<BusAccess>>,
    /// The number of cycles for which the last access was stalled.
    stall_cycles: Cycle,
}

impl<'a> ExactBus<'a> {
    pub fn new(
        board: &'a mut Board,
        tables: &'a mut AddressTables,
        roms: &'a Roms,
        accesses: Option<&'a mut Vec<BusAccess>>,
    ) -> Self {
        ExactBus { board, tables, roms, accesses, stall_cycles: 0 }
    }

    /// Ends a step: enters the interrupt handler if the instruction's `poll` sampled IRQ or NMI.
    #[inline]
    pub fn finish_step(&mut self, cpu: &mut Mos6510, poll: InterruptPoll) {
        if self.board.devices.fault.is_some() {
            cpu.pc = self.board.redirect_alias(self.roms, cpu.pc).unwrap_or(cpu.pc);
        }
        let Board { devices, .. } = self.board;
        let normal_sample_cycle = devices.clock - 2;
        let (sample_cycle, masked) = match poll {
            _ if devices.fault.is_some() => return,
            InterruptPoll::Normal => (normal_sample_cycle, cpu.interrupt_disable),
            InterruptPoll::Early => (normal_sample_cycle - self.stall_cycles - 1, cpu.interrupt_disable),
            InterruptPoll::StillMasked => (normal_sample_cycle, true),
            InterruptPoll::StillUnmasked | InterruptPoll::Masking => (normal_sample_cycle, false),
            InterruptPoll::Never => return,
        };
        self.board.update_interrupts(normal_sample_cycle + 2);
        let devices = &self.board.devices;
        let irq_sample_cycle =
            if poll == InterruptPoll::Masking { sample_cycle - self.stall_cycles } else { sample_cycle };
        let irq = devices.vic.irq.was_asserted_at(irq_sample_cycle)
            || devices.cias[0].interrupt_line.was_asserted_at(irq_sample_cycle);
        if irq && !masked || devices.nmi.is_some_and(|edge_cycle| edge_cycle <= sample_cycle) {
            cpu.enter_interrupt(self);
        }
    }

    /// Writes on behalf of a ROM hook, taking no cycles.
    pub fn store(&mut self, address: u16, value: u8) {
        self.log_write(address, value);
        self.tables.written[usize::from(address)] = true;
        self.board.write(address, value, self.board.devices.clock - 1);
    }

    pub fn peek(&self, address: u16) -> u8 {
        self.board.peek(address)
    }

    #[inline(always)]
    fn log_write(&mut self, address: u16, value: u8) {
        if self.accesses.is_some() {
            let old = self.board.peek_write_target(address);
            self.log_access(BusAccess { kind: BusAccessKind::Write, address, value, old_value: old });
        }
    }

    #[inline(always)]
    fn log_access(&mut self, access: BusAccess) {
        if let Some(accesses) = &mut self.accesses {
            accesses.push(access);
        }
    }
}

impl Mos6510Bus for ExactBus<'_> {
    #[inline]
    fn read(&mut self, address: u16) -> u8 {
        let value = self.fetch(address);
        self.log_access(BusAccess { kind: BusAccessKind::Read, address, value, old_value: value });
        value
    }

    #[inline]
    fn write(&mut self, address: u16, value: u8) {
        self.log_write(address, value);
        self.dummy_write(address, value);
    }

    #[inline]
    fn fetch(&mut self, address: u16) -> u8 {
        let request_cycle = self.board.devices.clock;
        let now = if request_cycle >= self.board.next_stall_cycle {
            self.board.wait_for_bus(address, request_cycle)
        } else {
            request_cycle
        };
        self.stall_cycles = now - request_cycle;
        self.board.devices.clock = now + 1;
        self.board.memory.read(address).unwrap_or_else(|| self.board.read_io(address, now))
    }

    #[inline]
    fn dummy_write(&mut self, address: u16, value: u8) {
        self.tables.written[usize::from(address)] = true;
        self.board.write(address, value, self.board.devices.clock);
        self.stall_cycles = 0;
        self.board.devices.clock += 1;
    }

    fn was_stalled(&self) -> bool {
        self.stall_cycles > 0
    }

    fn take_nmi(&mut self) -> bool {
        self.board.take_nmi(self.board.devices.clock - 2)
    }

    fn on_jump(&mut self, source: u16, target: u16) {
        if target >= FIRST_ROM && self.board.memory.is_ram(source) {
            self.board.fault_on_invalid_entry(self.roms, source, target);
        }
    }

    fn on_jam(&mut self) {
        self.board.devices.fault = Some(CpuFault::Jammed);
    }
}
