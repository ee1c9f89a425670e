//! Creating a program from a text, an image or a ZIP.

use std::path::Path;
use std::sync::Arc;

use super::archive_files::ArchiveFiles;
use super::build::ProgramBuild;
use super::origin::ImageOrigin;
use super::program::ProgramSource;
use super::{ImageProgram, Language, Program, ProjectError, SourceFiles, detect};
use crate::common::{Family, Model, Settings};
use crate::formats::archive::{self, ArchiveCandidate};
use crate::formats::{Format, Image, state, text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProgramOptions {
    /// Overrides the settings line.
    pub model: Option<Model>,
    /// Selects a program of an image by name or number, or a member of a ZIP. The default is the first.
    pub selector: Option<String>,
    /// The family to use if neither `model` nor a settings line names one.
    pub family_hint: Option<Family>,
}

impl Program {
    /// `bytes` are the content of the file at `path`. Its dependencies are read from `files`.
    pub fn from_bytes(
        bytes: &[u8],
        path: &Path,
        options: &ProgramOptions,
        files: &SourceFiles,
    ) -> Result<Program, ProjectError> {
        let opener = ProgramOpener { path, options, files };
        let result = if archive::is_zip(bytes) {
            opener.open_zip(bytes)
        } else {
            opener.open_file(bytes, &path.file_name().unwrap_or_default().to_string_lossy(), None)
        };
        result.map_err(|error| error.in_file(path.display()))
    }

    /// `text` is the main source, and `path` need not exist. Its dependencies are read from `files`.
    pub fn from_text(
        text: String,
        path: &Path,
        options: &ProgramOptions,
        files: &SourceFiles,
    ) -> Result<Program, ProjectError> {
        ProgramOpener { path, options, files }.open_text(text, path, None)
    }
}

#[derive(Clone, Copy)]
pub(super) struct ProgramOpener<'a> {
    pub path: &'a Path,
    pub options: &'a ProgramOptions,
    pub files: &'a SourceFiles,
}

impl ProgramOpener<'_> {
    /// Opens the member that the selector names. Otherwise opens the first candidate that holds a usable program, and
    /// the selector applies inside that member.
    fn open_zip(self, bytes: &[u8]) -> Result<Program, ProjectError> {
        let candidates = archive::list_candidates(bytes)?;
        let archive_files = ArchiveFiles::new(bytes, self.path)?;
        let open_candidate = |candidate: &ArchiveCandidate, options: &ProgramOptions| {
            let result = match &candidate.bytes {
                Ok(member_bytes) => {
                    let archive = Some(archive_files.with_main_member(&candidate.path));
                    ProgramOpener { options, ..self }.open_file(member_bytes, candidate.name(), archive)
                }
                Err(error) => Err(error.clone().into()),
            };
            result.map_err(|error| error.in_file(candidate.name()))
        };
        if let Some(name) = &self.options.selector
            && let Some(candidate) = find_candidate(&candidates, name)
        {
            return open_candidate(candidate, &ProgramOptions { selector: None, ..self.options.clone() });
        }

        let mut first_result = None;
        for (index, candidate) in candidates.iter().enumerate() {
            if index > 0 && candidate.is_supplement {
                continue;
            }
            let result = open_candidate(candidate, self.options);
            let is_final = match &result {
                Ok(program) => !matches!(program.image(), Some(Image::Tape(_))) || program.require_source().is_ok(),
                Err(error) => error.is_ambiguous_model() && self.options.selector.is_none(),
            };
            if is_final {
                return result;
            }
            first_result.get_or_insert(result);
        }
        first_result.unwrap_or(Err(ProjectError::EmptyArchive))
    }

    /// `name` is the file name of `self.path`, or that of a member of `archive`.
    fn open_file(self, bytes: &[u8], name: &str, archive: Option<ArchiveFiles>) -> Result<Program, ProjectError> {
        if state::is_state(bytes, name) {
            return self.open_state(bytes);
        }
        Format::ensure_supported(bytes, name)?;
        if Format::detect(bytes, name).is_some() {
            return self.open_image(Image::read(bytes, name)?);
        }
        let text = text::decode(bytes).0;
        let has_null = text.trim_end_matches('\0').contains('\0');
        if has_null && detect::detect_language(&text, Path::new(name)) != Language::Assembly {
            return Err(ProjectError::UnknownContent);
        }
        if let Some(selector) = &self.options.selector {
            return Err(ProjectError::SelectorUnsupported(selector.clone()));
        }
        self.open_text(text, Path::new(name), archive)
    }

    fn open_text(self, text: String, name: &Path, archive: Option<ArchiveFiles>) -> Result<Program, ProjectError> {
        let language = detect::detect_language(&text, name);
        let named_model = self.options.model.or(Settings::parse(&text).model);
        let model = match language {
            Language::Assembly => detect::detect_assembly_model(&text, named_model, self.options.family_hint)?,
            Language::Basic => (named_model.or_else(|| detect::detect_basic_model(&text, self.options.family_hint)))
                .ok_or(ProjectError::AmbiguousModel)?,
        };
        let mut program = self.create_program(text, language, model, archive);
        program.model = named_model.unwrap_or_else(|| program.build.select_model(model));
        Ok(program)
    }

    pub fn create_program(
        self,
        text: String,
        language: Language,
        model: Model,
        archive: Option<ArchiveFiles>,
    ) -> Program {
        let source = self.create_source(text, archive);
        Program { build: source.build(language, model), source, model, origin: None, state: None }
    }

    pub fn open_image(self, image: Image) -> Result<Program, ProjectError> {
        let loader = image.native_format().family().base_model().spec().loader;
        let ImageProgram { model, source, location } = loader.read_program(&image, self.options)?;
        let (source, build) = match source {
            Ok((language, text)) => {
                let source = self.create_source(text, None);
                let build = source.build(language, model);
                (source, build)
            }
            Err(reason) => (self.create_source(String::new(), None), ProgramBuild::without_source(reason)),
        };
        let origin = Some(Arc::new(ImageOrigin { image, location, text: source.text.clone() }));
        Ok(Program { source, model, build, origin, state: None })
    }

    fn create_source(self, text: String, archive: Option<ArchiveFiles>) -> ProgramSource {
        let files = self.files.clone().with_archive(archive);
        ProgramSource {
            text,
            path: self.path.to_owned(),
            files,
            chosen_model: self.options.model,
            overrides: Default::default(),
        }
    }
}

/// `name` is a path inside the ZIP or its last component, in any letter case.
fn find_candidate<'a>(candidates: &'a [ArchiveCandidate], name: &str) -> Option<&'a ArchiveCandidate> {
    (candidates.iter().find(|candidate| candidate.path.eq_ignore_ascii_case(name)))
        .or_else(|| candidates.iter().find(|candidate| candidate.name().eq_ignore_ascii_case(name)))
}
