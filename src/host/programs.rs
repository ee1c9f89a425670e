//! Opening programs whose source files are on the disk.

use std::io;
use std::path::{Path, PathBuf};

use super::{ReadError, imports, read_file};
use crate::project::{FileStore, Program, ProgramOptions, ProjectError, SourceFiles};

#[derive(Debug)]
struct DiskFileStore;

impl FileStore for DiskFileStore {
    fn resolve_path(&self, name: &str, importer: &Path, main: &Path) -> Option<PathBuf> {
        imports::resolve_import(name, importer, main)
    }

    fn canonicalize_path(&self, path: &Path) -> Option<PathBuf> {
        super::canonicalize(path).ok()
    }

    fn read_bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        imports::read_import(path)
    }
}

/// Returns the files on the disk, without open buffers. Their resolved paths are canonical.
pub fn create_source_files() -> SourceFiles {
    SourceFiles::new(DiskFileStore)
}

pub fn open_program(path: &Path, options: &ProgramOptions) -> Result<Program, ProjectError> {
    let bytes = read_file(path)
        .map_err(|ReadError { path, source }| ProjectError::Read { name: path.display().to_string(), cause: source })?;
    Program::from_bytes(&bytes, path, options, &create_source_files())
}
