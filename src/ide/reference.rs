//! Help texts for system addresses, instructions and BASIC error messages.

use crate::cpu::CpuArchitecture;
pub use crate::machine::system_names::{find_address_entry, parse_address};

fn find_help(table: &'static str, is_match: impl Fn(&str) -> bool) -> Option<&'static str> {
    table.lines().filter_map(|line| line.split_once('|')).find(|(key, _)| is_match(key)).map(|(_, help)| help)
}

pub fn find_instruction_help(cpu: &CpuArchitecture, mnemonic: &str) -> Option<&'static str> {
    find_help(cpu.instruction_reference, |names| names.split(' ').any(|name| name.eq_ignore_ascii_case(mnemonic)))
}

/// `report` is the error message that the interpreter prints.
pub fn find_error_help(report: &str) -> Option<&'static str> {
    find_help(include_str!("../../assets/reference/reports.txt"), |message| {
        report.to_lowercase().contains(&message.to_lowercase())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::Family;
    use crate::cpu::mos6510::ARCHITECTURE;
    use crate::cpu::mos6510::opcodes::Mnemonic;
    use crate::machine::system_names::list_address_entries;

    #[test]
    fn every_instruction_has_help_and_addresses_do_not_overlap() {
        for mnemonic in Mnemonic::ALL {
            assert!(find_instruction_help(&ARCHITECTURE, mnemonic.name()).is_some(), "{}", mnemonic.name());
        }
        for pair in Family::ALL.into_iter().flat_map(|family| list_address_entries(family).windows(2)) {
            assert!(pair[0].address + pair[0].length <= pair[1].address, "{}", pair[0].name);
        }
    }
}
