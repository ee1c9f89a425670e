//! The encoding of each instruction. The table is the inverse of the disassembler, from which it is built.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::cursor::pack_word;
use crate::cpu::z80::format_template;

/// The form of an operand: its packed text, with `n` for any value. No operand is 0.
pub(super) type Pattern = u64;

pub(super) const IMMEDIATE: Pattern = pack_word("n");
pub(super) const MEMORY: Pattern = pack_word("(n)");
pub(super) const INDEXED_IX: Pattern = pack_word("(ix+d)");
pub(super) const INDEXED_IY: Pattern = pack_word("(iy+d)");

/// The pattern of a value that is part of the opcode, as in `bit 3,a`.
pub(super) fn to_constant_pattern(value: i32) -> Pattern {
    1 << 63 | u64::from(value as u32)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ValueField {
    Byte,
    Word,
    Relative,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct OpcodeEncoding {
    /// The prefixes and the opcode, with a zero for any displacement.
    pub bytes: [u8; 4],
    pub length: u8,
    /// The value that follows `bytes`, and the index of its operand.
    pub value: Option<(ValueField, u8)>,
    /// The index of the operand whose displacement is the third byte.
    pub indexed_operand: Option<u8>,
}

pub(super) struct EncodingTable {
    encodings: FxHashMap<(u64, [Pattern; 3]), OpcodeEncoding>,
    pub mnemonics: BTreeSet<String>,
}

pub(super) static TABLE: LazyLock<EncodingTable> = LazyLock::new(|| {
    let mut table = EncodingTable { encodings: FxHashMap::default(), mnemonics: BTreeSet::new() };
    let iter_opcodes = || (0..=u8::MAX).filter(|opcode| !matches!(opcode, 0xCB | 0xDD | 0xED | 0xFD));
    // Of several encodings of one instruction, the first is the documented one.
    iter_opcodes().for_each(|opcode| table.add([opcode, 0, 0, 0], 1));
    for prefix in [0xCB, 0xED] {
        (0..=u8::MAX).for_each(|opcode| table.add([prefix, opcode, 0, 0], 2));
    }
    for prefix in [0xDD, 0xFD] {
        iter_opcodes().for_each(|opcode| table.add([prefix, opcode, 0, 0], 2));
        (0..=u8::MAX).for_each(|opcode| table.add([prefix, 0xCB, 0, opcode ^ 6], 4));
    }
    table
});

impl EncodingTable {
    #[inline]
    pub fn find(&self, mnemonic: u64, patterns: [Pattern; 3]) -> Option<OpcodeEncoding> {
        self.encodings.get(&(mnemonic, patterns)).copied()
    }

    fn add(&mut self, bytes: [u8; 4], length: u8) {
        let template = format_template(bytes);
        let (mnemonic, operands) = template.split_once(' ').unwrap_or((&template, ""));
        if mnemonic == "defb" {
            return;
        }
        let mut encoding = OpcodeEncoding { bytes, length, value: None, indexed_operand: None };
        let mut patterns = [0; 3];
        for (index, operand) in (0..).zip(operands.split(',')) {
            let (pattern, field) = match operand {
                "n" | "(n)" => (pack_word(operand), Some(ValueField::Byte)),
                "nn" => (IMMEDIATE, Some(ValueField::Word)),
                "(nn)" => (MEMORY, Some(ValueField::Word)),
                "rel" => (IMMEDIATE, Some(ValueField::Relative)),
                _ if operand.starts_with(|first: char| first == '$' || first.is_ascii_digit()) => {
                    let value = i32::from_str_radix(operand.trim_start_matches('$'), 16);
                    (to_constant_pattern(value.expect("the disassembler writes valid numbers")), None)
                }
                _ => (pack_word(operand), None),
            };
            encoding.value = encoding.value.or(field.map(|field| (field, index)));
            if matches!(pattern, INDEXED_IX | INDEXED_IY) {
                encoding.indexed_operand = Some(index);
                encoding.length = length.max(3);
            }
            patterns[usize::from(index)] = pattern;
        }
        self.encodings.entry((pack_word(mnemonic), patterns)).or_insert(encoding);
        if !self.mnemonics.contains(mnemonic) {
            self.mnemonics.insert(mnemonic.to_owned());
        }
    }
}
