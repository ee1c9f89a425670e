//! Finds the source map entry and the symbol of an address in constant time.

use rustc_hash::FxHashMap;

use super::{ADDRESS_SPACE_SIZE, Assembly, ContentKind, SymbolKind};

#[derive(Clone, Debug)]
pub(super) struct AddressIndex {
    /// For each address, an index into `source_map`. Of several entries, the first one of code is preferred.
    pub entry_indices: Vec<Option<u32>>,
    /// Indices into `symbols`, by value. Labels are preferred, and constants below 256 are left out.
    pub symbol_indices: FxHashMap<u16, usize>,
    /// For each symbol's name, and for what remains of it without its outer scopes, the number of such symbols.
    pub suffix_counts: FxHashMap<String, u32>,
}

impl AddressIndex {
    pub fn new(assembly: &Assembly) -> AddressIndex {
        let mut entry_indices = vec![None; ADDRESS_SPACE_SIZE as usize];
        for is_code in [true, false] {
            let entries = (0..).zip(&assembly.source_map);
            for (index, entry) in entries.filter(|(_, entry)| (entry.kind == ContentKind::Code) == is_code) {
                for slot in entry_indices[entry.address.into()..].iter_mut().take(entry.length as usize) {
                    slot.get_or_insert(index);
                }
            }
        }
        let mut symbol_indices = FxHashMap::default();
        for (index, symbol) in assembly.symbols.iter().enumerate() {
            if let Some(value) = symbol.value.filter(|&value| symbol.kind != SymbolKind::Constant || value > 0xFF) {
                let best_index = symbol_indices.entry(value).or_insert(index);
                if (symbol.kind as u8) < assembly.symbols[*best_index].kind as u8 {
                    *best_index = index;
                }
            }
        }
        let mut suffix_counts = FxHashMap::default();
        for suffix in assembly.symbols.iter().flat_map(|symbol| iter_suffixes(&symbol.name)) {
            *suffix_counts.entry(suffix.to_owned()).or_default() += 1;
        }
        AddressIndex { entry_indices, symbol_indices, suffix_counts }
    }

    /// Returns the symbol `name` without the outer scopes that it does not need to be unique.
    pub fn shorten_name<'a>(&self, name: &'a str) -> &'a str {
        let is_unique = |suffix: &&str| self.suffix_counts.get(*suffix) == Some(&1);
        iter_suffixes(name).find(is_unique).filter(|_| self.suffix_counts.contains_key(name)).unwrap_or(name)
    }
}

/// Yields `c`, `b.c` and `a.b.c` for `a.b.c`.
fn iter_suffixes(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('.').map(|(offset, _)| &name[offset + 1..]).chain([name])
}
