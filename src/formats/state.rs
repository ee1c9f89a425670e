//! `.state`: a whole machine, with the program that it runs.
//!
//! The file is the signature, the version as a 16-bit word, and a gzip stream. The stream holds four sections, each after
//! its 32-bit length: the manifest as JSON, the devices as JSON, the RAM, and a PNG of the screen.
//!
//! The names of the serialised fields, here and in each machine's devices, are part of the format.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::compression::{compress, decompress};
use super::disk::Disk;
use super::reader::ByteReader;
use super::{FormatError, Image, Result};

pub const EXTENSION: &str = "state";
pub const VERSION: u16 = 1;
const SIGNATURE: &[u8] = b"tenliner state\x1A\0";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SaveState {
    pub manifest: StateManifest,
    /// The JSON of all machine state except RAM. Each platform defines its structure.
    pub devices: Vec<u8>,
    pub ram: Vec<u8>,
    /// A PNG.
    pub screenshot: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateManifest {
    /// The model's name on the command line.
    pub machine: String,
    pub roms: Vec<RomChecksum>,
    /// The bit set of the keys and joystick lines that are down.
    pub input: u128,
    /// The BASIC statement that started last.
    pub statement: Option<StoredStatement>,
    pub termination: Option<StoredTermination>,
    pub program: StoredProgram,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RomChecksum {
    pub name: String,
    pub sha1: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredStatement {
    /// The line number and the statement number.
    pub location: [u16; 2],
    pub cycle: u64,
    pub stack_pointer: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredTermination {
    pub location: [u16; 2],
    pub cycle: u64,
    pub is_error: bool,
    pub code: Option<char>,
    pub message: String,
}

/// The inputs of the program's build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredProgram {
    /// The file extension of the main source's language.
    pub language: String,
    pub text: String,
    pub files: Vec<StoredFile>,
    pub imports: Vec<StoredImport>,
    /// The image that the program was opened from.
    pub image: Option<StoredImage>,
    /// Selects the program in `image`.
    pub selector: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredFile {
    /// Unique in the state. It is only displayed, and never opened.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// The file that `name` resolves to in `importer`. Both are indices into [`StoredProgram::files`], or `None` for the
/// main source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredImport {
    pub importer: Option<usize>,
    pub name: String,
    pub target: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StoredImage {
    /// A `.d64` cannot hold the files of every container.
    Disk(Disk),
    Encoded {
        extension: String,
        bytes: Vec<u8>,
    },
}

impl StoredImage {
    pub fn from_image(image: &Image) -> Result<StoredImage> {
        let format = image.native_format();
        Ok(match image {
            Image::Disk(disk) => StoredImage::Disk(disk.clone()),
            _ => StoredImage::Encoded { extension: format.extension().to_owned(), bytes: image.write(format)? },
        })
    }

    pub fn to_image(&self) -> Result<Image> {
        match self {
            StoredImage::Disk(disk) => Ok(Image::Disk(disk.clone())),
            StoredImage::Encoded { extension, bytes } => Image::read(bytes, &format!("image.{extension}")),
        }
    }
}

pub fn has_state_extension(path: impl AsRef<Path>) -> bool {
    path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION))
}

/// Whether `bytes` have the signature of a state, or `path` has its extension.
pub fn is_state(bytes: &[u8], path: impl AsRef<Path>) -> bool {
    bytes.starts_with(SIGNATURE) || has_state_extension(path)
}

/// The error for a state whose checksum is right but whose content is not.
pub fn create_corruption_error(defect: impl std::fmt::Display) -> FormatError {
    FormatError::new(format!("the state is corrupt: {defect}"))
}

/// Fails if `bytes` are a state that only a newer release can read.
pub fn reject_newer_version(bytes: &[u8]) -> Result<()> {
    match bytes.strip_prefix(SIGNATURE).and_then(<[u8]>::first_chunk).map(|&word| u16::from_le_bytes(word)) {
        Some(version) if version > VERSION => Err(FormatError::new(format!(
            "the state is in version {version} of the format, which needs a newer tenliner; this release reads \
             version {VERSION}"
        ))),
        _ => Ok(()),
    }
}

impl SaveState {
    pub fn decode(bytes: &[u8]) -> Result<SaveState> {
        if !bytes.starts_with(SIGNATURE) && !SIGNATURE.starts_with(bytes) {
            return Err(FormatError::at(0, "a .state file starts with \"tenliner state\", but this does not"));
        }
        let mut reader = ByteReader::new(bytes);
        reader.take(SIGNATURE.len(), "the signature")?;
        if reader.read_number(2, "the version")? == 0 {
            return Err(create_corruption_error("its version is 0"));
        }
        reject_newer_version(bytes)?;
        let content = decompress(reader.rest(), "the state")?;
        let mut reader = ByteReader::new(&content);
        let mut read_section = |description: &str| {
            let section = reader.read_number(4, description).and_then(|length| reader.take(length, description));
            section.map_err(|_| create_corruption_error(format_args!("{description} is incomplete")))
        };
        Ok(SaveState {
            manifest: serde_json::from_slice(read_section("its manifest")?).map_err(create_corruption_error)?,
            devices: read_section("its device section")?.to_vec(),
            ram: read_section("its RAM")?.to_vec(),
            screenshot: read_section("its screenshot")?.to_vec(),
        })
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        let manifest = serde_json::to_vec(&self.manifest).expect("a manifest has no maps, so it always serialises");
        let mut content = Vec::new();
        for section in [&manifest, &self.devices, &self.ram, &self.screenshot] {
            content.extend((section.len() as u32).to_le_bytes());
            content.extend(section);
        }
        Ok([SIGNATURE, &VERSION.to_le_bytes(), &compress(&content, "the state")?].concat())
    }
}
