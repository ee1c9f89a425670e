//! A table of monospace text under column headings. Its cells are painted directly, so a row costs little.

use egui::{Align2, Color32, Rect, Response, Role, ScrollArea, Sense, Ui, pos2, vec2};

use super::theme::{self, Palette};
use super::widgets;

pub const ROW_HEIGHT: f32 = 19.0;
const HEADER_HEIGHT: f32 = 20.0;
const FONT_SIZE: f32 = 12.0;
const CHARACTER_WIDTH: f32 = 7.25;
const COLUMN_GAP: f32 = 12.0;
/// Leaves room for a marker, such as a breakpoint.
const LEFT_MARGIN: f32 = 18.0;

#[derive(Clone, Copy)]
pub struct Column<'a> {
    heading: &'a str,
    /// In characters. For a flexible column, its weight.
    width: f32,
    is_flexible: bool,
    is_right_aligned: bool,
}

impl<'a> Column<'a> {
    pub const fn text(heading: &'a str, character_count: usize) -> Column<'a> {
        Column { heading, width: character_count as f32, is_flexible: false, is_right_aligned: false }
    }

    pub const fn number(heading: &'a str, character_count: usize) -> Column<'a> {
        Column { is_right_aligned: true, ..Column::text(heading, character_count) }
    }

    /// A column that shares the remaining width with the other flexible ones, in proportion to `weight`.
    pub const fn flexible(heading: &'a str, weight: usize) -> Column<'a> {
        Column { is_flexible: true, ..Column::text(heading, weight) }
    }
}

pub struct Table {
    /// The left edge, the width and the alignment of each column.
    cells: Vec<(f32, f32, bool)>,
}

impl Table {
    /// Lays out `columns` across the available width, and shows their headings.
    pub fn begin(ui: &mut Ui, columns: &[Column]) -> Table {
        let sum_widths = |is_flexible: bool| -> f32 {
            columns.iter().filter(|column| column.is_flexible == is_flexible).map(|column| column.width).sum()
        };
        let fixed_width = LEFT_MARGIN + sum_widths(false) * CHARACTER_WIDTH + columns.len() as f32 * COLUMN_GAP;
        let width_per_weight = (ui.available_width() - fixed_width).max(0.0) / sum_widths(true).max(1.0);
        let mut left = LEFT_MARGIN;
        let lay_out = |column: &Column| {
            let width = column.width * if column.is_flexible { width_per_weight } else { CHARACTER_WIDTH };
            left += width + COLUMN_GAP;
            (left - width - COLUMN_GAP, width, column.is_right_aligned)
        };
        let table = Table { cells: columns.iter().map(lay_out).collect() };

        ui.spacing_mut().item_spacing.y = 0.0;
        let (palette, rect) = (Palette::of(ui), ui.allocate_space(vec2(ui.available_width(), HEADER_HEIGHT)).1);
        for (index, column) in columns.iter().enumerate() {
            if table.cells[index].1 > 3.0 * CHARACTER_WIDTH {
                let (position, anchor) = table.locate_cell(rect, index);
                ui.painter().text(position, anchor, column.heading, theme::bold(11.0), palette.faint);
            }
        }
        ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette.border));
        table
    }

    fn locate_cell(&self, row: Rect, index: usize) -> (egui::Pos2, Align2) {
        let (left, width, is_right_aligned) = self.cells[index];
        let (x, anchor) =
            if is_right_aligned { (left + width, Align2::RIGHT_CENTER) } else { (left, Align2::LEFT_CENTER) };
        (pos2(row.left() + x, row.center().y), anchor)
    }

    /// Scrolls through `row_count` rows, and calls `show_row` only for the visible ones.
    pub fn show_rows(&self, ui: &mut Ui, row_count: usize, mut show_row: impl FnMut(&mut Ui, usize)) {
        let area = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
        area.show_rows(ui, ROW_HEIGHT, row_count, |ui, visible_rows| {
            for index in visible_rows {
                show_row(ui, index);
            }
        });
    }

    /// `name` is the row's accessible name. A cell that does not fit is truncated, and shown whole in a tooltip.
    pub fn show_row(&self, ui: &mut Ui, name: &str, is_selected: bool, cells: &[(&str, Color32)]) -> Response {
        let (rect, response) = allocate_row(ui, name, is_selected);
        if !ui.is_rect_visible(rect) {
            return response;
        }
        let mut truncated_cells = Vec::new();
        for (index, &(text, colour)) in cells.iter().enumerate() {
            let capacity = (self.cells[index].1 / CHARACTER_WIDTH + 0.01) as usize;
            if text.chars().nth(capacity).is_some() {
                truncated_cells.push(widgets::truncate(text, 400));
            }
            if capacity > 0 && !text.is_empty() {
                let (position, anchor) = self.locate_cell(rect, index);
                ui.painter().text(position, anchor, widgets::truncate(text, capacity), theme::mono(FONT_SIZE), colour);
            }
        }
        if truncated_cells.is_empty() {
            response
        } else {
            response.on_hover_text(widgets::code(truncated_cells.join("\n")))
        }
    }

    /// Shows `text` across all columns.
    pub fn show_spanning_row(&self, ui: &mut Ui, text: &str, colour: Color32) -> Response {
        let (rect, response) = allocate_row(ui, text, false);
        let (position, anchor) = self.locate_cell(rect, 0);
        ui.painter().text(position, anchor, text, theme::mono(FONT_SIZE), colour);
        response
    }
}

fn allocate_row(ui: &mut Ui, name: &str, is_selected: bool) -> (Rect, Response) {
    let palette = Palette::of(ui);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    if is_selected || response.contains_pointer() || response.has_focus() {
        let fill = if is_selected { theme::make_translucent(palette.accent) } else { palette.raised };
        ui.painter().rect_filled(rect.shrink2(vec2(3.0, 0.0)), 4, fill);
    }
    (rect, widgets::set_accessible_name(response, Role::ListItem, name))
}

/// Paints a dot in the left margin of `row`.
pub fn paint_marker(ui: &Ui, row: &Response, colour: Color32) {
    ui.painter().circle_filled(row.rect.left_center() + vec2(10.0, 0.0), 3.5, colour);
}
