//! The command line. Results go to standard output and messages to standard error.

mod arguments;
mod build;
mod check;
mod count;
mod debug;
mod entry;
mod graphics;
mod output;
mod playtest;
mod profile;
mod publish;
mod run;
mod screen;
mod shrink;
mod trial;
mod tune;
mod window;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::common::Model;

const EXIT_SUCCESS: u8 = 0;
/// The command ran, and a check, a limit or an assertion failed.
const EXIT_FAILURE: u8 = 1;
/// An argument or an input file is invalid, or an output cannot be written.
const EXIT_USAGE: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  tenliner game.bas                            open the program in the IDE
  tenliner count game.bas --category pur-80    check the line lengths
  tenliner build game.bas -o game.tap          build a tape image that autostarts
  tenliner build game.bas -o game.html         build a web page that plays the game
  tenliner run game.tap --frames 500 --text    print the screen after ten seconds
  tenliner debug game.bas --script game.play   replay a script and check its assertions

The exit status is 0 for success, 1 for a failed check or assertion, and 2 for invalid arguments or input.";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// BASIC listing, assembly source or image to open in the IDE
    #[arg(value_name = "FILE")]
    path: Option<PathBuf>,
    /// Machine model: spectrum48, spectrum128, spectrum-plus2, spectrum-plus2a, spectrum-plus3, ts2068, c64 or c64-ntsc
    #[arg(long)]
    machine: Option<Model>,
    /// Program to select from the image, by name or number (default: the first)
    #[arg(long = "file", value_name = "NAME")]
    selector: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Print the length of each line and the size in bytes, and check the category's limits
    Count(count::CountCommand),
    /// Report syntax errors, violations of the category's rules, and lints
    Check(check::CheckCommand),
    /// Build an image in the format given by the extension of OUT
    Build(build::BuildCommand),
    /// Print an image's program as source text that builds to the same bytes
    List(build::ListCommand),
    /// Run a program in a window, or headless for a number of frames
    Run(run::RunCommand),
    /// Debug a program, forwards and backwards, with commands from a script or standard input
    Debug(debug::DebugCommand),
    /// Print the cycle count and hit count of each statement or instruction
    Profile(profile::ProfileCommand),
    /// Fuzz a program with generated input to find run-time errors
    Playtest(playtest::PlaytestCommand),
    /// Play a script on every model of the program's family, and print where it fails or changes speed
    Try(trial::TryCommand),
    /// Print a program's glyphs and sprites, or export or import them as a PNG
    Graphics(graphics::GraphicsCommand),
    /// Write a listing that draws a picture, given as a PNG or a .scr
    Screen(screen::ScreenCommand),
    /// Write a listing that plays a tune given in QBasic's PLAY notation
    Tune(tune::TuneCommand),
    /// Write an equivalent program with fewer characters and lines
    Shrink(shrink::ShrinkCommand),
    /// Write the contest entry: image, listing, proof of line lengths, screenshots and description
    Entry(entry::EntryCommand),
    /// Write the kit for itch.io: the web page, a cover picture, an enlarged GIF and the page's text
    Publish(publish::PublishCommand),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    match dispatch(Cli::parse()) {
        Ok(status) => {
            if status != EXIT_SUCCESS && output::is_stdout_closed() {
                output::print_message(format_args!(
                    "error: the command failed with status {status}, and standard output was closed before its \
                     results were printed"
                ));
            }
            status.into()
        }
        Err(error) => {
            output::print_message(format_args!("error: {error:#}"));
            EXIT_USAGE.into()
        }
    }
}

fn dispatch(cli: Cli) -> Result<u8> {
    match cli.command {
        None => window::open_ide(
            cli.path,
            crate::project::ProgramOptions { model: cli.machine, selector: cli.selector, family_hint: None },
        ),
        Some(Command::Count(command)) => command.run(),
        Some(Command::Check(command)) => command.run(),
        Some(Command::Build(command)) => command.run(),
        Some(Command::List(command)) => command.run(),
        Some(Command::Run(command)) => command.run(),
        Some(Command::Debug(command)) => command.run(),
        Some(Command::Playtest(command)) => command.run(),
        Some(Command::Try(command)) => command.run(),
        Some(Command::Profile(command)) => command.run(),
        Some(Command::Graphics(command)) => command.run(),
        Some(Command::Screen(command)) => command.run(),
        Some(Command::Tune(command)) => command.run(),
        Some(Command::Shrink(command)) => command.run(),
        Some(Command::Entry(command)) => command.run(),
        Some(Command::Publish(command)) => command.run(),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tenliner", &mut script);
            output::print_lines([String::from_utf8(script)?])?;
            Ok(EXIT_SUCCESS)
        }
    }
}
