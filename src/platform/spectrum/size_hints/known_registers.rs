//! Constant propagation of the 8-bit registers through straight-line code.

use super::instruction::{CodeInstruction, is_shift, parse_number};

/// The names of the tracked registers. A pair is two neighbours.
const NAMES: &str = "bcdehla";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RegisterValue {
    #[default]
    Unknown,
    Constant(u8),
    /// Half of a pointer that was derived from the label at this address.
    Label(u16),
}

#[derive(Clone, Copy, Default)]
pub struct KnownRegisters([RegisterValue; NAMES.len()]);

/// Returns the indices of the register or pair `name`, which are none for any other operand.
fn find_indices(name: &str) -> std::ops::Range<usize> {
    match name {
        "af" => find_indices("a"),
        _ => NAMES.find(name).map_or(0..0, |start| start..start + name.len()),
    }
}

impl KnownRegisters {
    /// The value of the 8-bit register `name`.
    pub fn get(&self, name: &str) -> RegisterValue {
        if let [value] = self.0[find_indices(name)] { value } else { RegisterValue::Unknown }
    }

    pub fn find_holder(&self, value: u8) -> Option<&'static str> {
        self.0.iter().position(|&held| held == RegisterValue::Constant(value)).map(|index| &NAMES[index..=index])
    }

    /// For BC, DE and HL, the label of which the pair holds exactly one half.
    pub fn list_half_pointers(&self) -> [Option<u16>; 3] {
        [0, 2, 4].map(|index| match self.0[index..index + 2] {
            [RegisterValue::Label(_), RegisterValue::Label(_)] => None,
            [RegisterValue::Label(address), _] | [_, RegisterValue::Label(address)] => Some(address),
            _ => None,
        })
    }

    pub fn set_constant(&mut self, name: &str, value: u16) {
        for (index, byte) in find_indices(name).rev().zip(value.to_le_bytes()) {
            self.0[index] = RegisterValue::Constant(byte);
        }
    }

    fn fill(&mut self, name: &str, value: RegisterValue) {
        self.0[find_indices(name)].fill(value);
    }

    /// Changes to the state in which execution falls through `instruction`. An operand that `is_patched` is unknown.
    pub fn apply(&mut self, instruction: &CodeInstruction, is_patched: bool) {
        use RegisterValue::{Constant, Label, Unknown};
        match instruction.split() {
            ("ld", target, source) => match (parse_number(source), instruction.entry.anchor) {
                (Some(_), _) if is_patched => self.fill(target, Unknown),
                (Some(_), Some(anchor)) => self.fill(target, Label(anchor)),
                (Some(value), None) => self.set_constant(target, value),
                (None, _) => self.fill(target, self.get(source)),
            },
            ("xor" | "sub", "a", "") => self.set_constant("a", 0),
            (mnemonic @ ("inc" | "dec"), name, _) if let Constant(value) = self.get(name) => {
                self.set_constant(name, value.wrapping_add_signed(if mnemonic == "inc" { 1 } else { -1 }).into());
            }
            // A pointer stays derived from its label.
            ("inc" | "dec" | "add", name, _) if let [Label(_), Label(_)] = self.0[find_indices(name)] => {}
            ("inc" | "dec" | "pop" | "in" | "add" | "adc" | "sbc", name, _) => self.fill(name, Unknown),
            ("sub" | "and" | "xor" | "or" | "rlca" | "rrca" | "rla" | "rra" | "cpl" | "neg" | "daa", ..) => {
                self.fill("a", Unknown);
            }
            (mnemonic, first, second) if is_shift(mnemonic) || matches!(mnemonic, "set" | "res") => {
                for name in second.split(',').chain([first]) {
                    self.fill(name, Unknown);
                }
            }
            ("ex", "de", _) => self.0[find_indices("dehl")].rotate_left(2),
            ("djnz", ..) => self.set_constant("b", 0),
            ("ldir" | "lddr", ..) => {
                self.fill("dehl", Unknown);
                self.set_constant("bc", 0);
            }
            ("cp" | "bit" | "out" | "push" | "jp" | "jr" | "ret" | "nop" | "di" | "ei" | "scf" | "ccf", ..) => {}
            _ => *self = KnownRegisters::default(),
        }
    }
}
