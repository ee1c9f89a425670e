//! A loaded file: its text, the latest build of its project, and its part of that build's analysis.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::project_build::ProjectBuild;
use super::storage::BackingFile;
use super::{CommandBreakpoint, DocumentGraphics, Revision, SourceBreakpoint, TextBuffer};
use crate::basic::Listing;
use crate::common::{Edit, MAIN_FILE, Settings};
use crate::debug::BreakpointOptions;
use crate::formats::text::unify_line_endings;
use crate::ide::{AnalyzedFile, DocumentAnalysis, LineMeasurement};
use crate::project::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DocumentId(pub(super) u32);

pub struct Document {
    pub id: DocumentId,
    pub buffer: TextBuffer,
    /// [`Document::map_spans_through_edits`] maps its spans to the current text.
    pub analysis: DocumentAnalysis,
    /// Those of the whole project, in its main document. Updated only while a text contains a UDG, or the Graphics
    /// panel is visible.
    pub graphics: DocumentGraphics,
    /// Updated in the main document of an assembly program that is small or has a byte limit.
    pub size: super::SizeReportTask,
    /// Sorted by offset.
    pub breakpoints: Vec<SourceBreakpoint>,
    /// Those of the whole project, in its main document.
    pub command_breakpoints: Vec<CommandBreakpoint>,
    /// Whether the file and the text have both changed since the last open, reload or save.
    pub has_conflict: bool,
    /// Whether the file has been deleted, which makes the text its only copy.
    pub(super) is_file_missing: bool,
    pub(super) name: String,
    pub(super) backing_file: Option<BackingFile>,
    /// The text at the last open, reload or save.
    pub(super) saved_text: String,
    /// A document without a tab is loaded because it belongs to the same project as one that has a tab.
    pub(super) has_tab: bool,
    /// The main document of the project, unless this is one.
    pub(super) owner: Option<DocumentId>,
    /// Whether the user has chosen to build this file by itself, although another program imports it.
    pub(super) is_standalone: bool,
    /// The path under which a build reads this file, or `None` if the text is not the content of a file.
    pub(super) import_path: Option<PathBuf>,
    pub(super) is_hex_dump: bool,
    /// Used only in a main document.
    pub(super) project_build: ProjectBuild,
    /// The latest build of the project.
    pub(super) program: Arc<Program>,
    /// The index of this file in `program`, or `None` if that does not import it.
    pub(super) file: Option<usize>,
    /// The revision from which `program` was built, or `None` if one of its dependencies has changed since.
    pub(super) program_revision: Option<Revision>,
    pub(super) analyzed_revision: Option<Revision>,
    /// The revision from which `analysis.tokens` was computed.
    pub(super) highlighted_revision: Option<Revision>,
    analysis_count: usize,
    /// The revision to which the spans of `analysis` and `breakpoints` refer.
    mapped_revision: Revision,
}

impl Document {
    /// Creates a main document.
    pub(super) fn new(id: DocumentId, name: String, program: Program, backing_file: Option<BackingFile>) -> Document {
        Document {
            file: Some(MAIN_FILE),
            program_revision: Some(Revision::default()),
            ..Document::with_text(id, name, program.text().to_owned(), Arc::new(program), backing_file)
        }
    }

    /// Creates a document that is not a file of `program` yet.
    pub(super) fn with_text(
        id: DocumentId,
        name: String,
        text: String,
        program: Arc<Program>,
        backing_file: Option<BackingFile>,
    ) -> Document {
        Document {
            id,
            buffer: TextBuffer::new(text.clone()),
            analysis: DocumentAnalysis::default(),
            graphics: DocumentGraphics::default(),
            size: Default::default(),
            breakpoints: Vec::new(),
            command_breakpoints: Vec::new(),
            has_conflict: false,
            is_file_missing: false,
            name,
            import_path: backing_file.as_ref().and_then(BackingFile::find_import_path),
            backing_file,
            saved_text: text,
            has_tab: false,
            owner: None,
            is_standalone: false,
            is_hex_dump: false,
            project_build: ProjectBuild::default(),
            program,
            file: None,
            program_revision: None,
            analyzed_revision: None,
            highlighted_revision: None,
            analysis_count: 0,
            mapped_revision: Revision::default(),
        }
    }

    /// The id of the main document of the project that this file belongs to.
    pub fn project_id(&self) -> DocumentId {
        self.owner.unwrap_or(self.id)
    }

    pub fn is_main(&self) -> bool {
        self.owner.is_none()
    }

    pub fn has_tab(&self) -> bool {
        self.has_tab
    }

    /// Whether the text spells the bytes of a binary file.
    pub fn is_hex_dump(&self) -> bool {
        self.is_hex_dump
    }

    /// The index of this file in [`Document::program`], or `None` if that does not import it.
    pub fn file_index(&self) -> Option<usize> {
        self.file
    }

    /// Returns the index under which `program` imports this file.
    pub(super) fn find_import_in(&self, program: &Program) -> Option<usize> {
        let file = program.find_imported_file(self.import_path.as_ref()?)?;
        (program.is_binary_file(file) == self.is_hex_dump).then_some(file)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_modified(&self) -> bool {
        self.is_file_missing && self.has_tab || self.buffer.text() != self.saved_text
    }

    pub fn is_assembly(&self) -> bool {
        self.program.assembly().is_some()
            || self.file.is_some_and(|file| self.program.find_assembly_unit(file).is_some())
    }

    /// The latest build of the project, which can be of an earlier revision. Its `text()` is that of the main document.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Returns the program only if it was built from the current text, so that its spans are valid.
    pub fn up_to_date_program(&self) -> Option<&Arc<Program>> {
        (self.program_revision == Some(self.buffer.revision())).then_some(&self.program)
    }

    pub fn analyzed_revision(&self) -> Option<Revision> {
        self.analyzed_revision
    }

    /// Whether the build and analysis of the current text have finished, successfully or not.
    pub fn is_analyzed(&self) -> bool {
        self.analyzed_revision == Some(self.buffer.revision())
    }

    /// Increases whenever `analysis` is replaced.
    pub fn analysis_count(&self) -> usize {
        self.analysis_count
    }

    /// The input of the functions in [`crate::ide`].
    pub fn as_analyzed_file(&self) -> AnalyzedFile<'_> {
        AnalyzedFile {
            text: self.buffer.text(),
            analysis: &self.analysis,
            program: &self.program,
            file: self.file.unwrap_or_default(),
            is_program_up_to_date: self.up_to_date_program().is_some() && self.file.is_some(),
        }
    }

    /// Schedules a rebuild although the text is unchanged, and cancels the running analysis.
    pub(super) fn invalidate_build(&mut self) {
        self.program_revision = None;
        self.analyzed_revision = None;
        self.project_build = ProjectBuild::default();
    }

    /// Makes this a main document, whose later builds use the path and image of `program`.
    pub(super) fn replace_program(&mut self, program: Program) {
        self.invalidate_build();
        if program.text() == self.buffer.text() {
            self.program_revision = Some(self.buffer.revision());
        }
        self.program = Arc::new(program);
        self.owner = None;
        self.file = Some(MAIN_FILE);
    }

    pub fn map_spans_through_edits(&mut self) {
        let previous = std::mem::replace(&mut self.mapped_revision, self.buffer.revision());
        if previous != self.mapped_revision {
            self.analysis.map_spans(|span| self.buffer.map_span(previous, span.clone()));
            for breakpoint in &mut self.breakpoints {
                breakpoint.span = self.buffer.map_span(previous, breakpoint.span.clone());
            }
        }
    }

    /// `analysis` is that of `revision`. An assembly file keeps its tokens if they were not computed again.
    pub(super) fn apply_analysis(&mut self, mut analysis: DocumentAnalysis, revision: Revision) {
        self.map_spans_through_edits();
        if revision != self.mapped_revision {
            analysis.map_spans(|span| self.buffer.map_span(revision, span.clone()));
        }
        if analysis.tokens.is_empty() && (self.is_assembly() || self.file.is_none()) {
            analysis.tokens = std::mem::take(&mut self.analysis.tokens);
        }
        self.analysis = analysis;
        self.analysis_count += 1;
        if revision == self.mapped_revision {
            self.snap_breakpoints_to_statements();
        }
    }

    /// Returns the number of the BASIC line at `offset`.
    pub fn find_line_number(&self, offset: usize) -> Option<u16> {
        let annotations = &self.analysis.line_annotations;
        let annotation =
            annotations[..annotations.partition_point(|annotation| annotation.span.start <= offset)].last()?;
        match annotation.measurement {
            LineMeasurement::Length { number, .. } if offset <= annotation.span.end => Some(number),
            _ => None,
        }
    }

    /// Applies the edits that `compute_edits` returns for the listing of this file, as one undo step.
    pub fn rewrite(
        &mut self,
        compute_edits: impl FnOnce(&str, &Listing) -> Result<Vec<Edit>, crate::basic::refactor::RefactorError>,
    ) -> Result<()> {
        let program = self.up_to_date_program().context("the current text could not be built")?;
        let (listing, text) = (program.listing().context("this command needs a BASIC listing")?, self.buffer.text());
        let edits = match self.is_main() {
            true => compute_edits(text, listing)?,
            false if listing.structure.is_some() => anyhow::bail!("this command needs the program's main file"),
            false => compute_edits(text, &Listing::new(text, program.model()))?,
        };
        self.buffer.apply(edits);
        Ok(())
    }

    /// Fails unless the condition and the log message of `options` compile in this program, with the user's `labels`.
    pub fn check_breakpoint_options(&self, options: &BreakpointOptions, labels: &crate::debug::LabelSet) -> Result<()> {
        let machine = &*crate::machine::create_machine(self.program.model());
        let (condition, _) =
            options.compile(crate::debug::AddressNames { labels, program: &self.program, machine }, false)?;
        anyhow::ensure!(
            !condition.is_some_and(|condition| condition.is_constant()),
            "the condition never changes: a label is an address, so write [label] for the byte that is stored there"
        );
        Ok(())
    }

    fn comment_prefix(&self) -> &'static str {
        if self.is_assembly() { self.program.model().spec().cpu.comment_prefix } else { self.program.comment_prefix() }
    }

    pub fn read_settings(&self) -> Settings {
        Settings::parse(self.buffer.text())
    }

    /// Edits the settings line, as one undo step.
    pub fn change_settings(&mut self, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.read_settings();
        settings.model.get_or_insert(self.program().model());
        change(&mut settings);
        self.buffer.apply(vec![settings.to_edit(self.comment_prefix())]);
    }

    pub fn toggle_comment(&mut self) {
        let prefix = self.comment_prefix();
        let is_comment = |index: usize| self.buffer.text()[self.buffer.line_span(index)].starts_with(prefix);
        let should_add = !self.buffer.selected_lines().all(is_comment);
        self.buffer.prefix_lines(&format!("{prefix} "), should_add);
    }

    /// Replaces the selection with `text`, after removing a byte order mark and converting line endings.
    pub fn paste(&mut self, text: &str) {
        self.buffer.replace(self.buffer.selection().span(), &unify_line_endings(text.trim_start_matches('\u{FEFF}')));
    }
}
