//! `.prg`, `.p00` and `.t64`.

use std::num::NonZeroU8;

use super::{Disk, DiskFile, DiskFileKind};
use crate::formats::reader::{ByteReader, read_little_endian, read_word};
use crate::formats::{FormatError, Result, get_file_stem};

pub const P00_SIGNATURE: &[u8] = b"C64File\0";
const MAX_PRG_LENGTH: usize = 2 + 0x10000;
const BASIC_START: u16 = 0x0801;
/// The end address that a widespread converter gave to every file.
const INVALID_END_ADDRESS: u16 = 0xC3C6;

fn validate_prg(prg: &[u8], offset: usize) -> Result<()> {
    match prg.len() {
        0..2 => Err(FormatError::at(offset + prg.len(), "the file is truncated: it has no load address")),
        2..=MAX_PRG_LENGTH => Ok(()),
        length => {
            Err(FormatError::at(offset + MAX_PRG_LENGTH, format!("a program of {length} bytes does not fit in 64K")))
        }
    }
}

pub(super) fn strip_padding(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|byte| !matches!(byte, 0 | b' ' | 0xA0)).map_or(0, |last| last + 1)]
}

impl Disk {
    pub fn from_prg(bytes: &[u8], file_name: &str) -> Result<Disk> {
        validate_prg(bytes, 0)?;
        Ok(Disk::with_program(&get_file_stem(file_name), bytes.to_vec()))
    }

    /// The file type is stored only in the extension of `file_name`.
    pub fn from_p00(bytes: &[u8], file_name: &str) -> Result<Disk> {
        let mut reader = ByteReader::new(bytes);
        let header = reader.take(26, "the .p00 header")?;
        if !header.starts_with(P00_SIGNATURE) {
            return Err(FormatError::at(0, "a .p00 file starts with \"C64File\", but this does not"));
        }
        let kind = match file_name.to_ascii_lowercase().as_bytes() {
            [.., b'.', b's', b'0'..=b'9', _] => DiskFileKind::Seq,
            [.., b'.', b'u', b'0'..=b'9', _] => DiskFileKind::Usr,
            [.., b'.', b'r', b'0'..=b'9', _] => DiskFileKind::Rel,
            _ => validate_prg(reader.rest(), reader.offset).map(|()| DiskFileKind::Prg)?,
        };
        let mut file = DiskFile::new(strip_padding(&header[8..24]), kind, reader.rest().to_vec());
        if kind == DiskFileKind::Rel {
            file.record_length = NonZeroU8::new(header[25]);
        }
        Ok(Disk::from_file(file))
    }

    pub fn from_t64(bytes: &[u8]) -> Result<Disk> {
        let mut reader = ByteReader::new(bytes);
        let header = reader.take(64, "the .t64 header")?;
        if !header.starts_with(b"C64") {
            return Err(FormatError::at(0, "a .t64 file starts with \"C64\", but this does not"));
        }
        let read_data_offset = |entry: &[u8]| read_little_endian(&entry[8..12]);
        let mut entries = Vec::new();
        let mut first_data_offset = usize::MAX;
        for entry_number in 1..=read_word(header, 34).max(1) {
            // Some headers declare more entries than fit before the first data offset.
            if reader.offset >= first_data_offset {
                break;
            }
            let entry = reader.take(32, &format!("directory entry {entry_number}"))?;
            if entry[0] == 1 {
                first_data_offset = first_data_offset.min(read_data_offset(entry));
                entries.push(entry);
            }
        }
        let mut data_offsets: Vec<usize> = entries.iter().map(|entry| read_data_offset(entry)).collect();
        data_offsets.sort_unstable();
        if let Some(pair) = data_offsets.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(FormatError::at(pair[0], "two files of the .t64 have the same data offset"));
        }
        let mut files = Vec::new();
        for entry in entries {
            let start = read_data_offset(entry);
            let next_start = data_offsets.get(data_offsets.partition_point(|&other| other <= start)).copied();
            files.push(read_t64_file(bytes, entry, start, next_start));
        }
        Ok(Disk { name: strip_padding(&header[40..56]).to_vec(), files, is_tape: true, original: None })
    }
}

/// End addresses are often wrong, so a file extends to `next_start`, as in VICE. Only the last file's length comes
/// from its directory `entry`, because padding may follow it.
fn read_t64_file(bytes: &[u8], entry: &[u8], start: usize, next_start: Option<usize>) -> DiskFile {
    let end = next_start.unwrap_or(usize::MAX).min(start.saturating_add(MAX_PRG_LENGTH - 2)).min(bytes.len());
    let mut data = bytes.get(start..end).unwrap_or_default();
    let declared_length = usize::from(read_word(entry, 4).wrapping_sub(read_word(entry, 2)));
    let is_basic = read_word(entry, 2) == BASIC_START;
    let basic_length = if is_basic { find_basic_length(data) } else { None };
    let has_declared_length = declared_length != 0 && read_word(entry, 4) != INVALID_END_ADDRESS;
    let is_length_plausible = has_declared_length && basic_length.is_none_or(|length| length <= declared_length);
    if next_start.is_none() && is_length_plausible {
        data = &data[..data.len().min(declared_length)];
    }

    let mut file = DiskFile::new(strip_padding(&entry[16..]), DiskFileKind::Prg, [&entry[2..4], data].concat());
    // A wrong end address cannot be told from truncation unless the file ends inside a BASIC line.
    let ends_inside_line = is_basic && basic_length.is_none() && end == bytes.len() && declared_length > data.len() + 2;
    if data.is_empty() || has_declared_length && ends_inside_line {
        let message = format!(
            "the file is truncated: {:?} has {} of its {declared_length} bytes",
            file.format_name(),
            data.len()
        );
        file.damage = Some(FormatError::at(bytes.len(), message));
    }
    file
}

/// The length of the BASIC lines at the start of `data`, with their end marker. `None` if the marker is missing.
fn find_basic_length(data: &[u8]) -> Option<usize> {
    let mut offset = 0;
    while *data.get(offset + 1)? != 0 {
        offset += 5 + data.get(offset + 4..)?.iter().position(|&byte| byte == 0)?;
    }
    Some(offset + 2)
}
