//! A device's interrupt output. It keeps its last assertion, since the CPU samples it one or two cycles late.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::machine::Cycle;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct InterruptLine {
    /// The most recent range of cycles in which the line was asserted.
    asserted_from: Cycle,
    asserted_until: Cycle,
}

impl InterruptLine {
    pub fn is_asserted(&self) -> bool {
        self.asserted_until == Cycle::MAX
    }

    pub fn was_asserted_at(&self, cycle: Cycle) -> bool {
        (self.asserted_from..self.asserted_until).contains(&cycle)
    }

    /// Asserts or releases the line from `cycle` on. Returns true on an asserting edge.
    pub fn set(&mut self, asserted: bool, cycle: Cycle) -> bool {
        let edge = asserted && !self.is_asserted();
        if edge {
            *self = InterruptLine {
                asserted_from: if cycle <= self.asserted_until { self.asserted_from } else { cycle },
                asserted_until: Cycle::MAX,
            };
        } else if !asserted && self.is_asserted() {
            self.asserted_until = cycle;
        }
        edge
    }
}

/// Hashes only the current level, since the history has no effect between instructions.
impl Hash for InterruptLine {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.is_asserted().hash(state);
    }
}
