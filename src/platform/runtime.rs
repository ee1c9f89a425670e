//! The part of each [`MachineSpec`] that a running machine needs.
//!
//! A reference to a `MachineSpec` links its dialect, its loader and through them the optimiser. The web player must
//! stay small, so it has only this part. Code that runs a frame uses [`Model::runtime`] and never [`Model::spec`].

use super::MachineSpec;
use crate::basic::interpreter::InterpreterAdapter;
use crate::common::{Family, Model};
use crate::cpu::CpuArchitecture;
use crate::machine::firmware::RequiredRoms;
use crate::machine::{InputSpec, Machine, VideoTiming};

/// Each field is that of [`MachineSpec`].
#[derive(Clone, Copy)]
pub struct RuntimeSpec {
    pub id: &'static str,
    pub display_name: &'static str,
    pub family: Family,
    pub timing: VideoTiming,
    pub create_machine: fn() -> Box<dyn Machine>,
    pub cpu: &'static CpuArchitecture,
    pub input: &'static InputSpec,
    pub interpreter: &'static dyn InterpreterAdapter,
    pub required_roms: Option<&'static RequiredRoms>,
}

/// Indexed by the model's discriminant. It is evaluated at compile time, so it refers to no `MachineSpec`.
static RUNTIME_SPECS: [RuntimeSpec; Model::ALL.len()] = {
    let mut specs = [extract_runtime_spec(Model::ALL[0]); Model::ALL.len()];
    let mut index = 0;
    while index < Model::ALL.len() {
        specs[Model::ALL[index] as usize] = extract_runtime_spec(Model::ALL[index]);
        index += 1;
    }
    specs
};

const fn extract_runtime_spec(model: Model) -> RuntimeSpec {
    let &MachineSpec {
        id, display_name, family, timing, create_machine, cpu, input, interpreter, required_roms, ..
    } = model.select_spec();
    RuntimeSpec { id, display_name, family, timing, create_machine, cpu, input, interpreter, required_roms }
}

impl Model {
    pub const fn runtime(self) -> &'static RuntimeSpec {
        &RUNTIME_SPECS[self as usize]
    }
}
