//! The files of the C64's device 8, read from a disk image or another container.

mod blocks;
mod containers;
mod d64;
mod sectors;
mod tape_signal;

pub use blocks::Sector;
pub(super) use containers::P00_SIGNATURE;
pub use d64::PAYLOAD_LENGTH;
pub(super) use tape_signal::TAP_SIGNATURE;

use std::num::NonZeroU8;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{FormatError, Result, selector};

pub const NAME_LENGTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DiskFileKind {
    Seq = 1,
    Prg,
    Usr,
    Rel,
}

impl DiskFileKind {
    /// The type column of a directory listing.
    pub fn name(self) -> &'static str {
        match self {
            DiskFileKind::Seq => "SEQ",
            DiskFileKind::Prg => "PRG",
            DiskFileKind::Usr => "USR",
            DiskFileKind::Rel => "REL",
        }
    }

    /// From the type byte of a directory entry.
    fn from_type(byte: u8) -> Option<DiskFileKind> {
        [DiskFileKind::Seq, DiskFileKind::Prg, DiskFileKind::Usr, DiskFileKind::Rel]
            .into_iter()
            .find(|&kind| kind as u8 == byte & 7)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiskFile {
    /// PETSCII, without padding.
    pub name: Vec<u8>,
    pub kind: DiskFileKind,
    /// For a PRG file, they start with the load address.
    pub bytes: Vec<u8>,
    /// Why `bytes` is incomplete. The other files of the disk remain usable.
    pub damage: Option<FormatError>,
    /// The length of each record of a REL file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_length: Option<NonZeroU8>,
}

impl DiskFile {
    pub fn new(name: &[u8], kind: DiskFileKind, bytes: Vec<u8>) -> DiskFile {
        let name = name[..name.len().min(NAME_LENGTH)].to_vec();
        DiskFile { name, kind, bytes, damage: None, record_length: None }
    }

    pub fn format_name(&self) -> String {
        decode_name(&self.name)
    }

    /// The number of sectors that the file occupies.
    pub fn count_blocks(&self) -> usize {
        let data_block_count = self.count_data_blocks();
        data_block_count + self.record_length.map_or(0, |_| data_block_count.div_ceil(d64::SIDE_SECTOR_CAPACITY))
    }

    fn count_data_blocks(&self) -> usize {
        self.bytes.len().div_ceil(d64::PAYLOAD_LENGTH).max(1)
    }

    /// Matches as the drive does: `?` is any character, and `*` is any suffix.
    pub fn matches(&self, pattern: &[u8]) -> bool {
        let stem = pattern.split(|&byte| byte == b'*').next().unwrap_or_default();
        let has_matching_length =
            if stem.len() < pattern.len() { self.name.len() >= stem.len() } else { self.name.len() == stem.len() };
        has_matching_length && stem.iter().zip(&self.name).all(|(expected, byte)| *expected == b'?' || expected == byte)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Disk {
    /// PETSCII, without padding.
    pub name: Vec<u8>,
    pub files: Vec<DiskFile>,
    /// Whether it was read from a `.t64` or a `.tap`.
    pub is_tape: bool,
    /// The source `.d64`. Writing keeps the sectors of unchanged files.
    original: Option<Arc<[u8]>>,
}

impl Disk {
    /// Creates a disk with the single file `prg`. Both are called `name`.
    pub fn with_program(name: &str, prg: Vec<u8>) -> Disk {
        Self::from_file(DiskFile::new(&encode_name(name), DiskFileKind::Prg, prg))
    }

    fn from_file(file: DiskFile) -> Disk {
        Disk { name: file.name.clone(), files: vec![file], is_tape: false, original: None }
    }

    /// The index of the program that `name` selects, or of the first. Fails if that file is corrupt.
    pub fn find_program(&self, name: Option<&str>) -> Result<usize> {
        let (indices, names): (Vec<usize>, Vec<String>) = (self.files.iter().enumerate())
            .filter(|(_, file)| file.kind == DiskFileKind::Prg)
            .map(|(index, file)| (index, file.format_name()))
            .unzip();
        let index = match name {
            Some(name) => indices[selector::find_index(&names, name, "disk")?],
            None => *indices.first().ok_or_else(|| FormatError::new("the disk holds no program"))?,
        };
        match &self.files[index] {
            DiskFile { damage: Some(damage), .. } => Err(damage.clone()),
            file if file.bytes.len() < 2 => {
                Err(FormatError::new(format!("{:?} has no load address", file.format_name())))
            }
            _ => Ok(index),
        }
    }

    /// The count at the end of a directory listing.
    pub fn count_free_blocks(&self) -> usize {
        d64::DATA_BLOCK_COUNT.saturating_sub(self.files.iter().map(DiskFile::count_blocks).sum())
    }
}

/// Converts `name` to PETSCII that can be typed, without the characters of the drive's patterns and commands.
pub fn encode_name(name: &str) -> Vec<u8> {
    let to_typeable = |byte: u8| match byte.to_ascii_uppercase() {
        b'"' | b'*' | b'?' | b',' | b':' | b'=' | b'$' | b'@' | b'#' => b'-',
        upper @ b' '..=b'Z' => upper,
        _ => b'-',
    };
    let name: Vec<u8> = deunicode::deunicode(name).bytes().take(NAME_LENGTH).map(to_typeable).collect();
    if name.is_empty() { b"PROGRAM".to_vec() } else { name }
}

/// Converts a PETSCII `name` to ASCII, with `?` for graphics and control codes.
fn decode_name(name: &[u8]) -> String {
    let to_ascii = |&byte: &u8| match byte {
        b' '..=b'_' => char::from(byte),
        0x61..=0x7A | 0xC1..=0xDA => char::from(byte & 0x1F | 0x40),
        0xA0 => ' ',
        _ => '?',
    };
    name.iter().map(to_ascii).collect()
}
