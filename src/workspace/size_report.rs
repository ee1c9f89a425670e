//! What a size coder watches besides the byte count: the packed size, and the registers at entry.

use std::sync::Arc;

use super::FirmwareSelection;
use super::document_graphics::is_same_program;
use crate::host::{TaskHandle, TaskPool};
use crate::machine::CpuRegister;
use crate::project::Program;

pub struct SizeReport {
    /// The size with the depacker, or why the program cannot be packed.
    pub packed_length: Result<usize, String>,
    pub entry_registers: Vec<CpuRegister>,
}

#[derive(Default)]
pub struct SizeReportTask {
    /// That of the latest finished measurement, which can be of an earlier text. `None` if that did not build.
    pub report: Option<SizeReport>,
    measured_program: Option<Arc<Program>>,
    task: Option<TaskHandle<SizeReport>>,
}

impl SizeReportTask {
    /// Starts a measurement if `program` is new and none is running.
    pub(super) fn update(&mut self, program: &Arc<Program>, firmware: FirmwareSelection, tasks: &TaskPool) {
        if let Some(result) = self.task.as_ref().and_then(TaskHandle::poll) {
            (self.task, self.report) = (None, result.ok());
        }
        if self.task.is_none() && !is_same_program(&self.measured_program, program) {
            let program = self.measured_program.insert(program.clone()).clone();
            self.task = Some(tasks.spawn(move |_| {
                let entry_registers =
                    program.boot_from_start(&firmware.create_boot_options(&program, 0)?)?.list_registers();
                let packed_length = program.pack().and_then(|packed| packed.measure_code());
                Ok(SizeReport { packed_length: packed_length.map_err(|error| error.to_string()), entry_registers })
            }));
        }
    }
}
