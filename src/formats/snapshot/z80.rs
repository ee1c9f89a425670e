//! `.z80`: versions 1 to 3 are read, and version 3 is written.

use super::{BANK_SIZE, Snapshot, SnapshotMachine, SnapshotRegisters, create_unsupported_machine_error};
use crate::formats::reader::{ByteReader, read_word, write_word};
use crate::formats::{FormatError, Result};

const HEADER_LENGTH: usize = 30;
const V2_EXTRA_LENGTH: usize = 23;
const V3_EXTRA_LENGTH: usize = 54;
const ESCAPE: u8 = 0xED;
const UNCOMPRESSED: usize = 0xFFFF;
/// A machine id. Converters give it to every 128K `.sna`, which does not record its machine.
const PENTAGON_128: u8 = 9;
/// Bits 6 and 7 of byte 29. The emulated machine always has this interface.
const KEMPSTON_JOYSTICK: u8 = 0x40;
/// Versions 1 and 2 have no frame position; this one is just past the interrupt.
const FRAME_CYCLE: u32 = 100;
/// Ends the compressed RAM of version 1.
const END_MARKER: [u8; 4] = [0, ESCAPE, ESCAPE, 0];

/// Version 1 has no signature, and any long file reads as one, so it must also end where a snapshot would.
pub fn has_z80_structure(bytes: &[u8]) -> bool {
    Snapshot::from_z80(bytes).is_ok()
        && (read_word(bytes, 6) == 0 || bytes.len() == HEADER_LENGTH + 3 * BANK_SIZE || bytes.ends_with(&END_MARKER))
}

impl Snapshot {
    pub fn from_z80(bytes: &[u8]) -> Result<Snapshot> {
        let mut reader = ByteReader::new(bytes);
        let header = reader.take(HEADER_LENGTH, "the .z80 header")?;
        let flags = if header[12] == 255 { 1 } else { header[12] };
        let mut snapshot = Snapshot::new(SnapshotMachine::Zx48K);
        snapshot.registers = read_registers(header, flags);
        snapshot.border = flags >> 1 & 7;
        snapshot.frame_cycle = FRAME_CYCLE;
        if snapshot.registers.pc == 0 {
            let is_16k = snapshot.read_extra_header(&mut reader, bytes)?;
            snapshot.read_pages(&mut reader, is_16k)?;
        } else if flags & 0x20 != 0 {
            let ram = decompress(reader.rest(), 3 * BANK_SIZE)
                .ok_or_else(|| FormatError::at(bytes.len(), "the file is truncated: its RAM does not expand to 48K"))?;
            snapshot.set_paged_ram(&ram);
        } else {
            snapshot.set_paged_ram(reader.take(3 * BANK_SIZE, "the RAM")?);
        }
        Ok(snapshot)
    }

    /// Returns whether the machine has only 16K.
    fn read_extra_header(&mut self, reader: &mut ByteReader, file: &[u8]) -> Result<bool> {
        let length = reader.read_number(2, "the second header")?;
        if ![V2_EXTRA_LENGTH, V3_EXTRA_LENGTH, V3_EXTRA_LENGTH + 1].contains(&length) {
            return Err(FormatError::at(
                HEADER_LENGTH,
                format!("no version of .z80 has a second header of {length} bytes"),
            ));
        }
        reader.take(length, "the second header")?;
        self.registers.pc = read_word(file, 32);
        // This flag turns a 48K into a 16K, a 128K into a +2, and a +3 into a +2A.
        let is_modified = file[37] & 0x80 != 0;
        self.machine = match (file[34], length) {
            (3, V2_EXTRA_LENGTH) | (4..=6, _) if is_modified => SnapshotMachine::Plus2,
            (3, V2_EXTRA_LENGTH) | (4..=6 | PENTAGON_128, _) => SnapshotMachine::Zx128K,
            (0 | 1 | 3, _) => SnapshotMachine::Zx48K,
            (7 | 8, _) if !is_modified => SnapshotMachine::Plus3,
            (7 | 8 | 13, _) => SnapshotMachine::Plus2A,
            (12, _) => SnapshotMachine::Plus2,
            (14, _) => return Err(create_unsupported_machine_error(34, "a Timex TC2048")),
            // 15 is the TC2068, which has the same ROMs and runs at 50 Hz.
            (15 | 128, _) => SnapshotMachine::Ts2068,
            (id, _) => return Err(create_unsupported_machine_error(34, &format!("machine {id}"))),
        };
        if self.machine.has_paging() {
            self.port_7ffd = file[35];
        } else if self.machine == SnapshotMachine::Ts2068 {
            (self.port_f4, self.port_ff) = (file[35], file[36]);
        }
        if self.machine.has_port_1ffd() {
            // Without the port's byte, the ROM is the editor or 48 BASIC, which have both of their bits equal.
            self.port_1ffd = if length > V3_EXTRA_LENGTH { file[86] } else { self.port_7ffd >> 2 & 4 };
        }
        self.ay_selected = file[38] & 15;
        self.ay_registers.copy_from_slice(&file[39..55]);
        if length >= V3_EXTRA_LENGTH {
            let quarter_length = self.quarter_frame_cycles();
            let quarter_end = ((u32::from(file[57]) + 1) % 4 + 1) * quarter_length;
            self.frame_cycle = quarter_end.saturating_sub(u32::from(read_word(file, 55)) + 1);
        }
        Ok(self.machine == SnapshotMachine::Zx48K && is_modified)
    }

    fn read_pages(&mut self, reader: &mut ByteReader, is_16k: bool) -> Result<()> {
        let mut found_banks = Vec::new();
        while !reader.is_at_end() {
            let start = reader.offset;
            let header = reader.take(3, "a page's header")?;
            let (length, page) = (usize::from(read_word(header, 0)), header[2]);
            let data = reader.take(if length == UNCOMPRESSED { BANK_SIZE } else { length }, &format!("page {page}"))?;
            let Some(&bank) = self.banks().iter().find(|&&bank| self.get_page_number(bank) == page) else { continue };
            if found_banks.contains(&bank) {
                return Err(FormatError::at(start, format!("page {page} is stored twice")));
            }
            let data = if length == UNCOMPRESSED { Some(data.to_vec()) } else { decompress(data, BANK_SIZE) };
            let data = data.ok_or_else(|| FormatError::at(start, format!("page {page} does not expand to 16K")))?;
            self.bank_mut(bank).copy_from_slice(&data);
            found_banks.push(bank);
        }
        self.require_banks(if is_16k { &[5] } else { self.banks() }, &found_banks, reader.offset)
    }

    pub fn to_z80(&self) -> Vec<u8> {
        let SnapshotRegisters { af, bc, de, hl, alternate: [af2, bc2, de2, hl2], ix, iy, sp, pc, i, r, .. } =
            self.registers;
        let extra_length = V3_EXTRA_LENGTH + usize::from(self.machine.has_port_1ffd());
        let mut file = vec![0; HEADER_LENGTH + 2 + V3_EXTRA_LENGTH];
        file.extend(self.machine.has_port_1ffd().then_some(self.port_1ffd));
        let words = [(0, af.swap_bytes()), (2, bc), (4, hl), (8, sp), (13, de), (15, bc2), (17, de2), (19, hl2)];
        let more_words = [(21, af2.swap_bytes()), (23, iy), (25, ix), (30, extra_length as u16), (32, pc)];
        for (offset, value) in words.into_iter().chain(more_words) {
            write_word(&mut file, offset, value);
        }
        file[10..13].copy_from_slice(&[i, r & 0x7F, r >> 7 | (self.border & 7) << 1]);
        file[27] = self.registers.iff1.into();
        file[28] = self.registers.iff2.into();
        file[29] = self.registers.interrupt_mode | KEMPSTON_JOYSTICK;
        file[34..37].copy_from_slice(&match self.machine {
            SnapshotMachine::Zx48K => [0; 3],
            SnapshotMachine::Zx128K => [4, self.port_7ffd, 0],
            SnapshotMachine::Plus2 => [12, self.port_7ffd, 0],
            SnapshotMachine::Plus2A => [13, self.port_7ffd, 0],
            SnapshotMachine::Plus3 => [7, self.port_7ffd, 0],
            SnapshotMachine::Ts2068 => [128, self.port_f4, self.port_ff],
        });
        file[38] = self.ay_selected;
        file[39..55].copy_from_slice(&self.ay_registers);
        let quarter_length = self.quarter_frame_cycles();
        write_word(&mut file, 55, (quarter_length - 1 - self.frame_cycle % quarter_length) as u16);
        file[57] = ((self.frame_cycle / quarter_length + 3) % 4) as u8;
        // Both halves of the lowest 16K are ROM.
        file[61..63].fill(0xFF);
        for &bank in self.banks() {
            let compressed = compress(self.bank(bank));
            let (length, data) = if compressed.len() < BANK_SIZE {
                (compressed.len(), &compressed[..])
            } else {
                (UNCOMPRESSED, self.bank(bank))
            };
            file.extend((length as u16).to_le_bytes());
            file.push(self.get_page_number(bank));
            file.extend(data);
        }
        file
    }

    fn get_page_number(&self, bank: usize) -> u8 {
        match (self.machine.has_paging(), bank) {
            (false, 2) => 4,
            (false, 0) => 5,
            _ => bank as u8 + 3,
        }
    }

    fn quarter_frame_cycles(&self) -> u32 {
        self.machine.frame_length() / 4
    }
}

fn read_registers(header: &[u8], flags: u8) -> SnapshotRegisters {
    SnapshotRegisters {
        af: read_word(header, 0).swap_bytes(),
        bc: read_word(header, 2),
        hl: read_word(header, 4),
        pc: read_word(header, 6),
        sp: read_word(header, 8),
        i: header[10],
        r: header[11] & 0x7F | flags << 7,
        de: read_word(header, 13),
        alternate: [
            read_word(header, 21).swap_bytes(),
            read_word(header, 15),
            read_word(header, 17),
            read_word(header, 19),
        ],
        iy: read_word(header, 23),
        ix: read_word(header, 25),
        iff1: header[27] != 0,
        iff2: header[28] != 0,
        interrupt_mode: (header[29] & 3).min(2),
        ..SnapshotRegisters::default()
    }
}

fn decompress(mut compressed: &[u8], length: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    while bytes.len() < length {
        let (count, byte, rest) = match compressed {
            [ESCAPE, ESCAPE, count, byte, rest @ ..] => (*count, *byte, rest),
            [byte, rest @ ..] => (1, *byte, rest),
            [] => return None,
        };
        bytes.extend(std::iter::repeat_n(byte, count.into()));
        compressed = rest;
    }
    (bytes.len() == length).then_some(bytes)
}

fn compress(mut bytes: &[u8]) -> Vec<u8> {
    let mut compressed = Vec::new();
    while let Some(&byte) = bytes.first() {
        let mut run_length = bytes.iter().take(255).take_while(|&&other| other == byte).count();
        if run_length >= 5 || byte == ESCAPE && run_length >= 2 {
            compressed.extend([ESCAPE, ESCAPE, run_length as u8, byte]);
        } else {
            // The byte after a single ED never starts a run.
            if byte == ESCAPE {
                run_length = bytes.len().min(2);
            }
            compressed.extend(&bytes[..run_length]);
        }
        bytes = &bytes[run_length..];
    }
    compressed
}
