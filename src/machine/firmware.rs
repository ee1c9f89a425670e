//! The choice between a model's built-in firmware and ROM images that the user supplies.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::common::Model;

/// Identifies one ROM of a model.
#[derive(Debug)]
pub struct RomSpec {
    pub title: &'static str,
    /// A substring of the ROM's file name.
    pub file_name_keyword: &'static str,
    pub size: usize,
    /// The hash of the manufacturer's ROM.
    pub sha1: &'static str,
}

/// The ROMs that can replace a model's built-in firmware.
#[derive(Debug)]
pub struct FirmwareSpec {
    /// The maker of the original ROMs. In lower case, it is the operand of the debugger's `firmware` command.
    pub manufacturer: &'static str,
    pub roms: &'static [RomSpec],
}

pub fn iter_firmware_specs() -> impl Iterator<Item = &'static FirmwareSpec> {
    Model::ALL.into_iter().filter_map(|model| model.spec().firmware)
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Firmware {
    #[default]
    Builtin,
    External(RomSet),
}

impl Firmware {
    /// The name of [`Firmware::Builtin`] on the command line and in a script.
    pub const BUILTIN_NAME: &str = "builtin";

    pub fn is_builtin(&self) -> bool {
        matches!(self, Firmware::Builtin)
    }

    /// Formats the operand of the debugger's `firmware` command.
    pub fn format_name(&self) -> String {
        match self {
            Firmware::Builtin => Firmware::BUILTIN_NAME.to_owned(),
            Firmware::External(roms) => roms.0.spec.manufacturer.to_lowercase(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the {} ROM must have {} bytes, but has {actual_size}", rom.title, rom.size)]
pub struct RomSizeError {
    rom: &'static RomSpec,
    actual_size: usize,
}

/// One image for each ROM of a [`FirmwareSpec`]. Clones share the images, and only they affect equality.
#[derive(Clone, PartialEq, Eq)]
pub struct RomSet(Arc<RomImages>);

struct RomImages {
    spec: &'static FirmwareSpec,
    images: Vec<Vec<u8>>,
    paths: Vec<PathBuf>,
}

impl PartialEq for RomImages {
    fn eq(&self, other: &Self) -> bool {
        self.images == other.images
    }
}

impl Eq for RomImages {}

impl RomSet {
    /// `images` are in the order of `spec.roms`. `paths` are the files that they were read from, if any.
    pub fn new(spec: &'static FirmwareSpec, images: Vec<Vec<u8>>, paths: Vec<PathBuf>) -> Result<RomSet, RomSizeError> {
        for (index, rom) in spec.roms.iter().enumerate() {
            let actual_size = images.get(index).map_or(0, Vec::len);
            if actual_size != rom.size {
                return Err(RomSizeError { rom, actual_size });
            }
        }
        Ok(RomSet(Arc::new(RomImages { spec, images, paths })))
    }

    pub fn conforms_to(&self, spec: &FirmwareSpec) -> bool {
        std::ptr::eq(self.0.spec, spec)
    }

    /// `index` is an index into [`FirmwareSpec::roms`].
    pub fn image(&self, index: usize) -> &[u8] {
        &self.0.images[index]
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.0.paths
    }
}

impl fmt::Debug for RomSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("RomSet").field("paths", &self.0.paths).finish_non_exhaustive()
    }
}

/// The ROMs of a model that has none built in. Only the originals are accepted, so every run that has them is the same,
/// and one copy serves the whole process.
pub struct RequiredRoms {
    /// The title of each ROM is its usual file name.
    pub spec: FirmwareSpec,
    /// How to get the files, as an imperative clause.
    source: &'static str,
    /// Runs the programs that need nothing of this model, while its ROMs are missing.
    pub nearest_model: Model,
    images: OnceLock<RomSet>,
}

impl RequiredRoms {
    pub const fn new(spec: FirmwareSpec, source: &'static str, nearest_model: Model) -> RequiredRoms {
        RequiredRoms { spec, source, nearest_model, images: OnceLock::new() }
    }

    pub fn get(&self) -> Option<&RomSet> {
        self.images.get()
    }

    /// Returns false, and ignores `roms`, unless they have the checksums of `spec`.
    pub fn supply(&self, roms: RomSet) -> bool {
        let checksums = roms.0.images.iter().map(|image| sha1_smol::Sha1::from(image).digest().to_string());
        let is_original = checksums.eq(self.spec.roms.iter().map(|rom| rom.sha1));
        if is_original {
            self.images.get_or_init(|| roms);
        }
        is_original
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the ROMs of the {} are missing. To get {file_names}, {remedy}; if they are not found then, choose their directory \
     in the Run menu or with --roms",
    model.display_name()
)]
pub struct MissingRomsError {
    model: Model,
    file_names: String,
    remedy: &'static str,
}

impl Model {
    /// Fails if the model's ROMs are neither built in nor supplied.
    pub fn ensure_bootable(self) -> Result<(), MissingRomsError> {
        let Some(required) = self.spec().required_roms.filter(|required| required.get().is_none()) else {
            return Ok(());
        };
        let names: Vec<&str> = required.spec.roms.iter().map(|rom| rom.title).collect();
        let (last, others) = names.split_last().expect("a model has ROMs");
        Err(MissingRomsError {
            model: self,
            file_names: format!("{} and {last}", others.join(", ")),
            remedy: required.source,
        })
    }

    /// This model or, while its ROMs are missing, the nearest one.
    pub fn find_bootable_model(self) -> Model {
        self.spec()
            .required_roms
            .filter(|required| required.get().is_none())
            .map_or(self, |required| required.nearest_model)
    }
}
