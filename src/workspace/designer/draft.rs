//! New graphics that are being drawn and have no loader in the source yet.

use std::path::Path;
use std::sync::Arc;

use crate::common::{Family, Model, apply_edits};
use crate::graphics::{self, DataPlacement, Graphic, GraphicKind, GraphicSet, LoaderChoices, PixelLayout};
use crate::project::{Program, ProgramOptions};
use crate::workspace::recovery;

const RECOVERY_FILE_NAME: &str = "drawing.bas";

/// The inputs of [`graphics::loaders`].
type LoaderCacheKey = (Vec<Vec<u8>>, PixelLayout, DataPlacement, usize, Arc<Program>);

pub struct DraftGraphics {
    pub family: Family,
    pub placement: DataPlacement,
    /// Entries after `graphic_count` are kept, so that reducing the tile size loses no pixels.
    pub(super) graphics: Vec<Graphic>,
    graphic_count: usize,
    /// The number of graphics that have been added or imported, which the tile size cannot reduce.
    min_count: usize,
    /// The index of the first graphic in the tile's first frame.
    pub selected_index: usize,
    undo: Vec<Vec<Graphic>>,
    is_in_stroke: bool,
    loader_cache: Option<(LoaderCacheKey, Result<LoaderChoices, graphics::LoaderError>)>,
    /// The crash recovery record, created from `recorded_bitmaps`.
    pub(super) recovery_record: Option<recovery::RecoveryRecord>,
    recorded_bitmaps: Vec<Vec<u8>>,
}

impl DraftGraphics {
    pub(super) fn new(family: Family, kind: GraphicKind) -> DraftGraphics {
        let colours = family.base_model().spec().graphics.capabilities().default_colours;
        let (name, bytes) = ("1".to_owned(), vec![0; kind.byte_count()]);
        let shapes = vec![Graphic { kind, name, address: 0, multicolour: false, colours, bytes, sources: Vec::new() }];
        DraftGraphics {
            family,
            placement: DataPlacement::default(),
            graphics: shapes,
            graphic_count: 1,
            min_count: 1,
            selected_index: 0,
            undo: Vec::new(),
            is_in_stroke: false,
            loader_cache: None,
            recovery_record: None,
            recorded_bitmaps: Vec::new(),
        }
    }

    /// Makes room for `selected_count` graphics from the selected one.
    pub(super) fn fit_selection(&mut self, selected_count: usize) {
        self.resize(self.min_count.max(self.selected_index + selected_count));
    }

    fn resize(&mut self, count: usize) {
        for index in self.graphics.len()..count {
            let (name, bytes) = ((index + 1).to_string(), vec![0; self.graphics[0].bytes.len()]);
            self.graphics.push(Graphic { name, bytes, ..self.graphics[0].clone() });
        }
        self.graphic_count = count;
    }

    pub fn list_graphics(&self) -> &[Graphic] {
        &self.graphics[..self.graphic_count]
    }

    /// Appends a graphic, and selects it.
    pub fn add_graphic(&mut self) {
        self.selected_index = self.graphic_count;
        self.min_count = self.graphic_count + 1;
        self.resize(self.min_count);
    }

    /// Removes the last graphic unless it is the only one. Adding one again restores its pixels.
    pub fn remove_last_graphic(&mut self) {
        self.min_count = (self.graphic_count - 1).max(1);
        self.selected_index = 0;
        self.resize(self.min_count);
    }

    /// `bitmaps` is not empty.
    pub(super) fn import_bitmaps(&mut self, bitmaps: Vec<Vec<u8>>) {
        self.min_count = bitmaps.len();
        self.resize(self.min_count);
        self.set_bitmaps(bitmaps.into_iter().enumerate());
    }

    pub(super) fn begin_stroke(&mut self) {
        self.is_in_stroke = false;
    }

    pub(super) fn set_bitmaps(&mut self, changes: impl Iterator<Item = (usize, Vec<u8>)>) {
        let before = self.graphics.clone();
        for (index, bytes) in changes {
            self.graphics[index].bytes = bytes;
        }
        if before != self.graphics && !std::mem::replace(&mut self.is_in_stroke, true) {
            self.undo.push(before);
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn undo(&mut self) {
        if let Some(bitmaps) = self.undo.pop() {
            self.graphics = bitmaps;
            self.resize(self.graphic_count);
        }
    }

    fn collect_bitmaps(&self) -> Vec<Vec<u8>> {
        self.list_graphics().iter().map(|graphic| graphic.bytes.clone()).collect()
    }

    /// Records the draft as a separate listing with a loader, in which the designer can detect it after recovery.
    pub(super) fn update_recovery_record(&mut self, model: Model, layout: PixelLayout) {
        let bitmaps = self.collect_bitmaps();
        if bitmaps == self.recorded_bitmaps {
            return;
        }
        let listing = || {
            let empty = Program::from_text(
                format!("# tenliner: {model}\n"),
                Path::new(RECOVERY_FILE_NAME),
                &ProgramOptions::default(),
                &crate::host::create_source_files(),
            );
            let (empty, none) = (empty.ok()?, GraphicSet::default());
            let choices = graphics::generate_loaders(&empty, &none, layout, &bitmaps, DataPlacement::NewLines).ok()?;
            let loader = choices.loaders.iter().find(|loader| !loader.is_cropped)?;
            let text = apply_edits(empty.text(), &loader.edits);
            Some(recovery::RecoveryRecord {
                name: RECOVERY_FILE_NAME.to_owned(),
                machine: model.to_string(),
                text,
                ..Default::default()
            })
        };
        self.recovery_record = self.can_undo().then(listing).flatten();
        self.recorded_bitmaps = bitmaps;
    }

    pub(super) fn compute_loaders(
        &mut self,
        program: &Arc<Program>,
        known: &GraphicSet,
        layout: PixelLayout,
    ) -> &Result<LoaderChoices, graphics::LoaderError> {
        let (bitmaps, placement) = (self.collect_bitmaps(), self.placement);
        self.loader_cache.take_if(|(old, _)| {
            (&old.0, old.1, old.2, old.3) != (&bitmaps, layout, placement, known.items.len())
                || !Arc::ptr_eq(&old.4, program)
        });
        let compute_entry = || {
            let loaders = graphics::generate_loaders(program, known, layout, &bitmaps, placement);
            ((bitmaps, layout, placement, known.items.len(), program.clone()), loaders)
        };
        &self.loader_cache.get_or_insert_with(compute_entry).1
    }
}
