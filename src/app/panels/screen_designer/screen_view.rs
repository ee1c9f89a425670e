//! The canvas of a screen, its tools, and typing on it.

use egui::{Event, Id, Key, Ui};

use super::texture::{fit_pixels, lookup_colour};
use super::{SIDEBAR_WIDTH, ScreenPanel, show_column};
use crate::app::commands::ScreenCommand;
use crate::app::designers::alternatives::show_alternatives;
use crate::app::designers::grid::{GridEvent, GridView};
use crate::app::designers::tools::{show_mirror_buttons, tool_button};
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::graphics::GridEdit;
use crate::graphics::screen::{Screen, ScreenCell};
use crate::workspace::screen_designer::Design;

const BORDER_WIDTH: f32 = 8.0;

impl ScreenPanel {
    pub(super) fn show_screen_tools(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        widgets::dropdown(ui, "Import and export", "More", |ui| {
            let show_item =
                |ui: &mut Ui| widgets::menu_item(ui, Some(Icon::Camera), "Start from the game's screen", "");
            if ui.add_enabled_ui(context.emulator().is_some(), show_item).inner.clicked() {
                commands.push(ScreenCommand::CaptureGame.into());
            }
            if widgets::menu_item(ui, Some(Icon::ImageDown), "Import a picture…", "").clicked() {
                commands.push(ScreenCommand::ChoosePicture.into());
            }
            if widgets::menu_item(ui, Some(Icon::ImageUp), "Export a picture…", "").clicked() {
                commands.push(ScreenCommand::ExportPicture.into());
            }
        });
        ui.separator();
        self.is_typing &= !self.screen_grid.show_tool_buttons(ui);
        if tool_button(ui, Icon::Type, "Text", "T", self.is_typing) {
            self.is_typing ^= true;
            self.should_focus = true;
        }
        ui.separator();
        if let (Some(axis), Some(Design::Screen { screen, .. })) = (show_mirror_buttons(ui), self.designer.design()) {
            let area = self.screen_grid.find_target_area(&screen.cells);
            self.edit_screen(&GridEdit::Mirror { area, axis });
        }
    }

    pub(super) fn show_screen(&mut self, ui: &mut Ui, screen: &Screen) {
        if self.pen_model.replace(screen.model) != Some(screen.model) {
            self.pen = None;
        }
        show_column(ui, egui::Panel::left("screen pen"), SIDEBAR_WIDTH, |ui| self.show_pen_options(ui, screen));
        show_column(ui, egui::Panel::right("screen cost"), SIDEBAR_WIDTH, |ui| {
            widgets::heading(ui, "Written as");
            ui.set_opacity(if self.designer.is_measuring() { 0.45 } else { 1.0 });
            let clicked =
                show_alternatives(ui, &self.designer.alternatives, self.designer.written_title.unwrap_or_default());
            ui.set_opacity(1.0);
            if let Some(title) = clicked.map(|alternative| alternative.encoding.title) {
                self.designer.choose_encoding(title);
            }
            self.show_mode_options(ui, screen);
        });
        let pen = self.get_pen(screen);
        let view = GridView {
            id: Id::unique("screen canvas"),
            name: "Screen cells",
            rect: fit_pixels(ui, 8 * screen.cells.width, 8 * screen.cells.height),
            canvas: &screen.cells,
            pen: Some(pen),
            background: None,
            toggles: false,
            is_typing: self.is_typing,
        };
        let (response, events) = self.screen_grid.handle_input(ui, &view);
        if std::mem::take(&mut self.should_focus) {
            response.request_focus();
        }
        for event in events {
            match event {
                GridEvent::BeginStroke => {}
                GridEvent::Edit(edit) => self.edit_screen(&edit),
                GridEvent::Unhandled(event) => self.handle_key_event(&event, screen, pen, view.is_typing),
            }
        }
        let Some(Design::Screen { screen: edited, .. }) = self.designer.design() else { return };
        let preview = self.screen_grid.find_preview(&view).map(|edit| edited.apply_edit(&edit));
        ui.painter().rect_filled(view.rect.expand(BORDER_WIDTH), 2, lookup_colour(edited.model, edited.mode.border));
        self.texture.paint(ui, view.rect, edited.render_cells(preview.as_ref().unwrap_or(&edited.cells)), edited.model);
        view.paint_rules(ui, (screen.cells.width / 2, screen.cells.height));
        self.screen_grid.paint_cursor(ui, &view, &response);
    }

    fn edit_screen(&mut self, edit: &GridEdit<Option<ScreenCell>>) {
        self.designer.edit_design(|design| {
            if let Design::Screen { screen, .. } = design {
                screen.cells = screen.apply_edit(edit);
            }
        });
    }

    /// `was_typing` is the state at the start of the frame, so that the key that selects the text tool is not typed.
    fn handle_key_event(&mut self, event: &Event, screen: &Screen, pen: ScreenCell, was_typing: bool) {
        let (x, y) = self.screen_grid.cursor;
        match event {
            Event::Text(text) | Event::Paste(text) if was_typing => {
                let glyphs =
                    text.chars().filter_map(|character| screen.adapter().find_typed_glyph(character, screen.mode));
                for (column, glyph) in (x..screen.cells.width).zip(glyphs) {
                    let value = Some(ScreenCell { glyph: glyph.into(), ..pen });
                    self.edit_screen(&GridEdit::Line { from: (column, y), to: (column, y), value });
                    self.screen_grid.cursor.0 = column + 1;
                }
            }
            Event::Key { key, pressed: true, modifiers, .. } if modifiers.is_none() => match key {
                Key::Backspace if was_typing => {
                    let point = (x.saturating_sub(1), y);
                    self.edit_screen(&GridEdit::Line { from: point, to: point, value: None });
                    self.screen_grid.cursor = point;
                }
                Key::Enter => self.is_typing = false,
                Key::T => self.is_typing = true,
                Key::I if !was_typing => self.pen = screen.cells.get((x, y)).or(self.pen),
                _ => {}
            },
            _ => {}
        }
    }
}
