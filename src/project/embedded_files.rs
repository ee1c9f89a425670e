//! The files that a build has read, and their copies inside a save state.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Program;
use crate::asm::FileProvider;
use crate::formats::state::{StoredFile, StoredImport, StoredProgram};

/// What one build has resolved and read.
#[derive(Clone, Debug, Default)]
pub(super) struct BuildInputs {
    /// The path for each importer and name.
    pub resolutions: BTreeMap<(PathBuf, String), PathBuf>,
    pub contents: BTreeMap<PathBuf, Arc<[u8]>>,
}

impl Program {
    /// Returns the files as the build read them, even if they have changed since. Their names are relative.
    pub(crate) fn store_files(&self) -> (Vec<StoredFile>, Vec<StoredImport>) {
        let BuildInputs { resolutions, contents } = &self.build.inputs;
        let provider = self.source.files.create_provider();
        let main_path = provider.canonicalize_path(self.path());
        let (mut paths, mut files) = (Vec::new(), Vec::<StoredFile>::new());
        for path in resolutions.values() {
            if *path == main_path || paths.contains(&path) {
                continue;
            }
            // The build only resolves the files of the settings line.
            let bytes = contents.get(path).map(|bytes| bytes.to_vec()).or_else(|| provider.read_bytes(path).ok());
            let Some(bytes) = bytes else { continue };
            // The files of a state are below its own path.
            let relative_path = main_path.ancestors().take(2).find_map(|directory| path.strip_prefix(directory).ok());
            let mut name = relative_path.or(path.file_name().map(Path::new)).unwrap_or(path).display().to_string();
            while files.iter().any(|file| file.name == name) {
                name = format!("{}/{name}", files.len());
            }
            paths.push(path);
            files.push(StoredFile { name, bytes });
        }
        let find_index = |path: &PathBuf| paths.iter().position(|known| *known == path);
        let imports = resolutions.iter().filter(|(_, path)| **path == main_path || paths.contains(path)).map(
            |((importer, name), path)| StoredImport {
                importer: find_index(importer),
                name: name.clone(),
                target: find_index(path),
            },
        );
        (files, imports.collect())
    }
}

/// The files of a save state, as those that its main source can import.
#[derive(Debug)]
pub(super) struct EmbeddedFiles {
    state_path: PathBuf,
    inputs: BuildInputs,
}

impl EmbeddedFiles {
    /// A file's path is `state_path` followed by its name. It identifies the file in diagnostics, and is never opened.
    pub fn new(program: &StoredProgram, state_path: &Path) -> EmbeddedFiles {
        let format_path = |file: &StoredFile| PathBuf::from(format!("{}/{}", state_path.display(), file.name));
        let find_path = |index: Option<usize>| match index {
            Some(index) => program.files.get(index).map(format_path),
            None => Some(state_path.to_owned()),
        };
        let resolve = |import: &StoredImport| {
            Some(((find_path(import.importer)?, import.name.clone()), find_path(import.target)?))
        };
        let contents = program.files.iter().map(|file| (format_path(file), file.bytes[..].into()));
        let inputs = BuildInputs {
            resolutions: program.imports.iter().filter_map(resolve).collect(),
            contents: contents.chain([(state_path.to_owned(), program.text.as_bytes().into())]).collect(),
        };
        EmbeddedFiles { state_path: state_path.to_owned(), inputs }
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.inputs.contents.contains_key(path)
    }

    pub fn find_path(&self, name: &str, importer: &Path) -> Option<PathBuf> {
        let importer = if self.contains(importer) { importer } else { &self.state_path };
        self.inputs.resolutions.get(&(importer.to_owned(), name.to_owned())).cloned()
    }

    pub fn read_bytes(&self, path: &Path) -> Option<Vec<u8>> {
        Some(self.inputs.contents.get(path)?.to_vec())
    }
}
