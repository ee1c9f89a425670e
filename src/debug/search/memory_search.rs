//! Narrows down the bytes or words of RAM by how they change between two states.

use crate::machine::{Machine, MemoryAddress};

/// The number of filters that can be undone.
const MAX_UNDO_DEPTH: usize = 32;

/// Compares the current value of a candidate with its value at the previous filter, or with a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchFilter {
    Changed,
    Unchanged,
    Increased,
    Decreased,
    EqualTo(u16),
    /// The difference wraps at the size of a value.
    ChangedBy(i32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ValueSize {
    #[default]
    Byte,
    /// Two bytes, low first.
    Word,
}

impl ValueSize {
    pub fn byte_count(self) -> usize {
        self as usize + 1
    }

    pub fn max_value(self) -> u16 {
        if self == ValueSize::Byte { u8::MAX.into() } else { u16::MAX }
    }

    fn read_value(self, ram: &[u8], index: usize) -> u16 {
        u16::from_le_bytes([ram[index], if self == ValueSize::Word { ram[index + 1] } else { 0 }])
    }
}

impl SearchFilter {
    /// Parses a value, such as `3` or `$FF`, or a difference, such as `-1` or `+10`.
    pub fn parse(text: &str, size: ValueSize) -> Result<SearchFilter, String> {
        let (text, max_value) = (text.trim(), size.max_value());
        let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
        match crate::machine::system_names::parse_address(digits).filter(|&value| value <= max_value) {
            Some(value) if text.starts_with('-') => Ok(SearchFilter::ChangedBy(-i32::from(value))),
            Some(value) if text.starts_with('+') => Ok(SearchFilter::ChangedBy(value.into())),
            Some(value) => Ok(SearchFilter::EqualTo(value)),
            None => Err(format!("`{text}` is not a number from 0 to {max_value}")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchCandidate {
    pub address: MemoryAddress,
    /// The value at the latest filter.
    pub previous_value: u16,
    pub value: u16,
}

struct SearchStep {
    /// Indices into [`Machine::ram`].
    candidates: Vec<u32>,
    ram: Vec<u8>,
}

/// Covers all of the RAM, including the banks that are paged out. Every machine that is passed to it must be of the
/// model with which it started.
pub struct MemorySearch {
    size: ValueSize,
    current: SearchStep,
    earlier_steps: Vec<SearchStep>,
}

impl MemorySearch {
    pub fn new(machine: &dyn Machine, size: ValueSize) -> MemorySearch {
        let ram = machine.ram().to_vec();
        let candidates = (0..=(ram.len() - size.byte_count()) as u32).collect();
        MemorySearch { size, current: SearchStep { candidates, ram }, earlier_steps: Vec::new() }
    }

    /// Keeps the candidates that pass `filter`, and remembers their values in `machine` for the next one.
    pub fn apply_filter(&mut self, machine: &dyn Machine, filter: SearchFilter) {
        let passes = |&index: &u32| {
            let [old, new] = [&self.current.ram, machine.ram()].map(|ram| self.size.read_value(ram, index as usize));
            match filter {
                SearchFilter::Changed => new != old,
                SearchFilter::Unchanged => new == old,
                SearchFilter::Increased => new > old,
                SearchFilter::Decreased => new < old,
                SearchFilter::EqualTo(value) => new == value,
                SearchFilter::ChangedBy(difference) => {
                    new == old.wrapping_add(difference as u16) & self.size.max_value()
                }
            }
        };
        let candidates = self.current.candidates.iter().copied().filter(passes).collect();
        if self.earlier_steps.len() == MAX_UNDO_DEPTH {
            self.earlier_steps.remove(0);
        }
        let step = SearchStep { candidates, ram: machine.ram().to_vec() };
        self.earlier_steps.push(std::mem::replace(&mut self.current, step));
    }

    pub fn can_undo(&self) -> bool {
        !self.earlier_steps.is_empty()
    }

    pub fn undo_filter(&mut self) {
        if let Some(step) = self.earlier_steps.pop() {
            self.current = step;
        }
    }

    pub fn candidate_count(&self) -> usize {
        self.current.candidates.len()
    }

    /// `candidate_index` must be less than [`MemorySearch::candidate_count`].
    pub fn read_candidate(&self, machine: &dyn Machine, candidate_index: usize) -> SearchCandidate {
        let index = self.current.candidates[candidate_index] as usize;
        SearchCandidate {
            address: MemoryAddress::from_ram_index(machine, index),
            previous_value: self.size.read_value(&self.current.ram, index),
            value: self.size.read_value(machine.ram(), index),
        }
    }
}
