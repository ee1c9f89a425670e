//! A design as a program of its own, which is written to a file or run on a spare machine.

use std::path::Path;

use super::lines::{pack_statements, tokenize_encoding};
use super::{CodeContext, DesignError, DesignRegion, Encoding};
use crate::basic::{TokenizedProgram, format_listing};
use crate::common::{Model, Settings};
use crate::debug::{TraceEvent, TracedMachine};
use crate::machine::Machine;
use crate::project::{BootOptions, Program, ProgramOptions, SourceFiles};

const RUN_TIMEOUT_SECONDS: u64 = 600;

/// Formats a plain listing that consists of `encoding`.
pub fn format_standalone(encoding: &Encoding, context: &CodeContext) -> String {
    let lines = pack_statements(tokenize_encoding(encoding, context, false), context);
    format_lines(context.model, (1..).zip(lines))
}

fn format_lines(model: Model, lines: impl Iterator<Item = (u16, Vec<u8>)>) -> String {
    let dialect = model.dialect();
    let mut program = TokenizedProgram::new(dialect, Vec::new()).with_lines(dialect, lines);
    program.autostart = dialect.parse_line_header(&program.bytes).map(|(number, _)| number);
    let settings = Settings { model: Some(model), ..Settings::default() };
    format!("{}\n{}", settings.format_line("#"), format_listing(&program, model))
}

/// Builds the plain listing `text`, which names its model.
pub fn build_text(text: String) -> Result<Program, DesignError> {
    Ok(Program::from_text(text, Path::new("design.bas"), &ProgramOptions::default(), &SourceFiles::default())?)
}

/// Builds [`format_standalone`].
pub fn build_standalone(encoding: &Encoding, context: &CodeContext) -> Result<Program, DesignError> {
    build_text(format_standalone(encoding, context))
}

/// Builds a plain listing that consists of the BASIC in `region` of `program`.
pub fn extract_region(program: &Program, region: &DesignRegion) -> Result<Program, DesignError> {
    let listing = program.listing().ok_or(DesignError::NoSource)?;
    let lines = region.iter_lines(listing).map(|line| (line.number, listing.program.bytes[line.body.clone()].to_vec()));
    build_text(format_lines(listing.model, lines))
}

/// Runs `program` until it ends, after `prepare` has changed the booted machine. Returns the machine before the ROM
/// prints its report, and the emulated seconds that the program took.
pub fn run_to_end(
    program: &Program,
    options: &BootOptions,
    prepare: impl FnOnce(&mut dyn Machine),
) -> Result<(Box<dyn Machine>, f64), DesignError> {
    let mut machine = program.boot(options)?;
    prepare(&mut *machine);
    let mut traced = TracedMachine::new(machine);
    let (start, cycles_per_second) = (traced.cycle(), program.model().cycles_per_second());
    while let Some(event) = traced.run_to_event(start + RUN_TIMEOUT_SECONDS * cycles_per_second) {
        if let TraceEvent::Termination(report) = event {
            let seconds = (traced.cycle() - start) as f64 / cycles_per_second as f64;
            return if report.is_error {
                Err(DesignError::RunFailed(report.to_string()))
            } else {
                Ok((traced.machine, seconds))
            };
        }
    }
    Err(DesignError::Timeout(RUN_TIMEOUT_SECONDS))
}
