//! Navigation, refactoring and graphics import in the active document.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Prompt, PromptTarget};
use crate::app::scheduler::{Prerequisite, TaskKind};
use crate::app::{App, panels, widgets};
use crate::common::{FileEdit, FileSpan};
use crate::graphics::{self, GraphicsLoader};
use crate::workspace::{DocumentId, SourceRevisions};
use crate::{basic, host, ide};

pub enum ProgramCommand {
    GoToDefinition,
    FindReferences,
    Rename,
    Renumber,
    FormatReadably,
    FormatCompactly,
    ConvertToStructured,
    /// Switches a structured source between its optimised and its unoptimised build.
    ToggleOptimizer,
    /// Selects a span in one of the source files of a document's project.
    Reveal(DocumentId, FileSpan),
    EditGraphics,
    InsertGraphicsDraft(GraphicsLoader),
    ReadBitmapSet(PathBuf),
    StartImportedDraft(graphics::BitmapSet),
    ImportGraphics(PathBuf),
    FinishGraphicsImport {
        revision: SourceRevisions,
        edits: Vec<FileEdit>,
        notes: Vec<String>,
    },
}

impl ProgramCommand {
    pub(super) fn prerequisite(&self) -> Prerequisite {
        use ProgramCommand::*;
        match self {
            GoToDefinition | FindReferences | Rename | FormatReadably | FormatCompactly | ConvertToStructured => {
                Prerequisite::Build
            }
            _ => Prerequisite::None,
        }
    }
}

impl App {
    pub(super) fn execute_program_command(&mut self, command: ProgramCommand) -> Result<()> {
        match command {
            ProgramCommand::GoToDefinition => {
                let document = self.require_active()?;
                match ide::find_definition(document.as_analyzed_file(), document.buffer.selection().span().start) {
                    Some(span) => self.reveal_file_span(document.id, span),
                    None => self.show_warning("Put the cursor on a line number, a label or a variable first."),
                }
            }
            ProgramCommand::FindReferences => self.highlight_references()?,
            ProgramCommand::Rename => self.open_rename_prompt()?,
            ProgramCommand::Renumber => self.open_dialog(
                Prompt::new("Renumber", "Renumber", PromptTarget::Renumber)
                    .with_field("First line", "1")
                    .with_field("Step", "1"),
            ),
            ProgramCommand::FormatReadably => {
                self.require_active_mut()?.rewrite(|text, listing| Ok(basic::spread_lines(text, listing)))?;
            }
            ProgramCommand::FormatCompactly => {
                self.require_active_mut()?.rewrite(|text, listing| Ok(basic::pack_lines(text, listing)))?;
            }
            ProgramCommand::ConvertToStructured => {
                let id = self.require_active_main()?.id;
                let document = self.workspace.require_document_mut(id)?;
                let program = document.up_to_date_program().context("the current text could not be built")?;
                let listing = program.listing().context("this command needs a BASIC listing")?;
                let text = basic::structured::convert_to_structured(program.text(), listing)?;
                document.buffer.set_text(&text);
            }
            ProgramCommand::ToggleOptimizer => {
                let id = self.require_active_main()?.id;
                self.workspace.require_document_mut(id)?.change_settings(|settings| settings.is_unoptimized ^= true);
            }
            ProgramCommand::Reveal(id, span) => self.reveal_file_span(id, span),
            ProgramCommand::EditGraphics => {
                self.show_panel(&panels::designer::SPEC);
                self.panels.graphics.should_focus = true;
            }
            ProgramCommand::InsertGraphicsDraft(loader) => {
                self.panels.graphics.designer.insert_draft(&mut self.workspace, loader);
            }
            ProgramCommand::ReadBitmapSet(path) => self.spawn_task(TaskKind::Independent, move |_| {
                let set = graphics::BitmapSet::read_drawn(&path, &host::read_file(&path)?);
                Ok(ProgramCommand::StartImportedDraft(set.with_context(|| path.display().to_string())?))
            }),
            ProgramCommand::StartImportedDraft(set) => self.panels.graphics.designer.import_draft(set),
            ProgramCommand::ImportGraphics(path) => self.start_graphics_import(path)?,
            ProgramCommand::FinishGraphicsImport { edits, .. } if edits.is_empty() => {
                self.show_info("The image is identical to the program's graphics");
            }
            ProgramCommand::FinishGraphicsImport { revision, edits, notes } => {
                self.workspace.apply_file_edits(&revision, &edits).context("cannot import the image")?;
                for note in notes {
                    self.show_info(note);
                }
            }
        }
        Ok(())
    }

    fn reveal_file_span(&mut self, id: DocumentId, FileSpan { file, span }: FileSpan) {
        if let Some(document) = self.workspace.find_file_document(id, file) {
            self.select_span(document.id, span);
        }
    }

    /// Highlights the references in the active file. If other files have some too, the Search panel lists them all.
    fn highlight_references(&mut self) -> Result<()> {
        let (_, document) = self.focus_editor()?;
        let (id, revision, file) = (document.id, document.buffer.revision(), document.file_index());
        let mut references =
            ide::find_references(document.as_analyzed_file(), document.buffer.selection().span().start);
        let write_count = references.iter().filter(|reference| reference.is_write).count();
        let read_count = references.len() - write_count;
        if references.iter().any(|reference| Some(reference.file) != file) {
            self.panels.search.show_references(&self.workspace, id, &references);
            self.show_panel(&panels::search::SPEC);
        }
        references.retain(|reference| Some(reference.file) == file);
        self.editors.entry(id).or_default().highlighted_references = Some((revision, references));
        if write_count + read_count == 0 {
            self.show_warning("Put the cursor on a variable or a label first.");
        } else {
            let writes = widgets::format_count(write_count, "write");
            self.show_info(format!("{writes} (orange) and {} (blue)", widgets::format_count(read_count, "read")));
        }
        Ok(())
    }

    fn start_graphics_import(&mut self, path: PathBuf) -> Result<()> {
        let source = self.create_active_build_request()?;
        let (revision, firmware) =
            (self.workspace.compute_project_revision(source.document_id), self.workspace.firmware());
        self.spawn_task(TaskKind::Independent, move |_| {
            let program = source.build()?;
            let boot_options = firmware.create_boot_options(&program, 0)?;
            let bytes = host::read_file(&path)?;
            let import = graphics::find_graphics(&program, &boot_options)?.import_file(
                &program,
                &path,
                &bytes,
                &boot_options,
            )?;
            Ok(ProgramCommand::FinishGraphicsImport { revision, edits: import.edits, notes: import.notes })
        });
        Ok(())
    }
}
