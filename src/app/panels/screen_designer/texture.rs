//! Paints indexed pixels through a texture that is uploaded only when they change.

use egui::{Color32, ColorImage, Rect, TextureHandle, TextureOptions, Ui, Vec2, pos2, vec2};

use crate::common::Model;
use crate::graphics::Canvas;

const MARGIN: f32 = 12.0;
const MAX_ZOOM: f32 = 6.0;

#[derive(Default)]
pub struct PixelTexture {
    uploaded: Option<(Canvas, Model, TextureHandle)>,
}

impl PixelTexture {
    pub fn paint(&mut self, ui: &Ui, rect: Rect, pixels: Canvas, model: Model) {
        self.uploaded.take_if(|(old, old_model, _)| *old != pixels || *old_model != model);
        let (_, _, texture) = self.uploaded.get_or_insert_with(|| {
            let colours = pixels.pixels.iter().map(|&colour| lookup_colour(model, colour)).collect();
            let image = ColorImage::new([pixels.width, pixels.height], colours);
            (pixels, model, ui.load_texture("design", image, TextureOptions::NEAREST))
        });
        ui.painter().image(texture.id(), rect, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
    }
}

pub fn lookup_colour(model: Model, colour: u8) -> Color32 {
    let [red, green, blue] = model.spec().video.palette()[usize::from(colour & 15)];
    Color32::from_rgb(red, green, blue)
}

/// Returns the largest rectangle for `width` by `height` pixels in the rest of `ui`. Its scale is in eighths, so that
/// every cell has the same size.
pub fn fit_pixels(ui: &Ui, width: usize, height: usize) -> Rect {
    let (available, size): (Rect, Vec2) =
        (ui.available_rect_before_wrap().shrink(MARGIN), vec2(width as f32, height as f32));
    let zoom = (((available.size() / size).min_elem() * 8.0).floor() / 8.0).clamp(0.25, MAX_ZOOM);
    Rect::from_min_size((available.center() - size * zoom / 2.0).round(), size * zoom)
}
