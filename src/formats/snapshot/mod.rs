//! Spectrum snapshots: the registers, the RAM and the port state.

mod sna;
mod szx;
mod z80;

pub(super) use sna::SIZES as SNA_SIZES;
pub(super) use szx::SIGNATURE as SZX_SIGNATURE;
pub(super) use z80::has_z80_structure;

use super::screen::{self, Screen};
use super::{FormatError, Result};
use crate::common::Model;

pub const BANK_SIZE: usize = 0x4000;
/// The banks at $4000, $8000 and $C000 of a 48K.
pub const BANKS_48K: [usize; 3] = [5, 2, 0];

/// The hardware that a snapshot file declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SnapshotMachine {
    Zx48K,
    Zx128K,
    Plus2,
    Plus2A,
    Plus3,
    Ts2068,
}

impl SnapshotMachine {
    /// Whether the machine has eight RAM banks and port $7FFD.
    pub fn has_paging(self) -> bool {
        !matches!(self, SnapshotMachine::Zx48K | SnapshotMachine::Ts2068)
    }

    pub fn has_port_1ffd(self) -> bool {
        matches!(self, SnapshotMachine::Plus2A | SnapshotMachine::Plus3)
    }

    /// The frame length in T-states.
    fn frame_length(self) -> u32 {
        Model::from(self).cycles_per_frame() as u32
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SnapshotRegisters {
    pub af: u16,
    pub bc: u16,
    pub de: u16,
    pub hl: u16,
    /// AF', BC', DE' and HL'.
    pub alternate: [u16; 4],
    pub ix: u16,
    pub iy: u16,
    pub sp: u16,
    pub pc: u16,
    pub i: u8,
    pub r: u8,
    pub iff1: bool,
    pub iff2: bool,
    pub interrupt_mode: u8,
    pub memptr: u16,
    /// `pc` is then on the HALT itself, so a format without this flag executes the HALT again.
    pub halted: bool,
    pub after_ei: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub machine: SnapshotMachine,
    pub registers: SnapshotRegisters,
    /// T-states since the frame's interrupt; always within a frame.
    pub frame_cycle: u32,
    pub border: u8,
    /// This port and the next three are 0 on a machine that lacks them.
    pub port_7ffd: u8,
    pub port_1ffd: u8,
    /// The 2068's paging.
    pub port_f4: u8,
    /// The 2068's screen mode.
    pub port_ff: u8,
    pub ay_selected: u8,
    pub ay_registers: [u8; 16],
    /// Always eight banks, of which a 48K uses [`BANKS_48K`].
    pub ram: Vec<u8>,
}

impl Snapshot {
    /// All registers and RAM are zero.
    pub fn new(machine: SnapshotMachine) -> Snapshot {
        Snapshot {
            machine,
            registers: SnapshotRegisters::default(),
            frame_cycle: 0,
            border: 0,
            port_7ffd: 0,
            port_1ffd: 0,
            port_f4: 0,
            port_ff: 0,
            ay_selected: 0,
            ay_registers: [0; 16],
            ram: vec![0; 8 * BANK_SIZE],
        }
    }

    pub fn bank(&self, bank: usize) -> &[u8] {
        &self.ram[bank * BANK_SIZE..][..BANK_SIZE]
    }

    pub fn bank_mut(&mut self, bank: usize) -> &mut [u8] {
        &mut self.ram[bank * BANK_SIZE..][..BANK_SIZE]
    }

    /// The banks at $4000, $8000 and $C000.
    pub fn paged_banks(&self) -> [usize; 3] {
        [5, 2, usize::from(self.port_7ffd & 7)]
    }

    /// The 64K that the CPU sees, with zeros for the ROM.
    pub fn read_address_space(&self) -> Vec<u8> {
        let [low, middle, high] = self.paged_banks().map(|bank| self.bank(bank));
        [&[0; BANK_SIZE], low, middle, high].concat()
    }

    pub fn extract_screen(&self) -> Screen {
        let shows_shadow_screen = self.port_7ffd & 8 != 0;
        Screen(self.bank(if shows_shadow_screen { 7 } else { 5 })[..screen::LENGTH].to_vec())
    }

    fn set_paged_ram(&mut self, bytes: &[u8]) {
        for (bank, bytes) in self.paged_banks().into_iter().zip(bytes.as_chunks::<BANK_SIZE>().0) {
            self.bank_mut(bank).copy_from_slice(bytes);
        }
    }

    /// The banks that the machine has.
    pub fn banks(&self) -> &'static [usize] {
        if self.machine.has_paging() { &[0, 1, 2, 3, 4, 5, 6, 7] } else { &BANKS_48K }
    }

    fn require_banks(&self, expected_banks: &[usize], found_banks: &[usize], end_offset: usize) -> Result<()> {
        match expected_banks.iter().find(|bank| !found_banks.contains(bank)) {
            Some(bank) => Err(FormatError::at(end_offset, format!("the file is truncated: it lacks RAM bank {bank}"))),
            None => Ok(()),
        }
    }
}

fn create_unsupported_machine_error(offset: usize, name: &str) -> FormatError {
    FormatError::at(offset, format!("the snapshot is of {name}, which is not emulated"))
}
