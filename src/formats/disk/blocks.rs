//! A disk's ID and single sectors, for the drive's block commands.

use super::Disk;
use super::d64::{DEFAULT_ID, DISK_ID_OFFSET};
use super::sectors::{SECTOR_LENGTH, SectorAddress, Sectors};

pub struct Sector {
    pub bytes: Vec<u8>,
    /// Whether the image marks the sector as unreadable.
    pub is_bad: bool,
}

impl Disk {
    /// Returns the ID, a separator and the DOS type.
    pub fn read_id(&self) -> [u8; 5] {
        let stored_id = self.original.as_ref().and_then(|image| image.get(DISK_ID_OFFSET..)?.first_chunk());
        *stored_id.unwrap_or(&DEFAULT_ID)
    }

    /// Clears every sector, and sets the two characters of the ID.
    pub fn format(&mut self, id: [u8; 2]) {
        let mut sectors = Sectors::create_formatted();
        sectors.bytes[DISK_ID_OFFSET..][..2].copy_from_slice(&id);
        self.files.clear();
        self.original = Some(sectors.bytes.into());
    }

    /// Returns `None` if the disk has no such sector, or if its files do not fit on a `.d64`.
    pub fn read_sector(&self, track: u8, sector: u8) -> Option<Sector> {
        let (sectors, address) = self.locate_sector(track, sector)?;
        Some(Sector { bytes: sectors.sector(address).to_vec(), is_bad: sectors.is_bad(address) })
    }

    /// Returns the disk with one sector replaced by `bytes`, and its files read again. Returns `None` as
    /// [`Disk::read_sector`] does, or if the new directory is corrupt.
    pub fn with_sector(&self, track: u8, sector: u8, bytes: &[u8; SECTOR_LENGTH]) -> Option<Disk> {
        let (mut sectors, address) = self.locate_sector(track, sector)?;
        sectors.bytes[address.to_offset()..][..SECTOR_LENGTH].copy_from_slice(bytes);
        Disk::from_d64(&sectors.bytes).ok()
    }

    fn locate_sector(&self, track: u8, sector: u8) -> Option<(Sectors, SectorAddress)> {
        let (sectors, address) = (Sectors::from_image(&self.to_d64().ok()?).ok()?, SectorAddress { track, sector });
        sectors.contains(address).then_some((sectors, address))
    }
}
