//! `entry`: writes the ZIP archive of a contest entry.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::arguments::{ProgramArgs, Script};
use super::shrink::SafetyArgs;
use super::{EXIT_FAILURE, EXIT_SUCCESS, debug, output};
use crate::common::Category;
use crate::contest::{EntryDraft, EntryError, EntryRequest};
use crate::debug::Debugger;
use crate::project::{BootOptions, Program};
use crate::shrink;

/// A script is stopped after one hour.
const MAX_RECORDING_SECONDS: u64 = 60 * 60;
/// The minimum length of the recording.
const MIN_RECORDING_SECONDS: u64 = 2;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenliner entry game.bas --category pur-80 --script game.play -o game.zip")]
pub struct EntryCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// Contest category: pur-80, pur-120, extreme-256, schau, plus or wild
    #[arg(long)]
    category: Option<Category>,
    /// ZIP archive to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Debugger script that supplies the input for the screenshot and the GIF (default: generated input)
    #[arg(long, value_name = "S")]
    script: Option<PathBuf>,
    /// Shrink the source, and enter the result
    #[arg(long)]
    shrink: bool,
    #[command(flatten)]
    safety: SafetyArgs,
}

/// Plays `script`. Returns `None`, after printing the reason, if one of its commands or assertions fails.
pub(super) fn record_script(
    input: &ProgramArgs,
    program: Program,
    boot_options: &BootOptions,
    script: &Script,
) -> Result<Option<Debugger>> {
    let [min_frames, max_frames] =
        [MIN_RECORDING_SECONDS, MAX_RECORDING_SECONDS].map(|seconds| program.model().seconds_to_frames(seconds));
    let mut debugger = Debugger::new(Arc::new(program), boot_options.clone())?;
    let status = debug::run_for_frames(input, &mut debugger, Some(script), min_frames..=max_frames)?;
    Ok((status == EXIT_SUCCESS).then_some(debugger))
}

impl EntryCommand {
    pub fn run(self) -> Result<u8> {
        let source = self.input.open()?;
        let mut program = source.clone().with_category(self.category).with_optimizer(true);
        let boot_options = self.input.load_boot_options()?;
        let mut guard = self.input.create_write_guard(&program);
        guard.add_inputs(&self.script);
        guard.check_outputs([&self.output])?;
        program.require_source()?;
        program.ensure_built()?;
        let mut category = self.category.or(program.read_settings().category);
        let mut script = self.script.as_deref().map(Script::read).transpose()?;
        let mut scripted_source = None;
        if self.shrink && program.structured().is_none() {
            category = category.or_else(|| shrink::find_category_after_shrinking(&program));
            let shrunk = shrink::shrink_with_policy(
                &program,
                category,
                &boot_options,
                self.safety.address_policy(),
                &Default::default(),
            )?;
            for row in shrunk.format_report() {
                output::print_message(row);
            }
            if let Some(script) = &mut script
                && let Some((source, text)) = shrunk.adapt_source_script(&program, &script.text)
            {
                scripted_source = Some(source);
                script.text = text;
            }
            program = program.with_text(shrunk.text);
        }
        let mut recording = None;
        if let Some(script) = script {
            let scripted_program = scripted_source.unwrap_or_else(|| program.clone());
            recording = record_script(&self.input, scripted_program, &boot_options, &script)?;
            if recording.is_none() {
                return Ok(EXIT_FAILURE);
            }
        }
        let request = EntryRequest {
            program: &program,
            readable_source: Some(&source),
            category,
            boot_options: &boot_options,
            game: recording.as_ref(),
        };
        // The source's date keeps the output reproducible.
        let modified = self.input.path.metadata().and_then(|metadata| metadata.modified()).ok();
        match EntryDraft::prepare(&request, &Default::default()) {
            Ok(draft) => {
                guard.write_file(&self.output, &draft.write_zip(modified)?)?;
                if let Some(note) = draft.format_page_note() {
                    output::print_message(format_args!("note: {note}"));
                }
                Ok(EXIT_SUCCESS)
            }
            Err(EntryError::Rules(error)) => {
                output::print_message(format_args!("{}: {error}", self.input.path.display()));
                Ok(EXIT_FAILURE)
            }
            Err(error) => Err(error.into()),
        }
    }
}
