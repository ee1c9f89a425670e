//! Runs a player on a machine of its own, and records what it writes to the sound devices.

use crate::debug::{TraceEvent, TracedMachine};
use crate::machine::{Machine, SoundWrite};
use crate::project::{BootOptions, Program, ProjectError};

pub struct SoundRun {
    traced: TracedMachine,
    /// `Some` once the program has terminated.
    has_failed: Option<bool>,
}

impl SoundRun {
    pub fn new(program: &Program, boot_options: &BootOptions) -> Result<SoundRun, ProjectError> {
        Ok(SoundRun { traced: TracedMachine::new(program.boot(boot_options)?), has_failed: None })
    }

    pub fn machine(&self) -> &dyn Machine {
        &*self.traced.machine
    }

    pub fn has_ended(&self) -> bool {
        self.has_failed.is_some()
    }

    pub fn has_succeeded(&self) -> bool {
        self.has_failed == Some(false)
    }

    /// Runs for the duration of a frame, and returns the writes.
    pub fn run_frame(&mut self) -> Vec<SoundWrite> {
        let until = self.traced.cycle() + self.machine().model().cycles_per_frame();
        self.traced.instrumentation.sound_writes = Some(Vec::new());
        while let Some(event) = self.traced.run_to_event(until) {
            if let TraceEvent::Termination(termination) = event {
                self.has_failed.get_or_insert(termination.is_error);
            }
        }
        self.traced.instrumentation.sound_writes.take().unwrap_or_default()
    }
}
