//! Boots the C64 and loads a program by typing commands.

use super::{C64, Roms, VideoStandard, serial};
use crate::machine::{Cycle, Instrumentation, Machine};

/// The screen editor's keyboard wait loop.
const KEY_WAIT: u16 = 0xE5CD;
/// BASIC is about to run a statement.
const STATEMENT: u16 = 0xA7ED;
/// The high byte of BASIC's line number, which is 255 in direct mode.
const LINE_HIGH: u16 = 0x3A;
const KEY_COUNT: u16 = 0xC6;
const KEY_BUFFER: u16 = 0x0277;
const KEY_BUFFER_LENGTH: usize = 10;
const BASIC_START: usize = 0x0801;
/// Longer than it takes to load all of memory.
const LOAD_TIMEOUT_CYCLES: Cycle = 12_000_000;

impl C64 {
    /// Boots a PAL C64 to the `READY.` prompt.
    pub fn boot(roms: Roms) -> C64 {
        C64::boot_with_standard(VideoStandard::Pal, roms)
    }

    pub fn boot_with_standard(standard: VideoStandard, roms: Roms) -> C64 {
        let mut c64 = C64::with_standard(standard, roms);
        let mut instrumentation = c64.create_instrumentation();
        c64.run_to_prompt(&mut instrumentation);
        c64
    }

    /// Types `LOAD"*",8,1` to load `prg`, and then RUN, or SYS if `prg` does not cover the start of BASIC. The disk is
    /// not used. Stops before the first statement, or before the first instruction of a program that starts itself by
    /// loading over a vector or the stack. Returns false if nothing started.
    pub fn autostart(&mut self, prg: &[u8]) -> bool {
        let [low, high, _, ..] = *prg else { return false };
        let start = usize::from(u16::from_le_bytes([low, high]));
        let loaded = start..(start + prg.len() - 2).min(0x1_0000);

        let mut instrumentation = self.create_instrumentation();
        self.serial.drive.next_load = Some(prg.into());
        self.type_line(b"LOAD\"*\",8,1\r", &mut instrumentation);
        instrumentation.set_trap(serial::ACPTR, true);
        self.run(self.cycle() + LOAD_TIMEOUT_CYCLES, &mut instrumentation);
        instrumentation.set_trap(serial::ACPTR, false);

        for address in loaded.clone().map(|address| address as u16).filter(|&address| !self.is_rom(address)) {
            instrumentation.set_trap(address, true);
        }
        instrumentation.set_trap(STATEMENT, true);
        if !self.run_to_prompt(&mut instrumentation) {
            return true;
        }
        let command = if loaded.contains(&BASIC_START) { "RUN".to_owned() } else { format!("SYS{start}") };
        let at_prompt = self.clone();
        // Bytes that `prg` loaded into screen memory are read as part of the line, unless a colon ends the command.
        let ends: &[&str] = if start < BASIC_START { &["\r", ":\r"] } else { &["\r"] };
        ends.iter().any(|end| {
            self.clone_from(&at_prompt);
            self.type_line(format!("{command}{end}").as_bytes(), &mut instrumentation);
            !self.run_to_prompt(&mut instrumentation)
        })
    }

    /// Types `line` through the keyboard buffer. The last chunk is left in the buffer.
    fn type_line(&mut self, line: &[u8], instrumentation: &mut Instrumentation) {
        for (index, keys) in line.chunks(KEY_BUFFER_LENGTH).enumerate() {
            if index > 0 {
                self.run_to_prompt(instrumentation);
            }
            self.poke_bytes(KEY_BUFFER, keys);
            self.poke(KEY_COUNT, keys.len() as u8);
        }
    }

    /// Returns true when the editor waits with an empty keyboard buffer. Returns false on a timeout or at any other
    /// trap, except a statement in direct mode.
    fn run_to_prompt(&mut self, instrumentation: &mut Instrumentation) -> bool {
        let deadline = self.cycle() + LOAD_TIMEOUT_CYCLES;
        instrumentation.set_trap(KEY_WAIT, true);
        let waiting = loop {
            match self.run(deadline, instrumentation).then(|| self.pc()) {
                Some(KEY_WAIT) if self.peek(KEY_COUNT) == 0 => break true,
                Some(KEY_WAIT) => {}
                Some(STATEMENT) if self.peek(LINE_HIGH) == 0xFF => {}
                _ => break false,
            }
        };
        instrumentation.set_trap(KEY_WAIT, false);
        waiting
    }
}
