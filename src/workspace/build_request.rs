//! A copy of a project's texts from which a background task can build its program.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::{Document, DocumentId, Revision, Workspace};
use crate::common::{FileSpan, MAIN_FILE, Span};
use crate::host::catch_panic;
use crate::project::{OpenBuffer, OpenBuffers, Program};

/// The revisions of the documents from which a program is built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceRevisions {
    pub project_id: DocumentId,
    /// A document that is missing has its first revision, which is the content of its file.
    pub(super) edited: BTreeMap<DocumentId, Revision>,
}

impl SourceRevisions {
    pub(super) fn new<'a>(project_id: DocumentId, documents: impl IntoIterator<Item = &'a Document>) -> Self {
        let revisions = documents.into_iter().map(|document| (document.id, document.buffer.revision()));
        SourceRevisions {
            project_id,
            edited: revisions.filter(|&(_, revision)| revision != Revision::default()).collect(),
        }
    }

    pub fn get(&self, id: DocumentId) -> Revision {
        self.edited.get(&id).copied().unwrap_or_default()
    }

    /// Returns the index of `document` in `program`, which was built from these revisions.
    pub fn find_file(&self, program: &Program, document: &Document) -> Option<usize> {
        if document.id == self.project_id { Some(MAIN_FILE) } else { document.find_import_in(program) }
    }

    /// Maps `source`, a span of `program`, to the current text of one of `documents`.
    pub fn find_source<'a>(
        &self,
        program: &Program,
        documents: &'a [Document],
        source: FileSpan,
    ) -> Option<(&'a Document, Span)> {
        let document = documents.iter().find(|document| self.find_file(program, document) == Some(source.file))?;
        Some((document, self.map_span(document, source.span)))
    }

    /// Maps `span` of the built text to the statement that it is now.
    pub(super) fn map_span(&self, document: &Document, span: Span) -> Span {
        let Span { start, end } =
            document.analysis.snap_to_statement(document.buffer.map_span(self.get(document.id), span));
        document.buffer.text().floor_char_boundary(start)..document.buffer.text().floor_char_boundary(end)
    }
}

#[derive(Clone)]
pub struct BuildRequest {
    /// The project's main document.
    pub document_id: DocumentId,
    /// The revision of `text`.
    pub revision: Revision,
    /// The text of the main document.
    pub text: String,
    /// The project's latest program, which supplies the path, the model and the image.
    pub last_program: Arc<Program>,
    pub revisions: SourceRevisions,
    buffers: OpenBuffers,
    /// Whether a file that `last_program` depends on has changed.
    has_changed_dependency: bool,
}

impl BuildRequest {
    /// Returns the program of the texts, reusing `last_program` if it is up to date. This can take seconds.
    pub fn build(&self) -> Result<Arc<Program>> {
        if !self.has_changed_dependency && self.last_program.text() == self.text {
            return Ok(self.last_program.clone());
        }
        catch_panic(|| Arc::new(self.last_program.with_sources(self.text.clone(), self.buffers.clone())))
    }
}

impl Workspace {
    /// Creates the request for the project that document `id` belongs to.
    pub fn create_build_request(&self, id: DocumentId) -> Result<BuildRequest> {
        let main = self.require_main_document(id)?;
        let mut buffers = OpenBuffers::new();
        for document in self.documents.iter().filter(|document| document.id != main.id) {
            if let Some(path) = &document.import_path
                && (document.buffer.revision() != Revision::default() || document.is_file_missing)
            {
                let buffer = OpenBuffer { text: document.buffer.text().into(), is_hex_dump: document.is_hex_dump };
                buffers.insert(path.clone(), buffer);
            }
        }
        Ok(BuildRequest {
            document_id: main.id,
            revision: main.buffer.revision(),
            text: main.buffer.text().to_owned(),
            last_program: main.program.clone(),
            revisions: SourceRevisions::new(main.id, &self.documents),
            buffers,
            has_changed_dependency: main.program_revision.is_none() || self.has_changed_import(main),
        })
    }
}
