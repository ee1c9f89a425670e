//! Commands that span the files of a project.

use anyhow::{Context, Result};

use super::{Prompt, PromptTarget};
use crate::app::scheduler::TaskKind;
use crate::app::{App, panels};
use crate::common::FileEdit;
use crate::ide::{RenameError, RenameTarget};
use crate::project::Program;
use crate::workspace::{DocumentId, SourceRevisions};

pub enum ProjectCommand {
    SearchFiles,
    GoToSymbol,
    /// Makes the document a part of the project of this main document.
    Join {
        id: DocumentId,
        project_id: DocumentId,
    },
    /// Builds an imported file as a program of its own.
    Detach(DocumentId),
    FinishDetach(DocumentId, Box<Program>),
    /// An error reopens `prompt`.
    FinishRename {
        prompt: Box<Prompt>,
        revision: SourceRevisions,
        result: Result<Vec<FileEdit>, RenameError>,
    },
}

impl App {
    pub(super) fn execute_project_command(&mut self, command: ProjectCommand) -> Result<()> {
        match command {
            ProjectCommand::SearchFiles => {
                let selected = self.require_active()?.buffer.selected_text().to_owned();
                self.panels.search.focus_query(Some(selected).filter(|text| !text.is_empty() && !text.contains('\n')));
                self.show_panel(&panels::search::SPEC);
            }
            ProjectCommand::GoToSymbol => {
                self.panels.outline.should_focus = true;
                self.show_panel(&panels::outline::SPEC);
            }
            ProjectCommand::Join { id, project_id } => self.workspace.move_to_project(id, project_id),
            ProjectCommand::Detach(id) => {
                let build = self.workspace.prepare_standalone_build(id)?;
                self.spawn_task(TaskKind::Open, move |_| Ok(ProjectCommand::FinishDetach(id, Box::new(build()?))));
            }
            ProjectCommand::FinishDetach(id, program) => self.workspace.make_standalone(id, *program)?,
            ProjectCommand::FinishRename { prompt, result: Err(error), .. } => {
                self.reopen_prompt(*prompt, &error.into())
            }
            ProjectCommand::FinishRename { revision, result: Ok(edits), .. } => {
                let file_count = self.workspace.apply_file_edits(&revision, &edits).context("cannot rename")?;
                if file_count > 1 {
                    self.show_info(format!("Renamed in {file_count} files, which are not saved yet"));
                }
            }
        }
        Ok(())
    }

    pub(super) fn open_rename_prompt(&mut self) -> Result<()> {
        let document = self.require_active()?;
        match RenameTarget::find(document.as_analyzed_file(), document.buffer.selection().span().start) {
            Some(target) => {
                let (name, revision) = (target.name().to_owned(), self.workspace.compute_project_revision(document.id));
                let prompt = Prompt::new(format!("Rename {name}"), "Rename", PromptTarget::Rename(target, revision));
                self.open_dialog(prompt.with_field("New name", name));
            }
            None => self.show_warning("Put the cursor on a variable or a label first."),
        }
        Ok(())
    }

    /// `target` was found in the project at `revision`.
    pub(super) fn start_rename(
        &mut self,
        prompt: &Prompt,
        target: &RenameTarget,
        revision: &SourceRevisions,
        name: &str,
    ) -> Result<()> {
        let is_unchanged = self.workspace.compute_project_revision(revision.project_id) == *revision;
        let program = self.workspace.find_up_to_date_program(revision.project_id).filter(|_| is_unchanged);
        let program = program.context("the program has changed meanwhile; cancel, and rename again")?.clone();
        let (prompt, target, revision, name) =
            (Box::new(prompt.clone()), target.clone(), revision.clone(), name.to_owned());
        self.spawn_task(TaskKind::Refactoring, move |_| {
            Ok(ProjectCommand::FinishRename { prompt, revision, result: target.compute_edits(&program, &name) })
        });
        Ok(())
    }
}
