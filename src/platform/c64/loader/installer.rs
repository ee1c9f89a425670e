//! One `.prg` for a listing and its linked machine code.
//!
//! The listing stays at its address, except that a SYS line replaces its first bytes. After it come the blocks of code,
//! those first bytes, and the installer that copies them all into position.

use std::path::Path;

use super::{BASIC_START, C64LoaderError, SYS_TOKEN};
use crate::asm::{self, NoFiles};
use crate::project::{Program, ProjectError};

/// The link, the line number, SYS with five digits, and the three zeros that end the program.
const STUB_LENGTH: usize = 13;
/// The installer runs in the bottom of the stack page, with its table.
const MAX_SEGMENT_COUNT: usize = 24;
const INSTALLER_END: usize = 0x0200;
const BASIC_END: usize = 0xA000;
/// Variables stay between the listing and the code if they have this many bytes there.
const MIN_VARIABLE_SPACE: usize = 4096;

/// Whether the program has linked code, and no LOAD with which it could fetch that itself.
pub(super) fn needs_installer(program: &Program) -> bool {
    program.iter_linked_units().next().is_some() && !program.basic().uses_keyword("LOAD")
}

pub(super) fn create_prg(program: &Program) -> Result<Vec<u8>, ProjectError> {
    let mut prg = program.encode_prg()?;
    if !needs_installer(program) {
        return Ok(prg);
    }
    let listing_end = usize::from(BASIC_START) + prg.len() - 2;
    let mut segments: Vec<(usize, Vec<u8>)> = Vec::new();
    for unit in program.iter_linked_units() {
        segments.extend(
            unit.iter_loaded_blocks().map(|block| (block.start as usize, unit.assembly.block_bytes(block).into())),
        );
    }
    // Those above the listing move up, so they are stored in ascending order, and copied in descending order.
    segments.sort_by_key(|&(address, _)| (address < listing_end, address));
    let variable_space = find_variable_space(listing_end, &segments);
    prg.resize(prg.len().max(2 + STUB_LENGTH), 0);
    segments.push((BASIC_START.into(), prg[2..2 + STUB_LENGTH].into()));
    prg.extend(segments.iter().flat_map(|(_, bytes)| bytes));

    let installer_address = usize::from(BASIC_START) + prg.len() - 2;
    if installer_address + 256 > BASIC_END
        || segments.len() > MAX_SEGMENT_COUNT
        || segments.iter().any(|&(address, _)| address < INSTALLER_END)
    {
        return Err(C64LoaderError::CodeNotInstallable.into());
    }
    let link = (BASIC_START + STUB_LENGTH as u16 - 2).to_le_bytes();
    let stub =
        [&BASIC_START.to_le_bytes()[..], &link, &[0, 0, SYS_TOKEN], format!("{installer_address:05}\0\0\0").as_bytes()]
            .concat();
    prg[..stub.len()].copy_from_slice(&stub);
    let format_row = |(address, bytes): &(usize, Vec<u8>)| {
        let (end, length) = (address + bytes.len(), bytes.len());
        format!("{}, {}, {}, {}", end % 256, end / 256 % 256, length % 256, length.div_ceil(256) % 256)
    };
    let source = format!(
        ".label installer = {installer_address}\n.const segment_count = {}\n.const variables_start = {}\n\
         .const memory_end = {}\n.var table_bytes = List().add({})\n{}",
        segments.len(),
        variable_space.0,
        variable_space.1,
        segments.iter().rev().map(format_row).collect::<Vec<_>>().join(", "),
        include_str!("installer.asm")
    );
    prg.extend(&asm::assemble(&source, Path::new("installer.asm"), &NoFiles).prg[2..]);
    Ok(prg)
}

/// Returns the start and the end of the memory that BASIC may use for variables. `segments` above the listing are sorted.
fn find_variable_space(listing_end: usize, segments: &[(usize, Vec<u8>)]) -> (usize, usize) {
    let inside = segments.iter().filter(|(address, _)| (listing_end..BASIC_END).contains(address));
    let starts = std::iter::once(listing_end).chain(inside.clone().map(|(address, bytes)| address + bytes.len()));
    let gaps = starts.zip(inside.map(|&(address, _)| address).chain([BASIC_END]));
    let rank = |&(start, end): &(usize, usize)| {
        let length = end.saturating_sub(start);
        (start == listing_end && length >= MIN_VARIABLE_SPACE, length)
    };
    gaps.max_by_key(rank).unwrap_or((listing_end, BASIC_END))
}
