//! One block of a tape, as TZX 1.20 defines it.

use crate::formats::Result;
use crate::formats::reader::{ByteReader, read_little_endian, read_word};

pub(super) const STANDARD: u8 = 0x10;
pub(super) const TURBO: u8 = 0x11;
pub(super) const PURE_TONE: u8 = 0x12;
pub(super) const PULSE_SEQUENCE: u8 = 0x13;
pub(super) const PURE_DATA: u8 = 0x14;
pub(super) const DIRECT_RECORDING: u8 = 0x15;
pub(super) const CSW_RECORDING: u8 = 0x18;
pub(super) const GENERALIZED_DATA: u8 = 0x19;
pub(super) const PAUSE: u8 = 0x20;
const JUMP: u8 = 0x23;
const LOOP_START: u8 = 0x24;
const LOOP_END: u8 = 0x25;
const CALL_SEQUENCE: u8 = 0x26;
const RETURN: u8 = 0x27;
pub(super) const SET_LEVEL: u8 = 0x2B;
const PAUSE_MS: u16 = 1000;

/// The ROM's pulse lengths, in T-states.
pub(super) const PILOT_PULSE: u16 = 2168;
pub(super) const ZERO_PULSE: u16 = 855;
pub(super) const ONE_PULSE: u16 = 1710;

#[derive(Clone, Debug, Eq)]
pub struct TapeBlock {
    pub(super) id: u8,
    pub(super) body: Vec<u8>,
    /// The byte offset in the file that the block was read from.
    pub(super) offset: Option<usize>,
}

impl PartialEq for TapeBlock {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.body == other.body
    }
}

/// How a block changes the order of playback. Offsets are relative block indices.
pub(super) enum PlaybackControl<'a> {
    Next,
    Jump { offset: i16 },
    LoopStart { repeat_count: u16 },
    LoopEnd,
    Call { offsets: &'a [[u8; 2]] },
    Return,
}

/// What a block puts on the tape. `bytes` run from the flag to the checksum.
pub(super) enum BlockSignal<'a> {
    None,
    /// A pilot tone, sync pulses and bytes.
    Data {
        bytes: &'a [u8],
        has_rom_timings: bool,
    },
    /// Bytes without a pilot tone.
    PureData {
        bytes: &'a [u8],
        has_rom_timings: bool,
    },
    /// Each of `lengths`, repeated `repeat_count` times.
    Pulses {
        lengths: &'a [[u8; 2]],
        repeat_count: u16,
    },
    /// A signal that is not decoded, and its description.
    Unsupported(&'static str),
}

/// The structure of a block's body: a fixed part that ends with an item count, and then the items.
struct BlockLayout {
    fixed_length: usize,
    count_width: usize,
    item_size: usize,
}

fn get_layout(id: u8) -> BlockLayout {
    let (fixed_length, count_width, item_size) = match id {
        STANDARD => (4, 2, 1),
        TURBO => (0x12, 3, 1),
        PURE_TONE => (4, 0, 0),
        PULSE_SEQUENCE => (1, 1, 2),
        PURE_DATA => (0x0A, 3, 1),
        DIRECT_RECORDING => (8, 3, 1),
        PAUSE | JUMP | LOOP_START => (2, 0, 0),
        0x21 | 0x30 => (1, 1, 1),
        0x22 | LOOP_END | RETURN => (0, 0, 0),
        CALL_SEQUENCE => (2, 2, 2),
        0x28 | 0x32 => (2, 2, 1),
        0x31 => (2, 1, 1),
        0x33 => (1, 1, 3),
        0x34 => (8, 0, 0),
        0x35 => (0x14, 4, 1),
        0x40 => (4, 3, 1),
        0x5A => (9, 0, 0),
        _ => (4, 4, 1),
    };
    BlockLayout { fixed_length, count_width, item_size }
}

/// Tapes sampled from cassettes store measured timings, so a pulse may differ from the ROM's by 20%.
pub(super) fn is_within_tolerance(length: u16, expected_length: u16) -> bool {
    length.abs_diff(expected_length) <= expected_length / 5
}

impl TapeBlock {
    pub(super) fn from_data(data: &[u8]) -> TapeBlock {
        let body = [&PAUSE_MS.to_le_bytes(), &(data.len() as u16).to_le_bytes(), data].concat();
        TapeBlock { id: STANDARD, body, offset: None }
    }

    pub(super) fn read_tap(reader: &mut ByteReader, description: &str) -> Result<TapeBlock> {
        let offset = Some(reader.offset);
        let length = reader.read_number(2, description)?;
        Ok(TapeBlock { offset, ..TapeBlock::from_data(reader.take(length, description)?) })
    }

    pub(super) fn read_tzx(reader: &mut ByteReader, description: &str) -> Result<TapeBlock> {
        let offset = Some(reader.offset);
        let id = reader.take(1, description)?[0];
        let BlockLayout { fixed_length, count_width, item_size } = get_layout(id);
        let fixed_part = reader.take(fixed_length, description)?;
        let item_count = read_little_endian(&fixed_part[fixed_length - count_width..]);
        let items = reader.take(item_count * item_size, description)?;
        Ok(TapeBlock { id, body: [fixed_part, items].concat(), offset })
    }

    pub(super) fn write_tzx(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.id);
        bytes.extend(&self.body);
    }

    /// The variable part of the body. For a data block it runs from the flag to the checksum.
    pub(super) fn items(&self) -> &[u8] {
        &self.body[get_layout(self.id).fixed_length..]
    }

    pub(super) fn set_data(&mut self, data: &[u8]) {
        let BlockLayout { fixed_length, count_width, .. } = get_layout(self.id);
        self.body.truncate(fixed_length - count_width);
        self.body.extend(&data.len().to_le_bytes()[..count_width]);
        self.body.extend(data);
    }

    pub(super) fn decode_control(&self) -> PlaybackControl<'_> {
        match self.id {
            JUMP => PlaybackControl::Jump { offset: read_word(&self.body, 0).cast_signed() },
            LOOP_START => PlaybackControl::LoopStart { repeat_count: read_word(&self.body, 0) },
            LOOP_END => PlaybackControl::LoopEnd,
            CALL_SEQUENCE => PlaybackControl::Call { offsets: self.items().as_chunks().0 },
            RETURN => PlaybackControl::Return,
            _ => PlaybackControl::Next,
        }
    }

    pub(super) fn decode_signal(&self) -> BlockSignal<'_> {
        let bytes = self.items();
        let has_pulse = |offset, expected_length| is_within_tolerance(read_word(&self.body, offset), expected_length);
        let has_rom_bits = |offset| {
            has_pulse(offset, ZERO_PULSE) && has_pulse(offset + 2, ONE_PULSE) && bytes.len() <= usize::from(u16::MAX)
        };
        match self.id {
            STANDARD => BlockSignal::Data { bytes, has_rom_timings: true },
            TURBO => BlockSignal::Data { bytes, has_rom_timings: has_pulse(0, PILOT_PULSE) && has_rom_bits(6) },
            PURE_TONE => {
                BlockSignal::Pulses { lengths: self.body[..2].as_chunks().0, repeat_count: read_word(&self.body, 2) }
            }
            PULSE_SEQUENCE => BlockSignal::Pulses { lengths: bytes.as_chunks().0, repeat_count: 1 },
            PURE_DATA => BlockSignal::PureData { bytes, has_rom_timings: has_rom_bits(0) },
            DIRECT_RECORDING | CSW_RECORDING => BlockSignal::Unsupported("a recorded signal"),
            0x16 | 0x17 | GENERALIZED_DATA => BlockSignal::Unsupported("data in a custom encoding"),
            _ => BlockSignal::None,
        }
    }
}
