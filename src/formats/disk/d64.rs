//! `.d64`: the directory and the files of a 1541 disk.

use std::num::NonZeroU8;

use rustc_hash::FxHashSet;

use super::sectors::{
    BAM_SECTOR, DIRECTORY_TRACK, SECTOR_LENGTH, STANDARD_TRACK_COUNT, SectorAddress, SectorChain, Sectors,
    iterate_track,
};
use super::{Disk, DiskFile, DiskFileKind, NAME_LENGTH};
use crate::formats::reader::write_word;
use crate::formats::{FormatError, Result};

/// A sector's bytes after its link.
pub const PAYLOAD_LENGTH: usize = SECTOR_LENGTH - 2;
/// The sectors that an empty disk has for files.
pub const DATA_BLOCK_COUNT: usize = 664;
/// The number of data sectors that one side sector of a REL file lists, after its header.
pub const SIDE_SECTOR_CAPACITY: usize = 120;
const SIDE_SECTOR_HEADER_LENGTH: usize = 16;
/// The header of each side sector lists all of them.
const MAX_SIDE_SECTOR_COUNT: usize = 6;
/// The ID and the DOS type of a disk that has no source image.
pub const DEFAULT_ID: [u8; 5] = *b"10\xA02A";
/// Twice the capacity of the directory track.
const MAX_FILE_COUNT: usize = 288;

const FIRST_DIRECTORY_SECTOR: SectorAddress = SectorAddress { track: DIRECTORY_TRACK, sector: 1 };
const END_OF_DIRECTORY: SectorAddress = SectorAddress { track: 0, sector: 0xFF };
const DISK_NAME_OFFSET: usize = BAM_SECTOR.to_offset() + 0x90;
pub const DISK_ID_OFFSET: usize = BAM_SECTOR.to_offset() + 0xA2;
const FILE_INTERLEAVE: u8 = 10;
const DIRECTORY_INTERLEAVE: u8 = 3;
const NAME_PADDING: u8 = 0xA0;

/// A directory entry's length, and the offsets of its fields.
const ENTRY_LENGTH: usize = 32;
const TYPE_FIELD: usize = 2;
const FIRST_SECTOR_FIELD: usize = 3;
const NAME_FIELD: usize = 5;
/// A REL file's side sectors, or a GEOS file's info block.
const SIDE_SECTOR_FIELD: usize = 21;
const RECORD_LENGTH_FIELD: usize = 23;
const BLOCK_COUNT_FIELD: usize = 30;
const CLOSED_FLAG: u8 = 0x80;

/// A file as the image stores it.
struct StoredFile {
    entry_offset: usize,
    file: DiskFile,
}

fn read_name(field: &[u8]) -> &[u8] {
    field[..NAME_LENGTH].split(|&byte| byte == NAME_PADDING).next().unwrap_or_default()
}

fn write_name(field: &mut [u8], name: &[u8]) {
    let length = name.len().min(NAME_LENGTH);
    field[..NAME_LENGTH].fill(NAME_PADDING);
    field[..length].copy_from_slice(&name[..length]);
}

fn create_space_error(file: &DiskFile) -> FormatError {
    FormatError::new(format!("the disk has no room for {:?}", file.format_name()))
}

impl Sectors {
    pub fn create_formatted() -> Sectors {
        let mut sectors = Sectors::create_blank();
        sectors.set_free(BAM_SECTOR, false);
        sectors.set_free(FIRST_DIRECTORY_SECTOR, false);
        sectors.write_link(BAM_SECTOR.to_offset(), FIRST_DIRECTORY_SECTOR);
        sectors.write_link(FIRST_DIRECTORY_SECTOR.to_offset(), END_OF_DIRECTORY);
        sectors.bytes[BAM_SECTOR.to_offset() + 2] = b'A';
        sectors.bytes[DISK_NAME_OFFSET..][..27].fill(NAME_PADDING);
        sectors.bytes[DISK_ID_OFFSET..][..5].copy_from_slice(&DEFAULT_ID);
        sectors
    }

    fn follow_directory(&self) -> SectorChain {
        self.follow_chain(FIRST_DIRECTORY_SECTOR, BAM_SECTOR.to_offset(), "the directory")
    }

    fn find_entry_offsets(&self) -> Vec<usize> {
        let sector_offsets = self.follow_directory().addresses.into_iter().map(SectorAddress::to_offset);
        sector_offsets.flat_map(|offset| (offset..offset + SECTOR_LENGTH).step_by(ENTRY_LENGTH)).collect()
    }

    /// Follows the link in `field` of the directory entry at `entry_offset`.
    fn follow_entry(&self, entry_offset: usize, field: usize) -> SectorChain {
        let owner = format!("{:?}", super::decode_name(read_name(&self.bytes[entry_offset + NAME_FIELD..])));
        self.follow_chain(self.read_link(entry_offset + field), entry_offset + field, &owner)
    }

    fn read_files(&self) -> Vec<StoredFile> {
        let read_file = |entry_offset: usize| {
            let kind = DiskFileKind::from_type(self.bytes[entry_offset + TYPE_FIELD])?;
            let SectorChain { addresses, damage } = self.follow_entry(entry_offset, FIRST_SECTOR_FIELD);
            let mut bytes = Vec::with_capacity(addresses.len() * PAYLOAD_LENGTH);
            for address in addresses {
                let sector = self.sector(address);
                let end = if sector[0] == 0 { usize::from(sector[1].max(1)) + 1 } else { SECTOR_LENGTH };
                bytes.extend(&sector[2..end]);
            }
            let name = read_name(&self.bytes[entry_offset + NAME_FIELD..]).to_vec();
            let record_length = match kind {
                DiskFileKind::Rel => NonZeroU8::new(self.bytes[entry_offset + RECORD_LENGTH_FIELD]),
                _ => None,
            };
            Some(StoredFile { entry_offset, file: DiskFile { name, kind, bytes, damage, record_length } })
        };
        self.find_entry_offsets().into_iter().filter_map(read_file).take(MAX_FILE_COUNT).collect()
    }

    /// The sectors of the directory and of all its entries, except the data of `stale_files`.
    fn find_used_sectors(&self, stale_files: &[StoredFile]) -> FxHashSet<SectorAddress> {
        let mut used_sectors: FxHashSet<SectorAddress> = self.follow_directory().addresses.into_iter().collect();
        used_sectors.insert(BAM_SECTOR);
        for entry_offset in self.find_entry_offsets() {
            if self.bytes[entry_offset + TYPE_FIELD] == 0 {
                continue;
            }
            used_sectors.extend(self.follow_entry(entry_offset, SIDE_SECTOR_FIELD).addresses);
            if stale_files.iter().all(|stale| stale.entry_offset != entry_offset) {
                used_sectors.extend(self.follow_entry(entry_offset, FIRST_SECTOR_FIELD).addresses);
            }
        }
        used_sectors
    }

    /// Frees the data sectors of `stale_files`, and returns the ones of each file that no other file shares.
    fn release_files(&mut self, stale_files: &[StoredFile]) -> Vec<Vec<SectorAddress>> {
        for stale in stale_files.iter().filter(|stale| stale.file.record_length.is_some()) {
            for address in self.follow_entry(stale.entry_offset, SIDE_SECTOR_FIELD).addresses {
                self.set_free(address, true);
            }
            self.write_link(stale.entry_offset + SIDE_SECTOR_FIELD, SectorAddress { track: 0, sector: 0 });
        }
        let mut claimed_sectors = self.find_used_sectors(stale_files);
        let mut released_chains = Vec::new();
        for stale in stale_files {
            released_chains.push(self.follow_entry(stale.entry_offset, FIRST_SECTOR_FIELD).addresses);
        }
        // The BAM may wrongly mark a used sector as free.
        for &address in &claimed_sectors {
            self.set_free(address, false);
        }
        for chain in &mut released_chains {
            chain.retain(|&address| claimed_sectors.insert(address));
            for &address in chain.iter() {
                self.set_free(address, true);
            }
        }
        released_chains
    }

    /// Searches from the directory track downwards and then upwards. Loaders keep data in sectors that the BAM marks
    /// as free, so a sector that has never been written is preferred.
    fn find_free_sector(&self, first_sector: u8) -> Option<SectorAddress> {
        let find_usable = || {
            let tracks = (1..DIRECTORY_TRACK).rev().chain(DIRECTORY_TRACK + 1..=STANDARD_TRACK_COUNT);
            let addresses = tracks.flat_map(|track| iterate_track(track, first_sector));
            addresses.filter(|&address| self.is_free(address) && !self.is_bad(address))
        };
        // Formatting fills a sector with one value, apart from its first byte.
        let is_blank = |&address: &SectorAddress| self.sector(address)[1..].windows(2).all(|pair| pair[0] == pair[1]);
        find_usable().find(is_blank).or_else(|| find_usable().next())
    }

    /// Returns the offset of a new directory entry for `file`, which has no data yet.
    fn create_entry(&mut self, file: &DiskFile) -> Result<usize> {
        let unused_offset = self.find_entry_offsets().into_iter().find(|offset| self.bytes[offset + TYPE_FIELD] == 0);
        let entry_offset = match unused_offset {
            Some(offset) => offset,
            None => self.extend_directory()?.to_offset(),
        };
        let entry = &mut self.bytes[entry_offset..][..ENTRY_LENGTH];
        entry[TYPE_FIELD..].fill(0);
        entry[TYPE_FIELD] = file.kind as u8;
        write_name(&mut entry[NAME_FIELD..], &file.name);
        Ok(entry_offset)
    }

    fn extend_directory(&mut self) -> Result<SectorAddress> {
        let last = self.follow_directory().addresses.pop().unwrap_or(FIRST_DIRECTORY_SECTOR);
        let address = iterate_track(DIRECTORY_TRACK, last.sector + DIRECTORY_INTERLEAVE)
            .find(|&address| self.is_free(address) && !self.is_bad(address))
            .ok_or_else(|| FormatError::new("the disk's directory is full"))?;
        self.allocate(address);
        self.write_link(last.to_offset(), address);
        self.write_link(address.to_offset(), END_OF_DIRECTORY);
        Ok(address)
    }

    /// Writes the data of `file`, first into `reserved_sectors`. The entry keeps its flags and its other fields.
    fn write_data(&mut self, entry_offset: usize, file: &DiskFile, reserved_sectors: &[SectorAddress]) -> Result<()> {
        self.bytes[entry_offset + TYPE_FIELD] |= CLOSED_FLAG;
        write_word(&mut self.bytes, entry_offset + BLOCK_COUNT_FIELD, file.count_blocks() as u16);
        let mut link_offset = entry_offset + FIRST_SECTOR_FIELD;
        let mut next_sector = 0;
        for block_index in 0..file.count_data_blocks() {
            let address = (reserved_sectors.get(block_index).copied())
                .or_else(|| self.find_free_sector(next_sector))
                .ok_or_else(|| create_space_error(file))?;
            self.allocate(address);
            self.write_link(link_offset, address);
            link_offset = address.to_offset();
            next_sector = address.sector + FILE_INTERLEAVE;
            let payload = file.bytes.chunks(PAYLOAD_LENGTH).nth(block_index).unwrap_or_default();
            self.write_link(link_offset, SectorAddress { track: 0, sector: payload.len() as u8 + 1 });
            self.bytes[link_offset + 2..][..payload.len()].copy_from_slice(payload);
        }
        file.record_length.map_or(Ok(()), |record_length| self.write_side_sectors(entry_offset, file, record_length))
    }

    /// Writes the index of the data sectors of a REL `file`.
    fn write_side_sectors(&mut self, entry_offset: usize, file: &DiskFile, record_length: NonZeroU8) -> Result<()> {
        let data_sectors = self.follow_entry(entry_offset, FIRST_SECTOR_FIELD).addresses;
        let groups = data_sectors.chunks(SIDE_SECTOR_CAPACITY);
        let mut side_sectors = Vec::new();
        for index in 0..groups.len() {
            let address = self.find_free_sector(0).filter(|_| index < MAX_SIDE_SECTOR_COUNT);
            side_sectors.push(address.ok_or_else(|| create_space_error(file))?);
            self.allocate(side_sectors[index]);
        }
        self.bytes[entry_offset + RECORD_LENGTH_FIELD] = record_length.get();
        let mut link_offset = entry_offset + SIDE_SECTOR_FIELD;
        for (index, (&address, group)) in side_sectors.iter().zip(groups).enumerate() {
            self.write_link(link_offset, address);
            link_offset = address.to_offset();
            let last_used_offset = SIDE_SECTOR_HEADER_LENGTH + 2 * group.len() - 1;
            self.bytes[link_offset..][..4].copy_from_slice(&[
                0,
                last_used_offset as u8,
                index as u8,
                record_length.get(),
            ]);
            for (start, addresses) in [(4, &side_sectors[..]), (SIDE_SECTOR_HEADER_LENGTH, group)] {
                for (offset, &address) in (link_offset + start..).step_by(2).zip(addresses) {
                    self.write_link(offset, address);
                }
            }
        }
        Ok(())
    }
}

impl Disk {
    pub fn from_d64(bytes: &[u8]) -> Result<Disk> {
        let sectors = Sectors::from_image(bytes)?;
        let files: Vec<DiskFile> = sectors.read_files().into_iter().map(|stored| stored.file).collect();
        // Some disks loop their directory to prevent listing, so that is an error only if no file is reachable.
        if files.is_empty()
            && let Some(damage) = sectors.follow_directory().damage
        {
            return Err(damage);
        }
        let name = read_name(&bytes[DISK_NAME_OFFSET..]).to_vec();
        Ok(Disk { name, files, is_tape: false, original: Some(bytes.into()) })
    }

    /// Changes only the sectors and the directory entries of files that differ from the original image.
    pub fn to_d64(&self) -> Result<Vec<u8>> {
        let mut sectors = match &self.original {
            Some(bytes) => Sectors::from_image(bytes)?,
            None => Sectors::create_formatted(),
        };
        if read_name(&sectors.bytes[DISK_NAME_OFFSET..]) != self.name {
            write_name(&mut sectors.bytes[DISK_NAME_OFFSET..], &self.name);
        }
        let (stale_files, mut changed_files) = self.find_changes(sectors.read_files());
        if stale_files.is_empty() && changed_files.is_empty() {
            return Ok(sectors.bytes);
        }

        // Every rewritten file reserves its own sectors before any file allocates new ones.
        let mut rewrites = Vec::new();
        for (stale, mut chain) in stale_files.iter().zip(sectors.release_files(&stale_files)) {
            let is_new_version = |file: &&DiskFile| file.name == stale.file.name && file.kind == stale.file.kind;
            let Some(index) = changed_files.iter().position(is_new_version) else {
                sectors.bytes[stale.entry_offset + TYPE_FIELD] = 0;
                continue;
            };
            let file = changed_files.remove(index);
            chain.retain(|&address| !sectors.is_bad(address));
            chain.truncate(file.count_data_blocks());
            for &address in &chain {
                sectors.set_free(address, false);
            }
            rewrites.push((stale.entry_offset, file, chain));
        }
        for (entry_offset, file, reserved_sectors) in rewrites {
            sectors.write_data(entry_offset, file, &reserved_sectors)?;
        }
        for file in changed_files {
            let entry_offset = sectors.create_entry(file)?;
            sectors.write_data(entry_offset, file, &[])?;
        }
        Ok(sectors.bytes)
    }

    /// Returns the `stored_files` that are not in `self.files`, and the reverse.
    fn find_changes(&self, stored_files: Vec<StoredFile>) -> (Vec<StoredFile>, Vec<&DiskFile>) {
        // Matching by index first keeps two identical files in their own directory entries.
        let mut unmatched_files: Vec<Option<&DiskFile>> = self.files.iter().map(Some).collect();
        let mut stale_files = Vec::new();
        for (index, stored) in stored_files.into_iter().enumerate() {
            match unmatched_files.get_mut(index) {
                Some(slot) if *slot == Some(&stored.file) => *slot = None,
                _ => stale_files.push(stored),
            }
        }
        let mut changed_files = Vec::new();
        for file in unmatched_files.into_iter().flatten() {
            match stale_files.iter().position(|stored| stored.file == *file) {
                Some(index) => drop(stale_files.remove(index)),
                None => changed_files.push(file),
            }
        }
        (stale_files, changed_files)
    }
}
