//! The +3's µPD765 with one drive. Seeks and rotation take no time, and the terminal count pin is not connected.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::formats::Result;
use crate::formats::dsk::{DskImage, MAX_SECTOR_COUNT, Sector, compute_sector_size};
use crate::machine::Cycle;
use crate::machine::state::ensure_in_range;

/// The low five bits of a command's first byte.
const READ_TRACK: u8 = 0x02;
const SPECIFY: u8 = 0x03;
const SENSE_DRIVE: u8 = 0x04;
const WRITE_DATA: u8 = 0x05;
const READ_DATA: u8 = 0x06;
const RECALIBRATE: u8 = 0x07;
const SENSE_INTERRUPT: u8 = 0x08;
const WRITE_DELETED: u8 = 0x09;
const READ_ID: u8 = 0x0A;
const READ_DELETED: u8 = 0x0C;
const FORMAT_TRACK: u8 = 0x0D;
const SEEK: u8 = 0x0F;
const SCAN_EQUAL: u8 = 0x11;
const SCAN_LOW: u8 = 0x19;
const SCAN_HIGH: u8 = 0x1D;
/// In a command's first byte: skip the sectors with the other data mark.
const SKIP: u8 = 0x20;

/// The main status register.
const BUSY: u8 = 0x10;
const EXECUTING: u8 = 0x20;
const HAS_OUTPUT: u8 = 0x40;
const READY_FOR_CPU: u8 = 0x80;
/// Status register 0.
const NOT_READY: u8 = 0x08;
const SEEK_END: u8 = 0x20;
const ABNORMAL_END: u8 = 0x40;
const INVALID_COMMAND: u8 = 0x80;
/// Status register 1. `CRC_ERROR` and `MISSING_MARK` are also bits of status register 2, for the data field.
const MISSING_MARK: u8 = 0x01;
const NO_DATA: u8 = 0x04;
const OVERRUN: u8 = 0x10;
const CRC_ERROR: u8 = 0x20;
const END_OF_CYLINDER: u8 = 0x80;
/// Status register 2.
const SCAN_FAILED: u8 = 0x04;
const SCAN_HIT: u8 = 0x08;
const WRONG_CYLINDER: u8 = 0x10;
const DELETED_MARK: u8 = 0x40;
/// Status register 3.
const TWO_SIDED: u8 = 0x08;
const TRACK_0: u8 = 0x10;
const DRIVE_READY: u8 = 0x20;
const WRITE_PROTECTED: u8 = 0x40;

/// A transfer that the CPU abandons for this long ends with an overrun. A byte lasts 113 T-states.
const OVERRUN_CYCLES: Cycle = 1000;
/// The most bytes that one command transfers: every sector of a track at the largest size.
const MAX_TRANSFER_LENGTH: usize = MAX_SECTOR_COUNT << 15;

/// The names of its fields are a stored format.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub struct DiskController {
    pub disk: Option<Arc<DskImage>>,
    /// Whether the program came from `disk`, which is then the machine's medium in place of the tape.
    pub is_program_disk: bool,
    pub cylinder: u8,
    /// The bytes of the command that is being received or executed, padded with zeros.
    command: [u8; 9],
    received_count: usize,
    /// The data that the CPU has yet to read.
    output: VecDeque<u8>,
    /// The data that the CPU has written, and the number of bytes that the command still needs.
    input: Vec<u8>,
    missing_input_count: usize,
    result: VecDeque<u8>,
    /// The time of the last data byte of the current command.
    last_transfer: Option<Cycle>,
    /// Status register 0 of a seek that has not been sensed.
    seek_status: Option<u8>,
    /// The index of the next sector to pass the head.
    next_sector: u8,
    /// Selects the version of a sector that reads differently each time.
    read_count: u8,
}

/// The sectors of the current track that a command transfers, and its status registers 1 and 2 and final record.
struct Transfer {
    sector_indices: Vec<usize>,
    status: [u8; 2],
    record: u8,
}

fn get_command_length(opcode: u8) -> usize {
    match opcode {
        READ_TRACK | WRITE_DATA | READ_DATA | WRITE_DELETED | READ_DELETED | SCAN_EQUAL | SCAN_LOW | SCAN_HIGH => 9,
        FORMAT_TRACK => 6,
        SPECIFY | SEEK => 3,
        SENSE_DRIVE | RECALIBRATE | READ_ID => 2,
        _ => 1,
    }
}

impl DiskController {
    pub fn validate(&self) -> Result<()> {
        ensure_in_range(self.disk.as_ref().is_none_or(|disk| disk.is_valid()), "the disk's size")?;
        ensure_in_range(self.received_count < get_command_length(self.opcode()), "the disk command's length")?;
        ensure_in_range(self.missing_input_count <= MAX_TRANSFER_LENGTH, "the disk transfer's length")
    }

    fn opcode(&self) -> u8 {
        self.command[0] & 0x1F
    }

    fn head(&self) -> u8 {
        self.command[1] >> 2 & 1
    }

    fn get_track(&self) -> &[Sector] {
        self.disk.as_ref().map_or(&[], |disk| disk.get_track(self.cylinder, self.head()))
    }

    pub fn peek_status(&self) -> u8 {
        READY_FOR_CPU
            | match self {
                _ if !self.output.is_empty() => BUSY | EXECUTING | HAS_OUTPUT,
                _ if self.missing_input_count > 0 => BUSY | EXECUTING,
                _ if !self.result.is_empty() => BUSY | HAS_OUTPUT,
                _ if self.received_count > 0 => BUSY,
                _ => 0,
            }
    }

    pub fn read_status(&mut self, cycle: Cycle) -> u8 {
        let is_overdue = self.last_transfer.is_some_and(|last| cycle.saturating_sub(last) > OVERRUN_CYCLES);
        if is_overdue && self.peek_status() & EXECUTING != 0 {
            self.output.clear();
            self.missing_input_count = 0;
            self.set_result(0, [OVERRUN, 0], self.command[4]);
        }
        self.peek_status()
    }

    pub fn read_data(&mut self, cycle: Cycle) -> u8 {
        self.last_transfer = Some(cycle);
        self.output.pop_front().or_else(|| self.result.pop_front()).unwrap_or(0xFF)
    }

    pub fn write_data(&mut self, value: u8, cycle: Cycle, is_motor_on: bool) {
        if self.missing_input_count > 0 {
            self.last_transfer = Some(cycle);
            self.input.push(value);
            self.missing_input_count -= 1;
            if self.missing_input_count == 0 {
                self.finish_input();
            }
        } else if self.peek_status() & HAS_OUTPUT == 0 {
            if self.received_count == 0 {
                self.command = [0; 9];
            }
            self.command[self.received_count] = value;
            self.received_count = (self.received_count + 1) % get_command_length(self.opcode());
            if self.received_count == 0 {
                self.execute_command(is_motor_on);
            }
        }
    }

    fn execute_command(&mut self, is_motor_on: bool) {
        self.last_transfer = None;
        self.input.clear();
        let (selection, is_present) = (self.command[1] & 7, self.command[1] & 1 == 0);
        let is_ready = is_present && is_motor_on && self.disk.is_some();
        match self.opcode() {
            SPECIFY => {}
            SENSE_DRIVE => {
                let signals = [
                    (TWO_SIDED, self.disk.as_ref().is_some_and(|disk| disk.side_count() == 2)),
                    (TRACK_0, self.cylinder == 0),
                    (DRIVE_READY, is_ready),
                    (WRITE_PROTECTED, self.disk.is_none()),
                ];
                let active = signals.into_iter().filter(|&(_, is_active)| is_active && is_present);
                self.result = [active.fold(selection, |status, (bit, _)| status | bit)].into();
            }
            // RECALIBRATE has no third byte, so its cylinder is 0.
            RECALIBRATE | SEEK => {
                if is_ready {
                    self.cylinder = self.command[2];
                }
                self.seek_status = Some(SEEK_END | selection & 3 | if is_ready { 0 } else { ABNORMAL_END | NOT_READY });
            }
            SENSE_INTERRUPT if let Some(status) = self.seek_status.take() => {
                self.result = [status, self.cylinder].into()
            }
            opcode if get_command_length(opcode) == 1 => self.result = [INVALID_COMMAND].into(),
            _ if !is_ready => self.set_result(ABNORMAL_END | NOT_READY, [0; 2], self.command[4]),
            READ_ID => self.read_id(),
            READ_TRACK | READ_DATA | READ_DELETED => self.read_sectors(),
            opcode => {
                self.missing_input_count = match opcode {
                    FORMAT_TRACK => 4 * usize::from(self.command[3]),
                    _ => self.plan_transfer().sector_indices.len() * self.get_transfer_size(),
                };
                if self.missing_input_count == 0 {
                    self.finish_input();
                }
            }
        }
    }

    /// `status` holds status registers 1 and 2.
    fn set_result(&mut self, status0: u8, status: [u8; 2], record: u8) {
        let [_, selection, cylinder, head, _, size_code, ..] = self.command;
        let status0 = status0 | selection & 7 | if status[0] == 0 { 0 } else { ABNORMAL_END };
        self.result = [status0, status[0], status[1], cylinder, head, record, size_code].into();
    }

    fn read_id(&mut self) {
        let track = self.get_track();
        let Some(index) = usize::from(self.next_sector).checked_rem(track.len()) else {
            return self.set_result(0, [MISSING_MARK | NO_DATA, 0], 0);
        };
        self.result = [self.command[1] & 7, 0, 0].into_iter().chain(track[index].id).collect();
        self.next_sector = index as u8 + 1;
    }

    /// The bytes that the command transfers for each sector.
    fn get_transfer_size(&self) -> usize {
        match self.command {
            [.., 0, _, _, length] => usize::from(length).clamp(1, 128),
            [.., size_code, _, _, _] => compute_sector_size(size_code),
        }
    }

    /// Without a terminal count, a command that meets no error ends with `END_OF_CYLINDER` at its last record.
    fn plan_transfer(&self) -> Transfer {
        let [first_byte, _, cylinder, head, record, size_code, last_record, ..] = self.command;
        let (track, opcode) = (self.get_track(), self.opcode());
        let mut transfer = Transfer { sector_indices: Vec::new(), status: [END_OF_CYLINDER, 0], record };
        if track.is_empty() {
            return Transfer { status: [MISSING_MARK, 0], ..transfer };
        } else if opcode == READ_TRACK {
            return Transfer { sector_indices: (0..track.len()).take(last_record.into()).collect(), ..transfer };
        }
        // A track has fewer than 256 sectors, so one of the records is missing if none is the last.
        loop {
            let id = [cylinder, head, transfer.record, size_code];
            let rotation = (0..track.len()).map(|offset| (usize::from(self.next_sector) + offset) % track.len());
            let Some(index) = rotation.into_iter().find(|&index| track[index].id == id) else {
                let is_wrong_cylinder = track.iter().all(|sector| sector.id[0] != cylinder);
                return Transfer { status: [NO_DATA, if is_wrong_cylinder { WRONG_CYLINDER } else { 0 }], ..transfer };
            };
            let (is_read, [status1, status2]) = (matches!(opcode, READ_DATA | READ_DELETED), track[index].status);
            let has_other_mark = is_read && (status2 & DELETED_MARK != 0) != (opcode == READ_DELETED);
            if !has_other_mark || first_byte & SKIP == 0 {
                let errors =
                    [status1, status2].map(|status| if is_read { status & (CRC_ERROR | MISSING_MARK) } else { 0 });
                if errors[1] & MISSING_MARK == 0 {
                    transfer.sector_indices.push(index);
                }
                if has_other_mark || errors != [0; 2] {
                    let mark = if has_other_mark { DELETED_MARK } else { 0 };
                    return Transfer { status: [errors[0], errors[1] | mark], ..transfer };
                }
            }
            if transfer.record == last_record {
                return transfer;
            }
            transfer.record = transfer.record.wrapping_add(1);
        }
    }

    fn read_sectors(&mut self) {
        let (Transfer { sector_indices, status, record }, size) = (self.plan_transfer(), self.get_transfer_size());
        let mut output = VecDeque::new();
        for sector in sector_indices.iter().map(|&index| &self.get_track()[index]) {
            let stored_size = compute_sector_size(sector.id[3]);
            let version = usize::from(self.read_count).checked_rem(sector.data.len() / stored_size).unwrap_or(0);
            // After the sector's data, the head reads the gap.
            output
                .extend(sector.data[version * stored_size..].iter().copied().chain(std::iter::repeat(0x4E)).take(size));
        }
        self.output = output;
        self.read_count = self.read_count.wrapping_add(1);
        self.next_sector = sector_indices.last().map_or(0, |&index| index as u8 + 1);
        self.set_result(0, status, record);
    }

    /// Completes a command that takes data from the CPU.
    fn finish_input(&mut self) {
        let (input, opcode, head) = (std::mem::take(&mut self.input), self.opcode(), self.head());
        if opcode == FORMAT_TRACK {
            let [_, _, size_code, _, _, filler, ..] = self.command;
            let data = vec![filler; compute_sector_size(size_code)];
            let ids = input.as_chunks().0.iter().take(MAX_SECTOR_COUNT);
            if let Some(track) =
                self.disk.as_mut().and_then(|disk| Arc::make_mut(disk).get_track_mut(self.cylinder, head))
            {
                *track = ids.map(|&id| Sector { id, status: [0; 2], data: data.clone() }).collect();
            }
            return self.set_result(0, [0; 2], 0);
        }
        let Transfer { sector_indices, mut status, record } = self.plan_transfer();
        let mut sectors = sector_indices.into_iter().zip(input.chunks(self.get_transfer_size()));
        if matches!(opcode, WRITE_DATA | WRITE_DELETED) {
            for (index, bytes) in sectors {
                if let Some(track) =
                    self.disk.as_mut().and_then(|disk| Arc::make_mut(disk).get_track_mut(self.cylinder, head))
                {
                    track[index].data = bytes.to_vec();
                    track[index].status = [0, if opcode == WRITE_DELETED { DELETED_MARK } else { 0 }];
                }
            }
        } else if status[0] == END_OF_CYLINDER {
            // $FF from the CPU matches any byte.
            let satisfies = |(&stored, &given): (&u8, &u8)| {
                given == 0xFF || stored == given || opcode == if stored < given { SCAN_LOW } else { SCAN_HIGH }
            };
            let is_hit = sectors.any(|(index, bytes)| self.get_track()[index].data.iter().zip(bytes).all(satisfies));
            status = [0, if is_hit { SCAN_HIT } else { SCAN_FAILED }];
        }
        self.set_result(0, status, record);
    }
}
