//! `.szx`, Spectaculator's ZX-State.

use std::io::Read;

use super::{BANK_SIZE, Snapshot, SnapshotMachine, SnapshotRegisters, create_unsupported_machine_error};
use crate::formats::reader::{ByteReader, read_little_endian, read_word};
use crate::formats::{FormatError, Result};

pub const SIGNATURE: &[u8] = b"ZXST";
/// The first version that stores MEMPTR.
const WRITTEN_VERSION: [u8; 2] = [1, 4];
/// No flags, a Kempston joystick for player 1, and none for player 2.
const JOYSTICKS: [u8; 6] = [0, 0, 0, 0, 0, 8];

impl Snapshot {
    pub fn to_szx(&self) -> Vec<u8> {
        let machine_id = match self.machine {
            SnapshotMachine::Zx48K => 1,
            SnapshotMachine::Zx128K => 2,
            SnapshotMachine::Plus2 => 3,
            SnapshotMachine::Plus2A => 4,
            SnapshotMachine::Plus3 => 5,
            SnapshotMachine::Ts2068 => 12,
        };
        let mut file = [SIGNATURE, &WRITTEN_VERSION, &[machine_id, 0]].concat();
        let mut write_chunk = |id: &[u8; 4], body: &[u8]| {
            file.extend([id, &(body.len() as u32).to_le_bytes(), body].concat());
        };
        write_chunk(b"Z80R", &encode_registers(&self.registers, self.frame_cycle));
        write_chunk(b"SPCR", &[self.border, self.port_7ffd, self.port_1ffd, self.border, 0, 0, 0, 0]);
        if self.machine == SnapshotMachine::Ts2068 {
            write_chunk(b"SCLD", &[self.port_f4, self.port_ff]);
        } else {
            write_chunk(b"JOY\0", &JOYSTICKS);
        }
        if self.machine != SnapshotMachine::Zx48K {
            write_chunk(b"AY\0\0", &[&[0, self.ay_selected][..], &self.ay_registers].concat());
        }
        for &bank in self.banks() {
            let mut body = vec![1, 0, bank as u8];
            let mut encoder = flate2::read::ZlibEncoder::new(self.bank(bank), flate2::Compression::default());
            encoder.read_to_end(&mut body).expect("reading a slice cannot fail");
            write_chunk(b"RAMP", &body);
        }
        file
    }

    pub fn from_szx(bytes: &[u8]) -> Result<Snapshot> {
        let mut reader = ByteReader::new(bytes);
        let header = reader.take(8, "the .szx header")?;
        if !header.starts_with(SIGNATURE) {
            return Err(FormatError::at(0, "a .szx file starts with \"ZXST\", but this does not"));
        }
        let mut snapshot = Snapshot::new(match header[6] {
            0 | 1 | 15 => SnapshotMachine::Zx48K,
            // 7 is the Pentagon 128, which has the memory map of a 128K.
            2 | 7 => SnapshotMachine::Zx128K,
            3 => SnapshotMachine::Plus2,
            4 => SnapshotMachine::Plus2A,
            5 => SnapshotMachine::Plus3,
            6 => return Err(create_unsupported_machine_error(6, "a +3e")),
            8 => return Err(create_unsupported_machine_error(6, "a Timex TC2048")),
            // 9 is the TC2068, which has the same ROMs and runs at 50 Hz.
            9 | 12 => SnapshotMachine::Ts2068,
            id => return Err(create_unsupported_machine_error(6, &format!("machine {id}"))),
        });
        let (mut found_banks, mut has_registers, mut is_af_swapped) = (Vec::new(), false, false);
        while !reader.is_at_end() {
            let start = reader.offset;
            let (id, length) = reader.take(8, "a chunk's header")?.split_at(4);
            let description = format!("chunk {}", id.escape_ascii());
            let body = reader.take(read_little_endian(length), &description)?;
            let read_prefix = |length| {
                body.get(..length).ok_or_else(|| FormatError::at(start, format!("{description} is too short")))
            };
            match id {
                b"CRTR" => is_af_swapped = has_swapped_af(body),
                b"Z80R" => {
                    snapshot.registers = read_registers(read_prefix(37)?, (header[4], header[5]) >= (1, 4));
                    snapshot.frame_cycle = read_little_endian(&body[29..33]) as u32 % snapshot.machine.frame_length();
                    has_registers = true;
                }
                b"SPCR" => {
                    snapshot.border = read_prefix(3)?[0] & 7;
                    snapshot.port_7ffd = if snapshot.machine.has_paging() { body[1] } else { 0 };
                    snapshot.port_1ffd = if snapshot.machine.has_port_1ffd() { body[2] } else { 0 };
                }
                b"SCLD" if snapshot.machine == SnapshotMachine::Ts2068 => {
                    (snapshot.port_f4, snapshot.port_ff) = (read_prefix(2)?[0], body[1]);
                }
                b"DOCK" => return Err(create_unsupported_machine_error(start, "a 2068 with a cartridge")),
                b"AY\0\0" => {
                    snapshot.ay_selected = read_prefix(18)?[1] & 15;
                    snapshot.ay_registers.copy_from_slice(&body[2..18]);
                }
                b"RAMP" => {
                    let bank = usize::from(read_prefix(3)?[2]);
                    if found_banks.contains(&bank) {
                        return Err(FormatError::at(start, format!("RAM bank {bank} is stored twice")));
                    }
                    if snapshot.banks().contains(&bank) {
                        let create_corruption_error = || FormatError::at(start, format!("RAM bank {bank} is corrupt"));
                        read_bank(body, snapshot.bank_mut(bank)).ok_or_else(create_corruption_error)?;
                        found_banks.push(bank);
                    }
                }
                _ => {}
            }
        }
        if !has_registers {
            return Err(FormatError::at(bytes.len(), "the file is truncated: it lacks the registers"));
        }
        let is_16k = header[6] == 0;
        snapshot.require_banks(if is_16k { &[5] } else { snapshot.banks() }, &found_banks, bytes.len())?;
        if is_af_swapped {
            let registers = &mut snapshot.registers;
            registers.af = registers.af.swap_bytes();
            registers.alternate[0] = registers.alternate[0].swap_bytes();
        }
        Ok(snapshot)
    }
}

fn read_bank(body: &[u8], bank: &mut [u8]) -> Option<()> {
    let data = &body[3..];
    if body[0] & 1 != 0 {
        flate2::read::ZlibDecoder::new(data).read_exact(bank).ok()
    } else {
        (data.len() == BANK_SIZE).then(|| bank.copy_from_slice(data))
    }
}

fn read_registers(body: &[u8], has_memptr: bool) -> SnapshotRegisters {
    let [af, bc, de, hl, af2, bc2, de2, hl2, ix, iy, sp, pc] = std::array::from_fn(|index| read_word(body, 2 * index));
    SnapshotRegisters {
        af,
        bc,
        de,
        hl,
        alternate: [af2, bc2, de2, hl2],
        ix,
        iy,
        sp,
        pc,
        i: body[24],
        r: body[25],
        iff1: body[26] != 0,
        iff2: body[27] != 0,
        interrupt_mode: body[28].min(2),
        after_ei: body[34] & 1 != 0,
        halted: body[34] & 2 != 0,
        memptr: if has_memptr { read_word(body, 35) } else { 0 },
    }
}

fn encode_registers(registers: &SnapshotRegisters, frame_cycle: u32) -> Vec<u8> {
    let SnapshotRegisters { af, bc, de, hl, alternate: [af2, bc2, de2, hl2], ix, iy, sp, pc, i, r, .. } = *registers;
    let mut body = [af, bc, de, hl, af2, bc2, de2, hl2, ix, iy, sp, pc].map(u16::to_le_bytes).concat();
    body.extend([i, r, registers.iff1.into(), registers.iff2.into(), registers.interrupt_mode]);
    body.extend(frame_cycle.to_le_bytes());
    body.extend([0, u8::from(registers.after_ei) | u8::from(registers.halted) << 1]);
    body.extend(registers.memptr.to_le_bytes());
    body
}

/// libspectrum up to 0.5.0 stored A and F swapped.
fn has_swapped_af(creator: &[u8]) -> bool {
    let creator = String::from_utf8_lossy(creator);
    creator.split_once("libspectrum: ").is_some_and(|(_, rest)| {
        let version = rest.split(|c: char| !c.is_ascii_digit()).take(3).map_while(|part| part.parse().ok());
        version.collect::<Vec<u32>>() <= vec![0, 5, 0]
    })
}
