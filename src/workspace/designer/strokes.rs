//! Writes canvas edits to the source text.
//!
//! Computing the text edits needs an up-to-date build, so canvas edits are queued while the document is being rebuilt.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{CanvasEdit, Designer, Tiling};
use crate::graphics::{self, GraphicSet, PixelLayout};
use crate::project::Program;
use crate::workspace::{Document, DocumentId, SourceRevisions, Workspace};

/// Consecutive edits of one tile that belong to the same undo step.
pub(super) struct EditBatch {
    /// The indices of the tile's graphics.
    indices: Range<usize>,
    layout: PixelLayout,
    tiling: Tiling,
    starts_undo_step: bool,
    edits: Vec<CanvasEdit>,
}

/// Strokes that have been written to the text, but not yet confirmed by running the program.
pub(super) struct UnverifiedStrokes {
    texts_before: BTreeMap<DocumentId, String>,
    graphics_before: GraphicSet,
    changes: Vec<(usize, Vec<u8>)>,
    revision_after: SourceRevisions,
}

/// The value for [`Designer::stroke_result`] once `revision` has been built.
pub(super) struct PendingResult {
    pub revision: SourceRevisions,
    /// The program to compare line lengths with, or an error message.
    pub baseline: Result<Arc<Program>, String>,
}

impl Designer {
    /// Makes the next edit start a new undo step.
    pub fn begin_stroke(&mut self) {
        self.is_in_stroke = false;
        if let Some(draft) = &mut self.draft {
            draft.begin_stroke();
        }
    }

    /// Applies `edit` to the current frame: immediately for a draft, otherwise in [`Designer::synchronize`].
    pub fn edit_canvas(&mut self, edit: CanvasEdit) {
        let (Some(layout), Some(mut canvas)) = (self.layout(), self.render_canvas(self.frame_index)) else { return };
        let start = self.frame_index * self.tiling.graphic_count();
        let end = self.editable_graphics().len().max(start);
        let indices = self.first_index() + start..self.first_index() + end;
        if let Some(draft) = &mut self.draft {
            edit.apply(&mut canvas, layout);
            return draft.set_bitmaps(indices.zip(self.tiling.split_canvas(layout, &canvas)));
        }
        let starts_undo_step = !std::mem::replace(&mut self.is_in_stroke, true);
        match self.queued_batches.back_mut() {
            Some(batch) if !starts_undo_step && batch.indices == indices => batch.edits.push(edit),
            _ => {
                let batch = EditBatch { indices, layout, tiling: self.tiling, starts_undo_step, edits: vec![edit] };
                self.queued_batches.push_back(batch);
            }
        }
    }

    pub fn has_queued_edits(&self) -> bool {
        !self.queued_batches.is_empty()
    }

    /// Writes queued batches until one changes a text. `program` must be the up-to-date program of project `id`.
    pub(super) fn write_queued_edits(&mut self, workspace: &mut Workspace, id: DocumentId, program: &Arc<Program>) {
        while workspace.find_up_to_date_program(id).is_some()
            && let Some(batch) = self.queued_batches.pop_front()
        {
            self.write_batch(workspace, id, program, batch);
        }
    }

    fn write_batch(&mut self, workspace: &mut Workspace, id: DocumentId, program: &Arc<Program>, batch: EditBatch) {
        let EditBatch { indices, layout, tiling, starts_undo_step, edits } = batch;
        if starts_undo_step {
            self.program_before_stroke = None;
        }
        let mut canvas = tiling.join_graphics(layout, self.graphics.items.get(indices.clone()).unwrap_or_default());
        let mut accepted = None;
        let mut error = None;
        // An edit that touches a read-only byte is skipped, and the others still apply.
        for edit in edits {
            let mut edited = canvas.clone();
            edit.apply(&mut edited, layout);
            let changes: Vec<_> = indices.clone().zip(tiling.split_canvas(layout, &edited)).collect();
            match self.graphics.compute_edits(program, &changes) {
                Ok(text_edits) => {
                    canvas = edited;
                    accepted = Some((changes, text_edits));
                    error = None;
                }
                Err(rejection) => error = Some(rejection.to_string()),
            }
        }
        if let Some(message) = &error {
            self.stroke_result = Some(Err(message.clone()));
        }
        let Some((changes, text_edits)) = accepted.filter(|(_, text_edits)| !text_edits.is_empty()) else { return };
        let document_edits = match workspace.group_edits_by_document(id, &text_edits) {
            Ok(document_edits) => document_edits,
            Err(error) => return self.stroke_result = Some(Err(error.to_string())),
        };
        if self.program_before_stroke.is_none() {
            self.stroke_document_ids.clear();
        }
        let revision_before = workspace.compute_project_revision(id);
        self.unverified_strokes.take_if(|strokes| strokes.revision_after != revision_before);
        let strokes = self.unverified_strokes.get_or_insert_with(|| UnverifiedStrokes {
            texts_before: BTreeMap::new(),
            graphics_before: self.graphics.clone(),
            changes: Vec::new(),
            revision_after: revision_before,
        });
        for (document_id, edits) in document_edits {
            let Some(Document { buffer, .. }) = workspace.document_mut(document_id) else { continue };
            strokes.texts_before.entry(document_id).or_insert_with(|| buffer.text().to_owned());
            if self.stroke_document_ids.insert(document_id) {
                buffer.apply(edits);
            } else {
                buffer.amend(edits);
            }
            // Undo acts on the active document.
            workspace.activate(document_id);
        }
        strokes.changes.extend(changes);
        strokes.revision_after = workspace.compute_project_revision(id);
        let baseline = self.program_before_stroke.get_or_insert_with(|| program.clone()).clone();
        self.pending_result =
            Some(PendingResult { revision: strokes.revision_after.clone(), baseline: error.map_or(Ok(baseline), Err) });
    }

    /// `program` must be the up-to-date program of project `id`.
    pub(super) fn publish_pending_result(&mut self, workspace: &Workspace, id: DocumentId, program: &Program) {
        if let Some(PendingResult { revision, baseline }) = self.pending_result.take()
            && revision == workspace.compute_project_revision(id)
        {
            self.stroke_result = Some(baseline.map(|baseline| graphics::compute_line_costs(&baseline, program)));
        }
    }

    /// Restores the texts if the finished search shows that `program` does not display what was drawn.
    pub(super) fn verify_strokes(&mut self, workspace: &mut Workspace, id: DocumentId, program: &Arc<Program>) {
        if let Some(Document { graphics, .. }) = workspace.document(id)
            && graphics.has_searched(program)
            && let Some(strokes) = self.unverified_strokes.take()
            && strokes.revision_after == workspace.compute_project_revision(id)
            && let Err(mismatch) = strokes.graphics_before.verify_changes(&strokes.changes, &graphics.detected)
        {
            for (document_id, text) in strokes.texts_before {
                if let Some(document) = workspace.document_mut(document_id) {
                    document.buffer.set_text(&text);
                }
            }
            self.program_before_stroke = None;
            self.set_graphics(strokes.graphics_before);
            self.stroke_result = Some(Err(mismatch.to_string()));
            let baseline = Err(mismatch.to_string());
            self.pending_result = Some(PendingResult { revision: workspace.compute_project_revision(id), baseline });
        }
    }
}
