//! The three ROM images, and the built-in firmware.

use std::sync::LazyLock;

use crate::machine::firmware::{Firmware, FirmwareSpec, RomSet, RomSizeError, RomSpec};

/// The KERNAL's hash is that of revision 3.
pub static FIRMWARE_SPEC: FirmwareSpec = FirmwareSpec {
    manufacturer: "Commodore",
    roms: &[
        RomSpec {
            title: "BASIC",
            file_name_keyword: "basic",
            size: 0x2000,
            sha1: "79015323128650c742a3694c9429aa91f355905e",
        },
        RomSpec {
            title: "KERNAL",
            file_name_keyword: "kern",
            size: 0x2000,
            sha1: "1d503e56df85a62fee696e7618dc5b4e781df1bb",
        },
        RomSpec {
            title: "character",
            file_name_keyword: "char",
            size: 0x1000,
            sha1: "adc7c31e18c7c7413d54802ef2f4193da14711aa",
        },
    ],
};

/// Sorted.
static BUILTIN_ENTRY_POINTS: &[u16] = &include!(concat!(env!("OUT_DIR"), "/c64-entries.rs"));

/// The entry points whose code is elsewhere, each with the address of that code. Sorted.
static BUILTIN_ALIASES: &[(u16, u16)] = &include!(concat!(env!("OUT_DIR"), "/c64-aliases.rs"));

/// The BASIC, KERNAL and character ROMs. Clones share the images.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Roms {
    images: RomSet,
    is_builtin: bool,
}

impl Roms {
    pub fn new(basic: &[u8], kernal: &[u8], characters: &[u8]) -> Result<Roms, RomSizeError> {
        let images = [basic, kernal, characters].map(<[u8]>::to_vec).into();
        Ok(Roms { images: RomSet::new(&FIRMWARE_SPEC, images, Vec::new())?, is_builtin: false })
    }

    /// The built-in firmware, from `assets/firmware`. A JMP, JSR or SYS from RAM to a ROM address that is not an entry
    /// point is a fault.
    pub fn builtin() -> Roms {
        static BUILTIN: LazyLock<Roms> = LazyLock::new(|| {
            let roms = Roms::new(
                include_bytes!(concat!(env!("OUT_DIR"), "/c64-basic.rom")),
                include_bytes!(concat!(env!("OUT_DIR"), "/c64-kernal.rom")),
                include_bytes!(concat!(env!("OUT_DIR"), "/c64-characters.rom")),
            );
            Roms { is_builtin: true, ..roms.expect("the build script writes ROMs of the right sizes") }
        });
        BUILTIN.clone()
    }

    /// The ROMs of another platform give the built-in firmware.
    pub fn from_firmware(firmware: &Firmware) -> Roms {
        match firmware {
            Firmware::External(images) if images.conforms_to(&FIRMWARE_SPEC) => {
                Roms { images: images.clone(), is_builtin: false }
            }
            _ => Roms::builtin(),
        }
    }

    pub fn to_firmware(&self) -> Firmware {
        if self.is_builtin { Firmware::Builtin } else { Firmware::External(self.images.clone()) }
    }

    pub fn is_builtin(&self) -> bool {
        self.is_builtin
    }

    /// Only the built-in firmware restricts its entry points.
    pub(in crate::platform::c64) fn is_entry_point(&self, address: u16) -> bool {
        !self.is_builtin || BUILTIN_ENTRY_POINTS.binary_search(&address).is_ok()
    }

    /// Returns the address of the built-in routine that programs know as `address`, if the two differ.
    pub(super) fn resolve_alias(&self, address: u16) -> Option<u16> {
        let index = BUILTIN_ALIASES.binary_search_by_key(&address, |&(alias, _)| alias).ok()?;
        self.is_builtin.then_some(BUILTIN_ALIASES[index].1)
    }

    pub fn basic(&self) -> &[u8] {
        self.images.image(0)
    }

    pub fn kernal(&self) -> &[u8] {
        self.images.image(1)
    }

    pub fn characters(&self) -> &[u8] {
        self.images.image(2)
    }
}
