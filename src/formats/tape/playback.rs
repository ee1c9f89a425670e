//! The order in which a tape's blocks are played, after its jumps, loops and calls.

use rustc_hash::FxHashMap;

use super::TapeBlock;
use super::block::PlaybackControl;
use crate::formats::{FormatError, SIZE_LIMIT};

const MAX_PLAYED_BLOCK_COUNT: usize = 4 * super::MAX_BLOCK_COUNT;

pub(super) struct Playback {
    pub block_indices: Vec<usize>,
    /// Set if `block_indices` was truncated at a limit.
    pub overflow: Option<FormatError>,
    /// For an endless tape, the index into `block_indices` at which playback continues after the last one.
    pub repeat_position: Option<usize>,
}

/// TZX forbids nested loops and nested calls, so neither needs a stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PlaybackState {
    block_index: usize,
    /// The index of the loop's first block, and the remaining iteration count.
    active_loop: Option<(usize, u16)>,
    /// The index of the call block, and the number of its calls that have been made.
    active_call: Option<(usize, usize)>,
}

impl PlaybackState {
    /// Returns the index of the next block, or `None` for a target before the first block.
    fn advance(&mut self, blocks: &[TapeBlock]) -> Option<usize> {
        let next_index = self.block_index + 1;
        match blocks[self.block_index].decode_control() {
            PlaybackControl::Next => {}
            PlaybackControl::Jump { offset } => return self.block_index.checked_add_signed(offset.into()),
            PlaybackControl::LoopStart { repeat_count } => self.active_loop = Some((next_index, repeat_count)),
            PlaybackControl::LoopEnd => {
                if let Some((first_index, remaining_count @ 2..)) = self.active_loop.take() {
                    self.active_loop = Some((first_index, remaining_count - 1));
                    return Some(first_index);
                }
            }
            PlaybackControl::Call { .. } => return self.start_call(blocks, self.block_index, 0),
            PlaybackControl::Return => {
                if let Some((call_index, call_count)) = self.active_call {
                    return self.start_call(blocks, call_index, call_count);
                }
            }
        }
        Some(next_index)
    }

    fn start_call(&mut self, blocks: &[TapeBlock], call_index: usize, call_count: usize) -> Option<usize> {
        if let PlaybackControl::Call { offsets } = blocks[call_index].decode_control()
            && let Some(&offset) = offsets.get(call_count)
        {
            self.active_call = Some((call_index, call_count + 1));
            return call_index.checked_add_signed(i16::from_le_bytes(offset).into());
        }
        self.active_call = None;
        Some(call_index + 1)
    }
}

/// Plays from `start_index` until the tape ends, a jump leaves it, or playback would repeat for ever.
pub(super) fn trace_playback(blocks: &[TapeBlock], start_index: usize) -> Playback {
    let mut state = PlaybackState { block_index: start_index, active_loop: None, active_call: None };
    let mut visited_states = FxHashMap::default();
    let mut block_indices = Vec::new();
    let mut byte_count = 0;
    while let Some(block) = blocks.get(state.block_index) {
        if let repeat_position @ Some(_) = visited_states.insert(state, block_indices.len()) {
            return Playback { block_indices, overflow: None, repeat_position };
        }
        byte_count += block.items().len();
        if block_indices.len() == MAX_PLAYED_BLOCK_COUNT || byte_count > SIZE_LIMIT {
            let message = format!(
                "the tape's loops and calls expand to more than {MAX_PLAYED_BLOCK_COUNT} blocks or {} MB",
                SIZE_LIMIT >> 20
            );
            let overflow = Some(FormatError { message, offset: block.offset });
            return Playback { block_indices, overflow, repeat_position: None };
        }
        block_indices.push(state.block_index);
        let Some(next_index) = state.advance(blocks) else { break };
        state.block_index = next_index;
    }
    Playback { block_indices, overflow: None, repeat_position: None }
}
