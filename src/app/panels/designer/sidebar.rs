//! The right side of the Graphics panel: colours, tile size, animation frames and the preview.

use std::time::Duration;

use egui::{Color32, Popup, Rect, Response, Role, Sense, Ui, Vec2, vec2};

use super::{GraphicsPanel, compute_colour_index, compute_display_colours, lookup_machine_colour, paint_canvas};
use crate::app::theme::Palette;
use crate::app::widgets;
use crate::common::Family;
use crate::graphics::{GraphicKind, PixelLayout};

const TILE_SIZES: [(usize, usize); 9] = [(1, 1), (2, 1), (1, 2), (2, 2), (3, 2), (2, 3), (3, 3), (4, 2), (4, 4)];
const MAX_FRAME_COUNT: usize = 8;
const FRAME_SECONDS: f64 = 0.16;

fn show_swatch(ui: &mut Ui, colour: Color32, name: &str, is_selected: bool) -> Response {
    let (palette, (rect, response)) = (Palette::of(ui), ui.allocate_exact_size(Vec2::splat(26.0), Sense::click()));
    ui.painter().rect_filled(rect.shrink(3.0), 3, colour);
    widgets::paint_outline(ui, rect.shrink(3.0), 3, 1.0, palette.faint);
    if is_selected || response.has_focus() {
        widgets::paint_outline(ui, rect, 5, 2.0, palette.accent);
    }
    widgets::set_accessible_name(response, Role::Button, name)
}

impl GraphicsPanel {
    pub(super) fn show_sidebar(&mut self, ui: &mut Ui, family: Family, layout: PixelLayout) {
        ui.spacing_mut().item_spacing = vec2(2.0, 4.0);
        widgets::heading(ui, "Colours");
        ui.horizontal(|ui| {
            for value in 0..layout.colour_count() {
                self.show_pen_swatch(ui, family, layout, value);
            }
        });
        let mut multicolour = layout.multicolour;
        if family.base_model().spec().graphics.capabilities().has_multicolour
            && ui.checkbox(&mut multicolour, "Multicolour").changed()
        {
            self.designer.multicolour = Some(multicolour);
        }
        ui.add_space(4.0);
        widgets::heading(ui, "Tile");
        self.show_tiling_options(ui, layout);
        ui.add_space(4.0);
        widgets::heading(ui, "Preview");
        self.show_preview(ui, family, layout);
    }

    /// The first click selects `value` as the pen. A second click opens the choice of display colours.
    fn show_pen_swatch(&mut self, ui: &mut Ui, family: Family, layout: PixelLayout, value: u8) {
        let (mut palette_indices, is_pen) = (self.designer.pixel_colours(), self.pen(layout) == value);
        let index = compute_colour_index(layout, value);
        let response =
            show_swatch(ui, lookup_machine_colour(family, palette_indices[index]), &format!("Pen {value}"), is_pen);
        let response = response.on_hover_text(if is_pen {
            "Choose the display colour".to_owned()
        } else {
            format!("Draw with this ({value})")
        });
        self.pen = if response.clicked() { Some(value) } else { self.pen };
        if is_pen {
            Popup::menu(&response).show(|ui| {
                for row in [0..8, 8..16] {
                    ui.horizontal(|ui| {
                        ui.spacing_mut().item_spacing.x = 0.0;
                        for colour in row {
                            if show_swatch(
                                ui,
                                lookup_machine_colour(family, colour),
                                &format!("Colour {colour}"),
                                palette_indices[index] == colour,
                            )
                            .clicked()
                            {
                                palette_indices[index] = colour;
                                self.designer.colours = Some(palette_indices);
                            }
                        }
                    });
                }
            });
        }
    }

    fn show_tiling_options(&mut self, ui: &mut Ui, layout: PixelLayout) {
        let tiling = &mut self.designer.tiling;
        ui.horizontal(|ui| {
            widgets::dropdown(ui, "Tile size", &format!("{}×{}", tiling.columns, tiling.rows), |ui| {
                for (columns, rows) in TILE_SIZES
                    .into_iter()
                    .filter(|(columns, rows)| layout.kind != GraphicKind::Sprite || columns * rows <= 8)
                {
                    if widgets::choice_item(
                        ui,
                        (columns, rows) == (tiling.columns, tiling.rows),
                        &format!("{columns}×{rows}"),
                        "",
                    ) {
                        tiling.columns = columns;
                        tiling.rows = rows;
                    }
                }
                ui.separator();
                tiling.is_column_major ^= widgets::choice_item(ui, tiling.is_column_major, "Fill columns first", "");
            });
            widgets::dropdown(ui, "Animation", &widgets::format_count(tiling.frame_count, "frame"), |ui| {
                for frames in 1..=MAX_FRAME_COUNT {
                    if widgets::choice_item(
                        ui,
                        frames == tiling.frame_count,
                        &widgets::format_count(frames, "frame"),
                        "",
                    ) {
                        tiling.frame_count = frames;
                    }
                }
            });
        });
        if tiling.frame_count > 1 {
            let names: Vec<String> = (1..=tiling.frame_count).map(|frame| frame.to_string()).collect();
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            ui.horizontal_wrapped(|ui| widgets::tab_strip(ui, &names, &mut self.designer.frame_index));
            ui.checkbox(&mut self.shows_onion_skin, "Onion skin").on_hover_text("Show the previous frame faintly");
        }
    }

    /// Shows the tile at 1× and 2× scale.
    fn show_preview(&self, ui: &mut Ui, family: Family, layout: PixelLayout) {
        let frames = self.designer.tiling.frame_count;
        if frames > 1 {
            ui.request_repaint_after(Duration::from_secs_f64(FRAME_SECONDS));
        }
        let Some(canvas) =
            self.designer.render_canvas((ui.input(|input| input.time) / FRAME_SECONDS) as usize % frames)
        else {
            return;
        };
        let size = vec2((canvas.width * layout.bits_per_pixel()) as f32, canvas.height as f32);
        let colours = compute_display_colours(family, layout, self.designer.pixel_colours());
        ui.horizontal_wrapped(|ui| {
            for zoom in [1.0, 2.0] {
                let rect = ui.allocate_space(size * zoom + Vec2::splat(12.0)).1;
                ui.painter().rect_filled(rect, 4, colours[0]);
                paint_canvas(
                    ui,
                    Rect::from_min_size((rect.min + Vec2::splat(6.0)).round(), size * zoom),
                    &canvas,
                    colours,
                );
            }
        });
    }
}
