//! The user's choice of C64 firmware. Loading it reads files, so that is done in background tasks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Workspace;
use crate::host;
use crate::machine::firmware::Firmware;
use crate::project::{BootOptions, Program};

#[derive(Clone, Default)]
pub enum FirmwareSelection {
    /// The value of `--roms`: a directory, or `builtin`.
    CommandLine(PathBuf),
    Builtin,
    Directory(String),
    /// The installed ROMs if there are any, otherwise the built-in firmware.
    #[default]
    Automatic,
}

impl FirmwareSelection {
    /// Returns `None` for [`FirmwareSelection::Automatic`].
    pub(super) fn read(&self) -> Result<Option<Firmware>> {
        match self {
            FirmwareSelection::CommandLine(path) => Ok(Some(host::read_firmware(path)?)),
            FirmwareSelection::Builtin => Ok(Some(Firmware::Builtin)),
            FirmwareSelection::Directory(directory) => host::read_rom_directory(Path::new(directory))
                .map(|roms| Some(Firmware::External(roms)))
                .with_context(|| {
                    format!(
                        "cannot use the C64 ROMs in {directory}: choose them again, or the built-in firmware, in the \
                         Run menu"
                    )
                }),
            FirmwareSelection::Automatic => Ok(None),
        }
    }

    pub fn create_boot_options(&self, program: &Program, clock: u32) -> Result<BootOptions> {
        if let FirmwareSelection::CommandLine(path) = self {
            return Ok(BootOptions { clock, ..host::load_boot_options(Some(path))? });
        }
        let firmware = if program.model().spec().firmware.is_some() { self.read()? } else { None };
        Ok(BootOptions { clock, ..host::create_boot_options(firmware) })
    }

    /// Whether the selected ROMs, or else installed ones, can be read.
    pub fn is_available(&self) -> bool {
        matches!(self.read(), Ok(Some(_))) || host::find_installed_roms().is_some()
    }
}

impl Workspace {
    pub fn firmware(&self) -> FirmwareSelection {
        match (&self.firmware_override, &self.preferences.rom_directory) {
            (Some(path), _) => FirmwareSelection::CommandLine(path.clone()),
            _ if self.preferences.uses_builtin_firmware => FirmwareSelection::Builtin,
            (None, Some(directory)) => FirmwareSelection::Directory(directory.clone()),
            (None, None) => FirmwareSelection::Automatic,
        }
    }

    /// The directory to which the chosen ROMs of a model without built-in ones are copied.
    pub fn rom_store(&self) -> Option<&Path> {
        self.rom_store.as_deref()
    }

    pub fn set_rom_directory(&mut self, directory: &Path) {
        self.preferences.rom_directory = Some(directory.display().to_string());
        self.set_builtin_firmware(false);
    }

    pub fn set_builtin_firmware(&mut self, uses_builtin_firmware: bool) {
        self.preferences.uses_builtin_firmware = uses_builtin_firmware;
        self.firmware_override = None;
    }
}
