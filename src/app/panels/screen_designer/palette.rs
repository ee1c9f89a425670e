//! The pen's glyph and colours, and the colours of the whole screen.

use egui::{Rect, Role, Sense, Ui, Vec2};

use super::ScreenPanel;
use super::texture::lookup_colour;
use crate::app::theme::Palette;
use crate::app::widgets;
use crate::common::Model;
use crate::graphics::screen::{CellColours, Screen, ScreenCell};
use crate::workspace::screen_designer::{Design, DesignSource};

const BUTTON_SIZE: f32 = 22.0;

/// Returns whether the button was clicked. `paint` fills its inside.
pub fn show_choice(ui: &mut Ui, name: &str, size: f32, is_selected: bool, paint: impl FnOnce(&Ui, Rect)) -> bool {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(size), Sense::click());
    if ui.is_rect_visible(rect) {
        paint(ui, rect.shrink(3.0));
    }
    if is_selected || response.hovered() || response.has_focus() {
        let palette = Palette::of(ui);
        widgets::paint_outline(ui, rect, 3, 2.0, if is_selected { palette.accent } else { palette.faint });
    }
    widgets::set_accessible_name(response, Role::Button, name).clicked()
}

/// Shows `title` over a wrapping row of buttons.
pub fn show_group(ui: &mut Ui, title: &str, buttons: impl FnOnce(&mut Ui)) {
    widgets::heading(ui, title);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = Vec2::ZERO;
        buttons(ui);
    });
}

/// Returns the clicked one of the first `count` colours.
fn show_colours(ui: &mut Ui, model: Model, title: &str, count: u8, selected: u8) -> Option<u8> {
    let mut clicked = None;
    show_group(ui, title, |ui| {
        for colour in 0..count {
            let paint = |ui: &Ui, rect| _ = ui.painter().rect_filled(rect, 2, lookup_colour(model, colour));
            if show_choice(ui, &format!("{title} {colour}"), BUTTON_SIZE, colour == selected, paint) {
                clicked = Some(colour);
            }
        }
    });
    clicked
}

impl ScreenPanel {
    /// The default is a solid block in the screen's colours.
    pub(super) fn get_pen(&self, screen: &Screen) -> ScreenCell {
        let mut glyphs = screen.adapter().list_glyph_groups().into_iter().flat_map(|(_, glyphs)| glyphs);
        let solid = glyphs.find(|&glyph| screen.glyphs[usize::from(glyph)] == [0xFF; 8]).unwrap_or(b'*');
        let default = ScreenCell { glyph: solid.into(), colours: screen.mode.colours };
        let pen = self.pen.filter(|pen| usize::from(pen.glyph) < screen.glyphs.len()).unwrap_or(default);
        match screen.adapter().spec().has_cell_paper {
            true => pen,
            false => ScreenCell { colours: CellColours { ink: pen.colours.ink, ..CellColours::default() }, ..pen },
        }
    }

    pub(super) fn show_pen_options(&mut self, ui: &mut Ui, screen: &Screen) {
        let (model, adapter, old_pen) = (screen.model, screen.adapter(), self.get_pen(screen));
        let mut pen = old_pen;
        if let Some(ink) = show_colours(ui, model, "Ink", 16, pen.colours.ink) {
            pen.colours = CellColours { ink, ..pen.colours }.match_paper(model);
        }
        if adapter.spec().has_cell_paper {
            if let Some(paper) = show_colours(ui, model, "Paper", 16, pen.colours.paper) {
                pen.colours = CellColours { paper, ..pen.colours }.match_ink(model);
            }
            ui.checkbox(&mut pen.colours.is_flashing, "Flash");
        }
        let text_colour = Palette::of(ui).text;
        for (title, glyphs) in adapter.list_glyph_groups() {
            show_group(ui, title, |ui| {
                for glyph in glyphs {
                    let paint = |ui: &Ui, rect| {
                        widgets::paint_bits(ui, rect, &screen.glyphs[usize::from(glyph)], 1, text_colour)
                    };
                    if show_choice(ui, &format!("Glyph {glyph}"), BUTTON_SIZE, pen.glyph == u16::from(glyph), paint) {
                        pen.glyph = glyph.into();
                    }
                }
            });
        }
        if pen != old_pen {
            self.pen = Some(pen);
        }
    }

    /// PRINTs within a line cannot set these.
    pub(super) fn show_mode_options(&mut self, ui: &mut Ui, screen: &Screen) {
        if matches!(&self.designer.source, Some(DesignSource::Screen(source)) if source.is_inline) {
            return;
        }
        let (model, mode) = (screen.model, screen.mode);
        let border = show_colours(ui, model, "Border", screen.adapter().spec().border_colour_count, mode.border);
        let paper = screen.clears.then(|| show_colours(ui, model, "Background", 16, mode.colours.paper)).flatten();
        if border.is_some() || paper.is_some() {
            self.designer.edit_design(|design| {
                if let Design::Screen { screen, .. } = design {
                    screen.mode.border = border.unwrap_or(mode.border);
                    if let Some(paper) = paper {
                        screen.set_background(paper);
                        self.pen = self.pen.map(|pen| screen.move_to_background(pen, mode.colours));
                    }
                }
            });
        }
    }
}
