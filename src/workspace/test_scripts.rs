//! A program's test scripts: `NAME.play` and `NAME.TEST.play` beside its main file. These functions do I/O.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::common::TaskProgress;
use crate::debug::{Console, Debugger, ScriptError, split_script};
use crate::host::{self, WriteGuard};
use crate::project::{BootOptions, Program};

const SCRIPT_EXTENSION: &str = "play";

pub struct TestResult {
    pub file_name: String,
    pub script: String,
    pub failure: Option<TestFailure>,
}

pub struct TestFailure {
    /// Counted from 1. `None` if the script cannot be read.
    pub row: Option<usize>,
    pub message: String,
}

fn require_directory(program: &Program) -> Result<&Path> {
    let directory = program.path().parent().filter(|directory| directory.is_absolute());
    directory.context("save the program first: its tests are kept beside it")
}

/// Creates a debugger whose `save` and `export` write beside `program`, and never over its inputs.
pub(super) fn allow_file_output(mut debugger: Debugger) -> Debugger {
    let program = debugger.program();
    let mut guard = WriteGuard::for_program(program, debugger.history().boot_options());
    guard.add_inputs([program.path()]);
    let directory = program.path().parent().map_or_default(Path::to_owned);
    debugger.set_file_writer(guard.into_file_writer(directory));
    debugger
}

/// Runs each script from boot, as `tenliner debug` does, but without the breakpoints of `.break`.
pub fn run_test_scripts(
    program: &Arc<Program>,
    boot_options: &BootOptions,
    progress: &TaskProgress,
) -> Result<Vec<TestResult>> {
    let directory = require_directory(program)?;
    let mut entries = host::list_directory(directory, &[SCRIPT_EXTENSION])
        .with_context(|| format!("cannot list {}", directory.display()))?;
    entries.retain(|entry| entry.is_file && entry.name.starts_with(&format!("{}.", program.name())));
    let booted = allow_file_output(Debugger::new(program.clone(), boot_options.clone())?);
    let run_test = |file_name: String| match host::read_text_file(&directory.join(&file_name)) {
        Ok(script) => {
            let result = Console::default().run_script(&mut booted.clone(), split_script(&script), progress, |_| {});
            let failure = result.err().map(|ScriptError { line_number, error }| TestFailure {
                row: Some(line_number),
                message: error.to_string(),
            });
            TestResult { file_name, script, failure }
        }
        Err(error) => {
            let failure = Some(TestFailure { row: None, message: format!("{:#}", anyhow::Error::from(error)) });
            TestResult { file_name, script: String::new(), failure }
        }
    };
    let results = entries.into_iter().map(|entry| run_test(entry.name)).collect();
    ensure!(!progress.is_cancelled(), "the tests were cancelled");
    Ok(results)
}

/// Writes `script` beside `program` as a new file, and returns its path. An empty or used `test_name` gets a number.
pub fn write_test_script(program: &Program, test_name: &str, script: &str) -> Result<PathBuf> {
    let directory = require_directory(program)?;
    let stem = match test_name.trim() {
        "" => "test".to_owned(),
        name => name.replace(|character: char| !character.is_alphanumeric() && character != '_', "-"),
    };
    let format_path = |suffix: String| directory.join(format!("{}.{stem}{suffix}.{SCRIPT_EXTENSION}", program.name()));
    let mut paths =
        std::iter::once(String::new()).chain((2..).map(|number: u64| format!("-{number}"))).map(format_path);
    let path = paths.find(|path| path.symlink_metadata().is_err()).expect("the numbers do not end");
    WriteGuard::default().write_file(&path, script.as_bytes())?;
    Ok(path)
}
