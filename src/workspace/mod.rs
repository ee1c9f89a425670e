//! The state behind the window: documents, their files, recovery, settings and the emulator. It has no widgets.

mod breakpoints;
mod buffer;
mod build_request;
pub mod designer;
mod document;
mod document_graphics;
pub mod emulator;
mod firmware;
mod graphics_keys;
mod labels;
mod launch;
mod preferences;
mod program_store;
mod project;
mod project_build;
mod recovery;
mod sample_screenshot;
mod saved_files;
pub mod screen_designer;
mod session;
mod settings_store;
mod size_report;
mod sound_designer;
mod sound_playback;
mod storage;
mod template;
mod test_scripts;

pub use crate::machine::font::{GlyphImage, MachineFont};
pub use breakpoints::{BreakpointSettings, BreakpointSummary, CommandBreakpoint, SourceBreakpoint};
pub use buffer::{Revision, Selection, TextBuffer};
pub use build_request::{BuildRequest, SourceRevisions};
pub use document::{Document, DocumentId};
pub use document_graphics::DocumentGraphics;
pub use firmware::FirmwareSelection;
pub use graphics_keys::{list_graphic_codes, map_key_to_graphic};
pub use labels::StoredLabels;
pub use launch::{BootJob, LaunchMode, LiveEditJob, LiveEditMode, PreparedRun};
pub use preferences::{AppDirectories, Appearance, DockLayout, Preferences};
pub use program_store::{ProgramStore, SLOT_COUNT, SlotPreview};
pub use recovery::RecoveredFile;
pub use sample_screenshot::render_sample_screenshot;
pub use session::TabRecord;
pub use settings_store::read_preferences;
pub use size_report::{SizeReport, SizeReportTask};
pub use sound_designer::SoundDesigner;
pub use sound_playback::SoundPlayback;
pub use storage::{ExportGuardJob, FileCheckJob, FileContent, FileStatus, LoadedFile, OwnerHint, SaveJob, SavedFile};
pub use template::DocumentTemplate;
pub use test_scripts::{TestFailure, TestResult, run_test_scripts, write_test_script};

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use self::emulator::EmulatorHandle;
use self::recovery::RecoveryStore;
use self::saved_files::SavedFileTracker;
use self::session::Session;
use self::settings_store::SettingsStore;
use crate::common::{Diagnostic, Severity};
use crate::host::{FileWatcher, TaskPool, WakeCallback, is_same_file};
use crate::project::{Program, ProgramOptions};

/// A message for the user.
pub type Notification = (Severity, String);

/// The documents that the file watcher has found to be affected by external changes.
#[derive(Default)]
pub struct ExternalChanges {
    /// The documents whose own file may have changed, and must be checked.
    pub touched_files: Vec<DocumentId>,
    /// The documents that are being rebuilt because a dependency has changed.
    pub invalidated_builds: Vec<DocumentId>,
}

pub struct Workspace {
    pub preferences: Preferences,
    pub emulator: Option<EmulatorHandle>,
    pub tasks: TaskPool,
    /// Whether the emulator uses the audio device and gamepads.
    pub uses_devices: bool,
    /// The value of `--roms`, which overrides the preferences.
    pub firmware_override: Option<PathBuf>,
    rom_store: Option<PathBuf>,
    /// Sorted by id.
    documents: Vec<Document>,
    active: Option<DocumentId>,
    last_document_id: u32,
    last_run_id: u64,
    last_breakpoint_id: usize,
    session: Session,
    settings_store: Option<SettingsStore>,
    recovery: Option<RecoveryStore>,
    saved_files: Option<SavedFileTracker>,
    watcher: FileWatcher,
    notifications: Vec<Notification>,
    /// The typed labels of the running program, as they were last stored.
    synchronized_labels: std::sync::Arc<crate::debug::LabelTable>,
}

impl Workspace {
    pub fn new(directories: Option<AppDirectories>, wake: WakeCallback) -> Workspace {
        let (settings_store, preferences, settings_error) = directories
            .as_ref()
            .map(|directories| SettingsStore::open(directories.settings_file(), wake.clone()))
            .unwrap_or_default();
        let mut notifications = Vec::from_iter(settings_error.map(|message| (Severity::Warning, message)));
        let saved_files = directories.as_ref().map(|directories| SavedFileTracker::new(directories, wake.clone()));
        let rom_store =
            directories.as_ref().map(|directories| directories.recovery.with_file_name(crate::host::ROM_STORE_NAME));
        let session = Session::new(directories.as_ref().map(AppDirectories::session_file));
        let recovery = directories.ok_or_else(|| std::io::Error::other("there is no home directory"));
        let recovery = recovery.and_then(|directories| RecoveryStore::open(&directories.recovery, wake.clone()));
        Workspace {
            settings_store,
            preferences,
            emulator: None,
            uses_devices: false,
            firmware_override: None,
            rom_store,
            documents: Vec::new(),
            active: None,
            last_document_id: 0,
            last_run_id: 0,
            last_breakpoint_id: 0,
            session,
            recovery: recovery.map_err(|error| notifications.push(describe_recovery_failure(&error))).ok(),
            saved_files,
            watcher: FileWatcher::new(wake.clone()),
            notifications,
            synchronized_labels: Default::default(),
            tasks: TaskPool::new(wake),
        }
    }

    /// Includes those without a tab.
    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    pub fn document(&self, id: DocumentId) -> Option<&Document> {
        self.documents.get(self.documents.binary_search_by_key(&id, |document| document.id).ok()?)
    }

    pub fn document_mut(&mut self, id: DocumentId) -> Option<&mut Document> {
        let index = self.documents.binary_search_by_key(&id, |document| document.id).ok()?;
        self.documents.get_mut(index)
    }

    pub fn require_document(&self, id: DocumentId) -> Result<&Document> {
        self.document(id).context("the file is closed")
    }

    pub fn require_document_mut(&mut self, id: DocumentId) -> Result<&mut Document> {
        self.document_mut(id).context("the file is closed")
    }

    /// The document that most recently had the keyboard focus. Commands act on it.
    pub fn active(&self) -> Option<&Document> {
        self.document(self.active?)
    }

    pub fn active_mut(&mut self) -> Option<&mut Document> {
        self.document_mut(self.active?)
    }

    pub fn activate(&mut self, id: DocumentId) {
        self.active = Some(id);
    }

    /// Returns the initial directory for file dialogs.
    pub fn find_dialog_directory(&self) -> PathBuf {
        let file = self.active().and_then(Document::path).or(self.preferences.recent_files.first().map(Path::new));
        let directory = file.and_then(Path::parent).filter(|directory| directory.is_dir());
        directory.map(Path::to_owned).or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    /// Creates an untitled document. The extension of `name` determines its language.
    pub fn create_document(&mut self, name: &str, text: String, options: &ProgramOptions) -> Result<DocumentId> {
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "bas"));
        let mut names =
            std::iter::once(name.to_owned()).chain((2..).map(|count| format!("{stem}-{count}.{extension}")));
        let name = names.find(|name| self.documents.iter().all(|document| document.name() != name)).unwrap_or_default();
        let program = Program::from_text(text, Path::new(&name), options, &crate::host::create_source_files())?;
        let document = Document::new(self.allocate_document_id(), name, program, None);
        let id = self.add_active_document(document);
        self.accept_initial_build(id);
        Ok(id)
    }

    /// Opens `program` as an untitled document. An unmodified, untitled document called `name` is reused.
    pub fn open_generated_program(&mut self, name: String, program: Program) -> DocumentId {
        let is_last = |document: &&mut Document| {
            document.name() == name && document.is_main() && document.path().is_none() && !document.is_modified()
        };
        if let Some(last) = self.documents.iter_mut().find(is_last) {
            last.buffer.set_text(program.text());
            last.saved_text = program.text().to_owned();
            return last.id;
        }
        let document = Document::new(self.allocate_document_id(), name, program, None);
        self.add_active_document(document)
    }

    fn allocate_document_id(&mut self) -> DocumentId {
        self.last_document_id += 1;
        DocumentId(self.last_document_id)
    }

    /// Adds `document` without a tab.
    fn add_document(&mut self, mut document: Document) -> DocumentId {
        self.session.restore_file(&mut document);
        if let Some(path) = document.path() {
            self.watcher.watch(path);
        }
        self.documents.push_mut(document).id
    }

    fn add_active_document(&mut self, document: Document) -> DocumentId {
        let id = self.add_document(document);
        self.open_tab(id);
        *self.active.insert(id)
    }

    fn track_file(&mut self, id: DocumentId) {
        if let Some(path) = self.document(id).and_then(Document::path).map(Path::to_owned) {
            self.watcher.watch(&path);
            self.preferences.add_recent_file(&path);
        }
    }

    pub fn take_notifications(&mut self) -> Vec<Notification> {
        if let Some(error) = self.recovery.as_ref().and_then(RecoveryStore::take_error) {
            self.notifications.push(describe_recovery_failure(&error));
        }
        if let Some(error) = self.settings_store.as_ref().and_then(SettingsStore::take_error) {
            self.notifications.push((Severity::Warning, format!("Your settings cannot be saved: {error}")));
        }
        if let Some(error) = self.session.take_error() {
            let message = format!("Your open files and breakpoints cannot be saved: {error}");
            self.notifications.push((Severity::Warning, message));
        }
        std::mem::take(&mut self.notifications)
    }

    pub fn poll_external_changes(&mut self) -> ExternalChanges {
        let mut changes = ExternalChanges::default();
        let paths: std::collections::BTreeSet<PathBuf> = self.watcher.changed_paths().collect();
        for path in paths {
            let documents = self.documents.iter().filter(|document| document.is_at(&path));
            changes.touched_files.extend(documents.map(|document| document.id));
            changes.invalidated_builds.extend(self.invalidate_dependents(&path));
        }
        changes
    }

    /// Schedules a rebuild of each project that imports `path` or has missed a file, and returns their ids.
    fn invalidate_dependents(&mut self, path: &Path) -> Vec<DocumentId> {
        let mut ids = Vec::new();
        for document in self.documents.iter_mut().filter(|document| document.is_main()) {
            let program = document.program();
            let is_missing_file = |diagnostic: &Diagnostic| matches!(diagnostic.rule, "missing-file" | "include");
            if program.dependency_paths().iter().any(|dependency| dependency == path || is_same_file(dependency, path))
                || !document.is_at(path) && program.diagnostics().iter().any(is_missing_file)
            {
                document.invalidate_build();
                ids.push(document.id);
            }
        }
        ids
    }

    pub fn save_preferences(&mut self) {
        if let Some(store) = &mut self.settings_store {
            store.save(&self.preferences);
        }
    }
}

fn describe_recovery_failure(error: &std::io::Error) -> Notification {
    (
        Severity::Warning,
        format!("Unsaved text cannot be backed up for crash recovery: {error}. Save it to another disk."),
    )
}
