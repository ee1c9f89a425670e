//! The preview of a contest entry, in which the author chooses its pictures and reads its documents.

use std::sync::Arc;

use egui::{RichText, ScrollArea, Sense, Slider, Ui, vec2};

use super::{Dialog, cancel_button, default_button, show_button_row};
use crate::app::commands::{Export, ExportCommand};
use crate::app::screen::{ScreenTexture, ScreenTransform};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::basic::layout::AddressPolicy;
use crate::contest::{EntryDraft, EntryRequest};
use crate::debug::Debugger;
use crate::host::TaskHandle;
use crate::machine::{Cycle, FrameBuffer};
use crate::shrink;
use crate::workspace::{BuildRequest, Workspace};

const TABS: [&str; 3] = ["Pictures", "Description", "Proof of length"];
const MAX_SCREENSHOT_COUNT: usize = 6;

pub struct EntrySource {
    pub request: BuildRequest,
    /// If so, the image is named after the ZIP.
    pub is_untitled: bool,
    /// Whether a plain listing is shrunk first.
    pub shrinks: bool,
}

/// Closing the dialog cancels its task.
pub struct EntryDialog {
    is_untitled: bool,
    task: TaskHandle<EntryDraft>,
    preview: Option<anyhow::Result<EntryPreview>>,
}

struct EntryPreview {
    draft: EntryDraft,
    description: String,
    proof: String,
    tab_index: usize,
    /// The position that `frame` shows.
    cycle: Cycle,
    frame: Arc<FrameBuffer>,
    texture: ScreenTexture,
}

impl EntryDialog {
    /// The pictures come from `played_game`, or else from automatic play.
    pub fn start(source: EntrySource, played_game: Option<TaskHandle<Debugger>>, workspace: &Workspace) -> EntryDialog {
        let (EntrySource { request, is_untitled, shrinks }, firmware) = (source, workspace.firmware());
        let task = workspace.tasks.spawn(move |progress| {
            let program = request.build()?;
            let boot_options = firmware.create_boot_options(&program, 0)?;
            let game = played_game.and_then(|task| {
                task.wait().inspect_err(|error| log::warn!("cannot use the played game: {error:#}")).ok()
            });
            let category = program.read_settings().category;
            let shrink =
                || shrink::shrink_with_policy(&program, category, &boot_options, AddressPolicy::RequireProof, progress);
            let shrunk = shrinks.then(shrink).transpose()?.map(|shrunk| program.with_text(shrunk.text));
            let request = EntryRequest {
                program: shrunk.as_ref().unwrap_or(&program),
                readable_source: Some(&program),
                category,
                boot_options: &boot_options,
                game: game.as_ref(),
            };
            Ok(EntryDraft::prepare(&request, progress)?)
        });
        EntryDialog { is_untitled, task, preview: None }
    }
}

impl EntryPreview {
    fn new(mut draft: EntryDraft) -> EntryPreview {
        let (cycle, frame) = (draft.game.history().cycle(), Arc::new(draft.game.render_frame().clone()));
        let (description, proof) = (draft.format_description(), draft.format_proof());
        EntryPreview { draft, description, proof, tab_index: 0, cycle, frame, texture: ScreenTexture::default() }
    }

    fn seek(&mut self, cycle: Cycle) {
        self.draft.game.seek(cycle);
        self.cycle = self.draft.game.history().cycle();
        self.frame = Arc::new(self.draft.game.render_frame().clone());
    }

    fn to_seconds(&self, cycle: Cycle) -> f64 {
        let history = self.draft.game.history();
        history.cycle_to_frame(cycle) as f64 / history.model().frames_per_second()
    }

    /// Shows a slider over the whole game, and returns the cycle that it has been moved to.
    fn show_slider(&self, ui: &mut Ui, name: &str, cycle: Cycle) -> Option<Cycle> {
        let history = self.draft.game.history();
        let mut seconds = self.to_seconds(cycle);
        let slider = Slider::new(&mut seconds, 0.0..=self.to_seconds(*history.range().end()))
            .clamping(egui::SliderClamping::Edits);
        let is_changed = ui.add(slider.fixed_decimals(1).suffix(" s").text(name)).changed();
        is_changed.then(|| history.frame_to_cycle((seconds * history.model().frames_per_second()).round() as u64))
    }

    fn show_pictures(&mut self, ui: &mut Ui, height: f32) {
        ui.horizontal_top(|ui| {
            let rect = ui.allocate_exact_size(vec2(ui.available_width() * 0.56, height), Sense::hover()).0;
            self.texture.paint(ui, &self.frame, &ScreenTransform::new(&self.frame, rect, ui.pixels_per_point()));
            ui.vertical(|ui| {
                ui.spacing_mut().slider_width = (ui.available_width() - 150.0).max(40.0);
                self.show_screenshot_controls(ui);
                ui.add_space(8.0);
                self.show_gif_controls(ui);
            });
        });
    }

    fn show_screenshot_controls(&mut self, ui: &mut Ui) {
        widgets::heading(ui, "Screenshots");
        let screenshot_count = self.draft.pictures.screenshots.len();
        for index in 0..screenshot_count {
            let Some(&cycle) = self.draft.pictures.screenshots.get(index) else { break };
            ui.horizontal(|ui| {
                if let Some(cycle) = self.show_slider(ui, &format!("No. {}", index + 1), cycle) {
                    self.seek(cycle);
                    self.draft.pictures.screenshots[index] = self.cycle;
                }
                if screenshot_count > 1 && widgets::icon_button(ui, Icon::X, "Remove this screenshot").clicked() {
                    self.draft.pictures.screenshots.remove(index);
                }
            });
        }
        if screenshot_count < MAX_SCREENSHOT_COUNT && widgets::link(ui, Icon::Plus, "Add a screenshot").clicked() {
            self.draft.pictures.screenshots.push(self.cycle);
        }
    }

    fn show_gif_controls(&mut self, ui: &mut Ui) {
        widgets::heading(ui, "Animated GIF");
        let (start, end) = self.draft.pictures.gif.clone().into_inner();
        if let Some(cycle) = self.show_slider(ui, "Start", start) {
            self.seek(cycle);
            self.draft.pictures.gif = self.cycle..=end.max(self.cycle);
        }
        if let Some(cycle) = self.show_slider(ui, "End", end) {
            self.seek(cycle);
            self.draft.pictures.gif = start.min(self.cycle)..=self.cycle;
        }
        ui.weak(format!("It lasts {:.1} seconds.", self.to_seconds(end) - self.to_seconds(start)));
        ui.add_space(8.0);
        ui.weak("The pictures come from the game that you played last, or else from random keys.");
    }
}

fn show_document(ui: &mut Ui, text: &str, height: f32) {
    ScrollArea::vertical().id_salt(text.len()).auto_shrink(false).min_scrolled_height(height).max_height(height).show(
        ui,
        |ui| {
            ui.label(widgets::code(text).size(11.5));
        },
    );
}

impl Dialog for EntryDialog {
    fn width(&self) -> f32 {
        if matches!(self.preview, Some(Ok(_))) { 940.0 } else { 480.0 }
    }

    fn show(&mut self, ui: &mut Ui, _: &ViewContext, commands: &mut Vec<AppCommand>) {
        if self.preview.is_none()
            && let Some(result) = self.task.poll()
        {
            self.preview = Some(result.map(EntryPreview::new));
            ui.request_discard("the dialog changes its width");
        }
        let preview = match &mut self.preview {
            Some(Ok(preview)) => preview,
            pending => {
                ui.heading("Contest entry");
                match pending {
                    Some(Err(error)) => {
                        ui.label(RichText::new(widgets::capitalize(&format!("{error:#}"))).color(Palette::of(ui).red))
                    }
                    _ => ui.weak("Checking the rules, and playing the image on a fresh machine…"),
                };
                return show_button_row(ui, cancel_button);
            }
        };
        ui.heading(format!("Contest entry for {}", preview.draft.category.title()));
        ui.horizontal(|ui| widgets::tab_strip(ui, &TABS, &mut preview.tab_index));
        if let Some(note) = preview.draft.format_page_note() {
            ui.label(RichText::new(widgets::capitalize(&note) + ".").color(Palette::of(ui).orange));
        }
        let height = ui.content_rect().height() * 0.52;
        match preview.tab_index {
            0 => preview.show_pictures(ui, height),
            1 => show_document(ui, &preview.description, height),
            _ => show_document(ui, &preview.proof, height),
        }
        show_button_row(ui, |ui| {
            if default_button(ui, "Save the ZIP…") {
                let export =
                    Export::ContestEntry { draft: Box::new(preview.draft.clone()), is_untitled: self.is_untitled };
                commands.push(ExportCommand::ChoosePath(Box::new(export)).into());
                ui.close();
            }
            cancel_button(ui);
            ui.label(
                RichText::new("The description is made of the comments in your source.").color(Palette::of(ui).faint),
            );
        });
    }
}
