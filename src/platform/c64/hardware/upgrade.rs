//! Continues a state that was saved on the first release of the built-in firmware.
//!
//! Every instruction has kept its address, so return addresses stay valid. Only a CPU that is inside a rewritten
//! sequence has registers that the new code does not expect.

use std::ops::Range;

use super::C64;
use crate::cpu::mos6510::Mos6510;
use crate::machine::Machine;

/// The SHA-1 hashes of that release's BASIC and KERNAL ROMs.
pub const RELEASED_ROM_CHECKSUMS: [&str; 2] =
    ["f36fef3d18636b36c68da0746f9bfbcd7f714236", "e5d25cb7e25c2ed55b6c87d7d481229a20c5927b"];

/// Sequences that only load constants and store registers, so that they can run again from their first instruction: in
/// `logarithm`, `doInput`, `makeString` and `setBasicMemory`.
const RESTARTED_SEQUENCES: [Range<u16>; 8] = [
    0xA981..0xA985,
    0xA988..0xA98C,
    0xA98F..0xA993,
    0xA996..0xA99A,
    0xA99D..0xA9A1,
    0xAD56..0xAD5B,
    0xAE17..0xAE23,
    0xAF1C..0xAF36,
];
/// The parts of `multiply` in which A and X have exchanged their roles.
const EXCHANGED_SEQUENCES: [Range<u16>; 3] = [0xA8EE..0xA907, 0xA90B..0xA90F, 0xA93E..0xA950];
/// More instructions than an interrupt handler runs in a frame.
const MAX_HANDLER_STEP_COUNT: usize = 10_000;

/// Returns the registers with which the new code continues, if `cpu` is inside a rewritten sequence.
fn convert_registers(mut cpu: Mos6510) -> Option<Mos6510> {
    if EXCHANGED_SEQUENCES.iter().any(|sequence| sequence.contains(&cpu.pc)) {
        (cpu.a, cpu.x) = (cpu.x, cpu.a);
    } else {
        cpu.pc = RESTARTED_SEQUENCES.iter().find(|sequence| sequence.contains(&cpu.pc))?.start;
    }
    Some(cpu)
}

impl C64 {
    /// If an interrupt handler is running and returns into a rewritten sequence, the machine first runs to that point.
    pub(super) fn upgrade_released_state(&mut self) {
        let (mut c64, mut instrumentation) = (self.clone(), self.create_instrumentation());
        for _ in 0..MAX_HANDLER_STEP_COUNT {
            if let Some(cpu) = convert_registers(c64.cpu).filter(|cpu| c64.is_rom(cpu.pc)) {
                *self = C64 { cpu, ..c64 };
                return;
            }
            if !c64.cpu.interrupt_disable {
                return;
            }
            c64.step(&mut instrumentation, &mut Vec::new());
        }
    }
}
