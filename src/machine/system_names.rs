//! The names of system variables, device registers and ROM routines.

use std::sync::LazyLock;

use super::Machine;
use crate::common::Family;

pub struct AddressEntry {
    pub address: u16,
    pub length: u16,
    pub name: &'static str,
    pub help: &'static str,
}

/// The parsed [`super::AddressMap::reference`] of `family`.
pub fn list_address_entries(family: Family) -> &'static [AddressEntry] {
    static TABLES: LazyLock<[Vec<AddressEntry>; Family::ALL.len()]> = LazyLock::new(|| {
        let entry = |line: &'static str| {
            let [address, length, name, help] = line.split('|').collect::<Vec<_>>()[..] else { return None };
            Some(AddressEntry { address: parse_address(address)?, length: parse_address(length)?, name, help })
        };
        Family::ALL
            .map(|family| family.base_model().spec().memory_map.reference)
            .map(|table| table.lines().map(|line| entry(line).expect("the tables are built in and tested")).collect())
    });
    &TABLES[family as usize]
}

/// Parses `49152` or `$C000`.
pub fn parse_address(text: &str) -> Option<u16> {
    text.strip_prefix('$').map_or_else(|| text.parse().ok(), |hex| u16::from_str_radix(hex, 16).ok())
}

pub fn find_address_entry(family: Family, address: u16) -> Option<&'static AddressEntry> {
    list_address_entries(family).iter().find(|entry| address.wrapping_sub(entry.address) < entry.length)
}

fn iter_names(machine: &dyn Machine) -> impl Iterator<Item = (u16, &'static str)> + use<> {
    let model = machine.model();
    let entries = list_address_entries(model.family()).iter().map(|entry| (entry.address, entry.name));
    // A model's own routines come first, since its ROM can differ from that of the family's table.
    model.spec().memory_map.rom_routines.iter().copied().chain(entries)
}

/// Returns the name of `address`, unless the ROM or the chip that has that name is paged out.
/// A later register of a chip's group has an offset, as in `SPCOL+1`.
pub fn find_system_name(machine: &dyn Machine, address: u16) -> Option<String> {
    let memory_map = machine.model().spec().memory_map;
    let name = match iter_names(machine).find(|&(named_address, _)| named_address == address) {
        Some((_, name)) => name.to_owned(),
        None if memory_map.io_addresses.contains(&address) => {
            let entry = find_address_entry(machine.model().family(), address)?;
            format!("{}+{}", entry.name, address - entry.address)
        }
        None => return None,
    };
    (memory_map.is_name_valid)(machine, address).then_some(name)
}

/// `name` must be in upper case, so that a missing label such as `main` is not taken for a ROM routine.
pub fn find_system_address(machine: &dyn Machine, name: &str) -> Option<u16> {
    iter_names(machine).find(|(_, known)| *known == name).map(|(address, _)| address)
}
