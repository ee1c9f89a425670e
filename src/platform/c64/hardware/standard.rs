//! The two video standards. Each has its own crystal, VIC-II and mains frequency.

use crate::common::Model;
use crate::machine::{Cycle, VideoTiming};

/// A save state stores the model and not the standard, so the fields of this type are not serialised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum VideoStandard {
    /// The 6569.
    #[default]
    Pal,
    /// The 6567R8.
    Ntsc,
}

impl VideoStandard {
    pub const ALL: [VideoStandard; 2] = [VideoStandard::Pal, VideoStandard::Ntsc];

    pub fn from_model(model: Model) -> VideoStandard {
        if model == Model::C64Ntsc { VideoStandard::Ntsc } else { VideoStandard::Pal }
    }

    pub fn model(self) -> Model {
        self.select(Model::C64, Model::C64Ntsc)
    }

    #[inline(always)]
    pub const fn select<T: Copy>(self, pal: T, ntsc: T) -> T {
        match self {
            VideoStandard::Pal => pal,
            VideoStandard::Ntsc => ntsc,
        }
    }

    pub const fn timing(self) -> VideoTiming {
        VideoTiming {
            clock_hz: self.select(985_248, 1_022_727),
            cycles_per_line: self.line_cycles() as u16,
            line_count: self.line_count(),
        }
    }

    #[inline(always)]
    pub const fn line_cycles(self) -> u8 {
        self.select(63, 65)
    }

    #[inline(always)]
    pub const fn line_pixels(self) -> u16 {
        8 * self.line_cycles() as u16
    }

    #[inline(always)]
    pub const fn line_count(self) -> u16 {
        self.select(312, 263)
    }

    pub const fn mains_hz(self) -> u64 {
        self.select(50, 60)
    }

    /// Returns the raster line of `cycle`, and the cycle within that line.
    #[inline(always)]
    pub fn to_raster_position(self, cycle: Cycle) -> (u16, u8) {
        // Programs poll the raster counter heavily, and constant divisors compile to multiplications.
        #[inline(always)]
        fn divide(standard: VideoStandard, cycle: Cycle) -> (u16, u8) {
            let line_cycles = Cycle::from(standard.line_cycles());
            ((cycle / line_cycles % Cycle::from(standard.line_count())) as u16, (cycle % line_cycles) as u8)
        }
        match self {
            VideoStandard::Pal => divide(VideoStandard::Pal, cycle),
            VideoStandard::Ntsc => divide(VideoStandard::Ntsc, cycle),
        }
    }

    /// The raster counter at a raster position. It wraps to 0 a cycle late.
    #[inline(always)]
    pub fn to_raster_counter(self, (line, cycle): (u16, u8)) -> u16 {
        if (line, cycle) == (0, 0) { self.line_count() - 1 } else { line }
    }
}
