//! The names that the user gives to addresses, and their precedence over those of the program and the system.

mod symbol_file;

pub use symbol_file::{SymbolFileError, parse_symbol_file};

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::DebugError;
use crate::machine::Machine;
use crate::machine::system_names::{find_system_address, find_system_name};
use crate::project::Program;

const MAX_LABEL_LENGTH: usize = 200;

/// Maps names to addresses and back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelTable {
    addresses: BTreeMap<String, u16>,
    /// Of several names for one address, the first in alphabetical order.
    names: FxHashMap<u16, String>,
}

impl From<BTreeMap<String, u16>> for LabelTable {
    fn from(addresses: BTreeMap<String, u16>) -> LabelTable {
        let names = addresses.iter().rev().map(|(name, &address)| (address, name.clone())).collect();
        LabelTable { addresses, names }
    }
}

impl LabelTable {
    pub fn addresses(&self) -> &BTreeMap<String, u16> {
        &self.addresses
    }

    pub fn find_name(&self, address: u16) -> Option<&str> {
        self.names.get(&address).map(String::as_str)
    }
}

/// A typed label hides an imported one with the same name or address. A clone shares the tables.
#[derive(Clone, Debug, Default)]
pub struct LabelSet {
    pub typed: Arc<LabelTable>,
    /// The labels of a symbol file.
    pub imported: Arc<LabelTable>,
}

impl LabelSet {
    pub fn find_name(&self, address: u16) -> Option<&str> {
        let is_visible = |name: &&str| !self.typed.addresses.contains_key(*name);
        self.typed.find_name(address).or_else(|| self.imported.find_name(address).filter(is_visible))
    }

    pub fn find_address(&self, name: &str) -> Option<u16> {
        self.typed.addresses.get(name).or_else(|| self.imported.addresses.get(name)).copied()
    }

    /// Replaces the typed label of `address` by `name`, or removes it if `name` is empty.
    pub fn set_label(&mut self, address: u16, name: &str, machine: &dyn Machine) -> Result<(), DebugError> {
        let mut addresses = self.typed.addresses.clone();
        addresses.retain(|_, labelled| *labelled != address);
        if !name.is_empty() {
            check_label_name(name, machine)?;
            addresses.insert(name.to_owned(), address);
        }
        self.typed = Arc::new(addresses.into());
        Ok(())
    }
}

fn is_identifier(name: &str) -> bool {
    name.len() <= MAX_LABEL_LENGTH
        && name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || "_.".contains(character))
}

/// Fails unless an expression can refer to a label called `name`.
fn check_label_name(name: &str, machine: &dyn Machine) -> Result<(), DebugError> {
    if !is_identifier(name) {
        Err(DebugError::Invalid(format!(
            "invalid label `{name}`: write a letter or `_`, then letters, digits, `_` or `.`, up to {MAX_LABEL_LENGTH} \
             in all"
        )))
    } else if machine.read_register(&name.to_lowercase()).is_some() {
        Err(DebugError::Invalid(format!("invalid label `{name}`: it is the name of a register")))
    } else {
        Ok(())
    }
}

/// Every source of names: first the user's labels, then the program's symbols, then the system's names.
#[derive(Clone, Copy)]
pub struct AddressNames<'a> {
    pub labels: &'a LabelSet,
    pub program: &'a Program,
    pub machine: &'a dyn Machine,
}

impl AddressNames<'_> {
    pub fn find_address(self, name: &str) -> Option<u16> {
        (self.labels.find_address(name))
            .or_else(|| self.program.debug_info().find_symbol_address(name))
            .or_else(|| find_system_address(self.machine, name))
    }

    /// Returns the name that is defined as `address`.
    pub fn find_label(self, address: u16) -> Option<String> {
        self.find_name(address).filter(|name| !name.contains('+'))
    }

    /// As [`AddressNames::find_label`], but a later byte of a variable is named too, as in `score+1`.
    pub fn find_name(self, address: u16) -> Option<String> {
        let own_name = self.find_own_name(address).map(|name| self.shorten_name(&name));
        own_name.or_else(|| find_system_name(self.machine, address))
    }

    /// Formats the address of an instruction, followed by its name or by its offset from a label.
    pub fn format_code_address(self, address: u16) -> String {
        let find_offset = || Some(self.shorten_name(&self.program.debug_info().format_symbolic_address(address)?));
        let name = self.find_name(address).or_else(find_offset);
        name.map_or(format!("${address:04X}"), |name| format!("${address:04X} {name}"))
    }

    /// Drops the unnecessary scopes of `name`, which may end in an offset.
    pub fn shorten_name(self, name: &str) -> String {
        let (symbol, offset) = name.split_at(name.find('+').unwrap_or(name.len()));
        format!("{}{offset}", self.program.debug_info().shorten_symbol_name(symbol))
    }

    /// As [`AddressNames::find_name`], with all scopes and without the system's names.
    pub fn find_own_name(self, address: u16) -> Option<String> {
        let debug_info = self.program.debug_info();
        let variables = debug_info.list_memory_variables();
        let variable = variables[..variables.partition_point(|variable| variable.address <= address)].last();
        let name_and_offset = variable.and_then(|variable| {
            let offset = usize::from(address - variable.address);
            (offset < variable.byte_count()).then_some((variable.name.as_str(), offset))
        });
        let exact_name = (self.labels.find_name(address))
            .or(name_and_offset.and_then(|(name, offset)| (offset == 0).then_some(name)))
            .or_else(|| debug_info.find_address_name(address));
        exact_name.map(str::to_owned).or_else(|| name_and_offset.map(|(name, offset)| format!("{name}+{offset}")))
    }
}
