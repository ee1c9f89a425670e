//! `run`: runs a program in the window, or headless at full speed.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use super::arguments::{ProgramArgs, Script};
use super::{EXIT_SUCCESS, debug, output, window};
use crate::debug::{Debugger, export};
use crate::formats::media;
use crate::host::WriteGuard;
use crate::machine::Machine;

const SAMPLE_RATE: u32 = 44_100;
/// The exit status that `timeout` and VICE's test bench use for a timeout.
const EXIT_TIMEOUT: u8 = 124;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tenliner run game.bas\n  tenliner run game.bas --frames 500 --script game.play --gif game.gif"
)]
pub struct RunCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// Run headless, and stop after N frames (50 per second on a PAL machine) or when the BASIC program terminates
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// Print the final screen as text
    #[arg(long, requires = "frames")]
    text: bool,
    /// Print the final screen, the variables and the termination report as JSON
    #[arg(long, requires = "frames")]
    json: bool,
    /// Save the last frame as a PNG file
    #[arg(long, value_name = "PNG", requires = "frames")]
    screenshot: Option<PathBuf>,
    /// Save all frames as an animated GIF file
    #[arg(long, requires = "frames")]
    gif: Option<PathBuf>,
    /// Save the audio as a WAV file
    #[arg(long, requires = "frames")]
    wav: Option<PathBuf>,
    /// Debugger script that supplies the input
    #[arg(long, value_name = "S", requires = "frames")]
    script: Option<PathBuf>,
    /// On the C64, exit with the byte written to $D7FF as the status, or with 124 if none is written in N frames
    #[arg(long, requires = "frames")]
    debugcart: bool,
}

impl RunCommand {
    pub fn run(self) -> Result<u8> {
        let Some(frames) = self.frames else {
            return window::open_player(self.input.path.clone(), self.input.to_program_options(None), self.input.roms);
        };
        let output_paths: Vec<&PathBuf> = [&self.screenshot, &self.gif, &self.wav].into_iter().flatten().collect();
        let script = self.script.as_deref().map(Script::read).transpose()?;
        let mut debugger = self.input.create_debugger(script.as_ref())?;
        let mut guard = self.input.create_write_guard(debugger.program());
        guard.add_inputs(&self.script);
        guard.check_outputs(&output_paths)?;
        if output_paths.is_empty() && script.is_none() {
            debugger.disable_keyframes();
        }
        let min_frame_count = if self.debugcart { 0 } else { frames };
        let mut status = debug::run_for_frames(&self.input, &mut debugger, script.as_ref(), min_frame_count..=frames)?;
        if self.debugcart && status == EXIT_SUCCESS {
            status = run_to_debug_cart_exit(&mut debugger, frames)?;
        }
        match (debugger.machine().describe_fault(), debugger.history().termination()) {
            (Some(fault), _) => output::print_message(fault),
            (_, Some(termination)) if termination.is_error => {
                output::print_message(debugger.program().basic().to_source_termination(termination))
            }
            _ => {}
        }
        self.print_results(&mut debugger)?;
        self.write_outputs(&mut debugger, &guard)?;
        Ok(status)
    }

    fn print_results(&self, debugger: &mut Debugger) -> Result<()> {
        if self.json {
            let program = debugger.program().clone();
            let variables = debugger
                .inspect()
                .list_variables()
                .into_iter()
                .map(|(name, value)| (name, value.to_json(&|text| program.basic().escape_string(text))));
            let variables: serde_json::Map<_, _> = variables.collect();
            let end = termination_to_json(debugger);
            let screen = debugger.inspect().read_screen();
            output::print_json(
                &json!({"frames": debugger.history().frame(), "screen": screen, "variables": variables, "end": end}),
            )?;
        } else if self.text {
            output::print_lines(debugger.inspect().read_screen())?;
        }
        Ok(())
    }

    fn write_outputs(&self, debugger: &mut Debugger, guard: &WriteGuard) -> Result<()> {
        let mut outputs = Vec::new();
        if let Some(path) = &self.screenshot {
            outputs.push((path, export::export_png(debugger)?));
        }
        if let Some(path) = &self.gif {
            outputs.push((path, export::export_gif(debugger, debugger.history().range())?));
        }
        if let Some(path) = &self.wav {
            outputs.push((path, media::write_wav(SAMPLE_RATE, &export::render_audio(debugger, SAMPLE_RATE))?));
        }
        Ok(guard.write_files(&outputs)?)
    }
}

/// Describes the machine's fault or BASIC's termination. Returns `None` if the program is still running.
fn termination_to_json(debugger: &mut Debugger) -> Option<serde_json::Value> {
    if let Some(fault) = debugger.machine().describe_fault() {
        let has_statements = debugger.program().debug_info().has_statements();
        let location = if has_statements { debugger.inspect().current_statement() } else { None };
        let location = location.map(|location| debugger.program().debug_info().to_source_location(location));
        let (line, statement) = location.map(|location| (location.line, location.statement)).unzip();
        return Some(json!({"error": true, "report": fault, "line": line, "statement": statement}));
    }
    if !debugger.history().has_ended() {
        return None;
    }
    let termination = debugger.program().basic().to_source_termination(debugger.history().termination()?);
    Some(json!({
        "error": termination.is_error, "report": termination.message,
        "line": termination.location.line, "statement": termination.location.statement,
    }))
}

/// Runs until the program writes an exit code to the debug cartridge, for `frames` frames at most. The run continues
/// after BASIC has terminated, because an interrupt handler may write the code.
fn run_to_debug_cart_exit(debugger: &mut Debugger, frames: u64) -> Result<u8> {
    let read_exit_code = |machine: &dyn Machine| machine.poll_debug_cart().context("--debugcart is for the C64");
    while read_exit_code(debugger.machine())?.is_none() && debugger.history().frame() < frames {
        debugger.run_to(debugger.history().cycle_after_frames(1));
    }
    Ok(read_exit_code(debugger.machine())?.unwrap_or(EXIT_TIMEOUT))
}
