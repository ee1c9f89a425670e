//! The commands of channel 15.

use std::sync::Arc;

use super::status::*;
use super::{Drive, is_valid_name, strip_command_prefix, truncate_name};
use crate::formats::disk::DiskFile;

/// Splits a list of names at its commas, and removes their drive numbers.
pub(super) fn split_names(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b',').map(strip_command_prefix)
}

/// Splits `text` at its first equals sign.
pub(super) fn split_assignment(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let index = text.iter().position(|&byte| byte == b'=')?;
    Some((&text[..index], &text[index + 1..]))
}

impl Drive {
    pub(super) fn execute_command(&mut self, text: &[u8]) -> Result<DosStatus, DosStatus> {
        let argument = strip_command_prefix(text);
        match text {
            [b'I' | b'V', ..] | [] => {}
            [b'U', b'I' | b'J' | b':', ..] => return Ok(POWER_ON),
            [b'U' | b'B', ..] => self.execute_block_command(text)?,
            [b'P', parameters @ ..] => self.position_record(parameters)?,
            [b'S', ..] if text.contains(&b':') => {
                let files = &mut Arc::make_mut(&mut self.disk).files;
                let old_count = files.len();
                files.retain(|file| !split_names(argument).any(|name| file.matches(name)));
                return Ok(SCRATCHED.with_location([old_count - files.len(), 0]));
            }
            [b'N', ..] if text.contains(&b':') => {
                let (disk, mut parts) = (Arc::make_mut(&mut self.disk), argument.split(|&byte| byte == b','));
                disk.name = truncate_name(parts.next().unwrap_or_default()).to_vec();
                match parts.next().and_then(<[u8]>::first_chunk) {
                    Some(&id) => disk.format(id),
                    None => disk.files.clear(),
                }
            }
            [b'R', ..] => {
                let (new_name, old_name) = self.parse_new_name(argument)?;
                let index = self.find_file(strip_command_prefix(old_name)).ok_or(NOT_FOUND)?;
                Arc::make_mut(&mut self.disk).files[index].name = new_name.to_vec();
            }
            [b'C', ..] => self.copy_files(argument)?,
            _ => return Err(UNKNOWN_COMMAND),
        }
        Ok(OK)
    }

    /// Parses `new=old`, where no file is called `new`.
    fn parse_new_name<'a>(&self, argument: &'a [u8]) -> Result<(&'a [u8], &'a [u8]), DosStatus> {
        match split_assignment(argument) {
            Some((name, _)) if is_valid_name(name) && self.find_file(name).is_some() => Err(EXISTS),
            Some((name, sources)) if is_valid_name(name) => Ok((truncate_name(name), sources)),
            _ => Err(BAD_PARAMETERS),
        }
    }

    /// Joins the source files into a new one, which has the type of the first.
    fn copy_files(&mut self, argument: &[u8]) -> Result<(), DosStatus> {
        let (name, sources) = self.parse_new_name(argument)?;
        let mut copy: Option<DiskFile> = None;
        for source in split_names(sources) {
            let source = &self.disk.files[self.find_file(source).ok_or(NOT_FOUND)?];
            match &mut copy {
                _ if source.damage.is_some() => return Err(READ_ERROR),
                Some(copy) => copy.bytes.extend(&source.bytes),
                None => copy = Some(DiskFile { name: name.to_vec(), ..source.clone() }),
            }
        }
        self.store_file(copy.ok_or(NOT_FOUND)?).map(drop)
    }
}
