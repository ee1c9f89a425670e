//! Reading a BASIC program from a +3 disk, and creating the disk of a program.

use super::{SpectrumLoaderError, tape};
use crate::basic::TokenizedProgram;
use crate::formats::dsk::{DosFile, DskImage};
use crate::formats::tape::{Tape, TapeFile, TapeFileKind};
use crate::formats::{Image, selector};
use crate::project::{ImageLocation, NoSourceReason, Program, ProjectError};

/// The program that the +3's loader starts.
const STARTUP_NAME: [u8; 11] = *b"DISK       ";

/// Without `name`, selects what the +3's loader would start, or else the first program.
pub(super) fn read_program(
    disk: &DskImage,
    name: Option<&str>,
) -> Result<(Result<TokenizedProgram, NoSourceReason>, ImageLocation), ProjectError> {
    let files = disk.list_files();
    let programs: Vec<usize> = (0..files.len()).filter(|&index| files[index].is_program()).collect();
    let index = match name {
        Some(name) => {
            let names: Vec<String> = programs.iter().map(|&index| files[index].format_name()).collect();
            programs[selector::find_index(&names, name, "disk")?]
        }
        None if disk.is_bootable() => return Ok((Err(NoSourceReason::BootSector), ImageLocation::WholeImage)),
        None => {
            let startup = programs.iter().find(|&&index| files[index].name == STARTUP_NAME);
            *startup.or(programs.first()).ok_or(SpectrumLoaderError::EmptyDisk)?
        }
    };
    let header = files[index].read_header().expect("a program has a header");
    Ok((Ok(tape::read_program(&header, files[index].content())), ImageLocation::DiskFile(index)))
}

/// The disk that `program` was opened from, and its own file there.
fn find_source_disk(program: &Program) -> Option<(&DskImage, Option<DosFile>)> {
    let Image::Dsk(disk) = program.image()? else { return None };
    let &ImageLocation::DiskFile(index) = program.image_location()? else { return Some((disk, None)) };
    Some((disk, disk.list_files().into_iter().nth(index)))
}

/// Keeps the other files of the program's own disk. A program that is new to the disk gets the name that starts it.
pub(super) fn create_disk(program: &Program) -> Result<DskImage, ProjectError> {
    let (mut disk, own_file) = match find_source_disk(program) {
        Some((disk, None)) if program.unedited_image().is_some() => return Ok(disk.clone()),
        Some((disk, own_file)) => (disk.clone(), own_file),
        None => (DskImage::create_formatted(), None),
    };
    let tape = tape::create_tape(program)?;
    let (files, own_block) = (tape.list_files(), tape::find_header_block(program));
    if tape.describe_custom_loader().is_some() || tape.play_from(0).0.len() > 2 * files.len() {
        return Err(SpectrumLoaderError::HeaderlessBlocks.into());
    }
    let loads_unnamed_file = |file: &TapeFile| {
        file.header.kind == TapeFileKind::Program && file.data.array_windows().any(|bytes| bytes == b"\xEF\"\"")
    };
    if own_file.is_none() && files.len() > 1 && files.iter().any(loads_unnamed_file) {
        return Err(SpectrumLoaderError::UnnamedLoad.into());
    }
    let mut written_names = Vec::new();
    for file in files {
        let name = match &own_file {
            _ if file.header_block != own_block => DosFile::encode_name(&file.header.format_name()),
            Some(_) if program.unedited_image().is_some() => continue,
            Some(own_file) => own_file.name,
            None => STARTUP_NAME,
        };
        let file = DosFile::with_header(name, file.header, &file.data);
        if written_names.contains(&name) {
            return Err(SpectrumLoaderError::DuplicateDiskName(file.format_name()).into());
        }
        written_names.push(name);
        disk.write_file(&file)?;
    }
    Ok(disk)
}

/// Appends the other files of the disk that `program` was opened from, if any.
pub(super) fn append_disk_files(tape: &mut Tape, program: &Program) -> Result<(), ProjectError> {
    let Some((disk, own_file)) = find_source_disk(program) else { return Ok(()) };
    for file in disk.list_files().into_iter().filter(|file| Some(file) != own_file.as_ref()) {
        let header = file.read_header().ok_or_else(|| SpectrumLoaderError::HeaderlessDiskFile(file.format_name()))?;
        tape.push_file(header, file.content())?;
    }
    Ok(())
}
