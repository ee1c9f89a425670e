//! Loading a program into a machine that has just booted.

use std::sync::Arc;

use super::{Program, ProjectError};
use crate::basic::interpreter::InterpreterEvent;
use crate::common::Model;
use crate::formats::Image;
use crate::formats::medium::FileChanges;
use crate::machine::Machine;
use crate::machine::firmware::{Firmware, RomSet};

/// The inputs of a run, apart from the program and the keys. The default uses the built-in firmware.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BootOptions {
    pub firmware: Firmware,
    /// The original ROMs that the host has found, to which a script may switch.
    pub installed_roms: Option<RomSet>,
    /// The extra time since power-on, in ticks of the firmware's clock. It seeds the random numbers.
    pub clock: u32,
    /// What earlier runs have saved on the tape or disk.
    pub saved_files: Arc<FileChanges>,
}

impl BootOptions {
    /// Returns the firmware that `model` boots with, or `None` if that model has no choice of firmware.
    pub fn select_firmware(&self, model: Model) -> Option<&Firmware> {
        let spec = model.spec().firmware?;
        match &self.firmware {
            Firmware::External(roms) if !roms.conforms_to(spec) => Some(&Firmware::Builtin),
            firmware => Some(firmware),
        }
    }
}

/// Runs `machine` until a statement starts or the program ends, for at most ten emulated seconds.
pub fn run_to_next_event(machine: &mut dyn Machine) -> Option<InterpreterEvent> {
    let interpreter = machine.model().spec().interpreter;
    let mut instrumentation = interpreter.create_instrumentation(machine);
    let deadline = machine.cycle() + 10 * machine.model().cycles_per_second();
    while machine.run(deadline, &mut instrumentation) {
        if let Some(event) = interpreter.detect_event(machine, None) {
            return Some(event);
        }
    }
    None
}

impl Program {
    /// Returns a machine that is stopped before the first statement or, for machine code, the first instruction. A
    /// snapshot or a save state resumes where it was taken.
    pub fn boot(&self, options: &BootOptions) -> Result<Box<dyn Machine>, ProjectError> {
        match self.resumable_state() {
            Some(state) => Ok(state.restore_machine(options)?.0),
            None => self.boot_from_start(options),
        }
    }

    /// As [`Program::boot`], but the program of a save state starts again.
    pub fn boot_from_start(&self, options: &BootOptions) -> Result<Box<dyn Machine>, ProjectError> {
        self.ensure_built()?;
        let spec = self.model.spec();
        let mut machine = spec.loader.load_program(self, options)?;
        if options.clock > 0 {
            spec.interpreter.advance_clock(&mut *machine, options.clock);
        }
        if !options.saved_files.is_empty() {
            machine.apply_file_changes(&options.saved_files);
        }
        Ok(machine)
    }

    /// The program's model or, if that lacks its ROMs and the program needs nothing of it, the nearest one.
    pub fn select_bootable_model(&self) -> Result<Model, ProjectError> {
        if let Err(cause) = self.model.ensure_bootable()
            && let Some(requirement) = self.model.spec().loader.find_model_requirement(self)
        {
            return Err(ProjectError::ModelRequired { model: self.model, requirement, cause });
        }
        Ok(self.model.find_bootable_model())
    }

    /// What the user should know when a run starts: that another model stands in, or that the tape cannot be played whole.
    pub fn list_boot_warnings(&self) -> Vec<String> {
        let substitute = self.model.find_bootable_model().display_name();
        let mut warnings = Vec::from_iter(
            self.model.ensure_bootable().err().map(|error| format!("running on the {substitute}, because {error}")),
        );
        if let Some(Image::Tape(tape)) = self.image() {
            warnings.extend(tape.describe_endless_loop());
            warnings.extend(tape.describe_truncation());
        }
        warnings
    }

    /// Machine code often returns to BASIC once it has installed an interrupt handler, and has not ended then.
    pub fn has_interrupt_handler(&self, machine: &dyn Machine) -> bool {
        self.debug_info().has_instructions() && self.model.spec().loader.has_interrupt_handler(machine)
    }

    /// Whether loading, the ROM or a chip gives `address` a value before the program does.
    pub fn is_initialized_at_boot(&self, address: u16) -> bool {
        self.debug_info().is_loaded(address) || self.model.spec().loader.is_initialized_by_system(address)
    }
}
