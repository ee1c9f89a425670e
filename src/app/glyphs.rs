//! Paints the machine's characters, including those that the program redefines.

use egui::{Align2, Color32, Rect, Ui};

use super::theme::{self, Palette};
use super::widgets::{self, Icon};
use crate::common::Family;
use crate::workspace::emulator::EmulatorHandle;
use crate::workspace::{Document, DocumentGraphics, GlyphImage, MachineFont, Workspace};

pub struct GlyphPainter<'a> {
    font: MachineFont<'a>,
    /// The UDGs that the source defines. They take precedence over those in the emulator's memory.
    document_graphics: Option<&'a DocumentGraphics>,
}

impl<'a> GlyphPainter<'a> {
    pub fn from_rom(family: Family) -> Self {
        GlyphPainter { font: MachineFont::new(family, None), document_graphics: None }
    }

    pub fn from_emulator(emulator: &'a EmulatorHandle) -> Self {
        GlyphPainter {
            font: MachineFont::new(emulator.program.model().family(), Some(&*emulator.snapshot.machine)),
            document_graphics: None,
        }
    }

    pub fn from_document(document: &'a Document, workspace: &'a Workspace) -> Self {
        let (document, emulator) =
            (workspace.main_document(document.id).unwrap_or(document), workspace.emulator.as_ref());
        let machine =
            emulator.filter(|emulator| emulator.document_id == document.id).map(|emulator| &*emulator.snapshot.machine);
        let family = document.program().model().family();
        GlyphPainter {
            font: MachineFont::new(family, machine),
            document_graphics: (!family.base_model().spec().font.udg_codes.is_empty()).then_some(&document.graphics),
        }
    }

    fn find_glyph(&self, code: u8) -> GlyphImage {
        self.document_graphics
            .and_then(|own| own.find_udg_bitmap(self.font.spec(), code))
            .map_or_else(|| self.font.find_glyph(code), GlyphImage::Bitmap)
    }

    pub fn paint(&self, ui: &Ui, square: Rect, code: u8, colour: Color32) {
        let palette = Palette::of(ui);
        let keycap = || ui.painter().rect_filled(square.shrink(0.5), 3, theme::make_translucent(colour));
        match self.find_glyph(code) {
            GlyphImage::Space => {
                keycap();
                widgets::paint_icon(ui, square.center(), Icon::Space, 11.0, palette.dim);
            }
            GlyphImage::Bitmap(rows) => {
                ui.painter().rect_filled(square, 0, colour.gamma_multiply(0.1));
                widgets::paint_bits(ui, square, &rows, 1, colour);
            }
            GlyphImage::Colour([red, green, blue]) => {
                ui.painter().circle(square.center(), 5.5, Color32::from_rgb(red, green, blue), (1.0, palette.faint));
            }
            GlyphImage::Control(name) => {
                keycap();
                let arrow_mapping = [("up", Icon::ArrowUp), ("down", Icon::ArrowDown), ("left", Icon::ArrowLeft)];
                let others = [("right", Icon::ArrowRight), ("home", Icon::House), ("clear", Icon::Eraser)];
                match arrow_mapping.into_iter().chain(others).find(|(known, _)| *known == name) {
                    Some((_, symbol)) => widgets::paint_icon(ui, square.center(), symbol, 12.0, colour),
                    None => {
                        ui.painter().text(square.center(), Align2::CENTER_CENTER, name, theme::bold(8.5), colour);
                    }
                }
            }
        }
    }

    /// Returns the bitmap of `code`, which is blank for a control code.
    pub fn find_bitmap(&self, code: u8) -> [u8; 8] {
        if let GlyphImage::Bitmap(rows) = self.find_glyph(code) { rows } else { [0; 8] }
    }
}
