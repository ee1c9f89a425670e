//! The NMOS Z80, with its undocumented instructions, flags and internal registers.
//!
//! The CPU reports every part of a machine cycle to its [`Z80Bus`], which adds the contention delays.

mod alu;
mod cycle_counts;
mod disassemble;
mod dispatch;
mod executor;
mod extended;
mod instructions;
mod registers;

pub use cycle_counts::count_cycles;
pub use disassemble::{disassemble, format_template};
pub use registers::{RegisterPair, Z80};

use super::{CpuArchitecture, CpuStack};
use executor::{RunState, Z80Executor};

#[rustfmt::skip]
pub static ARCHITECTURE: CpuArchitecture = CpuArchitecture {
    instruction_set: super::InstructionSet::Z80,
    registers: &[
        ("pc", 16), ("sp", 16), ("a", 8), ("f", 8), ("bc", 16), ("de", 16), ("hl", 16), ("ix", 16), ("iy", 16),
        ("af'", 16), ("bc'", 16), ("de'", 16), ("hl'", 16), ("i", 8), ("r", 8), ("im", 2), ("iff", 1),
    ],
    combined_registers: &["af"],
    untraced_registers: &["pc", "r"],
    data_directive: "defb",
    comment_prefix: ";",
    cycle_heading: "T-states",
    flags_register: "f",
    flag_names: "SZ5H3PNC",
    stack: CpuStack { top_offset: 0, end_address: None, return_offset: 3 },
    disassemble: |address, peek| disassemble(address, peek),
    instruction_reference: include_str!("../../../assets/reference/opcodes-z80.txt"),
};

/// A time or duration in T-states. The bus chooses the origin.
pub type TStates = u32;

pub trait Z80Bus {
    /// Returns the time at which an access to `address` that is ready at `now` can start.
    fn contend(&mut self, address: u16, now: TStates) -> TStates;
    /// Equivalent to `contend`, for an opcode or operand fetch, which is rarely delayed.
    fn contend_fetch(&mut self, address: u16, now: TStates) -> TStates {
        self.contend(address, now)
    }
    /// Returns the time after `cycles` internal T-states from `now`, with `address` on the bus.
    fn idle(&mut self, address: u16, now: TStates, cycles: TStates) -> TStates;
    /// Reads the opcode or operand byte at `address`.
    fn read_code(&mut self, address: u16) -> u8;
    fn read(&mut self, address: u16) -> u8;
    /// Writes `value` to `address`. `now` is the time at the end of the access.
    fn write(&mut self, address: u16, value: u8, now: TStates);
    /// Performs a whole input cycle on `port`. Returns the value and the time at the end of the cycle.
    fn input(&mut self, port: u16, now: TStates) -> (u8, TStates);
    fn output(&mut self, port: u16, value: u8, now: TStates) -> TStates;
    /// Whether a run must stop before the instruction at `address`.
    fn should_stop_at(&self, address: u16) -> bool;
}

impl Z80 {
    /// Executes one instruction, then continues until the clock reaches `limit`, `bus` requests a stop, or HALT
    /// executes. Returns the time. The CPU must not be halted.
    pub fn run(&mut self, bus: &mut impl Z80Bus, mut now: TStates, limit: TStates) -> TStates {
        loop {
            now = dispatch::run_chain(self, bus, now, limit);
            if now >= limit || self.halted || bus.should_stop_at(self.pc) {
                return now;
            }
        }
    }

    /// Advances R by `fetch_count`, for the opcode fetches that a halted CPU makes and ignores.
    pub fn skip_halted_fetches(&mut self, fetch_count: u32) {
        self.advance_refresh_counter(fetch_count);
    }

    pub fn accepts_interrupt(&self) -> bool {
        self.iff1 && !self.interrupt_deferred
    }

    /// Enters the maskable interrupt with $FF on the data bus, which makes mode 0 the same as mode 1.
    pub fn enter_interrupt(&mut self, bus: &mut impl Z80Bus, now: TStates) -> TStates {
        if self.just_read_iff2 {
            // LD A,I and LD A,R copy IFF2 to P/V after the interrupt has cleared it.
            self.set_f(self.f() & !alu::PARITY);
        }
        self.set_interrupts_enabled(false);
        self.halted = false;
        let mut run_state = RunState::new(self, 0);
        let mut executor =
            Z80Executor { pc: self.pc, cpu: self, run_state: &mut run_state, bus, now: now + 7, fetch_count: 1 };
        executor.push(executor.pc);
        let handler = match executor.cpu.im {
            2 => executor.read_word(u16::from_be_bytes([executor.cpu.i, 0xFF])),
            _ => 0x38,
        };
        executor.jump(handler);
        executor.finish()
    }
}
