//! A file of +3DOS, and the header in which BASIC keeps what a tape's header would hold.

use serde::{Deserialize, Serialize};

use crate::formats::reader::read_little_endian;
use crate::formats::tape::{HEADER_FLAG, TapeFileKind, TapeHeader};

const SIGNATURE: &[u8] = b"PLUS3DOS\x1A";
const HEADER_LENGTH: usize = 128;
const MAX_STEM_LENGTH: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DosFile {
    /// Eight characters and an extension of three, each padded with spaces.
    pub name: [u8; 11],
    /// With the header, if the file has one.
    pub bytes: Vec<u8>,
}

impl DosFile {
    /// Characters that +3DOS rejects are omitted. Transliterating them would add 200 KB to the web player.
    pub fn encode_name(text: &str) -> [u8; 11] {
        let text = text.to_ascii_uppercase();
        let (stem, extension) = text.rsplit_once('.').unwrap_or((&text, ""));
        let mut name = [b' '; 11];
        let (stem_field, extension_field) = name.split_at_mut(MAX_STEM_LENGTH);
        for (field, part) in [(stem_field, stem), (extension_field, extension)] {
            let characters = part.bytes().filter(|byte| byte.is_ascii_alphanumeric() || b"#$'@^_{}~".contains(byte));
            for (target, character) in field.iter_mut().zip(characters) {
                *target = character;
            }
        }
        if name[0] == b' ' {
            name[0] = b'_';
        }
        name
    }

    /// The file that SAVE writes. The name and the length in `header` are ignored.
    pub fn with_header(name: [u8; 11], header: TapeHeader, data: &[u8]) -> DosFile {
        let mut bytes = [SIGNATURE, &[1, 0], &((HEADER_LENGTH + data.len()) as u32).to_le_bytes()].concat();
        bytes.push(header.kind as u8);
        bytes.extend([data.len() as u16, header.parameter1, header.parameter2].into_iter().flat_map(u16::to_le_bytes));
        bytes.resize(HEADER_LENGTH - 1, 0);
        bytes.push(bytes.iter().fold(0, |sum, &byte| sum.wrapping_add(byte)));
        bytes.extend(data);
        DosFile { name, bytes }
    }

    /// `records` end with padding, which is removed if a header gives the length.
    pub(super) fn from_records(name: [u8; 11], mut records: Vec<u8>) -> DosFile {
        if records.len() >= HEADER_LENGTH && records.starts_with(SIGNATURE) {
            records.truncate(read_little_endian(&records[11..15]).max(HEADER_LENGTH));
        }
        DosFile { name, bytes: records }
    }

    /// `GAME.BAS`, with `?` for anything but printable ASCII.
    pub fn format_name(&self) -> String {
        let (stem, extension) = self.name.split_at(MAX_STEM_LENGTH);
        let separator: &[u8] = if extension.trim_ascii().is_empty() { b"" } else { b"." };
        let to_printable = |&byte: &u8| if (b' '..=b'~').contains(&byte) { char::from(byte) } else { '?' };
        [stem.trim_ascii_end(), separator, extension.trim_ascii_end()].concat().iter().map(to_printable).collect()
    }

    pub fn read_header(&self) -> Option<TapeHeader> {
        let header = self.bytes.get(..HEADER_LENGTH).filter(|header| header.starts_with(SIGNATURE))?;
        TapeHeader::read(&[&[HEADER_FLAG, header[15]], &self.name[..10], &header[16..22], &[0]].concat())
    }

    /// The bytes that LOAD receives.
    pub fn content(&self) -> &[u8] {
        match self.read_header() {
            Some(header) => {
                &self.bytes[HEADER_LENGTH..self.bytes.len().min(HEADER_LENGTH + usize::from(header.length))]
            }
            None => &self.bytes,
        }
    }

    pub fn kind_name(&self) -> &'static str {
        self.read_header().map_or("Headerless", |header| header.kind.name())
    }

    pub fn is_program(&self) -> bool {
        self.read_header().is_some_and(|header| header.kind == TapeFileKind::Program)
    }
}
