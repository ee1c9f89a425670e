//! `try`: plays one script on every model of the program's family.

use std::path::PathBuf;

use anyhow::Result;

use super::arguments::{ProgramArgs, Script};
use super::{EXIT_FAILURE, EXIT_SUCCESS, output};
use crate::debug::{self, TaskProgress};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenliner try game.bas --script game.play")]
pub struct TryCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// File of debugger commands, such as a recorded .play file (default: 20 seconds without input)
    #[arg(long, value_name = "S")]
    script: Option<PathBuf>,
}

impl TryCommand {
    pub fn run(self) -> Result<u8> {
        let script = self.script.as_deref().map(Script::read).transpose()?;
        let program = self.input.open_for_script(script.as_ref())?;
        let (boot_options, text) = (self.input.load_boot_options()?, script.as_ref().map(|script| &*script.text));
        let trials = debug::try_on_every_model(&program, &boot_options, text, &TaskProgress::default())?;
        for trial in &trials {
            let problems = trial.problems.iter().map(|problem| format!("  {problem}"));
            output::print_lines([trial.to_string()].into_iter().chain(problems))?;
        }
        Ok(if trials.iter().all(|trial| trial.problems.is_empty()) { EXIT_SUCCESS } else { EXIT_FAILURE })
    }
}
