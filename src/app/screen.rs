//! Displays a frame buffer, at an integer scale where that fills enough of the available area.

use std::ops::Range;
use std::sync::Arc;

use egui::emath::GuiRounding;
use egui::{Color32, ColorImage, Pos2, Rect, TextureHandle, TextureOptions, Ui, Vec2, pos2, vec2};

use crate::machine::FrameBuffer;

/// The border is cropped to this width if that allows a larger scale.
const MIN_BORDER_PIXELS: f32 = 1.0;
/// These scales are not rounded down, because that would leave most of the area empty.
const FRACTIONAL_SCALE_RANGE: Range<f32> = 1.25..2.0;

#[derive(Default)]
pub struct ScreenTexture {
    uploaded: Option<(Arc<FrameBuffer>, TextureOptions, TextureHandle)>,
}

/// Converts between frame buffer pixels and screen points.
#[derive(Clone, Copy)]
pub struct ScreenTransform {
    /// The visible part of the frame buffer.
    pub rect: Rect,
    origin: Pos2,
    /// Screen points per frame buffer pixel.
    scale: f32,
}

impl ScreenTransform {
    pub fn new(frame_buffer: &FrameBuffer, available: Rect, pixels_per_point: f32) -> ScreenTransform {
        let grid = frame_buffer.grid;
        let paper = vec2(grid.columns.into(), grid.rows.into()) * 8.0;
        let fits = (available.size() * pixels_per_point / (paper + Vec2::splat(2.0 * MIN_BORDER_PIXELS))).min_elem();
        let scale = if fits < 1.0 || FRACTIONAL_SCALE_RANGE.contains(&fits) { fits.max(0.01) } else { fits.floor() };
        let scale = scale / pixels_per_point;
        let centre = vec2(grid.left as f32, grid.top as f32) + paper / 2.0;
        let origin = (available.center() - centre * scale).round_to_pixels(pixels_per_point);
        let whole = Rect::from_min_size(origin, vec2(frame_buffer.width as f32, frame_buffer.height as f32) * scale);
        ScreenTransform { rect: whole.intersect(available.round_to_pixels(pixels_per_point)), origin, scale }
    }

    /// For a frame buffer that fills `rect` exactly.
    pub fn from_exact_rect(rect: Rect, scale: f32, pixels_per_point: f32) -> ScreenTransform {
        let origin = rect.min.round_to_pixels(pixels_per_point);
        ScreenTransform { rect: Rect::from_min_size(origin, rect.size()), origin, scale }
    }

    pub fn to_pixel(self, position: Pos2) -> (usize, usize) {
        let pixel = (position - self.origin) / self.scale;
        (pixel.x as usize, pixel.y as usize)
    }

    /// `pixels` is the left, top, width and height in the frame buffer.
    pub fn to_rect(self, pixels: [i32; 4]) -> Rect {
        let [left, top, width, height] = pixels.map(|pixels| pixels as f32 * self.scale);
        Rect::from_min_size(self.origin + vec2(left, top), vec2(width, height))
    }
}

impl ScreenTexture {
    pub fn paint(&mut self, ui: &Ui, frame_buffer: &Arc<FrameBuffer>, transform: &ScreenTransform) {
        // At a fractional scale, pixels are doubled before linear filtering, so that only their edges are blurred.
        let scale = transform.scale * ui.pixels_per_point();
        let is_whole = (scale - scale.round()).abs() < 0.001;
        let (options, repeats) = if is_whole { (TextureOptions::NEAREST, 1) } else { (TextureOptions::LINEAR, 2) };
        let (shown, filter, texture) = self.uploaded.get_or_insert_with(|| {
            (frame_buffer.clone(), options, ui.load_texture("screen", convert_to_image(frame_buffer, repeats), options))
        });
        if shown != frame_buffer || *filter != options {
            texture.set(convert_to_image(frame_buffer, repeats), options);
            *shown = frame_buffer.clone();
            *filter = options;
        }
        let size = vec2(frame_buffer.width as f32, frame_buffer.height as f32) * transform.scale;
        let part = |corner: Pos2| pos2(0.0, 0.0) + (corner - transform.origin) / size;
        let uv_rect = Rect::from_min_max(part(transform.rect.min), part(transform.rect.max));
        ui.painter().image(texture.id(), transform.rect, uv_rect, Color32::WHITE);
    }
}

fn convert_to_image(frame_buffer: &FrameBuffer, repeats: usize) -> ColorImage {
    let frame_buffer = frame_buffer.expand_half_pixels();
    let colours = frame_buffer.palette.map(|[red, green, blue]| Color32::from_rgb(red, green, blue));
    let mut image = ColorImage::filled([frame_buffer.width * repeats, frame_buffer.height * repeats], Color32::BLACK);
    let width = image.width();
    for (rows, source) in
        image.pixels.chunks_exact_mut(width * repeats).zip(frame_buffer.pixels.chunks_exact(frame_buffer.width))
    {
        for (pixels, &colour) in rows.chunks_exact_mut(repeats).zip(source) {
            pixels.fill(colours[usize::from(colour & 15)]);
        }
        for row in 1..repeats {
            rows.copy_within(..width, row * width);
        }
    }
    image
}
