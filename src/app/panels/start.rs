//! The Start panel, which fills the document area while no document is open.

use std::path::PathBuf;

use egui::{
    Align2, Color32, ColorImage, CornerRadius, Rect, Response, RichText, Role, Sense, TextureFilter, TextureHandle,
    TextureOptions, Ui, vec2,
};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::actions::{file, view};
use crate::app::commands::{FileCommand, RunCommand};
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::common::{Model, Settings};
use crate::host::TaskHandle;
use crate::machine::FrameBuffer;
use crate::project::SAMPLES;
use crate::workspace::render_sample_screenshot;

pub const SPEC: PanelSpec =
    PanelSpec::new("Start", "Start", Icon::House, DockRegion::Documents, |panels| &mut panels.start).open_by_default();

const MAX_CONTENT_WIDTH: f32 = 900.0;
const GAP: f32 = 8.0;
const MIN_THUMBNAIL_WIDTH: f32 = 128.0;

#[derive(Default)]
pub struct StartPanel {
    /// Thumbnails are rendered one at a time, and only while the panel is visible.
    thumbnail_task: Option<TaskHandle<FrameBuffer>>,
    thumbnails: Vec<Option<TextureHandle>>,
}

impl Panel for StartPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        if let Some(result) = self.thumbnail_task.as_ref().and_then(TaskHandle::poll) {
            let frame_buffer =
                result.inspect_err(|error| log::warn!("cannot render a sample's thumbnail: {error:#}")).ok();
            self.thumbnails.push(frame_buffer.map(|frame_buffer| create_thumbnail(ui, &frame_buffer)));
            self.thumbnail_task = None;
        }
        if self.thumbnail_task.is_none()
            && let Some(&sample) = SAMPLES.get(self.thumbnails.len())
        {
            self.thumbnail_task = Some(context.workspace.tasks.spawn(move |_| render_sample_screenshot(&sample)));
        }
        widgets::scroll_area(ui, |ui| {
            let side = ((ui.available_width() - MAX_CONTENT_WIDTH) / 2.0).max(6.0);
            let column = ui.available_rect_before_wrap().shrink2(vec2(side, 0.0));
            ui.scope_builder(egui::UiBuilder::new().max_rect(column), |ui| {
                ui.spacing_mut().item_spacing = vec2(GAP, GAP);
                show_header(ui, context, commands);
                show_action_cards(ui, context, commands);
                show_recent_files(ui, context, commands);
                self.show_samples(ui, commands);
            });
        });
    }
}

/// Crops `frame_buffer` to the text area and a border of one cell.
fn create_thumbnail(ui: &Ui, frame_buffer: &FrameBuffer) -> TextureHandle {
    let (grid, whole) =
        (frame_buffer.grid, ColorImage::from_rgb([frame_buffer.width, frame_buffer.height], &frame_buffer.to_rgb()));
    let paper = whole.region_by_pixels(
        [grid.left - 8, grid.top - 8],
        [grid.columns, grid.rows].map(|cells| 8 * usize::from(cells + 2)),
    );
    ui.load_texture("sample", paper, TextureOptions { magnification: TextureFilter::Nearest, ..TextureOptions::LINEAR })
}

impl StartPanel {
    fn show_samples(&self, ui: &mut Ui, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        widgets::heading(ui, "Sample games");
        let column_count = if ui.available_width() + GAP >= 4.0 * (MIN_THUMBNAIL_WIDTH + GAP) { 4 } else { 2 };
        let width = (ui.available_width() + GAP) / column_count as f32 - GAP;
        let mut pictures = self.thumbnails.iter();
        for samples in SAMPLES.chunks(column_count) {
            ui.horizontal(|ui| {
                for &sample in samples {
                    let (rect, response) =
                        ui.allocate_exact_size(vec2(width, (width * 0.72).round() + 36.0), Sense::click());
                    let (screen, is_highlighted) =
                        (rect.with_max_y(rect.bottom() - 36.0), response.hovered() || response.has_focus());
                    ui.painter().rect_filled(rect, 8, if is_highlighted { palette.raised } else { palette.overlay });
                    if let Some(Some(thumbnail)) = pictures.next() {
                        egui::Image::new(thumbnail)
                            .corner_radius(CornerRadius { nw: 8, ne: 8, sw: 0, se: 0 })
                            .paint_at(ui, screen);
                    }
                    widgets::paint_outline(
                        ui,
                        rect,
                        8,
                        1.0,
                        if is_highlighted { palette.accent } else { palette.border },
                    );
                    let (settings, corner) = (Settings::parse(sample.text), screen.left_bottom() + vec2(8.0, 19.0));
                    let machine = settings.model.unwrap_or(Model::ALL[0]).spec().family_label;
                    let note = settings
                        .category
                        .map_or(machine.to_owned(), |category| format!("{machine}, {}", category.title()));
                    ui.painter().text(corner, Align2::LEFT_BOTTOM, sample.title(), theme::bold(12.5), palette.text);
                    ui.painter().text(corner, Align2::LEFT_TOP, note, theme::sans(10.5), palette.dim);
                    let response = widgets::set_accessible_name(response, Role::Button, sample.title())
                        .on_hover_cursor(egui::CursorIcon::PointingHand);
                    if response.on_hover_text(sample.summary()).clicked() {
                        commands.push(RunCommand::PlaySample(sample).into());
                    }
                }
            });
        }
    }
}

fn show_header(ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
    ui.horizontal(|ui| {
        widgets::logo(ui, 46.0);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.label(RichText::new("tenliner").font(theme::bold(22.0)));
            ui.weak("Write a tiny game, play it, and run it backwards.");
        });
        let (tour, violet) = (view::TOUR, Palette::of(ui).violet);
        widgets::layout_right_to_left(ui, |ui| {
            tour.show_widget(ui, context, commands, |ui| widgets::primary_button(ui, tour.icon, tour.title, violet))
        });
    });
}

fn show_action_cards(ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
    let palette = Palette::of(ui);
    let cards = [
        (file::NEW_SPECTRUM_LISTING, ["Spectrum", "New listing"], palette.red),
        (file::NEW_SPECTRUM_ASSEMBLY, ["Spectrum", "New assembly"], palette.orange),
        (file::NEW_C64_LISTING, ["C64", "New listing"], palette.accent),
        (file::NEW_C64_ASSEMBLY, ["C64", "New assembly"], palette.green),
        (file::OPEN, ["Open…", "A file or image"], palette.yellow),
    ];
    let column_count = if ui.available_width() > 680.0 { cards.len() } else { 2 };
    let width = (ui.available_width() + GAP) / column_count as f32 - GAP;
    for row in cards.chunks(column_count) {
        ui.horizontal(|ui| {
            for &(action, words, colour) in row {
                let symbol = action.icon.unwrap_or(Icon::File);
                action.show_widget(ui, context, commands, |ui| {
                    widgets::set_accessible_name(
                        show_card(ui, width, symbol, colour, words),
                        Role::Button,
                        action.title,
                    )
                });
            }
        });
    }
}

fn show_card(ui: &mut Ui, width: f32, symbol: Icon, colour: Color32, [title, note]: [&str; 2]) -> Response {
    let palette = Palette::of(ui);
    let (rect, response) = ui.allocate_exact_size(vec2(width, 44.0), Sense::click());
    let is_highlighted = response.hovered() || response.has_focus();
    ui.painter().rect_filled(rect, 8, if is_highlighted { palette.raised } else { palette.overlay });
    widgets::paint_outline(ui, rect, 8, 1.0, if is_highlighted { colour } else { palette.border });
    let tile = Rect::from_center_size(rect.left_center() + vec2(22.0, 0.0), vec2(28.0, 28.0));
    ui.painter().rect_filled(tile, 6, theme::make_translucent(colour));
    widgets::paint_icon(ui, tile.center(), symbol, 15.0, colour);
    let start = tile.right_center() + vec2(8.0, 0.0);
    ui.painter().text(start, Align2::LEFT_BOTTOM, title, theme::bold(12.5), palette.text);
    ui.painter().text(start + vec2(0.0, 1.0), Align2::LEFT_TOP, note, theme::sans(11.0), palette.dim);
    response.on_hover_cursor(egui::CursorIcon::PointingHand)
}

fn show_recent_files(ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
    let files: Vec<PathBuf> = context.workspace.preferences.recent_files.iter().map(PathBuf::from).collect();
    if files.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
        widgets::heading(ui, "Recent");
        for path in files {
            let (name, directory) = file::describe_recent_file(&path);
            let link = widgets::link(ui, Icon::FileCode, &name).on_hover_text(directory);
            if link.clicked() {
                commands.push(FileCommand::open(&path).into());
            }
        }
    });
}
