//! The left side of the Graphics panel: thumbnails of the program's graphics, or the loaders for a draft.

use egui::{Align2, Rect, RichText, Role, Sense, Ui, vec2};

use super::{GraphicsPanel, compute_display_colours, paint_canvas};
use crate::app::AppCommand;
use crate::app::commands::ProgramCommand;
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Icon};
use crate::common::Family;
use crate::graphics::{DataPlacement, Graphic, GraphicKind};

impl GraphicsPanel {
    pub(super) fn show_thumbnails(&mut self, ui: &mut Ui, family: Family) {
        let mut clicked_index = None;
        widgets::scroll_area(ui, |ui| {
            let mut indices = 0..;
            for same in self.designer.graphics().items.chunk_by(|first, second| first.kind == second.kind) {
                widgets::heading(ui, &widgets::format_count(same.len(), same[0].kind.display_name()));
                ui.horizontal_wrapped(|ui| {
                    ui.spacing_mut().item_spacing = vec2(2.0, 2.0);
                    for (graphic, index) in same.iter().zip(&mut indices) {
                        if show_thumbnail(ui, family, graphic, self.designer.is_selected(index)) {
                            clicked_index = Some(index);
                        }
                    }
                });
            }
        });
        if let Some(index) = clicked_index {
            self.designer.select(index);
            self.should_focus = true;
        }
    }

    fn show_draft_thumbnails(&mut self, ui: &mut Ui, family: Family) {
        let (Some(draft), Some(layout)) = (&self.designer.draft, self.designer.layout()) else { return };
        let (graphic_count, noun) = (draft.list_graphics().len(), layout.kind.display_name());
        widgets::heading(ui, &widgets::format_count(graphic_count, &format!("new {noun}")));
        let (colours, mut clicked_index) = (self.designer.pixel_colours(), None);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(2.0, 2.0);
            for (index, graphic) in draft.list_graphics().iter().enumerate() {
                let graphic = Graphic { multicolour: layout.multicolour, colours, ..graphic.clone() };
                if show_thumbnail(ui, family, &graphic, self.designer.is_selected(index)) {
                    clicked_index = Some(index);
                }
            }
        });
        let Some(draft) = &mut self.designer.draft else { return };
        draft.selected_index = clicked_index.unwrap_or(draft.selected_index);
        ui.horizontal_wrapped(|ui| {
            let is_added = widgets::link(ui, Icon::Plus, &format!("Add a {noun}")).clicked();
            if is_added {
                draft.add_graphic();
            }
            self.should_focus |= is_added || clicked_index.is_some();
            if graphic_count > 1 && widgets::link(ui, Icon::Minus, "Remove the last").clicked() {
                draft.remove_last_graphic();
            }
        });
    }

    pub(super) fn show_draft_options(&mut self, ui: &mut Ui, commands: &mut Vec<AppCommand>, family: Family) {
        let palette = Palette::of(ui);
        let is_basic = self.designer.program().is_some_and(|program| program.debug_info().has_statements());
        widgets::scroll_area(ui, |ui| {
            self.show_draft_thumbnails(ui, family);
            widgets::heading(ui, "Add to the program as");
            match self.designer.compute_loaders().cloned() {
                Some(Ok(choices)) => {
                    for loader in choices.loaders {
                        let cost = widgets::format_count(loader.cost, if is_basic { "character" } else { "byte" });
                        let lines = widgets::format_count(loader.new_line_count, "line");
                        let clicked = widgets::button(ui, Icon::Plus, loader.title).clicked();
                        ui.add_space(-3.0);
                        ui.label(RichText::new(format!("{cost}, {lines}")).size(11.5).color(palette.dim));
                        if loader.excess_length > 0 {
                            ui.add_space(-4.0);
                            let text = format!("{} over the limit", loader.excess_length);
                            ui.label(RichText::new(text).size(11.5).color(palette.orange));
                        }
                        if clicked {
                            commands.push(ProgramCommand::InsertGraphicsDraft(loader).into());
                        }
                    }
                    for (title, reason) in choices.rejections {
                        ui.label(
                            RichText::new(format!("{title} does not apply: {reason}.")).size(11.5).color(palette.faint),
                        );
                    }
                }
                Some(Err(reason)) => {
                    drop(ui.label(RichText::new(widgets::capitalize(&reason.to_string())).color(palette.orange)))
                }
                None => {}
            }
            let Some(draft) = &mut self.designer.draft else { return };
            let mut fills_lines = draft.placement == DataPlacement::LineEnds;
            if is_basic
                && ui
                    .checkbox(&mut fills_lines, "DATA at line ends")
                    .on_hover_text("Append the DATA to lines that are below the length limit")
                    .changed()
            {
                draft.placement = if fills_lines { DataPlacement::LineEnds } else { DataPlacement::NewLines };
            }
            let is_discarded = ui.horizontal_wrapped(|ui| {
                if ui.add_enabled_ui(draft.can_undo(), |ui| widgets::link(ui, Icon::Undo2, "Undo")).inner.clicked() {
                    draft.undo();
                }
                widgets::link(ui, Icon::Trash2, "Discard").clicked()
            });
            if is_discarded.inner {
                self.designer.draft = None;
            }
        });
    }
}

/// Returns whether it was clicked.
fn show_thumbnail(ui: &mut Ui, family: Family, graphic: &Graphic, is_selected: bool) -> bool {
    let (palette, layout, (width, height)) = (Palette::of(ui), graphic.layout(), graphic.kind.size());
    let size = vec2(width as f32, height as f32) * if graphic.kind == GraphicKind::Sprite { 2.0 } else { 3.0 };
    let (rect, response) = ui.allocate_exact_size(size + vec2(8.0, 20.0), Sense::click());
    if ui.is_rect_visible(rect) {
        if is_selected || response.hovered() || response.has_focus() {
            ui.painter().rect_filled(
                rect,
                4,
                if is_selected { theme::make_translucent(palette.accent) } else { palette.hovered },
            );
        }
        let image_rect = Rect::from_min_size((rect.min + vec2(4.0, 4.0)).round(), size);
        paint_canvas(
            ui,
            image_rect,
            &layout.decode(&graphic.bytes),
            compute_display_colours(family, layout, graphic.colours),
        );
        let colour = if is_selected {
            palette.accent
        } else if graphic.sites().next().is_some() {
            palette.dim
        } else {
            palette.faint
        };
        // A long label shows its start.
        let (position, anchor) = match graphic.name.len() as f32 * 6.5 > rect.width() {
            true => (rect.left_bottom(), Align2::LEFT_BOTTOM),
            false => (rect.center_bottom(), Align2::CENTER_BOTTOM),
        };
        ui.painter_at(rect).text(position, anchor, &graphic.name, theme::mono(10.5), colour);
    }
    let title = widgets::capitalize(&graphic.format_title());
    let note =
        graphic.find_read_only_reason().map_or(String::new(), |reason| format!("\nA byte cannot be edited: {reason}"));
    // A draft has no sources, and no address yet.
    let address = if graphic.sources.is_empty() { String::new() } else { format!(", at {}", graphic.address) };
    widgets::set_accessible_name(response, Role::Button, &title)
        .on_hover_text(format!("{title}{address}{note}"))
        .clicked()
}
