//! Rebuilds and analyses each project in the task pool, and distributes the results to its documents.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::storage::ImportedFile;
use super::{Document, DocumentId, Revision, SourceRevisions, Workspace};
use crate::common::{Diagnostic, MAIN_FILE};
use crate::host::{TaskHandle, catch_panic};
use crate::ide::{self, AnalysisDetail, DocumentAnalysis};
use crate::project::Program;

struct BuildResult {
    program: Arc<Program>,
    /// One for each file index. It is an error if the analysis panicked after a successful build.
    analyses: Result<Vec<DocumentAnalysis>>,
    /// The imported files that had no document.
    new_files: Vec<ImportedFile>,
}

struct BuildTask {
    revisions: SourceRevisions,
    /// The documents that had a tab.
    detailed_ids: Vec<DocumentId>,
    handle: TaskHandle<BuildResult>,
}

/// The state of a main document's builds.
#[derive(Default)]
pub(super) struct ProjectBuild {
    task: Option<BuildTask>,
    /// The other documents that the latest program was built from, of whichever project. `None` before the first build.
    imports: Option<Vec<(DocumentId, Revision)>>,
}

impl Workspace {
    pub(super) fn has_changed_import(&self, main: &Document) -> bool {
        let has_changed = |&(id, revision): &(DocumentId, Revision)| {
            self.document(id).is_none_or(|document| document.buffer.revision() != revision)
        };
        main.project_build.imports.as_ref().is_none_or(|imports| imports.iter().any(has_changed))
    }

    /// Returns the program of the project of document `id`, if it was built from the current text of every file.
    pub fn find_up_to_date_program(&self, id: DocumentId) -> Option<&Arc<Program>> {
        let main = self.main_document(id)?;
        main.up_to_date_program().filter(|_| !self.has_changed_import(main))
    }

    /// Whether the build and analysis of the project of document `id` have finished, successfully or not.
    pub fn is_project_analyzed(&self, id: DocumentId) -> bool {
        self.main_document(id).is_none_or(|main| !self.has_changed_import(main))
            && self.iter_project(id).all(Document::is_analyzed)
    }

    pub fn map_spans_through_edits(&mut self) {
        for document in &mut self.documents {
            document.map_spans_through_edits();
        }
    }

    /// Applies the results of background builds, and starts new ones.
    pub fn update_documents(&mut self) {
        let ids: Vec<DocumentId> =
            self.documents.iter().filter(|document| document.is_main()).map(|main| main.id).collect();
        for id in ids {
            self.update_project(id);
        }
    }

    /// Applies a finished build of the project of document `id`, and starts another if a text has changed. It never
    /// blocks.
    pub fn update_project(&mut self, id: DocumentId) {
        self.map_spans_through_edits();
        let Some(id) = self.document(id).map(Document::project_id) else { return };
        self.poll_build(id);
        if self.document(id).is_some_and(|main| main.project_build.task.is_none()) && !self.is_project_analyzed(id) {
            self.start_build(id);
        }
        let has_udg = self.iter_project(id).any(|document| {
            let udg_codes = &document.program.model().spec().font.udg_codes;
            document.analysis.glyphs.iter().any(|glyph| udg_codes.contains(&glyph.code))
        });
        if has_udg && let Some(main) = self.documents.iter_mut().find(|document| document.id == id) {
            main.graphics.update(&main.program, &self.tasks);
        }
        let firmware = self.firmware();
        if let Some(main) = self.documents.iter_mut().find(|document| document.id == id) {
            if main.is_assembly() && main.analysis.totals.is_size_coded() {
                main.size.update(&main.program, firmware, &self.tasks);
            } else {
                main.size = Default::default();
            }
        }
    }

    fn start_build(&mut self, id: DocumentId) {
        let Ok(request) = self.create_build_request(id) else { return };
        let select_detail = |document: &Document| match document.highlighted_revision {
            _ if !document.has_tab || document.project_id() != id => AnalysisDetail::Summary,
            Some(revision) if revision == document.buffer.revision() => AnalysisDetail::Metrics,
            _ => AnalysisDetail::Full,
        };
        let main_detail = self.document(id).map_or(AnalysisDetail::Summary, select_detail);
        let details: HashMap<(PathBuf, bool), AnalysisDetail> = (self.documents.iter())
            .filter_map(|document| {
                Some(((document.import_path.clone()?, document.is_hex_dump), select_detail(document)))
            })
            .collect();
        let detailed_ids =
            self.iter_project(id).filter(|document| document.has_tab).map(|document| document.id).collect();
        let revisions = request.revisions.clone();
        let handle = self.tasks.spawn(move |_| {
            let program = request.build()?;
            let find_detail = |file: usize| match file {
                MAIN_FILE => main_detail,
                _ => *details.get(&(program.source_file(file).0.to_owned(), false)).unwrap_or(&AnalysisDetail::Summary),
            };
            Ok(BuildResult {
                analyses: catch_panic(|| ide::analyze_program(&program, find_detail)),
                new_files: ImportedFile::read_all(&program, |path, is_hex_dump| {
                    details.contains_key(&(path.to_owned(), is_hex_dump))
                }),
                program,
            })
        });
        if let Some(main) = self.document_mut(id) {
            main.project_build.task = Some(BuildTask { revisions, detailed_ids, handle });
        }
    }

    fn poll_build(&mut self, id: DocumentId) {
        let Some(main) = self.document_mut(id) else { return };
        let Some(result) = main.project_build.task.as_ref().and_then(|task| task.handle.poll()) else { return };
        let Some(BuildTask { revisions, detailed_ids, .. }) = main.project_build.task.take() else { return };
        let analyses = result.and_then(|BuildResult { program, analyses, new_files }| {
            self.add_imported_files(id, new_files);
            self.accept_program(program, &revisions);
            analyses
        });
        self.record_imports(&revisions);
        let (mut analyses, error) = match analyses {
            Ok(analyses) => (analyses, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        let totals = analyses.first().map_or_default(|main| main.totals.clone());
        for document in self.documents.iter_mut().filter(|document| document.project_id() == id) {
            let revision = revisions.get(document.id);
            let is_detailed = detailed_ids.contains(&document.id);
            document.analyzed_revision = (is_detailed || !document.has_tab).then_some(revision);
            if let Some(error) = &error {
                let diagnostic = Diagnostic::error("internal", 0..0, error.to_string());
                document.analysis.diagnostics = Vec::from_iter(document.is_main().then_some(diagnostic));
                continue;
            }
            let analysis = document.file.and_then(|file| analyses.get_mut(file)).map(std::mem::take);
            if is_detailed && analysis.is_some() {
                document.highlighted_revision = Some(revision);
            }
            let analysis =
                analysis.unwrap_or_else(|| DocumentAnalysis { totals: totals.clone(), ..Default::default() });
            document.apply_analysis(analysis, revision);
        }
        self.remove_unused_documents();
    }

    /// Accepts the program of a main document that has just been read from the files.
    pub(super) fn accept_initial_build(&mut self, id: DocumentId) {
        let Some(program) = self.document(id).map(|main| main.program.clone()) else { return };
        let revisions = SourceRevisions::new(id, []);
        self.accept_program(program, &revisions);
        self.record_imports(&revisions);
    }

    fn accept_program(&mut self, program: Arc<Program>, revisions: &SourceRevisions) {
        self.adopt_imported_documents(revisions.project_id, &program);
        for path in program.dependency_paths() {
            self.watcher.watch(path);
        }
        for document in self.documents.iter_mut().filter(|document| document.project_id() == revisions.project_id) {
            let revision = revisions.get(document.id);
            document.program = program.clone();
            document.file = revisions.find_file(&program, document);
            document.program_revision = Some(revision);
            // The file has changed between the two reads, for the document and for the build.
            let is_stale = document.buffer.revision() == Revision::default()
                && document.file.is_some_and(|file| program.source_file(file).1 != document.buffer.text());
            if is_stale {
                document.buffer.advance_revision();
            }
        }
    }

    fn record_imports(&mut self, revisions: &SourceRevisions) {
        let Some(main) = self.document(revisions.project_id) else { return };
        let is_import = |document: &&Document| {
            let path = document.import_path.as_ref();
            let is_dependency = path.is_some_and(|path| main.program.dependency_paths().binary_search(path).is_ok());
            document.id != main.id && (is_dependency || document.owner == Some(main.id) && document.file.is_some())
        };
        let imports = self.documents.iter().filter(is_import).map(|document| (document.id, revisions.get(document.id)));
        let imports = Some(imports.collect());
        if let Some(main) = self.document_mut(revisions.project_id) {
            main.project_build.imports = imports;
        }
    }
}
