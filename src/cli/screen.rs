//! `screen`: writes a listing that draws a picture.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::EXIT_SUCCESS;
use crate::common::Model;
use crate::graphics::screen::{self, ScreenEnvironment};
use crate::host::{self, WriteGuard};

#[derive(clap::Args)]
#[command(after_help = "Example:
  tenliner screen title.png --machine c64 -o title.bas")]
pub struct ScreenCommand {
    /// A .scr file, or a PNG of the screen with or without its border
    #[arg(value_name = "PICTURE")]
    path: PathBuf,
    /// Machine model: spectrum48, spectrum128, spectrum-plus2, spectrum-plus2a, spectrum-plus3, ts2068, c64 or c64-ntsc
    #[arg(long)]
    machine: Model,
    /// File for the listing, which draws the picture and waits for a key
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// C64 firmware, whose font the picture is matched against: a directory of ROM files, or `builtin`
    #[arg(long, value_name = "DIR")]
    roms: Option<PathBuf>,
}

impl ScreenCommand {
    pub fn run(self) -> Result<u8> {
        let options = host::load_boot_options(self.roms.as_deref())?;
        let (picture, environments) =
            (host::read_file(&self.path)?, ScreenEnvironment::list_defaults(self.machine, &options)?);
        let listing = screen::import_picture(&picture, &environments, true)
            .and_then(|screen| screen::format_screen_listing(&screen, environments[0].mode))
            .with_context(|| self.path.display().to_string())?;
        let mut guard = WriteGuard::for_program(&crate::design::build_text(listing.clone())?, &options);
        guard.add_inputs([&self.path]);
        guard.write_files(&[(&self.output, listing)])?;
        Ok(EXIT_SUCCESS)
    }
}
