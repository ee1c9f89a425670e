//! The signal of a tape, as runs of equal pulses. The levels and pauses are those of TZX 1.20.

use std::io::Read;
use std::ops::Range;

use super::block::{self, ONE_PULSE, PILOT_PULSE, TapeBlock, ZERO_PULSE};
use super::decoder::decode_blocks;
use super::playback::Playback;
use crate::formats::reader::{ByteReader, read_little_endian, read_word};
use crate::formats::{FormatError, Result, SIZE_LIMIT};

/// TZX gives every length in T-states of 3.5 MHz, whichever model plays the tape.
const MILLISECOND: u32 = 3500;
pub const TAPE_CLOCK_HZ: u64 = 1000 * MILLISECOND as u64;
/// More than two hours of data at the ROM's speed, in 64 MB.
const MAX_RUN_COUNT: usize = 8 << 20;
/// Bounds the work for pulses that merge into few runs, or that have no length.
const MAX_STEP_COUNT: usize = 8 * MAX_RUN_COUNT;
const SYNC_PULSES: [u16; 2] = [667, 735];
const HEADER_PILOT_COUNT: u16 = 8063;
const DATA_PILOT_COUNT: u16 = 3223;
/// The silence that stands for "stop the tape".
const STOP_MILLISECONDS: u16 = 2000;

/// Pulses of one length and alternating levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PulseRun {
    /// In T-states; at least 1.
    pub length: u32,
    /// At least 1.
    pub count: u16,
    pub starts_high: bool,
    pub is_pause: bool,
}

impl PulseRun {
    pub fn is_high_at(self, pulse_index: u16) -> bool {
        self.starts_high != (pulse_index % 2 == 1)
    }
}

/// The position of a data block, as indices into [`TapeSignal::runs`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataSpan {
    /// From the pilot tone to the last bit.
    pub runs: Range<usize>,
    pub first_bit_run: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TapeSignal {
    pub runs: Vec<PulseRun>,
    /// One for each data block of [`super::Tape::play_from`].
    pub data_spans: Vec<DataSpan>,
    /// For an endless tape, the run that follows the last one.
    pub repeat_run: Option<usize>,
}

#[derive(Default)]
struct SignalBuilder {
    runs: Vec<PulseRun>,
    /// The level of the next pulse.
    is_high: bool,
    /// Earlier runs are not extended, so that a [`DataSpan`] starts at a run.
    first_open_run: usize,
    first_bit_run: usize,
    step_count: usize,
}

impl TapeSignal {
    pub(super) fn render(blocks: &[TapeBlock], playback: &Playback) -> Result<TapeSignal> {
        let mut data_blocks = decode_blocks(blocks, &playback.block_indices).data_blocks.into_iter().peekable();
        let (mut builder, mut signal) = (SignalBuilder::default(), TapeSignal::default());
        // The pilot tone and the sync pulses of pure data are in the blocks before it.
        let mut leader_start = 0;
        for (position, &block_index) in playback.block_indices.iter().enumerate() {
            let (block, start) = (&blocks[block_index], builder.close_runs());
            if playback.repeat_position == Some(position) {
                signal.repeat_run = Some(start);
            }
            let pause = builder.add_block(block).map_err(|error| FormatError {
                message: format!("block {} cannot be played: {}", block_index + 1, error.message),
                offset: block.offset,
            })?;
            if data_blocks.next_if(|data| data.block_index == block_index).is_some() {
                let start = if block.id == block::PURE_DATA { leader_start } else { start };
                signal
                    .data_spans
                    .push(DataSpan { runs: start..builder.runs.len(), first_bit_run: builder.first_bit_run });
            }
            builder.add_pause(pause);
            if builder.runs.len() > start && !matches!(block.id, block::PURE_TONE | block::PULSE_SEQUENCE) {
                leader_start = builder.runs.len();
            }
        }
        // The last pulse needs an edge after it.
        if signal.repeat_run.is_none() && builder.runs.last().is_some_and(|run| !run.is_pause) {
            builder.add_pause(1);
        }
        Ok(TapeSignal { runs: builder.runs, ..signal })
    }
}

impl SignalBuilder {
    /// Returns the index of the next run.
    fn close_runs(&mut self) -> usize {
        self.first_open_run = self.runs.len();
        self.first_open_run
    }

    fn count_step(&mut self) -> Result<()> {
        self.step_count += 1;
        if self.runs.len() >= MAX_RUN_COUNT || self.step_count > MAX_STEP_COUNT {
            return Err(FormatError::new(format!(
                "the signal changes its pulse length more than {MAX_RUN_COUNT} times"
            )));
        }
        Ok(())
    }

    fn add_pulses(&mut self, length: u32, count: u16) -> Result<()> {
        self.count_step()?;
        match self.runs[self.first_open_run..].last_mut() {
            _ if length == 0 || count == 0 => {}
            Some(last)
                if last.length == length
                    && last.is_high_at(last.count) == self.is_high
                    && let Some(total) = last.count.checked_add(count) =>
            {
                last.count = total
            }
            _ => self.runs.push(PulseRun { length, count, starts_high: self.is_high, is_pause: false }),
        }
        self.is_high ^= count % 2 == 1;
        Ok(())
    }

    /// The first millisecond completes the last pulse with an edge, and the rest is low.
    fn add_pause(&mut self, milliseconds: u16) {
        if milliseconds > 0 {
            let parts = [(1, std::mem::take(&mut self.is_high)), (u32::from(milliseconds) - 1, false)];
            for (duration, starts_high) in parts.into_iter().filter(|&(duration, _)| duration > 0) {
                self.runs.push(PulseRun { length: duration * MILLISECOND, count: 1, starts_high, is_pause: true });
            }
        }
    }

    /// Returns the pause after `block`, in milliseconds.
    fn add_block(&mut self, block: &TapeBlock) -> Result<u16> {
        let (body, items) = (&block.body, block.items());
        let word = |offset: usize| read_word(body, offset);
        match block.id {
            block::STANDARD => {
                let is_header = items.first().is_some_and(|&flag| flag < 0x80);
                self.add_leader(
                    PILOT_PULSE,
                    if is_header { HEADER_PILOT_COUNT } else { DATA_PILOT_COUNT },
                    SYNC_PULSES,
                )?;
                self.add_bits(items, 8, [ZERO_PULSE, ONE_PULSE]).map(|()| word(0))
            }
            block::TURBO => {
                self.add_leader(word(0), word(10), [word(2), word(4)])?;
                self.add_bits(items, body[12], [word(6), word(8)]).map(|()| word(13))
            }
            block::PURE_TONE => self.add_pulses(word(0).into(), word(2)).map(|()| 0),
            block::PULSE_SEQUENCE => items
                .as_chunks::<2>()
                .0
                .iter()
                .try_for_each(|length| self.add_pulses(read_word(length, 0).into(), 1))
                .map(|()| 0),
            block::PURE_DATA => self.add_bits(items, body[4], [word(0), word(2)]).map(|()| word(5)),
            block::DIRECT_RECORDING => self.add_samples(items, body[4], word(0)).map(|()| word(2)),
            block::CSW_RECORDING => self.add_csw_recording(ByteReader::new(items)),
            block::GENERALIZED_DATA => self.add_generalized_data(ByteReader::new(items)),
            block::PAUSE => Ok(if word(0) == 0 { STOP_MILLISECONDS } else { word(0) }),
            block::SET_LEVEL => {
                self.is_high = items.first() == Some(&1);
                Ok(0)
            }
            _ => Ok(0),
        }
    }

    fn add_leader(&mut self, pilot_length: u16, pilot_count: u16, sync_lengths: [u16; 2]) -> Result<()> {
        self.add_pulses(pilot_length.into(), pilot_count)?;
        sync_lengths.into_iter().try_for_each(|length| self.add_pulses(length.into(), 1))
    }

    /// `lengths` are those of the two pulses of a 0 and of a 1.
    fn add_bits(&mut self, bytes: &[u8], last_bit_count: u8, lengths: [u16; 2]) -> Result<()> {
        self.first_bit_run = self.close_runs();
        iter_bits(bytes, last_bit_count).try_for_each(|bit| self.add_pulses(lengths[usize::from(bit)].into(), 2))
    }

    fn add_samples(&mut self, bytes: &[u8], last_bit_count: u8, sample_length: u16) -> Result<()> {
        let mut samples = iter_bits(bytes, last_bit_count).peekable();
        while let Some(is_high) = samples.next() {
            let mut sample_count = 1;
            while sample_count < u16::MAX && samples.next_if_eq(&is_high).is_some() {
                sample_count += 1;
            }
            self.is_high = is_high;
            self.add_pulses(u32::from(sample_count) * u32::from(sample_length), 1)?;
        }
        Ok(())
    }

    fn add_csw_recording(&mut self, mut reader: ByteReader) -> Result<u16> {
        let header = reader.take(10, "the recording's header")?;
        let sample_rate = read_little_endian(&header[2..5]) as u64;
        let mut inflated = Vec::new();
        let mut reader = match (header[5], sample_rate) {
            (_, 0) => return Err(FormatError::new("its sample rate is 0")),
            (1, _) => reader,
            (2, _) => {
                let mut decoder = flate2::read::ZlibDecoder::new(reader.rest()).take(SIZE_LIMIT as u64);
                decoder.read_to_end(&mut inflated).map_err(|_| FormatError::new("its compressed data is corrupt"))?;
                ByteReader::new(&inflated)
            }
            (method, _) => return Err(FormatError::new(format!("its compression method {method} is unknown"))),
        };
        while !reader.is_at_end() {
            let sample_count = match reader.read_number(1, "a pulse")? {
                0 => reader.read_number(4, "a long pulse")?,
                sample_count => sample_count,
            };
            self.add_pulses((sample_count as u64 * TAPE_CLOCK_HZ / sample_rate).try_into().unwrap_or(u32::MAX), 1)?;
        }
        Ok(read_word(header, 0))
    }

    fn add_generalized_data(&mut self, mut reader: ByteReader) -> Result<u16> {
        let header = reader.take(14, "the block's header")?;
        let (pilot_count, pilot_symbols) = read_symbol_table(&mut reader, &header[2..8])?;
        for _ in 0..pilot_count {
            let entry = reader.take(3, "the pilot tone")?;
            for _ in 0..read_word(entry, 1) {
                self.add_symbol(&pilot_symbols, entry[0].into())?;
            }
        }
        let (data_count, data_symbols) = read_symbol_table(&mut reader, &header[8..14])?;
        let bit_count = data_symbols.len().next_power_of_two().ilog2() as usize;
        let mut bits = iter_bits(reader.take(data_count.saturating_mul(bit_count).div_ceil(8), "the data")?, 8);
        for _ in 0..data_count {
            let index = bits.by_ref().take(bit_count).fold(0, |index, bit| index << 1 | usize::from(bit));
            self.add_symbol(&data_symbols, index)?;
        }
        Ok(read_word(header, 0))
    }

    /// A symbol is a byte that selects its first level, and pulse lengths up to the first 0.
    fn add_symbol(&mut self, symbols: &[&[u8]], index: usize) -> Result<()> {
        self.count_step()?;
        let symbol = symbols.get(index).ok_or_else(|| FormatError::new(format!("its symbol {index} is undefined")))?;
        self.is_high = [self.is_high, !self.is_high, false, true][usize::from(symbol[0] & 3)];
        let lengths = symbol[1..].as_chunks::<2>().0.iter().map(|length| read_word(length, 0));
        lengths.take_while(|&length| length > 0).try_for_each(|length| self.add_pulses(length.into(), 1))
    }
}

/// `header` holds the length of a stream, the pulses in a symbol, and the symbol count. Returns that length and the symbols.
fn read_symbol_table<'a>(reader: &mut ByteReader<'a>, header: &[u8]) -> Result<(usize, Vec<&'a [u8]>)> {
    let stream_length = read_little_endian(&header[..4]);
    let symbol_size = 1 + 2 * usize::from(header[4]);
    let symbol_count = if stream_length == 0 { 0 } else { usize::from(header[5].wrapping_sub(1)) + 1 };
    Ok((stream_length, reader.take(symbol_count * symbol_size, "the symbol table")?.chunks(symbol_size).collect()))
}

/// The most significant bit of each byte is first. The last byte has only `last_bit_count` bits.
fn iter_bits(bytes: &[u8], last_bit_count: u8) -> impl Iterator<Item = bool> {
    let bit_count = (8 * bytes.len()).saturating_sub(8u8.saturating_sub(last_bit_count).into());
    (0..bit_count).map(|index| bytes[index / 8] << (index % 8) & 0x80 != 0)
}
