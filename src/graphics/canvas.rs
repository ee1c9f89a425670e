//! A rectangle of pixel values or other cells, and the drawing operations on it.

pub type PixelPosition = (usize, usize);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Canvas<T = u8> {
    pub width: usize,
    pub height: usize,
    /// In row-major order.
    pub pixels: Vec<T>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transform {
    FlipHorizontal,
    FlipVertical,
    /// Rotates 90 degrees clockwise about the centre. A canvas that is not square is cropped.
    Rotate,
    /// Shifts right and down, wrapping at the edges.
    Shift(isize, isize),
    Invert,
    Clear,
}

impl<T: Copy + Default + PartialEq> Canvas<T> {
    pub fn from_fn(width: usize, height: usize, pixel: impl Fn(PixelPosition) -> T) -> Canvas<T> {
        Canvas {
            width,
            height,
            pixels: (0..width * height).map(|index| pixel((index % width, index / width))).collect(),
        }
    }

    /// Returns the pixel's value, or the default outside the canvas.
    pub fn get(&self, (x, y): PixelPosition) -> T {
        if x < self.width && y < self.height { self.pixels[y * self.width + x] } else { T::default() }
    }

    pub fn set(&mut self, (x, y): PixelPosition, value: T) {
        if x < self.width && y < self.height {
            self.pixels[y * self.width + x] = value;
        }
    }

    pub fn points(&self) -> impl Iterator<Item = PixelPosition> + use<T> {
        let width = self.width;
        (0..self.pixels.len()).map(move |index| (index % width, index / width))
    }

    pub fn crop(&self, (left, top): PixelPosition, width: usize, height: usize) -> Canvas<T> {
        Canvas::from_fn(width, height, |(x, y)| self.get((left + x, top + y)))
    }

    pub fn paste(&mut self, (left, top): PixelPosition, other: &Canvas<T>) {
        for (x, y) in other.points() {
            self.set((left + x, top + y), other.get((x, y)));
        }
    }

    pub fn draw_line(&mut self, from: PixelPosition, to: PixelPosition, value: T) {
        let steps = from.0.abs_diff(to.0).max(from.1.abs_diff(to.1)).max(1);
        for step in 0..=steps {
            let interpolate = |from: usize, to: usize| (from * (steps - step) + to * step + steps / 2) / steps;
            self.set((interpolate(from.0, to.0), interpolate(from.1, to.1)), value);
        }
    }

    /// Flood-fills the 4-connected region that contains `start`.
    pub fn flood_fill(&mut self, start: PixelPosition, value: T) {
        let (old, mut pending) = (self.get(start), vec![start]);
        while let Some((x, y)) = pending.pop() {
            if old != value && x < self.width && y < self.height && self.get((x, y)) == old {
                self.set((x, y), value);
                pending.extend([(x + 1, y), (x, y + 1), (x.wrapping_sub(1), y), (x, y.wrapping_sub(1))]);
            }
        }
    }
}

impl Canvas {
    /// `depth` is the number of bits per pixel, which is also a pixel's width on the screen.
    pub fn apply_transform(&self, transform: Transform, depth: usize) -> Canvas {
        let (width, height) = (self.width, self.height);
        let unshift =
            |index: usize, distance: isize, size: usize| (index as isize - distance).rem_euclid(size as isize) as usize;
        let margin = (width * depth) as isize / 2 - height as isize / 2;
        Canvas::from_fn(width, height, |(x, y)| match transform {
            Transform::FlipHorizontal => self.get((width - 1 - x, y)),
            Transform::FlipVertical => self.get((x, height - 1 - y)),
            Transform::Rotate => self.get((
                y.wrapping_add_signed(margin) / depth,
                (height - 1).wrapping_sub(x * depth).wrapping_add_signed(margin),
            )),
            Transform::Shift(right, down) => self.get((unshift(x, right, width), unshift(y, down, height))),
            Transform::Invert => self.get((x, y)) ^ ((1 << depth) - 1),
            Transform::Clear => 0,
        })
    }
}
