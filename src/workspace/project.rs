//! Projects: a main document, and one document for each file that its program imports.
//!
//! All of a project's files are loaded while one of them has a tab, so edits, breakpoints and searches need no I/O.

use std::path::Path;

use anyhow::{Context, Result};

use super::storage::ImportedFile;
use super::{Document, DocumentId, SourceRevisions, Workspace};
use crate::common::{Edit, FileEdit};
use crate::project::{Program, ProgramOptions};

/// Whether `program` is complete assembly with a BASIC stub, and so is not taken for a part of another program.
pub(super) fn has_entry_point(program: &Program) -> bool {
    program.assembly().is_some_and(|assembly| !assembly.has_errors()) && program.text().contains("BasicUpstart")
}

impl Workspace {
    /// Returns the main document of the project that document `id` belongs to.
    pub fn main_document(&self, id: DocumentId) -> Option<&Document> {
        self.document(self.document(id)?.project_id())
    }

    pub fn require_main_document(&self, id: DocumentId) -> Result<&Document> {
        self.main_document(id).context("the file is closed")
    }

    pub fn active_main_document(&self) -> Option<&Document> {
        self.main_document(self.active?)
    }

    /// Iterates over the documents of the project that document `id` belongs to.
    pub fn iter_project(&self, id: DocumentId) -> impl Iterator<Item = &Document> + Clone {
        let project_id = self.document(id).map(Document::project_id);
        self.documents.iter().filter(move |document| Some(document.project_id()) == project_id)
    }

    /// Lists the documents of a project in the order of its imports.
    pub fn list_project_files(&self, id: DocumentId) -> Vec<&Document> {
        let mut documents: Vec<&Document> = self.iter_project(id).collect();
        documents.sort_by_key(|document| document.file.unwrap_or(usize::MAX));
        documents
    }

    /// Returns the document of the index `file` in the latest program of the project of document `id`.
    pub fn find_file_document(&self, id: DocumentId, file: usize) -> Option<&Document> {
        let main = self.main_document(id)?;
        let revisions = SourceRevisions::new(main.id, []);
        self.documents.iter().find(|document| revisions.find_file(&main.program, document) == Some(file))
    }

    /// Returns a value that changes with every edit of a file that the project of document `id` is built from.
    pub fn compute_project_revision(&self, id: DocumentId) -> SourceRevisions {
        let Some(main) = self.main_document(id) else { return SourceRevisions::new(id, []) };
        let is_source =
            |document: &&Document| document.project_id() == main.id || document.find_import_in(&main.program).is_some();
        SourceRevisions::new(main.id, self.documents.iter().filter(is_source))
    }

    /// `edits` refer to the latest program of the project of document `id`.
    pub fn group_edits_by_document(&self, id: DocumentId, edits: &[FileEdit]) -> Result<Vec<(DocumentId, Vec<Edit>)>> {
        let program = self.find_up_to_date_program(id).context("the text has changed since this edit was computed")?;
        let find_document = |(file, edits)| {
            let document = self.find_file_document(id, file);
            Ok((document.with_context(|| format!("{} is not loaded", program.format_file_name(file)))?.id, edits))
        };
        FileEdit::group_by_file(edits).into_iter().map(find_document).collect()
    }

    /// Applies `edits` as one undo step in each file, unless the project has changed since `revision`. Returns the number
    /// of files.
    pub fn apply_file_edits(&mut self, revision: &SourceRevisions, edits: &[FileEdit]) -> Result<usize> {
        let is_unchanged = self.compute_project_revision(revision.project_id) == *revision;
        anyhow::ensure!(is_unchanged, "the text has changed since this edit was computed");
        let groups = self.group_edits_by_document(revision.project_id, edits)?;
        let file_count = groups.len();
        for (id, edits) in groups {
            self.require_document_mut(id)?.buffer.apply(edits);
        }
        Ok(file_count)
    }

    /// Returns the name of `document`, after as many of its directories as tell it from the other tabs and the other files
    /// of its program.
    pub fn format_title(&self, document: &Document) -> String {
        let Some(directory) = document.find_directory() else { return document.name.clone() };
        let is_listed = |other: &Document| other.has_tab || other.project_id() == document.project_id();
        let namesakes = self
            .documents
            .iter()
            .filter(|other| other.id != document.id && other.name == document.name && is_listed(other));
        let count_shared = |other: &Document| {
            let pairs = directory.iter().rev().zip(other.find_directory().unwrap_or(Path::new("")).iter().rev());
            1 + pairs.take_while(|(own, other)| own == other).count()
        };
        let directories = directory.iter().rev().take(namesakes.map(count_shared).max().unwrap_or(0));
        directories.fold(document.name.clone(), |title, directory| format!("{}/{title}", directory.display()))
    }

    /// Formats `offset` as a BASIC line number or a row, or as `file:row` if the project has several files.
    pub fn format_location(&self, document: &Document, offset: usize) -> String {
        match document.find_line_number(offset) {
            _ if document.program.file_count() > 1 || !document.is_main() => self.format_row(document, offset),
            Some(number) => number.to_string(),
            None if document.is_assembly() || document.program.structured().is_some() => {
                (document.buffer.find_line_index(offset) + 1).to_string()
            }
            None => String::new(),
        }
    }

    /// Formats `offset` as `file:row`.
    pub fn format_row(&self, document: &Document, offset: usize) -> String {
        format!("{}:{}", self.format_title(document), document.buffer.find_line_index(offset) + 1)
    }

    pub fn open_tab(&mut self, id: DocumentId) {
        if let Some(document) = self.document_mut(id).filter(|document| !document.has_tab) {
            document.has_tab = true;
            document.analyzed_revision = None;
        }
    }

    /// Closes the tab, and discards unsaved changes. If the document stays loaded, its file must be checked afterwards.
    pub fn close_document(&mut self, id: DocumentId) {
        self.record_file_states();
        let Some(project_id) = self.document(id).map(Document::project_id) else { return };
        let has_other_tab = self.iter_project(id).any(|document| document.has_tab && document.id != id);
        if !has_other_tab {
            self.documents.retain(|document| document.project_id() != project_id);
        } else if let Some(document) = self.document_mut(id) {
            document.discard_changes();
            document.has_tab = false;
        }
        self.remove_unused_documents();
        if self.active == Some(id) {
            self.active = self.documents.iter().rfind(|document| document.has_tab).map(|document| document.id);
        }
    }

    /// Removes the documents that neither have a tab nor are needed by one that has.
    pub(super) fn remove_unused_documents(&mut self) {
        let is_shown = |document: &&Document| document.has_tab || document.is_modified();
        let project_ids: Vec<DocumentId> = self.documents.iter().filter(is_shown).map(Document::project_id).collect();
        self.documents.retain(|document| {
            let is_needed = !document.is_file_missing && (document.file.is_some() || !document.breakpoints.is_empty());
            is_shown(&document) || project_ids.contains(&document.project_id()) && (document.is_main() || is_needed)
        });
        self.emulator.take_if(|game| self.documents.iter().all(|document| document.id != game.document_id));
    }

    /// Adds a document to the project of document `id` for each of `files` that has none.
    pub(super) fn add_imported_files(&mut self, id: DocumentId, files: Vec<ImportedFile>) {
        let Some((owner, program)) = self.main_document(id).map(|main| (main.id, main.program.clone())) else { return };
        for ImportedFile { import_path, text, is_hex_dump, backing_file } in files {
            let name = import_path.file_name().unwrap_or_default().display().to_string();
            let import_path = Some(import_path);
            if self.documents.iter().all(|known| (&known.import_path, known.is_hex_dump) != (&import_path, is_hex_dump))
            {
                let mut document =
                    Document::with_text(self.allocate_document_id(), name, text, program.clone(), backing_file);
                (document.owner, document.import_path, document.is_hex_dump) = (Some(owner), import_path, is_hex_dump);
                self.add_document(document);
            }
        }
    }

    /// Moves the documents that `program` imports into the project `id`, unless another program uses them.
    pub(super) fn adopt_imported_documents(&mut self, id: DocumentId, program: &Program) {
        let is_adopted = |document: &&Document| {
            let is_free = || match document.is_main() {
                true => !document.is_standalone && !has_entry_point(&document.program),
                false => document.file.is_none(),
            };
            document.project_id() != id && document.find_import_in(program).is_some() && is_free()
        };
        let adopted_ids: Vec<DocumentId> =
            self.documents.iter().filter(is_adopted).map(|document| document.id).collect();
        for adopted_id in adopted_ids {
            self.move_to_project(adopted_id, id);
        }
    }

    /// Makes document `id`, and its project if it is a main document, a part of the project `project_id`.
    pub fn move_to_project(&mut self, id: DocumentId, project_id: DocumentId) {
        if self.document(project_id).is_none_or(|main| !main.is_main() || main.id == id) {
            return;
        }
        for document in self.documents.iter_mut().filter(|document| document.id == id || document.owner == Some(id)) {
            document.invalidate_build();
            document.owner = Some(project_id);
            document.is_standalone = false;
            document.file = None;
        }
    }

    /// Lists the main documents of the open programs that import `document`.
    pub fn list_importers(&self, document: &Document) -> Vec<&Document> {
        let is_importer = |main: &&Document| {
            main.is_main() && main.id != document.id && document.find_import_in(&main.program).is_some()
        };
        self.documents.iter().filter(is_importer).collect()
    }

    /// Returns the work that builds the imported document `id` by itself, for [`Workspace::make_standalone`].
    pub fn prepare_standalone_build(&self, id: DocumentId) -> Result<impl FnOnce() -> Result<Program> + Send + use<>> {
        let document = self.require_document(id)?;
        let (text, path) =
            (document.buffer.text().to_owned(), document.path().unwrap_or(Path::new(document.name())).to_owned());
        let options = ProgramOptions { family_hint: Some(document.program.model().family()), ..Default::default() };
        Ok(move || Ok(Program::from_text(text, &path, &options, &crate::host::create_source_files())?))
    }

    pub fn make_standalone(&mut self, id: DocumentId, program: Program) -> Result<()> {
        let document = self.require_document_mut(id)?;
        document.replace_program(program);
        document.is_standalone = true;
        self.remove_unused_documents();
        Ok(())
    }
}

impl Document {
    fn find_directory(&self) -> Option<&Path> {
        self.path().or(self.import_path.as_deref())?.parent()
    }
}
