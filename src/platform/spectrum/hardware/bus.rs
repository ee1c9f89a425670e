//! The Z80's two buses: [`FastBus`] only executes, and [`InstrumentedBus`] also renders and logs accesses.

use super::paging::{PAGED_MEMORY_SIZE, PageMap};
use super::ports::{EXIT_OFFSET, Ports};
use super::timing::UlaTiming;
use super::{BANK_SIZE, video};
use crate::cpu::z80::{TStates, Z80, Z80Bus};
use crate::machine::AddressTables;
use crate::machine::{BusAccess, BusAccessKind, Instrumentation, SoundWrite};

/// `SIZE` is 64K if the memory is flat, so that an address equals its offset, and otherwise [`PAGED_MEMORY_SIZE`].
pub struct FastBus<'a, const SIZE: usize> {
    memory: &'a mut [u8; SIZE],
    ports: &'a mut Ports,
    tables: &'a mut AddressTables,
    sound_writes: &'a mut Option<Vec<SoundWrite>>,
    frame: u64,
    timing: &'static UlaTiming,
    /// A copy of `ports.map`, which saves one load per access.
    map: PageMap,
}

impl<const SIZE: usize> FastBus<'_, SIZE> {
    const PAGED: bool = SIZE == PAGED_MEMORY_SIZE;

    pub fn run(cpu: &mut Z80, bus: &mut InstrumentedBus, now: TStates, limit: TStates) -> TStates {
        let InstrumentedBus {
            memory,
            ports,
            instrumentation: Instrumentation { tables, sound_writes: sound, .. },
            frame,
            ..
        } = bus;
        let memory = memory.first_chunk_mut().expect("`memory` must have `SIZE` bytes");
        cpu.run(
            &mut FastBus::<SIZE> {
                memory,
                timing: ports.timing(),
                map: ports.map,
                ports,
                tables,
                sound_writes: sound,
                frame: *frame,
            },
            now,
            limit,
        )
    }

    #[inline(always)]
    fn offset(&self, address: u16) -> usize {
        if Self::PAGED { self.map.offset(address) } else { address.into() }
    }

    #[inline(always)]
    fn is_contended(&self, address: u16) -> bool {
        if Self::PAGED { self.map.is_contended(address) } else { address & 0xC000 == 0x4000 }
    }
}

impl<const SIZE: usize> Z80Bus for FastBus<'_, SIZE> {
    #[inline(always)]
    fn contend(&mut self, address: u16, now: TStates) -> TStates {
        if self.is_contended(address) { self.timing.after_contention(now) } else { now }
    }

    #[inline(always)]
    fn contend_fetch(&mut self, address: u16, now: TStates) -> TStates {
        if !self.is_contended(address) {
            return now;
        }
        std::hint::cold_path();
        self.timing.after_contention(now)
    }

    #[inline(always)]
    fn idle(&mut self, address: u16, now: TStates, cycles: TStates) -> TStates {
        let is_contended =
            if Self::PAGED { self.map.is_contended_without_access(address) } else { self.is_contended(address) };
        if !is_contended {
            now + cycles
        } else if cycles == 1 {
            self.timing.after_contention(now) + 1
        } else {
            self.timing.after_contended_cycles(now, cycles)
        }
    }

    #[inline(always)]
    fn read_code(&mut self, address: u16) -> u8 {
        self.read(address)
    }

    #[inline(always)]
    fn read(&mut self, address: u16) -> u8 {
        self.memory[self.offset(address)]
    }

    #[inline(always)]
    fn write(&mut self, address: u16, value: u8, _: TStates) {
        let is_writable = if Self::PAGED { self.map.is_writable(address) } else { usize::from(address) >= BANK_SIZE };
        if is_writable {
            self.memory[self.offset(address)] = value;
            self.tables.written[usize::from(address)] = true;
        }
    }

    #[inline(always)]
    fn input(&mut self, port: u16, now: TStates) -> (u8, TStates) {
        std::hint::cold_path();
        let read = self.ports.input(port, now, self.frame, self.memory);
        // On the 128K, a read of port $7FFD also writes to it.
        self.map = self.ports.map;
        read
    }

    #[inline(always)]
    fn output(&mut self, port: u16, value: u8, now: TStates) -> TStates {
        std::hint::cold_path();
        let end = self.ports.output(port, value, now, self.frame, self.sound_writes);
        self.map = self.ports.map;
        end
    }

    #[inline(always)]
    fn should_stop_at(&self, address: u16) -> bool {
        self.tables.traps[usize::from(address)] != 0
    }
}

pub struct InstrumentedBus<'a> {
    pub memory: &'a mut [u8],
    pub ports: &'a mut Ports,
    pub instrumentation: &'a mut Instrumentation,
    pub accesses: Option<&'a mut Vec<BusAccess>>,
    pub frame: u64,
    /// The T-state up to which the frame has been rendered.
    pub drawn_until: TStates,
}

impl InstrumentedBus<'_> {
    #[inline(never)]
    pub fn run(&mut self, cpu: &mut Z80, now: TStates, limit: TStates) -> TStates {
        cpu.run(self, now, limit)
    }

    /// A halted CPU keeps fetching the byte after its HALT.
    pub fn run_halted(&mut self, cpu: &mut Z80, now: TStates, limit: TStates) -> TStates {
        let fetches =
            if self.ports.map.is_contended(cpu.pc) { 1 } else { limit.saturating_sub(now).div_ceil(4).max(1) };
        cpu.skip_halted_fetches(fetches);
        self.contend(cpu.pc, now) + 4 * fetches
    }

    pub fn draw_until(&mut self, now: TStates) {
        if let Some(frame_buffer) = &mut self.instrumentation.frame_buffer {
            let now = now % EXIT_OFFSET;
            video::draw(frame_buffer, self.memory, self.ports, self.frame, self.drawn_until..now);
            self.drawn_until = now;
        }
    }

    fn log_access(&mut self, kind: BusAccessKind, address: u16, value: u8, old: u8) {
        if let Some(accesses) = &mut self.accesses {
            accesses.push(BusAccess { kind, address, value, old_value: old });
        }
    }
}

impl Z80Bus for InstrumentedBus<'_> {
    fn contend(&mut self, address: u16, now: TStates) -> TStates {
        if self.ports.map.is_contended(address) { self.ports.timing().after_contention(now) } else { now }
    }

    #[inline(never)]
    fn idle(&mut self, address: u16, now: TStates, cycles: TStates) -> TStates {
        let timing = self.ports.timing();
        if self.ports.map.is_contended_without_access(address) {
            timing.after_contended_cycles(now, cycles)
        } else {
            now + cycles
        }
    }

    fn read_code(&mut self, address: u16) -> u8 {
        self.memory[self.ports.map.offset(address)]
    }

    #[inline(never)]
    fn read(&mut self, address: u16) -> u8 {
        let value = self.read_code(address);
        self.log_access(BusAccessKind::Read, address, value, value);
        value
    }

    #[inline(never)]
    fn write(&mut self, address: u16, value: u8, now: TStates) {
        if !self.ports.map.is_writable(address) {
            return;
        }
        let offset = self.ports.map.offset(address);
        if offset.wrapping_sub(self.ports.screen_offset()) < video::get_screen_length(self.ports) {
            self.draw_until(now);
        }
        let old = std::mem::replace(&mut self.memory[offset], value);
        self.instrumentation.tables.written[usize::from(address)] = true;
        self.log_access(BusAccessKind::Write, address, value, old);
    }

    #[inline(never)]
    fn input(&mut self, port: u16, now: TStates) -> (u8, TStates) {
        let (value, end) = self.ports.input(port, now, self.frame, self.memory);
        self.log_access(BusAccessKind::PortIn, port, value, value);
        (value, end)
    }

    #[inline(never)]
    fn output(&mut self, port: u16, value: u8, now: TStates) -> TStates {
        self.draw_until(self.ports.end_of_first_cycle(port, now));
        self.log_access(BusAccessKind::PortOut, port, value, value);
        self.ports.output(port, value, now, self.frame, &mut self.instrumentation.sound_writes)
    }

    fn should_stop_at(&self, address: u16) -> bool {
        self.instrumentation.tables.traps[usize::from(address)] != 0
    }
}
