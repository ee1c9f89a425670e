//! Commands that change a document's text or selection.

use anyhow::{Context, Result};
use egui::ViewportCommand;

use crate::app::editor::Editor;
use crate::app::{App, panels};
use crate::common::Edit;
use crate::workspace::{BuildRequest, Document, DocumentId, Revision, TextBuffer};

pub enum EditCommand {
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    SelectAll,
    OpenFindBar {
        shows_replace: bool,
    },
    FindNext {
        is_forward: bool,
    },
    ToggleGraphicsMode,
    CompleteWord,
    ToggleComment,
    DuplicateLines,
    DeleteLines,
    MoveLines {
        is_down: bool,
    },
    /// Replaces the selection.
    Insert(String),
    /// Applies `edits` as one undo step, unless the document has changed since `revision`.
    Apply {
        id: DocumentId,
        revision: Revision,
        edits: Vec<Edit>,
    },
    /// Replaces the whole text as one undo step, unless the document has changed since `revision`.
    SetText {
        id: DocumentId,
        revision: Revision,
        text: String,
    },
}

impl App {
    pub(super) fn execute_edit_command(&mut self, command: EditCommand) -> Result<()> {
        match command {
            EditCommand::Undo => {
                // A draft is not in the text, so it has its own undo history.
                let is_canvas_focused = self.has_focus(panels::designer::canvas_focus_id());
                match &mut self.panels.graphics.designer.draft {
                    Some(draft) if is_canvas_focused => draft.undo(),
                    _ => self.focus_buffer()?.undo(),
                }
            }
            EditCommand::Redo => self.focus_buffer()?.redo(),
            EditCommand::Cut => self.request_clipboard_event(ViewportCommand::RequestCut)?,
            EditCommand::Copy => self.request_clipboard_event(ViewportCommand::RequestCopy)?,
            EditCommand::Paste => self.request_clipboard_event(ViewportCommand::RequestPaste)?,
            EditCommand::SelectAll => {
                let (editor, document) = self.focus_editor()?;
                editor.should_reveal_caret = false;
                document.buffer.select(0..document.buffer.text().len());
            }
            EditCommand::OpenFindBar { shows_replace } => {
                let (editor, document) = self.focus_editor()?;
                editor.should_focus = false;
                editor.find_bar.open(&document.buffer, shows_replace);
            }
            EditCommand::FindNext { is_forward } => {
                let (editor, document) = self.focus_editor()?;
                editor.find_bar.select_next_match(&mut document.buffer, is_forward);
            }
            EditCommand::ToggleGraphicsMode => self.focus_editor()?.0.is_graphics_mode ^= true,
            EditCommand::CompleteWord => self.focus_editor()?.0.completion.open(),
            EditCommand::ToggleComment => self.focus_editor()?.1.toggle_comment(),
            EditCommand::DuplicateLines => self.focus_buffer()?.duplicate_lines(),
            EditCommand::DeleteLines => self.focus_buffer()?.delete_lines(),
            EditCommand::MoveLines { is_down } => self.focus_buffer()?.move_lines(is_down),
            EditCommand::Insert(text) => {
                let buffer = self.focus_buffer()?;
                buffer.replace(buffer.selection().span(), &text);
            }
            EditCommand::Apply { id, revision, edits } => self.require_unchanged_buffer(id, revision)?.apply(edits),
            EditCommand::SetText { id, revision, text } => self.require_unchanged_buffer(id, revision)?.set_text(&text),
        }
        Ok(())
    }

    pub(super) fn require_active(&self) -> Result<&Document> {
        self.workspace.active().context("no program is open")
    }

    /// Returns the main document of the active project.
    pub(super) fn require_active_main(&self) -> Result<&Document> {
        self.workspace.require_main_document(self.require_active()?.id)
    }

    pub(super) fn create_active_build_request(&self) -> Result<BuildRequest> {
        self.workspace.create_build_request(self.require_active()?.id)
    }

    pub(super) fn require_active_mut(&mut self) -> Result<&mut Document> {
        self.workspace.active_mut().context("no program is open")
    }

    fn require_unchanged_buffer(&mut self, id: DocumentId, revision: Revision) -> Result<&mut TextBuffer> {
        let buffer = &mut self.workspace.require_document_mut(id)?.buffer;
        anyhow::ensure!(buffer.revision() == revision, "the text has changed since this edit was computed");
        Ok(buffer)
    }

    /// Focuses the editor of the active document, and scrolls to its caret.
    pub(super) fn focus_editor(&mut self) -> Result<(&mut Editor, &mut Document)> {
        let id = self.require_active()?.id;
        self.focus_document(id);
        let editor = self.editors.entry(id).or_default();
        editor.should_reveal_caret = true;
        Ok((editor, self.workspace.require_document_mut(id)?))
    }

    /// Like [`App::focus_editor`], but leaves the focus on the canvas, so that drawing can continue after an undo.
    fn focus_buffer(&mut self) -> Result<&mut TextBuffer> {
        if !self.has_focus(panels::designer::canvas_focus_id()) {
            self.focus_editor()?;
        }
        Ok(&mut self.require_active_mut()?.buffer)
    }

    /// The windowing system answers `request` with an input event, which the editor handles.
    fn request_clipboard_event(&mut self, request: ViewportCommand) -> Result<()> {
        self.focus_editor()?;
        self.egui_context.send_viewport_cmd(request);
        Ok(())
    }
}
