//! The Graphics panel: a pixel editor for the glyphs and sprites that a program's literals define.

mod canvas;
mod sidebar;
mod thumbnails;
mod toolbar;

pub use canvas::focus_id as canvas_focus_id;

use egui::{Color32, Frame, Mesh, Rect, RichText, Ui, vec2};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::ViewCommand;
use crate::app::designers::grid::GridEditor;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::common::{Family, Span};
use crate::graphics::{Canvas, PixelLayout};
use crate::workspace::Document;
use crate::workspace::designer::Designer;

pub const SPEC: PanelSpec =
    PanelSpec::new("Graphics", "Graphics", Icon::Brush, DockRegion::BelowDocuments, |panels| &mut panels.graphics)
        .large();

#[derive(Default)]
pub struct GraphicsPanel {
    pub designer: Designer,
    grid: GridEditor<u8>,
    /// The pixel value to draw with, or `None` for the layout's default.
    pen: Option<u8>,
    clipboard: Option<Canvas>,
    /// Whether the previous frame of an animation shows through the blank pixels.
    shows_onion_skin: bool,
    pub should_focus: bool,
    /// Whether the canvas was edited in this frame.
    has_edited: bool,
}

impl Panel for GraphicsPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(family) = self.designer.program().map(|program| program.model().family()) else {
            return widgets::placeholder(ui, Icon::Brush, "Open a program to draw its UDGs, characters and sprites.");
        };
        widgets::toolbar(ui, "designer tools", Edge::Top, |ui| self.show_toolbar(ui, commands, family));
        let Some(layout) = self.designer.layout() else { return self.show_empty_state(ui, context) };
        widgets::toolbar(ui, "designer status", Edge::Bottom, |ui| self.show_status(ui, context, commands));
        let side = |panel: egui::Panel, width: f32| panel.resizable(false).exact_size(width).frame(Frame::NONE);
        let width = (ui.available_width() * 0.29).clamp(96.0, 260.0);
        side(egui::Panel::left("designer gallery"), width).show(ui, |ui| match self.designer.draft {
            Some(_) => self.show_draft_options(ui, commands, family),
            None => self.show_thumbnails(ui, family),
        });
        side(egui::Panel::right("designer side"), 148.0)
            .show(ui, |ui| widgets::scroll_area(ui, |ui| self.show_sidebar(ui, family, layout)));
        self.show_canvas(ui, family, layout);
        // Scroll the editor to the literal that is being changed.
        if std::mem::take(&mut self.has_edited)
            && let Some((document, span)) = self.find_literal(context)
        {
            commands.push(ViewCommand::ScrollEditor(document.id, span.start).into());
        }
    }
}

impl GraphicsPanel {
    /// Returns the literal of the byte at the cursor.
    fn find_literal<'a>(&self, context: &ViewContext<'a>) -> Option<(&'a Document, Span)> {
        let literal = self.designer.find_span_at(self.grid.cursor)?;
        Some((context.workspace.find_file_document(context.active_document()?.id, literal.file)?, literal.span))
    }

    fn show_empty_state(&self, ui: &mut Ui, context: &ViewContext) {
        let Some(graphics) = context.workspace.active_main_document().map(|document| &document.graphics) else {
            return;
        };
        let is_empty = self
            .designer
            .program()
            .is_some_and(|program| program.listing().is_some_and(|listing| listing.lines.is_empty()));
        let text = match &graphics.search_error {
            _ if graphics.is_searching() => "Running the program in the background to find its graphics…".to_owned(),
            Some(failure) if !is_empty => format!("The program cannot be run to find its graphics: {failure}"),
            _ => "This program sets up no graphics. Choose New to draw some.".to_owned(),
        };
        widgets::placeholder(ui, Icon::Brush, &text);
    }

    /// Shows the source of the byte at the cursor, and the result of the last stroke.
    fn show_status(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let (palette, designer) = (Palette::of(ui), &self.designer);
        let small = |text: String, colour| RichText::new(text).size(12.0).color(colour);
        if let Some(Err(error)) = &designer.stroke_result {
            ui.label(widgets::icon(Icon::Lock).color(palette.orange));
            return drop(ui.label(small(widgets::capitalize(error), palette.orange)));
        }
        let Some((graphic, byte)) = designer.find_byte_at(self.grid.cursor) else { return };
        let row = byte / (graphic.kind.size().0 / 8) + 1;
        ui.label(small(
            format!("{}, row {row}: {}", widgets::capitalize(&graphic.format_title()), graphic.bytes[byte]),
            palette.dim,
        ));
        match (designer.find_source_at(self.grid.cursor), self.find_literal(context)) {
            (Some(Err(reason)), _) => drop(ui.label(small(format!("is fixed: {reason}"), palette.faint))),
            (_, Some((document, span))) => {
                let prefix = if document.program().file_count() == 1 { "line " } else { "" };
                let location = context.workspace.format_location(document, span.start);
                if widgets::link(ui, Icon::CornerUpRight, &format!("{prefix}{location}")).clicked() {
                    commands.push(ViewCommand::SelectSpan(document.id, span).into());
                }
            }
            _ => {}
        }
        if let Some(Ok(costs)) = &designer.stroke_result {
            let colour = if costs.iter().any(|cost| cost.excess > 0) { palette.red } else { palette.text };
            let costs: Vec<String> = costs.iter().map(ToString::to_string).collect();
            widgets::layout_right_to_left(ui, |ui| ui.label(small(widgets::capitalize(&costs.join("; ")), colour)));
        }
    }

    fn pen(&self, layout: PixelLayout) -> u8 {
        self.pen.unwrap_or(2).min(layout.colour_count() - 1)
    }
}

fn lookup_machine_colour(family: Family, colour: u8) -> Color32 {
    let [red, green, blue] = family.base_model().spec().video.palette()[usize::from(colour & 15)];
    Color32::from_rgb(red, green, blue)
}

/// Maps a pixel value to an index in the graphic's colours. A set high-resolution pixel uses index 2.
fn compute_colour_index(layout: PixelLayout, value: u8) -> usize {
    usize::from(value) * 2 / layout.bits_per_pixel()
}

fn compute_display_colours(family: Family, layout: PixelLayout, palette_indices: [u8; 4]) -> [Color32; 4] {
    [0, 1, 2, 3].map(|value| lookup_machine_colour(family, palette_indices[compute_colour_index(layout, value) % 4]))
}

/// Scales `canvas` to fill `rect`.
fn paint_canvas(ui: &Ui, rect: Rect, canvas: &Canvas, colours: [Color32; 4]) {
    let pixel = rect.size() / vec2(canvas.width as f32, canvas.height as f32);
    let mut mesh = Mesh::default();
    mesh.add_colored_rect(rect, colours[0]);
    for (x, y) in canvas.points().filter(|&point| canvas.get(point) != 0) {
        let corner = rect.min + pixel * vec2(x as f32, y as f32);
        mesh.add_colored_rect(Rect::from_min_size(corner, pixel), colours[usize::from(canvas.get((x, y)) & 3)]);
    }
    ui.painter().add(mesh);
}
