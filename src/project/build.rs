//! Translating the source files of a program into code.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::debug_info::NoDebugInfo;
use super::detect::has_assembly_extension;
use super::embedded_files::BuildInputs;
use super::linked_code::{LinkedCode, collect_labels};
use super::program::ProgramSource;
use super::{DebugInfo, NoSourceReason, StructuredBuild};
use crate::asm::{self, Assembly, FileProvider};
use crate::basic::IncludeError;
use crate::basic::{self, Listing};
use crate::common::{Category, Diagnostic, Model, Settings, Severity};
use crate::cpu::InstructionSet;
use crate::optimizer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Basic,
    Assembly,
}

impl Language {
    /// The usual file extension, without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Language::Basic => "bas",
            Language::Assembly => "asm",
        }
    }
}

/// What replaces the settings line's choices for the build of a structured source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BuildOverrides {
    pub category: Option<Category>,
    pub optimizes: Option<bool>,
}

#[derive(Clone, Debug)]
pub(super) enum BuildOutput {
    Basic(Box<Listing>),
    Structured(Arc<StructuredBuild>),
    Assembly(Box<Assembly>),
    NoSource(NoSourceReason),
}

impl BuildOutput {
    pub fn debug_info(&self) -> &dyn DebugInfo {
        match self {
            BuildOutput::Basic(listing) => &**listing,
            BuildOutput::Structured(build) => &**build,
            BuildOutput::Assembly(assembly) => &**assembly,
            BuildOutput::NoSource(_) => &NoDebugInfo,
        }
    }
}

/// Everything that is derived from the source files.
#[derive(Clone, Debug)]
pub(super) struct ProgramBuild {
    pub output: BuildOutput,
    /// `None` unless a listing's settings line names assembly files.
    pub linked_code: Option<Arc<LinkedCode>>,
    /// The files that the build read, and those that the settings line names.
    pub dependency_paths: Vec<PathBuf>,
    pub inputs: BuildInputs,
}

impl ProgramBuild {
    /// Errors are returned as diagnostics.
    pub fn run(language: Language, source: &ProgramSource, model: Model) -> ProgramBuild {
        let ProgramSource { text, path, files, overrides, .. } = source;
        let provider = files.create_provider();
        let assemble = |text: &str, path: &Path| {
            let mut assembly = match model.spec().cpu.instruction_set {
                InstructionSet::Mos6502 => asm::assemble(text, path, &provider),
                InstructionSet::Z80 => asm::assemble_z80(text, path, &provider),
            };
            assembly.diagnostics.extend(model.spec().loader.check_assembly(&assembly));
            provider.fill_hex_dumps(&mut assembly.binary_files);
            assembly
        };
        let mut assemblies = Vec::new();
        for name in Settings::parse(text).files {
            // A file that cannot be read is reported when the image is made.
            if let Some(file_path) = provider.resolve_path(&name, path, path)
                && language == Language::Basic
                && has_assembly_extension(&file_path)
                && let Ok(source) = provider.read_text(&file_path)
            {
                assemblies.push((name, assemble(&source, &file_path)));
            }
        }
        let output = match language {
            Language::Basic => {
                let listing = tokenize_listing(text, path, model, &provider, collect_labels(&assemblies));
                build_basic(text, listing, *overrides)
            }
            Language::Assembly => BuildOutput::Assembly(Box::new(assemble(text, path))),
        };
        let linked_code = match &output {
            _ if assemblies.is_empty() => None,
            BuildOutput::Basic(listing) => Some(LinkedCode::new(assemblies, listing, listing)),
            BuildOutput::Structured(build) => Some(LinkedCode::new(assemblies, &build.source, &build.compiled.listing)),
            _ => None,
        };
        ProgramBuild {
            output,
            linked_code: linked_code.map(Arc::new),
            inputs: provider.take_inputs(),
            dependency_paths: provider.into_resolved_paths(),
        }
    }

    pub fn without_source(reason: NoSourceReason) -> ProgramBuild {
        ProgramBuild {
            output: BuildOutput::NoSource(reason),
            linked_code: None,
            dependency_paths: Vec::new(),
            inputs: BuildInputs::default(),
        }
    }

    /// Text that is typed into an image without a source is BASIC.
    pub fn language(&self) -> Language {
        match self.output {
            BuildOutput::Assembly(_) => Language::Assembly,
            BuildOutput::Basic(_) | BuildOutput::Structured(_) | BuildOutput::NoSource(_) => Language::Basic,
        }
    }

    /// Returns the model that the code needs, if no setting names one. `model` is that of the build.
    pub fn select_model(&self, model: Model) -> Model {
        match &self.output {
            BuildOutput::Assembly(assembly) => model.spec().loader.select_assembly_model(assembly).unwrap_or(model),
            _ => model,
        }
    }

    pub fn debug_info(&self) -> &dyn DebugInfo {
        if self.linked_code.is_some() { self } else { self.output.debug_info() }
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        match &self.output {
            _ if let Some(code) = &self.linked_code => &code.diagnostics,
            BuildOutput::Basic(listing) => listing.file_diagnostics(),
            BuildOutput::Structured(build) => build.source.file_diagnostics(),
            BuildOutput::Assembly(assembly) => &assembly.diagnostics,
            BuildOutput::NoSource(_) => &[],
        }
    }

    /// Whether `diagnostic` makes the output unusable. A syntax error in a plain listing does not: its line is stored unchanged.
    pub fn is_fatal(&self, diagnostic: &Diagnostic) -> bool {
        let is_linked = self.linked_code.as_ref().is_some_and(|code| code.contains_file(diagnostic.file));
        match self.output {
            BuildOutput::Basic(_) if !is_linked => basic::is_fatal(diagnostic),
            _ => diagnostic.severity == Severity::Error,
        }
    }

    /// Whether there is a source, but no code in it.
    pub fn is_empty(&self) -> bool {
        match &self.output {
            BuildOutput::Basic(listing) => {
                listing.lines.iter().all(|line| line.number_span.is_none() && !line.statements[0].is_valid)
            }
            BuildOutput::Structured(build) => build.source.lines.is_empty(),
            BuildOutput::Assembly(assembly) => assembly.prg.is_empty(),
            BuildOutput::NoSource(_) => false,
        }
    }
}

fn build_basic(text: &str, listing: Listing, overrides: BuildOverrides) -> BuildOutput {
    if listing.structure.is_none() {
        return BuildOutput::Basic(Box::new(listing));
    }
    let category = overrides.category.or(listing.settings.category);
    let optimizes = overrides.optimizes.unwrap_or(!listing.settings.is_unoptimized);
    let compiled = optimizer::compile_listing(text, &listing, category, optimizes);
    BuildOutput::Structured(Arc::new(StructuredBuild::new(text, listing, compiled)))
}

fn tokenize_listing(
    text: &str,
    path: &Path,
    model: Model,
    provider: &dyn FileProvider,
    external_labels: basic::ExternalLabels,
) -> Listing {
    let read_include = |name: &str| {
        let include_path = provider.resolve_path(name, path, path).ok_or(IncludeError::NotFound)?;
        let text = provider.read_text(&include_path).map_err(|error| IncludeError::Unreadable(error.into()))?;
        Ok((include_path, text.into()))
    };
    Listing::with_includes(text, model, &read_include, Arc::new(external_labels))
}
