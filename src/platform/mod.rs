//! Everything that is specific to a machine. Each model is one [`MachineSpec`].
//!
//! The lower layers define the traits and tables that they need, and the directories here implement them.
//! [`Model::spec`] is the only way from a lower layer to this one.

pub mod c64;
mod runtime;
mod size_hints;
pub mod spectrum;

pub use runtime::RuntimeSpec;

use crate::audio::SoundAdapter;
use crate::basic::Dialect;
use crate::basic::interpreter::InterpreterAdapter;
use crate::common::{Family, Model};
use crate::contest::ContestProfile;
use crate::cpu::CpuArchitecture;
use crate::graphics::GraphicsAdapter;
use crate::graphics::screen::ScreenAdapter;
use crate::machine::chips::ChipDecoder;
use crate::machine::firmware::{FirmwareSpec, RequiredRoms};
use crate::machine::font::FontSpec;
use crate::machine::{AddressMap, InputSpec, Machine, VideoAdapter, VideoTiming};
use crate::project::ProgramLoader;

/// The description of one model.
pub struct MachineSpec {
    /// The name on the command line and in a settings line.
    pub id: &'static str,
    pub display_name: &'static str,
    /// Distinguishes the model in the status bar.
    pub short_name: &'static str,
    pub family: Family,
    /// The abbreviation of the family's name.
    pub family_label: &'static str,
    pub timing: VideoTiming,
    /// Creates the machine in its power-on state, with the built-in firmware.
    pub create_machine: fn() -> Box<dyn Machine>,
    pub cpu: &'static CpuArchitecture,
    pub memory_map: &'static AddressMap,
    pub input: &'static InputSpec,
    pub video: &'static dyn VideoAdapter,
    pub chips: &'static dyn ChipDecoder,
    pub font: &'static FontSpec,
    pub graphics: &'static dyn GraphicsAdapter,
    pub screen: &'static dyn ScreenAdapter,
    pub sound: &'static dyn SoundAdapter,
    pub dialect: &'static dyn Dialect,
    pub contest: &'static ContestProfile,
    pub interpreter: &'static dyn InterpreterAdapter,
    pub loader: &'static dyn ProgramLoader,
    /// The extensions that are offered for a built image, the default first.
    pub image_extensions: &'static [&'static str],
    /// Names the owner of the ROMs that a web page holds.
    pub rom_notice: &'static str,
    /// `None` if the model has no choice of firmware.
    pub firmware: Option<&'static FirmwareSpec>,
    /// `None` if the model's ROMs are built in.
    pub required_roms: Option<&'static RequiredRoms>,
}

impl Family {
    /// The model that supplies what all models of the family share.
    pub fn base_model(self) -> Model {
        match self {
            Family::Spectrum => Model::Spectrum48,
            Family::Commodore => Model::C64,
        }
    }
}

impl Model {
    /// Panics in the web player, which thereby links no dialect or loader. [`Model::runtime`] works everywhere.
    pub const fn spec(self) -> &'static MachineSpec {
        if cfg!(target_family = "wasm") { panic!("the web player has no MachineSpec") } else { self.select_spec() }
    }

    const fn select_spec(self) -> &'static MachineSpec {
        match self {
            Model::Spectrum48 => &spectrum::SPECTRUM_48,
            Model::Spectrum128 => &spectrum::SPECTRUM_128,
            Model::SpectrumPlus2 => &spectrum::SPECTRUM_PLUS_2,
            Model::SpectrumPlus2A => &spectrum::SPECTRUM_PLUS_2A,
            Model::SpectrumPlus3 => &spectrum::SPECTRUM_PLUS_3,
            Model::Ts2068 => &spectrum::TS_2068,
            Model::C64 => &c64::C64_PAL,
            Model::C64Ntsc => &c64::C64_NTSC,
        }
    }
}
