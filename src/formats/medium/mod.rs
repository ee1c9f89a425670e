//! The tape or disk in a running machine, as a list of files.

mod changes;

pub use changes::FileChanges;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::disk::{Disk, DiskFile, DiskFileKind};
use super::dsk::{DosFile, DskImage};
use super::tape::{Tape, TapeFileKind, TapeHeader};
use super::{Format, FormatError, Image, Result};

/// A data block of a tape, from its flag to its checksum.
pub type TapeData = Arc<[u8]>;

/// The flag, the kind and the name at the start of a tape header.
const HEADER_KEY_LENGTH: usize = 12;

/// Clones share the content, and compare equal without reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Medium {
    Tape(Arc<Vec<TapeData>>),
    Disk(Arc<Disk>),
    Dsk(Arc<DskImage>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MediumFile {
    Tape { header: Option<TapeData>, data: TapeData },
    Disk(DiskFile),
    Dos(DosFile),
}

impl Medium {
    /// Has the data blocks of `tape` in playback order.
    pub fn from_tape(tape: &Tape) -> Medium {
        Medium::Tape(Arc::new(tape.play_from(0).0.iter().map(|block| block.bytes.into()).collect()))
    }

    /// `tape` or `disk`.
    pub fn noun(&self) -> &'static str {
        match self {
            Medium::Tape(_) => "tape",
            Medium::Disk(_) | Medium::Dsk(_) => "disk",
        }
    }

    /// The extensions that [`Medium::encode`] accepts, the default first.
    pub fn extensions(&self) -> &'static [&'static str] {
        match self {
            Medium::Tape(_) => &["tap", "tzx"],
            Medium::Disk(_) => &["d64"],
            Medium::Dsk(_) => &["dsk"],
        }
    }

    /// A tape header whose data has not been recorded is not a file.
    pub fn list_files(&self) -> Vec<MediumFile> {
        match self {
            Medium::Tape(blocks) => list_tape_files(blocks).into_iter().map(|(_, file)| file).collect(),
            Medium::Dsk(disk) => disk.list_files().into_iter().map(MediumFile::Dos).collect(),
            Medium::Disk(disk) => disk.files.iter().cloned().map(MediumFile::Disk).collect(),
        }
    }

    /// Encodes the image that the extension of `path` names.
    pub fn encode(&self, path: &std::path::Path) -> Result<Vec<u8>> {
        let format = Format::from_path(path).filter(|format| self.extensions().contains(&format.extension()));
        let format = format.ok_or_else(|| {
            FormatError::new(format!("the name of a {} must end in .{}", self.noun(), self.extensions().join(" or .")))
        })?;
        match self {
            Medium::Tape(blocks) => Image::Tape(Tape::from_data_blocks(blocks)?).write(format),
            Medium::Disk(disk) => disk.to_d64(),
            Medium::Dsk(disk) => disk.to_dsk(),
        }
    }
}

/// Returns each file with the indices of its blocks.
fn list_tape_files(blocks: &[TapeData]) -> Vec<(Range<usize>, MediumFile)> {
    let mut files = Vec::new();
    let mut header: Option<TapeData> = None;
    for (index, block) in blocks.iter().enumerate() {
        if TapeHeader::read(block).is_some() {
            header = Some(block.clone());
        } else {
            let start = index - usize::from(header.is_some());
            files.push((start..index + 1, MediumFile::Tape { header: header.take(), data: block.clone() }));
        }
    }
    files
}

/// Returns the indices of the `blocks` that `file` is recorded over: those of the file with the same kind and name.
/// The first program of a name is kept, because it can be the one that the tape starts with.
fn find_replaced_blocks(blocks: &[TapeData], file: &MediumFile) -> Option<Range<usize>> {
    let is_program = file.read_tape_header()?.kind == TapeFileKind::Program;
    let key = file.compute_key();
    let mut matches = list_tape_files(blocks).into_iter().filter(|(_, other)| other.compute_key() == key);
    Some(matches.nth(is_program.into())?.0)
}

/// Records `file` over its previous version in `blocks`, or else after them. Returns the index of its first block.
pub fn record_tape_file(blocks: &mut Vec<TapeData>, file: &MediumFile) -> usize {
    let range = find_replaced_blocks(blocks, file).unwrap_or(blocks.len()..blocks.len());
    blocks.splice(range.clone(), file.list_tape_blocks());
    range.start
}

impl MediumFile {
    pub fn read_tape_header(&self) -> Option<TapeHeader> {
        let MediumFile::Tape { header, .. } = self else { return None };
        TapeHeader::read(header.as_ref()?)
    }

    fn list_tape_blocks(&self) -> Vec<TapeData> {
        let MediumFile::Tape { header, data } = self else { return Vec::new() };
        header.iter().chain([data]).cloned().collect()
    }

    /// Two versions of a file have the same key. That of a headerless block is its flag and its length.
    fn compute_key(&self) -> Vec<u8> {
        match self {
            MediumFile::Tape { header: Some(header), .. } => header.iter().take(HEADER_KEY_LENGTH).copied().collect(),
            MediumFile::Tape { data, .. } => {
                data.iter().take(1).copied().chain((data.len() as u32).to_le_bytes()).collect()
            }
            MediumFile::Disk(file) => file.name.clone(),
            MediumFile::Dos(file) => file.name.to_vec(),
        }
    }

    /// Empty for a headerless block.
    pub fn format_name(&self) -> String {
        match self {
            MediumFile::Tape { .. } => self.read_tape_header().map_or_default(|header| header.format_name()),
            MediumFile::Disk(file) => file.format_name(),
            MediumFile::Dos(file) => file.format_name(),
        }
    }

    pub fn kind_name(&self) -> &'static str {
        match self {
            MediumFile::Tape { .. } => self.read_tape_header().map_or("Headerless", |header| header.kind.name()),
            MediumFile::Disk(file) => file.kind.name(),
            MediumFile::Dos(file) => file.kind_name(),
        }
    }

    pub fn is_program(&self) -> bool {
        match self {
            MediumFile::Tape { .. } => {
                self.read_tape_header().is_some_and(|header| header.kind == TapeFileKind::Program)
            }
            MediumFile::Disk(file) => file.kind == DiskFileKind::Prg,
            MediumFile::Dos(file) => file.is_program(),
        }
    }

    /// The bytes that LOAD receives: without a tape block's flag and checksum, and with a PRG's load address.
    pub fn content(&self) -> &[u8] {
        match self {
            MediumFile::Tape { data, .. } => data.get(1..data.len().saturating_sub(1)).unwrap_or_default(),
            MediumFile::Disk(file) => &file.bytes,
            MediumFile::Dos(file) => file.content(),
        }
    }

    /// The extensions that are offered for [`MediumFile::extract`], the default first.
    pub fn extensions(&self) -> &'static [&'static str] {
        match self {
            MediumFile::Tape { .. } => &["tap", "bin", "scr"],
            MediumFile::Disk(_) if self.is_program() => &["prg"],
            MediumFile::Disk(_) => &["seq"],
            MediumFile::Dos(file) if file.read_header().is_some() => &["tap", "bin", "scr"],
            MediumFile::Dos(_) => &["bin"],
        }
    }

    /// Suggests a host file name without an extension. It has only letters, digits, `-` and `_`.
    pub fn suggest_file_stem(&self) -> String {
        let name = self.format_name().to_lowercase();
        let stem = name.trim().replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_");
        if stem.is_empty() { "file".to_owned() } else { stem }
    }

    /// Returns an image with only this file if `path` names a tape, and otherwise the file's content.
    pub fn extract(&self, path: &std::path::Path) -> Result<Vec<u8>> {
        match (self, Format::from_path(path)) {
            (MediumFile::Tape { .. }, Some(Format::Tap | Format::Tzx)) => {
                Medium::Tape(Arc::new(self.list_tape_blocks())).encode(path)
            }
            (MediumFile::Dos(file), Some(format @ (Format::Tap | Format::Tzx)))
                if let Some(header) = file.read_header() =>
            {
                let mut tape = Tape::default();
                tape.push_file(header, file.content())?;
                Image::Tape(tape).write(format)
            }
            (MediumFile::Disk(DiskFile { damage: Some(damage), .. }), _) => Err(damage.clone()),
            _ => Ok(self.content().to_vec()),
        }
    }
}
