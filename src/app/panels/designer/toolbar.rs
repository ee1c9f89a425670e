//! The toolbar and menus of the Graphics panel.

use egui::{Key, Role, Sense, Ui, Vec2};

use super::GraphicsPanel;
use crate::app::AppCommand;
use crate::app::commands::{ExportCommand, FileDialogCommand};
use crate::app::designers::tools::tool_button;
use crate::app::glyphs::GlyphPainter;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Icon};
use crate::common::Family;
use crate::graphics::{GraphicKind, PixelLayout, Transform};
use crate::workspace::designer::CanvasEdit;

pub const TRANSFORMS: [(Transform, Icon, &str, Key); 5] = [
    (Transform::FlipHorizontal, Icon::FlipVertical2, "Flip left and right", Key::H),
    (Transform::FlipVertical, Icon::FlipHorizontal2, "Flip top and bottom", Key::V),
    (Transform::Rotate, Icon::RotateCw, "Rotate", Key::R),
    (Transform::Invert, Icon::Contrast, "Invert", Key::I),
    (Transform::Clear, Icon::Eraser, "Clear the pixels", Key::Delete),
];

const SHIFTS: [(Transform, Icon, &str, &str); 4] = [
    (Transform::Shift(-1, 0), Icon::ArrowLeft, "Shift left", "Shift+Left"),
    (Transform::Shift(1, 0), Icon::ArrowRight, "Shift right", "Shift+Right"),
    (Transform::Shift(0, -1), Icon::ArrowUp, "Shift up", "Shift+Up"),
    (Transform::Shift(0, 1), Icon::ArrowDown, "Shift down", "Shift+Down"),
];

impl GraphicsPanel {
    pub(super) fn show_toolbar(&mut self, ui: &mut Ui, commands: &mut Vec<AppCommand>, family: Family) {
        ui.spacing_mut().item_spacing.x = 1.0;
        let layout = self.designer.layout();
        if self.designer.draft.is_none() {
            widgets::dropdown(ui, "Add graphics", "New", |ui| {
                let kinds = family.base_model().spec().graphics.capabilities().kinds;
                for &kind in kinds {
                    if widgets::menu_item(ui, None, &format!("New {}s", kind.display_name()), "").clicked() {
                        self.designer.start_draft(kind);
                        self.should_focus = true;
                    }
                }
                let has_sprites = kinds.contains(&GraphicKind::Sprite);
                if has_sprites && widgets::menu_item(ui, None, "From a SpritePad or CharPad file…", "").clicked() {
                    commands.push(FileDialogCommand::ChooseBitmapSet.into());
                }
            });
        }
        let Some(layout) = layout else { return };
        widgets::dropdown(ui, "Import and export", "More", |ui| self.show_more_menu(ui, commands, family, layout));
        ui.separator();
        self.grid.show_tool_buttons(ui);
        let keyed = TRANSFORMS.map(|(transform, icon, name, key)| (transform, icon, name, key.name()));
        for group in [&keyed[..], &SHIFTS] {
            ui.separator();
            for &(transform, icon, name, keys) in group {
                if tool_button(ui, icon, name, keys, false) {
                    self.apply_transform(transform);
                }
            }
        }
    }

    fn show_more_menu(&mut self, ui: &mut Ui, commands: &mut Vec<AppCommand>, family: Family, layout: PixelLayout) {
        if widgets::menu_item(ui, Some(Icon::Copy), "Copy the pixels", "Ctrl+C").clicked() {
            self.copy_pixels(ui, layout);
        }
        let paste = |ui: &mut Ui| widgets::menu_item(ui, Some(Icon::Clipboard), "Paste the pixels", "Ctrl+V");
        if ui.add_enabled_ui(self.clipboard.is_some(), paste).inner.clicked() {
            self.paste_pixels(layout, "");
        }
        widgets::submenu(ui, Icon::Type, "Start from a ROM character", |ui| {
            self.show_rom_characters(ui, family, layout)
        });
        if self.designer.draft.is_none() {
            ui.separator();
            if widgets::menu_item(ui, Some(Icon::ImageDown), "Import a PNG, SpritePad or CharPad file…", "").clicked()
            {
                commands.push(FileDialogCommand::ChooseGraphicsImage.into());
            }
            if widgets::menu_item(ui, Some(Icon::ImageUp), "Export a PNG…", "").clicked() {
                commands.push(ExportCommand::Graphics.into());
            }
        }
    }

    /// The clicked character is pasted into the 8×8 cell at the cursor.
    fn show_rom_characters(&mut self, ui: &mut Ui, family: Family, layout: PixelLayout) {
        let (glyph_painter, palette) = (GlyphPainter::from_rom(family), Palette::of(ui));
        let codes: Vec<u8> = family.base_model().spec().font.rom_glyph_codes.iter().cloned().flatten().collect();
        for row in codes.chunks(16) {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                for &code in row {
                    let (rect, response) = ui.allocate_exact_size(Vec2::splat(22.0), Sense::click());
                    if response.hovered() || response.has_focus() {
                        ui.painter().rect_filled(rect, 3, palette.hovered);
                    }
                    widgets::paint_bits(ui, rect.shrink(3.0), &glyph_painter.find_bitmap(code), 1, palette.text);
                    if widgets::set_accessible_name(response, Role::Button, &format!("Character {code}")).clicked() {
                        let shape =
                            PixelLayout { kind: GraphicKind::Char, ..layout }.decode(&glyph_painter.find_bitmap(code));
                        let corner = (self.grid.cursor.0 / shape.width * shape.width, self.grid.cursor.1 / 8 * 8);
                        self.apply_edit(CanvasEdit::Paste(vec![(corner, shape)]));
                    }
                }
            });
        }
    }
}
