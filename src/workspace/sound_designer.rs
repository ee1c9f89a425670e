//! The sound that is being edited. Each change is encoded by a task, and becomes one undo step of the source.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{DocumentId, Revision, SoundPlayback, Workspace};
use crate::audio::{Sound, SoundAlternatives, SoundDesign, SoundError, SoundSite, find_sound_regions};
use crate::common::Edit;
use crate::design::{Alternative, DesignRegion, find_free_name};
use crate::host::TaskHandle;
use crate::project::Program;

/// The result of the task that encodes the design.
struct EncodedSound {
    players: SoundAlternatives,
    /// The player that the source has once `edits` are applied. `None` if it has other code.
    title: Option<&'static str>,
    /// `None` if the task only compared the source with the players.
    edits: Option<Vec<Edit>>,
}

#[derive(Default)]
pub struct SoundDesigner {
    /// The main document, with the revision that `regions` refer to and its build.
    source: Option<(DocumentId, Revision, Arc<Program>)>,
    pub regions: Vec<DesignRegion>,
    /// The name of the selected sound, which is not in `regions` until it has been written.
    pub name: String,
    pub design: Option<SoundDesign>,
    pub players: SoundAlternatives,
    /// The title of the player that is in the source.
    pub written_title: Option<&'static str>,
    /// Whether the selected region holds code that the designer would not write. It is then not replaced.
    pub has_foreign_code: bool,
    pub error: Option<String>,
    pub playback: SoundPlayback,
    /// Set in each frame in which a slider is dragged, so that the drag becomes one undo step.
    pub is_write_deferred: bool,
    /// The player that the user has chosen. Without one, the best is written.
    preferred_title: Option<&'static str>,
    /// The text of the selected region at the revision in `source`.
    region_text: Option<String>,
    /// The revision that the last write produced.
    written_revision: Option<Revision>,
    /// The design as it was read from the source, until it has been compared with the code there.
    unverified_design: Option<SoundDesign>,
    is_changed: bool,
    task: Option<TaskHandle<EncodedSound>>,
}

impl SoundDesigner {
    pub fn program(&self) -> Option<&Arc<Program>> {
        self.source.as_ref().map(|(.., program)| program)
    }

    pub fn has_unwritten_changes(&self) -> bool {
        self.is_changed && !self.has_foreign_code
    }

    pub fn is_busy(&self) -> bool {
        self.has_unwritten_changes() || self.unverified_design.is_some()
    }

    pub fn find_written_alternative(&self) -> Option<&Alternative> {
        self.players.alternatives.iter().find(|alternative| Some(alternative.encoding.title) == self.written_title)
    }

    /// Returns the document and the offset of the selected sound.
    pub fn find_location(&self) -> Option<(DocumentId, usize)> {
        Some((self.source.as_ref()?.0, self.find_region()?.span.start))
    }

    fn find_region(&self) -> Option<&DesignRegion> {
        self.regions.iter().find(|region| region.name == self.name)
    }

    fn read_region_text(&self) -> Option<String> {
        Some(self.program()?.text()[self.find_region()?.span.clone()].to_owned())
    }

    /// Reads the sound called `name` from the source.
    pub fn select_sound(&mut self, name: String) {
        let (source, regions) = (self.source.take(), std::mem::take(&mut self.regions));
        let playback = std::mem::take(&mut self.playback);
        *self = SoundDesigner { source, regions, name, playback, ..SoundDesigner::default() };
        self.region_text = self.read_region_text();
        let (Some(region), Some(program)) = (self.find_region(), self.program()) else { return };
        match SoundDesign::from_region(region, program.model()) {
            Ok(design) => (self.design, self.unverified_design) = (Some(design.clone()), Some(design)),
            Err(error) => self.error = Some(format!("the comment of `{}` is invalid: {error}", self.name)),
        }
    }

    /// Adds `sound` above the caret's row, under a name that starts with `stem`.
    pub fn create_sound(&mut self, stem: &str, sound: Sound) {
        let Some(program) = self.program().cloned() else { return };
        self.select_sound(find_free_name(&program, stem));
        self.change_design(SoundDesign::new(sound, program.model()));
    }

    /// Returns false, and sets `error`, if `design` could not be read back: it is too long, or out of range.
    pub fn change_design(&mut self, design: SoundDesign) -> bool {
        let Some(model) = self.program().map(|program| program.model()) else { return false };
        self.error = match SoundDesign::parse(design.kind(), &design.format_parameters(), model) {
            Ok(_) => None,
            Err(SoundError::Notation(error)) => Some(error.message),
            Err(error) => Some(error.to_string()),
        };
        if self.error.is_none() {
            self.design = Some(design);
            self.schedule_write();
        }
        self.error.is_none()
    }

    pub fn choose_player(&mut self, title: &'static str) {
        self.preferred_title = Some(title);
        self.schedule_write();
    }

    pub fn replace_foreign_code(&mut self) {
        self.has_foreign_code = false;
        self.schedule_write();
    }

    fn schedule_write(&mut self) {
        self.is_changed = true;
        if self.unverified_design.is_none() {
            self.task = None;
        }
    }

    /// Plays the player that is in the source, or else the best one for the design.
    pub fn play_sound(&mut self, workspace: &Workspace) {
        let (Some(program), Some(design)) = (self.program().cloned(), self.design.clone()) else { return };
        let is_playable = !self.is_changed && design.includes_setup && program.listing().is_some();
        match self.find_written_alternative().filter(|_| is_playable).map(|written| written.encoding.clone()) {
            Some(encoding) => self.playback.play_encoding(workspace, &program, encoding),
            None => self.playback.play_design(workspace, &program, design),
        }
    }

    /// Plays `sound` on the selected sound's instrument.
    pub fn play_excerpt(&mut self, workspace: &Workspace, sound: Sound) {
        if let (Some(program), Some(design)) = (self.program().cloned(), &self.design) {
            self.playback.play_design(workspace, &program, SoundDesign { sound, ..design.clone() });
        }
    }

    /// Follows the active document, collects the task's result, and starts the next task.
    pub fn synchronize(&mut self, workspace: &mut Workspace) {
        self.playback.poll();
        let is_write_deferred = std::mem::take(&mut self.is_write_deferred);
        let current_id = self.source.as_ref().map(|(id, ..)| *id);
        let changed_document =
            current_id.filter(|_| self.has_unwritten_changes()).and_then(|id| workspace.document(id));
        let document = changed_document.or(workspace.active_main_document());
        if document.map(|document| document.id) != current_id {
            *self = SoundDesigner::default();
        }
        let Some(document) = document else { return };
        let Some(program) = document.up_to_date_program() else { return };
        let (id, revision, caret) = (document.id, document.buffer.revision(), document.buffer.selection().span().start);
        if self.program().is_none_or(|known| !Arc::ptr_eq(known, program)) {
            self.read_source(id, revision, program.clone());
        }
        if let Some(result) = self.task.as_ref().and_then(TaskHandle::poll) {
            self.task = None;
            self.finish_task(workspace, id, result);
        }
        let is_current = workspace.document(id).is_some_and(|document| document.buffer.revision() == revision);
        if self.task.is_none() && is_current && !is_write_deferred {
            self.task = self.spawn_task(workspace, caret);
        }
    }

    /// If the selected region was changed in the editor or by an undo, its text replaces the design.
    fn read_source(&mut self, id: DocumentId, revision: Revision, program: Arc<Program>) {
        self.regions = find_sound_regions(&program);
        self.source = Some((id, revision, program));
        self.task = None;
        let region_text = self.read_region_text();
        let written_revision = self.written_revision.take();
        if written_revision == Some(revision) {
            self.region_text = region_text;
        } else if written_revision.is_some() || region_text != self.region_text || self.design.is_none() {
            let region = self.find_region().or(self.regions.first());
            self.select_sound(region.map(|region| region.name.clone()).unwrap_or_default());
        }
    }

    fn spawn_task(&self, workspace: &Workspace, caret: usize) -> Option<TaskHandle<EncodedSound>> {
        let changed_design = self.design.as_ref().filter(|_| self.has_unwritten_changes());
        let design = self.unverified_design.as_ref().or(changed_design)?.clone();
        let (program, firmware, name) = (self.program()?.clone(), workspace.firmware(), self.name.clone());
        let (writes, preferred_title) = (self.unverified_design.is_none(), self.preferred_title);
        Some(workspace.tasks.spawn(move |progress| {
            let site = SoundSite::new(&program, &design, &name, caret)?;
            let players = site.list_alternatives(&firmware.create_boot_options(&program, 0)?, progress)?;
            let mut alternatives = players.alternatives.iter();
            let (chosen, edits) = if writes {
                let preferred =
                    alternatives.find(|other| Some(other.encoding.title) == preferred_title && other.cost.is_ok());
                let chosen = preferred.or(players.alternatives.first()).context("the sound has no player")?;
                (Some(chosen), Some(site.compute_edits(&chosen.encoding)?))
            } else {
                (alternatives.find(|alternative| site.contains_encoding(&alternative.encoding)), None)
            };
            Ok(EncodedSound { title: chosen.map(|chosen| chosen.encoding.title), players, edits })
        }))
    }

    fn finish_task(&mut self, workspace: &mut Workspace, id: DocumentId, result: Result<EncodedSound>) {
        let was_verification = self.unverified_design.take().is_some();
        self.is_changed &= was_verification;
        let EncodedSound { players, title, edits } = match result {
            Ok(encoded) => encoded,
            Err(error) => {
                self.has_foreign_code = was_verification;
                self.error = Some(format!("{error:#}"));
                return;
            }
        };
        (self.players, self.written_title, self.has_foreign_code) = (players, title, title.is_none());
        if let (Some(edits), Some(document)) = (edits, workspace.document_mut(id)) {
            document.buffer.apply(edits);
            self.written_revision = Some(document.buffer.revision());
        }
    }
}
