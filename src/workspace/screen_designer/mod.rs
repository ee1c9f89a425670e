//! The state of the screen designer, which keeps one screen or map in step with the source text.
//!
//! A stroke changes the open design at once. When it ends, a background task encodes the design, and the result becomes
//! one undo step. Any other change of the text reads the design again.

mod source;

pub use source::{Design, DesignSource};

use std::sync::Arc;

use anyhow::Result;

use self::source::{DesignEdits, find_sources};
use super::document_graphics::is_same_program;
use super::{DocumentId, Revision, Workspace};
use crate::common::Span;
use crate::design::Alternative;
use crate::graphics::screen::ScreenSource;
use crate::host::TaskHandle;
use crate::project::Program;

/// Identifies the open design while the text changes.
struct DesignAnchor {
    /// The name of a screen that has its own comments.
    name: Option<String>,
    is_map: bool,
    /// Empty for a new screen.
    span: Span,
    revision: Revision,
}

/// A background task, with the revision of the text that it started from.
enum DesignTask {
    Read(Revision, TaskHandle<Design>),
    Write(Revision, TaskHandle<DesignEdits>),
}

#[derive(Default)]
pub struct ScreenDesigner {
    /// While set, changes are not written, so that they become one undo step.
    pub is_in_stroke: bool,
    /// The reason why the design cannot be read, or its last change cannot be written.
    pub error: Option<String>,
    pub sources: Vec<DesignSource>,
    /// The source of the open design in `program`.
    pub source: Option<DesignSource>,
    pub alternatives: Vec<Alternative>,
    /// The title of the encoding that the text holds.
    pub written_title: Option<&'static str>,
    chosen_title: Option<&'static str>,
    document_id: Option<DocumentId>,
    program: Option<Arc<Program>>,
    anchor: Option<DesignAnchor>,
    design: Option<Design>,
    /// The revision of the text that `design` was read from or written to.
    synchronized_revision: Option<Revision>,
    is_dirty: bool,
    needs_measurement: bool,
    /// Why the last change was rejected. It becomes `error` once the design has been read again.
    rejection: Option<String>,
    task: Option<DesignTask>,
    measurement: Option<TaskHandle<(Vec<Alternative>, Option<&'static str>)>>,
}

impl ScreenDesigner {
    pub fn program(&self) -> Option<&Arc<Program>> {
        self.program.as_ref()
    }

    pub fn design(&self) -> Option<&Design> {
        self.design.as_ref()
    }

    /// Whether the design is about to be replaced by what the text holds.
    pub fn is_reading(&self) -> bool {
        matches!(self.task, Some(DesignTask::Read(..)))
    }

    /// Whether a change has yet to reach the text.
    pub fn has_unwritten_changes(&self) -> bool {
        self.is_dirty || matches!(self.task, Some(DesignTask::Write(..)))
    }

    /// Whether `alternatives` are those of an earlier state of the design.
    pub fn is_measuring(&self) -> bool {
        self.is_busy() || self.needs_measurement || self.measurement.is_some()
    }

    /// Whether the design is being read or written.
    pub fn is_busy(&self) -> bool {
        self.task.is_some() || self.is_dirty && !self.is_in_stroke
    }

    /// Applies `change` to the open design, unless that is being read.
    pub fn edit_design(&mut self, change: impl FnOnce(&mut Design)) {
        if !self.is_reading()
            && let Some(design) = &mut self.design
        {
            change(design);
            self.is_dirty = true;
        }
    }

    /// Rewrites the design in the encoding called `title`, and keeps to that while it applies.
    pub fn choose_encoding(&mut self, title: &'static str) {
        self.chosen_title = Some(title);
        self.edit_design(|_| {});
    }

    /// Opens `source`, which must belong to [`ScreenDesigner::program`].
    pub fn open_source(&mut self, workspace: &Workspace, source: DesignSource) {
        let Some(document) = self.document_id.and_then(|id| workspace.document(id)) else { return };
        let anchor = DesignAnchor {
            name: source.find_name().map(str::to_owned),
            is_map: matches!(source, DesignSource::Map(_)),
            span: source.span(),
            revision: document.buffer.revision(),
        };
        *self = ScreenDesigner {
            anchor: Some(anchor),
            source: Some(source),
            document_id: self.document_id,
            program: self.program.take(),
            sources: std::mem::take(&mut self.sources),
            ..ScreenDesigner::default()
        };
    }

    /// Opens an empty screen, which its first stroke inserts above the caret's row.
    pub fn start_screen(&mut self, workspace: &Workspace) -> Result<()> {
        if let Some((document, program)) =
            self.document_id.and_then(|id| workspace.document(id)).zip(self.program.as_ref())
        {
            let source = ScreenSource::create(program, document.buffer.selection().span().start)?;
            self.open_source(workspace, DesignSource::Screen(source));
        }
        Ok(())
    }

    /// Collects the results of the background tasks, and starts the next.
    pub fn synchronize(&mut self, workspace: &mut Workspace) {
        let active_id = workspace.active_main_document().map(|document| document.id);
        let is_open = self.document_id.is_some_and(|id| workspace.document(id).is_some());
        if self.document_id != active_id && !(is_open && self.has_unwritten_changes()) {
            *self = ScreenDesigner { document_id: active_id, ..ScreenDesigner::default() };
        }
        let Some(id) = self.document_id else { return };
        self.poll_tasks(workspace, id);
        let Some(program) = workspace.find_up_to_date_program(id).cloned() else { return };
        let Some(revision) = workspace.document(id).map(|document| document.buffer.revision()) else { return };
        if !is_same_program(&self.program, &program) {
            self.sources = find_sources(&program);
            self.program = Some(program.clone());
            self.locate_source(workspace, id, &program);
        }
        if self.source.is_none()
            && let Some(first) = self.sources.first()
        {
            self.open_source(workspace, first.clone());
        }
        if self.task.is_none()
            && let Some(source) = self.source.clone()
        {
            self.start_task(workspace, program, source, revision);
        }
    }

    fn locate_source(&mut self, workspace: &Workspace, id: DocumentId, program: &Program) {
        let Some((anchor, document)) = self.anchor.as_mut().zip(workspace.document(id)) else { return };
        let was_new = anchor.span.is_empty() || anchor.name.is_some();
        let span = document.buffer.map_span(anchor.revision, anchor.span.clone());
        let overlaps = |source: &&DesignSource| {
            let other = source.span();
            !anchor.span.is_empty()
                && anchor.is_map == matches!(source, DesignSource::Map(_))
                && other.start <= span.end
                && span.start <= other.end
        };
        let named =
            self.sources.iter().find(|source| anchor.name.is_some() && source.find_name() == anchor.name.as_deref());
        let unnamed = || self.sources.iter().filter(|source| source.find_name().is_none()).find(overlaps);
        // A screen whose insertion is undone stays open as a new one.
        let create_new =
            || ScreenSource::create(program, span.start).ok().filter(|_| was_new).map(DesignSource::Screen);
        self.source = named.or_else(unnamed).cloned().or_else(create_new);
        match &self.source {
            Some(source) => (anchor.span, anchor.revision) = (source.span(), document.buffer.revision()),
            None => (self.anchor, self.design, self.task, self.is_dirty) = (None, None, None, false),
        }
    }

    fn start_task(&mut self, workspace: &Workspace, program: Arc<Program>, source: DesignSource, revision: Revision) {
        let (firmware, tasks) = (workspace.firmware(), &workspace.tasks);
        match &self.design {
            Some(_) if self.is_dirty && self.is_in_stroke => {}
            Some(design) if self.is_dirty => {
                let (design, title) = (design.clone(), self.chosen_title);
                self.is_dirty = false;
                self.task =
                    Some(DesignTask::Write(revision, tasks.spawn(move |_| source.write(&program, &design, title))));
            }
            _ if self.synchronized_revision != Some(revision) => {
                let emulator =
                    workspace.emulator.as_ref().filter(|emulator| Some(emulator.document_id) == self.document_id);
                let live_frame = emulator.map(|emulator| (*emulator.snapshot.frame_buffer).clone());
                let task = tasks
                    .spawn(move |_| source.read(&program, &firmware.create_boot_options(&program, 0)?, live_frame));
                self.task = Some(DesignTask::Read(revision, task));
            }
            Some(design) if self.needs_measurement && self.measurement.is_none() => {
                let design = design.clone();
                self.needs_measurement = false;
                self.measurement =
                    Some(tasks.spawn(move |_| {
                        source.measure(&program, &design, &firmware.create_boot_options(&program, 0)?)
                    }));
            }
            _ => {}
        }
    }

    fn poll_tasks(&mut self, workspace: &mut Workspace, id: DocumentId) {
        if let Some(result) = self.measurement.as_ref().and_then(TaskHandle::poll) {
            let title;
            (self.alternatives, title) = result.unwrap_or_default();
            self.written_title = if self.needs_measurement { self.written_title } else { title };
            self.measurement = None;
        }
        let (revision, result) = match &self.task {
            Some(DesignTask::Read(revision, task)) if let Some(result) = task.poll() => {
                let revision = *revision;
                (revision, self.accept_design(result))
            }
            Some(DesignTask::Write(revision, task)) if let Some(result) = task.poll() => {
                let revision = *revision;
                match result {
                    Ok(edits) => (self.apply_edits(workspace, id, revision, edits), Ok(())),
                    // The canvas must not show what the text lacks.
                    Err(error) => {
                        self.rejection = Some(format!("the change is undone: {error:#}"));
                        (self.task, self.synchronized_revision, self.is_dirty) = (None, None, false);
                        return;
                    }
                }
            }
            _ => return,
        };
        self.task = None;
        self.synchronized_revision = Some(revision);
        self.needs_measurement = true;
        self.error = result.err().map(|error| format!("{error:#}")).or(self.rejection.take());
    }

    fn accept_design(&mut self, result: Result<Design>) -> Result<()> {
        let previous = self.design.take();
        let mut design = result?;
        // A level that has just been edited may no longer show every tile.
        if let (Design::Map { tiles, .. }, Some(Design::Map { tiles: known, .. })) = (&mut design, previous) {
            tiles.add_missing(known);
        }
        self.design = Some(design);
        Ok(())
    }

    /// Returns the revision after the edits. If the text has changed since `revision`, the design is written again.
    fn apply_edits(
        &mut self,
        workspace: &mut Workspace,
        id: DocumentId,
        revision: Revision,
        written: DesignEdits,
    ) -> Revision {
        let Some(buffer) = workspace.document_mut(id).map(|document| &mut document.buffer) else { return revision };
        if buffer.revision() != revision {
            self.is_dirty = true;
            return revision;
        }
        let mut edits = written.edits;
        edits.retain(|edit| buffer.text()[edit.span.clone()] != edit.text);
        if edits.is_empty() {
            return revision;
        }
        buffer.apply(edits);
        self.written_title = written.title;
        if let (Some(anchor), Some(DesignSource::Screen(source))) = (&mut self.anchor, &self.source)
            && !source.is_inline
        {
            anchor.name = Some(source.region.name.clone());
        }
        let revision = buffer.revision();
        workspace.update_project(id);
        revision
    }
}
