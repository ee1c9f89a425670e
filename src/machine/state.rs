//! Storing a machine in a [`SaveState`], and the checks that make a stored machine safe to run.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Cycle, Machine};
use crate::formats::Result;
use crate::formats::state::{RomChecksum, SaveState, create_corruption_error};

/// Years of emulated time, and far below the values at which arithmetic on cycles overflows.
pub const MAX_STORED_CYCLE: Cycle = 1 << 50;

/// Fails unless `is_valid`. `field` names what has been checked.
pub fn ensure_in_range(is_valid: bool, field: &str) -> Result<()> {
    if is_valid { Ok(()) } else { Err(create_corruption_error(format_args!("{field} is out of range"))) }
}

/// For `#[serde(skip_serializing_if)]`, so that a field that older states lack is also omitted from equal new ones.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub fn encode_json(devices: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(devices).expect("devices have no maps, so they always serialise")
}

pub fn decode_json<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(create_corruption_error)
}

impl dyn Machine {
    pub fn compute_rom_checksums(&self) -> Vec<RomChecksum> {
        let compute_checksum = |(name, image): (&str, &[u8])| RomChecksum {
            name: name.to_owned(),
            sha1: sha1_smol::Sha1::from(image).digest().to_string(),
        };
        self.list_roms().into_iter().map(compute_checksum).collect()
    }

    /// Whether a state that was saved on `roms` can continue on this machine's ROMs.
    pub fn accepts_roms(&self, roms: &[RomChecksum]) -> bool {
        let own_roms = self.compute_rom_checksums();
        let is_accepted = |(own, stored): (&RomChecksum, &RomChecksum)| own == stored || self.supersedes_rom(stored);
        own_roms.len() == roms.len() && own_roms.iter().zip(roms).all(is_accepted)
    }

    fn supersedes_rom(&self, rom: &RomChecksum) -> bool {
        self.list_superseded_roms().contains(&rom.sha1.as_str())
    }

    /// Replaces the RAM and the devices with those of `state`, and keeps the ROMs. After an error, the machine is
    /// unusable.
    pub fn load_state(&mut self, state: &SaveState) -> Result<()> {
        ensure_in_range(state.ram.len() == self.ram().len(), "the RAM's length")?;
        self.ram_mut().copy_from_slice(&state.ram);
        self.decode_devices(&state.devices)?;
        let manifest = &state.manifest;
        let mut cycles = (manifest.statement.iter().map(|statement| statement.cycle))
            .chain(manifest.termination.iter().map(|termination| termination.cycle));
        ensure_in_range(cycles.all(|cycle| cycle <= self.cycle()), "the cycle of the last statement")?;
        if manifest.roms.iter().any(|rom| self.supersedes_rom(rom)) {
            self.upgrade_superseded_state();
        }
        Ok(())
    }
}

/// For `#[serde(with)]` on an array of more than 32 elements, which serde does not implement.
pub mod long_array {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer, T: Serialize>(elements: &[T], serializer: S) -> Result<S::Ok, S::Error> {
        elements.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: Deserialize<'de>, const LENGTH: usize>(
        deserializer: D,
    ) -> Result<[T; LENGTH], D::Error> {
        let create_error = |elements: Vec<T>| D::Error::invalid_length(elements.len(), &&*format!("{LENGTH} elements"));
        Vec::deserialize(deserializer)?.try_into().map_err(create_error)
    }
}
