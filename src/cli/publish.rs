//! `publish`: writes the kit for itch.io.

use std::path::PathBuf;

use anyhow::Result;

use super::arguments::{ProgramArgs, Script};
use super::entry::record_script;
use super::{EXIT_FAILURE, EXIT_SUCCESS};
use crate::contest::build_publishing_kit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenliner publish game.bas --script game.play -o game-web.zip")]
pub struct PublishCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// ZIP archive to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Debugger script that supplies the input for the cover and the GIF (default: generated input)
    #[arg(long, value_name = "S")]
    script: Option<PathBuf>,
}

impl PublishCommand {
    pub fn run(self) -> Result<u8> {
        let program = self.input.open_and_build(None)?.with_optimizer(true);
        let boot_options = self.input.load_boot_options()?;
        let mut guard = self.input.create_write_guard(&program);
        guard.add_inputs(&self.script);
        guard.check_outputs([&self.output])?;
        let mut recording = None;
        if let Some(path) = &self.script {
            recording = record_script(&self.input, program.clone(), &boot_options, &Script::read(path)?)?;
            if recording.is_none() {
                return Ok(EXIT_FAILURE);
            }
        }
        guard.write_file(&self.output, &build_publishing_kit(&program, recording, &Default::default())?)?;
        Ok(EXIT_SUCCESS)
    }
}
