//! The operations of the drawing tools.

use crate::graphics::{Canvas, GridEdit, PixelLayout, PixelPosition, Transform};

pub enum CanvasEdit {
    Tool(GridEdit<u8>),
    Transform(Transform),
    /// Pastes each canvas with its top-left corner at its position.
    Paste(Vec<(PixelPosition, Canvas)>),
}

impl CanvasEdit {
    pub(super) fn apply(&self, canvas: &mut Canvas, layout: PixelLayout) {
        match *self {
            CanvasEdit::Tool(ref edit) => edit.apply(canvas),
            CanvasEdit::Transform(transform) => *canvas = canvas.apply_transform(transform, layout.bits_per_pixel()),
            CanvasEdit::Paste(ref parts) => {
                for (position, part) in parts {
                    canvas.paste(*position, part);
                }
            }
        }
    }
}
