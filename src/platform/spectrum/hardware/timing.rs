//! ULA fetch timing and memory contention.

use crate::cpu::z80::TStates;
use crate::machine::VideoTiming;

pub const VIDEO_TIMING_48: VideoTiming = VideoTiming { clock_hz: 3_500_000, cycles_per_line: 224, line_count: 312 };
pub const VIDEO_TIMING_128: VideoTiming = VideoTiming { clock_hz: 3_546_900, cycles_per_line: 228, line_count: 311 };
pub const VIDEO_TIMING_2068: VideoTiming = VideoTiming { clock_hz: 3_528_000, cycles_per_line: 224, line_count: 262 };

/// A power of two above any frame's length, so that a mask replaces the bounds check.
const TABLE_SIZE: usize = 1 << 17;
const PAPER_LINES: TStates = 192;
const PAPER_CYCLES: TStates = 128;
/// More than the longest run of internal cycles.
const LEAD_CYCLES: TStates = 8;

/// The duration of a run of internal cycles, indexed by their count and by their starting position in `positions`.
static CONTENDED_CYCLES: [[u8; 256]; LEAD_CYCLES as usize] = {
    let mut table = [[0; 256]; LEAD_CYCLES as usize];
    let mut index = 256;
    while index < 256 * LEAD_CYCLES as usize {
        let (cycles, position) = (index / 256, index % 256);
        let elapsed = table[cycles - 1][position];
        table[cycles][position] =
            elapsed + contention_delay((position as TStates + elapsed as TStates).wrapping_sub(LEAD_CYCLES)) + 1;
        index += 1;
    }
    table
};

/// The ULA takes six T-states out of every eight while it fetches a line.
const fn contention_delay(cycle_of_line: TStates) -> u8 {
    if cycle_of_line < PAPER_CYCLES { 6u8.saturating_sub(cycle_of_line as u8 % 8) } else { 0 }
}

pub struct UlaTiming {
    pub frame_cycles: TStates,
    pub line_cycles: TStates,
    /// The T-state at which the top left pixel of the paper is displayed.
    pub first_pixel: TStates,
    pub interrupt_length: TStates,
    delays: [u8; TABLE_SIZE],
    /// For each T-state, its offset from [`LEAD_CYCLES`] before its line's contention starts; 0 outside contention.
    positions: [u8; TABLE_SIZE],
}

pub static TIMING_48: UlaTiming = UlaTiming::new(VIDEO_TIMING_48, 14_336, 32);
pub static TIMING_128: UlaTiming = UlaTiming::new(VIDEO_TIMING_128, 14_362, 36);
pub static TIMING_PLUS_3: UlaTiming = UlaTiming::for_gate_array(VIDEO_TIMING_128, 14_365, 32);
pub static TIMING_2068: UlaTiming = UlaTiming::new(VIDEO_TIMING_2068, 9169, 32);

impl UlaTiming {
    /// The gate array's delays start four T-states before each line's first pixel. Internal cycles have none.
    const fn for_gate_array(video: VideoTiming, first_pixel: TStates, interrupt_length: TStates) -> Self {
        const DELAYS: [u8; 8] = [1, 0, 7, 6, 5, 4, 3, 2];
        let mut timing = UlaTiming::new(video, first_pixel, interrupt_length);
        timing.delays = [0; TABLE_SIZE];
        let mut index = 0;
        while index < PAPER_LINES * PAPER_CYCLES {
            let time = first_pixel - 4 + index / PAPER_CYCLES * timing.line_cycles + index % PAPER_CYCLES;
            timing.delays[time as usize] = DELAYS[index as usize % 8];
            index += 1;
        }
        timing
    }

    const fn new(video: VideoTiming, first_pixel: TStates, interrupt_length: TStates) -> Self {
        let (mut delays, mut positions) = ([0; TABLE_SIZE], [0; TABLE_SIZE]);
        let line = video.cycles_per_line as TStates;
        let mut index = 0;
        while index < PAPER_LINES * (LEAD_CYCLES + PAPER_CYCLES) {
            let position = index % (LEAD_CYCLES + PAPER_CYCLES);
            let time =
                (first_pixel - 1 - LEAD_CYCLES + index / (LEAD_CYCLES + PAPER_CYCLES) * line + position) as usize;
            delays[time] = contention_delay(position.wrapping_sub(LEAD_CYCLES));
            positions[time] = position as u8;
            index += 1;
        }
        UlaTiming {
            frame_cycles: video.cycles_per_frame() as TStates,
            line_cycles: line,
            first_pixel,
            interrupt_length,
            delays,
            positions,
        }
    }

    /// Returns the first T-state from `now` on at which the ULA releases the bus.
    #[inline(always)]
    pub fn after_contention(&self, now: TStates) -> TStates {
        now + TStates::from(self.delays[now as usize % TABLE_SIZE])
    }

    /// Internal cycles are each contended as if they were an access.
    #[inline(always)]
    pub fn after_contended_cycles(&self, now: TStates, cycles: TStates) -> TStates {
        now + TStates::from(CONTENDED_CYCLES[cycles as usize][usize::from(self.positions[now as usize % TABLE_SIZE])])
    }

    /// Returns the pixel line and column that the ULA fetches at `now`, and whether it fetches the attribute.
    pub fn find_fetch(&self, now: TStates) -> Option<(u8, u8, bool)> {
        let elapsed = now.checked_sub(self.first_pixel)?;
        let (line, cycle) = (elapsed / self.line_cycles, elapsed % self.line_cycles);
        let slot = (cycle % 8).checked_sub(2).filter(|&slot| slot < 4 && line < PAPER_LINES && cycle < PAPER_CYCLES)?;
        Some((line as u8, (cycle / 8 * 2 + slot / 2) as u8, slot % 2 == 1))
    }
}
