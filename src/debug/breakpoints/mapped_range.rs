//! Memory identified by its storage, so that it can be followed through bank switches.

use std::ops::RangeInclusive;

use crate::machine::{Machine, MemoryBank, PhysicalAddress};

/// A range of CPU addresses, with the storage that was mapped there when the range was created.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MappedRange {
    pub addresses: RangeInclusive<u16>,
    /// The bank, if `addresses` are in the window in which banks are paged.
    pub bank: Option<&'static MemoryBank>,
    first_physical: PhysicalAddress,
    /// Every CPU address through which a byte of the range can be written, under any paging.
    pub aliases: Vec<u16>,
}

impl MappedRange {
    /// Splits `addresses` into runs that are contiguous in the storage that `machine` now maps there.
    pub fn split(machine: &dyn Machine, addresses: RangeInclusive<u16>) -> Vec<MappedRange> {
        let addresses: Vec<u16> = addresses.collect();
        let banks = machine.model().spec().memory_map.banks;
        let find_bank = |address| banks.iter().find(|bank| bank.window.contains(&address) && bank.is_paged_in(machine));
        let is_contiguous = |&low: &u16, &high: &u16| {
            machine.physical_address(low) + 1 == machine.physical_address(high) && find_bank(low) == find_bank(high)
        };
        let to_range = |run: &[u16]| MappedRange {
            addresses: run[0]..=run[run.len() - 1],
            bank: find_bank(run[0]),
            first_physical: machine.physical_address(run[0]),
            aliases: run.iter().flat_map(|&address| machine.find_aliases(address)).collect(),
        };
        addresses.chunk_by(is_contiguous).map(to_range).collect()
    }

    /// `addresses` must be in the window of `bank`.
    pub fn from_bank(bank: &'static MemoryBank, addresses: RangeInclusive<u16>) -> MappedRange {
        let window_start = *bank.window.start();
        let fixed_addresses =
            addresses.clone().filter_map(|address| Some(bank.fixed_start? + (address - window_start)));
        MappedRange {
            bank: Some(bank),
            first_physical: bank.first_physical + usize::from(addresses.start() - window_start),
            aliases: fixed_addresses.chain(addresses.clone()).collect(),
            addresses,
        }
    }

    /// Returns the address within this range of the byte that `machine` maps at `address`, if the range contains it.
    pub fn translate(&self, machine: &dyn Machine, address: u16) -> Option<u16> {
        let offset = machine.physical_address(address).checked_sub(self.first_physical)?;
        (offset < self.addresses.len()).then(|| self.addresses.start() + offset as u16)
    }
}
