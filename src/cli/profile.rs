//! `profile`: prints the cycle count and hit count of each statement or instruction.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::arguments::{ProgramArgs, Script};
use super::{debug, output};
use crate::debug::{CodeLocation, Debugger, MainLoop, ProfileRow, find_speed_ups};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenliner profile game.bas --frames 3000 --script game.play")]
pub struct ProfileCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// Stop after N frames (50 per second on a PAL machine), or when the BASIC program terminates
    #[arg(long, value_name = "N")]
    frames: u64,
    /// Debugger script that supplies the input
    #[arg(long, value_name = "S")]
    script: Option<PathBuf>,
    /// Print the result as JSON, in program order
    #[arg(long)]
    json: bool,
}

impl ProfileCommand {
    pub fn run(self) -> Result<u8> {
        let script = self.script.as_deref().map(Script::read).transpose()?;
        let mut debugger = self.input.create_debugger(script.as_ref())?;
        let status = debug::run_for_frames(&self.input, &mut debugger, script.as_ref(), self.frames..=self.frames)?;
        if let Some(termination) = debugger.history().termination()
            && termination.is_error
        {
            output::print_message(debugger.program().basic().to_source_termination(termination));
        }
        let mut profile = crate::debug::Profile::measure(debugger.history(), 0..=debugger.history().cycle());
        let debug_info = debugger.program().debug_info();
        let find_speed_ups = |main_loop| find_speed_ups(&debugger, main_loop, &Default::default());
        let speed_ups = profile.main_loop.as_ref().map(find_speed_ups).transpose()?.unwrap_or_default();
        if self.json {
            let main_loop = profile.main_loop.as_ref().map(|main_loop| {
                let location = debug_info.to_source_location(main_loop.location);
                json!({
                    "line": location.line, "statement": location.statement,
                    "turns_per_second": main_loop.iterations_per_second,
                })
            });
            let speed_ups: Vec<_> =
                speed_ups.iter().map(|speed_up| json!({"title": speed_up.title, "gain": speed_up.gain})).collect();
            let statements: Vec<_> = profile.rows.iter().map(|row| row_to_json(&debugger, row)).collect();
            output::print_json(&json!({
                "frames": debugger.history().frame(), "cycles": profile.cycles, "main_loop": main_loop,
                "raster_lines": profile.raster_lines, "statements": statements, "speed_ups": speed_ups,
            }))?;
            return Ok(status);
        }
        profile.rows.sort_by_key(|row| std::cmp::Reverse(row.cycles));
        let format_row = |row: &ProfileRow| {
            let (location, text) =
                (debugger.program().format_location(row.location), format_source_text(&debugger, row.location));
            let percentage = 100.0 * row.cycles as f64 / profile.cycles.max(1) as f64;
            let cycles_per_hit =
                row.cycles.checked_div(row.hits).map_or("-".to_owned(), |cycles_per_hit| cycles_per_hit.to_string());
            format!("{location:<9} {percentage:>5.1}% {:>10} {:>12} {cycles_per_hit:>9}  {text}", row.hits, row.cycles)
        };
        let heading = format!("{:<9} {:>6} {:>10} {:>12} {:>9}", "location", "time", "hits", "cycles", "per hit");
        let main_loop = profile.main_loop.as_ref().map(|MainLoop { location, iterations_per_second, .. }| {
            let location = debug_info.to_source_location(*location);
            format!("\nThe main loop, which ends at {location}, runs {iterations_per_second:.1} times per second.")
        });
        let no_speed_ups = (main_loop.is_some() && speed_ups.is_empty()).then(|| "No speed-up was found.".to_owned());
        let speed_ups =
            speed_ups.iter().map(|speed_up| format!("{:>+5.0}%  {}.", speed_up.gain * 100.0, speed_up.title));
        let line_count = debugger.history().model().spec().timing.line_count;
        let raster =
            profile.raster_lines.map(|lines| format!("\n{lines:.1} raster lines of a frame's {line_count} are used."));
        output::print_lines(
            [heading]
                .into_iter()
                .chain(profile.rows.iter().map(format_row))
                .chain(main_loop)
                .chain(speed_ups)
                .chain(no_speed_ups)
                .chain(raster),
        )?;
        Ok(status)
    }
}

fn format_source_text(debugger: &Debugger, location: CodeLocation) -> String {
    match location {
        CodeLocation::Statement(location) => debugger.program().basic().format_statement(location),
        CodeLocation::Instruction(address) => {
            let label = debugger
                .program()
                .debug_info()
                .find_address_name(address)
                .map_or(String::new(), |label| format!("{label}: "));
            label + &debugger.formatter().format_instruction(address)
        }
    }
}

fn row_to_json(debugger: &Debugger, row: &ProfileRow) -> serde_json::Value {
    let (line, statement, address) = match row.location {
        CodeLocation::Statement(location) => {
            let location = debugger.program().debug_info().to_source_location(location);
            (Some(location.line.into()), location.statement, None)
        }
        CodeLocation::Instruction(address) => {
            (debugger.program().find_row(row.location, crate::common::MAIN_FILE), 1, Some(address))
        }
    };
    json!({
        "line": line, "statement": statement, "address": address, "hits": row.hits, "cycles": row.cycles,
        "text": format_source_text(debugger, row.location),
    })
}
