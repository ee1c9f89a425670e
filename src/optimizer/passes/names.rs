//! Gives the shortest names to the variables that are named most often. No two variables share a name.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::basic::names::NameAllocator;
use crate::optimizer::ir::IrProgram;

/// More temporary variables than this are never live at once.
const MAX_TEMPORARY_COUNT: usize = 16;

pub struct NameAssignment {
    /// For each variable, its name with any type suffix, or `None` if the program no longer names it.
    pub names: Vec<Option<String>>,
    /// The letters that remain for the packer.
    pub temporaries: Vec<String>,
}

/// `allocator` holds the names of the source. With `reserves_letters`, some letters remain for the packer even if
/// variables then need two characters. Returns `None` if the letters do not suffice.
pub fn assign_names(
    program: &IrProgram,
    mut allocator: NameAllocator,
    reserves_letters: bool,
) -> Option<NameAssignment> {
    let counts = program.count_occurrences();
    let mut names: Vec<Option<String>> = vec![None; program.variables.len()];
    let mut classes: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, variable) in program.variables.iter().enumerate().skip(1) {
        match (counts[index], variable.is_name_fixed) {
            (1.., true) => names[index] = Some(variable.key.trim_end_matches("()").to_owned()),
            (0, true) => {}
            _ => classes.entry(variable.suffix()).or_default().push(index),
        }
    }
    for (suffix, indices) in classes {
        let get_key = |index: usize| &program.variables[index].key;
        let count_letters = |index: usize| get_key(index).len() - suffix.len();
        let (mut used, removed): (Vec<usize>, Vec<usize>) = indices.into_iter().partition(|&index| counts[index] > 0);
        used.sort_by_key(|&index| {
            Reverse((program.variables[index].needs_letter, counts[index], count_letters(index) == 1))
        });
        let mut probe = allocator.clone();
        let mut free_count = std::iter::from_fn(|| probe.allocate_letter(suffix)).count();
        let reserved_count = if suffix.is_empty() { program.reserved_letter_count } else { 0 };
        // The letter of a removed variable is taken only if there is no other.
        if free_count < used.iter().filter(|&&index| count_letters(index) != 1).count() + reserved_count {
            for index in removed.into_iter().filter(|&index| count_letters(index) == 1) {
                allocator.release(get_key(index));
                free_count += 1;
            }
        }
        let capacity = free_count + used.iter().filter(|&&index| count_letters(index) == 1).count();
        let required_count = used.iter().filter(|&&index| program.variables[index].needs_letter).count();
        let letter_count =
            capacity.saturating_sub(if reserves_letters { reserved_count } else { 0 }).max(required_count);
        let (short, long) = used.split_at(letter_count.min(used.len()));
        long.iter().filter(|&&index| count_letters(index) == 1).for_each(|&index| allocator.release(get_key(index)));
        let keep_name = |index: usize| get_key(index).trim_end_matches("()").to_owned();
        for &index in short {
            names[index] = Some(if count_letters(index) == 1 {
                keep_name(index)
            } else {
                allocator.allocate_letter(get_key(index))?
            });
        }
        for &index in long {
            names[index] = Some(if count_letters(index) == 2 {
                keep_name(index)
            } else {
                allocator.allocate_long_name(suffix)?
            });
        }
    }
    let temporary_count = if program.permissions.restructures { MAX_TEMPORARY_COUNT } else { 0 };
    let temporaries = std::iter::from_fn(|| allocator.allocate_letter("")).take(temporary_count).collect();
    Some(NameAssignment { names, temporaries })
}
