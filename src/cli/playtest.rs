//! `playtest`: fuzzes a program with generated input, and writes a reproducer script for each fault.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::arguments::ProgramArgs;
use super::{EXIT_FAILURE, EXIT_SUCCESS, output};
use crate::debug::playtest::{PlaytestOptions, PlaytestProgress, PlaytestReport, run_playtest};
use crate::project::Program;

const MAX_DISPLAYED_LOCATION_COUNT: usize = 60;
const PROGRESS_UPDATE_INTERVAL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tenliner playtest game.bas --seconds 30 -o findings\n  tenliner debug game.bas --script findings/game-1.play"
)]
pub struct PlaytestCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// Duration of the search, in wall-clock seconds
    #[arg(long = "seconds", value_name = "S", default_value = "10", value_parser = parse_duration)]
    duration: Duration,
    /// Directory for the reproducer scripts (default: print them)
    #[arg(short = 'o', long = "output", value_name = "DIR")]
    output_directory: Option<PathBuf>,
    /// Seed of the input generator
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Parses a number of seconds, and limits it to one year.
fn parse_duration(text: &str) -> Result<Duration> {
    const MAX_SECONDS: f64 = 365.0 * 86_400.0;
    Ok(Duration::try_from_secs_f64(text.parse::<f64>()?.clamp(f64::MIN, MAX_SECONDS))?)
}

impl PlaytestCommand {
    pub fn run(self) -> Result<u8> {
        let program = Arc::new(self.input.open_and_build(None)?);
        let options = PlaytestOptions {
            duration: self.duration,
            seed: self.seed,
            boot_options: self.input.load_boot_options()?,
            ..PlaytestOptions::default()
        };
        if let Some(directory) = &self.output_directory {
            fs::create_dir_all(directory)
                .with_context(|| format!("cannot create the directory {}", directory.display()))?;
        }
        let frames_to_minutes = |frames: u64| frames as f64 / program.model().frames_per_second() / 60.0;

        let progress = PlaytestProgress::default();
        let bar = ProgressBar::new(self.duration.as_millis() as u64);
        bar.set_style(ProgressStyle::with_template("{bar:30} {msg}")?);
        let report = thread::scope(|scope| {
            let worker = scope.spawn(|| run_playtest(&program, &options, &progress));
            while !worker.is_finished() {
                bar.set_position(bar.elapsed().as_millis() as u64);
                bar.set_message(format!(
                    "{:.0} emulated minutes, faults found: {}",
                    frames_to_minutes(progress.frame_count.load(Relaxed)),
                    progress.finding_count.load(Relaxed)
                ));
                thread::sleep(PROGRESS_UPDATE_INTERVAL);
            }
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        bar.finish_and_clear();
        let report = report?;

        let mut lines = vec![format!("Played for {:.0} emulated minutes.", frames_to_minutes(report.frame_count))];
        if !report.effective_keys.is_empty() {
            lines.push(format!("Inputs that affect the game: {}", report.effective_keys.join(" ")));
        }
        lines.push(format_coverage(&report, &program));
        for finding in &report.findings {
            lines.push(format!("\n{}, in frame {}", finding.fault, finding.frame));
            match &self.output_directory {
                Some(directory) => {
                    // An existing file is reused only if it holds the same script.
                    let is_available = |path: &PathBuf| {
                        fs::read(path).map_or(!path.exists(), |existing| existing == finding.script.as_bytes())
                    };
                    let path = (1..)
                        .map(|number| directory.join(format!("{}-{number}.play", program.name())))
                        .find(is_available)
                        .unwrap_or_default();
                    self.input.create_write_guard(&program).write_file(&path, finding.script.as_bytes())?;
                    lines.push(format!("  {}", path.display()));
                }
                None => lines.extend(finding.script.lines().skip(1).map(|line| format!("  {line}"))),
            }
        }
        if report.findings.is_empty() {
            lines.push("No faults were found.".to_owned());
        }
        output::print_lines(lines)?;
        Ok(if report.findings.is_empty() { EXIT_SUCCESS } else { EXIT_FAILURE })
    }
}

fn format_coverage(report: &PlaytestReport, program: &Program) -> String {
    let locations: Vec<String> = report
        .unreached
        .iter()
        .take(MAX_DISPLAYED_LOCATION_COUNT)
        .map(|&location| program.format_location(location))
        .collect();
    let ellipsis = if report.unreached.len() > locations.len() { " …" } else { "" };
    match report.unreached.len() {
        0 => "The whole program was reached.".to_owned(),
        count => format!("Never reached, {count} of {}: {}{ellipsis}", report.location_count, locations.join(" ")),
    }
}
