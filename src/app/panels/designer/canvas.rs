//! The canvas of the Graphics panel, and its keys and clipboard.

use egui::{Color32, Event, Key, Modifiers, Rect, Ui, vec2};

use super::toolbar::TRANSFORMS;
use super::{GraphicsPanel, compute_display_colours, paint_canvas};
use crate::app::designers::grid::{GridEvent, GridView, find_arrow_direction};
use crate::app::theme::Palette;
use crate::common::Family;
use crate::graphics::{Canvas, PixelLayout, Transform};
use crate::workspace::designer::CanvasEdit;

const MAX_ZOOM: f32 = 36.0;
const ONION_SKIN_OPACITY: f32 = 0.25;

pub fn focus_id() -> egui::Id {
    egui::Id::unique("canvas")
}

impl GraphicsPanel {
    pub(super) fn show_canvas(&mut self, ui: &mut Ui, family: Family, layout: PixelLayout) {
        let Some(canvas) = self.designer.render_canvas(self.designer.frame_index) else { return };
        let (available, palette) = (ui.available_rect_before_wrap().shrink(10.0), Palette::of(ui));
        let size = vec2((canvas.width * layout.bits_per_pixel()) as f32, canvas.height as f32);
        let zoom = (available.size() / size).min_elem().floor().clamp(1.0, MAX_ZOOM);
        let rect = Rect::from_min_size((available.center() - size * zoom / 2.0).round(), size * zoom);
        let view = GridView {
            id: focus_id(),
            name: "Pixels",
            rect,
            canvas: &canvas,
            pen: self.pen(layout),
            background: 0,
            toggles: true,
            is_typing: false,
        };
        let (response, events) = self.grid.handle_input(ui, &view);
        if std::mem::take(&mut self.should_focus) {
            response.request_focus();
        }
        for event in events {
            match event {
                GridEvent::BeginStroke => self.designer.begin_stroke(),
                GridEvent::Edit(edit) => self.continue_stroke(CanvasEdit::Tool(edit)),
                GridEvent::Unhandled(event) => self.handle_key_event(&event, ui, layout),
            }
        }

        let Some(mut canvas) = self.designer.render_canvas(self.designer.frame_index) else { return };
        if let Some(preview) = self.grid.find_preview(&view) {
            preview.apply(&mut canvas);
        }
        let colours = compute_display_colours(family, layout, self.designer.pixel_colours());
        paint_canvas(ui, rect, &canvas, colours);
        let onion_skin = self.render_onion_skin();
        for point in canvas.points() {
            let cell = view.compute_cell_rect(point);
            if let Some(previous) = onion_skin.as_ref().filter(|_| canvas.get(point) == 0) {
                ui.painter().rect_filled(
                    cell,
                    0,
                    colours[usize::from(previous.get(point))].gamma_multiply(ONION_SKIN_OPACITY),
                );
            }
            match (self.designer.find_byte_at(point), self.designer.find_source_at(point)) {
                (None, _) => _ = ui.painter().rect_filled(cell, 0, palette.raised),
                (_, Some(Err(_))) => {
                    _ = ui.painter().line_segment([cell.left_bottom(), cell.right_top()], (1.0, Color32::GRAY))
                }
                _ => {}
            }
        }
        view.paint_rules(ui, (layout.width(), layout.height()));
        self.grid.paint_cursor(ui, &view, &response);
    }

    fn render_onion_skin(&self) -> Option<Canvas> {
        let frame_count = self.designer.tiling.frame_count;
        let previous_index = (self.designer.frame_index + frame_count - 1) % frame_count;
        self.shows_onion_skin.then(|| self.designer.render_canvas(previous_index))?
    }

    fn handle_key_event(&mut self, event: &Event, ui: &Ui, layout: PixelLayout) {
        let (key, modifiers) = match event {
            Event::Copy => return self.copy_pixels(ui, layout),
            Event::Paste(text) => return self.paste_pixels(layout, text),
            &Event::Key { key, pressed: true, modifiers, .. } => (key, modifiers),
            _ => return,
        };
        let digit = key.name().parse::<u8>().ok();
        match (key, find_arrow_direction(key)) {
            (_, Some((right, down))) if modifiers.shift => self.apply_transform(Transform::Shift(right, down)),
            _ if modifiers != Modifiers::NONE => {}
            (Key::PageUp, _) => {
                self.designer.select(self.designer.selected_index.saturating_sub(self.designer.tiling.graphic_count()))
            }
            (Key::PageDown, _) => {
                self.designer.select(self.designer.selected_index + self.designer.tiling.graphic_count())
            }
            (Key::N, _) => {
                self.designer.frame_index = (self.designer.frame_index + 1) % self.designer.tiling.frame_count
            }
            _ if digit.is_some_and(|digit| digit < layout.colour_count()) => self.pen = digit,
            _ => {
                if let Some(&(transform, ..)) = TRANSFORMS.iter().find(|&&(.., shortcut)| shortcut == key) {
                    self.apply_transform(transform);
                }
            }
        }
    }

    fn continue_stroke(&mut self, edit: CanvasEdit) {
        self.designer.edit_canvas(edit);
        self.has_edited = true;
    }

    /// Applies `edit` as a separate undo step.
    pub(super) fn apply_edit(&mut self, edit: CanvasEdit) {
        self.designer.begin_stroke();
        self.continue_stroke(edit);
    }

    pub(super) fn apply_transform(&mut self, transform: Transform) {
        self.apply_edit(CanvasEdit::Transform(transform));
    }

    /// Also copies the bytes to the system clipboard, as decimal numbers.
    pub(super) fn copy_pixels(&mut self, ui: &Ui, layout: PixelLayout) {
        self.clipboard = self.designer.render_canvas(self.designer.frame_index);
        ui.copy_text(self.format_clipboard_bytes(layout));
    }

    fn format_clipboard_bytes(&self, layout: PixelLayout) -> String {
        let shapes = self.clipboard.iter().flat_map(|canvas| {
            let corners = canvas.points().filter(move |(x, y)| x % layout.width() == 0 && y % layout.height() == 0);
            corners.flat_map(move |corner| layout.encode(&canvas.crop(corner, layout.width(), layout.height())))
        });
        shapes.map(|byte| byte.to_string()).collect::<Vec<_>>().join(",")
    }

    /// Pastes the numbers in `text` if they come from another program and form whole bitmaps, and otherwise the copied
    /// pixels.
    pub(super) fn paste_pixels(&mut self, layout: PixelLayout, text: &str) {
        let bytes: Vec<u8> =
            text.split(|mark: char| !mark.is_ascii_digit()).filter_map(|number| number.parse::<u8>().ok()).collect();
        let is_external = !bytes.is_empty()
            && text != self.format_clipboard_bytes(layout)
            && bytes.len().is_multiple_of(layout.kind.byte_count());
        let mut parts = Vec::new();
        if is_external {
            let column_count = self.designer.tiling.columns;
            for (index, bitmap) in bytes.chunks(layout.kind.byte_count()).enumerate() {
                let position = (index % column_count * layout.width(), index / column_count * layout.height());
                parts.push((position, layout.decode(bitmap)));
            }
        } else if let Some(canvas) = &self.clipboard {
            parts.push(((0, 0), canvas.clone()));
        }
        self.apply_edit(CanvasEdit::Paste(parts));
    }
}
