//! The VIC's registers, as the CPU sees them.

use serde::{Deserialize, Serialize};

use super::Vic;
use crate::machine::Cycle;

pub const SPRITE_X_HIGH: u8 = 0x10;
pub const CONTROL_1: u8 = 0x11;
pub const RASTER_LINE: u8 = 0x12;
const LIGHT_PEN_X: u8 = 0x13;
const LIGHT_PEN_Y: u8 = 0x14;
pub const SPRITE_ENABLE: u8 = 0x15;
pub const CONTROL_2: u8 = 0x16;
pub const SPRITE_EXPAND_Y: u8 = 0x17;
pub const MEMORY_POINTERS: u8 = 0x18;
pub const INTERRUPTS: u8 = 0x19;
const INTERRUPT_MASK: u8 = 0x1A;
pub const SPRITE_PRIORITY: u8 = 0x1B;
pub const SPRITE_MULTICOLOUR: u8 = 0x1C;
pub const SPRITE_EXPAND_X: u8 = 0x1D;
pub const SPRITE_COLLISIONS: u8 = 0x1E;
pub const BACKGROUND_COLLISIONS: u8 = 0x1F;
pub const BORDER_COLOUR: u8 = 0x20;
pub const BACKGROUND_COLOURS: u8 = 0x21;
pub const SPRITE_SHARED_COLOURS: u8 = 0x25;
pub const SPRITE_COLOURS: u8 = 0x27;

// Control 1.
pub const EXTENDED_COLOUR: u8 = 0x40;
pub const BITMAP: u8 = 0x20;
pub const DISPLAY_ENABLE: u8 = 0x10;
// Control 2.
pub const MULTICOLOUR: u8 = 0x10;
/// RSEL (25 rows) in control 1, and CSEL (40 columns) in control 2.
pub const FULL_SIZE: u8 = 0x08;

#[rustfmt::skip]
pub const NAMES: [&str; 0x2F] = [
    "sprite 0 X", "sprite 0 Y", "sprite 1 X", "sprite 1 Y", "sprite 2 X", "sprite 2 Y", "sprite 3 X", "sprite 3 Y",
    "sprite 4 X", "sprite 4 Y", "sprite 5 X", "sprite 5 Y", "sprite 6 X", "sprite 6 Y", "sprite 7 X", "sprite 7 Y",
    "sprite X high bits", "control 1", "raster", "light pen X", "light pen Y", "sprite enable", "control 2",
    "sprite expand Y", "memory pointers", "interrupts", "interrupt mask", "sprite priority", "sprite multicolour",
    "sprite expand X", "sprite-sprite collisions", "sprite-background collisions", "border", "background 0",
    "background 1", "background 2", "background 3", "sprite multicolour 0", "sprite multicolour 1",
    "sprite 0 colour", "sprite 1 colour", "sprite 2 colour", "sprite 3 colour", "sprite 4 colour", "sprite 5 colour",
    "sprite 6 colour", "sprite 7 colour",
];

/// The values last written.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct VicRegisters(#[serde(with = "crate::machine::state::long_array")] [u8; 64]);

impl std::ops::Index<u8> for VicRegisters {
    type Output = u8;

    #[inline(always)]
    fn index(&self, register: u8) -> &u8 {
        &self.0[usize::from(register & 63)]
    }
}

impl std::ops::IndexMut<u8> for VicRegisters {
    #[inline(always)]
    fn index_mut(&mut self, register: u8) -> &mut u8 {
        &mut self.0[usize::from(register & 63)]
    }
}

impl VicRegisters {
    pub(super) const RESET: VicRegisters = VicRegisters([0; 64]);

    pub fn sprite_x(&self, sprite: usize) -> u16 {
        u16::from_le_bytes([self[2 * sprite as u8], self[SPRITE_X_HIGH] >> sprite & 1])
    }

    pub fn sprite_y(&self, sprite: usize) -> u8 {
        self[2 * sprite as u8 + 1]
    }

    /// Whether the bit for `sprite` is set in `register`.
    pub fn is_sprite_bit_set(&self, register: u8, sprite: usize) -> bool {
        self[register] >> sprite & 1 != 0
    }

    pub fn colour(&self, register: u8) -> u8 {
        self[register] & 15
    }

    /// This and the next two offsets are relative to the VIC's bank.
    pub fn screen_offset(&self) -> u16 {
        u16::from(self[MEMORY_POINTERS] & 0xF0) << 6
    }

    pub fn character_offset(&self) -> u16 {
        u16::from(self[MEMORY_POINTERS] & 0x0E) << 10
    }

    pub fn bitmap_offset(&self) -> u16 {
        self.character_offset() & 0x2000
    }

    pub fn raster_compare(&self) -> u16 {
        u16::from_le_bytes([self[RASTER_LINE], self[CONTROL_1] >> 7])
    }

    pub fn interrupt_mask(&self) -> u8 {
        self[INTERRUPT_MASK] & 15
    }

    pub(super) fn latch_light_pen(&mut self, x: u8, y: u8) {
        self[LIGHT_PEN_X] = x;
        self[LIGHT_PEN_Y] = y;
    }
}

impl Vic {
    /// Whether the VIC must be synchronised before `register` is read in cycle `now`.
    #[inline]
    pub fn read_needs_sync(&self, register: u8, now: Cycle) -> bool {
        match register {
            SPRITE_COLLISIONS | BACKGROUND_COLLISIONS => self.next_collision_cycle(register) <= now + 1,
            _ => matches!(register, INTERRUPTS | LIGHT_PEN_X | LIGHT_PEN_Y),
        }
    }

    #[inline(always)]
    fn read_raster_counter(&self, now: Cycle) -> u16 {
        self.standard.to_raster_counter(self.standard.to_raster_position(now))
    }

    #[inline(always)]
    pub fn peek(&self, register: u8, now: Cycle) -> u8 {
        let stored = self.registers[register];
        match register {
            CONTROL_1 => stored & 0x7F | (self.read_raster_counter(now) >> 1) as u8 & 0x80,
            RASTER_LINE => self.read_raster_counter(now) as u8,
            CONTROL_2 => stored | 0xC0,
            MEMORY_POINTERS => stored | 0x01,
            INTERRUPTS => self.interrupt_flags | 0x70 | u8::from(self.irq.is_asserted()) << 7,
            SPRITE_COLLISIONS | BACKGROUND_COLLISIONS => self.pixels.collisions[usize::from(register & 1)].sprites,
            INTERRUPT_MASK | BORDER_COLOUR..=0x2E => stored | 0xF0,
            0x2F.. => 0xFF,
            _ => stored,
        }
    }

    #[inline(always)]
    pub fn read(&mut self, register: u8, now: Cycle) -> u8 {
        let value = self.peek(register, now);
        if let SPRITE_COLLISIONS | BACKGROUND_COLLISIONS = register {
            self.pixels.collisions[usize::from(register & 1)].clear(now);
        }
        self.dma.record_bus_value(self.standard, now, value);
        value
    }

    /// Writes `register` in the last cycle run.
    pub fn write(&mut self, register: u8, value: u8) {
        self.dma.record_bus_value(self.standard, self.clock.saturating_sub(1), value);
        match register {
            LIGHT_PEN_X | LIGHT_PEN_Y | SPRITE_COLLISIONS | BACKGROUND_COLLISIONS => {}
            INTERRUPTS => self.interrupt_flags &= !value,
            _ if self.registers[register] == value => {}
            _ => {
                self.flush_pending_write();
                if register < SPRITE_X_HIGH && register % 2 == 1 {
                    for y in [self.registers[register], value] {
                        self.sprites_by_y[usize::from(y)] ^= 1 << (register / 2);
                    }
                }
                self.registers[register] = value;
                self.pending_write = Some(register);
            }
        }
        match register {
            INTERRUPTS | INTERRUPT_MASK => self.raise_interrupts(0, self.clock),
            SPRITE_EXPAND_Y => self.dma.clear_y_expansion(!value, self.cycle),
            _ => {}
        }
    }

    /// Writes a colour register while there is no frame buffer, which needs no synchronisation.
    pub fn write_colour_without_sync(&mut self, register: u8, value: u8, now: Cycle) {
        self.dma.record_bus_value(self.standard, now, value);
        self.registers[register] = value;
        self.pixels.registers[register] = value;
    }

    /// Applies `pending_write` to the pixel pipeline immediately. Only a debugger can write twice in one cycle.
    fn flush_pending_write(&mut self) {
        if let Some(register) = self.pending_write {
            self.pixels.apply_whole_write(self.standard, register, &self.registers);
        }
    }
}
