//! `.dsk`, the +3's disks, in the standard and the extended layout of CPCEMU.

mod file;
mod file_system;

pub use file::DosFile;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::reader::{ByteReader, read_word, write_word};
use super::{FormatError, Result};

pub(super) const STANDARD_SIGNATURE: &[u8] = b"MV - CPC";
pub(super) const EXTENDED_SIGNATURE: &[u8] = b"EXTENDED CPC DSK";
const EXTENDED_HEADER: &[u8] = b"EXTENDED CPC DSK File\r\nDisk-Info\r\ntenliner";
const TRACK_HEADER: &[u8] = b"Track-Info\r\n";
/// The length of the disk's header and of each track's, and the unit of track lengths.
const HEADER_LENGTH: usize = 256;
const TRACK_TABLE_OFFSET: usize = 0x34;
const SECTOR_TABLE_OFFSET: usize = 0x18;
/// As many as the two headers can describe.
pub const MAX_TRACK_COUNT: usize = HEADER_LENGTH - TRACK_TABLE_OFFSET;
pub const MAX_SECTOR_COUNT: usize = (HEADER_LENGTH - SECTOR_TABLE_OFFSET) / 8;
const FILLER: u8 = 0xE5;
/// The gap after each sector of the +3's own format.
const GAP_LENGTH: u8 = 0x52;

/// The names of the serialised fields of this type and of its parts are a stored format.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub struct DskImage {
    is_double_sided: bool,
    /// The sides of each cylinder in turn. Clones share the unchanged tracks.
    tracks: Vec<Arc<Vec<Sector>>>,
    /// The file that the disk was read from, until a track changes.
    #[serde(skip)]
    original: Option<Arc<[u8]>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sector {
    /// The cylinder, head, record and size code that the sector's address mark holds.
    pub id: [u8; 4],
    /// The controller's status registers 1 and 2 after a read.
    pub status: [u8; 2],
    /// A sector that reads differently each time has several versions here.
    pub data: Vec<u8>,
}

impl PartialEq for DskImage {
    fn eq(&self, other: &Self) -> bool {
        (self.is_double_sided, &self.tracks) == (other.is_double_sided, &other.tracks)
    }
}

impl Hash for DskImage {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.tracks.hash(hasher);
    }
}

/// The length in bytes of a sector with `size_code`.
pub fn compute_sector_size(size_code: u8) -> usize {
    128 << size_code.min(8)
}

impl DskImage {
    /// An empty disk in the +3's own format: 40 tracks of nine 512-byte sectors.
    pub fn create_formatted() -> DskImage {
        let create_track = |cylinder: u8| {
            let create_sector =
                |record| Sector { id: [cylinder, 0, record, 2], status: [0; 2], data: vec![FILLER; 512] };
            Arc::new((1..=9).map(create_sector).collect())
        };
        DskImage { is_double_sided: false, tracks: (0..40).map(create_track).collect(), original: None }
    }

    pub fn from_dsk(bytes: &[u8]) -> Result<DskImage> {
        let mut reader = ByteReader::new(bytes);
        let header = reader.take(HEADER_LENGTH, "the .dsk header")?;
        let is_extended = header.starts_with(EXTENDED_SIGNATURE);
        if !is_extended && !header.starts_with(STANDARD_SIGNATURE) {
            return Err(FormatError::at(0, "a .dsk file starts with \"MV - CPC\" or \"EXTENDED\", but this does not"));
        }
        let [cylinder_count, side_count] = [header[0x30], header[0x31]].map(usize::from);
        let track_count = cylinder_count * side_count;
        if !(1..=2).contains(&side_count) || track_count > MAX_TRACK_COUNT {
            let message = format!("no disk has {cylinder_count} tracks on each of {side_count} sides");
            return Err(FormatError::at(0x30, message));
        }
        let mut tracks = Vec::new();
        for index in 0..track_count {
            let length = match is_extended {
                true => HEADER_LENGTH * usize::from(header[TRACK_TABLE_OFFSET + index]),
                false => read_word(header, 0x32).into(),
            };
            let (offset, description) = (reader.offset, format!("track {}", index / side_count));
            let sectors = read_track(reader.take(length, &description)?, is_extended);
            tracks.push(Arc::new(sectors.ok_or_else(|| FormatError::at(offset, format!("{description} is corrupt")))?));
        }
        Ok(DskImage { is_double_sided: side_count == 2, tracks, original: Some(bytes.into()) })
    }

    /// A changed disk is written in the extended layout.
    pub fn to_dsk(&self) -> Result<Vec<u8>> {
        if let Some(original) = &self.original {
            return Ok(original.to_vec());
        }
        let mut bytes = EXTENDED_HEADER.to_vec();
        bytes.resize(HEADER_LENGTH, 0);
        bytes[0x30] = (self.tracks.len() / self.side_count()) as u8;
        bytes[0x31] = self.side_count() as u8;
        for (index, sectors) in self.tracks.iter().enumerate().filter(|(_, sectors)| !sectors.is_empty()) {
            let [cylinder, side] = [index / self.side_count(), index % self.side_count()].map(|number| number as u8);
            let mut track = TRACK_HEADER.to_vec();
            track.extend([0, 0, 0, 0, cylinder, side, 0, 0, sectors[0].id[3], sectors.len() as u8, GAP_LENGTH, FILLER]);
            track.resize(HEADER_LENGTH, 0);
            for (position, sector) in sectors.iter().enumerate() {
                let entry = &mut track[SECTOR_TABLE_OFFSET + 8 * position..][..8];
                entry[..4].copy_from_slice(&sector.id);
                entry[4..6].copy_from_slice(&sector.status);
                write_word(entry, 6, sector.data.len() as u16);
                track.extend(&sector.data);
            }
            track.resize(track.len().next_multiple_of(HEADER_LENGTH), 0);
            bytes[TRACK_TABLE_OFFSET + index] = u8::try_from(track.len() / HEADER_LENGTH)
                .map_err(|_| FormatError::new(format!("track {cylinder} is too long for a .dsk file")))?;
            bytes.extend(track);
        }
        Ok(bytes)
    }

    /// Whether a deserialised disk is within the limits of [`DskImage::from_dsk`].
    pub fn is_valid(&self) -> bool {
        self.tracks.len() <= MAX_TRACK_COUNT && self.tracks.iter().all(|sectors| sectors.len() <= MAX_SECTOR_COUNT)
    }

    pub fn side_count(&self) -> usize {
        1 + usize::from(self.is_double_sided)
    }

    /// A single-sided drive ignores `head`.
    fn compute_track_index(&self, cylinder: u8, head: u8) -> usize {
        usize::from(cylinder) * self.side_count() + usize::from(head) % self.side_count()
    }

    /// The sectors in the order in which they pass the head. An unformatted track has none.
    pub fn get_track(&self, cylinder: u8, head: u8) -> &[Sector] {
        self.tracks.get(self.compute_track_index(cylinder, head)).map_or(&[], |sectors| sectors)
    }

    /// Returns `None` past [`MAX_TRACK_COUNT`]. A track may get at most [`MAX_SECTOR_COUNT`] sectors.
    pub fn get_track_mut(&mut self, cylinder: u8, head: u8) -> Option<&mut Vec<Sector>> {
        let index = Some(self.compute_track_index(cylinder, head)).filter(|&index| index < MAX_TRACK_COUNT)?;
        self.original = None;
        let track_count = self.tracks.len().max(index + 1).next_multiple_of(self.side_count());
        self.tracks.resize_with(track_count, Arc::default);
        Some(Arc::make_mut(&mut self.tracks[index]))
    }

    /// The +3 runs the first sector if its bytes add up to 3.
    pub fn is_bootable(&self) -> bool {
        let sector = self.get_track(0, 0).iter().find(|sector| sector.id[2] == 1);
        sector.is_some_and(|sector| sector.data.iter().take(512).fold(0u8, |sum, &byte| sum.wrapping_add(byte)) == 3)
    }
}

fn read_track(bytes: &[u8], is_extended: bool) -> Option<Vec<Sector>> {
    if bytes.is_empty() {
        return Some(Vec::new());
    }
    let (header, mut data) =
        bytes.split_at_checked(HEADER_LENGTH).filter(|_| bytes.starts_with(&TRACK_HEADER[..10]))?;
    let read_sector = |entry: &[u8; 8]| {
        // The standard layout stores only the part of an 8K sector that fits on a track.
        let length =
            if is_extended { read_word(entry, 6).into() } else { compute_sector_size(header[0x14]).min(0x1800) };
        let [cylinder, head, record, size_code, status1, status2, ..] = *entry;
        let data = data.split_off(..length)?.to_vec();
        Some(Sector { id: [cylinder, head, record, size_code], status: [status1, status2], data })
    };
    header[SECTOR_TABLE_OFFSET..].as_chunks().0.get(..header[0x15].into())?.iter().map(read_sector).collect()
}
