//! Commands for the tape or disk of the running program.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::state::find_current_program;
use super::{EmulatorCommand, Export, FilePurpose, RunCommand, ViewCommand, format_file_name};
use crate::app::App;
use crate::app::dialogs::Confirmation;
use crate::app::scheduler::TaskKind;
use crate::basic;
use crate::common::Model;
use crate::debug::Request;
use crate::formats::medium::{FileChanges, MediumFile};
use crate::host::{self, FileDialogMode};
use crate::project::{Program, ProgramOptions};
use crate::workspace::LaunchMode;

pub enum MediumCommand {
    ChooseFileToAdd,
    Add(PathBuf),
    Extract(MediumFile),
    Export,
    /// Opens a program of the tape or disk as an untitled document.
    Open(MediumFile),
    /// Opens the BASIC that is in the machine's memory as an untitled document.
    OpenProgramInMemory,
    FinishOpen {
        name: String,
        text: String,
        model: Model,
    },
    ConfirmDiscard,
    Discard,
    ConfirmWriteIntoImage,
    WriteIntoImage,
}

impl App {
    pub(super) fn execute_medium_command(&mut self, command: MediumCommand) -> Result<()> {
        match command {
            MediumCommand::ChooseFileToAdd => {
                self.choose_path("Add a file", FileDialogMode::OpenFile, &[], FilePurpose::AddToMedium);
            }
            MediumCommand::Add(path) => {
                let loader = self.require_emulator()?.program.model().spec().loader;
                self.spawn_task(TaskKind::Open, move |_| {
                    let name = format_file_name(&path);
                    let files = loader.convert_to_medium_files(&name, host::read_file(&path)?);
                    let files = files.map_err(|error| error.in_file(&name))?;
                    ensure!(!files.is_empty(), "{name} holds no files");
                    Ok(EmulatorCommand::Send(Request::ChangeFiles(FileChanges::from_files(files))))
                });
            }
            MediumCommand::Extract(file) => {
                let stem = file.suggest_file_stem();
                self.choose_named_export_path(Export::MediumFile(file), &stem);
            }
            MediumCommand::Export => {
                let emulator = self.require_emulator()?;
                let medium = emulator.snapshot.machine.read_medium();
                let name = format!("{}-saved.{}", emulator.program.name(), medium.extensions()[0]);
                self.choose_named_export_path(Export::Medium(medium), &name);
            }
            MediumCommand::Open(file) => {
                let model = self.require_emulator()?.program.model();
                self.spawn_task(TaskKind::Open, move |_| read_source(&file, model));
            }
            MediumCommand::OpenProgramInMemory => {
                let machine = self.require_emulator()?.snapshot.machine.clone();
                self.spawn_task(TaskKind::Open, move |_| {
                    let model = machine.model();
                    let program = model.spec().loader.read_basic_in_memory(&*machine);
                    let text = basic::format_listing(&program.context("the machine's memory holds no BASIC")?, model);
                    Ok(MediumCommand::FinishOpen { name: "typed.bas".to_owned(), text, model })
                });
            }
            // The text is an edit of an empty document, so that closing it asks for a save.
            MediumCommand::FinishOpen { name, text, model } => {
                let options = ProgramOptions { family_hint: Some(model.family()), ..ProgramOptions::default() };
                let id = self.workspace.create_document(&name, String::new(), &options)?;
                let document = self.workspace.require_document_mut(id)?;
                document.buffer.set_text(&text);
                document.change_settings(|settings| settings.model = Some(model));
                self.focus_document(id);
            }
            MediumCommand::ConfirmDiscard => {
                let (_, program) = find_current_program(&self.workspace).context("no program is open")?;
                self.open_dialog(
                    Confirmation::new(
                        format!("Discard the saved files of {}?", program.name()),
                        "The files that it has saved and those that you have added are deleted, and it restarts.",
                    )
                    .with_default_cancel("Keep them")
                    .with_choice("Discard", MediumCommand::Discard),
                );
            }
            MediumCommand::Discard => {
                let program = find_current_program(&self.workspace).context("no program is open")?.1.clone();
                self.workspace.discard_saved_files(&program);
                self.execute(RunCommand::Restart(LaunchMode::NewSeed));
            }
            MediumCommand::ConfirmWriteIntoImage => self.open_dialog(
                Confirmation::new(
                    format!(
                        "Write the saved files into {}?",
                        format_file_name(self.require_emulator()?.program.path())
                    ),
                    "They replace its files of the same names.",
                )
                .with_default_cancel("Leave it unchanged")
                .with_choice("Write", MediumCommand::WriteIntoImage),
            ),
            MediumCommand::WriteIntoImage => {
                let program = self.require_emulator()?.program.clone();
                let (reader, firmware) =
                    (self.workspace.create_saved_files_reader(&program), self.workspace.firmware());
                self.spawn_task(TaskKind::Storage, move |_| {
                    reader.write_into_image(&program, &firmware.create_boot_options(&program, 0)?)?;
                    Ok(ViewCommand::ShowInfo(format!("Wrote {}", format_file_name(program.path()))))
                });
            }
        }
        Ok(())
    }
}

/// Lists or disassembles `file`.
fn read_source(file: &MediumFile, model: Model) -> Result<MediumCommand> {
    let stem = file.suggest_file_stem();
    let path = Path::new(&stem).with_extension(file.extensions()[0]);
    let options = ProgramOptions { model: Some(model), ..ProgramOptions::default() };
    let program = Program::from_bytes(&file.extract(&path)?, &path, &options, &Default::default())?;
    let name = format!("{stem}.{}", program.language().extension());
    Ok(MediumCommand::FinishOpen { name, text: program.require_source()?.to_owned(), model })
}
