//! ROM hooks that replace the KERNAL's serial bus routines and connect them to the [`Drive`].

use serde::{Deserialize, Serialize};

use super::bus::ExactBus;
use super::datasette::{self, Datasette, INPUT_DEVICE, OUTPUT_DEVICE};
use super::drive::Drive;
use super::memory::{C64Memory, COPY_MATCH_LENGTH};
use crate::cpu::mos6510::{InterruptPoll, Mos6510, Mos6510Bus};

const TALK: u16 = 0xED09;
const LISTEN: u16 = 0xED0C;
const SECOND: u16 = 0xEDB9;
const TKSA: u16 = 0xEDC7;
const CIOUT: u16 = 0xEDDD;
const UNTLK: u16 = 0xEDEF;
const UNLSN: u16 = 0xEDFE;
pub const ACPTR: u16 = 0xEE13;
pub const HOOK_ADDRESSES: [u16; 8] = [TALK, LISTEN, SECOND, TKSA, CIOUT, UNTLK, UNLSN, ACPTR];

const DEVICE: u8 = 8;
/// Port A of CIA 2.
const SERIAL_PORT: u16 = 0xDD00;
pub const RTS: u8 = 0x60;

/// BASIC's ST, and its bits.
pub const STATUS: u16 = 0x90;
const TIMED_OUT: u8 = 0x02;
pub const END_OF_FILE: u8 = 0x40;
const NOT_PRESENT: u8 = 0x80;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct SerialBus {
    pub drive: Drive,
    /// Whether the last TALK or LISTEN was for the drive.
    is_drive_addressed: bool,
}

/// Whether a hooked routine starts at `pc`, in the ROM or in a RAM copy of it.
#[inline]
pub fn is_hooked_routine(pc: u16, memory: &C64Memory) -> bool {
    (TALK..=ACPTR).contains(&pc) && HOOK_ADDRESSES.contains(&pc) && memory.has_rom_code(pc, COPY_MATCH_LENGTH)
}

impl SerialBus {
    pub fn new() -> Self {
        SerialBus { drive: Drive::new(), is_drive_addressed: false }
    }

    /// Emulates the routine at `cpu.pc` and its RTS as one instruction.
    pub fn run_hook(&mut self, cpu: &mut Mos6510, bus: &mut ExactBus, datasette: &mut Datasette) -> InterruptPoll {
        let routine = cpu.pc;
        bus.fetch(routine);
        if let TALK | LISTEN = routine {
            self.is_drive_addressed = cpu.a & 31 == DEVICE;
        }
        let mut status = 0;
        match routine {
            ACPTR => {
                let sent = match datasette::is_selected(bus, INPUT_DEVICE) {
                    true => datasette.send(),
                    false if self.is_drive_addressed => self.drive.send(),
                    false => None,
                };
                // After a timeout, the KERNAL's A holds the port with the bus lines released.
                cpu.a = sent.map_or(bus.peek(SERIAL_PORT) & 7 | 0xC0, |(byte, _)| byte);
                status = sent.map_or(END_OF_FILE | TIMED_OUT, |(_, last)| if last { END_OF_FILE } else { 0 });
            }
            CIOUT if datasette::is_selected(bus, OUTPUT_DEVICE) => datasette.receive(cpu.a),
            UNTLK | UNLSN if !self.is_drive_addressed => {}
            _ if !self.is_drive_addressed => status = NOT_PRESENT,
            SECOND | TKSA => self.drive.select_channel(cpu.a),
            CIOUT => self.drive.receive(cpu.a),
            UNLSN => self.drive.unlisten(),
            _ => {}
        }
        if status != 0 {
            bus.store(STATUS, bus.peek(STATUS) | status);
        }
        // All the routines return with carry clear and interrupts enabled.
        cpu.set_p(cpu.p() & !0x05);
        cpu.update_nz(cpu.a);
        cpu.execute(bus, RTS)
    }
}
