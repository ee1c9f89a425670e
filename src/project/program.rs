//! An immutable pair of a source and its build. An edit creates a new [`Program`].

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::build::{BuildOutput, BuildOverrides, ProgramBuild};
use super::origin::ImageOrigin;
use super::saved_state::StateOrigin;
use super::{BasicCode, DebugInfo, Language, OpenBuffers, ProjectError, SourceFiles, StructuredBuild};
use crate::asm::Assembly;
use crate::basic::Listing;
use crate::common::{Category, Diagnostic, Model, Settings, offset_to_line_column};
use crate::formats::{Image, get_file_stem};

/// The inputs of a build, apart from the model.
#[derive(Clone, Debug)]
pub(super) struct ProgramSource {
    /// The text of the main source.
    pub text: String,
    /// Gives the program its name, and the directory in which its dependencies are resolved.
    pub path: PathBuf,
    pub files: SourceFiles,
    /// Overrides the settings line.
    pub chosen_model: Option<Model>,
    pub overrides: BuildOverrides,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub(super) source: ProgramSource,
    pub(super) model: Model,
    pub(super) build: ProgramBuild,
    pub(super) origin: Option<Arc<ImageOrigin>>,
    /// The save state that the program was opened from.
    pub(super) state: Option<Arc<StateOrigin>>,
}

impl ProgramSource {
    pub fn build(&self, language: Language, model: Model) -> ProgramBuild {
        ProgramBuild::run(language, self, model)
    }
}

impl Program {
    /// Rebuilds with `text` as the main source. The other content of the program's image is kept.
    pub fn with_text(&self, text: String) -> Program {
        self.rebuild(ProgramSource { text, ..self.source.clone() })
    }

    /// Builds a structured source for `category` in place of that of its settings line. Other programs are unchanged.
    pub fn with_category(self, category: Option<Category>) -> Program {
        match self.structured() {
            Some(build) if category.is_some() && category != build.compiled.size.category => {
                self.rebuild_with(BuildOverrides { category, ..self.source.overrides })
            }
            _ => self,
        }
    }

    /// Builds a structured source with or without the optimiser, whatever its settings line says.
    pub fn with_optimizer(self, optimizes: bool) -> Program {
        match self.structured() {
            Some(build) if optimizes != build.compiled.is_optimized => {
                self.rebuild_with(BuildOverrides { optimizes: Some(optimizes), ..self.source.overrides })
            }
            _ => self,
        }
    }

    fn rebuild_with(&self, overrides: BuildOverrides) -> Program {
        self.rebuild(ProgramSource { overrides, ..self.source.clone() })
    }

    /// Returns a program with the same code whose source is a plain listing: the build of a structured source.
    pub fn to_plain(&self) -> Program {
        self.structured().map_or_else(|| self.clone(), |build| self.with_text(build.compiled.text.clone()))
    }

    /// Rebuilds with `buffers` in place of the stored files that it imports. Later rebuilds use them too.
    pub fn with_open_buffers(&self, buffers: OpenBuffers) -> Program {
        let mut source = self.source.clone();
        source.files = source.files.with_open_buffers(buffers);
        self.rebuild(source)
    }

    /// Combines [`Program::with_text`] and [`Program::with_open_buffers`] in one build.
    pub fn with_sources(&self, text: String, buffers: OpenBuffers) -> Program {
        let source = self.source.clone();
        self.rebuild(ProgramSource { text, files: source.files.with_open_buffers(buffers), ..source })
    }

    /// Rebuilds for another `model` of the same family.
    pub fn with_model(&self, model: Model) -> Result<Program, ProjectError> {
        let spec = self.model.spec();
        let is_substitute = spec.required_roms.is_some_and(|roms| roms.nearest_model == model)
            && spec.loader.find_model_requirement(self).is_none();
        let is_fixed = matches!(self.image(), Some(Image::Snapshot(_) | Image::Dsk(_))) && !is_substitute
            || model.family() != self.model.family();
        if model != self.model && (is_fixed || self.state.is_some()) {
            return Err(ProjectError::ProgramModelMismatch { expected: self.model, chosen: model });
        }
        Ok(self.rebuild(ProgramSource { chosen_model: Some(model), ..self.source.clone() }))
    }

    pub(super) fn rebuild(&self, source: ProgramSource) -> Program {
        let language = self.build.language();
        let has_same_cpu = |model: &Model| model.spec().cpu.instruction_set == self.model.spec().cpu.instruction_set;
        let settings_model =
            Settings::parse(&source.text).model.filter(|model| language == Language::Basic || has_same_cpu(model));
        let named_model = source.chosen_model.or(settings_model);
        let model = named_model.unwrap_or(self.model);
        let build = match self.build.output {
            BuildOutput::NoSource(_) if source.text.is_empty() => self.build.clone(),
            _ => source.build(language, model),
        };
        let model = named_model.unwrap_or_else(|| build.select_model(model));
        let origin = self.origin.clone().filter(|origin| origin.image.native_format().family() == model.family());
        Program { source, model, build, origin, state: self.state.clone() }
    }

    /// Changes the name that images of the program get. The directory stays, so the build remains valid.
    pub fn set_file_name(&mut self, file_name: &OsStr) {
        self.source.path.set_file_name(file_name);
    }

    /// The text of the main source.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    pub fn model(&self) -> Model {
        self.model
    }

    /// The language of the main source.
    pub fn language(&self) -> Language {
        self.build.language()
    }

    /// The start of a comment that does not become part of the program.
    pub fn comment_prefix(&self) -> &'static str {
        self.assembly().map_or("#", |assembly| assembly.instruction_set.architecture().comment_prefix)
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// The file name without its extension.
    pub fn name(&self) -> String {
        get_file_stem(self.path())
    }

    pub fn read_settings(&self) -> Settings {
        Settings::parse(self.text())
    }

    pub fn debug_info(&self) -> &dyn DebugInfo {
        self.build.debug_info()
    }

    pub fn basic(&self) -> BasicCode<'_> {
        BasicCode { listing: self.built_listing(), program: self }
    }

    /// The BASIC source, whose spans refer to [`Program::text`].
    pub fn listing(&self) -> Option<&Listing> {
        match &self.build.output {
            BuildOutput::Basic(listing) => Some(listing),
            BuildOutput::Structured(build) => Some(&build.source),
            _ => None,
        }
    }

    /// The BASIC that the machine runs. It differs from [`Program::listing`] only for a structured source.
    pub fn built_listing(&self) -> Option<&Listing> {
        self.structured().map_or_else(|| self.listing(), |build| Some(&build.compiled.listing))
    }

    pub fn structured(&self) -> Option<&StructuredBuild> {
        if let BuildOutput::Structured(build) = &self.build.output { Some(build) } else { None }
    }

    pub fn assembly(&self) -> Option<&Assembly> {
        if let BuildOutput::Assembly(assembly) = &self.build.output { Some(assembly) } else { None }
    }

    /// Returns the text of the main source, and fails for an image without one.
    pub fn require_source(&self) -> Result<&str, ProjectError> {
        match &self.build.output {
            BuildOutput::NoSource(reason) => Err(ProjectError::NoSource(reason.clone()).in_file(self.path().display())),
            _ => Ok(self.text()),
        }
    }

    /// The other files that the build reads: includes, imports, and those that the settings line names.
    pub fn dependency_paths(&self) -> &[PathBuf] {
        &self.build.dependency_paths
    }

    /// The lexical and syntax diagnostics, without lints or contest rules.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.build.diagnostics()
    }

    /// The errors that prevent booting and encoding. An unedited image or state has none, since its own bytes
    /// are used.
    pub fn fatal_diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let is_unedited = self.unedited_image().is_some() || self.resumable_state().is_some();
        let diagnostics = if is_unedited { &[] } else { self.diagnostics() };
        diagnostics.iter().filter(|diagnostic| self.build.is_fatal(diagnostic))
    }

    pub fn ensure_built(&self) -> Result<(), ProjectError> {
        if let Some(diagnostic) = self.fatal_diagnostics().next() {
            let (path, text) = self.source_file(diagnostic.file);
            let (row, column) = offset_to_line_column(text, diagnostic.span.start);
            return Err(ProjectError::Build {
                path: path.to_owned(),
                row,
                column,
                message: diagnostic.message.clone(),
            });
        }
        if self.build.is_empty() && self.origin.is_none() {
            return Err(ProjectError::EmptyProgram(self.path().to_owned()));
        }
        Ok(())
    }
}
