//! Memory inspection: address names, variables, regions and search.

use super::{EmulatorHandle, EmulatorSnapshot};
use crate::asm::MemoryVariable;
use crate::debug::AddressNames;
use crate::machine::system_names::parse_address;
use crate::machine::{Machine, MemoryAddress};
use crate::project::Program;

/// Finds the next match of `pattern` from `start`, wrapping at the end of its bank or of the address space. `pattern`
/// is `"text"` or hexadecimal bytes.
pub fn find_bytes(machine: &dyn Machine, pattern: &str, start: MemoryAddress) -> Option<MemoryAddress> {
    let pattern_bytes: Vec<u8> = match pattern.trim().strip_prefix('"') {
        Some(text) => text.trim_end_matches('"').bytes().collect(),
        None => {
            let digits: Vec<u32> = pattern
                .chars()
                .filter(|sign| !" ,$".contains(*sign))
                .map(|digit| digit.to_digit(16))
                .collect::<Option<_>>()?;
            digits.chunks(2).map(|pair| pair.iter().fold(0, |byte, &digit| byte << 4 | digit as u8)).collect()
        }
    };
    let length = start.bank.map_or(1 << 16, |bank| bank.window.len()) + pattern_bytes.len().checked_sub(1)?;
    let memory: Vec<u8> = (0..length as isize).map(|offset| start.add_offset(offset).peek(machine)).collect();
    memory
        .windows(pattern_bytes.len())
        .position(|bytes| {
            bytes.eq_ignore_ascii_case(&pattern_bytes) && (pattern.contains('"') || bytes == pattern_bytes)
        })
        .map(|offset| start.add_offset(offset as isize))
}

/// Returns the variable of an assembly program that is called `name`.
pub(super) fn find_memory_variable<'a>(program: &'a Program, name: &str) -> Option<&'a MemoryVariable> {
    program.debug_info().list_memory_variables().iter().find(|variable| variable.name == name)
}

impl EmulatorSnapshot {
    pub fn address_names(&self) -> AddressNames<'_> {
        AddressNames { labels: &self.labels, program: &self.program, machine: &*self.machine }
    }

    /// A byte that is paged out has only the user's label.
    pub fn find_memory_name(&self, address: MemoryAddress) -> Option<String> {
        match address.find_cpu_address(&*self.machine) {
            Some(cpu_address) => self.address_names().find_name(cpu_address),
            None => self.labels.find_name(address.address).map(str::to_owned),
        }
    }

    /// Returns the operand of `watch` that covers all of the variable `name`.
    pub fn format_watch_target(&self, name: &str) -> String {
        match find_memory_variable(&self.program, name).map(MemoryVariable::byte_count) {
            Some(byte_count @ 2..) => format!("{name}..{name}+{}", byte_count - 1),
            _ => name.to_owned(),
        }
    }

    /// Returns the target of `set` for the element at `index` of the assembly variable `name`, or `None` if there is no
    /// such variable.
    pub fn format_element_target(&self, name: &str, index: usize) -> Option<String> {
        let element_size = usize::from(find_memory_variable(&self.program, name)?.element_size);
        let address = if index == 0 { name.to_owned() } else { format!("{name}+{}", index * element_size) };
        Some(if element_size == 1 { format!("[{address}]") } else { format!("word {address}") })
    }
}

impl EmulatorHandle {
    /// Parses `$C000`, `49152`, a label or the name of a system address, optionally after `BANK:`.
    pub fn parse_address(&self, text: &str) -> Option<MemoryAddress> {
        let (bank_text, text) = text.split_once(':').map_or((None, text), |(bank, text)| (Some(bank), text));
        let (text, names) = (Some(text.trim()).filter(|text| !text.is_empty())?, self.snapshot.address_names());
        let address = parse_address(text)
            .or_else(|| names.find_address(text).or_else(|| names.find_address(&text.to_uppercase())))
            .or_else(|| u16::from_str_radix(text, 16).ok())?;
        let Some(bank_text) = bank_text else { return Some(address.into()) };
        let (number, banks): (u8, _) = (bank_text.trim().parse().ok()?, self.program.model().spec().memory_map.banks);
        banks.iter().find(|bank| bank.number == number)?.resolve_address(address)
    }

    pub fn describe_byte(&self, address: MemoryAddress) -> String {
        let name = self.snapshot.find_memory_name(address).map_or_default(|name| format!("{name}  "));
        format!("{name}{address} ({}) holds {}", address.address, address.peek(&*self.snapshot.machine))
    }

    /// Returns the start address and the name of each region, in ascending order.
    pub fn list_memory_regions(&self) -> Vec<(u16, &'static str)> {
        let machine = &self.snapshot.machine;
        machine.model().spec().memory_map.list_regions(&**machine)
    }
}
