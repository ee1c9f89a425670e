//! Loading a program into a booted C64.

use std::sync::{Mutex, PoisonError};

use super::disk::create_disk;
use super::{BASIC_START, C64LoaderError, installer};
use crate::common::Model;
use crate::machine::Machine;
use crate::platform::c64::hardware::{C64, Roms, VideoStandard};
use crate::project::{ImageLocation, Program, ProjectError};

/// Booting dominates the start time, so the last booted machine is cached.
pub(super) fn boot_cached(model: Model, roms: Roms) -> C64 {
    static LAST_BOOTED: Mutex<Option<C64>> = Mutex::new(None);
    let mut last_booted = LAST_BOOTED.lock().unwrap_or_else(PoisonError::into_inner);
    last_booted.take_if(|c64| c64.model() != model || *c64.roms() != roms);
    last_booted.get_or_insert_with(|| C64::boot_with_standard(VideoStandard::from_model(model), roms)).clone()
}

pub(super) fn load_program(program: &Program, roms: Roms) -> Result<C64, ProjectError> {
    let is_basic = program.listing().is_some();
    let mut prg = installer::create_prg(program)?;
    if is_basic {
        // LOAD"name",8 ignores the load address, and the ROM then relinks the lines.
        prg[..2].copy_from_slice(&BASIC_START.to_le_bytes());
    }
    let mut c64 = boot_cached(program.model(), roms);
    let disk = create_disk(program)?;
    let program_index = if let Some(&ImageLocation::DiskFile(index)) = program.image_location() { index } else { 0 };
    c64.set_tape_position(program_index + 1);
    c64.insert_disk(disk);
    if !c64.autostart(&prg) && !is_basic {
        return Err(C64LoaderError::NotStarted.into());
    }
    if installer::needs_installer(program) {
        crate::project::run_to_next_event(&mut c64);
    }
    if !is_basic
        && c64.is_rom(c64.pc())
        && let Some(entered) = run_to_program_code(&c64)
    {
        return Ok(entered);
    }
    Ok(c64)
}

/// Returns a copy of `c64` at the first instruction outside the firmware, if that comes within one emulated second.
fn run_to_program_code(c64: &C64) -> Option<C64> {
    let interpreter = c64.model().spec().interpreter;
    let mut copy = c64.clone();
    let mut instrumentation = copy.create_instrumentation();
    for address in 0..=u16::MAX {
        if !interpreter.is_firmware(c64, address) {
            instrumentation.set_trap(address, true);
        }
    }
    copy.run(c64.cycle() + c64.model().cycles_per_second(), &mut instrumentation).then_some(copy)
}
