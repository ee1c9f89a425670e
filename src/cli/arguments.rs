//! The arguments that all commands share: the input file, the machine model and the firmware.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::output;
use crate::common::{Family, Model, Severity};
use crate::debug::{self, Console, Debugger};
use crate::host::{self, WriteGuard};
use crate::project::{BootOptions, Program, ProgramOptions, ProjectError};

#[derive(clap::Args)]
pub struct ProgramArgs {
    /// BASIC listing (.bas, .txt), assembly source (.asm), or tape, snapshot, save state or disk image
    #[arg(value_name = "FILE")]
    pub path: PathBuf,
    /// Machine model: spectrum48, spectrum128, spectrum-plus2, spectrum-plus2a, spectrum-plus3, ts2068, c64 or c64-ntsc
    #[arg(long)]
    pub machine: Option<Model>,
    /// Program to select from the image, by name or number (default: the first)
    #[arg(long = "file", value_name = "NAME")]
    pub selector: Option<String>,
    /// Directory with the ROM files of the C64, +2, +3 or 2068, or `builtin` to use no ROM file
    #[arg(long, value_name = "DIR")]
    pub roms: Option<PathBuf>,
}

impl ProgramArgs {
    pub fn to_program_options(&self, family_hint: Option<Family>) -> ProgramOptions {
        ProgramOptions { model: self.machine, selector: self.selector.clone(), family_hint }
    }

    /// Opens the program without printing its diagnostics.
    pub fn open(&self) -> Result<Program> {
        Ok(host::open_program(&self.path, &self.to_program_options(None))?)
    }

    /// Opens the program and, unless it comes from an image, prints its errors and warnings. Fails if any is fatal.
    pub fn open_and_build(&self, family_hint: Option<Family>) -> Result<Program> {
        let program = host::open_program(&self.path, &self.to_program_options(family_hint))?;
        if program.model().spec().required_roms.is_some() {
            host::load_required_roms(self.roms.as_deref());
        }
        let mut diagnostics = program.diagnostics().to_vec();
        diagnostics.retain(|diagnostic| diagnostic.severity > Severity::Hint);
        if program.image().is_none() && program.resumable_state().is_none() && !diagnostics.is_empty() {
            output::print_message(output::render_diagnostics(&program, &diagnostics));
        }
        match program.fatal_diagnostics().count() {
            0 => Ok(program),
            1 => bail!("{} cannot be built because of the error above", self.path.display()),
            count => bail!("{} cannot be built because of the {count} errors above", self.path.display()),
        }
    }

    pub fn load_boot_options(&self) -> Result<BootOptions> {
        Ok(host::load_boot_options(self.roms.as_deref())?)
    }

    /// Protects the input file, every file that `program` depends on, and the ROMs.
    pub fn create_write_guard(&self, program: &Program) -> WriteGuard {
        // A command that needs the ROMs reports an unusable `--roms` itself.
        let boot_options = self.load_boot_options().unwrap_or_else(|_| host::create_boot_options(None));
        let mut guard = WriteGuard::for_program(program, &boot_options);
        guard.add_inputs([&self.path]);
        guard
    }

    /// As [`ProgramArgs::open_and_build`]. If the program's model is ambiguous, the `machine` command in `script` selects it.
    pub fn open_for_script(&self, script: Option<&Script>) -> Result<Program> {
        match (self.open_and_build(None), script.and_then(|script| debug::find_script_model(&script.text))) {
            (Err(error), Some(model)) if error.downcast_ref().is_some_and(ProjectError::is_ambiguous_model) => {
                self.open_and_build(Some(model.family()))
            }
            (opened, _) => opened,
        }
    }

    /// Returns a debugger that is stopped before the first statement.
    pub fn create_debugger(&self, script: Option<&Script>) -> Result<Debugger> {
        let mut debugger = Debugger::new(Arc::new(self.open_for_script(script)?), self.load_boot_options()?)?;
        for warning in debugger.program().list_boot_warnings() {
            output::print_message(format_args!("warning: {warning}"));
        }
        let mut guard = self.create_write_guard(debugger.program());
        guard.add_inputs(script.map(|script| &script.path));
        debugger.set_file_writer(guard.into_file_writer(PathBuf::new()));
        Ok(debugger)
    }

    pub fn create_console(&self) -> Console {
        Console { is_model_fixed: self.machine.is_some(), is_firmware_fixed: self.roms.is_some() }
    }
}

pub struct Script {
    pub path: PathBuf,
    pub text: String,
}

impl Script {
    pub fn read(path: &Path) -> Result<Script> {
        Ok(Script { path: path.to_owned(), text: host::read_text_file(path)? })
    }
}
