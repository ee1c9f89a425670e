//! ROM hooks that replace LD-BYTES and SA-BYTES, transferring a whole tape block at once.

use super::bus::InstrumentedBus;
use super::config::{Chipset, SpectrumConfig};
use crate::cpu::z80::{RegisterPair, TStates, Z80, Z80Bus};
use crate::formats::tape::HEADER_FLAG;

pub const HOOK_CYCLES: TStates = 4;

pub struct TapeRoutines {
    /// Where LD-BYTES starts to read the tape, with the expected flag byte in A' and the carry of F' clear for VERIFY.
    pub load_start: u16,
    /// The last instructions of LD-BYTES, which report success if H is 0.
    load_exit: u16,
    pub save_start: u16,
    save_exit: u16,
}

const SINCLAIR_ROUTINES: TapeRoutines =
    TapeRoutines { load_start: 0x056C, load_exit: 0x05DF, save_start: 0x04D0, save_exit: 0x053E };
/// In the extension ROM.
const TIMEX_ROUTINES: TapeRoutines =
    TapeRoutines { load_start: 0x0112, load_exit: 0x0185, save_start: 0x0076, save_exit: 0x00E4 };

impl SpectrumConfig {
    pub fn tape_routines(&self) -> &'static TapeRoutines {
        if self.chipset == Chipset::Scld { &TIMEX_ROUTINES } else { &SINCLAIR_ROUTINES }
    }
}

/// Runs the hook at `cpu.pc`. Returns false if the ROM's own code must run instead.
pub fn run_hook(cpu: &mut Z80, bus: &mut InstrumentedBus, now: TStates) -> bool {
    let routines = bus.ports.config.tape_routines();
    if cpu.pc == routines.load_start
        && bus.ports.sees_tape_rom()
        && let Some(block) = bus.ports.tape.take_block()
    {
        load_block(&block, cpu, bus, now);
        cpu.pc = routines.load_exit;
    } else if cpu.pc == routines.save_start && bus.ports.sees_tape_rom() {
        save_block(cpu, bus);
        cpu.pc = routines.save_exit;
    } else {
        return false;
    }
    true
}

fn load_block(block: &[u8], cpu: &mut Z80, bus: &mut InstrumentedBus, now: TStates) {
    let [flag, flags] = cpu.pair(RegisterPair::AF2).to_be_bytes();
    let (start, length) = (cpu.pair(RegisterPair::IX), cpu.pair(RegisterPair::DE));
    let (mut byte_count, mut is_valid) = (0, block.first() == Some(&flag));
    for &byte in block.iter().skip(1).take(if is_valid { length.into() } else { 0 }) {
        let address = start.wrapping_add(byte_count);
        if flags & 1 != 0 {
            bus.write(address, byte, now);
        } else if bus.read(address) != byte {
            break;
        }
        byte_count += 1;
    }
    let checked = block.get(..usize::from(length) + 2);
    is_valid &= byte_count == length && checked.is_some_and(|bytes| bytes.iter().fold(0, |sum, byte| sum ^ byte) == 0);
    bus.ports.tape.may_rewind |= is_valid && flag != HEADER_FLAG;
    cpu.set_pair(RegisterPair::IX, start.wrapping_add(byte_count));
    cpu.set_pair(RegisterPair::DE, length - byte_count);
    cpu.set_pair(
        RegisterPair::HL,
        u16::from_be_bytes([u8::from(!is_valid), checked.map_or(0, |bytes| bytes[bytes.len() - 1])]),
    );
}

fn save_block(cpu: &mut Z80, bus: &mut InstrumentedBus) {
    let (start, length) = (cpu.pair(RegisterPair::IX), cpu.pair(RegisterPair::DE));
    let mut block = vec![cpu.a()];
    block.extend((0..length).map(|offset| bus.read(start.wrapping_add(offset))));
    block.push(block.iter().fold(0, |sum, byte| sum ^ byte));
    bus.ports.tape.record_block(block.into());
    cpu.set_pair(RegisterPair::IX, start.wrapping_add(length).wrapping_add(1));
    cpu.set_pair(RegisterPair::DE, 0xFFFF);
}
