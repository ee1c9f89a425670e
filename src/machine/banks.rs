//! Banks of RAM, and addresses that name a byte whatever is paged in.

use std::fmt;
use std::ops::RangeInclusive;

use super::{Machine, PhysicalAddress};

#[derive(Debug, PartialEq, Eq)]
pub struct MemoryBank {
    pub number: u8,
    pub first_physical: PhysicalAddress,
    /// The CPU addresses at which the bank can be paged in.
    pub window: RangeInclusive<u16>,
    /// The CPU address at which the bank is also mapped under every paging.
    pub fixed_start: Option<u16>,
}

impl MemoryBank {
    /// Whether the bank is now mapped in its window.
    pub fn is_paged_in(&self, machine: &dyn Machine) -> bool {
        machine.physical_address(*self.window.start()) == self.first_physical
    }

    /// Accepts an offset in the bank, an address in its window, or an address at which it is always mapped.
    pub fn resolve_address(&'static self, address: u16) -> Option<MemoryAddress> {
        let starts = [0, *self.window.start()].into_iter().chain(self.fixed_start);
        let mut offsets = starts.filter_map(|start| address.checked_sub(start));
        Some(self.address_at(offsets.find(|&offset| usize::from(offset) < self.window.len())?.into()))
    }

    /// `offset` wraps at the end of the bank.
    pub fn address_at(&'static self, offset: usize) -> MemoryAddress {
        MemoryAddress { bank: Some(self), address: self.window.start() + (offset % self.window.len()) as u16 }
    }
}

/// A byte of one bank or, without a bank, the byte that the CPU reaches at an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryAddress {
    pub bank: Option<&'static MemoryBank>,
    /// With a bank, an address in its window.
    pub address: u16,
}

impl From<u16> for MemoryAddress {
    fn from(address: u16) -> MemoryAddress {
        MemoryAddress { bank: None, address }
    }
}

/// `$C000`, or `3:$C000` with a bank.
impl fmt::Display for MemoryAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(bank) = self.bank {
            write!(out, "{}:", bank.number)?;
        }
        write!(out, "${:04X}", self.address)
    }
}

impl MemoryAddress {
    /// The address of the byte at `index` of [`Machine::ram`]. It has a bank only if the byte can be paged out.
    pub fn from_ram_index(machine: &dyn Machine, index: usize) -> MemoryAddress {
        let memory_map = machine.model().spec().memory_map;
        let physical = memory_map.first_ram_physical + index;
        let locate = |bank: &'static MemoryBank| {
            let offset = physical.checked_sub(bank.first_physical).filter(|&offset| offset < bank.window.len())?;
            Some(bank.fixed_start.map_or(bank.address_at(offset), |start| (start + offset as u16).into()))
        };
        memory_map.banks.iter().find_map(locate).unwrap_or((physical as u16).into())
    }

    /// Wraps within the bank, or within the address space.
    pub fn add_offset(self, offset: isize) -> MemoryAddress {
        let address = self.address.wrapping_add(offset as u16);
        match self.bank {
            Some(bank) => bank.address_at(address.wrapping_sub(*bank.window.start()).into()),
            None => address.into(),
        }
    }

    pub fn to_physical(self, machine: &dyn Machine) -> PhysicalAddress {
        match self.bank {
            Some(bank) => bank.first_physical + usize::from(self.address - bank.window.start()),
            None => machine.physical_address(self.address),
        }
    }

    /// Returns the address at which the CPU now reaches this byte, or `None` if it is paged out.
    pub fn find_cpu_address(self, machine: &dyn Machine) -> Option<u16> {
        let Some(bank) = self.bank else { return Some(self.address) };
        let fixed_address = bank.fixed_start.map(|start| start + (self.address - bank.window.start()));
        fixed_address.or(bank.is_paged_in(machine).then_some(self.address))
    }

    fn to_ram_index(self, machine: &dyn Machine) -> usize {
        self.to_physical(machine) - machine.model().spec().memory_map.first_ram_physical
    }

    pub fn peek(self, machine: &dyn Machine) -> u8 {
        if self.bank.is_some() { machine.ram()[self.to_ram_index(machine)] } else { machine.peek(self.address) }
    }

    pub fn peek_word(self, machine: &dyn Machine) -> u16 {
        u16::from_le_bytes([self.peek(machine), self.add_offset(1).peek(machine)])
    }

    pub fn poke_bytes(self, machine: &mut dyn Machine, bytes: &[u8]) {
        if self.bank.is_none() {
            return machine.poke_bytes(self.address, bytes);
        }
        for (offset, &byte) in (0..).zip(bytes) {
            let index = self.add_offset(offset).to_ram_index(machine);
            machine.ram_mut()[index] = byte;
        }
    }
}
