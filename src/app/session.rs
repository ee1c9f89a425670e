//! Keeps the tabs in step with the workspace, and restores and saves the session.

use std::path::Path;

use super::App;
use super::commands::{AfterOpen, FileCommand};
use super::dock::Tab;
use crate::workspace::{DocumentId, Selection, TabRecord};

impl App {
    /// Reopens the tabs and the watch expressions of the previous run. Later changes are stored. The tab of
    /// `skipped_path` is left out.
    pub fn restore_session(&mut self, skipped_path: Option<&Path>) {
        let (tabs, watch_expressions) = self.workspace.restore_session();
        for expression in watch_expressions {
            self.panels.variables.add_watch(expression);
        }
        for tab in tabs
            .into_iter()
            .filter(|tab| skipped_path.is_none_or(|path| !crate::host::is_same_file(path, tab.path.as_ref())))
        {
            let (path, options) = (Path::new(&tab.path).to_owned(), tab.to_program_options());
            self.queue_command(FileCommand::Open { path, options, after: AfterOpen::Restore(tab) });
        }
    }

    /// `previous_id` is the document that was active before document `id` was opened.
    pub(super) fn restore_tab(&mut self, id: DocumentId, previous_id: Option<DocumentId>, tab: &TabRecord) {
        let [anchor, caret] = tab.selection;
        if let Some(document) = self.workspace.document_mut(id) {
            document.buffer.select(Selection { anchor, caret });
            self.editors.entry(id).or_default().scroll_target = Some(document.buffer.selection().caret);
        }
        if let Some(previous_id) = previous_id.filter(|_| !tab.is_active) {
            self.focus_document(previous_id);
        }
    }

    /// Gives a tab to each document that has been changed without one, as by a rename.
    pub(super) fn show_modified_documents(&mut self) {
        let documents =
            self.workspace.documents().iter().filter(|document| !document.has_tab() && document.is_modified());
        let ids: Vec<DocumentId> = documents.map(|document| document.id).collect();
        if !ids.is_empty() {
            for id in ids.into_iter().chain(self.active_document_id()) {
                self.show_document(id);
            }
            self.egui_context.request_repaint();
        }
    }

    pub(super) fn save_session(&mut self) {
        // While files are being opened, the list of tabs is incomplete.
        if !self.scheduler.is_opening_files() {
            let tab_order =
                self.dock.tabs().filter_map(|tab| if let Tab::Document(id) = tab { Some(id) } else { None });
            self.workspace.save_session(tab_order, self.panels.variables.list_watch_expressions());
        }
    }
}
