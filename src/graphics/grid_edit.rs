//! The operations of the drawing tools, on a canvas of any cell type.

use super::{Canvas, PixelPosition};

/// A rectangle of cells that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridArea {
    pub origin: PixelPosition,
    pub width: usize,
    pub height: usize,
}

impl GridArea {
    pub fn from_corners(first: PixelPosition, second: PixelPosition) -> GridArea {
        GridArea {
            origin: (first.0.min(second.0), first.1.min(second.1)),
            width: first.0.abs_diff(second.0) + 1,
            height: first.1.abs_diff(second.1) + 1,
        }
    }

    /// The bottom right cell.
    pub fn last(self) -> PixelPosition {
        (self.origin.0 + self.width - 1, self.origin.1 + self.height - 1)
    }

    pub fn contains(self, (x, y): PixelPosition) -> bool {
        (self.origin.0..=self.last().0).contains(&x) && (self.origin.1..=self.last().1).contains(&y)
    }

    /// Yields the cells in row-major order.
    pub fn points(self) -> impl Iterator<Item = PixelPosition> {
        (0..self.width * self.height)
            .map(move |index| (self.origin.0 + index % self.width, self.origin.1 + index / self.width))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MirrorAxis {
    LeftRight,
    TopBottom,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GridEdit<T> {
    Line {
        from: PixelPosition,
        to: PixelPosition,
        value: T,
    },
    /// Draws the outline of `area`.
    Box {
        area: GridArea,
        value: T,
    },
    Fill {
        start: PixelPosition,
        value: T,
    },
    FillArea {
        area: GridArea,
        value: T,
    },
    /// Moves the cells of `area` to the origin `to`, and leaves `background` behind.
    Move {
        area: GridArea,
        to: PixelPosition,
        background: T,
    },
    Mirror {
        area: GridArea,
        axis: MirrorAxis,
    },
}

impl<T: Copy + Default + PartialEq> GridEdit<T> {
    pub fn apply(&self, canvas: &mut Canvas<T>) {
        match *self {
            GridEdit::Line { from, to, value } => canvas.draw_line(from, to, value),
            GridEdit::Box { area, value } => {
                let ((left, top), (right, bottom)) = (area.origin, area.last());
                for point in area.points().filter(|&(x, y)| x == left || x == right || y == top || y == bottom) {
                    canvas.set(point, value);
                }
            }
            GridEdit::Fill { start, value } => canvas.flood_fill(start, value),
            GridEdit::FillArea { area, value } => {
                canvas.paste(area.origin, &Canvas::from_fn(area.width, area.height, |_| value));
            }
            GridEdit::Move { area, to, background } => {
                let cells = canvas.crop(area.origin, area.width, area.height);
                GridEdit::FillArea { area, value: background }.apply(canvas);
                canvas.paste(to, &cells);
            }
            GridEdit::Mirror { area, axis } => {
                let (origin, last) = (area.origin, area.last());
                let mirrored = Canvas::from_fn(area.width, area.height, |(x, y)| match axis {
                    MirrorAxis::LeftRight => canvas.get((last.0 - x, origin.1 + y)),
                    MirrorAxis::TopBottom => canvas.get((origin.0 + x, last.1 - y)),
                });
                canvas.paste(origin, &mirrored);
            }
        }
    }
}
