//! Spectrum tapes. Every block is kept, so that replacing one file does not change the other blocks.

mod block;
mod decoder;
mod file;
mod playback;
mod signal;
mod wav;

pub use block::TapeBlock;
pub use decoder::DataBlock;
pub use file::{TapeFile, TapeFileKind, TapeHeader};
pub use signal::{DataSpan, PulseRun, TAPE_CLOCK_HZ, TapeSignal};
pub use wav::has_wav_extension;

use rustc_hash::FxHashSet;

use self::block::BlockSignal;
use self::decoder::{DecodedBlocks, decode_blocks};
use self::playback::{Playback, trace_playback};
use super::reader::{ByteReader, read_word};
use super::screen::{self, Screen};
use super::{FormatError, Result, selector};

pub(super) const TZX_SIGNATURE: &[u8] = b"ZXTape!\x1A";
const TZX_VERSION: [u8; 2] = [1, 20];
const MAX_BLOCK_COUNT: usize = 65_536;

pub const HEADER_FLAG: u8 = 0x00;
pub const DATA_FLAG: u8 = 0xFF;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tape {
    pub blocks: Vec<TapeBlock>,
    /// The version of the `.tzx` that the tape was read from, unless it is `TZX_VERSION`.
    version: Option<[u8; 2]>,
}

pub(super) fn starts_with_header(bytes: &[u8]) -> bool {
    bytes
        .get(..21)
        .is_some_and(|start| read_word(start, 0) == 19 && start[2] == HEADER_FLAG && compute_parity(&start[2..]) == 0)
}

fn compute_parity(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |parity, byte| parity ^ byte)
}

impl Tape {
    pub fn from_tap(bytes: &[u8]) -> Result<Tape> {
        Self::read_blocks(ByteReader::new(bytes), TapeBlock::read_tap)
    }

    pub fn from_tzx(bytes: &[u8]) -> Result<Tape> {
        let mut reader = ByteReader::new(bytes);
        let header = reader.take(10, "the .tzx header")?;
        if !header.starts_with(TZX_SIGNATURE) {
            return Err(FormatError::at(0, "a .tzx file starts with \"ZXTape!\", but this does not"));
        }
        let version = Some([header[8], header[9]]).filter(|&version| version != TZX_VERSION);
        let tape = Tape { version, ..Self::read_blocks(reader, TapeBlock::read_tzx)? };
        trace_playback(&tape.blocks, 0).overflow.map_or(Ok(tape), Err)
    }

    /// Each of `blocks` runs from its flag to its checksum.
    pub fn from_data_blocks(blocks: &[impl AsRef<[u8]>]) -> Result<Tape> {
        let create_block = |bytes: &[u8]| match u16::try_from(bytes.len()) {
            Ok(_) => Ok(TapeBlock::from_data(bytes)),
            Err(_) => Err(FormatError::new(format!("a block of {} bytes is too long for a tape image", bytes.len()))),
        };
        Ok(Tape { blocks: blocks.iter().map(AsRef::as_ref).map(create_block).collect::<Result<_>>()?, version: None })
    }

    /// Gives the data block at each index the data of its replacement, and keeps its timings.
    pub(super) fn replace_data<'a>(&mut self, replacements: impl Iterator<Item = (usize, &'a TapeBlock)>) {
        for (index, replacement) in replacements {
            self.blocks[index].set_data(replacement.items());
        }
    }

    fn read_blocks(mut reader: ByteReader, read: fn(&mut ByteReader, &str) -> Result<TapeBlock>) -> Result<Tape> {
        let mut blocks = Vec::new();
        while !reader.is_at_end() {
            if blocks.len() == MAX_BLOCK_COUNT {
                return Err(FormatError::at(reader.offset, format!("the tape has more than {MAX_BLOCK_COUNT} blocks")));
            }
            blocks.push(read(&mut reader, &format!("block {}", blocks.len() + 1))?);
        }
        Ok(Tape { blocks, version: None })
    }

    /// Writes the data blocks in playback order, and then those that playback skips. Pauses and descriptions are
    /// omitted. Fails if the tape has a signal that `.tap` cannot store.
    pub fn to_tap(&self) -> Result<Vec<u8>> {
        if let Some(reason) = self.describe_custom_loader() {
            return Err(FormatError::new(format!("{reason}, which a .tap cannot hold; write a .tzx")));
        }
        let mut bytes = Vec::new();
        for block in self.decode().into_iter().flat_map(|decoded| decoded.data_blocks) {
            bytes.extend((block.bytes.len() as u16).to_le_bytes());
            bytes.extend(block.bytes);
        }
        Ok(bytes)
    }

    pub fn to_tzx(&self) -> Vec<u8> {
        let mut bytes = [TZX_SIGNATURE, &self.version.unwrap_or(TZX_VERSION)].concat();
        for block in &self.blocks {
            block.write_tzx(&mut bytes);
        }
        bytes
    }

    /// Decodes the blocks that playback reaches, and separately those that it skips.
    fn decode(&self) -> [DecodedBlocks<'_>; 2] {
        let played_indices = trace_playback(&self.blocks, 0).block_indices;
        let played_set: FxHashSet<usize> = played_indices.iter().copied().collect();
        let skipped_indices: Vec<usize> = (0..self.blocks.len()).filter(|index| !played_set.contains(index)).collect();
        [played_indices, skipped_indices].map(|indices| decode_blocks(&self.blocks, &indices))
    }

    /// Returns the data blocks in playback order, and the position among them of the block at `block_index`.
    /// If playback from the start skips that block, playback starts at it.
    pub fn play_from(&self, block_index: usize) -> (Vec<DataBlock<'_>>, usize) {
        let data_blocks = decode_blocks(&self.blocks, &self.trace_through(block_index).block_indices).data_blocks;
        let position = data_blocks.iter().position(|block| block.block_index == block_index);
        (data_blocks, position.unwrap_or(0))
    }

    fn trace_through(&self, block_index: usize) -> Playback {
        let playback = trace_playback(&self.blocks, 0);
        if block_index >= self.blocks.len() || playback.block_indices.contains(&block_index) {
            return playback;
        }
        let is_leader = |block: &&TapeBlock| matches!(block.decode_signal(), BlockSignal::Pulses { .. });
        let leader_length = self.blocks[..block_index].iter().rev().take_while(is_leader).count();
        trace_playback(&self.blocks, block_index - leader_length)
    }

    /// The signal of the playback that [`Tape::play_from`] makes for `block_index`.
    pub fn render_signal(&self, block_index: usize) -> Result<TapeSignal> {
        TapeSignal::render(&self.blocks, &self.trace_through(block_index))
    }

    /// Whether the tape has a signal or an order that its data blocks alone do not give.
    pub fn has_custom_signal(&self) -> bool {
        self.blocks.iter().any(|block| (block::TURBO..=block::GENERALIZED_DATA).contains(&block.id))
            || self.describe_endless_loop().is_some()
    }

    /// Describes the last file, if the tape ends before its data does.
    pub fn describe_truncation(&self) -> Option<String> {
        let file = self.list_files().pop().filter(|file| file.data.len() < file.header.length.into())?;
        let is_last = self.blocks[file.data_block.unwrap_or(file.header_block) + 1..]
            .iter()
            .all(|block| matches!(block.decode_signal(), BlockSignal::None));
        let (name, length) = (file.header.format_name(), file.header.length);
        is_last.then(|| {
            format!("the tape is truncated: it ends after {} of the {length} bytes of {name:?}", file.data.len())
        })
    }

    pub fn describe_endless_loop(&self) -> Option<String> {
        let Playback { block_indices, repeat_position, .. } = trace_playback(&self.blocks, 0);
        let (target, last) = (block_indices[repeat_position?], block_indices.last()?);
        Some(format!("the tape never ends: block {} leads back to block {}", last + 1, target + 1))
    }

    /// Describes the first block that the ROM's loader cannot read, if there is one.
    pub fn describe_custom_loader(&self) -> Option<String> {
        let (block_index, description) = self.decode().into_iter().find_map(|decoded| decoded.custom_signal)?;
        Some(format!("the tape needs a custom loader: block {} is {description}", block_index + 1))
    }

    /// Each header with the data that follows it: in playback order, and then those that playback skips.
    /// Blocks without a header are not files.
    pub fn list_files(&self) -> Vec<TapeFile> {
        let mut files = Vec::new();
        let mut seen_headers = FxHashSet::default();
        for DecodedBlocks { data_blocks, .. } in self.decode() {
            for (position, &block) in data_blocks.iter().enumerate() {
                if seen_headers.insert(block.block_index) {
                    files.extend(self.read_file(block, data_blocks.get(position + 1).copied()));
                }
            }
        }
        files
    }

    /// Returns `None` unless `header_block` is a header.
    fn read_file(&self, header_block: DataBlock, next_block: Option<DataBlock>) -> Option<TapeFile> {
        let header = TapeHeader::read(header_block.bytes)?;
        let body = next_block.filter(|block| block.bytes.len() >= 2 && TapeHeader::read(block.bytes).is_none());
        let content = body.map_or(&[][..], |block| &block.bytes[1..block.bytes.len() - 1]);
        let defect = match body {
            _ if compute_parity(header_block.bytes) != 0 => {
                Some((header_block, "its header has a wrong checksum".to_owned()))
            }
            None => Some((header_block, "no data follows its header".to_owned())),
            Some(block) if content.len() < usize::from(header.length) => {
                Some((block, format!("its header declares {} bytes, but {} follow", header.length, content.len())))
            }
            Some(block) if compute_parity(block.bytes) != 0 => {
                Some((block, "its data has a wrong checksum".to_owned()))
            }
            Some(_) => None,
        };
        let damage = defect.map(|(DataBlock { block_index, .. }, defect)| FormatError {
            message: format!("{:?} is corrupt in block {}: {defect}", header.format_name(), block_index + 1),
            offset: self.blocks[block_index].offset,
        });
        Some(TapeFile {
            header,
            data: content[..content.len().min(header.length.into())].to_vec(),
            damage,
            header_block: header_block.block_index,
            data_block: body.map(|block| block.block_index),
        })
    }

    /// The first code file that loads into the screen, or else the first data block with a screen's length.
    pub fn find_screen(&self) -> Option<Screen> {
        for TapeFile { header, data, damage, .. } in self.list_files() {
            if header.kind == TapeFileKind::Code && header.parameter1 == screen::ADDRESS && damage.is_none() {
                return Some(Screen::from_prefix(&data));
            }
        }
        let (data_blocks, _) = self.play_from(0);
        let block = data_blocks.iter().find(|block| block.bytes.len() == screen::LENGTH + 2)?;
        Some(Screen::from_prefix(&block.bytes[1..]))
    }

    /// The BASIC program that `name` selects, or the first. Fails if that file is corrupt.
    pub fn find_program(&self, name: Option<&str>) -> Result<TapeFile> {
        let mut programs = self.list_files();
        programs.retain(|file| file.header.kind == TapeFileKind::Program);
        let index = match name {
            Some(name) => {
                let names: Vec<_> = programs.iter().map(|file| file.header.format_name()).collect();
                selector::find_index(&names, name, "tape")?
            }
            None if programs.is_empty() => {
                let reason = self.describe_custom_loader().map_or(String::new(), |reason| format!("; {reason}"));
                return Err(FormatError::new(format!("the tape holds no BASIC program{reason}")));
            }
            None => 0,
        };
        let program = programs.swap_remove(index);
        program.damage.clone().map_or(Ok(program), Err)
    }

    /// Appends a file. The header's length is taken from `data`.
    pub fn push_file(&mut self, header: TapeHeader, data: &[u8]) -> Result<()> {
        self.blocks.extend(header.encode_blocks(data)?.map(|bytes| TapeBlock::from_data(&bytes)));
        Ok(())
    }

    /// Appends a block as SAVE makes it, adding the checksum.
    pub fn push_block(&mut self, flag: u8, content: &[u8]) -> Result<()> {
        self.blocks.push(TapeBlock::from_data(&file::encode_block(flag, content)?));
        Ok(())
    }

    /// Changes one of [`Tape::list_files`] in place. The header's length is taken from `data`.
    pub fn replace_file(&mut self, old_file: &TapeFile, header: TapeHeader, data: &[u8]) -> Result<()> {
        if old_file.damage.is_none() && old_file.header == header && old_file.data == data {
            return Ok(());
        }
        let [header_bytes, data_bytes] = header.encode_blocks(data)?;
        self.blocks[old_file.header_block].set_data(&header_bytes);
        match old_file.data_block {
            Some(block) => self.blocks[block].set_data(&data_bytes),
            None => self.blocks.insert(old_file.header_block + 1, TapeBlock::from_data(&data_bytes)),
        }
        Ok(())
    }
}
