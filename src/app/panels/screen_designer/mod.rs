//! The Screens panel: paints the screens and the maps that a program's source holds.

mod map_view;
mod palette;
mod screen_view;
mod texture;

use egui::{Frame, RichText, Ui};

use self::texture::PixelTexture;
use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::{ScreenCommand, ViewCommand};
use crate::app::designers::grid::GridEditor;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::graphics::screen::ScreenCell;
use crate::workspace::screen_designer::{Design, DesignSource, ScreenDesigner};

pub const SPEC: PanelSpec =
    PanelSpec::new("Screens", "Screens", Icon::LayoutGrid, DockRegion::BelowDocuments, |panels| &mut panels.screens)
        .large();

const SIDEBAR_WIDTH: f32 = 204.0;

#[derive(Default)]
pub struct ScreenPanel {
    pub designer: ScreenDesigner,
    screen_grid: GridEditor<Option<ScreenCell>>,
    map_grid: GridEditor<u8>,
    /// `None` until the user chooses a glyph or a colour.
    pen: Option<ScreenCell>,
    /// The model whose glyph and colours `pen` holds.
    pen_model: Option<crate::common::Model>,
    map_pen: Option<u8>,
    is_typing: bool,
    should_focus: bool,
    texture: PixelTexture,
}

impl Panel for ScreenPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        if self.designer.program().is_none() {
            return widgets::placeholder(ui, Icon::LayoutGrid, "Open a program to draw its screens and maps.");
        }
        widgets::toolbar(ui, "screen tools", Edge::Top, |ui| self.show_toolbar(ui, context, commands));
        widgets::toolbar(ui, "screen status", Edge::Bottom, |ui| self.show_status(ui, context, commands));
        // An undo, or another design, leaves other cells under the selection.
        if self.designer.is_reading() {
            (self.screen_grid.selection, self.map_grid.selection) = (None, None);
        }
        match self.designer.design().cloned() {
            Some(Design::Screen { screen, .. }) => self.show_screen(ui, &screen),
            Some(Design::Map { symbols, tiles }) => self.show_map(ui, &symbols, &tiles),
            None if self.designer.source.is_some() => {}
            None => widgets::placeholder(
                ui,
                Icon::LayoutGrid,
                "This program has no screens or maps. Choose New screen to draw one.",
            ),
        }
        self.designer.is_in_stroke = self.screen_grid.is_in_stroke() || self.map_grid.is_in_stroke();
    }
}

impl ScreenPanel {
    fn show_toolbar(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let designer = &self.designer;
        let Some(program) = designer.program() else { return };
        ui.add_enabled_ui(!designer.has_unwritten_changes(), |ui| {
            if let Some(current) = &designer.source {
                widgets::dropdown(ui, "Design", &current.format_title(program), |ui| {
                    for source in &designer.sources {
                        if widgets::choice_item(ui, source == current, &source.format_title(program), "") {
                            commands.push(ScreenCommand::Open(source.clone()).into());
                        }
                    }
                });
            }
            if widgets::link(ui, Icon::Plus, "New screen")
                .on_hover_text("Its code goes above the cursor's row")
                .clicked()
            {
                commands.push(ScreenCommand::New.into());
            }
        });
        ui.spacing_mut().item_spacing.x = 1.0;
        match self.designer.design() {
            Some(Design::Screen { .. }) => self.show_screen_tools(ui, context, commands),
            Some(Design::Map { .. }) => self.show_map_tools(ui),
            None => {}
        }
    }

    fn show_status(&self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let (palette, designer) = (Palette::of(ui), &self.designer);
        let create_label = |text: &str, colour| RichText::new(widgets::capitalize(text)).size(12.0).color(colour);
        if let Some(error) = &designer.error {
            ui.label(create_label(error, palette.orange));
        } else if designer.is_reading() {
            ui.label(create_label("running the program in the background to read the design…", palette.dim));
        } else if designer.source.as_ref().is_some_and(DesignSource::is_new) {
            ui.label(create_label("the first stroke adds this screen to the program", palette.dim));
        } else if let Some((source, document)) = designer.source.as_ref().zip(context.workspace.active_main_document())
            && widgets::link(ui, Icon::CornerUpRight, "Show its code").clicked()
        {
            commands.push(ViewCommand::SelectSpan(document.id, source.span()).into());
        }
    }
}

/// Shows `contents` in a scrolling column of a fixed `width`.
fn show_column(ui: &mut Ui, panel: egui::Panel, width: f32, contents: impl FnOnce(&mut Ui)) {
    panel.resizable(false).exact_size(width).frame(Frame::NONE).show(ui, |ui| widgets::scroll_area(ui, contents));
}
