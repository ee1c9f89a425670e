//! Detecting the language and the model of a source text.

use std::path::Path;

use super::{Language, ProjectError};
use crate::asm::z80::detect_instruction_set;
use crate::basic;
use crate::common::{Family, Model};
use crate::cpu::InstructionSet;

const ASSEMBLY_EXTENSIONS: [&str; 8] = ["asm", "s", "a", "kasm", "src", "z80", "a80", "z8a"];
/// The starts of the assembler directives that set the address of code.
const ORIGIN_DIRECTIVES: [&str; 6] = ["*=", "* =", ".pc", "BasicUpstart", ":BasicUpstart", ".segment"];

/// The number of Z80 statements that make a text assembly, whatever its name.
const MIN_Z80_LINE_COUNT: u32 = 3;

pub(super) fn has_assembly_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ASSEMBLY_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// The content takes precedence over the extension of `path`, so that the output of `list` builds under any name.
pub(super) fn detect_language(text: &str, path: &Path) -> Language {
    let iter_rows = || text.lines().map(str::trim_start).filter(|row| !row.is_empty());
    let first_code_row = iter_rows().find(|row| !row.starts_with(['#', ';']) && !row.starts_with("//"));
    if first_code_row.is_some_and(|row| row.starts_with(|first: char| first.is_ascii_digit())) {
        return Language::Basic;
    }
    if has_assembly_extension(path)
        || iter_rows().any(|row| ORIGIN_DIRECTIVES.iter().any(|directive| row.starts_with(directive)))
        || !path.extension().unwrap_or_default().eq_ignore_ascii_case(Language::Basic.extension())
            && detect_instruction_set(text, MIN_Z80_LINE_COUNT) == Some(InstructionSet::Z80)
    {
        Language::Assembly
    } else {
        Language::Basic
    }
}

/// Returns `None` if there is no `family_hint` and `text` is valid in every dialect.
pub(super) fn detect_basic_model(text: &str, family_hint: Option<Family>) -> Option<Model> {
    let Some(family) = family_hint else { return basic::detect_model(text) };
    let has_several_models = Model::ALL.iter().filter(|model| model.family() == family).count() > 1;
    if has_several_models
        && let Some(model) = basic::detect_model(text)
        && model.family() == family
    {
        return Some(model);
    }
    Some(family.base_model())
}

/// Returns `named_model`, or else the first model with the CPU that the assembly `text` is for.
pub(super) fn detect_assembly_model(
    text: &str,
    named_model: Option<Model>,
    family_hint: Option<Family>,
) -> Result<Model, ProjectError> {
    let get_instruction_set = |model: Model| model.spec().cpu.instruction_set;
    let detected = detect_instruction_set(text, 1);
    if let Some(model) = named_model {
        let is_for_other_cpu = detected.is_some_and(|detected| detected != get_instruction_set(model));
        return if is_for_other_cpu { Err(ProjectError::AssemblyForOtherCpu(model)) } else { Ok(model) };
    }
    let instruction_set =
        detected.or(family_hint.map(|family| get_instruction_set(family.base_model()))).unwrap_or_default();
    Model::ALL
        .into_iter()
        .find(|&model| get_instruction_set(model) == instruction_set)
        .ok_or(ProjectError::AmbiguousModel)
}
