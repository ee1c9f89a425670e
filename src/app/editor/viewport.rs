//! Converts between text offsets and screen positions, and paints spans.

use std::ops::Range;

use egui::emath::GuiRounding;
use egui::{Align2, Color32, FontId, Pos2, Rect, Shape, Stroke, Ui, Vec2, pos2, vec2};

use super::rows::{TextGrid, VisualRow, find_row_index};
use crate::app::theme;
use crate::common::Span;

pub const ROW_HEIGHT: f32 = 21.0;

pub fn font() -> FontId {
    theme::mono(13.5)
}

/// Measures the width of one grid cell.
pub fn advance(ui: &Ui) -> f32 {
    const SAMPLE_LENGTH: usize = 64;
    ui.painter().layout_no_wrap("0".repeat(SAMPLE_LENGTH), font(), Color32::WHITE).size().x / SAMPLE_LENGTH as f32
}

pub struct TextViewport<'a> {
    pub grid: TextGrid<'a>,
    pub rows: &'a [VisualRow],
    /// The entire scrollable area, including the gutters.
    pub area: Rect,
    /// The top-left corner of the first cell.
    pub origin: Pos2,
    pub advance: f32,
    pub visible_rows: Range<usize>,
}

impl TextViewport<'_> {
    pub fn cell_origin(&self, row: usize, column: usize) -> Pos2 {
        self.origin + vec2(column as f32 * self.advance, row as f32 * ROW_HEIGHT)
    }

    /// The rectangle of `row`, across the full width.
    pub fn row_rect(&self, row: usize) -> Rect {
        let top = self.cell_origin(row, 0).y;
        Rect::from_x_y_ranges(self.area.x_range(), top..=top + ROW_HEIGHT)
    }

    pub fn find_row_index(&self, offset: usize) -> usize {
        find_row_index(self.rows, offset)
    }

    pub fn caret_rect(&self, offset: usize) -> Rect {
        let row = self.find_row_index(offset);
        Rect::from_min_size(
            self.cell_origin(row, self.grid.find_column(&self.rows[row], offset)),
            vec2(0.0, ROW_HEIGHT),
        )
    }

    pub fn find_row_under(&self, position: Pos2) -> Option<usize> {
        let row = (position.y - self.origin.y) / ROW_HEIGHT;
        (row >= 0.0 && (row as usize) < self.rows.len()).then_some(row as usize)
    }

    /// Returns the caret offset that is nearest to `position`.
    pub fn find_nearest_offset(&self, position: Pos2) -> usize {
        match self.find_row_under(position) {
            Some(row) => self.grid.find_offset(&self.rows[row], (position.x - self.origin.x) / self.advance),
            None if position.y < self.origin.y => 0,
            None => self.grid.text.len(),
        }
    }

    /// Returns the offset of the cell that contains `position`.
    pub fn find_offset_under(&self, position: Pos2) -> Option<usize> {
        let column = (position.x - self.origin.x) / self.advance;
        let mut cells = self.grid.cells(&self.rows[self.find_row_under(position)?]);
        let cell = cells.find(|cell| (cell.column as f32..(cell.column + cell.width) as f32).contains(&column))?;
        Some(cell.span.start)
    }

    /// The span of the visible rows.
    pub fn visible_span(&self) -> Span {
        let rows = &self.rows[self.visible_rows.clone()];
        rows.first().zip(rows.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
    }

    pub fn is_visible(&self, span: &Span) -> bool {
        let visible = self.visible_span();
        span.start <= visible.end && span.end >= visible.start
    }

    /// Returns the visible part of `items`, which must be sorted by offset.
    pub fn filter_visible<'t, T>(&self, items: &'t [T], span: impl Fn(&T) -> &Span) -> &'t [T] {
        let visible = self.visible_span();
        let rest = &items[items.partition_point(|item| span(item).end < visible.start)..];
        &rest[..rest.partition_point(|item| span(item).start <= visible.end)]
    }

    /// Returns one rectangle per visible row of `span`. An empty span or a line break is half a cell wide.
    pub fn compute_span_rects(&self, span: &Span) -> Vec<Rect> {
        if !self.is_visible(span) {
            return Vec::new();
        }
        let last = self.find_row_index(span.end.saturating_sub(1).max(span.start));
        let rect = |index: usize| {
            let row = &self.rows[index];
            let (left, right) = (self.grid.find_column(row, span.start), self.grid.find_end_column(row, span.end));
            let width = (right.saturating_sub(left) as f32).max(0.5) * self.advance;
            Rect::from_min_size(self.cell_origin(index, left), vec2(width, ROW_HEIGHT))
        };
        (self.find_row_index(span.start).max(self.visible_rows.start)..self.visible_rows.end.min(last + 1))
            .map(rect)
            .collect()
    }

    pub fn fill_span(&self, ui: &Ui, span: &Span, colour: Color32) {
        for rect in self.compute_span_rects(span) {
            ui.painter().rect_filled(rect.shrink2(vec2(0.0, 0.5)), 3, colour);
        }
    }

    pub fn outline_span(&self, ui: &Ui, span: &Span, fill: Color32, edge: Color32) {
        for rect in self.compute_span_rects(span) {
            ui.painter().rect(rect.expand2(vec2(1.5, -0.5)), 4, fill, Stroke::new(1.0, edge), egui::StrokeKind::Inside);
        }
    }

    pub fn underline_span(&self, ui: &Ui, span: &Span, colour: Color32) {
        for rect in self.compute_span_rects(span) {
            let points = (0..=(rect.width().max(8.0) / 2.0) as usize)
                .map(|step| pos2(rect.left() + step as f32 * 2.0, rect.bottom() - 1.5 - (step % 2) as f32 * 1.8));
            ui.painter().add(Shape::line(points.collect(), Stroke::new(1.1, colour)));
        }
    }

    /// Paints the visible rows, in runs of one colour.
    pub fn paint_text(&self, ui: &Ui, colour_at: impl Fn(usize) -> Color32, glyph: impl Fn(Rect, u8, Color32)) {
        for index in self.visible_rows.clone() {
            let mut cells = self.grid.cells(&self.rows[index]).peekable();
            while let Some(first) = cells.next() {
                let (corner, colour) = (self.cell_origin(index, first.column), colour_at(first.span.start));
                if let Some(code) = first.glyph {
                    let cell = Rect::from_min_size(corner, vec2(first.width as f32 * self.advance, ROW_HEIGHT));
                    let square = cell.center().round_to_pixels(ui.pixels_per_point()) - Vec2::splat(8.0);
                    glyph(Rect::from_min_size(square, Vec2::splat(16.0)), code, colour);
                    continue;
                }
                let is_plain = |start: usize| self.grid.text.as_bytes()[start].is_ascii_graphic();
                let mut run = first.span;
                // Non-ASCII characters can come from a font with another width, so each is positioned separately.
                while let Some(next) = cells.next_if(|next| {
                    let follows = next.column == first.column + run.len() && next.glyph.is_none();
                    follows && is_plain(run.start) && is_plain(next.span.start) && colour_at(next.span.start) == colour
                }) {
                    run.end = next.span.end;
                }
                // No font has C64 Studio's characters. They are not glyphs before the analysis, or with glyphs turned off.
                let text = &self.grid.text[run];
                let text = if text.starts_with(crate::ide::is_private_use_character) { "▒" } else { text };
                if !text.trim().is_empty() {
                    ui.painter().text(corner + vec2(0.0, ROW_HEIGHT / 2.0), Align2::LEFT_CENTER, text, font(), colour);
                }
            }
        }
    }
}
