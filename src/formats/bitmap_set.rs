//! The sprites of a SpritePad `.spd` file, and the characters of a CharPad `.ctm` file.

use super::reader::{ByteReader, read_word};
use super::{FormatError, Result};

const SPRITE_LENGTH: usize = 63;
/// A sprite is followed by a byte with its colour and flags.
const SPRITE_RECORD_LENGTH: usize = 64;
const CHARACTER_LENGTH: usize = 8;
/// Starts the block of characters from CharPad's version 7 on.
const CHARACTER_BLOCK_MARKER: [u8; 2] = [0xDA, 0xB0];

/// Returns the 63 bytes of each sprite.
pub fn read_spritepad(bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut reader = ByteReader::new(bytes);
    let sprite_count = match *bytes {
        [b'S', b'P', b'D', 1, ..] => usize::from(reader.take(9, "the header")?[4]) + 1,
        [b'S', b'P', b'D', version @ 2..=5, ..] => {
            let header = reader.take(if version < 4 { 16 } else { 20 }, "the header")?;
            usize::from(read_word(header, 5))
        }
        [b'S', b'P', b'D', version, ..] => {
            return Err(FormatError::at(3, format!("SpritePad version {version} is not supported: 1 to 5 are")));
        }
        // SpritePad 1.8 has no signature: three colours precede the sprites.
        _ if bytes.len() % SPRITE_RECORD_LENGTH == 3 => {
            reader.take(3, "the colours")?;
            bytes.len() / SPRITE_RECORD_LENGTH
        }
        _ => return Err(FormatError::at(0, "this is not a SpritePad file")),
    };
    let records = reader.take(sprite_count * SPRITE_RECORD_LENGTH, "the sprite data")?;
    Ok(records.chunks(SPRITE_RECORD_LENGTH).map(|record| record[..SPRITE_LENGTH].to_vec()).collect())
}

/// Returns the 8 bytes of each character.
pub fn read_charpad(bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut reader = ByteReader::new(bytes);
    let &[b'C', b'T', b'M', version, ..] = bytes else {
        return Err(FormatError::at(0, "this is not a CharPad file"));
    };
    // Version 82 is 8.2.
    let header_length = match version {
        4 => 24,
        5 => 20,
        7 => 16,
        8 | 82 => 18,
        9 => 23,
        _ => {
            return Err(FormatError::at(3, format!("CharPad version {version} is not supported: 4, 5 and 7 to 9 are")));
        }
    };
    let header = reader.take(header_length, "the header")?;
    let count_offset = if version < 7 { 10 } else { header_length - 2 };
    if version >= 7 && !header[..count_offset].ends_with(&CHARACTER_BLOCK_MARKER) {
        return Err(FormatError::at(count_offset - 2, "the block of characters is missing"));
    }
    let character_count = usize::from(read_word(header, count_offset)) + 1;
    let characters = reader.take(character_count * CHARACTER_LENGTH, "the character data")?;
    Ok(characters.chunks(CHARACTER_LENGTH).map(<[u8]>::to_vec).collect())
}
