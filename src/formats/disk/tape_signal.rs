//! The C64's `.tap`: the pulses of a tape, from which the files that the KERNAL wrote are decoded.
//!
//! The KERNAL uses short, medium and long pulses. A byte is a long and a medium one, and then a pair for each of eight
//! bits and a parity bit. Each block is recorded twice, after a countdown and with a checksum.

use std::ops::Range;

use super::containers::strip_padding;
use super::{Disk, DiskFile, DiskFileKind, NAME_LENGTH};
use crate::formats::reader::{ByteReader, read_little_endian, read_word};
use crate::formats::{FormatError, Result};

pub const TAP_SIGNATURE: &[u8] = b"C64-TAPE-RAW";
const FILE_HEADER_LENGTH: usize = 20;
const BYTE_PULSE_COUNT: usize = 20;
/// The mean length of a bit's two pulses, in units of eight cycles. It is 57 at the nominal tape speed.
const MEAN_PULSE_LENGTHS: Range<u32> = 42..76;
const COUNTDOWN_LENGTH: usize = 9;
/// The countdown of a block's first copy has this bit set.
const FIRST_COPY_FLAG: u8 = 0x80;
/// A copy of a block ends at this many unreadable bytes in a row. The next copy starts about four bytes after it.
const MAX_DROPOUT_LENGTH: usize = 3;

/// The first byte of a header, or of a data file's block.
const RELOCATABLE_PROGRAM: u8 = 1;
const DATA_BLOCK: u8 = 2;
const ABSOLUTE_PROGRAM: u8 = 3;
const DATA_FILE: u8 = 4;
const HEADER_LENGTH: usize = 192;
const NAME_OFFSET: usize = 5;
/// A program shorter than this is a turbo loader if an unknown signal with this many changes of length follows it.
const MAX_LOADER_LENGTH: usize = 2048;
const MIN_TURBO_CHANGE_COUNT: usize = 2000;

/// One recording of a block.
struct BlockCopy {
    is_first: bool,
    /// The bytes and their checksum. An unreadable one is `None`.
    bytes: Vec<Option<u8>>,
    pulses: Range<usize>,
}

struct Block {
    /// Without the checksum. `None` if the copies together do not give a correct block.
    bytes: Option<Vec<u8>>,
    pulses: Range<usize>,
}

/// Decodes the byte at the start of `pulses`. Lengths are compared with each other, so the tape's speed may vary.
fn decode_byte(pulses: &[u8]) -> Option<u8> {
    let [long, medium, bit_pulses @ ..] = pulses.first_chunk::<BYTE_PULSE_COUNT>()?;
    if long <= medium {
        return None;
    }
    let mean = bit_pulses.iter().map(|&pulse| u32::from(pulse)).sum::<u32>() / bit_pulses.len() as u32;
    let has_marker = MEAN_PULSE_LENGTHS.contains(&mean) && (132..190).contains(&(100 * u32::from(*long) / mean));
    if !has_marker || u32::from(*medium) < mean {
        return None;
    }
    let mut bits = 0u16;
    for (index, &[first, second]) in bit_pulses.as_chunks().0.iter().enumerate() {
        if u32::from(first.abs_diff(second)) < mean / 10 || first.max(second) >= *long {
            return None;
        }
        bits |= u16::from(first > second) << index;
    }
    (bits.count_ones() % 2 == 1).then_some(bits as u8)
}

/// Decodes the copy whose countdown has its next byte at `start`.
fn decode_copy(pulses: &[u8], start: usize) -> Option<BlockCopy> {
    let decode_nth = |index: usize| decode_byte(pulses.get(start + index * BYTE_PULSE_COUNT..)?);
    let first_byte = decode_nth(0)?;
    let countdown_length = usize::from(first_byte & !FIRST_COPY_FLAG);
    if !(4..=COUNTDOWN_LENGTH).contains(&countdown_length)
        || (1..countdown_length).any(|index| decode_nth(index) != Some(first_byte - index as u8))
    {
        return None;
    }
    let (mut bytes, mut readable_length) = (Vec::new(), 0);
    while bytes.len() - readable_length < MAX_DROPOUT_LENGTH {
        let byte = decode_nth(countdown_length + bytes.len());
        bytes.push(byte);
        readable_length = if byte.is_some() { bytes.len() } else { readable_length };
    }
    bytes.truncate(readable_length);
    let end = start + (countdown_length + readable_length) * BYTE_PULSE_COUNT;
    Some(BlockCopy { is_first: first_byte & FIRST_COPY_FLAG != 0, bytes, pulses: start..end })
}

/// Returns the first correct block that the longest of `copies` gives, with its unreadable bytes taken from the other.
fn merge_copies(copies: &[BlockCopy]) -> Option<Vec<u8>> {
    let length = copies.iter().map(|copy| copy.bytes.len()).max()?;
    let merge = |preferred: &BlockCopy| {
        let find_byte = |index| [preferred].into_iter().chain(copies).find_map(|copy| *copy.bytes.get(index)?);
        let mut bytes: Vec<u8> = (0..length).map(find_byte).collect::<Option<_>>()?;
        let checksum = bytes.pop()?;
        (bytes.iter().fold(0, |sum, byte| sum ^ byte) == checksum).then_some(bytes)
    };
    copies.iter().find_map(merge)
}

fn decode_blocks(pulses: &[u8]) -> Vec<Block> {
    let (mut copies, mut index) = (Vec::new(), 0);
    while index < pulses.len() {
        let copy = decode_copy(pulses, index);
        index = copy.as_ref().map_or(index + 1, |copy| copy.pulses.end);
        copies.extend(copy);
    }
    let create_block = |copies: &[BlockCopy]| Block {
        bytes: merge_copies(copies),
        pulses: copies[0].pulses.start..copies[copies.len() - 1].pulses.end,
    };
    copies.chunk_by(|first, second| first.is_first && !second.is_first).map(create_block).collect()
}

/// Whether `pulses`, which lie between two blocks, are more than a leader of equal pulses.
fn has_turbo_signal(pulses: &[u8]) -> bool {
    let is_change = |&&[first, second]: &&[u8; 2]| first.abs_diff(second) > first.min(second) / 4;
    pulses.array_windows().filter(is_change).count() >= MIN_TURBO_CHANGE_COUNT
}

/// Whether `pulses`, which lie between two blocks of a data file, hold more bytes than one copy of a block.
fn has_lost_block(pulses: &[u8]) -> bool {
    pulses.windows(BYTE_PULSE_COUNT).filter_map(decode_byte).count() > COUNTDOWN_LENGTH + HEADER_LENGTH + 1
}

/// Returns the files of `blocks`, which were decoded from `pulses`.
fn decode_files(blocks: &[Block], pulses: &[u8]) -> Vec<DiskFile> {
    let (mut files, mut blocks) = (Vec::new(), blocks.iter().peekable());
    while let Some(block) = blocks.next() {
        let Some(header) = block.bytes.as_ref().filter(|bytes| bytes.len() >= HEADER_LENGTH) else { continue };
        let name = strip_padding(&header[NAME_OFFSET..][..NAME_LENGTH]);
        let (mut file, mut defect) = (DiskFile::new(name, DiskFileKind::Seq, Vec::new()), None);
        match header[0] {
            RELOCATABLE_PROGRAM | ABSOLUTE_PROGRAM => {
                let length = usize::from(read_word(header, 3).wrapping_sub(read_word(header, 1)));
                // A header in place of the data starts the next file.
                let is_data = |block: &&Block| block.bytes.as_ref().is_none_or(|bytes| bytes.len() == length);
                let data_block = blocks.next_if(is_data);
                let data = data_block.and_then(|block| block.bytes.as_deref());
                file.kind = DiskFileKind::Prg;
                file.bytes = [&header[1..3], data.unwrap_or_default()].concat();
                let gap_start = data_block.unwrap_or(block).pulses.end;
                let gap_end = blocks.peek().map_or(pulses.len(), |block| block.pulses.start);
                if data.is_none() {
                    defect = Some(format!("is truncated or damaged: no copy of its {length} bytes is complete"));
                } else if length < MAX_LOADER_LENGTH && has_turbo_signal(&pulses[gap_start..gap_end]) {
                    defect =
                        Some("is a turbo loader, which is not emulated; use a .t64, .d64 or .prg of it".to_owned());
                }
            }
            DATA_FILE => {
                let is_data =
                    |block: &&Block| block.bytes.as_ref().is_none_or(|bytes| bytes.first() == Some(&DATA_BLOCK));
                let mut gap_start = block.pulses.end;
                while let Some(Block { bytes: Some(bytes), pulses: range }) = blocks.next_if(is_data)
                    && bytes.len() == HEADER_LENGTH
                    && !has_lost_block(&pulses[gap_start..range.start])
                {
                    file.bytes.extend(&bytes[1..]);
                    gap_start = range.end;
                }
                match file.bytes.iter().position(|&byte| byte == 0) {
                    Some(end) => file.bytes.truncate(end),
                    None => defect = Some("is truncated or damaged: a block or its end marker is missing".to_owned()),
                }
            }
            _ => continue,
        }
        let offset = FILE_HEADER_LENGTH + block.pulses.start;
        file.damage = defect.map(|defect| FormatError::at(offset, format!("{:?} {defect}", file.format_name())));
        files.push(file);
    }
    files
}

impl Disk {
    pub fn from_tap(bytes: &[u8]) -> Result<Disk> {
        let mut reader = ByteReader::new(bytes);
        let header = reader.take(FILE_HEADER_LENGTH, "the .tap header")?;
        let mut pulses = reader.rest().to_vec();
        match header[12] {
            0 => {}
            1 => {
                // A zero is a pause, whose length is in the next three bytes. Zeros in their place keep the offsets.
                let mut index = 0;
                while let Some(distance) = pulses[index..].iter().position(|&pulse| pulse == 0) {
                    let end = pulses.len().min(index + distance + 4);
                    pulses[index + distance..end].fill(0);
                    index = end;
                }
            }
            version => return Err(FormatError::at(12, format!("a C64's .tap has version 0 or 1, not {version}"))),
        }
        let files = decode_files(&decode_blocks(&pulses), &pulses);
        let declared_length = read_little_endian(&header[16..]);
        match files.is_empty() {
            false => Ok(Disk { name: files[0].name.clone(), files, is_tape: true, original: None }),
            true if pulses.len() < declared_length => Err(FormatError::at(
                bytes.len(),
                format!("the tape is truncated: it has {} of its {declared_length} bytes, and no file", pulses.len()),
            )),
            true => Err(FormatError::at(bytes.len(), "the C64 tape ends without a file in the KERNAL's format")),
        }
    }
}
