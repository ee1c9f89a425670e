//! The files that have been saved on a tape or disk, apart from those that a build puts there.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Medium, MediumFile, TapeData, find_replaced_blocks, list_tape_files, record_tape_file};
use crate::formats::compression::{compress, decompress};
use crate::formats::disk::Disk;
use crate::formats::dsk::{DosFile, DskImage};
use crate::formats::tape::Tape;
use crate::formats::{FormatError, Image, Result};

const DESCRIPTION: &str = "the list of saved files";
const VERSION: u8 = 1;

/// The names of its serialised fields are a stored format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChanges {
    written: Vec<MediumFile>,
    /// The keys of the deleted files. Only a disk can delete one.
    deleted: Vec<Vec<u8>>,
}

impl FileChanges {
    pub fn from_files(written: Vec<MediumFile>) -> FileChanges {
        FileChanges { written, deleted: Vec::new() }
    }

    /// Returns the changes that turn `before` into `after`.
    pub fn compute(before: &Medium, after: &Medium) -> FileChanges {
        let (old_files, mut written) = (before.list_files(), after.list_files());
        let new_keys: Vec<Vec<u8>> = written.iter().map(MediumFile::compute_key).collect();
        let deleted = old_files.iter().map(MediumFile::compute_key).filter(|key| !new_keys.contains(key)).collect();
        written.retain(|file| !old_files.contains(file));
        FileChanges { written, deleted }
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty() && self.deleted.is_empty()
    }

    pub fn contains(&self, file: &MediumFile) -> bool {
        self.written.contains(file)
    }

    /// Returns the effect of these changes followed by `later`.
    pub fn merge(&self, later: FileChanges) -> FileChanges {
        let later_keys: Vec<Vec<u8>> =
            later.written.iter().map(MediumFile::compute_key).chain(later.deleted.iter().cloned()).collect();
        let mut merged = self.clone();
        merged.written.retain(|file| !later_keys.contains(&file.compute_key()));
        merged.deleted.retain(|key| !later_keys.contains(key));
        merged.written.extend(later.written);
        merged.deleted.extend(later.deleted);
        merged
    }

    /// Ignores the files of a tape.
    pub fn apply_to_disk(&self, disk: &mut Disk) {
        disk.files.retain(|file| !self.deleted.contains(&file.name));
        for file in &self.written {
            let MediumFile::Disk(file) = file else { continue };
            match disk.files.iter_mut().find(|old| old.name == file.name) {
                Some(old) => old.clone_from(file),
                None => disk.files.push(file.clone()),
            }
        }
    }

    /// A file of a tape is stored under its name, unless it has no header. Stops at a file that does not fit.
    pub fn apply_to_dsk(&self, disk: &mut DskImage) -> Result<()> {
        for name in &self.deleted {
            disk.delete_file(name);
        }
        for file in &self.written {
            if let MediumFile::Dos(file) = file {
                disk.write_file(file)?;
            } else if let Some(header) = file.read_tape_header() {
                disk.write_file(&DosFile::with_header(
                    DosFile::encode_name(&header.format_name()),
                    header,
                    file.content(),
                ))?;
            }
        }
        Ok(())
    }

    /// Ignores the files of a disk. No block changes its index.
    pub fn apply_to_blocks(&self, blocks: &mut Vec<TapeData>) {
        for file in self.list_missing_files(blocks) {
            record_tape_file(blocks, file);
        }
    }

    fn list_missing_files(&self, blocks: &[TapeData]) -> Vec<&MediumFile> {
        let present_files = list_tape_files(blocks);
        self.written.iter().filter(|file| present_files.iter().all(|(_, present)| present != *file)).collect()
    }

    /// Keeps the other blocks or sectors of `image`.
    pub fn apply_to_image(&self, image: &mut Image) -> Result<()> {
        match image {
            Image::Disk(disk) => self.apply_to_disk(disk),
            Image::Dsk(disk) => self.apply_to_dsk(disk)?,
            Image::Tape(tape) => {
                let (indices, blocks): (Vec<usize>, Vec<TapeData>) =
                    tape.play_from(0).0.iter().map(|block| (block.block_index, Arc::from(block.bytes))).unzip();
                for file in self.list_missing_files(&blocks) {
                    let new_blocks = Tape::from_data_blocks(&file.list_tape_blocks())?.blocks;
                    match find_replaced_blocks(&blocks, file) {
                        Some(range) => tape.replace_data(indices[range].iter().copied().zip(&new_blocks)),
                        None => tape.blocks.extend(new_blocks),
                    }
                }
            }
            Image::Snapshot(_) | Image::Screen(_) => return Err(FormatError::new("only a tape or disk holds files")),
        }
        Ok(())
    }

    /// Returns the version byte, followed by the gzip stream of the JSON.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let json = serde_json::to_vec(self).expect("the changes have no maps, so they always serialise");
        Ok([&[VERSION][..], &compress(&json, DESCRIPTION)?].concat())
    }

    pub fn decode(bytes: &[u8]) -> Result<FileChanges> {
        match bytes.split_first() {
            Some((&VERSION, stream)) => serde_json::from_slice(&decompress(stream, DESCRIPTION)?)
                .map_err(|error| FormatError::new(format!("{DESCRIPTION} is corrupt: {error}"))),
            Some((version, _)) => Err(FormatError::new(format!(
                "{DESCRIPTION} is in version {version} of its format, but this release reads version {VERSION}"
            ))),
            None => Err(FormatError::new(format!("{DESCRIPTION} is empty"))),
        }
    }

    /// Formats [`FileChanges::encode`] as the operand of a script's `files` command.
    pub fn to_hex(&self) -> Result<String> {
        Ok(self.encode()?.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub fn from_hex(text: &str) -> Result<FileChanges> {
        let parse_byte = |start: usize| u8::from_str_radix(text.get(start..start + 2)?, 16).ok();
        let bytes: Option<Vec<u8>> = (0..text.len()).step_by(2).map(parse_byte).collect();
        FileChanges::decode(&bytes.ok_or_else(|| FormatError::new(format!("{DESCRIPTION} is not hexadecimal bytes")))?)
    }
}
