//! `debug`: runs debugger commands. Also runs the `--script` of the other commands.

use std::io::{self, BufRead, IsTerminal, Write};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::arguments::{ProgramArgs, Script};
use super::{EXIT_FAILURE, EXIT_SUCCESS, output};
use crate::debug::{
    Console, DebugError, Debugger, Request, ScriptError, ScriptEvent, TaskProgress, Trigger, split_script,
};
use crate::formats::text;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  printf 'break 40\\ncontinue\\nback 3\\nvars\\n' | tenliner debug game.bas\n\nThe debugger command `help` lists all debugger commands."
)]
pub struct DebugCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// File of debugger commands, such as a recorded .play file (default: standard input)
    #[arg(long, value_name = "S")]
    script: Option<PathBuf>,
    /// Symbol file whose names are used for addresses
    #[arg(long, value_name = "FILE")]
    symbols: Option<PathBuf>,
}

/// Where the results of a script's commands are printed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ResultStream {
    Stdout,
    /// Standard output belongs to the command that plays the script. Stops are not reported.
    Stderr,
}

impl DebugCommand {
    pub fn run(self) -> Result<u8> {
        let script = self.script.as_deref().map(Script::read).transpose()?;
        let mut debugger = self.input.create_debugger(script.as_ref())?;
        if let Some(path) = &self.symbols {
            let request = Request::ImportLabels(crate::host::read_symbol_file(path)?.into());
            debugger.handle_request(request, &TaskProgress::default())?;
        }
        let source_breakpoints = debugger
            .program()
            .debug_info()
            .source_breakpoints()
            .iter()
            .map(|&address| Trigger::Address(address).into())
            .collect();
        debugger.handle_request(Request::AddBreakpoints(source_breakpoints), &TaskProgress::default())?;
        let console = self.input.create_console();
        match script {
            Some(script) => run_script(
                console,
                &mut debugger,
                &script.path.to_string_lossy(),
                split_script(&script.text),
                ResultStream::Stdout,
            ),
            None if io::stdin().is_terminal() => run_repl(console, &mut debugger),
            None => run_script(console, &mut debugger, "standard input", read_stdin_lines(), ResultStream::Stdout),
        }
    }
}

/// Yields each line as soon as it arrives, so that another program can drive the debugger through a pipe.
fn read_stdin_lines() -> impl Iterator<Item = io::Result<String>> {
    io::stdin().lock().split(b'\n').flat_map(|bytes| match bytes {
        Ok(bytes) => text::decode(&[&bytes[..], b"\n"].concat()).0.lines().map(|line| Ok(line.to_owned())).collect(),
        Err(error) => vec![Err(error)],
    })
}

/// Runs `script` until frame `frames.end()` at most. Then runs until frame `frames.start()`, unless the program has
/// terminated or the script has failed. Returns the exit status.
pub fn run_for_frames(
    input: &ProgramArgs,
    debugger: &mut Debugger,
    script: Option<&Script>,
    frames: RangeInclusive<u64>,
) -> Result<u8> {
    let mut status = EXIT_SUCCESS;
    if let Some(script) = script {
        debugger.set_frame_limit(Some(*frames.end()));
        let name = script.path.to_string_lossy();
        status = run_script(input.create_console(), debugger, &name, split_script(&script.text), ResultStream::Stderr)?;
        debugger.set_frame_limit(None);
        debugger.handle_request(Request::RemoveAllBreakpoints, &TaskProgress::default())?;
    }
    let end = debugger.history().frame_to_cycle(*frames.start());
    while status == EXIT_SUCCESS
        && !debugger.history().has_ended()
        && debugger.machine().describe_fault().is_none()
        && debugger.history().cycle() < end
    {
        debugger.run_to(end);
    }
    Ok(status)
}

/// Returns the exit status. `name` identifies the script in messages.
fn run_script(
    console: Console,
    debugger: &mut Debugger,
    name: &str,
    lines: impl Iterator<Item = io::Result<String>>,
    stream: ResultStream,
) -> Result<u8> {
    let mut print_result = Ok(());
    let outcome = console.run_script(debugger, lines, &TaskProgress::default(), |event| match event {
        ScriptEvent::Output(result) => {
            if let Some(message) = &result.message
                && (stream == ResultStream::Stdout || result.stop_reason().is_none())
            {
                output::print_message(message);
            }
            if stream == ResultStream::Stderr {
                for line in &result.lines {
                    output::print_message(line);
                }
            } else if print_result.is_ok() {
                print_result = output::print_lines(&result.lines);
            }
        }
        ScriptEvent::RuntimeError(error) => output::print_message(format_args!("{name}, {error}")),
    });
    print_result?;
    match outcome {
        Ok(()) => Ok(EXIT_SUCCESS),
        Err(error @ ScriptError { error: DebugError::Invalid(_), .. }) => bail!("{name}, {error}"),
        Err(error) => {
            output::print_message(format_args!("{name}, {error}"));
            Ok(EXIT_FAILURE)
        }
    }
}

/// Reads commands from the terminal until `quit` or the end of input. A command's error does not end the loop.
fn run_repl(console: Console, debugger: &mut Debugger) -> Result<u8> {
    output::print_message(format_args!("{}\n`help` lists the commands.", debugger.formatter().format_position()));
    let mut lines = read_stdin_lines();
    loop {
        write!(io::stderr(), "> ")?;
        let Some(line) = lines.next() else { return Ok(EXIT_SUCCESS) };
        match console.run_line(debugger, &line?, &TaskProgress::default()) {
            Ok(result) if result.is_quit => return Ok(EXIT_SUCCESS),
            Ok(result) => output::print_lines(result.message.iter().chain(&result.lines))?,
            Err(error) => output::print_message(error),
        }
    }
}
