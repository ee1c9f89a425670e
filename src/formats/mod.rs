//! Parsers and encoders for tapes, snapshots, disks and pictures. They do no I/O.

pub mod archive;
pub mod bitmap_set;
pub(crate) mod compression;
pub mod disk;
pub mod dsk;
mod error;
mod format;
pub mod hex_dump;
pub mod media;
pub mod medium;
mod reader;
pub mod screen;
pub mod selector;
pub mod snapshot;
pub mod state;
pub mod tape;
#[cfg(test)]
mod tests;
pub mod text;

pub use error::{FormatError, Result};
pub use format::Format;

use std::path::Path;

use disk::Disk;
use dsk::DskImage;
use screen::Screen;
use snapshot::Snapshot;
use tape::Tape;

/// The maximum length in bytes of a file, and of the extracted members of a ZIP together.
pub const SIZE_LIMIT: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Image {
    Tape(Tape),
    Snapshot(Snapshot),
    Screen(Screen),
    /// Any C64 container, including a single `.prg`.
    Disk(Disk),
    /// A disk of the +3.
    Dsk(DskImage),
}

impl Image {
    /// `name` is the file name. Its extension identifies formats that have no signature.
    pub fn read(bytes: &[u8], name: &str) -> Result<Image> {
        let format = Format::detect(bytes, name)
            .ok_or_else(|| FormatError::new("this is not a tape, snapshot, screen, disk or program file"))?;
        if bytes.is_empty() {
            return Err(FormatError::new(format!("the .{} file is empty", format.extension())));
        }
        Ok(match format {
            Format::Tap => Image::Tape(Tape::from_tap(bytes)?),
            Format::Tzx => Image::Tape(Tape::from_tzx(bytes)?),
            Format::Dsk => Image::Dsk(DskImage::from_dsk(bytes)?),
            Format::Z80 => Image::Snapshot(Snapshot::from_z80(bytes)?),
            Format::Sna => Image::Snapshot(Snapshot::from_sna(bytes)?),
            Format::Szx => Image::Snapshot(Snapshot::from_szx(bytes)?),
            Format::Scr => Image::Screen(Screen::from_scr(bytes)?),
            Format::Prg => Image::Disk(Disk::from_prg(bytes, name)?),
            Format::P00 => Image::Disk(Disk::from_p00(bytes, name)?),
            Format::T64 => Image::Disk(Disk::from_t64(bytes)?),
            Format::C64Tap => Image::Disk(Disk::from_tap(bytes)?),
            Format::D64 => Image::Disk(Disk::from_d64(bytes)?),
        })
    }

    /// Fails for a conversion that needs emulation, such as a tape to a snapshot.
    pub fn write(&self, format: Format) -> Result<Vec<u8>> {
        match (self, format) {
            (Image::Tape(tape), Format::Tap) => tape.to_tap(),
            (Image::Tape(tape), Format::Tzx) => Ok(tape.to_tzx()),
            (Image::Dsk(disk), Format::Dsk) => disk.to_dsk(),
            (Image::Snapshot(snapshot), Format::Z80) => Ok(snapshot.to_z80()),
            (Image::Snapshot(snapshot), Format::Szx) => Ok(snapshot.to_szx()),
            (Image::Snapshot(snapshot), Format::Scr) => Ok(snapshot.extract_screen().bytes().to_vec()),
            (Image::Screen(screen), Format::Scr) => Ok(screen.bytes().to_vec()),
            (Image::Disk(disk), Format::Prg) => Ok(disk.files[disk.find_program(None)?].bytes.clone()),
            (Image::Disk(disk), Format::D64) => disk.to_d64(),
            _ => Err(FormatError::new(format!("this image cannot be written as .{}", format.extension()))),
        }
    }

    /// A format that can store this kind of image.
    pub fn native_format(&self) -> Format {
        match self {
            Image::Tape(_) => Format::Tzx,
            Image::Dsk(_) => Format::Dsk,
            Image::Snapshot(_) => Format::Z80,
            Image::Screen(_) => Format::Scr,
            Image::Disk(_) => Format::D64,
        }
    }
}

/// Returns the last component of `path`, without its extension.
pub fn get_file_stem(path: impl AsRef<Path>) -> String {
    path.as_ref().file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
