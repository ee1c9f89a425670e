//! Creating, opening, saving and closing documents, with the confirmations that prevent data loss.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use egui::ViewportCommand;

use super::{FilePurpose, RunCommand, format_file_name};
use crate::app::App;
use crate::app::dialogs::Confirmation;
use crate::app::dock::Tab;
use crate::app::scheduler::{Prerequisite, TaskKind};
use crate::common::Family;
use crate::formats::Format;
use crate::host;
use crate::project::{ProgramOptions, ProjectError};
use crate::workspace::{DocumentId, DocumentTemplate, FileStatus, LaunchMode, LoadedFile, RecoveredFile, SavedFile};
use crate::workspace::{FileContent, TabRecord};

const IMAGE_WARNING: &str = "An image stores the program, but not comments, labels or formatting.";

#[derive(Clone)]
pub enum AfterOpen {
    Focus,
    /// Restores a tab of the previous session.
    Restore(TabRecord),
    RunScript(String),
}

/// What to do if a save succeeds.
#[derive(Clone, Copy)]
pub enum AfterSave {
    Nothing,
    Close { should_quit: bool },
}

pub enum FileCommand {
    New(DocumentTemplate),
    /// Opens a generated text as an unsaved document.
    NewFromText {
        name: &'static str,
        text: String,
    },
    /// Opens a program, or replays a `.play` script.
    Open {
        path: PathBuf,
        options: ProgramOptions,
        after: AfterOpen,
    },
    FinishOpen(LoadedFile, AfterOpen),
    /// The file is valid BASIC for more than one machine.
    PromptForModel {
        path: PathBuf,
        options: ProgramOptions,
        after: AfterOpen,
    },
    /// Replays a script on the source with the same name, or else on the active document.
    OpenScript(PathBuf),
    FinishOpenScript {
        script: String,
        source_path: Option<PathBuf>,
    },
    Recover(Box<RecoveredFile>),
    FinishRecovery(Box<RecoveredFile>, Option<LoadedFile>),
    DiscardRecovered(Box<RecoveredFile>),

    SaveActive,
    SaveActiveAs,
    /// Saves each modified document that has a file.
    SaveAll,
    /// Checks the file for external changes, and saves unless that needs a confirmation.
    Save(DocumentId, AfterSave),
    ContinueSave(DocumentId, FileStatus, AfterSave),
    SaveAs(DocumentId, AfterSave),
    /// Saves to a path that the user has chosen, after a confirmation if it is an image.
    SaveTo(DocumentId, PathBuf, AfterSave),
    /// Saves without any confirmation.
    Write(DocumentId, PathBuf, AfterSave),
    FinishSave(SavedFile, AfterSave),

    CheckForChanges(DocumentId),
    FinishCheck(DocumentId, FileStatus),
    Reload(DocumentId),
    FinishReload(DocumentId, Box<FileContent>),
    IgnoreExternalChange(DocumentId),
    FinishIgnore(DocumentId, FileStatus),

    CloseActive,
    /// Asks whether to save if the document is modified.
    Close {
        id: DocumentId,
        should_quit: bool,
    },
    CloseWithoutSaving {
        id: DocumentId,
        should_quit: bool,
    },
    Quit,
    DiscardDraftsAndQuit,
}

impl FileCommand {
    pub fn open(path: &Path) -> FileCommand {
        FileCommand::Open { path: path.to_owned(), options: ProgramOptions::default(), after: AfterOpen::Focus }
    }

    pub(super) fn prerequisite(&self) -> Prerequisite {
        use FileCommand::*;
        match self {
            Open { .. } | OpenScript(_) | Recover(_) => Prerequisite::Files,
            Save(..) | Write(..) | CheckForChanges(_) | Reload(_) | IgnoreExternalChange(_) => Prerequisite::Storage,
            Close { .. } | CloseWithoutSaving { .. } | Quit => Prerequisite::Storage,
            _ => Prerequisite::None,
        }
    }
}

impl App {
    pub(super) fn execute_file_command(&mut self, command: FileCommand) -> Result<()> {
        match command {
            FileCommand::New(template) => {
                let text = template.text();
                let id = self.workspace.create_document(template.file_name(), text.to_owned(), &Default::default())?;
                self.select_span(id, text.len()..text.len());
            }
            FileCommand::NewFromText { name, text } => {
                let id = self.workspace.create_document(name, text, &Default::default())?;
                self.select_span(id, 0..0);
            }
            FileCommand::Open { path, options, after } => self.open_file(path, options, after),
            FileCommand::FinishOpen(file, after) => {
                let previous_id = self.active_document_id();
                let id = self.workspace.add_loaded_file(file);
                self.show_opened_document(id, previous_id, after);
            }
            FileCommand::PromptForModel { path, options, after } => self.prompt_for_model(&path, &options, &after),
            FileCommand::OpenScript(path) => self.spawn_task(TaskKind::Open, move |_| {
                let source_paths = ["bas", "asm"].map(|extension| path.with_extension(extension));
                let source_path = source_paths.into_iter().find(|source_path| source_path.is_file());
                Ok(FileCommand::FinishOpenScript { script: host::read_text_file(&path)?, source_path })
            }),
            FileCommand::FinishOpenScript { script, source_path } => match (source_path, self.active_document_id()) {
                (Some(path), _) => self.open_file(path, ProgramOptions::default(), AfterOpen::RunScript(script)),
                (None, Some(id)) => self.execute(RunCommand::launch(id, LaunchMode::Script(script))),
                (None, None) => self.show_warning("Open the program that this script plays, then the script."),
            },
            FileCommand::Recover(file) => self.spawn_task(TaskKind::Open, move |_| {
                let original = file.load_original();
                Ok(FileCommand::FinishRecovery(file, original))
            }),
            FileCommand::FinishRecovery(file, original) => {
                let id = self.workspace.restore_recovered_file(*file, original)?;
                self.focus_document(id);
            }
            FileCommand::DiscardRecovered(file) => self.workspace.discard_recovered_file(*file),

            FileCommand::SaveActive => self.execute(FileCommand::Save(self.require_active()?.id, AfterSave::Nothing)),
            FileCommand::SaveActiveAs => {
                self.execute(FileCommand::SaveAs(self.require_active()?.id, AfterSave::Nothing))
            }
            FileCommand::SaveAll => {
                let documents = self.workspace.documents().iter();
                let unsaved = documents.filter(|document| document.is_modified() && document.save_path().is_some());
                for id in unsaved.map(|document| document.id).collect::<Vec<_>>() {
                    self.execute(FileCommand::Save(id, AfterSave::Nothing));
                }
            }
            FileCommand::Save(id, after) => {
                let document = self.workspace.require_document(id)?;
                match (document.save_path(), document.prepare_file_check()) {
                    (Some(_), Some(job)) => self
                        .spawn_task(TaskKind::Storage, move |_| Ok(FileCommand::ContinueSave(id, job.check(), after))),
                    _ => self.execute(FileCommand::SaveAs(id, after)),
                }
            }
            FileCommand::ContinueSave(id, status, after) => self.continue_save(id, status, after)?,
            FileCommand::SaveAs(id, after) => {
                let name = self.workspace.require_document(id)?.suggest_source_name();
                self.choose_output_file("Save as", name, &["bas", "txt", "asm"], FilePurpose::SaveAs(id, after));
            }
            FileCommand::SaveTo(id, path, after) if Format::from_path(&path).is_some() => self.open_dialog(
                Confirmation::new(format!("Save as {}?", format_file_name(&path)), IMAGE_WARNING)
                    .with_choice("Save a listing…", FileCommand::SaveAs(id, after))
                    .with_choice("Save the image", FileCommand::Write(id, path, after)),
            ),
            FileCommand::SaveTo(id, path, after) => self.execute(FileCommand::Write(id, path, after)),
            FileCommand::Write(id, path, after) => {
                let job = self.workspace.prepare_save(id, &path)?;
                self.spawn_task(TaskKind::Storage, move |_| Ok(FileCommand::FinishSave(job.run()?, after)));
            }
            FileCommand::FinishSave(saved, after) => {
                let id = saved.document_id;
                self.workspace.finish_save(saved);
                if let AfterSave::Close { should_quit } = after {
                    self.execute(FileCommand::Close { id, should_quit });
                }
            }

            FileCommand::CheckForChanges(id) => self.spawn_file_check(id, FileCommand::FinishCheck),
            FileCommand::FinishCheck(id, status) => {
                if self.workspace.document_mut(id).is_some_and(|document| document.apply_file_status(status)) {
                    self.execute(RunCommand::RestartAfterChange(id));
                }
            }
            FileCommand::Reload(id) => {
                let job =
                    self.workspace.require_document(id)?.prepare_file_check().context("the document has no file")?;
                self.spawn_task(TaskKind::Storage, move |_| Ok(FileCommand::FinishReload(id, job.load()?)));
            }
            FileCommand::FinishReload(id, file) => self.workspace.require_document_mut(id)?.reload(*file),
            FileCommand::IgnoreExternalChange(id) => self.spawn_file_check(id, FileCommand::FinishIgnore),
            FileCommand::FinishIgnore(id, status) => {
                self.workspace.require_document_mut(id)?.ignore_external_change(status);
            }

            FileCommand::CloseActive => {
                self.execute(FileCommand::Close { id: self.require_active()?.id, should_quit: false });
            }
            FileCommand::Close { id, should_quit } => self.close_after_confirmation(id, should_quit),
            FileCommand::CloseWithoutSaving { id, should_quit } => {
                if should_quit {
                    self.workspace.keep_tab_in_session(id);
                }
                self.workspace.close_document(id);
                self.execute(FileCommand::CheckForChanges(id));
                self.editors.remove(&id);
                self.dock.remove_tab(Tab::Document(id));
                self.focus_active_document();
                if should_quit {
                    self.execute(FileCommand::Quit);
                }
            }
            FileCommand::Quit => self.quit_after_confirmation(),
            FileCommand::DiscardDraftsAndQuit => {
                self.panels.graphics = Default::default();
                self.execute(FileCommand::Quit);
            }
        }
        Ok(())
    }

    fn open_file(&mut self, path: PathBuf, options: ProgramOptions, after: AfterOpen) {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("play")) {
            return self.execute(FileCommand::OpenScript(path));
        }
        if let Some(id) = self.workspace.find_open_document(&path, options.selector.as_deref()) {
            return self.show_opened_document(id, self.active_document_id(), after);
        }
        let mut hint = self.workspace.find_owner_hint(&path);
        hint.is_hex_dump = matches!(&after, AfterOpen::Restore(tab) if tab.is_hex_dump);
        self.spawn_task(TaskKind::Open, move |progress| match LoadedFile::open(&path, &options, &hint, progress) {
            Err(error)
                if options.model.is_none() && error.downcast_ref().is_some_and(ProjectError::is_ambiguous_model) =>
            {
                Ok(FileCommand::PromptForModel { path, options, after })
            }
            result => Ok(FileCommand::FinishOpen(result?, after)),
        });
    }

    fn show_opened_document(&mut self, id: DocumentId, previous_id: Option<DocumentId>, after: AfterOpen) {
        self.focus_document(id);
        match after {
            AfterOpen::Focus => {}
            AfterOpen::Restore(tab) => self.restore_tab(id, previous_id, &tab),
            AfterOpen::RunScript(script) => self.execute(RunCommand::launch(id, LaunchMode::Script(script))),
        }
    }

    fn prompt_for_model(&mut self, path: &Path, options: &ProgramOptions, after: &AfterOpen) {
        let title = format!("Which machine is {} for?", format_file_name(path));
        let mut dialog = Confirmation::new(title, "It is valid BASIC for both.");
        for model in Family::ALL.map(Family::base_model) {
            let options = ProgramOptions { model: Some(model), ..options.clone() };
            let command = FileCommand::Open { path: path.to_owned(), options, after: after.clone() };
            dialog = dialog.with_choice(model.display_name(), command);
        }
        self.open_dialog(dialog);
    }

    /// Does nothing if document `id` has been closed or has no file.
    fn spawn_file_check(&mut self, id: DocumentId, create_command: fn(DocumentId, FileStatus) -> FileCommand) {
        if let Some(job) = self.workspace.document(id).and_then(|document| document.prepare_file_check()) {
            self.spawn_task(TaskKind::Storage, move |_| Ok(create_command(id, job.check())));
        }
    }

    fn continue_save(&mut self, id: DocumentId, status: FileStatus, after: AfterSave) -> Result<()> {
        let document = self.workspace.require_document_mut(id)?;
        document.apply_file_status(status);
        let Some(path) = document.save_path().map(Path::to_owned) else {
            self.execute(FileCommand::SaveAs(id, after));
            return Ok(());
        };
        if document.has_conflict {
            let title = format!("{} has changed on disk", document.name());
            self.open_dialog(
                Confirmation::new(title, "Saving would replace the other program's changes with yours.")
                    .with_choice("Save a copy…", FileCommand::SaveAs(id, after))
                    .with_choice("Overwrite", FileCommand::Write(id, path, after)),
            );
        } else if document.would_overwrite_image() {
            self.open_dialog(
                Confirmation::new(format!("Save into {}?", format_file_name(&path)), IMAGE_WARNING)
                    .with_choice("Save a listing…", FileCommand::SaveAs(id, after))
                    .with_choice("Save into the image", FileCommand::Write(id, path, after)),
            );
        } else {
            self.execute(FileCommand::Write(id, path, after));
        }
        Ok(())
    }

    fn close_after_confirmation(&mut self, id: DocumentId, should_quit: bool) {
        let close = FileCommand::CloseWithoutSaving { id, should_quit };
        match self.workspace.document(id) {
            Some(document) if document.is_modified() => self.open_dialog(
                Confirmation::new(format!("Save {}?", document.name()), "It has unsaved changes.")
                    .with_choice("Save", FileCommand::Save(id, AfterSave::Close { should_quit }))
                    .with_choice("Don't save", close),
            ),
            _ => self.execute(close),
        }
    }

    fn quit_after_confirmation(&mut self) {
        if self.panels.graphics.designer.has_unsaved_draft() {
            return self.open_dialog(
                Confirmation::new(
                    "Discard the drawing?",
                    "Your new drawing has no loader yet, so it is in no listing.",
                )
                .with_default_cancel("Keep working")
                .with_choice("Discard and quit", FileCommand::DiscardDraftsAndQuit),
            );
        }
        match self.workspace.documents().iter().find(|document| document.is_modified()).map(|document| document.id) {
            Some(id) => {
                self.focus_document(id);
                self.close_after_confirmation(id, true);
            }
            None => self.egui_context.send_viewport_cmd(ViewportCommand::Close),
        }
    }
}
