//! The files that a build can read: open buffers, then the files in a ZIP or a save state, then a file store.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive_files::ArchiveFiles;
use super::embedded_files::{BuildInputs, EmbeddedFiles};
use crate::asm::{BinaryFile, FileProvider, RgbImage};
use crate::formats::{hex_dump, media, text};

/// Persistent storage for source files, such as the disk.
pub trait FileStore: Debug + Send + Sync {
    /// Resolves `name`, which is written in the file `importer` of the program whose main source is `main`.
    fn resolve_path(&self, name: &str, importer: &Path, main: &Path) -> Option<PathBuf>;

    /// Returns the form of `path` that [`FileStore::resolve_path`] returns, or `None` if there is no such file.
    fn canonicalize_path(&self, path: &Path) -> Option<PathBuf>;

    fn read_bytes(&self, path: &Path) -> io::Result<Vec<u8>>;
}

/// The unsaved text of files, by the path that [`FileStore::resolve_path`] returns for each. A file that is not in the
/// store is found only by its exact name in the directory of its importer.
pub type OpenBuffers = BTreeMap<PathBuf, OpenBuffer>;

#[derive(Clone, Debug)]
pub struct OpenBuffer {
    pub text: Arc<str>,
    /// Whether the file's content is the bytes that `text` spells.
    pub is_hex_dump: bool,
}

/// The default has no files.
#[derive(Clone, Debug, Default)]
pub struct SourceFiles {
    buffers: OpenBuffers,
    archive: Option<ArchiveFiles>,
    embedded: Option<Arc<EmbeddedFiles>>,
    store: Option<Arc<dyn FileStore>>,
}

impl SourceFiles {
    pub fn new(store: impl FileStore + 'static) -> SourceFiles {
        SourceFiles { store: Some(Arc::new(store)), ..SourceFiles::default() }
    }

    /// Replaces the open buffers.
    pub fn with_open_buffers(self, buffers: OpenBuffers) -> SourceFiles {
        SourceFiles { buffers, ..self }
    }

    pub(super) fn insert_buffer(&mut self, path: PathBuf, buffer: OpenBuffer) {
        self.buffers.insert(path, buffer);
    }

    pub(super) fn with_archive(self, archive: Option<ArchiveFiles>) -> SourceFiles {
        SourceFiles { archive, ..self }
    }

    pub(super) fn with_embedded_files(self, embedded: EmbeddedFiles) -> SourceFiles {
        SourceFiles { embedded: Some(Arc::new(embedded)), ..self }
    }

    /// Creates the provider for one build.
    pub(super) fn create_provider(&self) -> RecordingProvider<'_> {
        RecordingProvider { files: self, resolved_paths: RefCell::default(), inputs: RefCell::default() }
    }
}

/// Reads from [`SourceFiles`], and records its inputs and each path that it resolves outside a ZIP or a state.
pub(super) struct RecordingProvider<'a> {
    files: &'a SourceFiles,
    resolved_paths: RefCell<BTreeSet<PathBuf>>,
    inputs: RefCell<BuildInputs>,
}

impl RecordingProvider<'_> {
    pub fn fill_hex_dumps(&self, files: &mut [BinaryFile]) {
        for file in files {
            file.hex_dump = match self.files.buffers.get(&file.path) {
                Some(buffer) if buffer.is_hex_dump => buffer.text.clone(),
                _ => hex_dump::encode(&self.read_bytes(&file.path).unwrap_or_default()).into(),
            };
        }
    }

    pub fn into_resolved_paths(self) -> Vec<PathBuf> {
        self.resolved_paths.into_inner().into_iter().collect()
    }

    pub fn take_inputs(&self) -> BuildInputs {
        self.inputs.take()
    }

    fn find_path(&self, name: &str, importer: &Path, main: &Path) -> Option<PathBuf> {
        let SourceFiles { buffers, archive, embedded, store } = self.files;
        if let Some(path) = embedded.as_ref().and_then(|embedded| embedded.find_path(name, importer)) {
            return Some(path);
        }
        if let Some(archive) = archive
            && let Some(path) = archive.find_path(name, importer)
        {
            return Some(path);
        }
        let sibling_path = importer.with_file_name(name);
        let path = if buffers.contains_key(&sibling_path) {
            sibling_path
        } else {
            store.as_ref()?.resolve_path(name, importer, main)?
        };
        self.resolved_paths.borrow_mut().insert(path.clone());
        Some(path)
    }

    fn read_content(&self, path: &Path) -> io::Result<Vec<u8>> {
        let SourceFiles { buffers, archive, embedded, store } = self.files;
        if let Some(OpenBuffer { text, is_hex_dump }) = buffers.get(path) {
            if *is_hex_dump { hex_dump::decode(text).map_err(io::Error::other) } else { Ok(text.as_bytes().to_vec()) }
        } else if let Some(bytes) = embedded.as_ref().and_then(|embedded| embedded.read_bytes(path)) {
            Ok(bytes)
        } else if let Some(archive) = archive
            && let Some(result) = archive.read_member(path)
        {
            result
        } else {
            store.as_ref().ok_or(io::ErrorKind::NotFound)?.read_bytes(path)
        }
    }
}

impl FileProvider for RecordingProvider<'_> {
    fn resolve_path(&self, name: &str, importer: &Path, main: &Path) -> Option<PathBuf> {
        let path = self.find_path(name, importer, main)?;
        self.inputs.borrow_mut().resolutions.insert((importer.to_owned(), name.to_owned()), path.clone());
        Some(path)
    }

    fn canonicalize_path(&self, path: &Path) -> PathBuf {
        let is_embedded = self.files.embedded.as_ref().is_some_and(|embedded| embedded.contains(path));
        let store = self.files.store.as_ref().filter(|_| !is_embedded);
        store.and_then(|store| store.canonicalize_path(path)).unwrap_or_else(|| path.to_owned())
    }

    fn read_bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.read_content(path)?;
        self.inputs.borrow_mut().contents.insert(path.to_owned(), bytes[..].into());
        Ok(bytes)
    }

    fn read_text(&self, path: &Path) -> io::Result<String> {
        let bytes = self.read_bytes(path)?;
        match self.files.buffers.get(path) {
            Some(buffer) if !buffer.is_hex_dump => Ok(buffer.text.to_string()),
            _ => Ok(text::decode(&bytes).0),
        }
    }

    fn decode_image(&self, bytes: &[u8]) -> io::Result<RgbImage> {
        let image = media::read_png_or_gif(bytes).map_err(io::Error::other)?;
        let pixels = image.pixels.iter().map(|&rgba| u32::from_be_bytes(rgba) >> 8).collect();
        Ok(RgbImage { width: image.width, height: image.height, pixels })
    }
}
