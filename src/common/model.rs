//! The emulated computer models.

use std::fmt;
use std::str::FromStr;

/// Models of one family share a CPU, a BASIC and their file formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Spectrum,
    Commodore,
}

impl Family {
    pub const ALL: [Family; 2] = [Family::Spectrum, Family::Commodore];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Model {
    Spectrum48,
    Spectrum128,
    SpectrumPlus2,
    SpectrumPlus2A,
    SpectrumPlus3,
    Ts2068,
    C64,
    C64Ntsc,
}

impl Model {
    pub const ALL: [Model; 8] = [
        Model::Spectrum48,
        Model::Spectrum128,
        Model::SpectrumPlus2,
        Model::SpectrumPlus2A,
        Model::SpectrumPlus3,
        Model::Ts2068,
        Model::C64,
        Model::C64Ntsc,
    ];

    /// The identifier used on the command line and in a settings line.
    pub fn name(self) -> &'static str {
        self.runtime().id
    }

    pub fn display_name(self) -> &'static str {
        self.runtime().display_name
    }

    pub fn family(self) -> Family {
        self.runtime().family
    }

    pub const fn cycles_per_frame(self) -> u64 {
        self.runtime().timing.cycles_per_frame()
    }

    pub const fn cycles_per_second(self) -> u64 {
        self.runtime().timing.clock_hz
    }

    /// Converts a duration to frames at the nominal frame rate, which is the real one rounded to a whole number.
    pub fn seconds_to_frames(self, seconds: u64) -> u64 {
        seconds * self.frames_per_second().round() as u64
    }

    pub fn frames_per_second(self) -> f64 {
        self.cycles_per_second() as f64 / self.cycles_per_frame() as f64
    }
}

impl fmt::Display for Model {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl FromStr for Model {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Model::ALL.into_iter().find(|model| model.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            format!("`{name}` is not a machine: choose one of {}", Model::ALL.map(Model::name).join(", "))
        })
    }
}
