//! The gutters: breakpoints on the left, and line lengths or bytes and cycles on the right.

use egui::{Align2, Color32, Rect, Role, Sense, Ui, pos2, vec2};

use super::breakpoint_marker;
use super::viewport::TextViewport;
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Icon};
use crate::ide::{LineAnnotation, LineMeasurement, MarginNumbers};
use crate::workspace::{Document, Workspace};

const MARKER_COLUMN_WIDTH: f32 = 26.0;
const DIGIT_WIDTH: f32 = 7.5;
pub const RIGHT_WIDTH: f32 = 88.0;

pub fn select_margin_numbers(document: &Document) -> MarginNumbers {
    if document.is_assembly() { MarginNumbers::Rows } else { document.analysis.margin_numbers }
}

fn find_line_number(annotation: &LineAnnotation) -> Option<usize> {
    if let LineMeasurement::Length { number, .. } = annotation.measurement { Some(number.into()) } else { None }
}

pub fn compute_left_width(document: &Document) -> f32 {
    let last_number = match select_margin_numbers(document) {
        MarginNumbers::None => return MARKER_COLUMN_WIDTH,
        MarginNumbers::Rows => document.buffer.line_count(),
        MarginNumbers::Lines => document.analysis.line_annotations.last().and_then(find_line_number).unwrap_or(0),
    };
    MARKER_COLUMN_WIDTH + (last_number.max(10).ilog10() + 1) as f32 * DIGIT_WIDTH + 12.0
}

/// Lists the index of each visible row that has a number in the margin, with that number.
fn list_margin_numbers(viewport: &TextViewport, document: &Document) -> Vec<(usize, usize)> {
    match select_margin_numbers(document) {
        MarginNumbers::None => Vec::new(),
        MarginNumbers::Rows => {
            let first_rows = viewport.visible_rows.clone().filter(|&index| viewport.rows[index].indent == 0);
            first_rows.map(|index| (index, viewport.rows[index].line_index + 1)).collect()
        }
        MarginNumbers::Lines => {
            let annotations =
                viewport.filter_visible(&document.analysis.line_annotations, |annotation| &annotation.span);
            let locate = |annotation: &LineAnnotation| {
                Some((viewport.find_row_index(annotation.span.start), find_line_number(annotation)?))
            };
            annotations.iter().filter_map(locate).collect()
        }
    }
}

pub struct GutterClick {
    pub row_index: usize,
    pub is_secondary: bool,
}

pub fn show_left_gutter(
    ui: &Ui,
    viewport: &TextViewport,
    workspace: &Workspace,
    document: &Document,
    current: Option<(usize, Color32)>,
) -> Option<GutterClick> {
    let palette = Palette::of(ui);
    let gutter = viewport.area.with_max_x(viewport.origin.x - 4.0);
    let response = ui.interact(gutter, ui.scope_id().with("breakpoints"), Sense::CLICK);
    let response = widgets::set_accessible_name(response, Role::Button, "Breakpoint margin")
        .on_hover_cursor(egui::CursorIcon::PointingHand);
    let centre = |row: usize| pos2(gutter.left() + MARKER_COLUMN_WIDTH / 2.0, viewport.row_rect(row).center().y);
    let hovered = response.hover_pos().and_then(|position| viewport.find_row_under(position));
    if let Some(row) = hovered {
        ui.painter().circle_filled(centre(row), 4.5, palette.red.gamma_multiply(0.35));
    }
    for breakpoint in document.breakpoints.iter().filter(|breakpoint| viewport.is_visible(&breakpoint.span)) {
        let row = viewport.find_row_index(breakpoint.span.start);
        let reason = workspace.find_unresolved_reason(document, breakpoint);
        breakpoint_marker::paint(ui, centre(row), &breakpoint.settings, reason.is_some());
        if hovered == Some(row) {
            let description = breakpoint_marker::describe(&breakpoint.settings, reason.as_deref());
            response.clone().on_hover_text_at_pointer(description);
        }
    }
    if let Some((offset, colour)) = current {
        widgets::paint_icon(
            ui,
            centre(viewport.find_row_index(offset)) + vec2(7.0, 0.0),
            Icon::ChevronRight,
            14.0,
            colour,
        );
    }
    for (index, number) in list_margin_numbers(viewport, document) {
        let location = pos2(viewport.origin.x - 12.0, centre(index).y);
        ui.painter().text(location, Align2::RIGHT_CENTER, number, theme::mono(12.0), palette.faint);
    }
    let is_secondary = response.secondary_clicked();
    hovered.filter(|_| response.clicked() || is_secondary).map(|row_index| GutterClick { row_index, is_secondary })
}

/// Returns the clicked annotation.
pub fn show_right_gutter<'a>(
    ui: &Ui,
    viewport: &TextViewport,
    annotations: &'a [LineAnnotation],
) -> Option<&'a LineAnnotation> {
    let (palette, mut clicked) = (Palette::of(ui), None);
    for (index, annotation) in viewport.filter_visible(annotations, |annotation| &annotation.span).iter().enumerate() {
        let band = viewport.row_rect(viewport.find_row_index(annotation.span.start));
        let rect = band.with_min_x(band.right() - RIGHT_WIDTH + 8.0).with_max_x(band.right() - 12.0);
        let write = |x: f32, text: &str, colour: Color32| {
            ui.painter().text(pos2(x, rect.center().y - 1.0), Align2::RIGHT_CENTER, text, theme::mono(11.5), colour);
        };
        match &annotation.measurement {
            LineMeasurement::Length { length, limit: None, .. } => {
                write(rect.right(), &length.to_string(), palette.dim)
            }
            &LineMeasurement::Length { length, limit: Some(limit), .. } => {
                let colour = match limit.checked_sub(length) {
                    None => palette.red,
                    Some(remaining) if remaining * 20 < limit => palette.yellow,
                    Some(_) => palette.green,
                };
                let remaining = format!("{}{}", if length > limit { '+' } else { ' ' }, limit.abs_diff(length));
                write(rect.left() + 28.0, &length.to_string(), if length > limit { palette.red } else { palette.text });
                write(rect.right(), &remaining, colour);
                let track = Rect::from_x_y_ranges(rect.x_range(), rect.bottom() - 3.5..=rect.bottom() - 1.5);
                let used = track.with_max_x(track.left() + track.width() * (length as f32 / limit as f32).min(1.0));
                ui.painter().rect_filled(track, 1, palette.hovered);
                ui.painter().rect_filled(used, 1, colour.gamma_multiply(0.8));
            }
            LineMeasurement::Cost { line_number: None, .. } => write(rect.right(), "–", palette.faint),
            LineMeasurement::Cost { size, counts_bytes, .. } => {
                write(rect.right(), &format!("{size} {}", if *counts_bytes { "B" } else { "ch" }), palette.dim)
            }
            LineMeasurement::Code(cost) => {
                write(rect.left() + 26.0, &format!("{}B", cost.byte_count), palette.dim);
                write(rect.right(), &cost.format_cycles(), palette.faint);
            }
        }
        let description = annotation.describe();
        let response = widgets::set_accessible_name(
            ui.interact(rect, ui.scope_id().with(index), Sense::CLICK),
            Role::Label,
            &description,
        );
        if response.on_hover_text(description).clicked() {
            clicked = Some(annotation);
        }
    }
    clicked
}
