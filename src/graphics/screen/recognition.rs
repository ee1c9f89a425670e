//! Finds the glyphs and the colours that draw a picture.

use rustc_hash::FxHashMap;

use super::picture::decode_png;
use super::{CellColours, DisplayMode, GlyphBitmap, Screen, ScreenCell, ScreenEnvironment, ScreenError};
use crate::common::Model;
use crate::graphics::Canvas;

const SOLID: GlyphBitmap = [0xFF; 8];

/// What a cell displays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CellImage {
    pub bitmap: GlyphBitmap,
    pub colours: CellColours,
}

impl CellImage {
    /// Returns the same pixels with the roles of ink and paper exchanged.
    pub(super) fn invert(self) -> CellImage {
        let colours = CellColours { ink: self.colours.paper, paper: self.colours.ink, ..self.colours };
        CellImage { bitmap: self.bitmap.map(|row| !row), colours }
    }

    /// Returns the colour of a cell that shows only one.
    fn find_solid_colour(self) -> Option<u8> {
        let CellColours { ink, paper, is_flashing } = self.colours;
        match self.bitmap {
            _ if is_flashing => None,
            SOLID => Some(ink),
            bitmap => (bitmap == [0; 8] || ink == paper).then_some(paper),
        }
    }
}

/// Finds the glyph for a bitmap, and adds those that the font lacks.
pub(super) struct GlyphIndex(FxHashMap<GlyphBitmap, u16>);

impl GlyphIndex {
    /// Of equal glyphs, the space is preferred, and then the first in the palette.
    pub fn new(model: Model, font: &[GlyphBitmap]) -> GlyphIndex {
        let adapter = model.spec().screen;
        let glyphs = adapter.list_glyph_groups().into_iter().flat_map(|(_, glyphs)| glyphs).rev();
        GlyphIndex(
            glyphs.chain([adapter.spec().space_glyph]).map(|glyph| (font[usize::from(glyph)], glyph.into())).collect(),
        )
    }

    pub fn find_glyph(&self, bitmap: &GlyphBitmap) -> Option<u16> {
        self.0.get(bitmap).copied()
    }

    /// Returns a cell that shows `image`, and appends its bitmap to the glyphs of `screen` if that is new.
    pub fn recognize(&mut self, screen: &mut Screen, image: CellImage) -> ScreenCell {
        let inverse = screen.adapter().spec().has_cell_paper.then(|| image.invert());
        let find_cell =
            |image: CellImage| Some(ScreenCell { glyph: self.find_glyph(&image.bitmap)?, colours: image.colours });
        find_cell(image).or_else(|| find_cell(inverse?)).unwrap_or_else(|| {
            let glyph = screen.glyphs.len() as u16;
            screen.glyphs.push(image.bitmap);
            self.0.insert(image.bitmap, glyph);
            ScreenCell { glyph, colours: image.colours }
        })
    }
}

/// Converts a PNG or a `.scr` to a screen in whichever of `environments` has more of its glyphs. Its colours for later
/// text are chosen freely if it `is_standalone`.
///
/// # Panics
/// If `environments` is empty.
pub fn import_picture(
    bytes: &[u8],
    environments: &[ScreenEnvironment],
    is_standalone: bool,
) -> Result<Screen, ScreenError> {
    let (model, mut border) = (environments[0].model, None);
    let images = if bytes.starts_with(b"\x89PNG") {
        let picture = decode_png(bytes, model)?;
        border = picture.border;
        split_cells(&picture.pixels, model)?
    } else {
        model.spec().screen.decode_screen_file(bytes).ok_or(ScreenError::NoScreenFile(model.display_name()))??
    };
    let paper = choose_paper(&images, model)?;
    let convert = |environment: &ScreenEnvironment| {
        let mut mode = DisplayMode { border: border.unwrap_or(environment.mode.border), ..environment.mode };
        mode.colours = CellColours { paper, is_flashing: false, ..mode.colours }.match_ink(model);
        recognize_images(&images, Screen { mode, ..Screen::new(environment) })
    };
    let mut screen = convert(&environments[0]);
    for other in environments[1..].iter().map(convert) {
        screen = if other.glyphs.len() < screen.glyphs.len() { other } else { screen };
    }
    let inks = screen.cells.pixels.iter().flatten().filter(|cell| screen.glyphs[usize::from(cell.glyph)] != [0; 8]);
    if is_standalone && let Some(&ink) = rank_colours(inks.map(|cell| cell.colours.ink)).first() {
        screen.mode.colours = CellColours { ink, ..screen.mode.colours }.match_ink(model);
    }
    Ok(screen)
}

impl CellColours {
    /// Gives the ink the bits that it must share with the paper on `model`.
    pub fn match_ink(self, model: Model) -> CellColours {
        let shared = model.spec().screen.spec().shared_colour_bits;
        CellColours { ink: self.ink & !shared | self.paper & shared, ..self }
    }

    /// Gives the paper the bits that it must share with the ink on `model`.
    pub fn match_paper(self, model: Model) -> CellColours {
        let shared = model.spec().screen.spec().shared_colour_bits;
        CellColours { paper: self.paper & !shared | self.ink & shared, ..self }
    }
}

/// Lists the distinct `colours`, the most frequent first.
fn rank_colours(colours: impl Iterator<Item = u8>) -> Vec<u8> {
    let mut counts = [0usize; 16];
    for colour in colours {
        counts[usize::from(colour)] += 1;
    }
    let mut ranked: Vec<u8> = (0..16).filter(|&colour| counts[usize::from(colour)] > 0).collect();
    ranked.sort_by_key(|&colour| std::cmp::Reverse(counts[usize::from(colour)]));
    ranked
}

/// Gives each cell its more frequent colour as the paper.
fn split_cells(pixels: &Canvas<Option<u8>>, model: Model) -> Result<Canvas<CellImage>, ScreenError> {
    let palette = model.spec().video.palette();
    let mut images = Canvas::from_fn(pixels.width / 8, pixels.height / 8, |_| CellImage::default());
    for cell in images.points() {
        let create_error = |reason| ScreenError::ImpossibleCell { cell, reason };
        let indices: Option<Vec<u8>> = pixels.crop((8 * cell.0, 8 * cell.1), 8, 8).pixels.into_iter().collect();
        let indices = indices.ok_or_else(|| create_error("it has a colour that the machine lacks"))?;
        let (paper, ink) = match rank_colours(indices.iter().copied())[..] {
            [only] => (only, only),
            [paper, ink] => (paper, ink),
            _ => return Err(create_error("it has more than two colours")),
        };
        let requested = CellColours { ink, paper, is_flashing: false };
        let to_rgb = |colours: CellColours| [colours.ink, colours.paper].map(|colour| palette[usize::from(colour)]);
        let colours = [requested.match_ink(model), requested.match_paper(model)]
            .into_iter()
            .find(|&colours| to_rgb(colours) == to_rgb(requested));
        let colours = colours.ok_or_else(|| create_error("it mixes a bright and a normal colour"))?;
        let bitmap = std::array::from_fn(|y| {
            indices[8 * y..][..8].iter().fold(0, |row, &index| row << 1 | u8::from(index != paper))
        });
        images.set(cell, CellImage { bitmap, colours });
    }
    Ok(images)
}

/// Chooses the screen's paper. Without a paper for each cell, every cell of two colours must contain it.
fn choose_paper(images: &Canvas<CellImage>, model: Model) -> Result<u8, ScreenError> {
    let papers = images.pixels.iter().map(|image| image.find_solid_colour().unwrap_or(image.colours.paper));
    let mut candidates = rank_colours(papers);
    if !model.spec().screen.spec().has_cell_paper {
        candidates.extend(0..16);
        for cell in images.points().filter(|&cell| images.get(cell).find_solid_colour().is_none()) {
            let CellColours { ink, paper, .. } = images.get(cell).colours;
            candidates.retain(|colour| [ink, paper].contains(colour));
            if candidates.is_empty() {
                let reason = "neither of its two colours is the background that the cells before it share";
                return Err(ScreenError::ImpossibleCell { cell, reason });
            }
        }
    }
    Ok(candidates[0])
}

/// Of the cells with the same pixels, it prefers those that keep the pen of the cell before.
fn recognize_images(images: &Canvas<CellImage>, mut screen: Screen) -> Screen {
    let (model, adapter) = (screen.model, screen.adapter());
    let palette = model.spec().video.palette();
    let is_same = |first: u8, second: u8| palette[usize::from(first)] == palette[usize::from(second)];
    let (mut index, mut previous) = (GlyphIndex::new(model, &screen.glyphs), screen.mode.colours);
    for point in images.points() {
        let (image, blank) = (images.get(point), adapter.find_blank_colours(screen.mode, point.1));
        // A solid cell before highlighted text is a space of that text.
        let find_highlight = |colour: u8| {
            let mut later = (point.0..images.width).map(|x| images.get((x, point.1)));
            let next = later.find(|next| next.find_solid_colour().is_none_or(|other| !is_same(other, colour)))?;
            let is_text = next.find_solid_colour().is_none() && !next.colours.is_flashing;
            let colours = if is_same(next.colours.ink, blank.paper) { next.invert() } else { next }.colours;
            (adapter.spec().has_cell_paper && is_text && is_same(colours.paper, colour)).then_some(colours)
        };
        let image = match image.find_solid_colour() {
            Some(colour) if is_same(colour, blank.paper) => continue,
            Some(colour)
                if adapter.spec().has_cell_paper && is_same(colour, previous.paper) && !previous.is_flashing =>
            {
                CellImage { bitmap: [0; 8], colours: previous }
            }
            Some(colour) if let Some(colours) = find_highlight(colour) => CellImage { bitmap: [0; 8], colours },
            Some(ink) => CellImage { bitmap: SOLID, colours: CellColours { ink, ..blank }.match_paper(model) },
            None if is_same(image.colours.ink, blank.paper) => image.invert(),
            None => image,
        };
        let cell = index.recognize(&mut screen, image);
        previous = cell.colours;
        screen.cells.set(point, Some(cell));
    }
    screen
}
