//! The clock and the raster of a model.

use super::Cycle;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VideoTiming {
    /// The CPU's clock frequency.
    pub clock_hz: u64,
    pub cycles_per_line: u16,
    /// The number of raster lines in a frame, including the vertical blanking.
    pub line_count: u16,
}

impl VideoTiming {
    /// Returns the raster line of `cycle`, and the cycle within that line.
    pub fn to_raster_position(self, cycle: Cycle) -> (u16, u16) {
        let (offset, line_length) = (cycle % self.cycles_per_frame(), Cycle::from(self.cycles_per_line));
        ((offset / line_length) as u16, (offset % line_length) as u16)
    }

    pub const fn cycles_per_frame(self) -> Cycle {
        self.cycles_per_line as Cycle * self.line_count as Cycle
    }
}
