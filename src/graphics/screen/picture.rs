//! Converts between a screen and pixels.

use super::{CellImage, Screen, ScreenCells, ScreenError};
use crate::common::Model;
use crate::formats::media::{read_png, write_png};
use crate::graphics::{Canvas, PixelPosition};
use crate::machine::{FrameBuffer, create_machine};

/// Other emulators' palettes differ from ours by up to this much in a channel.
const COLOUR_TOLERANCE: u8 = 24;

impl Screen {
    fn resolve_cells(&self, cells: &ScreenCells) -> Canvas<CellImage> {
        Canvas::from_fn(cells.width, cells.height, |point| self.resolve_cell(cells.get(point), point.1))
    }

    /// Returns the palette index of each pixel of `cells` in this screen's mode and font.
    pub fn render_cells(&self, cells: &ScreenCells) -> Canvas {
        let images = self.resolve_cells(cells);
        Canvas::from_fn(8 * cells.width, 8 * cells.height, |(x, y)| {
            let CellImage { bitmap, colours } = images.get((x / 8, y / 8));
            if bitmap[y % 8] << (x % 8) & 0x80 != 0 { colours.ink } else { colours.paper }
        })
    }

    /// Renders the screen with its border, as the machine shows it.
    pub fn render_frame(&self) -> FrameBuffer {
        let frame = create_machine(self.model).render_frame();
        let mut canvas = Canvas::from_fn(frame.width, frame.height, |_| self.mode.border);
        canvas.paste((frame.grid.left, frame.grid.top), &self.render_cells(&self.cells));
        FrameBuffer { pixels: canvas.pixels, ..frame }
    }

    pub fn to_png(&self) -> Result<Vec<u8>, ScreenError> {
        let frame = self.render_frame();
        Ok(write_png(frame.width, frame.height, frame.palette, &frame.pixels)?)
    }

    pub fn to_scr(&self) -> Result<Vec<u8>, ScreenError> {
        let bytes = self.adapter().encode_screen_file(&self.resolve_cells(&self.cells));
        bytes.ok_or(ScreenError::NoScreenFile(self.model.display_name()))
    }
}

/// A picture in the machine's colours. Of equal colours, it uses the lowest index.
pub(super) struct IndexedPicture {
    /// `None` is a colour that the machine lacks.
    pub pixels: Canvas<Option<u8>>,
    pub border: Option<u8>,
}

pub(super) fn decode_png(png: &[u8], model: Model) -> Result<IndexedPicture, ScreenError> {
    let (image, frame) = (read_png(png)?, create_machine(model).render_frame());
    let (actual, grid) =
        ((image.width, image.height), (8 * usize::from(frame.grid.columns), 8 * usize::from(frame.grid.rows)));
    if actual != grid && actual != (frame.width, frame.height) {
        return Err(ScreenError::WrongSize { actual, grid, frame: (frame.width, frame.height) });
    }
    let find_colour = |pixel: &[u8; 4]| {
        let measure =
            |colour: &[u8; 3]| colour.iter().zip(pixel).map(|(own, other)| own.abs_diff(*other)).max().unwrap_or(0);
        let (distance, index) = frame.palette.iter().map(measure).zip(0..16).min()?;
        (distance <= COLOUR_TOLERANCE).then_some(index)
    };
    let pixels =
        Canvas { width: image.width, height: image.height, pixels: image.pixels.iter().map(find_colour).collect() };
    if actual == grid {
        return Ok(IndexedPicture { pixels, border: None });
    }
    let border = pixels.get((0, 0)).filter(|&colour| colour < model.spec().screen.spec().border_colour_count);
    let is_wrong = |&(x, y): &PixelPosition| {
        frame.grid.cell_at(x, y).is_none() && (border.is_none() || pixels.get((x, y)) != border)
    };
    match pixels.points().find(is_wrong) {
        Some(point) => Err(ScreenError::ImpossibleBorder(point)),
        None => Ok(IndexedPicture { pixels: pixels.crop((frame.grid.left, frame.grid.top), grid.0, grid.1), border }),
    }
}
