//! Shared test helpers: external test data, running the binary, and debuggers for every model and firmware.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use assert_cmd::Command;
use tenliner::basic::Listing;
use tenliner::common::Model;
use tenliner::debug::{Console, Debugger, TaskProgress};
use tenliner::host;
use tenliner::platform::c64::hardware::Roms;
use tenliner::project::{BootOptions, Program, ProgramOptions};

/// A path in the `shared` directory beside the checkout. Tests that use it are marked `#[ignore]`.
pub fn get_shared_path(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

pub fn get_corpus_directory() -> PathBuf {
    std::env::var_os("TENLINER_CORPUS").expect("TENLINER_CORPUS is not set").into()
}

/// Creates a temporary directory that holds `files`, given as names and contents.
pub fn create_directory(files: &[(&str, &str)]) -> tempfile::TempDir {
    let directory = tempfile::TempDir::new().unwrap();
    for (name, text) in files {
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    directory
}

/// Runs the binary in `directory`. Returns its exit status, standard output and standard error.
pub fn run_binary(directory: impl AsRef<Path>, arguments: &str) -> (i32, String, String) {
    let output = create_command(arguments).current_dir(directory).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

/// As [`run_binary`], for a command that must succeed. Returns its standard output.
#[track_caller]
pub fn run_successfully(directory: impl AsRef<Path>, arguments: &str) -> String {
    let (status, stdout, stderr) = run_binary(directory, arguments);
    assert_eq!(status, 0, "{arguments}: {stderr}");
    stdout
}

/// Returns a command for the binary, with the whitespace-separated `arguments`.
pub fn create_command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tenliner"));
    command.args(arguments.split_whitespace());
    command
}

/// Builds `text` for `model`. The language, BASIC or assembly, is detected from the text.
pub fn create_program(text: &str, model: Model) -> Arc<Program> {
    let options = ProgramOptions { model: Some(model), ..ProgramOptions::default() };
    Arc::new(Program::from_text(text.to_owned(), Path::new("test"), &options, &host::create_source_files()).unwrap())
}

/// Returns the tokenised body of the first line of `text`.
pub fn tokenize_first_line(text: &str, model: Model) -> Vec<u8> {
    let listing = Listing::new(text, model);
    listing.program.bytes[listing.lines[0].body.clone()].to_vec()
}

/// Returns boot options for the built-in firmware and, if `TENLINER_C64_ROMS` is set, for Commodore's ROMs.
pub fn list_c64_boot_options() -> Vec<BootOptions> {
    [Roms::builtin()]
        .into_iter()
        .chain(load_original_roms())
        .map(|roms| BootOptions { firmware: roms.to_firmware(), ..BootOptions::default() })
        .collect()
}

pub fn load_original_roms() -> Option<Roms> {
    std::env::var_os("TENLINER_C64_ROMS")
        .map(|directory| Roms::from_firmware(&host::read_firmware(directory.as_ref()).unwrap()))
}

/// Returns the boot options of every firmware that is available for `model`.
pub fn list_boot_options(model: Model) -> Vec<BootOptions> {
    if model.family() == Model::C64.family() { list_c64_boot_options() } else { vec![BootOptions::default()] }
}

/// Creates a debugger for each model and firmware, with the listing that is in that model's dialect.
pub fn create_debuggers(spectrum_text: &str, c64_text: &str) -> Vec<Debugger> {
    let spectrums = [Model::Spectrum48, Model::Spectrum128]
        .map(|model| (create_program(spectrum_text, model), BootOptions::default()));
    let c64s =
        list_c64_boot_options().into_iter().map(|boot_options| (create_program(c64_text, Model::C64), boot_options));
    spectrums
        .into_iter()
        .chain(c64s)
        .map(|(program, boot_options)| Debugger::new(program, boot_options).unwrap())
        .collect()
}

/// Runs the commands in `script`, separated by newlines or `|`, and returns their output. Panics if one fails.
#[track_caller]
pub fn run_script(debugger: &mut Debugger, script: &str) -> Vec<String> {
    let mut printed = Vec::new();
    for line in script.split(['\n', '|']) {
        match Console::default().run_line(debugger, line, &TaskProgress::default()) {
            Ok(output) => printed.extend(output.lines),
            Err(error) => {
                panic!(
                    "`{line}` on the {} ({:?}): {error}",
                    debugger.history().model(),
                    debugger.history().boot_options().firmware
                )
            }
        }
    }
    printed
}

/// A row of `shared/corpus.tsv`, with its paths resolved in the `TENLINER_CORPUS` directory.
pub struct CorpusRow {
    pub machine: String,
    pub kind: String,
    pub path: PathBuf,
    /// The published build of the file at `path`.
    pub built_path: Option<PathBuf>,
    pub note: String,
}

pub fn read_corpus() -> Vec<CorpusRow> {
    read_corpus_table("corpus.tsv", &get_corpus_directory())
}

/// Reads the table `name` in `shared`, whose repositories are in `directory`.
pub fn read_corpus_table(name: &str, directory: &Path) -> Vec<CorpusRow> {
    let table = get_shared_path(name);
    let parse_row = |line: &str| {
        let [machine, kind, repository, commit, path, built_path, note] = line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("a row of corpus.tsv does not have 7 columns: {line}")
        };
        let root = directory.join(repository.replace('/', "+")).join(&commit[..8]);
        let built_path = (!built_path.is_empty()).then(|| root.join(built_path));
        CorpusRow {
            machine: machine.to_owned(),
            kind: kind.to_owned(),
            path: root.join(path),
            built_path,
            note: note.to_owned(),
        }
    };
    std::fs::read_to_string(table).unwrap().lines().skip(1).map(parse_row).collect()
}
