//! What comes back when a file is opened again or the window is restarted: tabs, carets, breakpoints and watches.

mod anchor;
mod format;
mod store;

pub use format::TabRecord;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use self::format::{FileRecord, SessionRecord};
use self::store::SessionStore;
use super::{Document, DocumentId, OwnerHint, Workspace};
use crate::common::Severity;
use crate::project::ProgramOptions;

/// A change of the selections alone is written at most this often, and at exit.
const SELECTION_WRITE_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Session {
    record: SessionRecord,
    /// The path of the store, until [`Workspace::restore_session`] opens it.
    file: Option<PathBuf>,
    store: Option<SessionStore>,
    /// The tabs that were closed only to answer the questions before quitting.
    quit_tabs: Vec<TabRecord>,
    has_unwritten_change: bool,
    /// Since when a change of a selection has been unwritten.
    selection_change_time: Option<Instant>,
}

impl Session {
    pub fn new(file: Option<PathBuf>) -> Session {
        let mut session = Session::default();
        session.file = file;
        session
    }

    /// Gives a new `document` the breakpoints that its file had.
    pub fn restore_file(&self, document: &mut Document) {
        if let Some(file) = format_file_key(document).and_then(|key| self.record.files.get(&key)) {
            document.restore_breakpoints(&file.breakpoints);
            document.is_standalone = file.is_standalone && document.is_main();
        }
    }

    pub fn take_error(&self) -> Option<std::io::Error> {
        self.store.as_ref()?.take_error()
    }

    fn write(&mut self) {
        (self.has_unwritten_change, self.selection_change_time) = (false, None);
        if let Some(store) = &self.store {
            store.save(self.record.clone());
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.has_unwritten_change || self.selection_change_time.is_some() {
            self.write();
        }
    }
}

fn format_file_key(document: &Document) -> Option<String> {
    let path = document.import_path.as_deref().or(document.path())?.to_str()?;
    match document.member() {
        _ if document.is_hex_dump => None,
        Some(member) => Some(format!("{path}#{member}")),
        None => Some(path.to_owned()),
    }
}

impl TabRecord {
    pub fn to_program_options(&self) -> ProgramOptions {
        let family_hint = self.machine.parse::<crate::common::Model>().ok().map(|model| model.family());
        ProgramOptions { model: None, selector: self.member.clone(), family_hint }
    }
}

impl Workspace {
    /// Reads the stored session, and stores later changes. Returns the tabs to open and the watch expressions.
    pub fn restore_session(&mut self) -> (Vec<TabRecord>, Vec<String>) {
        if let Some(file) = self.session.file.take() {
            let (store, record, message) = SessionStore::open(file, self.tasks.wake_callback());
            (self.session.store, self.session.record) = (store, record);
            self.notifications.extend(message.map(|message| (Severity::Warning, message)));
        }
        (self.session.record.tabs.clone(), self.session.record.watch_expressions.clone())
    }

    pub fn find_owner_hint(&self, path: &Path) -> OwnerHint {
        let file = crate::host::canonicalize(path).ok().and_then(|path| self.session.record.files.get(path.to_str()?));
        file.map_or_default(|file| OwnerHint {
            previous_owner: file.owner.as_ref().map(PathBuf::from),
            is_standalone: file.is_standalone,
            is_hex_dump: false,
        })
    }

    fn create_tab_record(&self, document: &Document) -> Option<TabRecord> {
        let selection = document.buffer.selection();
        Some(TabRecord {
            path: document.path().filter(|_| document.has_tab)?.to_str()?.to_owned(),
            member: document.member().map(str::to_owned),
            machine: document.program.model().to_string(),
            is_hex_dump: document.is_hex_dump,
            is_active: self.active == Some(document.id),
            selection: [selection.anchor, selection.caret],
        })
    }

    /// Keeps the tab of document `id` in the session, although it is about to be closed.
    pub fn keep_tab_in_session(&mut self, id: DocumentId) {
        let tab = self.document(id).and_then(|document| self.create_tab_record(document));
        self.session.quit_tabs.extend(tab);
    }

    pub(super) fn record_file_states(&mut self) {
        self.map_spans_through_edits();
        for document in &self.documents {
            let Some(key) = format_file_key(document) else { continue };
            let previous = self.session.record.files.get(&key);
            let owner = document.owner.and_then(|id| Some(self.document(id)?.path()?.to_str()?.to_owned()));
            let file = FileRecord {
                owner: if document.has_tab { owner } else { previous.and_then(|file| file.owner.clone()) },
                is_standalone: if document.has_tab {
                    document.is_standalone
                } else {
                    previous.is_some_and(|file| file.is_standalone)
                },
                breakpoints: document.create_breakpoint_records(),
            };
            let file = Some(file).filter(|file| *file != FileRecord::default());
            if file.as_ref() != previous {
                self.session.has_unwritten_change = true;
                self.session.record.files.remove(&key);
                self.session.record.files.extend(file.map(|file| (key, file)));
            }
        }
    }

    /// Queues a write if the session has changed. `tab_order` lists the documents that have a tab.
    pub fn save_session(&mut self, tab_order: impl Iterator<Item = DocumentId>, watch_expressions: Vec<String>) {
        self.record_file_states();
        let open_tabs = tab_order.filter_map(|id| self.create_tab_record(self.document(id)?));
        let tabs: Vec<TabRecord> = self.session.quit_tabs.iter().cloned().chain(open_tabs).collect();
        let (session, now) = (&mut self.session, Instant::now());
        let has_same_paths = tabs.iter().map(|tab| &tab.path).eq(session.record.tabs.iter().map(|tab| &tab.path));
        session.has_unwritten_change |= !has_same_paths || watch_expressions != session.record.watch_expressions;
        if tabs != session.record.tabs {
            session.selection_change_time.get_or_insert(now);
        }
        (session.record.tabs, session.record.watch_expressions) = (tabs, watch_expressions);
        let is_selection_due = session.selection_change_time.is_some_and(|time| now - time >= SELECTION_WRITE_INTERVAL);
        if session.has_unwritten_change || is_selection_due {
            session.write();
        }
    }
}
