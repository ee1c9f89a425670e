//! The duration of each Z80 instruction without contention. `x`, `y` and `z` are the octal digits of an opcode.

use super::disassemble::split_octal_digits;
use crate::cpu::CycleCount;

const PREFIX_CYCLES: u8 = 4;

/// `bytes` are the first four bytes of the instruction.
pub fn count_cycles(bytes: [u8; 4]) -> CycleCount {
    let (min, max) = match bytes {
        [0xCB, opcode, ..] => fixed(match split_octal_digits(opcode) {
            (1, _, 6) => 12,
            (_, _, 6) => 15,
            _ => 8,
        }),
        [0xED, opcode, ..] => count_ed_prefixed(opcode),
        [0xDD | 0xFD, 0xDD | 0xED | 0xFD, ..] => fixed(PREFIX_CYCLES),
        [0xDD | 0xFD, 0xCB, _, opcode] => fixed(if opcode >> 6 == 1 { 20 } else { 23 }),
        [0xDD | 0xFD, opcode, ..] => {
            let displacement_cycles = match split_octal_digits(opcode) {
                (1, 6, 6) => 0,
                (0, 6, 6) => 5,
                (0, 6, 4 | 5) | (1, 6, _) | (1 | 2, _, 6) => 8,
                _ => 0,
            };
            let (min, max) = count_unprefixed(opcode);
            (min + PREFIX_CYCLES + displacement_cycles, max + PREFIX_CYCLES + displacement_cycles)
        }
        [opcode, ..] => count_unprefixed(opcode),
    };
    CycleCount { min, max }
}

fn fixed(cycle_count: u8) -> (u8, u8) {
    (cycle_count, cycle_count)
}

fn count_unprefixed(opcode: u8) -> (u8, u8) {
    fixed(match split_octal_digits(opcode) {
        (0, 2, 0) => return (8, 13),
        (0, 4.., 0) => return (7, 12),
        (3, _, 0) => return (5, 11),
        (3, _, 4) => return (10, 17),
        (0, 3, 0) => 12,
        (0, y, 1) => [10, 11][y & 1],
        (0, y, 2) => [7, 7, 16, 13][y / 2],
        (0, _, 3) | (3, 7, 1) => 6,
        (0, 6, 4 | 5) | (3, 2 | 3, 3) | (3, _, 7) => 11,
        (1, 6, 6) | (3, 3 | 5, 1) => 4,
        (0, 6, 6) | (3, _, 1 | 2) | (3, 0, 3) => 10,
        (_, _, 6) | (1, 6, _) => 7,
        (3, 4, 3) => 19,
        (3, y, 5) => [11, 17][y & 1],
        _ => 4,
    })
}

fn count_ed_prefixed(opcode: u8) -> (u8, u8) {
    fixed(match split_octal_digits(opcode) {
        (2, 6.., 0..4) => return (16, 21),
        (2, 4.., 0..4) => 16,
        (1, y, 7) => [9, 9, 18, 8][y / 2],
        (1, _, z) => [12, 12, 15, 20, 8, 14, 8][z],
        _ => 8,
    })
}
