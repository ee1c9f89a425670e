//! The Variables panel: variables, watch expressions, the loop and call stack, and the DATA pointer.

use std::collections::HashMap;

use egui::{Align2, Popup, RichText, Role, ScrollArea, Sense, Ui, vec2};

use super::{DockRegion, Panel, PanelSpec, value_detail};
use crate::app::commands::{DebugCommand, EmulatorCommand, Prompt, PromptCommand, PromptTarget, TestCommand};
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::basic::interpreter::BasicValue;
use crate::debug::Request;
use crate::workspace::emulator::{EmulatorSnapshot, ExpressionQuery, WriteTarget};

pub const SPEC: PanelSpec =
    PanelSpec::new("Variables", "Variables", Icon::Variable, DockRegion::BelowGame, |panels| &mut panels.variables)
        .open_by_default();

const CELL_WIDTH: f32 = 124.0;
const CHARACTER_WIDTH: f32 = 7.6;
/// The margins of a cell, and the gap between its name and its value.
const CELL_PADDING: f32 = 20.0;
/// The characters that are reserved for a value. That of an assembly program is followed by its hex digits.
const BASIC_VALUE_LENGTH: usize = 10;
const ASSEMBLY_VALUE_LENGTH: usize = 12;
/// With more variables than this, the panel has a field to filter them.
const MAX_UNFILTERED_COUNT: usize = 40;

#[derive(Default)]
pub struct VariablesPanel {
    watches: Vec<(String, ExpressionQuery)>,
    watch_text: String,
    filter_text: String,
    selected_name: Option<String>,
    detail: value_detail::ValueDetail,
    /// The last value of each variable, and the sequence number of the snapshot in which it changed.
    last_values: HashMap<String, (BasicValue, u64)>,
}

impl Panel for VariablesPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(snapshot) = super::find_snapshot_or_show_placeholder(ui, context, Icon::Variable, "variables") else {
            return;
        };
        let selected = snapshot.variables.iter().find(|(name, _)| Some(name) == self.selected_name.as_ref());
        if let Some((name, value)) = selected {
            let side = egui::Panel::right("detail").frame(egui::Frame::NONE).default_size(290.0).min_size(180.0);
            if !side.show(ui, |ui| self.detail.show(ui, context, commands, name, value)).inner {
                self.selected_name = None;
            }
        }
        if snapshot.variables.len() > MAX_UNFILTERED_COUNT || !self.filter_text.is_empty() {
            widgets::toolbar(ui, "variable filter", widgets::Edge::Top, |ui| {
                widgets::text_field(ui, &mut self.filter_text, "Filter by name", 2.0 * CELL_WIDTH);
                let count = widgets::format_count(snapshot.variables.len(), "variable");
                ui.label(RichText::new(count).size(12.0).color(Palette::of(ui).faint));
            });
        }
        ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).content_margin(6).show(ui, |ui| {
            ui.spacing_mut().item_spacing = vec2(4.0, 1.0);
            self.show_variables(ui, commands, snapshot);
            self.show_watches(ui, context);
            show_stack(ui, commands, snapshot);
        });
    }
}

impl VariablesPanel {
    pub fn list_watch_expressions(&self) -> Vec<String> {
        self.watches.iter().map(|(expression, _)| expression.clone()).collect()
    }

    pub fn add_watch(&mut self, expression: String) {
        self.watches.push((expression, ExpressionQuery::default()));
    }

    fn show_variables(&mut self, ui: &mut Ui, commands: &mut Vec<AppCommand>, snapshot: &EmulatorSnapshot) {
        let (palette, filter) = (Palette::of(ui), self.filter_text.trim().to_lowercase());
        let is_listed = |(name, _): &&(String, BasicValue)| filter.is_empty() || name.to_lowercase().contains(&filter);
        let variables: Vec<_> = snapshot.variables.iter().filter(is_listed).collect();
        let scope_length = measure_common_scope(&snapshot.variables);
        let is_assembly = !snapshot.program.debug_info().has_statements();
        let value_length = if is_assembly { ASSEMBLY_VALUE_LENGTH } else { BASIC_VALUE_LENGTH };
        let width = ui.available_width();
        // A name is shortened only if it would leave no room for its value in a single column.
        let max_name_length = (((width - CELL_PADDING) / CHARACTER_WIDTH) as usize).saturating_sub(value_length).max(4);
        let name_length = variables
            .iter()
            .map(|(name, _)| name[scope_length..].chars().count())
            .fold(2, usize::max)
            .min(max_name_length);
        let column_count =
            ((width / ((name_length + value_length) as f32 * CHARACTER_WIDTH + CELL_PADDING)) as usize).max(1);
        let size = vec2(width / column_count as f32, 19.0);
        let area = ui.allocate_space(vec2(width, variables.len().div_ceil(column_count) as f32 * size.y)).1;
        for (index, (name, value)) in variables.into_iter().enumerate() {
            let corner = area.min + size * vec2((index % column_count) as f32, (index / column_count) as f32);
            let rect = egui::Rect::from_min_size(corner, size).shrink2(vec2(1.0, 0.5));
            if !ui.is_rect_visible(rect) {
                continue;
            }
            let colour = if self.has_changed(snapshot, name, value) { palette.orange } else { palette.text };
            let text = snapshot.summarize_value(value);
            let response = ui.interact(rect, ui.scope_id().with((index, name)), Sense::click());
            let response = widgets::set_accessible_name(response, Role::ListItem, &format!("{name} = {text}"));
            let is_selected = self.selected_name.as_ref() == Some(name);
            if is_selected || response.hovered() {
                let fill = if is_selected { theme::make_translucent(palette.accent) } else { palette.raised };
                ui.painter().rect_filled(rect, 4, fill);
            }
            let paint = |column: usize, text: String, colour| {
                let position = rect.left_center() + vec2(6.0 + column as f32 * CHARACTER_WIDTH, 0.0);
                ui.painter().text(position, Align2::LEFT_CENTER, text, theme::mono(12.5), colour);
            };
            let capacity = (((size.x - CELL_PADDING) / CHARACTER_WIDTH) as usize).saturating_sub(name_length).max(4);
            paint(0, truncate_start(&name[scope_length..], name_length), palette.dim);
            paint(name_length + 1, widgets::truncate(&text, capacity), colour);
            if let Some(hex) = value.as_number().filter(|_| is_assembly).map(|number| format_hex(number as u32))
                && text.len().max(5) + 1 + hex.len() <= capacity
            {
                paint(name_length + 2 + text.len().max(5), hex, palette.faint);
            }

            if response.double_clicked() {
                commands.push(create_variable_edit_command(snapshot, name, value));
            } else if response.clicked() {
                self.selected_name = (!is_selected).then(|| name.clone());
            }
            Popup::context_menu(&response).show(|ui| show_context_menu(ui, commands, snapshot, name, value));
            if text.chars().count() > capacity || name.chars().count() > name_length {
                response.on_hover_text(widgets::code(format!("{name} = {}", widgets::truncate(&text, 400))));
            }
        }
    }

    /// Whether `value` is new in this snapshot or, during play, in one of the last few.
    fn has_changed(&mut self, snapshot: &EmulatorSnapshot, name: &str, value: &BasicValue) -> bool {
        let last_value =
            self.last_values.entry(name.to_owned()).or_insert_with(|| (value.clone(), snapshot.sequence_number));
        if last_value.0 != *value {
            *last_value = (value.clone(), snapshot.sequence_number);
        }
        snapshot.sequence_number.saturating_sub(last_value.1) < if snapshot.is_playing { 8 } else { 1 }
    }

    fn show_watches(&mut self, ui: &mut Ui, context: &ViewContext) {
        let (palette, Some(emulator)) = (Palette::of(ui), context.emulator()) else { return };
        self.watches.retain_mut(|(expression, evaluator)| {
            let (text, colour) = match evaluator.evaluate(emulator, expression) {
                Some(Ok(value)) => (value, palette.yellow),
                Some(Err(reason)) => (reason, palette.red),
                None => (String::new(), palette.dim),
            };
            let mut is_kept = true;
            widgets::list_row(ui, &format!("{expression} = {text}"), false, |ui| {
                is_kept = !widgets::link(ui, Icon::X, "").accessible_name("Remove the watch").clicked();
                ui.label(widgets::code(&*expression).color(palette.dim));
                ui.add_space(4.0);
                ui.label(widgets::code(&text).color(colour));
            });
            is_kept
        });
        ui.add_space(2.0);
        let field = widgets::text_field(ui, &mut self.watch_text, "Watch an expression", 2.0 * CELL_WIDTH);
        if widgets::was_submitted(&field) && !self.watch_text.trim().is_empty() {
            let expression = std::mem::take(&mut self.watch_text);
            self.add_watch(expression);
        }
    }
}

/// Returns the command that prompts for a new value. For an array, the user must first complete the subscript.
pub fn create_edit_command(name: &str, value: &str) -> AppCommand {
    let is_array = name.ends_with("()");
    let prompt = Prompt::new("Set a variable", "Set", PromptTarget::Variable)
        .with_field("Variable", name)
        .with_field("Value", if is_array { "" } else { value });
    PromptCommand::Open(Prompt { field_to_focus: Some(usize::from(!is_array)), ..prompt }).into()
}

/// For an array of an assembly program, the prompt is for its first element.
fn create_variable_edit_command(snapshot: &EmulatorSnapshot, name: &str, value: &BasicValue) -> AppCommand {
    match (snapshot.format_element_target(name, 0), value) {
        (Some(target), BasicValue::Array(items)) => create_edit_command(&target, &snapshot.format_value(&items[0])),
        (target, _) => create_edit_command(target.as_deref().unwrap_or(name), &snapshot.format_value(value)),
    }
}

/// Returns the length of the scopes, such as `game.`, with which every name starts.
fn measure_common_scope(variables: &[(String, BasicValue)]) -> usize {
    let Some((first_name, _)) = variables.first() else { return 0 };
    let mut lengths = first_name.rmatch_indices('.').map(|(offset, _)| offset + 1);
    lengths.find(|&length| variables.iter().all(|(name, _)| name.starts_with(&first_name[..length]))).unwrap_or(0)
}

fn format_hex(number: u32) -> String {
    if number > u8::MAX.into() { format!("${number:04X}") } else { format!("${number:02X}") }
}

/// Keeps the end of `name`, because qualified names share their start.
fn truncate_start(name: &str, max_length: usize) -> String {
    widgets::truncate(&name.chars().rev().collect::<String>(), max_length).chars().rev().collect()
}

fn show_context_menu(
    ui: &mut Ui,
    commands: &mut Vec<AppCommand>,
    snapshot: &EmulatorSnapshot,
    name: &str,
    value: &BasicValue,
) {
    widgets::menu_spacing(ui);
    let target = WriteTarget::Variable(name.to_owned());
    let watch = Request::AddWatchpoint(snapshot.format_watch_target(name));
    if widgets::menu_item(ui, Some(Icon::Footprints), "Find writes", "").clicked() {
        commands.push(EmulatorCommand::FindWrites(target).into());
    }
    if widgets::menu_item(ui, Some(Icon::Eye), "Break on write", "").clicked() {
        commands.push(DebugCommand::AddWatchpoint(watch).into());
    }
    if !matches!(value, BasicValue::Array(_))
        && widgets::menu_item(ui, Some(Icon::ListChecks), "Expect this value", "").clicked()
    {
        commands.push(TestCommand::expect_variable(snapshot, name).into());
    }
    if widgets::menu_item(ui, Some(Icon::Pencil), "Set value…", "").clicked() {
        commands.push(create_variable_edit_command(snapshot, name, value));
    }
}

fn show_stack(ui: &mut Ui, commands: &mut Vec<AppCommand>, snapshot: &EmulatorSnapshot) {
    let palette = Palette::of(ui);
    for (text, location) in &snapshot.stack {
        let row = widgets::list_row(ui, text, false, |ui| {
            ui.label(widgets::icon(Icon::CornerDownRight).size(12.0).color(palette.faint));
            ui.label(RichText::new(text).size(12.5).color(palette.dim));
        });
        let location = *location;
        if row.clicked() {
            commands.push(EmulatorCommand::RevealSource(location).into());
        }
    }
}
