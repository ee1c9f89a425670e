//! The Commodore 64.

mod address_map;
mod basic;
mod contest;
mod font;
mod graphics;
pub mod hardware;
mod input;
mod interpreter;
mod loader;
mod rom_routines;
mod screen;
mod size_hints;
mod sound;
mod video;

use self::hardware::{C64, Roms, VideoStandard};
use super::MachineSpec;
use crate::common::Family;
use crate::cpu::mos6510;
use crate::machine::Machine;

pub static C64_PAL: MachineSpec = MachineSpec {
    id: "c64",
    display_name: "Commodore 64",
    short_name: "C64",
    family: Family::Commodore,
    family_label: "C64",
    timing: VideoStandard::Pal.timing(),
    create_machine: || Box::new(C64::new(Roms::builtin())),
    cpu: &mos6510::ARCHITECTURE,
    memory_map: &address_map::ADDRESS_MAP,
    input: &input::INPUT,
    video: &video::C64Video,
    chips: &hardware::C64Chips,
    font: &font::FONT_SPEC,
    graphics: &graphics::C64Graphics,
    sound: &sound::C64Sound,
    dialect: &basic::CommodoreBasic,
    screen: &screen::C64Screen,
    contest: &contest::CONTEST_PROFILE,
    interpreter: &interpreter::CommodoreAdapter,
    loader: &loader::C64Loader,
    rom_notice: "This page holds tenliner's own Commodore 64 firmware, and none of Commodore's ROMs.",
    image_extensions: &["prg", "d64"],
    firmware: Some(&hardware::FIRMWARE_SPEC),
    required_roms: None,
};

pub static C64_NTSC: MachineSpec = MachineSpec {
    id: "c64-ntsc",
    display_name: "Commodore 64 NTSC",
    short_name: "C64 NTSC",
    timing: VideoStandard::Ntsc.timing(),
    create_machine: || Box::new(C64::with_standard(VideoStandard::Ntsc, Roms::builtin())),
    ..C64_PAL
};

/// Returns the hardware behind `machine`, for the adapters of this platform.
fn as_c64(machine: &dyn Machine) -> &C64 {
    machine.downcast().expect("a C64 adapter requires a C64")
}
