//! The directory listing.

use super::commands::{split_assignment, split_names};
use super::strip_command_prefix;
use crate::formats::disk::{Disk, DiskFile, NAME_LENGTH};

const SHIFTED_SPACE: u8 = 0xA0;

/// Builds the directory as a BASIC program whose line numbers are the block counts. `request` is a dollar sign,
/// optionally followed by `:PATTERN,PATTERN=TYPE`.
pub(super) fn build_listing(disk: &Disk, request: &[u8]) -> Vec<u8> {
    let filter = if request.contains(&b':') { strip_command_prefix(request) } else { b"*" };
    let (patterns, kind_name) = split_assignment(filter).unwrap_or((filter, b""));
    let is_listed = |file: &&DiskFile| {
        split_names(patterns).any(|pattern| file.matches(pattern))
            && kind_name.first().is_none_or(|&letter| file.kind.name().as_bytes()[0] == letter)
    };
    let spaces = |count: usize| vec![b' '; count];
    let padding = |name: &[u8]| spaces(NAME_LENGTH.saturating_sub(name.len()));
    let mut program = vec![0x01, 0x04];
    let mut push_line = |number: usize, parts: &[&[u8]]| {
        program.extend([&[1, 1][..], &(number as u16).to_le_bytes(), &parts.concat(), &[0]].concat());
    };
    let id = disk.read_id().map(|byte| if byte == SHIFTED_SPACE { b' ' } else { byte });
    push_line(0, &[b"\x12\"", &disk.name, &padding(&disk.name), b"\" ", &id]);
    for file in disk.files.iter().filter(is_listed) {
        let indent = 4usize.saturating_sub(file.count_blocks().to_string().len());
        let (before, after, kind) = (spaces(indent), spaces(5 - indent), file.kind.name().as_bytes());
        push_line(file.count_blocks(), &[&before, b"\"", &file.name, b"\"", &padding(&file.name), b" ", kind, &after]);
    }
    push_line(disk.count_free_blocks(), &[b"BLOCKS FREE.", &spaces(13)]);
    program.extend([0, 0]);
    program
}
