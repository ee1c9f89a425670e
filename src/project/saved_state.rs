//! Storing a program in a save state, opening a state as a program, and resuming its machine.

use std::sync::Arc;

use super::embedded_files::EmbeddedFiles;
use super::open::ProgramOpener;
use super::{BootOptions, Language, Program, ProgramOptions, ProjectError};
use crate::common::Model;
use crate::formats::state::{SaveState, StoredImage, StoredProgram};
use crate::machine::firmware::Firmware;
use crate::machine::{Machine, create_machine};

/// The save state that a program was opened from.
#[derive(Debug)]
pub(super) struct StateOrigin {
    state: Arc<SaveState>,
    /// What the state's source builds to, if anything.
    code: Option<Vec<u8>>,
}

impl ProgramOpener<'_> {
    pub(super) fn open_state(self, bytes: &[u8]) -> Result<Program, ProjectError> {
        let state = SaveState::decode(bytes)?;
        let model = state.parse_model()?;
        if let Some(chosen) = self.options.model.filter(|&chosen| chosen != model) {
            return Err(ProjectError::ImageModelMismatch { expected: model.display_name(), chosen });
        } else if let Some(selector) = &self.options.selector {
            return Err(ProjectError::SelectorUnsupported(selector.clone()));
        }
        create_machine(model).load_state(&state)?;

        let stored = &state.manifest.program;
        let language =
            if stored.language == Language::Assembly.extension() { Language::Assembly } else { Language::Basic };
        let opener = ProgramOpener {
            options: &ProgramOptions { model: Some(model), selector: stored.selector.clone(), family_hint: None },
            files: &self.files.clone().with_embedded_files(EmbeddedFiles::new(stored, self.path)),
            ..self
        };
        let mut program = match &stored.image {
            Some(image) => opener.open_image(image.to_image()?)?,
            None => opener.create_program(stored.text.clone(), language, model, None),
        };
        if program.text() != stored.text {
            program = program.with_text(stored.text.clone());
        }
        program.state = Some(Arc::new(StateOrigin { state: Arc::new(state), code: program.encode_prg().ok() }));
        Ok(program)
    }
}

impl Program {
    /// The state that the program was opened from, unless an edit of any of its files has changed the code since.
    pub fn resumable_state(&self) -> Option<&Arc<SaveState>> {
        Some(&self.state.as_ref().filter(|origin| origin.code == self.encode_prg().ok())?.state)
    }

    /// Whether both programs put the same code into the same model, so that either describes a state of the other.
    pub fn has_same_code(&self, other: &Program) -> bool {
        self.model == other.model && self.encode_prg().ok() == other.encode_prg().ok()
    }

    pub fn to_stored_program(&self) -> Result<StoredProgram, ProjectError> {
        let (files, imports) = self.store_files();
        Ok(StoredProgram {
            language: self.language().extension().to_owned(),
            text: self.text().to_owned(),
            files,
            imports,
            image: self.image().map(StoredImage::from_image).transpose()?,
            selector: self.find_own_selector(),
        })
    }
}

impl SaveState {
    fn parse_model(&self) -> Result<Model, ProjectError> {
        self.manifest.machine.parse().map_err(|_| ProjectError::UnknownStateModel(self.manifest.machine.clone()))
    }

    /// Returns the stored machine, and the firmware that has its ROMs: that of `options`, the built-in or the installed
    /// one.
    pub fn restore_machine(&self, options: &BootOptions) -> Result<(Box<dyn Machine>, Firmware), ProjectError> {
        let model = self.parse_model()?;
        model.ensure_bootable()?;
        let installed = options.installed_roms.clone().map(Firmware::External);
        for firmware in [options.firmware.clone(), Firmware::Builtin].into_iter().chain(installed) {
            let options = BootOptions { firmware, ..BootOptions::default() };
            let mut machine = model.spec().loader.boot_to_prompt(model, &options);
            if machine.accepts_roms(&self.manifest.roms) {
                machine.load_state(self)?;
                return Ok((machine, options.firmware));
            }
        }
        let roms: Vec<String> =
            self.manifest.roms.iter().map(|rom| format!("{} (SHA-1 {})", rom.name, rom.sha1)).collect();
        Err(ProjectError::StateRomsMissing(roms.join(", ")))
    }
}
