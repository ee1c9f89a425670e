//! The Characters panel: inserts graphic characters and control codes.

use egui::{Rect, Role, Sense, Ui, Vec2};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::EditCommand;
use crate::app::glyphs::GlyphPainter;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::workspace::{list_graphic_codes, map_key_to_graphic};

pub const SPEC: PanelSpec =
    PanelSpec::new("Characters", "Characters", Icon::Omega, DockRegion::BelowDocuments, |panels| {
        &mut panels.characters
    });

#[derive(Default)]
pub struct CharactersPanel;

impl Panel for CharactersPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(document) = context.active_document().filter(|document| !document.is_assembly()) else {
            return widgets::placeholder(ui, Icon::Omega, "Open a listing to type its machine's graphics from here.");
        };
        let (palette, program, family) = (Palette::of(ui), document.program(), document.program().model().family());
        let glyph_painter = GlyphPainter::from_document(document, context.workspace);

        widgets::scroll_area(ui, |ui| {
            for (title, codes) in list_graphic_codes(family) {
                widgets::heading(ui, title);
                ui.horizontal_wrapped(|ui| {
                    ui.spacing_mut().item_spacing = Vec2::ZERO;
                    for code in codes {
                        let (rect, response) = ui.allocate_exact_size(Vec2::splat(24.0), Sense::CLICK);
                        if response.hovered() {
                            ui.painter().rect_filled(rect, 4, palette.hovered);
                        }
                        glyph_painter.paint(
                            ui,
                            Rect::from_center_size(rect.center(), Vec2::splat(16.0)),
                            code,
                            palette.text,
                        );
                        let (escaped, key) = (
                            program.basic().escape_string(&[code]),
                            (' '..='z').find(|&key| map_key_to_graphic(family, key) == Some(code)),
                        );
                        let key = key.map(|key| format!(", or {key} in graphics mode")).unwrap_or_default();
                        let response =
                            widgets::set_accessible_name(response, Role::Button, &format!("Character {code}"));
                        if response.on_hover_text(format!("{escaped}  Character {code}{key}")).clicked() {
                            commands.push(EditCommand::Insert(escaped).into());
                        }
                    }
                });
            }
        });
    }
}
