//! Asks the user for a path: with the desktop's dialog if there is one, otherwise with the built-in browser.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{
    AfterSave, Export, ExportCommand, FileCommand, MediumCommand, ProgramCommand, RunCommand, format_file_name,
};
use crate::app::App;
use crate::app::dialogs::{Confirmation, FileBrowser};
use crate::app::scheduler::TaskKind;
use crate::host::{self, FileDialogMode, FileDialogOptions};
use crate::workspace::DocumentId;

const OPENABLE_EXTENSIONS: &[&str] = &[
    "bas", "txt", "asm", "s", "tap", "tzx", "z80", "sna", "szx", "scr", "prg", "d64", "t64", "p00", "zip", "play",
    "state",
];

/// What the chosen path is used for.
pub enum FilePurpose {
    Open,
    ReplayScript,
    RomDirectory,
    ImportGraphics,
    BitmapSet,
    ImportScreen,
    AddToMedium,
    SymbolFile,
    SaveAs(DocumentId, AfterSave),
    Export(Box<Export>),
}

pub struct FileRequest {
    pub options: FileDialogOptions,
    pub purpose: FilePurpose,
}

impl FileRequest {
    /// Returns the command that uses `path`. A new name without an extension gets that of the suggested name.
    ///
    /// `has_confirmed_overwrite` is true if the dialog has already asked before replacing `path`.
    pub(in crate::app) fn accept(self, path: PathBuf, has_confirmed_overwrite: bool) -> FileDialogCommand {
        match &self.options.mode {
            FileDialogMode::SaveFile { suggested_name } if path.extension().is_none() => {
                let path = path.with_extension(Path::new(suggested_name).extension().unwrap_or_default());
                FileDialogCommand::ConfirmOverwrite(self.purpose, path)
            }
            FileDialogMode::SaveFile { .. } if !has_confirmed_overwrite => {
                FileDialogCommand::ConfirmOverwrite(self.purpose, path)
            }
            _ => FileDialogCommand::UsePath(self.purpose, path),
        }
    }
}

pub enum FileDialogCommand {
    ChooseProgram,
    ChooseScript,
    ChooseRomDirectory,
    ChooseGraphicsImage,
    ChooseBitmapSet,
    ChooseSymbolFile,
    ShowBrowser(FileRequest),
    /// Asks before replacing an existing file.
    ConfirmOverwrite(FilePurpose, PathBuf),
    UsePath(FilePurpose, PathBuf),
    Cancel,
}

impl App {
    pub(super) fn execute_file_dialog_command(&mut self, command: FileDialogCommand) -> Result<()> {
        use FileDialogMode::{OpenDirectory, OpenFile};
        match command {
            FileDialogCommand::ChooseProgram => {
                self.choose_path("Open a program", OpenFile, OPENABLE_EXTENSIONS, FilePurpose::Open);
            }
            FileDialogCommand::ChooseScript => {
                self.choose_path("Replay a script", OpenFile, &["play"], FilePurpose::ReplayScript);
            }
            FileDialogCommand::ChooseRomDirectory => {
                self.choose_path("Choose a directory of ROMs", OpenDirectory, &[], FilePurpose::RomDirectory);
            }
            FileDialogCommand::ChooseGraphicsImage => {
                self.choose_path(
                    "Import graphics",
                    OpenFile,
                    crate::graphics::IMPORT_EXTENSIONS,
                    FilePurpose::ImportGraphics,
                );
            }
            FileDialogCommand::ChooseBitmapSet => {
                let extensions = crate::graphics::BITMAP_SET_EXTENSIONS;
                self.choose_path("New graphics from a file", OpenFile, extensions, FilePurpose::BitmapSet);
            }
            FileDialogCommand::ChooseSymbolFile => {
                let extensions = &["sym", "vs", "lbl", "labels", "map", "exp", "txt"];
                self.choose_path("Load a symbol file", OpenFile, extensions, FilePurpose::SymbolFile);
            }
            FileDialogCommand::ShowBrowser(request) => {
                self.open_dialog(FileBrowser::new(
                    request,
                    self.workspace.find_dialog_directory(),
                    &self.workspace.tasks,
                ));
            }
            // Enter keeps the file, so that a repeat of the Enter that submitted the name cannot overwrite it.
            FileDialogCommand::ConfirmOverwrite(purpose, path) if path.exists() => self.open_dialog(
                Confirmation::new(
                    format!("Replace {}?", format_file_name(&path)),
                    "A file with that name already exists.",
                )
                .with_default_cancel("Keep it")
                .with_choice("Replace", FileDialogCommand::UsePath(purpose, path)),
            ),
            FileDialogCommand::ConfirmOverwrite(purpose, path) | FileDialogCommand::UsePath(purpose, path) => {
                match purpose {
                    FilePurpose::Open => self.execute(FileCommand::open(&path)),
                    FilePurpose::ReplayScript => self.execute(FileCommand::OpenScript(path)),
                    FilePurpose::RomDirectory => self.execute(RunCommand::CheckRomDirectory(path)),
                    FilePurpose::BitmapSet => self.execute(ProgramCommand::ReadBitmapSet(path)),
                    FilePurpose::ImportGraphics => self.execute(ProgramCommand::ImportGraphics(path)),
                    FilePurpose::ImportScreen => self.execute(super::ScreenCommand::ImportPicture(path)),
                    FilePurpose::AddToMedium => self.execute(MediumCommand::Add(path)),
                    FilePurpose::SymbolFile => self.execute(super::InspectCommand::ReadSymbolFile(path)),
                    FilePurpose::SaveAs(id, after) => self.execute(FileCommand::SaveTo(id, path, after)),
                    FilePurpose::Export(export) => self.execute(ExportCommand::Write(export, path)),
                }
            }
            FileDialogCommand::Cancel => {}
        }
        Ok(())
    }

    pub(super) fn choose_output_file(
        &mut self,
        title: &'static str,
        suggested_name: String,
        extensions: &'static [&'static str],
        purpose: FilePurpose,
    ) {
        self.choose_path(title, FileDialogMode::SaveFile { suggested_name }, extensions, purpose);
    }

    pub(super) fn choose_path(
        &mut self,
        title: &'static str,
        mode: FileDialogMode,
        extensions: &'static [&'static str],
        purpose: FilePurpose,
    ) {
        let request = FileRequest { options: FileDialogOptions { title, mode, extensions }, purpose };
        let Some(template) = self.native_dialog.clone() else {
            return self.execute(FileDialogCommand::ShowBrowser(request));
        };
        let directory = self.workspace.find_dialog_directory();
        self.spawn_task(TaskKind::Independent, move |_| {
            if !host::is_native_dialog_available() {
                return Ok(FileDialogCommand::ShowBrowser(request));
            }
            Ok(match host::show_native_dialog(template, &request.options, &directory) {
                Some(path) => request.accept(path, true),
                None => FileDialogCommand::Cancel,
            })
        });
    }
}
