//! The CP/M directory and blocks in which +3DOS keeps its files.

use std::collections::BTreeSet;

use super::{DosFile, DskImage, FILLER};
use crate::formats::reader::read_little_endian;
use crate::formats::{FormatError, Result};

const SECTOR_SIZE: usize = 512;
const RECORD_SIZE: usize = 128;
const EXTENT_SIZE: usize = 0x4000;
const ENTRY_SIZE: usize = 32;
/// The first byte of a directory entry is a user number up to this, or marks a free entry or a label.
const MAX_USER: u8 = 15;
/// Bytes 1 to 7 of the first sector for the +3's own format, which need not store them: the sidedness, the tracks, the
/// sectors, the size code of a sector, the reserved tracks, the size code of a block, and the directory's blocks.
const DEFAULT_SPECIFICATION: [u8; 7] = [0, 40, 9, 2, 1, 3, 2];

type DirectoryEntry = [u8; ENTRY_SIZE];

struct FileSystem {
    /// The cylinder, the head and the index in its track of each sector after the reserved tracks.
    sectors: Vec<(u8, u8, usize)>,
    /// The content of `sectors`.
    bytes: Vec<u8>,
    block_size: usize,
    directory_size: usize,
}

/// Omits the attributes, which are the top bits.
fn read_name(entry: &DirectoryEntry) -> [u8; 11] {
    std::array::from_fn(|index| entry[1 + index] & 0x7F)
}

/// The number of the last 16K extent that `entry` holds.
fn read_extent(entry: &DirectoryEntry) -> usize {
    usize::from(entry[14] & 0x3F) << 5 | usize::from(entry[12] & 0x1F)
}

impl FileSystem {
    /// Stops at the first missing sector, since protected disks have other formats on their later tracks.
    fn read(disk: &DskImage) -> Option<FileSystem> {
        let first_sector = disk.get_track(0, 0).iter().min_by_key(|sector| sector.id[2])?;
        let (first_record, stored) = (first_sector.id[2], first_sector.data.get(..10)?);
        let [sidedness, cylinder_count, sector_count, size_code, reserved_count, block_code, directory_block_count] =
            match first_record {
                // The system and data formats of the Amstrad CPC.
                0x41 => [0, 40, 9, 2, 2, 3, 2],
                0xC1 => [0, 40, 9, 2, 0, 3, 2],
                _ if stored.iter().all(|&byte| byte == stored[0]) => DEFAULT_SPECIFICATION,
                _ => stored[1..8].try_into().ok()?,
            };
        if size_code != 2 || !(3..=7).contains(&block_code) {
            return None;
        }
        let cylinders = 0..cylinder_count;
        let tracks: Vec<(u8, u8)> = match sidedness & 3 {
            0 => cylinders.map(|cylinder| (cylinder, 0)).collect(),
            1 => cylinders.flat_map(|cylinder| [(cylinder, 0), (cylinder, 1)]).collect(),
            _ => cylinders
                .clone()
                .map(|cylinder| (cylinder, 0))
                .chain(cylinders.rev().map(|cylinder| (cylinder, 1)))
                .collect(),
        };
        let (mut sectors, mut bytes) = (Vec::new(), Vec::new());
        'tracks: for &(cylinder, head) in tracks.get(reserved_count.into()..)? {
            let track = disk.get_track(cylinder, head);
            for record in (0..sector_count).map(|index| first_record.wrapping_add(index)) {
                let index = track.iter().position(|sector| sector.id[2] == record && sector.data.len() >= SECTOR_SIZE);
                let Some(index) = index else { break 'tracks };
                sectors.push((cylinder, head, index));
                bytes.extend(&track[index].data[..SECTOR_SIZE]);
            }
        }
        let block_size = RECORD_SIZE << block_code;
        let directory_size = block_size * usize::from(directory_block_count);
        (directory_size <= bytes.len()).then_some(FileSystem { sectors, bytes, block_size, directory_size })
    }

    fn write(&self, disk: &mut DskImage) {
        for (&(cylinder, head, index), bytes) in self.sectors.iter().zip(self.bytes.chunks(SECTOR_SIZE)) {
            if disk.get_track(cylinder, head)[index].data[..SECTOR_SIZE] != *bytes
                && let Some(track) = disk.get_track_mut(cylinder, head)
            {
                track[index].data[..SECTOR_SIZE].copy_from_slice(bytes);
            }
        }
    }

    fn entries(&self) -> &[DirectoryEntry] {
        self.bytes[..self.directory_size].as_chunks().0
    }

    fn entries_mut(&mut self) -> &mut [DirectoryEntry] {
        self.bytes[..self.directory_size].as_chunks_mut().0
    }

    fn block_count(&self) -> usize {
        self.bytes.len() / self.block_size
    }

    /// The width in bytes of a block number.
    fn pointer_size(&self) -> usize {
        if self.block_count() > 256 { 2 } else { 1 }
    }

    fn iter_blocks(&self, entry: &DirectoryEntry) -> impl Iterator<Item = usize> {
        entry[16..].chunks(self.pointer_size()).map(read_little_endian).filter(|&block| block != 0)
    }

    /// Returns `None` if the file has a block that is not on the disk, or more blocks than the disk.
    fn read_file(&self, name: [u8; 11], entries: &[&DirectoryEntry]) -> Option<DosFile> {
        let mut records = Vec::new();
        for block in entries.iter().flat_map(|entry| self.iter_blocks(entry)) {
            records.extend(
                self.bytes.chunks_exact(self.block_size).nth(block).filter(|_| records.len() < self.bytes.len())?,
            );
        }
        let last = entries.last()?;
        records.truncate(read_extent(last) * EXTENT_SIZE + usize::from(last[15]) * RECORD_SIZE);
        Some(DosFile::from_records(name, records))
    }

    fn delete_file(&mut self, name: &[u8]) {
        for entry in self.entries_mut().iter_mut().filter(|entry| entry[0] == 0 && read_name(entry) == name) {
            entry[0] = FILLER;
        }
    }

    /// Returns `None` if the blocks or the directory entries run out.
    fn add_file(&mut self, file: &DosFile) -> Option<()> {
        let used_entries = self.entries().iter().filter(|entry| entry[0] <= MAX_USER);
        let used_blocks: BTreeSet<usize> = used_entries.flat_map(|entry| self.iter_blocks(entry)).collect();
        let (block_size, pointer_size) = (self.block_size, self.pointer_size());
        let mut free_blocks =
            (self.directory_size / block_size..self.block_count()).filter(|block| !used_blocks.contains(block));
        let entry_capacity = 16 / pointer_size * block_size;
        for start in (0..file.bytes.len().max(1)).step_by(entry_capacity) {
            let end = file.bytes.len().min(start + entry_capacity);
            let extent = end.saturating_sub(1) / EXTENT_SIZE;
            let record_count = (end - extent * EXTENT_SIZE).div_ceil(RECORD_SIZE);
            let mut entry = [0; ENTRY_SIZE];
            entry[1..12].copy_from_slice(&file.name);
            entry[12..16].copy_from_slice(&[extent as u8 & 0x1F, 0, (extent >> 5) as u8, record_count as u8]);
            for (pointer, bytes) in entry[16..].chunks_mut(pointer_size).zip(file.bytes[start..end].chunks(block_size))
            {
                let block = free_blocks.next()?;
                pointer.copy_from_slice(&block.to_le_bytes()[..pointer_size]);
                self.bytes[block * block_size..][..bytes.len()].copy_from_slice(bytes);
            }
            *self.entries_mut().iter_mut().find(|entry| entry[0] == FILLER)? = entry;
        }
        Some(())
    }
}

impl DskImage {
    /// The readable files of user 0, in the order of the directory. A disk in another format has none.
    pub fn list_files(&self) -> Vec<DosFile> {
        let Some(file_system) = FileSystem::read(self) else { return Vec::new() };
        let is_file = |entry: &&DirectoryEntry| entry[0] == 0 && read_name(entry).iter().all(|&byte| byte >= b' ');
        let entries: Vec<&DirectoryEntry> = file_system.entries().iter().filter(is_file).collect();
        let (mut files, mut seen_names, mut total_length) = (Vec::new(), BTreeSet::new(), 0);
        for name in entries.iter().map(|entry| read_name(entry)).filter(|&name| seen_names.insert(name)) {
            let mut extents: Vec<_> = entries.iter().copied().filter(|entry| read_name(entry) == name).collect();
            extents.sort_by_key(|entry| read_extent(entry));
            let Some(file) = file_system.read_file(name, &extents) else { continue };
            // Only a corrupt directory, whose files share blocks, describes more than the disk holds.
            total_length += file.bytes.len();
            if total_length > 2 * file_system.bytes.len() {
                break;
            }
            files.push(file);
        }
        files
    }

    /// Adds `file`, or replaces the file of its name. After an error, the disk is unchanged.
    pub fn write_file(&mut self, file: &DosFile) -> Result<()> {
        let mut file_system =
            FileSystem::read(self).ok_or_else(|| FormatError::new("the disk has no +3DOS directory"))?;
        file_system.delete_file(&file.name);
        file_system.add_file(file).ok_or_else(|| {
            FormatError::new(format!(
                "the disk has no room for the {} bytes of {}",
                file.bytes.len(),
                file.format_name()
            ))
        })?;
        file_system.write(self);
        Ok(())
    }

    pub fn delete_file(&mut self, name: &[u8]) {
        if let Some(mut file_system) = FileSystem::read(self) {
            file_system.delete_file(name);
            file_system.write(self);
        }
    }
}
