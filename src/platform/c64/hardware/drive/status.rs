//! The messages of the drive's command channel.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub struct DosStatus {
    number: u8,
    text: &'static str,
    /// The track and the sector. After a scratch command, the first is the number of files.
    location: [usize; 2],
}

pub const OK: DosStatus = DosStatus::new(0, " OK");
pub const SCRATCHED: DosStatus = DosStatus::new(1, " FILES SCRATCHED");
pub const READ_ERROR: DosStatus = DosStatus::new(20, "READ ERROR");
pub const BAD_PARAMETERS: DosStatus = DosStatus::new(30, "SYNTAX ERROR");
pub const UNKNOWN_COMMAND: DosStatus = DosStatus::new(31, "SYNTAX ERROR");
pub const BAD_NAME: DosStatus = DosStatus::new(33, "SYNTAX ERROR");
pub const NO_RECORD: DosStatus = DosStatus::new(50, "RECORD NOT PRESENT");
pub const RECORD_OVERFLOW: DosStatus = DosStatus::new(51, "OVERFLOW IN RECORD");
pub const TOO_LARGE: DosStatus = DosStatus::new(52, "FILE TOO LARGE");
pub const NOT_FOUND: DosStatus = DosStatus::new(62, "FILE NOT FOUND");
pub const EXISTS: DosStatus = DosStatus::new(63, "FILE EXISTS");
pub const WRONG_KIND: DosStatus = DosStatus::new(64, "FILE TYPE MISMATCH");
pub const BAD_SECTOR: DosStatus = DosStatus::new(66, "ILLEGAL TRACK OR SECTOR");
pub const NO_CHANNEL: DosStatus = DosStatus::new(70, "NO CHANNEL");
pub const FULL: DosStatus = DosStatus::new(72, "DISK FULL");
pub const POWER_ON: DosStatus = DosStatus::new(73, "CBM DOS V2.6 1541");

impl DosStatus {
    const fn new(number: u8, text: &'static str) -> DosStatus {
        DosStatus { number, text, location: [0, 0] }
    }

    pub fn with_location(self, location: [usize; 2]) -> DosStatus {
        DosStatus { location, ..self }
    }
}

impl fmt::Display for DosStatus {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DosStatus { number, text, location: [track, sector] } = self;
        write!(out, "{number:02},{text},{track:02},{sector:02}\r")
    }
}
