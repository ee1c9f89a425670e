//! A decoded instruction of either CPU.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InstructionSet {
    #[default]
    Mos6502,
    Z80,
}

/// An instruction's effect on control flow, for stepping over and out of subroutines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowKind {
    Sequential,
    /// A jump or a branch.
    Jump,
    Call,
    Return,
    /// The CPU repeats the instruction until an interrupt occurs.
    Halt,
}

/// The duration of an instruction without stalls or contention. It can depend on a branch, a repeat or a page crossing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CycleCount {
    pub min: u8,
    pub max: u8,
}

impl std::fmt::Display for CycleCount {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.min == self.max { write!(out, "{}", self.min) } else { write!(out, "{}/{}", self.min, self.max) }
    }
}

/// One disassembled instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub length: u8,
    pub text: String,
    /// The operand address. `text` contains it as `$` and hex digits, so that a label can be substituted.
    pub target: Option<u16>,
    /// Whether `target` is a value that is loaded, and so may not be an address at all.
    pub has_immediate_target: bool,
    pub flow: FlowKind,
    /// False for an unconditional jump or return.
    pub can_fall_through: bool,
    pub cycles: CycleCount,
}

impl Instruction {
    /// Returns `text` with `label`, if there is one, in place of the operand address.
    pub fn format_with_label(&self, label: Option<&str>) -> String {
        match (label, self.text.split_once('$')) {
            (Some(label), Some((prefix, rest))) => {
                format!("{prefix}{label}{}", rest.trim_start_matches(|digit: char| digit.is_ascii_hexdigit()))
            }
            _ => self.text.clone(),
        }
    }
}
