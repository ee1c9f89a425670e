//! Commands that change the layout, the focus and the preferences.

use anyhow::Result;
use egui::{Vec2, ViewportCommand};

use crate::app::dialogs::{AboutDialog, CommandPalette};
use crate::app::dock::{Dock, Tab};
use crate::app::tour::{self, Tour};
use crate::app::{App, PanelSpec, panels};
use crate::common::Span;
use crate::workspace::{Appearance, DocumentId, Preferences};

/// An allowance for the title bar and the task bar, in points.
const DESKTOP_BARS_HEIGHT: f32 = 72.0;

pub enum ViewCommand {
    ShowPanel(&'static PanelSpec),
    /// Closes the panel with this id.
    ClosePanel(&'static str),
    ShowMemory(crate::machine::MemoryAddress),
    FocusDocument(DocumentId),
    FocusNextDocument,
    SelectSpan(DocumentId, Span),
    /// Shows a document at an offset, without changing its selection.
    ScrollEditor(DocumentId, usize),
    ResetLayout,
    /// Maximises the window if `size` does not fit, because only the desktop knows how much space its bars take.
    FitToMonitor {
        size: [f32; 2],
        is_maximised: bool,
    },
    OpenPalette,
    OpenAbout,
    StartTour,
    ShowInfo(String),
    SetAppearance(Appearance),
    ZoomBy(f32),
    ResetZoom,
    ToggleSpreadView,
    ToggleGlyphs,
    ToggleMute,
    ToggleRestartOnChange,
}

impl App {
    pub(super) fn execute_view_command(&mut self, command: ViewCommand) -> Result<()> {
        let preferences = &mut self.workspace.preferences;
        match command {
            ViewCommand::ShowPanel(spec) => self.show_panel(spec),
            ViewCommand::ClosePanel(id) => self.dock.remove_tab(Tab::Panel(id)),
            ViewCommand::ShowMemory(address) => {
                self.panels.memory.select_address(address);
                self.show_panel(&panels::memory::SPEC);
            }
            ViewCommand::FocusDocument(id) => self.focus_document(id),
            ViewCommand::FocusNextDocument => {
                let active_id = self.active_document_id();
                let documents: Vec<_> =
                    self.workspace.documents().iter().filter(|document| document.has_tab()).collect();
                if let Some(index) = documents.iter().position(|document| Some(document.id) == active_id) {
                    self.focus_document(documents[(index + 1) % documents.len()].id);
                }
            }
            ViewCommand::SelectSpan(id, span) => self.select_span(id, span),
            ViewCommand::ScrollEditor(id, offset) => self.scroll_editor(id, offset),
            ViewCommand::ResetLayout => {
                self.dock = Dock::new(None);
                for document in self
                    .workspace
                    .documents()
                    .iter()
                    .filter(|document| document.has_tab())
                    .chain(self.workspace.active())
                {
                    self.dock.activate_tab(Tab::Document(document.id));
                }
            }
            ViewCommand::FitToMonitor { size: [width, height], is_maximised } => {
                let monitor_size = self.egui_context.input(|input| input.viewport().monitor_size);
                let available = monitor_size.unwrap_or(Vec2::INFINITY) * self.egui_context.zoom_factor();
                if is_maximised || width > available.x || height + DESKTOP_BARS_HEIGHT > available.y {
                    self.egui_context.send_viewport_cmd(ViewportCommand::Maximized(true));
                }
            }
            ViewCommand::OpenPalette => self.open_dialog(CommandPalette::default()),
            ViewCommand::OpenAbout => self.open_dialog(AboutDialog),
            ViewCommand::StartTour => {
                let id = self.workspace.create_document("tour.bas", tour::LISTING.to_owned(), &Default::default())?;
                self.stop_emulator();
                let tour = Tour::new(id);
                if let Some(spec) = tour.current_panel() {
                    self.show_panel(spec);
                }
                self.tour = Some(tour);
                self.focus_document(id);
            }
            ViewCommand::ShowInfo(message) => self.show_info(message),
            ViewCommand::SetAppearance(appearance) => preferences.appearance = appearance,
            ViewCommand::ZoomBy(step) => {
                let zoom = ((preferences.zoom + step) * 10.0).round() / 10.0;
                preferences.zoom = zoom.clamp(*Preferences::ZOOM_RANGE.start(), *Preferences::ZOOM_RANGE.end());
            }
            ViewCommand::ResetZoom => preferences.zoom = 1.0,
            ViewCommand::ToggleSpreadView => preferences.is_spread_view ^= true,
            ViewCommand::ToggleGlyphs => preferences.shows_glyphs ^= true,
            ViewCommand::ToggleMute => preferences.is_muted ^= true,
            ViewCommand::ToggleRestartOnChange => preferences.rerun_on_change ^= true,
        }
        Ok(())
    }
}
