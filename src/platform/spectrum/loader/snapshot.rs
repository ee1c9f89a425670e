//! Reading a BASIC program from a Spectrum snapshot, and creating a snapshot of one.

use super::SpectrumLoaderError;
use super::boot::load_program;
use super::lost_memory::ensure_snapshot_memory_is_recreated;
use crate::basic::TokenizedProgram;
use crate::common::Model;
use crate::formats::Image;
use crate::formats::snapshot::{BANK_SIZE, BANKS_48K, Snapshot};
use crate::formats::tape::{HEADER_FLAG, TapeFileKind};
use crate::machine::Machine;
use crate::platform::spectrum::hardware::Spectrum;
use crate::project::{Program, ProjectError};

/// System variables.
const VARS: u16 = 23627;
const PROG: u16 = 23635;
const E_LINE: u16 = 23641;
const FIRST_FREE_ADDRESS: usize = 23734;
const END_OF_VARIABLES: u8 = 0x80;
/// The 128K's editor pages this bank in at $C000, over the end of a long program.
pub(super) const EDITOR_BANK: usize = 7;
/// How long a program may run before it has loaded the rest of its tape.
const LOAD_TIMEOUT_FRAMES: u64 = 3000;
/// Frames in which the tape plays do not count for that timeout, up to half an hour of them.
const MAX_PLAYING_FRAMES: u64 = 90_000;

/// The 64K that BASIC sees, with zeros for the ROM.
fn read_basic_memory(snapshot: &Snapshot) -> Vec<u8> {
    let mut memory = snapshot.read_address_space();
    if snapshot.paged_banks()[2] == EDITOR_BANK {
        memory[3 * BANK_SIZE..].copy_from_slice(snapshot.bank(BANKS_48K[2]));
    }
    memory
}

pub(super) fn read_pointer(memory: &[u8], address: u16) -> usize {
    let address = usize::from(address);
    usize::from(u16::from_le_bytes([memory[address], memory[address + 1]]))
}

/// Returns `None` if the system variables do not describe a BASIC program.
pub(super) fn read_program(snapshot: &Snapshot) -> Option<TokenizedProgram> {
    let memory = read_basic_memory(snapshot);
    let [program, variables, edit_line] = [PROG, VARS, E_LINE].map(|address| read_pointer(&memory, address));
    let is_valid = FIRST_FREE_ADDRESS <= program
        && program < variables
        && variables < edit_line
        && memory[edit_line - 1] == END_OF_VARIABLES;
    is_valid.then(|| TokenizedProgram {
        variables: memory[variables..edit_line - 1].to_vec(),
        autostart: Some(u16::from_be_bytes([memory[program], memory[program + 1]])),
        ..TokenizedProgram::new(Model::Spectrum48.dialect(), memory[program..variables].to_vec())
    })
}

/// Returns the snapshot that the text of `program` was read from.
pub(super) fn find_source_snapshot(program: &Program) -> Option<&Snapshot> {
    match program.image()? {
        Image::Snapshot(snapshot) if !program.original_text()?.is_empty() => Some(snapshot),
        _ => None,
    }
}

/// A snapshot's system variables can be in a state from which the ROM's LOAD does not complete.
pub(super) fn ensure_loaded(program: &Program, spectrum: &Spectrum) -> Result<(), ProjectError> {
    if let Some(listing) = program.built_listing()
        && spectrum.peek_bytes(spectrum.peek_word(PROG), listing.program.bytes.len()) != listing.program.bytes
    {
        return Err(SpectrumLoaderError::SnapshotNotLoadable.into());
    }
    Ok(())
}

/// Captures the machine before the first statement or, since a snapshot has no tape, after the last block that
/// `program` loads.
pub(super) fn create_snapshot(program: &Program) -> Result<Snapshot, ProjectError> {
    if find_source_snapshot(program).is_some_and(|snapshot| Model::from(snapshot.machine) != program.model()) {
        ensure_snapshot_memory_is_recreated(program, "a snapshot of another model")?;
    }
    program.model().ensure_bootable()?;
    let mut captured = load_program(program)?;
    let has_load_statement = program.basic().uses_keyword("LOAD") || program.basic().uses_keyword("MERGE");
    if has_load_statement || program.basic().uses_keyword("USR") {
        let mut spectrum = captured.clone();
        let mut instrumentation = spectrum.create_instrumentation();
        let (mut idle_frame_count, mut playing_frame_count) = (0, 0);
        while captured.has_unread_tape()
            && idle_frame_count < LOAD_TIMEOUT_FRAMES
            && playing_frame_count < MAX_PLAYING_FRAMES
        {
            let was_loading = spectrum.is_loading_tape();
            spectrum.run(spectrum.cycle() + program.model().cycles_per_frame(), &mut instrumentation);
            if spectrum.is_loading_tape() {
                playing_frame_count += 1;
                continue;
            }
            idle_frame_count += 1;
            if was_loading || spectrum.unread_tape_blocks().len() < captured.unread_tape_blocks().len() {
                captured = spectrum.clone();
            }
        }
    }
    // The header of another program ends this one's blocks.
    let unread_blocks = captured.unread_tape_blocks().iter();
    let block_count =
        unread_blocks.take_while(|block| !block.starts_with(&[HEADER_FLAG, TapeFileKind::Program as u8])).count();
    if has_load_statement && block_count > 0 {
        return Err(SpectrumLoaderError::TapeBlocksLost { block_count }.into());
    }
    Ok(captured.to_snapshot())
}
