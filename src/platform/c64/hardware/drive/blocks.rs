//! Direct access to sectors, through a buffer that is opened as `#`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::status::*;
use super::{Drive, DriveChannel};

const CURSOR_RIGHT: u8 = 29;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct BlockBuffer {
    #[serde(with = "crate::machine::state::long_array")]
    bytes: [u8; 256],
    position: u8,
    /// The index of the byte that is sent with EOI.
    last_index: u8,
}

impl Default for BlockBuffer {
    fn default() -> Self {
        BlockBuffer { bytes: [0; 256], position: 1, last_index: u8::MAX }
    }
}

impl BlockBuffer {
    /// After the last byte, reading continues at index 1.
    pub fn read_byte(&mut self) -> (u8, bool) {
        let (byte, is_last) = (self.bytes[usize::from(self.position)], self.position == self.last_index);
        self.position = if is_last { 1 } else { self.position.wrapping_add(1) };
        (byte, is_last)
    }

    pub fn write_byte(&mut self, byte: u8) {
        self.bytes[usize::from(self.position)] = byte;
        self.position = self.position.wrapping_add(1);
    }
}

/// Parses the decimal numbers after a command's name. PRINT# puts spaces around them.
fn parse_parameters(text: &[u8]) -> Vec<u8> {
    let words = text.split(|byte| matches!(*byte, b' ' | b',' | b':' | CURSOR_RIGHT)).skip(1);
    words.filter_map(|word| str::from_utf8(word).ok()?.parse::<u8>().ok()).collect()
}

impl Drive {
    /// U1 and U2 transfer a whole sector. B-R and B-W keep the index of the last used byte in its first byte.
    pub(super) fn execute_block_command(&mut self, text: &[u8]) -> Result<(), DosStatus> {
        let block_letter = text.split(|&byte| byte == b'-').nth(1).and_then(<[u8]>::first);
        let (operation, has_length_byte) = match (text, block_letter) {
            ([b'U', b'1' | b'A', ..], _) => (b'R', false),
            ([b'U', b'2' | b'B', ..], _) => (b'W', false),
            ([b'B', ..], Some(&letter @ (b'R' | b'W' | b'P'))) => (letter, true),
            _ => return Err(UNKNOWN_COMMAND),
        };
        let parameters = parse_parameters(text);
        let channel = usize::from(parameters.first().ok_or(BAD_PARAMETERS)? & 15);
        let DriveChannel::Buffer(buffer) = &mut self.channels[channel] else { return Err(NO_CHANNEL) };
        match (operation, &parameters[1..]) {
            (b'P', &[position, ..]) => buffer.position = position,
            (_, &[_, track, sector, ..]) => {
                let location = [track.into(), sector.into()];
                if operation == b'R' {
                    let stored = self.disk.read_sector(track, sector).ok_or(BAD_SECTOR.with_location(location))?;
                    if stored.is_bad {
                        return Err(READ_ERROR.with_location(location));
                    }
                    buffer.bytes.copy_from_slice(&stored.bytes);
                    buffer.last_index = if has_length_byte { buffer.bytes[0] } else { u8::MAX };
                } else {
                    if has_length_byte {
                        buffer.bytes[0] = buffer.position.wrapping_sub(1).max(1);
                    }
                    let disk = self.disk.with_sector(track, sector, &buffer.bytes);
                    self.disk = Arc::new(disk.ok_or(BAD_SECTOR.with_location(location))?);
                }
                buffer.position = has_length_byte.into();
            }
            _ => return Err(BAD_PARAMETERS),
        }
        Ok(())
    }
}
