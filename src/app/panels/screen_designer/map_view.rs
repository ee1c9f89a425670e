//! The canvas of a map, painted with the game's own tiles.

use std::collections::BTreeSet;

use egui::{Align2, Color32, Id, Mesh, Rect, RichText, Ui, vec2};

use super::palette::{show_choice, show_group};
use super::texture::{fit_pixels, lookup_colour};
use super::{SIDEBAR_WIDTH, ScreenPanel, show_column};
use crate::app::designers::grid::{GridEvent, GridView};
use crate::app::designers::tools::show_mirror_buttons;
use crate::app::theme::{self, Palette};
use crate::app::widgets;
use crate::graphics::map::TileSet;
use crate::graphics::{Canvas, GridEdit};
use crate::project::Program;
use crate::workspace::screen_designer::{Design, DesignSource};

const BUTTON_SIZE: f32 = 44.0;

/// Spells `symbol` as the source does.
fn format_symbol(program: &Program, is_text: bool, symbol: u8) -> String {
    match program.listing() {
        _ if !is_text => symbol.to_string(),
        Some(listing) => listing.escape_string(&[symbol]),
        None => char::from(symbol).to_string(),
    }
}

/// Paints the name of a symbol whose tile is unknown.
fn paint_name(ui: &Ui, rect: Rect, name: &str) {
    let palette = Palette::of(ui);
    ui.painter().rect_filled(rect, 0, palette.raised);
    let font = theme::mono((rect.height() * 0.6).min(1.5 * rect.width() / name.len().max(1) as f32).max(4.0));
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, name, font, palette.text);
}

fn paint_tile(ui: &Ui, rect: Rect, tile: &Canvas, to_colour: impl Fn(u8) -> Color32) {
    let (pixel, mut mesh) = (rect.size() / vec2(tile.width as f32, tile.height as f32), Mesh::default());
    for (x, y) in tile.points() {
        mesh.add_colored_rect(
            Rect::from_min_size(rect.min + pixel * vec2(x as f32, y as f32), pixel),
            to_colour(tile.get((x, y))),
        );
    }
    ui.painter().add(mesh);
}

impl ScreenPanel {
    pub(super) fn show_map_tools(&mut self, ui: &mut Ui) {
        ui.separator();
        self.map_grid.show_tool_buttons(ui);
        ui.separator();
        if let (Some(axis), Some(Design::Map { symbols, .. })) = (show_mirror_buttons(ui), self.designer.design()) {
            let area = self.map_grid.find_target_area(symbols);
            self.edit_map(&GridEdit::Mirror { area, axis });
        }
    }

    pub(super) fn show_map(&mut self, ui: &mut Ui, symbols: &Canvas, tiles: &TileSet) {
        let (Some(program), Some(DesignSource::Map(source))) =
            (self.designer.program().cloned(), &self.designer.source)
        else {
            return;
        };
        let (model, is_text) = (program.model(), source.is_text());
        let mut choices: BTreeSet<u8> = tiles.tiles.keys().chain(&symbols.pixels).copied().collect();
        for source in &self.designer.sources {
            if let DesignSource::Map(other) = source
                && other.is_text() == is_text
            {
                choices.extend(&other.symbols.pixels);
            }
        }
        let count_cells = |symbol: &&u8| symbols.pixels.iter().filter(|other| other == symbol).count();
        let floor = choices.get(if is_text { &b' ' } else { &0 }).or_else(|| choices.iter().max_by_key(count_cells));
        let floor = floor.copied().unwrap_or_default();
        let default_pen = choices.iter().copied().find(|&symbol| symbol != floor).unwrap_or(floor);
        let pen = self.map_pen.filter(|pen| choices.contains(pen)).unwrap_or(default_pen);
        show_column(ui, egui::Panel::left("map tiles"), SIDEBAR_WIDTH, |ui| {
            show_group(ui, "Tiles", |ui| {
                for &symbol in &choices {
                    let name = format_symbol(&program, is_text, symbol);
                    let paint = |ui: &Ui, rect| match tiles.tiles.get(&symbol) {
                        Some(tile) => paint_tile(ui, rect, tile, |colour| lookup_colour(model, colour)),
                        None => paint_name(ui, rect, &name),
                    };
                    if show_choice(ui, &format!("Tile {name}"), BUTTON_SIZE, symbol == pen, paint) {
                        self.map_pen = Some(symbol);
                    }
                }
            });
            let length =
                self.designer.source.as_ref().and_then(|source| program.text().get(source.span())).map_or(0, str::len);
            let note = format!(
                "{} of source. To see more tiles, open this map while the game shows them.",
                widgets::format_count(length, "character")
            );
            ui.label(RichText::new(note).size(11.5).color(Palette::of(ui).dim));
        });
        let (tile_width, tile_height) = tiles.tile_size();
        let view = GridView {
            id: Id::unique("map canvas"),
            name: "Map cells",
            rect: fit_pixels(ui, tile_width * symbols.width, tile_height * symbols.height),
            canvas: symbols,
            pen,
            background: floor,
            toggles: false,
            is_typing: false,
        };
        let (response, events) = self.map_grid.handle_input(ui, &view);
        let mut shown = symbols.clone();
        for event in events {
            if let GridEvent::Edit(edit) = event {
                edit.apply(&mut shown);
                self.edit_map(&edit);
            }
        }
        if let Some(preview) = self.map_grid.find_preview(&view) {
            preview.apply(&mut shown);
        }
        self.texture.paint(ui, view.rect, tiles.render_map(&shown), model);
        for point in shown.points().filter(|&point| !tiles.tiles.contains_key(&shown.get(point))) {
            paint_name(ui, view.compute_cell_rect(point), &format_symbol(&program, is_text, shown.get(point)));
        }
        view.paint_rules(ui, (symbols.width, symbols.height));
        self.map_grid.paint_cursor(ui, &view, &response);
    }

    fn edit_map(&mut self, edit: &GridEdit<u8>) {
        self.designer.edit_design(|design| {
            if let Design::Map { symbols, .. } = design {
                edit.apply(symbols);
            }
        });
    }
}
