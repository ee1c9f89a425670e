//! The Video panel: character sets, sprites, and any memory as a bitmap.

use std::sync::Arc;

use egui::{DragValue, RichText, ScrollArea, Sense, Ui, vec2};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::EmulatorCommand;
use crate::app::screen::{ScreenTexture, ScreenTransform};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::workspace::emulator::{EmulatorSnapshot, TileSheet};

pub const SPEC: PanelSpec =
    PanelSpec::new("Video", "Video", Icon::Shapes, DockRegion::BelowGame, |panels| &mut panels.video).open_by_default();

const MEMORY_TILE_COUNT: usize = 512;

pub struct VideoPanel {
    tab_index: usize,
    address_text: String,
    column_count: usize,
    tile_height: usize,
    textures: [ScreenTexture; 8],
}

impl Default for VideoPanel {
    fn default() -> Self {
        VideoPanel {
            tab_index: 0,
            address_text: String::new(),
            column_count: 32,
            tile_height: 8,
            textures: Default::default(),
        }
    }
}

impl Panel for VideoPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(snapshot) =
            super::find_snapshot_or_show_placeholder(ui, context, Icon::Shapes, "characters and sprites")
        else {
            return;
        };
        let machine = &*snapshot.machine;
        let has_udgs = !machine.model().spec().font.udg_codes.is_empty();
        widgets::toolbar(ui, "video", Edge::Top, |ui| {
            widgets::tab_strip(
                ui,
                &[if has_udgs { "UDGs" } else { "Sprites" }, "Characters", "Memory"],
                &mut self.tab_index,
            );
            if self.tab_index == 2 {
                widgets::text_field(ui, &mut self.address_text, "Start address", 110.0);
                ui.add(DragValue::new(&mut self.column_count).range(1..=64).suffix(" across"));
                ui.add(DragValue::new(&mut self.tile_height).range(1..=64).suffix(" high"));
            }
        });
        ScrollArea::both().auto_shrink(false).min_scrolled_height(0.0).content_margin(8).show(ui, |ui| {
            let column_count = ((ui.available_width() / 18.0) as usize).clamp(8, 64);
            let (sheet, zoom) = match self.tab_index {
                0 if let Some(udgs) = TileSheet::from_udgs(machine) => (udgs, 3.0),
                0 => return self.show_sprites(ui, commands, snapshot),
                1 => (TileSheet::from_character_set(machine, column_count), 2.0),
                _ => {
                    let start = context.emulator().and_then(|emulator| emulator.parse_address(&self.address_text));
                    (
                        TileSheet::from_memory(
                            machine,
                            start.unwrap_or_default().address,
                            MEMORY_TILE_COUNT,
                            self.column_count,
                            self.tile_height,
                        ),
                        2.0,
                    )
                }
            };
            show_sheet(ui, commands, &mut self.textures[0], sheet, zoom);
        });
    }
}

impl VideoPanel {
    fn show_sprites(&mut self, ui: &mut Ui, commands: &mut Vec<AppCommand>, snapshot: &EmulatorSnapshot) {
        let palette = Palette::of(ui);
        let column_count = ((ui.available_width() / 184.0) as usize).max(1);
        egui::Grid::new("sprites").spacing(vec2(8.0, 6.0)).show(ui, |ui| {
            for ((number, sprite), screen) in snapshot.list_sprites().iter().enumerate().zip(&mut self.textures) {
                ui.horizontal(|ui| {
                    ui.set_min_width(176.0);
                    ui.set_opacity(if sprite.enabled { 1.0 } else { 0.4 });
                    show_sheet(ui, commands, screen, TileSheet::from_sprite(&*snapshot.machine, sprite), 2.0);
                    ui.vertical(|ui| {
                        ui.spacing_mut().item_spacing.y = 0.0;
                        ui.label(RichText::new(format!("#{number} at X {}, Y {}", sprite.x, sprite.y)).size(11.5));
                        ui.label(
                            RichText::new(format!("Pointer {}, ${:04X}", sprite.pointer, sprite.address))
                                .size(11.0)
                                .color(palette.dim),
                        );
                        let (text, colour) = match (sprite.has_sprite_collision, sprite.has_background_collision) {
                            (true, _) => (format!("Sprite {number} hit"), palette.red),
                            (_, true) => ("Hit the background".to_owned(), palette.orange),
                            _ => (format!("Colour {}", sprite.colour), palette.faint),
                        };
                        ui.label(RichText::new(text).size(11.0).color(colour));
                    });
                });
                if (number + 1) % column_count == 0 {
                    ui.end_row();
                }
            }
        });
    }
}

fn show_sheet(ui: &mut Ui, commands: &mut Vec<AppCommand>, screen: &mut ScreenTexture, sheet: TileSheet, zoom: f32) {
    let scale = (zoom * ui.pixels_per_point()).round() / ui.pixels_per_point();
    let size = vec2(sheet.frame_buffer.width as f32, sheet.frame_buffer.height as f32) * scale;
    let (rect, response) = ui.allocate_exact_size(size, Sense::CLICK);
    let transform = ScreenTransform::from_exact_rect(rect, scale, ui.pixels_per_point());
    let tile = response.hover_pos().and_then(|position| sheet.find_tile_at(transform.to_pixel(position)));
    screen.paint(ui, &Arc::new(sheet.frame_buffer), &transform);
    if let Some(tile) = tile {
        let frame = transform.to_rect(tile.bounds);
        widgets::paint_outline(ui, frame.expand(2.0), 2, 2.0, Palette::of(ui).accent);
        let clicked = response
            .on_hover_text_at_pointer(format!("{}\nClick to find the writes to it", tile.description))
            .clicked();
        if clicked {
            commands.push(EmulatorCommand::FindWrites(tile.target).into());
        }
    }
}
