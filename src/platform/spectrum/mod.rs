//! The ZX Spectrum.

mod address_map;
mod basic;
mod contest;
mod font;
mod graphics;
pub mod hardware;
mod input;
mod interpreter;
mod loader;
mod rom_layout;
mod rom_routines;
mod screen;
mod size_hints;
mod sound;
mod system_variables;
mod video;

use self::hardware::Spectrum;
use super::MachineSpec;
use crate::common::{Family, Model};
use crate::cpu::z80;

pub static SPECTRUM_48: MachineSpec = MachineSpec {
    id: "spectrum48",
    display_name: "ZX Spectrum 48K",
    short_name: "48K",
    family: Family::Spectrum,
    family_label: "ZX",
    timing: hardware::VIDEO_TIMING_48,
    create_machine: || Box::new(Spectrum::new(Model::Spectrum48)),
    cpu: &z80::ARCHITECTURE,
    memory_map: &address_map::ADDRESS_MAP,
    input: &input::INPUT,
    video: &video::SpectrumVideo,
    chips: &hardware::SpectrumChips,
    font: &font::FONT_SPEC,
    graphics: &graphics::SpectrumGraphics,
    sound: &sound::SOUND_48,
    dialect: &basic::BASIC_48,
    screen: &screen::SpectrumScreen,
    contest: &contest::CONTEST_PROFILE,
    interpreter: &interpreter::SinclairAdapter(Model::Spectrum48),
    loader: &loader::SpectrumLoader,
    rom_notice: "This page holds the machine's ROM. Amstrad have kindly given their permission for the redistribution \
                 of their copyrighted material but retain that copyright.",
    image_extensions: &["tap", "tzx", "z80", "wav", "bin"],
    firmware: None,
    required_roms: None,
};

pub static SPECTRUM_128: MachineSpec = MachineSpec {
    id: "spectrum128",
    dialect: &basic::BASIC_128,
    sound: &sound::SOUND_128,
    interpreter: &interpreter::SinclairAdapter(Model::Spectrum128),
    display_name: "ZX Spectrum 128K",
    short_name: "128K",
    timing: hardware::VIDEO_TIMING_128,
    memory_map: &address_map::ADDRESS_MAP_128,
    create_machine: || Box::new(Spectrum::new(Model::Spectrum128)),
    ..SPECTRUM_48
};

pub static SPECTRUM_PLUS_2: MachineSpec = MachineSpec {
    id: "spectrum-plus2",
    display_name: "ZX Spectrum +2",
    short_name: "+2",
    create_machine: || Box::new(Spectrum::new(Model::SpectrumPlus2)),
    interpreter: &interpreter::SinclairAdapter(Model::SpectrumPlus2),
    required_roms: Some(&hardware::ROMS_PLUS_2),
    ..SPECTRUM_128
};

pub static SPECTRUM_PLUS_2A: MachineSpec = MachineSpec {
    id: "spectrum-plus2a",
    display_name: "ZX Spectrum +2A",
    short_name: "+2A",
    create_machine: || Box::new(Spectrum::new(Model::SpectrumPlus2A)),
    dialect: &basic::BASIC_PLUS_3,
    interpreter: &interpreter::SinclairAdapter(Model::SpectrumPlus2A),
    required_roms: Some(&hardware::ROMS_PLUS_3),
    ..SPECTRUM_128
};

pub static SPECTRUM_PLUS_3: MachineSpec = MachineSpec {
    id: "spectrum-plus3",
    display_name: "ZX Spectrum +3",
    short_name: "+3",
    create_machine: || Box::new(Spectrum::new(Model::SpectrumPlus3)),
    image_extensions: &["tap", "tzx", "dsk", "z80", "wav", "bin"],
    ..SPECTRUM_PLUS_2A
};

pub static TS_2068: MachineSpec = MachineSpec {
    id: "ts2068",
    display_name: "Timex Sinclair 2068",
    short_name: "2068",
    timing: hardware::VIDEO_TIMING_2068,
    create_machine: || Box::new(Spectrum::new(Model::Ts2068)),
    memory_map: &address_map::ADDRESS_MAP_2068,
    input: &input::INPUT_2068,
    dialect: &basic::BASIC_2068,
    interpreter: &interpreter::SinclairAdapter(Model::Ts2068),
    required_roms: Some(&hardware::ROMS_2068),
    ..SPECTRUM_48
};
