//! The drawing tools that depend on the shapes of glyphs: boxes with joined corners, and mirrors.

use super::recognition::GlyphIndex;
use super::{GlyphBitmap, Screen, ScreenCell, ScreenCells};
use crate::graphics::{GridArea, GridEdit, MirrorAxis};

impl Screen {
    /// Returns the cells after `edit`. A box in a line glyph gets corners, and a mirrored glyph becomes its mirror
    /// image if the font has that.
    pub fn apply_edit(&self, edit: &GridEdit<Option<ScreenCell>>) -> ScreenCells {
        let mut cells = self.cells.clone();
        edit.apply(&mut cells);
        match *edit {
            GridEdit::Box { area, value: Some(pen) } if self.is_line_glyph(pen.glyph) => {
                self.join_box(&mut cells, area, pen)
            }
            GridEdit::Mirror { area, axis } => self.mirror_glyphs(&mut cells, area, axis),
            _ => {}
        }
        cells
    }

    fn is_line_glyph(&self, glyph: u16) -> bool {
        let mut glyphs = self.adapter().spec().box_glyphs.as_flattened().iter();
        glyph != u16::from(self.adapter().spec().space_glyph) && glyphs.any(|&known| glyph == u16::from(known))
    }

    fn join_box(&self, cells: &mut ScreenCells, area: GridArea, pen: ScreenCell) {
        let spec = self.adapter().spec();
        let classify = |value: usize, first: usize, last: usize| match value {
            _ if first == last => 1,
            _ if value == first => 0,
            _ => 1 + usize::from(value == last),
        };
        for (x, y) in area.points() {
            let (column, row) = (classify(x, area.origin.0, area.last().0), classify(y, area.origin.1, area.last().1));
            let glyph = match (area.width, area.height) {
                (_, 1) => spec.box_glyphs[0][1],
                (1, _) => spec.box_glyphs[1][0],
                _ if (column, row) == (1, 1) => continue,
                _ => spec.box_glyphs[row][column],
            };
            let old = self
                .cells
                .get((x, y))
                .filter(|old| spec.junction_glyphs.iter().any(|&known| old.glyph == u16::from(known)));
            let junction = old.and_then(|old| {
                let (new, old) = (self.glyphs[usize::from(glyph)], self.glyphs[usize::from(old.glyph)]);
                let union: GlyphBitmap = std::array::from_fn(|row| new[row] | old[row]);
                spec.junction_glyphs.iter().find(|&&junction| self.glyphs[usize::from(junction)] == union)
            });
            cells.set((x, y), Some(ScreenCell { glyph: (*junction.unwrap_or(&glyph)).into(), ..pen }));
        }
    }

    fn mirror_glyphs(&self, cells: &mut ScreenCells, area: GridArea, axis: MirrorAxis) {
        let index = GlyphIndex::new(self.model, &self.glyphs);
        for point in area.points() {
            let Some(cell) = cells.get(point) else { continue };
            let bitmap = self.glyphs[usize::from(cell.glyph)];
            let mirrored = match axis {
                MirrorAxis::LeftRight => bitmap.map(u8::reverse_bits),
                MirrorAxis::TopBottom => std::array::from_fn(|row| bitmap[7 - row]),
            };
            if mirrored != bitmap
                && let Some(glyph) = index.find_glyph(&mirrored)
            {
                cells.set(point, Some(ScreenCell { glyph, ..cell }));
            }
        }
    }
}
