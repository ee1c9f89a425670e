//! Finding and reading imported files on the disk. The module depends only on `asm`, so that the build script can
//! include it.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::asm::MAX_FILE_SIZE;

// On Windows, the standard function returns paths that start with `\\?\`.
#[cfg(windows)]
pub use dunce::canonicalize;
#[cfg(not(windows))]
pub use std::fs::canonicalize;

/// The number of parent directories of the main source that are searched for an import.
const MAX_PARENT_DIRECTORY_COUNT: usize = 4;

/// Returns the canonical path for `name`, which is written in the file `importer` of the program whose main source is
/// `main`. It matches in any letter case and with either slash, relative to the directory of `importer`, or to that of
/// `main` or one of its parents.
pub fn resolve_import(name: &str, importer: &Path, main: &Path) -> Option<PathBuf> {
    let [importer_directory, main_directory] = [importer, main].map(|file| {
        let directory = file.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."));
        canonicalize(directory).unwrap_or_else(|_| directory.to_owned())
    });
    let mut directories = [importer_directory.as_path()]
        .into_iter()
        .chain(main_directory.ancestors().take(1 + MAX_PARENT_DIRECTORY_COUNT));
    let find_absolute = || Some(PathBuf::from(name)).filter(|path| path.is_absolute() && path.is_file());
    canonicalize(directories.find_map(|directory| find_relative_file(directory, name)).or_else(find_absolute)?).ok()
}

pub fn read_import(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_SIZE {
        return Err(io::Error::other(format!("the file exceeds the limit of {} MB", MAX_FILE_SIZE >> 20)));
    }
    Ok(bytes)
}

fn find_relative_file(directory: &Path, name: &str) -> Option<PathBuf> {
    let components: Vec<&str> = name.split(['/', '\\']).filter(|component| !matches!(*component, "" | ".")).collect();
    // Windows cancels `name/..` without looking `name` up, so sources written there may name a missing directory.
    let mut normalized = Vec::new();
    for &component in &components {
        if component != ".." || normalized.pop_if(|parent| *parent != "..").is_none() {
            normalized.push(component);
        }
    }
    find_ignoring_case(directory, &components).or_else(|| find_ignoring_case(directory, &normalized))
}

fn find_ignoring_case(directory: &Path, components: &[&str]) -> Option<PathBuf> {
    let mut path = directory.to_owned();
    for &component in components {
        path = if path.join(component).exists() {
            path.join(component)
        } else {
            let entries = fs::read_dir(&path).ok()?.flatten();
            entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(component)).map(|entry| entry.path()).min()?
        };
    }
    path.is_file().then_some(path)
}
