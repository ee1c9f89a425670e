//! The States panel: the program's save state slots, with their screenshots.

use std::time::{Duration, SystemTime};

use egui::{Align2, Color32, ColorImage, Rect, Role, Sense, TextureHandle, TextureOptions, Ui, Vec2, pos2, vec2};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::actions::run;
use crate::app::commands::{StateCommand, find_current_program};
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::host::TaskHandle;
use crate::workspace::{ProgramStore, SLOT_COUNT, SlotPreview};

pub const SPEC: PanelSpec =
    PanelSpec::new("States", "States", Icon::Bookmark, DockRegion::BelowDocuments, |panels| &mut panels.states);

const MAX_THUMBNAIL_WIDTH: f32 = 160.0;
const MIN_THUMBNAIL_WIDTH: f32 = 96.0;
const SLOT_SPACING: f32 = 8.0;

#[derive(Default)]
enum SlotView {
    #[default]
    Empty,
    Used {
        thumbnail: TextureHandle,
        modification_time: SystemTime,
    },
    Unreadable(String),
}

#[derive(Default)]
pub struct StatesPanel {
    /// The slot of the keyboard shortcuts.
    pub selected_index: usize,
    /// The store that `slots` are from, or that `task` is reading.
    store: Option<ProgramStore>,
    task: Option<TaskHandle<[Option<anyhow::Result<SlotPreview>>; SLOT_COUNT]>>,
    slots: [SlotView; SLOT_COUNT],
}

impl StatesPanel {
    pub fn reload_slots(&mut self) {
        self.store = None;
    }

    fn update_slots(&mut self, ui: &Ui, context: &ViewContext, store: ProgramStore) {
        if self.store.as_ref() != Some(&store) {
            self.store = Some(store.clone());
            let read_previews = move |_: &_| Ok(std::array::from_fn(|index| store.read_slot_preview(index)));
            self.task = Some(context.workspace.tasks.spawn(read_previews));
        }
        let Some(result) = self.task.as_ref().and_then(TaskHandle::poll) else { return };
        self.task = None;
        self.slots = match result {
            Ok(previews) => previews.map(|preview| create_slot_view(ui, preview)),
            Err(error) => std::array::from_fn(|_| SlotView::Unreadable(format!("{error:#}"))),
        };
    }

    fn show_slot(&self, ui: &mut Ui, index: usize, size: Vec2, is_running: bool, commands: &mut Vec<AppCommand>) {
        let (palette, number) = (Palette::of(ui), index + 1);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        ui.painter().rect_filled(rect, 4, palette.raised);
        let paint_text =
            |text, colour| ui.painter().text(rect.center(), Align2::CENTER_CENTER, text, theme::sans(12.0), colour);
        match &self.slots[index] {
            SlotView::Used { thumbnail, modification_time } => {
                let uv_rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
                ui.painter().image(thumbnail.id(), rect, uv_rect, Color32::WHITE);
                let response = widgets::set_accessible_name(response, Role::Button, &format!("Load slot {number}"));
                let age = format_age(modification_time.elapsed().unwrap_or_default());
                if response.on_hover_text(format!("Saved {age}. Click to load it")).clicked() {
                    commands.push(StateCommand::LoadSlot(Some(index)).into());
                }
            }
            SlotView::Empty => _ = paint_text("Empty", palette.faint),
            SlotView::Unreadable(reason) => {
                paint_text("Unreadable", palette.red);
                response.on_hover_text(widgets::capitalize(reason));
            }
        }
        if index == self.selected_index {
            widgets::paint_outline(ui, rect.expand(2.0), 4, 2.0, palette.accent);
        }
        let save = ui.add_enabled_ui(is_running, |ui| widgets::link(ui, Icon::Save, &format!("Save in {number}")));
        if save.inner.clicked() {
            commands.push(StateCommand::SaveSlot(Some(index)).into());
        }
    }
}

fn create_slot_view(ui: &Ui, preview: Option<anyhow::Result<SlotPreview>>) -> SlotView {
    let max_side = ui.input(|input| input.max_texture_side);
    match preview {
        None => SlotView::Empty,
        Some(Err(error)) => SlotView::Unreadable(format!("{error:#}")),
        Some(Ok(SlotPreview { screenshot, .. })) if screenshot.width.max(screenshot.height) > max_side => {
            SlotView::Unreadable(format!("the screenshot has more than {max_side} pixels on a side"))
        }
        Some(Ok(SlotPreview { screenshot, modification_time })) => {
            let size = [screenshot.width, screenshot.height];
            let image = ColorImage::from_rgba_unmultiplied(size, screenshot.pixels.as_flattened());
            let options = TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
            SlotView::Used { thumbnail: ui.load_texture("slot", image, options), modification_time }
        }
    }
}

fn format_age(age: Duration) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    match units.into_iter().find(|&(seconds, _)| age.as_secs() >= seconds) {
        Some((seconds, unit)) => format!("{} ago", widgets::format_count((age.as_secs() / seconds) as usize, unit)),
        None => "just now".to_owned(),
    }
}

impl Panel for StatesPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some((_, program)) = find_current_program(context.workspace) else {
            return widgets::placeholder(ui, Icon::Bookmark, "Open a program to see its save states.");
        };
        let Some(store) = context.workspace.find_program_store(program) else {
            return widgets::placeholder(ui, Icon::Bookmark, "There is no home directory for the slots.");
        };
        self.update_slots(ui, context, store);
        widgets::toolbar(ui, "states", Edge::Top, |ui| {
            ui.label(widgets::strong(program.name()));
            run::EXPORT_STATE
                .show_widget(ui, context, commands, |ui| widgets::link(ui, Icon::FileOutput, "Save to a file…"));
            let [save, load] = [run::SAVE_STATE, run::LOAD_STATE].map(|action| action.format_shortcut(ui));
            ui.weak(format!("{save} saves the selected slot, and {load} loads it"));
        });
        widgets::scroll_area(ui, |ui| {
            let row_width = ui.available_width() + SLOT_SPACING;
            let column_count = ((row_width / (MIN_THUMBNAIL_WIDTH + SLOT_SPACING)) as usize).clamp(1, SLOT_COUNT);
            let width = (row_width / column_count as f32 - SLOT_SPACING).clamp(1.0, MAX_THUMBNAIL_WIDTH);
            ui.spacing_mut().item_spacing = vec2(SLOT_SPACING, 4.0);
            for first_index in (0..SLOT_COUNT).step_by(column_count) {
                ui.horizontal_top(|ui| {
                    for index in first_index..SLOT_COUNT.min(first_index + column_count) {
                        let size = vec2(width, width * 0.73);
                        ui.allocate_ui_with_layout(size, egui::Layout::top_down(egui::Align::Center), |ui| {
                            self.show_slot(ui, index, size, context.emulator().is_some(), commands);
                        });
                    }
                });
            }
        });
    }
}
