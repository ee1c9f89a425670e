//! The tape, disk, snapshot or screen that a program was opened from.

use std::path::Path;

use super::open::ProgramOpener;
use super::{Program, ProgramOptions, ProjectError};
use crate::formats::disk::{DiskFile, DiskFileKind};
use crate::formats::dsk::DosFile;
use crate::formats::screen::Screen;
use crate::formats::tape::{TapeFile, TapeFileKind};
use crate::formats::{Format, Image, selector};

#[derive(Debug)]
pub(super) struct ImageOrigin {
    pub image: Image,
    pub location: ImageLocation,
    /// The source text as it was opened.
    pub text: String,
}

/// The part of an image that was opened.
#[derive(Debug)]
pub enum ImageLocation {
    TapeFile(TapeFile),
    /// An index into the disk's files.
    DiskFile(usize),
    /// The picture of a `.scr`, or of a tape that has no program.
    Screen(Screen),
    /// A snapshot, a disk that starts from its boot sector, or a tape with neither a program nor a picture.
    WholeImage,
}

/// One of the files on a tape or disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageEntry {
    pub name: String,
    pub kind: &'static str,
    pub length: usize,
    pub is_program: bool,
    /// For a program, the [`ProgramOptions::selector`] that opens it: its name, or its number if the name is ambiguous.
    pub selector: Option<String>,
}

impl Program {
    /// The image that the program was opened from, without later edits.
    pub fn image(&self) -> Option<&Image> {
        Some(&self.origin.as_ref()?.image)
    }

    pub(crate) fn image_location(&self) -> Option<&ImageLocation> {
        Some(&self.origin.as_ref()?.location)
    }

    /// The source text that was read from [`Program::image`].
    pub(crate) fn original_text(&self) -> Option<&str> {
        Some(&self.origin.as_ref()?.text)
    }

    /// The image, unless the text has been edited since it was opened.
    pub(crate) fn unedited_image(&self) -> Option<&Image> {
        if self.original_text()? == self.text() { self.image() } else { None }
    }

    /// Lists the files of the tape or disk that the program was opened from.
    pub fn list_image_entries(&self) -> Vec<ImageEntry> {
        self.image().map_or_default(list_entries)
    }

    /// Returns the index of this program among the programs of its tape or disk.
    fn find_program_index(&self) -> Option<usize> {
        match (self.image()?, self.image_location()?) {
            (Image::Tape(tape), ImageLocation::TapeFile(own_file)) => {
                let mut programs =
                    tape.list_files().into_iter().filter(|file| file.header.kind == TapeFileKind::Program);
                programs.position(|file| file.header_block == own_file.header_block)
            }
            (Image::Dsk(disk), &ImageLocation::DiskFile(index)) => {
                Some(disk.list_files().iter().take(index).filter(|file| file.is_program()).count())
            }
            (Image::Disk(disk), &ImageLocation::DiskFile(index)) => {
                Some(disk.files[..index].iter().filter(|file| file.kind == DiskFileKind::Prg).count())
            }
            _ => None,
        }
    }

    /// Returns the [`ProgramOptions::selector`] that opens this program in the output of [`Program::encode_image`] for
    /// `format`, or `None` if it is the first program there.
    pub fn compute_selector(&self, format: Format) -> Option<String> {
        if matches!(format, Format::Tap | Format::Tzx | Format::Dsk | Format::D64) {
            self.find_own_selector()
        } else {
            None
        }
    }

    /// Returns the selector that opens this program in its own image, or `None` if it is the first program there.
    pub fn find_own_selector(&self) -> Option<String> {
        let index = self.find_program_index().filter(|&index| index > 0)?;
        self.list_image_entries().into_iter().filter_map(|entry| entry.selector).nth(index)
    }

    /// Moves the same text into a newer version of its tape or disk, so that encoding keeps that version's other
    /// files. `bytes` are the content of the file at `path`.
    pub fn rebase_onto(&self, bytes: &[u8], path: &Path) -> Result<Program, ProjectError> {
        let Some(old_index) = self.find_program_index() else { return Ok(self.clone()) };
        let image = Image::read(bytes, &path.to_string_lossy())
            .map_err(|cause| ProjectError::ChangedImageUnreadable { path: path.to_owned(), cause })?;
        let old_names = list_program_names(&self.list_image_entries());
        let new_names = list_program_names(&list_entries(&image));
        let name = &old_names[old_index];
        let duplicate_count = old_names[..old_index].iter().filter(|other| *other == name).count();
        let new_index = match (0..new_names.len()).filter(|&index| new_names[index] == *name).nth(duplicate_count) {
            Some(index) => index,
            None if old_names.len() == 1 && new_names.len() == 1 => 0,
            None => return Err(ProjectError::ProgramRemoved { path: path.to_owned(), name: name.clone() }),
        };
        let selector = Some(selector::create_selectors(&new_names).swap_remove(new_index));
        let options = &ProgramOptions { selector, ..ProgramOptions::default() };
        let origin = ProgramOpener { path, options, files: &self.source.files }.open_image(image)?.origin;
        Ok(Program { origin, ..self.clone() }.rebuild(self.source.clone()))
    }
}

fn list_entries(image: &Image) -> Vec<ImageEntry> {
    let describe_tape_file = |file: TapeFile| ImageEntry {
        name: file.header.format_name(),
        kind: file.header.kind.name(),
        length: file.data.len(),
        is_program: file.header.kind == TapeFileKind::Program,
        selector: None,
    };
    let describe_disk_file = |file: &DiskFile| ImageEntry {
        name: file.format_name(),
        kind: file.kind.name(),
        length: file.bytes.len(),
        is_program: file.kind == DiskFileKind::Prg,
        selector: None,
    };
    let describe_dos_file = |file: DosFile| ImageEntry {
        name: file.format_name(),
        kind: file.kind_name(),
        length: file.content().len(),
        is_program: file.is_program(),
        selector: None,
    };
    let mut entries = match image {
        Image::Dsk(disk) => disk.list_files().into_iter().map(describe_dos_file).collect(),
        Image::Tape(tape) => tape.list_files().into_iter().map(describe_tape_file).collect(),
        Image::Disk(disk) => disk.files.iter().map(describe_disk_file).collect(),
        Image::Snapshot(_) | Image::Screen(_) => Vec::new(),
    };
    let selectors = selector::create_selectors(&list_program_names(&entries));
    for (entry, selector) in entries.iter_mut().filter(|entry| entry.is_program).zip(selectors) {
        entry.selector = Some(selector);
    }
    entries
}

fn list_program_names(entries: &[ImageEntry]) -> Vec<String> {
    entries.iter().filter(|entry| entry.is_program).map(|entry| entry.name.clone()).collect()
}
