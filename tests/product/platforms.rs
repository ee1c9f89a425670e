//! Only `src/platform/` knows a particular machine. The other layers ask the model's `MachineSpec`.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use tenliner::common::{Family, Model};

use crate::layers::list_source_files;

/// The Spectrum's system variables; the C64's BASIC ROM; and its I/O chips and KERNAL, up to the CPU's vectors.
const MACHINE_ADDRESSES: [RangeInclusive<u64>; 3] = [23296..=23755, 0xA000..=0xBFFF, 0xD000..=0xFFF9];
const HIGH_BYTE_MASK: u64 = 0xFF00;

/// Whether `word` is a literal for an address of `MACHINE_ADDRESSES`, or for a model's clock or frame length. A decimal
/// literal with a digit separator is a quantity, not an address.
fn is_machine_constant(word: &str) -> bool {
    let digits = word.replace('_', "");
    let (value, may_be_address) = match digits.strip_prefix("0x") {
        Some(hex_digits) => (u64::from_str_radix(hex_digits, 16), true),
        None => (digits.parse(), digits == word),
    };
    let Ok(value) = value else { return false };
    let is_address =
        may_be_address && value != HIGH_BYTE_MASK && MACHINE_ADDRESSES.iter().any(|range| range.contains(&value));
    let is_timing = |model: &Model| {
        let timing = model.spec().timing;
        [timing.clock_hz, timing.line_count.into(), timing.cycles_per_frame()].contains(&value)
    };
    is_address || Model::ALL.iter().any(is_timing)
}

/// Whether the code on `line` names a model, a family, a platform's type, or a machine constant.
fn is_machine_specific(line: &str) -> bool {
    let code = line.split("//").next().unwrap_or_default();
    let variants = Model::ALL.map(|model| format!("Model::{model:?}")).into_iter();
    let mut variants = variants.chain(Family::ALL.map(|family| format!("Family::{family:?}")));
    // A downcast needs a type from `platform`, so the path also stands for those that this list does not spell.
    let patterns = ["Model::*", "Model::{", "Family::*", "Family::{", "platform::", ".downcast::<", ".downcast()"];
    let code = code.replace("winit::platform::", "");
    variants.any(|variant| code.contains(&variant))
        || patterns.iter().any(|pattern| code.contains(pattern))
        || code.split(|character: char| !character.is_alphanumeric() && character != '_').any(is_machine_constant)
}

#[test]
fn machine_specific_code_is_recognised() {
    for line in [
        "model == Model::C64",
        "Family::Spectrum => 1,",
        "use Model::*;",
        "use crate::platform::c64::hardware::C64;",
        "machine.downcast::<C64>()",
        "const VARS: u16 = 23627;",
        "0xD01E | 0xD01F => 0,",
        "\"PEEK 23627\"",
        "lines / 312.0",
    ] {
        assert!(is_machine_specific(line), "{line}");
    }
    for line in ["model.spec().timing.line_count", "const SAMPLE_RATE: u32 = 44_100;", "x & 0xFF00 // Model::C64"] {
        assert!(!is_machine_specific(line), "{line}");
    }
}

#[test]
fn only_platform_knows_a_particular_machine() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut violations = Vec::new();
    for path in list_source_files(&root) {
        let relative_path = path.strip_prefix(&root).unwrap();
        let is_test = relative_path.with_extension("").iter().any(|component| component == "tests");
        // `common/model.rs` declares the models and the families.
        if is_test || relative_path.starts_with("platform") || relative_path == Path::new("common/model.rs") {
            continue;
        }
        let source = fs::read_to_string(&path).unwrap();
        for (index, line) in source.lines().take_while(|&line| line != "mod tests {").enumerate() {
            if is_machine_specific(line) {
                violations.push(format!("{}:{}: {}", relative_path.display(), index + 1, line.trim()));
            }
        }
    }
    assert!(violations.is_empty(), "this belongs in a MachineSpec:\n{}", violations.join("\n"));
}
