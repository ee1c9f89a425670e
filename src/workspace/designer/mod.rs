//! The state of the graphics designer: the active document's graphics, and the tile that is being edited.

mod canvas_edit;
mod draft;
mod strokes;
mod tile;

pub use canvas_edit::CanvasEdit;
pub use draft::DraftGraphics;
pub use tile::Tiling;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use self::strokes::{EditBatch, PendingResult, UnverifiedStrokes};
use super::document_graphics::is_same_program;
use super::{DocumentId, Workspace};
use crate::common::FileSpan;
use crate::graphics::{
    self, BitmapChange, BitmapSet, ByteSource, Canvas, Graphic, GraphicKind, GraphicSet, GraphicsLoader, LineCost,
    PixelLayout, PixelPosition,
};
use crate::project::Program;

#[derive(Default)]
pub struct Designer {
    /// The index of the first graphic in the tile's first frame.
    pub selected_index: usize,
    pub tiling: Tiling,
    /// The animation frame that is being edited.
    pub frame_index: usize,
    /// New graphics that are not in the text yet. While there is a draft, the tools edit it.
    pub draft: Option<DraftGraphics>,
    /// The user's overrides of the detected display mode and colours.
    pub multicolour: Option<bool>,
    pub colours: Option<[u8; 4]>,
    /// The changes in line length that the last stroke caused, or the reason that it was rejected.
    pub stroke_result: Option<Result<Vec<LineCost>, String>>,
    /// Drafts for another machine than the active document's.
    inactive_drafts: Vec<(DraftGraphics, Tiling)>,
    document_id: Option<DocumentId>,
    graphics: GraphicSet,
    /// The document's `search_count` when `graphics` was last replaced.
    seen_search_count: usize,
    /// The program from which the bytes of `graphics` were loaded.
    program: Option<Arc<Program>>,
    /// Set once the current stroke has edited the text, which makes its later edits part of the same undo step.
    program_before_stroke: Option<Arc<Program>>,
    /// The documents that the current stroke has edited.
    stroke_document_ids: BTreeSet<DocumentId>,
    is_in_stroke: bool,
    queued_batches: VecDeque<EditBatch>,
    pending_result: Option<PendingResult>,
    unverified_strokes: Option<UnverifiedStrokes>,
    /// The address to select once a search has found something there.
    address_to_select: Option<u16>,
}

impl Designer {
    /// Loads the graphics of the active project, and writes queued edits to it.
    pub fn synchronize(&mut self, workspace: &mut Workspace) {
        let active = workspace.active_main_document().map(|document| (document.id, document.program().clone()));
        let document_id = active.as_ref().map(|(id, _)| *id);
        if self.document_id != document_id {
            let mut inactive_drafts = std::mem::take(&mut self.inactive_drafts);
            inactive_drafts.extend(self.draft.take().map(|draft| (draft, self.tiling)));
            let family = active.as_ref().map(|(_, program)| program.model().family());
            let (draft, tiling) =
                inactive_drafts.extract_if(.., |(draft, _)| Some(draft.family) == family).next().unzip();
            *self = Designer {
                document_id,
                draft,
                tiling: tiling.unwrap_or_default(),
                inactive_drafts,
                ..Designer::default()
            };
        }
        let Some((id, program)) = active else { return };
        self.update_search(workspace, id, &program);
        self.reload_bitmaps(workspace, &program);
        if workspace.find_up_to_date_program(id).is_some() {
            self.publish_pending_result(workspace, id, &program);
            self.verify_strokes(workspace, id, &program);
            self.write_queued_edits(workspace, id, &program);
            workspace.update_project(id);
        }
        self.frame_index = self.frame_index.min(self.tiling.frame_count - 1);
        self.selected_index = self.selected_index.min(self.graphics.items.len().saturating_sub(1));
        if let Some(draft) = &mut self.draft {
            draft.fit_selection(self.tiling.graphic_count() * self.tiling.frame_count);
        }
    }

    /// Starts a search after every change, because even a literal can determine the number of graphics.
    fn update_search(&mut self, workspace: &mut Workspace, id: DocumentId, program: &Arc<Program>) {
        let firmware = workspace.firmware();
        let tasks = workspace.tasks.clone();
        let Some(document) = workspace.document_mut(id) else { return };
        document.graphics.poll_search();
        document.graphics.start_search(program, firmware, &tasks);
        if self.seen_search_count != document.graphics.search_count {
            self.seen_search_count = document.graphics.search_count;
            // The text may have changed during the search.
            let mut detected = document.graphics.detected.clone();
            detected.reload_bytes(program);
            self.set_graphics(detected);
        }
    }

    /// Replaces `self.graphics`, and keeps the selection on the same graphic.
    fn set_graphics(&mut self, graphics: GraphicSet) {
        if let Some(index) = graphics.items.iter().position(|graphic| Some(graphic.address) == self.address_to_select) {
            self.selected_index = index;
            self.address_to_select = None;
        } else if let Some(old) = self.graphics.items.get(self.selected_index)
            && let Some(index) = graphics.items.iter().position(|new| new.kind == old.kind && new.name == old.name)
        {
            self.selected_index = index;
        }
        self.graphics = graphics;
    }

    /// Loads the bytes of each graphic from the literals of `program`, and patches the changes into the emulator.
    fn reload_bitmaps(&mut self, workspace: &Workspace, program: &Arc<Program>) {
        if is_same_program(&self.program, program) {
            return;
        }
        let old: Vec<Vec<u8>> = self.graphics.items.iter().map(|graphic| graphic.bytes.clone()).collect();
        self.graphics.reload_bytes(program);
        self.program = Some(program.clone());
        self.stroke_result = None;
        let changed = self.graphics.items.iter().zip(old).filter(|(graphic, old)| graphic.bytes != *old);
        let changes: Vec<BitmapChange> = changed
            .map(|(graphic, old)| BitmapChange { address: graphic.address, old, new: graphic.bytes.clone() })
            .collect();
        if !changes.is_empty()
            && let Some(emulator) = &workspace.emulator
            && Some(emulator.document_id) == self.document_id
        {
            emulator.patch_memory(move |machine| graphics::compute_pokes(machine, &changes));
        }
    }

    pub fn program(&self) -> Option<&Arc<Program>> {
        self.program.as_ref()
    }

    fn drafts(&self) -> impl Iterator<Item = &DraftGraphics> {
        self.draft.iter().chain(self.inactive_drafts.iter().map(|(draft, _)| draft))
    }

    /// Whether a draft contains edits.
    pub fn has_unsaved_draft(&self) -> bool {
        self.drafts().any(DraftGraphics::can_undo)
    }

    /// Queues a recovery record for each draft that has changed.
    pub fn write_recovery_records(&mut self, workspace: &mut Workspace) {
        if let (Some(layout), Some(program), Some(draft)) = (self.layout(), &self.program, &mut self.draft) {
            draft.update_recovery_record(program.model(), layout);
        }
        if let Some(recovery) = &mut workspace.recovery {
            recovery.record_drawings(self.drafts().filter_map(|draft| draft.recovery_record.clone()).collect());
        }
    }

    pub fn graphics(&self) -> &GraphicSet {
        &self.graphics
    }

    pub fn select(&mut self, index: usize) {
        self.selected_index = index;
        self.frame_index = 0;
        self.multicolour = None;
        self.colours = None;
        self.stroke_result = None;
    }

    /// The index of the selected graphic in the draft or, without one, among the program's.
    fn first_index(&self) -> usize {
        self.draft.as_ref().map_or(self.selected_index, |draft| draft.selected_index)
    }

    /// The selected graphic and the following ones of the same kind.
    fn editable_graphics(&self) -> &[Graphic] {
        let graphics = self.draft.as_ref().map_or(&self.graphics.items, |draft| &draft.graphics);
        let rest = graphics.get(self.first_index()..).unwrap_or_default();
        rest.chunk_by(|first, second| first.kind == second.kind).next().unwrap_or_default()
    }

    /// Whether the graphic at `index` is in one of the tile's frames.
    pub fn is_selected(&self, index: usize) -> bool {
        let count = self.editable_graphics().len().min(self.tiling.graphic_count() * self.tiling.frame_count);
        (self.first_index()..self.first_index() + count).contains(&index)
    }

    pub fn layout(&self) -> Option<PixelLayout> {
        let first = self.editable_graphics().first()?;
        Some(PixelLayout { kind: first.kind, multicolour: self.multicolour.unwrap_or(first.multicolour) })
    }

    /// The palette index for each pixel value.
    pub fn pixel_colours(&self) -> [u8; 4] {
        self.colours.or(self.editable_graphics().first().map(|first| first.colours)).unwrap_or_default()
    }

    pub fn render_canvas(&self, frame: usize) -> Option<Canvas> {
        Some(self.tiling.join_graphics(
            self.layout()?,
            self.editable_graphics().get(frame * self.tiling.graphic_count()..).unwrap_or_default(),
        ))
    }

    /// Returns the graphic that contains `point`, and the offset of its byte.
    pub fn find_byte_at(&self, point: PixelPosition) -> Option<(&Graphic, usize)> {
        let (index, byte) = self.tiling.locate_pixel(self.layout()?, point);
        Some((self.editable_graphics().get(self.frame_index * self.tiling.graphic_count() + index)?, byte))
    }

    /// Returns the origin of the byte that contains `point`, or `None` for a draft.
    pub fn find_source_at(&self, point: PixelPosition) -> Option<&ByteSource> {
        self.find_byte_at(point).and_then(|(graphic, byte)| graphic.sources.get(byte))
    }

    pub fn find_span_at(&self, point: PixelPosition) -> Option<FileSpan> {
        let program = self.program.as_ref().filter(|program| self.graphics.matches_structure(program))?;
        self.find_source_at(point)?.as_ref().ok()?.span(program)
    }

    pub fn start_draft(&mut self, kind: GraphicKind) {
        self.draft = self.program.as_ref().map(|program| DraftGraphics::new(program.model().family(), kind));
        self.select(self.selected_index);
        self.tiling = Tiling::default();
    }

    /// Starts a draft with the bitmaps of a file, unless one has been started while the file was read.
    pub fn import_draft(&mut self, BitmapSet { kind, bitmaps }: BitmapSet) {
        if self.draft.is_none() {
            self.start_draft(kind);
            if let Some(draft) = &mut self.draft {
                draft.import_bitmaps(bitmaps);
            }
        }
    }

    /// Returns the alternative loaders for inserting the draft into the text.
    pub fn compute_loaders(&mut self) -> Option<&Result<graphics::LoaderChoices, graphics::LoaderError>> {
        let layout = self.layout()?;
        Some(self.draft.as_mut()?.compute_loaders(self.program.as_ref()?, &self.graphics, layout))
    }

    pub fn insert_draft(&mut self, workspace: &mut Workspace, loader: GraphicsLoader) {
        // The loader's edits are valid only for the text from which it was computed.
        if let Some(id) = self.document_id
            && let Some(program) = workspace.find_up_to_date_program(id).cloned()
            && is_same_program(&self.program, &program)
            && let Some(document) = workspace.document_mut(id)
        {
            document.buffer.apply(loader.edits);
            self.draft = None;
            self.address_to_select = Some(loader.address);
            self.pending_result =
                Some(PendingResult { revision: workspace.compute_project_revision(id), baseline: Ok(program) });
        }
    }
}
