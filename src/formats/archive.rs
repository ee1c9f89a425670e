//! ZIP files. Members stay in memory, so that their names never become paths.

use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{Format, FormatError, Result, SIZE_LIMIT};

const MAX_MEMBER_COUNT: usize = 10_000;
/// Plain text comes last, since it is as often a manual as a listing.
const SOURCE_EXTENSIONS: [&str; 4] = ["bas", "zxb", "asm", "txt"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArchiveMember {
    /// The path inside the ZIP.
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06")
}

fn get_base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A member with a lower rank is preferred. `None` for a member that cannot be a program.
fn rank_member(path: &str) -> Option<usize> {
    // macOS adds an AppleDouble file, named `._*`, for each file.
    let name = get_base_name(path);
    if name.starts_with("._") {
        return None;
    }
    let (_, extension) = name.rsplit_once('.')?;
    match Format::from_extension(extension) {
        Some(Format::Scr) => Some(Format::ALL.len() + SOURCE_EXTENSIONS.len()),
        Some(format) => Some(format as usize),
        None => {
            Some(Format::ALL.len() + SOURCE_EXTENSIONS.iter().position(|known| known.eq_ignore_ascii_case(extension))?)
        }
    }
}

fn has_numbered_lines(bytes: &[u8]) -> bool {
    let is_numbered = |line: &&[u8]| line.trim_ascii_start().first().is_some_and(u8::is_ascii_digit);
    let iter_first_lines = || bytes.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()).take(10);
    iter_first_lines().filter(is_numbered).count() * 2 >= iter_first_lines().count()
}

/// A member that may be a program. One that cannot be extracted does not affect the others.
#[derive(Debug)]
pub struct ArchiveCandidate {
    /// The path inside the ZIP.
    pub path: String,
    pub bytes: Result<Vec<u8>>,
    /// A screen or a text that is not a listing. It never replaces a program that fails to open.
    pub is_supplement: bool,
}

impl ArchiveCandidate {
    /// The last component of `path`.
    pub fn name(&self) -> &str {
        get_base_name(&self.path)
    }
}

fn open_zip(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>> {
    let zip = ZipArchive::new(Cursor::new(bytes))
        .map_err(|error| FormatError::new(format!("the ZIP is truncated or corrupt: {error}")))?;
    if zip.len() > MAX_MEMBER_COUNT {
        return Err(FormatError::new(format!("the ZIP has more than {MAX_MEMBER_COUNT} members")));
    }
    Ok(zip)
}

fn get_member_path(zip: &ZipArchive<Cursor<&[u8]>>, index: usize) -> Option<String> {
    Some(zip.name_for_index(index)?.ok()?.to_string())
}

/// Appends at most `max_length + 1` bytes to `output`, which keeps whatever was extracted before an error.
fn extract_member(
    zip: &mut ZipArchive<Cursor<&[u8]>>,
    index: usize,
    max_length: usize,
    output: &mut Vec<u8>,
) -> Result<()> {
    let mut extract = || -> zip::result::ZipResult<usize> {
        Ok(zip.by_index(index)?.take(max_length as u64 + 1).read_to_end(output)?)
    };
    extract().map(drop).map_err(|error| FormatError::new(format!("cannot extract it from the ZIP: {error}")))
}

fn create_size_error() -> FormatError {
    FormatError::new(format!("the ZIP expands to more than the limit of {} MB", SIZE_LIMIT >> 20))
}

/// The members that may be programs, in order of preference: images, then listings and assembly. Never empty.
pub fn list_candidates(bytes: &[u8]) -> Result<Vec<ArchiveCandidate>> {
    let mut zip = open_zip(bytes)?;
    let mut remaining_length = SIZE_LIMIT;
    let mut ranked_candidates = Vec::new();
    for index in 0..zip.len() {
        let Some(path) = get_member_path(&zip, index) else { continue };
        let Some(rank) = rank_member(&path) else { continue };
        let mut bytes = Vec::new();
        let extracted = extract_member(&mut zip, index, remaining_length, &mut bytes);
        remaining_length = remaining_length.checked_sub(bytes.len()).ok_or_else(create_size_error)?;
        let is_prose =
            path.to_ascii_lowercase().ends_with(".txt") && (extracted.is_err() || !has_numbered_lines(&bytes));
        let is_supplement = is_prose || Format::from_path(&path) == Some(Format::Scr);
        ranked_candidates
            .push(((is_prose, rank), ArchiveCandidate { path, bytes: extracted.map(|()| bytes), is_supplement }));
    }
    if ranked_candidates.is_empty() {
        return Err(FormatError::new("the ZIP holds no image, listing or assembly source (ZIPs in it are not opened)"));
    }
    ranked_candidates.sort_by_key(|&(rank, _)| rank);
    Ok(ranked_candidates.into_iter().map(|(_, candidate)| candidate).collect())
}

/// The path of every file in the ZIP, with its member index.
pub fn list_paths(bytes: &[u8]) -> Result<Vec<(usize, String)>> {
    let zip = open_zip(bytes)?;
    let paths = (0..zip.len()).filter_map(|index| Some((index, get_member_path(&zip, index)?)));
    Ok(paths.filter(|(_, path)| !get_base_name(path).is_empty()).collect())
}

/// Extracts the member at `index`.
pub fn read_member(bytes: &[u8], index: usize) -> Result<Vec<u8>> {
    let mut member = Vec::new();
    extract_member(&mut open_zip(bytes)?, index, SIZE_LIMIT, &mut member)?;
    if member.len() > SIZE_LIMIT { Err(create_size_error()) } else { Ok(member) }
}

/// The output is deterministic: it has no timestamps.
pub fn write_zip(members: &[ArchiveMember]) -> Result<Vec<u8>> {
    write_dated_zip(members, None)
}

/// Gives each member the date `modified`, in UTC.
pub fn write_dated_zip(members: &[ArchiveMember], modified: Option<std::time::SystemTime>) -> Result<Vec<u8>> {
    let date = modified.map(time::UtcDateTime::from).and_then(|date| {
        let (year, (hour, minute, second)) = (date.year().try_into().ok()?, date.as_hms());
        zip::DateTime::from_date_and_time(year, date.month().into(), date.day(), hour, minute, second).ok()
    });
    let options = SimpleFileOptions::default().last_modified_time(date.unwrap_or_default());
    let encode = || -> zip::result::ZipResult<Vec<u8>> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for member in members {
            zip.start_file(&member.name, options)?;
            zip.write_all(&member.bytes)?;
        }
        Ok(zip.finish()?.into_inner())
    };
    encode().map_err(|error| FormatError::new(format!("cannot encode the ZIP: {error}")))
}
