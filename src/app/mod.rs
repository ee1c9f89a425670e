//! The window.
//!
//! Each frame has three phases. [`App`] collects the results of background tasks; the panels and dialogs draw from a
//! read-only `ViewContext` and queue [`AppCommand`]s; then the commands are executed. Only the editor changes its
//! document while it is drawn, so that a keystroke appears in the frame in which it arrives.

mod actions;
pub mod commands;
mod context;
pub mod designers;
mod dialogs;
mod dock;
mod editor;
mod game_keys;
mod glyphs;
mod launch;
mod menu_bar;
mod panels;
mod scheduler;
mod screen;
mod session;
mod table;
mod theme;
mod toasts;
mod tour;
mod widgets;

pub use commands::AppCommand;
pub use launch::{open, play};
pub use panels::{PANELS, PanelSpec, find_panel};

use std::collections::HashMap;
use std::sync::Arc;

use egui::{CentralPanel, Context, Frame, Id, Key, Modifiers, ThemePreference, Ui, ViewportCommand};

use self::commands::{EmulatorCommand, FileCommand, RunCommand};
use self::context::{ViewContext, WindowState};
use self::dialogs::{Dialog, RecoveryDialog};
use self::dock::{Dock, DockContents, Tab};
use self::editor::Editor;
use self::panels::{Panel, Panels};
use self::scheduler::{Scheduler, TaskKind};
use self::toasts::{ToastLifetime, Toasts};
use self::tour::Tour;
use crate::common::{Severity, Span};
use crate::workspace::{AppDirectories, Appearance, Document, DocumentId, Workspace};

pub struct App {
    pub workspace: Workspace,
    egui_context: Context,
    /// The template for the desktop's file dialogs. Without it, the built-in browser is used.
    native_dialog: Option<rfd::FileDialog>,
    dock: Dock,
    panels: Panels,
    editors: HashMap<DocumentId, Editor>,
    /// A stack, of which only the last dialog is shown.
    dialogs: Vec<Box<dyn Dialog>>,
    /// The widget that gets the keyboard focus back once no dialog is open and no program is booting.
    focus_to_restore: Option<Id>,
    toasts: Toasts,
    tour: Option<Tour>,
    scheduler: Scheduler,
    /// Whether the emulated screen fills the window.
    is_game_only: bool,
    title: String,
}

impl App {
    /// The audio device, gamepads and native dialogs are disabled initially.
    pub fn new(egui_context: &Context, directories: Option<AppDirectories>) -> App {
        theme::install(egui_context);
        let repaint_context = egui_context.clone();
        let workspace = Workspace::new(directories, Arc::new(move || repaint_context.request_repaint()));
        let app = App {
            dock: Dock::new(workspace.preferences.layout.as_ref()),
            workspace,
            egui_context: egui_context.clone(),
            native_dialog: None,
            panels: Panels::default(),
            editors: HashMap::new(),
            dialogs: Vec::new(),
            focus_to_restore: None,
            toasts: Toasts::default(),
            tour: None,
            scheduler: Scheduler::default(),
            is_game_only: false,
            title: String::new(),
        };
        app.apply_preferences();
        app
    }

    pub fn offer_recovery(&mut self) {
        let files = self.workspace.list_recovered_files();
        if !files.is_empty() {
            self.open_dialog(RecoveryDialog(files));
        }
    }

    /// Whether no file operation, boot, analysis or queued command is outstanding.
    pub fn is_idle(&self) -> bool {
        self.scheduler.is_idle()
            && !self.panels.graphics.designer.has_queued_edits()
            && !self.panels.screens.designer.is_busy()
            && self.workspace.documents().iter().all(Document::is_analyzed)
    }

    fn open_dialog(&mut self, dialog: impl Dialog + 'static) {
        if self.dialogs.is_empty() {
            self.save_focus();
        }
        self.egui_context.memory_mut(|memory| memory.stop_text_input());
        self.dialogs.push(Box::new(dialog));
    }

    fn save_focus(&mut self) {
        self.focus_to_restore = self.focus_to_restore.or(self.egui_context.memory(|memory| memory.focused()));
    }

    fn restore_focus(&mut self) {
        let Some(id) = self.focus_to_restore else { return };
        if !self.dialogs.is_empty() || self.scheduler.is_launch_pending() {
            return;
        }
        self.egui_context.request_repaint();
        self.egui_context.memory_mut(|memory| {
            // egui keeps the modal layer of a closed dialog for one more frame.
            if memory.top_modal_layer().is_none() {
                self.focus_to_restore = None;
                if memory.focused().is_none() {
                    memory.request_focus(id);
                }
            }
        });
    }

    fn has_focus(&self, id: Id) -> bool {
        self.egui_context.memory(|memory| memory.has_focus(id))
    }

    fn show_info(&mut self, message: impl Into<String>) {
        self.toasts.add(Severity::Hint, message.into(), ToastLifetime::Timed);
    }

    /// Explains why a command had no effect.
    fn show_warning(&mut self, message: impl Into<String>) {
        self.toasts.add(Severity::Warning, message.into(), ToastLifetime::Timed);
    }

    fn show_error(&mut self, error: &anyhow::Error) {
        self.toasts.add(Severity::Error, format!("{error:#}"), ToastLifetime::UntilDismissed);
    }

    fn show_panel(&mut self, spec: &PanelSpec) {
        self.dock.activate_tab(Tab::Panel(spec.id));
    }

    fn is_panel_visible(&self, spec: &PanelSpec) -> bool {
        self.dock.is_visible(Tab::Panel(spec.id))
    }

    fn active_document_id(&self) -> Option<DocumentId> {
        Some(self.workspace.active()?.id)
    }

    /// Activates the tab of document `id` without moving the keyboard focus, and returns its editor.
    fn show_document(&mut self, id: DocumentId) -> &mut Editor {
        self.workspace.open_tab(id);
        self.dock.activate_tab(Tab::Document(id));
        self.editors.entry(id).or_default()
    }

    /// Activates document `id` and scrolls to `offset`. The keyboard focus follows only from another editor.
    fn scroll_editor(&mut self, id: DocumentId, offset: usize) {
        let is_editing = self.editors.keys().any(|&other| other != id && self.has_focus(editor::focus_id(other)));
        self.workspace.activate(id);
        let editor = self.show_document(id);
        editor.scroll_target = Some(offset);
        editor.should_focus |= is_editing;
    }

    fn focus_document(&mut self, id: DocumentId) {
        if self.workspace.document(id).is_some() {
            for editor in self.editors.values_mut() {
                editor.should_focus = false;
            }
            self.workspace.activate(id);
            self.show_document(id).should_focus = true;
        }
    }

    fn focus_active_document(&mut self) {
        if let Some(id) = self.active_document_id() {
            self.focus_document(id);
        }
    }

    /// Focuses document `id`, selects `span` and scrolls to it.
    fn select_span(&mut self, id: DocumentId, span: Span) {
        let Some(document) = self.workspace.document_mut(id) else { return };
        document.buffer.select(span.clone());
        self.focus_document(id);
        self.show_document(id).scroll_target = Some(span.start);
    }

    fn apply_preferences(&self) {
        let preferences = &self.workspace.preferences;
        self.egui_context.set_zoom_factor(preferences.zoom);
        self.egui_context.set_theme(match preferences.appearance {
            Appearance::System => ThemePreference::System,
            Appearance::Light => ThemePreference::Light,
            Appearance::Dark => ThemePreference::Dark,
        });
    }

    /// Collects the results of other threads. This also runs while the window is hidden.
    fn begin_frame(&mut self) {
        self.workspace.update_documents();
        let changes = self.workspace.poll_external_changes();
        for id in changes.touched_files {
            self.queue_command(FileCommand::CheckForChanges(id));
        }
        for id in changes.invalidated_builds {
            self.queue_command(RunCommand::RestartAfterChange(id));
        }
        self.poll_tasks();
        self.execute_commands(Vec::new());
        self.poll_emulator();
        self.workspace.store_saved_files();
        self.workspace.store_changed_labels();
        if self.is_panel_visible(&panels::designer::SPEC) {
            self.panels.graphics.designer.synchronize(&mut self.workspace);
        }
        self.synchronize_screen_designer();
        if self.is_panel_visible(&panels::sound::SPEC) || self.panels.sound.designer.has_unwritten_changes() {
            self.panels.sound.designer.synchronize(&mut self.workspace);
        }
        for (severity, message) in self.workspace.take_notifications() {
            self.toasts.add(severity, message, ToastLifetime::UntilDismissed);
        }
        if self.egui_context.input(|input| input.viewport().close_requested()) && self.has_unsaved_work() {
            self.egui_context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.dialogs.clear();
            self.queue_command(FileCommand::Quit);
        }
    }

    fn has_unsaved_work(&self) -> bool {
        self.workspace.documents().iter().any(Document::is_modified)
            || self.panels.graphics.designer.has_unsaved_draft()
            || self.panels.screens.designer.has_unwritten_changes()
            || self.panels.sound.designer.has_unwritten_changes()
            || self.scheduler.is_running(TaskKind::Storage)
    }

    /// A hidden panel only finishes writing its last stroke.
    fn synchronize_screen_designer(&mut self) {
        let is_visible = self.is_panel_visible(&panels::screen_designer::SPEC);
        let designer = &mut self.panels.screens.designer;
        designer.is_in_stroke &= is_visible;
        if is_visible || designer.is_busy() {
            designer.synchronize(&mut self.workspace);
        }
    }

    /// Returns the commands that the user's input has produced.
    fn draw(&mut self, ui: &mut Ui) -> Vec<AppCommand> {
        let mut commands = Vec::new();
        let window = WindowState {
            dock: &self.dock,
            has_dialog: !self.dialogs.is_empty(),
            is_game_only: self.is_game_only,
            is_launch_pending: self.scheduler.is_launch_pending(),
            is_canvas_focused: self.has_focus(panels::designer::canvas_focus_id()),
        };
        let context = ViewContext { workspace: &self.workspace, window };
        if !window.has_dialog {
            cancel_long_operation_on_escape(ui, &context, &mut commands);
            actions::consume_shortcuts(ui, &context, &mut commands);
        }
        for file in ui.input(|input| input.raw.dropped_files.clone()) {
            commands.push(FileCommand::open(file.path()).into());
        }
        if !window.is_game_only {
            menu_bar::show(ui, &context, &mut commands);
        }
        let mut changed_dock = None;
        CentralPanel::default().frame(Frame::NONE.fill(theme::Palette::of(ui).backdrop)).show(ui, |ui| {
            if window.is_game_only {
                self.panels.game.show(ui, &ViewContext { workspace: &self.workspace, window }, &mut commands);
            } else {
                let contents = DockContents {
                    workspace: &mut self.workspace,
                    window,
                    panels: &mut self.panels,
                    editors: &mut self.editors,
                    tour: &mut self.tour,
                    commands: &mut commands,
                };
                changed_dock = Some(self.dock.show(ui, contents));
            }
        });
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            widgets::paint_overlay(ui, widgets::Icon::FileDown, "Drop to open");
        }
        dialogs::show_top(ui, &mut self.dialogs, &ViewContext { workspace: &self.workspace, window }, &mut commands);
        self.toasts.show(ui);
        if let Some(dock) = changed_dock {
            self.dock = dock;
        }
        commands
    }

    fn end_frame(&mut self, commands: Vec<AppCommand>) {
        self.execute_commands(commands);
        if self.panels.graphics.designer.has_queued_edits() {
            self.panels.graphics.designer.synchronize(&mut self.workspace);
        }
        self.synchronize_screen_designer();
        self.restore_focus();
        let is_game_focused = self.egui_context.input(|input| input.focused) && self.has_focus(game_keys::focus_id());
        if let Some(emulator) = &mut self.workspace.emulator {
            emulator.set_focused(is_game_focused);
        }
        self.workspace.synchronize_emulator();
        self.show_modified_documents();
        self.save_session();
        self.workspace.write_recovery_records();
        self.panels.graphics.designer.write_recovery_records(&mut self.workspace);
        if self.dock.update_tall_panel_split() {
            self.egui_context.request_repaint();
        }
        self.apply_preferences();
        if !self.is_game_only && !self.egui_context.input(|input| input.pointer.any_down()) {
            self.workspace.preferences.layout = Some(self.dock.export_layout());
            self.workspace.save_preferences();
        }
        self.update_title();
    }

    fn update_title(&mut self) {
        let title = self.workspace.active().map_or("tenliner".to_owned(), |document| {
            format!(
                "{}{} – tenliner",
                if document.is_modified() { "• " } else { "" },
                self.workspace.format_title(document)
            )
        });
        if title != self.title {
            self.egui_context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

/// Also repaints periodically during a long debugger operation, to update its progress.
fn cancel_long_operation_on_escape(ui: &Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
    if context.emulator().is_some_and(|emulator| emulator.progress_percent().is_some()) {
        ui.request_repaint_after_secs(0.1);
        if ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape)) {
            commands.push(EmulatorCommand::Pause.into());
        }
    }
}

impl eframe::App for App {
    fn logic(&mut self, _: &Context, _: &mut eframe::Frame) {
        self.begin_frame();
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let commands = self.draw(ui);
        self.end_frame(commands);
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.scheduler.wait_for_storage();
        let viewport = self.egui_context.input(|input| input.viewport().clone());
        if !self.is_game_only && viewport.fullscreen != Some(true) {
            let preferences = &mut self.workspace.preferences;
            preferences.is_maximised = viewport.maximized == Some(true);
            if !preferences.is_maximised {
                let size = self.egui_context.content_rect().size() * self.egui_context.zoom_factor();
                preferences.window_size = size.round().into();
            }
            self.workspace.save_preferences();
        }
    }
}
