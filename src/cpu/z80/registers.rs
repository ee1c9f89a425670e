//! The Z80's state.

use serde::{Deserialize, Serialize};

/// An 8-bit register. The alignment stops the compiler from merging two registers into one load, because a wide load
/// after a narrow store stalls the host CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(align(4))]
pub(super) struct RegisterByte(pub u8);

/// The discriminant is the index of the pair's high byte in `Z80::bytes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterPair {
    BC = 0,
    DE = 2,
    HL = 4,
    AF = 6,
    IX = 8,
    IY = 10,
    BC2 = 12,
    DE2 = 14,
    HL2 = 16,
    AF2 = 18,
}

pub(super) const B: usize = 0;
pub(super) const C: usize = 1;
pub(super) const L: usize = 5;
pub(super) const A: usize = 6;
const F: usize = 7;

/// Each pair, with its name and the names of its high and low bytes.
const NAMES: [(RegisterPair, [&str; 3]); 10] = [
    (RegisterPair::AF, ["af", "a", "f"]),
    (RegisterPair::BC, ["bc", "b", "c"]),
    (RegisterPair::DE, ["de", "d", "e"]),
    (RegisterPair::HL, ["hl", "h", "l"]),
    (RegisterPair::IX, ["ix", "ixh", "ixl"]),
    (RegisterPair::IY, ["iy", "iyh", "iyl"]),
    (RegisterPair::AF2, ["af'", "a'", "f'"]),
    (RegisterPair::BC2, ["bc'", "b'", "c'"]),
    (RegisterPair::DE2, ["de'", "d'", "e'"]),
    (RegisterPair::HL2, ["hl'", "h'", "l'"]),
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Z80 {
    pub(super) bytes: [RegisterByte; 20],
    pub pc: u16,
    pub sp: u16,
    /// The internal register MEMPTR, which supplies flag bits 3 and 5 of BIT n,(HL).
    pub wz: u16,
    pub i: u8,
    pub r: u8,
    pub im: u8,
    pub iff1: bool,
    pub iff2: bool,
    /// While this is set, PC is the address after the HALT.
    pub halted: bool,
    /// Whether the last instruction was EI or a redundant prefix, after which no interrupt is accepted.
    pub interrupt_deferred: bool,
    /// Whether the last instruction was LD A,I or LD A,R.
    pub just_read_iff2: bool,
    /// Whether the last instruction set the flags. This affects bits 3 and 5 of F after SCF and CCF.
    pub just_set_flags: bool,
}

impl Z80 {
    pub fn power_on() -> Self {
        let mut cpu = Z80 { sp: 0xFFFF, ..Z80::default() };
        cpu.set_pair(RegisterPair::AF, 0xFFFF);
        cpu
    }

    #[inline(always)]
    pub fn pair(&self, pair: RegisterPair) -> u16 {
        u16::from_le_bytes([self.bytes[pair as usize + 1].0, self.bytes[pair as usize].0])
    }

    #[inline(always)]
    pub fn set_pair(&mut self, pair: RegisterPair, value: u16) {
        [self.bytes[pair as usize + 1].0, self.bytes[pair as usize].0] = value.to_le_bytes();
    }

    #[inline(always)]
    pub(super) fn exchange(&mut self, first: RegisterPair, second: RegisterPair) {
        for half in 0..2 {
            let saved = self.bytes[first as usize + half].0;
            self.bytes[first as usize + half].0 = self.bytes[second as usize + half].0;
            self.bytes[second as usize + half].0 = saved;
        }
    }

    #[inline(always)]
    pub fn a(&self) -> u8 {
        self.bytes[A].0
    }

    #[inline(always)]
    pub fn set_a(&mut self, value: u8) {
        self.bytes[A].0 = value;
    }

    #[inline(always)]
    pub fn f(&self) -> u8 {
        self.bytes[F].0
    }

    #[inline(always)]
    pub fn set_f(&mut self, value: u8) {
        self.bytes[F].0 = value;
    }

    /// Sets both IFF1 and IFF2 to `enabled`.
    #[inline(always)]
    pub(super) fn set_interrupts_enabled(&mut self, enabled: bool) {
        self.iff1 = enabled;
        self.iff2 = enabled;
    }

    /// Adds `fetch_count` to the low seven bits of R.
    #[inline(always)]
    pub(super) fn advance_refresh_counter(&mut self, fetch_count: u32) {
        self.r = self.r & 0x80 | self.r.wrapping_add(fetch_count as u8) & 0x7F;
    }

    fn find_byte_index(name: &str) -> Option<usize> {
        NAMES
            .iter()
            .find_map(|(pair, [_, halves @ ..])| Some(*pair as usize + halves.iter().position(|half| *half == name)?))
    }

    fn find_pair(name: &str) -> Option<RegisterPair> {
        NAMES.iter().find(|(_, names)| names[0] == name).map(|(pair, _)| *pair)
    }

    pub fn read_register(&self, name: &str) -> Option<u16> {
        match name {
            "pc" => Some(self.pc),
            "sp" => Some(self.sp),
            "i" => Some(self.i.into()),
            "r" => Some(self.r.into()),
            "im" => Some(self.im.into()),
            "iff" => Some(self.iff1.into()),
            _ => match Self::find_pair(name) {
                Some(pair) => Some(self.pair(pair)),
                None => Some(self.bytes[Self::find_byte_index(name)?].0.into()),
            },
        }
    }

    /// Sets the register `name` to `value`. Returns false if there is no such register.
    pub fn set_register(&mut self, name: &str, value: u16) -> bool {
        match (name, Self::find_pair(name), Self::find_byte_index(name)) {
            ("pc", ..) => {
                self.pc = value;
                self.halted = false;
            }
            ("sp", ..) => self.sp = value,
            ("i", ..) => self.i = value as u8,
            ("r", ..) => self.r = value as u8,
            ("im", ..) => self.im = value.min(2) as u8,
            ("iff", ..) => self.set_interrupts_enabled(value != 0),
            (_, Some(pair), _) => self.set_pair(pair, value),
            (_, _, Some(byte)) => self.bytes[byte].0 = value as u8,
            _ => return false,
        }
        true
    }
}
