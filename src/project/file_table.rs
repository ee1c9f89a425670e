//! The files of a program by index: the main source, the sources that it imports, then its binary files as hex dumps.
//! Each linked assembly file follows with its own imports in that order.

use std::path::Path;

use super::{OpenBuffer, Program};
use crate::asm::SourceFile;
use crate::basic::IncludedFile;
use crate::common::{FileEdit, FileSpan, MAIN_FILE, apply_edits};

impl Program {
    /// Returns the assembly source with the index `file`, and the index of the first import of the same file.
    fn find_assembly_file(&self, file: usize) -> Option<(&SourceFile, usize)> {
        let unit = self.find_assembly_unit(file)?;
        let source = unit.assembly.files.get(file - unit.first_file)?;
        Some((source, unit.first_file + source.first_index))
    }

    fn included_files(&self) -> &[IncludedFile] {
        self.listing().map_or(&[], |listing| &listing.included_files)
    }

    /// One more than the largest file index.
    pub fn file_count(&self) -> usize {
        self.iter_assembly_units().last().map_or(1 + self.included_files().len(), |unit| unit.file_indices().end)
    }

    /// The path and the text of the file with the index `file`, as in a [`FileSpan`] or a diagnostic.
    pub fn source_file(&self, file: usize) -> (&Path, &str) {
        if file == MAIN_FILE || file >= self.file_count() {
            return (self.path(), self.text());
        }
        match self.find_assembly_unit(file) {
            _ if let Some((imported, _)) = self.find_assembly_file(file) => (&imported.path, &imported.text),
            Some(unit) => {
                let binary = &unit.assembly.binary_files[file - unit.first_file - unit.assembly.files.len()];
                (&binary.path, &binary.hex_dump)
            }
            None => (&self.included_files()[file - 1].path, &self.included_files()[file - 1].text),
        }
    }

    pub fn source_text(&self, FileSpan { file, span }: &FileSpan) -> &str {
        self.source_file(*file).1.get(span.clone()).unwrap_or_default()
    }

    /// The name of `file` without its directory.
    pub fn format_file_name(&self, file: usize) -> String {
        self.source_file(file).0.file_name().unwrap_or_default().display().to_string()
    }

    /// Whether the text of `file` is a hex dump.
    pub fn is_binary_file(&self, file: usize) -> bool {
        self.find_assembly_unit(file).is_some() && self.find_assembly_file(file).is_none()
    }

    /// Lists the file indices that spans can have. A file that is imported twice is listed once.
    pub fn list_files(&self) -> impl Iterator<Item = usize> {
        (0..self.file_count())
            .filter(|&file| self.find_assembly_file(file).is_none_or(|(_, first_index)| first_index == file))
    }

    /// Returns the index of the imported file whose resolved path is `path`.
    pub fn find_imported_file(&self, path: &Path) -> Option<usize> {
        (1..self.file_count()).find(|&file| self.source_file(file).0.as_os_str() == path)
    }

    /// Lists the files whose path ends with the components of `name`, in any letter case and with either slash.
    pub fn find_files_by_name(&self, name: &str) -> Vec<usize> {
        let split = |path: &str| -> Vec<String> {
            path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).map(str::to_lowercase).collect()
        };
        let suffix = split(name);
        let is_match = |&file: &usize| split(&self.source_file(file).0.to_string_lossy()).ends_with(&suffix);
        self.list_files().filter(is_match).collect()
    }

    /// Rebuilds with `edits` applied. No stored file changes.
    pub fn with_edits(&self, edits: &[FileEdit]) -> Program {
        let mut source = self.source.clone();
        for (file, edits) in FileEdit::group_by_file(edits) {
            let (path, text) = self.source_file(file);
            let text = apply_edits(text, &edits);
            if file == MAIN_FILE {
                source.text = text;
            } else {
                let buffer = OpenBuffer { text: text.into(), is_hex_dump: self.is_binary_file(file) };
                source.files.insert_buffer(path.to_owned(), buffer);
            }
        }
        self.rebuild(source)
    }
}
