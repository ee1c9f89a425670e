//! Replacing a file's content completely or not at all, while keeping its links and metadata.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

const MAX_SYMLINK_DEPTH: usize = 40;

/// Writes `bytes` to `path` without checking what `path` is. Use [`super::WriteGuard`] for paths from the user.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    StagedWrite::prepare(path, bytes)?.commit()
}

/// A write whose data is on the disk in a temporary file. Dropping it leaves the target unchanged.
pub(super) struct StagedWrite<'a> {
    target: PathBuf,
    bytes: &'a [u8],
    strategy: Strategy,
}

enum Strategy {
    /// Rename the temporary file over the target.
    Rename(NamedTempFile),
    /// Overwrite the target's inode, because a rename would lose its hard links, owner or extended attributes.
    /// The temporary file is a complete copy of the new content, which survives a crash during the write.
    Overwrite(NamedTempFile),
    /// Append to a device, a pipe or an open descriptor.
    Append,
}

impl<'a> StagedWrite<'a> {
    pub(super) fn prepare(path: &Path, bytes: &'a [u8]) -> io::Result<Self> {
        let metadata = fs::metadata(path).ok();
        let target = resolve_symlinks(path)?;
        if metadata.as_ref().is_some_and(Metadata::is_dir) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if is_descriptor(&target) || metadata.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(StagedWrite { target, bytes, strategy: Strategy::Append });
        }
        if metadata.as_ref().is_some_and(|metadata| metadata.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }

        // `File::create_new` applies the umask; the default of `tempfile` is mode 0600.
        let mut temporary = tempfile::Builder::new()
            .prefix(".tenliner-")
            .make_in(get_parent_directory(&target), |path| File::create_new(path))?;
        let mut can_rename = true;
        if let Some(metadata) = metadata {
            can_rename = copy_inode_metadata(&target, &metadata, temporary.path());
            temporary.as_file().set_permissions(metadata.permissions())?;
        }
        temporary.as_file_mut().write_all(bytes)?;
        temporary.as_file().sync_all()?;
        let strategy = if can_rename { Strategy::Rename(temporary) } else { Strategy::Overwrite(temporary) };
        Ok(StagedWrite { target, bytes, strategy })
    }

    pub(super) fn commit(self) -> io::Result<()> {
        let directory = get_parent_directory(&self.target);
        match self.strategy {
            Strategy::Append => File::options().append(true).open(&self.target)?.write_all(self.bytes),
            Strategy::Rename(temporary) => match temporary.persist(&self.target) {
                Ok(_) => sync_directory(directory),
                // Windows cannot replace a file that another program has open, but that program usually allows writes.
                Err(_copy) if cfg!(windows) && self.target.is_file() => overwrite_in_place(&self.target, self.bytes),
                Err(error) => Err(error.into()),
            },
            Strategy::Overwrite(_copy) => {
                sync_directory(directory)?;
                overwrite_in_place(&self.target, self.bytes)
            }
        }
    }
}

/// Restores the previous content if the write fails.
fn overwrite_in_place(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let previous_bytes = fs::read(path)?;
    let mut file = File::options().write(true).open(path)?;
    let mut set_content = |content: &[u8]| {
        file.rewind()?;
        file.write_all(content)?;
        file.set_len(content.len() as u64)?;
        file.sync_all()
    };
    set_content(bytes).or_else(|error| set_content(&previous_bytes).and(Err(error)))
}

/// Copies the owner and extended attributes of `original` to `replacement`. Returns false if renaming `replacement`
/// over `original` would lose any of them, or a hard link.
#[cfg(unix)]
fn copy_inode_metadata(original: &Path, metadata: &Metadata, replacement: &Path) -> bool {
    use std::os::unix::fs::{MetadataExt, chown};

    let copy = || -> io::Result<()> {
        let current = fs::metadata(replacement)?;
        if current.uid() != metadata.uid() || current.gid() != metadata.gid() {
            chown(replacement, Some(metadata.uid()), Some(metadata.gid()))?;
        }
        // Listing fails on a file system that has no extended attributes.
        for name in xattr::list(original).into_iter().flatten() {
            if let Some(value) = xattr::get(original, &name)? {
                xattr::set(replacement, &name, &value)?;
            }
        }
        Ok(())
    };
    metadata.nlink() == 1 && copy().is_ok()
}

#[cfg(not(unix))]
fn copy_inode_metadata(_original: &Path, _metadata: &Metadata, _replacement: &Path) -> bool {
    true
}

/// Makes the directory's entries durable, where the platform and the file system can sync a directory.
fn sync_directory(directory: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};

    if cfg!(not(unix)) {
        return Ok(());
    }
    match File::open(directory).and_then(|directory| directory.sync_all()) {
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => Ok(()),
        result => result,
    }
}

pub(super) fn get_parent_directory(path: &Path) -> &Path {
    match path.parent() {
        Some(directory) if !directory.as_os_str().is_empty() => directory,
        _ => Path::new("."),
    }
}

/// Whether `path` names an open file descriptor, such as standard output redirected to a file.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/dev/fd")
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist.
pub(super) fn resolve_symlinks(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINK_DEPTH {
        match fs::read_link(&path) {
            Ok(target) if !is_descriptor(&path) => path = get_parent_directory(&path).join(target),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
