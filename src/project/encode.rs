//! Encoding a program as a tape, disk, screen or snapshot.

use std::path::Path;

use super::build::BuildOutput;
use super::{BootOptions, ImageLocation, Program, ProjectError};
use crate::asm::{Assembly, FileProvider};
use crate::formats::tape::{Tape, has_wav_extension};
use crate::formats::{Format, Image};

pub enum AdditionalFile<'a> {
    Bytes(Vec<u8>),
    Code(&'a Assembly),
}

impl Program {
    pub fn encode_image(&self, format: Format) -> Result<Vec<u8>, ProjectError> {
        let loader = self.model.spec().loader;
        if !Format::WRITABLE.contains(&format) {
            return Err(ProjectError::ReadOnlyFormat(format));
        } else if !loader.formats().contains(&format) {
            return Err(ProjectError::FormatModelMismatch { format, model: self.model });
        }
        if let (Some(state), Format::Z80 | Format::Scr) = (self.resumable_state(), format)
            && let Some(snapshot) = state.restore_machine(&BootOptions::default())?.0.capture_snapshot()
        {
            return Ok(Image::Snapshot(snapshot).write(format)?);
        }
        self.ensure_built()?;
        loader.encode_image(&*self.to_release()?, format)
    }

    /// Returns the image format that the extension of `path` names, or `None` for `.bin`. A `.wav` is the sound of a `.tzx`.
    pub fn find_output_format(path: &Path) -> Result<Option<Format>, ProjectError> {
        let is_binary = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin"));
        match Format::from_path(path).or(has_wav_extension(path).then_some(Format::Tzx)) {
            None if !is_binary => Err(ProjectError::UnknownOutputFormat(path.to_owned())),
            format => Ok(format),
        }
    }

    /// Encodes the file that the extension of `path` asks for: an image, the sound of a tape, or the bytes of an assembly program.
    pub fn encode_file(&self, path: &Path) -> Result<Vec<u8>, ProjectError> {
        if has_wav_extension(path) {
            return self.encode_wav();
        } else if let Some(format) = Program::find_output_format(path)? {
            return self.encode_image(format);
        }
        self.ensure_built()?;
        let release = self.to_release()?;
        let assembly = release.assembly().ok_or(ProjectError::BinaryNeedsAssembly)?;
        Ok(assembly.prg.get(2..).unwrap_or_default().to_vec())
    }

    /// Encodes the program's tape as audio.
    fn encode_wav(&self) -> Result<Vec<u8>, ProjectError> {
        if self.model.family() != Format::Tzx.family() {
            return Err(ProjectError::WavUnsupported(self.model));
        }
        Ok(Tape::from_tzx(&self.encode_image(Format::Tzx)?)?.to_wav()?)
    }

    /// Returns the program's load address, followed by its bytes.
    pub fn encode_prg(&self) -> Result<Vec<u8>, ProjectError> {
        if let Some(Image::Disk(disk)) = self.unedited_image()
            && let Some(&ImageLocation::DiskFile(index)) = self.image_location()
        {
            return Ok(disk.files[index].bytes.clone());
        }
        match &self.build.output {
            BuildOutput::Basic(listing) => Ok(listing.program.to_prg()),
            BuildOutput::Structured(build) => Ok(build.compiled.listing.program.to_prg()),
            BuildOutput::Assembly(assembly) => Ok(assembly.prg.clone()),
            BuildOutput::NoSource(reason) => Err(ProjectError::NoSource(reason.clone())),
        }
    }

    /// Returns the name and the content of each file that the settings line adds to the image.
    pub(crate) fn read_additional_files(&self) -> Result<Vec<(String, AdditionalFile<'_>)>, ProjectError> {
        let provider = self.source.files.create_provider();
        let mut files = Vec::new();
        for name in self.read_settings().files {
            if let Some(assembly) = self.find_linked_assembly(&name) {
                files.push((name, AdditionalFile::Code(assembly)));
                continue;
            }
            let Some(path) = provider.resolve_path(&name, self.path(), self.path()) else {
                return Err(ProjectError::MissingFile { name, main_path: self.path().to_owned() });
            };
            match provider.read_bytes(&path) {
                Ok(bytes) => files.push((name, AdditionalFile::Bytes(bytes))),
                Err(cause) => return Err(ProjectError::Read { name, cause }),
            }
        }
        Ok(files)
    }
}
