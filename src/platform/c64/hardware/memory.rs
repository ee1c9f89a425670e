//! RAM, the ROMs and the 6510's I/O port, which controls the banking.

use serde::{Deserialize, Serialize};

use super::Roms;
use crate::machine::Cycle;

pub const RAM_SIZE: usize = 0x1_0000;
/// RAM that matches this many bytes of a ROM routine is taken to be a copy of it.
pub const COPY_MATCH_LENGTH: u16 = 8;
const BASIC: usize = RAM_SIZE;
const KERNAL: usize = BASIC + 0x2000;
const CHARACTERS: usize = KERNAL + 0x2000;
const SIZE: usize = CHARACTERS + 0x1000;

#[derive(Clone)]
pub struct C64Memory {
    /// RAM and then the ROMs. Addresses 0 and 1 hold what the CPU reads from its port.
    bytes: [u8; SIZE],
    /// For each 4K block, the offset from an address to its index in `bytes`. I/O maps past the end, so that the bounds
    /// check is the only test in a read.
    offsets: [u32; 16],
}

impl C64Memory {
    pub fn new(roms: &Roms) -> Self {
        let mut memory = C64Memory { bytes: [0; SIZE], offsets: [0; 16] };
        // The typical power-on pattern of the DRAM.
        for (address, byte) in memory.ram_mut().iter_mut().enumerate() {
            *byte = if ((address + 2) >> 2 ^ address >> 14) & 1 == 0 { 0x00 } else { 0xFF };
        }
        memory.load_roms(roms);
        memory
    }

    pub fn load_roms(&mut self, roms: &Roms) {
        self.bytes[BASIC..KERNAL].copy_from_slice(roms.basic());
        self.bytes[KERNAL..CHARACTERS].copy_from_slice(roms.kernal());
        self.bytes[CHARACTERS..].copy_from_slice(roms.characters());
    }

    /// Updates the banking from the LORAM, HIRAM and CHAREN lines of `port`.
    pub fn update_banking(&mut self, port: &CpuPort) {
        self.bytes[..2].copy_from_slice(&[port.direction, port.read()]);
        let lines = port.read();
        let offset =
            |is_mapped: bool, index: usize, address: usize| if is_mapped { (index - address) as u32 } else { 0 };
        self.offsets[0xA..0xC].fill(offset(lines & 3 == 3, BASIC, 0xA000));
        self.offsets[0xD] = offset(lines & 3 != 0, if lines & 4 == 0 { CHARACTERS } else { SIZE }, 0xD000);
        self.offsets[0xE..].fill(offset(lines & 2 != 0, KERNAL, 0xE000));
    }

    /// Reads `address` as the CPU would, or returns `None` if it maps to I/O.
    #[inline(always)]
    pub fn read(&self, address: u16) -> Option<u8> {
        // This test lets the compiler omit the `offsets` lookup for zero-page and stack accesses.
        let offset = if address < 0x200 { 0 } else { self.offsets[usize::from(address >> 12)] };
        self.bytes.get(usize::from(address) + offset as usize).copied()
    }

    #[inline(always)]
    pub fn store(&mut self, address: u16, value: u8) {
        self.bytes[usize::from(address)] = value;
    }

    #[inline(always)]
    pub fn is_ram(&self, address: u16) -> bool {
        self.offsets[usize::from(address >> 12)] == 0
    }

    pub fn is_io(&self, address: u16) -> bool {
        self.read(address).is_none()
    }

    pub fn is_rom(&self, address: u16) -> bool {
        !self.is_ram(address) && !self.is_io(address)
    }

    /// Whether the CPU sees `length` bytes of the BASIC or KERNAL ROM at `address`, in that ROM or in a RAM copy of it.
    pub fn has_rom_code(&self, address: u16, length: u16) -> bool {
        (address..=address.saturating_add(length - 1)).all(|address| {
            let start = match address {
                0xA000..0xC000 => BASIC,
                0xE000.. => KERNAL,
                _ => return false,
            };
            self.read(address) == Some(self.bytes[start + usize::from(address & 0x1FFF)])
        })
    }

    /// Reads `address` as the VIC would.
    #[inline(always)]
    pub fn read_video(&self, address: u16) -> u8 {
        self.read_video_block::<1>(address)[0]
    }

    /// Reads `LENGTH` bytes as the VIC would. They must not cross a 4K boundary.
    #[inline(always)]
    pub fn read_video_block<const LENGTH: usize>(&self, address: u16) -> &[u8; LENGTH] {
        let index =
            if is_video_rom_address(address) { CHARACTERS + usize::from(address & 0x0FFF) } else { address.into() };
        self.bytes[index..].first_chunk().expect("the block must lie within `bytes`")
    }

    pub fn ram(&self) -> &[u8] {
        &self.bytes[..RAM_SIZE]
    }

    pub fn ram_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..RAM_SIZE]
    }
}

/// The VIC sees the character ROM at $1000 and $9000.
pub fn is_video_rom_address(address: u16) -> bool {
    address & 0x7000 == 0x1000
}

/// The 6510's I/O port at addresses 0 and 1.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct CpuPort {
    direction: u8,
    output: u8,
    /// The level that each pin last drove. Unconnected pins retain it after they become inputs.
    charge: u8,
    /// The cycles at which pins 6 and 7 lose their charge, if they are charged inputs.
    decay_cycles: [Option<Cycle>; 2],
}

impl CpuPort {
    /// The banking lines and the cassette sense line.
    const PULLED_UP: u8 = 0x17;
    const FLOATING: u8 = 0xC8;
    const CHARGE_CYCLES: Cycle = 350_000;

    fn read(&self) -> u8 {
        self.output & self.direction | (Self::PULLED_UP | self.charge & Self::FLOATING) & !self.direction
    }

    pub fn write(&mut self, address: u16, value: u8, now: Cycle) {
        *(if address == 0 { &mut self.direction } else { &mut self.output }) = value;
        self.charge = self.charge & !self.direction | self.output & self.direction;
        for (decay_cycle, pin) in self.decay_cycles.iter_mut().zip([0x40, 0x80]) {
            let is_charged = self.charge & !self.direction & pin != 0;
            *decay_cycle = is_charged.then(|| decay_cycle.unwrap_or(now + Self::CHARGE_CYCLES));
        }
    }

    pub fn next_decay_cycle(&self) -> Cycle {
        self.decay_cycles.into_iter().flatten().min().unwrap_or(Cycle::MAX)
    }

    /// Discharges the pins whose decay cycle is before `until`.
    pub fn apply_decay(&mut self, until: Cycle) {
        for (decay_cycle, pin) in self.decay_cycles.iter_mut().zip([0x40, 0x80]) {
            if decay_cycle.take_if(|cycle| *cycle < until).is_some() {
                self.charge &= !pin;
            }
        }
    }
}
