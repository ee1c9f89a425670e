//! The sectors of a 1541 disk: geometry, chains, error codes and the block availability map (BAM).

use crate::formats::{FormatError, Result};

pub const SECTOR_LENGTH: usize = 256;
pub const STANDARD_TRACK_COUNT: u8 = 35;
const MAX_TRACK_COUNT: u8 = 42;
pub const DIRECTORY_TRACK: u8 = 18;
pub const BAM_SECTOR: SectorAddress = SectorAddress { track: DIRECTORY_TRACK, sector: 0 };
/// The error codes 0 and 1 both mean that the sector is readable.
const MAX_GOOD_ERROR_CODE: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SectorAddress {
    /// Counted from 1. In a link, 0 ends the chain.
    pub track: u8,
    /// Counted from 0. In a link that ends the chain, the index of the last used byte.
    pub sector: u8,
}

impl SectorAddress {
    /// The number of sectors that precede it in the image.
    const fn to_index(self) -> usize {
        let mut index = self.sector as usize;
        let mut track = 1;
        while track < self.track {
            index += count_sectors(track) as usize;
            track += 1;
        }
        index
    }

    pub const fn to_offset(self) -> usize {
        self.to_index() * SECTOR_LENGTH
    }
}

const fn count_sectors(track: u8) -> u8 {
    match track {
        ..=17 => 21,
        18..=24 => 19,
        25..=30 => 18,
        _ => 17,
    }
}

const fn count_disk_sectors(track_count: u8) -> usize {
    SectorAddress { track: track_count + 1, sector: 0 }.to_index()
}

/// Every sector of `track`, from `first_sector` and wrapping around.
pub fn iterate_track(track: u8, first_sector: u8) -> impl Iterator<Item = SectorAddress> {
    let sector_count = count_sectors(track);
    (0..sector_count).map(move |step| SectorAddress { track, sector: (first_sector + step) % sector_count })
}

/// A linked list of sectors, up to its first invalid link.
pub struct SectorChain {
    pub addresses: Vec<SectorAddress>,
    pub damage: Option<FormatError>,
}

pub struct Sectors {
    /// The image: the sectors, and optionally an error code for each.
    pub bytes: Vec<u8>,
    track_count: u8,
}

impl Sectors {
    pub fn from_image(bytes: &[u8]) -> Result<Sectors> {
        let matches_length = |&track_count: &u8| {
            [SECTOR_LENGTH, SECTOR_LENGTH + 1].map(|size| size * count_disk_sectors(track_count)).contains(&bytes.len())
        };
        let track_count = (STANDARD_TRACK_COUNT..=MAX_TRACK_COUNT).find(matches_length).ok_or_else(|| {
            let expected_length = count_disk_sectors(STANDARD_TRACK_COUNT) * SECTOR_LENGTH;
            let message = format!("a .d64 of 35 tracks has {expected_length} bytes, but this has {}", bytes.len());
            FormatError::at(bytes.len(), message)
        })?;
        Ok(Sectors { bytes: bytes.to_vec(), track_count })
    }

    /// 35 tracks of zeros, with every sector free in the BAM.
    pub fn create_blank() -> Sectors {
        let bytes = vec![0; count_disk_sectors(STANDARD_TRACK_COUNT) * SECTOR_LENGTH];
        let mut sectors = Sectors { bytes, track_count: STANDARD_TRACK_COUNT };
        for address in (1..=STANDARD_TRACK_COUNT).flat_map(|track| iterate_track(track, 0)) {
            sectors.set_free(address, true);
        }
        sectors
    }

    pub fn contains(&self, SectorAddress { track, sector }: SectorAddress) -> bool {
        (1..=self.track_count).contains(&track) && sector < count_sectors(track)
    }

    pub fn sector(&self, address: SectorAddress) -> &[u8] {
        &self.bytes[address.to_offset()..][..SECTOR_LENGTH]
    }

    pub fn read_link(&self, offset: usize) -> SectorAddress {
        SectorAddress { track: self.bytes[offset], sector: self.bytes[offset + 1] }
    }

    pub fn write_link(&mut self, offset: usize, target: SectorAddress) {
        self.bytes[offset..offset + 2].copy_from_slice(&[target.track, target.sector]);
    }

    /// Follows links from `first`. `link_offset` is where `first` is stored; it and `owner` are for the error message.
    pub fn follow_chain(&self, first: SectorAddress, mut link_offset: usize, owner: &str) -> SectorChain {
        let mut addresses = Vec::new();
        let mut is_visited = vec![false; count_disk_sectors(self.track_count)];
        let mut address = first;
        while let SectorAddress { track: track @ 1.., sector } = address {
            let is_outside = !self.contains(address);
            if is_outside || std::mem::replace(&mut is_visited[address.to_index()], true) {
                let defect = if is_outside { "leaves the disk for" } else { "loops back to" };
                let damage = FormatError::at(link_offset, format!("{owner} {defect} track {track}, sector {sector}"));
                return SectorChain { addresses, damage: Some(damage) };
            }
            addresses.push(address);
            link_offset = address.to_offset();
            address = self.read_link(link_offset);
        }
        SectorChain { addresses, damage: None }
    }

    /// Whether the image's error code says that a drive cannot read the sector.
    pub fn is_bad(&self, address: SectorAddress) -> bool {
        let error_codes = &self.bytes[count_disk_sectors(self.track_count) * SECTOR_LENGTH..];
        error_codes.get(address.to_index()).is_some_and(|&code| code > MAX_GOOD_ERROR_CODE)
    }

    /// The BAM covers only the standard tracks.
    pub fn is_free(&self, SectorAddress { track, sector }: SectorAddress) -> bool {
        track <= STANDARD_TRACK_COUNT
            && self.bytes[get_bam_row_offset(track) + 1 + usize::from(sector / 8)] >> (sector % 8) & 1 != 0
    }

    pub fn set_free(&mut self, address: SectorAddress, is_free: bool) {
        if address.track <= STANDARD_TRACK_COUNT && self.is_free(address) != is_free {
            let row = &mut self.bytes[get_bam_row_offset(address.track)..][..4];
            row[1 + usize::from(address.sector / 8)] ^= 1 << (address.sector % 8);
            row[0] = row[1..].iter().map(|bits| bits.count_ones() as u8).sum();
        }
    }

    /// Marks the sector as used, and fills it with zeros.
    pub fn allocate(&mut self, address: SectorAddress) {
        self.set_free(address, false);
        self.bytes[address.to_offset()..][..SECTOR_LENGTH].fill(0);
    }
}

fn get_bam_row_offset(track: u8) -> usize {
    BAM_SECTOR.to_offset() + 4 * usize::from(track)
}
