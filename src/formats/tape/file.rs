//! A header and its data, as the ROM's SAVE writes them.

use super::{DATA_FLAG, HEADER_FLAG, compute_parity};
use crate::formats::reader::read_word;
use crate::formats::{FormatError, Result};

/// Any autostart line from 16384 up means none; this is the one that SAVE writes.
const NO_AUTOSTART: u16 = 0x8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TapeFileKind {
    Program,
    NumberArray,
    StringArray,
    Code,
}

impl TapeFileKind {
    /// The word that the ROM prints before the file name.
    pub fn name(self) -> &'static str {
        match self {
            TapeFileKind::Program => "Program",
            TapeFileKind::NumberArray => "Number array",
            TapeFileKind::StringArray => "Character array",
            TapeFileKind::Code => "Bytes",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TapeHeader {
    pub kind: TapeFileKind,
    /// In the Spectrum's character set, padded with spaces.
    pub name: [u8; 10],
    pub length: u16,
    /// A program's autostart line, or the address of code.
    pub parameter1: u16,
    /// A program's length without its variables.
    pub parameter2: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TapeFile {
    pub header: TapeHeader,
    /// Without flag and checksum.
    pub data: Vec<u8>,
    /// The error that the ROM's LOAD would stop at.
    pub damage: Option<FormatError>,
    /// Indices into [`super::Tape::blocks`].
    pub header_block: usize,
    pub data_block: Option<usize>,
}

impl TapeHeader {
    /// `program_length` excludes the variables.
    pub fn program(name: &str, autostart: Option<u16>, program_length: u16) -> TapeHeader {
        Self::new(TapeFileKind::Program, name, autostart.unwrap_or(NO_AUTOSTART), program_length)
    }

    pub fn code(name: &str, address: u16) -> TapeHeader {
        Self::new(TapeFileKind::Code, name, address, 0x8000)
    }

    fn new(kind: TapeFileKind, file_name: &str, parameter1: u16, parameter2: u16) -> TapeHeader {
        let mut name = [b' '; 10];
        for (name_byte, byte) in name.iter_mut().zip(deunicode::deunicode(file_name).bytes()) {
            *name_byte = byte;
        }
        TapeHeader { kind, name, length: 0, parameter1, parameter2 }
    }

    /// The name without its padding, with `?` for anything but printable ASCII.
    pub fn format_name(&self) -> String {
        let to_printable = |&byte: &u8| if (b' '..=b'~').contains(&byte) { char::from(byte) } else { '?' };
        self.name.trim_ascii_end().iter().map(to_printable).collect()
    }

    pub fn autostart(&self) -> Option<u16> {
        (self.kind == TapeFileKind::Program && self.parameter1 < 0x4000).then_some(self.parameter1)
    }

    /// Returns `None` unless `block`, which runs from the flag to the checksum, is a header.
    pub fn read(block: &[u8]) -> Option<TapeHeader> {
        if block.len() != 19 || block[0] != HEADER_FLAG {
            return None;
        }
        let kinds = [TapeFileKind::Program, TapeFileKind::NumberArray, TapeFileKind::StringArray, TapeFileKind::Code];
        Some(TapeHeader {
            kind: *kinds.get(usize::from(block[1]))?,
            name: block[2..12].try_into().ok()?,
            length: read_word(block, 12),
            parameter1: read_word(block, 14),
            parameter2: read_word(block, 16),
        })
    }

    pub(super) fn encode_blocks(&self, data: &[u8]) -> Result<[Vec<u8>; 2]> {
        let mut header = vec![self.kind as u8];
        header.extend(self.name);
        header.extend([data.len() as u16, self.parameter1, self.parameter2].into_iter().flat_map(u16::to_le_bytes));
        Ok([encode_block(HEADER_FLAG, &header)?, encode_block(DATA_FLAG, data)?])
    }
}

pub(super) fn encode_block(flag: u8, content: &[u8]) -> Result<Vec<u8>> {
    let max_length = usize::from(u16::MAX) - 2;
    if content.len() > max_length {
        return Err(FormatError::new(format!(
            "a tape block holds {max_length} bytes, but this one needs {}",
            content.len()
        )));
    }
    Ok([&[flag], content, &[flag ^ compute_parity(content)]].concat())
}
