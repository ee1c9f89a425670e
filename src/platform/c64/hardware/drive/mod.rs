//! A high-level 1541 without mechanics or a CPU. File, directory and DOS commands complete immediately.

mod blocks;
mod commands;
mod directory;
mod relative;
mod status;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use blocks::BlockBuffer;
use relative::RecordCursor;
use status::*;

use crate::formats::disk::{Disk, DiskFile, DiskFileKind, NAME_LENGTH};
use crate::machine::state::ensure_in_range;

const LOAD: usize = 0;
const SAVE: usize = 1;
const COMMANDS: usize = 15;
/// The size of the drive's buffer for a file name or a command.
const MAX_COMMAND_LENGTH: usize = 58;
/// Larger than the capacity of any disk.
pub(super) const MAX_FILE_LENGTH: usize = 0x3_0000;

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
enum DriveChannel {
    #[default]
    Closed,
    Reading {
        bytes: Arc<[u8]>,
        position: usize,
    },
    Writing {
        name: Vec<u8>,
        kind: u8,
        bytes: Vec<u8>,
    },
    Relative(RecordCursor),
    Buffer(Box<BlockBuffer>),
}

impl DriveChannel {
    fn reading(bytes: impl Into<Arc<[u8]>>) -> DriveChannel {
        DriveChannel::Reading { bytes: bytes.into(), position: 0 }
    }

    fn writing(name: &[u8], kind: DiskFileKind, bytes: Vec<u8>) -> DriveChannel {
        DriveChannel::Writing { name: name.to_vec(), kind: kind.name().as_bytes()[0], bytes }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Drive {
    pub disk: Arc<Disk>,
    /// The file that the next LOAD receives, regardless of the requested name.
    pub next_load: Option<Arc<[u8]>>,
    channels: [DriveChannel; 16],
    /// The channel selected by the last secondary address.
    current_channel: usize,
    /// The file name or command being received.
    command_buffer: Option<Vec<u8>>,
}

impl Hash for Drive {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.next_load, &self.channels, self.current_channel, &self.command_buffer).hash(state);
        for file in &self.disk.files {
            (&file.name, &file.bytes).hash(state);
        }
    }
}

/// Returns `text` without the drive number or command name before the colon.
fn strip_command_prefix(text: &[u8]) -> &[u8] {
    text.iter().position(|&byte| byte == b':').map_or(text, |colon| &text[colon + 1..])
}

fn truncate_name(name: &[u8]) -> &[u8] {
    &name[..name.len().min(NAME_LENGTH)]
}

/// Parses the file type letter in a file name's parameters.
fn parse_file_kind(letter: u8) -> Option<DiskFileKind> {
    Some(match letter {
        b'S' => DiskFileKind::Seq,
        b'P' => DiskFileKind::Prg,
        b'U' => DiskFileKind::Usr,
        b'L' => DiskFileKind::Rel,
        _ => return None,
    })
}

/// Whether a new file can be called `name`.
fn is_valid_name(name: &[u8]) -> bool {
    !name.is_empty() && !name.contains(&b'*') && !name.contains(&b'?')
}

impl Drive {
    /// Creates a drive with an empty disk.
    pub fn new() -> Self {
        let mut drive = Drive {
            disk: Arc::default(),
            next_load: None,
            channels: Default::default(),
            current_channel: 0,
            command_buffer: None,
        };
        drive.set_status(POWER_ON);
        drive
    }

    /// Handles the secondary address that follows LISTEN or TALK.
    pub fn select_channel(&mut self, secondary: u8) {
        self.current_channel = usize::from(secondary & 15);
        match secondary & 0xF0 {
            0xE0 if self.current_channel == COMMANDS => {
                for channel in 0..COMMANDS {
                    self.close(channel);
                }
            }
            0xE0 => self.close(self.current_channel),
            0xF0 => self.command_buffer = Some(Vec::new()),
            _ => {}
        }
    }

    pub fn receive(&mut self, byte: u8) {
        if self.current_channel == COMMANDS {
            self.command_buffer.get_or_insert_default();
        }
        match (&mut self.command_buffer, &mut self.channels[self.current_channel]) {
            (Some(text), _) if text.len() < MAX_COMMAND_LENGTH => text.push(byte),
            (None, DriveChannel::Writing { bytes, .. }) if bytes.len() < MAX_FILE_LENGTH => bytes.push(byte),
            (None, DriveChannel::Relative(_)) => self.write_record_byte(byte),
            (None, DriveChannel::Buffer(buffer)) => buffer.write_byte(byte),
            _ => {}
        }
    }

    /// Handles UNLISTEN: executes the buffered command, opens the named file or ends a record.
    pub fn unlisten(&mut self) {
        let Some(text) = self.command_buffer.take().filter(|text| !text.is_empty()) else { return self.end_record() };
        let text = text.strip_suffix(b"\r").unwrap_or(&text);
        let status = if self.current_channel == COMMANDS {
            self.execute_command(text).unwrap_or_else(|error| error)
        } else {
            let opened = self.open(text);
            let status = *opened.as_ref().err().unwrap_or(&OK);
            self.channels[self.current_channel] = opened.unwrap_or_default();
            status
        };
        self.set_status(status);
    }

    /// Returns the next byte and whether it is the last, or `None` if the channel has no data.
    pub fn send(&mut self) -> Option<(u8, bool)> {
        let (bytes, position) = match &mut self.channels[self.current_channel] {
            DriveChannel::Reading { bytes, position } => (bytes, position),
            DriveChannel::Relative(_) => return self.read_record_byte(),
            DriveChannel::Buffer(buffer) => return Some(buffer.read_byte()),
            DriveChannel::Closed | DriveChannel::Writing { .. } => return None,
        };
        let byte = *bytes.get(*position)?;
        *position += 1;
        let last = *position == bytes.len();
        if last && self.current_channel == COMMANDS {
            self.set_status(OK);
        }
        Some((byte, last))
    }

    fn set_status(&mut self, status: DosStatus) {
        self.channels[COMMANDS] = DriveChannel::reading(status.to_string().into_bytes());
    }

    fn find_file(&self, pattern: &[u8]) -> Option<usize> {
        self.disk.files.iter().position(|file| file.matches(truncate_name(pattern)))
    }

    fn open(&mut self, text: &[u8]) -> Result<DriveChannel, DosStatus> {
        if self.current_channel == LOAD
            && let Some(bytes) = self.next_load.take()
        {
            return Ok(DriveChannel::reading(bytes));
        }
        match text {
            [b'$', ..] => return Ok(DriveChannel::reading(directory::build_listing(&self.disk, text))),
            [b'#', ..] => return Ok(DriveChannel::Buffer(Box::default())),
            _ => {}
        }
        // A record length is one byte of any value, including a comma or a colon.
        let (text, record_length) = match text {
            [start @ .., b',', b'L', b',', record_length] => (start, Some(*record_length)),
            _ => (text, None),
        };
        let mut parts = strip_command_prefix(text).split(|&byte| byte == b',');
        let name = truncate_name(parts.next().unwrap_or_default());
        let letters: Vec<u8> = parts.filter_map(|part| part.first().copied()).collect();
        let default_kind = (self.current_channel <= SAVE).then_some(DiskFileKind::Prg);
        let kind = letters.iter().copied().find_map(parse_file_kind).or(default_kind);
        let first_match = self.find_file(name).map(|index| &self.disk.files[index]);
        if self.current_channel == SAVE || self.current_channel != LOAD && letters.contains(&b'W') {
            let kind = match first_match {
                _ if !is_valid_name(name) => return Err(BAD_NAME),
                None => kind.unwrap_or(DiskFileKind::Seq),
                Some(_) if !text.starts_with(b"@") => return Err(EXISTS),
                Some(file) if kind.is_none_or(|kind| kind == file.kind) && file.kind != DiskFileKind::Rel => file.kind,
                Some(_) => return Err(WRONG_KIND),
            };
            return Ok(DriveChannel::writing(name, kind, Vec::new()));
        }
        if record_length.is_some() || kind.or(first_match.map(|file| file.kind)) == Some(DiskFileKind::Rel) {
            return self.open_relative(name, record_length);
        }
        first_match.ok_or(NOT_FOUND)?;
        let file = (self.disk.files.iter())
            .find(|file| file.matches(name) && kind.is_none_or(|kind| kind == file.kind))
            .ok_or(WRONG_KIND)?;
        if file.damage.is_some() {
            Err(READ_ERROR)
        } else if letters.contains(&b'A') {
            Ok(DriveChannel::writing(&file.name, file.kind, file.bytes.clone()))
        } else {
            Ok(DriveChannel::reading(&file.bytes[..]))
        }
    }

    fn close(&mut self, channel: usize) {
        let DriveChannel::Writing { name, kind, bytes } = std::mem::take(&mut self.channels[channel]) else { return };
        // The 1541 cannot store an empty file.
        let bytes = if bytes.is_empty() { vec![b'\r'] } else { bytes };
        let file = DiskFile::new(&name, parse_file_kind(kind).unwrap_or(DiskFileKind::Seq), bytes);
        if let Err(error) = self.store_file(file) {
            self.set_status(error);
        }
    }

    /// Replaces the file that has the name of `file`, or adds `file` after the others. Returns its index.
    pub(super) fn store_file(&mut self, file: DiskFile) -> Result<usize, DosStatus> {
        let old = self.disk.files.iter().position(|old| old.name == file.name);
        let old_block_count = old.map_or(0, |old| self.disk.files[old].count_blocks());
        if file.count_blocks() > self.disk.count_free_blocks() + old_block_count {
            return Err(FULL);
        }
        let files = &mut Arc::make_mut(&mut self.disk).files;
        match old {
            Some(old) => files[old] = file,
            None => files.push(file),
        }
        Ok(old.unwrap_or(files.len() - 1))
    }

    pub fn validate(&self) -> crate::formats::Result<()> {
        ensure_in_range(self.current_channel < self.channels.len(), "the drive's channel")
    }
}
