//! Boots a Spectrum and starts loading a tape or disk by typing commands.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::config::Chipset;
use super::paging::{ALL_RAM, PAGING_LOCK, PagingPorts, SHADOW_SCREEN};
use super::{KEYBOARD, Spectrum};
use crate::common::Model;
use crate::formats::dsk::DskImage;
use crate::machine::{InputState, Machine};
use crate::platform::spectrum::interpreter::start_direct_command;
use crate::platform::spectrum::rom_layout::RomLayout;
use crate::platform::spectrum::system_variables::{
    BANK678, BANKM, ERR_NR, ERR_SP, FLAGS, LODDRV, MSTBOT, RAMTOP, SAVDRV,
};

/// `LOAD ""` in 48 BASIC.
const LOAD_COMMAND_KEYS: &str = "j\"\"\n";
/// The loader is the first item of every menu.
const MENU_LOADER_KEYS: &str = "\n";
/// `LOAD ""`, tokenised.
const LOAD_COMMAND: &[u8] = b"\xEF\"\"";
/// The time in which the 48K's editor becomes ready for a key.
const EDITOR_START_FRAMES: u64 = 100;
/// The +3 tries its disk before its tape.
const RUN_TIMEOUT_SECONDS: u64 = 15;
const EDITOR_STACK: u16 = 0x5BFF;
/// Port $7FFD with the editor ROM and bank 7.
const EDITOR_PAGING: u8 = 0x07;
/// The code in RAM that 128 BASIC calls to switch between its ROMs.
const ROM_SWAP_ROUTINE: Range<u16> = 0x5B00..0x5B14;
pub const FLAGS_128_MODE: u8 = 0x10;
const NO_ERROR: u8 = 0xFF;
const GO_SUB_END_MARKER: u8 = 0x3E;

impl Spectrum {
    /// Boots to the copyright message, or to the menu. Without the ROMs of `model`, boots its nearest model.
    pub fn boot(model: Model) -> Spectrum {
        static READY: [OnceLock<Spectrum>; Model::ALL.len()] = [const { OnceLock::new() }; _];
        let model = model.find_bootable_model();
        let boot = || {
            let mut machine = Spectrum::new(model);
            machine.run_frames(machine.state.ports.config.boot_frames);
            machine
        };
        READY[model as usize].get_or_init(boot).clone()
    }

    /// Boots and runs `LOAD ""`, or the menu's loader, until the ROM waits for a tape block.
    pub fn boot_to_tape_loader(model: Model) -> Spectrum {
        static LOADING: [OnceLock<Spectrum>; Model::ALL.len()] = [const { OnceLock::new() }; _];
        let model = model.find_bootable_model();
        let boot_and_load = || {
            let mut machine = Spectrum::boot(model);
            machine.type_text(if machine.state.ports.has_paging() { MENU_LOADER_KEYS } else { LOAD_COMMAND_KEYS });
            machine.run_to_tape_loader();
            // The +3's loader leaves the error of its empty drive, which would replace the program's "0 OK".
            machine.poke(ERR_NR, NO_ERROR);
            machine
        };
        LOADING[model as usize].get_or_init(boot_and_load).clone()
    }

    /// Boots a +3, and selects its menu's loader with `disk` in the drive.
    pub fn boot_from_disk(disk: DskImage) -> Spectrum {
        let mut machine = Spectrum::boot(Model::SpectrumPlus3);
        machine.insert_disk(disk, true);
        machine.type_text(MENU_LOADER_KEYS);
        machine
    }

    /// Does nothing on a model without a drive. If `is_program_disk`, the disk becomes [`Machine::read_medium`].
    pub fn insert_disk(&mut self, disk: DskImage, is_program_disk: bool) {
        if let Some(controller) = &mut self.state.ports.disk_controller {
            (controller.disk, controller.is_program_disk) = (Some(Arc::new(disk)), is_program_disk);
        }
    }

    /// In +3 BASIC, makes LOAD and SAVE use `drive`: `b'A'`, or `b'T'` for the tape.
    pub fn set_default_drive(&mut self, drive: u8) {
        if self.state.ports.config.chipset == Chipset::GateArray && self.is_in_128_basic() {
            self.poke(LODDRV, drive);
            self.poke(SAVDRV, drive);
        }
    }

    /// Interrupts the running program and executes `LOAD ""` without a reset. That keeps all RAM except the screen,
    /// the BASIC program and its variables.
    pub fn restart_tape_loader(mut self) -> Spectrum {
        let layout = RomLayout::of(self.model());
        self.state.cpu = Spectrum::boot(self.model()).state.cpu;
        // The booted machine is stopped inside the interrupt handler, and the ROM needs interrupts to scan the keyboard.
        self.state.cpu.iff1 = true;
        self.state.cpu.iff2 = true;
        self.state.cpu.halted = false;
        match &layout.editor {
            Some(editor) if self.is_in_128_basic() => match editor.tape_loader {
                Some(tape_loader) => {
                    // The editor runs with its own bank and stack, and keeps BASIC's stack pointer in a variable.
                    self.state.ports.set_paging(PagingPorts { port_7ffd: EDITOR_PAGING, ..PagingPorts::default() });
                    self.poke(BANKM, EDITOR_PAGING);
                    self.poke_word(editor.saved_stack_pointer, self.peek_word(RAMTOP).wrapping_add(1));
                    self.state.cpu.sp = EDITOR_STACK;
                    self.state.cpu.pc = tape_loader;
                }
                None => {
                    self.state.ports.set_paging(PagingPorts::default());
                    self.page_rom(editor.interpreter_rom);
                    self.store_paging_variables();
                    self.poke_word(editor.saved_stack_pointer, EDITOR_STACK);
                    self.poke_word(ERR_SP, self.find_stack_base().wrapping_sub(2));
                    self.set_default_drive(b'T');
                    // The caller detects a snapshot without room for the command: its program does not load.
                    start_direct_command(&mut self, LOAD_COMMAND).ok();
                }
            },
            _ => {
                let PagingPorts { port_7ffd, port_1ffd, .. } = self.state.ports.paging;
                let (port_7ffd, port_1ffd) = (port_7ffd & !SHADOW_SCREEN, port_1ffd & !ALL_RAM);
                self.state.ports.set_paging(PagingPorts { port_7ffd, port_1ffd, ..PagingPorts::default() });
                if self.state.ports.has_paging() {
                    self.page_basic_rom();
                    self.poke(FLAGS, self.peek(FLAGS) & !FLAGS_128_MODE);
                }
                self.state.cpu.pc = layout.wait_for_line;
                self.state.cpu.sp = self.find_stack_base();
                // The main loop expects its error handler's return address directly below the GO SUB stack.
                self.poke_word(ERR_SP, self.state.cpu.sp.wrapping_sub(2));
                self.run_frames(EDITOR_START_FRAMES);
                self.type_text(LOAD_COMMAND_KEYS);
            }
        }
        self.run_to_tape_loader();
        self
    }

    /// The ROMs keep copies of the paging ports, which cannot be read.
    pub(crate) fn store_paging_variables(&mut self) {
        if self.state.ports.has_paging() {
            self.poke(BANKM, self.state.ports.paging.port_7ffd);
        }
        if self.state.ports.config.chipset == Chipset::GateArray {
            self.poke(BANK678, self.state.ports.paging.port_1ffd);
        }
    }

    /// False on a model without 128 BASIC, and in 48 BASIC.
    fn is_in_128_basic(&self) -> bool {
        self.state.ports.has_paging()
            && self.peek(FLAGS) & FLAGS_128_MODE != 0
            && self.state.ports.paging.port_7ffd & PAGING_LOCK == 0
            && {
                let ready = Spectrum::boot(self.model());
                ROM_SWAP_ROUTINE.into_iter().all(|address| self.peek(address) == ready.peek(address))
            }
    }

    /// The stack pointer of the ROM's main loop. Programs redirect ERR_SP to disable BREAK, so the stack's end marker is
    /// preferred.
    fn find_stack_base(&self) -> u16 {
        let top =
            if self.state.ports.is_timex() { self.peek_word(MSTBOT).wrapping_sub(1) } else { self.peek_word(RAMTOP) };
        if self.peek(top) == GO_SUB_END_MARKER { top.wrapping_sub(1) } else { self.peek_word(ERR_SP).wrapping_add(2) }
    }

    fn run_frames(&mut self, frame_count: u64) {
        self.run(self.cycle() + frame_count * self.model().cycles_per_frame(), &mut self.create_instrumentation());
    }

    /// Presses the keys that type `text`, slowly enough for the ROM.
    pub fn type_text(&mut self, text: &str) {
        for keys in text.chars().filter_map(|character| KEYBOARD.find_keys_for_character(character)) {
            for (input, frame_count) in [(keys, 2), (InputState::NONE, 6)] {
                self.set_input(input);
                self.run_frames(frame_count);
            }
        }
    }

    /// From [`Spectrum::boot_to_tape_loader`], loads the next header and clears its name from the screen, so that the program
    /// starts with a clear screen, as after RUN.
    pub fn load_header_and_clear_screen(&mut self) {
        self.run_to_tape_loader();
        let (waiting_cpu, paging) = (self.state.cpu.clone(), self.state.ports.paging);
        self.page_basic_rom();
        self.push_word(waiting_cpu.pc);
        self.state.cpu.pc = RomLayout::of(self.model()).effects.clear_screen;
        self.run_to(waiting_cpu.pc, Spectrum::is_basic_rom_paged);
        self.state.ports.set_paging(paging);
        self.state.cpu = waiting_cpu;
    }

    /// Whether the CPU is at LD-START, which every read from tape by the ROM passes.
    pub fn is_at_tape_loader(&self) -> bool {
        self.pc() == self.state.ports.config.tape_routines().load_start && self.state.ports.sees_tape_rom()
    }

    /// Runs a LOAD statement until it waits for a header.
    pub fn run_to_tape_loader(&mut self) {
        self.run_to(self.state.ports.config.tape_routines().load_start, Spectrum::is_at_tape_loader);
    }

    /// Runs to `address` in the ROM that `is_rom_paged` tests for. Takes at least one step, and has a timeout.
    fn run_to(&mut self, address: u16, is_rom_paged: fn(&Spectrum) -> bool) {
        let mut instrumentation = self.create_instrumentation();
        instrumentation.set_trap(address, true);
        let until = self.cycle() + RUN_TIMEOUT_SECONDS * self.model().cycles_per_second();
        while self.run(until, &mut instrumentation) && !is_rom_paged(self) {}
    }
}
