//! Deciding whether a write is safe, for the window and for every command.

use std::io;
use std::path::{Path, PathBuf};

use super::atomic_write::{StagedWrite, get_parent_directory, resolve_symlinks};
use super::is_same_file;
use crate::debug::export::FileWriter;
use crate::machine::firmware::Firmware;
use crate::project::{BootOptions, Program};

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("{} is the input file {}: give the output another name", output.display(), input.display())]
    OverwritesInput { output: PathBuf, input: PathBuf },
    #[error("the outputs {} and {} are one file: give each its own name", first.display(), second.display())]
    DuplicateOutput { first: PathBuf, second: PathBuf },
    #[error("cannot write {}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

/// The files that an operation has read, which its outputs must not replace.
#[derive(Clone, Debug, Default)]
pub struct WriteGuard {
    input_paths: Vec<PathBuf>,
}

impl WriteGuard {
    /// Protects the dependencies of `program` and the ROM files that it boots with. The caller adds the program's own
    /// file.
    pub fn for_program(program: &Program, boot_options: &BootOptions) -> WriteGuard {
        let mut guard = WriteGuard::default();
        guard.add_inputs(program.dependency_paths());
        if let Some(Firmware::External(roms)) = boot_options.select_firmware(program.model()) {
            guard.add_inputs(roms.paths());
        }
        if let Some(roms) = program.model().spec().required_roms.and_then(|required| required.get()) {
            guard.add_inputs(roms.paths());
        }
        guard
    }

    pub fn add_inputs(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.input_paths.extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
    }

    /// Fails if one of `paths` is an input, or if two of them are one file. Call it before slow work, to fail early.
    pub fn check_outputs(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), WriteError> {
        let mut checked_paths: Vec<PathBuf> = Vec::new();
        for path in paths {
            let output = path.as_ref().to_owned();
            if let Some(input) = self.input_paths.iter().find(|input| is_same_file(input, &output)) {
                return Err(WriteError::OverwritesInput { output, input: input.clone() });
            }
            if let Some(first) = checked_paths.iter().find(|first| is_same_target(first, &output)) {
                return Err(WriteError::DuplicateOutput { first: first.clone(), second: output });
            }
            checked_paths.push(output);
        }
        Ok(())
    }

    pub fn write_file(&self, path: &Path, bytes: &[u8]) -> Result<(), WriteError> {
        self.write_files(&[(path, bytes)])
    }

    /// Returns the writer for a debugger's `save` and `export`. A relative path starts in `directory`.
    pub fn into_file_writer(self, directory: PathBuf) -> FileWriter {
        std::sync::Arc::new(move |path, bytes| {
            self.write_file(&directory.join(path), bytes).map_err(|error| format!("{:#}", anyhow::Error::from(error)))
        })
    }

    /// Checks and stages every output before it replaces the first.
    pub fn write_files(&self, outputs: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<(), WriteError> {
        self.check_outputs(outputs.iter().map(|(path, _)| path))?;
        let create_error = |path: &Path, source| WriteError::Io { path: path.to_owned(), source };
        let mut staged_writes = Vec::new();
        for (path, bytes) in outputs {
            let path = path.as_ref();
            let staged = StagedWrite::prepare(path, bytes.as_ref()).map_err(|source| create_error(path, source))?;
            staged_writes.push((path, staged));
        }
        for (path, staged) in staged_writes {
            staged.commit().map_err(|source| create_error(path, source))?;
        }
        Ok(())
    }
}

/// Whether writing both paths would write one regular file, which need not exist yet.
fn is_same_target(first: &Path, second: &Path) -> bool {
    if first.exists() || second.exists() {
        return is_same_file(first, second);
    }
    let (Ok(first), Ok(second)) = (resolve_symlinks(first), resolve_symlinks(second)) else { return false };
    normalize_file_name(&first) == normalize_file_name(&second)
        && same_file::is_same_file(get_parent_directory(&first), get_parent_directory(&second)).unwrap_or(false)
}

/// The default file systems of Windows and macOS ignore letter case.
fn normalize_file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if cfg!(any(windows, target_os = "macos")) { name.to_lowercase() } else { name.into_owned() }
}
