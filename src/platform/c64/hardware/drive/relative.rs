//! REL files, which are read and written in records of a fixed length.

use std::num::NonZeroU8;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::status::*;
use super::{Drive, DriveChannel, is_valid_name};
use crate::formats::disk::{DiskFile, DiskFileKind, PAYLOAD_LENGTH};

/// The first byte of a record that has never been written.
const EMPTY_RECORD_MARKER: u8 = 0xFF;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct RecordCursor {
    name: Vec<u8>,
    record_length: NonZeroU8,
    /// The record and the byte in it, both counted from 0.
    record: u16,
    offset: u8,
    /// The result of the bytes that have been written to the record since LISTEN.
    write_result: Option<WriteResult>,
}

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
enum WriteResult {
    Stored,
    Overflowed,
    DiskFull,
}

impl RecordCursor {
    /// The file offsets of the rest of the record.
    fn compute_range(&self) -> Range<usize> {
        let length = usize::from(self.record_length.get());
        let start = usize::from(self.record) * length;
        start + length.min(self.offset.into())..start + length
    }

    fn select_record(&mut self, record: u16) {
        (self.record, self.offset) = (record, 0);
    }
}

/// Appends empty records to `file` until it has `length` bytes, and then until its last sector is full.
fn extend_records(file: &mut DiskFile, record_length: NonZeroU8, length: usize) {
    let (capacity, record_length) = (length.next_multiple_of(PAYLOAD_LENGTH), usize::from(record_length.get()));
    let offsets = file.bytes.len()..capacity - capacity % record_length;
    file.bytes.extend(offsets.map(|offset| if offset % record_length == 0 { EMPTY_RECORD_MARKER } else { 0 }));
}

impl Drive {
    /// Creates the file if it is missing and `requested_length` is given.
    pub(super) fn open_relative(
        &mut self,
        name: &[u8],
        requested_length: Option<u8>,
    ) -> Result<DriveChannel, DosStatus> {
        if self.find_file(name).is_none() {
            let length = requested_length.ok_or(NOT_FOUND)?;
            let length = NonZeroU8::new(length).filter(|length| usize::from(length.get()) <= PAYLOAD_LENGTH);
            let length = length.ok_or(RECORD_OVERFLOW)?;
            if !is_valid_name(name) {
                return Err(BAD_NAME);
            }
            let mut file =
                DiskFile { record_length: Some(length), ..DiskFile::new(name, DiskFileKind::Rel, Vec::new()) };
            extend_records(&mut file, length, 1);
            self.store_file(file)?;
        }
        let file = &self.disk.files[self.find_file(name).ok_or(NOT_FOUND)?];
        let record_length = file.record_length.ok_or(WRONG_KIND)?;
        if requested_length.is_some_and(|length| length != record_length.get()) {
            return Err(NO_RECORD);
        }
        let name = file.name.clone();
        Ok(DriveChannel::Relative(RecordCursor { name, record_length, record: 0, offset: 0, write_result: None }))
    }

    /// Returns the cursor of `channel` and the index of its file, unless that has been scratched.
    fn find_cursor(&mut self, channel: usize) -> Option<(&mut RecordCursor, usize)> {
        let DriveChannel::Relative(cursor) = &mut self.channels[channel] else { return None };
        let index = self.disk.files.iter().position(|file| file.name == cursor.name)?;
        Some((cursor, index))
    }

    /// The P command. `parameters` are the channel, the record's low and high bytes, and the offset in the record. The
    /// last two numbers count from 1.
    pub(super) fn position_record(&mut self, parameters: &[u8]) -> Result<(), DosStatus> {
        let [channel, low, high, offset] = std::array::from_fn(|index| parameters.get(index).copied().unwrap_or(0));
        let (disk, channel) = (self.disk.clone(), usize::from(channel & 15));
        let error = if matches!(self.channels[channel], DriveChannel::Closed) { NO_CHANNEL } else { WRONG_KIND };
        let (cursor, index) = self.find_cursor(channel).ok_or(error)?;
        cursor.select_record(u16::from_le_bytes([low, high]).saturating_sub(1));
        if offset > cursor.record_length.get() {
            return Err(RECORD_OVERFLOW);
        }
        cursor.offset = offset.saturating_sub(1);
        if cursor.compute_range().end > disk.files[index].bytes.len() { Err(NO_RECORD) } else { Ok(()) }
    }

    /// A record ends at its last byte that is not 0.
    pub(super) fn read_record_byte(&mut self) -> Option<(u8, bool)> {
        let disk = self.disk.clone();
        let (cursor, index) = self.find_cursor(self.current_channel)?;
        let Some([byte, rest @ ..]) = disk.files[index].bytes.get(cursor.compute_range()) else {
            self.set_status(NO_RECORD);
            return Some((b'\r', true));
        };
        let is_last = rest.iter().all(|&byte| byte == 0);
        cursor.offset += 1;
        if is_last {
            cursor.select_record(cursor.record.saturating_add(1));
        }
        Some((*byte, is_last))
    }

    /// Also clears the rest of the record.
    pub(super) fn write_record_byte(&mut self, byte: u8) {
        let Some((cursor, index)) = self.find_cursor(self.current_channel) else { return };
        let (range, record_length) = (cursor.compute_range(), cursor.record_length);
        let mut result = if range.is_empty() { WriteResult::Overflowed } else { WriteResult::Stored };
        if range.end > self.disk.files[index].bytes.len() {
            let mut file = self.disk.files[index].clone();
            extend_records(&mut file, record_length, range.end.min(super::MAX_FILE_LENGTH));
            if self.store_file(file).is_err() {
                result = WriteResult::DiskFull;
            }
        }
        if let Some([first, rest @ ..]) = Arc::make_mut(&mut self.disk).files[index].bytes.get_mut(range) {
            *first = byte;
            rest.fill(0);
        }
        if let Some((cursor, _)) = self.find_cursor(self.current_channel) {
            cursor.offset = cursor.offset.saturating_add(1);
            cursor.write_result = Some(result);
        }
    }

    /// Moves to the next record if the current channel has written to one.
    pub(super) fn end_record(&mut self) {
        let Some((cursor, _)) = self.find_cursor(self.current_channel) else { return };
        let Some(result) = cursor.write_result.take() else { return };
        cursor.select_record(cursor.record.saturating_add(1));
        self.set_status(match result {
            WriteResult::Stored => OK,
            WriteResult::Overflowed => RECORD_OVERFLOW,
            WriteResult::DiskFull => TOO_LARGE,
        });
    }
}
