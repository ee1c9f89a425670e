//! Creating the disk of a program, with the files that its settings line names.

use std::path::Path;

use super::{C64Loader, C64LoaderError, installer};
use crate::formats::disk::{self, Disk, DiskFile, DiskFileKind};
use crate::formats::{Format, Image, get_file_stem};
use crate::project::{AdditionalFile, ImageLocation, Program, ProgramLoader, ProjectError};

const SEQUENTIAL_EXTENSIONS: [&str; 3] = ["seq", "txt", "dat"];

pub(super) fn create_disk(program: &Program) -> Result<Disk, ProjectError> {
    let prg = installer::create_prg(program)?;
    let (mut disk, program_index) = match (program.image(), program.image_location()) {
        (Some(Image::Disk(original)), Some(&ImageLocation::DiskFile(index))) => {
            let mut disk = original.clone();
            disk.files[index].bytes = prg;
            (disk, index)
        }
        _ => (Disk::with_program(&program.name(), prg), 0),
    };
    // Saving into the same image again must update the additional files, not append copies of them.
    let mut replaceable_indices: Vec<usize> = (0..disk.files.len()).collect();
    replaceable_indices.remove(program_index);
    for (name, file) in program.read_additional_files()? {
        let bytes = match file {
            AdditionalFile::Code(_) if installer::needs_installer(program) => continue,
            AdditionalFile::Code(assembly) => assembly.prg.clone(),
            AdditionalFile::Bytes(bytes) => bytes,
        };
        for file in convert_to_disk_files(&name, bytes).map_err(|error| error.in_file(&name))? {
            let is_previous_version =
                |&index: &usize| disk.files[index].name == file.name && disk.files[index].kind == file.kind;
            match replaceable_indices.iter().position(is_previous_version) {
                Some(position) => disk.files[replaceable_indices.remove(position)] = file,
                None => disk.files.push(file),
            }
        }
    }
    Ok(disk)
}

pub(super) fn convert_to_disk_files(name: &str, bytes: Vec<u8>) -> Result<Vec<DiskFile>, ProjectError> {
    // Both machines have a `.tap`, so an image's extension alone does not give its format.
    let format = Format::from_path(name).and_then(|_| Format::detect(&bytes, name));
    if format.is_some_and(|format| C64Loader.formats().contains(&format)) {
        let Image::Disk(disk) = Image::read(&bytes, name)? else { return Err(C64LoaderError::NotADisk.into()) };
        if let Some(damage) = disk.files.iter().find_map(|file| file.damage.clone()) {
            return Err(damage.into());
        }
        return Ok(disk.files);
    }
    let extension = Path::new(name).extension().unwrap_or_default();
    let is_sequential = SEQUENTIAL_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    let kind = if is_sequential { DiskFileKind::Seq } else { DiskFileKind::Prg };
    Ok(vec![DiskFile::new(&disk::encode_name(&get_file_stem(name)), kind, bytes)])
}
