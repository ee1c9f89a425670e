//! The detail view of one variable: a plot for a number, and a grid for an array or a string.

use egui::{Align2, Rect, Role, ScrollArea, Sense, Shape, Ui, Vec2, pos2, vec2};

use super::variables;
use crate::app::commands::{DebugCommand, EmulatorCommand};
use crate::app::glyphs::GlyphPainter;
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::basic::interpreter::BasicValue;
use crate::debug::Request;
use crate::workspace::emulator::{EmulatorHandle, ValueHistoryQuery, WriteTarget};

/// The part of the toolbar that a long name must leave for the buttons.
const BUTTONS_WIDTH: f32 = 164.0;

#[derive(Default)]
pub struct ValueDetail {
    history_query: ValueHistoryQuery,
}

impl ValueDetail {
    /// Returns false when the user closes the view.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext,
        commands: &mut Vec<AppCommand>,
        name: &str,
        value: &BasicValue,
    ) -> bool {
        let Some(emulator) = context.emulator() else { return false };
        let target = WriteTarget::Variable(name.to_owned());
        let watch = Request::AddWatchpoint(emulator.snapshot.format_watch_target(name));
        let closed = widgets::toolbar(ui, "variable", Edge::Top, |ui| {
            let name_width = (ui.available_width() - BUTTONS_WIDTH).max(24.0);
            widgets::list_cell(ui, name_width, widgets::code(name).size(14.0));
            widgets::layout_right_to_left(ui, |ui| {
                let closed = widgets::icon_button(ui, Icon::X, "Close the variable").clicked();
                if widgets::icon_button(ui, Icon::Eye, "Break on write").clicked() {
                    commands.push(DebugCommand::AddWatchpoint(watch).into());
                }
                if widgets::link(ui, Icon::Footprints, "Find writes").clicked() {
                    commands.push(EmulatorCommand::FindWrites(target).into());
                }
                closed
            })
        });
        if let BasicValue::Number(_) = value {
            self.show_plot(ui, emulator, commands, name);
        } else {
            let area = ScrollArea::both().auto_shrink(false).min_scrolled_height(0.0).content_margin(6);
            if let Some((element, shown)) = area.show(ui, |ui| show_grid(ui, emulator, name, value)).inner {
                commands.push(variables::create_edit_command(&element, &shown));
            }
        }
        !closed
    }

    fn show_plot(&mut self, ui: &mut Ui, emulator: &EmulatorHandle, commands: &mut Vec<AppCommand>, name: &str) {
        let palette = Palette::of(ui);
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click());
        let response = widgets::set_accessible_name(response, Role::Image, &format!("History of {name}"));
        let (rect, points) = (rect.shrink2(vec2(10.0, 8.0)), self.history_query.list_points(emulator, name));
        let Some(&(first, _)) = points.first() else { return };
        let length = emulator.snapshot.history_range.end().saturating_sub(first).max(1) as f64;
        let values = points.iter().map(|&(_, value)| value);
        let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        let x_of =
            |cycle: u64| rect.left() + rect.width() * (cycle.saturating_sub(first) as f64 / length).min(1.0) as f32;
        let y_of = |value: f64| {
            rect.bottom() - rect.height() * if high > low { ((value - low) / (high - low)) as f32 } else { 0.5 }
        };
        let ends = points.iter().skip(1).map(|&(cycle, _)| x_of(cycle)).chain([rect.right()]);
        let steps = points
            .iter()
            .zip(ends)
            .flat_map(|(&(cycle, value), end)| [pos2(x_of(cycle), y_of(value)), pos2(end, y_of(value))]);
        let steps: Vec<_> = steps.collect();
        ui.painter()
            .extend(steps.windows(2).map(|pair| Shape::line_segment([pair[0], pair[1]], (1.3, palette.accent))));
        ui.painter().vline(x_of(emulator.snapshot.machine.cycle()), rect.y_range(), (1.0, palette.yellow));
        for (corner, anchor, value) in
            [(rect.left_top(), Align2::LEFT_TOP, high), (rect.left_bottom(), Align2::LEFT_BOTTOM, low)]
        {
            ui.painter().text(
                corner,
                anchor,
                emulator.snapshot.format_value(&BasicValue::Number(value)),
                theme::mono(10.5),
                palette.dim,
            );
        }
        if response.clicked()
            && let Some(position) = response.interact_pointer_pos()
        {
            let fraction = f64::from(((position.x - rect.left()) / rect.width()).clamp(0.0, 1.0));
            commands.push(EmulatorCommand::Seek(first + (fraction * length) as u64).into());
        }
    }
}

/// Returns the BASIC name and the value of the clicked element.
fn show_grid(ui: &mut Ui, emulator: &EmulatorHandle, name: &str, value: &BasicValue) -> Option<(String, String)> {
    let (palette, spec) = (Palette::of(ui), emulator.program.model().spec());
    let has_string_slices = spec.dialect.grammar().has_string_slices;
    let rows = if let BasicValue::Array(rows) = value { &rows[..] } else { std::slice::from_ref(value) };
    let is_text = matches!(rows.first(), Some(BasicValue::Text(_)));
    let width = |row: &BasicValue| match row {
        BasicValue::Text(text) => text.len(),
        BasicValue::Array(items) => items.len(),
        BasicValue::Number(_) => 1,
    };
    let columns = rows.iter().map(width).max().unwrap_or_default();
    let glyph = (ui.available_width() / columns.max(1) as f32 / 8.0).floor().clamp(1.0, 2.0) * 8.0;
    let (cell, margin) =
        if is_text { (Vec2::splat(glyph), 0.0) } else { (vec2(if columns > 1 { 46.0 } else { 110.0 }, 17.0), 30.0) };
    let (area, response) =
        ui.allocate_exact_size(cell * vec2(columns as f32, rows.len() as f32) + vec2(margin, 0.0), Sense::click());
    let (glyph_painter, mut hovered) = (GlyphPainter::from_emulator(emulator), None);
    let is_basic = emulator.program.debug_info().has_statements();
    let base = if is_basic { usize::from(spec.interpreter.array_layout().first_subscript) } else { 0 };
    let stem = name.trim_end_matches("()");
    for (row_index, row) in rows.iter().enumerate() {
        let first = Rect::from_min_size(area.min + vec2(margin, row_index as f32 * cell.y), cell);
        if !ui.clip_rect().y_range().intersects(first.y_range()) {
            continue;
        }
        if !is_text {
            ui.painter().text(
                first.left_center() - vec2(6.0, 0.0),
                Align2::RIGHT_CENTER,
                row_index + base,
                theme::mono(10.5),
                palette.faint,
            );
        }
        for column_index in 0..width(row) {
            let rect = first.translate(vec2(column_index as f32 * cell.x, 0.0));
            if !ui.is_rect_visible(rect) {
                continue;
            }
            let (subscripts, item) = match row {
                BasicValue::Text(text) if has_string_slices => {
                    let outer = if stem == name { vec![] } else { vec![row_index] };
                    ([outer, vec![column_index]].concat(), BasicValue::Text(vec![text[column_index]]))
                }
                BasicValue::Array(items) => (vec![row_index, column_index], items[column_index].clone()),
                whole => (vec![row_index], whole.clone()),
            };
            if let BasicValue::Text(text) = row {
                widgets::paint_bits(ui, rect, &glyph_painter.find_bitmap(text[column_index]), 1, palette.text);
            } else {
                let (text, colour) =
                    (emulator.snapshot.format_value(&item), if item.is_true() { palette.text } else { palette.faint });
                let text = widgets::truncate(&text, (cell.x / 7.4) as usize);
                ui.painter().text(rect.right_center(), Align2::RIGHT_CENTER, text, theme::mono(11.5), colour);
            }
            if response.hover_pos().is_some_and(|position| rect.contains(position)) {
                widgets::paint_outline(ui, rect.expand(1.0), 2, 1.0, palette.accent);
                let subscripts: Vec<String> = subscripts.iter().map(|index| (index + base).to_string()).collect();
                let is_whole = stem == name && !has_string_slices;
                let element = if is_whole { stem.to_owned() } else { format!("{stem}({})", subscripts.join(",")) };
                hovered = Some((
                    emulator.snapshot.format_element_target(name, row_index).unwrap_or(element),
                    emulator.snapshot.format_value(&item),
                ));
            }
        }
    }
    let (element, shown) = hovered?;
    response
        .on_hover_text_at_pointer(widgets::code(format!("{element} = {shown}")))
        .clicked()
        .then_some((element, shown))
}
