//! The hardware that differs between Spectrum models.

use std::hash::{Hash, Hasher};

use super::roms::{ROM_48, ROMS_128};
use super::timing::{TIMING_48, TIMING_128, TIMING_2068, TIMING_PLUS_3, UlaTiming};
use crate::common::Model;
use crate::formats::snapshot::SnapshotMachine;

/// The chip that decodes the ports and pages the memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chipset {
    Ula48,
    /// Adds port $7FFD, eight RAM banks and the AY.
    Ula128,
    /// Amstrad's gate array adds port $1FFD, and has no floating bus.
    GateArray,
    /// Timex's SCLD has ports $F4 and $FF, and its AY is on $F5 and $F6.
    Scld,
}

pub struct SpectrumConfig {
    pub model: Model,
    pub snapshot_machine: SnapshotMachine,
    pub chipset: Chipset,
    pub timing: &'static UlaTiming,
    /// For a model whose ROMs the user supplies, these stand in until then.
    builtin_roms: &'static [&'static [u8]],
    pub has_disk_drive: bool,
    /// The time from power-on to the prompt or the menu, with a margin.
    pub boot_frames: u64,
}

static CONFIG_48: SpectrumConfig = SpectrumConfig {
    model: Model::Spectrum48,
    snapshot_machine: SnapshotMachine::Zx48K,
    chipset: Chipset::Ula48,
    timing: &TIMING_48,
    builtin_roms: &[ROM_48],
    has_disk_drive: false,
    boot_frames: 100,
};

static CONFIG_128: SpectrumConfig = SpectrumConfig {
    model: Model::Spectrum128,
    snapshot_machine: SnapshotMachine::Zx128K,
    chipset: Chipset::Ula128,
    timing: &TIMING_128,
    builtin_roms: &ROMS_128,
    ..CONFIG_48
};

static CONFIG_PLUS_2: SpectrumConfig =
    SpectrumConfig { model: Model::SpectrumPlus2, snapshot_machine: SnapshotMachine::Plus2, ..CONFIG_128 };

static CONFIG_PLUS_2A: SpectrumConfig = SpectrumConfig {
    model: Model::SpectrumPlus2A,
    snapshot_machine: SnapshotMachine::Plus2A,
    chipset: Chipset::GateArray,
    timing: &TIMING_PLUS_3,
    builtin_roms: &[ROMS_128[0], ROMS_128[0], ROM_48, ROMS_128[1]],
    has_disk_drive: false,
    boot_frames: 200,
};

static CONFIG_PLUS_3: SpectrumConfig = SpectrumConfig {
    model: Model::SpectrumPlus3,
    snapshot_machine: SnapshotMachine::Plus3,
    has_disk_drive: true,
    ..CONFIG_PLUS_2A
};

static CONFIG_2068: SpectrumConfig = SpectrumConfig {
    model: Model::Ts2068,
    snapshot_machine: SnapshotMachine::Ts2068,
    chipset: Chipset::Scld,
    timing: &TIMING_2068,
    builtin_roms: &[ROM_48, ROM_48.split_at(0x2000).1],
    has_disk_drive: false,
    boot_frames: 200,
};

static CONFIGS: [&SpectrumConfig; 6] =
    [&CONFIG_48, &CONFIG_128, &CONFIG_PLUS_2, &CONFIG_PLUS_2A, &CONFIG_PLUS_3, &CONFIG_2068];

impl From<SnapshotMachine> for Model {
    fn from(machine: SnapshotMachine) -> Model {
        CONFIGS.iter().find(|config| config.snapshot_machine == machine).expect("every machine has a model").model
    }
}

impl SpectrumConfig {
    /// Panics if `model` is not a Spectrum.
    pub fn of(model: Model) -> &'static SpectrumConfig {
        CONFIGS.iter().find(|config| config.model == model).expect("`model` must be a Spectrum")
    }

    /// Whether the model has port $7FFD, eight RAM banks and 128 BASIC.
    pub fn has_paging(&self) -> bool {
        matches!(self.chipset, Chipset::Ula128 | Chipset::GateArray)
    }

    pub fn has_ay(&self) -> bool {
        self.chipset != Chipset::Ula48
    }

    pub fn rom_count(&self) -> usize {
        self.builtin_roms.len()
    }

    pub fn get_rom(&self, index: usize) -> &'static [u8] {
        let supplied = self.model.runtime().required_roms.and_then(|roms| roms.get());
        supplied.map_or(self.builtin_roms[index], |roms| roms.image(index))
    }
}

/// The model determines the other fields.
impl Hash for SpectrumConfig {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.model.hash(hasher);
    }
}
