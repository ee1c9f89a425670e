//! A bounded search of the directories around a file for the sources that import it.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use super::read_text_file;
use crate::common::TaskProgress;
use crate::project::parse_import_name;

const SOURCE_EXTENSIONS: [&str; 9] = ["asm", "s", "a", "kasm", "src", "inc", "z80", "bas", "txt"];
const MAX_PARENT_COUNT: usize = 4;
/// The levels of subdirectories that are searched below each directory.
const MAX_DEPTH: usize = 3;
const MAX_ENTRY_COUNT: usize = 4000;
const MAX_TOTAL_BYTES: u64 = 16 << 20;

struct ScannedSource {
    path: PathBuf,
    name: String,
    imported_names: HashSet<String>,
}

/// Each item lists the sources that may import the file, directly or not, found in the next enclosing directory. Those
/// that no other source imports come first. Only file names are compared, so a build must confirm a candidate.
pub struct ImporterSearch<'a> {
    name: String,
    /// Innermost last.
    directories: Vec<PathBuf>,
    visited_directories: HashSet<PathBuf>,
    sources: Vec<ScannedSource>,
    reported_paths: HashSet<PathBuf>,
    remaining_entry_count: usize,
    remaining_bytes: u64,
    progress: &'a TaskProgress,
}

/// Returns the last component of `path`, which may use either slash, in lower case.
fn normalize_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase()
}

impl ImporterSearch<'_> {
    /// `path` is canonical. The search does not leave a Git repository, and does not rise to the home directory, the
    /// temporary directory or a root.
    pub fn new<'a>(path: &Path, progress: &'a TaskProgress) -> ImporterSearch<'a> {
        let boundaries = [std::env::home_dir(), Some(std::env::temp_dir())];
        let is_boundary = |directory: &Path| {
            directory.parent().is_none() || boundaries.iter().flatten().any(|boundary| boundary == directory)
        };
        let mut directories: Vec<PathBuf> = Vec::new();
        for directory in path.ancestors().skip(1).take(1 + MAX_PARENT_COUNT) {
            if directories
                .last()
                .is_some_and(|last| is_boundary(directory) || is_boundary(last) || last.join(".git").exists())
            {
                break;
            }
            directories.push(directory.to_owned());
        }
        directories.reverse();
        ImporterSearch {
            name: normalize_name(&path.to_string_lossy()),
            directories,
            visited_directories: HashSet::new(),
            sources: Vec::new(),
            reported_paths: HashSet::from([path.to_owned()]),
            remaining_entry_count: MAX_ENTRY_COUNT,
            remaining_bytes: MAX_TOTAL_BYTES,
            progress,
        }
    }

    /// Visits the directories breadth first, without hidden ones and without following links.
    fn scan_tree(&mut self, root: PathBuf) {
        let mut queue = VecDeque::from([(root, 0)]);
        while let Some((directory, depth)) = queue.pop_front() {
            if !self.visited_directories.insert(directory.clone()) {
                continue;
            }
            for entry in directory.read_dir().into_iter().flatten().flatten() {
                if self.remaining_entry_count == 0 || self.progress.is_cancelled() {
                    return;
                }
                self.remaining_entry_count -= 1;
                match entry.file_type() {
                    _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
                    Ok(kind) if kind.is_dir() && depth < MAX_DEPTH => queue.push_back((entry.path(), depth + 1)),
                    Ok(kind) if kind.is_file() => self.scan_file(entry.path()),
                    _ => {}
                }
            }
        }
    }

    fn scan_file(&mut self, path: PathBuf) {
        let extension = path.extension().unwrap_or_default();
        if SOURCE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
            && let Some(remaining) = path.metadata().ok().and_then(|file| self.remaining_bytes.checked_sub(file.len()))
            && let Ok(text) = read_text_file(&path)
        {
            self.remaining_bytes = remaining;
            let linked_names = crate::common::Settings::parse(&text).files;
            let names = text.lines().filter_map(parse_import_name).chain(linked_names.iter().map(String::as_str));
            let imported_names: HashSet<_> = names.map(normalize_name).collect();
            if !imported_names.is_empty() {
                self.sources.push(ScannedSource {
                    name: normalize_name(&path.to_string_lossy()),
                    path,
                    imported_names,
                });
            }
        }
    }

    fn take_new_importers(&mut self) -> Vec<PathBuf> {
        let mut importers: Vec<&ScannedSource> = Vec::new();
        let mut remaining: Vec<&ScannedSource> = self.sources.iter().collect();
        let mut names = vec![&self.name];
        while let Some(name) = names.pop() {
            for source in remaining.extract_if(.., |source| source.imported_names.contains(name)) {
                names.push(&source.name);
                importers.push(source);
            }
        }
        let imported_names: HashSet<&String> = importers.iter().flat_map(|source| &source.imported_names).collect();
        importers.sort_by_key(|source| {
            let is_named_main = source.name.starts_with("main.");
            (
                imported_names.contains(&source.name),
                !is_named_main,
                std::cmp::Reverse(source.imported_names.len()),
                &source.path,
            )
        });
        let paths = importers.into_iter().map(|source| source.path.clone());
        paths.filter(|path| self.reported_paths.insert(path.clone())).collect()
    }
}

impl Iterator for ImporterSearch<'_> {
    type Item = Vec<PathBuf>;

    fn next(&mut self) -> Option<Vec<PathBuf>> {
        let directory = self.directories.pop()?;
        self.scan_tree(directory);
        Some(self.take_new_importers())
    }
}
