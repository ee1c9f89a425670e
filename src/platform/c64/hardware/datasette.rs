//! Device 1: hooks that replace the KERNAL's tape routines. The tape holds the same files as the disk in drive 8.
//!
//! While a tape file is the current input or output, the KERNAL is given the number of a serial device, so that its bytes
//! pass through the hooks of `serial.rs`. CHRIN and CHROUT are called too often to be hooked themselves.

use serde::{Deserialize, Serialize};

use super::C64;
use super::bus::ExactBus;
use super::drive::{Drive, MAX_FILE_LENGTH};
use super::memory::{C64Memory, COPY_MATCH_LENGTH};
use super::serial::{END_OF_FILE, RTS, STATUS};
use crate::cpu::mos6510::{InterruptPoll, Mos6510, Mos6510Bus};
use crate::formats::disk::{Disk, DiskFile, DiskFileKind};

/// The default targets of the KERNAL's vectors.
const CHKIN: u16 = 0xF20E;
const CHKOUT: u16 = 0xF250;
const CLOSE: u16 = 0xF291;
const OPEN: u16 = 0xF34A;
const LOAD: u16 = 0xF4A5;
const SAVE: u16 = 0xF5ED;
pub const HOOK_ADDRESSES: [u16; 6] = [CHKIN, CHKOUT, CLOSE, OPEN, LOAD, SAVE];

const TAPE_DEVICE: u8 = 1;
/// The serial bus reserves this number for UNLISTEN and UNTALK, so no device has it.
const SERIAL_TAPE_DEVICE: u8 = 31;

/// KERNAL variables.
const VERIFY_FLAG: u16 = 0x93;
const OPEN_FILE_COUNT: u16 = 0x98;
pub const INPUT_DEVICE: u16 = 0x99;
pub const OUTPUT_DEVICE: u16 = 0x9A;
const END_ADDRESS: u16 = 0xAE;
const NAME_LENGTH: u16 = 0xB7;
const FILE_NUMBER: u16 = 0xB8;
const SECONDARY_ADDRESS: u16 = 0xB9;
const DEVICE: u16 = 0xBA;
const NAME_POINTER: u16 = 0xBB;
const START_ADDRESS: u16 = 0xC1;
/// The tables of open files, each with the variable that holds its value for the current file.
const FILE_NUMBERS: u16 = 0x259;
const FILE_DEVICES: u16 = 0x263;
const FILE_TABLES: [(u16, u16); 3] = [(FILE_NUMBERS, FILE_NUMBER), (FILE_DEVICES, DEVICE), (0x26D, SECONDARY_ADDRESS)];
const MAX_OPEN_FILE_COUNT: u8 = 10;

/// The bit of ST for a read error or a VERIFY mismatch.
const READ_ERROR: u8 = 0x10;
const CARRY_FLAG: u8 = 0x01;
const INTERRUPT_FLAG: u8 = 0x04;

/// The KERNAL's error codes.
#[derive(Clone, Copy)]
enum KernalError {
    FileNotFound = 4,
    /// The KERNAL gives this at the end of a tape.
    DeviceNotPresent = 5,
    NotInputFile = 6,
    NotOutputFile = 7,
}

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Datasette {
    /// The index of the file at which the next search starts.
    position: usize,
    /// The KERNAL has one tape buffer, so only one file is open.
    #[serde(default)]
    open_file: TapeFile,
}

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
enum TapeFile {
    #[default]
    Closed,
    Reading {
        bytes: Vec<u8>,
        offset: usize,
    },
    Writing {
        name: Vec<u8>,
        bytes: Vec<u8>,
    },
}

/// Returns the index of file `number` in the KERNAL's tables.
fn find_open_file(number: u8, read: impl Fn(u16) -> u8) -> Option<u16> {
    let file_count = read(OPEN_FILE_COUNT).min(MAX_OPEN_FILE_COUNT);
    (0..file_count.into()).rfind(|index| read(FILE_NUMBERS + index) == number)
}

/// Whether `cpu` is at the start of a KERNAL call for the tape. An OPEN with an invalid file number is left to the KERNAL.
#[inline]
pub fn is_hooked_call(cpu: &Mos6510, memory: &C64Memory) -> bool {
    if !(CHKIN..=SAVE).contains(&cpu.pc) {
        return false;
    }
    let read = |address: u16| memory.ram()[usize::from(address)];
    let is_tape_file =
        |number| find_open_file(number, read).is_some_and(|index| read(FILE_DEVICES + index) == TAPE_DEVICE);
    let is_tape_call = match cpu.pc {
        LOAD | SAVE => read(DEVICE) == TAPE_DEVICE,
        OPEN => {
            read(DEVICE) == TAPE_DEVICE
                && read(FILE_NUMBER) != 0
                && read(OPEN_FILE_COUNT) < MAX_OPEN_FILE_COUNT
                && find_open_file(read(FILE_NUMBER), read).is_none()
        }
        CHKIN | CHKOUT => is_tape_file(cpu.x),
        CLOSE => is_tape_file(cpu.a),
        _ => false,
    };
    is_tape_call && memory.has_rom_code(cpu.pc, COPY_MATCH_LENGTH)
}

/// Whether the KERNAL's `variable`, which is [`INPUT_DEVICE`] or [`OUTPUT_DEVICE`], selects the tape.
pub fn is_selected(bus: &ExactBus, variable: u16) -> bool {
    bus.peek(variable) == SERIAL_TAPE_DEVICE
}

fn read_word(bus: &ExactBus, address: u16) -> u16 {
    u16::from_le_bytes([bus.peek(address), bus.peek(address + 1)])
}

fn read_file_name(bus: &ExactBus) -> Vec<u8> {
    let address = read_word(bus, NAME_POINTER);
    (0..bus.peek(NAME_LENGTH)).map(|offset| bus.peek(address.wrapping_add(offset.into()))).collect()
}

/// Copies the table entry of the open file `number` to the variables of the current file, and returns its index.
fn select_file(bus: &mut ExactBus, number: u8) -> u16 {
    let index = find_open_file(number, |address| bus.peek(address)).expect("`is_hooked_call` has found the file");
    for (table, variable) in FILE_TABLES {
        bus.store(variable, bus.peek(table + index));
    }
    index
}

impl Datasette {
    /// Emulates the routine at `cpu.pc` and its RTS as one instruction.
    pub fn run_hook(&mut self, cpu: &mut Mos6510, bus: &mut ExactBus, drive: &mut Drive) -> InterruptPoll {
        bus.fetch(cpu.pc);
        bus.store(STATUS, 0);
        let result = match cpu.pc {
            LOAD => self.load_file(cpu, bus, &drive.disk),
            SAVE => {
                let start = read_word(bus, START_ADDRESS);
                let data = (start..read_word(bus, END_ADDRESS)).map(|address| bus.peek(address));
                let bytes = start.to_le_bytes().into_iter().chain(data).collect();
                self.record_file(DiskFile::new(&read_file_name(bus), DiskFileKind::Prg, bytes), drive)
            }
            OPEN => self.open_file(bus, &drive.disk),
            CLOSE => self.close_file(cpu.a, bus, drive),
            routine => {
                select_file(bus, cpu.x);
                match (routine, bus.peek(SECONDARY_ADDRESS) & 15) {
                    (CHKIN, 1..) => Err(KernalError::NotInputFile),
                    (CHKOUT, 0) => Err(KernalError::NotOutputFile),
                    _ => {
                        bus.store(if routine == CHKIN { INPUT_DEVICE } else { OUTPUT_DEVICE }, SERIAL_TAPE_DEVICE);
                        Ok(())
                    }
                }
            }
        };
        cpu.set_p(cpu.p() & !(CARRY_FLAG | INTERRUPT_FLAG) | u8::from(result.is_err()));
        if let Err(error) = result {
            cpu.a = error as u8;
        }
        cpu.execute(bus, RTS)
    }

    /// Returns the next byte of the open file and whether it is the last, or `None` after the end.
    pub fn send(&mut self) -> Option<(u8, bool)> {
        let TapeFile::Reading { bytes, offset } = &mut self.open_file else { return None };
        let byte = *bytes.get(*offset)?;
        *offset += 1;
        Some((byte, *offset == bytes.len()))
    }

    pub fn receive(&mut self, byte: u8) {
        if let TapeFile::Writing { bytes, .. } = &mut self.open_file
            && bytes.len() < MAX_FILE_LENGTH
        {
            bytes.push(byte);
        }
    }

    /// Moves past the next file of `kind` that has the current name. As in VICE, the search wraps around at the end of
    /// the tape. The KERNAL compares the name with the start of a header's name, which is padded with spaces.
    fn find_file<'a>(
        &mut self,
        bus: &ExactBus,
        disk: &'a Disk,
        kind: DiskFileKind,
    ) -> Result<&'a DiskFile, KernalError> {
        let (name, files) = (read_file_name(bus), &disk.files);
        let start = self.position.min(files.len());
        let is_match = |&index: &usize| {
            let padded_name = files[index].name.iter().chain(std::iter::repeat(&b' '));
            files[index].kind == kind && padded_name.zip(&name).all(|(actual, expected)| actual == expected)
        };
        let index = (start..files.len()).chain(0..start).find(is_match).ok_or(KernalError::FileNotFound)?;
        self.position = index + 1;
        Ok(&files[index])
    }

    /// Records `file` over an earlier one of the same name, and stops before it, so that VERIFY finds it first.
    fn record_file(&mut self, file: DiskFile, drive: &mut Drive) -> Result<(), KernalError> {
        self.position = drive.store_file(file).map_err(|_| KernalError::DeviceNotPresent)?;
        Ok(())
    }

    /// A is 0 for LOAD, and non-zero for VERIFY. As in VICE, a file always loads at its own address.
    fn load_file(&mut self, cpu: &mut Mos6510, bus: &mut ExactBus, disk: &Disk) -> Result<(), KernalError> {
        bus.store(VERIFY_FLAG, cpu.a);
        let file = self.find_file(bus, disk, DiskFileKind::Prg)?;
        let (&load_address, data) = file.bytes.split_first_chunk().unwrap_or((&[0, 0], &[]));
        let mut address = u16::from_le_bytes(load_address);
        let mut has_error = file.damage.is_some();
        for &byte in data {
            if cpu.a == 0 {
                bus.store(address, byte);
            } else {
                has_error |= bus.peek(address) != byte;
            }
            address = address.wrapping_add(1);
        }
        [cpu.x, cpu.y] = address.to_le_bytes();
        bus.store(STATUS, if has_error { READ_ERROR } else { END_OF_FILE });
        bus.store(END_ADDRESS, cpu.x);
        bus.store(END_ADDRESS + 1, cpu.y);
        Ok(())
    }

    /// Secondary address 0 reads, and any other writes.
    fn open_file(&mut self, bus: &mut ExactBus, disk: &Disk) -> Result<(), KernalError> {
        let index = bus.peek(OPEN_FILE_COUNT);
        bus.store(OPEN_FILE_COUNT, index + 1);
        bus.store(SECONDARY_ADDRESS, bus.peek(SECONDARY_ADDRESS) | 0x60);
        for (table, variable) in FILE_TABLES {
            bus.store(table + u16::from(index), bus.peek(variable));
        }
        self.open_file = match bus.peek(SECONDARY_ADDRESS) & 15 {
            0 => TapeFile::Reading { bytes: self.find_file(bus, disk, DiskFileKind::Seq)?.bytes.clone(), offset: 0 },
            _ => TapeFile::Writing { name: read_file_name(bus), bytes: Vec::new() },
        };
        Ok(())
    }

    /// The last entry of the KERNAL's tables replaces that of file `number`.
    fn close_file(&mut self, number: u8, bus: &mut ExactBus, drive: &mut Drive) -> Result<(), KernalError> {
        let (index, last_index) = (select_file(bus, number), bus.peek(OPEN_FILE_COUNT) - 1);
        bus.store(OPEN_FILE_COUNT, last_index);
        for (table, _) in FILE_TABLES {
            bus.store(table + index, bus.peek(table + u16::from(last_index)));
        }
        let TapeFile::Writing { name, bytes } = std::mem::take(&mut self.open_file) else { return Ok(()) };
        self.record_file(DiskFile::new(&name, DiskFileKind::Seq, bytes), drive)
    }
}

impl C64 {
    /// Positions the tape before the disk's file at index `position`.
    pub fn set_tape_position(&mut self, position: usize) {
        self.datasette.position = position;
    }
}
