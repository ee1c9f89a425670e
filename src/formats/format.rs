//! Detecting the format of an image.

use std::path::Path;

use super::disk::{self, Disk};
use super::snapshot::{self, Snapshot};
use super::{FormatError, Result, dsk, screen, tape};
use crate::asm::z80::detect_instruction_set;
use crate::cpu::InstructionSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Tap,
    Tzx,
    Dsk,
    Prg,
    D64,
    T64,
    P00,
    Z80,
    Szx,
    Sna,
    Scr,
    /// The C64's `.tap`. Only its signature selects it, so it is not in [`Format::ALL`].
    C64Tap,
}

use Format::*;

/// A shorter run of printable bytes could be machine code.
const MIN_TEXT_LENGTH: usize = 16;

/// The signature and the description of each known format that is not supported.
const UNSUPPORTED_SIGNATURES: &[(&[u8], &str)] = &[
    (b"C64 CARTRIDGE", "a C64 cartridge, and cartridges are not emulated"),
    (b"GCR-15", "a recording of a C64 disk's signal; use a .d64 or .prg of it"),
    (b"VICE Snapshot File", "a snapshot of VICE; save the program as a .prg or .d64 there"),
    (b"PLUS3DOS", "a single file of +3 BASIC or NextBASIC; use a .dsk, .tap or .tzx of it. The Next is not emulated"),
    (b"PZXT", "a .pzx tape; use a .tap or .tzx of it"),
    (b"Compressed Square Wave", "a recording of a tape's signal; use a .tap or .tzx of it"),
];

impl Format {
    /// In the order of preference among the members of a ZIP.
    pub const ALL: [Format; 11] = [Tap, Tzx, Dsk, Prg, D64, T64, P00, Z80, Szx, Sna, Scr];
    pub const WRITABLE: [Format; 7] = [Tap, Tzx, Dsk, Z80, Scr, Prg, D64];

    pub fn extension(self) -> &'static str {
        match self {
            Tap | C64Tap => "tap",
            Tzx => "tzx",
            Dsk => "dsk",
            Prg => "prg",
            D64 => "d64",
            T64 => "t64",
            P00 => "p00",
            Z80 => "z80",
            Szx => "szx",
            Sna => "sna",
            Scr => "scr",
        }
    }

    /// Lists the extensions of [`Format::WRITABLE`] for a message: `.tap, .tzx or .d64`.
    pub fn describe_writable() -> String {
        let [extensions @ .., last] = Format::WRITABLE.map(|format| format!(".{}", format.extension()));
        format!("{} or {last}", extensions.join(", "))
    }

    /// `extension` has no dot, and may be in any letter case.
    pub fn from_extension(extension: &str) -> Option<Format> {
        match extension.as_bytes() {
            [b'p' | b'P', b'0'..=b'9', b'0'..=b'9'] => Some(P00),
            _ => Self::ALL.into_iter().find(|format| format.extension().eq_ignore_ascii_case(extension)),
        }
    }

    pub fn from_path(path: impl AsRef<Path>) -> Option<Format> {
        Self::from_extension(path.as_ref().extension()?.to_str()?)
    }

    /// Tries a signature, a tape header's checksum, the extension of `name`, and then the length and structure.
    /// Text gives `None` unless it has an image's extension.
    pub fn detect(bytes: &[u8], name: &str) -> Option<Format> {
        let signatures: &[(&[u8], Format)] = &[
            (dsk::STANDARD_SIGNATURE, Dsk),
            (dsk::EXTENDED_SIGNATURE, Dsk),
            (tape::TZX_SIGNATURE, Tzx),
            (snapshot::SZX_SIGNATURE, Szx),
            (disk::P00_SIGNATURE, P00),
            (b"C64 tape image", T64),
            (b"C64S tape", T64),
            (disk::TAP_SIGNATURE, C64Tap),
        ];
        if let Some(&(_, format)) = signatures.iter().find(|(signature, _)| bytes.starts_with(signature)) {
            return Some(format);
        }
        if tape::starts_with_header(bytes) {
            return Some(Tap);
        }
        match Self::from_path(name) {
            Some(Z80) if is_z80_source(bytes) => None,
            // These two are often given each other's extension.
            Some(Z80) if snapshot::SNA_SIZES.contains(&bytes.len()) && Snapshot::from_z80(bytes).is_err() => Some(Sna),
            Some(Sna) if !snapshot::SNA_SIZES.contains(&bytes.len()) && Snapshot::from_z80(bytes).is_ok() => Some(Z80),
            Some(format) => Some(format),
            None => Self::detect_by_structure(bytes),
        }
    }

    /// Fails for a file of a known but unsupported format, and for text with the extension of an image.
    pub fn ensure_supported(bytes: &[u8], name: &str) -> Result<()> {
        let unsupported = UNSUPPORTED_SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature));
        let is_text = || {
            let is_printable = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
            bytes.len() >= MIN_TEXT_LENGTH && bytes.iter().all(is_printable)
        };
        match (unsupported, Self::from_path(name)) {
            (Some((_, description)), _) => Err(FormatError::new(format!("this is {description}"))),
            (None, Some(format)) if format != Scr && is_text() && !(format == Z80 && is_z80_source(bytes)) => {
                Err(FormatError::new(format!(
                    "this is text, not a .{} file; name a listing .bas, and assembly .asm",
                    format.extension()
                )))
            }
            _ => Ok(()),
        }
    }

    fn detect_by_structure(bytes: &[u8]) -> Option<Format> {
        let is_utf16 = bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]);
        if is_utf16 || !bytes.contains(&0) {
            None
        } else if Disk::from_d64(bytes).is_ok() {
            Some(D64)
        } else if snapshot::SNA_SIZES.contains(&bytes.len()) {
            Some(Sna)
        } else if bytes.starts_with(&[0x01, 0x08]) {
            Some(Prg)
        } else if bytes.len() == screen::LENGTH {
            Some(Scr)
        } else {
            snapshot::has_z80_structure(bytes).then_some(Z80)
        }
    }
}

/// Z80 assembly is often given the extension of a snapshot.
fn is_z80_source(bytes: &[u8]) -> bool {
    !bytes.contains(&0) && detect_instruction_set(&String::from_utf8_lossy(bytes), 2) == Some(InstructionSet::Z80)
}
