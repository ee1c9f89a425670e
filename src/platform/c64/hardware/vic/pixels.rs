//! The VIC's second stage: sprite output and collision detection. Pixel 8n of a line is the first of cycle n.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::graphics::GraphicsSequencer;
use super::registers::*;
use super::sequence::CycleRange;
use super::shifter::{Shifter, SpriteConfig, SpriteRun};
use super::sprite_dma::{completed_sprites, display_start_cycle};
use super::{Vic, VideoStandard, sprite_indices};
use crate::machine::{Cycle, FrameBuffer};

/// The pixel at which a sprite's X is 0.
const SPRITE_X_ORIGIN: u16 = 112;
/// A pixel far past the end of any line.
const NEVER: u16 = 1008;
/// An NTSC line has 520 pixels but only 512 X coordinates, because the eight coordinates below this one repeat.
const NTSC_REPEAT_END_X: u16 = 0x188;
/// In one line, a sprite can output the end of one row, a repeated pixel, and all or part of two more rows.
const MAX_RUN_COUNT: usize = 8 * 4;

const WITH_SPRITES: usize = 0;
const WITH_BACKGROUND: usize = 1;
const COLLISION_INTERRUPTS: [u8; 2] = [0x04, 0x02];

/// The pixel at which the sprite display flags reach this stage.
#[inline(always)]
fn display_latch_pixel(standard: VideoStandard) -> u16 {
    8 * u16::from(display_start_cycle(standard)) + 12
}

/// Returns the first pixel whose X coordinate is `x`, or [`NEVER`].
fn to_start_pixel(standard: VideoStandard, x: u16) -> u16 {
    let distance = x + if x >= NTSC_REPEAT_END_X { standard.select(0, 8) } else { 0 };
    if distance < standard.line_pixels() { (distance + SPRITE_X_ORIGIN) % standard.line_pixels() } else { NEVER }
}

/// Returns the X coordinate of `pixel`, which may be in the next line.
pub fn to_sprite_x(standard: VideoStandard, pixel: u16) -> u16 {
    let distance = (pixel + standard.line_pixels() - SPRITE_X_ORIGIN) % standard.line_pixels();
    distance - if distance >= NTSC_REPEAT_END_X { standard.select(0, 8) } else { 0 }
}

#[derive(Clone, Copy, Debug, Default, Hash, Serialize, Deserialize)]
pub struct CollisionRegister {
    pub sprites: u8,
    /// The cycle after the last read, throughout which the register is held clear.
    clearing_cycle: Cycle,
}

impl CollisionRegister {
    pub fn clear(&mut self, now: Cycle) {
        *self = CollisionRegister { sprites: 0, clearing_cycle: now + 1 };
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PixelPipeline {
    /// The register values, delayed to this stage.
    pub registers: VicRegisters,
    pub graphics: GraphicsSequencer,
    pub shifters: [Shifter; 8],
    /// The pixel at which the raster position matches each sprite's X, or [`NEVER`].
    start_pixels: [u16; 8],
    /// The mask of sprites that start at their X position; `running` is the mask of those that have started.
    shown: u8,
    running: u8,
    pub collisions: [CollisionRegister; 2],
    /// Scratch space for the sprites' pixels in a span.
    #[serde(skip)]
    runs: [SpriteRun; MAX_RUN_COUNT],
}

/// The pixel offsets in the next cycle at which each part of a write to `register` takes effect.
fn write_delays(register: u8) -> &'static [u16] {
    match register {
        CONTROL_1 => &[4, 6],
        CONTROL_2 => &[4, 7],
        SPRITE_PRIORITY | SPRITE_EXPAND_X => &[6],
        SPRITE_MULTICOLOUR => &[7],
        BORDER_COLOUR.. => &[1],
        _ => &[8],
    }
}

impl PixelPipeline {
    pub fn new() -> Self {
        PixelPipeline {
            registers: VicRegisters::RESET,
            graphics: GraphicsSequencer::new(),
            shifters: Default::default(),
            start_pixels: [SPRITE_X_ORIGIN; 8],
            shown: 0,
            running: 0,
            collisions: Default::default(),
            runs: [SpriteRun::default(); MAX_RUN_COUNT],
        }
    }

    pub fn active_sprites(&self) -> u8 {
        self.shown | self.running
    }

    /// A bit for each cycle whose graphics fetch could decide a collision, from cycle `from` of this line on.
    #[inline(always)]
    pub fn compute_required_fetches(&self, from: u8) -> u64 {
        // A wide sprite covers seven cells. Each is fetched two cycles ahead, and can be scrolled into the next.
        const UNDER_SPRITE: u64 = (1 << 11) - 1;
        let uncollided = !self.collisions[WITH_BACKGROUND].sprites;
        let running = if self.running & uncollided != 0 { UNDER_SPRITE << from } else { 0 };
        sprite_indices(self.shown & uncollided).fold(running, |cycles, sprite| {
            let length = if self.registers.is_sprite_bit_set(SPRITE_EXPAND_X, sprite) { 0 } else { 3 };
            cycles | (UNDER_SPRITE >> length).unbounded_shl((self.start_pixels[sprite] / 8).into()) >> 3
        })
    }

    /// The number of pixels from `pixel` for which the collision register `register` cannot change.
    #[inline(always)]
    pub fn pixels_until_next_collision(&self, standard: VideoStandard, register: u8, pixel: u16) -> u16 {
        let distance_to =
            |event: u16| if event >= pixel { event - pixel } else { event + standard.line_pixels() - pixel };
        if register == SPRITE_COLLISIONS && self.active_sprites().count_ones() < 2 {
            distance_to(display_latch_pixel(standard))
        } else if self.running != 0 {
            0
        } else {
            sprite_indices(self.shown)
                .map(|sprite| distance_to(self.start_pixels[sprite]))
                .fold(distance_to(display_latch_pixel(standard)), u16::min)
        }
    }

    /// Returns the interrupt bit that a collision would set, or 0: only the first collision since `register` was read
    /// interrupts.
    pub fn armed_collision_interrupt(&self, register: u8) -> u8 {
        let kind = usize::from(register & 1);
        if self.collisions[kind].sprites == 0 { COLLISION_INTERRUPTS[kind] } else { 0 }
    }

    pub fn apply_whole_write(&mut self, standard: VideoStandard, register: u8, registers: &VicRegisters) {
        for &delay in write_delays(register) {
            self.apply_write(standard, register, registers[register], delay);
        }
    }

    /// Applies the part of a write to `register` that is due at `pixel`.
    fn apply_write(&mut self, standard: VideoStandard, register: u8, value: u8, pixel: u16) {
        let mode = self.graphics.mode;
        match (register, pixel % 8) {
            // Mode bits rise two pixels sooner than they fall.
            (CONTROL_1, 4) => self.graphics.mode = mode | value & (EXTENDED_COLOUR | BITMAP),
            (CONTROL_1, _) => self.graphics.mode = mode & (value | MULTICOLOUR),
            (CONTROL_2, 4) => self.graphics.mode = mode & !MULTICOLOUR | value & MULTICOLOUR,
            (CONTROL_2, _) => self.graphics.set_bit_pairing(value & MULTICOLOUR != 0, pixel),
            (SPRITE_MULTICOLOUR, _) => {
                for sprite in sprite_indices(value ^ self.registers[register]) {
                    self.shifters[sprite].change_colour_mode();
                }
            }
            _ => {}
        }
        self.registers[register] = value;
        if register <= SPRITE_X_HIGH {
            for sprite in sprite_indices(if register == SPRITE_X_HIGH { 0xFF } else { 1 << (register / 2) }) {
                self.start_pixels[sprite] = to_start_pixel(standard, self.registers.sprite_x(sprite));
            }
        }
    }

    /// Runs the sprites over the pixels `from..to`, and returns the number of entries written to `runs`, lowest sprite
    /// first. Sprites outside the mask `required` may be omitted.
    #[inline(always)]
    fn shift_sprites(&mut self, standard: VideoStandard, fetching: u8, required: u8, from: u16, to: u16) -> usize {
        let starts_in_span = |sprite: &usize| (from..to).contains(&self.start_pixels[*sprite]);
        let shifting = sprite_indices(self.shown)
            .filter(starts_in_span)
            .fold(self.running, |sprites, sprite| sprites | 1 << sprite);
        // A row is loaded in the middle of the cycle that fetches its last byte.
        let loading =
            completed_sprites(standard, ((from + 3) / 8) as u8, ((to + 3) / 8) as u8) & (fetching | self.shown);
        for sprite in sprite_indices(loading & !shifting) {
            self.shifters[sprite].load();
        }
        let mut count = 0;
        for sprite in sprite_indices(shifting) {
            let (registers, shifter) = (&self.registers, &mut self.shifters[sprite]);
            let style = SpriteConfig {
                standard,
                start: if self.shown >> sprite & 1 != 0 { self.start_pixels[sprite] } else { NEVER },
                wide: registers.is_sprite_bit_set(SPRITE_EXPAND_X, sprite),
                multicolour: registers.is_sprite_bit_set(SPRITE_MULTICOLOUR, sprite),
                needs_pixels: required >> sprite & 1 != 0,
            };
            shifter.run(sprite, style, from, to, |run| {
                self.runs[count] = run;
                count += 1;
            });
            self.running = self.running & !(1 << sprite) | u8::from(shifter.running) << sprite;
        }
        count
    }

    /// The mask of sprites whose pixels could still set a bit in a collision register.
    #[inline(always)]
    fn collision_candidates(&self) -> u8 {
        let active = self.active_sprites();
        let can_collide = active & !self.collisions[WITH_SPRITES].sprites != 0 && !active.is_power_of_two();
        if can_collide { active } else { !self.collisions[WITH_BACKGROUND].sprites }
    }

    /// Whether a stored value is possible.
    pub fn is_valid(&self, standard: VideoStandard) -> bool {
        let is_shifter_valid = |(sprite, shifter): (usize, &Shifter)| {
            shifter.is_valid() && shifter.running == (self.running >> sprite & 1 != 0)
        };
        self.graphics.is_valid()
            && self.start_pixels.iter().all(|&pixel| pixel < standard.line_pixels() || pixel == NEVER)
            && self.shifters.iter().enumerate().all(is_shifter_valid)
    }
}

impl Hash for PixelPipeline {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.shifters, self.shown, self.collisions).hash(state);
    }
}

impl Vic {
    #[inline(always)]
    pub fn is_collision_irq_enabled(&self) -> bool {
        COLLISION_INTERRUPTS.iter().any(|source| self.registers.interrupt_mask() & source != 0)
    }

    pub(super) fn run_pixels(
        &mut self,
        cycle_range: CycleRange,
        pending_write: Option<u8>,
        mut frame_buffer: Option<&mut FrameBuffer>,
    ) {
        let (mut from, to) = (8 * u16::from(cycle_range.from), 8 * u16::from(cycle_range.to));
        if let Some(register) = pending_write {
            for pixel in write_delays(register).iter().map(|delay| to - 8 + delay) {
                self.run_span(from, pixel, frame_buffer.as_deref_mut());
                self.pixels.apply_write(self.standard, register, self.registers[register], pixel);
                from = pixel;
            }
        }
        self.run_span(from, to, frame_buffer);
    }

    fn run_span(&mut self, mut from: u16, to: u16, mut frame_buffer: Option<&mut FrameBuffer>) {
        let latch_pixel = display_latch_pixel(self.standard);
        if self.pixels.shown != self.dma.showing && (from..to).contains(&latch_pixel) {
            self.run_uniform_span(from, latch_pixel, frame_buffer.as_deref_mut());
            from = latch_pixel;
            self.pixels.shown = self.dma.showing;
        }
        self.run_uniform_span(from, to, frame_buffer);
    }

    /// Runs the pixels `from..to`, in which no register or display flag changes.
    fn run_uniform_span(&mut self, from: u16, to: u16, frame_buffer: Option<&mut FrameBuffer>) {
        let required = if frame_buffer.is_some() { 0xFF } else { self.pixels.collision_candidates() };
        let runs = self.pixels.shift_sprites(self.standard, self.dma.fetching, required, from, to);
        if runs > 0 {
            self.detect_collisions(runs);
        }
        if let Some(frame_buffer) = frame_buffer {
            self.render_span(from, to, &self.pixels.runs[..runs], frame_buffer);
        }
    }

    fn detect_collisions(&mut self, runs: usize) {
        let (runs, before) = (&self.pixels.runs[..runs], self.pixels.collisions);
        // For each collision register: the sprite mask, and the first pixel with a collision.
        let mut found = before.map(|collisions| (collisions.sprites, u16::MAX));
        let mut record_overlap = |kind: usize, sprites: u8, start: u16, overlap: u64| {
            let clear_end = if before[kind].clearing_cycle == self.clock { 8 * u16::from(self.cycle + 1) } else { 0 };
            let overlap = overlap & u64::MAX.unbounded_shr(clear_end.saturating_sub(start).into());
            if overlap != 0 {
                found[kind] = (found[kind].0 | sprites, found[kind].1.min(start + overlap.leading_zeros() as u16));
            }
        };
        // A bit for each cycle that the previous runs overlap. Bit 62 also stands for the later cycles.
        let mut covered = 0;
        for (index, run) in runs.iter().enumerate() {
            let (sprite, opaque) = (1 << run.sprite, run.opaque_mask());
            let length = 64 - opaque.trailing_zeros() as u16;
            let cycles = (1u64 << (run.start + length).div_ceil(8).min(63)) - (1 << (run.start / 8).min(62));
            if before[WITH_BACKGROUND].sprites & sprite == 0 {
                let foreground = self.pixels.graphics.compute_foreground_mask(run.start, length);
                record_overlap(WITH_BACKGROUND, sprite, run.start, opaque & foreground);
            }
            let others = if covered & cycles != 0 { &runs[..index] } else { &[] };
            covered |= cycles;
            let is_new_collision =
                |other: &SpriteRun| (sprite | 1 << other.sprite) & !before[WITH_SPRITES].sprites != 0;
            for other in others.iter().filter(|other| other.start.abs_diff(run.start) < 64 && is_new_collision(other)) {
                let start = run.start.max(other.start);
                let overlap = opaque << (start - run.start) & other.opaque_mask() << (start - other.start);
                record_overlap(WITH_SPRITES, sprite | 1 << other.sprite, start, overlap);
            }
        }
        let order = if found[0].1 <= found[1].1 { [0, 1] } else { [1, 0] };
        for kind in order {
            let (sprites, pixel) = found[kind];
            self.pixels.collisions[kind].sprites = sprites;
            if before[kind].sprites == 0 && sprites != 0 {
                self.raise_interrupts(
                    COLLISION_INTERRUPTS[kind],
                    self.clock + Cycle::from(pixel / 8) - Cycle::from(self.cycle),
                );
            }
        }
    }
}
