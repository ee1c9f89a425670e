//! Resolves addresses that are qualified by a bank, as in `3:$C000`.

use std::ops::RangeInclusive;

use super::Inspector;
use crate::debug::breakpoints::MappedRange;
use crate::debug::expression::{find_bank, resolve_bank_address};
use crate::debug::{DebugError, Trigger};
use crate::machine::{BusAccessKind, MemoryAddress, MemoryBank};

/// In place of a bank's number, it makes a watchpoint fire whichever bank is paged in.
const ANY_BANK_PREFIX: &str = "any:";

impl Inspector<'_> {
    /// Returns the bank that `text` starts with, if any, and the rest of `text`.
    fn split_bank(self, text: &str) -> Result<(Option<&'static MemoryBank>, &str), DebugError> {
        let inner = text.trim().strip_circumfix('[', ']').unwrap_or(text);
        match inner.split_once(':').map(|(number, rest)| (number.trim().parse(), rest)) {
            Some((Ok(number), rest)) => Ok((Some(find_bank(self.machine(), number)?), rest)),
            _ => Ok((None, text)),
        }
    }

    /// Resolves `ADDRESS` or `BANK:ADDRESS`.
    pub(in crate::debug) fn resolve_memory_address(self, text: &str) -> Result<MemoryAddress, DebugError> {
        let (bank, text) = self.split_bank(text)?;
        let address = self.resolve_byte_address(text)?;
        bank.map_or(Ok(address.into()), |bank| resolve_bank_address(bank, address))
    }

    /// Resolves `BANK:RANGE`. Returns `None` if `text` names no bank.
    pub(super) fn resolve_bank_range(self, text: &str) -> Result<Option<MappedRange>, DebugError> {
        let (Some(bank), range_text) = self.split_bank(text)? else { return Ok(None) };
        let range = self.resolve_range(range_text)?;
        let (first, last) = (resolve_bank_address(bank, *range.start())?, resolve_bank_address(bank, *range.end())?);
        if (first.address..=last.address).len() != range.len() {
            return Err(DebugError::Invalid(format!("the range `{text}` extends past the end of its bank")));
        }
        Ok(Some(MappedRange::from_bank(bank, first.address..=last.address)))
    }

    /// Resolves `any:RANGE`. Returns `None` if `text` has another form.
    pub(super) fn resolve_any_bank_watch(self, text: &str) -> Result<Option<Trigger>, DebugError> {
        let Some(range) = text.strip_prefix(ANY_BANK_PREFIX) else { return Ok(None) };
        Ok(Some(Trigger::Access(BusAccessKind::Write, self.resolve_range(range)?)))
    }

    /// Lists the triggers for a write to `addresses`. With banks, they follow the storage that is now paged in there.
    pub(super) fn create_memory_triggers(self, addresses: RangeInclusive<u16>) -> Vec<Trigger> {
        if self.history.model().spec().memory_map.banks.is_empty() {
            return vec![Trigger::Access(BusAccessKind::Write, addresses)];
        }
        MappedRange::split(self.machine(), addresses).into_iter().map(Trigger::StorageWrite).collect()
    }
}
