//! The tape in a Spectrum. The ROM's hooks take whole blocks from it, and any other loader gets its signal.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::Spectrum;
use super::tape_player::{SignalCursor, TapePlayer};
use crate::formats::Result;
use crate::formats::medium::{FileChanges, Medium, MediumFile, TapeData, record_tape_file};
use crate::formats::tape::{Tape, TapeHeader, TapeSignal};
use crate::machine::Cycle;
use crate::machine::state::{ensure_in_range, is_default};

/// About ten C90 cassettes; a program that saves in a loop must not fill the host's memory.
const MAX_TAPE_BYTES: usize = 8 << 20;

/// The names of its serialised fields are a stored format.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub struct TapeDeck {
    /// Each block includes its flag byte and its checksum.
    blocks: Arc<Vec<TapeData>>,
    /// The index of the first block whose data has not passed the head.
    position: usize,
    /// The number of blocks at the end of `blocks` that SAVE recorded.
    recorded_count: usize,
    /// Set whenever a file loads, so that the search for a missing file rewinds the tape only once.
    pub may_rewind: bool,
    /// `None` if `blocks`, at the ROM's timings, are the whole signal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    custom_tape: Option<Arc<CustomTape>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub player: TapePlayer,
    #[serde(skip)]
    signal: SignalCache,
}

#[derive(Hash, Serialize, Deserialize)]
struct CustomTape {
    tzx: Vec<u8>,
    /// The argument of [`Tape::render_signal`].
    block_index: usize,
}

/// Rendered on first use, and shared by all keyframes. The other fields determine it, so it is not hashed.
#[derive(Clone, Default)]
struct SignalCache(Arc<OnceLock<TapeSignal>>);

impl Hash for SignalCache {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl SignalCache {
    /// A signal that cannot be rendered is empty. The loader reports that before it inserts a tape.
    fn get(&self, custom_tape: Option<&CustomTape>, blocks: &[TapeData]) -> &TapeSignal {
        let render = || match custom_tape {
            Some(CustomTape { tzx, block_index }) => Tape::from_tzx(tzx)?.render_signal(*block_index),
            None => Tape::from_data_blocks(blocks)?.render_signal(0),
        };
        self.0.get_or_init(|| render().unwrap_or_default())
    }
}

impl TapeDeck {
    fn new(tape: &Tape, block_index: usize) -> TapeDeck {
        let (data_blocks, position) = tape.play_from(block_index);
        let blocks = Arc::new(data_blocks.iter().map(|block| Arc::from(block.bytes)).collect());
        let mut deck = TapeDeck { position, blocks, ..TapeDeck::default() };
        if tape.has_custom_signal() {
            deck.custom_tape = Some(Arc::new(CustomTape { tzx: tape.to_tzx(), block_index }));
            let first_run = deck.get_signal().data_spans.get(position).map_or(0, |span| span.runs.start);
            deck.player.cursor = Some(SignalCursor::at_run(first_run));
        }
        deck
    }

    fn get_signal(&self) -> &TapeSignal {
        self.signal.get(self.custom_tape.as_deref(), &self.blocks)
    }

    /// Without a cursor, the head is at the end of the block before `position`.
    fn find_cursor(&self) -> SignalCursor {
        self.player.cursor.unwrap_or_else(|| {
            let TapeSignal { runs, data_spans, .. } = self.get_signal();
            let find_end = |index: usize| data_spans.get(index).map_or(runs.len(), |span| span.runs.end);
            SignalCursor::at_run(self.position.checked_sub(1).map_or(0, find_end))
        })
    }

    /// Whether pulses that belong to no data block come before the next one.
    fn is_custom_signal_next(&self) -> bool {
        self.custom_tape.is_some() && {
            let TapeSignal { runs, data_spans, .. } = self.get_signal();
            let end = data_spans.get(self.position).map_or(runs.len(), |span| span.runs.start);
            runs.get(self.find_cursor().run..end).is_some_and(|runs| runs.iter().any(|run| !run.is_pause))
        }
    }

    /// Whether a loader could get a signal. If so, [`TapePlayer::classify_read`] must follow each read of the port.
    pub fn is_armed(&self) -> bool {
        self.custom_tape.is_some() || self.position + self.recorded_count < self.blocks.len() || self.player.is_playing
    }

    /// Returns the level at `cycle`, which is low while the tape is stopped.
    pub fn read_level(&mut self, cycle: Cycle) -> bool {
        let Some(elapsed) = self.player.record_read(cycle) else { return false };
        let mut cursor = self.find_cursor();
        let signal = self.signal.get(self.custom_tape.as_deref(), &self.blocks);
        let level = cursor.advance(signal, elapsed);
        self.position =
            signal.data_spans.partition_point(|span| span.first_bit_run <= cursor.run).min(self.blocks.len());
        self.player.cursor = Some(cursor);
        self.player.is_playing = level.is_some();
        level == Some(true)
    }

    /// Winds past the next block and returns it. Returns `None` if there is none, or if a custom signal precedes it.
    pub fn take_block(&mut self) -> Option<TapeData> {
        if self.is_custom_signal_next() {
            return None;
        }
        if self.position == self.blocks.len() && std::mem::take(&mut self.may_rewind) {
            self.position = 0;
        }
        let block = self.blocks.get(self.position)?.clone();
        self.position += 1;
        self.player = TapePlayer::default();
        Some(block)
    }

    /// Appends `block`. A file that this completes is moved over its previous version, and the tape is wound back to it
    /// for VERIFY.
    pub fn record_block(&mut self, block: TapeData) {
        if self.blocks.iter().map(|block| block.len()).sum::<usize>() >= MAX_TAPE_BYTES {
            return;
        }
        let blocks = Arc::make_mut(&mut self.blocks);
        let original_count = blocks.len() - self.recorded_count;
        let follows_header = self.recorded_count > 0 && TapeHeader::read(&block).is_none();
        let header = blocks.pop_if(|last| follows_header && TapeHeader::read(last).is_some());
        let index = record_tape_file(blocks, &MediumFile::Tape { header, data: block });
        self.recorded_count = blocks.len() - original_count;
        if index < self.position {
            self.position = index;
            self.player = TapePlayer::default();
        }
        self.invalidate_signal();
    }

    fn invalidate_signal(&mut self) {
        if self.custom_tape.is_none() {
            (self.signal, self.player) = Default::default();
        }
    }

    pub fn read_medium(&self) -> Medium {
        Medium::Tape(self.blocks.clone())
    }

    pub fn apply_changes(&mut self, changes: &FileChanges) {
        let original_count = self.blocks.len() - self.recorded_count;
        changes.apply_to_blocks(Arc::make_mut(&mut self.blocks));
        self.recorded_count = self.blocks.len() - original_count;
        self.invalidate_signal();
    }

    pub fn validate(&self) -> Result<()> {
        ensure_in_range(self.position.max(self.recorded_count) <= self.blocks.len(), "the tape position")
    }
}

impl Spectrum {
    /// Inserts `tape`, positioned at `block_index`, which is an index into [`Tape::blocks`].
    pub fn insert_tape(&mut self, tape: &Tape, block_index: usize) {
        self.state.ports.tape = TapeDeck::new(tape, block_index);
    }

    /// The inserted tape's data blocks after the current position, each from its flag to its checksum.
    pub fn unread_tape_blocks(&self) -> &[Arc<[u8]>] {
        let TapeDeck { blocks, position, recorded_count, .. } = &self.state.ports.tape;
        blocks.get(*position..blocks.len() - recorded_count).unwrap_or_default()
    }

    /// Whether a data block or a custom signal remains on the tape.
    pub fn has_unread_tape(&self) -> bool {
        !self.unread_tape_blocks().is_empty() || self.state.ports.tape.is_custom_signal_next()
    }
}
