//! `tune`: writes a listing that plays a tune.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{EXIT_SUCCESS, output};
use crate::audio;
use crate::basic::count;
use crate::common::Model;
use crate::formats::Format;
use crate::host::{self, WriteGuard};
use crate::project::{Program, ProgramOptions, SourceFiles};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenliner tune \"T140 O2 L8 C E G >C4.\" --machine c64 -o fanfare.bas")]
pub struct TuneCommand {
    /// The tune in QBasic's PLAY notation, in which O2 A is 440 Hz
    #[arg(value_name = "MML", allow_hyphen_values = true)]
    notation: String,
    /// Machine model: spectrum48, spectrum128, spectrum-plus2, spectrum-plus2a, spectrum-plus3, ts2068, c64 or c64-ntsc
    #[arg(long)]
    machine: Model,
    /// beep, play (128K), or triangle, sawtooth or pulse (C64) (default: the one with the shortest player)
    #[arg(long, value_name = "NAME")]
    instrument: Option<String>,
    /// C64 firmware on which the player is timed: a directory of ROM files, or `builtin`
    #[arg(long, value_name = "DIR")]
    roms: Option<PathBuf>,
    /// File for the listing, or for an image if it has an image extension (default: standard output)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl TuneCommand {
    pub fn run(self) -> Result<u8> {
        let boot_options = host::load_boot_options(self.roms.as_deref())?;
        let instrument = self.instrument.map(|id| self.machine.spec().sound.find_instrument(&id)).transpose()?;
        let (text, player) = audio::format_tune_listing(&self.notation, self.machine, instrument, &boot_options)?;
        let path = self.output.as_deref().unwrap_or(Path::new("tune")).with_extension("bas");
        let program = Program::from_text(text, &path, &ProgramOptions::default(), &SourceFiles::default())?;
        match &self.output {
            Some(path) => {
                let image = Format::from_path(path).map(|format| program.encode_image(format)).transpose()?;
                let bytes = image.as_deref().unwrap_or(program.text().as_bytes());
                WriteGuard::for_program(&program, &boot_options).write_file(path, bytes)?;
            }
            None => output::print_lines(program.text().lines())?,
        }
        if let Some(listing) = program.listing() {
            let size = count::measure_by_method(listing, None, count::select_method(listing));
            let length = output::format_quantity(size.count_characters(), "character");
            let lines = output::format_quantity(size.lines.len(), "line");
            output::print_message(format_args!("{}: {length} in {lines}.", player.encoding.title));
        }
        if !player.is_accurate() {
            output::print_message("warning: some notes are too short for BASIC to time exactly; lower the tempo");
        }
        Ok(EXIT_SUCCESS)
    }
}
